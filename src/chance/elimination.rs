//! The expected visits to states that lead to each other, by Gaussian elimination, fewest neighbours first
//! (Markowitz, 1957). The steps are kept, so that each further set of arrivals costs one pass forwards and one back.
//!
//! Let A lead to B, and B back to A half the time. Bypassing A leaves B staying put half the time, so one arrival
//! at A is passed on to B, which is visited twice. Going back, A has its arrival and half of B's visits: 2.

use super::odds::{Effort, GUARD_BITS, Odds, Ordered};
use crate::diagnostic::{Failure, Result};
use dashu_base::{BitTest, Gcd};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A state at the moment when it was bypassed.
struct Pivot {
    state: usize,
    /// How often it is visited before it is left.
    stay: RBig,
    /// Where it leads once it is left, and the chance that each other state leads to it.
    onward: Odds<usize>,
    inward: Vec<(usize, RBig)>,
}

pub struct Eliminated(Vec<Pivot>);

/// With this many pairs of a step in and a step out, and fractions that may be this long, elimination would take long
/// and end in reals all the same.
const VAST_PAIRS: usize = 400_000;
const VAST_BITS: usize = 1 << 15;
/// Sweeps count in units of 2 to the minus this, which leaves room for a thousand visits to a state.
const SWEEP_BITS: usize = 117;

/// How to find the visits within a component.
pub enum Visits {
    Eliminated(Eliminated),
    Swept(Vec<Odds<usize>>),
}

impl Visits {
    /// No rows stand for one state that does not lead to itself. Sweeps take only arrivals that are chances.
    pub fn new(rows: Vec<Odds<usize>>, may_sweep: bool, patience: u64, effort: &mut Effort) -> Result<Visits> {
        let is_vast = rows.iter().map(|row| row.len().pow(2)).sum::<usize>() > VAST_PAIRS
            && rows.iter().map(Odds::bits).sum::<usize>() > VAST_BITS;
        if is_vast && may_sweep && effort.pass.bits <= 128 && rows.iter().all(|row| row.bits() < 16) {
            effort.pass.rounds_chains = true;
            return Ok(Visits::Swept(rows));
        }
        Eliminated::new(rows, patience, effort).map(Visits::Eliminated)
    }

    pub fn visits(&self, arriving: Vec<IBig>, effort: &mut Effort) -> Result<Vec<RBig>> {
        match self {
            Visits::Eliminated(system) => system.visits(arriving, effort),
            Visits::Swept(rows) => match swept(rows, &arriving, effort)? {
                Some(visits) => Ok(visits),
                None => Eliminated::new(rows.clone(), 0, effort)?.visits(arriving, effort),
            },
        }
    }
}

/// Passes what has arrived at each state on, state after state and round and round, until nothing is left (Gauss and
/// Seidel). It only rounds down. `None` if the weight drains too slowly for that.
fn swept(rows: &[Odds<usize>], arriving: &[IBig], effort: &mut Effort) -> Result<Option<Vec<RBig>>> {
    let small = |number: &UBig| u128::try_from(number).unwrap_or(0);
    let steps =
        |row: &Odds<usize>| Vec::from_iter(row.weights.iter().map(|(&to, weight)| (to as u32, small(weight) as u32)));
    let rows: Vec<_> = rows.iter().map(|row| (steps(row), small(&row.denominator))).collect();
    let shift = arriving.iter().sum::<IBig>().bit_len().saturating_sub(SWEEP_BITS);
    let mut waiting: Vec<u128> = arriving.iter().map(|arrived| small(&(arrived >> shift).into_parts().1)).collect();
    let (mut visits, work) = (vec![0; rows.len()], rows.iter().map(|(steps, _)| 2 + steps.len() as u64 / 3).sum());
    for _ in 0..1_000 {
        effort.meter.spend(work)?;
        let mut is_drained = true;
        for (state, (steps, denominator)) in rows.iter().enumerate() {
            let share = std::mem::take(&mut waiting[state]) / denominator;
            let Some(total) = u128::checked_add(visits[state], share * denominator) else { return Ok(None) };
            (visits[state], is_drained) = (total, is_drained && share == 0);
            steps.iter().for_each(|&(to, weight)| waiting[to as usize] += share * u128::from(weight));
        }
        if is_drained {
            return Ok(Some(visits.into_iter().map(|visits| (UBig::from(visits) << shift).into()).collect()));
        }
    }
    Ok(None)
}

