// Film grain from the usual sine hash, reached through a call, a loop and a local array. One last
// bit of its argument gives other grain.
//
// threshold: 0%
// frames: time = 0.5, 17.3, 900
// pass: screen screen.vert main.frag always
#version 450
layout(binding = 0) uniform Frame {
    float time;   // = time
    float layer;  // = 1
};
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float grain(vec2 p) {
    for (int k = 0; k < 3; k++) {
        if (p.x > 40.0) return fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5453);
        p = p * 1.7 * 3.1 + 0.3;
    }
    return fract(sin(p.x * p.y) * 43758.5453);
}

void main() {
    vec2 seeds[2] = vec2[](uv * time * 0.3, uv * 0.7 * time * 1.3);
    color = vec4(vec3(grain(seeds[int(layer)]), grain(uv.yx * 0.9 * time * 1.1), 0.5), 1.0);
}
