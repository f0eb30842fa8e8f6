// A spot light with Blinn-Phong highlights and distance fog.
#version 460
layout(binding = 0) uniform Scene {
    vec3 lightPosition; float innerCone;
    vec3 lightDirection; float outerCone;
    vec3 lightColor; float shininess;
    vec3 fogColor; float fogDensity;
};
layout(binding = 1) uniform sampler2D diffuseMap;
layout(location = 0) in vec3 viewPosition;
layout(location = 1) in vec3 viewNormal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(viewNormal);
    vec3 l = normalize(lightPosition - viewPosition);
    vec3 h = normalize(l + normalize(-viewPosition));
    float d = distance(lightPosition, viewPosition);
    float attenuation = 1.0 / (1.0 + 0.09 * d + 0.032 * d * d);
    float cone = clamp((dot(-l, lightDirection) - outerCone) / (innerCone - outerCone), 0.0, 1.0);
    float diffuse = max(dot(n, l), 0.0);
    float specular = pow(max(dot(n, h), 0.0001), shininess) * step(0.0, dot(n, l));
    vec3 base = texture(diffuseMap, uv).rgb;
    vec3 lit = 0.1 * base + lightColor * base * diffuse * attenuation * cone
             + lightColor * 0.5 * specular * attenuation * cone;
    float depth = fogDensity * length(viewPosition);
    color = vec4(mix(fogColor, lit, clamp(exp(-depth * depth), 0.0, 1.0)), 1.0);
}
