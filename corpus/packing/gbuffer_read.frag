// Unpacks the words of gbuffer_write.frag and lights them with one sun.
#version 460
layout(binding = 0) uniform usampler2D gbuffer;
layout(push_constant) uniform Sun { vec3 direction; float power; };
layout(location = 0) out vec4 color;

void main() {
    uvec4 words = texelFetch(gbuffer, ivec2(gl_FragCoord.xy), 0);
    vec3 albedo = vec3(words.x & 0xff, (words.x & 0xff00) >> 8, (words.x & 0xff0000) >> 16) / 255.0;
    vec2 e = vec2(words.y & 0xfff, (words.y >> 12) & 0xfff) / 4095.0 * 2.0 - 1.0;
    vec3 n = vec3(e, 1.0 - abs(e.x) - abs(e.y));
    float fold = clamp(-n.z, 0.0, 1.0);
    n.xy += vec2(n.x >= 0.0 ? -fold : fold, n.y >= 0.0 ? -fold : fold);
    float roughness = clamp(float(words.z & 0x3ff) / 1024.0, 0.0, 1.0);
    float metallic = clamp(float((words.z >> 10) & 0x3f) / 64.0, 0.0, 1.0);
    float wrapped = (dot(normalize(n), direction) + roughness) / (1.0 + roughness);
    color = vec4(albedo * (1.0 - metallic) * max(wrapped, 0.0) * power, 1.0);
}
