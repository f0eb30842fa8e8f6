//! Files from other producers, broken files, and very large ones. `opt.rs` has odd paths and trees.

use std::fmt::Write;

use crate::common::{Scratch, corpus_module, improvable, repository, swap_byte_order};

const FAST: &[&str] = &["--float", "fast"];
/// Two of them gain by their matrix chains, and so need [`FAST`].
const SHADERS: [&str; 3] = [
    "lighting/shadow_cascades.frag",
    "skinning/linear_blend.vert",
    "dequantising/int4_blocks.comp",
];

/// Optimizes `name` into `out.spv`, which must be valid and do the same. Returns its report.
#[track_caller]
fn optimize(scratch: &Scratch, name: &str, options: &[&str]) -> serde_json::Value {
    scratch
        .satura(&[&["opt", name, "-o", "out.spv", "--report", "report.json"], options].concat())
        .succeeds();
    scratch.validate("out.spv");
    let float = if options == FAST { options } else { &[] };
    scratch.satura(&[&["check", name, "out.spv", "--runs", "40"], float].concat()).succeeds();
    let report = scratch.json("report.json")["shaders"][0].take();
    assert_eq!(report["contradictions"], 0, "{report}");
    report
}

#[track_caller]
fn improves(scratch: &Scratch, name: &str) {
    improves_with(scratch, name, &[]);
}

#[track_caller]
fn improves_with(scratch: &Scratch, name: &str, options: &[&str]) {
    let report = optimize(scratch, name, options);
    assert!(report["cost_after"].as_f64() < report["cost_before"].as_f64(), "{report}");
}

#[test]
fn big_endian_modules_are_optimized_and_checked() {
    let scratch = Scratch::new();
    scratch.write("little.spv", improvable(0));
    scratch.write("big.spv", swap_byte_order(&improvable(0)));
    improves(&scratch, "little.spv");
    scratch.satura(&["opt", "big.spv", "-o", "big-out.spv"]).succeeds();
    assert_eq!(scratch.read("big-out.spv"), swap_byte_order(&scratch.read("out.spv")));
    scratch.satura(&["check", "big.spv", "out.spv"]).succeeds();
}

#[test]
fn debug_information_survives() {
    let scratch = Scratch::new();
    let producers = [
        ("glslc", ["-g", "--target-env=vulkan1.2"], "OpLine"),
        ("glslang", ["-gVS", "-V"], "DebugLine"),
    ];
    for shader in SHADERS {
        let source = repository("corpus").join(shader);
        for (program, options, mark) in producers {
            scratch
                .run(program, &[&options[..], &[source.to_str().unwrap(), "-o", "in.spv"]].concat())
                .succeeds();
            improves_with(&scratch, "in.spv", FAST);
            assert!(scratch.disassemble("out.spv").contains(mark), "{shader} from {program}");
        }
    }
}

#[test]
fn modules_from_hlsl_and_from_naga_are_optimized() {
    let scratch = Scratch::new();
    let hlsl = repository("tests/inputs/fog.hlsl");
    scratch
        .run(
            "glslang",
            &["-V", "-D", "-e", "main", "-S", "frag", hlsl.to_str().unwrap(), "-o", "in.spv"],
        )
        .succeeds();
    improves(&scratch, "in.spv");
    improves(&scratch, repository("tests/inputs/particles.wgsl.spv").to_str().unwrap());
}

#[test]
fn the_output_of_spirv_opt_and_of_satura_is_optimized() {
    let scratch = Scratch::new();
    for shader in SHADERS {
        scratch.write("plain.spv", corpus_module(shader));
        scratch.run("spirv-opt", &["-O", "plain.spv", "-o", "in.spv"]).succeeds();
        improves_with(&scratch, "in.spv", FAST);
        scratch.write("again.spv", scratch.read("out.spv"));
        optimize(&scratch, "again.spv", &[]);
        scratch
            .satura(&[&["check", "plain.spv", "out.spv", "--runs", "40"], FAST].concat())
            .succeeds();
    }
}

#[test]
fn text_files_may_have_a_byte_order_mark_crlf_and_tabs() {
    let files = [
        ("in.sx", "; Twice.\n(input x i32)\n(output y (umin (umin x 9) (iadd x 0)))\n"),
        ("rules/a.rules", "; Zero.\n(rule add-zero (iadd ?x 0) ?x)\n"),
        ("assume.toml", "# Small.\n[[input]]\nname = 'x'\nrange = [0, 7]\n"),
    ];
    let run = |change: fn(&str) -> String| {
        let scratch = Scratch::new();
        files.iter().for_each(|(name, text)| scratch.write(name, change(text)));
        scratch
            .satura(&[
                "opt",
                "in.sx",
                "-o",
                "out.sx",
                "--rules",
                "rules",
                "--assume",
                "assume.toml",
            ])
            .succeeds();
        String::from_utf8(scratch.read("out.sx")).unwrap()
    };
    let plain = run(str::to_owned);
    assert!(plain.contains("(output y") && !plain.contains("iadd"), "{plain}");
    assert_eq!(
        run(|text| format!("\u{feff}{}", text.replace('\n', "\r\n").replace(' ', "\t"))),
        plain
    );
}

