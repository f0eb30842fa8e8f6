//! From rules to egg's notation.

use super::Translation;
use super::map::{Map, Toward, variables};
use crate::ir::Ty;
use crate::rules::{Guard, Instance, Kind, Rule};
use crate::sexp::{Datum, datum};

pub fn export(rules: &[&Rule], map: &Map) -> Translation {
    let mut translation = Translation::default();
    for rule in rules {
        match line(rule, map) {
            Ok(line) => {
                translation.text += &(line + "\n");
                translation.count += 1;
            }
            Err(reason) => translation.left_out.push((rule.name.clone(), reason)),
        }
    }
    translation
}

fn line(rule: &Rule, map: &Map) -> Result<String, String> {
    // The notation has one claim for all its lines, so that must follow from the rule's.
    let follows = match map.kind {
        Kind::Real => rule.kind == Kind::Real,
        kind => rule.is_bit_exact() && [kind, Kind::Equality].contains(&rule.kind),
    };
    follows.then_some(()).ok_or("the claim is another")?;
    let instance = instance(rule, map.ty).ok_or("the type is another")?;
    let guards = instance.guards.iter().filter(|guard| !matches!(guard, Guard::Hint(..)));
    let guards = guards.map(|guard| guard.show(|id| instance.show(id)));
    let translate = |term: Datum| map.translate(&untyped(&term), Toward::Theirs, &str::to_owned);
    let condition = guards.reduce(|all, next| datum!("and" all next)).map(translate).transpose()?;
    let (left, right) =
        (translate(instance.show(instance.left))?, translate(instance.show(instance.right))?);
    let bound = variables(&left);
    if bound.len() < instance.variables.len() {
        return Err("a guard brings in a variable".to_owned());
    }
    let is_both_ways = map.kind == Kind::Equality && variables(&right) == bound;
    let arrow = if is_both_ways { "<=>" } else { "=>" };
    let condition = condition.map(|it| format!(" if {}", it.text())).unwrap_or_default();
    Ok(format!("{} {arrow} {}{condition}", left.text(), right.text()))
}

/// The rule at `ty`, or else at 32 bits as far as it has them.
fn instance(rule: &Rule, ty: Option<Ty>) -> Option<Instance> {
    let strays = |instance: &Instance| {
        let fits = |own: Ty| own == Ty::Bool || ty.map_or(own.width() == 32, |ty| own == ty);
        let count =
            |is: &dyn Fn(Ty) -> bool| instance.variables.iter().filter(|it| is(it.ty)).count();
        (count(&|own| !fits(own)), count(&|own| own == Ty::Bool && ty != Some(own)))
    };
    rule.instances().into_iter().min_by_key(strays).filter(|it| ty.is_none() || strays(it).0 == 0)
}

/// Without the types of leaves. A `#` variable becomes an ordinary one, as it is to a prover.
fn untyped(term: &Datum) -> Datum {
    match (term.atom(), term.items().split_first()) {
        (Some(atom), _) => {
            Datum::of(atom.split(':').next().unwrap_or_default().replace('#', "?const_"))
        }
        (_, Some((head, args))) => datum!(head[args.iter().map(untyped)]),
        _ => term.clone(),
    }
}
