//! The commonest small shapes of code, decoded once, so that the walker can go straight to a whole number.
//! A shortcut never changes what a node means: where a value is of another kind, the walker takes the long way.

use super::tree::{Expr, Op, Variable};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;

/// An operand that is likely to be a small whole number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Whole {
    Literal(i32),
    Local(u32),
    Global(u32),
    /// `d20 + 5`
    Die {
        plus: i16,
        sides: u32,
    },
    /// `2d6 + 3`
    Dice {
        count: u8,
        plus: i16,
        sides: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Shortcut {
    None,
    /// The node is this operand.
    Is(Whole),
    /// `x = …`, for the local in this slot.
    Set(u32, Whole),
    /// `x += …`
    Add(u32, Whole),
    /// `x -= …`
    Subtract(u32, Whole),
    /// Never `in`.
    Compare(Comparison, Whole, Whole),
}

impl Shortcut {
    pub fn of(op: &Op, args: &[Expr]) -> Shortcut {
        Self::find(op, args).unwrap_or(Shortcut::None)
    }

    fn find(op: &Op, args: &[Expr]) -> Option<Shortcut> {
        let arg = |index: usize| if let Shortcut::Is(whole) = args[index].shortcut { Some(whole) } else { None };
        Some(match *op {
            Op::Literal(Value::Int(number)) => Shortcut::Is(Whole::Literal(number.try_into().ok()?)),
            Op::Local(slot) => Shortcut::Is(Whole::Local(slot as u32)),
            Op::Global(global) => Shortcut::Is(Whole::Global(global as u32)),
            Op::Roll { count: 1, sides } => Shortcut::Is(Whole::Die { plus: 0, sides }),
            Op::Roll { count, sides } => Shortcut::Is(Whole::Dice { count: count.try_into().ok()?, plus: 0, sides }),
            Op::Binary(Operator::Add) => Shortcut::Is(arg(0)?.shifted(1, arg(1)?)?),
            Op::Binary(Operator::Subtract) => Shortcut::Is(arg(0)?.shifted(-1, arg(1)?)?),
            Op::Set(Variable::Local(slot)) => Shortcut::Set(slot, arg(0)?),
            Op::Update(Variable::Local(slot), Operator::Add) => Shortcut::Add(slot, arg(0)?),
            Op::Update(Variable::Local(slot), Operator::Subtract) => Shortcut::Subtract(slot, arg(0)?),
            Op::Compare(Comparison::In | Comparison::NotIn) => return None,
            Op::Compare(comparison) => Shortcut::Compare(comparison, arg(0)?, arg(1)?),
            _ => return None,
        })
    }
}

impl Whole {
    /// Dice with a literal added or subtracted.
    fn shifted(mut self, sign: i64, by: Whole) -> Option<Whole> {
        let (Whole::Die { plus, .. } | Whole::Dice { plus, .. }, Whole::Literal(by)) = (&mut self, by) else {
            return None;
        };
        *plus = (*plus as i64 + sign * by as i64).try_into().ok()?;
        Some(self)
    }
}
