//! The commonest small shapes of code, decoded once, so that the walker can go straight to a whole number.
//! A shortcut never changes what a node means: where a value is of another kind, the walker takes the long way.

use crate::syntax::ast::Comparison;

/// An operand that is likely to be a small whole number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Whole {
    Literal(i32),
    Local(u32),
    Global(u32),
    /// `len(xs)`, of a local.
    Length(u32),
    /// `xs[-1]`
    Item {
        position: i16,
        slot: u32,
    },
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
    /// A bit for each argument that is a variable whose value nothing reads after this. See `moves`.
    LastUse(u32),
    /// For a loop: a bit for each of the first slots that it changes, and that nothing reads after it.
    DeadAfter(u32),
}

impl Whole {
    /// Dice with a literal added or subtracted.
    pub fn shifted(mut self, sign: i64, by: Whole) -> Option<Whole> {
        let (Whole::Die { plus, .. } | Whole::Dice { plus, .. }, Whole::Literal(by)) = (&mut self, by) else {
            return None;
        };
        *plus = (*plus as i64 + sign * by as i64).try_into().ok()?;
        Some(self)
    }
}
