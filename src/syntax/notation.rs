//! Splits dice notation into tokens. One pattern could not: `d6!=3` is no explosion, and `d(6)kh1` is no call.

use super::ast::{Comparison, Modifier};
use super::token::{Token, is_word_character, leading_word};
use super::{habits, rollers};
use crate::diagnostic::{Diagnostic, clipped, error};
use logos::Logos;
use std::ops::Range;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[rustfmt::skip]
enum Fragment {
    #[regex("[0-9]+(_[0-9]+)*")] Number,
    #[token("(")] Open,
    #[token("%")] Percent,
    #[regex("[fF]")] Fudge,
    #[regex("(?i)kh?")] KeepHighest,
    #[regex("(?i)kl")] KeepLowest,
    #[regex("(?i)dh")] DropHighest,
    #[regex("(?i)dl")] DropLowest,
    #[regex("(?i)ro")] RerollOnce,
    #[regex("(?i)rr")] Reroll,
    #[regex("(?i)r")] AmbiguousReroll,
    #[regex("(?i)min")] Min,
    #[regex("(?i)max")] Max,
    #[regex("(?i)cs")] CountSuccesses,
    #[token("!")] Bang,
    #[regex("==?", |_| Comparison::Equal)]
    #[token("<", |_| Comparison::Less)]
    #[token("<=", |_| Comparison::AtMost)]
    #[token(">", |_| Comparison::Greater)]
    #[token(">=", |_| Comparison::AtLeast)]
    Compare(Comparison),
}

pub enum Scan {
    /// The tokens up to the end of the notation, or up to a `(` whose expression the main lexer reads.
    Tokens(Vec<(Token, Range<usize>)>),
    /// A word such as `d20_bonus`, which only starts like dice.
    Name,
    /// The mistake, and where it ends.
    Mistake(Diagnostic, usize),
}

/// Reads from the `d` at `start`.
pub fn from_d(text: &str, start: usize, counted: bool) -> Scan {
    let mut scanner = Scanner { text, at: start, tokens: Vec::new() };
    scanner.take(if counted { Token::CountedD } else { Token::D }, 1);
    let outcome = match scanner.peek() {
        Some((Fragment::Percent, _)) if !counted && is_remainder(&text[start + 2..]) => return Scan::Name,
        Some((Fragment::Percent, length)) => scanner.take(Token::Percentile, length).modifiers(),
        Some((Fragment::Fudge, length)) if counted || text[start..].starts_with("dF") => {
            scanner.take(Token::Fudge, length).modifiers()
        }
        _ if scanner.number() => scanner.modifiers(),
        _ => Err(None),
    };
    let word_end = start + leading_word(&text[start..]).len();
    match outcome {
        Err(None) if !counted && scanner.at <= word_end => Scan::Name,
        outcome => scanner.finish(outcome, start),
    }
}

/// Reads on from the `)` of an argument, which ends just before `start`.
pub fn after_argument(text: &str, start: usize) -> Scan {
    let mut scanner = Scanner { text, at: start, tokens: Vec::new() };
    let outcome = scanner.modifiers();
    scanner.finish(outcome, start)
}

/// Whether `d%` followed by this is a variable `d` and a remainder, as in `d%2`.
fn is_remainder(rest: &str) -> bool {
    let word = leading_word(rest);
    let is_modifier = word.len() >= 2 && matches!(after_argument(rest, 0), Scan::Tokens(_));
    rest.starts_with('(') || !(word.is_empty() || is_modifier)
}

/// `Err(None)` is text that is not notation at all.
type Outcome = Result<(), Option<Diagnostic>>;

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    tokens: Vec<(Token, Range<usize>)>,
}

