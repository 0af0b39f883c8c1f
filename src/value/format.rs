//! Values as text: whole for `print`, and cut short for messages. A number prints the way it was written.

use super::number::{Number, NumberStyle};
use super::{Grid, Kind, Object, Value, card};
use crate::diagnostic::Result;
use crate::limits;
use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::{RBig, Relaxed};
use unicode_width::UnicodeWidthStr;

const SIGNIFICANT_DIGITS: usize = 12;

/// What `print` writes.
pub fn printed(value: &Value) -> Result<String> {
    let text = match value.object() {
        Some(Object::Text(text)) => return Ok(text.as_str().into()),
        Some(Object::Grid(grid)) => return grid_lines(grid).map(|lines| lines.join("\n")),
        // Every item takes three characters or more, so this spares the work of finding out.
        Some(&Object::Range { len, .. }) => limits::check_items(len).map(|_| written(value, limits::TEXT_BYTES))?,
        _ => written(value, limits::TEXT_BYTES),
    };
    limits::check_text(text.len())?;
    Ok(text)
}

/// The value on one line, with quotes around text, cut after about `most` characters.
pub fn clipped(value: &Value, most: usize) -> String {
    let text = written(value, 4 * most);
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub fn brief(value: &Value) -> String {
    clipped(value, 40)
}

/// "the number 5", "the text "five"", for messages.
pub fn described(value: &Value) -> String {
    let noun = match value.kind() {
        Kind::None | Kind::Boolean => return format!("`{}`", brief(value)),
        _ if let Some(term) = value.as_term() => return term.noun().into(),
        _ if value.as_formula().is_some() => return "a formula".into(),
        Kind::Hidden | Kind::Density | Kind::Distribution | Kind::Function | Kind::Grid | Kind::Table => {
            return value.kind().name().into();
        }
        Kind::Coins => match value.as_coins().map(|coins| coins.len()) {
            Some(0) => return "an empty run of coins".into(),
            Some(1) => "coin",
            _ => "coins",
        },
        kind => kind.name().trim_start_matches("a "),
    };
    format!("the {noun} {}", brief(value))
}

/// The rows of a grid, as a script writes them, with the columns lined up.
pub fn grid_lines(grid: &Grid) -> Result<Vec<String>> {
    let mut widths = vec![0; grid.columns];
    let mut cells = Vec::new();
    let mut bytes = 0;
    for (index, value) in grid.items.iter().enumerate() {
        let cell = value.as_text().map_or_else(|| written(value, limits::TEXT_BYTES), String::from);
        widths[index % grid.columns] = cell.width().max(widths[index % grid.columns]);
        bytes += cell.len();
        limits::check_text(bytes)?;
        cells.push(cell);
    }
    limits::check_text(widths.iter().map(|width| width + 3).sum::<usize>() * grid.rows().len())?;
    let padded = |(cell, width): (&String, &usize)| format!(" {cell}{} |", " ".repeat(width - cell.width()));
    Ok(cells
        .chunks(grid.columns)
        .map(|row| format!("|{}", row.iter().zip(&widths).map(padded).collect::<String>()))
        .collect())
}

/// Stops soon after `most` bytes.
fn written(value: &Value, most: usize) -> String {
    let mut writer = Writer { text: String::new(), most };
    writer.value(value);
    writer.text
}

struct Writer {
    text: String,
    most: usize,
}

impl Writer {
    fn value(&mut self, value: &Value) {
        match (value, value.object()) {
            (Value::None, _) => self.text += "none",
            (Value::False, _) => self.text += "false",
            (Value::True, _) => self.text += "true",
            (Value::Hidden, _) => self.text += "?",
            (Value::Int(whole), _) => self.text += &whole.to_string(),
            (Value::Card(code), _) => self.text += &card::name(*code),
            (_, Some(Object::Text(text))) => self.quoted(text.as_str()),
            (_, Some(Object::Map(map))) if map.len() == 0 => self.text += "[:]",
            (_, Some(Object::Map(map))) => self.list(map.iter(), |writer, (key, value)| writer.entry(key, value)),
            (_, Some(Object::Grid(grid))) => {
                self.text += &format!("grid({}, {}, ", grid.rows().len(), grid.columns);
                self.list(grid.items.iter(), Writer::value);
                self.text += ")";
            }
            (_, Some(Object::Table(table))) => {
                self.text += "table(";
                self.list(table.names().iter(), Writer::value);
                self.text += ", ";
                self.list(0..table.len(), |writer, row| {
                    writer.list(table.columns().map(|(_, cells)| &cells[row]), Writer::value)
                });
                self.text += ")";
            }
            (_, Some(Object::Term { term, .. })) => self.text += &format!("<{}>", term.noun()),
            (_, Some(Object::Density(_))) => self.text += "<a continuous distribution>",
            (_, Some(Object::Formula(formula))) => self.text += &formula.text(),
            (_, Some(Object::Distribution(distribution))) => {
                self.text += "distribution ";
                self.list(distribution.weights.entries.iter(), |writer, (outcome, weight)| {
                    writer.entry(outcome, &distribution.chance_of(weight).unwrap_or_default());
                });
            }
            _ => match (value.as_number(), value.as_coins(), value.as_sequence()) {
                (Some(number), ..) => self.text += &number_text(&number),
                (_, Some(coins), _) => self.text += &coins.letters(),
                (_, _, Some(items)) => self.list(items.iter(), |writer, item| writer.value(&item)),
                _ => self.text += "<function>",
            },
        }
    }

    fn entry(&mut self, key: &Value, value: &Value) {
        self.value(key);
        self.text += ": ";
        self.value(value);
    }

    fn list<T>(&mut self, items: impl Iterator<Item = T>, write: impl Fn(&mut Writer, T)) {
        self.text += "[";
        for (index, item) in items.enumerate() {
            if self.text.len() > self.most {
                return;
            }
            self.text += if index == 0 { "" } else { ", " };
            write(self, item);
        }
        self.text += "]";
    }

    fn quoted(&mut self, text: &str) {
        self.text.push('"');
        for character in text.chars().take(self.most) {
            match character {
                '\n' => self.text += "\\n",
                '\t' => self.text += "\\t",
                '"' | '\\' | '{' => self.text.extend(['\\', character]),
                _ => self.text.push(character),
            }
        }
        self.text.push('"');
    }
}

fn number_text(number: &Number) -> String {
    let Number::Exact(ratio, style) = number else { return real_text(number.to_f64()) };
    match (style, decimal_places(ratio)) {
        (NumberStyle::Plain, _) => ratio.to_string(),
        (NumberStyle::Decimal, Some(places)) => fixed(ratio, places),
        (NumberStyle::Decimal, None) => significant(ratio, SIGNIFICANT_DIGITS),
        (NumberStyle::Money, Some(1 | 2)) => with_dollar(&fixed(ratio, 2)),
        (NumberStyle::Money, _) => with_dollar(&ratio.to_string()),
    }
}

pub fn with_dollar(number: &str) -> String {
    number.strip_prefix('-').map_or_else(|| format!("${number}"), |amount| format!("-${amount}"))
}

pub fn rounded(number: f64, digits: usize) -> String {
    significant(&RBig::try_from(number).unwrap_or_default(), digits)
}

pub fn real_text(real: f64) -> String {
    rounded(real, SIGNIFICANT_DIGITS)
}

/// How many places the ratio takes as a decimal, if it ends.
pub fn decimal_places(ratio: &RBig) -> Option<usize> {
    let twos = ratio.denominator().trailing_zeros().unwrap_or(0);
    let odd = ratio.denominator() >> twos;
    let fives = ((odd.bit_len() - 1) as f64 / libm::log2(5.0)).ceil() as usize;
    (&odd % 5u8 == 0 && UBig::from(5u8).pow(fives) == odd || odd.is_one()).then_some(twos.max(fives))
}

/// `ratio × 10^places`, rounded half away from zero.
pub fn scaled(ratio: &RBig, places: isize) -> IBig {
    let scale = UBig::from(10u8).pow(places.unsigned_abs());
    let (top, bottom) = (ratio.numerator(), ratio.denominator());
    let (top, bottom) = if places < 0 { (top.clone(), bottom * scale) } else { (top * scale, bottom.clone()) };
    Relaxed::from_parts(top, bottom).round()
}

pub fn fixed(ratio: &RBig, places: usize) -> String {
    let rounded = scaled(ratio, places as isize);
    let digits = (&rounded).unsigned_abs().to_string();
    let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
    let (whole, decimals) = digits.split_at(digits.len() - places);
    format!("{}{whole}{}{decimals}", if rounded < IBig::ZERO { "-" } else { "" }, if places > 0 { "." } else { "" })
}

/// The first `count` digits of a ratio that is not zero, and the power of ten of the first.
pub fn leading_digits(ratio: &RBig, count: usize) -> (String, isize) {
    let log2 = ratio.numerator().bit_len() as f64 - ratio.denominator().bit_len() as f64;
    let mut exponent = ((log2 - 2.0) * std::f64::consts::LOG10_2).floor() as isize;
    loop {
        let digits = scaled(ratio, count as isize - 1 - exponent).unsigned_abs().to_string();
        if digits.len() <= count {
            return (digits, exponent);
        }
        exponent += 1;
    }
}

/// Rounded to `count` significant digits, without trailing zeros.
pub fn significant(ratio: &RBig, count: usize) -> String {
    if ratio.is_zero() {
        return "0".into();
    }
    let (digits, exponent) = leading_digits(ratio, count);
    let digits = digits.trim_end_matches('0');
    let sign = if *ratio.numerator() < IBig::ZERO { "-" } else { "" };
    let pointed = |whole: usize| match digits.split_at_checked(whole) {
        Some((whole, decimals)) if !decimals.is_empty() => format!("{whole}.{decimals}"),
        _ => format!("{digits:0<whole$}"),
    };
    match exponent {
        -6..0 => format!("{sign}0.{}{digits}", "0".repeat(-exponent as usize - 1)),
        0..15 => format!("{sign}{}", pointed(exponent as usize + 1)),
        _ => format!("{sign}{}e{exponent}", pointed(1)),
    }
}
