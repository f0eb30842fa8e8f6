//! One rule: its name and kind, read at once, and its body, read when first needed.

use std::sync::{Arc, OnceLock};

use super::body::{self, Body};
use super::pattern::{Pattern, Shape};
use super::template::Template;
use super::{Expr, Guard, Instance};
use crate::ir::{Flags, Op, Slot, Ty, index_type};
use crate::sexp::{Sexp, TextError};

index_type! {
    /// A rule of one set.
    RuleId
}

/// The most choices of types that one rule may need tried.
const MAX_TYPE_CHOICES: usize = 4096;

/// What a rule claims, wherever its guards hold.
///
/// An expression's *results* are the values that it can have when each `fmin`,
/// `fmax`, `fclamp` and `fsat` may return either operand for a NaN. Any NaN equals any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The sides are defined in the same places. There they are equal under the
    /// evaluator, and have the same set of results.
    Equality,
    /// Wherever the left side is defined the right side is too, the two are equal under the
    /// evaluator, and each result of the right side is a result of the left.
    OneWay,
    /// The sides are equal over the real numbers, wherever the left side is a real number.
    Real,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    /// The stem of its file's name.
    pub family: Arc<str>,
    pub kind: Kind,
    /// The permissions that every matched operation must have.
    /// With `NSZ` it claims nothing about the sign of a zero result.
    pub needs: Flags,
    /// It is bit-exact, reads no facts, and runs in the algebra round too.
    pub structural: bool,
    /// It is real, yet safe on 16-bit and relaxed floats.
    pub any_precision: bool,
    /// Both sides are masked by a constant, which may also stand for the bits that users read.
    pub masks_used_bits: bool,
    /// The outermost operation of the left side.
    pub root: Op,
    template: Template,
    pattern: OnceLock<Result<Pattern, TextError>>,
}

/// A rule's form, split at its options.
struct Sections<'a> {
    name: &'a Sexp,
    body: Body<'a>,
    needs: Option<&'a [Sexp]>,
    switches: Vec<&'a str>,
}

impl<'a> Sections<'a> {
    fn of(form: &'a Sexp) -> Result<Self, TextError> {
        let Some((_, [name, left, right, options @ ..])) = form.form() else {
            return Err(form.error("expected `(rule NAME LEFT RIGHT ...)`"));
        };
        let body = Body { left, right, lets: &[], guards: &[], types: &[] };
        let mut sections = Self { name, body, needs: None, switches: Vec::new() };
        let is_option = |item: &Sexp| item.atom().is_some_and(|word| word.starts_with(':'));
        for section in options.chunk_by(|_, next| !is_option(next)) {
            let (option, items) = (&section[0], &section[1..]);
            let word = option.atom().unwrap_or_default();
            if sections.switches.contains(&word) {
                return Err(option.error(format!("`{word}` is given twice")));
            }
            sections.switches.push(word);
            match (word, items) {
                (":if", _) => sections.body.guards = items,
                (":let", _) => sections.body.lets = items,
                (":types", _) => sections.body.types = items,
                (":needs", _) => sections.needs = Some(items),
                (":one-way" | ":real" | ":structural" | ":any-precision", []) => {}
                _ => {
                    return Err(option.error(
                        "expected :if, :let, :types or :needs and its items, \
                         or :one-way, :real, :structural or :any-precision alone",
                    ));
                }
            }
        }
        Ok(sections)
    }
}

fn permissions(names: &[Sexp]) -> Result<Flags, TextError> {
    names.iter().try_fold(Flags::NONE, |flags, name| {
        let known = Flags::NAMED.into_iter().find(|named| name.atom() == Some(named.1));
        let expected = "expected nnan, ninf, nsz, recip, contract, reassoc, transform or relaxed";
        Ok(flags | known.ok_or_else(|| name.error(expected))?.0)
    })
}

/// Settles the guards that depend on types alone.
fn without_literal_guards(mut instance: Instance) -> Option<Instance> {
    let literal = |guard: &Guard| match *guard {
        Guard::Holds(id) => instance.evaluate_from(id, |_| None).map(|value| value.bits != 0),
        _ => None,
    };
    if instance.guards.iter().any(|guard| literal(guard) == Some(false)) {
        return None;
    }
    instance.guards = instance.guards.iter().copied().filter(|g| literal(g).is_none()).collect();
    Some(instance)
}

