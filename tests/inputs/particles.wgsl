// particles.wgsl.spv is `naga particles.wgsl particles.wgsl.spv`, so that the tests need no naga.
struct Particle { position: vec3f, colour: u32, velocity: vec3f, life: f32 }
struct Step { gravity: vec3f, seconds: f32, bounces: u32 }

@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(1) var<uniform> frame: Step;

fn faded(colour: u32, life: f32) -> u32 {
    if life <= 0.0 { return 0u; }
    let alpha = min(min((colour >> 24u) & 0xffu, 255u), u32(clamp(life, 0.0, 1.0) * 255.0));
    return (colour & 0xffffffu) | (alpha << 24u);
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&particles) { return; }
    var particle = particles[id.x];
    for (var bounce = 0u; bounce < frame.bounces % 4u; bounce++) {
        particle.velocity += frame.gravity * frame.seconds * 0.5 * 0.25;
        if particle.position.y < 0.0 { particle.velocity.y = abs(abs(particle.velocity.y)); }
    }
    particle.position += particle.velocity * frame.seconds;
    particle.colour = faded(particle.colour, particle.life);
    particles[id.x] = particle;
}
