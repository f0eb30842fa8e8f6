// hazard: glslang puts no NoContraction on a precise fma, so two of them are merged into one.
#version 450
layout(binding=0) buffer I { float i[]; }; layout(binding=1) buffer O { float o[]; };
void main() { precise float s = fma(fma(i[0], 3.3, 0.7), 1.7, 0.1); o[0] = s; }
