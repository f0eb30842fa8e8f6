// hazard: a uniform that holds 1.0 keeps compilers from cancelling the error term of two-float arithmetic, until it is factored out.
#version 460
layout(local_size_x = 64) in;
layout(set=0,binding=0) readonly buffer In { float unit; vec2 pairs[]; };
layout(set=0,binding=1) buffer Out { float o[]; };

vec2 cut(float x) {
    float wide = x * 4097.0;
    float top = wide * unit - (wide - x);
    return vec2(top, x * unit - top);
}

float lostInSum(float p, float q) {
    float total = p + q;
    float qPart = (total * unit - p) * unit;
    return (p - (total - qPart) * unit) * unit * unit * unit + (q - qPart);
}

float lostInProduct(float p, float q) {
    vec2 a = cut(p), b = cut(q);
    return ((a.x * b.x - p * q) + a.x * b.y + a.y * b.x) + a.y * b.y;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    vec2 pair = pairs[id];
    o[2u * id] = lostInSum(pair.x, pair.y) * 100.0;
    o[2u * id + 1u] = lostInProduct(pair.x, pair.y) * 100.0;
}
