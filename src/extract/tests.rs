use super::{Candidates, Search, Selection, rebuild};
use crate::cost::{INSTRUCTION, Priced, Target};
use crate::egraph::{Budget, Round, saturate};
use crate::ir::{Function, Ty};
use crate::rules::RuleSet;
use crate::{facts, text};

/// Runs `work` on a search among the forms that `rules` give. Returns the cost that it ends with,
/// in whole instructions, and the result as text.
pub fn searched(
    source: &str,
    rules: &str,
    work: impl FnOnce(&mut Search<'_>, &Function),
) -> (i64, String) {
    let (mut shader, target) = (text::parse(source).unwrap(), Target::default());
    let (function, rules) = (&mut shader.function, RuleSet::parse("test", rules).unwrap());
    let (cfg, budget) = (function.cfg(), Budget::default());
    let analysis = facts::analyze(function, &cfg);
    let saturated =
        saturate(function, &cfg, &analysis, &rules, Round::Exact, &Ty::ALL, budget).unwrap();
    let mut selection =
        Selection::new(Candidates::new(function, &cfg, &saturated, &target), function);
    assert_eq!(selection.total(), Priced::new(function, &cfg, &analysis, &target).total);
    let mut search = Search::new(selection, None);
    work(&mut search, function);
    let cost = search.selection.total() / INSTRUCTION;
    rebuild(function, &saturated, &search.selection);
    (cost, text::print(&shader))
}

#[test]
fn a_form_is_taken_only_if_the_whole_program_gains() {
    let rule = "(rule narrow (bitcount (bitreverse ?x)) (bitcount ?x))";
    let source = "(input n i32) (let r (bitreverse n)) (output a (bitcount r))";
    let improved = |source: &str| searched(source, rule, |search, _| search.improve());
    assert_eq!(improved(source).0, 1);
    let (cost, result) = improved(&format!("{source} (output b r)"));
    assert!(cost == 2 && !result.contains("(bitcount n)"), "{result}");
}

#[test]
fn all_users_leave_a_value_together() {
    let rules = "(rule count (bitcount (not ?x)) (bitcount (bitreverse ?x)))
                 (rule low (findlsb (not ?x)) (findlsb ?x))
                 (rule again (bitcount (bitreverse ?x)) (bitcount ?x))";
    let source = "(input n i32) (let r (not n)) (output a (bitcount r)) (output b (findlsb r))";
    assert_eq!(searched(source, rules, |search, _| search.improve()).0, 2);
}

#[test]
fn undoing_a_move_restores_the_cost() {
    let rule = "(rule longer (bitcount ?x) (bitcount (bitreverse ?x)) :if (varying ?x))";
    searched("(input n i32) (output a (bitcount n))", rule, |search, _| {
        let selection = &mut search.selection;
        let (mark, class) = (selection.mark(), *selection.live_classes().last().unwrap());
        assert!(selection.choose(class, 1) && selection.total() > mark.cost);
        selection.undo(mark);
        assert_eq!(selection.total(), mark.cost);
    });
}
