#version 450
layout(triangles) in;
layout(location = 0) in vec4 colour[];
void main() {
    gl_Position = gl_in[0].gl_Position;
}
