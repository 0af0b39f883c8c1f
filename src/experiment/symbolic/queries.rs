//! Answers what the walker asks about a term, in each way that the region leaves open.

use super::Engine;
use super::cells::Cell;
use super::region::Region;
use super::runs::{Exit, Run};
use crate::chance::chooser::Query;
use crate::diagnostic::Result;
use crate::eval::Leaving;
use crate::value::Value;
use crate::value::term::{Law, Term, underivable};
use dashu_ratio::RBig;

impl Engine<'_, '_> {
    pub fn answers(&mut self, query: Query, cell: &Cell) -> Result<Vec<Run>> {
        let giving = |value: Value, region: Region| Run::giving(value, Cell { region, weight: cell.weight.clone() });
        let is_differs = matches!(query, Query::Differs(_));
        match &query {
            Query::Sign(value) | Query::Require(value) | Query::Differs(value) | Query::Divisor(value) => {
                let term = self.term(value)?;
                let is_only_unknowns = !term.is_constant() && !term.has_law(|law| *law != Law::Unknown);
                if !matches!(query, Query::Require(_)) {
                    self.note_special(&term);
                }
                self.met_equality |= is_differs && term.has_law(Law::is_continuous);
                // A pole must lie on the edge of a region, and never inside it, if it is to be integrated.
                let is_line = term.is_linear() && !term.is_constant() && !term.has_law(|law| !law.is_continuous());
                if is_only_unknowns && matches!(query, Query::Differs(_) | Query::Divisor(_)) || is_differs && is_line {
                    return Ok(vec![giving(Value::None, cell.region.clone())]);
                }
                let sides = self.sides(&cell.region, &term)?.into_iter();
                Ok(sides.map(|(is_above, region)| giving(Value::Int(if is_above { 1 } else { -1 }), region)).collect())
            }
            Query::Floor(value) => self.term(value).and_then(|term| self.floors(&term, cell)),
            Query::Largest(values) => {
                let terms = values.iter().map(|value| self.term(value)).collect::<Result<Vec<_>>>()?;
                Ok(self
                    .largest(&terms, &cell.region)?
                    .into_iter()
                    .map(|(at, region)| giving(Value::count(at), region))
                    .collect())
            }
            Query::Loop(address, slots) => self.apart(cell, slots, |engine, context| {
                let mut start = Run::giving(Value::None, Cell::within(context));
                start.state.slots.clone_from(slots);
                let packed = |run: Run| {
                    let Exit::Left(leaving) = run.state.exit else { return Ok(run) };
                    let frame = if leaving == Leaving::Return { slots } else { &run.state.slots };
                    let answer = [&[Value::Int(leaving as i64), run.state.value.clone()], &frame[..]].concat();
                    Ok(Run::giving(Value::list(answer)?, run.cell))
                };
                engine.looped(*address, vec![start], engine.next_id)?.into_iter().map(packed).collect()
            }),
            Query::Figure(subject, wanted) => self.inner_figure(subject, wanted, cell),
        }
    }

    /// The parts of a region in which a term is above 0, and those in which it is below.
    pub fn sides(&mut self, region: &Region, term: &Term) -> Result<Vec<(bool, Region)>> {
        term.check_is_number()?;
        let unclear = || underivable("the two sides of this comparison cannot be told apart");
        if term.has_law(|law| matches!(law, Law::Total { .. })) {
            // A total can be just at its bound, so touching 0 decides nothing.
            let range = self.algebra().range(region, term)?;
            let is_rising = !term.has_law(|law| !matches!(law, Law::Total { is_rising: true, .. } | Law::Unknown));
            self.pass.is_short |=
                range.side().is_none() && is_rising && (range.low.is_finite() || range.high.is_finite());
            let is_above = range.side().ok_or_else(|| underivable("a count that has no end is compared"))?;
            return Ok(vec![(is_above, region.clone())]);
        }
        let mut found = Vec::new();
        for (is_above, condition) in [(true, term.clone()), (false, -term)] {
            for part in self.algebra().assume(region, &condition)? {
                if part == *region {
                    return Ok(vec![(is_above, part)]);
                }
                let is_curved = !term.is_linear() && term.draws().len() > 1 && term.has_law(Law::is_continuous);
                if !is_curved || !self.algebra().is_empty(&part, term)? {
                    found.push((is_above, part));
                }
            }
        }
        match found.first().map(|(side, _)| *side) {
            None if term.is_constant() || !self.algebra().is_empty(region, term)? => Err(unclear()),
            Some(side) if found.iter().all(|(own, _)| *own == side) => Ok(vec![(side, region.clone())]),
            _ => Ok(found),
        }
    }

