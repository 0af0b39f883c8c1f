//! Solves a loop with finitely many states: where does it end, and how likely is each ending?
//!
//! Takes the strongly connected components in order and eliminates the states within each, fewest neighbours first.
//! Rounds only when solving in whole numbers has proved too slow.

use super::odds::{Effort, GUARD_BITS, Mixture, Odds, Ordered, lcm};
use crate::diagnostic::Result;
use crate::limits;
use dashu_base::{BitTest, Gcd};
use dashu_int::UBig;
use petgraph::graph::DiGraph;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    State(usize),
    Exit(usize),
}

/// Where one state leads in one step. What it lacks of its denominator is unexplored.
pub type Row = Odds<Target>;

/// A state from which no exit can be reached.
pub struct Trapped(pub usize);

/// A fraction that is never reduced: its neighbours' denominators differ from its own by small factors only.
#[derive(Clone)]
struct Mass {
    part: UBig,
    whole: UBig,
}

impl Mass {
    const NONE: Mass = Mass { part: UBig::ZERO, whole: UBig::ONE };

    fn add(&mut self, other: Mass) {
        if self.part.is_zero() {
            *self = other;
        } else if self.whole == other.whole {
            self.part += other.part;
        } else {
            let shared = (&self.whole).gcd(&other.whole);
            let (mine, theirs) = (&other.whole / &shared, &self.whole / shared);
            *self = Mass { part: &self.part * &mine + other.part * theirs, whole: &self.whole * mine };
        }
    }
}

/// Every state must be reachable from `start`.
pub fn solve(mut rows: Vec<Row>, start: Odds<usize>, effort: &mut Effort) -> Result<Result<Odds<usize>, Trapped>> {
    let mut masses = vec![Mass::NONE; rows.len()];
    for (state, part) in start.weights {
        masses[state] = Mass { part, whole: start.denominator.clone() };
    }
    let mut exits: Ordered<usize, Mass> = Ordered::default();
    let patience = effort.meter.spent() + effort.pass.scaled(limits::EXACT_WORK) / 3;
    for component in components(&rows).into_iter().rev() {
        let arriving: Vec<Mass> =
            component.iter().map(|&state| std::mem::replace(&mut masses[state], Mass::NONE)).collect();
        let own_rows = component.iter().map(|&state| std::mem::take(&mut rows[state]));
        let (mass, onward) = match leave(&component, own_rows.collect(), arriving, patience, effort)? {
            Some(leaving) => leaving,
            None => return Ok(Err(Trapped(component[0]))),
        };
        effort.products(4 * onward.len(), mass.whole.bit_len(), onward.bits())?;
        let whole = mass.whole * onward.denominator;
        for (target, weight) in onward.weights {
            let share = Mass { part: &mass.part * weight, whole: whole.clone() };
            match target {
                Target::State(state) => masses[state].add(share),
                Target::Exit(exit) => exits.entry(exit).or_insert(Mass::NONE).add(share),
            }
        }
    }
    let mut endings = Mixture::default();
    exits.into_iter().for_each(|(exit, mass)| endings.over(&mass.whole).add(exit, mass.part));
    endings.total(effort).map(Ok)
}

/// Later components come first.
fn components(rows: &[Row]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(rows.len(), rows.len());
    let nodes: Vec<_> = rows.iter().map(|_| graph.add_node(())).collect();
    for (row, &node) in rows.iter().zip(&nodes) {
        successors(row).for_each(|state| _ = graph.add_edge(node, nodes[state], ()));
    }
    let found = petgraph::algo::kosaraju_scc(&graph);
    found.into_iter().map(|component| component.into_iter().map(|node| node.index()).collect()).collect()
}

fn successors(row: &Row) -> impl Iterator<Item = usize> {
    row.weights.keys().filter_map(|target| if let Target::State(state) = target { Some(*state) } else { None })
}

/// Staying put changes nothing about where a state leads in the end. `false` if it leads nowhere else.
fn drop_self_loop(row: &mut Row, state: usize) -> bool {
    if let Some(weight) = row.weights.swap_remove(&Target::State(state)) {
        row.denominator -= weight;
    }
    !row.denominator.is_zero()
}

