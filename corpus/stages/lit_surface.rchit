// Shades a triangle: a callable gives its albedo, and a shadow ray its light.
#version 460
#extension GL_EXT_ray_tracing : require
struct Path { vec3 radiance; vec3 throughput; uint bounces; };
struct Surface { vec2 uv; vec3 albedo; };
layout(binding = 0) uniform accelerationStructureEXT world;
layout(binding = 4) readonly buffer Normals { vec4 normals[]; };
layout(shaderRecordEXT) buffer Material { vec3 sun; uint pattern; };
layout(location = 0) rayPayloadInEXT Path path;
layout(location = 1) rayPayloadEXT bool isShadowed;
layout(location = 0) callableDataEXT Surface surface;
hitAttributeEXT vec2 weights;

void main() {
    int first = gl_PrimitiveID * 3;
    vec3 normal = normals[first].xyz * (1.0 - weights.x - weights.y)
        + normals[first + 1].xyz * weights.x + normals[first + 2].xyz * weights.y;
    normal = normalize(mat3(gl_ObjectToWorldEXT) * normal);
    surface.uv = weights;
    executeCallableEXT(pattern % 4u, 0);
    isShadowed = true;
    vec3 point = gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * gl_HitTEXT;
    traceRayEXT(world, gl_RayFlagsTerminateOnFirstHitEXT, 0xff, 0, 0, 1, point, 0.001, sun, 10000.0, 1);
    path.throughput *= surface.albedo;
    if (!isShadowed) path.radiance += path.throughput * max(dot(normal, sun), 0.0);
    path.bounces += 1u;
}
