//! A list that grows in a loop of unknown length. The loop's state cannot hold it, so it holds a *view* for each way
//! in which the list is read, in the loop or after it: a count, or a shorter list that reads the same.
//!
//! A read that has no view yet is a refinement, and the pass starts again with one. So for
//! `while not ends_with(seen, HH) { seen += coin }; len(seen)` the third pass has the last two flips, and a counter.

use super::{Term, Tracer};
use crate::experiment::exact::cells::{Cell, Doubt, Shape};
use crate::experiment::exact::gates::{Keep, Operation, Wire};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::subproblem::{Carried, Identity, View};
use crate::experiment::exact::{Solving, unfit};
use crate::ir::tree::{Expr, Op};
use crate::library::Fold;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value};
use std::rc::Rc;

/// With this many views, further counts come from one that has every item.
const MANY_VIEWS: usize = 12;

#[derive(PartialEq, Eq)]
pub struct History {
    pub key: Carried,
    pub shape: Shape,
    pub stages: Vec<(Fold, Cell)>,
    pub views: Vec<Wire>,
}

impl History {
    pub fn of(key: Carried, shape: Shape, views: Vec<Wire>) -> Term {
        Term::History(Rc::new(History { key, shape, stages: Vec::new(), views }))
    }
}

impl<'a> Tracer<'_, '_, 'a> {
    fn view(&mut self, history: &History, stages: &[(Fold, Cell)], keep: Keep, site: &'a Expr) -> Solving<Wire> {
        let stages = [&history.stages, stages].concat();
        let views = self.engine.views(history.key).ok_or_else(unfit)?;
        match views.iter().position(|view| view.keep == keep && view.stages == stages) {
            Some(known) => Ok(history.views[known]),
            None if views.len() > 2 * MANY_VIEWS => Err(self.engine.keep_whole(history.key)),
            None => {
                let view = View { stages, keep, site: Identity(site) };
                Err(self.engine.refinements.want(Refinement::View(history.key, view)))
            }
        }
    }

    /// A view of any list. A failure here may be one that the script never meets.
    fn view_of(
        &mut self,
        term: &Term,
        View { stages, keep, site: Identity(site) }: &View<'a>,
        key: Carried,
    ) -> Solving<Wire> {
        if let Term::History(history) = term {
            return self.view(history, stages, *keep, site);
        } else if stages.is_empty() && matches!(term, Term::Wire(_)) && *keep != Keep::Sum {
            let whole = self.pack(term)?;
            return self.gate(if *keep == Keep::Len { Operation::Len } else { Operation::Trim(*keep) }, &[whole]);
        }
        let mut list = self.listed(term)?.ok_or_else(|| self.engine.keep_whole(key))?;
        self.speculating(Doubt::Kinds, |this| {
            for &(fold, function) in stages {
                let function = this.constant(function).into();
                list = Rc::new(this.staged(&list, fold, &function, site)?);
            }
            let whole = match keep {
                Keep::Len => return this.len(&list),
                Keep::Sum => return this.sum(&list, site),
                Keep::Best(..) | Keep::Set | Keep::Bag if list.shape == Shape::List => {
                    this.gathered_whole(&list, Some(Operation::Trim(*keep)))?
                }
                _ => this.pack(&Term::List(list.clone()))?,
            };
            this.gate(Operation::Trim(*keep), &[whole])
        })
    }

    /// Traces code that asks more than the script does, so that a mistake in it is only a doubt.
    fn speculating<T>(&mut self, doubt: Doubt, code: impl FnOnce(&mut Self) -> T) -> T {
        let was = (self.speculation.replace(doubt), std::mem::replace(&mut self.is_tentative, true));
        let result = code(self);
        (self.speculation, self.is_tentative) = was;
        result
    }

    /// `any` or `all`, which may take the items in any order as long as the test fails on none. So it is put to them
    /// all.
    fn searched_as_a_set(&mut self, history: &History, fold: Fold, test: &Term, site: &'a Expr) -> Solving<Term> {
        let set = Term::from(self.view(history, &[], Keep::Set, site)?);
        let (count, _) = crate::library::find("count").ok_or_else(unfit)?;
        let passing = self
            .speculating(Doubt::Order(site.span), |this| this.builtin(count, site, vec![set.clone(), test.clone()]))?;
        let least =
            if fold == Fold::Any { self.count(1).into() } else { self.primitive(Operation::Len, site, &[set])? };
        self.primitive(Operation::Compare(Comparison::AtLeast), site, &[passing, least])
    }

