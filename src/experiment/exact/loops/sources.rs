//! The rolls that are processes: `geometric`, an exploding die and `flip_until`.

use super::{GOING, Process, RETURNED};
use crate::chance::choices::Choices;
use crate::chance::odds::Odds;
use crate::chance::pattern::Patterns;
use crate::chance::pool::{Faces, Pool};
use crate::chance::source::Source;
use crate::experiment::exact::cells::{Cell, Doubt, Need, Reading, Residual, Row};
use crate::experiment::exact::gates::{Operation, Reducer};
use crate::experiment::exact::{Engine, Solving};
use crate::ir::tree::Expr;
use crate::syntax::ast::Modifier;
use crate::value::distribution::{Distribution, Method};
use crate::value::weights::Weights;
use crate::value::{Value, compare};
use dashu_int::UBig;

impl<'a> Engine<'_, 'a> {
    pub(in super::super) fn flip_until(
        &mut self,
        patterns: &Patterns,
        site: &'a Expr,
        inputs: &[Cell],
    ) -> Solving<Odds<Cell>> {
        let process = Process {
            starts: Odds::certain([GOING].iter().chain(inputs).copied().collect()),
            key: None,
            round: &|engine, state, _| engine.traced(state, &|tracer| tracer.lone_flip(patterns, site, state)),
            site: Some(site),
            variables: Vec::new(),
        };
        self.run_process(&process, None)
    }

    /// The odds of an endless source as numbers and residuals, if this pass has a horizon.
    pub(in super::super) fn endless_source(&mut self, source: &Source) -> Solving<Option<Odds<Cell>>> {
        let Some(horizon) = self.endless.horizon else { return Ok(None) };
        match (source.as_series(&mut self.effort())?, source) {
            (Some(series), _) => self.sum_of_series(&series).map(Some),
            (_, Source::Dice(pool)) => self.capped(pool, horizon),
            (_, Source::Poisson(_)) if self.endless.wants_bounds && horizon > 1_000 => {
                Err(self.doubtful(Doubt::Residual(Need::Everything, None)))
            }
            (_, Source::Poisson(mean)) if self.endless.wants_bounds && mean.to_f64()? > 0.0 => {
                self.endless.has_made_up_weights = true;
                let counts = (0..horizon as usize).map(Cell::count).chain(self.beyond(horizon));
                Ok(Some(Odds::from_weights(counts.map(|count| (count, 1u8.into())))))
            }
            _ => Ok(None),
        }
    }

    /// Some whole number from the horizon up.
    fn beyond(&mut self, horizon: u64) -> Option<Cell> {
        let start = Residual::of(&Value::Int(horizon as i64))?;
        self.cells.of_residual(Residual { sum: None, greatest: None, residue: start.residue_by(1), ..start }).ok()
    }

    /// A state is the total so far, and whether the first term is still to come.
    fn sum_of_series(&mut self, [first, later]: &[Odds<(Value, bool)>; 2]) -> Solving<Odds<Cell>> {
        let round = |engine: &mut Self, state: &[Cell], _| {
            let terms = if state[2] == Cell::TRUE { first } else { later };
            let next = terms.clone().try_map(|(term, goes_on)| {
                let term = engine.cells.of(term);
                let total = engine.evaluate(Operation::Reduce(Reducer::Add), &[state[1], term])?;
                engine.evaluate(Operation::Tuple, &[if goes_on { GOING } else { RETURNED }, total, Cell::FALSE])
            })?;
            next.weights
                .keys()
                .find(|next| next.is_fault())
                .copied()
                .map_or(Ok(next), |fault| Err(super::Stop::Fault(fault)))
        };
        let starts = Odds::certain(Row::from_slice(&[GOING, Cell::ZERO, Cell::TRUE]));
        let ended =
            self.run_process(&Process { starts, key: None, round: &round, site: None, variables: Vec::new() }, None)?;
        Ok(ended.map(|ended| self.returned(ended)))
    }

    /// Compounding dice of which some are kept or counted. If no face is negative, a die beyond the horizon may as
    /// well be on it: that changes no total short of the horizon.
    fn capped(&mut self, pool: &Pool, horizon: u64) -> Solving<Option<Odds<Cell>>> {
        let Some(last) = pool.modifiers.iter().position(|(modifier, _)| matches!(modifier, Modifier::Compound(_)))
        else {
            return Ok(None);
        };
        let (own, rest) = pool.modifiers.split_at(last + 1);
        let die = Source::Dice(Box::new(Pool { count: 1, faces: pool.faces.clone(), modifiers: own.into() }));
        let is_simple =
            |(modifier, _): &(Modifier, Value)| modifier.selects() || matches!(modifier, Modifier::CountSuccesses(_));
        let Some(series) = die.as_series(&mut self.effort())?.filter(|_| rest.iter().all(is_simple)) else {
            return Ok(None);
        };
        if series
            .iter()
            .flat_map(|terms| terms.weights.keys())
            .any(|(term, _)| term.as_int().is_none_or(|term| term < 0))
        {
            return Ok(None);
        }
        let (cap, count) = (Value::Int(horizon as i64), rest.iter().find(|(modifier, _)| !modifier.selects()));
        if let Some((_, target)) = count.filter(|(_, target)| compare(target, &cap).is_ge()) {
            return Err(self.doubtful(Doubt::Residual(
                Need::Horizon((target.to_f64()? as u64).saturating_add(1) - horizon),
                None,
            )));
        }
        let faces = self.sum_of_series(&series)?;
        let capped = |(&cell, weight): (&Cell, &UBig)| match self.cells.read(cell) {
            Reading::Value(face) => {
                Some((if compare(&face, &cap).is_lt() { face } else { cap.clone() }, weight.clone()))
            }
            Reading::Symbolic(_) if self.cells.residual(cell)?.least >= Some(horizon.into()) => {
                Some((cap.clone(), weight.clone()))
            }
            Reading::Symbolic(_) | Reading::Fault | Reading::Absent => None,
        };
        let capped: Option<Vec<_>> = faces.weights.iter().map(capped).collect();
        let Some(faces) = capped.filter(|_| faces.is_whole()).map(Weights::new) else { return Ok(None) };
        let faces = Faces::Listed(Choices::new(&Distribution::value(String::new(), faces, Method::Exact)?)?);
        let totals = Pool { count: pool.count, faces, modifiers: rest.into() }.odds(&mut self.effort())?;
        let beyond = self.beyond(horizon);
        Ok(Some(totals.map(|total| {
            beyond.filter(|_| count.is_none() && compare(&total, &cap).is_ge()).unwrap_or_else(|| self.cells.of(total))
        })))
    }
}
