// Barrel distortion, colour fringes, an overlay tint, scan lines and grain.
#version 460
layout(binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Film { vec3 tint; float time; float barrel; float fringe; float grain; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float noise(vec2 p) { return fract(sin(dot(p, vec2(17.31, 61.73))) * 24634.63); }

vec3 overlay(vec3 a, vec3 b) { return mix(2.0 * a * b, 1.0 - 2.0 * (1.0 - a) * (1.0 - b), step(0.5, a)); }

void main() {
    vec2 p = uv * 2.0 - 1.0;
    p *= 1.0 + barrel * length(p) * length(p);
    vec3 c = vec3(texture(scene, p * (1.0 + fringe) * 0.5 + 0.5).r, texture(scene, p * 0.5 + 0.5).g,
                  texture(scene, p * (1.0 - fringe) * 0.5 + 0.5).b);
    c = overlay(clamp(c, 0.0, 1.0), tint);
    c *= 0.9 + 0.1 * sin(uv.y * 240.0 * 3.14159265);
    color = vec4(c + (noise(uv + fract(time)) - 0.5) * 2.0 * grain, 1.0);
}
