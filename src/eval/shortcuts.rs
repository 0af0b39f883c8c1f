//! Takes the shortcuts that the resolver found. Each gives `None`, having changed nothing, if it does not apply.

use super::{Binding, Flow, Walker};
use crate::ir::shortcut::{Shortcut, Whole};
use crate::ir::tree::{Expr, Slot, Variable};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Value, index, operators};

impl Walker<'_> {
    #[inline(always)]
    pub(super) fn whole(&mut self, operand: &Whole) -> Option<i64> {
        match *operand {
            Whole::Local(slot) => self.stack.get(self.base + slot as Slot)?.as_int(),
            Whole::Literal(number) => Some(number.into()),
            Whole::Die { plus, sides } => Some(self.chooser.quick_dice(1, sides)? + plus as i64),
            _ => self.distant_whole(operand),
        }
    }

    #[inline(never)]
    fn distant_whole(&mut self, operand: &Whole) -> Option<i64> {
        let local = |slot: u32| self.stack.get(self.base + slot as Slot);
        let operand = match *operand {
            Whole::Length(slot) => return local(slot)?.length().map(|length| length as i64),
            Whole::Item { position, slot } => {
                return index::quick_get(local(slot)?, &Value::Int(position.into()))?.as_int();
            }
            Whole::Global(global) => match self.globals[global as usize] {
                Binding::Value(ref value) => return value.as_int(),
                Binding::Die(die) if let Shortcut::Is(body) = &self.functions[die].body.shortcut => body,
                _ => return None,
            },
            _ => operand,
        };
        match *operand {
            Whole::Die { plus, sides } => Some(self.chooser.quick_dice(1, sides)? + plus as i64),
            Whole::Dice { count, plus, sides } => Some(self.chooser.quick_dice(count.into(), sides)? + plus as i64),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn quick_test(&mut self, expr: &Expr) -> Option<Flow<bool>> {
        let Shortcut::Compare(comparison, left, right) = &expr.shortcut else { return None };
        let left = self.whole(left)?;
        Some(match self.whole(right) {
            Some(right) => Ok(comparison.accepts(left.cmp(&right))),
            None => self.finish_comparing(*comparison, left, expr),
        })
    }

    /// The left side may have rolled, so it must not be evaluated again.
    #[inline(never)]
    fn finish_comparing(&mut self, comparison: Comparison, left: i64, expr: &Expr) -> Flow<bool> {
        let right = self.eval(expr.pair().1)?;
        self.slow_compare(comparison, Value::Int(left), right, expr.span)
    }

    #[inline(always)]
    pub(super) fn quick_run(&mut self, expr: &Expr) -> Option<Flow<()>> {
        match &expr.shortcut {
            Shortcut::Set(slot, value) => {
                self.stack[self.base + *slot as Slot] = Value::Int(self.whole(value)?);
                Some(Ok(()))
            }
            Shortcut::Add(slot, right) => self.quick_update(*slot, Operator::Add, right, expr),
            Shortcut::Subtract(slot, right) => self.quick_update(*slot, Operator::Subtract, right, expr),
            _ => None,
        }
    }

    #[inline(always)]
    fn quick_update(&mut self, slot: u32, operator: Operator, right: &Whole, expr: &Expr) -> Option<Flow<()>> {
        let right = self.whole(right)?;
        if let Value::Int(total) = &mut self.stack[self.base + slot as Slot]
            && let Some(result) = operators::whole(operator, *total, right)
        {
            *total = result;
            return Some(Ok(()));
        }
        Some(self.slow_update(Variable::Local(slot), operator, Value::Int(right), expr.span))
    }
}
