//! Draws a chart as SVG, through plotters.

use super::chart::{Axis, Layout, Trace};
use super::svg_marks::{self, rgb, shape};
use super::{Style, escaped};
use crate::host::Mark;
use crate::value::format::rounded;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use std::error::Error;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// Of the places where a pointer is told the values.
const MOST_SPOTS: usize = 200;
/// More would only make the page slow.
const MOST_POINTS: usize = 4_000;
/// A line with more has no markers.
const MOST_MARKERS: usize = 60;
/// Of a label's character, in pixels.
const LETTER_WIDTH: usize = 9;

/// An axis with our own ticks, so that whole outcomes never get a tick at 2.5.
struct Scale {
    range: RangedCoordf64,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    fn numbered(axis: &Axis, most: usize) -> Scale {
        let ticks = axis.ticks(most).into_iter().map(|tick| (tick, axis.label(tick))).collect();
        Scale { range: (axis.low..axis.high).into(), ticks }
    }

    /// Labels every so many positions, with at most `room` characters each. `sign` is -1 for an axis that runs down.
    fn named(categories: &[String], every: usize, room: usize, sign: f64) -> Scale {
        let label = |(place, name): (usize, &String)| (sign * place as f64, Style::PLAIN.fit(name, room));
        let (first, last) = (-0.5 * sign, sign * (categories.len() as f64 - 0.5));
        Scale {
            range: (first.min(last)..first.max(last)).into(),
            ticks: categories.iter().enumerate().step_by(every).map(label).collect(),
        }
    }

