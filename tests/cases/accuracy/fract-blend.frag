// hazard: a regrouped weight moves a blend across a whole number, where fract jumps.
// hazard: what feeds fract is regrouped, so a value near a whole number jumps from 0 to 1.
#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 2) in vec4 c;
layout(location = 0) out vec4 o;
void main() {
    vec4 w = (1.0 - a * c.w) * 2.0; vec4 v = w * b + (1.0 - w) * c; o = fract(v);
}
