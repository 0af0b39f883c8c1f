//! What no analysis of the code can tell, because it depends on values: how much of a growing list `last(xs, k)` reads,
//! or whether a die's faces are ever told apart. A pass assumes the simplest case. Where that turns out to be false it
//! stops, and the next has one refinement more (Clarke et al., "Counterexample-guided abstraction refinement", 2000).
//!
//! They change only between passes, so all the tables of one pass rest on the same ones.

use super::Stop;
use super::cells::Shape;
use super::subproblem::{Carried, Fields, Layout, View};
use crate::chance::odds::Numbered;
use crate::diagnostic::Span;
use crate::ir::tree::FunctionId;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Refinement<'a> {
    /// It is a sequence, and so can be carried as views.
    Sequence(Carried, Shape),
    /// It is read in this way too.
    View(Carried, View<'a>),
    /// It is read in a way that no view allows.
    Whole(Carried),
    /// It is a record with so many fields.
    Record(Carried, Fields, usize),
    /// It does not keep the same positions or keys.
    Reshaped(Carried),
    /// Something reads the order of the list that this code makes or searches.
    Order(Span),
    /// This operand is one random value held against many others, so what follows is traced once for each of its values.
    Cutset(Span, usize),
    /// This loop returns a history, but can also end without returning.
    FallsThrough(Span),
    /// It is no loop after all, since what it adds to its calls is a real, or must be worked out after them.
    Unowed(FunctionId),
    /// It calls itself too often to be inlined.
    Deep(FunctionId),
    /// It has met the limit on depth, and so is solved from the innermost call outwards.
    Unbounded(FunctionId),
    /// It is followed call by call after all, since a run makes two inner calls, or they are too many or never repeat.
    Branching(FunctionId),
    /// The faces of this urn are more than labels.
    Faces(u32),
}

#[derive(Default)]
pub struct Refinements<'a> {
    known: Numbered<Refinement<'a>>,
    wanted: Option<Refinement<'a>>,
}

impl<'a> Refinements<'a> {
    /// Ends the pass, so that the next can have this too.
    pub fn want(&mut self, refinement: Refinement<'a>) -> Stop {
        self.wanted = Some(refinement);
        Stop::Refine
    }

    /// Takes on this one, or else the one that is wanted. `None` if it is not new, and another pass would end the same.
    pub fn adopt(&mut self, refinement: Option<Refinement<'a>>) -> Option<Refinement<'a>> {
        refinement.or(self.wanted.take()).filter(|wanted| self.known.insert(wanted.clone()))
    }

    pub fn has(&self, refinement: Refinement<'a>) -> bool {
        self.known.contains(&refinement)
    }

    /// `None` if it is carried whole.
    pub fn views(&self, carried: Carried) -> Option<Vec<View<'a>>> {
        let own = |known: &Refinement<'a>| match known {
            Refinement::View(of, view) if *of == carried => Some(view.clone()),
            _ => None,
        };
        (!self.has(Refinement::Whole(carried))).then(|| self.known.iter().filter_map(own).collect())
    }

    /// For an argument or a result, whose kind no variable shows beforehand. `None` if nothing has been tried.
    pub fn layout(&self, carried: Carried) -> Option<Layout> {
        self.known.iter().rev().find_map(|known| match known {
            Refinement::Sequence(of, shape) if *of == carried => {
                Some(self.views(carried).map_or(Layout::Whole, |views| Layout::Views(*shape, views.len())))
            }
            Refinement::Record(of, fields, parts) if *of == carried => Some(Layout::Record(fields.clone(), *parts)),
            Refinement::Reshaped(of) if *of == carried => Some(Layout::Whole),
            _ => None,
        })
    }
}
