//! Reads, changes and moves the items of a traced list by their positions.

use super::lists::{Item, List};
use super::{Term, Tracer};
use crate::experiment::exact::Solving;
use crate::experiment::exact::cells::{Cell, Shape};
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::subproblem::Fields;
use crate::ir::tree::{Expr, Op, Place};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value};

/// A position that is rolled makes a choice of each item of a list up to this long.
const LONGEST_SCANNED: usize = 64;
/// The characters from here on are for private use.
const FIRST_TOKEN: u32 = 0xf_0000;

impl<'a> Tracer<'_, '_, 'a> {
    /// Runs an operation that only moves items about on a stand-in for each, and puts the real ones back.
    pub(super) fn rearranged(&mut self, op: &Op, site: &'a Expr, args: &[Term]) -> Solving<Option<Term>> {
        let (mut values, mut tokens, mut first) = (Vec::new(), Vec::new(), None);
        for (position, arg) in args.iter().enumerate() {
            let is_range_of_positions = position > 0 && *op == Op::Index;
            let Some((shape, items)) = self.laid_out(arg)?.filter(|_| !is_range_of_positions) else {
                let number = self.split(arg, 1_000, site.args.get(position).unwrap_or(site))?;
                let Some(number) =
                    self.value(&number).filter(|value| value.kind() == Kind::Number || is_range_of_positions)
                else {
                    return Ok(None);
                };
                values.push(number);
                continue;
            };
            let token = |token: usize| Value::text(char::from_u32(FIRST_TOKEN + token as u32)?).ok();
            let Some(stand_ins) = (tokens.len()..tokens.len() + items.len()).map(token).collect() else {
                return Ok(None);
            };
            values.push(if shape.is_run() { Shape::Text } else { shape }.value(stand_ins)?);
            tokens.extend(items.into_iter().map(|item| (item, shape)));
            first.get_or_insert(shape);
        }
        let template = self.engine.operations.template(op, site, args.len());
        match self.engine.walker.eval_in(&mut values, &self.engine.operations[template].code) {
            Err(mistake)
                if mistake.is_mistake() && mistake.message.contains(|character| character as u32 >= FIRST_TOKEN) =>
            {
                Ok(None)
            }
            result => {
                let result = self.reached(result, site.span)?;
                self.put_back(&result, &tokens, first.unwrap_or(Shape::Text)).map(Some)
            }
        }
    }

    fn put_back(&mut self, value: &Value, tokens: &[(Term, Shape)], run: Shape) -> Solving<Term> {
        if let Some(text) = value.as_text() {
            let found = || text.chars().map(|token| &tokens[(token as u32 - FIRST_TOKEN) as usize]);
            return match found().next() {
                Some((item, shape)) if !shape.is_run() => Ok(item.clone()),
                first => {
                    self.list(first.map_or(run, |(_, shape)| *shape), found().map(|(item, _)| item.clone()).collect())
                }
            };
        }
        let items = value.sequence()?.iter().map(|item| self.put_back(&item, tokens, run)).collect::<Solving<_>>()?;
        self.list(Shape::of_value(value).unwrap_or(Shape::List), items)
    }

    pub(super) fn indexed(&mut self, op: &Op, site: &'a Expr, mut args: Vec<Term>) -> Solving<Term> {
        if let Term::History(history) = args[0].clone() {
            args = self.indexed_view(&history, op, site, args)?;
        }
        let has_labels = self.cell(&args[0]).is_some_and(|cell| self.engine.cells.has_label(cell));
        let Some(list) =
            self.listed(&args[0]).map(|list| list.filter(|_| has_labels || matches!(args[0], Term::List(_))))?
        else {
            return self.walk(op, site, &args);
        };
        if let ([_, position], Op::Index) = (&args[..], op) {
            args[1] = self.split(position, 1_000, site)?;
            if list.shape == Shape::Map {
                return self.looked_up(&list, &args[1], None, op, site)?.map_or_else(|| self.walk(op, site, &args), Ok);
            } else if let Some(item) = self.item(&list, &args[1], op, site)? {
                return Ok(item);
            }
        }
        self.rearranged(op, site, &args)?.map_or_else(|| self.walk(op, site, &args), Ok)
    }

    /// The position from 1 that an operation on a list of this length comes to, with the errors that it would meet.
    fn position(&mut self, len: Wire, op: &Op, site: &Expr, more: &[Term]) -> Solving<Wire> {
        let one = self.count(1);
        let range = self.gate(Operation::Binary(Operator::Range), &[one, len])?;
        self.walk(op, site, &[&[range.into()], more].concat()).and_then(|position| self.pack(&position))
    }

