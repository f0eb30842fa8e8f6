//! Statements and blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::{Scope, is_keyword, read_name, read_type};
use super::leaf::{read_lane_op, read_options};
use super::{Names, Shader};
use crate::ir::{BlockId, Bounds, Const, Exit, LaneOp, Leaf, Point, Source, Ty, UseId};
use crate::sexp::{self, Position, Sexp, TextError};

/// How each statement is written.
const SHAPES: [&str; 14] = [
    "(input NAME TYPE OPTION..)",
    "(let NAME VALUE)",
    "(output NAME VALUE)",
    "(undefined NAME TYPE)",
    "(lanes NAME (KIND VALUE..) OPTION..)",
    "(phi NAME TYPE (BLOCK VALUE).. OPTION..)",
    "(vector NAME NAME..)",
    "(effect)",
    "(block NAME)",
    "(jump BLOCK)",
    "(branch CONDITION BLOCK BLOCK)",
    "(switch VALUE BLOCK (LITERAL BLOCK)..)",
    "(return)",
    "(version 1)",
];

/// Reads a shader.
pub fn parse(text: &str) -> Result<Shader, TextError> {
    let statements = sexp::parse(text)?;
    let mut reader = Reader::default();
    let statements = match statements.split_first() {
        Some((first, rest)) if matches!(first.form(), Some(("version", _))) => {
            check_version(first)?;
            rest
        }
        _ => &statements,
    };
    if statements.is_empty() {
        return Err(Position { line: 1, column: 1 }.error("the shader has no statements"));
    }
    reader.name_blocks(statements)?;
    statements.iter().try_for_each(|statement| reader.statement(statement))?;
    reader.finish()
}

fn check_version(statement: &Sexp) -> Result<(), TextError> {
    match statement.form() {
        Some((_, [number])) if number.atom() == Some("1") => Ok(()),
        _ => Err(statement.error("this release reads only `(version 1)`")),
    }
}

/// A phi whose inputs may name values that are still to come.
struct OpenPhi<'a> {
    leaf: usize,
    statement: &'a Sexp,
    inputs: &'a [Sexp],
}

#[derive(Default)]
struct Reader<'a> {
    scope: Scope<'a>,
    names: Names,
    blocks: FxHashMap<&'a str, BlockId>,
    phis: Vec<OpenPhi<'a>>,
    /// The current block has its exit.
    has_ended: bool,
}

