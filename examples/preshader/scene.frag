#version 450
layout(binding = 0) uniform Frame { mat4 projection, view, model; float time; };
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(abs(place) * smoothstep(0.0, 4.0, time), 1.0 / (1.0 + time), 1.0);
}
