//! Where the walker hands over to the symbolic engine, and the pieces in which that engine runs code.

use super::{Flow, Jump, Unwind, Walker};
use crate::chance::chooser::{Query, Request};
use crate::diagnostic::Result;
use crate::ir::tree::{Expr, Op, Place};
use crate::library::terms::refuse_as;
use crate::library::{self, Context};
use crate::syntax::ast::{Form, Operator};
use crate::value::term::holds_term;
use crate::value::{Kind, Value, index};

/// How a piece of code ends, if it neither fails nor is rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaving {
    Onwards,
    Break,
    Continue,
    Return,
}

impl Walker<'_> {
    /// Evaluates a statement or a condition with `slots` as the frame, and leaves them as it changed them.
    pub fn step_in(&mut self, slots: &mut [Value], expr: &Expr, is_test: bool) -> Result<(Leaving, Value)> {
        let step = |walker: &mut Self| if is_test { walker.test(expr).map(Value::from) } else { walker.eval(expr) };
        match (self.with_slots(slots, step), std::mem::take(&mut self.jump)) {
            (Ok(value), _) => Ok((Leaving::Onwards, value)),
            (_, Jump::Break) => Ok((Leaving::Break, Value::None)),
            (_, Jump::Continue) => Ok((Leaving::Continue, Value::None)),
            (_, Jump::Return(value)) => Ok((Leaving::Return, value)),
            (_, Jump::Error(failure)) => Err(failure),
        }
    }

    /// Whether the engine must step a loop, because its runs may part.
    #[inline(always)]
    pub(super) fn hands_over(&self, expr: &Expr) -> bool {
        self.chooser.follows_terms() && self.may_part(&self.stack[self.base..], expr)
    }

    #[cold]
    pub fn may_part(&self, slots: &[Value], expr: &Expr) -> bool {
        self.world.program.effects(expr).rolls || expr.slots_read().any(|slot| holds_term(&slots[slot]))
    }

    /// The answer lists how the loop ends, what it returns, and the frame that it leaves.
    #[cold]
    pub(super) fn handed_over(&mut self, expr: &Expr) -> Flow<()> {
        let answer = self.query(Query::Loop(expr.address(), self.stack[self.base..].to_vec()));
        let answer = self.check(answer, expr.span)?;
        let items = self.check(answer.sequence(), expr.span)?;
        expr.slots_written().for_each(|slot| self.stack[self.base + slot] = items.get(2 + slot));
        self.jump = match items.get(0).as_int() {
            Some(leaving) if leaving == Leaving::Break as i64 => Jump::Break,
            Some(leaving) if leaving == Leaving::Continue as i64 => Jump::Continue,
            Some(leaving) if leaving == Leaving::Return as i64 => Jump::Return(items.get(1)),
            _ => return Ok(()),
        };
        Err(Unwind)
    }

    /// The call of a formula, or of a function whose result depends on which way a term falls.
    pub(super) fn symbolic_call(&mut self, function: &Value, arguments: &[Value]) -> Option<Result<Value>> {
        if let Some(formula) = function.as_formula() {
            return Some(library::call_formula(self, formula, arguments));
        }
        let fits = self.functions[function.as_closure()?.0].parameters == arguments.len();
        let has_terms = self.chooser.follows_terms() && arguments.iter().chain([function]).any(holds_term);
        let replay = self.chooser.replaying_calls().filter(|_| fits && has_terms)?;
        Some(replay.answer(|| Request::Call(function.clone(), arguments.to_vec())))
    }

    /// Refuses a term where an operation would look at it.
    #[cold]
    pub(super) fn check_operands(op: &Op, values: &[Value]) -> Result<()> {
        match op {
            Op::Dice(_) => refuse_as("a number of dice or of their sides", values),
            Op::Map => refuse_as("a key of a map", values.iter().step_by(2)),
            Op::Text(_) => refuse_as("put into text", values),
            Op::Index | Op::Slice => refuse_as("a position or a key", &values[1..]),
            Op::Experiment(Form::Trials | Form::Tree) => refuse_as("used by `trials` or `tree`", values),
            _ => Ok(()),
        }
    }

    #[cold]
    pub(super) fn check_store(place: &Place, target: &Value, path: &[&[Value]], value: &Value) -> Result<()> {
        let mut part = target.clone();
        for positions in path {
            refuse_as("a position or a key", *positions)?;
            if part.kind() == Kind::Table {
                refuse_as("put into a table", [value])?;
            }
            part = index::get(&part, positions).unwrap_or_default();
        }
        match place.operator {
            None | Some(Operator::Add | Operator::Subtract) => Ok(()),
            Some(Operator::Multiply) if part.kind() == value.kind() => Ok(()),
            Some(Operator::Divide) if value.as_f64().is_some_and(|divisor| divisor != 0.0) => Ok(()),
            Some(operator) => refuse_as(&format!("used with `{}=` on an item", operator.sign()), [&part, value]),
        }
    }
}
