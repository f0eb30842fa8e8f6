// A row of biased 8-bit weights times a vector, reduced in shared memory.
#version 460
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint STEPS = 4;
layout(binding = 0) readonly buffer Weights { uint weights[]; };
layout(binding = 1) readonly buffer Scales { float scales[]; };
layout(binding = 2) readonly buffer Vector { vec4 x[]; };
layout(binding = 3) writeonly buffer Result { float y[]; };
shared float partial[32];

void main() {
    uint row = gl_WorkGroupID.x, lane = gl_LocalInvocationID.x;
    float sum = 0.0;
    for (uint i = 0; i < STEPS; i++) {
        uint at = row * STEPS * 32 + i * 32 + lane, w = weights[at];
        ivec4 q = ivec4(w & 255, (w >> 8) & 255, (w >> 16) & 255, (w >> 24) & 255) - 128;
        sum += dot(vec4(q) * scales[at / 8], x[i * 32 + lane]);
    }
    partial[lane] = sum;
    for (uint stride = 16; stride > 0; stride >>= 1) {
        barrier();
        if (lane < stride) partial[lane] += partial[lane + stride];
    }
    if (lane == 0) y[row] = partial[0];
}
