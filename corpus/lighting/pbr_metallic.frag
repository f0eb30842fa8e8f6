// Cook-Torrance GGX with a normal map and point lights.
#version 460
const float PI = 3.14159265;
struct Light { vec4 positionRange; vec4 colorIntensity; };
layout(set = 0, binding = 0) uniform Frame { vec3 eye; int lightCount; vec3 ambient; Light lights[8]; };
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2D normalMap;
layout(set = 1, binding = 2) uniform sampler2D surfaceMap;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 color;

float distribution(float nh, float roughness) {
    float a2 = roughness * roughness * roughness * roughness;
    float d = nh * nh * (a2 - 1.0) + 1.0;
    return a2 / (PI * d * d);
}

float masking(float cosine, float roughness) {
    float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
    return cosine / (cosine * (1.0 - k) + k);
}

void main() {
    vec4 albedo = texture(albedoMap, uv);
    vec3 surface = texture(surfaceMap, uv).rgb;
    float roughness = clamp(surface.g, 0.05, 1.0), metallic = surface.b;
    mat3 frame = mat3(tangent.xyz, cross(normal, tangent.xyz) * tangent.w, normal);
    vec3 n = normalize(frame * (texture(normalMap, uv).xyz * 2.0 - 1.0));
    vec3 v = normalize(eye - position);
    vec3 f0 = mix(vec3(0.04), albedo.rgb, metallic);
    float nv = max(dot(n, v), 0.001);
    vec3 sum = ambient * albedo.rgb * surface.r;
    for (int i = 0; i < min(lightCount, 8); i++) {
        vec3 offset = lights[i].positionRange.xyz - position;
        vec3 l = normalize(offset), h = normalize(v + l);
        float fade = clamp(1.0 - length(offset) / lights[i].positionRange.w, 0.0, 1.0);
        float nl = max(dot(n, l), 0.001);
        vec3 fresnel = f0 + (1.0 - f0) * pow(clamp(1.0 - dot(h, v), 0.0, 1.0), 5.0);
        float lobe = distribution(max(dot(n, h), 0.0), roughness);
        vec3 specular = fresnel * lobe * masking(nv, roughness) * masking(nl, roughness) / (4.0 * nv * nl);
        vec3 diffuse = (1.0 - fresnel) * (1.0 - metallic) * albedo.rgb / PI;
        sum += (diffuse + specular) * lights[i].colorIntensity.rgb * lights[i].colorIntensity.a * fade * fade * nl;
    }
    color = vec4(sum, albedo.a);
}
