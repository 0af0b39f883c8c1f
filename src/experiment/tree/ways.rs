//! Finds the ways that a block can go, by replay: level by level while they are few, and else the likeliest to their ends.

use crate::chance::chooser::{Grain, Request};
use crate::chance::odds::{Effort, Pass};
use crate::diagnostic::{Failure, Result, clipped};
use crate::eval::Walker;
use crate::experiment::replay::{Attempt, attempt};
use crate::limits;
use crate::value::number::ratio_to_f64;
use crate::value::{Value, sort_order};
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Three cards fit, and so do six dice.
const MOST_WAYS: usize = 150_000;
const MOST_RESULTS: usize = 20_000;
/// A loop is followed this far, once some ways have ended. Without an end, any way is followed to the greater depth.
const LOOP_LEVELS: usize = 8;
const MOST_LEVELS: usize = 30;
const MOST_DIVES: usize = 40;
/// How far an endless roll is followed.
pub const BITS: usize = 120;

pub struct Way {
    parent: usize,
    /// What was rolled to get here, and its chance. The first way, and one that stands for many results, have none.
    pub result: Option<Value>,
    pub chance: RBig,
    pub next: Next,
}

pub enum Next {
    Unknown,
    /// `None` if `given` rejects it.
    End(Option<Value>),
    /// The roll's name, and a way for each result.
    Roll(String, Range<usize>),
}

struct Search<'s, 'w> {
    walker: &'s mut Walker<'w>,
    block: &'s Value,
    pass: &'s mut Pass,
    ways: Vec<Way>,
}

/// The first is the whole block. Also says whether all were followed equally far.
pub fn find(walker: &mut Walker, block: &Value, pass: &mut Pass) -> Result<(Vec<Way>, bool)> {
    let limit = walker.meter.allow(pass.scaled(limits::EXACT_WORK / 4))?;
    let first = Way { parent: 0, result: None, chance: RBig::ONE, next: Next::Unknown };
    let mut search = Search { walker, block, pass, ways: vec![first] };
    let unknown = search.by_levels();
    search.walker.meter.restore(limit);
    let unknown = unknown?;
    let are_level = search.has_an_end();
    if !are_level {
        search.by_dives(unknown)?;
    }
    Ok((search.ways, are_level))
}

impl Search<'_, '_> {
    fn has_an_end(&self) -> bool {
        self.ways.iter().any(|way| matches!(way.next, Next::End(_)))
    }

    /// Gives the first level that it left alone. A level is known wholly or not at all, so that its ways compare fairly.
    fn by_levels(&mut self) -> Result<Range<usize>> {
        let mut level = 0..1;
        for depth in 0..MOST_LEVELS {
            let is_last = depth >= LOOP_LEVELS && self.has_an_end();
            for way in level.clone() {
                let outcome = self.follow(way);
                if self.ways.len() > MOST_WAYS || outcome.as_ref().is_err_and(|it| it.cause == Failure::OverBudget) {
                    self.ways.truncate(level.end);
                    self.ways[level.clone()].iter_mut().for_each(|way| way.next = Next::Unknown);
                    return Ok(level);
                }
                outcome?;
            }
            level = level.end..self.ways.len();
            if is_last || level.is_empty() {
                break;
            }
        }
        Ok(level)
    }

