//! Folding branches whose outcome is known, and the phis that this leaves with one value.

use crate::facts::Analyzer;
use crate::ir::{Cfg, Function, Node, Source, Value};

/// How often the guess that phis are redundant is corrected before it is given up.
const MAX_GUESSES: usize = 16;

/// Turns each branch that can go only one way into a jump, and replaces the leaves that are
/// constant or equal to another value.
pub fn fold_branches(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    let cfg = function.cfg();
    let analysis = analyzer.current(function);
    let mut changed = false;
    for &block in &cfg.order {
        let is_branch = function.blocks[block.index()].exit.condition().is_some();
        if let (true, &[only]) = (is_branch, analysis.taken_successors(block)) {
            function.jump(block, only);
            changed = true;
        }
    }

    let cfg = if changed { function.cfg() } else { cfg };
    let live = function.live_values(&cfg);
    let mut stand_ins: Vec<Value> = function.values().collect();
    let mut phis = Vec::new();
    for value in function.values().filter(|value| live[value.index()]) {
        let Some(leaf) = function.as_leaf(value) else { continue };
        match analysis.everywhere(value).as_const() {
            Some(constant) => stand_ins[value.index()] = function.constant(constant),
            None if matches!(leaf.source, Source::Phi(_)) => {
                phis.push((cfg.rank(leaf.at.block), value))
            }
            None => {}
        }
    }
    stand_ins.extend(function.values().skip(stand_ins.len()));
    phis.sort_unstable();
    let phis: Vec<Value> = phis.into_iter().map(|phi| phi.1).collect();
    find_redundant_phis(function, &cfg, &phis, &mut stand_ins);
    let pairs = function.values().zip(stand_ins).filter(|(leaf, stand_in)| leaf != stand_in);
    substitute(function, &live, &Vec::from_iter(pairs)) || changed
}

/// Gives each of `phis`, which are in block order, the one value that its inputs have.
fn find_redundant_phis(function: &Function, cfg: &Cfg, phis: &[Value], stand_ins: &mut [Value]) {
    // An input that has not been seen yet is guessed to agree, which finds whole cycles.
    let mut guesses: Vec<Option<Value>> = stand_ins.iter().copied().map(Some).collect();
    phis.iter().for_each(|phi| guesses[phi.index()] = None);
    let revise = |guesses: &mut [Option<Value>]| {
        let mut changed = false;
        for &phi in phis {
            let inputs = function
                .as_leaf(phi)
                .into_iter()
                .flat_map(|leaf| function.reachable_inputs(leaf, cfg));
            let others = inputs.map(|input| function[input].value).filter(|&input| input != phi);
            let mut values = others.filter_map(|input| guesses[input.index()]);
            let only = values.next().filter(|&first| values.all(|other| other == first));
            changed |=
                guesses[phi.index()].replace(only.unwrap_or(phi)) != Some(only.unwrap_or(phi));
        }
        changed
    };
    if (0..MAX_GUESSES).all(|_| revise(&mut guesses)) {
        phis.iter().for_each(|&phi| guesses[phi.index()] = Some(phi));
        revise(&mut guesses);
    }
    phis.iter().for_each(|&phi| stand_ins[phi.index()] = guesses[phi.index()].unwrap_or(phi));
}

/// Like [`Function::rewrite`], but a stand-in may be younger than its value and need rebuilding too.
pub(super) fn substitute(function: &mut Function, live: &[bool], pairs: &[(Value, Value)]) -> bool {
    if pairs.is_empty() {
        return false;
    }
    let mut rebuilt: Vec<Value> = function.values().collect();
    let (mut stand_ins, mut seen) = (rebuilt.clone(), vec![false; rebuilt.len()]);
    pairs.iter().for_each(|&(value, stand_in)| stand_ins[value.index()] = stand_in);
    // What is newer than `live` may be the input of a new phi.
    let roots = function.values().filter(|value| live.get(value.index()) != Some(&false));
    let mut stack: Vec<(Value, bool)> = roots.map(|value| (value, false)).collect();
    stack.reverse();
    while let Some((value, is_ready)) = stack.pop() {
        let stand_in = stand_ins[value.index()];
        if is_ready {
            rebuilt[value.index()] = match function.as_node(value) {
                Some(node) if stand_in == value => {
                    let args = node.args.iter().map(|arg| rebuilt[arg.index()]).collect();
                    function.add(Node { args, ..*node })
                }
                _ => rebuilt[stand_in.index()],
            };
        } else if !std::mem::replace(&mut seen[value.index()], true) {
            stack.push((value, true));
            stack.extend(function.args(value).iter().chain([&stand_in]).map(|&next| (next, false)));
        }
    }
    function.replace(&rebuilt);
    true
}
