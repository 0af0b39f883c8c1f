//! The built-ins on sequences, as steps on each item. Each gives `None` where it does not apply, and the walker then
//! runs the built-in itself on the whole list, which is always right.

use super::lists::{Disorder, Item, List};
use super::{Term, Tracer};
use crate::experiment::exact::cells::{Cell, Shape};
use crate::experiment::exact::gates::{Keep, Operation, Reducer, Wire};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::subproblem::{Identity, Subproblem};
use crate::experiment::exact::{Solving, Strategy};
use crate::ir::tree::{Expr, Op};
use crate::library::{Builtin, Fold, Nature};
use crate::syntax::ast::Operator;
use crate::value::{Kind, Value};
use std::rc::Rc;

impl<'a> Tracer<'_, '_, 'a> {
    pub(super) fn builtin(&mut self, builtin: &'static Builtin, site: &'a Expr, mut args: Vec<Term>) -> Solving<Term> {
        let (op, fold) = (&Op::Builtin(builtin), builtin.fold);
        if matches!(builtin.nature, Nature::Rolls | Nature::Repeats) {
            return self.roll(op, site, args);
        }
        let has_effects =
            builtin.nature == Nature::Calls && args.get(1).is_some_and(|function| self.has_effects(function));
        if let (Some(Term::History(history)), Some(fold)) = (args.first().cloned(), fold.filter(|_| !has_effects))
            && let Some(result) = self.read_history(&history, fold, site, &mut args)?
        {
            return Ok(result);
        }
        let is_whole = |arg: &Term| {
            matches!(arg, Term::Wire(_)) && !self.cell(arg).is_some_and(|cell| self.engine.cells.has_label(cell))
        };
        let may_seek_a_label =
            self.engine.plan.has(Strategy::Labels) && args.get(1).is_some_and(|sought| self.value(sought).is_none());
        let is_simple = !has_effects && !may_seek_a_label && args.iter().all(is_whole);
        let result = match (fold, &args[..]) {
            (Some(fold @ (Fold::Min | Fold::Max)), [_, _, ..]) => {
                let items = args.iter().map(|arg| self.once(arg.clone())).collect();
                self.extreme(&List::new(Shape::List, items), fold, op, site)?
            }
            (Some(Fold::Len), [Term::Wire(_)]) if self.engine.plan.has(Strategy::Labels) => {
                Some(self.primitive(Operation::Len, site, &args)?)
            }
            (Some(fold), [_, ..]) if !is_simple => self.fold(fold, op, site, &args)?,
            _ => None,
        };
        if let Some(result) = result {
            return Ok(result);
        }
        if let (Some(Term::List(list)), true) =
            (args.first(), fold.is_some_and(|fold| fold.ignores_order(args.len())) && !has_effects)
            && list.shape == Shape::List
        {
            let count = args.get(1).and_then(|count| self.cell(count)?.as_count()).or((args.len() == 1).then_some(1));
            let best = fold
                .and_then(Fold::takes_highest)
                .zip(count)
                .filter(|_| matches!(fold, Some(Fold::Highest | Fold::Lowest)));
            args[0] = self
                .gathered_whole(
                    &list.clone(),
                    best.map(|(is_highest, count)| Operation::Trim(Keep::Best(count as u32, is_highest))),
                )?
                .into();
        }
        if has_effects {
            self.apart(Subproblem::Replay(Identity(site), builtin), &args, true, site).map(Term::from)
        } else {
            self.walk(op, site, &args)
        }
    }

