//! Says why a problem is too large or has no end: which variable grew, and what to try.

use super::cells::{Cell, Doubt, Fault};
use super::gates::Checkpoint;
use super::{Engine, Query, Question, Stop};
use crate::diagnostic::{Diagnostic, Span, clipped, error, grouped};
use crate::eval::Walker;
use crate::ir::tree::{Expr, FunctionId};
use crate::limits;
use crate::value::Value;

/// A longer block is not worth repeating in a hint.
const LONGEST_QUOTED: usize = 90;

/// The likeliest cause found so far, as the failure passes outwards.
pub struct Suspect {
    /// The name of a variable, a roll or a call.
    pub span: Span,
    /// How many different values it was seen to take.
    pub variety: f64,
    pub growth: Growth,
    /// The loop of unknown length in which it grew.
    pub in_loop: Option<Span>,
}

#[derive(Clone, Copy)]
pub enum Growth {
    Values,
    Sequences,
    Calls,
    /// What a function gives to itself.
    Results,
    Rounds,
}

impl Engine<'_, '_> {
    pub(super) fn accuse(&mut self, suspect: Suspect) {
        if suspect.variety > self.turn.suspect.as_ref().map_or(1.0, |known| known.variety) {
            self.turn.suspect = Some(suspect);
        }
    }

    pub(super) fn blame_recursion(&mut self, function: FunctionId, site: &Expr, calls: usize) {
        let body = &self.walker.world.program.functions[function].body;
        let span = self.turn.suspect.as_ref().map(|suspect| suspect.span);
        if body.nodes().any(|node| Some(node.span) == span && self.code.calls().is_recursive_call(node))
            && let Some(Suspect { growth: growth @ (Growth::Values | Growth::Sequences), .. }) = &mut self.turn.suspect
        {
            *growth = Growth::Results;
        }
        self.accuse(Suspect { span: site.span, variety: calls as f64, growth: Growth::Calls, in_loop: None });
    }

    pub(super) fn doubtful(&mut self, doubt: Doubt) -> Stop {
        Stop::Fault(self.cells.fault(Fault::Doubt(doubt)))
    }

    /// A failure with the place where the script meets it, and the calls that led there.
    pub(super) fn placed(&mut self, fault: Cell, checkpoint: &Checkpoint) -> Cell {
        let placed = match self.cells.fault_in(fault) {
            Fault::Mistake(_) if let Some(doubt) = checkpoint.speculation => Fault::Doubt(doubt),
            Fault::Mistake(mistake) => {
                let callers = std::iter::successors(checkpoint.trail.as_ref(), |caller| caller.outer.as_ref());
                Fault::Mistake(callers.fold(mistake.at(checkpoint.span), |mistake, caller| {
                    self.walker.passing_through(mistake, &Value::Function(caller.function as u64), caller.span)
                }))
            }
            doubt => doubt,
        };
        self.cells.fault(placed)
    }
}

/// The line that estimates what `exact` could not work out.
fn simulation(walker: &Walker, Query { block: function, question, .. }: Query) -> String {
    let body =
        function.as_closure().map(|(id, _)| walker.world.sources.slice(walker.world.program.functions[id].body.span));
    let body = body.unwrap_or_default().trim();
    let body = body.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(body).trim();
    let body = if body.contains(['\n', '#']) || body.len() > LONGEST_QUOTED { "…" } else { body };
    match question {
        Question::Truth => format!("prob(trials 100_000 {{ {body} }})"),
        Question::Mean => format!("mean(trials 100_000 {{ {body} }})"),
        Question::LongRun(_) => {
            "trials 10_000 { let state = start; repeat 1000 { state = step(state) }; state }".into()
        }
        _ => format!("trials 100_000 {{ {body} }}"),
    }
}

pub fn too_large(walker: &Walker, query: Query, suspect: Option<Suspect>, running: Option<Span>) -> Diagnostic {
    let mut report = error("this is too much work for `exact`, or has a loop that may never end");
    report.span = running;
    if let Some(Suspect { span, growth, in_loop, .. }) = suspect {
        let name = clipped(walker.world.sources.slice(span), 40);
        let is_variable =
            walker.world.program.functions.iter().flat_map(|function| &function.slots).any(|slot| slot.span == span);
        let advice = match (is_variable, growth) {
            (_, Growth::Calls) => "hand on less, such as a count in place of a list, or write it as a loop",
            (_, Growth::Rounds) => "try fewer rounds; `long_run(start, step)` gives the odds after endlessly many",
            (_, Growth::Results) => "write the function as a loop",
            (true, Growth::Values) => "keep it in a smaller range: stop sooner, or cap it with `min` or `max`",
            (false, Growth::Values) => "try fewer or smaller dice first",
            (false, Growth::Sequences) => {
                "ask for less about these rolls, such as a count or a total, or try fewer of them"
            }
            (true, Growth::Sequences) => {
                "keep only what matters of it, such as a count, a total or its last few items, or try a shorter one"
            }
        };
        let grew = match growth {
            Growth::Calls => "is called with too many different arguments",
            Growth::Rounds => "has too many rounds",
            _ if is_variable => "takes too many different values",
            _ => "has too many outcomes",
        };
        report = error(format!("this is too large for `exact`: `{name}` {grew}")).at(span).hint(advice);
        if let Some(a_loop) = in_loop {
            report = report.related(a_loop, "its values pile up in this loop, which has no fixed length");
        }
    }
    let limit = format!(
        "the limit is {} states and about ten seconds of work; `--budget 10` allows ten times that",
        grouped(limits::EXACT_STATES)
    );
    let or = if report.hints.is_empty() { "" } else { "or " };
    report.hint(format!("{or}estimate the answer with `{}`", simulation(walker, query))).note(limit)
}

pub fn cannot_follow(roll: Option<Span>) -> Diagnostic {
    let mut report = error("`exact` cannot follow this roll").hint("simulate it with `trials 100_000 { … }`");
    report.span = roll;
    report
}

pub fn no_end_in_sight(is_all_rejected: bool, deepest_call: Option<Span>) -> Diagnostic {
    match deepest_call {
        _ if is_all_rejected => error("`given` rejects every run that could be explored, so nothing is left")
            .hint("its condition is impossible, or far too rare: check it by itself, with `P(…)`"),
        Some(call) => error("this function keeps calling itself, and may never end")
            .at(call)
            .hint("give it a case in which it stops, and check that every run reaches it"),
        None => error("this experiment may never end: too much of it stays unexplored, however far it is followed")
            .hint("check that every loop can stop, or estimate it with `trials 10_000 { … }`"),
    }
}

/// `stuck` has a variable's name, and its value unless it grows.
pub fn never_ends(a_loop: Span, stuck: &[(&str, Option<String>)]) -> Diagnostic {
    let fixed = stuck.iter().filter_map(|(name, value)| Some(format!("`{name}` is {}", value.as_ref()?)));
    let fixed: Vec<String> = fixed.take(4).collect();
    let once = if fixed.is_empty() { String::new() } else { format!(" once {}", fixed.join(" and ")) };
    let grows =
        stuck.iter().find(|(_, value)| value.is_none()).map(|(name, _)| format!(", and `{name}` grows for ever"));
    error("this loop may never end")
        .at(a_loop)
        .label(format!("there is no way out{once}{}", grows.unwrap_or_default()))
        .hint("give every case a way out, or limit the number of rounds with `repeat 100 { … }`")
}
