//! Reads values as people type them. Refuses what could be read in two ways.

use super::number::NumberStyle;
use super::{Value, coins};
use crate::diagnostic::{Diagnostic, Result, clipped, error};
use crate::limits;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

/// A number, money, coins or `?`.
pub fn value(text: &str) -> Result<Value> {
    let text = text.trim_matches(is_blank);
    if text == "?" {
        return Ok(Value::Hidden);
    }
    if text.starts_with(['H', 'T', 'h', 't'])
        && let Some(coins) = coins::parse(&text.to_ascii_uppercase())
    {
        limits::check_items(text.len() as u64)?;
        return Ok(coins);
    }
    number(text)
}

pub fn number(text: &str) -> Result<Value> {
    let text = text.trim_matches(is_blank);
    if let Ok(whole) = text.parse() {
        return Ok(Value::Int(whole));
    }
    let (minus_first, rest) = sign(text);
    let amount = rest.strip_prefix('$').or_else(|| rest.strip_suffix('$'));
    let (minus_second, rest) = amount.map_or((false, rest), |amount| sign(amount.trim_matches(is_blank)));
    let percentage = rest.strip_suffix('%').filter(|_| amount.is_none());
    let rest = percentage.unwrap_or(rest).trim_end_matches(is_blank);
    let (top, bottom) = rest.split_once('/').map_or((rest, None), |(top, bottom)| (top, Some(bottom)));
    let unreadable = |cause: Option<Diagnostic>| cause.unwrap_or_else(|| not_a_number(text));
    let (mut ratio, style) = unsigned(top.trim_end_matches(is_blank), text).map_err(unreadable)?;
    if let Some(bottom) = bottom {
        let (bottom, _) = unsigned(bottom.trim_start_matches(is_blank), text).map_err(unreadable)?;
        if bottom.is_zero() || top.trim().contains(is_blank) {
            return Err(not_a_number(text));
        }
        ratio /= bottom;
    }
    if minus_first && minus_second {
        return Err(not_a_number(text));
    }
    let ratio = if minus_first || minus_second { -ratio } else { ratio };
    match (amount, percentage) {
        (Some(_), _) => Value::exact(ratio, NumberStyle::Money),
        (_, Some(_)) => Value::exact(ratio / RBig::from(100), NumberStyle::Decimal),
        _ => Value::exact(ratio, style),
    }
}

/// A number as a script writes it, which the lexer has checked.
pub fn literal(text: &str) -> Result<Value> {
    number(&text.replace('_', ""))
}

/// What a text such as `96 cm` or `9:41` measures, in a unit of its own.
pub struct Quantity {
    /// A date such as `03/04/2026` has none that can be told.
    pub size: Option<f64>,
    pub unit: String,
}

pub fn quantity(text: &str) -> Option<Quantity> {
    const MONTHS: &str = "january february march april may june july august september october november december";
    if text.len() > 60 || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let text = text.trim().to_lowercase();
    let parts =
        |text: &str, signs: &[char]| text.split(signs).map(|part| part.parse().ok()).collect::<Option<Vec<f64>>>();
    let sized = |size, unit: &str| Some(Quantity { size, unit: unit.into() });
    let is_month = |word: &str| word.len() > 2 && MONTHS.split(' ').any(|month| month == word || month[..3] == *word);
    let digits = text.trim_end_matches(|sign: char| !sign.is_ascii_digit());
    let (amount, unit) = (digits.trim_start_matches(['£', '€', '¥']), text[digits.len()..].trim());
    let date = parts(text.split(' ').next()?, &['/', '.', '-']).unwrap_or_default();
    match (&date[..], parts(amount, &[':']).as_deref()) {
        _ if let Ok(plain) = number(&text) => sized(plain.as_f64(), ""),
        (&[year @ 1000.0..3000.0, month, day], _) => sized(Some(400.0 * year + 32.0 * month + day), "date"),
        (&[1.0..=31.0, 1.0..=31.0, 13.0..3000.0], _) => sized(None, "date"),
        _ if text.split([' ', '-', ',']).any(is_month) => sized(None, "date"),
        (_, Some(&[hour, minute])) if matches!(unit, "am" | "pm") => {
            sized(Some(60.0 * (hour % 12.0 + if unit == "pm" { 12.0 } else { 0.0 }) + minute), ":pm")
        }
        (_, Some(clock @ [_, _, ..])) => {
            sized(Some(clock.iter().fold(0.0, |total, part| 60.0 * total + part)), &(":".repeat(clock.len()) + unit))
        }
        _ => sized(Some(number(amount).or_else(|_| number(&amount.replace(',', "."))).ok()?.as_f64()?), unit),
    }
}

impl Quantity {
    /// Whether it is known to be no mere label, as the class `7b` is.
    pub fn is_measure(&self) -> bool {
        const UNITS: &str = "mm cm km mg kg ml lb lbs oz ft in sec min mins hr hrs seconds minutes hour hours day days \
            week weeks month months year years metres meters miles date";
        self.unit.starts_with(':') || UNITS.split(' ').any(|unit| unit == self.unit)
    }
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}')
}

fn sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '−', '–']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// `Err(None)` is text that is no number at all.
fn unsigned(text: &str, whole_text: &str) -> Result<(RBig, NumberStyle), Option<Diagnostic>> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_separator = |character: char| matches!(character, ',' | '_' | '\'') || is_blank(character);
    let groups: Vec<&str> = whole.split(is_separator).collect();
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_well_grouped = groups.len() == 1
        || (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3)
            && (!whole.contains(',') || !whole.contains(is_blank));
    let digits = groups.concat() + decimals;
    if !is_well_grouped || !is_digits(&digits) || digits.is_empty() {
        let is_numeric = mantissa.chars().all(|c| c.is_ascii_digit() || c == '.' || is_separator(c));
        let has_comma_between_digits = is_numeric && mantissa.trim_matches(',').contains(',');
        return Err(has_comma_between_digits.then(|| ambiguous_comma(whole_text)));
    }
    let exponent_digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    let exponent: f64 = exponent.parse().ok().filter(|_| is_digits(exponent_digits)).ok_or(None)?;
    let shift = exponent - decimals.len() as f64;
    limits::check_bits((digits.len() as f64 - 1.0 + shift.max(0.0)).max(-shift) * std::f64::consts::LOG2_10)?;
    let (digits, scale) = (digits.parse::<IBig>().map_err(|_| None)?, UBig::from(10u8).pow(shift.abs() as usize));
    let ratio = if shift < 0.0 { RBig::from_parts(digits, scale) } else { RBig::from(digits * scale) };
    Ok((ratio, if mantissa.contains('.') || exponent < 0.0 { NumberStyle::Decimal } else { NumberStyle::Plain }))
}

fn ambiguous_comma(text: &str) -> Diagnostic {
    error(format!(
        "\"{}\" is ambiguous: its comma could be a decimal comma, or could separate two numbers",
        clipped(text, 40)
    ))
    .hint("write a decimal with a point, as in 1.5; a comma may only group thousands, as in 1,500")
}

fn not_a_number(text: &str) -> Diagnostic {
    let message = match text {
        "" => "an empty text is not a number".into(),
        _ => format!("\"{}\" is not a number, money, coins or `?`", clipped(text, 40)),
    };
    error(message).hint("`parse(text, none)` gives `none` instead of stopping")
}
