// Adds weighted morph targets, stored as signed 16-bit offsets, to a mesh.
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Rest { vec4 rest[]; };
layout(binding = 1) readonly buffer Offsets { ivec2 offsets[]; };
layout(binding = 2) writeonly buffer Posed { vec4 posed[]; };
layout(binding = 3) uniform Pose { vec4 weights[4]; uint vertices; uint targets; float reach; };

void main() {
    uint v = gl_GlobalInvocationID.x;
    if (v >= vertices) return;
    vec3 p = rest[v].xyz;
    for (uint t = 0; t < min(targets, 16); t++) {
        float weight = weights[t / 4][t % 4];
        if (weight == 0.0) continue;
        ivec2 o = offsets[t * vertices + v];
        p += vec3((o.x << 16) >> 16, o.x >> 16, (o.y << 16) >> 16) / 32767.0 * reach * weight;
    }
    posed[v] = vec4(p, 1.0);
}