    pub(super) fn views(&mut self, term: &Term, key: Carried, shape: Shape) -> Solving<Vec<Wire>> {
        let is_alike = self.kind(term) == Some(shape.kind());
        let views = self.engine.views(key).filter(|_| is_alike).ok_or_else(|| self.engine.keep_whole(key))?;
        views.iter().map(|view| self.view_of(term, view, key)).collect()
    }

    pub(super) fn extended(&mut self, history: &History, more: &Term, is_after: bool) -> Solving<Term> {
        let views = self.engine.views(history.key).filter(|_| history.stages.is_empty());
        let views = views
            .filter(|_| self.kind(more) == Some(history.shape.kind()))
            .ok_or_else(|| self.engine.keep_whole(history.key))?;
        let mut longer = Vec::new();
        for (view, &so_far) in views.iter().zip(&history.views) {
            if !is_after && matches!(view.keep, Keep::Run(_)) {
                return Err(self.engine.keep_whole(history.key));
            }
            // A run may begin in what was there and end in what is added.
            let keep = if let Keep::Run(_) = view.keep { Keep::Last(u32::MAX) } else { view.keep };
            let added = self.view_of(more, &View { keep, ..view.clone() }, history.key)?;
            let both =
                self.gate(Operation::Binary(Operator::Add), &if is_after { [so_far, added] } else { [added, so_far] })?;
            longer.push(if matches!(keep, Keep::Len | Keep::Sum) {
                both
            } else {
                self.gate(Operation::Trim(view.keep), &[both])?
            });
        }
        Ok(History::of(history.key, history.shape, longer))
    }

    pub(super) fn select_histories(&mut self, condition: Wire, history: &History, [a, b]: [&Term; 2]) -> Solving<Term> {
        let (a, b) = (self.views(a, history.key, history.shape)?, self.views(b, history.key, history.shape)?);
        let views = a
            .into_iter()
            .zip(b)
            .map(|(a, b)| self.gate(Operation::Select, &[condition, a, b]))
            .collect::<Solving<_>>()?;
        Ok(History::of(history.key, history.shape, views))
    }

    /// The count of the items that match a constant.
    fn matching(&mut self, history: &History, test: &Term, site: &'a Expr) -> Solving<Option<Wire>> {
        let Some(value) = self.value(test) else { return Ok(None) };
        let is_item = history.shape == Shape::List
            || value.kind() == Kind::Function
            || value.kind() == history.shape.kind() && value.as_sequence().is_some_and(|run| run.len() == 1);
        let stages = [(Fold::Filter, self.engine.cells.of(value))];
        let is_crowded = self.engine.views(history.key).is_some_and(|views| views.len() >= MANY_VIEWS);
        if is_item && !is_crowded { self.view(history, &stages, Keep::Len, site).map(Some) } else { Ok(None) }
    }

    /// Gives the built-in's result, or else puts a view in the history's place for the built-in to read.
    pub(super) fn read_history(
        &mut self,
        history: &History,
        fold: Fold,
        site: &'a Expr,
        args: &mut [Term],
    ) -> Solving<Option<Term>> {
        let second = args.get(1).cloned();
        let (value, function) = (
            second.as_ref().and_then(|second| self.value(second)),
            second.as_ref().filter(|second| self.kind(second) == Some(Kind::Function)),
        );
        let count = value.as_ref().map_or(second.is_none().then_some(1), |count| u32::try_from(count.as_int()?).ok());
        let len = value.as_ref().and_then(|run| u32::try_from(run.as_sequence()?.len()).ok());
        let keep = match (fold, count, len, function.and_then(|function| self.cell(function))) {
            (Fold::Len | Fold::Sum, ..) => {
                return self
                    .view(history, &[], if fold == Fold::Len { Keep::Len } else { Keep::Sum }, site)
                    .map(|view| Some(view.into()));
            }
            (Fold::Mean, ..) => {
                let parts = [
                    self.view(history, &[], Keep::Sum, site)?.into(),
                    self.view(history, &[], Keep::Len, site)?.into(),
                ];
                return self.primitive(Operation::Binary(Operator::Divide), site, &parts).map(Some);
            }
            (Fold::Count, ..)
                if let Some(found) = second.as_ref().map_or(Ok(None), |test| self.matching(history, test, site))? =>
            {
                return Ok(Some(found.into()));
            }
            (Fold::Map | Fold::Filter, .., Some(function)) => {
                let (stages, shape) = (
                    [&history.stages[..], &[(fold, function)]].concat(),
                    if fold == Fold::Map { Shape::List } else { history.shape },
                );
                return Ok(Some(Term::History(Rc::new(History {
                    stages,
                    shape,
                    views: history.views.clone(),
                    ..*history
                }))));
            }
            (Fold::First, Some(count), ..) | (Fold::StartsWith, _, Some(count), _) => Keep::First(count),
            (Fold::Last, Some(count), ..) | (Fold::EndsWith, _, Some(count), _) => Keep::Last(count),
            (_, Some(count), ..)
                if let Some(is_highest) = fold.takes_highest()
                    && (second.is_none() || matches!(fold, Fold::Highest | Fold::Lowest)) =>
            {
                Keep::Best(count, is_highest)
            }
            (Fold::Contains, _, Some(_), _) if let Some(run) = second.as_ref().and_then(|run| self.cell(run)) => {
                Keep::Run(run)
            }
            (Fold::Any | Fold::All, ..) => {
                match function.filter(|_| !self.engine.refinements.has(Refinement::Order(site.span))) {
                    Some(test) => return self.searched_as_a_set(history, fold, test, site).map(Some),
                    None => Keep::Firsts,
                }
            }
            (Fold::Unique, ..) => Keep::Set,
            _ if fold.ignores_order(args.len()) || fold == Fold::Count => Keep::Bag,
            _ => return Err(self.engine.keep_whole(history.key)),
        };
        let view = self.view(history, &[], keep, site)?;
        args[0] = view.into();
        // The walker cannot be handed labels, and a set of them is its own `unique`.
        let is_done = fold == Fold::Unique && history.shape == Shape::List;
        Ok(is_done.then(|| view.into()))
    }

