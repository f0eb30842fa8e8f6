//! Statements.

mod control;

use rustc_hash::FxHashMap;

use super::expression::{Scope, read_name, read_type};
use super::leaf::{read_lane_op, read_options};
use super::{Names, Shader};
use crate::ir::{BlockId, Bounds, Flags, LaneOp, Leaf, Point, Source, Ty, UseId};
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
    reader.close_phis()?;
    reader.scope.check_crossings(&reader.scope.function.cfg())?;
    Ok(Shader { function: reader.scope.function, names: reader.names })
}

fn check_version(statement: &Sexp) -> Result<(), TextError> {
    match statement.form() {
        Some((_, [number])) if number.atom() == Some("1") => Ok(()),
        _ => Err(statement.error("this release reads only `(version 1)`")),
    }
}

/// The error for a statement that has none of the [`SHAPES`].
fn misshapen(statement: &Sexp, head: &str) -> TextError {
    let name = |shape: &'static str| shape[1..].split([' ', ')']).next().unwrap_or_default();
    statement.error(match SHAPES.iter().find(|shape| name(shape) == head) {
        Some(_) if head == "version" => "`version` must be the first statement".into(),
        Some(shape) => format!("expected `{shape}`"),
        None => format!("expected a statement: {}", SHAPES.map(name).join(", ")),
    })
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

/// A phi whose inputs may name values that are still to come.
struct OpenPhi<'a> {
    leaf: usize,
    statement: &'a Sexp,
    inputs: &'a [Sexp],
}

impl<'a> Reader<'a> {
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
                self.add_leaf(name, type_of(ty)?, Source::Undefined, &[], Bounds::default())?
            }
            ("lanes", [name, operation, options @ ..]) => self.lanes(name, operation, options)?,
            ("phi", [name, ty, rest @ ..]) => self.open_phi(statement, name, type_of(ty)?, rest)?,
            _ => {
                let exit = self.exit(statement, head, rest)?;
                self.scope.function.blocks[self.scope.at.block.index()].exit = exit;
                self.has_ended = true;
            }
        }
        Ok(())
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
        let (options, operands) = match options.last().and_then(Sexp::form) {
            Some(("from", operands)) => (&options[..options.len() - 1], operands),
            _ => (options, &[][..]),
        };
        let uses = operands.iter().map(|operand| self.read_use(operand, None, true));
        let source = Source::Opaque(uses.collect::<Result<_, _>>()?);
        self.note_effect();
        self.add_leaf(name, ty, source, options, Bounds::default())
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
        self.add_leaf(name, ty, Source::Lanes(op, inputs), options, bounds)
    }

    fn add_leaf(
        &mut self,
        name: &'a Sexp,
        ty: Ty,
        source: Source,
        options: &[Sexp],
        bounds: Bounds,
    ) -> Result<(), TextError> {
        self.scope.at.index += 1;
        let is_phi = matches!(source, Source::Phi(_));
        let at = if is_phi { Point::start_of(self.scope.at.block) } else { self.scope.at };
        let mut leaf = Leaf { ty, at, source, bounds, flags: Flags::FAST };
        read_options(&mut leaf, options)?;
        let value = self.scope.function.add_leaf(leaf);
        self.names.values.push((self.scope.define(name, value)?.to_owned(), value));
        Ok(())
    }
}

fn type_of(sexp: &Sexp) -> Result<Ty, TextError> {
    read_type(sexp, &sexp.to_string())
}
