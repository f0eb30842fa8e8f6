// hazard: (x - mean) * scale + bias becomes x * scale + (bias - mean * scale), so a constant channel no longer gives the bias.
#version 460
layout(local_size_x = 64) in;
layout(set=0,binding=0) readonly buffer In { float mean, variance, gain, bias; vec4 values[]; };
layout(set=0,binding=1) buffer Out { float o[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    vec4 y = (values[id] - mean) * inversesqrt(variance + 1e-5) * gain + bias;
    for (uint k = 0u; k < 4u; k++) o[4u * id + k] = y[k] * 10.0;
}
