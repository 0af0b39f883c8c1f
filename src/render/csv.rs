//! Distributions as the rows of one CSV table, and each table of data as its own. The columns are a promise: see `docs/commands.md`.

use super::printable;
use super::wording::text;
use crate::host::Event;
use crate::value::number::share;
use crate::value::table::Table;
use crate::value::{Value, format};

const HEADER: &str = "name,value,probability,fraction,count,low,high\n";

/// Knows which header the rows so far stand under. An empty line parts one table from the next.
#[derive(Default)]
pub struct Sheet {
    is_begun: bool,
    has_distributions: bool,
}

impl Sheet {
    /// `None` for an event with neither distributions nor a table.
    pub fn event(&mut self, event: &Event) -> Option<String> {
        let (rows, is_table) = match (event.rows(), event.distributions()) {
            (Some(rows), _) => (table(rows)?, true),
            (None, []) => return None,
            (None, values) if self.has_distributions => return distributions(values),
            (None, values) => (HEADER.to_owned() + &distributions(values)?, false),
        };
        self.has_distributions = !is_table;
        Some(if std::mem::replace(&mut self.is_begun, true) { format!("\n{rows}") } else { marked(rows) })
    }

    /// With nothing else to write, there is still a header.
    pub fn end(&mut self) -> &'static str {
        self.has_distributions |= !self.is_begun;
        if std::mem::replace(&mut self.is_begun, true) { "" } else { HEADER }
    }
}

fn table(table: &Table) -> Option<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(table.columns().map(|(name, _)| inert(name.into()))).ok()?;
    for row in 0..table.len() {
        let written =
            |(_, cells): (_, &[Value])| if cells[row] == Value::None { String::new() } else { cell(&cells[row]) };
        writer.write_record(table.columns().map(written)).ok()?;
    }
    String::from_utf8(writer.into_inner().ok()?).ok()
}

fn distributions(values: &[Value]) -> Option<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for distribution in values.iter().filter_map(Value::as_distribution) {
        for (value, weight) in &distribution.weights.entries {
            let fraction = distribution.fraction_of(value, weight);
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
/// One that splits on semicolons or tabs heeds no quotes inside its cells, so each part is made safe.
pub(super) fn inert(text: String) -> String {
    let part = |part: &str| {
        let start = part.trim_start_matches(|sign: char| sign.is_whitespace() || sign == '"');
        format!("{}{part}", if start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) { "'" } else { "" })
    };
    let parts: String = printable(&text).split_inclusive([';', '\t', '\n']).map(part).collect();
    if parts.starts_with('\t') { format!("'{parts}") } else { parts }
}

/// The start of a file. Excel takes it for UTF-8 only by a byte-order mark, which plain ASCII can do without.
pub(super) fn marked(text: String) -> String {
    if text.is_ascii() { text } else { format!("\u{feff}{text}") }
}
