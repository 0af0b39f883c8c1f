//! Draws bars with names, and box plots, in characters. They lie on their sides, so that each name has a line.

use super::chart::{Layout, Trace};
use super::text_chart::{cell, ruler};
use super::{Style, pad_left, paint};
use crate::host::Mark;
use crate::value::format::rounded;
use unicode_width::UnicodeWidthStr;

pub fn lines(layout: &Layout, style: Style) -> Vec<String> {
    let names: Vec<String> = layout.categories.iter().map(|name| style.fit(name, style.width() / 3)).collect();
    let margin = names.iter().map(|name| name.width()).max().unwrap_or(0);
    let of_mark = |mark: Mark| layout.traces.iter().enumerate().filter(move |(_, trace)| trace.mark == mark);
    let figure = |y: f64| rounded(y, (y.abs().max(1.0) as u64).ilog10().clamp(2, 11) as usize + 2) + layout.y.suffix;
    let widest = of_mark(Mark::Bar).flat_map(|(_, trace)| &trace.points).map(|point| figure(point.1).len() + 1).max();
    let columns = style.width().min(100).saturating_sub(margin + widest.unwrap_or(0) + 5).max(10);
    let at = |y: f64| cell(layout.y.fraction(y) - 1e-9, columns);
    let mut blank = vec![' '; columns];
    of_mark(Mark::Level).for_each(|(_, level)| blank[at(level.points[0].1)] = style.pick('┊', ':'));

    let mut lines = Vec::from_iter(
        (!layout.x.title.is_empty()).then(|| format!(" {}", style.fit(&layout.x.title, style.width() - 2))),
    );
    let is_grouped = of_mark(Mark::Bar).count() > 1;
    for (place, name) in names.iter().enumerate() {
        let mut rows: Vec<(usize, Vec<char>, String)> = Vec::new();
        for (index, trace) in of_mark(Mark::Bar) {
            let (mut row, height) =
                (blank.clone(), trace.points.iter().find(|point| point.0 == place as f64).map(|point| point.1));
            if let Some(height) = height.filter(|&height| height != 0.0) {
                row[at(height.min(0.0))..=at(height.max(0.0))].fill(block(index, style));
            }
            rows.push((index, row, height.map(figure).unwrap_or_default()));
        }
        let own = of_mark(Mark::Box).filter(|(_, trace)| trace.points[0].0 == place as f64);
        rows.extend(own.map(|(index, trace)| (index, whiskered(trace, blank.clone(), at, style), String::new())));
        for (line, (index, row, figure)) in rows.into_iter().enumerate() {
            let (name, drawn) = (pad_left(if line == 0 { name } else { "" }, margin), String::from_iter(row));
            let drawn = style.series(if widest.is_some() { index } else { 0 }, drawn.trim_end());
            lines.push(format!(" {name} {}{drawn} {figure}", style.pick('│', '|')));
        }
        if (is_grouped || widest.is_none()) && place + 1 < names.len() {
            lines.push(format!(" {:margin$} {}{}", "", style.pick('│', '|'), String::from_iter(&blank)));
        }
    }
    let indent = " ".repeat(margin + 2);
    lines.extend(ruler(&layout.y, columns, style).map(|line| format!("{indent}{line}")));
    let room = style.width().saturating_sub(margin + 6);
    lines.extend(
        (!layout.y.title.is_empty())
            .then(|| format!("{indent} {}", style.paint(paint::BOLD, &style.fit(&layout.y.title, room)))),
    );
    let keyed = of_mark(Mark::Bar).filter(|_| is_grouped).map(|(index, trace)| (index, block(index, style), trace));
    for (index, key, trace) in
        keyed.chain(of_mark(Mark::Level).map(|(index, trace)| (index, style.pick('┊', ':'), trace)))
    {
        lines.push(format!("{indent} {} {}", style.series(index, &key.to_string()), style.fit(&trace.name, room)));
    }
    lines
}

/// Each series has a shade of its own, for when there is no colour.
fn block(index: usize, style: Style) -> char {
    style.pick(['█', '░', '▓', '▒', '▚', '▬'], ['#', '=', '*', 'o', '+', '%'])[index % 6]
}

fn whiskered(trace: &Trace, mut row: Vec<char>, at: impl Fn(f64) -> usize, style: Style) -> Vec<char> {
    let [least, lower, median, upper, greatest] = [0, 1, 2, 3, 4].map(|index| at(trace.points[index].1));
    row[least..=greatest].fill(style.pick('─', '-'));
    (row[least], row[greatest]) = style.pick(('├', '┤'), ('|', '|'));
    row[lower..=upper].fill(style.pick('▒', '='));
    row[median] = style.pick('█', '#');
    row
}
