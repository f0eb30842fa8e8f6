//! Building a function, one instruction at a time.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::function::{Fixed, FixedKind};
use super::values::{Owner, RootId};
use super::{
    Block, Constant, Function, Permissions, Precision, Promise, Root, Subgroup, Value, validate,
};
use crate::ir::{
    self, BlockId, Bounds, Def, Exit, LaneOp, Leaf, Node, Op, Point, Source, Ty, Uniformity, UseId,
};
use crate::optimize::{Error, guarded};

/// Builds a [`Function`] in SSA form. Instructions go to the end of the current block.
///
/// A call that fails changes nothing.
#[derive(Debug)]
pub struct Builder {
    function: Function,
    current: BlockId,
    permissions: Permissions,
    has_ended: Vec<bool>,
    roots: usize,
    /// Each operand of an operation, with the place where it was named.
    reads: Vec<(ir::Value, Point)>,
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// A builder whose current block is the entry.
    pub fn new() -> Self {
        let (ir, skeleton) = (ir::Function::default(), vec![Vec::new()]);
        Self {
            function: Function { owner: Owner::new(), ir, skeleton },
            current: BlockId(0),
            permissions: Precision::default().into(),
            has_ended: vec![false],
            roots: 0,
            reads: Vec::new(),
        }
    }

    /// The block that instructions go to.
    pub fn current_block(&self) -> Block {
        Block(self.function.owner, self.current)
    }

    /// A new, empty block.
    pub fn add_block(&mut self) -> Block {
        self.function.ir.blocks.push(ir::Block::default());
        self.function.skeleton.push(Vec::new());
        self.has_ended.push(false);
        Block(self.function.owner, BlockId::new(self.has_ended.len() - 1))
    }

    /// Makes `block` the current one.
    pub fn switch_to(&mut self, block: Block) -> Result<(), Error> {
        self.current = self.block(block)?;
        Ok(())
    }

    /// Applies to the float operations and phis that follow.
    pub fn set_precision(&mut self, precision: Precision) {
        self.permissions = precision.into();
    }

    /// The same, one permission at a time.
    pub fn set_permissions(&mut self, permissions: Permissions) {
        self.permissions = permissions;
    }

    /// A constant, which is available everywhere.
    pub fn constant(&mut self, constant: impl Into<Constant>) -> Value {
        Value(self.function.owner, self.function.ir.constant(constant.into().0))
    }

    /// A value that the host makes from `operands`: a parameter, a load, an atomic.
    /// It keeps its place, even if nothing uses it.
    pub fn opaque(&mut self, ty: Ty, operands: &[Value], promise: Promise) -> Result<Value, Error> {
        self.leaf(FixedKind::Opaque, Source::Opaque, ty, operands, promise)
    }

    /// Like [`opaque`](Self::opaque), but dropped if nothing uses it, as a texture read can be.
    pub fn pure(&mut self, ty: Ty, operands: &[Value], promise: Promise) -> Result<Value, Error> {
        self.leaf(FixedKind::Pure, Source::Opaque, ty, operands, promise)
    }

    /// A [`pure`](Self::pure) value whose range follows from that of `operand`.
    pub fn subgroup(&mut self, kind: Subgroup, operand: Value) -> Result<Value, Error> {
        let (ty, any) = (self.function.ir.ty(self.value(operand)?), Promise::default());
        let (lanes, promise) = match kind {
            Subgroup::BroadcastFirst => (LaneOp::Shuffle, any.uniform()),
            Subgroup::Reduce(op) => (LaneOp::Reduce(op), any.uniform()),
            Subgroup::InclusiveScan(op) => (LaneOp::Reduce(op), any),
            Subgroup::ExclusiveScan(op) => (LaneOp::ExclusiveScan(op), any),
        };
        if let LaneOp::Reduce(op) | LaneOp::ExclusiveScan(op) = lanes
            && !(ty.is_int() && op.associates() && op.accepts(ty, &[ty; 2]))
        {
            return Err(self.refuse(format!("`{op}` cannot combine {ty} across a subgroup")));
        }
        self.leaf(FixedKind::Pure, |uses| Source::Lanes(lanes, uses), ty, &[operand], promise)
    }

    /// An instruction of the host that reads `operands`: a store, an export, a barrier.
    /// It keeps its place. Arithmetic that no instruction of the host needs is dropped.
    pub fn root(&mut self, operands: &[Value]) -> Result<Root, Error> {
        let (at, operands) = (self.here()?, self.values(operands)?);
        let root = Root(self.function.owner, RootId::new(self.roots));
        self.roots += 1;
        self.fix(FixedKind::Root(root), &operands, at);
        Ok(root)
    }

