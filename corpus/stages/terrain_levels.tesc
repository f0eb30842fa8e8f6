// Tessellation levels from the apparent size of each edge.
#version 460
layout(vertices = 4) out;
layout(binding = 0) uniform Camera { mat4 view; mat4 model; float detail; };

float level(int a, int b) {
    vec3 p = (view * model * gl_in[a].gl_Position).xyz, q = (view * model * gl_in[b].gl_Position).xyz;
    return min(max(detail * distance(p, q) / length((p + q) * 0.5), 1.0), 64.0);
}

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    gl_TessLevelOuter[gl_InvocationID] = level(gl_InvocationID % 4, (gl_InvocationID + 1) % 4);
    if (gl_InvocationID < 2) gl_TessLevelInner[gl_InvocationID] = level(gl_InvocationID, gl_InvocationID + 2);
}
