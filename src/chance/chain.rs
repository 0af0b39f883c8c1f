//! Solves a process with finitely many states: where does it end, and what has it gathered on the way?
//!
//! The expected visits to the states solve `v = arrivals + v Q` (Kemeny and Snell, *Finite Markov Chains*, ch. 3).
//! The strongly connected components are taken in order, so only a cycle needs any elimination. A step may carry
//! rewards. Their mean is one more system on the same matrix, with arrivals `v r`, and their square is a third.
//!
//! Rolling for a six has one state, which it stays in with chance 5/6, and a reward of 1 on each step. It is visited
//! `1 / (1/6) = 6` times. The five stays bring in 5, so the first moment there is 30, and `(30 + 6) / 6 = 6` leaves.

use super::elimination::{Eliminated, Visits};
use super::odds::{Effort, GUARD_BITS, Odds, Ordered, common_denominator};
use crate::diagnostic::Result;
use crate::limits;
use dashu_base::BitTest;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    State(u32),
    Exit(u32),
}

/// Where one state leads in one step, and the position of that step's reward. What it lacks is unexplored.
#[derive(Clone, Default)]
pub struct Steps {
    pub steps: Vec<(Target, u32, UBig)>,
    pub denominator: UBig,
}

impl From<Odds<Target>> for Steps {
    fn from(odds: Odds<Target>) -> Steps {
        let steps = odds.weights.into_iter().map(|(target, weight)| (target, 0, weight)).collect();
        Steps { steps, denominator: odds.denominator }
    }
}

impl Steps {
    fn successors(&self) -> impl Iterator<Item = u32> {
        self.steps.iter().filter_map(|step| if let Target::State(state) = step.0 { Some(state) } else { None })
    }
}

/// For some counters: 1, then the mean of each, then the mean of each product, row by row.
pub type Moments<T = RBig> = Vec<T>;

/// It starts in state 0, from which every state must be reachable.
#[derive(Default)]
pub struct Chain {
    pub states: Vec<Steps>,
    pub counters: usize,
    /// Whether the moments go beyond the means.
    pub has_products: bool,
    /// Unread if there are no counters.
    pub rewards: Vec<Moments>,
}

pub struct Endings {
    pub odds: Odds<u32>,
    /// Of the counters, given each exit.
    pub moments: Ordered<u32, Moments>,
}

/// The moments that have arrived but not gone on, as whole numbers over one denominator: no step needs a division.
struct Arrivals {
    waiting: Ordered<Target, Moments<IBig>>,
    denominator: UBig,
}

/// Adds to one moment what comes of `from` by a step with this reward.
fn carried(from: &[IBig], reward: &[IBig], moment: usize, counters: usize) -> IBig {
    match moment.checked_sub(1 + counters) {
        _ if moment == 0 => from[0].clone(),
        None => &from[moment] + &from[0] * &reward[moment],
        Some(pair) => {
            let (j, k) = (1 + pair / counters, 1 + pair % counters);
            &from[moment] + &from[j] * &reward[k] + &from[k] * &reward[j] + &from[0] * &reward[moment]
        }
    }
}

impl Chain {
    /// Earlier components come first. A state without steps has not been explored.
    pub fn components(&self) -> Vec<Vec<u32>> {
        let mut found = crate::graph::components(self.states.len(), |state| self.states[state as usize].successors());
        // States are numbered as they were reached, so in this order most steps lead onwards.
        found.iter_mut().for_each(|component| component.sort_unstable());
        found
    }

    /// The steps that stay within a component: from which of its states, to which, with what reward and weight.
    pub fn inner_steps(&self, component: &[u32]) -> Vec<(usize, usize, u32, &UBig)> {
        let position: Ordered<Target, ()> = component.iter().map(|&state| (Target::State(state), ())).collect();
        let mut inner = Vec::new();
        for (from, &state) in component.iter().enumerate() {
            for (to, reward, weight) in &self.states[state as usize].steps {
                let to = if component.len() == 1 {
                    (*to == Target::State(state)).then_some(0)
                } else {
                    position.get_index_of(to)
                };
                inner.extend(to.map(|to| (from, to, *reward, weight)));
            }
        }
        inner
    }

