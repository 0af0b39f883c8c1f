//! The words and numbers that every kind of output shares.

use crate::diagnostic::counted;
use crate::value::distribution::{Distribution, Method};
use crate::value::format::rounded;
use crate::value::number::{Number, NumberStyle, share};
use crate::value::{Kind, Value, format};
use dashu_int::UBig;
use dashu_ratio::RBig;

/// A shown list is cut after this many characters; `print` writes it whole.
const LONGEST_SHOWN: usize = 2_000;
const LONGEST_FRACTION: usize = 1_000;

/// What `print` writes, or the start of it where that is past the limit.
pub fn text(value: &Value) -> String {
    format::printed(value).unwrap_or_else(|_| format::brief(value))
}

/// What `print` writes, with the decimal beside a fraction, and `≈` where it is not exact.
pub fn shown(value: &Value) -> String {
    let text = match value.kind() {
        Kind::List | Kind::Map => format::clipped(value, LONGEST_SHOWN),
        _ => text(value),
    };
    match (value.as_number(), value.as_sequence()) {
        (Some(Number::Real(_)), _) => format!("≈ {text}"),
        (Some(Number::Exact(ratio, style)), _) => {
            let places = format::decimal_places(&ratio);
            let rounded_to = |digits| format::significant(&ratio, digits);
            // More digits, where six would make a fraction look whole.
            let digits = 6.max(ratio.trunc().to_string().len() + 2).min(15);
            let decimal = (digits..=20)
                .map(rounded_to)
                .find(|decimal| decimal.contains(['.', 'e']))
                .unwrap_or_else(|| rounded_to(digits));
            let is_complete = places.is_some_and(|places| places <= 15 && format::fixed(&ratio, places) == decimal);
            let decimal = if style == NumberStyle::Money { format::with_dollar(&decimal) } else { decimal };
            match style {
                NumberStyle::Decimal if places.is_none() => format!("≈ {text}"),
                _ if text.contains('/') && text.len() > LONGEST_FRACTION => {
                    format!(
                        "≈ {decimal} (a fraction of {}, which `print` writes whole)",
                        counted(text.bytes().filter(u8::is_ascii_digit).count(), "digit")
                    )
                }
                _ if text.contains('/') => format!("{text} {} {decimal}", if is_complete { "=" } else { "≈" }),
                _ => text,
            }
        }
        (_, Some(items)) if value.kind() == Kind::List && text.ends_with('…') => {
            format!("{text} ({})", counted(items.len(), "item"))
        }
        _ => text,
    }
}

/// A probability that is not 0 never looks like 0%, nor one that is not 1 like 100%.
pub fn percent(part: &UBig, whole: &UBig) -> String {
    match 100.0 * share(part, whole) {
        _ if part.is_zero() => "0%".into(),
        _ if part == whole => "100%".into(),
        99.995.. => ">99.99%".into(),
        // The nudge sends an exact half up, as `round` does.
        percent @ 0.01.. => format!("{:.2}%", percent + 1e-11),
        percent @ 0.0001.. => format!("{}%", rounded(percent, 2)),
        _ => {
            let (digits, exponent) = format::leading_digits(&RBig::from_parts((part * 100u8).into(), whole.clone()), 2);
            format!("{}.{}e{exponent}%", &digits[..1], &digits[1..])
        }
    }
}

/// A fraction where that is short, and otherwise a decimal.
pub fn chance(ratio: &RBig) -> String {
    if *ratio.denominator() < UBig::from(1_000_000u32) { ratio.to_string() } else { format::significant(ratio, 3) }
}

/// "exact", or "100,000 trials".
pub fn method(distribution: &Distribution) -> String {
    match distribution.method {
        Method::Trials { runs } => counted(runs, "trial"),
        Method::Exact => "exact".into(),
        Method::Cut { .. } if distribution.derived.as_ref().is_some_and(|derived| !derived.head.entries.is_empty()) => {
            "exact".into()
        }
        Method::Rounded | Method::Cut { .. } => "≈ exact".into(),
    }
}

/// What to call each of several distributions: its title, its method, or both, whichever tells them apart.
pub fn names(distributions: &[&Distribution]) -> Vec<String> {
    let is_one_title = distributions.iter().all(|other| other.name == distributions[0].name);
    let is_all_exact = distributions.iter().all(|other| other.kept().is_none());
    let name = |distribution: &&Distribution| match (is_one_title, is_all_exact) {
        (true, _) => method(distribution),
        (false, true) => distribution.name.clone(),
        (false, false) => format!("{} ({})", distribution.name, method(distribution)),
    };
    distributions.iter().map(name).collect()
}

/// The title that several distributions share.
pub fn common_title(distributions: &[&Distribution]) -> Option<String> {
    distributions.iter().all(|other| other.name == distributions[0].name).then(|| distributions[0].name.clone())
}

pub fn distributions(values: &[Value]) -> Vec<&Distribution> {
    values.iter().filter_map(Value::as_distribution).collect()
}
