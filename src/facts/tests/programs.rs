//! Seeded random constants and shaders.

use fastrand::Rng;

use crate::ir::{Const, Op, Ty};
use crate::text::{self, Shader};

pub fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

/// A constant, most often a small one or one at an edge.
pub fn constant(rng: &mut Rng, ty: Ty) -> Const {
    let step = if rng.bool() { 0 } else { rng.i64(-2..=2) as u64 };
    let sign = if rng.u8(..3) == 0 { ty.sign_bit() } else { 0 };
    let bits = match (ty.is_float(), rng.u8(..8)) {
        (_, 0) => rng.u64(..),
        (_, 1) => rng.u64(..) >> rng.u32(..64),
        (false, 2) => (1u64 << rng.u32(..ty.width())).wrapping_add(step),
        (false, 3) => sign.wrapping_add(step),
        (false, 4) => rng.i64(-40..0) as u64,
        (false, _) => rng.u64(..34),
        (true, 2) => Const::float(ty, rng.f64() * 4.0).bits | sign,
        (true, 3) => Const::float(ty, f64::from(rng.u8(..40)) / 2.0).bits | sign,
        (true, 4) => Const::float(ty, 2f64.powi(rng.i32(-30..70))).bits.wrapping_add(step) | sign,
        (true, _) => {
            let normal = crate::facts::rounding::min_normal(ty);
            let edge =
                pick(rng, &[0.0, 0.0, 0.5, 1.0, 1.0, 2.0, normal, 1.0 / normal, f64::INFINITY]);
            Const::float(ty, edge).bits.saturating_add_signed(step as i64) | sign
        }
    };
    Const::new(ty, bits)
}

const TYPES: [Ty; 4] = [Ty::Bool, Ty::I8, Ty::I32, Ty::F32];

/// A shader of nested branches, switches and loops, in which `favoured` operations are common.
pub fn shader(seed: u64, favoured: &[Op]) -> Shader {
    let usable = |op: &Op| {
        let is_usable = |(result, args): &(Ty, Vec<Ty>)| {
            args.iter().chain([result]).all(|ty| TYPES.contains(ty))
        };
        op.signatures(&Ty::ALL)
            .into_iter()
            .filter(is_usable)
            .map(|(ty, args)| (*op, ty, args))
            .collect::<Vec<_>>()
    };
    thread_local!(static ALL: std::cell::OnceCell<Vec<Signature>> = const { std::cell::OnceCell::new() });
    let all = ALL.with(|all| all.get_or_init(|| Op::ALL.iter().flat_map(usable).collect()).clone());
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        favoured: all.iter().filter(|entry| favoured.contains(&entry.0)).cloned().collect(),
        all,
        text: String::new(),
        scope: Vec::new(),
        block: "entry".into(),
        count: 0,
    };
    for ty in TYPES.into_iter().chain([Ty::I32, Ty::F32]) {
        let name = writer.fresh();
        let option = if ty.is_float() && writer.rng.bool() { ":not-nan" } else { "" };
        writer.text += &format!("(input {name} {ty} {option})\n");
        writer.scope.push((name, ty));
    }
    writer.region(2);
    writer.output();
    text::parse(&writer.text).unwrap_or_else(|error| panic!("{error}\n{}", writer.text))
}

type Signature = (Op, Ty, Vec<Ty>);

struct Writer {
    rng: Rng,
    all: Vec<Signature>,
    favoured: Vec<Signature>,
    text: String,
    scope: Vec<(String, Ty)>,
    block: String,
    count: usize,
}

impl Writer {
    fn fresh(&mut self) -> String {
        self.count += 1;
        format!("n{}", self.count)
    }

    fn literal(&mut self, ty: Ty) -> String {
        format!("{}:{ty}", constant(&mut self.rng, ty))
    }

    /// Recent names are likelier, so that conditions and the code under them share values.
    fn name(&mut self, ty: Ty) -> String {
        let names: Vec<_> = self.scope.iter().rev().filter(|named| named.1 == ty).collect();
        names[self.rng.usize(..names.len()).min(self.rng.usize(..6))].0.clone()
    }

