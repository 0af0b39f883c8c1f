//! Runs an entry statement by statement, so that a gap or a broken check costs only what depends on it.

use crate::diagnostic::{Diagnostic, Failure, Result, Span};
use crate::eval::{Binding, Walker};
use crate::host::{Check, Verdict};
use crate::ir::tree::{Expr, Op};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub enum OnError {
    Stop,
    /// The front end is told, and the names that the statement would have set are left without a value.
    GoOn,
}

/// `plan` has the gap that each statement waits for, or is empty.
pub fn run(walker: &mut Walker, statements: &[Expr], plan: &[Option<Span>], on_error: OnError) -> Result<()> {
    // Whether each gap has been named yet.
    let mut gaps = BTreeMap::new();
    for (index, statement) in statements.iter().enumerate() {
        let gap = plan.get(index).copied().flatten();
        let is_named = gap.map(|gap| gaps.entry(gap).or_insert(false));
        if let Op::Define { .. } = statement.op {
            walker.body(statement)?;
            continue;
        }
        if walker.world.sources.use_of(statement.span).is_none() {
            walker.world.host.begin_statement(statement.span);
        }
        match gap.zip(is_named) {
            Some((gap, is_named)) => *is_named |= skip(walker, statement, gap)?,
            None => {
                walker.body(statement).map(drop).or_else(|failure| recover(walker, statement, failure, on_error))?
            }
        }
    }
    for (gap, _) in gaps.into_iter().filter(|(_, is_named)| !is_named) {
        let label = crate::diagnostic::clipped(walker.world.sources.holding(gap).line_at(gap), 70);
        walker.report(Check {
            verdict: Verdict::Skipped,
            label,
            note: waits_for(walker, gap),
            span: gap,
            hint: None,
        })?;
    }
    Ok(())
}

fn waits_for(walker: &Walker, gap: Span) -> Option<String> {
    Some(format!("fill in the `...` on {}", walker.world.sources.place(gap)))
}

fn forget_writes(walker: &mut Walker, statement: &Expr) {
    statement.globals_written().for_each(|global| walker.globals[global] = Binding::Unset);
}

/// Lists what the statement would have shown, and says whether that was anything.
fn skip(walker: &mut Walker, statement: &Expr, gap: Span) -> Result<bool> {
    forget_writes(walker, statement);
    let checks: Vec<&Expr> = statement.nodes().filter(|node| node.is_check()).collect();
    let (verdict, listed) = match () {
        _ if !checks.is_empty() => (Verdict::ToDo, checks),
        _ if statement.op != Op::Show => return Ok(false),
        _ if walker.world.program.reaches_a_check(statement) => (Verdict::ToDo, vec![statement]),
        _ => (Verdict::Skipped, vec![statement]),
    };
    for code in listed {
        let (label, note) = (walker.label_of(code), waits_for(walker, gap));
        walker.report(Check { verdict, label, note, span: code.span, hint: None })?;
    }
    Ok(true)
}

fn recover(walker: &mut Walker, statement: &Expr, failure: Diagnostic, on_error: OnError) -> Result<()> {
    let check = statement.args.first().filter(|shown| statement.op == Op::Show && shown.is_check());
    if on_error == OnError::Stop && (check.is_none() || failure.cause == Failure::Stopped) {
        return Err(failure);
    }
    forget_writes(walker, statement);
    walker.world.host.warn(&failure, walker.world.sources);
    if !walker.world.program.reaches_a_check(statement) {
        return Ok(());
    }
    let code = statement.nodes().find(|node| node.is_check()).unwrap_or(statement);
    let (label, note) = (walker.label_of(code), Some(failure.message.clone()));
    walker.report(Check { verdict: Verdict::Wrong, label, note, span: code.span, hint: None })
}
