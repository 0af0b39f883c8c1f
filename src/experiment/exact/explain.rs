//! What `--explain` says of each turn of a plan: its passes, their sizes, and the gates of its outermost circuit.

use super::Engine;
use super::circuit::{Circuit, Wire};
use super::operation::Operation;
use super::passes::Answer;
use super::plan::Plan;
use crate::diagnostic::{Failure, Result, Signal, clipped, grouped};
use crate::eval::Walker;
use crate::value::format::brief;

const MOST_GATES_SHOWN: usize = 60;

#[derive(Default)]
pub struct Record {
    pub passes: Vec<String>,
    pub gates: Vec<String>,
    pub circuits: usize,
    pub most_rows: usize,
}

pub fn say(walker: &Walker, explains: bool, text: impl FnOnce() -> String) {
    if explains {
        walker.world.host.explain(&text());
    }
}

pub fn turn(plan: Plan, [spent, allowed]: [u64; 2], record: Option<Record>, result: &Result<Answer>) -> String {
    let name = if plan == Plan::PLAIN { "plain".into() } else { Vec::from_iter(plan.names()).join(" and ") };
    let ending = match result {
        Ok(Answer::OutOfReach) => "finds no fraction",
        Ok(_) => "answers",
        Err(stop) if stop.is(Signal::Unfit) => "does not apply",
        Err(stop) if stop.is(Signal::Yields) => "lets the others go first",
        Err(failure) if failure.cause == Failure::OverBudget => "runs out",
        Err(_) => "fails",
    };
    let Record { passes, gates, circuits, most_rows } = record.unwrap_or_default();
    let sizes = format!(
        "work {} of {}; circuits {}; most states {}",
        grouped(spent),
        grouped(allowed),
        grouped(circuits),
        grouped(most_rows)
    );
    let lines = [format!("plan {name} {ending}: {sizes}")]
        .into_iter()
        .chain(passes)
        .chain(gates.into_iter().filter(|_| result.is_ok()));
    Vec::from_iter(lines).join("\n  ")
}

impl Engine<'_, '_> {
    /// The gates that lead to a result, each with the name or the roll that it comes from.
    pub(super) fn written(&self, circuit: &Circuit, result: Wire) -> Vec<String> {
        let mut wires = std::collections::BTreeSet::from([result]);
        for wire in (0..=result.0).rev().map(Wire) {
            if wires.contains(&wire) {
                wires.extend(&circuit[wire].inputs);
            }
        }
        let shown = |cell| self.cells.value(cell).map_or("…".into(), |value| brief(&value));
        let line = |&wire: &Wire| {
            let gate = &circuit[wire];
            let what = match gate.operation {
                Operation::Constant(cell) => shown(cell),
                Operation::Lookup(table) => {
                    let faces: Vec<String> = self.lookups[table].iter().take(20).map(|&face| shown(face)).collect();
                    format!("table [{}] of", clipped(&faces.join(", "), 60))
                }
                Operation::Walk(template) => format!(
                    "walk `{}` on",
                    clipped(self.walker.world.sources.slice(self.templates[template as usize].span), 40)
                ),
                operation => format!("{operation:?}"),
            };
            let inputs: String = gate.inputs.iter().map(|input| format!(" w{}", input.0)).collect();
            let origin = gate.origin.map(|span| format!("  # {}", clipped(self.walker.world.sources.slice(span), 30)));
            format!("w{} = {what}{inputs}{}", wire.0, origin.unwrap_or_default())
        };
        let hidden = wires.len().saturating_sub(MOST_GATES_SHOWN);
        let earlier = (hidden > 0).then(|| format!("… {} earlier gates", grouped(hidden)));
        earlier.into_iter().chain(wires.iter().skip(hidden).map(line)).collect()
    }
}
