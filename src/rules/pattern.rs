//! A rule whose types are still open: their inference, and expansion over them.

use smallvec::SmallVec;

use super::{Expr, ExprId, Guard, Instance};
use crate::ir::{Const, Op, Slot, Ty};

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    pub fn such_that(admits: impl Fn(Ty) -> bool) -> Self {
        Self(Ty::ALL.into_iter().filter(|&ty| admits(ty)).map(|ty| 1 << ty as u8).sum())
    }

    pub fn of(slot: Slot) -> Self {
        Self::such_that(|ty| slot.admits(ty))
    }

    fn iter(self) -> impl Iterator<Item = Ty> {
        Ty::ALL.into_iter().filter(move |&ty| self.0 >> ty as u8 & 1 == 1)
    }
}

#[derive(Clone, Debug)]
pub enum Shape {
    Variable(String),
    Literal(String),
    /// The width of an expression's type.
    Width(ExprId),
    Op(Op, SmallVec<[ExprId; 4]>),
    /// This extension, a truncation or nothing, as the types require.
    Resize(Op, ExprId),
}

/// The value that a literal has at `ty`, if it has one.
pub fn literal(text: &str, ty: Ty) -> Option<Const> {
    let is_whole = text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    match text {
        "0" if ty == Ty::Bool => Some(Const::bool(false)),
        "ones" => (!ty.is_float()).then(|| Const::new(ty, u64::MAX)),
        "sign-bit" => ty.is_int().then(|| Const::new(ty, ty.sign_bit())),
        _ if is_whole || text.starts_with("0x") => Const::parse(ty, text).filter(|_| ty.is_int()),
        _ => Const::parse(ty, text),
    }
}

/// Its ids index `shapes`. Each shape has a type of its own until it is unified with others.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    pub left: ExprId,
    pub right: ExprId,
    pub guards: Vec<Guard>,
    pub shapes: Vec<Shape>,
    /// For each shape, the first one that must have the same type.
    leaders: Vec<ExprId>,
    /// For each leader, the types that are still possible.
    possible: Vec<Types>,
}

impl Pattern {
    pub fn push(&mut self, shape: Shape, types: Types) -> ExprId {
        let id = ExprId::new(self.shapes.len());
        self.shapes.push(shape);
        self.leaders.push(id);
        self.possible.push(types);
        id
    }

    /// Returns whether any type is left.
    #[must_use]
    pub fn restrict(&mut self, id: ExprId, types: Types) -> bool {
        let possible = &mut self.possible[self.leaders[id.index()].index()];
        possible.0 &= types.0;
        possible.0 != 0
    }

    /// Returns whether any type is left.
    #[must_use]
    pub fn unify(&mut self, first: ExprId, second: ExprId) -> bool {
        let (first, second) = (self.leaders[first.index()], self.leaders[second.index()]);
        let (kept, merged) = (first.min(second), first.max(second));
        self.leaders.iter_mut().filter(|leader| **leader == merged).for_each(|id| *id = kept);
        self.restrict(kept, self.possible[merged.index()])
    }

    fn leaders(&self) -> impl Iterator<Item = usize> {
        (0..self.shapes.len()).filter(|&index| self.leaders[index].index() == index)
    }

    /// How many choices of types expansion must try.
    pub fn choices(&self) -> usize {
        let counts = self.leaders().map(|leader| self.possible[leader].iter().count());
        counts.fold(1, usize::saturating_mul)
    }

    /// Each well-typed choice, as the type of every shape. `fixed` settles one in advance.
    pub fn typings(&self, fixed: Option<(ExprId, Ty)>) -> Vec<Vec<Ty>> {
        let mut typings = vec![vec![Ty::Bool; self.shapes.len()]];
        for leader in self.leaders() {
            let allowed = |&ty: &Ty| {
                fixed.is_none_or(|(id, to)| self.leaders[id.index()].index() != leader || ty == to)
            };
            let choose = |typing: &Vec<Ty>, ty: Ty| {
                let each = typing.iter().zip(&self.leaders);
                each.map(|(&old, id)| if id.index() == leader { ty } else { old }).collect()
            };
            let types = || self.possible[leader].iter().filter(allowed);
            typings = typings.iter().flat_map(|old| types().map(|ty| choose(old, ty))).collect();
        }
        typings.retain(|typing| self.is_well_typed(typing));
        typings
    }

    fn is_well_typed(&self, typing: &[Ty]) -> bool {
        self.shapes.iter().zip(typing).all(|(shape, &ty)| match shape {
            Shape::Op(op, args) => {
                let types: SmallVec<[Ty; 4]> = args.iter().map(|arg| typing[arg.index()]).collect();
                op.accepts(ty, &types)
            }
            _ => true,
        })
    }

    pub fn instantiate(&self, typing: &[Ty]) -> Instance {
        let mut instance = Instance::default();
        let mut ids: Vec<ExprId> = Vec::with_capacity(self.shapes.len());
        for (shape, &ty) in self.shapes.iter().zip(typing) {
            let mut operation = |op: Op, args: &[ExprId]| {
                instance.add(Expr::Op(op, args.iter().map(|arg| ids[arg.index()]).collect()), ty)
            };
            let id = match shape {
                Shape::Op(op, args) => operation(*op, args),
                Shape::Resize(_, arg) if typing[arg.index()] == ty => ids[arg.index()],
                Shape::Resize(_, arg) if typing[arg.index()] > ty => operation(Op::Trunc, &[*arg]),
                Shape::Resize(extension, arg) => operation(*extension, &[*arg]),
                Shape::Variable(name) => instance.add_variable(name, ty),
                Shape::Literal(text) => literal(text, ty)
                    .map_or(ExprId::default(), |value| instance.add(Expr::Const(value), ty)),
                Shape::Width(of) => {
                    instance.add(Expr::Const(Const::i32(typing[of.index()].width())), ty)
                }
            };
            ids.push(id);
        }
        instance.left = ids[self.left.index()];
        instance.right = ids[self.right.index()];
        instance.guards = self.guards.iter().map(|guard| guard.map(|id| ids[id.index()])).collect();
        require_computed_constants(&mut instance);
        instance
    }
}

/// Adds a guard for each constant of the right side whose computation can fail.
fn require_computed_constants(instance: &mut Instance) {
    let (computed, on_right) = (instance.computed(), instance.reachable_from(instance.right));
    let mut partial = Vec::with_capacity(computed.len());
    let mut needed = Vec::new();
    for id in instance.ids() {
        let args = instance.args(id);
        let is_partial = matches!(instance[id], Expr::Op(op, _) if op.is_partial());
        partial.push(is_partial || args.iter().any(|arg| partial[arg.index()]));
        if on_right[id.index()] && !computed[id.index()] {
            needed.extend(args);
        }
    }
    for id in needed.into_iter().chain([instance.right]) {
        let guard = Guard::Defined(id);
        if computed[id.index()] && partial[id.index()] && !instance.guards.contains(&guard) {
            instance.guards.push(guard);
        }
    }
}
