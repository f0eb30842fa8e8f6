// A one-dimensional Gaussian blur that stops at depth edges.
#version 460
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D depthMap;
layout(push_constant) uniform Blur { vec2 stride; float sigma; float near; float far; float sharpness; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float depthAt(vec2 p) { return near * far / (far - texture(depthMap, p).r * (far - near)); }

void main() {
    float centre = depthAt(uv), total = 0.0;
    vec3 sum = vec3(0.0);
    for (int i = -4; i <= 4; i++) {
        vec2 p = uv + float(i) * stride;
        float gap = (depthAt(p) - centre) * sharpness;
        float weight = exp(-float(i * i) / (2.0 * sigma * sigma)) * exp(-gap * gap);
        sum += texture(image, p).rgb * weight;
        total += weight;
    }
    color = vec4(sum / total, 1.0);
}