    fn fold(&mut self, fold: Fold, op: &Op, site: &'a Expr, args: &[Term]) -> Solving<Option<Term>> {
        if fold == Fold::Rearrange {
            return self.rearranged(op, site, args);
        }
        let Some(mut list) = self.listed(&args[0])? else { return Ok(None) };
        let is_function = args.get(1).is_some_and(|arg| self.kind(arg) == Some(Kind::Function));
        let takes_pairs = matches!(fold, Fold::Len | Fold::Keys | Fold::Values | Fold::Get | Fold::List | Fold::Sort)
            || is_function && fold != Fold::Find;
        if (list.shape == Shape::Map) != matches!(fold, Fold::Keys | Fold::Values | Fold::Get)
            && (list.shape != Shape::Map || !takes_pairs)
        {
            return Ok(None);
        }
        let second = match args.get(1) {
            Some(number) if !matches!(fold, Fold::Count | Fold::Find) => Some(self.split(number, 200, site)?),
            other => other.cloned(),
        };
        if let Some(function) = second.as_ref().filter(|_| fold != Fold::Find)
            && let Some(sorted) = self.by_value(&list, function, site)?
        {
            list = Rc::new(sorted);
        }
        let (list, count) = (&*list, second.as_ref().and_then(|count| self.cell(count)?.as_count()));
        let result = match (fold, &second) {
            (Fold::Len, None) => self.len(list)?.into(),
            (Fold::Sum, None) => self.sum(list, site)?.into(),
            (Fold::Mean, None) => {
                let (len, total) = (self.nonempty_len(list, op, site)?, self.sum(list, site)?);
                self.gate(Operation::Binary(Operator::Divide), &[total, len])?.into()
            }
            (Fold::Product, None) if list.items.iter().all(|item| self.kind(&item.value) == Some(Kind::Number)) => {
                let one = self.count(1);
                self.running(list, Operator::Multiply, one, site)?
                    .last()
                    .map_or(one.into(), |total| total.value.clone())
            }
            (Fold::Cumulative, None) => {
                let none = self.count(0);
                let totals = self.running(list, Operator::Add, none, site)?;
                self.finished(List::new(Shape::List, totals))?
            }
            (Fold::Min | Fold::Max, None) => {
                let ranked = self.ranked(list, site)?;
                return self.extreme(ranked.as_deref().unwrap_or(list), fold, op, site);
            }
            (Fold::Count, Some(test)) => return Ok(self.count_matches(list, test, site)?.map(Term::from)),
            (Fold::Any | Fold::All, test) if is_function || test.is_none() => {
                let found = self.first_matches(list, test.as_ref(), fold == Fold::Any, site)?.1;
                if fold == Fold::Any { found } else { self.not(found)? }.into()
            }
            (Fold::Find, Some(test)) => return self.find(list, test, site),
            (Fold::StartsWith | Fold::EndsWith | Fold::Contains, Some(run)) => {
                let Some(mut starts) = self.run_starts(list, run)? else { return Ok(None) };
                starts.drain(..if fold == Fold::EndsWith { starts.len().saturating_sub(1) } else { 0 });
                starts.truncate(if fold == Fold::Contains { usize::MAX } else { 1 });
                self.any(starts)?.into()
            }
            (Fold::Map | Fold::Filter, Some(function)) if is_function => {
                self.staged(list, fold, function, site).and_then(|list| self.finished(list))?
            }
            (Fold::Sort, None) if list.shape != Shape::Map => match self.in_rank(list, site)? {
                Some(sorted) => self.finished(sorted)?,
                None => return Ok(None),
            },
            (Fold::Unique, None) if self.are_labels(list)? => {
                self.gathered_whole(list, Some(Operation::Trim(Keep::Set)))?.into()
            }
            (Fold::Unique | Fold::Counts, None) => {
                let Some((mut distinct, counts)) = self.distinct(list)? else { return Ok(None) };
                for (item, times) in distinct.items.iter_mut().zip(counts).filter(|_| fold == Fold::Counts) {
                    item.value = self.list(Shape::List, vec![item.value.clone(), times.into()])?;
                }
                self.finished(List { shape: if fold == Fold::Counts { Shape::Map } else { Shape::List }, ..distinct })?
            }
            (Fold::Highest | Fold::Lowest, _) if self.are_rankable(list) => {
                let Some((sorted, count)) = self.in_rank(list, site)?.zip(count) else { return Ok(None) };
                let best = self.taken(&sorted, count, fold == Fold::Highest)?;
                self.finished(List { shape: Shape::List, ..best })?
            }
            (Fold::Median, None)
                if list
                    .items
                    .iter()
                    .all(|item| matches!(item.value, Term::Wire(wire) if self.circuit[wire].bounds.is_exact)) =>
            {
                let Some(List { items, len: Some(len @ 1..), .. }) = self.in_rank(list, site)? else { return Ok(None) };
                let middle = [self.item_at(&items, len.div_ceil(2))?, self.item_at(&items, len / 2 + 1)?];
                let (total, two) = (self.primitive(Operation::Binary(Operator::Add), site, &middle)?, self.count(2));
                if len % 2 == 1 {
                    middle[0].clone()
                } else {
                    self.primitive(Operation::Binary(Operator::Divide), site, &[total, two.into()])?
                }
            }
            (Fold::First | Fold::Last, None) => {
                let position = self.literal(Value::Int(if fold == Fold::First { 1 } else { -1 }));
                return self.item(list, &position, op, site);
            }
            (Fold::First | Fold::Last, Some(_)) => match count {
                Some(count) => self.taken(list, count, fold == Fold::Last).and_then(|taken| self.finished(taken))?,
                None => return Ok(None),
            },
            (Fold::Reverse, None) => self.finished(List {
                len: list.len,
                ..list.with(list.shape.of_part(), list.items.iter().rev().cloned().collect())
            })?,
            (Fold::List, None) => self.finished(List { shape: Shape::List, ..list.clone() })?,
            (Fold::Keys | Fold::Values, None) => {
                let mut items = list.items.clone();
                let position = self.literal(Value::Int(if fold == Fold::Keys { 1 } else { 2 }));
                for item in &mut items {
                    item.value = self.indexed(&Op::Index, site, vec![item.value.clone(), position.clone()])?;
                }
                self.finished(list.with(Shape::List, items))?
            }
            (Fold::Get, Some(key)) => return self.looked_up(list, key, args.get(2), op, site),
            (Fold::Without, Some(removed)) => return self.without(&args[0], list, removed, site),
            (Fold::Runs, None) => return self.runs(list),
            (Fold::Join, Some(gap)) if self.value(gap).is_some_and(|gap| gap.as_text() == Some("")) => {
                return self.run_together(list, gap, op, site);
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    /// The list sorted, by position or by face.
    fn in_rank(&mut self, list: &List, site: &Expr) -> Solving<Option<List>> {
        // The built-ins rank a text such as "9:41" by its amount, which depends on the other items.
        let has_digits = |cell| {
            self.engine
                .cells
                .value(cell)
                .is_some_and(|it| it.as_text().is_some_and(|text| text.contains(char::is_numeric)))
        };
        let mut texts = list.items.iter().filter(|item| self.kind(&item.value).is_none_or(|kind| kind == Kind::Text));
        if list.shape != Shape::Text && texts.any(|item| self.domain(&item.value).into_iter().flatten().any(has_digits))
        {
            return Ok(None);
        }
        match self.ranked(list, site)? {
            Some(ranked) => Ok(Some(Rc::unwrap_or_clone(ranked))),
            None => self.sorted(list),
        }
    }

    /// A function that reads a whole random list may be applied to each value, and not to each position.
    fn by_value(&mut self, list: &List, function: &Term, site: &'a Expr) -> Solving<Option<List>> {
        let reads_a_list =
            matches!(function, Term::Closure(_, captures) if captures.iter().any(|it| matches!(it, Term::List(_))));
        let random = list.items.iter().filter(|item| self.cell(&item.value).is_none()).count();
        if !reads_a_list
            || random < 2
            || self.engine.refinements.has(Refinement::Order(site.span))
            || self.has_effects(function)
        {
            return Ok(None);
        }
        let sorted = if self.engine.takes(Strategy::ByValue) { self.sorted(list)? } else { None };
        Ok(sorted.map(|sorted| List { disorder: Some(Disorder::At(site.span)), ..sorted }))
    }

    pub(super) fn any(&mut self, truths: Vec<Wire>) -> Solving<Wire> {
        truths.into_iter().try_fold(Wire::FALSE, |any, truth| self.reduce(Reducer::Or, any, truth))
    }

    /// A gate on an item, which means nothing unless the item is there.
    fn on_item(&mut self, item: &Item, operation: Operation, more: &[Term], site: &Expr) -> Solving<Wire> {
        let is_there = self.is_there(item.times)?;
        let result = self.under(is_there, |this| {
            this.primitive(operation, site, &[std::slice::from_ref(&item.value), more].concat())
        })?;
        self.pack(&result)
    }

    /// Where the list is empty, the built-in has its say on that.
    fn nonempty_len(&mut self, list: &List, op: &Op, site: &Expr) -> Solving<Wire> {
        let (len, empty) = (self.len(list)?, self.literal(Value::list(Vec::new())?));
        let there = list.items.iter().map(|item| self.is_there(item.times)).collect::<Solving<_>>()?;
        let is_empty = if list.len > Some(0) { Wire::FALSE } else { self.any(there).and_then(|any| self.not(any))? };
        self.under(is_empty, |this| this.walk(op, site, &[empty])).map(|_| len)
    }

    pub(super) fn sum(&mut self, list: &List, site: &Expr) -> Solving<Wire> {
        let mut addends = Vec::new();
        for item in &list.items {
            let value = self.on_item(item, Operation::Summand, &[], site)?;
            if !self.circuit[value].bounds.is_exact {
                let none = self.count(0);
                return self
                    .running(list, Operator::Add, none, site)?
                    .last()
                    .map_or(Ok(none), |total| self.pack(&total.value));
            }
            addends.push(self.gate(Operation::Repeated(Reducer::Add), &[item.times, value])?);
        }
        self.total(addends)
    }

    /// The result so far at each item, in order, since the order matters to reals.
    fn running(&mut self, list: &List, operator: Operator, mut so_far: Wire, site: &Expr) -> Solving<Vec<Item>> {
        let items = &self.in_order(list)?.items;
        let mut items = self.units(items)?;
        for item in &mut items {
            let (value, is_there) = (self.on_item(item, Operation::Summand, &[], site)?, self.is_there(item.times)?);
            let next = self.under(is_there, |this| {
                this.primitive(Operation::Binary(operator), site, &[so_far.into(), value.into()])
            })?;
            item.value = self.select(is_there, next, so_far.into())?;
            so_far = self.pack(&item.value)?;
        }
        Ok(items)
    }

    fn are_rankable(&self, list: &List) -> bool {
        let first = list.items.first().and_then(|item| self.kind(&item.value));
        matches!(first, Some(Kind::Number | Kind::Card))
            && list.items.iter().all(|item| self.kind(&item.value) == first)
    }

    fn extreme(&mut self, list: &List, fold: Fold, op: &Op, site: &Expr) -> Solving<Option<Term>> {
        if !self.are_rankable(list)
            && (self.engine.plan.has(Strategy::Wary)
                || list
                    .items
                    .iter()
                    .any(|item| self.kind(&item.value).is_some_and(|kind| kind != Kind::Number && kind != Kind::List)))
        {
            return Ok(None);
        }
        self.nonempty_len(list, op, site)?;
        // Constants go first, so that two endless numbers are each held against those and not against each other.
        let (constants, others): (Vec<_>, _) = list.items.iter().partition(|item| self.value(&item.value).is_some());
        let mut best = self.constant(Cell::NOTHING);
        for item in constants.into_iter().chain(others) {
            let (value, is_there) = (self.on_item(item, Operation::Rankable, &[], site)?, self.is_there(item.times)?);
            let value = self.gate(Operation::When, &[is_there, value])?;
            best = self.checked(
                Operation::Reduce(if fold == Fold::Max { Reducer::Max } else { Reducer::Min }),
                &[best, value],
                site.span,
            )?;
        }
        Ok(Some(best.into()))
    }

    fn without(&mut self, whole: &Term, list: &List, removed: &Term, site: &'a Expr) -> Solving<Option<Term>> {
        let may_reorder = !self.engine.refinements.has(Refinement::Order(site.span));
        let Some(removed) = self.listed(removed)?.filter(|removed| removed.shape == Shape::List && may_reorder) else {
            return Ok(None);
        };
        if let Some(rest) = self.rest_of_urn(whole, list, &removed, site)? {
            return self.finished(rest).map(Some);
        }
        let Some(tallies) = self.tallied([list, &removed])? else { return Ok(None) };
        if tallies
            .iter()
            .any(|(value, _)| self.kind(value) != self.kind(&tallies[0].0) || self.kind(value) == Some(Kind::List))
        {
            return Ok(None);
        }
        let (mut items, none) = (Vec::new(), self.count(0));
        for (value, [held, owed]) in tallies {
            let left = self.gate(Operation::Binary(Operator::Subtract), &[held, owed])?;
            items.push(Item { times: if held == none { none } else { self.reduce(Reducer::Max, left, none)? }, value });
        }
        let values: Option<Vec<Value>> = list.items.iter().map(|item| self.value(&item.value)).collect();
        let is_sorted = list.disorder.is_none()
            && values.is_some_and(|values| values.is_sorted_by(|a, b| crate::value::compare(a, b).is_le()));
        self.finished(List {
            disorder: (!is_sorted).then_some(Disorder::At(site.span)),
            ..List::new(Shape::List, items)
        })
        .map(Some)
    }

    /// A run is one item so many times, and is there at the position where it ends.
    fn runs(&mut self, list: &List) -> Solving<Option<Term>> {
        let is_plain = |value: &Term| match value {
            Term::Wire(wire) => {
                self.circuit[*wire].bounds.range.is_some()
                    || self.kind(value).is_some_and(|kind| kind != Kind::Number && kind < Kind::List)
            }
            _ => false,
        };
        let is_plain = list.items.iter().all(|item| is_plain(&item.value));
        let Some(values) = self.positions(list)?.filter(|_| is_plain) else { return Ok(None) };
        let (mut runs, once) = (Vec::new(), self.count(1));
        let mut len = once;
        for (index, value) in values.iter().enumerate() {
            let goes_on = values.get(index + 1).map_or(Ok(Wire::FALSE), |next| self.same(value, next))?;
            let ends = self.not(goes_on)?;
            let run =
                self.finished(List::new(list.shape.of_part(), vec![Item { times: len, value: value.clone() }]))?;
            runs.push(Item { times: self.times_if(ends, once)?, value: run });
            let longer = self.reduce(Reducer::Add, len, once)?;
            len = self.gate(Operation::Select, &[goes_on, longer, once])?;
        }
        self.finished(List::new(Shape::List, runs)).map(Some)
    }

    /// `join(items, "")`
    fn run_together(&mut self, list: &List, gap: &Term, op: &Op, site: &Expr) -> Solving<Option<Term>> {
        let mut letters = Vec::new();
        for mut item in self.units(&list.items)? {
            if self.kind(&item.value) == Some(Kind::Number) {
                let alone = self.list(Shape::List, vec![item.value])?;
                item.value = self.walk(op, site, &[alone, gap.clone()])?;
            }
            let Some(text) =
                self.listed(&item.value)?.filter(|text| text.shape == Shape::Text && text.disorder.is_none())
            else {
                return Ok(None);
            };
            let is_there = self.is_there(item.times)?;
            for Item { times, value } in &text.items {
                letters.push(Item { times: self.times_if(is_there, *times)?, value: value.clone() });
            }
        }
        self.finished(list.with(Shape::Text, letters)).map(Some)
    }
}
