//! Draws a chart in characters.

use super::chart::{Axis, Layout, Trace};
use super::{Style, pad_left, paint, wrapped};
use crate::host::Mark;

const ROWS: usize = 14;
const MOST_COUNTED: usize = 400;
const WIDEST: usize = 100;

struct Canvas<'l> {
    layout: &'l Layout,
    columns: usize,
    /// From the bottom row up: a character, and the trace that drew it.
    cells: Vec<(char, usize)>,
}

fn symbol(trace: usize, mark: Mark, style: Style) -> char {
    let symbols = style.pick(['●', '▲', '■', '○', '◆', '△', '□', '+'], ['*', 'o', '+', 'x', '#', '@', '%', '=']);
    match mark {
        Mark::Level => style.pick('┈', '-'),
        Mark::Upright => style.pick('┃', '|'),
        _ => symbols[trace % symbols.len()],
    }
}

pub fn title(layout: &Layout, style: Style) -> Vec<String> {
    let lines = layout.title.iter().flat_map(|title| wrapped(&style.fit(title, 300), style.width() - 2));
    lines.map(|line| format!(" {}", style.paint(paint::BOLD, &line))).collect()
}

/// The lines of a drawing, between the chart's title and its note.
pub fn framed(layout: &Layout, drawing: Vec<String>, style: Style) -> Vec<String> {
    let note = layout
        .note
        .iter()
        .flat_map(|note| wrapped(&style.signs(note), style.width() - 2))
        .map(|line| format!(" {line}"));
    title(layout, style).into_iter().chain(drawing).chain(note).collect()
}

pub fn lines(layout: &Layout, style: Style) -> Vec<String> {
    let ticks = layout.y.ticks(5);
    let margin = ticks.iter().map(|&tick| layout.y.label(tick).len()).max().unwrap_or(0);
    let mut columns = style.width().min(WIDEST).saturating_sub(margin + 4).max(10);
    let bars = ((layout.x.high - layout.x.low) / layout.bar_width).round() as usize;
    if (1..=columns).contains(&bars) {
        columns = bars * (columns / bars).min(8);
    }
    let mut canvas = Canvas { layout, columns, cells: vec![(' ', 0); ROWS * columns] };
    let is_ruled = |trace: &Trace| matches!(trace.mark, Mark::Level | Mark::Upright);
    let data = layout.traces.iter().filter(|trace| !is_ruled(trace)).count();
    // Dots are counted where they are few enough to be told apart.
    let is_counted = |trace: &Trace| (1..=MOST_COUNTED).contains(&trace.times.len());
    let is_fine = |trace: &Trace| {
        let is_only = layout.traces.iter().filter(|other| other.mark == trace.mark).count() == 1;
        let is_sparse = trace.mark == Mark::Dot && trace.points.len() <= columns / 2;
        let is_dense = trace.mark == Mark::Curve && is_only || data == 1 && !is_counted(trace) && !is_sparse;
        !style.is_ascii && is_dense && matches!(trace.mark, Mark::Line | Mark::Curve | Mark::Dot)
    };
    // Levels come last and go underneath, as do the bars on which the other of two distributions is dotted.
    let solid = layout.traces.iter().rposition(|trace| trace.mark == Mark::Bar);
    let mut traces = Vec::from_iter(layout.traces.iter().enumerate().rev());
    traces.sort_by_key(|(_, trace)| {
        (
            trace.mark == Mark::Upright,
            solid.is_some() && matches!(trace.mark, Mark::Curve | Mark::Line),
            trace.is_stem(),
        )
    });
    for (index, trace) in traces {
        match trace.mark {
            Mark::Bar if Some(index) == solid => canvas.bars(index, trace, style),
            _ if is_fine(trace) => {
                canvas.braille(index, trace);
                if trace.mark == Mark::Line && trace.points.len() <= columns / 3 {
                    canvas.symbols(index, &Trace { mark: Mark::Dot, ..trace.clone() }, style);
                }
            }
            _ => canvas.symbols(index, trace, style),
        }
        if is_counted(trace) {
            canvas.counts(index, trace);
        }
    }

    let mut lines =
        Vec::from_iter(layout.has_own_y.then(|| format!(" {}", style.fit(&layout.y.title, style.width() - 2))));
    for (row, cells) in canvas.cells.chunks(columns).enumerate().rev() {
        let tick = ticks.iter().find(|&&tick| cell(layout.y.fraction(tick), ROWS) == row);
        let label = pad_left(&tick.map_or(String::new(), |&tick| layout.y.label(tick)), margin);
        let runs = cells.chunk_by(|a, b| a.1 == b.1 && (a.0 == ' ') == (b.0 == ' ')).map(|run| {
            let text: String = run.iter().map(|cell| cell.0).collect();
            if run[0].0 == ' ' { text } else { style.series(run[0].1, &text) }
        });
        lines.push(format!(
            " {label} {}{}",
            if tick.is_some() { style.pick('┤', '+') } else { style.pick('│', '|') },
            runs.collect::<String>()
        ));
    }
    let indent = " ".repeat(margin + 2);
    lines.extend(ruler(&layout.x, columns, style).map(|line| format!("{indent}{line}")));
    lines.push(format!(
        "{indent} {}",
        style.paint(paint::BOLD, &style.fit(&layout.x.title, style.width() - margin - 4))
    ));
    for (index, trace) in layout.traces.iter().enumerate().filter(|(_, trace)| data > 1 || is_ruled(trace)) {
        let key = match trace.mark {
            Mark::Bar if Some(index) == solid => style.pick('█', '#'),
            _ if is_fine(trace) => '⠔',
            mark => symbol(index, mark, style),
        };
        let key = style.series(index, &key.to_string());
        lines.push(format!("{indent} {key} {}", style.fit(&trace.name, style.width().saturating_sub(margin + 6))));
    }
    if layout.traces.iter().any(is_counted) {
        lines.push(" a digit counts the dots in one place, and # is 10 or more".into());
    }
    lines
}

