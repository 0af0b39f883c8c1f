//! Arguments of a kind that the built-in's row does not allow.

use super::Scene;
use crate::diagnostic::{Diagnostic, Level};
use crate::ir::tree::{Expr, Op, Program};
use crate::value::Kind;

impl Scene<'_> {
    /// Only a warning where the call may never be made, so that the rest of the script still runs.
    pub(super) fn wrong_argument(&self, node: &Expr) -> Option<Diagnostic> {
        let Op::Builtin(builtin) = node.op else { return None };
        let mut found = builtin.parameters(node.args.len()).zip(&node.args).find_map(|(parameter, argument)| {
            // An option that is left out is `none`.
            let kind = self.types.of(argument)?.kind();
            let is_wrong = !parameter.takes.accepts(kind) && kind != Kind::None;
            is_wrong.then(|| builtin.wrong_kind(parameter, kind, self.types.value_of(argument)).at(argument.span))
        })?;
        if !surely_reaches(self.program, &self.program.functions.last()?.body, node) {
            found.level = Level::Warning;
        }
        Some(found)
    }
}

fn surely_reaches(program: &Program, from: &Expr, goal: &Expr) -> bool {
    let may_leave = |part: &Expr| part.nodes().any(|node| matches!(node.op, Op::Return | Op::Break | Op::Continue));
    let parts = match from.op {
        Op::If | Op::And | Op::Or | Op::While | Op::For(_) | Op::Repeat => &from.args[..1],
        Op::Experiment(_) => {
            from.args[0].function().map_or(&[][..], |id| std::slice::from_ref(&program.functions[id].body))
        }
        _ => &from.args,
    };
    let holder = parts.iter().position(|part| surely_reaches(program, part, goal));
    std::ptr::eq(from, goal) || holder.is_some_and(|holder| !parts[..holder].iter().any(may_leave))
}
