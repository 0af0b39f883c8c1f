//! The values behind a failed `assert` or `check`. Evaluates nothing again, since that could roll or print.

use super::{Binding, Inside, Walker};
use crate::diagnostic::{Result, clipped};
use crate::host::{Check, Event, Verdict};
use crate::ir::tree::{Expr, Op};
use crate::library::nearness::{Simulated, telling_outcome, unrounded};
use crate::syntax::ast::Comparison;
use crate::syntax::lexer;
use crate::syntax::token::Token;
use crate::value::distribution::Distribution;
use crate::value::format::{brief, real_text};
use crate::value::{Value, operators};

/// `near` looks for the source of an estimate among at least this many of the latest simulations.
const SIMULATIONS_KEPT: usize = 500;

type Side<'e> = (&'e Expr, &'e Value);

impl Walker<'_> {
    /// The first false comparison or test, such as `near`, with its sides. `None` if they were all true.
    fn failed_sides<'e>(&'e self, condition: &'e Expr) -> Option<(&'e Op, Vec<Side<'e>>)> {
        // The resolver has left each side that is no variable in a slot, at the end of a block.
        let value = |side: &'e Expr| match side.op {
            Op::Global(global) if let Binding::Value(value) = &self.globals[global] => Some(value),
            Op::Block => self.peek(side.args.last()?),
            _ => self.peek(side).or(self.world.program.value_of(side)),
        };
        let sides = |of: &'e Expr| -> Vec<Side> {
            of.args.iter().take(2).map_while(|side| Some((side, value(side)?))).collect()
        };
        match (&condition.op, &*condition.args) {
            (Op::And, parts) => parts.iter().find_map(|part| self.failed_sides(part)),
            (test @ Op::Compare(comparison), _) => {
                Some((test, sides(condition))).filter(|(_, sides)| match sides[..] {
                    [(_, left), (_, right)] => !operators::holds(*comparison, left, right).unwrap_or(false),
                    _ => true,
                })
            }
            (Op::Block, [Expr { args: test, .. }, _]) if test.len() == 1 && matches!(test[0].op, Op::Builtin(_)) => {
                (value(condition) != Some(&Value::True)).then(|| (&test[0].op, sides(&test[0])))
            }
            (other, _) => Some((other, Vec::new())),
        }
    }

    fn source_of(&self, expr: &Expr) -> String {
        clipped(self.world.sources.slice(expr.span), 40)
    }

    fn side_note(&self, (side, value): Side) -> Option<String> {
        let (source, value) = (self.source_of(side), legible(value));
        (source != value).then(|| format!("`{source}` is {value}"))
    }

    pub(super) fn notes_on_assertion(&self, condition: &Expr) -> Vec<String> {
        self.failed_sides(condition)
            .into_iter()
            .flat_map(|(_, sides)| sides)
            .filter_map(|side| self.side_note(side))
            .collect()
    }

    /// Only the student's side is told, as the other is the answer.
    fn note_on_check(&self, condition: &Expr) -> Option<String> {
        let (test, mut sides) = self.failed_sides(condition)?;
        let asks_for_a_value = *test == Op::Compare(Comparison::Equal)
            || matches!(test, Op::Builtin(it) if matches!(it.name(), "near" | "fits"));
        sides.sort_by_key(|(side, _)| !self.mentions_a_global(side));
        match sides[..] {
            [(side, own), (_, other)] if let Some((own, other)) = own.as_formula().zip(other.as_formula()) => {
                Some(format!("`{}` {}", self.source_of(side), own.difference(other)))
            }
            [(side, own), (_, other)]
                if let Some((own, other)) = own.as_distribution().zip(other.as_distribution()) =>
            {
                if condition.op == Op::Compare(Comparison::Equal) && own.kept().or(other.kept()).is_some() {
                    return Some(
                        "a simulation is only near the truth: use `exact { … }`, or `near(a, b, tolerance)`".into(),
                    );
                }
                Some(format!("`{}` {}", self.source_of(side), difference(own, other)?))
            }
            [(side, own), (_, other)] if asks_for_a_value && let Some(right) = unrounded(own, other) => {
                // Two digits may be a lucky guess, which must not be paid with the answer.
                let is_sure = brief(own).trim_start_matches(['-', '0', '.']).len() > 2
                    && !right.is_real()
                    && brief(&right).len() < 20;
                let exact = if is_sure { format!("`{}`", brief(&right)) } else { "the exact fraction".into() };
                Some(format!(
                    "`{}` is {}: right, but rounded; write {exact}, or the calculation itself",
                    self.source_of(side),
                    brief(own)
                ))
            }
            _ => self.side_note(*sides.first()?),
        }
    }

    fn mentions_a_global(&self, side: &Expr) -> bool {
        let code = self.world.sources.slice(side.span);
        let lexed = lexer::lex(code, 0);
        let mut names = lexed.tokens.iter().zip(&lexed.spans).filter(|(token, _)| **token == Token::Name);
        names.any(|(_, span)| self.world.program.global_names.contains_key(&code[span.range()]))
    }

    /// Adds what only the call's own code can tell.
    pub(super) fn finish_check(&mut self, mut check: Check, call: &Expr) -> Result<()> {
        let condition = call.args.first().filter(|_| call.is_check());
        if check.label.is_empty() {
            check.label = self.label_of(call);
        }
        check.note = condition.filter(|_| check.verdict == Verdict::Wrong).and_then(|it| self.note_on_check(it));
        self.report(Check { span: call.span, ..check })
    }

    /// A check's label if that is written out, and otherwise its condition. Any other code stands for itself.
    pub fn label_of(&self, code: &Expr) -> String {
        let (shown, label) = match &*code.args {
            [condition, label, _hint] if code.is_check() => (condition, self.world.program.value_of(label)),
            [condition, ..] if code.is_check() => (condition, None),
            _ => (code, None),
        };
        label.and_then(Value::as_text).map_or_else(|| clipped(self.world.sources.slice(shown.span), 70), String::from)
    }

    pub fn report(&mut self, check: Check) -> Result<()> {
        self.score.add(check.verdict);
        self.world.host.emit(Event::Check(check))
    }

    pub(super) fn remember_simulation(&mut self, result: &Value) {
        if self.inside != Inside::Nothing {
            return;
        } else if self.simulations.len() == 2 * SIMULATIONS_KEPT {
            self.simulations.drain(..SIMULATIONS_KEPT);
        }
        self.simulations.extend(result.as_distribution().and_then(Simulated::of));
    }
}

