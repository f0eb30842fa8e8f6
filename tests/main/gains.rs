//! The steps on loops, phis and tables. Each result is also validated and checked.

use crate::common::Scratch;
use crate::spirv::Optimized;

/// A compute shader with a clear gain, so that it is rewritten whatever happens to `body`.
fn compute(declarations: &str, body: &str) -> Optimized {
    let source = format!(
        "#version 460
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Words {{ uint words[]; }};
        layout(binding = 1) buffer Floats {{ float floats[]; }};
        {declarations}
        void main() {{
            uint id = gl_LocalInvocationID.x, n = words[0];
            float x = floats[id], y = floats[id + 64u];
            words[1] = min(min(id, 90u) * n, 0xffffffffu) / 1u + min(n & 7u, 8u);
            {body}
        }}"
    );
    let optimized = Optimized::glsl("a.comp", &source, &[]);
    optimized.has(r"%uint_90\n", 0);
    optimized
}

#[test]
fn a_loop_guard_goes_only_where_the_loop_has_to_end() {
    for (header, guards) in [
        ("var i = 0u; i < n; i++", 0),
        ("var i = n; i > 0u; i--", 0),
        ("var i = 0u; i < n % 99u; i += 3u", 0),
        ("var i = 0u; i <= n; i++", 1),
        ("var i = 0u; i < n; i += 2u", 1),
        ("var i = 0u; i < n; i += words[i] & 1u", 1),
    ] {
        let scratch = Scratch::new();
        let source = format!(
            "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
            @compute @workgroup_size(1) fn main() {{
                let n = words[0];
                for ({header}) {{ words[1] += min(i & 3u, 9u); }}
            }}"
        );
        scratch.write("a.wgsl", source);
        Optimized::of(&scratch, "a.wgsl", &[]).has("OpPhi %v2uint", guards);
    }
}

#[test]
fn a_loop_of_one_trip_is_a_branch_unless_its_counter_is_read_after_it() {
    let looped = |step: u32, after: &str| {
        compute(
            "",
            &format!("uint i; for (i = id; i < 16u; i += {step}u) words[i + 2u] = i; {after}"),
        )
    };
    looped(64, "").has("OpLoopMerge", 0);
    looped(16, "").has("OpLoopMerge", 0);
    looped(15, "").has("OpLoopMerge", 1);
    looped(64, "words[99] = i;").has("OpLoopMerge", 1);
}

#[test]
fn a_phi_that_follows_another_goes() {
    let peak = |start: &str, update: &str| {
        let body = format!(
            "float size = {start}, peak = -0.0;
            for (uint k = 0u; k < n % 9u; k++) {{
                float v = floats[k];
                if (size < abs(v)) {{ size = {update}; peak = v; }}
            }}
            floats[id] = peak;"
        );
        compute("", &body).count("OpPhi %float")
    };
    assert_eq!([peak("0.0", "abs(v)"), peak("-0.0", "v")], [1, 1]);
    assert_eq!([peak("1.0", "abs(v)"), peak("0.0", "v"), peak("0.0", "abs(x)")], [2; 3]);
    compute("", "for (uint i = 0u, j = 0u; i < n % 9u; i++, j++) words[j + 2u] = i;")
        .has("OpPhi", 1);
}

#[test]
fn every_entry_of_a_packed_table_is_right() {
    let random = &mut fastrand::Rng::with_seed(1);
    for (ty, range, length, is_packed) in [
        ("int8_t", -128..128, 16, true),
        ("uint8_t", 0..256, 13, true),
        ("int", -2..2, 50, true),
        ("uint", 0..2, 7, true),
        ("uint16_t", 0..65536, 8, true),
        ("float", -8..8, 20, true),
        ("int", -200..200, 16, false),
    ] {
        let entries =
            Vec::from_iter((0..length).map(|_| format!("{ty}({})", random.i32(range.clone()))));
        let table = format!("const {ty} table[] = {{{}}};", entries.join(", "));
        let body =
            format!("floats[id] = float(table[id % {length}u]) + float(table[n % {length}u]);");
        compute(&table, &body).has("OpVariable .* Function", usize::from(!is_packed));
    }
}

#[test]
fn modf_keeps_its_signs_and_infinities() {
    let source = "#version 460
        layout(location = 0) in vec2 v; layout(location = 0) out uvec4 bits;
        void main() {
            vec2 whole, part = modf(vec2(v.x, clamp(v.y, 0.0, 9.0)), whole);
            bits = floatBitsToUint(vec4(part, whole));
        }";
    Optimized::glsl("a.frag", source, &["--float", "exact"]).has("Modf", 0).has("OpIsInf", 1);
}

