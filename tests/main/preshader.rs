//! `--preshader`: what moves to the host, and the three ways to run it.
//!
//! `SATURA_CORPUS=DIR` compares those three on other shaders too.

use std::fmt::Write;

use satura::{Preshader, SourceKind};

use crate::common::{Scratch, repository};
use crate::spirv::Optimized;

const FLAG: [&str; 2] = ["--preshader", "7:0"];

fn fragment(body: &str) -> String {
    format!(
        "#version 460
        struct Light {{ vec3 color; float power; }};
        layout(binding = 0) uniform Frame {{ layout(row_major) mat3 turn; Light lights[2]; float time, gain; ivec2 size; }};
        layout(push_constant) uniform Push {{ uint count; float edge; }};
        layout(constant_id = 4) const float SPEED = 2.0;
        layout(constant_id = 5) const bool IS_SLOW = true;
        layout(location = 0) in vec4 v; layout(location = 1) flat in ivec2 n;
        layout(location = 0) out vec4 color;
        void main() {{ {body} }}"
    )
}

fn shade(expression: &str) -> Optimized {
    Optimized::glsl("a.frag", &fragment(&format!("color = vec4({expression});")), &FLAG)
}

fn manifest(scratch: &Scratch, shader: &str) -> Preshader {
    let text = String::from_utf8(scratch.read(format!("{shader}.preshader.json"))).unwrap();
    Preshader::from_json(&text).unwrap()
}

#[test]
fn uniform_work_leaves_the_shader() {
    shade("v * sin(time * SPEED) * (IS_SLOW ? gain : edge)")
        .has("Sin|OpSelect", 0)
        .has("Times|OpFMul", 1);
    shade("turn * lights[1].color * v.x, exp(v.y * gain)").has("OpMatrixTimes| Exp ", 0);
    shade("v / gain + smoothstep(edge, time, v.x)").has("OpFDiv|SmoothStep", 0);
    shade("sqrt(vec4(time, gain, v.xy))").has("Sqrt", 1).has("v4float .* Sqrt", 0);
    let branch = "float k; if (time < edge) k = pow(gain, edge) + sin(cos(tan(time))) * 3.0; else k = log(exp(gain) + 2.0); color = v * k;";
    Optimized::glsl("a.frag", &fragment(branch), &FLAG).has("OpPhi|OpBranch|OpExtInst ", 0);
}

#[test]
fn a_division_by_a_uniform_is_a_multiplication() {
    shade("n / size, n % size").has("OpSDiv|OpSMod", 0);
    shade("uvec2(n) / count, uvec2(n) % count").has("OpUDiv|OpUMod", 0);
}

#[test]
fn what_the_host_cannot_know_or_would_change_stays() {
    let has_no_block =
        |expression: &str| shade(expression).has("DescriptorSet 7", 0).count("OpExtInst ");
    assert_eq!(has_no_block("v * sqrt(lights[n.x & 1].power)"), 1);
    assert_eq!(has_no_block("v + time * gain"), 0);
    shade("v * fract(sin(time * 12.9) * 43758.5)").has(" Sin ", 1);
}

#[test]
fn two_passes_split_a_position_alike() {
    let split = |more: &str| {
        let source = format!(
            "#version 460
            layout(binding = 0) uniform U {{ mat4 p, v, m; }};
            layout(location = 0) in vec4 at; layout(location = 0) out vec4 other;
            void main() {{ mat4 vm = v * m; gl_Position = p * vm * at; {more} }}"
        );
        let scratch = Scratch::new();
        let name = scratch.compile("a.vert", &source);
        Optimized::of(&scratch, &name, &FLAG).has("OpMatrixTimesMatrix", 0);
        let uniforms =
            Vec::from_iter((0..48).flat_map(|at| (1.0 / (at as f32 + 3.0)).to_ne_bytes()));
        manifest(&scratch, "out.spv").run(&[&uniforms]).unwrap()
    };
    let (depth, main) = (split(""), split("other = fract(inverse(vm) * at * 9999.0);"));
    assert!(depth.chunks(4).all(|word| main.chunks(4).any(|other| other == word)));
}

