//! One test for each file of `tests/cases`, whose README explains the header comments.

use std::fs;
use std::path::PathBuf;

use fancy_regex::Regex;

use crate::common::{Scratch, repository};
use crate::lavapipe::run_compute;

/// A shader and what its header demands.
pub struct Case {
    pub path: PathBuf,
    text: String,
}

impl Case {
    fn open(name: &str) -> Self {
        let path = repository("tests/cases").join(name);
        Self { text: fs::read_to_string(&path).unwrap(), path }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|name| Self::open(name))
    }

    /// The rest of each comment line that starts with `key:`.
    fn demands(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| {
            let comment = line.strip_prefix("// ").or(line.strip_prefix("; "))?;
            comment.strip_prefix(key)?.strip_prefix(": ")
        })
    }

    /// The words of the `in:` or `out:` lines.
    pub fn words(&self, key: &str) -> Vec<u32> {
        let parse = |word: &str| match word.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => word.parse(),
        };
        self.demands(key).flat_map(str::split_whitespace).map(|word| parse(word).unwrap()).collect()
    }
}

fn holds(name: &str) {
    let (case, scratch) = (Case::open(name), Scratch::new());
    scratch.compile_file(&case.path, "before.spv");
    let mut arguments = vec!["opt", "before.spv", "-o", "after.spv"];
    arguments.extend(case.demands("flags").flat_map(str::split_whitespace));
    scratch.satura(&arguments).succeeds();
    scratch.validate("after.spv");
    let floats = if arguments.contains(&"fast") { "fast" } else { "module" };
    scratch.satura(&["check", "before.spv", "after.spv", "--float", floats]).succeeds();

    let (before, after) = (scratch.read("before.spv"), scratch.read("after.spv"));
    let (inputs, expected) = (case.words("in"), case.words("out"));
    if !expected.is_empty() {
        let run = |module| run_compute(module, &inputs, expected.len());
        let got = run(&after);
        // Where lavapipe itself departs from the specification, matching the original is enough.
        assert!(got == expected || got == run(&before), "got {got:x?}, expected {expected:x?}");
    }
    for demand in case.demands("near") {
        let numbers: Vec<f32> = demand.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let (error, expected) = numbers.split_first().unwrap();
        let got = run_compute(&after, &inputs, expected.len()).into_iter().map(f32::from_bits);
        for (got, expected) in got.zip(expected) {
            assert!(
                (got - expected).abs() <= error.max(expected.abs() * 1e-6),
                "got {got} for {demand}"
            );
        }
    }
    for factor in case.demands("growth") {
        let limit = factor.parse::<f64>().unwrap() * before.len() as f64;
        assert!(after.len() as f64 <= limit, "grew from {} to {} bytes", before.len(), after.len());
    }
    let listing = scratch.disassemble("after.spv");
    let find = |pattern| Regex::new(pattern).unwrap().find(&listing).unwrap();
    for pattern in case.demands("keeps") {
        assert!(find(pattern).is_some(), "lacks /{pattern}/:\n{listing}");
    }
    for pattern in case.demands("drops") {
        assert!(find(pattern).is_none(), "still has /{pattern}/:\n{listing}");
    }
    for demand in case.demands("valu") {
        let goal: f64 = demand.split_once("->").unwrap().1.trim().parse().unwrap();
        let measure = ["measure", "before.spv", "after.spv", "--gpu", "navi21", "--json"];
        let report: serde_json::Value =
            serde_json::from_str(&scratch.satura(&measure).succeeds()).unwrap();
        let valu = report["statistics"]["VALU"]["after"].as_f64().unwrap();
        assert!(valu <= goal, "VALU is {valu}, wanted {demand}:\n{listing}");
    }
}

#[test]
fn every_case_has_a_test() {
    let root = repository("tests/cases");
    let files = walkdir::WalkDir::new(root).min_depth(2).sort_by_file_name().into_iter();
    let files: Vec<PathBuf> = files.map(|entry| entry.unwrap().into_path()).collect();
    assert_eq!(files, Case::all().map(|case| case.path).collect::<Vec<_>>());
}

macro_rules! cases {
    ($($folder:ident { $($test:ident: $file:literal,)* })*) => {
        const NAMES: &[&str] = &[$($(concat!(stringify!($folder), "/", $file),)*)*];
        $(mod $folder {
            $(#[test]
            fn $test() {
                super::holds(concat!(stringify!($folder), "/", $file));
            })*
        })*
    };
}

