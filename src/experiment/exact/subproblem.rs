//! Subproblems, as data: the rolls, calls and loops that are solved apart from the code around them, and the layouts in
//! which values pass into them, between their rounds, and out again.

use super::cells::{Cell, Row, Shape};
use super::code::Loop;
use super::gates::Keep;
use crate::chance::pattern::Patterns;
use crate::chance::source::Source;
use crate::diagnostic::Span;
use crate::ir::tree::{Expr, FunctionId, Slot};
use crate::library::{Builtin, Fold};
use dashu_int::UBig;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subproblem<'a> {
    Source(Source),
    /// Its inputs are the function and the arguments. Only a caller that knows the function can take views of its
    /// result.
    Call {
        site: Site<'a>,
        takes_views: bool,
    },
    /// A roll whose arguments were not known when it was traced.
    Apply(Site<'a>, Option<&'static Builtin>),
    /// A built-in that the walker runs again for every combination of its rolls.
    Replay(Site<'a>, &'static Builtin),
    Loop(Rc<Looping<'a>>),
    /// The next item of a sorted list.
    Ranked(Rc<Ranking>),
    /// `flip_until`
    Flips(Site<'a>, Patterns),
    /// `rolls`, as views. Its inputs are the count, the function and the views of an empty list.
    Rolls(Site<'a>),
}

/// A pointer to code, which equals only a pointer to the very same code.
#[derive(Clone, Copy)]
pub struct Identity<P>(pub P);

pub type Site<'a> = Identity<&'a Expr>;

impl<P: std::ops::Deref> PartialEq for Identity<P> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(&*self.0, &*other.0)
    }
}

impl<P: std::ops::Deref> Eq for Identity<P> {}

impl<P: std::ops::Deref> Hash for Identity<P> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(&*self.0, hasher);
    }
}

/// A loop as a subproblem. Its inputs are its count or its items, the `fixed` slots, and then the parts of `changed`.
/// A state and an outcome are both a tag, a returned value, and those parts.
#[derive(PartialEq, Eq, Hash)]
pub struct Looping<'a> {
    pub code: Identity<Rc<Loop<'a>>>,
    pub fixed: Vec<Slot>,
    pub changed: Vec<Changed>,
    /// Whether the walker can run it.
    pub is_plain: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Changed {
    pub slot: Slot,
    /// Whether it is live at the head of the loop, and after it.
    pub is_carried: bool,
    pub is_result: bool,
    pub layout: Layout,
}

/// An urn's values, ascending, with their weights.
#[derive(PartialEq, Eq, Hash)]
pub struct Ranking {
    pub values: Vec<(Cell, UBig)>,
    pub replaces: bool,
}

/// A place where a value passes from one round to the next, or out of a subproblem.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Carried {
    /// A variable of the loop at this span, which is in that function.
    Variable(Span, FunctionId, Slot),
    /// What the loop at this span returns, or the roll there gives.
    Outcome(Span),
    Argument(FunctionId, Slot),
    /// What the earlier calls of a function that is a loop will add to its result.
    Owed(FunctionId),
    Result(FunctionId),
}

impl Carried {
    pub fn variable(a_loop: &Loop, slot: Slot) -> Carried {
        Carried::Variable(a_loop.site.span, a_loop.function, slot)
    }
}

/// How a value is carried, with the number of its parts. A part that is only added to can be a counter, where the
/// whole value could not.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Layout {
    Whole,
    Views(Shape, usize),
    Record(Fields, usize),
}

impl Layout {
    pub fn parts(&self) -> usize {
        match self {
            Layout::Whole => 1,
            Layout::Views(_, parts) | Layout::Record(_, parts) => *parts,
        }
    }
}

/// One way in which a sequence that grows is read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct View<'a> {
    /// `map` and `filter` with constant functions.
    pub stages: Vec<(Fold, Cell)>,
    pub keep: Keep,
    /// Where it is first read so.
    pub site: Site<'a>,
}

/// The positions or the keys of a short list or map.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fields {
    Positions(Shape),
    /// Ascending.
    Keys(Row),
}
