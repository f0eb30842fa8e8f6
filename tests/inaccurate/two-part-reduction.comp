// hazard: the coarse and fine parts of a period, subtracted in turn, are added into one rounded constant.
#version 460
layout(local_size_x = 64) in;
layout(set=0,binding=0) readonly buffer In { float i[]; };
layout(set=0,binding=1) buffer Out { int o[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    float turns = round(i[id] * 0.15915494);
    float angle = (i[id] - turns * 6.28125) - turns * 0.0019353072;
    o[id] = int(round(angle * 100.0));
}
