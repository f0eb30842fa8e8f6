// hazard: two divisors that are each kept above zero are multiplied together, and the product underflows.
#version 460
layout(local_size_x = 64) in;
layout(set=0,binding=0) readonly buffer In { vec4 vectors[]; };
layout(set=0,binding=1) buffer Out { float o[]; };

vec3 direction(vec3 v) {
    return v / max(length(v), 1e-30);
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    float cosine = dot(direction(vectors[2u * id].xyz), direction(vectors[2u * id + 1u].xyz));
    o[id] = cosine * 100.0;
}
