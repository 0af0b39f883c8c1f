//! Marks a script by a key: runs it in a session of its own, and then the key's checks on the names that it left.
//! Reads no file and no clock, and nothing that a script does can fail more than its own paper.

mod outline;
mod room;
mod salvage;
mod table;

pub use table::{MarkedScript, Marks};

use crate::diagnostic::{Diagnostic, Result, clipped, closest, error};
use crate::encoding::{self, with_plain_line_ends};
use crate::eval::{Binding, Settings};
use crate::host::{Frontend, Verdict};
use crate::library;
use crate::session::{Asked, OnError, Session};
use crate::sources::Sources;
use crate::syntax::token::Token;
use crate::syntax::{self, lexer};
use outline::Outline;
use room::Room;
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, BTreeSet};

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
    /// Where the statement that begins stands. An examiner that has to end it by force can mark again without it.
    fn reach(&self, _place: Place) {}
    /// The statements that were so ended in earlier tries.
    fn given_up(&self) -> &[Place] {
        &[]
    }
    /// A file that the teacher has named, by its name without any folder.
    fn data(&self, name: &str) -> Option<Result<Vec<u8>>>;
}

/// An offset in the script, or in the key as if that stood after the longest script.
pub type Place = usize;
/// Decoding can make a script longer.
const KEY_PLACES: Place = 10 * MOST_SCRIPT_BYTES;

pub struct AnswerKey {
    /// Without the statements that hold a gap, which are the student's.
    text: String,
    outline: Outline,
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
    /// What is wrong with a check that could not judge this script, and what to write. No paper then counts.
    pub key_fault: Option<[String; 2]>,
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
        json!([self.answers.iter().map(answer).collect::<Json>(), self.error, self.missing, self.key_fault])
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
            key_fault: text(&paper[3][0]).zip(text(&paper[3][1])).map(Into::into),
        })
    }
}

