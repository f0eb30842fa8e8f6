// Expands five-bit weights, stored as nibbles and a word of high bits, to half floats.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 256) in;
struct Block { float16_t scale; uint16_t high[2]; uint8_t nibbles[16]; };
layout(binding = 0) readonly buffer Weights { Block blocks[]; };
layout(binding = 1) writeonly buffer Target { float16_t values[]; };

void main() {
    uint block = gl_WorkGroupID.x * 16 + gl_LocalInvocationID.x / 16, j = gl_LocalInvocationID.x % 16;
    uint high = uint(blocks[block].high[1]) << 16 | uint(blocks[block].high[0]);
    uint8_t pair = blocks[block].nibbles[j];
    int first = int(uint8_t(pair & uint8_t(15))) | int(((high >> j) << 4) & 16);
    int second = int(uint8_t(pair >> 4)) | int((high >> (j + 12)) & 16);
    float scale = float(blocks[block].scale);
    values[block * 32 + j] = float16_t(float(first - 16) * scale);
    values[block * 32 + j + 16] = float16_t(float(second - 16) * scale);
}
