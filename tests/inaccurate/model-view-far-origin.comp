// hazard: (view * model) * p cancels two large translations before p is added; view * (model * p) rounds p away.
#version 460
layout(local_size_x = 64) in;
layout(set=0,binding=0) readonly buffer In { mat4 view, model; vec4 points[]; };
layout(set=0,binding=1) buffer Out { float o[]; };

// Both the camera and the object are 2,000 km from the origin. The result is in centimetres.
void main() {
    uint id = gl_GlobalInvocationID.x;
    mat4 modelView = view * model;
    vec4 eye = modelView * vec4(points[id].xyz, 1.0);
    o[id] = eye.x * 100.0;
    o[id + 64u] = eye.y * 100.0;
    o[id + 128u] = eye.z * 100.0;
}
