//! Takes a value apart as its layout says, and puts it together again.

use super::history::History;
use super::{Term, Tracer};
use crate::experiment::exact::cells::Shape;
use crate::experiment::exact::gates::{Operation, Wire};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::subproblem::{Carried, Layout, View};
use crate::experiment::exact::{Engine, Solving, Stop, Strategy};

impl<'a> Engine<'_, 'a> {
    /// `None` if the sequence is kept whole.
    pub(super) fn views(&self, key: Carried) -> Option<Vec<View<'a>>> {
        self.refinements.views(key).filter(|_| !self.plan.has(Strategy::Wary))
    }

    pub(in super::super) fn keep_whole(&mut self, key: Carried) -> Stop {
        self.refinements.want(Refinement::Whole(key))
    }

    pub(in super::super) fn layout(&self, key: Carried) -> Layout {
        let is_allowed = |layout: &Layout| !matches!(layout, Layout::Views(..)) || !self.plan.has(Strategy::Wary);
        self.refinements.layout(key).filter(is_allowed).unwrap_or(Layout::Whole)
    }
}

impl Tracer<'_, '_, '_> {
    /// Starts again with views, if this is a sequence that has not been tried so.
    pub(super) fn prefer_views(&mut self, key: Carried, value: &Term) -> Solving<()> {
        match Shape::of(self.kind(value)) {
            Some(shape) if self.engine.layout(key) == Layout::Whole && self.engine.views(key).is_some() => {
                Err(self.engine.refinements.want(Refinement::Sequence(key, shape)))
            }
            _ => Ok(()),
        }
    }

    /// Starts again with fields, if this is a record that has not been tried so.
    pub(super) fn prefer_fields(&mut self, key: Carried, value: &Term) -> Solving<()> {
        if self.engine.refinements.layout(key).is_none()
            && let Some((fields, values)) = self.fields(value)?
        {
            return Err(self.engine.refinements.want(Refinement::Record(key, fields, values.len())));
        }
        Ok(())
    }

    pub(super) fn parts(&mut self, layout: &Layout, key: Carried, value: &Term) -> Solving<Vec<Term>> {
        match layout {
            Layout::Whole => Ok(vec![value.clone()]),
            Layout::Views(shape, _) => Ok(self.views(value, key, *shape)?.into_iter().map(Term::from).collect()),
            Layout::Record(fields, parts) => match self.fields(value)? {
                Some((found, values)) if found == *fields && values.len() == *parts => Ok(values),
                _ => Err(self.engine.refinements.want(Refinement::Reshaped(key))),
            },
        }
    }

    pub(super) fn assembled(&mut self, layout: &Layout, key: Carried, parts: Vec<Wire>) -> Solving<Term> {
        match layout {
            Layout::Whole => Ok(parts[0].into()),
            Layout::Views(shape, _) => Ok(History::of(key, *shape, parts)),
            Layout::Record(fields, _) => self.record(fields, parts.into_iter().map(Term::from).collect()),
        }
    }

    /// The parts of a value, as has been learnt for its key.
    pub(super) fn taken_apart(&mut self, key: Carried, value: &Term) -> Solving<Vec<Term>> {
        if matches!(value, Term::History(_)) {
            self.prefer_views(key, value)?;
        }
        let layout = self.engine.layout(key);
        self.parts(&layout, key, value)
    }

    /// The value whose parts come next.
    pub(super) fn put_together(&mut self, key: Carried, parts: &mut dyn Iterator<Item = Wire>) -> Solving<Term> {
        let layout = self.engine.layout(key);
        self.assembled(&layout, key, parts.take(layout.parts()).collect())
    }

    /// What a loop or a function returns, as it leaves its subproblem. A history leaves as a tuple of views.
    pub(in super::super) fn handed(&mut self, key: Carried, value: Term) -> Solving<Term> {
        if matches!(value, Term::History(_)) {
            self.prefer_views(key, &value)?;
        }
        let Layout::Views(shape, _) = self.engine.layout(key) else { return Ok(value) };
        let views = self.views(&value, key, shape)?;
        self.gate(Operation::Tuple, &views).map(Term::from)
    }

    pub(super) fn received(&mut self, key: Carried, handed: Wire) -> Solving<Term> {
        let Layout::Views(shape, count) = self.engine.layout(key) else { return Ok(handed.into()) };
        let views =
            (0..count as u32).map(|view| self.gate(Operation::Part(view), &[handed])).collect::<Solving<_>>()?;
        Ok(History::of(key, shape, views))
    }
}
