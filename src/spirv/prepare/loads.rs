//! Repeats loads of uniforms higher up, so that branches share the work on them and loops shed it.
//!
//! The loads below then dissolve in lifting. A buffer may be unbound, or shorter than its block,
//! as long as the shader does not read there. So a load rises only to where the shader is certain
//! to read at least as far into the same buffer.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{BlockId, Cfg};
use crate::spirv::editor::Editor;
use crate::spirv::flow::Flow;
use crate::spirv::{Function, Id, Inst, Op, Operand};

/// Each buffer costs a pass over the blocks. Devices bind a dozen or so.
const MAX_BUFFERS: usize = 16;
/// How many dominators are tried, which keeps the time linear.
const MAX_RISE: usize = 64;

/// How far into a block a part ends, in dictionary order: the offset or index at each level, and
/// then `WHOLE`. The empty one comes before all.
type Reach = SmallVec<[u32; 4]>;
const WHOLE: u32 = u32::MAX;

/// The loads of one fixed part of a block.
struct Part {
    chain: Option<Inst>,
    load: Inst,
    /// How far the buffer must go for the load to be safe.
    needs: Reach,
    /// How far it is known to go once the load has run.
    shows: Reach,
    blocks: Vec<BlockId>,
}

pub fn hoist_loads(editor: &mut Editor, function: &mut Function) {
    if function.blocks.len() == 1 {
        return;
    }
    let cfg = Flow::new(function).cfg;
    for parts in find_buffers(editor, function, &cfg).into_iter().take(MAX_BUFFERS) {
        let certain = certain_reaches(function, &cfg, &parts);
        for part in &parts {
            if let Some(block) = highest_safe_block(&cfg, part, &certain) {
                repeat(editor, function, part, block);
            }
        }
    }
}

/// The parts that are loaded from each block of uniforms or push constants.
fn find_buffers(editor: &Editor, function: &Function, cfg: &Cfg) -> Vec<Vec<Part>> {
    let is_plain = |inst: &Inst| editor.has_only(inst.id, &[Decoration::RelaxedPrecision]);
    let mut chains: FxHashMap<Id, &Inst> = FxHashMap::default();
    let (mut buffer_of, mut part_of) = (FxHashMap::default(), FxHashMap::default());
    let mut buffers: Vec<Vec<Part>> = Vec::new();
    for &block in &cfg.order {
        for inst in &function.blocks[block.index()].insts {
            match inst.op {
                Op::AccessChain if is_plain(inst) => _ = chains.insert(inst.id, inst),
                Op::Load if is_plain(inst) && editor.is_pure(inst) => {
                    let chain = chains.get(&inst.word(0)).copied();
                    let variable = chain.unwrap_or(inst).word(0);
                    let path = chain.into_iter().flat_map(|chain| chain.words_from(1));
                    let Some([needs, shows]) = reaches(editor, variable, path.clone()) else {
                        continue;
                    };
                    let buffer = *buffer_of.entry(variable).or_insert_with(|| {
                        buffers.push(Vec::new());
                        buffers.len() - 1
                    });
                    let parts = &mut buffers[buffer];
                    let is_relaxed = editor.is_decorated(inst.id, Decoration::RelaxedPrecision);
                    let key = (variable, Reach::from_iter(path), is_relaxed);
                    let at = *part_of.entry(key).or_insert_with(|| {
                        let (chain, load) = (chain.cloned(), inst.clone());
                        parts.push(Part { chain, load, needs, shows, blocks: Vec::new() });
                        parts.len() - 1
                    });
                    parts[at].blocks.push(block);
                }
                _ => {}
            }
        }
    }
    buffers
}

