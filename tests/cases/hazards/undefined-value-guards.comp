// hazard: what bounds a value that may be undefined is dropped, as if the value had the range of the defined cases.
// keeps: UMin %\w+ %uint_3\b
// keeps: UMin %\w+ %uint_5\b
// keeps: UMin %\w+ %uint_7\b
// keeps: UMin %\w+ %uint_300\b
// keeps: UMin %\w+ %uint_255\b
// keeps: SMin %\w+ %int_200\b
// keeps: OpBitwiseAnd %uint %\w+ %uint_1023\b
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 4) in;
layout(set=0,binding=0) buffer In { uint i[]; };
layout(set=0,binding=1) buffer Out { uint o[]; };

void main() {
    uint x = i[0] * 1u, lane = gl_LocalInvocationID.x;
    o[0] = min(x >> (30u + (i[1] & 15u)), 3u);
    o[1] = min(subgroupShuffle(lane, i[2]), 5u);
    o[2] = min(subgroupBroadcast(lane, 9u), 7u);
    o[3] = min(uint(min(uintBitsToFloat(x), 255.0)), 300u);
    o[4] = min((x & 15u) / i[3], 255u);
    o[5] = uint(min(int(subgroupBallotFindLSB(uvec4(x))), 200));
    o[6] = bitfieldExtract(x, int(i[4]), 10) & 1023u;
}
