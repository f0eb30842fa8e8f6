// Single-scattering sky colour from Rayleigh and Henyey-Greenstein phases.
#version 460
const float PI = 3.14159265;
const vec3 RAYLEIGH = vec3(0.046, 0.108, 0.265);
layout(push_constant) uniform Sky { vec3 sun; float haze; float power; };
layout(location = 0) in vec3 ray;
layout(location = 0) out vec4 color;

void main() {
    vec3 d = normalize(ray);
    float mu = clamp(dot(d, normalize(sun)), -1.0, 1.0), g = 0.76;
    float rayleighPhase = 3.0 / (16.0 * PI) * (1.0 + mu * mu);
    float miePhase = (1.0 - g * g) / (4.0 * PI * pow(1.0 + g * g - 2.0 * g * mu, 1.5));
    float airMass = 1.0 / (max(d.y, 0.0) + 0.05);
    vec3 extinction = RAYLEIGH + abs(haze);
    vec3 scattered = (RAYLEIGH * rayleighPhase + abs(haze) * miePhase) / extinction;
    vec3 transmitted = exp(-extinction * airMass);
    vec3 disc = transmitted * smoothstep(0.9995, 0.9999, mu) * 20.0;
    color = vec4((scattered * (1.0 - transmitted) + disc) * power, 1.0);
}
