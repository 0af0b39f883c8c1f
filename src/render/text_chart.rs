//! Draws a chart in characters.

use super::chart::{Layout, Mark, Trace};
use super::{Style, pad_left, paint, wrapped};

const ROWS: usize = 14;
const WIDEST: usize = 100;

struct Canvas<'l> {
    layout: &'l Layout,
    columns: usize,
    /// From the bottom row up: a character, and the trace that drew it.
    cells: Vec<(char, usize)>,
}

fn symbol(trace: usize, mark: Mark, style: Style) -> char {
    let symbols = style.pick(['●', '▲', '■', '○', '◆', '△', '□', '+'], ['*', 'o', '+', 'x', '#', '@', '%', '=']);
    if mark == Mark::Level { style.pick('┈', '-') } else { symbols[trace % symbols.len()] }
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
    let is_alone = layout.traces.iter().filter(|trace| trace.mark != Mark::Level).count() == 1;
    // Levels come last and go underneath, as do the bars on which the other of two distributions is dotted.
    for (index, trace) in layout.traces.iter().enumerate().rev() {
        match trace.mark {
            Mark::Bar if index + 1 == layout.traces.len() => canvas.bars(index, trace, style),
            Mark::Line | Mark::Dot if is_alone && !style.is_ascii => canvas.braille(index, trace),
            _ => canvas.symbols(index, trace, style),
        }
    }

    let mut lines = Vec::new();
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
    lines.extend(x_axis(layout, columns, style).map(|line| format!("{indent}{line}")));
    lines.push(format!(
        "{indent} {}",
        style.paint(paint::BOLD, &style.fit(&layout.x.title, style.width() - margin - 4))
    ));
    for (index, trace) in layout.traces.iter().enumerate().filter(|(_, trace)| !is_alone || trace.mark == Mark::Level) {
        let is_bars = trace.mark == Mark::Bar && index + 1 == layout.traces.len();
        let key = style
            .series(index, &if is_bars { style.pick('█', '#') } else { symbol(index, trace.mark, style) }.to_string());
        lines.push(format!("{indent} {key} {}", style.fit(&trace.name, style.width().saturating_sub(margin + 6))));
    }
    lines.extend(layout.note.iter().flat_map(|note| wrapped(note, style.width() - 2)).map(|line| format!(" {line}")));
    lines
}

/// Which of `count` cells holds this fraction of the whole.
fn cell(fraction: f64, count: usize) -> usize {
    ((fraction * count as f64) as usize).min(count - 1)
}

fn x_axis(layout: &Layout, columns: usize, style: Style) -> [String; 2] {
    let widest = layout.x.ticks(8).into_iter().map(|tick| layout.x.label(tick).len()).max().unwrap_or(1);
    let (mut rule, mut labels) = (vec![style.pick('─', '-'); columns], String::new());
    for tick in layout.x.ticks(columns / (widest + 3)) {
        let (column, label) = (cell(layout.x.fraction(tick) - 1e-9, columns), layout.x.label(tick));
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
                self.cells[row * self.columns..][start..end].fill((block, index));
            }
        }
    }

    /// The points of a trace on a grid of this size, with lines filled in. Says which are the points themselves.
    fn trail(&self, trace: &Trace, (width, height): (usize, usize), mut visit: impl FnMut(usize, usize, bool)) {
        let mut before: Option<(f64, f64)> = None;
        for &(x, y) in &trace.points {
            let (x, y) = (self.layout.x.fraction(x) - 1e-9, self.layout.y.fraction(y));
            if let Some((from_x, from_y)) =
                before.replace((x, y)).filter(|_| matches!(trace.mark, Mark::Line | Mark::Level))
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

    fn symbols(&mut self, index: usize, trace: &Trace, style: Style) {
        let is_distribution = self.layout.bar_width > 0.0;
        let points = trace.points.iter().copied().filter(|point| !is_distribution || point.1 > 0.0).collect();
        let trace = Trace { points, name: String::new(), intervals: Vec::new(), ..*trace };
        let (mut cells, faint) = (std::mem::take(&mut self.cells), style.pick('·', '.'));
        self.trail(&trace, (self.columns, ROWS), |x, y, is_point| {
            let cell = &mut cells[y * self.columns + x];
            if is_point || trace.mark == Mark::Level {
                *cell = (symbol(index, trace.mark, style), index);
            } else if cell.0 == ' ' {
                *cell = (faint, index);
            }
        });
        self.cells = cells;
    }
}