const HEADER: &str = "OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\" %buffer
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%Block = OpTypeStruct %uint
%to_block = OpTypePointer StorageBuffer %Block
%to_word = OpTypePointer StorageBuffer %uint
%to_local = OpTypePointer Function %uint
%procedure = OpTypeFunction %void
%buffer = OpVariable %to_block StorageBuffer
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%three = OpConstant %uint 3
%odd = OpConstant %uint 40503
%main = OpFunction %void None %procedure
%entry = OpLabel
%local = OpVariable %to_local Function
%word = OpAccessChain %to_word %buffer %zero
%input = OpLoad %uint %word
%v0 = OpIAdd %uint %input %zero
OpStore %local %v0
";

/// Assembles a shader whose `body` starts from `%v0` and leaves its result in `%local`.
fn assemble(scratch: &Scratch, body: &str) -> String {
    let end = "%result = OpLoad %uint %local\nOpStore %word %result\nOpReturn\nOpFunctionEnd\n";
    scratch.compile("in.spvasm", &format!("{HEADER}{body}{end}"))
}

#[test]
fn broken_modules_are_refused_with_file_place_and_cause() {
    let scratch = Scratch::new();
    let good = scratch.read(assemble(&scratch, ""));
    let with_word =
        |at: usize, word: u32| [&good[..4 * at], &word.to_le_bytes(), &good[4 * at + 4..]].concat();
    let recursive = scratch.read(assemble(&scratch, "%call = OpFunctionCall %void %main\n"));
    let dangling = scratch.read(assemble(&scratch, "OpStore %local %nothing\n"));
    let load_opcode = [61, 0, 4, 0];
    let load = good.chunks(4).position(|word| word == load_opcode).unwrap();
    scratch.write("good.spv", &good);
    for (bytes, expected) in [
        (Vec::new(), "the file is empty"),
        (good[..12].to_vec(), "byte 12: the module is cut off"),
        (good[..good.len() - 4].to_vec(), "the module is cut off"),
        (vec![0; 64], "byte 0: not SPIR-V"),
        (with_word(1, 0x2_0000), "byte 4: SPIR-V 2.0 is not supported"),
        (with_word(3, u32::MAX), "byte 12: the id bound 4294967295 is above the limit"),
        (with_word(3, 4), "is outside the id bound"),
        (with_word(5, 17), "byte 20: an instruction has no length"),
        (with_word(6, 6), "byte 20: this is an OpenCL kernel"),
        // As a type, as a result and as an operand.
        (with_word(load + 1, 0), "opcode 61 has the id 0"),
        (with_word(load + 2, 0), "opcode 61 has the id 0"),
        (with_word(load + 3, 0), "opcode 61 has the id 0"),
        (recursive, "function %1 is recursive"),
        (dangling, "is never defined"),
        (b"#version 450\nvoid main() {}\n".to_vec(), "this is text, not SPIR-V"),
    ] {
        scratch.write("bad.spv", bytes);
        scratch.write("out.spv", "kept");
        for command in [
            &["opt", "bad.spv", "-o", "out.spv"][..],
            &["check", "good.spv", "bad.spv"],
            &["facts", "bad.spv"],
        ] {
            let errors = scratch.satura(command).fails(1);
            assert!(
                errors.contains("bad.spv: ") && errors.contains(expected),
                "{command:?}: {errors}"
            );
        }
        assert_eq!(scratch.read("out.spv"), b"kept");
    }
}

#[test]
fn a_module_cut_anywhere_is_refused() {
    let (scratch, module) = (Scratch::new(), improvable(0));
    let lengths = (4..module.len()).step_by(2);
    lengths
        .clone()
        .for_each(|length| scratch.write(&format!("in/{length}.spv"), &module[..length]));
    let errors = scratch.satura(&["opt", "in", "-o", "out"]).fails(1);
    assert_eq!(errors.matches(".spv: byte ").count(), lengths.count(), "{errors}");
    assert!(!scratch.path("out").exists() || scratch.list("out").is_empty());
}

#[test]
fn errors_in_text_give_line_and_column() {
    let scratch = Scratch::new();
    scratch.write("good.sx", "(input x i32) (output y x)");
    scratch.write("bad.sx", "(input x i32)\n(output y (iadd x z))");
    scratch.write("rules/bad.rules", "\n\n(rule a (iadd ?x 0) ?y)");
    scratch.write("bad.toml", "\n[[input]]\nrange = 3\n");
    for (arguments, status, expected) in [
        (&["bad.sx"][..], 1, "bad.sx: line 2, column 19"),
        (&["good.sx", "--rules", "rules"], 2, "bad.rules: line 3, column "),
        (&["good.sx", "--assume", "bad.toml"], 2, "bad.toml: line 3, column 9"),
        (&["good.sx", "--target", "bad.toml"], 2, "bad.toml: line "),
    ] {
        let errors = scratch.satura(&[&["opt", "-o", "out.sx"], arguments].concat()).fails(status);
        assert!(errors.contains(expected), "{errors}");
        assert!(!scratch.path("out.sx").exists());
    }
}

