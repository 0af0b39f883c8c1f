//! What `--explain` says of each turn of a plan: its passes, their sizes, and the gates of its first few circuits.

use super::gates::{Circuit, Operation, Wire};
use super::plan::Plan;
use super::refinements::Refinement;
use super::subproblem::{Carried, View};
use super::{Answer, Engine};
use crate::chance::odds::Ordered;
use crate::diagnostic::{Failure, Result, Signal, clipped, grouped};
use crate::eval::Walker;
use crate::value::format::brief;
use crate::value::number::share;

const MOST_GATES_SHOWN: usize = 60;
const MOST_CIRCUITS_SHOWN: usize = 4;
const MOST_OUTCOMES_SHOWN: usize = 12;

#[derive(Default)]
pub struct Record {
    pub passes: Vec<String>,
    /// Of the first circuit of the latest pass, for the experiment and for each subproblem.
    pub gates: Ordered<Option<u32>, Vec<String>>,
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
        Err(failure) if failure.cause == Failure::OverBudget && spent > allowed => "runs out",
        Err(failure) if failure.cause == Failure::OverBudget => "foresees too much work or memory",
        Err(_) => "fails",
    };
    let Record { passes, mut gates, circuits, most_rows } = record.unwrap_or_default();
    let sizes = format!(
        "work {} of {}; circuits {}; most states {}",
        grouped(spent),
        grouped(allowed),
        grouped(circuits),
        grouped(most_rows)
    );
    gates.sort_keys();
    let headed = |(subproblem, gates): (Option<u32>, _)| {
        subproblem.map(|number| format!("subproblem {number}, as it was first traced:")).into_iter().chain(gates)
    };
    let lines = [format!("plan {name} {ending}: {sizes}")]
        .into_iter()
        .chain(passes)
        .chain(gates.into_iter().filter(|_| result.is_ok()).flat_map(headed));
    Vec::from_iter(lines).join("\n  ")
}

pub fn refined(walker: &Walker, refinement: &Refinement) -> String {
    let functions = &walker.world.program.functions;
    let quoted = |span| format!("`{}`", clipped(walker.world.sources.slice(span).lines().next().unwrap_or(""), 30));
    let name = |carried: &Carried| match *carried {
        Carried::Variable(_, function, slot) | Carried::Argument(function, slot) => {
            quoted(functions[function].slots[slot].span)
        }
        Carried::Outcome(span) => format!("what {} gives", quoted(span)),
        Carried::Owed(function) | Carried::Result(function) => format!("what `{}` gives", functions[function].name),
    };
    let cause = match refinement {
        Refinement::Sequence(carried, _) => format!("{} is a sequence", name(carried)),
        Refinement::View(carried, View { keep, site, .. }) => {
            format!("{} needs the view {keep:?} of {}", quoted(site.0.span), name(carried))
        }
        Refinement::Whole(carried) => format!("{} is needed whole", name(carried)),
        Refinement::Record(carried, ..) => format!("{} is a record", name(carried)),
        Refinement::Reshaped(carried) => format!("{} changes its shape", name(carried)),
        Refinement::Order(span) => format!("the order matters at {}", quoted(*span)),
        Refinement::Cutset(span, _) => format!("{} holds one value against many", quoted(*span)),
        Refinement::FallsThrough(span) => format!("{} can end without returning", quoted(*span)),
        Refinement::Unowed(function) => format!("`{}` must add after its calls", functions[*function].name),
        Refinement::Deep(function) => format!("`{}` goes too deep to be inlined", functions[*function].name),
        Refinement::Unbounded(function) => format!("`{}` has no bound on its depth", functions[*function].name),
        Refinement::Branching(function) => format!("`{}` cannot be unwound", functions[*function].name),
        Refinement::Faces(_) => "the faces of a roll are told apart".into(),
    };
    format!("  stops, since {cause}")
}

pub fn contradiction(answer: &Answer) -> String {
    let claim = match answer {
        Answer::Table(table) if let Some(table) = table.as_distribution() => {
            let row = |(outcome, weight)| format!("{}: {:.4}", brief(outcome), share(weight, &table.weights.total));
            Vec::from_iter(table.weights.iter().take(MOST_OUTCOMES_SHOWN).map(row)).join(", ")
        }
        Answer::Mean(mean, _) => format!("a mean of {}", brief(mean)),
        _ => String::new(),
    };
    format!("a simulation contradicts that answer: {claim}")
}

impl Engine<'_, '_> {
    pub(super) fn record(&mut self, circuit: &Circuit, result: Wire) {
        let Some(mut record) = self.turn.record.take() else { return };
        let subproblem = self.memo.innermost();
        if subproblem.is_none() || record.gates.len() < MOST_CIRCUITS_SHOWN {
            record.gates.entry(subproblem).or_insert_with(|| self.written(circuit, result));
        }
        record.circuits += 1;
        self.turn.record = Some(record);
    }

    /// The gates that lead to a result, with constants in place. A roll or a variable is named where it is made.
    fn written(&self, circuit: &Circuit, result: Wire) -> Vec<String> {
        let mut wires = std::collections::BTreeSet::from([result]);
        for wire in (0..=result.0).rev().map(Wire) {
            if wires.contains(&wire) {
                wires.extend(circuit[wire].inputs.iter().filter(|&&input| circuit.cell(input).is_none()));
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
                    clipped(self.walker.world.sources.slice(self.operations[template].code.span), 40)
                ),
                operation => format!("{operation:?}"),
            };
            let name = |&input: &Wire| circuit.cell(input).map_or_else(|| format!("w{}", input.0), shown);
            let inputs: String = gate.inputs.iter().map(|input| format!(" {}", name(input))).collect();
            let is_own = |span: &_| gate.inputs.iter().all(|&input| circuit[input].origin != Some(*span));
            let origin = gate
                .origin
                .filter(is_own)
                .map(|span| format!("  # {}", clipped(self.walker.world.sources.slice(span), 30)));
            format!("w{} = {what}{inputs}{}", wire.0, origin.unwrap_or_default())
        };
        let hidden = wires.len().saturating_sub(MOST_GATES_SHOWN);
        let earlier = (hidden > 0).then(|| format!("… {} earlier gates", grouped(hidden)));
        earlier.into_iter().chain(wires.iter().skip(hidden).map(line)).collect()
    }
}
