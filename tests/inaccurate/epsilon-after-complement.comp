// hazard: 1 - p + epsilon becomes (1 + epsilon) - p, where the guard rounds away and p = 1 gives an infinity.
#version 460
layout(local_size_x = 64) in;
layout(set=0,binding=0) readonly buffer In { float epsilon; vec4 chances[]; };
layout(set=0,binding=1) buffer Out { float o[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    vec4 loss = -log(1.0 - chances[id] + epsilon);
    vec4 capped = min(loss, 1000.0);
    for (uint k = 0u; k < 4u; k++) o[4u * id + k] = capped[k];
}
