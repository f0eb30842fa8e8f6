//! Reads the two sides and the guards of a rule into a [`Pattern`].

use smallvec::SmallVec;

use super::pattern::{Pattern, Shape, Types, literal};
use super::template::Template;
use super::{ExprId, Guard, Hint};
use crate::ir::{Op, Slot, Ty};
use crate::sexp::{Sexp, TextError};

/// The most expressions in one rule, and so its deepest nesting.
pub const MAX_EXPRESSIONS: usize = 128;

/// The parts of a rule, as written.
pub struct Body<'a> {
    pub left: &'a Sexp,
    pub right: &'a Sexp,
    pub lets: &'a [Sexp],
    pub guards: &'a [Sexp],
    pub types: &'a [Sexp],
}

impl Body<'_> {
    /// The guard `(used-bits #u)`. It stands for `(and SIDE #u)` around both sides.
    pub fn used_bits(&self) -> Option<&Sexp> {
        self.guards.iter().find(|guard| matches!(guard.form(), Some(("used-bits", _))))
    }
}

struct Reader<'a> {
    template: &'a Template,
    pattern: Pattern,
    /// Variables, `:let` names and type names.
    names: Vec<(String, ExprId)>,
    /// Whether an unknown variable is a new one.
    binding: bool,
    depth: usize,
}

type Read<T> = Result<T, TextError>;

pub fn read(template: &Template, body: &Body) -> Read<Pattern> {
    let mut reader =
        Reader { template, pattern: Pattern::default(), names: vec![], binding: true, depth: 0 };
    let left = reader.expression(body.left)?;
    // The variables of these guards are new too, and a `:let` may use them.
    let mask = body.used_bits().map(|guard| reader.mask(guard)).transpose()?;
    let left = reader.masked(left, mask, body.left)?;
    for guard in body.guards {
        if let Some(("bound", [_, variable])) = guard.form() {
            reader.new_constant(variable, "a bound")?;
        }
    }
    reader.binding = false;
    body.lets.iter().try_for_each(|binding| reader.definition(binding))?;
    let right = reader.expression(body.right)?;
    let right = reader.masked(right, mask, body.right)?;
    reader.unify(left, right, body.right)?;
    let mut guards = body.guards.iter().filter(|&guard| Some(guard) != body.used_bits());
    guards.try_for_each(|guard| reader.guard(guard))?;
    body.types.iter().try_for_each(|choice| reader.type_choice(choice))?;
    (reader.pattern.left, reader.pattern.right) = (left, right);
    Ok(reader.pattern)
}

fn operands<'a, const N: usize>(form: &Sexp, name: &str, args: &'a [Sexp]) -> Read<&'a [Sexp; N]> {
    args.try_into().map_err(|_| wrong_count(form, name, N, args.len()))
}

fn wrong_count(form: &Sexp, name: &str, expected: usize, found: usize) -> TextError {
    let plural = if expected == 1 { "" } else { "s" };
    form.error(format!("`{name}` takes {expected} operand{plural}, not {found}"))
}

fn fits(any_left: bool, at: &Sexp) -> Read<()> {
    any_left.then_some(()).ok_or_else(|| at.error(format!("no type of `{at}` fits here")))
}

