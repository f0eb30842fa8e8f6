// Limited-range 10-bit BT.709 video to RGB.
#version 460
layout(binding = 0) uniform usampler2D lumaPlane;
layout(binding = 1) uniform usampler2D chromaPlane;
layout(push_constant) uniform Layer { float opacity; };
layout(location = 0) out vec4 color;

void main() {
    ivec2 p = ivec2(gl_FragCoord.xy);
    float y = (float((texelFetch(lumaPlane, p, 0).r & 0xffc0) >> 6) - 64.0) / 876.0;
    vec2 c = (vec2((texelFetch(chromaPlane, p / 2, 0).rg & 0xffc0) >> 6) - 512.0) / 896.0;
    vec3 rgb = mat3(1.0, 1.0, 1.0, 0.0, -0.1873, 1.8556, 1.5748, -0.4681, 0.0) * vec3(y, c);
    color = vec4(min(max(rgb, 0.0), 1.0), 1.0) * opacity;
}
