//! A process as a Markov chain. A counter that is past the horizon is no part of the state: it is one residual, and
//! what each step adds to it is a reward, whose moments the chain carries to the exits.
//!
//! `let n = 1; while d6 != 6 { n += 1 }` has one state, with a reward of 1 on the step that stays in it. Asked for
//! `n <= 3`, the horizon is 4, and there are three states more.

use super::memo::{Demand, Recent, RoundMemo, Sides};
use super::{GOING, Process};
use crate::chance::chain::{Chain, Endings, Moments, Steps, Target};
use crate::chance::odds::{Numbered, Odds, Ordered};
use crate::experiment::exact::cells::residual::{Counters, Unknown};
use crate::experiment::exact::cells::{Cell, Content, Doubt, Need, Residual, Row};
use crate::experiment::exact::{Engine, Solving};
use crate::limits;
use crate::value::number::NumberStyle;
use dashu_base::{Abs, BitTest};
use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Exploring this many takes a fraction of a second, which an endless loop wastes before it is stepped.
pub const MOST_STATES: u64 = 200_000;
/// A chain this small may as well list a counter that takes finitely many values.
const FEW_STATES: usize = 300;
const MANY_EXPLORED: usize = 3_000;
/// A value that has grown by more words than this, or a number that is held as it is and has strayed this far in as
/// many rounds, is taken to grow for ever. A wrong guess gives a real for a fraction.
const MOST_GROWTH: u64 = 250;
const FURTHEST_STRAY: usize = 1_500;

#[derive(Default)]
struct Explored {
    chain: Chain,
    /// The first stands before the start. Each comes with the number of rounds that lead to it.
    states: Ordered<Row, usize>,
    exits: Numbered<Row>,
    /// What a step adds to each part.
    rewards: Numbered<Row>,
    /// For a part, its cell before a step and its cell after: the cell to hold, and the reward.
    settled: FxHashMap<(usize, bool, Cell), (Cell, Cell)>,
}

enum Exploring {
    Done,
    Revised,
    TooLarge,
}

impl<'w, 'a> Engine<'w, 'a> {
    /// `None` if the process has too many states.
    pub(super) fn as_chain(
        &mut self,
        process: &Process<'_, 'w, 'a>,
        memo: &mut RoundMemo,
    ) -> Solving<Option<Odds<Cell>>> {
        let site = process.site.map(|site| site.span);
        if site.is_some_and(|site| self.endless.sites.contains(&site)) {
            return Ok(None);
        }
        // The parts that are held as they are, however large.
        let mut is_listed = Vec::new();
        let patience = self.walker.meter.spent() + self.pass.scaled(limits::EXACT_WORK) / 4;
        loop {
            let mut explored = Explored::default();
            let exploring = self.explore(process, memo, &mut is_listed, &mut explored, patience);
            let exploring =
                exploring.inspect_err(|stop| self.blame_states(stop, process, &mut explored.states.keys(), false))?;
            if matches!(exploring, Exploring::Revised) {
                continue;
            }
            let is_counter = |&part: &usize| {
                memo.asked[part].anchor.is_none()
                    && explored.states.keys().any(|state| state.get(part).is_some_and(|&cell| self.is_carried(cell)))
            };
            let counters: Vec<usize> = (0..is_listed.len()).filter(is_counter).collect();
            let components = explored.chain.components();
            let grows = |part: usize| {
                counters.contains(&part) && components.iter().any(|component| self.drifts(&explored, component, part))
            };
            let grows: Vec<bool> = (0..is_listed.len()).map(grows).collect();
            if let Some(closed) = components.iter().find(|component| explored.chain.is_closed(component)) {
                return Err(self.trapped(
                    process,
                    explored.states.get_index(closed[0] as usize).map_or(&[], |(state, _)| state),
                    &grows,
                ));
            }
            let lists_finite = self.endless.horizon.is_none() || explored.states.len() <= FEW_STATES;
            let finite: Vec<usize> = counters.iter().copied().filter(|&part| !grows[part] && lists_finite).collect();
            if matches!(exploring, Exploring::TooLarge) {
                self.endless.sites.extend(site.filter(|_| self.endless.horizon.unwrap_or(0) == 0));
                return Ok(None);
            } else if self.endless.horizon.is_none() && grows.contains(&true) {
                let endless = (0..grows.len()).filter(|&part| grows[part]);
                memo.one_way = endless.filter_map(|part| Some((part, self.direction(&explored, part)?))).collect();
                return Ok(None);
            } else if finite.is_empty() {
                let endings = self.endings(&mut explored, &counters);
                return endings
                    .inspect_err(|stop| self.blame_states(stop, process, &mut explored.states.keys(), false))
                    .map(Some);
            }
            finite.into_iter().for_each(|part| is_listed[part] = true);
        }
    }

