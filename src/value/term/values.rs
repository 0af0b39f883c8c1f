//! Terms as values of the language. They exist only while the symbolic engine replays code.

use super::{Atom, Function, Law, Term, fraction, underivable};
use crate::diagnostic::Result;
use crate::syntax::ast::Operator;
use crate::value::density::Density;
use crate::value::number::{Number, NumberStyle};
use crate::value::{Grid, Map, Object, Value, compare};
use dashu_ratio::RBig;

/// The constant that a real stands for, if it is within rounding of a simple multiple of π or of a simple square root.
/// Taken for the fraction that it is, `pi / 2` would give a tangent a mean.
fn constant_behind(real: f64) -> Option<Term> {
    let simple = |near: f64| {
        let [low, high] = [1.0 - 1e-15, 1.0 + 1e-15].map(|factor| RBig::try_from(near * factor).ok());
        let ratio = RBig::simplest_in(low?, high?);
        Some(ratio).filter(|ratio| crate::value::number::bits(ratio) <= 20)
    };
    if !(1e-6..1e6).contains(&real.abs()) || simple(real).is_some() {
        return None;
    }
    let root = || Some(&Term::from(simple(real * real)?).sqrt().ok()? * &fraction(real.signum() as i64, 1));
    simple(real / std::f64::consts::PI).map(|turns| Term::pi_times(&turns)).or_else(root)
}

impl Value {
    #[inline]
    pub fn as_term(&self) -> Option<&Term> {
        let Object::Term { term, .. } = self.object()? else { return None };
        Some(term)
    }

    /// Any number as a term, and whether a real has gone into it.
    pub fn to_term(&self) -> Result<(Term, bool)> {
        Ok(match self.object() {
            Some(Object::Term { term, is_rounded, .. }) => (term.clone(), *is_rounded),
            _ => match self.number()? {
                Number::Real(real) if let Some(constant) = constant_behind(real) => (constant, false),
                number => (number.into_ratio().into(), self.is_real()),
            },
        })
    }

    pub fn from_term(term: Term, is_rounded: bool) -> Result<Value> {
        match term.ratio() {
            Some(ratio) if is_rounded => Value::nearest_real(&ratio),
            Some(ratio) => Value::exact(ratio, NumberStyle::Plain),
            None => Ok(Object::Term { term, is_rounded, is_never_negative: false }.into()),
        }
    }

    pub fn is_never_negative(&self) -> bool {
        match self.object() {
            Some(Object::Term { is_never_negative, .. }) => *is_never_negative,
            _ => self.as_number().is_some() && compare(self, &Value::Int(0)).is_ge(),
        }
    }

    /// A function of a number, whose domain has been checked.
    pub fn changed_term(&self, change: impl FnOnce(&Term) -> Result<Term>) -> Result<Value> {
        let (term, is_rounded) = self.to_term()?;
        term.check_is_number()?;
        Value::from_term(change(&term)?, is_rounded)
    }

    /// Arithmetic with a term, whose domain has been checked.
    #[cold]
    pub(crate) fn combined_as_terms(&self, operator: Operator, other: &Value) -> Result<Value> {
        let ((a, is_rounded), (b, is_other_rounded)) = (self.to_term()?, other.to_term()?);
        if !matches!(operator, Operator::Add | Operator::Subtract) {
            a.check_is_number().and(b.check_is_number())?;
        }
        let result = match operator {
            Operator::Add => &a + &b,
            Operator::Subtract => &a - &b,
            Operator::Multiply => a.times(&b)?,
            Operator::Divide => a.over(&b)?,
            Operator::Power if let Some(power) = b.ratio() => a.raised(&power)?,
            Operator::Power => Function::Exp.of(&b.times(&Function::Ln.of(&a)?)?)?,
            _ => return Err(underivable(format!("`{}` cannot take {}", operator.sign(), (&a * &b).noun()))),
        };
        let mut value = Value::from_term(result, is_rounded || is_other_rounded)?;
        if let Some(Object::Term { is_never_negative, .. }) = value.object_mut() {
            *is_never_negative = match operator {
                Operator::Power => b.ratio().is_some_and(|power| (power * fraction(1, 2)).is_int()),
                Operator::Multiply if a == b => true,
                _ => operator != Operator::Subtract && self.is_never_negative() && other.is_never_negative(),
            };
        }
        Ok(value)
    }
}

impl Term {
    pub fn check_is_number(&self) -> Result<()> {
        if self.has_law(|law| *law == Law::Opaque) {
            return Err(underivable("this loop has endlessly many states"));
        }
        Ok(())
    }

    /// What messages call it.
    pub fn noun(&self) -> &'static str {
        match () {
            _ if self.has_law(|law| matches!(law, Law::Total { .. } | Law::Opaque)) => "a count that has no end",
            _ if self.has_law(|law| *law == Law::Unknown) => "an unknown",
            _ => "a continuous value",
        }
    }

    pub fn between(low: f64, high: f64) -> Term {
        Atom::Between(low.to_bits(), high.to_bits()).term()
    }
}

/// Calls `visit` with each term in a value.
pub fn visit_terms<'v>(value: &'v Value, visit: &mut dyn FnMut(&'v Term)) {
    match value.object() {
        Some(Object::Term { term, .. }) => visit(term),
        Some(Object::List(items) | Object::Grid(Grid { items, .. }) | Object::Closure { captures: items, .. }) => {
            items.iter().for_each(|item| visit_terms(item, visit))
        }
        Some(Object::Map(map)) => map.iter().for_each(|(_, item)| visit_terms(item, visit)),
        Some(Object::Density(density)) => visit_terms(&density.block, visit),
        _ => {}
    }
}

pub fn holds_term(value: &Value) -> bool {
    let mut is_found = false;
    visit_terms(value, &mut |_| is_found = true);
    is_found
}

/// The value with each number that is a term replaced.
pub fn map_terms(value: &Value, change: &mut dyn FnMut(&Term, bool) -> Result<Value>) -> Result<Value> {
    let mut all = |items: &[Value]| items.iter().map(|item| map_terms(item, change)).collect::<Result<Vec<_>>>();
    match value.object().filter(|_| holds_term(value)) {
        Some(Object::Term { term, is_rounded, .. }) => change(term, *is_rounded),
        Some(Object::List(items)) => Value::list(all(items)?),
        Some(Object::Grid(grid)) => Grid::value(all(&grid.items)?, grid.columns),
        Some(Object::Closure { function, captures }) => Value::closure(*function, all(captures)?),
        Some(Object::Map(map)) => {
            let (keys, items): (Vec<_>, Vec<_>) = map.iter().map(|(key, item)| (key.clone(), item.clone())).unzip();
            Map::value(keys.into_iter().zip(all(&items)?))
        }
        Some(Object::Density(density)) => {
            Ok(Density { block: map_terms(&density.block, change)?, ..(**density).clone() }.into())
        }
        _ => Ok(value.clone()),
    }
}
