//! Events as a terminal shows them.

use super::{Style, chart, checks, printable, table, text_chart, text_table, text_tree, wording};
use crate::host::{Chart, Event};

/// Whole lines.
pub fn event(event: &Event, style: Style) -> String {
    let lines = match event {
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
        Event::Table(values) => text_table::lines(&table::table(&wording::distributions(values)), style),
        Event::Chart(drawing) => match (chart::layout(drawing, style.width() - 12), drawing) {
            // Names do not fit under a terminal's bars, and the table has bars too.
            (layout, Chart::Distributions(values)) if !layout.categories.is_empty() => {
                return self::event(&Event::Table(values.clone()), style);
            }
            (layout, _) => text_chart::lines(&layout, style),
        },
        Event::Check(check) => checks::lines(check, style),
        Event::Score(score) => vec![style.paint(super::paint::BOLD, &checks::summary(score))],
        Event::Tree(tree) => text_tree::lines(tree, style),
    };
    lines.iter().flat_map(|line| [line.trim_end_matches(' '), "\n"]).collect()
}
