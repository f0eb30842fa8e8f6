use super::{place, unshare};
use crate::ir::{Function, Op, Schedule};
use crate::text;

/// The numbers of the blocks that compute `op`.
fn homes(function: &Function, schedule: &Schedule, op: Op) -> Vec<usize> {
    let has_op = |block: &usize| {
        schedule[*block].iter().any(|&(_, value)| function.as_node(value).unwrap().op == op)
    };
    (0..schedule.len()).filter(has_op).collect()
}

fn placed(source: &str) -> (Function, Schedule) {
    let function = text::parse(source).unwrap().function;
    let schedule = place(&function, &function.cfg(), vec![8; function.blocks.len()]).unwrap();
    (function, schedule)
}

#[test]
fn a_new_operation_leaves_the_loops_that_it_does_not_depend_on() {
    let (mut function, _) = placed(
        "(input x i32) (input n i32) (jump head)
         (block head) (phi i i32 (entry 0) (head (iadd i 1))) (output y (imul x 3))
         (branch (ult i n) head done)
         (block done)",
    );
    function.rewrite(|function, old, _| {
        let node = function.as_node(old).filter(|node| node.op == Op::IMul)?.clone();
        let inner = function.add(crate::ir::Node { op: Op::Xor, ..node.clone() });
        Some(function.add(crate::ir::Node { args: [inner, inner][..].into(), ..node }))
    });
    let schedule = place(&function, &function.cfg(), vec![8; function.blocks.len()]).unwrap();
    assert_eq!(homes(&function, &schedule, Op::Xor), [0]);
    assert_eq!(homes(&function, &schedule, Op::IAdd), [1]);
}

#[test]
fn shared_work_is_done_above_a_branch_unless_there_is_much_of_it() {
    for (count, expected) in [(2, vec![0]), (12, vec![1, 2])] {
        let arm = |name: &str| -> String {
            (0..count).map(|k| format!("(output {name}{k} (imul x {}))", k + 3)).collect()
        };
        let (mut function, schedule) = placed(&format!(
            "(input x i32) (input c bool) (branch c left right)
             (block left) {} (jump done) (block right) {} (jump done) (block done)",
            arm("a"),
            arm("b")
        ));
        unshare(&mut function, &schedule, 8);
        let schedule = place(&function, &function.cfg(), vec![8; function.blocks.len()]).unwrap();
        assert_eq!(homes(&function, &schedule, Op::IMul), expected);
    }
}
