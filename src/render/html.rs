//! One page with a script and its output, which needs no network and runs no script of its own.

use super::cells::{self, TextCells};
use super::chart::{self, Layout};
use super::prose::{Prose, inline};
use super::table::{self, OddsTable};
use super::{Style, checks, escaped, pieces, svg, svg_marks, svg_tree, text, tree, wording};
use crate::host::{Check, Event, Mark, Verdict};
use crate::ide::{self, Class};
use crate::value::Kind;

/// Beyond this a browser struggles, so the rest of the output is left out.
const MOST_BYTES: usize = 20 << 20;
const MOST_ROWS: usize = 10_000;
const MOST_BARS: usize = 120;
/// Of a chart in a report, in pixels.
pub const WIDTH: u32 = 760;

pub struct Page {
    chart_width: u32,
    body: String,
    /// Lines of plain output, which go into one block.
    lines: String,
    is_cut: bool,
    /// In a hand-out, which has this in place of the code.
    prose: Option<Prose>,
}

impl Page {
    pub fn new(chart_width: u32) -> Page {
        Page { chart_width, body: String::new(), lines: String::new(), is_cut: false, prose: None }
    }

    pub fn make_handout(&mut self, script: &str) {
        self.prose = Some(Prose::new(script));
    }

    /// The run has come to this offset of the script.
    pub fn reach(&mut self, offset: usize) {
        if let Some(prose) = self.prose.as_mut().map(|prose| prose.up_to(offset)) {
            self.insert(&prose);
        }
    }

    /// The output so far, without the page around it.
    pub fn output(&mut self) -> &str {
        self.end_lines();
        &self.body
    }

    pub fn add(&mut self, event: &Event) {
        self.is_cut |= self.body.len() + self.lines.len() > MOST_BYTES;
        let (event, is_whole) = event.unwrapped();
        let figure = match event {
            _ if self.is_cut => return,
            _ if let Some(html) = self.prose.as_ref().and_then(|_| in_handout(event)) => return self.insert(&html),
            Event::Whole(inner) => return self.add(inner),
            _ if let Some(table) =
                cells::of_event(event, is_whole && event.rows().is_none_or(|rows| rows.len() <= MOST_ROWS)) =>
            {
                data(&table)
            }
            Event::Value(value) if let Some(drawn) = pieces::drawn(value) => drawn + "\n",
            Event::Value(value) if let Some(formula) = value.as_formula() => super::math::typeset(formula),
            Event::Check(check) => return self.insert(&verdict(check)),
            Event::Text(_) | Event::Value(_) | Event::Roll { .. } | Event::Score(_) => {
                return self.lines += &escaped(&text::event(event, Style::PLAIN));
            }
            Event::Table(values) => {
                let distributions = wording::distributions(values);
                let has_chart = table::is_worth_a_chart(&distributions);
                let chart = has_chart
                    .then(|| drawing(&chart::of_distributions(&distributions, &[], MOST_BARS), self.chart_width));
                grid(&table::table(&distributions, is_whole), !has_chart) + &chart.unwrap_or_default()
            }
            Event::Chart(chart) => match drawing(&chart::layout(chart, MOST_BARS), self.chart_width) {
                // A table has drawn it already.
                same if self.lines.is_empty() && self.body.trim_end_matches("</figure>\n").ends_with(&same) => return,
                drawing => drawing + &paragraphs("note", summaries(event)),
            },
            Event::Tree(tree) => {
                let conclusion = paragraphs("result", tree::conclusion(tree));
                format!(
                    "<figcaption>{}</figcaption>\n{}\n{conclusion}",
                    escaped(&tree.title),
                    svg_tree::tree(&tree.root)
                )
            }
        };
        self.insert(&format!("<figure>\n{figure}</figure>\n"));
    }

    /// Adds output that is HTML already.
    pub fn insert(&mut self, html: &str) {
        if !html.is_empty() {
            self.end_lines();
            self.body += html;
        }
    }

    pub fn is_full(&self) -> bool {
        self.is_cut
    }

    fn end_lines(&mut self) {
        if !self.lines.is_empty() {
            // A browser drops one line break straight after `<pre>`.
            self.body += &format!("<pre>\n{}</pre>\n", std::mem::take(&mut self.lines));
        }
    }

    pub fn finish(mut self, title: &str, script: &str, seed: u64) -> String {
        let code = ide::highlights(script).into_iter().map(|(piece, class)| match class {
            Class::Plain => escaped(piece),
            _ => format!("<span class=\"{}\">{}</span>", class.name(), escaped(piece)),
        });
        self.reach(usize::MAX);
        let cut = paragraphs("note", self.is_cut.then(|| "The rest of the output is too long for this page.".into()));
        // Lines that were inserted one by one make one block too.
        let output = self.output().replace("</pre>\n<pre>\n", "") + &cut;
        match self.prose {
            Some(prose) => document(prose.title.as_deref().unwrap_or(title), seed, &output),
            None => {
                let code: String = code.collect();
                document(
                    title,
                    seed,
                    &format!("<h2>Script</h2>\n<pre class=\"script\">{code}</pre>\n<h2>Output</h2>\n{output}"),
                )
            }
        }
    }
}

pub fn document(title: &str, seed: u64, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n\
         <h1>{title}</h1>\n<p class=\"note\">dice {version}, seed {seed}</p>\n{body}</body>\n</html>\n",
        title = escaped(title),
        style = include_str!("report.css"),
        version = env!("CARGO_PKG_VERSION"),
    )
}