    /// Takes the likeliest result of each roll to the end, and then turns off where the least is lost by it.
    fn by_dives(&mut self, starts: Range<usize>) -> Result<()> {
        // Rounded, so that equal chances tie and the earlier way is next.
        let rank = |chance: f64, way: usize| ((chance as f32).to_bits(), std::cmp::Reverse(way));
        let mut waiting = BinaryHeap::from_iter(starts.map(|way| rank(self.probability(way), way)));
        let mut turnings = BinaryHeap::new();
        for _ in 0..MOST_DIVES {
            // A way not yet begun is guessed to end as the likeliest so far did.
            let Some((_, std::cmp::Reverse(start))) = turnings.pop().or_else(|| waiting.pop()) else { break };
            let (mut way, mut passed) = (start, Vec::<(f64, usize)>::new());
            while self.path(way).count() <= MOST_LEVELS && self.ways.len() < 2 * MOST_WAYS {
                self.follow(way)?;
                let Next::Roll(_, results) = &self.ways[way].next else { break };
                let results = results.clone().filter(|&result| self.ways[result].result.is_some());
                let Some(best) = results.clone().rev().max_by_key(|&result| &self.ways[result].chance) else { break };
                let loss = |other: usize| ratio_to_f64(&(&self.ways[other].chance / &self.ways[best].chance));
                passed.extend(results.filter(|&other| other != best).map(|other| (loss(other), other)));
                way = best;
            }
            // The other results of the last roll are as likely to be ends.
            let parent = self.ways[way].parent;
            let last = Vec::from_iter(passed.extract_if(.., |(_, other)| self.ways[*other].parent == parent));
            last.into_iter().take(100).try_for_each(|(_, other)| self.follow(other))?;
            turnings.extend(passed.into_iter().map(|(loss, other)| rank(loss * self.probability(way), other)));
        }
        Ok(())
    }

    /// From this way back to the first roll.
    fn path(&self, way: usize) -> impl Iterator<Item = &Way> {
        std::iter::successors(Some(way), |&way| Some(self.ways[way].parent))
            .take_while(|&way| way > 0)
            .map(|way| &self.ways[way])
    }

    fn probability(&self, way: usize) -> f64 {
        self.path(way).map(|step| ratio_to_f64(&step.chance)).product()
    }

    fn follow(&mut self, way: usize) -> Result<()> {
        let Some(mut script) = self.path(way).map(|step| step.result.clone()).collect::<Option<Vec<_>>>() else {
            return Ok(());
        };
        script.reverse();
        let (walker, block) = (&mut *self.walker, self.block);
        walker.meter.spend(100)?;
        let choice = match attempt(walker, Grain::Roll, &script, |walker| walker.in_frame(block, Walker::body))? {
            Attempt::Needs(choice) => choice,
            Attempt::Ended(value) => {
                self.ways[way].next = Next::End(value);
                return Ok(());
            }
        };
        let Request::Source(source) = &choice.request else { unreachable!("a tree looks inside every call") };
        let odds = source
            .odds(&mut Effort { meter: &mut walker.meter, pass: self.pass })
            .map_err(|failure| failure.at(choice.span))?;
        let is_whole = odds.is_whole();
        let mut entries: Vec<_> = odds.weights.into_iter().collect();
        if entries.len() > MOST_RESULTS {
            entries.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| sort_order(&a.0, &b.0)));
            entries.truncate(MOST_RESULTS);
        }
        // "Yes" goes above "no", as on the board.
        entries.sort_by(|a, b| (b.0 == Value::True).cmp(&(a.0 == Value::True)).then_with(|| sort_order(&a.0, &b.0)));
        let (start, mut rest) = (self.ways.len(), RBig::ONE);
        for (value, weight) in entries {
            let mut chance = RBig::from_parts(weight.into(), odds.denominator.clone());
            if !is_whole {
                // Undoes the rounding of an endless roll, whose chances are mostly simple fractions.
                let error = RBig::from_parts(1.into(), UBig::ONE << (BITS - 20));
                chance = RBig::simplest_in(&chance - &error, chance + error);
            }
            rest -= &chance;
            self.ways.extend((chance > RBig::ZERO).then_some(Way {
                parent: way,
                result: Some(value),
                chance,
                next: Next::Unknown,
            }));
        }
        self.ways.extend((rest > RBig::ZERO || !is_whole).then_some(Way {
            parent: way,
            result: None,
            chance: rest.max(RBig::ZERO),
            next: Next::Unknown,
        }));
        let written = || clipped(walker.world.sources.slice(choice.span), 24);
        let name =
            choice.piece.map(String::from).or_else(|| walker.world.program.roll_names.get(&choice.span).cloned());
        self.ways[way].next = Next::Roll(name.unwrap_or_else(written), start..self.ways.len());
        Ok(())
    }
}
