@group(0) @binding(0) var<storage, read> i: array<u32>;
@group(0) @binding(1) var<storage, read_write> o: array<u32>;
@compute @workgroup_size(1) fn main() {
  let x = i[0];
  o[0] = (x >> (24u + (i[1] & 15u))) & 255u;  // count 34 is 2
  o[1] = min(x >> (30u + (i[1] & 15u)), 3u);  // an index guard
  o[2] = x & ((1u << i[2]) - 1u);             // count 32 is 0
  o[3] = x & ((1u << i[3]) - 1u);             // count 36 is 4
}