#[test]
fn what_is_above_a_limit_is_refused_by_name() {
    let scratch = Scratch::new();
    std::fs::File::create(scratch.path("huge.spv")).unwrap().set_len(65 << 20).unwrap();
    scratch.write(
        "deep.sx",
        format!("(input x i32) (output y {}x{})", "(not ".repeat(100_000), ")".repeat(100_000)),
    );
    for (name, limit) in [("huge.spv", "limit of 64 MiB"), ("deep.sx", "limit of 200")] {
        let errors = scratch.satura(&["opt", name, "-o", "out"]).fails(1);
        assert!(errors.contains(name) && errors.contains(limit), "{errors}");
    }
}

/// The lines that `line` writes for 0 up to `count`, each given its number and the next.
fn repeat(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, at| {
        writeln!(text, "{}", line(at, at + 1)).unwrap();
        text
    })
}

fn chain(length: usize) -> String {
    let steps = [
        "IMul %uint %odd",
        "BitwiseXor %uint %input",
        "IAdd %uint %three",
        "IAdd %uint %odd",
        "ISub %uint %input",
    ];
    let body =
        repeat(length, |at, next| format!("%v{next} = Op{} %v{at}", steps[at % steps.len()]));
    format!("{body}OpStore %local %v{length}\n")
}

#[test]
fn a_chain_of_100_000_operations_finishes() {
    let scratch = Scratch::new();
    improves(&scratch, &assemble(&scratch, &chain(100_000)));
}

#[test]
fn a_chain_of_100_000_operations_finishes_as_text() {
    let scratch = Scratch::new();
    let steps = ["fmul", "fadd", "fmax", "fsub"];
    let body =
        repeat(100_000, |at, next| format!("(let v{next} ({} v{at} x))", steps[at % steps.len()]));
    scratch.write(
        "in.sx",
        format!("(input x f32) (input v0 f32)\n{body}(output y (fneg (fneg v100000)))"),
    );
    scratch.satura(&["opt", "in.sx", "-o", "out.sx"]).succeeds();
    assert!(!String::from_utf8(scratch.read("out.sx")).unwrap().contains("(fneg (fneg"));
}

/// Opens a branch on the local variable, and changes the variable inside it.
fn branch(at: usize) -> String {
    format!(
        "%x{at} = OpLoad %uint %local
        %bits{at} = OpBitwiseAnd %uint %x{at} %odd
        %test{at} = OpINotEqual %bool %bits{at} %three
        OpSelectionMerge %merge{at} None
        OpBranchConditional %test{at} %then{at} %merge{at}
        %then{at} = OpLabel
        %same{at} = OpUDiv %uint %x{at} %one
        %y{at} = OpIMul %uint %same{at} %odd
        OpStore %local %y{at}"
    )
}

fn merge(at: usize) -> String {
    format!("OpBranch %merge{at}\n%merge{at} = OpLabel")
}

#[test]
fn five_thousand_blocks_finish() {
    let scratch = Scratch::new();
    let effect = |at| if at % 2 == 0 { format!("OpStore %word %y{at}") } else { String::new() };
    let body = repeat(2500, |at, _| [branch(at), effect(at), merge(at)].join("\n"));
    improves(&scratch, &assemble(&scratch, &body));
}

#[test]
fn five_hundred_nested_branches_finish() {
    let scratch = Scratch::new();
    let body = repeat(500, |at, _| branch(at)) + &repeat(500, |at, _| merge(499 - at));
    improves(&scratch, &assemble(&scratch, &body));
}

#[test]
fn a_budget_that_runs_out_is_reported_and_is_no_error() {
    let scratch = Scratch::new();
    let terms = repeat(40, |at, next| {
        format!(
            "%term{at} = OpLoad %uint %word\nOpStore %word %v{at}\n%v{next} = OpIAdd %uint %v{at} %term{at}"
        )
    });
    let name = assemble(&scratch, &format!("{terms}OpStore %local %v40\n"));
    // A long sum has too many groupings to list.
    scratch.write(
        "rules/sums.rules",
        "(rule add-zero (iadd ?x 0) ?x)
        (rule associate (iadd (iadd ?x ?y) ?z) (iadd ?x (iadd ?y ?z)))",
    );
    let report = optimize(&scratch, &name, &["--rules", "rules"]);
    assert_eq!(report["budget_stops"], 1, "{report}");
    assert!(report["cost_after"].as_f64() < report["cost_before"].as_f64(), "{report}");
}
