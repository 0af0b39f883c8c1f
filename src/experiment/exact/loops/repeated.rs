//! A round that is repeated as often as an endless number says. If it only adds to totals, and does not read them,
//! their moments follow from those of the count and of one round (Wald's identities).
//!
//! The total of n dice is 7/2 × n, plus a rest with mean 0 and variance 35/12 × E(n), which is uncorrelated with n.

use super::{BROKE, GOING, Process, RoundsOf};
use crate::chance::odds::Odds;
use crate::experiment::exact::cells::residual::{Counters, Unknown};
use crate::experiment::exact::cells::{Cell, Content, Residual, Row};
use crate::experiment::exact::subproblem::Carried;
use crate::experiment::exact::{Engine, Solving, Stop};
use crate::ir::tree::{Expr, Op};
use crate::library::{Builtin, Fold};
use crate::limits;
use crate::value::number::NumberStyle;
use dashu_base::Gcd;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::rc::Rc;

/// The greatest number of which all are multiples, if they are whole and not all 0.
fn whole_step<'n>(mut numbers: impl Iterator<Item = &'n RBig>) -> Option<UBig> {
    let step = numbers.try_fold(UBig::ZERO, |step, number| match number.is_int() {
        true if number.is_zero() => Some(step),
        is_whole => is_whole.then(|| step.gcd(number.numerator())),
    });
    step.filter(|step| !step.is_zero())
}

impl<'w, 'a> Engine<'w, 'a> {
    pub(in super::super) fn rolls(&mut self, number: u32, site: &'a Expr, inputs: &[Cell]) -> Solving<Odds<Cell>> {
        let process = Process {
            starts: Odds::certain([GOING, Cell::NONE].iter().chain(&inputs[2..]).copied().collect()),
            key: Some((RoundsOf::Subproblem(number), inputs[1..2].into())),
            round: &|engine, state, _| engine.traced(state, &|tracer| tracer.lone_roll(inputs[1], site, state)),
            site: Some(site),
            variables: Vec::new(),
        };
        match inputs[0].as_count().filter(|&count| count <= limits::ITEMS) {
            Some(count) => self.run_process(&process, Some((count as u64, None))),
            None if self.cells.has_residual(inputs[0]) => self.repeated_endlessly(&process, inputs[0]),
            None => Err(self.keep_whole(Carried::Outcome(site.span))),
        }
    }

    /// `None` unless the roll is a total over its first input, and that is endless.
    pub(in super::super) fn endless_tries(
        &mut self,
        site: &'a Expr,
        builtin: Option<&'static Builtin>,
        inputs: &[Cell],
    ) -> Solving<Option<Odds<Cell>>> {
        let op = builtin.map_or_else(|| site.op.clone(), Op::Builtin);
        let is_total = builtin.is_some_and(|builtin| builtin.fold == Some(Fold::Tries))
            || matches!(&op, Op::Dice(modifiers) if !modifiers.iter().any(|modifier| modifier.selects()));
        if !is_total || !self.cells.has_residual(inputs[0]) {
            return Ok(None);
        }
        self.values(&inputs[1..])?;
        let process = Process {
            starts: Odds::certain(Row::from_slice(&[GOING, Cell::NONE, Cell::ZERO])),
            key: None,
            round: &|engine, state, _| engine.traced(state, &|tracer| tracer.lone_try(&op, site, &inputs[1..], state)),
            site: Some(site),
            variables: Vec::new(),
        };
        Ok(Some(self.repeated_endlessly(&process, inputs[0])?.map(|ended| self.cells.parts(ended)[2])))
    }