fn difference(own: &Distribution, right: &Distribution) -> Option<String> {
    if own.kept().is_some() && right.kept().is_some() {
        return Some("is a simulation that does not match the other".into());
    }
    let (outcome, [weight, due]) = telling_outcome(own, right)?;
    let (outcome, chance, due_chance) = (brief(outcome), own.chance_of(weight).ok()?, right.chance_of(due).ok()?);
    let is_too_often = weight * &right.weights.total > due * &own.weights.total;
    Some(match () {
        _ if weight.is_zero() => format!("never gives {outcome}, but should"),
        _ if due.is_zero() => format!("can give {outcome}, but never should"),
        // One chance would be the whole answer.
        _ if right.weights.entries.len() <= 2 => {
            let wrongly = if is_too_often { "often" } else { "seldom" };
            format!("gives {outcome} with chance {}, which is too {wrongly}", legible(&chance))
        }
        _ => format!("gives {outcome} with chance {}, but should with {}", legible(&chance), legible(&due_chance)),
    })
}

/// The start of a long fraction would say nothing.
fn legible(value: &Value) -> String {
    match (brief(value), value.as_f64()) {
        (text, Some(number)) if text.len() > 20 && number.is_finite() => format!("about {}", real_text(number)),
        (text, _) => text,
    }
}
