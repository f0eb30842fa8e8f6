// hazard: score + (1 - keep) * -1e9 is multiplied out, so the large constant swallows the score of every position that is kept.
#version 460
layout(local_size_x = 4) in;
layout(set=0,binding=0) readonly buffer In { vec2 tokens[]; };
layout(set=0,binding=1) buffer Out { int o[]; };

// The third position is masked.
void main() {
    uint id = gl_GlobalInvocationID.x;
    float logit = tokens[id].x * 0.125 + (1.0 - tokens[id].y) * -1e9;
    o[id] = int(round(logit));
}