/// Whether a file that starts with these bytes is a page of ours.
pub fn is_page(start: &str) -> bool {
    start.starts_with("<!doctype html>") && start.contains("<p class=\"note\">dice ")
}

/// What a hand-out has in place of an event, if it has something else.
pub fn in_handout(event: &Event) -> Option<String> {
    match event {
        Event::Check(Check { verdict: Verdict::ToDo, label, .. }) => {
            Some(format!("<p class=\"answer\">{}</p>\n", escaped(label)))
        }
        Event::Check(_) | Event::Score(_) => Some(String::new()),
        _ => None,
    }
}

fn verdict(check: &Check) -> String {
    let lines = Vec::from_iter(checks::lines(check, Style::PLAIN).iter().map(|line| inline(line)));
    format!("<pre class=\"check {}\">{}\n</pre>", checks::word(check.verdict), lines.join("\n"))
}

/// The mean and the spread of each distribution of numbers in a chart.
fn summaries(event: &Event) -> Vec<String> {
    let all = wording::distributions(event.distributions());
    let numeric = wording::names(&all).into_iter().zip(&all).filter(|(_, one)| one.weights.are_all(Kind::Number));
    let whose = |name: String| if all.len() > 1 { name + ": " } else { String::new() };
    numeric.map(|(name, one)| whose(name) + &table::summary(one)).collect()
}

fn paragraphs(class: &str, lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("<p class=\"{class}\">{}</p>\n", inline(&line))).collect()
}

fn drawing(layout: &Layout, width: u32) -> String {
    let key = |(index, trace): (usize, &chart::Trace)| {
        let sample = svg_marks::key(index, svg::key_mark(trace), svg::has_dashes(layout));
        format!("<span>{sample}{}</span> ", escaped(&trace.name))
    };
    let has_legend = layout.traces.len() > 1 && layout.traces[0].mark != Mark::Box || layout.has_distributions;
    let legend = has_legend.then(|| {
        format!("<p class=\"legend\">{}</p>\n", layout.traces.iter().enumerate().map(key).collect::<String>())
    });
    let whiskers =
        layout.traces.iter().any(|trace| !trace.intervals.is_empty()).then(|| "whiskers are 95% intervals".into());
    let notes = [whiskers, layout.note.clone(), svg::thinning_note(layout)];
    let title = layout.title.as_ref().map(|title| format!("<figcaption>{}</figcaption>\n", escaped(title)));
    title.unwrap_or_default()
        + &svg::chart(layout, width)
        + &legend.unwrap_or_default()
        + &paragraphs("note", notes.into_iter().flatten())
}

fn data(table: &TextCells) -> String {
    let row = |tag: &str, text: &dyn Fn(&cells::CellColumn) -> &String| {
        let cell = |column: &cells::CellColumn| {
            format!(
                "<{tag}{}>{}</{tag}>",
                if column.is_numeric { " class=\"figure\"" } else { "" },
                escaped(text(column))
            )
        };
        format!("<tr>{}</tr>\n", String::from_iter(table.columns.iter().map(cell)))
    };
    let body =
        String::from_iter((0..table.columns[0].cells.len()).map(|index| row("td", &|column| &column.cells[index])));
    let (heading, notes) = (row("th", &|column| &column.name), paragraphs("note", table.notes.clone()));
    format!("<table class=\"data\">\n<thead>{heading}</thead>\n<tbody>\n{body}</tbody>\n</table>\n{notes}")
}

fn grid(table: &OddsTable, has_bars: bool) -> String {
    let mut heading = format!("<th>{}</th>", escaped(&table.title));
    let label = |label: &String| {
        format!("<th{}>{}</th>", if label.contains('\n') { " class=\"grid\"" } else { "" }, escaped(label))
    };
    let mut rows: Vec<String> = table.labels.iter().map(label).collect();
    for (index, column) in table.columns.iter().enumerate() {
        let has_bars = has_bars && !column.bars.is_empty();
        heading +=
            &format!("<th colspan=\"2\">{}</th>{}", escaped(&column.name), if has_bars { "<th></th>" } else { "" });
        for (row, cells) in rows.iter_mut().enumerate() {
            let verdict =
                column.verdicts.get(row).copied().flatten().map_or("", |holds| if holds { " ✓" } else { " ✗" });
            let aside = column.margins.get(row).or(column.fractions.get(row)).map_or("", String::as_str);
            *cells += &format!(
                "<td>{}</td><td class=\"aside\">{}{verdict}</td>",
                escaped(&column.values[row]),
                escaped(aside)
            );
            if let Some(chance) = column.bars.get(row).filter(|_| has_bars) {
                let width = chance / table.tallest_bar() * 240.0 / table.columns.len() as f64;
                *cells += &format!(
                    "<td><span class=\"bar\" style=\"width:{width:.0}px;background:{}\"></span></td>",
                    svg_marks::color(index)
                );
            } else if has_bars {
                *cells += "<td></td>";
            }
        }
    }
    if let Some(at_least) = &table.at_least {
        heading += "<th>at least</th>";
        rows.iter_mut().zip(at_least).for_each(|(cells, text)| *cells += &format!("<td>{}</td>", escaped(text)));
    }
    let row = |(row, cells): (usize, &String)| {
        format!("<tr{}>{cells}</tr>\n", if row == table.first_figure { " class=\"figures\"" } else { "" })
    };
    let body: String = rows.iter().enumerate().map(row).collect();
    format!(
        "<table>\n<thead><tr>{heading}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>\n{}",
        paragraphs("note", table.notes.clone())
    )
}
