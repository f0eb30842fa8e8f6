// Marks the lights whose spheres touch each screen tile.
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) uniform Camera { mat4 view; vec2 halfExtent; uvec2 tiles; uint lightCount; };
layout(binding = 1) readonly buffer Lights { vec4 spheres[]; };
layout(binding = 2) writeonly buffer Masks { uint masks[]; };
shared uint visible[8];

bool inside(vec3 plane, vec3 centre, float radius) { return dot(normalize(plane), centre) > -radius; }

void main() {
    uint lane = gl_LocalInvocationIndex;
    if (lane < 8) visible[lane] = 0;
    barrier();
    vec2 lo = (vec2(gl_WorkGroupID.xy) / vec2(tiles) * 2.0 - 1.0) * halfExtent;
    vec2 hi = (vec2(gl_WorkGroupID.xy + 1) / vec2(tiles) * 2.0 - 1.0) * halfExtent;
    for (uint i = lane; i < min(lightCount, 256); i += 64) {
        vec3 c = (view * vec4(spheres[i].xyz, 1.0)).xyz;
        float r = spheres[i].w;
        if (inside(vec3(1, 0, lo.x), c, r) && inside(vec3(-1, 0, -hi.x), c, r) &&
            inside(vec3(0, 1, lo.y), c, r) && inside(vec3(0, -1, -hi.y), c, r))
            atomicOr(visible[i / 32], 1u << (i % 32));
    }
    barrier();
    if (lane < 8) masks[(gl_WorkGroupID.y * tiles.x + gl_WorkGroupID.x) * 8 + lane % 8] = visible[lane];
}
