#version 460
// A precise product with 1 changes no value, but it is a barrier: what feeds it keeps its bits.
// So does what feeds a bit cast that is undone.
// drops: Log2
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer In { float x[]; };
layout(binding = 1) writeonly buffer Out { float y[]; };

float barrier(float value) {
    precise float same = value * 1.0;
    return same;
}

void main() {
    y[0] = barrier(log(x[0]) * 0.7);
    y[1] = uintBitsToFloat(floatBitsToUint(log(x[1]) * 0.7));
}
