//! Shows that a loop which does not roll ends the same for every order of its list, by trying each item after each
//! selection of the others. Nine dice have 362,880 orders, but seldom more than a hundred selections.
//!
//! `for x in xs { if x > best { best = x } }` passes. `for x in xs { last = x }` fails at the first two that differ.

use super::demands::Demand;
use super::steps::Step;
use super::urns::{Unseen, items_of};
use super::{Explorer, Frame, Pause, Run};
use crate::chance::odds::Ordered;
use crate::diagnostic::Result;
use crate::ir::tree::FunctionId;
use crate::value::Value;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A list with more selections than this keeps its order, as does an unseen one that can be more hands than that.
const MOST_SELECTIONS: usize = 2_000;
const MOST_HANDS: f64 = 100_000.0;

/// The innermost call of a run, as far as it matters. All that are about to return have the same step.
pub type Snapshot = (FunctionId, usize, Vec<(Value, Demand)>);

/// The steps of one round, in the call at this depth.
pub struct Fence {
    depth: usize,
    inside: Range<usize>,
}

impl Fence {
    pub fn stops(&self, run: &Run, step: &Step) -> bool {
        let has_left = |frame: &Frame| !self.inside.contains(&frame.step) || matches!(step, Step::Return(_));
        run.frames.len() == self.depth && run.frames.last().is_some_and(has_left)
    }
}

impl Explorer<'_, '_> {
    fn snapshot(&mut self, run: &mut Run) -> Result<Snapshot> {
        let Frame { function, step, result, base, .. } = *run.frame();
        let routine = &self.floor.routines[function];
        let all = run.registers[base..].iter().cloned().zip(routine.before(step, result).iter().copied());
        let mut live = Vec::from_iter(all.filter(|(_, demand)| *demand != Demand::Nothing));
        self.floor.urns.normalise(&mut live, &mut Default::default())?;
        self.walker.meter.spend(20 + live.iter().map(|(value, _)| value.size()).sum::<u64>())?;
        Ok((function, if matches!(routine.steps[step], Step::Return(_)) { usize::MAX } else { step }, live))
    }

    /// For a run that stands just before such a loop. Gives an item that must be seen first, if there is one.
    pub(super) fn try_orders(&mut self, run: &Run) -> Result<Option<Unseen>> {
        let mut start = run.clone();
        start.frame().step += 1;
        let Frame { function, step: head, base, result, .. } = *start.frame();
        let Step::Next(rest, exit, span, _) = self.floor.routines[function].steps[head] else {
            unreachable!("a loop follows")
        };
        let whole = (self.snapshot(&mut start)?, result);
        let list = std::mem::take(&mut start.registers[base + rest]);
        if let Some(unseen) = Unseen::first_in(&list) {
            let hands = self.floor.urns.count_hands(run.urns[unseen.urn()], items_of(&list).len());
            return if hands > MOST_HANDS { self.misjudged(span) } else { Ok(Some(unseen)) };
        } else if self.floor.orderless.contains(&whole) {
            return Ok(None);
        }
        let mut stocks = Ordered::<&Value, usize>::default();
        items_of(&list).iter().for_each(|item| *stocks.entry(item).or_default() += 1);
        let selections = stocks.values().fold(1, |all, stock| usize::saturating_mul(all, stock + 1));
        if selections > MOST_SELECTIONS {
            return self.misjudged(span);
        }
        let fence = Fence { depth: start.frames.len(), inside: head + 1..exit };
        // The different runs between two rounds, where one more item takes each, and where each selection leads.
        let mut between = Ordered::from_iter([(self.snapshot(&mut start)?, start)]);
        let (mut rounds, mut reached) = (FxHashMap::default(), vec![None; selections]);
        // `Some(None)` is that of a rejected run.
        let mut ending = None;
        reached[0] = Some(0);
        for selection in 0..selections {
            let (Some(place), mut stride) = (reached[selection], 1) else { continue };
            self.walker.meter.spend(4 * stocks.len() as u64)?;
            for (kind, (&item, stock)) in stocks.iter().enumerate() {
                let (is_left, larger) = (selection / stride % (stock + 1) < *stock, selection + stride);
                stride *= stock + 1;
                if is_left && !rounds.contains_key(&(place, kind)) {
                    let mut run = between[place].clone();
                    (run.frame().step, run.registers[base + rest + 1]) = (head + 1, item.clone());
                    let after = match self.advance(&mut run, Some(&fence)) {
                        Ok(Pause::Reads(unseen)) => return Ok(Some(unseen)),
                        Ok(Pause::Ended(_)) => None,
                        Ok(Pause::Fenced) => Some(self.snapshot(&mut run)?),
                        Err(failure) if !failure.is_mistake() => return Err(failure),
                        // The script's own order may never come to this.
                        Err(_) | Ok(Pause::Rolls) => return self.misjudged(span),
                    };
                    let next = match after {
                        Some(after) if (after.0, after.1) == (function, head) => {
                            Some(between.insert_full(after, run).0)
                        }
                        _ if *ending.get_or_insert_with(|| after.clone()) == after => None,
                        _ => return self.misjudged(span),
                    };
                    rounds.insert((place, kind), next);
                }
                if let Some(next) = is_left.then(|| rounds[&(place, kind)]).flatten()
                    && *reached[larger].get_or_insert(next) != next
                {
                    return self.misjudged(span);
                }
            }
        }
        if let Some((ending, last)) = ending.zip(reached[selections - 1]) {
            between[last].frame().step = exit;
            if ending != Some(self.snapshot(&mut between[last])?) {
                return self.misjudged(span);
            }
        }
        self.floor.orderless.insert(whole);
        let proofs = self.floor.orderless.len();
        self.effort().room(proofs, 0, 20 + list.size()).map(|()| None)
    }
}
