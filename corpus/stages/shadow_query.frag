// A soft shadow from a ray query that skips every other leaf.
#version 460
#extension GL_EXT_ray_query : require
layout(binding = 0) uniform accelerationStructureEXT world;
layout(binding = 1) uniform Light { vec3 sun; float softness; };
layout(location = 0) in vec3 point;
layout(location = 0) out float light;

void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, world, gl_RayFlagsNoneEXT, 0xff, point, 0.01, sun, 1000.0);
    while (rayQueryProceedEXT(query)) {
        if (rayQueryGetIntersectionPrimitiveIndexEXT(query, false) % 2 == 0)
            rayQueryConfirmIntersectionEXT(query);
    }
    light = 1.0;
    if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT)
        light = clamp(rayQueryGetIntersectionTEXT(query, true) * softness, 0.0, 1.0);
}
