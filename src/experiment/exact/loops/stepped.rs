//! A process round by round: for so many rounds, or until what is still going is negligible.

use super::memo::{Recent, RoundMemo};
use super::{BROKE, GOING, Process, keyword};
use crate::chance::odds::{Mixture, Numbered, Odds};
use crate::experiment::exact::blame::{Growth, Suspect};
use crate::experiment::exact::cells::{Cell, Doubt, Need, Row};
use crate::experiment::exact::estimate::Pace;
use crate::experiment::exact::solve::LONGEST_EXACT_BITS;
use crate::experiment::exact::{Engine, Solving};
use crate::value::Value;
use crate::value::number::share;
use dashu_int::UBig;
use std::collections::BTreeMap;

/// A large table that still grows is taken to do so for this many rounds more.
const ROUNDS_OF_GROWTH: u64 = 4;
/// A loop with more rounds than this, among fewer states than that, may be too long without growing at all.
const MANY_ROUNDS: u64 = 10_000;
const FEW_STATES: usize = 5_000;

impl<'w, 'a> Engine<'w, 'a> {
    pub(super) fn step_through(
        &mut self,
        process: &Process<'_, 'w, 'a>,
        memo: &mut RoundMemo,
        counted: Option<(u64, Option<Value>)>,
    ) -> Solving<Odds<Cell>> {
        if counted.is_none() && !memo.one_way.is_empty() {
            return self.step_by_level(process, memo);
        }
        let (count, items) = counted
            .as_ref()
            .map_or((u64::MAX, None), |(count, items)| (*count, items.as_ref().and_then(Value::as_sequence)));
        let (mut table, mut ended, mut is_rounding) = (process.starts.clone(), Mixture::default(), counted.is_none());
        // Some states from along the way, to see what grew.
        let mut samples = Vec::new();
        // While they are few, all the states so far. And the latest round that found another, or that a run left in.
        let (mut seen, mut latest_news) = (Numbered::<Row>::default(), 0);
        let mut pace = Pace::default();
        for round in 0..count {
            if (round + 1).is_power_of_two() {
                samples.extend(table.weights.keys().step_by(table.len().div_ceil(200)).cloned());
            }
            let is_watched =
                counted.is_some() && items.is_none() && count > MANY_ROUNDS && seen.len() + table.len() < FEW_STATES;
            if !is_watched || table.weights.keys().filter(|&state| seen.insert(state.clone())).count() > 0 {
                latest_news = round;
            }
            let item = items.map_or(Cell::NONE, |items| self.cells.of(items.get(round as usize)));
            let held = if round.is_multiple_of(64) { ended.len() } else { 0 };
            let (start, ahead) = (self.walker.meter.spent(), (count - round - 1).min(ROUNDS_OF_GROWTH) as f64);
            let stepped = (|| {
                self.make_room(held, table.bits(), 4)?;
                let (going, left) = self.step(process, memo, &table, item)?;
                self.foresee_growth([table.len(), going.len()], ahead, self.walker.meter.spent() - start)?;
                if self.is_pace_due(&mut pace, start) {
                    let chance = share(&going.mass(), &going.denominator);
                    // Once runs leave or the table shrinks, the rounds to come may cost next to nothing.
                    let ahead = if chance < 0.99 || going.len() < table.len() { 0 } else { count - round };
                    match counted {
                        Some(_) => self.foresee_pace(&mut pace, round as f64, ahead as f64)?,
                        None => self.foresee_fading(&mut pace, chance)?,
                    }
                }
                Ok((going, left))
            })();
            let (going, mut left) = stepped.inspect_err(|stop| {
                self.blame_states(stop, process, &mut samples.iter().chain(table.weights.keys()), counted.is_some())
            })?;
            if !left.is_empty() {
                latest_news = round;
            } else if round > 2 * latest_news + 64 {
                // Nothing will ever change, so every round that is left must be paid for.
                let work = (self.walker.meter.spent() - start).saturating_mul(count - round);
                let suspect = process.site.map(|site| Suspect {
                    span: keyword(site),
                    variety: f64::MAX,
                    growth: Growth::Rounds,
                    in_loop: None,
                });
                self.afford(work).inspect_err(|_| self.turn.suspect = suspect)?;
            }
            // Rounding what leaves to one denominator keeps its total cheap.
            if is_rounding && left.bits() > self.pass.bits {
                left.round_to(self.pass.bits + 16);
            }
            ended.add(left);
            table = going;
            is_rounding |= table.bits() > LONGEST_EXACT_BITS;
            if is_rounding {
                table.round_down(self.pass.bits);
            }
            if table.is_empty() {
                break;
            }
        }
        ended.add(table.map(|state| self.cells.tuple(&[&[BROKE], &state[1..]].concat())));
        Ok(ended.total(&mut self.effort())?)
    }