    pub fn is_closed(&self, component: &[u32]) -> bool {
        let steps: usize = component.iter().map(|&state| self.states[state as usize].steps.len()).sum();
        steps > 0 && self.inner_steps(component).len() == steps
    }

    fn within(&self, component: &[u32], inner: &[(usize, usize, u32, &UBig)]) -> Vec<Odds<usize>> {
        let mut rows: Vec<_> =
            component.iter().map(|&state| Odds::over(self.states[state as usize].denominator.clone())).collect();
        inner.iter().for_each(|&(from, to, _, weight)| rows[from].add(to, weight.clone()));
        rows
    }

    /// `None` if there is a state from which no exit can be reached.
    pub fn solve(&self, effort: &mut Effort) -> Result<Option<Endings>> {
        let count = 1 + self.counters + self.counters.pow(2) * self.has_products as usize;
        // In units this small, every reward is a whole number.
        let unit = common_denominator(self.rewards.iter().flatten());
        let scale = |moment: usize| unit.pow((moment > 0) as usize + (moment > self.counters) as usize);
        let whole = |reward: &Moments| (0..count).map(|moment| (&reward[moment] * scale(moment)).floor()).collect();
        let rewards: Vec<Moments<IBig>> =
            if count == 1 { vec![Vec::new()] } else { self.rewards.iter().map(whole).collect() };
        let reward_at = |position: u32| &rewards[if count == 1 { 0 } else { position as usize }];

        let mut arrivals = Arrivals { waiting: Ordered::default(), denominator: UBig::ONE };
        arrivals.waiting.insert(Target::State(0), (0..count).map(|moment| IBig::from(moment == 0)).collect());
        let patience = effort.meter.spent() + effort.pass.scaled(limits::EXACT_WORK) / 4;
        for component in self.components() {
            if self.is_closed(&component) {
                return Ok(None);
            }
            let inner = self.inner_steps(&component);
            let system = Visits::new(
                if inner.is_empty() { Vec::new() } else { self.within(&component, &inner) },
                count == 1,
                patience,
                effort,
            )?;
            if effort.pass.rounds_chains {
                arrivals.make_fine(effort.pass.bits + 2 * GUARD_BITS);
            }
            // For each state, its moments over its denominator: what each unit of a step's weight takes along.
            let mut shares = vec![vec![IBig::ZERO; count]; component.len()];
            for moment in 0..count {
                let arrived = |&state: &u32| {
                    arrivals.waiting.get(&Target::State(state)).map_or(IBig::ZERO, |all| all[moment].clone())
                };
                let mut arriving: Vec<IBig> = component.iter().map(arrived).collect();
                for &(from, to, reward, weight) in inner.iter().filter(|_| moment > 0) {
                    arriving[to] += carried(&shares[from], reward_at(reward), moment, self.counters) * weight;
                }
                let visits = system.visits(arriving, effort)?.into_iter().zip(&component);
                let found: Vec<RBig> =
                    visits.map(|(visits, &state)| visits / &self.states[state as usize].denominator).collect();
                let factor = common_denominator(found.iter().filter(|_| !effort.pass.rounds_chains));
                if !factor.is_one() {
                    effort.products(
                        count * arrivals.waiting.len() / 2,
                        arrivals.denominator.bit_len(),
                        factor.bit_len(),
                    )?;
                    arrivals.refine(&factor);
                    shares.iter_mut().flatten().for_each(|share| *share *= &factor);
                }
                shares.iter_mut().zip(found).for_each(|(shares, share)| shares[moment] = (share * &factor).floor());
            }
            for (&state, shares) in component.iter().zip(&shares) {
                let Steps { steps, denominator } = &self.states[state as usize];
                effort.products(count * steps.len(), arrivals.denominator.bit_len(), denominator.bit_len())?;
                let mut latest = (u32::MAX, Vec::new());
                for (to, reward, weight) in steps {
                    if latest.0 != *reward {
                        let moments =
                            (0..count).map(|moment| carried(shares, reward_at(*reward), moment, self.counters));
                        latest = (*reward, moments.collect());
                    }
                    let arrived = arrivals.waiting.entry(*to).or_insert_with(|| vec![IBig::ZERO; count]);
                    arrived.iter_mut().zip(&latest.1).for_each(|(total, share)| *total += share * weight);
                }
            }
            component.iter().for_each(|&state| _ = arrivals.waiting.swap_remove(&Target::State(state)));
            effort.room(count * arrivals.waiting.len(), arrivals.denominator.bit_len(), 1)?;
        }

        let mut endings = Endings { odds: Odds::over(arrivals.denominator), moments: Ordered::default() };
        for (target, moments) in arrivals.waiting.into_iter().filter(|(_, moments)| !moments[0].is_zero()) {
            let (Target::Exit(exit) | Target::State(exit), mass) = (target, moments[0].clone().into_parts().1);
            if count > 1 {
                effort.products(8 * count, mass.bit_len(), mass.bit_len())?;
                let given = |(moment, total)| RBig::from_parts(total, &mass * scale(moment));
                endings.moments.insert(exit, moments.into_iter().enumerate().map(given).collect());
            }
            endings.odds.add(exit, mass);
        }
        Ok(Some(endings))
    }

