// Displaces a quad patch by a height map.
#version 460
layout(quads, fractional_odd_spacing) in;
layout(binding = 0) uniform Camera { mat4 projection; mat4 view; float size; float height; };
layout(binding = 1) uniform sampler2D heightMap;
layout(location = 0) out vec2 uv;

void main() {
    vec4 p = mix(mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x),
                 mix(gl_in[3].gl_Position, gl_in[2].gl_Position, gl_TessCoord.x), gl_TessCoord.y);
    uv = p.xz / size * 0.5 + 0.5;
    p.y += (textureLod(heightMap, uv, 0.0).r * 2.0 - 1.0) * height;
    gl_Position = projection * view * p;
}
