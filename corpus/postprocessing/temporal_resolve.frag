// Reprojects the history and clamps it to the neighbourhood in YCoCg.
#version 460
layout(binding = 0) uniform sampler2D current;
layout(binding = 1) uniform sampler2D history;
layout(binding = 2) uniform sampler2D depthMap;
layout(binding = 3) uniform Camera { mat4 previousViewProjection; mat4 inverseViewProjection; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 toYCoCg(vec3 c) {
    return vec3(0.25 * c.r + 0.5 * c.g + 0.25 * c.b, 0.5 * c.r - 0.5 * c.b, 0.5 * c.g - 0.25 * c.r - 0.25 * c.b);
}

vec3 toRgb(vec3 c) { return vec3(c.x + c.y - c.z, c.x + c.z, c.x - c.y - c.z); }

void main() {
    vec4 clip = previousViewProjection * inverseViewProjection * vec4(uv * 2.0 - 1.0, texture(depthMap, uv).r, 1.0);
    vec2 previous = clip.xy / clip.w * 0.5 + 0.5;
    vec3 c = toYCoCg(texture(current, uv).rgb);
    vec3 n = toYCoCg(textureOffset(current, uv, ivec2(0, -1)).rgb);
    vec3 s = toYCoCg(textureOffset(current, uv, ivec2(0, 1)).rgb);
    vec3 w = toYCoCg(textureOffset(current, uv, ivec2(-1, 0)).rgb);
    vec3 e = toYCoCg(textureOffset(current, uv, ivec2(1, 0)).rgb);
    vec3 lo = min(min(min(n, s), min(w, e)), c), hi = max(max(max(n, s), max(w, e)), c);
    vec3 old = clamp(toYCoCg(texture(history, previous).rgb), lo, hi);
    vec2 onScreen = step(0.0, previous) * step(previous, vec2(1.0));
    color = vec4(toRgb(mix(c, old, 0.9 * onScreen.x * onScreen.y)), 1.0);
}