    /// The item that `op` picks, which is the one at `position`.
    pub(super) fn item(&mut self, list: &List, position: &Term, op: &Op, site: &Expr) -> Solving<Option<Term>> {
        let (once, more) = (self.count(1), if *op == Op::Index { std::slice::from_ref(position) } else { &[] });
        let items = &self.in_order(list)?.items;
        let is_plain = items.iter().all(|item| item.times == once);
        let len = if is_plain { self.count(items.len()) } else { self.len(list)? };
        match self.cell(position).map(Cell::as_whole) {
            Some(Some(number)) if number != 0 && self.circuit.cell(len).is_none() => {
                // The length matters only to a list that is too short.
                let (mut so_far, mut is_short) = (self.count(0), Wire::TRUE);
                let reach = self.count(number.unsigned_abs() as usize);
                let items: Vec<Item> = if number > 0 { items.clone() } else { items.iter().rev().cloned().collect() };
                for item in &items {
                    so_far = self.reduce(Reducer::Add, so_far, item.times)?;
                    let is_still_short = self.gate(Operation::Compare(Comparison::Less), &[so_far, reach])?;
                    is_short = self.and(is_short, is_still_short)?;
                }
                self.under(is_short, |this| this.position(so_far, op, site, more).map(Term::from))?;
                self.item_at(&items, number.unsigned_abs() as usize).map(Some)
            }
            Some(Some(_)) => {
                let found = self.position(len, op, site, more)?;
                match self.circuit.cell(found).and_then(Cell::as_count) {
                    Some(found) if is_plain => Ok(Some(items[found - 1].value.clone())),
                    found => found.map(|found| self.item_at(items, found)).transpose(),
                }
            }
            None if is_plain
                && (1..=LONGEST_SCANNED).contains(&items.len())
                && self.kind(position).is_none_or(|kind| kind == Kind::Number) =>
            {
                let found = self.position(len, op, site, more)?;
                let found = self.checked(Operation::Repeats, &[found], site.span)?;
                let case = |(index, item): (usize, &Item)| {
                    Ok((self.gate(Operation::Is(Cell::count(index + 1)), &[found])?, item.value.clone()))
                };
                let cases = items.iter().enumerate().map(case).collect::<Solving<_>>()?;
                self.merge(cases).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// For a store that leaves the same positions or keys: the one that it goes to, and the values at them all.
    fn opened(
        &mut self,
        target: &Term,
        at: &Term,
        must_be_there: bool,
        site: &Expr,
    ) -> Solving<Option<(Wire, Fields, Vec<Term>)>> {
        if let Some((shape @ (Shape::List | Shape::Grid(_)), values)) = self.laid_out(target)?
            && (self.cell(at).is_some() || values.len() <= LONGEST_SCANNED)
        {
            let len = self.count(values.len());
            return Ok(Some((
                self.position(len, &Op::Index, site, std::slice::from_ref(at))?,
                Fields::Positions(shape),
                values,
            )));
        } else if let Some((Fields::Keys(keys), values)) = self.fields(target)?
            && (must_be_there || self.cell(at).is_some_and(|key| keys.contains(&key)))
        {
            let positions = self.positions_of(&keys).map(|positions| self.literal(positions))?;
            let found = self.walk(&Op::Index, site, &[positions, at.clone()])?;
            return Ok(Some((self.pack(&found)?, Fields::Keys(keys), values)));
        }
        Ok(None)
    }

    /// The variable after `variable[position] = value`. The arguments are the variable, the value and the positions.
    pub(super) fn stored(&mut self, place: &Place, site: &'a Expr, args: Vec<Term>) -> Solving<Term> {
        if let [target, value, position] = &args[..]
            && args.iter().any(|arg| self.value(arg).is_none())
            && !self.is_label(position)
            && let Some((found, fields, mut values)) = self.opened(target, position, place.operator.is_some(), site)?
        {
            let found = self.checked(Operation::Repeats, &[found], site.span)?;
            for (index, item) in values.iter_mut().enumerate() {
                let is_here = self.gate(Operation::Is(Cell::count(index + 1)), &[found])?;
                let changed = self.under(is_here, |this| match place.operator {
                    Some(operator) => this.apply(&Op::Binary(operator), site, vec![item.clone(), value.clone()]),
                    None => Ok(value.clone()),
                })?;
                *item = self.select(is_here, changed, item.clone())?;
            }
            return self.record(&fields, values);
        }
        self.walk(&site.op, site, &args)
    }
}
