// Scales a strided integer tensor, applies GELU and stores four bytes.
#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Sums { ivec4 sums[]; };
layout(binding = 1) writeonly buffer Target { uint bytes[]; };
layout(push_constant) uniform Tensor { uint width; uint height; uint channels; float inScale; float outScale; };

vec4 gelu(vec4 x) { return 0.5 * x * (1.0 + tanh(0.7978846 * (x + 0.044715 * x * x * x))); }

void main() {
    uvec3 p = gl_GlobalInvocationID;
    if (p.x >= width || p.y >= height) return;
    uint at = p.z * height * width * channels + p.y * width * channels + p.x * channels;
    vec4 level = clamp(round(gelu(vec4(sums[at]) * inScale) / outScale) + 128.0, 0.0, 255.0);
    uvec4 q = uvec4(clamp(ivec4(floor(level)), 0, 255));
    bytes[at] = (q.x & 255) | (q.y & 255) << 8 | (q.z & 255) << 16 | (q.w & 255) << 24;
}
