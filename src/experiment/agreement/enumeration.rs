//! Replays the walker die by die, and so shares no closed form and no analysis with `exact`.

use crate::chance::chooser::{Grain, Request};
use crate::chance::odds::{Effort, Mixture, Pass};
use crate::diagnostic::Result;
use crate::eval::Walker;
use crate::experiment::replay::{Attempt, attempt};
use crate::value::number::share;
use crate::value::{Key, Value};
use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BinaryHeap};

const MOST_REPLAYS: usize = 1_500;

#[derive(Default)]
pub struct Enumeration {
    pub outcomes: BTreeMap<Key, RBig>,
    pub unexplored: RBig,
}

/// Likeliest runs first. An endless source is listed down to chances of 2 to the minus `bits`.
pub fn enumerate(walker: &mut Walker, block: &Value, bits: usize) -> Result<Enumeration> {
    let (mut outcomes, mut pass) = (Mixture::<Option<Value>>::default(), Pass::new(bits, 1.0));
    // Each run is an earlier one and one more choice, with its chance as a fraction.
    let (mut runs, mut tables) = (vec![(0, Value::None, UBig::ONE, UBig::ONE)], FxHashMap::default());
    let mut queue = BinaryHeap::from([(1f64.to_bits(), 0)]);
    for _ in 0..MOST_REPLAYS {
        let Some((_, index)) = queue.pop() else { break };
        let earlier = std::iter::successors(Some(index), |&run| Some(runs[run].0)).take_while(|&run| run > 0);
        let mut script: Vec<Value> = earlier.map(|run| runs[run].1.clone()).collect();
        script.reverse();
        let (_, _, part, whole) = runs[index].clone();
        match attempt(walker, Grain::Die, &script, |walker| walker.in_frame(block, Walker::body))? {
            Attempt::Ended(value) => outcomes.over(&whole).add(value, part),
            Attempt::Needs(choice) => {
                let Request::Source(source) = choice.request else { unreachable!("calls are looked into") };
                if !tables.contains_key(&source) {
                    let odds = source.odds(&mut Effort { meter: &mut walker.meter, pass: &mut pass })?;
                    tables.insert(source.clone(), odds);
                }
                let whole = whole * &tables[&source].denominator;
                for (value, weight) in &tables[&source].weights {
                    let part = &part * weight;
                    queue.push((share(&part, &whole).to_bits(), runs.len()));
                    runs.push((index, value.clone(), part, whole.clone()));
                }
            }
        }
    }
    let all = outcomes.total(&mut Effort { meter: &mut walker.meter, pass: &mut pass })?;
    let chance = |weight: UBig| RBig::from_parts(weight.into(), all.denominator.clone());
    let mut found = Enumeration { unexplored: RBig::ONE - chance(all.mass()), ..Enumeration::default() };
    for (value, weight) in &all.weights {
        value.iter().for_each(|value| *found.outcomes.entry(Key(value.clone())).or_default() += chance(weight.clone()));
    }
    Ok(found)
}
