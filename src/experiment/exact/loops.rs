//! Loops. One with few enough states is solved as a chain, which gives fractions. Any other is stepped through,
//! round after round, until what is still going is negligible.

use super::blame::never_ends;
use super::propagate::{Exits, State, Table, cleared, without_dead};
use super::steps::Loop;
use super::{Engine, Outcomes};
use crate::chance::chain::{self, Row, Target, Trapped};
use crate::chance::odds::{Mixture, Odds, Ordered};
use crate::diagnostic::Result;
use crate::ir::tree::{Function, Slot};
use crate::limits;
use crate::value::{Kind, Value, operators};
use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::hash_map::Entry;

/// Exploring this many takes about half a second, which an endless loop wastes before it is stepped.
const MOST_CHAIN_STATES: u64 = 200_000;
/// A sequence that has grown by more items than this is taken to grow for ever.
const LONGEST_HISTORY: usize = 250;
/// A counted loop keeps exact weights until they are this long: some ten thousand digits.
const LONGEST_EXACT_BITS: usize = 1 << 15;

/// Past this many positions, a stepped loop is unlikely to meet one twice.
const MOST_KNOWN_ROUNDS: usize = 50_000;

/// Where one round takes some states.
struct Round {
    going: Table,
    broke: Table,
    ended: Outcomes,
}

type KnownRounds = FxHashMap<State, Round>;

/// Looks for a set of positions that a stepped loop never leaves. A position is a state without its tallies.
#[derive(Default)]
struct Escape {
    /// Whether no run left in the latest round. Until then there is nothing to look for.
    is_watching: bool,
    /// Since a run last left: the positions that have had a round, and those reached that have not.
    tried: FxHashSet<State>,
    untried: FxHashSet<State>,
}

impl Escape {
    fn before_round(&mut self, a_loop: &Loop, table: &Table) {
        for state in table.weights.keys().filter(|_| self.is_watching) {
            let position = cleared(state.clone(), &a_loop.tallies);
            self.untried.remove(&position);
            self.tried.insert(position);
        }
    }

