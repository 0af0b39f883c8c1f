//! Grows the probability tree of a block by replay, likeliest branches first, for as long as it fits a page.

use super::replay::{Attempt, Choice, attempt};
use crate::chance::chooser::{Grain, Request};
use crate::chance::odds::{Effort, Pass, lcm};
use crate::diagnostic::{Failure, Result, Signal, clipped, error};
use crate::eval::{Inside, Walker};
use crate::host::{Ending, Event, Node, Tree};
use crate::library::Context;
use crate::limits;
use crate::value::distribution::{Distribution, Method};
use crate::value::weights::Weights;
use crate::value::{Value, format, sort_order};
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::collections::BinaryHeap;

/// Two dice fit.
const MOST_LEAVES: usize = 40;
const MOST_BRANCHES: usize = 20;
const MOST_LEVELS: usize = 8;
/// How far an endless roll is followed.
const BITS: usize = 120;

pub fn draw(walker: &mut Walker, block: &Value) -> Result<Value> {
    let outer = std::mem::replace(&mut walker.inside, Inside::Exact);
    let mut pass = Pass::new(BITS, walker.world.settings.budget);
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
            Ending::Value(value) => kept.push((value.clone(), &leaf.probability)),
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
        let scale = kept.iter().fold(UBig::ONE, |scale, (_, chance)| lcm(&scale, chance.denominator()));
        let weights = Weights::new(
            kept.into_iter().map(|(value, chance)| (value, (chance * &scale).into_parts().0.into_parts().1)),
        );
        let method = if pass.met_real_weight { Method::Rounded } else { Method::Exact };
        tree.result = Some(Distribution::value(tree.title.clone(), weights, method)?);
    }
    walker.inside = outer;
    walker.emit(Event::Tree(Box::new(tree)))?;
    if is_impossible { Err(super::impossible_given()) } else { Ok(Value::None) }
}

/// A node that has not been looked into: where it hangs, and the choices that lead to it.
struct Bud {
    path: Vec<usize>,
    script: Vec<Value>,
}

fn grow(walker: &mut Walker, block: &Value, pass: &mut Pass) -> Result<Node> {
    let mut root = Node { label: String::new(), chance: RBig::ONE, probability: RBig::ONE, ending: Ending::Cut };
    let mut buds = vec![Bud { path: Vec::new(), script: Vec::new() }];
    let mut queue = BinaryHeap::from([(RBig::ONE, std::cmp::Reverse(0))]);
    let mut leaves = 1;
    while let Some((probability, std::cmp::Reverse(index))) = queue.pop() {
        let (path, script) = (std::mem::take(&mut buds[index].path), std::mem::take(&mut buds[index].script));
        let node = path.iter().fold(&mut root, |node, &branch| match &mut node.ending {
            Ending::Branches(branches) => &mut branches[branch],
            _ => unreachable!("a path leads through branches"),
        });
        let choice = match attempt(walker, Grain::Roll, &script, |walker| walker.in_frame(block, Walker::body))? {
            Attempt::Needs(choice) => choice,
            Attempt::Ended(value) => {
                node.ending = value.map_or(Ending::Rejected, Ending::Value);
                continue;
            }
        };
        let branches = branches(walker, &choice, pass)?;
        if path.len() == MOST_LEVELS || leaves + branches.len() - 1 > MOST_LEAVES {
            continue;
        }
        leaves += branches.len() - 1;
        let nodes = branches.into_iter().enumerate().map(|(branch, (value, label, chance))| {
            let probability = &probability * &chance;
            if let Some(value) = value {
                queue.push((probability.clone(), std::cmp::Reverse(buds.len())));
                buds.push(Bud { path: [&path[..], &[branch]].concat(), script: [&script[..], &[value]].concat() });
            }
            Node { label, chance, probability, ending: Ending::Cut }
        });
        node.ending = Ending::Branches(nodes.collect());
    }
    Ok(root)
}

/// Each result with its label and chance. The last has no result if it stands for all those left out.
fn branches(walker: &mut Walker, choice: &Choice, pass: &mut Pass) -> Result<Vec<(Option<Value>, String, RBig)>> {
    let Request::Source(source) = &choice.request else { unreachable!("a tree looks inside every call") };
    let odds =
        source.odds(&mut Effort { meter: &mut walker.meter, pass }).map_err(|failure| failure.at(choice.span))?;
    let written = clipped(walker.world.sources.slice(choice.span), 24);
    let name = choice.piece.unwrap_or(walker.world.program.roll_names.get(&choice.span).unwrap_or(&written));
    let (is_whole, is_too_many) = (odds.is_whole(), odds.len() > MOST_BRANCHES);
    let mut entries: Vec<_> = odds.weights.into_iter().collect();
    if is_too_many {
        entries.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| sort_order(&a.0, &b.0)));
        entries.truncate(MOST_BRANCHES / 2);
    }
    // "Yes" goes above "no", as on the board.
    entries.sort_by(|a, b| (b.0 == Value::True).cmp(&(a.0 == Value::True)).then_with(|| sort_order(&a.0, &b.0)));
    let mut rest = RBig::ONE;
    let mut branches = Vec::new();
    for (value, weight) in entries {
        let mut chance = RBig::from_parts(weight.into(), odds.denominator.clone());
        if !is_whole {
            // Undoes the rounding of an endless roll, whose chances are mostly simple fractions.
            let error = RBig::from_parts(1.into(), UBig::ONE << (BITS - 20));
            chance = RBig::simplest_in(&chance - &error, chance + error);
        }
        rest -= &chance;
        let label = format!(
            "{name} = {}",
            value.as_text().map_or_else(|| format::clipped(&value, 24), |text| clipped(text, 24))
        );
        branches.push((Some(value), label, chance));
    }
    branches.extend((rest > RBig::ZERO).then(|| (None, format!("{name} = others"), rest)));
    Ok(branches)
}
