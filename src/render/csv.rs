//! Distributions as the rows of one CSV table. The columns are a promise: see `docs/commands.md`.

use super::printable;
use super::wording::text;
use crate::host::{Chart, Event};
use crate::value::distribution::Method;
use crate::value::number::share;
use crate::value::{Value, format};

pub const HEADER: &str = "name,value,probability,fraction,count,low,high\n";

/// `None` for an event without distributions.
pub fn event(event: &Event) -> Option<String> {
    let values = match event {
        Event::Table(values) | Event::Chart(Chart::Distributions(values)) => &values[..],
        Event::Tree(tree) => tree.result.as_slice(),
        _ => return None,
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for distribution in values.iter().filter_map(Value::as_distribution) {
        for (value, weight) in &distribution.weights.entries {
            let fraction =
                (distribution.method == Method::Exact).then(|| distribution.chance_of(weight).ok()).flatten();
            let simulated =
                distribution.chance_interval(weight).map(|(low, high)| [weight.to_string(), real(low), real(high)]);
            let always =
                [inert(distribution.name.clone()), cell(value), real(share(weight, &distribution.weights.total))];
            let row = always
                .into_iter()
                .chain([fraction.as_ref().map(text).unwrap_or_default()])
                .chain(simulated.unwrap_or_default());
            writer.write_record(row).ok()?;
        }
    }
    String::from_utf8(writer.into_inner().ok()?).ok()
}

fn real(number: f64) -> String {
    serde_json::json!(number).to_string()
}

/// A number is written so that a spreadsheet reads it as one: it would take `1/3` for a date.
fn cell(value: &Value) -> String {
    let Some(number) = value.as_number() else { return inert(text(value)) };
    let is_real = value.is_real();
    let (approximate, ratio) = (number.to_f64(), number.into_ratio());
    match format::decimal_places(&ratio) {
        _ if is_real => real(approximate),
        Some(places) => format::fixed(&ratio, places),
        None => format::significant(&ratio, 17),
    }
}

/// A leading quote stops a spreadsheet from running the text as a formula. Some take full-width signs for plain ones.
pub(super) fn inert(text: String) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || text.starts_with('\t');
    format!("{}{}", if is_formula { "'" } else { "" }, printable(&text))
}
