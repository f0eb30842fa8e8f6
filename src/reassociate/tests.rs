use super::reassociate;
use crate::extract::tests::searched;

/// The cost of `outputs` in whole instructions, before and after.
fn costs(ty: &str, outputs: &str) -> [i64; 2] {
    let inputs: String = "rgbxyz".chars().map(|name| format!("(input {name} {ty})")).collect();
    [0, 2].map(|effort| {
        let source = format!("{inputs} {outputs}");
        searched(&source, "", |search, function| reassociate(search, function, effort, ty == "i32"))
            .0
    })
}

#[test]
fn what_lanes_share_is_combined_first() {
    let lane = |name: char| format!("(output {name}2 (fmul (fmul {name} x) y))");
    assert_eq!(costs("f32", &"rgb".chars().map(lane).collect::<String>()), [6, 4]);
}

#[test]
fn a_common_factor_is_taken_out() {
    let sum = "(output o (fadd (fmul (fmul r x) y) (fmul (fmul g x) y)))";
    assert_eq!(costs("f32", sum), [4, 3]);
}

#[test]
fn integers_wrap_and_cancel() {
    let sum = "(output o (isub (iadd (imul x 0x80000001) y) (imul x 0x80000000)))";
    assert_eq!(costs("i32", sum)[1], 1);
}

#[test]
fn a_tree_of_minima_becomes_a_chain() {
    let tree = "(output o (umin (umin (umin r g) (umin b x)) y))";
    assert_eq!(costs("i32", tree), [3, 2]);
}
