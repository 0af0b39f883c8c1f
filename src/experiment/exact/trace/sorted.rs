//! Lists whose order comes from their values. Sorted, a list is each value that an item can have, as many times as
//! items have it. That is one sum for each value, so it can be dealt by face.
//!
//! `sort(rolls(3, d2))` is 1 some a times, and then 2 the other b times. Its middle item is `1 + (a < 2)`.

use super::lists::{Disorder, Item, List};
use super::{Term, Tracer};
use crate::chance::odds::Ordered;
use crate::diagnostic::{Signal, signal};
use crate::experiment::exact::cells::{Cell, Reading, Shape};
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::{Solving, Stop, Strategy};
use crate::ir::tree::{Expr, Op};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value, compare, equal, operators, sort_order};
use std::rc::Rc;

/// Past this many pairs of an item and a value, a list is sorted as one value.
const MOST_PAIRS: usize = 300_000;
const MANY_PAIRS: f64 = 500.0;
const WIDEST_RANGE: i64 = 300;

type Tallies<const N: usize> = Vec<(Term, [Wire; N])>;

impl<'a> Tracer<'_, '_, 'a> {
    /// Every value that a term can have, and perhaps more.
    pub(super) fn domain(&self, term: &Term) -> Option<Vec<Cell>> {
        let &Term::Wire(wire) = term else { return None };
        let all: Vec<Cell> = match (self.circuit.cell(wire), self.circuit.leaf(wire), self.circuit[wire].bounds.range) {
            (Some(cell), ..) => vec![cell],
            (_, Some((_, table)), _) => self.engine.lookups[table].to_vec(),
            (.., Some((low, high))) if high - low < WIDEST_RANGE => (low..=high).filter_map(Cell::whole).collect(),
            _ => return None,
        };
        let mut cells = Vec::new();
        for cell in all {
            match self.engine.cells.read(cell) {
                Reading::Symbolic(_) if cell.is_fault() => return None,
                Reading::Value(_) | Reading::Symbolic(_) => cells.push(cell),
                Reading::Absent if cell == Cell::NOTHING => return None,
                Reading::Fault | Reading::Absent => {}
            }
        }
        cells.sort_unstable();
        cells.dedup();
        Some(cells)
    }

    /// For each value that an item of these lists can have, ascending: how many items of each list have it.
    pub(super) fn tallied<const N: usize>(&mut self, lists: [&List; N]) -> Solving<Option<Tallies<N>>> {
        let tallies = self.tallied_with_lump(lists)?;
        Ok(tallies.filter(|tallies| tallies.last().is_none_or(|(highest, _)| self.value(highest).is_some())))
    }

    /// The same, but the last may be a lumped face, whose items need not be equal.
    fn tallied_with_lump<const N: usize>(&mut self, lists: [&List; N]) -> Solving<Option<Tallies<N>>> {
        let (mut domains, mut pairs) = (Vec::new(), 0);
        for (which, item) in
            lists.iter().enumerate().flat_map(|(which, list)| list.items.iter().map(move |item| (which, item)))
        {
            let Some(domain) =
                self.domain(&item.value).filter(|domain| pairs + domain.len() <= MOST_PAIRS && domain.len() <= 3_000)
            else {
                return Ok(None);
            };
            pairs += domain.len();
            domains.push((which, item, domain));
        }
        let none = self.count(0);
        let mut tallies: Ordered<Cell, [Wire; N]> =
            domains.iter().flat_map(|(.., domain)| domain).map(|&cell| (cell, [none; N])).collect();
        let Some(ascending) = self.ascending(tallies.keys().copied().collect())? else { return Ok(None) };
        for (which, item, domain) in domains {
            let wire = self.pack(&item.value)?;
            for cell in domain {
                let is_it = self.gate(Operation::Is(cell), &[wire])?;
                let is_there = self.is_there(item.times)?;
                let is_it = self.and(is_there, is_it)?;
                let times = self.times_if(is_it, item.times)?;
                tallies[&cell][which] = self.reduce(Reducer::Add, tallies[&cell][which], times)?;
            }
        }
        Ok(Some(ascending.into_iter().map(|cell| (self.constant(cell).into(), tallies[&cell])).collect()))
    }