cases! {
    accuracy {
        additive_mask: "additive-mask.comp",
        centre_before_scale: "centre-before-scale.comp",
        epsilon_after_complement: "epsilon-after-complement.comp",
        fract_blend: "fract-blend.frag",
        guarded_lengths_multiplied: "guarded-lengths-multiplied.comp",
        model_view_far_origin: "model-view-far-origin.comp",
        precise_builtins: "precise-builtins.comp",
        precise_identity: "precise-identity.comp",
        softmax_scaled_before_shift: "softmax-scaled-before-shift.comp",
        two_float_opaque_one: "two-float-opaque-one.comp",
        two_part_reduction: "two-part-reduction.comp",
    }
    hazards {
        bitfield_edges: "bitfield-edges.comp",
        clamp_inverted_bounds: "clamp-inverted-bounds.comp",
        debug_declare_inlined: "debug-declare-inlined.spvasm",
        dont_flatten: "dont-flatten.comp",
        fastmath_default_union: "fastmath-default-union.spvasm",
        fastmath_new_feature: "fastmath-new-feature.spvasm",
        fastmath_new_move: "fastmath-new-move.spvasm",
        flatten_fast_select: "flatten-fast-select.spvasm",
        flatten_kept_phi_invariant: "flatten-kept-phi-invariant.vert",
        flatten_kept_phi_pointer: "flatten-kept-phi-pointer.spvasm",
        inline_blowup: "inline-blowup.comp",
        invariant_mediump: "invariant-mediump.vert",
        invariant_nested_array: "invariant-nested-array.tesc",
        isnan_guard: "isnan-guard.spvasm",
        loop_phi_propagation: "loop-phi-propagation.comp",
        magic_number_rounding: "magic-number-rounding.comp",
        narrow_constant_bitcast: "narrow-constant-bitcast.comp",
        nonuniform_parameter: "nonuniform-parameter.spvasm",
        signed_zero_identity: "signed-zero-identity.comp",
        smod_negative: "smod-negative.comp",
        spec_constant_default: "spec-constant-default.comp",
        times_zero_minus_self: "times-zero-minus-self.comp",
        two_sum_error_term: "two-sum-error-term.comp",
        undefined_value_guards: "undefined-value-guards.comp",
        unfamiliar_extension: "unfamiliar-extension.frag",
        unused_binding_reflection: "unused-binding-reflection.frag",
    }
    rewrites {
        add_cannot_wrap: "add-cannot-wrap.comp",
        bitfield_from_shifts: "bitfield-from-shifts.comp",
        bitfield_lowered: "bitfield-lowered.comp",
        bits_used: "bits-used.comp",
        bound_from_workgroup: "bound-from-workgroup.comp",
        bound_through_phi: "bound-through-phi.comp",
        bound_traps: "bound-traps.comp",
        cast_chain: "cast-chain.comp",
        cast_round_trip_fits: "cast-round-trip-fits.comp",
        integral_facts: "integral-facts.comp",
        min_max_not_saturate: "min-max-not-saturate.comp",
        min_max_prune: "min-max-prune.comp",
        min_max_to_saturate: "min-max-to-saturate.comp",
        narrow_64_bit: "narrow-64-bit.comp",
        saturate_above_one: "saturate-above-one.comp",
        saturate_below_zero: "saturate-below-zero.comp",
        saturate_redundant: "saturate-redundant.comp",
        sign_facts: "sign-facts.comp",
    }
    wins {
        bare_step: "bare_step.frag",
        bit_select: "bit_select.comp",
        blend_factoring: "blend_factoring.frag",
        bounded_divide: "bounded_divide.comp",
        byte_table: "byte_table.comp",
        constant_chain: "constant_chain.frag",
        deferred_normalize: "deferred_normalize.frag",
        even_cells: "even_cells.frag",
        hidden_scale: "hidden_scale.frag",
        like_arms: "like_arms.frag",
        matrix_chain: "matrix_chain.vert",
        merged_reciprocals: "merged_reciprocals.frag",
        minmax_tree: "minmax_tree.frag",
        mix_by_flag: "mix_by_flag.frag",
        narrow_64: "narrow_64.comp",
        nibble_unpack: "nibble_unpack.comp",
        packed_depth: "packed_depth.frag",
        polar_angle: "polar_angle.frag",
        quant_bias: "quant_bias.comp",
        range_clamp: "range_clamp.comp",
        redundant_phi: "redundant_phi.comp",
        scalar_factors: "scalar_factors.frag",
        shift_by_counter: "shift_by_counter.comp",
        sign_on_scale: "sign_on_scale.comp",
        step_select: "step_select.frag",
        uniform_strides: "uniform_strides.comp",
        unrolled_offsets: "unrolled_offsets.comp",
    }
}
