@id(0) override gain: f32 = 2.0;
@vertex fn main(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
  var corners = array(vec2f(0, 0), vec2f(1, 0), vec2f(0, 1));
  corners[i + 1u] = vec2f(gain);
  return vec4f(corners[i], 0, 1);
}
