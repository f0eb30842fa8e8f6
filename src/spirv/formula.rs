//! What each arithmetic instruction computes, lane by lane.
//!
//! Lifting builds these. Emitting builds them again over the optimized
//! operands, to learn whether the original instruction still does the job.

use smallvec::{SmallVec, smallvec};

use super::spelling::{self, LOGICAL, Spelling};
use super::{Glsl, Op as Spv};
use crate::ir::{BlockId, Const, Family, Flags, Function, Node, Op, Point, Ty, Value};

pub type Lanes = SmallVec<[Value; 4]>;

/// An instruction without its operands' values.
#[derive(Clone, Copy)]
pub struct Formula {
    pub spelling: Spelling,
    pub flags: Flags,
    /// The type of the result's lanes, and their number.
    pub ty: Ty,
    pub count: usize,
    /// The rows of a matrix result.
    pub rows: usize,
}

pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub formula: Formula,
    pub site: Option<Point>,
    /// Chooses the block that an operation which may trap is tied to.
    pub pin: &'a mut dyn FnMut(&Function, &Node) -> Option<BlockId>,
}

impl Builder<'_> {
    /// The result's lanes, and whether it takes more than one operation a lane.
    /// `None` if the instruction is not modelled or its types do not fit.
    pub fn build(&mut self, operands: &[Lanes]) -> Option<(Lanes, bool)> {
        let (lanes, is_compound) = match self.lanewise_op(operands) {
            Some((op, swapped)) => (self.lanewise(op, swapped, operands)?, false),
            None => (self.compound(operands)?, true),
        };
        let fits = lanes.len() == self.formula.count
            && lanes.iter().all(|&lane| self.function.ty(lane) == self.formula.ty);
        fits.then_some((lanes, is_compound))
    }

    fn lanewise_op(&self, operands: &[Lanes]) -> Option<(Op, bool)> {
        let first = operands.first()?;
        let from = self.function.ty(*first.first()?);
        let op = match self.formula.spelling {
            Spelling::Core(Spv::VectorTimesScalar | Spv::MatrixTimesScalar) => Op::FMul,
            Spelling::Core(Spv::UConvert | Spv::SConvert)
                if from.width() > self.formula.ty.width() =>
            {
                Op::Trunc
            }
            Spelling::Core(Spv::Bitcast) if first.len() != self.formula.count => return None,
            Spelling::Extended(Glsl::FMix) if !self.formula.flags.contains(Flags::REARRANGE) => {
                return None;
            }
            Spelling::Core(op) if spelling::mirrored(op).is_some() => {
                return Some((spelling::mirrored(op)?, true));
            }
            Spelling::Core(op) if from == Ty::Bool && op != Spv::Select => {
                LOGICAL.iter().find(|entry| entry.1 == op)?.0
            }
            other => spelling::operation(other)?,
        };
        (!matches!(op.family(), Family::Pack | Family::Unpack)).then_some((op, false))
    }

    fn lanewise(&mut self, op: Op, swapped: bool, operands: &[Lanes]) -> Option<Lanes> {
        let Formula { ty, count, .. } = self.formula;
        let lane = |index: usize| {
            let pick =
                |operand: &Lanes| operand.get(if operand.len() == 1 { 0 } else { index }).copied();
            let mut args: Lanes = operands.iter().map(pick).collect::<Option<_>>()?;
            if swapped {
                args.reverse();
            }
            // Counts, offsets and exponents may have any width in SPIR-V.
            for (arg, slot) in args.iter_mut().zip(op.operands()) {
                let from = self.function.ty(*arg);
                if *slot == crate::ir::Slot::Fixed(Ty::I32) && from != Ty::I32 {
                    let resize = match op {
                        Op::Ldexp => Op::SExt,
                        _ if from == Ty::I64 => Op::Trunc,
                        _ => Op::ZExt,
                    };
                    *arg = self.convert(resize, Ty::I32, &[*arg])?;
                }
            }
            let is = |value: Value, number: f64| {
                self.function.as_const(value) == Some(Const::float(ty, number))
            };
            match (op, &args[..]) {
                (Op::Bitcast, &[value]) if self.function.ty(value) == ty => Some(value),
                (Op::FClamp, &[x, low, high]) if is(low, 0.0) && is(high, 1.0) => {
                    self.op(Op::FSat, &[x])
                }
                (Op::NClamp, &[x, low, high]) if is(low, 0.0) && is(high, 1.0) => {
                    self.op(Op::NSat, &[x])
                }
                _ => self.convert(op, ty, &args),
            }
        };
        (0..count).map(lane).collect()
    }

    fn compound(&mut self, operands: &[Lanes]) -> Option<Lanes> {
        let Formula { ty, count, rows, .. } = self.formula;
        let one = |value: Option<Value>| value.map(|value| smallvec![value]);
        match (self.formula.spelling, operands) {
            (Spelling::Core(op), _) => match (op, operands) {
                (Spv::Dot, [a, b]) => one(self.dot(a, b)),
                (Spv::All, [lanes]) => one(self.reduce(Op::And, lanes)),
                (Spv::Any, [lanes]) => one(self.reduce(Op::Or, lanes)),
                (Spv::MatrixTimesVector, [a, b]) => self.product(a, b, count),
                (Spv::VectorTimesMatrix, [a, b]) => self.product(a, b, 1),
                (Spv::MatrixTimesMatrix, [a, b]) => self.product(a, b, rows),
                (Spv::OuterProduct, [a, b]) => self.product(a, b, a.len()),
                (Spv::UMulExtended | Spv::SMulExtended, [a, b]) => {
                    let high = if op == Spv::UMulExtended { Op::UMulHi } else { Op::SMulHi };
                    Some([self.zip(Op::IMul, a, b)?, self.zip(high, a, b)?].concat().into())
                }
                (Spv::Bitcast, [lanes]) => self.repack(lanes),
                _ => None,
            },
            (Spelling::Extended(Glsl::Radians), [x]) => {
                self.scale_by(x, std::f64::consts::PI / 180.0)
            }
            (Spelling::Extended(Glsl::Degrees), [x]) => {
                self.scale_by(x, 180.0 / std::f64::consts::PI)
            }
            (Spelling::Extended(Glsl::Length), [v]) => one(self.root_of_square(Op::Sqrt, v)),
            (Spelling::Extended(Glsl::Distance), [a, b]) => {
                let difference = self.zip(Op::FSub, a, b)?;
                one(self.root_of_square(Op::Sqrt, &difference))
            }
            (Spelling::Extended(Glsl::Normalize), [v]) => {
                let factor = self.root_of_square(Op::RSqrt, v)?;
                self.scale(v, factor)
            }
            (Spelling::Extended(Glsl::Cross), [a, b]) if a.len() == 3 && b.len() == 3 => {
                let rotated = |v: &Lanes, by: usize| [by, by + 1, by + 2].map(|index| v[index % 3]);
                let left = self.zip(Op::FMul, &rotated(a, 1), &rotated(b, 2))?;
                let right = self.zip(Op::FMul, &rotated(b, 1), &rotated(a, 2))?;
                self.zip(Op::FSub, &left, &right)
            }
            (Spelling::Extended(Glsl::Reflect), [incident, normal]) => {
                let dot = self.dot(normal, incident)?;
                let twice = self.scale_by(&[dot], 2.0)?[0];
                let offset = self.scale(normal, twice)?;
                self.zip(Op::FSub, incident, &offset)
            }
            (Spelling::Extended(Glsl::FaceForward), [normal, incident, reference]) => {
                let (dot, zero) = (self.dot(reference, incident)?, self.number(0.0));
                let faces = self.op(Op::FLt, &[dot, zero])?;
                let oriented = |&lane: &Value| {
                    let flipped = self.op(Op::FNeg, &[lane])?;
                    self.op(Op::Select, &[faces, lane, flipped])
                };
                normal.iter().map(oriented).collect()
            }
            (Spelling::Extended(Glsl::Refract), [incident, normal, eta]) => {
                self.refract(incident, normal, eta[0])
            }
            (Spelling::Extended(Glsl::FMix), [a, b, t]) => {
                let ones = vec![self.number(1.0); count];
                let rest = self.zip(Op::FSub, &ones, t)?;
                let (from, to) = (self.zip(Op::FMul, a, &rest)?, self.zip(Op::FMul, b, t)?);
                self.zip(Op::FAdd, &from, &to)
            }
            (Spelling::Extended(Glsl::ModfStruct), [lanes]) => {
                let fractions: Option<Lanes> = lanes.iter().map(|&x| self.fraction(x)).collect();
                let wholes = lanes.iter().map(|&x| self.op(Op::FTrunc, &[x]));
                fractions?.into_iter().map(Some).chain(wholes).collect()
            }
            (spelled, [lanes]) => {
                let op = spelling::operation(spelled)?;
                if op.family() == Family::Pack {
                    return one(self.convert(op, ty, lanes));
                }
                let unpack = |lane: usize| {
                    let lane = self.function.constant(Const::i32(lane as u32));
                    self.convert(op, ty, &[lanes[0], lane])
                };
                (0..spelling::unpacked_lanes(op)?).map(unpack).collect()
            }
            _ => None,
        }
    }

    fn convert(&mut self, op: Op, ty: Ty, args: &[Value]) -> Option<Value> {
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.function.ty(arg)).collect();
        if !op.accepts(ty, &types) || !op.is_in_vulkan(ty) {
            return None;
        }
        let mut node = Node::new(op, ty, self.formula.flags, args);
        if op.may_trap() {
            node.pin = (self.pin)(self.function, &node);
        }
        let value = self.function.add(node);
        if let Some(site) = self.site {
            self.function.note_site(value, site);
        }
        Some(value)
    }

    fn op(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.function.ty(arg)).collect();
        self.convert(op, op.infer(&types)?, args)
    }

    fn number(&mut self, value: f64) -> Value {
        self.function.constant(Const::float(self.formula.ty, value))
    }

    fn zip(&mut self, op: Op, a: &[Value], b: &[Value]) -> Option<Lanes> {
        (a.len() == b.len())
            .then(|| a.iter().zip(b).map(|(&x, &y)| self.op(op, &[x, y])).collect())?
    }

    fn scale(&mut self, lanes: &[Value], factor: Value) -> Option<Lanes> {
        lanes.iter().map(|&lane| self.op(Op::FMul, &[lane, factor])).collect()
    }

    fn scale_by(&mut self, lanes: &[Value], factor: f64) -> Option<Lanes> {
        let factor = self.number(factor);
        self.scale(lanes, factor)
    }

    fn reduce(&mut self, op: Op, lanes: &[Value]) -> Option<Value> {
        let (&first, rest) = lanes.split_first()?;
        rest.iter().try_fold(first, |total, &lane| self.op(op, &[total, lane]))
    }

    fn dot(&mut self, a: &[Value], b: &[Value]) -> Option<Value> {
        // The rules would drop the factor of `m * vec4(p, 1)`, and the instruction would then not match.
        let one = self.number(1.0);
        let term = |(&x, &y): (&Value, &Value)| match (x == one, y == one) {
            (true, _) => Some(y),
            (_, true) => Some(x),
            _ => self.op(Op::FMul, &[x, y]),
        };
        let terms: Lanes = a.iter().zip(b).map(term).collect::<Option<_>>()?;
        self.reduce(Op::FAdd, &terms).filter(|_| a.len() == b.len())
    }

    fn root_of_square(&mut self, root: Op, v: &[Value]) -> Option<Value> {
        let square = self.dot(v, v)?;
        self.op(root, &[square])
    }

    /// The product of column-major matrices, the first of which has `rows` rows.
    fn product(&mut self, a: &[Value], b: &[Value], rows: usize) -> Option<Lanes> {
        let inner = a.len().checked_div(rows).filter(|&inner| inner > 0)?;
        let mut lanes = Lanes::new();
        for column in b.chunks(inner) {
            for row in 0..rows {
                let row: Lanes = a.iter().skip(row).step_by(rows).copied().collect();
                lanes.push(self.dot(&row, column)?);
            }
        }
        Some(lanes)
    }

    fn refract(&mut self, incident: &[Value], normal: &[Value], eta: Value) -> Option<Lanes> {
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let cosine = self.dot(normal, incident)?;
        let squares = self.zip(Op::FMul, &[cosine, eta], &[cosine, eta])?;
        let sine_squared = self.op(Op::FSub, &[one, squares[0]])?;
        let bent = self.op(Op::FMul, &[squares[1], sine_squared])?;
        let k = self.op(Op::FSub, &[one, bent])?;
        let parts = [self.op(Op::FMul, &[eta, cosine])?, self.op(Op::Sqrt, &[k])?];
        let depth = self.op(Op::FAdd, &parts)?;
        let (along, across) = (self.scale(incident, eta)?, self.scale(normal, depth)?);
        let is_total = self.op(Op::FLt, &[k, zero])?;
        let refracted = self.zip(Op::FSub, &along, &across)?;
        refracted.iter().map(|&lane| self.op(Op::Select, &[is_total, zero, lane])).collect()
    }

    /// The first result of `modf`, which has the sign of `x` and is zero for an infinity.
    fn fraction(&mut self, x: Value) -> Option<Value> {
        (self.formula.ty == Ty::F32 && !self.formula.flags.is_relaxed()).then_some(())?;
        let size = self.op(Op::FAbs, &[x])?;
        let arms = [self.op(Op::IsInf, &[x])?, self.number(0.0), self.op(Op::Fract, &[size])?];
        let unsigned = self.op(Op::Select, &arms)?;
        let [x, unsigned] = [x, unsigned].map(|it| self.convert(Op::Bitcast, Ty::I32, &[it]));
        let sign_bit = self.function.constant(Const::i32(1 << 31));
        let sign = self.op(Op::And, &[x?, sign_bit])?;
        let signed = self.op(Op::Or, &[sign, unsigned?])?;
        self.convert(Op::Bitcast, Ty::F32, &[signed])
    }

    /// A bitcast between vectors of different lengths. The first lane is the lowest bits.
    fn repack(&mut self, lanes: &[Value]) -> Option<Lanes> {
        let (from, to) = (self.function.ty(*lanes.first()?), self.formula.ty);
        // Through integers, the bits of a NaN or subnormal might not survive.
        if !from.is_int() || !to.is_int() || from == to {
            return None;
        }
        let step = from.width().min(to.width());
        let mut result = Lanes::new();
        if to.width() < from.width() {
            for &lane in lanes {
                for offset in (0..from.width()).step_by(step as usize) {
                    let moved = self.shift(Op::LShr, lane, offset)?;
                    result.push(self.convert(Op::Trunc, to, &[moved])?);
                }
            }
            return Some(result);
        }
        for group in lanes.chunks((to.width() / step) as usize) {
            let mut parts = Lanes::new();
            for (&lane, index) in group.iter().zip(0..) {
                let wide = self.convert(Op::ZExt, to, &[lane])?;
                parts.push(self.shift(Op::Shl, wide, index * step)?);
            }
            result.push(self.reduce(Op::Or, &parts)?);
        }
        Some(result)
    }

    fn shift(&mut self, op: Op, value: Value, count: u32) -> Option<Value> {
        if count == 0 {
            return Some(value);
        }
        let count = self.function.constant(Const::i32(count));
        self.op(op, &[value, count])
    }
}
