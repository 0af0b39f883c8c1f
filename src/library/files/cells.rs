//! What one cell of a file may mean. Never decides between two meanings: its column and its file do.

use crate::value::number::NumberStyle;
use crate::value::{Value, parse};
use dashu_ratio::RBig;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellShape {
    /// No answer, in a column of any kind.
    Missing,
    /// No answer among numbers, though it may be one among words, as `-` and `none` are.
    Dash,
    Truth(bool),
    /// A number, whichever the decimal mark is.
    Whole,
    /// A number by the word of its workbook, written with a point.
    Stored,
    /// A number, but only with this decimal mark.
    Marked(DecimalMark),
    /// A different number under each mark, as `1,250` is.
    Doubtful,
    /// Digits that are no quantity, as `007` is.
    Code,
    Word,
}

impl CellShape {
    pub fn is_number(self) -> bool {
        matches!(self, CellShape::Whole | CellShape::Stored | CellShape::Marked(_) | CellShape::Doubtful)
    }

    pub fn is_filled(self) -> bool {
        !matches!(self, CellShape::Missing | CellShape::Dash)
    }
}

/// As R, pandas, databases and spreadsheets write it. Letter case matters, as Na and Nan are names.
const MISSING: [&str; 11] = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "#N/A", "#NV"];
const DASHES: [&str; 15] =
    ["na", "n/a", "n.a.", "nan", "null", "none", "missing", "k.a.", "n/d", "-", "--", "–", "—", "?", "."];
/// As spreadsheets write them in English, German, French, Spanish, Italian and Dutch.
const TRUE: [&str; 6] = ["true", "wahr", "vrai", "verdadero", "vero", "waar"];
const FALSE: [&str; 5] = ["false", "falsch", "faux", "falso", "onwaar"];

pub fn shape(cell: &str) -> CellShape {
    // Most cells of a large file are as plain as 12 or 1.75.
    match cell.as_bytes().split_at(cell.bytes().take(20).take_while(u8::is_ascii_digit).count()) {
        ([b'1'..=b'9', ..], []) => return CellShape::Whole,
        ([_, ..], [b'.', places @ ..])
            if matches!(places.len(), 1 | 2 | 4..20) && places.iter().all(u8::is_ascii_digit) =>
        {
            return CellShape::Marked(DecimalMark::Point);
        }
        _ => {}
    }
    let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    let Some(numeral) = Numeral::new(cell) else {
        return match () {
            _ if MISSING.contains(&cell) => CellShape::Missing,
            _ if is_one_of(&DASHES) => CellShape::Dash,
            _ if is_one_of(&TRUE) || is_one_of(&FALSE) => CellShape::Truth(is_one_of(&TRUE)),
            _ => CellShape::Word,
        };
    };
    let digits = numeral.digits.as_bytes();
    if matches!(digits, [b'0', _, ..]) && digits.iter().all(u8::is_ascii_digit) && numeral.exponent.is_none() {
        return CellShape::Code;
    }
    match (numeral.parts(DecimalMark::Point), numeral.parts(DecimalMark::Comma)) {
        (None, None) => CellShape::Word,
        (Some(_), None) => CellShape::Marked(DecimalMark::Point),
        (None, Some(_)) => CellShape::Marked(DecimalMark::Comma),
        (point, comma) if point == comma => CellShape::Whole,
        // Where the sign stands first, the decimal mark is a point.
        _ if cell.trim_start_matches(['-', '(']).starts_with(['$', '£']) && cell.contains(',') => {
            CellShape::Marked(DecimalMark::Point)
        }
        _ => CellShape::Doubtful,
    }
}

/// `None` if the cell is no number with this decimal mark.
pub fn number(cell: &str, mark: DecimalMark) -> Option<Value> {
    let numeral = Numeral::new(cell)?;
    let (whole, decimals) = numeral.parts(mark)?;
    let digits = || whole.bytes().chain(decimals.bytes()).filter(u8::is_ascii_digit);
    let places = decimals.len() + if numeral.unit == Some('%') { 2 } else { 0 };
    let small = digits().try_fold(0i64, |so_far, digit| so_far.checked_mul(10)?.checked_add((digit - b'0').into()));
    let ratio = match (small, numeral.exponent) {
        (Some(small), None) if places <= 18 => RBig::from_parts(small.into(), 10u64.pow(places as u32).into()),
        (_, exponent) => {
            let power = i64::from(exponent.unwrap_or(0)) - places as i64;
            parse::number(&format!("{}e{power}", String::from_iter(digits().map(char::from))))
                .ok()?
                .as_number()?
                .into_ratio()
        }
    };
    let style = match numeral.unit {
        Some('$') => NumberStyle::Money,
        _ if ratio.is_int() => NumberStyle::Plain,
        _ => NumberStyle::Decimal,
    };
    Value::exact(if numeral.is_negative { -ratio } else { ratio }, style).ok()
}

/// The sign of a number's currency, or `%`.
pub fn unit(cell: &str) -> Option<char> {
    Numeral::new(cell)?.unit
}

/// A cell taken apart, if it has the outline of a number.
struct Numeral<'c> {
    is_negative: bool,
    unit: Option<char>,
    /// With any marks between them.
    digits: &'c str,
    exponent: Option<i16>,
}

impl<'c> Numeral<'c> {
    fn new(cell: &'c str) -> Option<Self> {
        const UNITS: [char; 5] = ['$', '£', '€', '¥', '%'];
        const SIGNS: [char; 4] = ['-', '−', '–', '+'];
        // Accountants put a loss in parentheses.
        let loss = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let (mut rest, mut sign, mut unit) = (loss.unwrap_or(cell), loss.map(|_| '-'), None);
        while let Some(first) =
            rest.chars().next().filter(|first| !first.is_ascii_digit() && !matches!(first, '.' | ','))
        {
            let slot = if SIGNS.contains(&first) { &mut sign } else { UNITS.contains(&first).then_some(&mut unit)? };
            slot.replace(first).is_none().then_some(())?;
            rest = rest[first.len_utf8()..].trim_start();
        }
        if let Some(bare) = rest.strip_suffix(UNITS).filter(|_| unit.is_none()) {
            (unit, rest) = (rest.chars().next_back(), bare.trim_end());
        }
        let (digits, exponent) = match rest.split_once(['e', 'E']) {
            Some((digits, power)) => (digits, Some(power.parse().ok().filter(|power| (-400..=400).contains(power))?)),
            None => (rest, None),
        };
        let is_negative = sign.is_some_and(|sign| sign != '+');
        (digits.len() <= 400 && digits.bytes().any(|byte| byte.is_ascii_digit())).then_some(Numeral {
            is_negative,
            unit,
            digits,
            exponent,
        })
    }

    /// The whole part, which may be grouped in threes, and the decimals.
    fn parts(&self, mark: DecimalMark) -> Option<(&'c str, &'c str)> {
        let (point, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
        let (whole, decimals) = self.digits.split_once(point).unwrap_or((self.digits, ""));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let is_grouped = || {
            let gap = whole.chars().find(|gap| !gap.is_ascii_digit())?;
            let mut groups = whole.split(gap);
            let first = groups.next().filter(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
            let is_gap = gap == thousands || gap.is_whitespace() || matches!(gap, '\'' | '’');
            first.filter(|_| {
                is_gap && self.exponent.is_none() && groups.all(|group| group.len() == 3 && is_digits(group))
            })
        };
        (is_digits(decimals) && (is_digits(whole) || is_grouped().is_some())).then_some((whole, decimals))
    }
}
