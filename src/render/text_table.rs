//! Lays a table out to fit a terminal.

use super::table::{Column, OddsTable};
use super::{Style, pad_left, pad_right, paint, wrapped};
use unicode_width::UnicodeWidthStr;

const GAP: &str = "  ";
const SHORTEST_BAR: usize = 6;
const LONGEST_BAR: usize = 40;

/// A column of the screen: its heading, and a cell for each label. All are `width` wide.
struct Strip {
    heading: String,
    cells: Vec<String>,
    width: usize,
}

pub fn lines(table: &OddsTable, style: Style) -> Vec<String> {
    let label_lines: Vec<Vec<String>> = table
        .labels
        .iter()
        .map(|label| label.lines().map(|line| style.fit(line, style.width() * 2 / 5)).collect())
        .collect();
    let widest_label = label_lines.iter().flatten().map(|line| line.width()).max().unwrap_or(0);
    let title = style.fit(&table.title, style.width() - 1);
    let is_title_above = title.width() > widest_label.max(style.width() / 6);
    let label_width = if is_title_above { widest_label } else { widest_label.max(title.width()) };

    let mut lines = Vec::from_iter(is_title_above.then(|| format!(" {}", style.paint(paint::BOLD, &title))));
    for (index, strips) in blocks(table, style.width().saturating_sub(label_width + 2), style).into_iter().enumerate() {
        lines.extend((index > 0).then(String::new));
        let heading = strips.iter().map(|strip| format!("{GAP}{}", strip.heading)).collect::<String>();
        let corner = pad_left(if is_title_above { "" } else { &title }, label_width);
        lines.push(format!(" {}", style.paint(paint::BOLD, (corner + &heading).trim_end())));
        for (row, label) in label_lines.iter().enumerate() {
            let cells = strips.iter().map(|strip| format!("{GAP}{}", strip.cells.get(row).map_or("", String::as_str)));
            let first = pad_left(label.first().map_or("", String::as_str), label_width);
            lines.push(format!(" {first}{}", cells.collect::<String>()));
            lines.extend(label.iter().skip(1).map(|line| format!(" {}", pad_left(line, label_width))));
            lines.extend((label.len() > 1).then(String::new));
        }
    }
    let notes = table.notes.iter().flat_map(|note| wrapped(&style.signs(note), style.width() - 2));
    lines.extend(notes.map(|line| format!(" {line}")));
    lines
}

fn total_width(strips: &[Strip]) -> usize {
    strips.iter().map(|strip| GAP.len() + strip.width).sum()
}

/// The fullest layout that fits: fractions go first, then "at least", then bars, and last the table is split.
fn blocks(table: &OddsTable, room: usize, style: Style) -> Vec<Vec<Strip>> {
    let barred = table.columns.iter().filter(|column| !column.bars.is_empty()).count();
    let layout = |has_fractions: bool, has_at_least: bool, bar_width: usize| {
        let mut strips = Vec::new();
        for (index, column) in table.columns.iter().enumerate() {
            strips.push(numbers(column, has_fractions, room.saturating_sub(2).min(24), style));
            let at_least = table.at_least.as_ref().filter(|_| has_at_least);
            strips.extend(at_least.map(|cells| aligned("at least", vec![part(cells, pad_left, style)])));
            if barred > 1 && bar_width > 0 && !column.bars.is_empty() {
                strips.push(bars(table, index, bar_width, style));
            }
        }
        let only =
            table.columns.iter().position(|column| !column.bars.is_empty()).filter(|_| barred == 1 && bar_width > 0);
        strips.extend(only.map(|index| bars(table, index, bar_width, style)));
        strips
    };
    for (has_fractions, has_at_least) in [(true, true), (false, true), (false, false)] {
        let spare = room.saturating_sub(total_width(&layout(has_fractions, has_at_least, 0))) / barred.max(1);
        if spare >= GAP.len() + SHORTEST_BAR {
            return vec![layout(has_fractions, has_at_least, LONGEST_BAR.min(spare - GAP.len()))];
        }
    }
    let mut blocks: Vec<Vec<Strip>> = Vec::new();
    for strip in layout(false, false, 0) {
        match blocks.last_mut() {
            Some(block) if total_width(block) + GAP.len() + strip.width <= room => block.push(strip),
            _ => blocks.push(vec![strip]),
        }
    }
    blocks
}

/// Cells padded to one width, and that width.
fn part(cells: &[String], pad: fn(&str, usize) -> String, style: Style) -> (Vec<String>, usize) {
    let cells: Vec<String> = cells.iter().map(|cell| style.signs(cell)).collect();
    let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
    (cells.iter().map(|cell| pad(cell, width)).collect(), width)
}

fn aligned(heading: &str, mut parts: Vec<(Vec<String>, usize)>) -> Strip {
    parts.retain(|(_, width)| *width > 0);
    let content = parts.iter().map(|(_, width)| width + 1).sum::<usize>().saturating_sub(1);
    let width = content.max(heading.width());
    let row = |row: usize| {
        " ".repeat(width - content) + &parts.iter().map(|(cells, _)| &*cells[row]).collect::<Vec<_>>().join(" ")
    };
    let heading =
        if parts.len() == 1 { pad_left(heading, width) } else { pad_right(&pad_left(heading, parts[0].1), width) };
    Strip { heading, cells: (0..parts[0].0.len()).map(row).collect(), width }
}

fn numbers(column: &Column, has_fractions: bool, longest_name: usize, style: Style) -> Strip {
    let marks: Vec<String> = column
        .verdicts
        .iter()
        .map(|verdict| verdict.map_or("", |holds| if holds { "✓" } else { "✗" }).into())
        .collect();
    let (marks, mark_width) = part(&marks, pad_right, style);
    let painted = |(mark, verdict): (&String, &Option<bool>)| {
        style.paint(if *verdict == Some(true) { paint::GREEN } else { paint::RED }, mark)
    };
    let fractions: Vec<String> =
        column.fractions.iter().filter(|_| has_fractions).map(|fraction| format!(" {fraction}")).collect();
    let parts = vec![
        part(&column.values, pad_left, style),
        part(&column.margins, pad_right, style),
        (marks.iter().zip(&column.verdicts).map(painted).collect(), mark_width),
        part(&fractions, pad_right, style),
    ];
    aligned(&style.fit(&column.name, longest_name), parts)
}

fn bars(table: &OddsTable, index: usize, width: usize, style: Style) -> Strip {
    let tallest = table.tallest_bar();
    let cell = |row: usize| {
        let chance = table.columns[index].bars.get(row).copied().unwrap_or(0.0);
        let eighths = (chance / tallest * width as f64 * 8.0).round() as usize;
        let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        let bar = style.pick("█".repeat(eighths / 8) + tip, "#".repeat((eighths + 4) / 8));
        style.series(index, &bar) + &" ".repeat(width - bar.chars().count())
    };
    Strip { heading: " ".repeat(width), cells: (0..table.labels.len()).map(cell).collect(), width }
}
