//! Blocks, their exits and their phis.

use rustc_hash::FxHashSet;

use super::{OpenPhi, Reader, misshapen};
use crate::ir::{BlockId, Bounds, Const, Exit, Point, Source, Ty};
use crate::sexp::{Sexp, TextError};
use crate::text::expression::{is_keyword, read_name};

impl<'a> Reader<'a> {
    /// Statements before the first `block` are in one named `entry`.
    pub(super) fn name_blocks(&mut self, statements: &'a [Sexp]) -> Result<(), TextError> {
        for (index, statement) in statements.iter().enumerate() {
            let name = match statement.form() {
                Some(("block", [name])) => read_name(name)?,
                _ if index == 0 => "entry",
                _ => continue,
            };
            if self.blocks.insert(name, BlockId::new(self.blocks.len())).is_some() {
                return Err(statement.error(format!("there is already a block `{name}`")));
            }
            self.names.blocks.push(name.to_owned());
        }
        self.scope.function.blocks.resize(self.blocks.len(), Default::default());
        Ok(())
    }

    pub(super) fn block(&self, name: &Sexp) -> Result<BlockId, TextError> {
        let block = name.atom().and_then(|name| self.blocks.get(name).copied());
        block.ok_or_else(|| name.error(format!("there is no block `{name}`")))
    }

    fn target(&self, name: &Sexp) -> Result<BlockId, TextError> {
        let block = Some(self.block(name)?).filter(|block| block.index() != 0);
        block.ok_or_else(|| name.error("control cannot return to the first block"))
    }

    pub(super) fn exit(
        &mut self,
        statement: &Sexp,
        head: &str,
        rest: &'a [Sexp],
    ) -> Result<Exit, TextError> {
        Ok(match (head, rest) {
            ("return", []) => Exit::Leave,
            ("jump", [next]) => Exit::Jump(self.target(next)?),
            ("branch", [condition, if_true, if_false]) => Exit::Branch {
                condition: self.read_use(condition, Some(Ty::Bool), true)?,
                if_true: self.target(if_true)?,
                if_false: self.target(if_false)?,
            },
            ("switch", [value, default, cases @ ..]) => {
                let selector = self.read_use(value, None, true)?;
                let ty = self.scope.function.ty(self.scope.function[selector].value);
                if !ty.is_int() {
                    return Err(value.error(format!("expected an integer, not {ty}")));
                }
                Exit::Switch {
                    selector,
                    default: self.target(default)?,
                    cases: self.cases(ty, cases)?,
                }
            }
            _ => return Err(misshapen(statement, head)),
        })
    }

    fn cases(&self, ty: Ty, cases: &[Sexp]) -> Result<Vec<(u64, BlockId)>, TextError> {
        let mut seen = FxHashSet::default();
        let read = |case: &Sexp| {
            let parts = case.form().map(|(label, rest)| (Const::parse(ty, label), rest));
            let Some((Some(label), [next])) = parts else {
                let message = format!("expected `(LITERAL BLOCK)` with a literal of type {ty}");
                return Err(case.error(message));
            };
            if !seen.insert(label) {
                return Err(case.error(format!("there is already a case {label}")));
            }
            Ok((label.bits, self.target(next)?))
        };
        cases.iter().map(read).collect()
    }

    /// `rest` holds its inputs, and then its options.
    pub(super) fn open_phi(
        &mut self,
        statement: &'a Sexp,
        name: &'a Sexp,
        ty: Ty,
        rest: &'a [Sexp],
    ) -> Result<(), TextError> {
        let (inputs, options) =
            rest.split_at(rest.iter().take_while(|item| !is_keyword(item)).count());
        self.phis.push(OpenPhi { leaf: self.scope.function.leaves.len(), statement, inputs });
        self.add_leaf(name, ty, Source::Phi(Vec::new()), options, Bounds::default())
    }

    pub(super) fn close_phis(&mut self) -> Result<(), TextError> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (from, block) in self.scope.function.blocks.iter().enumerate() {
            for next in block.exit.successors() {
                predecessors[next.index()].push(BlockId::new(from));
            }
        }
        predecessors.iter_mut().for_each(Vec::dedup);
        for phi in std::mem::take(&mut self.phis) {
            let block = self.scope.function.leaves[phi.leaf].at.block;
            self.close_phi(&phi, &predecessors[block.index()])?;
        }
        Ok(())
    }

    fn close_phi(&mut self, phi: &OpenPhi<'a>, predecessors: &[BlockId]) -> Result<(), TextError> {
        let ty = self.scope.function.leaves[phi.leaf].ty;
        let (mut inputs, mut sources) = (Vec::new(), Vec::new());
        for input in phi.inputs {
            let (from, value) = match input {
                Sexp::List(items, _) if items.len() == 2 => (&items[0], &items[1]),
                _ => return Err(input.error("expected `(BLOCK VALUE)`")),
            };
            let from = self.block(from)?;
            // Past every statement of the block, and short of its end by more than a file can hold.
            self.scope.at = Point { block: from, index: u32::MAX / 2 };
            let value = self.scope.value_of_type(value, ty)?;
            inputs.push(self.scope.function.add_use(value, Point::end_of(from), false));
            sources.push(from);
        }
        sources.sort_unstable();
        if sources != predecessors || sources.is_empty() {
            let names: Vec<&str> =
                predecessors.iter().map(|from| &*self.names.blocks[from.index()]).collect();
            let names = if names.is_empty() { "there is none".into() } else { names.join(", ") };
            let message = format!("a phi needs one input for each block that leads here: {names}");
            return Err(phi.statement.error(message));
        }
        self.scope.function.leaves[phi.leaf].source = Source::Phi(inputs);
        Ok(())
    }
}