#[test]
fn an_angle_is_spelled_out_unless_it_feeds_a_step() {
    compute("", "floats[id] = atan(y, x);").has("Atan2", 0);
    compute("", "floats[id] = fract(atan(y, x));").has("Atan2", 1);
}

#[test]
fn like_arms_merge_only_under_a_condition_that_varies() {
    let arms = |condition: &str| {
        let body = format!(
            "float r; if ({condition}) r = exp2(floats[n]); else r = exp2(floats[n + 1u]); floats[id] = r;"
        );
        compute("", &body).count("Exp2")
    };
    assert_eq!([arms("x < y"), arms("gl_WorkGroupID.x < 3u")], [1, 2]);
}

#[test]
fn a_shift_by_a_counter_is_split_only_while_the_count_fits() {
    let shifts = |mask: u32| {
        let body = format!(
            "for (uint k = 0u; k < 8u; k++) words[id * 8u + k + 2u] = n >> ((id & {mask}u) + k);"
        );
        compute("", &body).count("OpShiftRightLogical")
    };
    assert_eq!([shifts(24), shifts(25)], [2, 1]);
}

#[test]
fn a_switch_in_a_loop_carries_no_phi() {
    let body = "for (uint i = 0u; i < n % 9u; i++) {
        float r;
        switch (words[i + 2u]) { case 0: r = x; break; case 1: r = floats[i]; if (r > y) break; default: r = y; }
        floats[i] = r;
    }";
    compute("", body).has("OpPhi %float", 0);
}

#[test]
fn work_that_every_trip_repeats_leaves_its_loop() {
    compute("", "for (uint i = 0u; i < n % 9u; i++) floats[i + 200u] += i > 3u ? y : 0.0; do floats[n] += sqrt(x); while (--n > 99u);")
        .has(r"Sqrt [\s\S]*OpLoopMerge", 1);
}

#[test]
fn branches_share_work_on_a_uniform_only_where_its_buffer_is_sure_to_reach() {
    let roots = |block: &str, before: &str, after: &str| {
        let declarations = format!(
            "layout({block}, row_major) uniform U {{ float near, middle; mat2 m; float far; }} u;
            layout(binding = 3) uniform V {{ vec4 pad[9]; float other; }};
            void leave() {{ for (uint i = 0u; i < words[9]; i++) if (words[i] == 7u) return; }}"
        );
        let body = format!(
            "{before}
            if (x < 1.0) floats[200] = sqrt(u.middle + y);
            if (y < 2.0) floats[201] = sqrt(u.middle + y);
            {after}"
        );
        compute(&declarations, &body).count("Sqrt")
    };
    assert_eq!(roots("push_constant", "", ""), 1);
    for (before, after, expected) in [
        ("", "", 2),
        ("floats[9] = u.far;", "", 1),
        ("floats[9] = u.m[1].x;", "", 1),
        ("floats[9] = u.near;", "", 2),
        ("floats[9] = other;", "", 2),
        ("if (n > 3u) floats[9] = u.far;", "", 2),
        ("if (n > 3u) floats[9] = u.far; else floats[8] = u.m[0].x;", "", 1),
        ("", "floats[9] = u.far;", 1),
        ("", "for (uint i = 0u; i < n % 5u; i++) words[i + 2u] = i; floats[9] = u.far;", 1),
        ("", "for (uint i = 0u; i < n % 5u; i++) floats[i] = u.far;", 2),
        ("", "if (n > 3u) return; floats[9] = u.far;", 2),
        ("", "leave(); leave(); floats[9] = u.far;", 2),
        ("", "for (uint i = 0u; i < n % 5u; i++) { leave(); leave(); } floats[9] = u.far;", 2),
    ] {
        assert_eq!(roots("binding = 2", before, after), expected, "{before} ... {after}");
    }
}

#[test]
fn one_column_of_a_matrix_does_not_vouch_for_another() {
    let body = "floats[9] = m[1].x;
        if (x < 1.0) floats[200] = sqrt(m[0].y + y);
        if (y < 2.0) floats[201] = sqrt(m[0].y + y);";
    compute("layout(binding = 2, row_major) uniform U { mat2 m; };", body).has("Sqrt", 2);
}