    /// An operation whose operands decide its type. One that may trap, such as a division,
    /// runs only where the current block does.
    pub fn op(&mut self, op: Op, operands: &[Value]) -> Result<Value, Error> {
        self.operation(op, None, operands)
    }

    /// A conversion to `ty`, such as [`Op::ZExt`] or [`Op::Bitcast`].
    pub fn convert(&mut self, op: Op, ty: Ty, operand: Value) -> Result<Value, Error> {
        self.operation(op, Some(ty), &[operand])
    }

    /// A phi at the start of the current block. See [`add_incoming`](Self::add_incoming).
    pub fn phi(&mut self, ty: Ty) -> Value {
        let leaf = Leaf::opaque(ty, Point::start_of(self.current), Bounds::default());
        let (source, flags) = (Source::Phi(Vec::new()), self.permissions.0);
        let phi = self.function.ir.add_leaf(Leaf { source, flags, ..leaf });
        Value(self.function.owner, phi)
    }

    /// Gives `phi` its value for control that comes from `from`. Each predecessor needs one.
    pub fn add_incoming(&mut self, phi: Value, from: Block, value: Value) -> Result<(), Error> {
        let (id, from) = (self.value(phi)?, self.block(from)?);
        let value = self.value_of_type(value, self.function.ir.ty(id))?;
        let ir = &mut self.function.ir;
        let used = UseId::new(ir.uses.len());
        if let Def::Leaf(leaf) = ir[id]
            && let Source::Phi(inputs) = &mut ir.leaves[leaf.index()].source
        {
            inputs.push(used);
            ir.add_use(value, Point::end_of(from), false);
            return Ok(());
        }
        Err(self.refuse(format!("{phi} is not a phi")))
    }

    /// Ends the current block with a jump.
    pub fn jump(&mut self, next: Block) -> Result<(), Error> {
        self.here()?;
        self.end(Exit::Jump(self.target(next)?))
    }

    /// Ends the current block with a choice by a boolean.
    pub fn branch(
        &mut self,
        condition: Value,
        if_true: Block,
        if_false: Block,
    ) -> Result<(), Error> {
        let (at, condition) = (self.here()?, self.value_of_type(condition, Ty::Bool)?);
        let (if_true, if_false) = (self.target(if_true)?, self.target(if_false)?);
        let condition = self.function.ir.add_use(condition, at, true);
        self.end(Exit::Branch { condition, if_true, if_false })
    }

    /// Ends the current block with a choice by the bits of an integer.
    pub fn switch(
        &mut self,
        selector: Value,
        cases: &[(u64, Block)],
        default: Block,
    ) -> Result<(), Error> {
        let (at, id, default) = (self.here()?, self.value(selector)?, self.target(default)?);
        let ty = self.function.ir.ty(id);
        if !ty.is_int() {
            return Err(self.refuse(format!("{selector} is {ty}, and a switch needs an integer")));
        }
        let mut seen = FxHashSet::default();
        let case = |&(label, next): &(u64, Block)| match label {
            _ if label > ty.ones() => Err(self.refuse(format!("case {label} does not fit {ty}"))),
            _ if !seen.insert(label) => Err(self.refuse(format!("case {label} is given twice"))),
            _ => Ok((label, self.target(next)?)),
        };
        let cases = cases.iter().map(case).collect::<Result<_, _>>()?;
        let selector = self.function.ir.add_use(id, at, true);
        self.end(Exit::Switch { selector, default, cases })
    }

    /// Ends the current block by leaving the function. A returned value is a [`root`](Self::root).
    pub fn leave(&mut self) -> Result<(), Error> {
        self.here()?;
        self.end(Exit::Leave)
    }

    /// Checks the whole: every block has ended and can be reached, every loop has one entry,
    /// every phi has its values, and every value is available where it is used.
    pub fn finish(self) -> Result<Function, Error> {
        if let Some(open) = self.has_ended.iter().position(|&has_ended| !has_ended) {
            let open = Block(self.function.owner, BlockId::new(open));
            return Err(validate::mistake(open, "it needs a jump, a branch, a switch or a leave"));
        }
        guarded(|| validate::function(&self.function, &self.reads))?;
        Ok(self.function)
    }

