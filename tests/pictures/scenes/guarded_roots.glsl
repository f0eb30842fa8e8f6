// Roots and divisors that only just stay in their domains: a variance of equal samples, and two
// lengths that are each kept above zero.
//
// threshold: 0.1%
// frames: size = 1, 1e-3, 0
// pass: screen screen.vert main.frag always
#version 450
layout(binding = 0) uniform Frame {
    vec4 a;       // = (0.3 * size, 0.5 * size, 0.7 * size, 0)
    vec4 b;       // = (0.9 * size, 0.1 * size, 0.2 * size, 0)
    float level;  // = 0.7
};
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 direction(vec3 v) {
    return v / max(length(v), 1e-30);
}

void main() {
    float x = uv.x * level, mean = x * 0.3 + x * 0.7;
    float spread = sqrt((x - mean) * (x - mean) * 0.5 + (mean - x) * (mean - x) * 0.5);
    float facing = dot(direction(a.xyz * uv.x), direction(b.xyz * uv.y));
    float loss = -log(1.0 - min(uv.y * 2.0, 1.0) + 1e-9) * 0.04;
    color = vec4(spread + 0.2, facing, loss, 1.0);
}
