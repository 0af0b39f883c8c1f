//! Numbers that are nearly what they should be: reals tested for equality, and probabilities that miss 1.

use super::Scene;
use crate::diagnostic::{Diagnostic, warning};
use crate::ir::tree::{Expr, Op};
use crate::ir::types::{Real, Type};
use crate::library::Nature;
use crate::syntax::ast::Comparison;
use crate::value::format::brief;
use crate::value::{Kind, Object, Value, equal, operators};

impl Scene<'_> {
    pub(super) fn equal_reals(&self, node: &Expr) -> Option<Diagnostic> {
        let found = match (&node.op, &*node.args) {
            (Op::Compare(Comparison::Equal | Comparison::NotEqual), [left, right]) => {
                self.real_against(left, right).or_else(|| self.real_against(right, left))
            }
            (Op::Compare(Comparison::In | Comparison::NotIn), [item, items]) => {
                let is_drawn = self.types.of(item) == Some(Type::Real(Real::Drawn));
                (is_drawn && self.types.value_of(items).is_some()).then(|| never_exactly(&self.text(item)))
            }
            _ => None,
        };
        found.map(|found| found.at(node.span))
    }

    fn real_against(&self, real: &Expr, other: &Expr) -> Option<Diagnostic> {
        let Type::Real(origin) = self.types.of(real)? else { return None };
        let (known, constant) = (self.types.value_of(real), self.types.value_of(other));
        let (left, right) = (self.text(real), self.text(other));
        let is_suspect = match (known.zip(constant), origin) {
            (Some((a, b)), _) => {
                let (x, y) = (a.to_f64().ok()?, b.to_f64().ok()?);
                !equal(a, b) && (x - y).abs() <= 1e-9 * x.abs().max(1.0)
            }
            // Another variable may be a copy of this one, such as the largest of several.
            (_, Real::Drawn) => {
                return (constant.is_some() || self.program.effects(other).rolls).then(|| never_exactly(&left));
            }
            (_, Real::Root) => false,
            // A simulation does give exactly 0 or 1 for what never or always happens.
            (_, Real::Estimate) if matches!(constant, Some(Value::Int(0 | 1))) => false,
            (_, Real::Estimate) => {
                return Some(
                    warning("a simulation gives an approximate figure, which is seldom exactly equal to another")
                        .hint(format!("ask whether they are near: `abs({left} - {right}) < 0.01`")),
                );
            }
            // A test for a whole number, against its own rounding, is sound where the arithmetic is exact.
            (_, Real::Rounded) => {
                !matches!(other.op, Op::Builtin(_)) || matches!(self.types.of(other), Some(Type::Real(_)))
            }
        };
        is_suspect.then(|| {
            warning("a real is rounded in its last digit, so numbers that should be equal may not be")
                .hint(format!("ask whether they are near: `abs({left} - ({right})) < 1e-9`"))
        })
    }

    /// `choose([1: 0.5, 2: 0.4])` scales the weights, where one was left out or mistyped.
    pub(super) fn weights_beside_one(&self, node: &Expr) -> Option<Diagnostic> {
        let source = match &node.op {
            Op::Builtin(builtin) if builtin.nature == Nature::Rolls => node.args.first()?,
            Op::Dice(_) => &node.args[1],
            _ => return None,
        };
        let Object::Map(map) = self.types.value_of(source)?.object()? else { return None };
        let weights = || map.iter().map(|(_, weight)| weight);
        let is_probability = |weight: &Value| weight.kind() == Kind::Number && weight.to_f64().is_ok_and(|p| p < 1.0);
        // Thirds written as 0.33 scale to just what was meant.
        let are_alike = weights().all(|weight| weights().next().is_some_and(|first| equal(first, weight)));
        if map.len() > 1_000 || are_alike || !weights().all(is_probability) {
            return None;
        }
        let total = weights().try_fold(Value::Int(0), |total, weight| operators::add(&total, weight)).ok()?;
        (1e-9..=0.3).contains(&(total.to_f64().ok()? - 1.0).abs()).then(|| {
            warning(format!("these weights total {}, and not 1, so each is scaled to fit", brief(&total)))
                .at(source.span)
                .hint("if they are probabilities, one is missing or mistyped; if they are shares, write whole numbers")
        })
    }
}

pub fn never_exactly(real: &str) -> Diagnostic {
    warning(format!("`{real}` is drawn from a continuous range, and is never exactly a given number"))
        .hint("for whole numbers roll a die, such as `d6`; otherwise ask for a stretch, as in `2 <= x < 3`")
}