    /// `None` unless they can be put in one strict order.
    fn ascending(&mut self, mut cells: Vec<Cell>) -> Solving<Option<Vec<Cell>>> {
        let lumped = cells.iter().position(|&cell| self.engine.cells.is_lumped(cell)).map(|at| cells.swap_remove(at));
        let values = cells.iter().map(|&cell| Some((self.engine.cells.value(cell)?, cell)));
        let Some(mut values) = values.collect::<Option<Vec<_>>>() else { return Ok(None) };
        values.sort_by(|a, b| sort_order(&a.0, &b.0));
        // `$1` and `1` are equal but not the same, and the built-ins have rules for which of them stays.
        if values.array_windows().any(|[a, b]| equal(&a.0, &b.0)) {
            return Ok(None);
        }
        for (&(_, cell), &lumped) in values.iter().rev().zip(lumped.iter().cycle()) {
            match self.engine.evaluate(Operation::Compare(Comparison::Less), &[cell, lumped])? {
                Cell::TRUE => {}
                doubt if self.engine.cells.is_doubt(doubt) => return Err(Stop::Fault(doubt)),
                _ => return Ok(None),
            }
        }
        Ok(Some(values.into_iter().map(|(_, cell)| cell).chain(lumped).collect()))
    }

    pub(super) fn sorted(&mut self, list: &List) -> Solving<Option<List>> {
        let Some(tallies) = self.tallied_with_lump([list])? else { return Ok(None) };
        let len = self.len(list)?;
        let items = tallies.into_iter().map(|(value, [times])| Item { times, value }).collect();
        Ok(Some(List {
            len: self.circuit.cell(len).and_then(Cell::as_count),
            ..List::new(list.shape.of_part(), items)
        }))
    }

    /// One wire for the items, in no particular order.
    pub(super) fn gathered_whole(&mut self, list: &List, trim: Option<Operation>) -> Solving<Wire> {
        if let Some(sorted) = self.sorted(list)?.filter(|_| trim.is_none()) {
            return self.pack(&Term::List(Rc::new(List { shape: Shape::List, ..sorted })));
        }
        let empty = self.engine.cells.of(Value::list(Vec::new())?);
        let (empty, mut all) = (self.constant(empty), self.constant(empty));
        for Item { times, value } in &list.items {
            let value = self.pack(value)?;
            let copies = self.gate(Operation::Append, &[empty, value, *times])?;
            all = self.reduce(Reducer::Gather, all, copies)?;
            all = trim.map_or(Ok(all), |trim| self.gate(trim, &[all]))?;
        }
        Ok(all)
    }

    /// Whether the items are labels. If they could be, and have many faces, that strategy is worth trying first.
    pub(super) fn are_labels(&mut self, list: &List) -> Solving<bool> {
        let engine = &mut *self.engine;
        let wires =
            || list.items.iter().filter_map(|item| if let Term::Wire(wire) = item.value { Some(wire) } else { None });
        let pairs: f64 = wires().map(|wire| self.circuit[wire].bounds.variety).sum();
        if engine.turn.is_first_try
            && !engine.plan.has(Strategy::Labels)
            && !engine.lookups.of_labels.is_empty()
            && pairs > MANY_PAIRS
        {
            return Err(signal(Signal::Yields).into());
        }
        Ok(list.shape == Shape::List && list.items.iter().any(|item| self.is_label(&item.value)))
    }

    pub(super) fn is_label(&self, term: &Term) -> bool {
        match self.wire(term).map(|wire| self.circuit[wire].operation) {
            Some(Operation::Constant(cell)) => self.engine.cells.has_label(cell),
            operation => matches!(operation, Some(Operation::Draw { .. })),
        }
    }

