//! Expressions: names, literals and operations.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{BlockId, Cfg, Const, Flags, Function, Node, Op, Point, Slot, Ty, Value};
use crate::sexp::{Position, Sexp, TextError};

/// The keywords that take a group of permissions away. `:no-NAME` takes one.
const RESTRICTIONS: [(Flags, &str); 2] =
    [(Flags::REARRANGE, ":precise"), (Flags::IGNORE_SPECIALS, ":keep-specials")];

/// A function under construction, and what its names stand for.
#[derive(Default)]
pub struct Scope<'a> {
    pub function: Function,
    /// Where the next expression is computed.
    pub at: Point,
    names: FxHashMap<&'a str, (Value, BlockId)>,
    /// Uses of a name in another block than its own, to be checked once the blocks are known.
    crossings: Vec<(&'a str, BlockId, Position)>,
}

impl<'a> Scope<'a> {
    pub fn define(&mut self, name: &'a Sexp, value: Value) -> Result<&'a str, TextError> {
        let text = read_name(name)?;
        match self.names.insert(text, (value, self.at.block)) {
            Some(_) => Err(name.error(format!("`{text}` is already defined"))),
            None => Ok(text),
        }
    }

    /// The value of a name, wherever it is defined.
    pub fn lookup(&self, name: &Sexp) -> Result<Value, TextError> {
        let found = name.atom().and_then(|text| self.names.get(text));
        found.map(|found| found.0).ok_or_else(|| name.error(format!("`{name}` is not defined")))
    }

    /// Every path to the use of a name must pass its definition.
    pub fn check_crossings(&self, cfg: &Cfg) -> Result<(), TextError> {
        let is_bad = |&&(name, block, _): &&(&str, BlockId, Position)| {
            cfg.is_reachable(block) && !cfg.dominates(self.names[name].1, block)
        };
        let Some((name, _, at)) = self.crossings.iter().find(is_bad) else { return Ok(()) };
        Err(at.error(format!("control can get here without passing the definition of `{name}`")))
    }

    /// Reads an expression. A literal without a type of its own gets `expected`.
    pub fn value(&mut self, sexp: &'a Sexp, expected: Option<Ty>) -> Result<Value, TextError> {
        let value = match (sexp.atom(), sexp.form()) {
            (Some(text), _) if is_literal(text) => {
                let (digits, ty) = split_type(sexp, text)?;
                let ty = ty.or(expected).unwrap_or_else(|| default_type(digits));
                let constant = Const::parse(ty, digits)
                    .ok_or_else(|| sexp.error(format!("`{digits}` is not a value of type {ty}")))?;
                self.function.constant(constant)
            }
            (Some(name), _) => {
                let value = self.lookup(sexp)?;
                if self.names[name].1 != self.at.block {
                    self.crossings.push((name, self.at.block, sexp.position()));
                }
                value
            }
            (_, Some((head, rest))) => self.operation(sexp, head, rest)?,
            _ => return Err(sexp.error("expected a name, a literal or `(operation operands)`")),
        };
        Ok(value)
    }

    pub fn value_of_type(&mut self, sexp: &'a Sexp, ty: Ty) -> Result<Value, TextError> {
        let value = self.value(sexp, Some(ty))?;
        match self.function.ty(value) {
            found if found == ty => Ok(value),
            found => Err(sexp.error(format!("expected a value of type {ty}, not {found}"))),
        }
    }

    fn operation(&mut self, sexp: &Sexp, head: &str, rest: &'a [Sexp]) -> Result<Value, TextError> {
        let (name, stated) = split_type(sexp, head)?;
        let op =
            Op::from_name(name).ok_or_else(|| sexp.error(format!("unknown operation `{name}`")))?;
        let (keywords, operands): (Vec<&Sexp>, Vec<&Sexp>) =
            rest.iter().partition(|item| is_keyword(item));
        let flags = keywords.into_iter().try_fold(Flags::FAST, read_flag)?;
        if operands.len() != op.operands().len() {
            let (wanted, found) = (op.operands().len(), operands.len());
            let noun = if wanted == 1 { "operand" } else { "operands" };
            return Err(sexp.error(format!("`{op}` takes {wanted} {noun}, not {found}")));
        }
        let args = self.operands(op, stated, &operands)?;
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.function.ty(arg)).collect();
        let ty = stated.or(op.infer(&types)).ok_or_else(|| {
            let example = if op.result() == Slot::Float { Ty::F32 } else { Ty::I32 };
            sexp.error(format!("`{op}` needs its result type, as in `{op}:{example}`"))
        })?;
        if !op.accepts(ty, &types) {
            let types: Vec<&str> = types.iter().map(|ty| ty.name()).collect();
            return Err(sexp.error(format!("`{op}` cannot make {ty} from {}", types.join(", "))));
        }
        let pin = op.may_trap().then_some(self.at.block);
        let value = self.function.add(Node { op, ty, flags, pin, args });
        self.at.index += 1;
        self.function.note_site(value, self.at);
        Ok(value)
    }

