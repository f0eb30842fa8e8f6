// Picks one of four shadow cascades and filters it with nine taps.
#version 460
layout(binding = 0) uniform Sun { mat4 toLight[4]; vec4 splits; vec3 direction; float texel; };
layout(binding = 1) uniform sampler2DArrayShadow shadowMap;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in float viewDepth;
layout(location = 0) out float light;

const mat4 TO_TEXTURE = mat4(0.5, 0, 0, 0, 0, 0.5, 0, 0, 0, 0, 1, 0, 0.5, 0.5, 0, 1);

void main() {
    int cascade = min(int(dot(step(splits, vec4(viewDepth)), vec4(1.0))), 3);
    vec4 p = TO_TEXTURE * toLight[cascade] * vec4(position, 1.0);
    p.xyz /= p.w;
    float facing = clamp(dot(normalize(normal), -direction), 0.0, 1.0);
    float bias = max(0.005 * (1.0 - facing), 0.0005) / float(cascade + 1);
    float sum = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += texture(shadowMap, vec4(p.xy + vec2(x, y) * texel, cascade, p.z - bias));
    light = clamp(sum / 9.0 * facing, 0.0, 1.0);
}