impl<'a> Reader<'a> {
    /// Statements before the first `block` are in one named `entry`.
    fn name_blocks(&mut self, statements: &'a [Sexp]) -> Result<(), TextError> {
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

    fn block(&self, name: &Sexp) -> Result<BlockId, TextError> {
        let block = name.atom().and_then(|name| self.blocks.get(name).copied());
        block.ok_or_else(|| name.error(format!("there is no block `{name}`")))
    }

    fn target(&self, name: &Sexp) -> Result<BlockId, TextError> {
        let block = Some(self.block(name)?).filter(|block| block.index() != 0);
        block.ok_or_else(|| name.error("control cannot return to the first block"))
    }

    fn statement(&mut self, statement: &'a Sexp) -> Result<(), TextError> {
        let (head, rest) = statement.form().unwrap_or(("", &[]));
        self.scope.at.index += 1;
        match (head, rest) {
            ("block", [name]) => {
                self.scope.at = Point::start_of(self.block(name)?);
                self.has_ended = false;
            }
            ("vector", [_, _, ..]) => {
                let lanes = rest.iter().map(|name| self.scope.lookup(name));
                let lanes = lanes.collect::<Result<_, _>>()?;
                self.scope.function.vectors.push(lanes);
            }
            _ if self.has_ended => {
                return Err(
                    statement.error("the block has ended; start another with `(block NAME)`")
                );
            }
            ("let", [name, value]) => {
                let value = self.scope.value(value, None)?;
                self.names.values.push((self.scope.define(name, value)?.to_owned(), value));
            }
            ("output", [name, value]) => {
                let used = self.read_use(value, None, true)?;
                self.names.outputs.insert(used, read_name(name)?.to_owned());
                self.note_effect();
            }
            ("effect", []) => self.note_effect(),
            ("input", [name, ty, options @ ..]) => self.input(name, type_of(ty)?, options)?,
            ("undefined", [name, ty]) => {
                self.add_leaf(name, type_of(ty)?, Source::Undefined, &[], None)?
            }
            ("lanes", [name, operation, options @ ..]) => self.lanes(name, operation, options)?,
            ("phi", [name, ty, rest @ ..]) => {
                let (inputs, options) =
                    rest.split_at(rest.iter().take_while(|item| !is_keyword(item)).count());
                self.phis.push(OpenPhi {
                    leaf: self.scope.function.leaves.len(),
                    statement,
                    inputs,
                });
                self.add_leaf(name, type_of(ty)?, Source::Phi(Vec::new()), options, None)?;
            }
            _ => {
                let exit = self.exit(statement, head, rest)?;
                self.scope.function.blocks[self.scope.at.block.index()].exit = exit;
                self.has_ended = true;
            }
        }
        Ok(())
    }

    fn exit(&mut self, statement: &Sexp, head: &str, rest: &'a [Sexp]) -> Result<Exit, TextError> {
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
            _ => {
                let name =
                    |shape: &'static str| shape[1..].split([' ', ')']).next().unwrap_or_default();
                let message = match SHAPES.iter().find(|shape| name(shape) == head) {
                    Some(_) if head == "version" => "`version` must be the first statement".into(),
                    Some(shape) => format!("expected `{shape}`"),
                    None => format!("expected a statement: {}", SHAPES.map(name).join(", ")),
                };
                return Err(statement.error(message));
            }
        })
    }

    fn cases(&self, ty: Ty, cases: &[Sexp]) -> Result<Vec<(u64, BlockId)>, TextError> {
        let mut seen = FxHashSet::default();
        let read = |case: &Sexp| match case
            .form()
            .map(|(label, rest)| (Const::parse(ty, label), rest))
        {
            Some((Some(label), [next])) if seen.insert(label) => {
                Ok((label.bits, self.target(next)?))
            }
            Some((Some(label), [_])) => Err(case.error(format!("there is already a case {label}"))),
            _ => Err(case.error(format!("expected `(LITERAL BLOCK)` with a literal of type {ty}"))),
        };
        cases.iter().map(read).collect()
    }

    fn read_use(
        &mut self,
        sexp: &'a Sexp,
        ty: Option<Ty>,
        is_root: bool,
    ) -> Result<UseId, TextError> {
        let value = match ty {
            Some(ty) => self.scope.value_of_type(sexp, ty)?,
            None => self.scope.value(sexp, None)?,
        };
        self.scope.at.index += 1;
        Ok(self.scope.function.add_use(value, self.scope.at, is_root))
    }

    fn note_effect(&mut self) {
        self.scope.function.blocks[self.scope.at.block.index()].has_effects = true;
    }

    fn input(&mut self, name: &'a Sexp, ty: Ty, options: &'a [Sexp]) -> Result<(), TextError> {
        let (options, operands) = match options.split_last().map(|(last, rest)| (last.form(), rest))
        {
            Some((Some(("from", operands)), rest)) => (rest, operands),
            _ => (options, &[][..]),
        };
        let uses = operands.iter().map(|operand| self.read_use(operand, None, true));
        let source = Source::Opaque(uses.collect::<Result<_, _>>()?);
        self.note_effect();
        self.add_leaf(name, ty, source, options, None)
    }

    fn lanes(
        &mut self,
        name: &'a Sexp,
        operation: &'a Sexp,
        options: &[Sexp],
    ) -> Result<(), TextError> {
        let (op, uniformity, operands) = read_lane_op(operation)?;
        let (mut inputs, mut ty) = (Vec::new(), None);
        for operand in operands {
            let input = self.read_use(operand, ty, false)?;
            ty = Some(self.scope.function.ty(self.scope.function[input].value));
            inputs.push(input);
        }
        let ty = ty.unwrap_or(Ty::I32);
        if let LaneOp::Reduce(op) | LaneOp::ExclusiveScan(op) = op
            && !op.accepts(ty, &[ty, ty])
        {
            return Err(operation.error(format!("`{op}` cannot combine values of type {ty}")));
        }
        self.note_effect();
        let bounds = Bounds { uniformity, ..Bounds::default() };
        self.add_leaf(name, ty, Source::Lanes(op, inputs), options, Some(bounds))
    }

    fn add_leaf(
        &mut self,
        name: &'a Sexp,
        ty: Ty,
        source: Source,
        options: &[Sexp],
        bounds: Option<Bounds>,
    ) -> Result<(), TextError> {
        self.scope.at.index += 1;
        let is_phi = matches!(source, Source::Phi(_));
        let at = if is_phi { Point::start_of(self.scope.at.block) } else { self.scope.at };
        let mut leaf = Leaf { source, ..Leaf::opaque(ty, at, bounds.unwrap_or_default()) };
        read_options(&mut leaf, options)?;
        let value = self.scope.function.add_leaf(leaf);
        self.names.values.push((self.scope.define(name, value)?.to_owned(), value));
        Ok(())
    }

    fn finish(mut self) -> Result<Shader, TextError> {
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
        self.scope.check_crossings(&self.scope.function.cfg())?;
        Ok(Shader { function: self.scope.function, names: self.names })
    }

    fn close_phi(&mut self, phi: &OpenPhi<'a>, predecessors: &[BlockId]) -> Result<(), TextError> {
        let ty = self.scope.function.leaves[phi.leaf].ty;
        let (mut inputs, mut sources) = (Vec::new(), Vec::new());
        for input in phi.inputs {
            let Sexp::List(items, _) = input else {
                return Err(input.error("expected `(BLOCK VALUE)`"));
            };
            let [from, value] = &items[..] else {
                return Err(input.error("expected `(BLOCK VALUE)`"));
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
            return Err(phi
                .statement
                .error(format!("a phi needs one input for each block that leads here: {names}")));
        }
        self.scope.function.leaves[phi.leaf].source = Source::Phi(inputs);
        Ok(())
    }
}

fn type_of(sexp: &Sexp) -> Result<Ty, TextError> {
    read_type(sexp, &sexp.to_string())
}
