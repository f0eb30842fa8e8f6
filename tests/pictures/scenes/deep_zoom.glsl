// A deep zoom in two-float arithmetic. Its low parts are rounding errors that are caught on purpose,
// behind a uniform that holds 1.
//
// threshold: 0.1%
// frames: width = 1e-2, 1e-5, 1e-8
// pass: screen screen.vert main.frag always
#version 450
layout(binding = 0) uniform Frame {
    float one;    // = 1
    float width;  // = width
};
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec2 sum(float a, float b) {
    float high = a + b, part = (high * one - a) * one;
    return vec2(high, (a - (high - part) * one) * one + (b - part));
}

void main() {
    vec2 x = sum(0.7436439, uv.x * width), y = sum(0.1318259, uv.y * width);
    vec2 back = vec2((x.x - 0.7436439) + x.y, (y.x - 0.1318259) + y.y) / width;
    color = vec4(0.5 + 0.5 * sin(back * 20.0), 0.5, 1.0);
}
