//! The front end that a script and its key run against: it has limits, and keeps only the key's checks.

use super::salvage::{self, Loss};
use super::{Answer, Examiner, KEY_PLACES, MOST_ANSWERS};
use crate::diagnostic::{Diagnostic, Failure, Result, Span, clipped, error};
use crate::host::locked;
use crate::host::{Event, Frontend, Verdict};
use crate::sources::Sources;
use std::sync::{Mutex, MutexGuard};

pub struct Room<'e> {
    examiner: &'e dyn Examiner,
    seconds: f64,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// When the script or the key began, and the statement in progress.
    began: f64,
    statement_began: f64,
    /// The session-wide offset of the key, once that runs.
    pub key_base: Option<usize>,
    pub script_base: usize,
    statement: usize,
    pub answers: Vec<Answer>,
    pub error: Option<String>,
    pub key_fault: Option<[String; 2]>,
    /// About the script, each with its offset there.
    pub warnings: Vec<(usize, String)>,
}

/// Whatever folder it asks for.
pub fn named_file(path: &str, data: &dyn Fn(&str) -> Option<Result<Vec<u8>>>) -> Result<Vec<u8>> {
    let refusal = || error(format!("\"{}\" is not among the data that was named for marking", clipped(path, 60)));
    data(path.rsplit(['/', '\\']).next().unwrap_or(path)).unwrap_or_else(|| Err(refusal()))
}

fn placed(found: &Diagnostic, sources: &Sources) -> String {
    let whose = |span| if sources.holding(span).name == super::KEY { " of the key" } else { "" };
    let place = found.span.map(|span| format!("{}{}: ", sources.place(span), whose(span)));
    place.unwrap_or_default() + &clipped(&found.message, 200)
}

impl<'e> Room<'e> {
    pub fn new(examiner: &'e dyn Examiner, seconds: f64) -> Self {
        Room { examiner, seconds, state: Mutex::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn restart_clock(&self) {
        let (mut state, now) = (self.state(), self.examiner.seconds());
        (state.began, state.statement_began) = (now, now);
    }

    /// Keeps the first.
    pub fn note_error(&self, failure: &Diagnostic, sources: &Sources) {
        self.state().error.get_or_insert_with(|| placed(failure, sources));
    }

    /// Blanks out the statements that earlier tries were stuck in.
    pub fn give_up(&self, is_key: bool, text: &mut String) -> Vec<Loss> {
        let places = self.examiner.given_up().iter().filter(|&&place| (place >= KEY_PLACES) == is_key);
        let mut losses = Vec::new();
        for at in places.map(|place| place % KEY_PLACES) {
            let Some(statement) = salvage::statements(text).into_iter().find(|it| it.contains(&at)) else { continue };
            let problem = format!("the timeout of {} s has passed, or the memory ran out", self.seconds);
            let (line, whose) =
                (text[..statement.start].matches('\n').count() + 1, if is_key { " of the key" } else { "" });
            self.state().error.get_or_insert_with(|| format!("line {line}{whose}: {problem}"));
            salvage::blank_out(text, statement);
            losses.push((at, error(problem)));
        }
        losses
    }
}

impl Frontend for Room<'_> {
    fn emit(&self, event: Event) -> Result<()> {
        let mut state = self.state();
        if let Event::Check(check) = event
            && check.verdict != Verdict::Skipped
            && state.key_base.is_some_and(|base| check.span.start as usize >= base)
            && state.answers.len() < MOST_ANSWERS
        {
            let remarks: Vec<String> = check.note.into_iter().chain(check.hint).collect();
            let note = if check.verdict == Verdict::Wrong { clipped(&remarks.join("; "), 400) } else { String::new() };
            let answer =
                Answer { statement: state.statement, label: clipped(&check.label, 100), verdict: check.verdict, note };
            state.answers.push(answer);
        }
        Ok(())
    }

    fn wants_output(&self) -> bool {
        false
    }

    fn begin_statement(&self, statement: Span) {
        let mut state = self.state();
        state.statement = statement.start as usize - state.key_base.unwrap_or(state.script_base);
        state.statement_began = self.examiner.seconds();
        self.examiner.begin_statement();
        self.examiner.reach(state.statement + state.key_base.map_or(0, |_| KEY_PLACES));
    }

    fn warn(&self, found: &Diagnostic, sources: &Sources) {
        let mut state = self.state();
        let start = found.span.map_or(0, |span| span.start as usize);
        let is_in_key = state.key_base.is_some_and(|base| start >= base);
        match start.checked_sub(state.script_base) {
            Some(at) if found.is_warning() && !is_in_key && state.warnings.len() < MOST_ANSWERS => {
                state.warnings.push((at, placed(found, sources)))
            }
            _ if found.is_warning() => {}
            _ if found.cause == Failure::UnfairCheck && is_in_key => {
                state.key_fault.get_or_insert_with(|| [placed(found, sources), found.hints.concat()]);
            }
            _ => drop(state.error.get_or_insert_with(|| placed(found, sources))),
        }
    }

    fn input(&self, _prompt: &str) -> Result<String> {
        Err(error("`input` cannot be used in a script that is being marked"))
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        named_file(path, &|name| self.examiner.data(name))
    }

    /// Once the time is up each further statement gets a tenth of it, so that an endless one costs only itself.
    fn check_in(&self) -> Result<()> {
        let (state, now) = (self.state(), self.examiner.seconds());
        let used = (now - state.began) / self.seconds;
        let problem = match () {
            _ if used > 2.0 || used > 1.0 && now - state.statement_began > self.seconds / 10.0 => {
                format!("the timeout of {} s has passed", self.seconds)
            }
            _ if self.examiner.is_out_of_memory() => "this needs too much memory".into(),
            _ => return Ok(()),
        };
        Err(error(problem).because(Failure::Stopped))
    }
}