/// Which of `count` cells holds this fraction of the whole.
pub fn cell(fraction: f64, count: usize) -> usize {
    ((fraction * count as f64) as usize).min(count - 1)
}

pub fn ruler(axis: &Axis, columns: usize, style: Style) -> [String; 2] {
    let widest = axis.ticks(8).into_iter().map(|tick| axis.label(tick).len()).max().unwrap_or(1);
    let (mut rule, mut labels) = (vec![style.pick('─', '-'); columns], String::new());
    for tick in axis.ticks(columns / (widest + 3)) {
        let (column, label) = (cell(axis.fraction(tick) - 1e-9, columns), axis.label(tick));
        let start = (column + 1).saturating_sub((label.len() - 1) / 2).min((columns + 2).saturating_sub(label.len()));
        if labels.is_empty() || start > labels.len() {
            rule[column] = style.pick('┬', '+');
            labels = format!("{labels:start$}{label}");
        }
    }
    [[style.pick('└', '+')].into_iter().chain(rule).collect(), labels]
}

impl Canvas<'_> {
    fn bars(&mut self, index: usize, trace: &Trace, style: Style) {
        let width = (self.layout.bar_width / (self.layout.x.high - self.layout.x.low) * self.columns as f64)
            .round()
            .max(1.0) as usize;
        for &(x, y) in &trace.points {
            let start = cell(self.layout.x.fraction(x - self.layout.bar_width / 2.0) + 1e-9, self.columns);
            let eighths = (self.layout.y.fraction(y) * ROWS as f64 * 8.0).round() as usize;
            for row in 0..eighths.div_ceil(8) {
                let filled = (eighths - 8 * row).min(8);
                let block = style
                    .pick(['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][filled - 1], if filled >= 4 { '#' } else { '_' });
                let end = (start + if width > 2 { width - 1 } else { width }).min(self.columns);
                // With more bars than columns, the tallest of those that share one is drawn.
                let cells = self.cells[row * self.columns..][start..end].iter_mut();
                cells.filter(|cell| cell.0 != style.pick('█', '#')).for_each(|cell| *cell = (block, index));
            }
        }
    }

    /// The points of a trace on a grid of this size, with lines filled in. Says which are the points themselves.
    fn trail(&self, trace: &Trace, (width, height): (usize, usize), mut visit: impl FnMut(usize, usize, bool)) {
        let mut before: Option<(f64, f64)> = None;
        for &(x, y) in &trace.points {
            let (x, y) = (self.layout.x.fraction(x) - 1e-9, self.layout.y.fraction(y));
            if let Some((from_x, from_y)) =
                before.replace((x, y)).filter(|_| !matches!(trace.mark, Mark::Bar | Mark::Dot))
            {
                let steps = ((x - from_x).abs() * width as f64).max((y - from_y).abs() * height as f64).ceil();
                for along in (1..steps as usize).map(|step| step as f64 / steps) {
                    visit(
                        cell(from_x + (x - from_x) * along, width),
                        cell(from_y + (y - from_y) * along, height),
                        false,
                    );
                }
            }
            visit(cell(x, width), cell(y, height), true);
        }
    }

    /// Eight dots to a character.
    fn braille(&mut self, index: usize, trace: &Trace) {
        const FROM_THE_BOTTOM: [[u32; 2]; 4] = [[0x40, 0x80], [0x04, 0x20], [0x02, 0x10], [0x01, 0x08]];
        let mut dots = vec![0; self.cells.len()];
        self.trail(trace, (2 * self.columns, 4 * ROWS), |x, y, _| {
            dots[y / 4 * self.columns + x / 2] |= FROM_THE_BOTTOM[y % 4][x % 2]
        });
        for (cell, dots) in self.cells.iter_mut().zip(dots).filter(|(_, dots)| *dots != 0) {
            *cell = (char::from_u32(0x2800 + dots).unwrap_or('*'), index);
        }
    }

    fn counts(&mut self, index: usize, trace: &Trace) {
        let (mut totals, mut times) = (vec![0; self.cells.len()], trace.times.iter());
        self.trail(trace, (self.columns, ROWS), |x, y, _| totals[y * self.columns + x] += times.next().unwrap_or(&0));
        for (cell, total) in self.cells.iter_mut().zip(totals).filter(|(_, total)| *total > 1) {
            *cell = (char::from_digit(total.min(10) as u32, 10).unwrap_or('#'), index);
        }
    }

    fn symbols(&mut self, index: usize, trace: &Trace, style: Style) {
        let is_distribution = self.layout.bar_width > 0.0 && trace.mark != Mark::Upright && !trace.is_stem();
        let points = trace.points.iter().copied().filter(|point| !is_distribution || point.1 > 0.0).collect();
        let trace = Trace { points, name: String::new(), intervals: Vec::new(), times: Vec::new(), mark: trace.mark };
        let (mut cells, faint) = (std::mem::take(&mut self.cells), style.pick('·', '.'));
        self.trail(&trace, (self.columns, ROWS), |x, y, is_point| {
            let cell = &mut cells[y * self.columns + x];
            if is_point || matches!(trace.mark, Mark::Level | Mark::Upright) {
                *cell = (symbol(index, trace.mark, style), index);
            } else if cell.0 == ' ' {
                *cell = (faint, index);
            }
        });
        self.cells = cells;
    }
}
