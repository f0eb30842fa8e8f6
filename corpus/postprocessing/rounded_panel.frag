// An antialiased rounded rectangle with a border, from its signed distance.
#version 460
layout(push_constant) uniform Panel { vec4 fill; vec4 border; vec2 size; float radius; float thickness; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 q = abs((uv - 0.5) * size) - size * 0.5 + radius;
    float d = length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - radius;
    float pixel = max(fwidth(d), 0.0001);
    float outer = clamp(0.5 - d / pixel, 0.0, 1.0);
    float inner = clamp(0.5 - (d + thickness) / pixel, 0.0, 1.0);
    if (outer <= 0.0) discard;
    vec4 c = mix(border, fill, inner);
    color = vec4(c.rgb * c.a * outer, c.a * clamp(outer, 0.0, 1.0));
}
