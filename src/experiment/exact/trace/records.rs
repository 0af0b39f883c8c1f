//! A short list or map whose positions or keys are known is a *record*. Each of its fields can be a wire of its own,
//! and a part of its own in the state of a loop, so that `score["rolls"] += 1` is a counter like any other.

use super::{Term, Tracer};
use crate::experiment::exact::Solving;
use crate::experiment::exact::cells::{Cell, Row, Shape};
use crate::experiment::exact::subproblem::Fields;
use crate::value::{Map, Value};

const MOST_FIELDS: usize = 16;

impl Tracer<'_, '_, '_> {
    pub(super) fn fields(&mut self, term: &Term) -> Solving<Option<(Fields, Vec<Term>)>> {
        let once = self.count(1);
        let is_record = |list: &super::List| {
            (1..=MOST_FIELDS).contains(&list.items.len())
                && list.disorder.is_none()
                && list.items.iter().all(|item| item.times == once)
        };
        let Some(list) = self.listed(term)?.filter(|list| is_record(list)) else { return Ok(None) };
        let values: Vec<Term> = list.items.iter().map(|item| item.value.clone()).collect();
        if list.shape != Shape::Map {
            return Ok((list.shape == Shape::List).then_some((Fields::Positions(Shape::List), values)));
        }
        let (mut keys, mut entries) = (Row::new(), Vec::new());
        for pair in &values {
            let Some((_, pair)) = self.laid_out(pair)?.filter(|(_, pair)| self.value(&pair[0]).is_some()) else {
                return Ok(None);
            };
            keys.extend(self.cell(&pair[0]));
            entries.push(pair[1].clone());
        }
        Ok(Some((Fields::Keys(keys), entries)))
    }

    pub(super) fn record(&mut self, fields: &Fields, values: Vec<Term>) -> Solving<Term> {
        let keys = match fields {
            Fields::Positions(shape) => return self.list(*shape, values),
            Fields::Keys(keys) => keys,
        };
        let pair = |(&key, value): (&Cell, Term)| {
            let key = self.constant(key).into();
            self.list(Shape::List, vec![key, value])
        };
        let pairs = keys.iter().zip(values).map(pair).collect::<Solving<_>>()?;
        self.list(Shape::Map, pairs)
    }

    /// A map from each key to its position, from 1.
    pub(super) fn positions_of(&mut self, keys: &[Cell]) -> Solving<Value> {
        Ok(Map::value(self.engine.values(keys)?.into_iter().zip((1..).map(Value::count)))?)
    }

    /// A map as a script writes it, if its keys are known and all different.
    pub(super) fn written_map(&mut self, parts: &[Term]) -> Solving<Option<Term>> {
        let keys: Option<Row> = parts.iter().step_by(2).map(|key| self.value(key).and(self.cell(key))).collect();
        let Some(keys) = keys.filter(|keys| keys.len() <= MOST_FIELDS) else { return Ok(None) };
        let positions = self.positions_of(&keys)?;
        let Some(positions) = positions.as_map().filter(|map| map.len() == keys.len()) else { return Ok(None) };
        let order = || positions.iter().filter_map(|(_, position)| Some(position.as_int()? as usize - 1));
        let values = order().map(|at| parts[2 * at + 1].clone()).collect();
        self.record(&Fields::Keys(order().map(|at| keys[at]).collect()), values).map(Some)
    }
}