    /// Each different item once, with how often it is there. Labels have no order, so each is compared with each.
    pub(super) fn distinct(&mut self, list: &List) -> Solving<Option<(List, Vec<Wire>)>> {
        let once = self.count(1);
        let (mut items, mut counts) = (Vec::new(), Vec::new());
        if let Some(tallies) = self.tallied([list])? {
            for (value, [times]) in tallies {
                let is_there = self.is_there(times)?;
                items.push(Item { times: self.times_if(is_there, once)?, value });
                counts.push(times);
            }
            return Ok(Some((List::new(Shape::List, items), counts)));
        }
        if !self.engine.plan.has(Strategy::Labels) {
            return Ok(None);
        }
        let mut by_value: Ordered<Wire, Wire> = Ordered::default();
        for Item { times, value } in &list.items {
            let value = self.pack(value)?;
            let so_far = by_value.get(&value).copied().into_iter().chain([*times]).collect::<Vec<_>>();
            by_value.insert(value, self.total(so_far)?);
        }
        for (index, (&value, &times)) in by_value.iter().enumerate() {
            let (mut is_first, mut copies) = (self.is_there(times)?, Vec::new());
            for (other_index, (&other, &other_times)) in by_value.iter().enumerate() {
                let is_same = self.gate(Operation::Same, &[other.min(value), other.max(value)])?;
                copies.push(self.times_if(is_same, other_times)?);
                if other_index < index {
                    let is_new = self.is_there(copies[other_index]).and_then(|is_there| self.not(is_there))?;
                    is_first = self.and(is_first, is_new)?;
                }
            }
            items.push(Item { times: self.times_if(is_first, once)?, value: value.into() });
            counts.push(self.total(copies)?);
        }
        Ok(Some((List { disorder: Some(Disorder::Labels), ..List::new(Shape::List, items) }, counts)))
    }

    /// The first or the last so many items.
    pub(super) fn taken(&mut self, list: &List, count: usize, is_last: bool) -> Solving<List> {
        let (mut items, mut left, none) = (self.in_order(list)?.items.clone(), self.count(count), self.count(0));
        let mut take = |item: &mut Item| {
            let after = self.gate(Operation::Binary(Operator::Subtract), &[left, item.times])?;
            item.times = self.reduce(Reducer::Min, left, item.times)?;
            self.reduce(Reducer::Max, after, none).map(|after| left = after)
        };
        if is_last {
            items.iter_mut().rev().try_for_each(&mut take)
        } else {
            items.iter_mut().try_for_each(&mut take)
        }?;
        Ok(List { len: list.len.map(|len| len.min(count)), ..List::new(list.shape.of_part(), items) })
    }

    /// The item at a position from 1, which means nothing if the list is shorter.
    pub(super) fn item_at(&mut self, items: &[Item], position: usize) -> Solving<Term> {
        let (position, mut so_far, mut is_past) = (self.count(position), self.count(0), Vec::new());
        for item in items {
            let is_short = self.gate(Operation::Compare(Comparison::Less), &[so_far, position])?;
            // The `and` adds nothing, but shows that a row which has found the item needs none of the later ones.
            let is_filtered = self.circuit[item.times].bounds.range == Some((0, 1));
            is_past.push(self.and(is_past.last().copied().filter(|_| is_filtered).unwrap_or(Wire::TRUE), is_short)?);
            so_far = self.reduce(Reducer::Add, so_far, item.times)?;
        }
        let style = |value: &Value| value.as_number()?.style();
        let values = items.iter().map(|item| self.value(&item.value)).collect::<Option<Vec<_>>>();
        let values = values.filter(|values| {
            !values.is_empty() && values.iter().all(|value| style(value).is_some() && style(value) == style(&values[0]))
        });
        let Some(mut values) = values else {
            let mut cases = vec![(Wire::FALSE, self.constant(Cell::BLANK).into()); items.is_empty().into()];
            for (index, item) in items.iter().enumerate() {
                let is_before_next = self.not(is_past.get(index + 1).copied().unwrap_or(Wire::FALSE))?;
                cases.push((self.and(is_past[index], is_before_next)?, item.value.clone()));
            }
            return self.merge(cases);
        };
        let mut value = self.pack(&items[0].value)?;
        for ([before, after], &is_past) in values.array_windows().zip(&is_past[1..]) {
            let step = self.engine.cells.of(operators::binary(Operator::Subtract, after, before)?);
            let step = self.constant(step);
            let step = self.times_if(is_past, step)?;
            value = self.reduce(Reducer::Add, value, step)?;
        }
        if values.is_sorted_by(|a, b| compare(a, b).is_gt()) {
            values.reverse();
            is_past = [Ok(Wire::TRUE)]
                .into_iter()
                .chain(is_past[1..].iter().rev().map(|&is_past| self.not(is_past)))
                .collect::<Solving<_>>()?;
        } else if !values.is_sorted_by(|a, b| compare(a, b).is_lt()) {
            return Ok(value.into());
        }
        self.thresholds.insert(value, values.into_iter().zip(is_past).collect());
        Ok(value.into())
    }