    fn leaf(
        &mut self,
        kind: fn(Value) -> FixedKind,
        source: impl FnOnce(Vec<UseId>) -> Source,
        ty: Ty,
        operands: &[Value],
        promise: Promise,
    ) -> Result<Value, Error> {
        let (at, operands) = (self.here()?, self.values(operands)?);
        let mut bounds = promise.bounds_for(ty).ok_or_else(|| {
            self.refuse(format!("the promise is empty, or does not fit the type {ty}"))
        })?;
        if !operands.is_empty() {
            bounds.uniformity = bounds.uniformity.max(Uniformity::Uniform);
        }
        let first = self.function.ir.uses.len();
        let source = source((first..first + operands.len()).map(UseId::new).collect());
        let after = Point { index: at.index + 1, ..at };
        let leaf = self.function.ir.add_leaf(Leaf { source, ..Leaf::opaque(ty, after, bounds) });
        let value = Value(self.function.owner, leaf);
        self.fix(kind(value), &operands, at);
        Ok(value)
    }

    fn operation(&mut self, op: Op, ty: Option<Ty>, operands: &[Value]) -> Result<Value, Error> {
        let (at, args) = (self.here()?, self.values(operands)?);
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.function.ir.ty(arg)).collect();
        let count = op.operands().len();
        if types.len() != count {
            let plural = if count == 1 { "" } else { "s" };
            let given = types.len();
            return Err(self.refuse(format!("`{op}` takes {count} operand{plural}, not {given}")));
        }
        let ty = ty.or(op.infer(&types));
        let ty = ty.ok_or_else(|| self.refuse(format!("`{op}` needs a type: use `convert`")))?;
        if !op.accepts(ty, &types) {
            let types = types.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(", ");
            return Err(self.refuse(format!("`{op}` cannot make {ty} from {types}")));
        }
        let has_floats = ty.is_float() || types.iter().any(|ty| ty.is_float());
        let flags = if has_floats { self.permissions.0 } else { ir::Flags::INTEGER };
        self.reads.extend(args.iter().map(|&arg| (arg, at)));
        let pin = op.may_trap().then_some(at.block);
        let value = self.function.ir.add(Node { op, ty, flags, pin, args });
        self.function.ir.note_site(value, at);
        Ok(Value(self.function.owner, value))
    }

    fn fix(&mut self, kind: FixedKind, operands: &[ir::Value], at: Point) {
        let Function { ir, skeleton, .. } = &mut self.function;
        let first = ir.uses.len();
        for &operand in operands {
            ir.add_use(operand, at, true);
        }
        ir.blocks[at.block.index()].has_effects = true;
        skeleton[at.block.index()].push(Fixed { kind, operands: first..ir.uses.len() });
    }

    fn end(&mut self, exit: Exit) -> Result<(), Error> {
        self.function.ir.blocks[self.current.index()].exit = exit;
        self.has_ended[self.current.index()] = true;
        Ok(())
    }

    /// The place of the next instruction.
    fn here(&self) -> Result<Point, Error> {
        let index = self.function.skeleton[self.current.index()].len() as u32;
        match self.has_ended[self.current.index()] {
            true => Err(self.refuse("it has ended; switch to another block".into())),
            false => Ok(Point { block: self.current, index }),
        }
    }

    fn owned<T>(&self, owner: Owner, id: T, handle: impl std::fmt::Display) -> Result<T, Error> {
        let id = (owner == self.function.owner).then_some(id);
        id.ok_or_else(|| self.refuse(format!("{handle} belongs to another function")))
    }

    fn value(&self, value: Value) -> Result<ir::Value, Error> {
        self.owned(value.0, value.1, value)
    }

    fn values(&self, values: &[Value]) -> Result<SmallVec<[ir::Value; 4]>, Error> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn value_of_type(&self, value: Value, expected: Ty) -> Result<ir::Value, Error> {
        match self.function.ir.ty(self.value(value)?) {
            ty if ty == expected => Ok(value.1),
            ty => Err(self.refuse(format!("{value} is {ty}, where {expected} is needed"))),
        }
    }

    fn block(&self, block: Block) -> Result<BlockId, Error> {
        self.owned(block.0, block.1, block)
    }

    fn target(&self, block: Block) -> Result<BlockId, Error> {
        let target = Some(self.block(block)?).filter(|block| block.index() != 0);
        target.ok_or_else(|| self.refuse("control cannot return to the entry".into()))
    }

    fn refuse(&self, cause: String) -> Error {
        validate::mistake(self.current_block(), cause)
    }
}
