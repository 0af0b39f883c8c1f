//! Help and completion, from the rows of the built-ins and keywords.

use crate::diagnostic::{Result, clipped, closest, error};
use crate::library::keywords::{self, KEYWORDS};
use crate::library::{self, AREAS, Builtin};
use crate::syntax::token::{Token, is_word_character};
use crate::syntax::{habits, lexer};
use std::collections::BTreeSet;

pub struct Topic {
    pub form: String,
    pub help: String,
    pub example: &'static str,
    /// What the example prints, if that is a line.
    pub gives: &'static str,
}

/// The names that have help, under the title of their area.
pub fn index() -> Vec<(&'static str, Vec<&'static str>)> {
    let words = KEYWORDS.iter().map(|keyword| keyword.names[0]).collect();
    let areas = AREAS.iter().map(|(title, rows)| (*title, rows.iter().map(Builtin::name).collect()));
    [("The language", words)].into_iter().chain(areas).collect()
}

pub fn topic(name: &str) -> Result<Topic> {
    let name = name.trim_end_matches("()");
    let (form, help, example, gives) = match (library::find(name), keywords::find(name)) {
        (Some((row, _)), _) => (row.signatures().join(" or "), row.help.into(), row.example, row.gives),
        (_, Some(row)) => (row.form.into(), row.help.into(), row.example, row.gives),
        _ => {
            let known = library::names().chain(KEYWORDS.iter().flat_map(|keyword| keyword.names.iter().copied()));
            let meant = || closest(name, known).map(|meant| format!("did you mean `{meant}`?"));
            let hint = habits::word_hint(name).map(String::from).or_else(meant);
            return Err(error(format!("there is no help for `{}`", clipped(name, 40)))
                .hint(hint.unwrap_or("`dice doc` lists every name".into())));
        }
    };
    Ok(Topic { form, help, example, gives })
}

/// Where the word before `offset` starts, and the names that it could become. `known` are those of earlier entries.
pub fn completions(code: &str, offset: usize, known: &[String]) -> (usize, Vec<String>) {
    let start = code[..offset].trim_end_matches(is_word_character).len();
    let lexed = lexer::lex(code, 0);
    let tokens = || lexed.tokens.iter().zip(&lexed.spans);
    let mut prose =
        tokens().filter(|(token, _)| **token == Token::TextPiece).map(|(_, span)| span).chain(&lexed.comments);
    if prose.any(|span| (span.start as usize + 1..=span.end as usize).contains(&offset)) {
        return (start, Vec::new());
    }
    let own = tokens().filter(|(token, span)| **token == Token::Name && span.start as usize != start);
    let own = own.map(|(_, span)| &code[span.range()]).chain(known.iter().map(String::as_str));
    // The first row is the notation of dice, whose letters are no words.
    let words = KEYWORDS.iter().skip(1).flat_map(|keyword| keyword.names.iter().copied());
    let names = own.chain(library::names()).chain(words).filter(|name| name.starts_with(&code[start..offset]));
    (start, BTreeSet::from_iter(names).into_iter().map(String::from).collect())
}
