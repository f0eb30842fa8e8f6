// hazard: exp(x - max) becomes exp2(c * x - c * max), which overflows for the lowest float and, once fused, is no longer 1 at the maximum.
#version 460
layout(local_size_x = 64) in;
layout(set=0,binding=0) readonly buffer In { vec4 rows[]; };
layout(set=0,binding=1) buffer Out { float o[]; };

// The first row is all padding.
void main() {
    uint id = gl_GlobalInvocationID.x;
    vec4 row = rows[id];
    float top = max(max(row.x, row.y), max(row.z, row.w));
    vec4 weight = exp(row - top);
    weight /= weight.x + weight.y + weight.z + weight.w;
    for (uint k = 0u; k < 4u; k++) o[4u * id + k] = weight[k] * 100.0;
}