impl Eliminated {
    /// Every state must have some way out. Rounds down once the meter is bound to pass `patience`.
    pub fn new(mut rows: Vec<Odds<usize>>, patience: u64, effort: &mut Effort) -> Result<Eliminated> {
        let mut sources: Vec<Ordered<usize, ()>> = vec![Ordered::default(); rows.len()];
        for (from, row) in rows.iter().enumerate() {
            row.weights.keys().for_each(|&to| _ = sources[to].insert(from, ()));
        }
        let crowding = |state: usize, rows: &[Odds<usize>], sources: &[Ordered<usize, ()>]| {
            rows[state].len() * sources[state].len()
        };
        let mut queue: BinaryHeap<_> =
            (0..rows.len()).map(|state| Reverse((crowding(state, &rows, &sources), state))).collect();
        let (mut is_gone, mut pivots, mut start) = (vec![false; rows.len()], Vec::new(), effort.meter.spent());
        while let Some(Reverse((priority, state))) = queue.pop() {
            if is_gone[state] || priority != crowding(state, &rows, &sources) {
                continue;
            }
            is_gone[state] = true;
            // The states that are left have at least as many neighbours as the latest had, until few remain.
            let spent = effort.meter.spent();
            let end = spent + (spent - std::mem::replace(&mut start, spent)) * (rows.len() - pivots.len()) as u64 / 8;
            if effort.pass.rounds_chains && end > effort.meter.limit() {
                return Err(Failure::OverBudget.into());
            }
            effort.pass.rounds_chains |= end > patience;
            let (mut onward, mut callers) = (std::mem::take(&mut rows[state]), std::mem::take(&mut sources[state]));
            let all = onward.denominator.clone();
            onward.denominator -= onward.weights.swap_remove(&state).unwrap_or_default();
            callers.swap_remove(&state);
            onward.weights.keys().for_each(|&to| _ = sources[to].swap_remove(&state));
            let mut inward = Vec::new();
            for &from in callers.keys() {
                inward.extend(bypass(&mut rows[from], state, &onward, effort)?.map(|chance| (from, chance)));
                onward.weights.keys().for_each(|&to| _ = sources[to].insert(from, ()));
            }
            let neighbours = onward.weights.keys().copied().chain(callers.into_keys());
            queue.extend(neighbours.map(|state| Reverse((crowding(state, &rows, &sources), state))));
            pivots.push(Pivot {
                state,
                stay: RBig::from_parts(all.into(), onward.denominator.clone()),
                onward,
                inward,
            });
        }
        Ok(Eliminated(pivots))
    }

    pub fn visits(&self, arriving: Vec<IBig>, effort: &mut Effort) -> Result<Vec<RBig>> {
        let mut visits: Vec<RBig> = arriving.into_iter().map(RBig::from).collect();
        let rounds = effort.pass.rounds_chains;
        let kept = |ratio: RBig| if rounds { ratio.floor().into() } else { ratio };
        let mut pay = |count: usize, ratio: &RBig| {
            effort.products(4 + 12 * count, ratio.numerator().bit_len(), ratio.denominator().bit_len())
        };
        for Pivot { state, onward, .. } in &self.0 {
            let share = &visits[*state] / &onward.denominator;
            pay(onward.len(), &share)?;
            onward.weights.iter().for_each(|(&to, weight)| visits[to] += kept(&share * weight));
        }
        for Pivot { state, stay, inward, .. } in self.0.iter().rev() {
            let arrived = inward
                .iter()
                .fold(visits[*state].clone(), |total, (from, chance)| total + kept(&visits[*from] * chance));
            pay(inward.len(), &arrived)?;
            visits[*state] = kept(arrived * stay);
        }
        Ok(visits)
    }
}

/// Replaces the step of `row` to `state` with the steps of that state's own row. Gives the chance of that step.
fn bypass(row: &mut Odds<usize>, state: usize, onward: &Odds<usize>, effort: &mut Effort) -> Result<Option<RBig>> {
    let Some(weight) = row.weights.swap_remove(&state) else { return Ok(None) };
    let bits = row.bits() + onward.bits();
    effort.products(row.len() + onward.len() + 16, bits, bits)?;
    let chance = RBig::from_parts(weight.clone().into(), row.denominator.clone());
    let shared = (&weight).gcd(&onward.denominator);
    let (weight, scale): (UBig, UBig) = (weight / &shared, &onward.denominator / shared);
    *row = std::mem::take(row).times(&scale, &scale);
    row.extend(onward.weights.iter().map(|(&target, onward_weight)| (target, onward_weight * &weight)));
    let finest = effort.pass.bits + 2 * GUARD_BITS;
    if !effort.pass.rounds_chains {
        *row = std::mem::take(row).reduced();
    } else if row.bits() > 2 * finest {
        row.round_to(finest);
    }
    Ok(Some(chance))
}
