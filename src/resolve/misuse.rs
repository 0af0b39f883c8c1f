//! Code that can be seen to be wrong before it runs, and the words for it.

use super::Resolver;
use super::program::{Expr, Op};
use crate::diagnostic::{Diagnostic, clipped, counted, error};
use crate::syntax::ast::{self, Comparison};
use crate::value::{Kind, format};

pub fn wrong_count(function: &str, parameters: usize, given: usize) -> Diagnostic {
    error(format!("{function} takes {}, but is given {given}", counted(parameters, "argument")))
}

pub fn given_outside_experiment() -> Diagnostic {
    error("`given` only has a meaning inside an experiment")
        .hint("write `P { let x = d6; given x > 2; x == 6 }`, or use `exact { … }` or `trials 1000 { … }`")
}

pub fn outer_assignment(name: &str, is_in_experiment: bool) -> Diagnostic {
    if is_in_experiment {
        error(format!("an experiment cannot change `{name}`, which is declared outside it"))
            .hint("let the block's last line be the result, and ask for it afterwards: `prob(trials 1000 { d6 == 6 })`")
            .hint("to keep a tally yourself, use a plain loop: `repeat 1000 { … }`")
    } else {
        error(format!("a function cannot change `{name}`, which is declared outside it"))
            .hint(format!("return the new value and store it at the call, `{name} = f({name})`, or use `let` for a variable of its own"))
    }
}

/// The kind of a roll, where its form alone settles that.
fn rolled_kind(expr: &Expr) -> Option<Kind> {
    match (&expr.op, expr.builtin_name()) {
        (Op::Roll { .. } | Op::Dice(_), _) => Some(Kind::Number),
        (Op::Coin, _) | (_, Some("flips" | "race" | "flip_until")) => Some(Kind::Coins),
        (_, Some("rolls" | "draw" | "shuffle")) => Some(Kind::List),
        (_, Some("chance")) => Some(Kind::Boolean),
        _ => None,
    }
}

impl Resolver<'_> {
    pub(super) fn condition(&mut self, condition: &ast::Expr) -> Expr {
        self.refuse_lambda_as_condition(condition);
        self.expression(condition)
    }

    pub(super) fn refuse_lambda_as_condition(&mut self, condition: &ast::Expr) {
        if matches!(condition.kind, ast::Kind::Lambda(..)) {
            let mistake =
                error("`=>` makes a function, but a condition is needed here").hint("for \"at least\", write `>=`");
            self.reject(mistake, condition.span);
        }
    }

    pub(super) fn check_comparison(&mut self, comparison: Comparison, left: &Expr, right: &Expr) {
        if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            return;
        }
        for (roll, other) in [(left, right), (right, left)] {
            self.check_suit(roll, other);
            let (Some(kind), Some(value)) = (rolled_kind(roll), self.program.value_of(other)) else { continue };
            let source = clipped(self.source.slice(roll.span), 40);
            let hint = match kind {
                _ if kind == value.kind() => continue,
                Kind::Coins if value.kind() == Kind::Number => {
                    format!("a coin is `H` or `T`; the number of heads is `count({source}, H)`")
                }
                Kind::Coins => "write coins without quotes or brackets: `H`, `T`, `HHT`".into(),
                Kind::List => format!("for the total write `sum({source})`; to look for an item, `x in {source}`"),
                Kind::Number if value.kind() == Kind::List => {
                    format!("to test for any of several, write `{source} in […]`")
                }
                Kind::Number => "write a number, without quotes".into(),
                _ => format!("`{source}` is already a condition"),
            };
            let message =
                format!("`{source}` gives {}, so it can never equal {}", kind.name(), format::described(value));
            self.reject(error(message).hint(hint), left.span.to(right.span));
        }
    }

    /// `suit(c) == "heart"` would be false for every card.
    fn check_suit(&mut self, left: &Expr, right: &Expr) {
        use crate::value::card::SUITS;
        let text = self.program.value_of(right).and_then(|value| value.as_text());
        if left.builtin_name() == Some("suit") && text.is_some_and(|text| !SUITS.contains(&text)) {
            self.reject(
                error("there is no such suit").hint(format!("the suits are \"{}\"", SUITS.join("\", \""))),
                right.span,
            );
        }
    }
}
