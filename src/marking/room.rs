//! The front end that a script and its key run against: it has limits, and keeps only the key's checks.

use super::{Answer, Examiner, MOST_ANSWERS};
use crate::diagnostic::{Diagnostic, Failure, Result, Span, clipped, error};
use crate::host::{Event, Frontend, Verdict};
use crate::sources::Sources;
use std::sync::{Mutex, MutexGuard, PoisonError};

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
    statement: usize,
    pub answers: Vec<Answer>,
    pub error: Option<String>,
}

impl<'e> Room<'e> {
    pub fn new(examiner: &'e dyn Examiner, seconds: f64) -> Self {
        Room { examiner, seconds, state: Mutex::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn restart_clock(&self) {
        let (mut state, now) = (self.state(), self.examiner.seconds());
        (state.began, state.statement_began) = (now, now);
    }

    /// Keeps the first.
    pub fn note_error(&self, failure: &Diagnostic, sources: &Sources) {
        let place = failure.span.map(|span| {
            let source = sources.holding(span);
            let whose = if source.name == super::KEY { " of the key" } else { "" };
            format!("line {}{whose}: ", source.line_of(span))
        });
        self.state().error.get_or_insert_with(|| place.unwrap_or_default() + &clipped(&failure.message, 200));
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
        state.statement = statement.start as usize - state.key_base.unwrap_or(0);
        state.statement_began = self.examiner.seconds();
        self.examiner.begin_statement();
    }

    fn warn(&self, found: &Diagnostic, sources: &Sources) {
        if !found.is_warning() {
            self.note_error(found, sources);
        }
    }

    fn input(&self, _prompt: &str) -> Result<String> {
        Err(error("`input` cannot be used in a script that is being marked"))
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let refusal = || error(format!("\"{}\" is not among the data that was named for marking", clipped(path, 60)));
        self.examiner.data(name).unwrap_or_else(|| Err(refusal()))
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
