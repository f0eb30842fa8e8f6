// A gradient from horizon to zenith, with a sun.
#version 460
#extension GL_EXT_ray_tracing : require
struct Path { vec3 radiance; vec3 throughput; uint bounces; };
layout(binding = 3) uniform Sky { vec3 horizon; vec3 zenith; vec3 sun; };
layout(location = 0) rayPayloadInEXT Path path;

void main() {
    vec3 direction = normalize(gl_WorldRayDirectionEXT);
    float glow = pow(clamp(dot(direction, sun), 0.0, 1.0), 64.0);
    path.radiance += path.throughput * (mix(horizon, zenith, direction.y * 0.5 + 0.5) + glow);
    path.bounces |= 1u << 31;
}
