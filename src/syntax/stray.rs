//! Signs from other languages and from word processors, and the tokens that they were meant to be.

use super::ast::Comparison;
use super::rollers;
use super::token::{Token, leading_word};
use crate::diagnostic::{Diagnostic, clipped, error};

/// A mistake, with the tokens to parse in its place so that it causes no second report.
pub struct Stray {
    pub length: usize,
    pub meant: &'static [Token],
    pub error: Diagnostic,
}

/// What was typed, the token that was meant, and its spelling.
const RESPELLINGS: &[(&str, &[Token], &str)] = &[
    ("&&", &[Token::And], "and"),
    ("&", &[Token::And], "and"),
    ("||", &[Token::Or], "or"),
    ("**", &[Token::Caret], "^"),
    ("===", &[Token::Compare(Comparison::Equal)], "=="),
    ("!==", &[Token::Compare(Comparison::NotEqual)], "!="),
    ("<>", &[Token::Compare(Comparison::NotEqual)], "!="),
    ("~=", &[Token::Compare(Comparison::NotEqual)], "!="),
    ("≠", &[Token::Compare(Comparison::NotEqual)], "!="),
    ("=<", &[Token::Compare(Comparison::AtMost)], "<="),
    ("≤", &[Token::Compare(Comparison::AtMost)], "<="),
    ("≥", &[Token::Compare(Comparison::AtLeast)], ">="),
    ("−", &[Token::Minus], "-"),
    ("–", &[Token::Minus], "-"),
    ("—", &[Token::Minus], "-"),
    ("×", &[Token::Star], "*"),
    ("·", &[Token::Star], "*"),
    ("÷", &[Token::Slash], "/"),
    ("…", &[Token::DotDot], ".."),
    ("...", &[Token::DotDot], ".."),
    ("..=", &[Token::DotDot], ".."),
    ("->", &[Token::Arrow], "=>"),
    (":=", &[Token::Assign], "="),
    ("²", &[Token::Caret, Token::Invalid], "^2"),
    ("³", &[Token::Caret, Token::Invalid], "^3"),
    ("，", &[Token::Comma], ","),
];

const INCREMENT: &[Token] = &[Token::PlusAssign, Token::Invalid];

/// The mistake that `rest` starts with, if any. `previous` is the token before it in the same statement.
pub fn find(rest: &str, previous: Option<(Token, &str)>) -> Option<Stray> {
    let first = rest.chars().next()?;
    if first.is_ascii_alphanumeric() || " \n()[]{},\"".contains(first) {
        return None;
    }
    let stray = |length, meant, error| Some(Stray { length, meant, error });
    let follows_value = previous.is_some_and(|(token, _)| token.ends_value());
    if let Some((typed, meant, spelling)) = RESPELLINGS.iter().find(|(typed, ..)| rest.starts_with(typed)) {
        let mistake = error(format!("`{typed}` is not part of this language"));
        return stray(typed.len(), meant, mistake.hint(format!("write `{spelling}` instead")));
    }
    let line = || rest.split('\n').next().unwrap_or(rest);
    if "/!@".contains(first) && !follows_value
        || rest.starts_with("?{") && previous.is_some_and(|(token, _)| matches!(token, Token::Plus | Token::Minus))
    {
        // No command or name is longer, and a line may be very long.
        let start = &rest[..rest.floor_char_boundary(200)];
        if let Some((length, mistake)) = rollers::chat(start.lines().next().unwrap_or(start), previous.is_none()) {
            return stray(length, &[Token::Invalid], mistake);
        }
    }
    let name = previous.filter(|(token, _)| *token == Token::Name).map_or("x", |(_, text)| text);
    let second = rest[first.len_utf8()..].chars().next();
    match (first, second) {
        ('+', Some('+')) | ('-', Some('-')) if first == '+' || ends_here(&rest[2..]) => stray(
            2,
            if follows_value && ends_here(&rest[2..]) { INCREMENT } else { &[] },
            error(format!("there is no `{first}{first}`")).hint(format!("write `{name} {first}= 1`")),
        ),
        ('%' | '^', Some('=')) => stray(
            2,
            &[Token::Assign],
            error(format!("there is no `{first}=`")).hint(format!("write it out: `{name} = {name} {first} …`")),
        ),
        ('/', Some('/')) if !follows_value => stray(line().len(), &[], comment("//")),
        ('/', Some('*')) => stray(rest.find("*/").map_or_else(|| line().len(), |end| end + 2), &[], comment("/*")),
        ('!', second) if second != Some('=') && follows_value => stray(
            1,
            &[],
            error("this `!` does not belong to any dice")
                .hint("for a factorial write `factorial(5)`; for exploding dice leave no space: `d6!`"),
        ),
        ('!', second) if second != Some('=') => {
            stray(1, &[Token::Not], error("`!` does not mean \"not\" here").hint("write `not` instead"))
        }
        ('\'' | '`' | '“' | '”' | '„' | '‘' | '’' | '«', _) => Some(quoted(line(), first)),
        ('.', Some('0'..='9')) if !follows_value => {
            let digits = leading_word(&rest[1..]);
            let mistake = error("a decimal needs a digit before its point");
            stray(1 + digits.len(), &[Token::Invalid], mistake.hint(format!("write `0.{}`", clipped(digits, 20))))
        }
        ('£' | '€' | '¥', Some('0'..='9')) => {
            stray(first.len_utf8(), &[], error("money is written with `$`").hint("write `$10`, whatever the currency"))
        }
        _ => None,
    }
}

fn ends_here(rest: &str) -> bool {
    rest.trim_start_matches([' ', '\t']).chars().next().is_none_or(|next| "\n;})#".contains(next))
}

fn comment(sign: &str) -> Diagnostic {
    error(format!("`{sign}` does not start a comment"))
        .hint("a comment starts with `#` and runs to the end of the line")
}

fn quoted(line: &str, open: char) -> Stray {
    let inside = &line[open.len_utf8()..];
    let closers = match open {
        '\'' => "'",
        '`' => "`",
        '‘' | '’' => "’'",
        _ => "”“\"»",
    };
    let close = inside.char_indices().find(|&(_, character)| closers.contains(character));
    let (words, closer_length) = close.map_or(("", 0), |(at, closer)| (&inside[..at], closer.len_utf8()));
    let message = if open.is_ascii() {
        "text goes in double quotes"
    } else {
        "these are curly quotes, as a word processor makes them"
    };
    Stray {
        length: open.len_utf8() + words.len() + closer_length,
        meant: &[Token::Invalid],
        error: error(message).hint(format!("use straight double quotes: \"{}\"", clipped(words, 40))),
    }
}

/// A character that starts no token and is no known slip.
pub fn unknown(character: char) -> Diagnostic {
    let shown = if character.is_control() || character.escape_debug().len() > 2 {
        format!("the invisible character U+{:04X}", character as u32)
    } else {
        format!("`{character}`")
    };
    let hint = match character {
        '$' => "money needs a number straight after the sign, as in `$10`",
        '\\' => "a line goes on by itself when it ends in an operator or a comma; a comment starts with `#`",
        '@' => "to pick from a list write `xs[1]`; to sum n dice write `(n)d6`",
        '√' => "write `sqrt(x)`",
        _ => "delete it, or put it inside quotes if it is text",
    };
    error(format!("{shown} has no meaning here")).hint(hint)
}
