//! Holds each item of a list against a value, a run or a function.

use super::lists::{Item, List};
use super::{Term, Tracer};
use crate::experiment::exact::cells::Shape;
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::{Solving, Strategy};
use crate::ir::tree::Expr;
use crate::library::Fold;
use crate::value::{Kind, Value, slips};

impl<'a> Tracer<'_, '_, 'a> {
    /// Whether an item passes a function, equals a value, or without a test is itself true.
    fn passes(&mut self, item: &Item, test: Option<&Term>, is_reached: Wire, site: &'a Expr) -> Solving<Wire> {
        let answer = self.under(is_reached, |this| match test {
            Some(function) if this.kind(function) == Some(Kind::Function) => {
                let answer = this.call(function, vec![item.value.clone()], site)?;
                this.primitive(Operation::Verdict, site, &[answer])
            }
            Some(target) if let Some(same) = this.itemwise(&item.value, target)? => Ok(same.into()),
            Some(target) => this.primitive(Operation::Matches, site, &[item.value.clone(), target.clone()]),
            None => this.primitive(Operation::Verdict, site, std::slice::from_ref(&item.value)),
        })?;
        self.pack(&answer)
    }

    /// Whether items can be held against this one by one, with the same slips found as by the built-ins.
    fn can_match(&mut self, list: &List, test: &Term) -> bool {
        let is_one_item = matches!(test, Term::Wire(wire) if self.circuit[*wire].bounds.len == Some(1));
        let is_no_slip = |item: &Item| {
            self.kind(&item.value) == self.kind(test)
                || self
                    .value(&item.value)
                    .zip(self.value(test))
                    .is_some_and(|(item, target)| slips::check_search(&target, [item].into_iter()).is_ok())
        };
        match self.kind(test) {
            Some(Kind::Function) => true,
            Some(Kind::Coins | Kind::Text | Kind::List) | None
                if matches!(list.shape, Shape::Grid(_)) && !is_one_item =>
            {
                false
            }
            kind if list.shape.is_run() => kind == Some(list.shape.kind()) && is_one_item,
            kind => !self.engine.plan.has(Strategy::Wary) || kind.is_some() && list.items.iter().all(is_no_slip),
        }
    }

    pub(super) fn count_matches(&mut self, list: &List, test: &Term, site: &'a Expr) -> Solving<Option<Wire>> {
        if !self.can_match(list, test) {
            return Ok(None);
        }
        let kept = self.staged(list, Fold::Filter, test, site)?;
        self.len(&kept).map(Some)
    }

    /// `map` or `filter`.
    pub(super) fn staged(&mut self, list: &List, fold: Fold, function: &Term, site: &'a Expr) -> Solving<List> {
        let rolls = self.kind(function) == Some(Kind::Function) && self.has_effects(function);
        let mut items = if rolls { self.units(&list.items)? } else { list.items.clone() };
        for item in &mut items {
            let is_there = self.is_there(item.times)?;
            if fold == Fold::Map {
                item.value = self.under(is_there, |this| this.call(function, vec![item.value.clone()], site))?;
            } else {
                let passes = self.passes(item, Some(function), is_there, site)?;
                let stays = self.and(is_there, passes)?;
                item.times = self.times_if(stays, item.times)?;
            }
        }
        Ok(if fold == Fold::Map {
            List { len: list.len, ..list.with(Shape::List, items) }
        } else {
            list.with(list.shape.of_part(), items)
        })
    }

    /// For each item whether it is the first whose answer is `wanted`, and whether any is. No later one is asked.
    pub(super) fn first_matches(
        &mut self,
        list: &List,
        test: Option<&Term>,
        wanted: bool,
        site: &'a Expr,
    ) -> Solving<(Vec<(Item, Wire)>, Wire)> {
        let rolls = test.is_some_and(|test| self.kind(test) == Some(Kind::Function) && self.has_effects(test));
        let (mut firsts, mut found, effects) = (Vec::new(), Wire::FALSE, self.checks.len() + self.jumps.len());
        for item in if rolls { self.units(&list.items)? } else { list.items.clone() } {
            let (is_there, is_open) = (self.is_there(item.times)?, self.not(found)?);
            let is_reached = self.and(is_open, is_there)?;
            let passes = self.passes(&item, test, is_reached, site)?;
            let is_wanted = if wanted { passes } else { self.not(passes)? };
            let is_hit = self.and(is_there, is_wanted)?;
            firsts.push((item, self.and(is_open, is_hit)?));
            found = self.reduce(Reducer::Or, found, is_hit)?;
        }
        // Which items are asked matters only if asking can fail or reject.
        if self.checks.len() + self.jumps.len() > effects
            && test.is_none_or(|test| self.kind(test) == Some(Kind::Function))
        {
            self.in_order(list)?;
        }
        Ok((firsts, found))
    }

    pub(super) fn find(&mut self, list: &List, test: &Term, site: &'a Expr) -> Solving<Option<Term>> {
        let items = match self.in_order(list)? {
            _ if self.can_match(list, test) => self.first_matches(list, Some(test), true, site)?,
            _ if list.shape.is_run()
                && let Some(starts) = self.run_starts(list, test)? =>
            {
                let starts = starts.into_iter().map(|start| self.once(start.into())).collect();
                self.first_matches(&List::new(Shape::List, starts), None, true, site)?
            }
            _ => return Ok(None),
        };
        let (mut cases, mut position) = (Vec::new(), self.count(1));
        for (item, is_first) in items.0 {
            cases.push((is_first, position.into()));
            position = self.reduce(Reducer::Add, position, item.times)?;
        }
        cases.push((self.not(items.1)?, self.literal(Value::None)));
        self.merge(cases).map(Some)
    }

    /// For each position at which a run would fit, whether it stands there.
    pub(super) fn run_starts(&mut self, list: &List, run: &Term) -> Solving<Option<Vec<Wire>>> {
        let fits = |shape: &Shape| *shape == list.shape.of_part() || *shape == Shape::Coins && !list.shape.is_run();
        let Some(((_, run), items)) = self.laid_out(run)?.filter(|(shape, _)| fits(shape)).zip(self.positions(list)?)
        else {
            return Ok(None);
        };
        let starts = 0..(items.len() + 1).saturating_sub(run.len());
        starts.map(|start| self.all_same(&items[start..start + run.len()], &run)).collect::<Solving<_>>().map(Some)
    }

    /// `item in items`
    pub(super) fn search(&mut self, items: &Term, item: &Term, site: &'a Expr) -> Solving<Option<Wire>> {
        if let Term::History(history) = items {
            return self.search_history(history, item, site).map(Some);
        }
        let Term::List(list) = items else { return Ok(None) };
        match list.shape {
            Shape::Map => Ok(self.entry(list, item)?.map(|(is_there, _)| is_there)),
            _ if self.kind(item) == Some(Kind::Function) => Ok(None),
            _ if self.can_match(list, item) => {
                self.first_matches(list, Some(item), true, site).map(|(_, found)| Some(found))
            }
            shape
                if shape.is_run()
                    && let Some(starts) = self.run_starts(list, item)? =>
            {
                self.any(starts).map(Some)
            }
            _ => Ok(None),
        }
    }
}
