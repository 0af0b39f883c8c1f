//! The mean of a sum is the sum of the means, however its terms depend on each other. So the mean number of pairs
//! that are out of order in a shuffle takes one small table for each pair, and never one of all the orders.

use super::{Term, Tracer};
use crate::experiment::exact::cells::Cell;
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::{Solving, Strategy};
use crate::syntax::ast::Operator;
use crate::value::number::NumberStyle;
use crate::value::weights::Weights;
use crate::value::{Value, operators};

impl Tracer<'_, '_, '_> {
    /// The result of a block, or a constant with the same mean.
    pub(in super::super) fn averaged(&mut self, block: Cell) -> Solving<Term> {
        let result = self.inline_cells(&[block], None)?;
        let terms = self.wire(&result).and_then(|wire| self.terms(wire)).unwrap_or_default();
        self.engine.turn.noticed.add_if(Strategy::Termwise, terms.len() > 2);
        if terms.len() < 2 || !self.engine.plan.has(Strategy::Termwise) {
            return Ok(result);
        }
        let (is_kept, mut total, mut range) = (self.guard()?, Value::Int(0), [0.0; 2]);
        for (term, factor) in terms {
            let term = self.gate(Operation::When, &[is_kept, term])?;
            let odds = self.odds_of(term, false)?;
            let is_whole = odds.is_whole();
            let kept = odds.weights.into_iter().filter(|(cell, _)| *cell != Cell::NOTHING);
            let kept: Option<Vec<_>> =
                kept.map(|(cell, weight)| Some((self.engine.cells.value(cell)?, weight))).collect();
            let Some(kept) = kept.filter(|kept| is_whole && !kept.is_empty()) else { return Ok(result) };
            let kept = Weights::new(kept);
            let ends = [0, kept.entries.len() - 1].map(|end| kept.entries[end].0.as_f64().zip(factor.as_f64()));
            let [a, b] = ends.map(|end| end.map_or(f64::NAN, |(end, factor)| end * factor));
            range = [range[0] + a.min(b), range[1] + a.max(b)];
            let part = kept.mean().and_then(|mean| operators::binary(Operator::Multiply, &mean, &factor));
            let Ok(more) = part.and_then(|part| operators::add(&total, &part)) else { return Ok(result) };
            total = more;
        }
        let [least, greatest] = self.engine.turn.range_of_terms.unwrap_or(range);
        self.engine.turn.range_of_terms = Some([least.min(range[0]), greatest.max(range[1])]);
        Ok(self.literal(total))
    }

    /// The wires of which this one is a sum, each with its factor.
    fn terms(&self, sum: Wire) -> Option<Vec<(Wire, Value)>> {
        let scaled =
            |operator, factor: &Value, by: Wire| operators::binary(operator, factor, &self.value(&by.into())?).ok();
        let is_money =
            |wire: Wire| self.value(&wire.into()).and_then(|by| by.as_number()?.style()) == Some(NumberStyle::Money);
        let (mut factors, mut terms) = (vec![None; sum.0 as usize], Vec::new());
        factors.push(Some(Value::Int(1)));
        while let Some(factor) = factors.pop() {
            let (Some(factor), wire) = (factor, Wire(factors.len() as u32)) else { continue };
            let gate = Some(&self.circuit[wire]).filter(|gate| gate.bounds.is_exact && !gate.bounds.may_be_nothing)?;
            let parts = match (gate.operation, &gate.inputs[..]) {
                (Operation::Reduce(Reducer::Add), &[a, b]) => vec![(a, factor.clone()), (b, factor)],
                (Operation::Negate, &[a]) => vec![(a, operators::negate(&factor).ok()?)],
                (Operation::Binary(Operator::Multiply), &[a, b] | &[b, a])
                    if let Some(factor) = scaled(Operator::Multiply, &factor, b) =>
                {
                    vec![(a, factor)]
                }
                (Operation::Binary(Operator::Divide), &[a, b])
                    if !is_money(b)
                        && let Some(factor) = scaled(Operator::Divide, &factor, b) =>
                {
                    vec![(a, factor)]
                }
                _ => {
                    terms.push((wire, factor));
                    continue;
                }
            };
            for (part, factor) in parts {
                let total = factors[part.0 as usize].get_or_insert(Value::Int(0));
                *total = operators::add(total, &factor).ok()?;
            }
        }
        Some(terms)
    }
}