    pub(super) fn search_history(&mut self, history: &History, item: &Term, site: &'a Expr) -> Solving<Wire> {
        if history.shape == Shape::List
            && self.kind(item) != Some(Kind::Function)
            && let Some(count) = self.matching(history, item, site)?
        {
            return self.is_there(count).and_then(|is_there| self.check(is_there, site.span));
        }
        let run = self.cell(item).filter(|_| self.kind(item) == Some(history.shape.kind())).map(Keep::Run);
        let keep = if history.shape == Shape::List { Some(Keep::Set) } else { run };
        let view = keep
            .ok_or_else(|| self.engine.keep_whole(history.key))
            .and_then(|keep| self.view(history, &[], keep, site))?;
        self.primitive(Operation::Compare(Comparison::In), site, &[item.clone(), view.into()])
            .and_then(|found| self.pack(&found))
    }

    /// As much of a term as tells whether it equals `other`.
    pub(super) fn as_far_as(&mut self, term: &Term, other: &Term, site: &'a Expr) -> Solving<Term> {
        match (term, self.value(other).and_then(|other| u32::try_from(other.as_sequence()?.len() + 1).ok())) {
            (Term::History(history), Some(len)) => self.view(history, &[], Keep::First(len), site).map(Term::from),
            _ => Ok(term.clone()),
        }
    }

    /// The arguments of an index or a slice that reads the same from one end of a history.
    pub(super) fn indexed_view(
        &mut self,
        history: &History,
        op: &Op,
        site: &'a Expr,
        mut args: Vec<Term>,
    ) -> Solving<Vec<Term>> {
        for (position, code) in
            args.iter_mut().zip(&site.args).skip(1).filter(|(_, code)| !matches!(code.op, Op::Literal(_)))
        {
            // `xs[len(xs) - 1]` counts from the end.
            let (len, none) = (self.view(history, &[], Keep::Len, site)?, self.count(0));
            let wire = self.pack(position)?;
            let back = self.gate(Operation::Binary(Operator::Subtract), &[wire, len])?;
            let is_inside =
                self.checked(Operation::Compare(Comparison::Greater), &[wire, none], code.span)? == Wire::TRUE;
            if let Some(back @ -20..=0) = self.circuit.cell(back).and_then(Cell::as_whole).filter(|_| is_inside) {
                *position = self.literal(Value::Int(back - 1));
            }
        }
        let positions: Option<Vec<i64>> = args[1..].iter().map(|position| self.cell(position)?.as_whole()).collect();
        let keep = match (op, positions.as_deref()) {
            (_, Some(&[first @ ..=-1] | &[first @ ..=-1, ..=-1])) => Keep::Last(first.unsigned_abs() as u32),
            (Op::Index, Some(&[last @ (0..)])) | (Op::Slice, Some(&[(1..), last @ (0..)])) => Keep::First(last as u32),
            _ => return Err(self.engine.keep_whole(history.key)),
        };
        args[0] = self.view(history, &[], keep, site)?.into();
        Ok(args)
    }
}
