// Four-bone linear blend skinning.
#version 460
layout(binding = 0) uniform Camera { mat4 projection; mat4 view; mat4 model; };
layout(binding = 1) readonly buffer Skeleton { mat4 bones[]; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uint joints;
layout(location = 3) in vec4 weights;
layout(location = 0) out vec3 viewPosition;
layout(location = 1) out vec3 viewNormal;

void main() {
    mat4 skin = weights.x * bones[joints & 255] + weights.y * bones[(joints >> 8) & 255]
              + weights.z * bones[(joints >> 16) & 255] + weights.w * bones[(joints >> 24) & 255];
    viewPosition = (view * model * skin * vec4(position, 1.0)).xyz;
    viewNormal = normalize(mat3(view) * mat3(model) * mat3(skin) * normal);
    gl_Position = projection * view * model * skin * vec4(position, 1.0);
}
