// Instanced plants that sway. The position is invariant, to match a depth pass.
#version 460
layout(binding = 0) uniform Frame { mat4 viewProjection; vec2 wind; float time; vec3 sun; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 placement;
layout(location = 0) out vec3 shade;
invariant gl_Position;

void main() {
    float c = cos(radians(placement.w)), s = sin(radians(placement.w));
    mat3 turn = mat3(c, 0, -s, 0, 1, 0, s, 0, c);
    vec3 p = turn * position + placement.xyz;
    float gust = sin(6.2831853 * (0.3 * time + 0.05 * dot(placement.xz, wind))) * 0.5 + 0.5;
    p.xz += wind * gust * position.y * position.y * 0.1;
    float light = dot(normalize(turn * normal), normalize(sun)) * 0.5 + 0.5;
    shade = mix(vec3(0.05, 0.2, 0.02), vec3(0.4, 0.7, 0.1), clamp(position.y, 0.0, 1.0)) * light * 1.2;
    gl_Position = viewProjection * vec4(p, 1.0);
}
