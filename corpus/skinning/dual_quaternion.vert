// Two-bone dual quaternion skinning.
#version 460
layout(binding = 0) uniform Camera { mat4 viewProjection; mat4 model; };
layout(binding = 1) readonly buffer Skeleton { mat2x4 bones[]; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec2 joints;
layout(location = 3) in float weight;
layout(location = 0) out vec3 worldNormal;

vec3 rotate(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }

void main() {
    mat2x4 a = bones[joints.x], b = bones[joints.y];
    float hemisphere = dot(a[0], b[0]) < 0.0 ? -1.0 : 1.0;
    mat2x4 q = a * (1.0 - weight) + b * weight * hemisphere;
    q /= length(q[0]);
    vec3 shift = 2.0 * (q[0].w * q[1].xyz - q[1].w * q[0].xyz + cross(q[0].xyz, q[1].xyz));
    worldNormal = mat3(model) * rotate(q[0], normal);
    gl_Position = viewProjection * model * vec4(rotate(q[0], position) + shift, 1.0);
}
