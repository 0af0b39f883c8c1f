//! What a probability tree says, for both the terminal and the page.

use super::buckets::label;
use super::wording::{chance, shown};
use crate::diagnostic::clipped;
use crate::host::{Ending, Node, Tree};
use crate::value::distribution::Distribution;
use crate::value::{Kind, format};
use dashu_ratio::RBig;

const MOST_RESULTS: usize = 12;

pub fn leaf_label(leaf: &Node) -> String {
    match &leaf.ending {
        Ending::Value(value) => clipped(&label(value), 30),
        Ending::Rejected => "✗ rejected".into(),
        _ => "… not drawn".into(),
    }
}

/// The sentences under a tree.
pub fn conclusion(tree: &Tree) -> Vec<String> {
    let mut lines = Vec::new();
    let kept = RBig::ONE - &tree.rejected;
    let is_conditional = !tree.rejected.is_zero() && tree.hidden.is_zero();
    if !tree.hidden.is_zero() {
        let share = Some(chance(&tree.hidden)).filter(|share| share != "1" || tree.hidden.is_one());
        let share = share.as_deref().unwrap_or("nearly all");
        lines.push(format!("The tree is cut: branches holding {share} of the probability are not drawn."));
    } else if is_conditional {
        lines.push(format!(
            "given rejects {} and keeps {}. Out of what it keeps:",
            chance(&tree.rejected),
            chance(&kept)
        ));
    }
    let Some(result) = tree.result.as_ref().and_then(|result| result.as_distribution()) else { return lines };
    let Distribution { weights, .. } = result;
    if !tree.hidden.is_zero() {
        lines.push("Over the whole experiment:".into());
    }
    for (outcome, weight) in weights.entries.iter().take(MOST_RESULTS) {
        let Ok(probability) = result.chance_of(weight) else { continue };
        let ratio = probability.as_number().map(|number| number.into_ratio()).unwrap_or_default();
        let division = if is_conditional {
            format!("{} ÷ {} = ", chance(&(&ratio * &kept)), chance(&kept))
        } else {
            String::new()
        };
        let is_long = probability.is_real() || shown(&probability).len() > 40;
        let probability = if is_long { format!("≈ {}", format::significant(&ratio, 6)) } else { shown(&probability) };
        lines.push(format!("{}: {division}{probability}", clipped(&label(outcome), 30)));
    }
    lines.extend(
        (weights.entries.len() > MOST_RESULTS).then(|| "… and more: `exact { … }` gives the whole table".into()),
    );
    lines.extend(mean(result));
    lines
}

/// The sum of value times chance.
fn mean(result: &Distribution) -> Option<String> {
    let entries = &result.weights.entries;
    let mean = result.mean().ok().filter(|_| result.weights.are_all(Kind::Number))?;
    let terms = entries.iter().take(MOST_RESULTS).map(|(outcome, weight)| {
        Some(format!("{} × {}", label(outcome), chance(&result.chance_of(weight).ok()?.as_number()?.into_ratio())))
    });
    let more = if entries.len() > MOST_RESULTS || result.unexplored() > 0.0 { " + …" } else { "" };
    let mean =
        if shown(&mean).len() > 40 { format!("≈ {}", format::rounded(mean.as_f64()?, 6)) } else { shown(&mean) };
    let sign = if mean.starts_with('≈') { "" } else { "= " };
    Some(format!("mean: {}{more} {sign}{mean}", terms.collect::<Option<Vec<_>>>()?.join(" + ")))
}
