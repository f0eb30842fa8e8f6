// Sort keys for a BVH build: a 30-bit Morton code above the primitive's index.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Boxes { vec4 corners[]; };
layout(binding = 1) writeonly buffer Keys { uint64_t keys[]; };
layout(push_constant) uniform Scene { vec3 lo; uint count; vec3 hi; };

uint64_t spread(uint64_t x) {
    x &= 0x3fful;
    x = (x | x << 16) & 0x030000fful;
    x = (x | x << 8) & 0x0300f00ful;
    x = (x | x << 4) & 0x030c30c3ul;
    return (x | x << 2) & 0x09249249ul;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= count) return;
    vec3 centre = (corners[2 * i].xyz + corners[2 * i + 1].xyz) * 0.5;
    uvec3 cell = uvec3(min(max((centre - lo) / (hi - lo) * 1024.0, 0.0), 1023.0));
    keys[i] = (spread(cell.x) << 2 | spread(cell.y) << 1 | spread(cell.z)) << 32 | uint64_t(i);
}
