// A soft threshold over four taps, weighted to suppress fireflies.
#version 460
layout(binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Bloom { vec2 texel; float threshold; float knee; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float brightest(vec3 c) { return max(max(c.r, c.g), max(c.b, 0.0001)); }

vec4 tap(float x, float y) {
    vec3 c = texture(scene, uv + vec2(x, y) * texel).rgb;
    return vec4(c, 1.0) * 0.25 / (1.0 + brightest(c));
}

void main() {
    vec4 sum = tap(-1.0, -1.0) + tap(1.0, -1.0) + tap(-1.0, 1.0) + tap(1.0, 1.0);
    vec3 c = sum.rgb / sum.a;
    float level = brightest(c);
    float soft = min(max(level - threshold + knee, 0.0), 2.0 * knee);
    color = vec4(c * max(soft * soft / (4.0 * knee + 0.0001), level - threshold) / level, 1.0);
}
