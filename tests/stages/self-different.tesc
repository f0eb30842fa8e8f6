#version 450
layout(vertices = 3) out;
layout(location = 0) in vec2 uvIn[];
layout(location = 0) out vec2 uvOut[];
void main() {
    gl_TessLevelInner[0] = 4.0;
    gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = 4.0;
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    uvOut[gl_InvocationID] = uvIn[gl_InvocationID];
}