#[test]
fn the_block_keeps_to_its_limit_and_its_binding() {
    let scratch = Scratch::new();
    let body = "color = v * sin(vec4(time, gain, edge, lights[0].power)) + cos(lights[1].color.xyzx) * v.x;";
    let name = scratch.compile("a.frag", &fragment(body));
    let size = |bytes: &str| {
        let flags = [&FLAG[..], &["--preshader-bytes", bytes]].concat();
        Optimized::of(&scratch, &name, &flags).report["preshader_bytes"].as_u64()
    };
    assert_eq!([size("1024"), size("31")], [Some(32), Some(16)]);
    let kinds = Vec::from_iter(manifest(&scratch, "out.spv").sources().iter().map(|it| it.kind));
    assert_eq!(kinds[0], SourceKind::Uniform { set: 0, binding: 0 });

    let explained = scratch.satura(&[&["explain", &name], &FLAG[..]].concat()).succeeds();
    assert!(explained.contains("the host fills 32 bytes at 7:0"), "{explained}");

    let run = |output: &str, place: &str| {
        scratch.satura(&["opt", &name, "-o", output, "--preshader", place])
    };
    assert!(run("b.spv", "0:0").fails(1).contains("set 0, binding 0 is taken"));
    assert!(run("b.spv", "7").fails(2).contains("SET:BINDING"));
    assert!(run("-", "7:0").fails(2).contains("manifest"));
}

#[test]
fn manifests_come_from_the_cache_and_go_when_stale() {
    let scratch = Scratch::new();
    let run = |body: &str, output: &str| {
        scratch.compile("in/a.frag", &fragment(body));
        scratch
            .satura(&[&["opt", "in", "-o", output, "--cache", "cache"], &FLAG[..]].concat())
            .succeeds()
    };
    run("color = v * sin(time);", "first");
    assert!(run("color = v * sin(time);", "second").contains("from the cache: 1"));
    assert_eq!((scratch.tree("first"), scratch.list("first").len()), (scratch.tree("second"), 4));

    let good = String::from_utf8(scratch.read("first/a.frag.spv.preshader.json")).unwrap();
    let check = |manifest: String| {
        scratch.write("first/a.frag.spv.preshader.json", manifest);
        scratch.satura(&["check", "in", "first"])
    };
    check(format!("\u{feff}{}", good.replace('\n', "\r\n"))).succeeds();
    assert_eq!(check(good.replace("\"sin\"", "\"cos\"")).status, Some(1));
    assert!(
        check(good.replace("\"version\": 1", "\"version\": 9")).fails(1).contains("a later satura")
    );
    assert!(
        check(good.replace("\"step\": 1", "\"step\": 99")).fails(1).contains("not a preshader's")
    );

    run("color = v;", "first");
    assert_eq!(scratch.list("first"), ["a.frag.spv"]);
}

/// Uses each operation of the host, under names that would break careless code.
fn every_operation(scratch: &Scratch) {
    let floats = "a+b a-b a*b a/b fma(a,b,a) min(a,b) max(a,b) floor(a) ceil(a) trunc(a) roundEven(a) sqrt(a) \
        inversesqrt(a) exp(a) exp2(a) log(a) log2(a) pow(a,b) sin(a) cos(a) tan(a) asin(a) acos(a) atan(a) \
        atan(a,b) tanh(a) sign(a) mod(c,d) fract(c) smoothstep(a,b,c) float(a==b) float(a<=b) float(i) float(u) \
        float(int(c)) float(uint(d)) float(i/j) float(i%j) float(u/w) float(i<<j) float(i>>j) float(u>>w) \
        float(i*j+j) float(u|w) float(u^w) float(max(i,j)) float(i==j) float(n/w) float(int(n)/j)";
    let stores: String =
        floats.split_whitespace().zip(0..).map(|(it, at)| format!("o[n+{at}u] = {it};")).collect();
    let source = format!(
        "#version 460
        layout(binding = 0) uniform Odd {{ float a, b, c, d; int i, j; uint u, w; }};
        layout(binding = 1) buffer O {{ float o[]; }};
        void main() {{ uint n = gl_GlobalInvocationID.x; {stores} }}"
    );
    let text = scratch.disassemble(&scratch.compile("plain.comp", &source));
    let text = text.replace("\"Odd\"", "\"*/ $ é\n#error\"").replace("\"a\"", "\"*/ ??/\n\"");
    scratch.compile("in/1 odd-name.spvasm", &text);
}

