// A 256-bin histogram of log luminance, for automatic exposure.
#version 460
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba16f) readonly uniform image2D scene;
layout(binding = 1) buffer Histogram { uint bins[256]; };
layout(push_constant) uniform Range { float lowest; float span; };
shared uint local[256];

uint binOf(vec3 c) {
    float luminance = dot(c, vec3(0.2126, 0.7152, 0.0722));
    if (luminance < 0.005) return 0;
    return uint(clamp((log2(luminance) - lowest) / span, 0.0, 1.0) * 254.0 + 1.0);
}

void main() {
    uint lane = (gl_LocalInvocationID.y * 16 + gl_LocalInvocationID.x) & 255;
    local[lane] = 0;
    barrier();
    if (all(lessThan(gl_GlobalInvocationID.xy, uvec2(imageSize(scene)))))
        atomicAdd(local[min(binOf(imageLoad(scene, ivec2(gl_GlobalInvocationID.xy)).rgb), 255)], 1);
    barrier();
    atomicAdd(bins[lane], local[lane]);
}
