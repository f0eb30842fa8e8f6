//! Looks up a function of a small integer among the bits of a constant.
//!
//! Only chains with a select are replaced. Drivers fuse shifts, masks and sums to as little.

use smallvec::SmallVec;

use super::branches::substitute;
use crate::cost::{Cost, INSTRUCTION, Target};
use crate::facts::{Analysis, Analyzer};
use crate::ir::{Const, Flags, Function, Node, Op, Ty, Uniformity, Value, evaluate};

const WORD: u64 = 32;
/// The operations that go are priced alone, though some of them fuse.
const LEAST_SAVING: Cost = 2 * INSTRUCTION;

/// What a value is for each value of `index`, from zero up.
struct Table {
    index: Value,
    entries: Vec<Const>,
}

pub fn tabulate(function: &mut Function, analyzer: &mut Analyzer, target: &Target) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let values = Vec::from_iter(function.values().filter(|value| live[value.index()]));
    let is_select = |value: Value| function.args_of(value, Op::Select).is_some();
    if !values.iter().any(|&value| is_select(value) && function.ty(value) == Ty::I32) {
        return false;
    }
    let mut reads = vec![0u32; live.len()];
    let operands = values.iter().flat_map(|&value| function.args(value)).copied();
    let used = function.live_uses(&cfg, &live).into_iter().map(|used| function[used].value);
    operands.chain(used).for_each(|value| reads[value.index()] += 1);

    let analysis = analyzer.current(function);
    let mut tables: Vec<Option<Table>> = Vec::from_iter(live.iter().map(|_| None));
    for &value in &values {
        tables[value.index()] =
            derived(function, &tables, value).or_else(|| identity(analysis, value));
    }

    let mut stand_ins = Vec::new();
    for &value in values.iter().rev() {
        let Some(table) = &tables[value.index()] else { continue };
        let width = table.width().filter(|_| reads[value.index()] > 0 && table.index != value);
        let Some(width) = width.filter(|_| function.ty(value) == Ty::I32) else { continue };
        let gone = release(function, &mut reads, value, table.index);
        let nodes = || gone.iter().filter_map(|&value| function.as_node(value));
        let saved: Cost = nodes().map(|node| target.cost(node.op, node.ty)).sum();
        if saved >= lookup_cost(width, target) + LEAST_SAVING
            && nodes().any(|node| node.op == Op::Select)
        {
            stand_ins.push((value, table.lookup(function, width, target)));
        } else {
            let operands = nodes().flat_map(|node| &node.args).filter(|&&it| it != table.index);
            operands.for_each(|operand| reads[operand.index()] += 1);
        }
    }
    substitute(function, &live, &stand_ins)
}

fn identity(analysis: &Analysis, index: Value) -> Option<Table> {
    // A driver folds what constants decide.
    let facts = Some(analysis.everywhere(index)).filter(|it| it.uniformity != Uniformity::Constant);
    let most = facts?.int().filter(|int| int.ty == Ty::I32 && int.umax < WORD)?.umax;
    Some(Table { index, entries: (0..=most).map(|bits| Const::new(Ty::I32, bits)).collect() })
}

/// The table of an integer operation whose operands are constants, or tables over one index.
fn derived(function: &Function, tables: &[Option<Table>], value: Value) -> Option<Table> {
    let node = function.as_node(value).filter(|it| !it.ty.is_float() && !it.flags.is_relaxed())?;
    let first = node.args.iter().find_map(|arg| tables[arg.index()].as_ref())?;
    let entry = |at: usize| {
        let operand = |&arg: &Value| match &tables[arg.index()] {
            Some(table) => (table.index == first.index).then(|| table.entries[at]),
            None => function.as_const(arg).filter(|_| !function.ty(arg).is_float()),
        };
        let args: SmallVec<[Const; 4]> = node.args.iter().map(operand).collect::<Option<_>>()?;
        evaluate(node.op, node.ty, &args)
    };
    let entries = (0..first.entries.len()).map(entry).collect::<Option<_>>()?;
    Some(Table { index: first.index, entries })
}

/// Gives `root` and what only it needs, down to `index`, and takes away their reads.
fn release(function: &Function, reads: &mut [u32], root: Value, index: Value) -> Vec<Value> {
    let (mut gone, mut stack) = (Vec::new(), vec![root]);
    while let Some(value) = stack.pop() {
        gone.push(value);
        for &operand in function.args(value).iter().filter(|&&operand| operand != index) {
            reads[operand.index()] -= 1;
            stack.extend((reads[operand.index()] == 0).then_some(operand));
        }
    }
    gone
}

fn has_extract(target: &Target) -> bool {
    target.has_scalar_bfe && target.has_vector_bfe
}

fn lookup_cost(width: u64, target: &Target) -> Cost {
    let read: &[Op] = if has_extract(target) { &[Op::UBfe] } else { &[Op::LShr, Op::And] };
    let scale = (width > 1).then_some(&Op::Shl);
    read.iter().chain(scale).map(|&op| target.cost(op, Ty::I32)).sum()
}

impl Table {
    /// The bits for each entry, a power of two, if all fit one word.
    fn width(&self) -> Option<u64> {
        let all = self.entries.iter().fold(1, |all, entry| all | entry.bits);
        let width = u64::from(all.ilog2() + 1).next_power_of_two();
        (width < WORD && width * self.entries.len() as u64 <= WORD).then_some(width)
    }

    fn lookup(&self, function: &mut Function, width: u64, target: &Target) -> Value {
        let word = self.entries.iter().rfold(0, |high, entry| high << width | entry.bits);
        let [word, scale, count, mask] = [word, width.ilog2().into(), width, (1 << width) - 1]
            .map(|bits| function.constant(Const::new(Ty::I32, bits)));
        let mut apply =
            |op, args: &[Value]| function.add(Node::new(op, Ty::I32, Flags::INTEGER, args));
        let offset = if width > 1 { apply(Op::Shl, &[self.index, scale]) } else { self.index };
        if has_extract(target) {
            return apply(Op::UBfe, &[word, offset, count]);
        }
        let shifted = apply(Op::LShr, &[word, offset]);
        apply(Op::And, &[shifted, mask])
    }
}
