// Expands blocks of 32 four-bit weights that share a half-precision scale and minimum.
#version 460
layout(local_size_x = 64) in;
struct Block { uint scaleMinimum; uint nibbles[4]; };
layout(binding = 0) readonly buffer Weights { Block blocks[]; };
layout(binding = 1) writeonly buffer Target { vec4 values[]; };

void main() {
    uint block = gl_WorkGroupID.x * 16 + gl_LocalInvocationID.x / 4, part = gl_LocalInvocationID.x % 4;
    vec2 range = unpackHalf2x16(blocks[block].scaleMinimum);
    uint w = blocks[block].nibbles[part];
    vec4 low = vec4(w & 15, (w >> 8) & 15, (w >> 16) & 15, (w >> 24) & 15);
    vec4 high = vec4((w >> 4) & 15, (w >> 12) & 15, (w >> 20) & 15, (w >> 28) & 15);
    values[block * 8 + part] = low * range.x + range.y;
    values[block * 8 + part + 4] = high * range.x + range.y;
}