    /// Reads the operands that have a type of their own first, so that bare literals can follow.
    fn operands(
        &mut self,
        op: Op,
        stated: Option<Ty>,
        operands: &[&'a Sexp],
    ) -> Result<SmallVec<[Value; 4]>, TextError> {
        let bare = |index: usize| {
            operands[index].atom().filter(|text| is_literal(text) && !text.contains(':'))
        };
        let mut order: SmallVec<[usize; 4]> = (0..operands.len()).collect();
        order.sort_by_key(|&index| bare(index).map(|text| default_type(text) != Ty::F32));
        let mut args = SmallVec::from_elem(Value::default(), operands.len());
        let (mut result, mut source) = (stated, None);
        for index in order {
            let mut fixed;
            let (ty, kind) = match op.operands()[index] {
                Slot::Same => (&mut result, op.result()),
                slot @ Slot::Fixed(ty) => {
                    fixed = Some(ty);
                    (&mut fixed, slot)
                }
                slot => (&mut source, slot),
            };
            args[index] =
                self.value(operands[index], ty.or((kind == Slot::Float).then_some(Ty::F32)))?;
            ty.get_or_insert(self.function.ty(args[index]));
        }
        Ok(args)
    }
}

pub fn is_keyword(sexp: &Sexp) -> bool {
    sexp.atom().is_some_and(|text| text.starts_with(':'))
}

pub fn is_literal(text: &str) -> bool {
    let word = text.split(':').next().unwrap_or(text);
    word.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
        || matches!(word, "true" | "false" | "inf" | "nan")
}

pub fn read_name(sexp: &Sexp) -> Result<&str, TextError> {
    let name = sexp.atom().filter(|text| !is_literal(text) && !text.contains(':'));
    name.ok_or_else(|| sexp.error("expected a name, which is not like a literal and has no colon"))
}

pub fn read_type(at: &Sexp, name: &str) -> Result<Ty, TextError> {
    Ty::from_name(name).ok_or_else(|| {
        let known = Ty::ALL.map(Ty::name).join(", ");
        at.error(format!("unknown type `{name}`; the types are {known}"))
    })
}

fn split_type<'t>(at: &Sexp, text: &'t str) -> Result<(&'t str, Option<Ty>), TextError> {
    match text.split_once(':') {
        Some((word, ty)) => Ok((word, Some(read_type(at, ty)?))),
        None => Ok((text, None)),
    }
}

fn default_type(literal: &str) -> Ty {
    match literal {
        "true" | "false" => Ty::Bool,
        _ if literal.starts_with("0x") || literal.parse::<i128>().is_ok() => Ty::I32,
        _ => Ty::F32,
    }
}

/// A literal that has the constant's type in any position.
pub fn write_literal(constant: Const) -> String {
    let text = constant.to_string();
    if default_type(&text) == constant.ty { text } else { format!("{text}:{}", constant.ty) }
}

fn read_flag(flags: Flags, keyword: &Sexp) -> Result<Flags, TextError> {
    let text = keyword.atom().unwrap_or_default();
    let group = RESTRICTIONS.iter().find(|group| group.1 == text);
    let single = || Flags::NAMED.iter().find(|flag| text.strip_prefix(":no-") == Some(flag.1));
    match group.or_else(single) {
        Some(&(removed, _)) => Ok(flags.without(removed)),
        None if text == ":relaxed" => Ok(flags | Flags::RELAXED),
        None => Err(keyword.error(format!("unknown flag `{text}`"))),
    }
}

/// The keywords for `flags`, each after a space.
pub fn write_flags(mut flags: Flags) -> Vec<String> {
    let mut keywords = Vec::from_iter(flags.is_relaxed().then(|| ":relaxed".into()));
    for (group, keyword) in RESTRICTIONS {
        if flags & group == Flags::NONE {
            keywords.push(keyword.into());
            flags = flags | group;
        }
    }
    let missing = Flags::NAMED.iter().filter(|named| !(flags | Flags::RELAXED).contains(named.0));
    keywords.extend(missing.map(|(_, name)| format!(":no-{name}")));
    keywords
}
