// Packs albedo, an octahedral normal and material bits into three words.
#version 460
layout(binding = 0) uniform sampler2D albedoMap;
layout(push_constant) uniform Material { float roughness; float metallic; uint id; };
layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;
layout(location = 0) out uvec4 words;

uint quantize(float x, float levels) { return uint(clamp(x, 0.0, 1.0) * levels + 0.5); }

vec2 octahedral(vec3 n) {
    n /= abs(n.x) + abs(n.y) + abs(n.z);
    vec2 folded = (1.0 - abs(n.yx)) * (step(0.0, n.xy) * 2.0 - 1.0);
    return (n.z >= 0.0 ? n.xy : folded) * 0.5 + 0.5;
}

void main() {
    vec3 albedo = clamp(texture(albedoMap, uv).rgb, 0.0, 1.0);
    vec2 n = octahedral(normalize(normal));
    words.x = (quantize(albedo.r, 255.0) & 0xff) | (quantize(albedo.g, 255.0) & 0xff) << 8
            | (quantize(albedo.b, 255.0) & 0xff) << 16;
    words.y = (quantize(n.x, 4095.0) & 0xfff) | (quantize(n.y, 4095.0) & 0xfff) << 12;
    words.z = min(quantize(roughness, 1023.0), 1023) | min(quantize(metallic, 63.0), 63) << 10 | id << 16;
    words.w = 0;
}
