// Encodes HDR colours as three 9-bit mantissas and one 5-bit exponent.
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { vec4 colors[]; };
layout(binding = 1) writeonly buffer Target { uint words[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 c = clamp(colors[i].rgb, 0.0, 65408.0);
    float largest = max(max(c.r, 0.0), max(c.g, c.b));
    int exponent = max(int((floatBitsToUint(largest) >> 23) & 0xff) - 127, -16) + 16;
    float scale = uintBitsToFloat(uint(127 + 24 - exponent) << 23);
    uvec3 m = min(uvec3(floor(c * scale + 0.5)), 511);
    words[i] = (m.r & 511) | (m.g & 511) << 9 | (m.b & 511) << 18 | uint(clamp(exponent, 0, 31)) << 27;
}
