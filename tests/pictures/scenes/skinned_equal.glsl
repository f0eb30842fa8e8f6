// A skinned mesh in a pre-pass, then in a pass that tests EQUAL and shares the skinning matrix with
// its normals. Any other bit of depth leaves a hole.
//
// threshold: 0.1%
// frames: bend = 0, 0.3, 0.9
// pass: sphere depth.vert - less
// pass: sphere main.vert lit.frag equal
#version 450
layout(binding = 0) uniform Frame {
    mat4 proj;      // = perspective(0.9, 0.1, 100)
    mat4 view;      // = move(0, 0, -3) @ yaw(0.4)
    mat4 bones[4];  // = [pitch(bend * k / 3) for bend in [bend] for k in range(4)]
    float size;     // = 0.9
};
layout(location = 0) in vec4 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 weights;

#ifdef MAIN_VERT
layout(location = 0) out vec3 shadingNormal;
#endif

void main() {
    mat4 skin = bones[0] * weights.x + bones[1] * weights.y + bones[2] * weights.z + bones[3] * weights.w;
    gl_Position = proj * view * skin * vec4(position.xyz * size * 1.1, 1.0);
#ifdef MAIN_VERT
    shadingNormal = mat3(view * skin) * normal * size;
#endif
}
