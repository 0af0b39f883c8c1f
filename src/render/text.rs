//! Events as a terminal shows them.

use super::{Style, cells, chart, checks, printable, table, text_chart, text_rows, text_table, text_tree, wording};
use crate::host::{ChartKind, Event};

/// Whole lines.
pub fn event(event: &Event, style: Style) -> String {
    let (event, is_whole) = event.unwrapped();
    let lines = match event {
        Event::Whole(inner) => return self::event(inner, style),
        _ if let Some(table) = cells::of_event(event, is_whole) => cells::lines(&table, is_whole, style),
        Event::Text(text) => return printable(text) + "\n",
        Event::Value(value) if value.as_text().is_some() => vec![printable(&wording::shown(value))],
        Event::Value(value) => vec![style.signs(&wording::shown(value))],
        Event::Roll { working, value } => {
            vec![format!(
                "{} = {}",
                style.signs(working),
                style.paint(super::paint::BOLD, &style.signs(&wording::shown(value)))
            )]
        }
        Event::Table(values) => text_table::lines(&table::table(&wording::distributions(values), is_whole), style),
        Event::Chart(drawing) => match (chart::layout(drawing, style.width() - 12), &drawing.kind) {
            // Names do not fit under a terminal's bars, and the table has bars too.
            (layout, ChartKind::Distributions(values)) if !layout.categories.is_empty() => {
                let table = text_table::lines(&table::table(&wording::distributions(values), false), style);
                [text_chart::title(&layout, style), table].concat()
            }
            (layout, ChartKind::Bars | ChartKind::Boxes) => {
                text_chart::framed(&layout, text_rows::lines(&layout, style), style)
            }
            (layout, _) => text_chart::framed(&layout, text_chart::lines(&layout, style), style),
        },
        Event::Check(check) => checks::lines(check, style),
        Event::Score(score) => vec![style.paint(super::paint::BOLD, &checks::summary(score))],
        Event::Tree(tree) => text_tree::lines(tree, style),
    };
    lines.iter().flat_map(|line| [line.trim_end_matches(' '), "\n"]).collect()
}