/// What a load needs and shows, if the path is constant and stays inside a constant block.
fn reaches(editor: &Editor, variable: Id, path: impl Iterator<Item = Id>) -> Option<[Reach; 2]> {
    let (class, mut ty) = editor.pointee(editor.global_as(Op::Variable, variable)?.ty)?;
    if !matches!(class, StorageClass::Uniform | StorageClass::PushConstant)
        || !editor.is_decorated(ty, Decoration::Block)
    {
        return None;
    }
    let (mut reach, mut is_in_matrix) = (Reach::new(), false);
    for id in path {
        let index = u32::try_from(editor.constant_value(id)?.as_signed()).ok()?;
        let composite = editor.global(ty)?;
        let (position, count) = match composite.op {
            Op::TypeStruct => (member_offset(editor, ty, index)?, composite.operands.len() as i64),
            Op::TypeArray => (index, editor.constant_value(composite.word(1))?.as_signed()),
            _ => (index, composite.word(1).into()),
        };
        // The columns of a row-major matrix interleave.
        is_in_matrix |= composite.op == Op::TypeMatrix;
        reach.extend((!is_in_matrix).then_some(position));
        ty = editor.member_type(ty, Some(index)).filter(|_| i64::from(index) < count)?;
    }
    editor.lanes(ty)?;
    let whole: Reach = reach.iter().copied().chain([WHOLE]).collect();
    let shows = if is_in_matrix { reach } else { whole.clone() };
    Some([if class == StorageClass::PushConstant { Reach::new() } else { whole }, shows])
}

fn member_offset(editor: &Editor, ty: Id, member: u32) -> Option<u32> {
    let wanted = [member, Decoration::Offset as u32];
    let is_offset =
        |inst: &&Inst| inst.op == Op::MemberDecorate && [inst.word(1), inst.word(2)] == wanted;
    editor.decorations(ty).find(is_offset).map(|inst| inst.word(3))
}

/// For each block outside loops, how far every run that passes its end reads, sooner or later.
fn certain_reaches<'a>(function: &Function, cfg: &Cfg, parts: &'a [Part]) -> Vec<&'a [u32]> {
    let mut own: Vec<&[u32]> = vec![&[]; function.blocks.len()];
    for part in parts {
        for block in &part.blocks {
            own[block.index()] = own[block.index()].max(&part.shows);
        }
    }
    // A path that goes round a loop reads all that some path without the detour reads.
    let mut later: Vec<Option<&[u32]>> = vec![None; own.len()];
    for &block in cfg.order.iter().rev() {
        let at = block.index();
        let is_last = function.blocks[at].terminator.targets().next().is_none();
        let may_end = function.blocks[at].insts.iter().any(may_end_invocation);
        let Some(after) = later[at].or((is_last || may_end).then_some(&[])) else { continue };
        let reach = if may_end { &[] } else { after.max(own[at]) };
        for &from in cfg.predecessors(block).iter().filter(|&&it| cfg.rank(it) < cfg.rank(block)) {
            later[from.index()] = Some(later[from.index()].map_or(reach, |it| it.min(reach)));
        }
    }
    let mut earlier = own;
    for &block in &cfg.order {
        let from = cfg.predecessors(block).iter().filter(|&&it| cfg.rank(it) < cfg.rank(block));
        let before = from.map(|it| earlier[it.index()]).min().unwrap_or_default();
        earlier[block.index()] = earlier[block.index()].max(before);
    }
    earlier.into_iter().zip(later).map(|(it, later)| it.max(later.unwrap_or_default())).collect()
}

fn may_end_invocation(inst: &Inst) -> bool {
    matches!(
        inst.op,
        Op::FunctionCall
            | Op::DemoteToHelperInvocation
            | Op::ReportIntersectionKHR
            | Op::IgnoreIntersectionNV
            | Op::TerminateRayNV
    )
}

fn highest_safe_block(cfg: &Cfg, part: &Part, certain: &[&[u32]]) -> Option<BlockId> {
    let lowest = part.blocks.iter().copied().reduce(|a, b| cfg.common_dominator(a, b))?;
    let is_safe = |at: &BlockId| cfg.loop_depth(*at) == 0 && certain[at.index()] >= &part.needs;
    let above = std::iter::successors(Some(lowest), |&block| cfg.idom(block)).take(MAX_RISE);
    above.filter(is_safe).last().filter(|block| !part.blocks.contains(block))
}

fn repeat(editor: &mut Editor, function: &mut Function, part: &Part, at: BlockId) {
    let mut copy = |inst: &Inst| Inst { id: editor.twin(inst.id), ..inst.clone() };
    let (chain, mut load) = (part.chain.as_ref().map(&mut copy), copy(&part.load));
    if let Some(chain) = &chain {
        load.operands[0] = Operand::Id(chain.id);
    }
    let block = &mut function.blocks[at.index()];
    let end = block.insts.len() - usize::from(block.merge().is_some());
    block.insts.splice(end..end, chain.into_iter().chain([load]));
}
