//! Says why a problem is too large or has no end: which variable grew, and what to try.

use super::Engine;
use super::propagate::State;
use super::steps::Loop;
use crate::chance::chooser::Request;
use crate::chance::source::Source;
use crate::diagnostic::{Diagnostic, Failure, Span, clipped, error, grouped};
use crate::ir::tree::{Declaration, Expr, Function};
use crate::limits;
use crate::value::{Kind, Value, format};
use rustc_hash::FxHashSet;

/// The likeliest cause found so far, as the failure passes outwards.
pub struct Suspect {
    /// How many different values it was seen to take.
    variety: usize,
    name: String,
    span: Span,
    culprit: Culprit,
    /// The loop of unknown length in which it grew.
    in_loop: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
enum Culprit {
    Variable,
    GrowingSequence,
    Roll,
    RolledSequence,
    Wait,
}

impl Engine<'_, '_> {
    /// Blames a roll whose own table did not fit, or took much of the work since `work_before`.
    pub(super) fn blame_roll(
        &mut self,
        failure: Diagnostic,
        request: &Request,
        span: Span,
        work_before: u64,
    ) -> Diagnostic {
        let meter = &self.walker.meter;
        let is_its_fault =
            meter.spent() <= meter.limit() || meter.spent() - work_before > self.pass.scaled(limits::EXACT_WORK) / 4;
        let culprit = match request {
            Request::Call(..) => return failure,
            Request::Source(Source::FlipUntil(_)) => Culprit::Wait,
            Request::Repeat(..) | Request::Source(Source::Flips(..) | Source::Draw(..)) => Culprit::RolledSequence,
            Request::Source(_) => Culprit::Roll,
        };
        if failure.cause == Failure::OverBudget && is_its_fault && self.suspect.is_none() {
            let name = clipped(self.walker.world.sources.slice(span), 40);
            self.suspect = Some(Suspect { variety: usize::MAX, name, span, culprit, in_loop: None });
        }
        failure
    }

    /// Blames a roll that made very many states if no variable did, and calls it by the name that was to hold it.
    pub(super) fn name_suspect(&mut self, roll: &Expr, variable: Option<&Declaration>, states: usize) {
        if self.suspect.is_none() && states > 10_000 {
            let name = clipped(self.walker.world.sources.slice(roll.span), 40);
            self.suspect = Some(Suspect { variety: 1, name, span: roll.span, culprit: Culprit::Roll, in_loop: None });
        }
        if let Some((suspect, variable)) = self.suspect.as_mut().zip(variable)
            && suspect.span == roll.span
            && !variable.name.is_empty()
        {
            suspect.name = variable.name.clone();
        }
    }

    /// Blames the variable that takes the most values in these states.
    pub(super) fn blame_states<'s>(
        &mut self,
        failure: Diagnostic,
        function: &Function,
        states: impl Iterator<Item = &'s State>,
        a_loop: Option<&Loop>,
    ) -> Diagnostic {
        if failure.cause != Failure::OverBudget {
            return failure;
        }
        let states: Vec<&State> = states.collect();
        let sample: Vec<&State> = states.iter().copied().step_by(states.len().div_ceil(5_000).max(1)).collect();
        for (slot, Declaration { name, span, .. }) in
            function.slots.iter().enumerate().filter(|(_, slot)| !slot.name.is_empty())
        {
            let values: FxHashSet<&Value> = sample.iter().map(|state| &state[slot]).collect();
            if values.len() > self.suspect.as_ref().map_or(1, |suspect| suspect.variety) {
                let is_sequence =
                    values.iter().any(|value| matches!(value.kind(), Kind::List | Kind::Coins | Kind::Text));
                let culprit = if is_sequence { Culprit::GrowingSequence } else { Culprit::Variable };
                self.suspect =
                    Some(Suspect { variety: values.len(), name: name.clone(), span: *span, culprit, in_loop: None });
            }
        }
        if let Some((suspect, a_loop)) = self.suspect.as_mut().zip(a_loop.filter(|a_loop| !a_loop.is_counted)) {
            suspect.in_loop.get_or_insert(a_loop.span);
        }
        failure
    }
}

pub fn too_large(suspect: Option<Suspect>, running: Option<Span>) -> Diagnostic {
    let mut report = error("this is too much work for `exact`, or has a loop that may never end");
    report.span = running;
    if let Some(Suspect { name, span, culprit, in_loop, .. }) = suspect {
        let (grew, advice) = match culprit {
            Culprit::Variable => (
                "takes too many different values",
                format!("keep it in a smaller range, as in `{name} = min({name}, 100)`"),
            ),
            Culprit::GrowingSequence => (
                "takes too many different values",
                format!("keep only what matters of it: a count or a total, or `last({name}, 3)` if only its end is read"),
            ),
            Culprit::Roll => ("has too many outcomes", "try fewer or smaller dice first".into()),
            Culprit::RolledSequence => (
                "has too many outcomes",
                "read less of it: only with `sum`, `count`, `max` or `in`, or as just what matters of each item, `map(hand, suit)`".into(),
            ),
 Culprit::Wait => ("has too many outcomes", "`race(…)` gives the pattern that came first, and `len(flip_until(…))` the wait".into()),
        };
        report = error(format!("this is too large for `exact`: `{name}` {grew}")).at(span).hint(advice);
        if let Some(a_loop) = in_loop {
            report = report.related(a_loop, "it keeps growing in this loop, which may never end");
        }
    }
    let limit = format!(
        "the limit is {} states and about ten seconds of work; `--budget 10` allows ten times that",
        grouped(limits::EXACT_STATES)
    );
    let or = if report.hints.is_empty() { "" } else { "or " };
    report.hint(format!("{or}estimate the answer with `trials 100_000 {{ … }}`")).note(limit)
}

pub fn never_ends(a_loop: &Loop, function: &Function, stuck: Option<&State>) -> Diagnostic {
    let variables = function.slots.iter().zip(stuck.into_iter().flatten()).enumerate();
    let telling = variables.filter(|(_, (slot, value))| !slot.name.is_empty() && **value != Value::None);
    let (growing, fixed): (Vec<_>, Vec<_>) = telling.partition(|(index, _)| a_loop.tallies.contains(index));
    let fixed: Vec<_> =
        fixed.iter().take(4).map(|(_, (slot, value))| format!("`{}` is {}", slot.name, format::brief(value))).collect();
    let once = if fixed.is_empty() { String::new() } else { format!(" once {}", fixed.join(" and ")) };
    let grows = growing.first().map(|(_, (slot, _))| format!(", and `{}` grows for ever", slot.name));
    let label = format!("there is no way out{once}{}", grows.unwrap_or_default());
    error("this loop may never end")
        .at(a_loop.span)
        .label(label)
        .hint("give every case a way out, or limit the number of rounds with `repeat 100 { … }`")
}
