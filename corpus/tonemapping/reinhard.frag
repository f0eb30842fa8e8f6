// Reinhard's operator on luminance, with a white point and a vignette.
#version 460
layout(binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Camera { float key; float average; float white; float vignette; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec3 c = texture(scene, uv).rgb;
    float luminance = max(dot(c, vec3(0.2126, 0.7152, 0.0722)), 0.0001);
    float scaled = luminance * key / average;
    float mapped = scaled * (1.0 + scaled / (white * white)) / (1.0 + scaled);
    vec2 centred = (uv - 0.5) * 2.0;
    float falloff = min(max(1.0 - vignette * dot(centred, centred), 0.0), 1.0);
    color = vec4(sqrt(min(max(c * mapped / luminance * falloff, 0.0), 1.0)), 1.0);
}