impl Reader<'_> {
    fn named(&self, name: &str) -> Option<ExprId> {
        self.names.iter().find(|(known, _)| known == name).map(|&(_, id)| id)
    }

    fn unify(&mut self, first: ExprId, second: ExprId, at: &Sexp) -> Read<()> {
        fits(self.pattern.unify(first, second), at)
    }

    fn new_constant(&mut self, form: &Sexp, what: &str) -> Read<ExprId> {
        let (known, id) = (self.pattern.shapes.len(), self.expression(form)?);
        match &self.pattern.shapes[id.index()] {
            Shape::Variable(name) if id.index() >= known && name.starts_with('#') => Ok(id),
            _ => Err(form.error(format!("{what} must be a new `#` variable"))),
        }
    }

    fn mask(&mut self, guard: &Sexp) -> Read<ExprId> {
        let [variable] = operands(guard, "used-bits", guard.form().map_or(&[], |form| form.1))?;
        let id = self.new_constant(variable, "the used bits")?;
        fits(self.pattern.restrict(id, Types::of(Slot::Int)), variable).map(|()| id)
    }

    fn masked(&mut self, side: ExprId, mask: Option<ExprId>, at: &Sexp) -> Read<ExprId> {
        mask.map_or(Ok(side), |mask| self.binary(Op::And, side, mask, at))
    }

    fn typed(&mut self, form: &Sexp, slot: Slot) -> Read<ExprId> {
        let id = self.expression(form)?;
        fits(self.pattern.restrict(id, Types::of(slot)), form)?;
        Ok(id)
    }

    /// Two operands of one type.
    fn pair(&mut self, first: &Sexp, second: &Sexp, slot: Slot) -> Read<(ExprId, ExprId)> {
        let ids = (self.typed(first, slot)?, self.typed(second, slot)?);
        self.unify(ids.0, ids.1, second)?;
        Ok(ids)
    }

    fn expression(&mut self, form: &Sexp) -> Read<ExprId> {
        if self.pattern.shapes.len() + self.depth >= MAX_EXPRESSIONS {
            return Err(form.error(format!("a rule has at most {MAX_EXPRESSIONS} expressions")));
        }
        let head = form.atom().or(form.form().map(|(head, _)| head));
        let head = head.ok_or_else(|| form.error("expected an operation's name after `(`"))?;
        let head = self.template.fill(head, form)?;
        let (word, annotation) = match head.split_once(':') {
            Some((word, annotation)) => (word, Some(annotation)),
            None => (&*head, None),
        };
        self.depth += 1;
        let id = match form.form() {
            Some((_, args)) => self.operation(word, args, form)?,
            None => self.leaf(word, form)?,
        };
        self.depth -= 1;
        annotation.map_or(Ok(()), |name| self.annotate(id, name, form))?;
        Ok(id)
    }

    fn leaf(&mut self, word: &str, at: &Sexp) -> Read<ExprId> {
        if !word.starts_with(['?', '#']) {
            let types = Types::such_that(|ty| literal(word, ty).is_some());
            let id = self.pattern.push(Shape::Literal(word.to_owned()), types);
            if !self.pattern.restrict(id, types) {
                return Err(at.error(format!("`{word}` is no literal, `?variable` or `#constant`")));
            }
            return Ok(id);
        }
        match self.named(word) {
            Some(id) => Ok(id),
            None if self.binding => {
                let id = self.pattern.push(Shape::Variable(word.to_owned()), Types::of(Slot::Any));
                self.names.push((word.to_owned(), id));
                Ok(id)
            }
            None => Err(at.error(format!("`{word}` is not on the left side"))),
        }
    }

    fn operation(&mut self, name: &str, args: &[Sexp], form: &Sexp) -> Read<ExprId> {
        if let "width" | "uconvert" | "sconvert" = name {
            let [arg] = operands(form, name, args)?;
            let (shape, slot) = match name {
                "width" => (Shape::Width(self.expression(arg)?), Slot::Fixed(Ty::I32)),
                "uconvert" => (Shape::Resize(Op::ZExt, self.typed(arg, Slot::Int)?), Slot::Int),
                _ => (Shape::Resize(Op::SExt, self.typed(arg, Slot::Int)?), Slot::Int),
            };
            return Ok(self.pattern.push(shape, Types::of(slot)));
        }
        let op = Op::from_name(name);
        let op = op.ok_or_else(|| form.error(format!("`{name}` is not an operation")))?;
        let slots = op.operands();
        if args.len() != slots.len() {
            return Err(wrong_count(form, name, slots.len(), args.len()));
        }
        let ids = args.iter().zip(slots).map(|(arg, &slot)| self.typed(arg, slot));
        let ids: SmallVec<[ExprId; 4]> = ids.collect::<Read<_>>()?;
        let id = self.pattern.push(Shape::Op(op, ids.clone()), Types::of(op.result()));
        for ((&operand, slot), arg) in ids.iter().zip(slots).zip(args) {
            match slot {
                Slot::Same => self.unify(id, operand, arg)?,
                Slot::Fixed(_) => {}
                _ => self.unify(ids[0], operand, arg)?,
            }
        }
        Ok(id)
    }

    /// An operation on two values of one type, for guards that abbreviate others.
    fn binary(&mut self, op: Op, first: ExprId, second: ExprId, at: &Sexp) -> Read<ExprId> {
        let shape = Shape::Op(op, SmallVec::from_slice(&[first, second]));
        let id = self.pattern.push(shape, Types::of(op.result()));
        self.unify(first, second, at)?;
        if op.operands()[0] == Slot::Same {
            self.unify(id, first, at)?;
        }
        Ok(id)
    }

    fn annotate(&mut self, id: ExprId, name: &str, at: &Sexp) -> Read<()> {
        if let Some(ty) = Ty::from_name(name) {
            return fits(self.pattern.restrict(id, Types::of(Slot::Fixed(ty))), at);
        }
        if !name.starts_with(|first: char| first.is_ascii_uppercase()) {
            return Err(at.error(format!("`{name}` is no type, and no type variable such as `T`")));
        }
        match self.named(name) {
            Some(other) => self.unify(id, other, at),
            None => {
                self.names.push((name.to_owned(), id));
                Ok(())
            }
        }
    }

    fn definition(&mut self, binding: &Sexp) -> Read<()> {
        match binding.form() {
            Some((name, [value])) if name.starts_with(['?', '#']) && self.named(name).is_none() => {
                let id = self.expression(value)?;
                self.names.push((name.to_owned(), id));
                Ok(())
            }
            _ => Err(binding.error("expected a new name and its value, like `(#k (not #m))`")),
        }
    }

    fn type_choice(&mut self, choice: &Sexp) -> Read<()> {
        let known = choice.form().and_then(|(name, types)| Some((self.named(name)?, types)));
        let (id, names) = known.ok_or_else(|| {
            choice.error("expected a variable of this rule and its types, like `(T i8 i16)`")
        })?;
        let mut types = Vec::new();
        for name in names {
            let ty = Ty::from_name(&self.template.fill(name.atom().unwrap_or_default(), name)?);
            types.push(ty.ok_or_else(|| name.error(format!("`{name}` is not a type")))?);
        }
        fits(self.pattern.restrict(id, Types::such_that(|ty| types.contains(&ty))), choice)
    }

    fn guard(&mut self, form: &Sexp) -> Read<()> {
        let (head, args) = form.form().unwrap_or(("", &[]));
        let name = &*self.template.fill(head, form)?;
        let only = || operands::<1>(form, name, args).map(|[arg]| arg);
        let two = |reader: &mut Self, slot| {
            let [first, second] = operands(form, name, args)?;
            reader.pair(first, second, slot)
        };
        let guard = match name {
            "defined" => Guard::Defined(self.expression(only()?)?),
            "not-nan" => Guard::NotNan(self.typed(only()?, Slot::Float)?),
            "finite" => Guard::Finite(self.typed(only()?, Slot::Float)?),
            "integral" => Guard::Integral(self.typed(only()?, Slot::Float)?),
            "at-most" => two(self, Slot::Float).map(|(a, b)| Guard::AtMost(a, b))?,
            "never" => two(self, Slot::Any).map(|(a, b)| Guard::Never(a, b))?,
            "bound" => two(self, Slot::Int).map(|(a, b)| Guard::Bound(a, b))?,
            "no-wrap" | "no-signed-wrap" => self.no_wrap(only()?, name != "no-wrap")?,
            "used-bits" => return Err(form.error("a rule names its used bits once")),
            "within" => {
                let [value, low, high] = operands(form, name, args)?;
                let (low, id) = self.pair(low, value, Slot::Float)?;
                self.pattern.guards.push(Guard::AtMost(low, id));
                self.pair(value, high, Slot::Float).map(|(a, b)| Guard::AtMost(a, b))?
            }
            "disjoint" => {
                let (first, second) = two(self, Slot::Int)?;
                self.disjoint(first, second, form)?
            }
            "low-mask" | "power-of-two" => {
                let value = self.typed(only()?, Slot::Int)?;
                let step = if name == "low-mask" { Op::IAdd } else { Op::ISub };
                let one = self.leaf("1", form)?;
                if step == Op::ISub {
                    let positive = self.binary(Op::ULe, one, value, form)?;
                    self.pattern.guards.push(Guard::Holds(positive));
                }
                let neighbour = self.binary(step, value, one, form)?;
                self.disjoint(value, neighbour, form)?
            }
            _ => match Hint::ALL.into_iter().find(|hint| hint.name() == name) {
                Some(hint) => Guard::Hint(hint, self.expression(only()?)?),
                None => Guard::Holds(self.typed(form, Slot::Fixed(Ty::Bool))?),
            },
        };
        self.pattern.guards.push(guard);
        Ok(())
    }

    fn disjoint(&mut self, first: ExprId, second: ExprId, at: &Sexp) -> Read<Guard> {
        let (common, zero) = (self.binary(Op::And, first, second, at)?, self.leaf("0", at)?);
        self.binary(Op::IEq, common, zero, at).map(Guard::Holds)
    }

    fn no_wrap(&mut self, form: &Sexp, signed: bool) -> Read<Guard> {
        let id = self.expression(form)?;
        match &self.pattern.shapes[id.index()] {
            Shape::Op(op @ (Op::IAdd | Op::ISub | Op::IMul | Op::Shl), args) => {
                Ok(Guard::NoWrap { op: *op, signed, args: [args[0], args[1]] })
            }
            _ => Err(form.error("only `iadd`, `isub`, `imul` and `shl` can wrap")),
        }
    }
}