    /// Any order of moving the weights on ends the same. With the lowest total first, a state is visited once, and not
    /// in each of the rounds that can reach it.
    fn step_by_level(&mut self, process: &Process<'_, 'w, 'a>, memo: &mut RoundMemo) -> Solving<Odds<Cell>> {
        let (mut levels, mut ended) = (BTreeMap::<i64, Odds<Row>>::new(), Mixture::default());
        let (mut going, mut held, mut samples) = (process.starts.clone(), 0, Vec::new());
        let mut pace = Pace::default();
        for visits in 1u64.. {
            let start = self.walker.meter.spent();
            // What reaches a state from many sides is dropped bit by bit, so each bit must be smaller.
            going.round_to(self.pass.bits + 4);
            for (state, weight) in going.weights {
                let counter =
                    |&(part, sign): &(usize, f64)| Some(sign * self.cells.value(*state.get(part)?)?.to_f64().ok()?);
                let level = (memo.one_way.iter().filter_map(counter).sum::<f64>() * 100.0) as i64;
                let table = levels.entry(level).or_insert_with(|| Odds::over(going.denominator.clone()));
                held -= table.len();
                table.add(state, weight);
                held += table.len();
            }
            let Some((_, table)) = levels.pop_first() else { break };
            if visits.is_power_of_two() {
                samples.extend(table.weights.keys().step_by(table.len().div_ceil(200)).cloned());
            }
            held -= table.len();
            let left_so_far = if visits.is_multiple_of(64) { ended.len() } else { 0 };
            let stepped = (|| {
                self.make_room(held + left_so_far, table.bits(), 4)?;
                let stepped = self.step(process, memo, &table, Cell::NONE)?;
                if self.is_pace_due(&mut pace, start) {
                    let chances = levels.values().chain([&table]).map(|level| share(&level.mass(), &level.denominator));
                    self.foresee_fading(&mut pace, chances.sum())?;
                }
                Ok(stepped)
            })();
            let mut left;
            (going, left) = stepped.inspect_err(|stop| {
                self.blame_states(stop, process, &mut samples.iter().chain(table.weights.keys()), false)
            })?;
            self.walker.meter.spend(60 + 20 * (going.len() + left.len()) as u64)?;
            left.round_to(self.pass.bits + 16);
            ended.add(left);
        }
        Ok(ended.total(&mut self.effort())?)
    }

    /// For a process without a count, whose progress is how often the chance of its still going has halved.
    fn foresee_fading(&mut self, pace: &mut Pace, chance: f64) -> Solving<()> {
        let halvings = if (1e-300..0.5).contains(&chance) { -libm::log2(chance) } else { 0.0 };
        self.foresee_pace(pace, halvings, self.pass.bits as f64 - halvings)
    }

    /// The states that go on, and those that leave.
    fn step(
        &mut self,
        process: &Process<'_, 'w, 'a>,
        memo: &mut RoundMemo,
        table: &Odds<Row>,
        item: Cell,
    ) -> Solving<(Odds<Row>, Odds<Cell>)> {
        let (mut going, mut left, bits) = (Mixture::<Row>::default(), Mixture::default(), table.bits());
        let start = self.walker.meter.spent();
        for (done, (state, weight)) in table.weights.iter().enumerate() {
            let round = loop {
                if let Some(round) = self.round_from(process, memo, state, item)? {
                    break round;
                }
            };
            if round.has_residuals {
                return Err(self.doubtful(Doubt::Residual(Need::Everything, None)));
            }
            self.effort().products(
                2 + 2 * round.moves.len(),
                bits,
                dashu_base::BitTest::bit_len(&round.denominator),
            )?;
            let (next_table, recent) = (going.over(&round.denominator), &mut Recent::default());
            for (changes, ways) in &round.moves {
                match self.moved(&round, changes, state, recent)? {
                    next if next.first() == Some(&GOING) => next_table.add(next, weight * ways),
                    next if next.is_empty() => left.over(&round.denominator).add(Cell::REJECTED, weight * ways),
                    next => left.over(&round.denominator).add(self.cells.tuple(&next), weight * ways),
                }
            }
            if done % 256 == 0 {
                self.make_room(next_table.len(), bits, 2 + state.len() as u64 / 3)?;
                self.foresee_step(start, done + 1, table.len())?;
            }
        }
        let (going, left) = (going.total(&mut self.effort())?, left.total(&mut self.effort())?);
        Ok((going.times(&UBig::ONE, &table.denominator), left.times(&UBig::ONE, &table.denominator)))
    }
}