    fn is_carried(&self, cell: Cell) -> bool {
        self.cells.residual(cell).is_some_and(|residual| residual.carried().next().is_some())
    }

    fn explore(
        &mut self,
        process: &Process<'_, 'w, 'a>,
        memo: &mut RoundMemo,
        is_listed: &mut Vec<bool>,
        explored: &mut Explored,
        patience: u64,
    ) -> Solving<Exploring> {
        let size = |engine: &Self, state: &[Cell]| {
            state
                .iter()
                .filter(|cell| cell.as_whole().is_none())
                .filter_map(|&cell| engine.cells.value(cell))
                .map(|value| value.as_sequence().map_or(4 * value.size(), |items| items.len() as u64))
                .sum::<u64>()
        };
        let (first_size, mut steps_held) = (size(self, process.start()), 0);
        let start = self.walker.meter.spent();
        explored.states.insert(Row::new(), 0);
        while let Some((state, &depth)) = explored.states.get_index(explored.chain.states.len()) {
            let (state, done) = (state.clone(), explored.chain.states.len());
            // The states that have been found will take as much work each as those that have been explored.
            let backlog = if done > MANY_EXPLORED { (explored.states.len() / done) as u64 } else { 1 };
            let has_strayed = |(part, (now, then)): (usize, (&Cell, &Cell))| {
                memo.asked.get(part).is_some_and(|asked| asked.horizon.is_none())
                    && now
                        .as_whole()
                        .zip(then.as_whole())
                        .is_some_and(|(now, then)| now.abs_diff(then) > FURTHEST_STRAY as u64 / 4)
            };
            if (explored.states.len() + explored.exits.len()) as u64 > self.pass.scaled(MOST_STATES)
                || start + (self.walker.meter.spent() - start) * backlog > patience
                || self.make_room(steps_held, 0, 0).is_err()
                || depth > 50 && size(self, &state) > first_size + MOST_GROWTH
                || depth > FURTHEST_STRAY
                    && (memo.asked.iter().any(|asked| asked.anchor.is_some())
                        || state.iter().zip(process.start()).enumerate().any(has_strayed))
            {
                explored.chain.states.resize(explored.states.len(), Steps::default());
                return Ok(Exploring::TooLarge);
            }
            let (nexts, denominator, round): (Vec<(Row, &UBig)>, _, _);
            if state.is_empty() {
                nexts = process.starts.weights.iter().map(|(start, weight)| (start.clone(), weight)).collect();
                denominator = process.starts.denominator.clone();
            } else {
                let before = memo.asked.clone();
                let Some(found) = self.round_from(process, memo, &state, Cell::NONE)? else {
                    // What has been explored stands, unless a counter has been saturated too soon.
                    let is_moot = |part: usize| is_listed[part] || before.get(part) == memo.asked.get(part);
                    if (0..is_listed.len()).all(is_moot) { continue } else { return Ok(Exploring::Revised) }
                };
                round = found;
                let (mut moved, recent) = (Vec::with_capacity(round.moves.len()), &mut Recent::default());
                for (changes, weight) in &round.moves {
                    moved.push((self.moved(&round, changes, &state, recent)?, weight));
                }
                (nexts, denominator) = (moved, round.denominator.clone());
            }
            self.walker.meter.spend(20 + 14 * nexts.len() as u64)?;
            let mut steps = Vec::with_capacity(nexts.len());
            for (mut next, weight) in nexts {
                if next.first() != Some(&GOING) {
                    let nothing = explored.rewards.insert_full(Row::new()).0;
                    steps.push((
                        Target::Exit(explored.exits.insert_full(next).0 as u32),
                        nothing as u32,
                        weight.clone(),
                    ));
                    continue;
                }
                is_listed.resize(is_listed.len().max(next.len()), false);
                memo.widen(next.len());
                let (mut reward, unsettled) = (Row::new(), next.clone());
                for part in 1..next.len().max(state.len()) {
                    let (before, after) =
                        (state.get(part).copied().unwrap_or(Cell::NONE), next.get(part).copied().unwrap_or(Cell::NONE));
                    if is_listed[part] && !self.cells.has_residual(after) || memo.asked[part].anchor.is_some() {
                        continue;
                    }
                    let key = (part, self.is_carried(before), after);
                    let (held, added) = match explored.settled.get(&key) {
                        Some(&known) => known,
                        None => match self.settle(memo, is_listed, key)? {
                            Some(found) => *explored.settled.entry(key).or_insert(found),
                            None => return Ok(Exploring::Revised),
                        },
                    };
                    next.get_mut(part).into_iter().for_each(|cell| *cell = held);
                    if added != Cell::ZERO {
                        reward.extend([Cell::count(part), added]);
                    }
                }
                for part in 1..next.len() {
                    let Some(anchor) = memo.asked[part].anchor else { continue };
                    let Some(held) = self.kept_apart(next[part], unsettled[anchor], next[anchor]) else {
                        memo.revise(part, Demand { horizon: None, anchor: None, ..memo.asked[part] });
                        return Ok(Exploring::Revised);
                    };
                    next[part] = held;
                }
                let entry = explored.states.entry(next);
                let reward = explored.rewards.insert_full(reward).0 as u32;
                steps.push((Target::State(entry.index() as u32), reward, weight.clone()));
                entry.or_insert(depth + 1);
            }
            steps_held += steps.len() * (1 + denominator.bit_len() / 512);
            explored.chain.states.push(Steps { steps, denominator });
        }
        Ok(Exploring::Done)
    }

