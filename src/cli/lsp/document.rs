//! The answers of `ide` about one open script, in the protocol's terms: lines, and columns in UTF-16.

use super::Documents;
use crate::cli::files;
use crate::diagnostic::{Result, error};
use crate::encoding::with_plain_line_ends;
use crate::eval::Settings;
use crate::ide::{self, Class, Problem, Topic};
use crate::session::{Analysis, Session};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value as Json, json};
use std::cell::{Cell, OnceCell};
use std::fs;
use std::path::MAIN_SEPARATOR;

pub const TOKEN_TYPES: [(Class, &str); 6] = [
    (Class::Keyword, "keyword"),
    (Class::Dice, "type"),
    (Class::Number, "number"),
    (Class::Text, "string"),
    (Class::Builtin, "function"),
    (Class::Comment, "comment"),
];
/// The protocol's numbers for the severities of problems, and for the kinds of completions.
const ERROR: u8 = 1;
const WARNING: u8 = 2;
const FUNCTION: u8 = 3;
const VARIABLE: u8 = 6;
const KEYWORD: u8 = 14;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b':');

#[derive(Default)]
pub struct Document {
    uri: String,
    path: String,
    version: Option<i64>,
    text: String,
    understood: OnceCell<(Vec<Problem>, Analysis)>,
    uses_files: Cell<bool>,
    pub is_published: Cell<bool>,
}

/// The line and the column.
fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    (before.matches('\n').count(), before.rsplit('\n').next().unwrap_or_default().encode_utf16().count())
}

fn range(text: &str, bytes: std::ops::Range<usize>) -> Json {
    let [start, end] = [bytes.start, bytes.end]
        .map(|offset| position(text, offset))
        .map(|(line, column)| json!({"line": line, "character": column}));
    json!({"start": start, "end": end})
}

/// What is on the screen counts, saved or not. A pipe or a device could keep the server waiting.
fn read(path: &str, documents: &Documents) -> Result<Vec<u8>> {
    let real = fs::canonicalize(path).ok();
    match documents.values().find(|open| real.is_some() && fs::canonicalize(&open.path).ok() == real) {
        Some(open) => Ok(open.text.clone().into()),
        None if real.is_some_and(|real| !real.is_file()) => Err(error(format!("\"{path}\" is not a file"))),
        None => files::read(path),
    }
}

fn markdown(Topic { form, help, example, .. }: &Topic) -> Json {
    let code = |code: &str| if code.is_empty() { String::new() } else { format!("```dice\n{code}\n```\n") };
    json!({"kind": "markdown", "value": format!("{}{help}\n{}", code(form), code(example))})
}

impl Document {
    pub fn new(uri: &str, version: Option<i64>, text: &str) -> Document {
        let path = percent_decode_str(uri.trim_start_matches("file:")).decode_utf8_lossy();
        let path = path.strip_prefix(if cfg!(windows) { "///" } else { "//" }).unwrap_or(&path).into();
        // A byte-order mark would be dropped, and every column after it would move. This is a space of its length.
        let text = with_plain_line_ends(text).replace('\u{feff}', "\u{200b}");
        Document { uri: uri.into(), path, version, text, ..Document::default() }
    }

    pub fn forget_other_files(&mut self) {
        if self.uses_files.take() {
            (self.understood, self.is_published) = Default::default();
        }
    }

    pub fn offset(&self, position: &Json) -> usize {
        let [line, character] = ["line", "character"].map(|name| position[name].as_u64().unwrap_or(0));
        let start: usize = self.text.split_inclusive('\n').take(line as usize).map(str::len).sum();
        let mut passed = 0;
        let is_past = |next: char| {
            passed += next.len_utf16();
            next == '\n' || passed > character as usize
        };
        self.text[start..].find(is_past).map_or(self.text.len(), |column| start + column)
    }

    fn understood(&self, documents: &Documents) -> &(Vec<Problem>, Analysis) {
        let read = |path: &str| {
            self.uses_files.set(true);
            read(path, documents)
        };
        let analyze = |text| Session::new(Settings::with_seed(0)).analyze(&self.path, text, &read);
        self.understood.get_or_init(|| {
            let (whole, readable) = (analyze(&self.text), ide::readable_part(&self.text));
            (whole.problems(), if readable.len() == self.text.len() { whole } else { analyze(readable) })
        })
    }