    fn widest(&self) -> usize {
        self.ticks.iter().map(|(_, label)| label.width()).max().unwrap_or(0)
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        self.range.map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().filter(|_| !hint.weight().allow_light_points()).map(|(tick, _)| *tick).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.range()
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|(tick, _)| tick == value).map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

pub fn chart(layout: &Layout, width: u32) -> String {
    let mut svg = String::new();
    // Drawing into a string has no way to fail.
    let spots = draw(layout, width, &mut svg).unwrap_or_default();
    let titles: Vec<&str> = [&*layout.y.title, &layout.x.title].into_iter().filter(|title| !title.is_empty()).collect();
    let kind = if layout.traces[0].mark == Mark::Box { "A box plot" } else { "A chart" };
    let name = format!("{kind}{}{}", if titles.is_empty() { "" } else { " of " }, titles.join(" against "));
    let name = escaped(layout.title.as_ref().unwrap_or(&name));
    svg_marks::textured(&svg, has_dashes(layout))
        .replacen("<svg ", &format!(r#"<svg class="chart" role="img" aria-label="{name}" "#), 1)
        .replace("</svg>", &(spots + "</svg>"))
}

/// Whether there are several lines to tell apart.
pub fn has_dashes(layout: &Layout) -> bool {
    layout.traces.iter().filter(|trace| matches!(trace.mark, Mark::Line | Mark::Curve)).count() > 1
}

/// How a trace looks in the legend.
pub fn key_mark(trace: &Trace) -> Mark {
    if trace.mark == Mark::Line && trace.points.len() > MOST_MARKERS { Mark::Curve } else { trace.mark }
}

/// Unseen boxes whose titles give the values under the pointer: around each dot, or else up through each position.
fn spots(layout: &Layout, pixel: impl Fn((f64, f64)) -> (i32, i32)) -> String {
    let spot = |(left, top): (i32, i32), (right, bottom): (i32, i32), title: String| {
        let (width, height, title) = (right.abs_diff(left), bottom.abs_diff(top), escaped(&title));
        let (left, top) = (left.min(right), top.min(bottom));
        format!(
            r#"<rect class="spot" x="{left}" y="{top}" width="{width}" height="{height}" fill="transparent"><title>{title}</title></rect>"#
        ) + "\n"
    };
    let (dots, rest): (Vec<_>, Vec<_>) =
        layout.traces.iter().filter(|trace| trace.mark != Mark::Upright).partition(|trace| trace.mark == Mark::Dot);
    let mut places = Vec::from_iter(
        rest.iter().filter(|trace| trace.mark != Mark::Level).flat_map(|trace| &trace.points).map(|point| point.0),
    );
    places.sort_by(f64::total_cmp);
    places.dedup();
    let places = Vec::from_iter(places.iter().copied().step_by(places.len().div_ceil(MOST_SPOTS).max(1)));
    let band = |(index, &x): (usize, &f64)| {
        let value = |trace: &&Trace| {
            let (_, y) = trace.points.iter().find(|point| point.0 == x || trace.mark == Mark::Level)?;
            if trace.mark == Mark::Box {
                let figure = |(name, point): (&&str, &(f64, f64))| format!("\n{name}: {}", rounded(point.1, 6));
                return Some(["min", "q1", "median", "q3", "max"].iter().zip(&trace.points).map(figure).collect());
            }
            Some(format!("\n{}: {}{}", trace.name, rounded(*y, 4), layout.y.suffix))
        };
        let name = layout.categories.get(x as usize).cloned().unwrap_or_else(|| layout.x.label(x));
        let left = index.checked_sub(1).map_or(layout.x.low, |before| places[before].midpoint(x));
        let right = places.get(index + 1).map_or(layout.x.high, |next| next.midpoint(x));
        spot(
            pixel((left, layout.y.high)),
            pixel((right, layout.y.low)),
            name + &String::from_iter(rest.iter().filter_map(value)),
        )
    };
    let dot = |&(x, y): &(f64, f64)| {
        let (across, down) = pixel((x, y));
        spot((across - 5, down - 5), (across + 5, down + 5), format!("{}, {}", rounded(x, 6), rounded(y, 6)))
    };
    let dots = dots.iter().filter(|trace| trace.points.len() <= 5 * MOST_SPOTS).flat_map(|trace| &trace.points);
    places.iter().enumerate().map(band).chain(dots.map(dot)).collect()
}

/// Gives the spots to lay over the drawing.
fn draw(layout: &Layout, width: u32, svg: &mut String) -> Result<String, Box<dyn Error>> {
    let (names, letters) = (&layout.categories, (width as usize).saturating_sub(90) / LETTER_WIDTH);
    let bars = layout.traces.iter().filter(|trace| trace.mark == Mark::Bar).count().max(1);
    let longest = names.iter().map(|name| name.width() + 1).max().unwrap_or(0);
    let every = (longest * names.len()).div_ceil(letters.max(1)).max(1);
    // Names that do not fit side by side each get a line, though numbers can be left out between others.
    let is_sideways =
        layout.traces[0].mark == Mark::Box || every > 1 && !names.iter().all(|name| name.parse::<i64>().is_ok());
    let turned = |(x, y): (f64, f64)| if is_sideways { (y, -x) } else { (x, y) };
    let across = |axis: &Axis| Scale::numbered(axis, (letters / (Scale::numbered(axis, 12).widest() + 2)).clamp(3, 16));
    let (x, y, height) = if is_sideways {
        let row = if layout.traces[0].mark == Mark::Box { 48 } else { 12 + 12 * bars };
        (across(&layout.y), Scale::named(names, 1, letters * 2 / 5, -1.0), 90 + (row * names.len()).min(4_000) as u32)
    } else {
        let x = if names.is_empty() { across(&layout.x) } else { Scale::named(names, every, longest, 1.0) };
        (x, Scale::numbered(&layout.y, 7), (width / 2).max(260))
    };
    let (x_title, y_title) =
        if is_sideways { (&layout.y.title, &layout.x.title) } else { (&layout.x.title, &layout.y.title) };
    let area = SVGBackend::with_string(svg, (width, height)).into_drawing_area();
    let margin = (y.widest() * LETTER_WIDTH) as u32 + if y_title.is_empty() { 10 } else { 34 };
    let mut builder = ChartBuilder::on(&area);
    builder
        .margin(12)
        .margin_right(28)
        .x_label_area_size(if x_title.is_empty() { 28 } else { 48 })
        .y_label_area_size(margin);
    let mut chart = builder.build_cartesian_2d(x, y)?;
    let mut mesh = chart.configure_mesh();
    (if is_sideways { mesh.disable_y_mesh() } else { mesh.disable_x_mesh() }.bold_line_style(BLACK.mix(0.1)))
        .label_style(("sans-serif", 16))
        .axis_desc_style(("sans-serif", 18))
        .x_desc(Style::PLAIN.fit(x_title, letters))
        .y_desc(Style::PLAIN.fit(y_title, height as usize / LETTER_WIDTH - 4))
        .draw()?;
    // The bars of one histogram touch.
    let filled =
        if names.is_empty() && !layout.has_distributions && bars == 1 { 0.97 } else { 0.84 } * layout.bar_width;
    for (index, trace) in layout.traces.iter().enumerate() {
        let (color, points, width) = (rgb(index), thinned(trace), filled / bars as f64);
        let shift = if trace.mark == Mark::Bar { width * (index as f64 + 0.5) - filled / 2.0 } else { 0.0 };
        let marker = |point: (f64, f64), scale: f64, opacity: f64| {
            EmptyElement::at(point) + Polygon::new(shape(index, scale), color.mix(opacity).filled())
        };
        match trace.mark {
            Mark::Bar => {
                let bar = |&(x, y): &(f64, f64)| {
                    Rectangle::new(
                        [(x + shift - width / 2.0, 0.0), (x + shift + width / 2.0, y)].map(turned),
                        color.filled(),
                    )
                };
                chart.draw_series(points.iter().map(bar))?;
            }
            Mark::Box => {
                let (x, [least, lower, median, upper, greatest]) =
                    (points[0].0, [0, 1, 2, 3, 4].map(|index| points[index].1));
                let corners = [(x - 0.3, lower), (x + 0.3, upper)].map(turned);
                chart.draw_series(
                    [rgb(0).mix(0.35).filled(), BLACK.into()].map(|style| Rectangle::new(corners, style)),
                )?;
                let tick = |y: f64, reach: f64| [(x - reach, y), (x + reach, y)];
                let strokes = [
                    ([(x, least), (x, lower)], 1),
                    ([(x, upper), (x, greatest)], 1),
                    (tick(least, 0.15), 1),
                    (tick(greatest, 0.15), 1),
                    (tick(median, 0.3), 3),
                ];
                chart.draw_series(
                    strokes.map(|(ends, weight)| PathElement::new(ends.map(turned), BLACK.stroke_width(weight))),
                )?;
            }
            Mark::Dot if trace.times.is_empty() || trace.points.len() > MOST_POINTS => {
                chart.draw_series(
                    points.iter().map(|&point| marker(point, if points.len() > 500 { 0.5 } else { 0.9 }, 0.6)),
                )?;
            }
            Mark::Dot => {
                // The area of a dot grows with the number that it stands for.
                let (dots, most) =
                    (points.iter().zip(&trace.times), trace.times.iter().copied().max().unwrap_or(1) as f64);
                let scale = |times: usize| {
                    (times as f64 / most.max(9.0)).sqrt().max(0.2) * if points.len() > 500 { 1.5 } else { 2.7 }
                };
                chart.draw_series(dots.clone().map(|(&point, &times)| marker(point, scale(times), 0.6)))?;
                let label = |(&point, &times): (&(f64, f64), &usize)| {
                    EmptyElement::at(point)
                        + Text::new(times.to_string(), (4 * scale(times) as i32 + 6, -12), ("sans-serif", 14))
                };
                chart.draw_series(dots.filter(|(_, times)| **times > 1 && points.len() <= 150).map(label))?;
            }
            Mark::Level | Mark::Upright => {
                chart.draw_series(DashedLineSeries::new(
                    Vec::from_iter(points.into_iter().map(turned)),
                    7,
                    5,
                    BLACK.stroke_width(2),
                ))?;
            }
            Mark::Line | Mark::Curve => {
                chart.draw_series([PathElement::new(points.clone(), color.stroke_width(2))])?;
                chart.draw_series(
                    points.iter().filter(|_| key_mark(trace) == Mark::Line).map(|&point| marker(point, 1.0, 1.0)),
                )?;
            }
        }
        let whiskers =
            || trace.points.iter().zip(&trace.intervals).map(|(&(x, y), &(low, high))| (x + shift, low, y, high));
        match is_sideways {
            true => chart.draw_series(
                whiskers().map(|(x, low, y, high)| ErrorBar::new_horizontal(-x, low, y, high, BLACK.filled(), 4)),
            )?,
            false => chart.draw_series(
                whiskers().map(|(x, low, y, high)| ErrorBar::new_vertical(x, low, y, high, BLACK.filled(), 4)),
            )?,
        };
    }
    area.present()?;
    Ok(spots(layout, |point| chart.backend_coord(&turned(point))))
}

/// A line keeps the highest and lowest point of each stretch, so that no spike is lost.
fn thinned(trace: &Trace) -> Vec<(f64, f64)> {
    let stretch = trace.points.len().div_ceil(MOST_POINTS);
    if stretch <= 1 || trace.mark != Mark::Line {
        return trace.points.iter().copied().step_by(stretch.max(1)).collect();
    }
    let extremes = |points: &[(f64, f64)]| {
        let pick =
            |sign: f64| points.iter().copied().max_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1))).unwrap_or_default();
        let (low, high) = (pick(-1.0), pick(1.0));
        if low.0 < high.0 { [low, high] } else { [high, low] }
    };
    trace.points.chunks(2 * stretch).flat_map(extremes).collect()
}

/// Says so, if a scatter chart has more dots than are drawn.
pub fn thinning_note(layout: &Layout) -> Option<String> {
    let most = layout.traces.iter().filter(|trace| trace.mark == Mark::Dot).map(|trace| trace.points.len()).max()?;
    (most > MOST_POINTS).then(|| format!("one point in every {} is drawn", most.div_ceil(MOST_POINTS)))
}