impl Rule {
    pub(super) fn new(family: Arc<str>, template: Template) -> Result<Self, TextError> {
        let form = &*template.form;
        let sections = Sections::of(form)?;
        let has = |switch| sections.switches.contains(&switch);
        let kind = match (has(":one-way"), has(":real")) {
            (false, false) => Kind::Equality,
            (true, false) => Kind::OneWay,
            (false, true) => Kind::Real,
            (true, true) => return Err(form.error("a rule is :one-way or :real, not both")),
        };
        let usual = if kind == Kind::Real { Flags::FAST } else { Flags::NONE };
        let name = sections.name.atom().ok_or_else(|| sections.name.error("expected a name"))?;
        let left = sections.body.left;
        let head = template.fill(left.form().map_or("", |(head, _)| head), left)?;
        let root = head.split(':').next().and_then(Op::from_name);
        let root = root.ok_or_else(|| match &*head {
            "" | "width" | "uconvert" | "sconvert" => {
                left.error("the left side must be an operation")
            }
            name => left.error(format!("`{name}` is not an operation")),
        })?;
        let masks_used_bits = sections.body.used_bits().is_some();
        Ok(Self {
            name: template.fill(name, sections.name)?.into_owned(),
            family,
            kind,
            needs: sections.needs.map_or(Ok(usual), permissions)?,
            structural: has(":structural"),
            any_precision: has(":any-precision"),
            masks_used_bits,
            root: if masks_used_bits { Op::And } else { root },
            pattern: OnceLock::new(),
            template,
        })
    }

    fn pattern(&self) -> Result<&Pattern, &TextError> {
        let read = || body::read(&self.template, &Sections::of(&self.template.form)?.body);
        self.pattern.get_or_init(read).as_ref()
    }

    pub(super) fn error(&self, message: impl Into<String>) -> TextError {
        self.template.form.error(message)
    }

    /// Reads the body, and checks everything about it but its truth.
    pub(super) fn check(&self) -> Result<(), TextError> {
        let pattern = self.pattern().map_err(Clone::clone)?;
        let fail = |problem: &str| Err(self.error(format!("rule `{}` {problem}", self.name)));
        if pattern.choices() > MAX_TYPE_CHOICES {
            return fail("leaves too many types open; name some, like `?x:i32`");
        }
        let typings = pattern.typings(None);
        let mut lefts: Vec<&[Ty]> =
            typings.iter().map(|all| &all[..=pattern.left.index()]).collect();
        lefts.sort_unstable();
        if lefts.is_empty() {
            return fail("fits no choice of types");
        }
        if lefts.windows(2).any(|pair| pair[0] == pair[1]) {
            return fail("has a type that its left side does not settle; name it, like `1:i32`");
        }
        for instance in typings.iter().map(|typing| pattern.instantiate(typing)) {
            let computed = instance.computed();
            if computed[instance.left.index()] || !matches!(instance[instance.left], Expr::Op(..)) {
                return fail("has no `?` variable on its left side, so folding does its work");
            }
            let reads_facts = |guard: &Guard| {
                !matches!(guard, Guard::Hint(..))
                    && guard.operands().iter().any(|id| !computed[id.index()])
            };
            if self.structural && instance.guards.iter().any(reads_facts) {
                return fail("is :structural, so its guards may read only constants");
            }
        }
        Ok(())
    }

    /// Whether it keeps every bit, the sign of a zero included.
    pub fn is_bit_exact(&self) -> bool {
        self.kind != Kind::Real && !self.needs.contains(Flags::NSZ)
    }

    /// The rule at each choice of types.
    pub fn instances(&self) -> Vec<Instance> {
        self.instances_for(None)
    }

    /// The instances whose root has this [`Rule::dispatch_type`], or all.
    pub fn instances_for(&self, dispatch_type: Option<Ty>) -> Vec<Instance> {
        let Ok(pattern) = self.pattern() else { return Vec::new() };
        let Shape::Op(op, args) = &pattern.shapes[pattern.left.index()] else { return Vec::new() };
        let typed = Self::dispatch_type(*op, pattern.left, args[0]);
        let typings = pattern.typings(dispatch_type.map(|ty| (typed, ty)));
        let instances = typings.iter().map(|typing| pattern.instantiate(typing));
        instances.filter_map(without_literal_guards).collect()
    }

    /// The type that best tells uses of `op` apart: the result's, or a comparison's operand's.
    pub fn dispatch_type<T>(op: Op, result: T, first_operand: T) -> T {
        if op.result() == Slot::Fixed(Ty::Bool) { first_operand } else { result }
    }

    /// The guards as written.
    pub fn guards(&self) -> Vec<String> {
        let guards = Sections::of(&self.template.form).map_or(&[][..], |all| all.body.guards);
        guards.iter().map(|guard| self.template.show(guard)).collect()
    }
}

/// Prints a `rule` form that reads back to this rule.
impl std::fmt::Display for Rule {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.template.show(&self.template.form))
    }
}
