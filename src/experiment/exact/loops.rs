//! Loops. One with few enough states is solved as a chain, which gives fractions. Any other is stepped through,
//! round after round, until what is still going is negligible.

use super::Engine;
use super::blame::never_ends;
use super::propagate::{Exits, State, Table, cleared, without_dead};
use super::steps::Loop;
use crate::chance::chain::{self, Row, Target, Trapped};
use crate::chance::odds::{Odds, Ordered};
use crate::diagnostic::Result;
use crate::limits;
use crate::value::{Kind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Exploring this many takes about half a second, which an endless loop wastes before it is stepped.
const MOST_CHAIN_STATES: u64 = 200_000;
/// A counted loop keeps exact weights until they are this long: some ten thousand digits.
const LONGEST_EXACT_BITS: usize = 1 << 15;

#[derive(PartialEq, Eq, Hash)]
enum Exit {
    Broke(State),
    Ended(Option<Value>),
}

impl Engine<'_, '_> {
    /// Gives the states that leave the loop by its end or by `break`.
    pub(super) fn run_loop(&mut self, a_loop: &Loop, table: Table, exits: &mut Exits) -> Result<Table> {
        let table = without_dead(table, &a_loop.dead_at_start);
        let address = std::ptr::from_ref(a_loop).addr();
        if !a_loop.is_counted && !self.endless.contains(&address) {
            if let Some(solved) = self.solve(a_loop, &table, exits)? {
                return Ok(solved);
            }
            self.endless.insert(address);
        }
        self.step_through(a_loop, table, exits)
    }

    /// Gives the states that go round again.
    fn round(&mut self, a_loop: &Loop, table: Table, exits: &mut Exits) -> Result<Table> {
        let mut going = self.run(&a_loop.body, table, exits)?;
        going.absorb(std::mem::take(&mut exits.continued).total(&mut self.effort())?);
        Ok(without_dead(self.run(&a_loop.tail, going, exits)?, &a_loop.dead_at_start))
    }

    /// `None` if the loop has too many states.
    fn solve(&mut self, a_loop: &Loop, start: &Table, exits: &mut Exits) -> Result<Option<Table>> {
        // Each state, with the one from which it was first reached.
        let mut states: Ordered<State, Option<usize>> =
            start.weights.keys().map(|state| (state.clone(), None)).collect();
        let (mut rows, mut endings) = (Vec::new(), Ordered::<Exit, ()>::default());
        let most_states = self.pass.scaled(MOST_CHAIN_STATES) as usize + 4 * start.len();
        let (patience, mut held) = (self.walker.meter.spent() + self.pass.scaled(limits::EXACT_WORK) / 4, 0);
        while let Some((state, _)) = states.get_index(rows.len()) {
            let is_too_large =
                states.len() + endings.len() > most_states || self.effort().room(1, 0, 2 * held).is_err();
            let is_endless =
                rows.len() >= 16 && rows.len().is_power_of_two() && has_growing_cycle(a_loop, &states, rows.len());
            if is_too_large || is_endless || self.walker.meter.spent() > patience {
                return Ok(None);
            }
            let mut own = Exits::new(exits.function);
            let going = self.round(a_loop, Odds::certain(state.clone()), &mut own);
            let going =
                going.map_err(|failure| self.blame_states(failure, exits.function, states.keys(), Some(a_loop)))?;
            let mut row: Row = going.map(|state| {
                let entry = states.entry(state);
                let index = entry.index();
                entry.or_insert_with_key(|state| {
                    held += state.iter().map(|value| if value.is_shared() { 1 } else { value.size() }).sum::<u64>();
                    Some(rows.len())
                });
                Target::State(index)
            });
            let mut ending = |exit| Target::Exit(endings.insert_full(exit, ()).0);
            row.absorb(own.broke.total(&mut self.effort())?.map(|state| ending(Exit::Broke(state))));
            row.absorb(own.ended.total(&mut self.effort())?.map(|value| ending(Exit::Ended(value))));
            held += row.len() as u64 * (4 + row.bits() as u64 / 128);
            rows.push(row.reduced());
        }

        let mut entrance = Odds::over(start.denominator.clone());
        entrance.extend(start.weights.values().cloned().enumerate());
        let reached = chain::solve(rows, entrance, &mut self.effort())
            .map_err(|failure| self.blame_states(failure, exits.function, states.keys(), Some(a_loop)))?
            .map_err(|Trapped(state)| {
                never_ends(a_loop, exits.function, states.get_index(state).map(|(state, _)| state))
            })?;
        let mut broke = Table::over(reached.denominator.clone());
        for (exit, weight) in reached.weights {
            match endings.get_index(exit) {
                Some((Exit::Broke(state), ())) => broke.add(state.clone(), weight),
                Some((Exit::Ended(value), ())) => exits.ended.over(&reached.denominator).add(value.clone(), weight),
                None => unreachable!("every exit was recorded"),
            }
        }
        Ok(Some(broke))
    }

    fn step_through(&mut self, a_loop: &Loop, mut table: Table, exits: &mut Exits) -> Result<Table> {
        let mut own = Exits::new(exits.function);
        let mut is_rounding = !a_loop.is_counted;
        // Some states from along the way, to see what grew; and all those met since a run last left the loop.
        let (mut samples, mut since_exit) = (Vec::new(), FxHashSet::default());
        let mut rounds = 0u64;
        while !table.is_empty() {
            rounds += 1;
            if rounds.is_power_of_two() {
                samples.extend(table.weights.keys().step_by(table.len().div_ceil(200)).cloned());
            }
            let mut leaving = Exits::new(exits.function);
            let going = self.round(a_loop, table, &mut leaving).and_then(|going| {
                let (broke, ended) =
                    (leaving.broke.total(&mut self.effort())?, leaving.ended.total(&mut self.effort())?);
                let has_exits = !broke.is_empty() || !ended.is_empty();
                own.broke.add(self.rounded(broke, is_rounding));
                own.ended.add(self.rounded(ended, is_rounding));
                if rounds.is_multiple_of(64) {
                    self.effort().room(own.broke.len() + own.ended.len(), going.bits(), 4)?;
                }
                Ok((going, has_exits))
            });
            let has_exits;
            (table, has_exits) =
                going.map_err(|failure| self.blame_states(failure, exits.function, samples.iter(), Some(a_loop)))?;
            is_rounding |= table.bits() > LONGEST_EXACT_BITS;
            if is_rounding {
                table.round_down(self.pass.bits);
            }
            if has_exits || a_loop.is_counted || since_exit.len() > 100_000 {
                since_exit.clear();
            } else if let Some(stuck) = table.weights.keys().next() {
                let known = since_exit.len();
                since_exit.extend(table.weights.keys().map(|state| cleared(state.clone(), &a_loop.tallies)));
                if since_exit.len() == known {
                    return Err(never_ends(a_loop, exits.function, Some(stuck)));
                }
            }
        }
        exits.ended.add(own.ended.total(&mut self.effort())?);
        own.broke.total(&mut self.effort())
    }

    /// Rounding what leaves each round to one denominator keeps its total cheap.
    fn rounded<K: std::hash::Hash + Eq>(&self, mut odds: Odds<K>, is_rounding: bool) -> Odds<K> {
        if is_rounding && odds.bits() > self.pass.bits {
            odds.round_to(self.pass.bits + 16);
        }
        odds
    }
}

/// Whether the way to a state passes twice through the same position, with only a tally changed. Going round that
/// cycle again and again then gives endlessly many states.
fn has_growing_cycle(a_loop: &Loop, states: &Ordered<State, Option<usize>>, latest: usize) -> bool {
    let way = std::iter::successors(states.get_index(latest), |(_, before)| states.get_index((**before)?));
    let mut seen: FxHashMap<State, &State> = FxHashMap::default();
    way.map(|(state, _)| state).any(|state| {
        let earlier = seen.insert(cleared(state.clone(), &a_loop.tallies), state);
        earlier.is_some_and(|other| {
            a_loop.tallies.iter().any(|&slot| state[slot].kind() == Kind::Number && state[slot] != other[slot])
        })
    })
}
