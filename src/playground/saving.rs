//! What the page offers as files. Each is made from what was shown, and never by running anything again.

use super::{number, text};
use crate::diagnostic::Result;
use crate::host::{Chart, ChartKind, Event, Mark};
use crate::render::csv;
use crate::render::html::{self, Page};
use crate::value::table::{Look, Table, told_apart};
use crate::value::{Value, format};
use dashu_base::BitTest;
use serde_json::Value as Json;

/// Every figure's table is written as it is shown, so a larger one would hold up each run.
const MOST_TABLE_BYTES: u64 = 10_000_000;

/// A figure's data as CSV, or `Err` if that would be too long. `None` for an event without any.
pub fn table(event: &Event) -> Option<Result<String, ()>> {
    let distributions = event.distributions().iter().filter_map(Value::as_distribution);
    let odds =
        distributions.map(|it| it.weights.entries.len() as u64 * (40 + it.weights.total.bit_len() as u64 * 2 / 3));
    let chart =
        if let (Event::Chart(chart), []) = (event.unwrapped().0, event.distributions()) { Some(chart) } else { None };
    let points = chart.iter().flat_map(|chart| &chart.series).map(|series| 40 * series.points.len() as u64);
    let cells = event.rows().map(|rows| 8 * rows.len() as u64 * rows.names().len() as u64);
    if odds.chain(points).chain(cells).sum::<u64>() > MOST_TABLE_BYTES {
        return Some(Err(()));
    }
    let plotted = chart.and_then(|chart| plotted(chart).ok()).map(Event::Value);
    csv::Sheet::default().event(plotted.as_ref().unwrap_or(event)).map(Ok)
}

/// A row for each bar, box or point.
fn plotted(chart: &Chart) -> Result<Value> {
    let (x, y) = (chart.x.as_deref().unwrap_or("x"), chart.y.as_deref().unwrap_or("y"));
    // An edge is a middle and half a width, which leaves a trace of rounding.
    let real = |number: f64| Value::real(format::rounded(number, 14).parse().unwrap_or(number));
    let mut rows = Vec::new();
    for series in chart.series.iter().filter(|series| !matches!(series.mark, Mark::Level | Mark::Upright)) {
        let name = Value::text(&*series.name)?;
        if series.mark == Mark::Box {
            rows.push(
                [Ok(name)].into_iter().chain(series.points.iter().map(|point| real(point.1))).collect::<Result<_>>()?,
            );
            continue;
        }
        for &(at, height) in &series.points {
            let place = match (&chart.kind, chart.categories.get(at as usize)) {
                (_, Some(category)) => vec![Value::text(&**category)?],
                (ChartKind::Histogram { width }, _) => {
                    let reach = if series.mark == Mark::Bar { width / 2.0 } else { 0.0 };
                    let edge = |edge: f64| real(if edge.abs() < 1e-9 * width { 0.0 } else { edge });
                    vec![edge(at - reach)?, edge(at + reach)?]
                }
                _ => vec![real(at)?],
            };
            rows.push([vec![name.clone()], place, vec![real(height)?]].concat());
        }
    }
    let names = match chart.kind {
        ChartKind::Boxes => vec!["name", "min", "q1", "median", "q3", "max"],
        ChartKind::Histogram { .. } => vec!["name", "from", "to", y],
        _ => vec!["name", x, y],
    };
    Table::of_rows(told_apart(names.into_iter().map(String::from)), rows, Look::default())
}

/// Puts pieces of output, each with the offset of its statement, into a page.
pub fn report(request: &Json) -> String {
    let (mut page, code) = (Page::new(html::WIDTH), text(request, "code"));
    if request["isHandout"] == true {
        page.make_handout(code);
    }
    for piece in request["pieces"].as_array().into_iter().flatten() {
        page.reach(number(piece, "statement") as usize);
        page.insert(text(piece, "html"));
    }
    page.finish(text(request, "title"), code, text(request, "seed").parse().unwrap_or_default())
}