    /// What a state holds of one part after a step, and the step's reward there. `None` if some part turns out not
    /// to be the counter that it was taken for.
    fn settle(
        &mut self,
        memo: &mut RoundMemo,
        is_listed: &mut [bool],
        (part, was_carried, after): (usize, bool, Cell),
    ) -> Solving<Option<(Cell, Cell)>> {
        let (asked, reach, residual) =
            (memo.asked[part], self.endless.horizon.unwrap_or(0), self.cells.as_residual(after));
        let carried: Vec<(usize, bool)> = self
            .cells
            .residuals_in(after)
            .iter()
            .flat_map(|residual| residual.carried())
            .map(|(part, factor)| (part, factor.is_one()))
            .collect();
        let misused = carried
            .iter()
            .find(|&&(other, is_once)| other != part || !is_once || residual.is_none())
            .map(|&(other, _)| other);
        if let Some(misused) = misused.or((was_carried && carried.is_empty()).then_some(part)) {
            is_listed[misused] = true;
            return Ok(None);
        }
        let Some(residual) = residual else {
            return if self.cells.has_residual(after) {
                Err(self.doubtful(Doubt::Residual(Need::Everything, None)))
            } else {
                Ok(Some((after, Cell::ZERO)))
            };
        };
        let is_within = |number: &RBig| asked.sides != Sides::Neither && number.clone().abs() < RBig::from(reach);
        let added = if was_carried { residual.less_unknown(&Unknown::Carried(part)) } else { residual.clone() };
        let is_counter = !is_listed[part] && asked.horizon.is_some() && added.mean().is_some();
        let held = match asked.stand_in(part, &residual, reach, self.endless.modulus).filter(|_| is_counter) {
            Some(held) if !residual.as_number().is_some_and(is_within) => held,
            _ if residual.as_number().is_some() => return Ok(Some((after, Cell::ZERO))),
            _ if !is_counter && !was_carried => {
                return Ok(Some((
                    self.cells.store(Content::Residual(Box::new(residual.lumped(reach, self.endless.modulus)))),
                    Cell::ZERO,
                )));
            }
            _ => {
                let near = RBig::from(asked.horizon.unwrap_or(0));
                let short = residual
                    .least
                    .as_ref()
                    .map(|least| &near - least)
                    .or(residual.greatest.as_ref().map(|greatest| greatest + &near));
                match (short.and_then(|short| u64::try_from(short.ceil()).ok()), asked.sides) {
                    (Some(short), _) if !was_carried => {
                        return Err(self.doubtful(Doubt::Residual(Need::Horizon(short), None)));
                    }
                    (_, Sides::ZeroRises) if is_counter && asked.horizon == Some(0) => {
                        memo.revise(part, Demand { sides: Sides::ZeroFalls, ..asked })
                    }
                    (_, Sides::ZeroFalls) if is_counter && asked.horizon == Some(0) => {
                        memo.revise(part, Demand { sides: Sides::Neither, ..asked })
                    }
                    _ => is_listed[part] = true,
                }
                return Ok(None);
            }
        };
        let added = self.cells.of_residual(added).map_err(|doubt| self.doubtful(doubt))?;
        Ok(Some((self.cells.store(Content::Residual(Box::new(held))), added)))
    }

