// Second-order spherical harmonics, with a rim light.
#version 460
layout(binding = 0) uniform Probe { vec4 sh[9]; vec3 eye; float intensity; vec3 rimColor; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 albedo;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(normal);
    vec3 e = sh[0].rgb * 0.886227
           + sh[1].rgb * 1.023328 * n.y + sh[2].rgb * 1.023328 * n.z + sh[3].rgb * 1.023328 * n.x
           + sh[4].rgb * 0.858086 * n.x * n.y + sh[5].rgb * 0.858086 * n.y * n.z
           + sh[6].rgb * 0.247708 * (3.0 * n.z * n.z - 1.0) + sh[7].rgb * 0.858086 * n.x * n.z
           + sh[8].rgb * 0.429043 * (n.x * n.x - n.y * n.y);
    float rim = smoothstep(0.6, 1.0, 1.0 - max(dot(n, normalize(eye - position)), 0.0));
    color = vec4(max(e, 0.0) * albedo / 3.14159265 * intensity + rimColor * clamp(rim, 0.0, 1.0), 1.0);
}