    fn expression(&mut self, ty: Ty, depth: u32) -> String {
        if depth == 0 {
            return if self.rng.u8(..3) == 0 { self.literal(ty) } else { self.name(ty) };
        }
        let has_favoured = self.favoured.iter().any(|entry| entry.1 == ty);
        let table = if has_favoured && self.rng.u8(..5) > 0 { &self.favoured } else { &self.all };
        let fitting: Vec<&Signature> = table.iter().filter(|entry| entry.1 == ty).collect();
        let (op, _, args) = pick(&mut self.rng, &fitting).clone();
        let mut text = format!("({op}:{ty}");
        for ty in args {
            let depth = self.rng.u32(..depth);
            text += &format!(" {}", self.expression(ty, depth));
        }
        text + ")"
    }

    fn any_type(&mut self) -> Ty {
        pick(&mut self.rng, &[Ty::Bool, Ty::I8, Ty::I32, Ty::I32, Ty::F32, Ty::F32])
    }

    fn output(&mut self) {
        let ty = self.any_type();
        let value = self.expression(ty, 4);
        self.text += &format!("(output o {value})\n");
    }

    fn start(&mut self, block: &str) {
        self.text += &format!("(block {block})\n");
        self.block = block.to_owned();
    }

    fn region(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(1..5) {
            match self.rng.u8(..if depth == 0 { 4 } else { 9 }) {
                0 | 1 => {
                    let (name, ty) = (self.fresh(), self.any_type());
                    let value = self.expression(ty, 2);
                    self.text += &format!("(let {name} {value})\n");
                    self.scope.push((name, ty));
                }
                2 | 3 => self.output(),
                4..=6 => self.choice(depth - 1),
                _ => self.repetition(depth - 1),
            }
        }
    }

    fn choice(&mut self, depth: u32) {
        let ([first, second, join, phi], ty) = ([(); 4].map(|()| self.fresh()), self.any_type());
        let (condition, selector) = (self.expression(Ty::Bool, 3), self.expression(Ty::I8, 1));
        let mut inputs = format!("({} {})", self.block.clone(), self.expression(ty, 0));
        let (exit, arms) = match self.rng.u8(..4) {
            0 => (format!("switch {selector} {join} (0 {first}) (1 {second}) (-1 {first})"), 2),
            1 => (format!("branch {condition} {first} {join}"), 1),
            _ => {
                inputs.clear();
                (format!("branch {condition} {first} {second}"), 2)
            }
        };
        self.text += &format!("({exit})\n");
        for arm in &[first, second][..arms] {
            let outer = self.scope.len();
            self.start(arm);
            self.region(depth);
            let depth = self.rng.u32(..2);
            inputs += &format!(" ({} {})", self.block.clone(), self.expression(ty, depth));
            self.text += &format!("(jump {join})\n");
            self.scope.truncate(outer);
        }
        self.start(&join);
        self.text += &format!("(phi {phi} {ty} {inputs})\n");
        self.scope.push((phi, ty));
    }

    fn repetition(&mut self, depth: u32) {
        let [head, body, latch, end, counter, carried, next] = [(); 7].map(|()| self.fresh());
        let (counter_ty, ty) = (pick(&mut self.rng, &[Ty::I8, Ty::I32]), self.any_type());
        let (before, first, initial) =
            (self.block.clone(), self.literal(counter_ty), self.expression(ty, 0));
        let (test, step) = (pick(&mut self.rng, &["ult", "slt", "sle", "ine"]), self.rng.i8(-2..4));
        let limit = self.expression(counter_ty, 0);
        self.text += &format!("(jump {head})\n");
        self.start(&head);
        self.text += &format!(
            "(phi {counter} {counter_ty} ({before} {first}) ({latch} (iadd {counter} {step})))\n\
             (phi {carried} {ty} ({before} {initial}) ({latch} {next}))\n\
             (branch ({test} {counter} {limit}) {body} {end})\n"
        );
        self.scope.extend([(counter, counter_ty), (carried, ty)]);
        let outer = self.scope.len();
        self.start(&body);
        self.region(depth);
        let depth = self.rng.u32(..3);
        let (value, goes_on) = (self.expression(ty, depth), self.expression(Ty::Bool, 1));
        self.text += &format!(
            "(let {next} {value})\n(branch (or {goes_on} {}) {latch} {end})\n",
            self.rng.bool()
        );
        self.start(&latch);
        self.text += &format!("(jump {head})\n");
        self.scope.truncate(outer);
        self.start(&end);
    }
}