impl AnswerKey {
    /// A script, and then the key, each get `seconds`. `data` is as the examiner's. Fails with the errors in the key,
    /// and their sources.
    pub fn with_data(
        name: &str,
        text: &str,
        settings: Settings,
        seconds: f64,
        data: &dyn Fn(&str) -> Option<Result<Vec<u8>>>,
    ) -> Result<AnswerKey, (Vec<Diagnostic>, Sources)> {
        let written = with_plain_line_ends(text.trim_start_matches('\u{feff}'));
        let (lexed, mut text) = (lexer::lex(&written, 0), written.clone());
        let spans_of = |wanted| lexed.tokens.iter().zip(&lexed.spans).filter(move |(token, _)| **token == wanted);
        let (statements, syntax_errors) = syntax::parse(&salvage::source(&written));
        let (mut own, mut students) = (BTreeSet::new(), BTreeSet::new());
        for statement in statements.iter().filter(|_| syntax_errors.is_empty()) {
            let names = statement.declared();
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
        if let Err(errors) = session.check_with(name, &text, &|path| room::named_file(path, data)) {
            return Err((errors, session.sources));
        }
        Ok(AnswerKey { outline: Outline::new(&text), text, asked: session.asked(), settings, seconds })
    }

    pub fn mark(&self, script: &[u8], examiner: &dyn Examiner) -> Paper {
        if script.len() > MOST_SCRIPT_BYTES {
            return Paper::failed("the file is too large: the limit for marking is 1 MB".into());
        }
        let mut script = match encoding::decode(script, "the file") {
            Ok(script) => script,
            Err(failure) => return Paper::failed(failure.message.clone()),
        };
        let (mut session, room) = (Session::new(self.settings.clone()), Room::new(examiner, self.seconds));
        run(&mut session, &room, "script", &mut script);
        let misspelt = self.misspelt(&session);
        let missing = session.keep_only(&self.asked);
        // The key's own rolls are then the same for everyone.
        session.reseed(self.settings.seed);
        for (statement, failure) in run(&mut session, &room, KEY, &mut self.text.clone()) {
            let (label, note) = (String::new(), failure.message.clone());
            room.state().answers.push(Answer { statement, label, verdict: Verdict::Wrong, note });
        }
        let room::State { mut answers, error, key_fault, warnings, .. } = std::mem::take(&mut *room.state());
        let outline = if warnings.is_empty() { Outline::default() } else { Outline::new(&script) };
        for answer in answers.iter_mut().filter(|answer| answer.verdict != Verdict::Right) {
            let asked =
                self.outline.names_behind(answer.statement).into_iter().filter(|name| self.asked.contains_key(*name));
            if answer.verdict == Verdict::Wrong {
                let places = outline.reach(asked).1;
                let own = warnings.iter().filter(|(at, _)| places.iter().any(|place| place.contains(at)));
                let notes = [&answer.note].into_iter().chain(own.map(|(_, warning)| warning).take(3));
                answer.note = Vec::from_iter(notes.filter(|note| !note.is_empty()).cloned()).join("; ");
            } else if let Some(slip) = asked.filter_map(|name| misspelt.get(name)).next() {
                (answer.verdict, answer.note) = (Verdict::Wrong, slip.clone());
            }
        }
        Paper { answers, error: error.or_else(|| misspelt.into_values().next()), missing, key_fault }
    }

    /// What to say of each name that has no value, where the script has given one to a name much like it.
    fn misspelt(&self, session: &Session) -> BTreeMap<&str, String> {
        let set = session.globals().filter(|(_, binding)| !matches!(binding, Binding::Unset));
        let set = BTreeSet::from_iter(set.map(|(global, _)| &*global.declaration.name));
        let slip = |name: &str| {
            let written = closest(name, set.iter().copied().filter(|own| !self.asked.contains_key(*own)))?;
            Some(format!("the answer must be named `{name}`, and not `{}`", clipped(written, 60)))
        };
        let declared = BTreeSet::from_iter(
            session.globals().filter(|(it, _)| it.gap.is_none()).map(|(it, _)| &*it.declaration.name),
        );
        self.asked
            .keys()
            .filter(|name| !declared.contains(name.as_str()))
            .filter_map(|name| Some((&**name, slip(name)?)))
            .collect()
    }

    /// The paper of a script with nothing in it, which shows the questions and any fault of the key itself.
    pub fn try_out(&self, examiner: &dyn Examiner) -> Result<Paper> {
        let blank = self.mark(b"", examiner);
        check_key([("an empty script", &blank)])?;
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

/// Fails if the key could not judge one of these papers, each with its file. The class then gets no marks.
pub fn check_key<'p>(papers: impl IntoIterator<Item = (&'p str, &'p Paper)>) -> Result<()> {
    match papers.into_iter().find_map(|(file, paper)| Some((file, paper.key_fault.as_ref()?))) {
        Some((file, [fault, hint])) => {
            Err(error(fault).hint(hint).note(format!("this came up for {}; no marks are given", clipped(file, 200))))
        }
        None => Ok(()),
    }
}

/// Runs as much of the text as can be run, and blanks out and gives the statements that could not even start.
fn run(session: &mut Session, room: &Room, name: &str, text: &mut String) -> Vec<salvage::Loss> {
    room.restart_clock();
    let mut losses = room.give_up(name == KEY, text);
    let (entry, more) = salvage::check(session, name, text, room);
    more.iter().for_each(|(_, failure)| room.note_error(failure, &session.sources));
    losses.extend(more);
    match session.sources.latest_base() {
        base if name == KEY => room.state().key_base = Some(base),
        base => room.state().script_base = base,
    }
    entry.iter().flat_map(|entry| &entry.warnings).for_each(|found| room.warn(found, &session.sources));
    if let Err(failure) = entry.and_then(|entry| session.run_with(entry, 1, room, OnError::GoOn)) {
        room.note_error(&failure, &session.sources);
    }
    losses
}
