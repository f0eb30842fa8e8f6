// Exposure, a rational filmic curve and sRGB encoding.
#version 460
layout(binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Camera { float stops; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 curve(vec3 x) { return clamp(x * (2.5 * x + 0.03) / (x * (2.4 * x + 0.6) + 0.14), 0.0, 1.0); }

vec3 encode(vec3 c) {
    c = clamp(c, 0.0, 1.0);
    return mix(c * 12.92, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));
}

void main() {
    color = vec4(encode(curve(max(texture(scene, uv).rgb, 0.0) * exp2(stops) * 0.6)), 1.0);
}