#[test]
fn c_rust_and_the_library_fill_the_same_block() {
    const TRIALS: usize = 24;
    const BYTES: usize = 1 << 16;
    let scratch = Scratch::new();
    every_operation(&scratch);
    let corpus =
        std::env::var("SATURA_CORPUS").unwrap_or(repository("corpus").display().to_string());
    scratch.satura(&[&["opt", "in", &corpus, "-o", "out"], &FLAG[..]].concat()).succeeds();
    let random = &mut fastrand::Rng::with_seed(0);
    let edges = [0.0, -0.0, 1.0, 0.5, -2.5, 3e9, -3e9, 1e-40, f32::MAX, f32::INFINITY, f32::NAN];
    let mut word = |_| match random.u8(..8) {
        0 => random.choice(edges).unwrap().to_bits(),
        1 => random.i32(-3..40) as u32,
        2 => random.u32(..),
        _ => (4.0 * random.f32() - 1.0).to_bits(),
    };
    let data =
        Vec::from_iter((0..(BYTES + 64 * TRIALS + 4096) / 4).flat_map(|at| word(at).to_ne_bytes()));
    scratch.write("data", &data);

    let (mut headers, mut c, mut modules, mut rust, mut expected) =
        <(String, String, String, String, Vec<u8>)>::default();
    let names = scratch.list("out");
    for (at, name) in names.iter().filter_map(|it| it.strip_suffix(".preshader.json")).enumerate() {
        let preshader = manifest(&scratch, &format!("out/{name}"));
        let starts = || (0..preshader.sources().len()).map(|source| 100 * source);
        for trial in 0..TRIALS {
            let sources = Vec::from_iter(starts().map(|start| &data[64 * trial + start..]));
            expected.extend(preshader.run(&sources).unwrap());
        }
        scratch.write(&format!("{at}.h"), preshader.to_c(&format!("{at} {name}")));
        let function =
            format!("preshader_{at}_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
        let list = |each: &dyn Fn(usize) -> String| String::from_iter(starts().map(each));
        let (size, sources) =
            (preshader.size(), list(&|start| format!("data + 64 * t + {start}, ")));
        writeln!(headers, "#include \"{at}.h\"").unwrap();
        writeln!(c, "for (t = 0; t < {TRIALS}; t++) {{ {function}({sources}block); fwrite(block, {size}, 1, out); }}").unwrap();
        writeln!(modules, "#[path = {:?}] pub mod m{at};", format!("out/{name}.preshader.rs"))
            .unwrap();
        let sources = list(&|start| format!("&data[64 * t + {start}..], "));
        writeln!(rust, "for t in 0..{TRIALS} {{ out.extend(m{at}::run({sources}).unwrap()); }}")
            .unwrap();
    }
    assert!(modules.lines().count() > 8);
    let length = data.len();
    scratch.write(
        "main.c",
        format!(
            "#include <stdio.h>\n{headers}int main(void) {{
                static unsigned char data[{length}], block[1024]; int t;
                FILE *in = fopen(\"data\", \"rb\"), *out = fopen(\"blocks\", \"wb\");
                if (!fread(data, sizeof data, 1, in)) return 1;
                {c} return fclose(out); }}"
        ),
    );
    scratch.write(
        "main.rs",
        format!(
            "{modules} fn main() {{
                let (data, mut out) = (std::fs::read(\"data\").unwrap(), Vec::<u8>::new());
                {rust} std::fs::write(\"blocks\", out).unwrap(); }}"
        ),
    );
    let strict = "-Wall -Wextra -Werror -pedantic main.c -o program -lm";
    for line in [
        format!("cc -std=c99 -fsanitize=undefined -fno-sanitize-recover=all {strict}"),
        format!("c++ -x c++ -O2 -march=native -ffp-contract=fast {strict}"),
        "rustc --edition 2021 -D warnings -A dead_code main.rs -o program".to_owned(),
    ] {
        let words = Vec::from_iter(line.split(' '));
        scratch.run(words[0], &words[1..]).succeeds();
        scratch.run(scratch.path("program").to_str().unwrap(), &[]).succeeds();
        assert!(scratch.read("blocks") == expected, "{line}");
    }
}
