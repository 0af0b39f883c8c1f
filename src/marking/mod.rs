//! Marks a script by a key: runs it in a session of its own, and then the key's checks on the names that it left.
//! Reads no file and no clock, and nothing that a script does can fail more than its own paper.

mod room;
mod salvage;
mod table;

pub use table::{MarkedScript, Marks};

use crate::diagnostic::{Diagnostic, Result, error};
use crate::encoding::{self, with_plain_line_ends};
use crate::eval::Settings;
use crate::host::{Frontend, Verdict};
use crate::library;
use crate::session::{Asked, OnError, Session};
use crate::sources::Sources;
use crate::syntax::ast::SyntaxKind;
use crate::syntax::token::Token;
use crate::syntax::{self, lexer};
use room::Room;
use serde_json::{Value as Json, json};
use std::collections::BTreeSet;

/// What the key is called inside a script's session.
const KEY: &str = "key";
/// Far more than anyone types, and little enough to check again for each error in it.
pub const MOST_SCRIPT_BYTES: usize = 1_000_000;
const MOST_ANSWERS: usize = 1_000;
pub const USUAL_SECONDS: f64 = 5.0;

/// What marking needs of the world.
pub trait Examiner: Sync {
    /// Since any fixed moment.
    fn seconds(&self) -> f64;
    /// Asked many times a second.
    fn is_out_of_memory(&self) -> bool;
    /// Memory that an earlier statement ran out of may not have gone back to the system.
    fn begin_statement(&self) {}
    /// A file that the teacher has named, by its name without any folder.
    fn data(&self, name: &str) -> Option<Result<Vec<u8>>>;
}

pub struct AnswerKey {
    /// Without the statements that hold a gap, which are the student's.
    text: String,
    asked: Asked,
    settings: Settings,
    seconds: f64,
}

#[derive(Clone, Default)]
pub struct Paper {
    pub answers: Vec<Answer>,
    /// The first, with its line.
    pub error: Option<String>,
    /// The names that the key asks for and the script never defines.
    pub missing: Vec<String>,
}

/// One check of the key, as it came out for one script.
#[derive(Clone)]
pub struct Answer {
    /// Where its statement starts in the key. With its place among that statement's checks, this names a question.
    pub statement: usize,
    pub label: String,
    pub verdict: Verdict,
    pub note: String,
}

impl Paper {
    pub fn failed(error: String) -> Paper {
        Paper { error: Some(error), ..Paper::default() }
    }

    /// For the way back from the process or Worker that marked it.
    pub fn to_json(&self) -> Json {
        let answer = |it: &Answer| json!([it.statement, it.label, it.verdict as usize, it.note]);
        json!([self.answers.iter().map(answer).collect::<Json>(), self.error, self.missing])
    }

    pub fn from_json(paper: &Json) -> Option<Paper> {
        let text = |json: &Json| json.as_str().map(String::from);
        let answer = |answer: &Json| {
            let verdict = *[Verdict::Right, Verdict::Wrong, Verdict::ToDo].get(answer[2].as_u64()? as usize)?;
            let statement = answer[0].as_u64()? as usize;
            Some(Answer { statement, label: text(&answer[1])?, verdict, note: text(&answer[3])? })
        };
        Some(Paper {
            answers: paper[0].as_array()?.iter().map(answer).collect::<Option<_>>()?,
            error: text(&paper[1]),
            missing: paper[2].as_array()?.iter().filter_map(text).collect(),
        })
    }
}