    fn reward(&self, explored: &Explored, reward: u32, part: usize) -> Residual {
        let own = explored.rewards[reward as usize].as_chunks().0.iter().find(|[owner, _]| *owner == Cell::count(part));
        own.and_then(|&[_, added]| self.cells.as_residual(added))
            .unwrap_or_else(|| Residual::number(RBig::ZERO, NumberStyle::Plain))
    }

    /// 1 if no round lowers a counter, and -1 if none raises it.
    fn direction(&self, explored: &Explored, part: usize) -> Option<f64> {
        let rounds = explored.chain.states[1..].iter().flat_map(|state| &state.steps);
        let rewards: Numbered<u32> = rounds.map(|&(_, reward, _)| reward).collect();
        let added = || rewards.iter().map(|&reward| self.reward(explored, reward, part));
        let rises = added().all(|added| added.least >= Some(RBig::ZERO));
        let falls = || added().all(|added| added.greatest.is_some_and(|greatest| greatest <= RBig::ZERO));
        if rises { Some(1.0) } else { falls().then_some(-1.0) }
    }

    /// Whether some way round a component changes a counter, which then takes endlessly many values.
    fn drifts(&self, explored: &Explored, component: &[u32], part: usize) -> bool {
        let inner = explored.chain.inner_steps(component);
        let (mut levels, mut waiting) = (vec![None; component.len()], vec![(0, RBig::ZERO)]);
        while let Some((state, level)) = waiting.pop() {
            match levels[state].replace(level.clone()) {
                Some(known) if known != level => return true,
                Some(_) => continue,
                None => {}
            }
            for &(_, to, reward, _) in
                inner[inner.partition_point(|step| step.0 < state)..].iter().take_while(|step| step.0 == state)
            {
                let Some(added) = self.reward(explored, reward, part).as_number().cloned() else { return true };
                waiting.push((to, added + &level));
            }
        }
        false
    }

    fn endings(&mut self, explored: &mut Explored, counters: &[usize]) -> Solving<Odds<Cell>> {
        let mut has_covariances = self.endless.wants_variances;
        let moments = |reward: usize| -> Moments {
            let added: Vec<Residual> =
                counters.iter().map(|&part| self.reward(explored, reward as u32, part)).collect();
            let products: Vec<_> = added.iter().flat_map(|a| added.iter().map(|b| a.mean_product(b))).collect();
            has_covariances &= !products.contains(&None);
            [Some(RBig::ONE)]
                .into_iter()
                .chain(added.iter().map(Residual::mean))
                .chain(products)
                .map(Option::unwrap_or_default)
                .collect()
        };
        let rewards = (0..explored.rewards.len()).map(moments).collect();
        (explored.chain.counters, explored.chain.rewards, explored.chain.has_products) =
            (counters.len(), rewards, has_covariances);
        let Some(Endings { odds, moments }) = explored.chain.solve(&mut self.effort())? else {
            unreachable!("no state is trapped")
        };
        if !counters.is_empty() && !odds.is_whole() {
            return Err(self.doubtful(Doubt::Residual(Need::Everything, None)));
        }
        let (stamp, count) = (self.cells.new_stamp(), counters.len());
        let ended = odds.map(|exit| {
            let parts = &explored.exits[exit as usize];
            let cell = if parts.is_empty() { Cell::REJECTED } else { self.cells.tuple(parts) };
            let Some((means, products)) =
                moments.get(&exit).filter(|_| self.cells.has_residual(cell)).map(|all| all[1..].split_at(count))
            else {
                return cell;
            };
            let covariance = |pair: usize| &products[pair] - &means[pair / count] * &means[pair % count];
            let found = Rc::new(Counters {
                means: means.to_vec(),
                covariances: has_covariances.then(|| (0..count * count).map(covariance).collect()),
            });
            self.cells.rewritten(cell, &mut |cells, content| match content {
                Content::Residual(residual) => {
                    cells.of_residual(residual.gathered(stamp, &found, counters)).unwrap_or(Cell::BLANK)
                }
                other => cells.store(other),
            })
        });
        Ok(ended)
    }
}
