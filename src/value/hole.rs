//! The format of a hole in a text: the `>8.2%` of `"{p:>8.2%}"`.

use super::number::NumberStyle;
use super::{Kind, Value, format};
use crate::diagnostic::{Result, clipped, error, grouped};
use dashu_ratio::RBig;
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HoleFormat {
    fill: Option<char>,
    align: Option<char>,
    always_signed: bool,
    zero_padded: bool,
    width: usize,
    grouped: bool,
    places: Option<usize>,
    /// `f`, `%`, `e` or `d`.
    notation: Option<char>,
}

impl HoleFormat {
    pub fn parse(text: &str) -> Result<HoleFormat> {
        Self::read(text).ok_or_else(|| {
            error(format!("`:{}` is not a format", clipped(text, 20)))
                .hint("`:.3` gives three decimal places, `:.2%` a percentage, and `:>5` pads to five characters")
        })
    }

    fn read(mut rest: &str) -> Option<HoleFormat> {
        const ALIGNS: &str = "<>^";
        let fill = rest.chars().next().filter(|_| rest.chars().nth(1).is_some_and(|second| ALIGNS.contains(second)));
        rest = &rest[fill.map_or(0, char::len_utf8)..];
        let (align, sign, zero) = (take(&mut rest, ALIGNS), take(&mut rest, "+"), take(&mut rest, "0"));
        let width = if rest.starts_with(|c: char| c.is_ascii_digit()) { take_number(&mut rest)? } else { 0 };
        let grouped = take(&mut rest, ",").is_some();
        let places = if take(&mut rest, ".").is_some() { Some(take_number(&mut rest)?) } else { None };
        let notation = take(&mut rest, "f%ed");
        let (always_signed, zero_padded) = (sign.is_some(), zero.is_some());
        rest.is_empty().then_some(HoleFormat {
            fill,
            align,
            always_signed,
            zero_padded,
            width,
            grouped,
            places,
            notation,
        })
    }

    pub fn apply(&self, value: &Value) -> Result<String> {
        let is_numeric = self.places.is_some() || self.notation.is_some() || self.grouped || self.always_signed;
        let text = if is_numeric { self.number(value)? } else { format::printed(value)? };
        if self.width == 0 {
            return Ok(text);
        }
        let missing = self.width.saturating_sub(text.width());
        if self.zero_padded && self.align.is_none() {
            let (sign, digits) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
            return Ok(format!("{sign}{}{digits}", "0".repeat(missing)));
        }
        let before = match self.align.unwrap_or(if value.kind() == Kind::Number { '>' } else { '<' }) {
            '>' => missing,
            '^' => missing / 2,
            _ => 0,
        };
        let fill = self.fill.unwrap_or(' ').to_string();
        Ok(format!("{}{text}{}", fill.repeat(before), fill.repeat(missing - before)))
    }

    fn number(&self, value: &Value) -> Result<String> {
        let number = value.number()?;
        let is_money = number.style() == Some(NumberStyle::Money);
        let ratio = number.into_ratio();
        let in_style = |text: String| if is_money { format::with_dollar(&text) } else { text };
        let mut text = match (self.notation, self.places) {
            (Some('%'), places) => format::fixed(&(&ratio * RBig::from(100)), places.unwrap_or(2)) + "%",
            (Some('e'), places) if !ratio.is_zero() => {
                let (digits, exponent) = format::leading_digits(&ratio, places.unwrap_or(6) + 1);
                let (sign, point) =
                    (if ratio < RBig::ZERO { "-" } else { "" }, if digits.len() > 1 { "." } else { "" });
                in_style(format!("{sign}{}{point}{}e{exponent}", &digits[..1], &digits[1..]))
            }
            (Some('d'), _) => {
                value.to_i64("a number with the format `d`").map(|_| in_style(format::fixed(&ratio, 0)))?
            }
            (None, None) => format::printed(value)?,
            (_, places) => in_style(format::fixed(&ratio, places.unwrap_or(6))),
        };
        if self.grouped {
            let start = text.find(|c: char| c.is_ascii_digit()).unwrap_or(0);
            let end = text[start..].find(|c: char| !c.is_ascii_digit()).map_or(text.len(), |length| start + length);
            text.replace_range(start..end, &grouped(&text[start..end]));
        }
        Ok(if self.always_signed && !text.starts_with('-') { format!("+{text}") } else { text })
    }
}

fn take(rest: &mut &str, choices: &str) -> Option<char> {
    let first = rest.chars().next().filter(|&first| choices.contains(first))?;
    *rest = &rest[1..];
    Some(first)
}

/// Five digits are more than any page is wide.
fn take_number(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    *rest = after;
    digits.parse().ok().filter(|_| digits.len() <= 5)
}
