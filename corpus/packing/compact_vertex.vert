// Decodes 16-bit positions, a signed 10:10:10 normal and an RGB565 colour.
#version 460
layout(binding = 0) uniform Mesh { mat4 viewProjection; mat4 model; vec3 origin; vec3 extent; };
layout(binding = 1) readonly buffer Vertices { uint words[]; };
layout(location = 0) out vec3 normal;
layout(location = 1) out vec3 color;

void main() {
    uint base = uint(gl_VertexIndex) * 3;
    uint a = words[base], b = words[base + 1];
    int n = int(words[base + 2]);
    vec3 position = origin + vec3(a & 0xffff, a >> 16, b & 0xffff) / 65535.0 * extent;
    uint rgb = b >> 16;
    color = vec3((rgb >> 11) & 31, (rgb >> 5) & 63, rgb & 31) / vec3(31.0, 63.0, 31.0);
    normal = mat3(model) * max(vec3((n << 22) >> 22, (n << 12) >> 22, (n << 2) >> 22) / 511.0, -1.0);
    gl_Position = viewProjection * model * vec4(position, 1.0);
}
