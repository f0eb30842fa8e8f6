//! The decorations of a module, those of groups included.

use rspirv::spirv::Decoration;
use rustc_hash::FxHashMap;

use crate::check::program::Sharing;
use crate::spirv::{Id, Inst, Module, Op};

/// The first operand of each decoration, by target, member and decoration.
pub struct Decorations(FxHashMap<(Id, Option<u32>, u32), u32>);

impl Decorations {
    pub fn of(module: &Module) -> Self {
        let mut table = FxHashMap::default();
        let mut by_target: FxHashMap<Id, Vec<&Inst>> = FxHashMap::default();
        for inst in &module.annotations {
            let target = inst.word(0);
            match inst.op {
                Op::Decorate => {
                    table.insert((target, None, inst.word(1)), inst.word(2));
                    by_target.entry(target).or_default().push(inst);
                }
                Op::MemberDecorate => {
                    table.insert((target, Some(inst.word(1)), inst.word(2)), inst.word(3));
                }
                Op::GroupDecorate => {
                    for given in by_target.get(&target).into_iter().flatten() {
                        let entry = |id| ((id, None, given.word(1)), given.word(2));
                        table.extend(inst.words_from(1).map(entry));
                    }
                }
                _ => {}
            }
        }
        Self(table)
    }

    pub fn get(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.0.get(&(id, member, decoration as u32)).copied()
    }

    pub fn has(&self, id: Id, member: Option<u32>, decoration: Decoration) -> bool {
        self.get(id, member, decoration).is_some()
    }

    pub fn sharing(&self, id: Id, member: Option<u32>) -> Sharing {
        if self.has(id, member, Decoration::Volatile) {
            Sharing::Volatile
        } else if self.has(id, member, Decoration::Coherent) {
            Sharing::Invocations
        } else {
            Sharing::Nobody
        }
    }
}