    pub(super) fn repeated_endlessly(&mut self, process: &Process<'_, 'w, 'a>, count: Cell) -> Solving<Odds<Cell>> {
        self.cells.residual(count).map_or(Ok(()), Residual::check_count).map_err(|doubt| self.doubtful(doubt))?;
        // Each number is handed over as one of which nothing is known.
        let unknown = |(part, &cell): (usize, &Cell)| match self.cells.as_residual(cell).filter(|_| part > 1) {
            Some(Residual { style, .. }) => {
                let sum = Residual::unknown(Unknown::Carried(part));
                self.cells.store(Content::Residual(Box::new(Residual {
                    style,
                    sum,
                    least: None,
                    greatest: None,
                    residue: None,
                })))
            }
            None => cell,
        };
        let position: Row = process.start().iter().enumerate().map(unknown).collect();
        let ended = match self.one_round(process, &position, Cell::NONE) {
            Err(Stop::Fault(_)) => None,
            round => self.after_rounds(process, &position, &round?, count),
        };
        ended.map(Odds::certain).ok_or_else(|| self.doubtful(self.cells.doubt(count)))
    }

    /// The state after `count` rounds, if all that they do is to add numbers.
    fn after_rounds(&mut self, process: &Process, position: &[Cell], round: &Odds<Cell>, count: Cell) -> Option<Cell> {
        let count = self.cells.residual(count).filter(|_| process.starts.len() == 1 && round.is_whole())?.clone();
        // A lumped count gives lumped totals, whatever is taken for its mean.
        let mean_count = if count.sum.is_some() { count.mean()? } else { RBig::ZERO };
        // For each part that changes, what each outcome of the round adds to it.
        let mut totals: Vec<(usize, Vec<Residual>)> = Vec::new();
        for (part, &before) in position.iter().enumerate() {
            let after = || round.weights.keys().map(|&next| self.cells.parts(next).get(part).copied());
            if after().any(|after| after != Some(before)) {
                let before = self.cells.residual(before)?;
                let added =
                    |after| Some(self.cells.residual(after?)?.apart_from(before)).filter(|it| it.as_number().is_some());
                totals.push((part, after().map(added).collect::<Option<_>>()?));
            }
        }
        let average = |figure: &dyn Fn(usize) -> Option<RBig>| {
            let mut weighted = round.weights.values().enumerate();
            Some(
                weighted.try_fold(RBig::ZERO, |total, (at, weight)| Some(total + figure(at)? * weight))?
                    / &round.denominator,
            )
        };
        let means: Vec<RBig> =
            totals.iter().map(|(_, added)| average(&|at| added[at].mean())).collect::<Option<_>>()?;
        let covariance = |pair: usize| {
            let (j, k) = (pair / totals.len(), pair % totals.len());
            Some((average(&|at| totals[j].1[at].mean_product(&totals[k].1[at]))? - &means[j] * &means[k]) * &mean_count)
        };
        let covariances = Some((0..totals.len().pow(2)).map(covariance).collect::<Option<_>>()?);
        let counters = Rc::new(Counters { means: vec![RBig::ZERO; totals.len()], covariances });
        let (stamp, mut state) = (self.cells.new_stamp(), Row::from_slice(process.start()));
        for (which, ((part, added), mean)) in totals.iter().zip(&means).enumerate() {
            let (steps, style) = (|| added.iter().filter_map(Residual::as_number), added[0].style);
            let mut total = count.times(mean, style);
            if steps().any(|step| step != mean) {
                let bound = |step: Option<&RBig>| Some(step? * count.least.as_ref()?);
                let sum = Residual::unknown(Unknown::Gathered { stamp, counters: counters.clone(), which });
                total = Residual {
                    least: bound(steps().min().filter(|step| **step > RBig::ZERO)),
                    greatest: bound(steps().max().filter(|step| **step < RBig::ZERO)),
                    residue: whole_step(steps()).map(|step| (step, IBig::ZERO)),
                    ..total.plus(&Residual { sum, ..Residual::number(RBig::ZERO, NumberStyle::Plain) }).ok()?
                };
            }
            let total = total
                .plus(&self.cells.as_residual(state[*part])?)
                .ok()
                .filter(|_| added.iter().all(|it| it.style == style));
            state[*part] = self.cells.of_residual(total?).ok()?;
        }
        state[0] = BROKE;
        Some(self.cells.tuple(&state))
    }
}