    fn largest(&mut self, terms: &[Term], region: &Region) -> Result<Vec<(usize, Region)>> {
        let mut leaders: Vec<usize> = Vec::new();
        'terms: for (at, term) in terms.iter().enumerate() {
            for rival in (0..leaders.len()).rev() {
                let gap = term - &terms[leaders[rival]];
                self.note_special(&gap);
                match if gap.is_zero() { vec![(false, Region::new())] } else { self.sides(region, &gap)? }[..] {
                    [(true, _)] => _ = leaders.remove(rival),
                    [(false, _)] => continue 'terms,
                    _ => {}
                }
            }
            leaders.push(at);
        }
        let mut found = Vec::new();
        for &at in &leaders {
            let gaps = leaders.iter().filter(|rival| **rival != at).map(|rival| &terms[at] - &terms[*rival]);
            found.extend(self.algebra().assume_all(region, gaps)?.into_iter().map(|region| (at, region)));
        }
        Ok(found)
    }

    /// Each whole number that a term can round down to. Where they have no end, the far ones are left unexplored.
    fn floors(&mut self, term: &Term, cell: &Cell) -> Result<Vec<Run>> {
        let (region, horizon) = (&cell.region, self.pass.horizon as f64);
        let mut range = self.algebra().range(region, term)?;
        if !range.size().is_finite() {
            if term.has_law(|law| !law.is_continuous()) {
                return Err(underivable(format!(
                    "{} cannot be rounded: that gives endlessly many pieces",
                    term.noun()
                )));
            }
            let mut bounds = self.algebra().bounds(region, term)?;
            for ((_, own), draw) in bounds.iter_mut().zip(term.draws()) {
                let reach = match &draw.law {
                    Law::Normal(variance) => {
                        self.algebra().interval(variance)?.high.sqrt() * (1.0 + 2.0 * horizon.sqrt())
                    }
                    Law::Gamma(shape) => crate::value::number::ratio_to_f64(shape) + 3.0 * horizon,
                    _ => 3.0 * horizon,
                };
                (own.low, own.high) = (own.low.max(-reach), own.high.min(reach.max(own.low)));
            }
            range = self.algebra().compile(term)?.at(&mut super::interval::Place { bounds, step: None });
        }
        let bounded = |end: f64, far: f64| if end.is_finite() { end } else { far };
        let (low, high) =
            (bounded(range.low, -4.0 * horizon).floor(), bounded(range.high, 4.0 * horizon).floor() + 1.0);
        self.check_count((high - low).min(1e15) as usize)?;
        let whole = |at: f64| Term::from(RBig::try_from(at).unwrap_or_default());
        let mut runs = Vec::new();
        for step in 0..(high - low) as u32 {
            let floor = &whole(low) + &Term::from(i64::from(step));
            for region in self.algebra().assume_all(region, [term - &floor, &(&floor + &Term::from(1)) - term])? {
                runs.push(Run::giving(
                    Value::from_term(floor.clone(), false)?,
                    Cell { region, weight: cell.weight.clone() },
                ));
            }
        }
        self.note_special(term);
        for outside in [&whole(low) - term, term - &whole(high.max(low))] {
            for region in self.algebra().assume(region, &outside)? {
                self.pass.obstacle.get_or_insert_with(super::too_slow);
                runs.push(Run::ended(Exit::Unexplored, Cell { region, weight: cell.weight.clone() }));
            }
        }
        Ok(runs)
    }
}
