// White balance, contrast, saturation and a 32-texel lookup cube.
#version 460
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform sampler3D cube;
layout(binding = 2) uniform Look { mat3 balance; vec3 lift; float contrast; vec3 gain; float saturation; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

const mat3 TO_WIDE = mat3(0.627, 0.069, 0.016, 0.329, 0.920, 0.088, 0.043, 0.011, 0.896);

void main() {
    vec4 texel = texture(scene, uv);
    vec3 c = balance * TO_WIDE * texel.rgb;
    c = (c - 0.5) * contrast + 0.5;
    c = mix(vec3(dot(c, vec3(0.2627, 0.678, 0.0593))), c, saturation);
    c = clamp(gain * (c + lift * (1.0 - c)), 0.0, 1.0);
    color = vec4(texture(cube, (c * 31.0 + 0.5) / 32.0).rgb, texel.a);
}