impl AnswerKey {
    /// A script, and then the key, each get `seconds`. Fails with the errors in the key, and their sources.
    pub fn new(
        name: &str,
        text: &str,
        settings: Settings,
        seconds: f64,
    ) -> Result<AnswerKey, (Vec<Diagnostic>, Sources)> {
        let written = with_plain_line_ends(text.trim_start_matches('\u{feff}'));
        let (lexed, mut text) = (lexer::lex(&written, 0), written.clone());
        let spans_of = |wanted| lexed.tokens.iter().zip(&lexed.spans).filter(move |(token, _)| **token == wanted);
        let (statements, syntax_errors) = syntax::parse(&salvage::source(&written));
        let (mut own, mut students) = (BTreeSet::new(), BTreeSet::new());
        for statement in statements.iter().filter(|_| syntax_errors.is_empty()) {
            let names = match &statement.kind {
                SyntaxKind::Let(pattern, _) => pattern.names(),
                SyntaxKind::Die(name, _) | SyntaxKind::Function { name, .. } => vec![name],
                _ => Vec::new(),
            };
            let has_gap = spans_of(Token::Gap).any(|(_, gap)| statement.span.contains(*gap));
            if has_gap { &mut students } else { &mut own }.extend(names.into_iter().map(|name| &*name.text));
            if has_gap {
                salvage::blank_out(&mut text, statement.span.range());
            }
        }
        let mentioned = spans_of(Token::Name).map(|(_, span)| &written[span.range()]);
        students.extend(mentioned.filter(|name| library::find(name).is_none() && *name != "_"));
        let mut session = Session::new(settings.clone());
        session.assume(students.difference(&own).copied());
        if let Err(errors) = session.check(name, &text) {
            return Err((errors, session.sources));
        }
        Ok(AnswerKey { text, asked: session.asked(), settings, seconds })
    }

    pub fn mark(&self, script: &[u8], examiner: &dyn Examiner) -> Paper {
        if script.len() > MOST_SCRIPT_BYTES {
            return Paper::failed("the file is too large: the limit for marking is 1 MB".into());
        }
        let script = match encoding::decode(script, "the file") {
            Ok(script) => script,
            Err(failure) => return Paper::failed(failure.message.clone()),
        };
        let (mut session, room) = (Session::new(self.settings.clone()), Room::new(examiner, self.seconds));
        run(&mut session, &room, "script", &script);
        let missing = session.keep_only(&self.asked);
        // The key's own rolls are then the same for everyone.
        session.reseed(self.settings.seed);
        for (statement, failure) in run(&mut session, &room, KEY, &self.text) {
            let (label, note) = (String::new(), failure.message.clone());
            room.state().answers.push(Answer { statement, label, verdict: Verdict::Wrong, note });
        }
        let state = std::mem::take(&mut *room.state());
        Paper { answers: state.answers, error: state.error, missing }
    }

    /// The paper of a script with nothing in it, which shows the questions and any fault of the key itself.
    pub fn try_out(&self, examiner: &dyn Examiner) -> Result<Paper> {
        let blank = self.mark(b"", examiner);
        match (&blank.error, &blank.answers[..]) {
            (Some(failure), _) => Err(error(format!("the key fails by itself, on {failure}"))
                .maybe_hint(failure.contains("named for marking").then_some("name each data file with `--data FILE`"))),
            (_, []) => Err(error("the key has no `check`").hint("it comes first: `dice mark KEY FILE…`")),
            (_, answers) if answers.iter().all(|answer| answer.verdict == Verdict::Right) => {
                Err(error("even an empty script passes every check of this key")
                    .hint("a name that the key defines is its own; leave the students' names undefined, or as `...`"))
            }
            _ => Ok(blank),
        }
    }
}

/// Runs as much of the text as can be run, and gives the statements that could not even start.
fn run(session: &mut Session, room: &Room, name: &str, text: &str) -> Vec<salvage::Loss> {
    room.restart_clock();
    let (entry, losses) = salvage::check(session, name, text, || room.check_in());
    losses.iter().for_each(|(_, failure)| room.note_error(failure, &session.sources));
    room.state().key_base = (name == KEY).then(|| session.sources.latest_base());
    if let Err(failure) = entry.and_then(|entry| session.run_with(entry, 1, room, OnError::GoOn)) {
        room.note_error(&failure, &session.sources);
    }
    losses
}
