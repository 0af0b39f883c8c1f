//! Help and completion, from the rows of the built-ins and keywords.

use crate::diagnostic::{Result, clipped, closest, error};
use crate::library::keywords::{self, KEYWORDS};
use crate::library::{self, AREAS, Builtin};
use crate::syntax::token::{Token, is_word_character};
use crate::syntax::{habits, lexer};
use std::collections::BTreeSet;
use std::ops::Range;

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
    let called = call_at(code, start).and_then(|(name, _)| library::find(&code[name]));
    let options = called.into_iter().flat_map(|(builtin, _)| builtin.options);
    let options = options.filter(|it| it.name.starts_with(&code[start..offset])).map(|it| format!("{}:", it.name));
    (start, options.chain(BTreeSet::from_iter(names).into_iter().map(String::from)).collect())
}

/// The place of the name in whose own brackets `offset` lies, and how many arguments come before it.
pub fn call_at(code: &str, offset: usize) -> Option<(Range<usize>, usize)> {
    let lexed = lexer::lex(code, 0);
    let before = &lexed.tokens[..lexed.spans.partition_point(|span| (span.start as usize) < offset)];
    let (mut depth, mut commas) = (0, 0);
    let open = before.iter().rposition(|token| {
        depth += token.closes() as i32 - token.opens() as i32;
        commas += (depth == 0 && *token == Token::Comma) as usize;
        depth < 0
    })?;
    let (name, is_method) = (open.checked_sub(1)?, open > 1 && before[open - 2] == Token::Dot);
    (before[open] == Token::OpenParen).then(|| (lexed.spans[name].range(), commas + is_method as usize))
}

/// The place of the word or notation at `offset`, and the name of its topic. A word of the script's own has none.
pub fn word_at(code: &str, offset: usize) -> Option<(Range<usize>, &str)> {
    let lexed = lexer::lex(code, 0);
    let at = lexed.spans.iter().position(|span| span.range().contains(&offset))?;
    let word = &code[lexed.spans[at].range()];
    let mut pairs = lexed.tokens.iter().zip(lexed.spans.iter().skip(1));
    let is_declared = |(token, next): (&Token, &crate::diagnostic::Span)| {
        matches!(token, Token::Let | Token::Fn | Token::Die | Token::For) && &code[next.range()] == word
    };
    let name = match lexed.tokens[at] {
        Token::Name if library::find(word).is_some() && !pairs.any(is_declared) => word,
        Token::Coins => "H",
        token if token.is_dice() => "dice",
        token if token.is_keyword() => word,
        _ => return None,
    };
    Some((lexed.spans[at].range(), name))
}
