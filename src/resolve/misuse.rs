//! Code that can be seen to be wrong before it runs, and the words for it.

use super::Resolver;
use crate::diagnostic::{Diagnostic, clipped, counted, error};
use crate::ir::tree::{Expr, Op, Role, Variable};
use crate::library::{Builtin, Nature, Returns, Takes};
use crate::syntax::ast::{self, Comparison, Modifier, Operator};
use crate::value::{Kind, Value};
use rustc_hash::FxHashSet;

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

impl Resolver<'_> {
    pub(super) fn condition(&mut self, condition: &ast::Syntax) -> Expr {
        self.refuse_lambda_as_condition(condition);
        self.expression(condition)
    }

    pub(super) fn refuse_lambda_as_condition(&mut self, condition: &ast::Syntax) {
        if matches!(condition.kind, ast::SyntaxKind::Lambda(..)) {
            let mistake =
                error("`=>` makes a function, but a condition is needed here").hint("for \"at least\", write `>=`");
            self.reject(mistake, condition.span);
        }
    }

    /// `P(d6!>3)` explodes on 4, 5 and 6, and asks nothing.
    pub(super) fn refuse_explosion_as_question(&mut self, question: &ast::Syntax) {
        if let ast::SyntaxKind::Dice { modifiers, .. } = &question.kind
            && let Some((Modifier::Explode(comparison) | Modifier::Compound(comparison), target)) = modifiers.last()
            && *comparison != Comparison::Equal
        {
            let (notation, sign) = (self.source.slice(question.span), comparison.sign());
            let dice = clipped(notation.rsplit_once(sign).map_or(notation, |(dice, _)| dice), 30);
            let condition = format!("{sign} {}", clipped(self.source.slice(target.span), 20));
            let mistake = error(format!("these dice explode on a face that is {condition}, and give a number"));
            self.reject(mistake.hint(format!("to ask about the total, write `({dice}) {condition}`")), question.span);
        }
    }

    /// Reports `[1..6]` where its items are about to be used.
    pub(super) fn check_items(&mut self, items: &ast::Syntax, report: fn(String) -> Diagnostic) {
        let ast::SyntaxKind::List(parts) = &items.kind else { return };
        let is_range = |part: &&ast::Syntax| matches!(part.kind, ast::SyntaxKind::Binary(Operator::Range, ..));
        let is_among_numbers =
            parts.len() == 1 || parts.iter().any(|part| matches!(part.kind, ast::SyntaxKind::Number));
        if let Some(range) = parts.iter().find(is_range).filter(|_| is_among_numbers) {
            let range = clipped(self.source.slice(range.span), 30);
            let hint = match parts.len() {
                1 => format!("a range is already a list: write `{range}` without the brackets"),
                _ => format!("join it to the rest with `+`, as in `({range}) + [10, 10]`"),
            };
            self.diagnostics
                .push(report(format!("the whole of `{range}` is one item of this list")).at(items.span).hint(hint));
        }
    }

    /// Makes a `while` that could never end fail at its first round.
    pub(super) fn unless_stuck(&mut self, condition: &Expr, body: Expr) -> Expr {
        static STUCK: Builtin = Builtin::internal("while", |_, args| {
            let name = args[0].as_text().unwrap_or_default();
            Err(error(format!("this loop may never end: nothing in it changes `{name}`"))
                .label("once this is true, it stays true")
                .hint(format!("`let` rolls just once; give it a new value inside the loop, as in `{name} = d6`")))
        });
        let is_fixed = |node: &Expr| match node.op {
            Op::Global(global) => self.program.globals[global].role == Role::Variable,
            Op::Builtin(builtin) => builtin.nature == Nature::Pure,
            _ => {
                matches!(node.op, Op::Literal(_) | Op::Constant(_) | Op::Local(_) | Op::Binary(_) | Op::Compare(_))
                    || matches!(node.op, Op::And | Op::Or | Op::Not)
            }
        };
        let tested: FxHashSet<Variable> = condition.nodes().filter_map(Expr::reads).collect();
        let may_leave = |node: &Expr| {
            matches!(node.op, Op::Break | Op::Return | Op::Given | Op::Call)
                || matches!(node.op, Op::Builtin(builtin) if matches!(builtin.nature, Nature::Calls | Nature::Repeats))
                || matches!(node.op, Op::Global(global) if self.program.globals[global].role == Role::Die)
                || matches!(node.op, Op::Builtin(builtin) if builtin.nature == Nature::Outside)
                    && node.returns() != Some(Returns::Plain(Kind::None))
                || node.takes(0) == Some(Takes::Condition)
                || node.writes().any(|variable| tested.contains(&variable))
        };
        let first = condition.nodes().find(|node| node.reads().is_some());
        let Some(first) = first.filter(|_| condition.nodes().all(is_fixed) && !body.nodes().any(may_leave)) else {
            return body;
        };
        let name = self.literal(Value::text(self.source.slice(first.span)), first.span);
        Expr::new(Op::Builtin(&STUCK), [name], condition.span)
    }
}