    pub fn problems(&self, documents: &Documents) -> Json {
        let diagnostic = |found: &Problem| {
            let place = range(&self.text, found.place.clone().unwrap_or_default());
            let severity = if found.is_warning { WARNING } else { ERROR };
            let message = [std::slice::from_ref(&found.message), &found.hints].concat().join("\n");
            json!({"range": place, "severity": severity, "source": "dice", "message": message})
        };
        let found = Vec::from_iter(self.understood(documents).0.iter().map(diagnostic));
        json!({"uri": self.uri, "version": self.version, "diagnostics": found})
    }

    pub fn completions(&self, offset: usize, documents: &Documents) -> Option<Json> {
        let own = &self.understood(documents).1.program.global_names;
        let known = Vec::from_iter(own.keys().filter(|name| *name != "_").cloned());
        let item = |name: &String| match ide::topic(name).ok().filter(|_| !own.contains_key(name)) {
            Some(topic) => {
                let is_builtin = crate::library::find(name).is_some();
                let kind = if is_builtin { FUNCTION } else { KEYWORD };
                json!({"label": name, "kind": kind, "documentation": markdown(&topic)})
            }
            None => json!({"label": name, "kind": VARIABLE}),
        };
        Some(ide::completions(&self.text, offset, &known).1.iter().map(item).collect())
    }

    fn topic(&self, offset: usize, documents: &Documents) -> Option<Topic> {
        let analysis = &self.understood(documents).1;
        let own = analysis.definition(&self.text, offset).map(|declared| analysis.topic(declared));
        own.or_else(|| ide::topic(ide::word_at(&self.text, offset)?.1).ok())
    }

    pub fn hover(&self, offset: usize, documents: &Documents) -> Option<Json> {
        Some(json!({"contents": markdown(&self.topic(offset, documents)?)}))
    }

    pub fn signatures(&self, offset: usize, documents: &Documents) -> Option<Json> {
        let (callee, argument) = ide::call_at(&self.text, offset)?;
        let topic = self.topic(callee.start, documents)?;
        let is_call = |form: &&str| form.strip_prefix(&self.text[callee.clone()]).is_some_and(|it| it.starts_with('('));
        let signature = |form: &str| {
            let (mut start, inside) = (form.find('(')? + 1, form.split(['(', ')']).nth(1)?);
            let parameter = |name: &str| {
                let label = [start, start + name.len()].map(|offset| position(form, offset).1);
                start += name.len() + ", ".len();
                json!({"label": label})
            };
            let parameters = Json::from_iter(inside.split_terminator(", ").map(parameter));
            Some(json!({"label": form, "documentation": topic.help, "parameters": parameters}))
        };
        let all = Vec::from_iter(topic.form.split(" or ").filter(is_call).filter_map(signature));
        let fitting = all.iter().position(|form| form["parameters"].get(argument).is_some());
        let active = fitting.or(all.len().checked_sub(1))?;
        Some(json!({"signatures": all, "activeSignature": active, "activeParameter": argument}))
    }

    pub fn definition(&self, offset: usize, documents: &Documents) -> Option<Json> {
        let analysis = &self.understood(documents).1;
        let span = analysis.definition(&self.text, offset)?.span;
        let source = analysis.sources.holding(span);
        let uri = if source.base == 0 {
            self.uri.clone()
        } else {
            let path = crate::session::plain_path(&source.name).to_string_lossy().replace(MAIN_SEPARATOR, "/");
            format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
        };
        let bytes = span.start as usize - source.base..span.end as usize - source.base;
        Some(json!({"uri": uri, "range": range(&source.text, bytes)}))
    }

    /// Five numbers for each piece, whose place counts from the one before.
    pub fn highlights(&self) -> Json {
        let (mut data, mut lines, mut columns) = (Vec::new(), 0, 0);
        for (piece, class) in ide::highlights(&self.text) {
            let (line, column) = position(piece, piece.len());
            if let Some(kind) = TOKEN_TYPES.iter().position(|(own, _)| *own == class) {
                data.extend([std::mem::take(&mut lines), std::mem::take(&mut columns), column, kind, 0]);
            }
            (lines, columns) = (lines + line, if line > 0 { 0 } else { columns } + column);
        }
        json!({"data": data})
    }
}
