#version 450
layout(binding = 0) uniform Frame { mat4 projection, view, model; float time; };
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 place;

void main() {
    gl_Position = projection * view * model * position;
    place = position.xy;
}
