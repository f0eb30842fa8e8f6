// Contour lines of a height field that is kept relative to a far origin. The origin has to go
// before the scale is applied, or the contours turn into stairs. As written, the sums are exact
// up to 5e5, so any new rounding shows.
//
// threshold: 0.2%
// frames: far = 0, 1e4, 2e5, 1e6
// pass: screen screen.vert main.frag always
#version 450
layout(binding = 0) uniform Frame {
    vec4 origin;  // = (far, far, far, far)
    vec4 corner;  // = (far + 1, far + 2, far + 3, far + 4)
    vec4 tint;    // = (0.31, 0.57, 0.83, 0.45)
    float zoom;   // = 0.37
};
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec4 world = corner + vec4(uv, uv.yx) * 16.0;
    vec4 local = (world - origin) * zoom * tint.w + tint;
    color = vec4(0.5 + 0.5 * sin(local.xyz * 9.0 + local.w), 1.0);
}
