//! A `given` that cannot bear on the result: it rolls for itself, or it comes too late.

use super::Scene;
use crate::diagnostic::{Diagnostic, warning};
use crate::ir::tree::{Expr, Function, Op};
use crate::library::Nature;

impl Scene<'_> {
    /// A condition that reads no variable of its run, and is always met on the way to the result.
    fn lone_given<'e>(&self, body: &'e Expr) -> Option<(&'e Expr, &'e Expr)> {
        let (result, earlier) = body.args.split_last().filter(|_| body.op == Op::Block)?;
        let mut sure = earlier.iter().take_while(|statement| statement.nodes().all(|node| node.op != Op::Return));
        let is_lone = |it: &&Expr| {
            it.op == Op::Given && it.slots_read().next().is_none() && self.program.effects(&it.args[0]).rolls
        };
        Some((sure.find(is_lone)?, result))
    }

    /// In `P { given d6 > 3; d6 == 6 }` the two dice have nothing to do with each other.
    pub(super) fn idle_given(&self, node: &Expr) -> Option<Diagnostic> {
        let Op::Experiment(_) = node.op else { return None };
        let body = &self.program.functions[node.args[0].function()?].body;
        let (given, result) = self.lone_given(body)?;
        let rolls_again = self.program.effects(result).rolls;
        Some(if rolls_again { own_roll(given).related(result.span, "this rolls again") } else { own_roll(given) })
    }

    /// A function may be called in only some runs, which its `given` then weighs. So it must repeat the result's roll.
    pub(super) fn idle_given_in(&self, function: &Function) -> Option<Diagnostic> {
        let (given, _) = self.lone_given(&function.body)?;
        let text = |node: &Expr| self.source.slice(node.span);
        let mut rolls = given.args[0].nodes().filter(|node| self.program.own_effects(node).rolls);
        let others = || function.body.args.iter().filter(|it| it.op != Op::Given).flat_map(Expr::nodes);
        rolls
            .any(|roll| others().any(|other| other.op == roll.op && text(other) == text(roll)))
            .then(|| own_roll(given))
    }
}

fn own_roll(given: &Expr) -> Diagnostic {
    warning("this `given` makes a roll of its own, so it says nothing about the result")
        .at(given.span)
        .hint("name the roll first: `let x = d6; given x > 3; x == 6`")
}

/// After a `return` it is never reached, and after the last value it takes that value's place.
pub fn late_given(statement: &Expr, next: &Expr, is_at_end: bool) -> Option<Diagnostic> {
    let is_value = match statement.op {
        Op::Builtin(builtin) => builtin.nature != Nature::Outside,
        Op::Compare(_) | Op::Binary(_) | Op::And | Op::Or | Op::Not | Op::Index | Op::List | Op::Call => true,
        _ => matches!(statement.op, Op::Local(_) | Op::Global(_) | Op::Roll { .. } | Op::Dice(_) | Op::Coin),
    };
    let effect = if statement.op == Op::Return { "it is never reached" } else { "that result is lost" };
    (next.op == Op::Given && (statement.op == Op::Return || is_value && is_at_end)).then(|| {
        warning(format!("this `given` comes after the result, so {effect}"))
            .at(next.span)
            .related(statement.span, "the result")
            .hint("put the `given` first, and the result last: `let x = d6; given x > 3; x == 6`")
    })
}
