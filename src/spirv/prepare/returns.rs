//! Turns early returns into plain branches, so that a function can be inlined.
//!
//! `if (c) return a; rest` becomes `if (c) r = a; else rest`. Where several
//! paths reach `rest`, it is put under a test of a flag. The usual trick, a
//! one-trip loop around the body, makes drivers produce slower code; so a
//! return inside a loop is left alone, and the call stays.

use rspirv::spirv::StorageClass;

use crate::ir::{BlockId, Const, Ty};
use crate::spirv::editor::Editor;
use crate::spirv::flow::Flow;
use crate::spirv::{Block, Function, Id, Inst, Op, Operand};

/// Flags add nesting, which SPIR-V limits.
const MAX_RETURNS: usize = 64;

/// The position of the only returning block, if it is outside all constructs.
pub fn sole_return(function: &Function) -> Option<usize> {
    let mut returning = (0..function.blocks.len()).filter(|&at| function.blocks[at].returns());
    let only = returning.next().filter(|_| returning.next().is_none())?;
    Flow::new(function).construct(BlockId::new(only)).is_none().then_some(only)
}

/// Gives `function` a sole return if that is possible.
pub fn merge_returns(editor: &mut Editor, function: &mut Function) {
    let count = function.blocks.iter().filter(|block| block.returns()).count();
    if (1..=MAX_RETURNS).contains(&count)
        && sole_return(function).is_none()
        && let Some(merged) = Merger::run(editor, function.clone())
        && merged.is_in_ssa_form(&Flow::new(&merged))
    {
        *function = merged;
    }
}

/// A chain of blocks at one level of nesting, all of whose ends must go to `exit`.
struct Region {
    start: Id,
    /// Where it goes when it does not return.
    end: Option<Id>,
    exit: Id,
}

struct Merger<'a> {
    editor: &'a mut Editor,
    function: Function,
    flow: Flow,
    /// For each header, the returning blocks inside its construct.
    returns_within: Vec<Vec<BlockId>>,
    has_returned: Id,
    result: Option<Id>,
}

impl<'a> Merger<'a> {
    fn run(editor: &'a mut Editor, mut function: Function) -> Option<Function> {
        let flow = Flow::new(&function);
        let mut returns_within = vec![Vec::new(); function.blocks.len()];
        for &at in flow.cfg.order.iter().filter(|at| function.blocks[at.index()].returns()) {
            let headers =
                std::iter::successors(flow.construct(at), |&header| flow.construct(header));
            headers.for_each(|header| returns_within[header.index()].push(at));
        }

        let (return_type, bool_type) =
            (function.return_type(), editor.numeric_type(Ty::Bool, false, 1));
        let is_void = editor.global_as(Op::TypeVoid, return_type).is_some();
        if !is_void {
            editor.lanes(return_type)?;
        }
        let not_yet = editor.plain_constant(Const::bool(false));
        let mut declare = |ty: Id, initial: Option<Id>| {
            let operands = [Operand::Literal(StorageClass::Function as u32)]
                .into_iter()
                .chain(initial.map(Operand::Id));
            let variable =
                Inst::new(Op::Variable, editor.local_pointer_type(ty), editor.fresh_id(), operands);
            function.blocks[0].insts.insert(0, variable);
            function.blocks[0].insts[0].id
        };
        let has_returned = declare(bool_type, Some(not_yet));
        let result = (!is_void).then(|| declare(return_type, None));

        let exit = editor.fresh_id();
        let load =
            result.map(|result| Inst::with_ids(Op::Load, return_type, editor.fresh_id(), [result]));
        let op = if is_void { Op::Return } else { Op::ReturnValue };
        let terminator = Inst::with_ids(op, 0, 0, load.as_ref().map(|load| load.id));
        function.blocks.push(Block { label: exit, insts: load.into_iter().collect(), terminator });

        let mut regions = vec![Region { start: function.blocks[0].label, end: None, exit }];
        let mut merger = Self { editor, function, flow, returns_within, has_returned, result };
        // Unstructured input could walk in circles.
        for _ in 0..4 * merger.function.blocks.len() {
            let Some(region) = regions.pop() else { return Some(merger.function) };
            merger.step(region, &mut regions)?;
        }
        None
    }