    fn is_shut(&mut self, a_loop: &Loop, going: &Table, has_exits: bool) -> bool {
        if has_exits || going.is_empty() || going.len() + self.tried.len() > MOST_KNOWN_ROUNDS {
            *self = Escape::default();
            return false;
        }
        let reached = going.weights.keys().map(|state| cleared(state.clone(), &a_loop.tallies));
        self.untried.extend(reached.filter(|position| !self.tried.contains(position)));
        self.is_watching = true;
        self.untried.is_empty()
    }
}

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

    fn whole_round(&mut self, a_loop: &Loop, table: Table, function: &Function) -> Result<Round> {
        let mut exits = Exits::new(function);
        let mut going = self.run(&a_loop.body, table, &mut exits)?;
        going.absorb(std::mem::take(&mut exits.continued).total(&mut self.effort())?);
        let going = without_dead(self.run(&a_loop.tail, going, &mut exits)?, &a_loop.dead_at_start);
        Ok(Round {
            going,
            broke: exits.broke.total(&mut self.effort())?,
            ended: exits.ended.total(&mut self.effort())?,
        })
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
            let is_endless = rows.len() >= 16
                && rows.len().is_power_of_two()
                && (has_growing_cycle(a_loop, &states, rows.len()) || has_long_history(state, start));
            if is_too_large || is_endless || self.walker.meter.spent() > patience {
                return Ok(None);
            }
            let Round { going, broke, ended } = self
                .whole_round(a_loop, Odds::certain(state.clone()), exits.function)
                .map_err(|failure| self.blame_states(failure, exits.function, states.keys(), Some(a_loop)))?;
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
            row.absorb(broke.map(|state| ending(Exit::Broke(state))));
            row.absorb(ended.map(|value| ending(Exit::Ended(value))));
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
        let (mut known, mut escape) = ((!a_loop.is_counted).then(KnownRounds::default), Escape::default());
        // Some states from along the way, to see what grew.
        let mut samples = Vec::new();
        let mut rounds = 0u64;
        while !table.is_empty() {
            rounds += 1;
            if rounds.is_power_of_two() {
                samples.extend(table.weights.keys().step_by(table.len().div_ceil(200)).cloned());
                escape = Escape::default();
            }
            known.take_if(|known| known.len().max(table.len()) > MOST_KNOWN_ROUNDS);
            escape.before_round(a_loop, &table);
            let round = match &mut known {
                Some(known) => self.remembered_round(a_loop, table, known, exits.function),
                None => self.whole_round(a_loop, table, exits.function),
            };
            let held = if rounds.is_multiple_of(64) { own.broke.len() + own.ended.len() } else { 0 };
            let Round { going, broke, ended } = round
                .and_then(|round| self.effort().room(held, round.going.bits(), 4).map(|()| round))
                .map_err(|failure| self.blame_states(failure, exits.function, samples.iter(), Some(a_loop)))?;
            if !a_loop.is_counted && escape.is_shut(a_loop, &going, broke.len() + ended.len() > 0) {
                return Err(never_ends(a_loop, exits.function, going.weights.keys().next()));
            }
            own.broke.add(self.rounded(broke, is_rounding));
            own.ended.add(self.rounded(ended, is_rounding));
            table = going;
            is_rounding |= table.bits() > LONGEST_EXACT_BITS;
            if is_rounding {
                table.round_down(self.pass.bits);
            }
        }
        exits.ended.add(own.ended.total(&mut self.effort())?);
        own.broke.total(&mut self.effort())
    }

    /// A round from each position is worked out once, with its counters at 0, and then only added to.
    fn remembered_round(
        &mut self,
        a_loop: &Loop,
        table: Table,
        known: &mut KnownRounds,
        function: &Function,
    ) -> Result<Round> {
        let (mut going, mut broke, mut ended) = (Mixture::default(), Mixture::default(), Mixture::default());
        let bits = table.bits();
        for (mut position, weight) in table.weights {
            let mut counters = SmallVec::<[(Slot, Value); 2]>::new();
            for &slot in &a_loop.counters {
                if position[slot].kind() == Kind::Number {
                    counters.push((slot, std::mem::replace(&mut position[slot], Value::Int(0))));
                }
            }
            let round = match known.entry(position) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let Round { going, broke, ended } =
                        self.whole_round(a_loop, Odds::certain(entry.key().clone()), function)?;
                    entry.insert(Round { going: going.reduced(), broke: broke.reduced(), ended })
                }
            };
            self.effort().products(
                3 * (1 + round.going.len() + round.broke.len()) + round.ended.len(),
                bits,
                round.going.bits(),
            )?;
            for (from, into) in [(&round.going, &mut going), (&round.broke, &mut broke)] {
                for (state, ways) in &from.weights {
                    let mut state = state.clone();
                    // A counter that is dead by now has been cleared.
                    for (slot, so_far) in &counters {
                        if state[*slot] != Value::None {
                            state[*slot] = operators::add(so_far, &state[*slot])?;
                        }
                    }
                    into.over(&from.denominator).add(state, &weight * ways);
                }
            }
            for (value, ways) in &round.ended.weights {
                ended.over(&round.ended.denominator).add(value.clone(), &weight * ways);
            }
        }
        let effort = &mut self.effort();
        let round = Round { going: going.total(effort)?, broke: broke.total(effort)?, ended: ended.total(effort)? };
        effort.room(round.going.len(), round.going.bits(), 8)?;
        let (one, whole) = (&UBig::ONE, &table.denominator);
        Ok(Round {
            going: round.going.times(one, whole),
            broke: round.broke.times(one, whole),
            ended: round.ended.times(one, whole),
        })
    }

    /// Rounding what leaves each round to one denominator keeps its total cheap.
    fn rounded<K: std::hash::Hash + Eq>(&self, mut odds: Odds<K>, is_rounding: bool) -> Odds<K> {
        if is_rounding && odds.bits() > self.pass.bits {
            odds.round_to(self.pass.bits + 16);
        }
        odds
    }
}

/// Whether a sequence has grown so much that it will surely go on growing. A wrong guess gives a real for a fraction.
fn has_long_history(state: &State, start: &Table) -> bool {
    let len = |value: &Value| value.as_sequence().map_or(0, |items| items.len());
    let has_grown = |first: &State| state.iter().zip(first).any(|(now, then)| len(now) > len(then) + LONGEST_HISTORY);
    start.weights.keys().all(has_grown)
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