    pub(super) fn compare(&mut self, comparison: Comparison, a: &Term, b: &Term, site: &'a Expr) -> Solving<Wire> {
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let (a, b) = &if is_equality {
            (self.as_far_as(a, b, site)?, self.as_far_as(b, a, site)?)
        } else {
            (a.clone(), b.clone())
        };
        let steps = |term: &Term| match self.value(term) {
            Some(value) => self.circuit[self.wire(term)?].bounds.is_exact.then(|| Rc::from([(value, Wire::TRUE)])),
            None => self.thresholds.get(&self.wire(term)?).cloned(),
        };
        let is_constant = self.cell(a).and(self.cell(b)).is_some();
        let (less, greater) = match (self.thresholds.is_empty() || is_constant, steps(a).zip(steps(b))) {
            (false, Some((a, b))) => (self.exceeds(&b, &a)?, self.exceeds(&a, &b)?),
            _ if is_equality && let Some(same) = self.itemwise(a, b)? => {
                return if comparison == Comparison::Equal { Ok(same) } else { self.not(same) };
            }
            _ => {
                return self
                    .primitive(Operation::Compare(comparison), site, &[a.clone(), b.clone()])
                    .and_then(|holds| self.pack(&holds));
            }
        };
        let accepts_equal = comparison.accepts(std::cmp::Ordering::Equal);
        let sides = [(std::cmp::Ordering::Less, less), (std::cmp::Ordering::Greater, greater)].into_iter();
        let mut sides = sides.filter(|(order, _)| comparison.accepts(*order) != accepts_equal);
        let differs = sides.try_fold(Wire::FALSE, |any, (_, side)| self.reduce(Reducer::Or, any, side))?;
        if accepts_equal { self.not(differs) } else { Ok(differs) }
    }

    /// One sorted item is above another if it has reached some value that the other has not. That is known face by
    /// face, so neither item need be held.
    fn exceeds(&mut self, a: &[(Value, Wire)], b: &[(Value, Wire)]) -> Solving<Wire> {
        let mut any = Wire::FALSE;
        for &(ref value, has_reached) in a {
            let rival = b.iter().find(|(other, _)| compare(other, value).is_ge());
            let is_short = self.not(rival.map_or(Wire::FALSE, |(_, has_reached)| *has_reached))?;
            let is_above = self.and(has_reached, is_short)?;
            any = self.reduce(Reducer::Or, any, is_above)?;
        }
        Ok(any)
    }

    /// Whether a map has a key, and its value there, if all the keys are known and no miss could be a slip.
    pub(super) fn entry(&mut self, map: &List, key: &Term) -> Solving<Option<(Wire, Term)>> {
        let mut found = (Wire::FALSE, self.constant(Cell::BLANK).into());
        let Some(key) = self.value(key).filter(|key| key.kind() != Kind::List) else { return Ok(None) };
        for item in &map.items {
            let Some((_, pair)) = self.laid_out(&item.value)? else { return Ok(None) };
            match self.value(&pair[0]).filter(|own| own.kind() == key.kind()) {
                Some(own) if equal(&own, &key) && found.0 == Wire::FALSE => {
                    found = (self.is_there(item.times)?, pair[1].clone())
                }
                Some(own) if !equal(&own, &key) => {}
                _ => return Ok(None),
            }
        }
        Ok(Some(found))
    }

    pub(super) fn looked_up(
        &mut self,
        map: &List,
        key: &Term,
        default: Option<&Term>,
        op: &Op,
        site: &Expr,
    ) -> Solving<Option<Term>> {
        let Some((is_there, value)) = self.entry(map, key)? else { return Ok(None) };
        if let Some(default) = default {
            return self.select(is_there, value, default.clone()).map(Some);
        }
        let (is_missing, empty) = (self.not(is_there)?, self.literal(Shape::Map.value(Vec::new())?));
        self.under(is_missing, |this| this.walk(op, site, &[empty, key.clone()])).map(|_| Some(value))
    }
}
