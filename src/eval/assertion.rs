//! The values behind a failed `assert`. Evaluates nothing again, since that could roll or print.

use super::{Binding, Walker};
use crate::diagnostic::clipped;
use crate::ir::tree::{Expr, Op};
use crate::value::format::{brief, real_text};
use crate::value::{Value, operators};

impl Walker<'_> {
    /// Says what the sides of the first false comparison were. `None` if they were all true.
    pub(super) fn sides_of_failure<'e>(&'e self, condition: &'e Expr) -> Option<Vec<String>> {
        let Op::Compare(comparison) = condition.op else {
            let Op::And = condition.op else { return Some(Vec::new()) };
            return condition.args.iter().find_map(|part| self.sides_of_failure(part));
        };
        // The resolver has left each side that is no variable in a slot, at the end of a block.
        let value = |side: &'e Expr| match side.op {
            Op::Global(global) if let Binding::Value(value) = &self.globals[global] => Some(value),
            Op::Block => self.peek(side.args.last()?),
            _ => self.peek(side).or(self.world.program.value_of(side)),
        };
        let (left, right) = condition.pair();
        let Some(values) = value(left).zip(value(right)) else { return Some(Vec::new()) };
        let note = |(side, value): (&Expr, &Value)| {
            let (source, value) = (clipped(self.world.sources.slice(side.span), 40), legible(value));
            (source != value).then(|| format!("`{source}` is {value}"))
        };
        let is_true = operators::holds(comparison, values.0, values.1).unwrap_or(false);
        (!is_true).then(|| [(left, values.0), (right, values.1)].into_iter().filter_map(note).collect())
    }
}

/// The start of a long fraction would say nothing.
fn legible(value: &Value) -> String {
    match (brief(value), value.as_f64()) {
        (text, Some(number)) if text.len() > 20 && number.is_finite() => format!("about {}", real_text(number)),
        (text, _) => text,
    }
}
