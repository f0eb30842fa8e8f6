//! A function: a skeleton of blocks, and the pure values that it reads.
//!
//! Values are interned and never removed, so equal expressions are one
//! [`Value`] and operands precede their users. Only phis look forward, through
//! a [`Use`]. An optimization adds values and points the uses at them.

use std::collections::BTreeMap;
use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::skeleton::{Block, Exit, Leaf, LeafId, Source, Use, UseId};
use super::{BlockId, Bounds, Cfg, Const, Flags, Op, Point, Ty, Value, evaluate};

/// For each block, its operations in order, each with the index of the skeleton instruction that it precedes.
pub type Schedule = Vec<Vec<(u32, Value)>>;

/// An operation applied to values.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub ty: Ty,
    pub flags: Flags,
    /// For an operation that may trap: it runs only where this block dominates.
    pub pin: Option<BlockId>,
    pub args: SmallVec<[Value; 4]>,
}

/// A derived clone would take the operands one by one.
impl Clone for Node {
    fn clone(&self) -> Self {
        Self { args: SmallVec::from_slice(&self.args), ..*self }
    }
}

impl Node {
    /// `flags` come from the operations that it stands for, since no default is safe.
    pub fn new(op: Op, ty: Ty, flags: Flags, args: &[Value]) -> Self {
        Self { op, ty, flags, pin: None, args: SmallVec::from_slice(args) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    Const(Const),
    Leaf(LeafId),
    Node(Node),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub blocks: Vec<Block>,
    pub leaves: Vec<Leaf>,
    pub uses: Vec<Use>,
    /// Values that the source computed side by side, as the lanes of one vector.
    pub vectors: Vec<SmallVec<[Value; 4]>>,
    /// Whether its consumer can take phis and uses that the source did not have.
    pub has_open_skeleton: bool,
    defs: Vec<Def>,
    types: Vec<Ty>,
    /// Where the source computed each value, if it did.
    sites: Vec<Option<Point>>,
    /// What each value has been replaced by; itself at first.
    successors: Vec<Value>,
    interned: FxHashMap<Def, Value>,
}

impl Default for Function {
    /// A function of one empty block.
    fn default() -> Self {
        Self {
            blocks: vec![Block::default()],
            leaves: Vec::new(),
            uses: Vec::new(),
            vectors: Vec::new(),
            has_open_skeleton: false,
            defs: Vec::new(),
            types: Vec::new(),
            sites: Vec::new(),
            successors: Vec::new(),
            interned: FxHashMap::default(),
        }
    }
}

impl Function {
    /// Makes room for this many more values.
    pub fn reserve(&mut self, values: usize) {
        self.defs.reserve(values);
        self.interned.reserve(values);
    }

    pub fn value_count(&self) -> usize {
        self.defs.len()
    }

    /// All values, dead ones too, operands first.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.defs.len()).map(Value::new)
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.types[value.index()]
    }

    pub fn as_const(&self, value: Value) -> Option<Const> {
        match self[value] {
            Def::Const(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn as_node(&self, value: Value) -> Option<&Node> {
        match &self[value] {
            Def::Node(node) => Some(node),
            _ => None,
        }
    }

    pub fn as_leaf(&self, value: Value) -> Option<&Leaf> {
        match self[value] {
            Def::Leaf(leaf) => Some(&self.leaves[leaf.index()]),
            _ => None,
        }
    }

    /// The operands of an operation; nothing for other values.
    pub fn args(&self, value: Value) -> &[Value] {
        self.as_node(value).map_or(&[], |node| &node.args)
    }

    /// The operands of `value`, if it is an `op` at full precision.
    pub fn args_of(&self, value: Value, op: Op) -> Option<&[Value]> {
        let node = self.as_node(value).filter(|node| node.op == op && !node.flags.is_relaxed())?;
        Some(&node.args)
    }

    pub fn constant(&mut self, constant: Const) -> Value {
        self.intern(Def::Const(constant), constant.ty)
    }

    pub fn add_leaf(&mut self, leaf: Leaf) -> Value {
        let (id, ty) = (LeafId::new(self.leaves.len()), leaf.ty);
        self.leaves.push(leaf);
        self.intern(Def::Leaf(id), ty)
    }

    /// Adds a phi of these values, each from its predecessor.
    pub fn add_phi(&mut self, block: BlockId, flags: Flags, inputs: &[(BlockId, Value)]) -> Value {
        let uses = inputs.iter().map(|&(from, it)| self.add_use(it, Point::end_of(from), false));
        let source = Source::Phi(uses.collect());
        let (ty, at) = (self.ty(inputs[0].1), Point::start_of(block));
        self.add_leaf(Leaf { ty, at, source, bounds: Bounds::default(), flags })
    }

    /// Makes `block` always go on to `next`.
    pub fn jump(&mut self, block: BlockId, next: BlockId) {
        let exit = std::mem::replace(&mut self.blocks[block.index()].exit, Exit::Jump(next));
        if let Some(used) = exit.condition() {
            self.uses[used.index()].is_root = false;
        }
    }

    /// Adds a well-typed operation, folded if its operands are constants.
    pub fn add(&mut self, mut node: Node) -> Value {
        let constants = || node.args.iter().map_while(|&arg| self.as_const(arg));
        if constants().count() == node.args.len()
            && let Some(result) =
                evaluate(node.op, node.ty, &constants().collect::<SmallVec<[_; 4]>>())
        {
            return self.constant(result);
        }
        // Constants go second, and other operands in order of age.
        let order = |value: Value| (self.as_const(value).is_some(), value);
        if node.op.commutes() && order(node.args[0]) > order(node.args[1]) {
            node.args.swap(0, 1);
        }
        let ty = node.ty;
        self.intern(Def::Node(node), ty)
    }

    pub fn add_use(&mut self, value: Value, at: Point, is_root: bool) -> UseId {
        self.uses.push(Use { value, at, is_root, keeps_bits: false, is_address: false });
        UseId::new(self.uses.len() - 1)
    }

    fn intern(&mut self, def: Def, ty: Ty) -> Value {
        *self.interned.entry(def).or_insert_with_key(|def| {
            let value = Value::new(self.defs.len());
            self.defs.push(def.clone());
            self.types.push(ty);
            self.sites.push(None);
            self.successors.push(value);
            value
        })
    }

    /// Where the source first computed this value, or one that it replaced.
    pub fn site(&self, value: Value) -> Option<Point> {
        self.sites[value.index()]
    }

    pub fn note_site(&mut self, value: Value, at: Point) {
        self.sites[value.index()].get_or_insert(at);
    }

    /// The value that stands where `value` once stood. A hint: the two need not be equal everywhere.
    pub fn successor(&self, value: Value) -> Value {
        self.successors[value.index()]
    }

    /// Makes each value its own successor again.
    pub fn forget_successors(&mut self) {
        self.successors = self.values().collect();
    }

    /// Points every use at `replacement[value]`. Values beyond the table stay.
    pub fn replace(&mut self, replacement: &[Value]) {
        let map =
            |value: &mut Value| *value = replacement.get(value.index()).copied().unwrap_or(*value);
        self.uses.iter_mut().for_each(|used| map(&mut used.value));
        self.successors[..replacement.len()].iter_mut().for_each(map);
        self.vectors.iter_mut().flatten().for_each(map);
        for (old, new) in replacement.iter().enumerate() {
            self.sites[new.index()] = self.sites[new.index()].or(self.sites[old]);
        }
    }

    /// Rebuilds the live values, operands first. `step` gets each old value and its
    /// definition over the new operands, and may return something else to use instead.
    pub fn rewrite(
        &mut self,
        mut step: impl FnMut(&mut Self, Value, &Def) -> Option<Value>,
    ) -> bool {
        let live = self.live_values(&self.cfg());
        let mut replacement: Vec<Value> = self.values().collect();
        let mut changed = false;
        for value in self.values().filter(|value| live[value.index()]) {
            let mut def = self[value].clone();
            if let Def::Node(node) = &mut def {
                node.args.iter_mut().for_each(|arg| *arg = replacement[arg.index()]);
            }
            let new = match (step(self, value, &def), def) {
                (Some(new), _) => new,
                (None, Def::Node(node)) if node.args[..] != *self.args(value) => self.add(node),
                (None, _) => value,
            };
            changed |= new != value;
            replacement[value.index()] = new;
        }
        self.replace(&replacement);
        changed
    }

    pub fn cfg(&self) -> Cfg {
        Cfg::new(&self.blocks.iter().map(|block| block.exit.successors()).collect::<Vec<_>>())
    }

    /// The inputs of `leaf` that control can reach.
    pub fn reachable_inputs<'a>(
        &'a self,
        leaf: &'a Leaf,
        cfg: &'a Cfg,
    ) -> impl Iterator<Item = UseId> + 'a {
        leaf.inputs().iter().copied().filter(move |&input| match leaf.source {
            Source::Phi(_) => {
                let rank = cfg.rank(self[input].at.block);
                cfg.predecessors(leaf.at.block)
                    .binary_search_by_key(&rank, |&from| cfg.rank(from))
                    .is_ok()
            }
            _ => true,
        })
    }

    /// For each value, whether a reachable root depends on it.
    pub fn live_values(&self, cfg: &Cfg) -> Vec<bool> {
        let mut live = vec![false; self.value_count()];
        let roots = self.uses.iter().filter(|used| used.is_root && cfg.is_reachable(used.at.block));
        roots.for_each(|used| live[used.value.index()] = true);
        // A backward scan reads memory in order. Only what it has passed needs the stack.
        let mut stack = Vec::new();
        for scanned in self.values().rev() {
            stack.extend(live[scanned.index()].then_some(scanned));
            while let Some(value) = stack.pop() {
                let mut reach = |read: Value| {
                    if !std::mem::replace(&mut live[read.index()], true) && read > scanned {
                        stack.push(read);
                    }
                };
                self.args(value).iter().copied().for_each(&mut reach);
                if let Some(leaf) = self.as_leaf(value) {
                    self.reachable_inputs(leaf, cfg).for_each(|input| reach(self[input].value));
                }
            }
        }
        live
    }

    /// The live phis of each block that has any.
    pub fn phis_by_block(&self, live: &[bool]) -> BTreeMap<BlockId, Vec<Value>> {
        let mut phis: BTreeMap<BlockId, Vec<Value>> = BTreeMap::new();
        for value in self.values().filter(|value| live[value.index()]) {
            if let Some(Leaf { source: Source::Phi(_), at, .. }) = self.as_leaf(value) {
                phis.entry(at.block).or_default().push(value);
            }
        }
        phis
    }

    /// For each live value, the first point at which it can be computed.
    pub fn earliest_points(&self, cfg: &Cfg, live: &[bool]) -> Vec<Point> {
        let mut earliest = vec![Point::default(); live.len()];
        for value in self.values().filter(|value| live[value.index()]) {
            let own = match &self[value] {
                Def::Const(_) => None,
                Def::Leaf(leaf) => Some(self.leaves[leaf.index()].at),
                Def::Node(node) => node.pin.map(Point::start_of),
            };
            let points = self.args(value).iter().map(|arg| earliest[arg.index()]).chain(own);
            let deepest = points.max_by_key(|point| (cfg.preorder(point.block), point.index));
            earliest[value.index()] = deepest.unwrap_or_default();
        }
        earliest
    }

    /// The reachable roots, and the inputs of live leaves.
    pub fn live_uses(&self, cfg: &Cfg, live: &[bool]) -> Vec<UseId> {
        let is_root = |&id: &UseId| self[id].is_root && cfg.is_reachable(self[id].at.block);
        let leaves = self
            .values()
            .filter(|value| live[value.index()])
            .filter_map(|value| self.as_leaf(value));
        let inputs = leaves.flat_map(|leaf| self.reachable_inputs(leaf, cfg));
        (0..self.uses.len()).map(UseId::new).filter(is_root).chain(inputs).collect()
    }
}

impl Index<Value> for Function {
    type Output = Def;

    fn index(&self, value: Value) -> &Def {
        &self.defs[value.index()]
    }
}

impl Index<UseId> for Function {
    type Output = Use;

    fn index(&self, id: UseId) -> &Use {
        &self.uses[id.index()]
    }
}