    /// The share of all time that a chain without exits spends in each state. Within a closed component that is in
    /// proportion to the visits between two returns to any one of its states, also if it is periodic.
    pub fn long_run(mut self, effort: &mut Effort) -> Result<Vec<(u32, RBig)>> {
        let mut closed = self.components();
        closed.retain(|component| self.is_closed(component));
        let mut shares = Vec::new();
        for (number, component) in closed.iter().enumerate() {
            let mut inner = self.inner_steps(component);
            inner.retain(|&(_, to, ..)| to != 0);
            let arriving = (0..component.len()).map(|state| IBig::from(state == 0)).collect();
            let visits = Eliminated::new(self.within(component, &inner), u64::MAX, effort)?.visits(arriving, effort)?;
            let total = visits.iter().fold(RBig::ZERO, |total, visits| total + visits);
            shares.push(visits.into_iter().map(move |visits| visits / &total));
            let leaves = Steps::from(Odds::certain(Target::Exit(number as u32)));
            component.iter().for_each(|&state| self.states[state as usize] = leaves.clone());
        }
        let Some(Endings { odds, .. }) = self.solve(effort)? else {
            unreachable!("every closed component has an exit")
        };
        let mut all = Vec::new();
        for (number, (component, shares)) in closed.into_iter().zip(shares).enumerate() {
            let reached = odds.weights.get(&(number as u32)).cloned().unwrap_or_default();
            let reached = RBig::from_parts(reached.into(), odds.denominator.clone());
            all.extend(component.into_iter().zip(shares.map(|share| share * &reached)));
        }
        Ok(all)
    }
}

impl Arrivals {
    fn refine(&mut self, factor: &UBig) {
        self.waiting.values_mut().flatten().for_each(|moment| *moment *= factor);
        self.denominator *= factor;
    }

    fn make_fine(&mut self, bits: usize) {
        if self.denominator.bit_len() < bits {
            self.refine(&(UBig::ONE << bits));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chance::odds::with_effort;

    fn ratio(top: i64, bottom: u64) -> RBig {
        RBig::from_parts(top.into(), bottom.into())
    }

    fn fair(targets: &[Target]) -> Steps {
        Odds::from_weights(targets.iter().map(|&target| (target, UBig::ONE))).into()
    }

    #[test]
    fn the_wait_for_two_heads_has_mean_6_and_variance_22() {
        let states = vec![fair(&[Target::State(0), Target::State(1)]), fair(&[Target::State(0), Target::Exit(0)])];
        let chain = Chain { states, counters: 1, has_products: true, rewards: vec![vec![RBig::ONE; 3]] };
        let endings = with_effort(|effort| chain.solve(effort)).unwrap();
        assert!(endings.odds.is_whole());
        assert_eq!(endings.moments[&0], [ratio(1, 1), ratio(6, 1), ratio(22 + 36, 1)]);
    }

    #[test]
    fn a_periodic_chain_has_a_long_run_and_no_ending() {
        let states =
            vec![fair(&[Target::State(1)]), fair(&[Target::State(0), Target::State(2)]), fair(&[Target::State(1)])];
        let chain = Chain { states, ..Chain::default() };
        assert!(with_effort(|effort| chain.solve(effort)).is_none());
        let mut shares = with_effort(|effort| chain.long_run(effort));
        shares.sort();
        assert_eq!(shares, [(0, ratio(1, 4)), (1, ratio(1, 2)), (2, ratio(1, 4))]);
    }
}
