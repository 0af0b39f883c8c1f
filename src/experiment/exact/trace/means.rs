//! The mean of a sum is the sum of the means, however its terms depend on each other. So the mean number of pairs
//! that are out of order in a shuffle takes one small table for each pair, and never one of all the orders.

use super::{Term, Tracer};
use crate::experiment::exact::Solving;
use crate::experiment::exact::cell::Cell;
use crate::experiment::exact::circuit::Wire;
use crate::experiment::exact::operation::{Operation, Reducer};
use crate::syntax::ast::Operator;
use crate::value::number::{Number, NumberStyle};
use crate::value::weights::Weights;
use crate::value::{Value, operators};
use dashu_ratio::RBig;

impl Tracer<'_, '_, '_> {
    /// The result of a block, or a constant with the same mean.
    pub(in super::super) fn averaged(&mut self, block: Cell) -> Solving<Term> {
        let result = self.inline_cells(&[block], None, None)?;
        let terms = if let Term::Wire(wire) = result { self.terms(wire) } else { Vec::new() };
        self.engine.noticed.is_termwise |= terms.len() > 2;
        if terms.len() < 2 || !self.engine.strategy.is_termwise {
            return Ok(result);
        }
        let (is_kept, mut total) = (self.guard()?, Value::Int(0));
        for (term, factor) in terms {
            let term = self.gate(Operation::When, &[is_kept, term])?;
            let odds = self.odds_of(term, false)?;
            let is_whole = odds.is_whole();
            let kept = odds.weights.into_iter().filter(|(cell, _)| *cell != Cell::NOTHING);
            let kept: Option<Vec<_>> =
                kept.map(|(cell, weight)| Some((self.engine.cells.value(cell)?, weight))).collect();
            let Some(kept) = kept.filter(|kept| is_whole && !kept.is_empty()) else { return Ok(result) };
            let (mean, factor) = (Weights::new(kept).mean()?, Value::exact(factor, NumberStyle::Plain)?);
            total = operators::add(&total, &operators::binary(Operator::Multiply, &mean, &factor)?)?;
        }
        Ok(self.literal(total))
    }

    /// The wires of which this one is a sum, each with its factor.
    fn terms(&self, sum: Wire) -> Vec<(Wire, RBig)> {
        let plain = |wire: Wire| match self.value(&wire.into())?.as_number()? {
            Number::Exact(ratio, NumberStyle::Plain) if !ratio.is_zero() => Some(ratio.into_owned()),
            _ => None,
        };
        let (mut factors, mut terms) = (vec![None; sum.0 as usize], Vec::new());
        factors.push(self.circuit[sum].bounds.is_exact.then_some(RBig::ONE));
        while let Some(factor) = factors.pop() {
            let (Some(factor), wire) = (factor, Wire(factors.len() as u32)) else { continue };
            let parts = match (self.circuit[wire].operation, &self.circuit[wire].inputs[..]) {
                (Operation::Reduce(Reducer::Add), &[a, b]) => vec![(a, factor.clone()), (b, factor)],
                (Operation::Negate, &[a]) => vec![(a, -factor)],
                (Operation::Binary(Operator::Multiply), &[a, b]) if let Some(by) = plain(b) => vec![(a, factor * by)],
                (Operation::Binary(Operator::Multiply), &[a, b]) if let Some(by) = plain(a) => vec![(b, factor * by)],
                (Operation::Binary(Operator::Divide), &[a, b]) if let Some(by) = plain(b) => vec![(a, factor / by)],
                _ => {
                    terms.push((wire, factor));
                    continue;
                }
            };
            parts.into_iter().for_each(|(part, factor)| *factors[part.0 as usize].get_or_insert_default() += factor);
        }
        let is_summand = |(wire, _): &(Wire, RBig)| {
            self.circuit[*wire].bounds.is_exact && !self.circuit[*wire].bounds.may_be_nothing
        };
        if terms.iter().all(is_summand) { terms } else { Vec::new() }
    }
}