    /// Handles the first block of `region`, and queues what remains.
    fn step(&mut self, region: Region, regions: &mut Vec<Region>) -> Option<()> {
        let at = self.flow.block(region.start);
        let block = &mut self.function.blocks[at.index()];
        let merge = block.declared_exits().next();
        match (merge, block.terminator.op) {
            (Some(merge), _) if self.returns_within[at.index()].is_empty() => {
                regions.push(Region { start: merge, ..region })
            }
            (Some(_), _) if block.is_loop_header() => return None,
            (Some(merge), _) => self.lower_selection(at, merge, region, regions)?,
            (None, Op::Branch) if Some(block.terminator.word(0)) == region.end => {
                block.terminator = Inst::jump(region.exit)
            }
            (None, Op::Branch) => {
                regions.push(Region { start: block.terminator.word(0), ..region })
            }
            (None, Op::Return | Op::ReturnValue) => self.leave(at, region.exit),
            (None, Op::BranchConditional | Op::Switch) => return None,
            (None, _) => {}
        }
        Some(())
    }

    fn lower_selection(
        &mut self,
        header: BlockId,
        merge: Id,
        region: Region,
        regions: &mut Vec<Region>,
    ) -> Option<()> {
        let branch = self.function.blocks[header.index()].terminator.clone();
        let arrivals = self.flow.cfg.predecessors(self.flow.block(merge)).to_vec();
        // A back edge must keep its target.
        if self.function.blocks[self.flow.block(merge).index()].is_loop_header() {
            return None;
        }
        let joined = self.editor.fresh_id();
        self.function.blocks.push(Block::jumping(joined, region.exit));

        // With one way to the merge block, the rest of the region simply continues that arm.
        let needs_flag = arrivals.len() > usize::from(branch.op != Op::Switch);
        let new_merge = if needs_flag { self.skip_if_returned(merge, joined)? } else { joined };
        self.function.blocks[header.index()].insts.last_mut()?.operands[0] = Operand::Id(new_merge);
        let mut arm_end = region.end;
        if needs_flag {
            for from in arrivals {
                let targets = self.function.blocks[from.index()].terminator.ids_mut();
                targets.filter(|target| **target == merge).for_each(|target| *target = new_merge);
            }
            regions.push(Region { start: merge, end: region.end, exit: joined });
            arm_end = Some(new_merge);
        }

        if branch.op == Op::Switch {
            // A break is allowed from any depth of plain selections.
            for at in self.returns_within[header.index()].clone() {
                let headers = std::iter::successors(self.flow.construct(at), |&inner| {
                    self.flow.construct(inner)
                });
                let mut between = headers
                    .take_while(|&inner| inner != header)
                    .map(|inner| &self.function.blocks[inner.index()]);
                if between.any(|inner| inner.is_loop_header() || inner.terminator.op == Op::Switch)
                {
                    return None;
                }
                self.leave(at, new_merge);
            }
        } else {
            let arms = branch.targets().filter(|&arm| !needs_flag || arm != merge);
            let arms: Vec<Id> = arms.collect();
            if arms.len() == 2 && arms[0] == arms[1] {
                return None;
            }
            regions.extend(arms.into_iter().map(|start| Region {
                start,
                end: arm_end,
                exit: new_merge,
            }));
        }
        Some(())
    }

    /// Adds a block that goes to `rest`, or to `joined` after a return.
    fn skip_if_returned(&mut self, rest: Id, joined: Id) -> Option<Id> {
        if self.function.blocks[self.flow.block(rest).index()].has_phis() {
            return None;
        }
        let (label, flag) = (self.editor.fresh_id(), self.editor.fresh_id());
        let load = Inst::with_ids(
            Op::Load,
            self.editor.numeric_type(Ty::Bool, false, 1),
            flag,
            [self.has_returned],
        );
        let merge = Inst::new(Op::SelectionMerge, 0, 0, [Operand::Id(joined), Operand::Literal(0)]);
        let terminator = Inst::with_ids(Op::BranchConditional, 0, 0, [flag, joined, rest]);
        self.function.blocks.push(Block { label, insts: vec![load, merge], terminator });
        Some(label)
    }

    fn leave(&mut self, at: BlockId, exit: Id) {
        let yes = self.editor.plain_constant(Const::bool(true));
        let block = &mut self.function.blocks[at.index()];
        let value = block.terminator.ids().next();
        block
            .insts
            .extend(self.result.zip(value).map(|(result, value)| Inst::store(result, value)));
        block.insts.push(Inst::store(self.has_returned, yes));
        block.terminator = Inst::jump(exit);
    }
}