impl Scanner<'_> {
    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<(Fragment, usize)> {
        let mut lexer = Fragment::lexer(self.rest());
        Some((lexer.next()?.ok()?, lexer.span().len()))
    }

    fn take(&mut self, token: Token, length: usize) -> &mut Self {
        self.tokens.push((token, self.at..self.at + length));
        self.at += length;
        self
    }

    fn number(&mut self) -> bool {
        match self.peek() {
            Some((Fragment::Number, length)) => self.take(Token::DiceNumber, length),
            Some((Fragment::Open, length)) => self.take(Token::OpenDiceArgument, length),
            _ => return false,
        };
        true
    }

    fn modifiers(&mut self) -> Outcome {
        while !matches!(self.tokens.last(), Some((Token::OpenDiceArgument, _))) {
            let Some((piece, length)) = self.peek() else { return self.end() };
            match piece {
                Fragment::KeepHighest => self.selection(Modifier::KeepHighest, length),
                Fragment::KeepLowest => self.selection(Modifier::KeepLowest, length),
                Fragment::DropHighest => self.selection(Modifier::DropHighest, length),
                Fragment::DropLowest => self.selection(Modifier::DropLowest, length),
                Fragment::Min | Fragment::Max => {
                    let modifier = if piece == Fragment::Min { Modifier::Min } else { Modifier::Max };
                    if !self.take(Token::Modifier(modifier), length).number() {
                        return Err(None);
                    }
                }
                Fragment::RerollOnce => self.condition(Modifier::RerollOnce, length)?,
                Fragment::Reroll => self.condition(Modifier::Reroll, length)?,
                Fragment::CountSuccesses => self.condition(Modifier::CountSuccesses, length)?,
                Fragment::AmbiguousReroll => return Err(self.ambiguous_reroll()),
                Fragment::Bang if !explodes(self.rest()) => return Ok(()),
                Fragment::Bang if explodes(&self.rest()[1..]) => self.condition(Modifier::Compound, 2)?,
                Fragment::Bang => self.condition(Modifier::Explode, 1)?,
                _ => return self.end(),
            }
        }
        Ok(())
    }

    fn end(&self) -> Outcome {
        if self.rest().starts_with(is_word_character) { Err(None) } else { Ok(()) }
    }

    fn selection(&mut self, modifier: Modifier, length: usize) {
        self.take(Token::Modifier(modifier), length).number();
    }

    fn condition(&mut self, modifier: fn(Comparison) -> Modifier, length: usize) -> Outcome {
        let is_explosion = self.rest().starts_with('!');
        let start = self.at;
        self.at += length;
        let comparison = match self.peek() {
            // `d6!==3` compares the total.
            Some((Fragment::Compare(Comparison::Equal), _)) if is_explosion => None,
            Some((Fragment::Compare(comparison), length)) => {
                self.at += length;
                Some(comparison)
            }
            _ => None,
        };
        self.tokens.push((Token::Modifier(modifier(comparison.unwrap_or(Comparison::Equal))), start..self.at));
        let written = &self.text[start..self.at];
        match comparison {
            _ if self.number() => Ok(()),
            None if is_explosion => Ok(()),
            None => Err(None),
            Some(comparison) => {
                let name = leading_word(self.rest());
                let target = if name.is_empty() { "target" } else { name };
                let total = format!("to compare the total, leave a space: `d6! {} {target}`", comparison.sign());
                Err(Some(
                    error(format!("`{written}` needs a number straight after it"))
                        .hint(format!("write `{written}5`, or put anything else in parentheses: `{written}({target})`"))
                        .maybe_hint(is_explosion.then_some(total)),
                ))
            }
        }
    }

    fn ambiguous_reroll(&mut self) -> Option<Diagnostic> {
        let after = &self.rest()[1..];
        let length = after.find(|c: char| !(c.is_ascii_digit() || "<>=".contains(c))).unwrap_or(after.len());
        if length == 0 {
            return None;
        }
        let target = &after[..length];
        let mistake = error("`r` could mean two things: some tables reroll once, others again and again")
            .hint(format!("write `ro{target}` to reroll once, or `rr{target}` to reroll until it no longer applies"));
        self.at += 1 + length;
        Some(mistake)
    }

    fn finish(self, outcome: Outcome, start: usize) -> Scan {
        let end = self.at + leading_word(self.rest()).len();
        match outcome {
            Ok(()) => Scan::Tokens(self.tokens),
            Err(Some(mistake)) => Scan::Mistake(mistake, end),
            Err(None) => {
                let count = self.text[..start].trim_end_matches(|c: char| c.is_ascii_digit()).len();
                let end = end + rollers::notation_length(&self.text[end..]);
                let word = clipped(&self.text[count..end], 40);
                let hint = habits::dice_hint(&word).unwrap_or_else(|| habits::DICE_FORMS.into());
                Scan::Mistake(error("this starts like dice notation, but does not end like it").hint(hint), end)
            }
        }
    }
}

/// Whether `text` starts with a `!` that is a modifier: not one that a single `=` follows.
fn explodes(text: &str) -> bool {
    text.starts_with('!') && (!text[1..].starts_with('=') || text[1..].starts_with("=="))
}
