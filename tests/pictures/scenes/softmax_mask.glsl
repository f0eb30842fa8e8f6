// Attention weights with an additive mask. The masked scores are huge, and the largest score is
// subtracted before anything scales it.
//
// threshold: 0.1%
// frames: offset = 0, 1e4, 3e7
// pass: screen screen.vert main.frag always
#version 450
layout(binding = 0) uniform Frame {
    vec4 keep;     // = (1, 1, 1, 0)
    float offset;  // = offset
    float heat;    // = 0.7
};
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec4 score = vec4(uv, 1.0 - uv) * 9.0 + offset + (1.0 - keep) * -1e9;
    float top = max(max(score.x, score.y), max(score.z, score.w));
    vec4 weight = exp((score - top) * heat);
    color = vec4(weight.xyz / (weight.x + weight.y + weight.z + weight.w), 1.0);
}
