//! Draws the probability tree of a block as a textbook would: results that go on alike share a branch. Where that
//! does not fit a page, the likeliest paths are drawn to their ends.

mod labels;
mod merging;
mod ways;

use crate::chance::odds::{Odds, Pass};
use crate::diagnostic::{Failure, Result, Signal, error};
use crate::eval::{Inside, Walker};
use crate::host::{Ending, Event, Node, Tree};
use crate::library::Context;
use crate::limits;
use crate::value::Value;
use crate::value::distribution::{Distribution, Method};
use crate::value::number::ratio_to_f64;
use crate::value::weights::Weights;
use dashu_ratio::RBig;
use merging::{Branch, Shape};
use rustc_hash::FxHashSet;

/// Two dice fit.
const MOST_ROWS: usize = 40;
/// Of a tree that does not fit.
const MOST_PATHS: usize = 12;

pub fn draw(walker: &mut Walker, block: &Value) -> Result<Value> {
    let outer = std::mem::replace(&mut walker.inside, Inside::Exact);
    let mut pass = Pass::new(ways::BITS, walker.world.settings.budget);
    let limit = walker.meter.allow(pass.scaled(limits::EXACT_WORK))?;
    let root = grow(walker, block, &mut pass);
    walker.meter.restore(limit);
    let root = root.map_err(|failure| match failure.cause {
        Failure::OverBudget => {
            error("this is too large to draw, or has a loop that may never end").hint("try `trials 10_000 { … }`")
        }
        _ => failure,
    })?;

    let mut tree =
        Tree { title: super::title(walker, block), hidden: RBig::ZERO, rejected: RBig::ZERO, result: None, root };
    let mut kept = Vec::new();
    for leaf in tree.root.leaves() {
        match &leaf.ending {
            Ending::Value(value) => kept.push((value.clone(), leaf.probability.clone())),
            Ending::Rejected => tree.rejected += &leaf.probability,
            _ => tree.hidden += &leaf.probability,
        }
    }
    let is_impossible = kept.is_empty() && tree.hidden.is_zero();
    if !tree.hidden.is_zero() {
        tree.result =
            super::exact::solve(walker, block, super::exact::Question::Table, 0.1).map(Some).or_else(|failure| {
                match failure.cause {
                    _ if failure.cause == Failure::Stopped || failure.is(Signal::Abandoned) => Err(failure),
                    _ => Ok(None),
                }
            })?;
    } else if !is_impossible {
        let weights = Weights::new(Odds::of_fractions(kept).weights);
        let method = if pass.met_real_weight { Method::Rounded } else { Method::Exact };
        tree.result = Some(Distribution::value(tree.title.clone(), weights, method)?);
    }
    walker.inside = outer;
    walker.emit(Event::Tree(Box::new(tree)))?;
    if is_impossible { Err(super::impossible_given()) } else { Ok(Value::None) }
}

fn grow(walker: &mut Walker, block: &Value, pass: &mut Pass) -> Result<Node> {
    let (ways, are_level) = ways::find(walker, block, pass)?;
    let shape = merging::merged(&ways, 0, are_level, &mut walker.meter)?;
    let mut ends = Vec::new();
    list_ends(&shape, 1.0, &mut ends);
    let draw = |ends: &[(f32, *const Shape)]| Node {
        label: String::new(),
        chance: RBig::ONE,
        probability: RBig::ONE,
        ending: drawn(&shape, &RBig::ONE, &ends.iter().map(|end| end.1).collect()).unwrap_or(Ending::Cut),
    };
    ends.sort_by(|a, b| b.0.total_cmp(&a.0));
    let most = if ends.len() <= MOST_ROWS { ends.len() } else { MOST_PATHS };
    let mut trees = (2..=most).rev().map(|paths| draw(&ends[..paths]));
    Ok(trees.find(|tree| tree.leaves().len() <= MOST_ROWS).unwrap_or_else(|| draw(&ends[..most.min(1)])))
}

fn in_order(branches: &[Branch]) -> Vec<&Branch> {
    let mut branches = Vec::from_iter(branches);
    branches.sort_by_key(|branch| branch.place);
    branches
}

/// Each with its probability, rounded so that equal ones tie.
fn list_ends(shape: &Shape, probability: f64, ends: &mut Vec<(f32, *const Shape)>) {
    match shape {
        Shape::Unknown => {}
        Shape::End(_) => ends.push((probability as f32, shape)),
        Shape::Roll(_, branches) => {
            in_order(branches).iter().for_each(|it| list_ends(&it.shape, probability * ratio_to_f64(&it.chance), ends))
        }
    }
}

/// The paths to the `chosen` ends, if any is in this shape. At each roll, one branch stands for all the others.
fn drawn(shape: &Shape, probability: &RBig, chosen: &FxHashSet<*const Shape>) -> Option<Ending> {
    let (name, branches) = match shape {
        Shape::Unknown => return None,
        Shape::End(value) => {
            return chosen
                .contains(&std::ptr::from_ref(shape))
                .then(|| value.clone().map_or(Ending::Rejected, Ending::Value));
        }
        Shape::Roll(name, branches) => (name, in_order(branches)),
    };
    let (mut shown, mut left_out) = (Vec::new(), Vec::new());
    for &branch in &branches {
        match drawn(&branch.shape, &(probability * &branch.chance), chosen) {
            Some(ending) => shown.push((branch.results.clone(), branch.chance.clone(), ending)),
            None => left_out.push(branch),
        }
    }
    // The one large branch among small ones is "the rest", and goes last.
    let largest = shown.iter().map(|it| it.0.len()).max()?;
    // Two values that no roll gives stand for the results that were never listed.
    let unlisted = [Value::Builtin(0), Value::Builtin(1)];
    let are_listed = branches.iter().all(|branch| !branch.has_unlisted);
    let all = Vec::from_iter(branches.iter().flat_map(|it| &it.results).chain(unlisted.iter().filter(|_| !are_listed)));
    let is_rest =
        |results: &FxHashSet<Value>| labels::exactly(results, &all).is_none_or(|label| label.starts_with("not "));
    shown.sort_by_key(|(results, ..)| results.len() == largest && is_rest(results));
    if !left_out.is_empty() {
        let results = left_out.iter().flat_map(|branch| &branch.results).filter(|_| are_listed).cloned().collect();
        shown.push((results, left_out.iter().fold(RBig::ZERO, |sum, branch| sum + &branch.chance), Ending::Cut));
    }
    let last = shown.len() - 1;
    let nodes = shown.into_iter().enumerate().map(|(index, (results, chance, ending))| {
        let label = match labels::exactly(&results, &all) {
            Some(label) => label,
            None if index == last => labels::the_rest(&results).into(),
            None => labels::roughly(&results),
        };
        Node { label: format!("{name} = {label}"), probability: probability * &chance, chance, ending }
    });
    Some(Ending::Branches(nodes.collect()))
}
