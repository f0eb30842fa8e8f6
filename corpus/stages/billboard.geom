// Turns each particle into a spinning quad that faces the camera.
#version 460
layout(points) in;
layout(triangle_strip, max_vertices = 4) out;
layout(binding = 0) uniform Camera { mat4 projection; mat4 view; };
layout(location = 0) in vec2 sizeAngle[];
layout(location = 0) out vec2 uv;

void main() {
    vec4 centre = view * gl_in[0].gl_Position;
    float c = cos(radians(sizeAngle[0].y)), s = sin(radians(sizeAngle[0].y));
    for (int i = 0; i < 4; i++) {
        vec2 corner = vec2(i % 2, i / 2);
        vec2 offset = mat2(c, s, -s, c) * (corner * 2.0 - 1.0) * sizeAngle[0].x * 0.5;
        uv = corner;
        gl_Position = projection * (centre + vec4(offset, 0.0, 0.0));
        EmitVertex();
    }
    EndPrimitive();
}
