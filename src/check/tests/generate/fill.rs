//! Fills the [`shapes`] with random values.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::builder::Plain;
use super::generator::Generator;
use super::shapes;
use crate::check::cell::{Kind, Scalar};
use crate::check::program::Operation;
use crate::sexp::{self, Sexp};
use crate::spirv::{Glsl, Id, Op};

static OPERATIONS: LazyLock<FxHashMap<String, Operation>> = LazyLock::new(|| {
    let core = (0..256).filter_map(Op::from_u32).map(|op| (format!("{op:?}"), op.into()));
    core.chain((0..82).filter_map(Glsl::from_u32).map(|op| (format!("{op:?}"), op.into())))
        .collect()
});

static SHAPES: LazyLock<[Vec<Sexp>; 6]> = LazyLock::new(|| {
    use shapes::*;
    [INTEGERS, WORDS, FLOATS, TRANSCENDENTAL, INTEGER_TESTS, FLOAT_TESTS]
        .map(|text| sexp::parse(text).unwrap())
});

/// One use of a shape.
struct Filling {
    outermost: Scalar,
    depth: u32,
    letters: Vec<(&'static str, Plain, Id)>,
}

impl Generator {
    pub(super) fn shape(&mut self, mut ty: Plain, depth: u32) -> Id {
        let is_test = ty.scalar == Scalar::BOOL;
        if is_test {
            let is_float = self.chance(self.floats);
            ty.scalar = self.number_type(is_float);
        }
        let is_float = ty.scalar.is_float();
        let is_special = if is_float {
            ty.scalar.width <= 32
        } else {
            ty == ty.with_lanes(1) && ty.scalar.width == 32
        };
        let table = match is_test {
            true => 4 + usize::from(is_float),
            false => 2 * usize::from(is_float) + usize::from(is_special && self.chance(14)),
        };
        let shape = &SHAPES[table][self.random.usize(..SHAPES[table].len())];
        self.fill(shape, ty, &mut Filling { outermost: ty.scalar, depth, letters: Vec::new() })
    }

    fn fill(&mut self, shape: &'static Sexp, ty: Plain, filling: &mut Filling) -> Id {
        let Some((head, parts)) = shape.form() else {
            return self.letter(shape.atom().unwrap(), ty, filling);
        };
        if head == "via" {
            let from =
                ty.with_scalar(self.other_type(parts[0].atom().unwrap(), ty.scalar, filling));
            let inner = self.fill(&parts[1], from, filling);
            return self.convert(inner, from, ty);
        }
        let (name, parts) =
            if head == "sorted" { (parts[0].atom().unwrap(), &parts[1..]) } else { (head, parts) };
        let operation = OPERATIONS[name];
        if matches!(name, "UDiv" | "UMod") && ty.scalar.kind == Kind::Signed {
            let unsigned = ty.with_scalar(Scalar::new(Kind::Unsigned, ty.scalar.width));
            let mut operands = Vec::new();
            for part in parts {
                let signed = self.fill(part, ty, filling);
                operands.push(self.op(Op::Bitcast, unsigned, &[signed]));
            }
            let result = self.op(operation, unsigned, &operands);
            return self.op(Op::Bitcast, ty, &[result]);
        }
        let mut operands: Vec<Id> = parts.iter().map(|part| self.fill(part, ty, filling)).collect();
        if head == "sorted" {
            let scalar = ty.scalar;
            let mut bounds = [self.constant_bits(scalar), self.constant_bits(scalar)];
            match name {
                "UClamp" => bounds.sort_unstable(),
                "SClamp" => bounds.sort_by_key(|&bits| scalar.signed(bits)),
                _ => bounds.sort_by(|&a, &b| scalar.decode(a).total_cmp(&scalar.decode(b))),
            }
            operands.extend(bounds.map(|bits| self.code.constant(ty, bits)));
        }
        let is_test = ["Than", "Equal", "Is"].iter().any(|part| name.contains(part))
            || name.starts_with("Logical");
        self.op(operation, if is_test { ty.with_scalar(Scalar::BOOL) } else { ty }, &operands)
    }

    fn other_type(&mut self, name: &str, ty: Scalar, filling: &Filling) -> Scalar {
        let kind =
            if ty.is_float() { Kind::Float } else { self.pick(&[Kind::Unsigned, Kind::Signed]) };
        match name {
            "same" => filling.outermost,
            "narrow" => Scalar::new(
                kind,
                (ty.width >> self.random.u8(1..3)).max(if ty.is_float() { 16 } else { 8 }),
            ),
            "wide" => Scalar::new(kind, (ty.width * 2).min(64)),
            _ => self.number_type(name == "float"),
        }
    }

    fn letter(&mut self, name: &'static str, ty: Plain, filling: &mut Filling) -> Id {
        if let Some(found) = filling.letters.iter().find(|found| (found.0, found.1) == (name, ty)) {
            return found.2;
        }
        let width = u64::from(ty.scalar.width);
        let any = self.random.u64(..width);
        let amount = self.pick(&[any, any, any, any & !7, any % 4, width - 1]);
        let id = match name {
            "x" => self.value(ty, filling.depth),
            "y" | "z" | "w" => self.value(ty, filling.depth / 2),
            "b" => self.value(ty.with_scalar(Scalar::BOOL), filling.depth / 2),
            "c" | "d" => self.constant(ty),
            "k" | "j" => self.code.constant(ty, amount),
            "m" => self.code.constant(ty, (1 << amount.max(1)) - 1),
            "p" => self.code.constant(ty, 1 << amount),
            "top" => self.code.constant(ty, width - 1),
            _ => self.number(ty, name.parse().unwrap()),
        };
        filling.letters.push((name, ty, id));
        id
    }
}
