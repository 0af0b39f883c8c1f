//! A function as the exact engine runs it: every roll and every jump is a step of its own.

use super::need::Need;
use crate::diagnostic::Span;
use crate::ir::tree::{Expr, Op, Slot};

#[derive(Clone)]
pub struct Step {
    pub action: Action,
    /// Filled in by `liveness`.
    pub marks: Marks,
}

#[derive(Clone, Default)]
pub struct Marks {
    /// Whether nothing needs what the step does.
    pub is_skipped: bool,
    /// How the value that it stores or returns will be read.
    pub need: Need,
    /// The slots that nothing reads afterwards. Clearing them is what lets states merge.
    pub dead: Vec<Slot>,
    /// For a roll whose faces are mere labels, the slots that hold the earlier ones. Filled in by `lower`.
    pub labels: Vec<Slot>,
}

/// No expression here jumps, and only that of `Roll` rolls, and then not in its arguments.
#[derive(Clone)]
pub enum Action {
    Run(Expr),
    Roll { target: Slot, roll: Expr },
    If { condition: Expr, then: Vec<Step>, otherwise: Vec<Step> },
    Loop(Box<Loop>),
    Break,
    Continue,
    Return(Expr),
}

/// Goes round until a `Break`.
#[derive(Clone)]
pub struct Loop {
    pub body: Vec<Step>,
    /// Where `Continue` goes: the test of an `until`.
    pub tail: Vec<Step>,
    /// Whether a counter ends it, so that no state can recur.
    pub is_counted: bool,
    /// The word that opens it: pointing at the whole loop would bury a report in its lines.
    pub span: Span,
    /// Slots that it only ever makes grow or shrink, and that so have no say in where it goes.
    pub tallies: Vec<Slot>,
    /// The tallies that it only adds to and subtracts from, and never returns.
    pub counters: Vec<Slot>,
    /// Filled in by `liveness`.
    pub dead_at_start: Vec<Slot>,
}

impl Loop {
    pub fn new(body: Vec<Step>, tail: Vec<Step>, is_counted: bool, span: Span) -> Loop {
        let (tallies, counters) = tallies(&[&body, &tail]);
        Loop { body, tail, is_counted, span, tallies, counters, dead_at_start: Vec::new() }
    }
}

impl From<Action> for Step {
    fn from(action: Action) -> Step {
        Step { action, marks: Marks::default() }
    }
}

impl Step {
    /// The slot that the step gives a whole new value.
    pub fn target(&self) -> Option<Slot> {
        match &self.action {
            Action::Roll { target, .. } => Some(*target),
            Action::Run(Expr { op: Op::Set(variable) | Op::Update(variable, _), .. }) => variable.slot(),
            _ => None,
        }
    }
}

/// The slots that the steps update by adding or by doubling and the like, and read for nothing else but a result.
/// Also gives the counters among them.
fn tallies(steps: &[&[Step]]) -> (Vec<Slot>, Vec<Slot>) {
    use crate::syntax::ast::Operator::{Add, Multiply, Subtract};
    use crate::value::Value;
    let (mut grown, mut used, mut not_counters) = (Vec::new(), Vec::new(), Vec::new());
    let mut waiting: Vec<&Step> = steps.iter().copied().flatten().collect();
    while let Some(step) = waiting.pop() {
        match &step.action {
            Action::Run(Expr { op: Op::Update(variable, operator @ (Add | Subtract | Multiply)), args, .. })
                if *operator != Multiply || matches!(args[0].op, Op::Literal(Value::Int(2..)) | Op::Constant(_)) =>
            {
                grown.extend(variable.slot());
                not_counters.extend(variable.slot().filter(|_| *operator == Multiply));
                used.extend(args[0].slots_read());
            }
            Action::Run(expr) => used.extend(expr.slots_read().chain(expr.slots_written())),
            Action::Roll { target, roll } => used.extend(roll.slots_read().chain([*target])),
            Action::If { condition, then, otherwise } => {
                used.extend(condition.slots_read());
                waiting.extend(then.iter().chain(otherwise));
            }
            Action::Loop(inner) => waiting.extend(inner.body.iter().chain(&inner.tail)),
            Action::Return(value) => not_counters.extend(value.slots_read()),
            Action::Break | Action::Continue => {}
        }
    }
    grown.sort_unstable();
    grown.dedup();
    grown.retain(|slot| !used.contains(slot));
    (grown.clone(), grown.into_iter().filter(|slot| !not_counters.contains(slot)).collect())
}
