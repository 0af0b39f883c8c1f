//! How a value passes from one round to the next, or out of a subproblem: whole, as the views of a history, or as the
//! fields of a record. A part that is only added to can then be a counter, where the whole value could not.

use super::history::{History, HistoryKey};
use super::lists::Shape;
use super::records::Fields;
use super::{Term, Tracer};
use crate::experiment::exact::circuit::Wire;
use crate::experiment::exact::operation::Operation;
use crate::experiment::exact::{Engine, Solving, Stop};
use crate::value::Kind;

/// In a key, this stands in the place of a slot for what a loop or a function returns.
pub const RESULT: usize = usize::MAX;

/// With the number of its parts.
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

impl Shape {
    pub fn of(kind: Option<Kind>) -> Option<Shape> {
        [Shape::List, Shape::Coins, Shape::Text].into_iter().find(|shape| Some(shape.kind()) == kind)
    }
}

impl Engine<'_, '_> {
    /// What has been learnt of an argument or a result, which no variable shows beforehand.
    pub(in super::super) fn layout(&mut self, key: HistoryKey) -> Layout {
        match self.lessons.layouts.get(&key).cloned() {
            Some(Layout::Views(shape, _)) if let Some(views) = self.readers(key) => Layout::Views(shape, views.len()),
            Some(record @ Layout::Record(..)) if !self.lessons.reshaped.contains(&key) => record,
            _ => Layout::Whole,
        }
    }
}

impl Tracer<'_, '_, '_> {
    /// Starts again with views, if this is a sequence that has not been tried so.
    pub(super) fn prefer_views(&mut self, key: HistoryKey, value: &Term) -> Solving<()> {
        match Shape::of(self.kind(value)) {
            Some(shape) if self.engine.layout(key) == Layout::Whole && self.engine.readers(key).is_some() => {
                self.engine.lessons.layouts.insert(key, Layout::Views(shape, 0));
                Err(Stop::Again)
            }
            _ => Ok(()),
        }
    }

    /// Starts again with fields, if this is a record that has not been tried so.
    pub(super) fn prefer_fields(&mut self, key: HistoryKey, value: &Term) -> Solving<()> {
        if !self.engine.lessons.layouts.contains_key(&key)
            && let Some((fields, values)) = self.fields(value)?
        {
            self.engine.lessons.layouts.insert(key, Layout::Record(fields, values.len()));
            return Err(Stop::Again);
        }
        Ok(())
    }

    pub(super) fn parts(&mut self, layout: &Layout, key: HistoryKey, value: &Term) -> Solving<Vec<Term>> {
        match layout {
            Layout::Whole => Ok(vec![value.clone()]),
            Layout::Views(shape, _) => Ok(self.views(value, key, *shape)?.into_iter().map(Term::from).collect()),
            Layout::Record(fields, parts) => match self.fields(value)? {
                Some((found, values)) if found == *fields && values.len() == *parts => Ok(values),
                _ => {
                    self.engine.lessons.reshaped.insert(key);
                    Err(Stop::Again)
                }
            },
        }
    }

    pub(super) fn assembled(&mut self, layout: &Layout, key: HistoryKey, parts: Vec<Wire>) -> Solving<Term> {
        match layout {
            Layout::Whole => Ok(parts[0].into()),
            Layout::Views(shape, _) => Ok(History::of(key, *shape, parts)),
            Layout::Record(fields, _) => self.record(fields, parts.into_iter().map(Term::from).collect()),
        }
    }

    /// The parts of a value, as has been learnt for its key.
    pub(super) fn taken_apart(&mut self, key: HistoryKey, value: &Term) -> Solving<Vec<Term>> {
        if matches!(value, Term::History(_)) {
            self.prefer_views(key, value)?;
        }
        let layout = self.engine.layout(key);
        self.parts(&layout, key, value)
    }

    /// The value whose parts come next.
    pub(super) fn put_together(&mut self, key: HistoryKey, parts: &mut dyn Iterator<Item = Wire>) -> Solving<Term> {
        let layout = self.engine.layout(key);
        self.assembled(&layout, key, parts.take(layout.parts()).collect())
    }

    /// What a loop or a function returns, as it leaves its subproblem. A history leaves as a tuple of views.
    pub(in super::super) fn handed(&mut self, owner: usize, value: Term) -> Solving<Term> {
        let key = (owner, RESULT);
        if matches!(value, Term::History(_)) {
            self.prefer_views(key, &value)?;
        }
        let Layout::Views(shape, _) = self.engine.layout(key) else { return Ok(value) };
        let views = self.views(&value, key, shape)?;
        self.gate(Operation::Tuple, &views).map(Term::from)
    }

    pub(super) fn received(&mut self, owner: usize, handed: Wire) -> Solving<Term> {
        let Layout::Views(shape, count) = self.engine.layout((owner, RESULT)) else { return Ok(handed.into()) };
        let views =
            (0..count as u32).map(|view| self.gate(Operation::Part(view), &[handed])).collect::<Solving<_>>()?;
        Ok(History::of((owner, RESULT), shape, views))
    }
}