/// All the mass that arrives in a component, and where it goes next. `None` if it can never leave.
fn leave(
    states: &[usize],
    mut rows: Vec<Row>,
    mut arriving: Vec<Mass>,
    patience: u64,
    effort: &mut Effort,
) -> Result<Option<(Mass, Row)>> {
    if !rows.iter_mut().zip(states).all(|(row, &state)| drop_self_loop(row, state)) {
        return Ok(None);
    } else if states.len() == 1 {
        return Ok(arriving.pop().zip(rows.pop()));
    }
    // The way in is one more row, and what is left of it at the end is the answer.
    let whole = arriving.iter().fold(UBig::ONE, |whole, mass| lcm(&whole, &mass.whole));
    let parts =
        states.iter().zip(arriving).map(|(&state, mass)| (Target::State(state), mass.part * (&whole / mass.whole)));
    let entrance = Row::from_weights(parts);
    let mass = Mass { part: entrance.denominator.clone(), whole };
    rows.push(if entrance.is_empty() { Row::default() } else { entrance.reduced() });

    let position: Ordered<usize, ()> = states.iter().map(|&state| (state, ())).collect();
    let inside = |row: &Row| successors(row).filter_map(|state| position.get_index_of(&state)).collect::<Vec<_>>();
    let mut sources: Vec<Ordered<usize, ()>> = vec![Ordered::default(); states.len()];
    for (from, row) in rows.iter().enumerate() {
        inside(row).into_iter().for_each(|to| _ = sources[to].insert(from, ()));
    }
    let crowding =
        |index: usize, rows: &[Row], sources: &[Ordered<usize, ()>]| rows[index].len() * sources[index].len();
    let mut queue: BinaryHeap<_> =
        (0..states.len()).map(|index| Reverse((crowding(index, &rows, &sources), index))).collect();
    let mut is_gone = vec![false; states.len()];
    while let Some(Reverse((priority, index))) = queue.pop() {
        if is_gone[index] || priority != crowding(index, &rows, &sources) {
            continue;
        }
        is_gone[index] = true;
        effort.pass.rounds_chains |= effort.meter.spent() > patience;
        let (row, callers) = (std::mem::take(&mut rows[index]), std::mem::take(&mut sources[index]));
        let onward = inside(&row);
        onward.iter().for_each(|&to| _ = sources[to].swap_remove(&index));
        for &from in callers.keys() {
            bypass(&mut rows[from], states[index], &row, effort)?;
            if states.get(from).is_some_and(|&state| !drop_self_loop(&mut rows[from], state)) {
                return Ok(None);
            }
            shorten(&mut rows[from], effort);
            onward.iter().filter(|&&to| to != from).for_each(|&to| _ = sources[to].insert(from, ()));
        }
        let neighbours = onward.into_iter().chain(callers.into_keys()).filter(|&index| index < states.len());
        queue.extend(neighbours.map(|index| Reverse((crowding(index, &rows, &sources), index))));
    }
    Ok(rows.pop().map(|row| (mass, row)))
}

/// Replaces the step of `row` to `state` with the steps of that state's own row.
fn bypass(row: &mut Row, state: usize, onward: &Row, effort: &mut Effort) -> Result<()> {
    let Some(weight) = row.weights.swap_remove(&Target::State(state)) else { return Ok(()) };
    let bits = row.bits() + onward.bits();
    effort.products(row.len() + onward.len() + 16, bits, bits)?;
    let shared = (&weight).gcd(&onward.denominator);
    let (weight, scale) = (weight / &shared, &onward.denominator / shared);
    *row = std::mem::take(row).times(&scale, &scale);
    row.extend(onward.weights.iter().map(|(&target, onward_weight)| (target, onward_weight * &weight)));
    Ok(())
}

fn shorten(row: &mut Row, effort: &Effort) {
    let bits = effort.pass.bits + 2 * GUARD_BITS;
    if effort.pass.rounds_chains && row.bits() > 2 * bits {
        row.round_to(bits);
    } else if !effort.pass.rounds_chains {
        *row = std::mem::take(row).reduced();
    }
}
