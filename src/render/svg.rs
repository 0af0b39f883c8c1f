//! Draws a chart as SVG, through plotters.

use super::chart::{Axis, Layout, Mark, Trace};
use super::wording::rounded;
use super::{escaped, printable};
use crate::diagnostic::clipped;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use std::error::Error;
use std::ops::Range;

/// Of the places where a pointer is told the values.
const MOST_SPOTS: usize = 200;
/// More would only make the page slow.
const MOST_POINTS: usize = 4_000;
/// Okabe and Ito's palette, which stays distinct under colour blindness.
const COLORS: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x00, 0x00, 0x00),
];

pub fn color(series: usize) -> String {
    let RGBColor(red, green, blue) = COLORS[series % COLORS.len()];
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// An axis with our own ticks, so that whole outcomes never get a tick at 2.5.
struct Scale {
    range: RangedCoordf64,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    fn new(axis: &Axis, categories: &[String], most: usize) -> Scale {
        let every = categories.len().div_ceil(most * 13 / 8).max(1);
        let room = most * 25 / 4 * every / categories.len().max(1);
        let named = categories
            .iter()
            .enumerate()
            .step_by(every)
            .map(|(position, name)| (position as f64, clipped(&printable(name), room.max(4))));
        let numbered = axis.ticks(most).into_iter().map(|tick| (tick, axis.label(tick)));
        Scale {
            range: (axis.low..axis.high).into(),
            ticks: if categories.is_empty() { numbered.collect() } else { named.collect() },
        }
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
    let name = escaped(&format!("A chart of {} against {}", layout.y.title, layout.x.title));
    svg.replacen("<svg ", &format!(r#"<svg class="chart" role="img" aria-label="{name}" "#), 1)
        .replace("</svg>", &(spots + "</svg>"))
}

/// Unseen boxes whose titles give the values under the pointer: around each dot, or else up through each position.
fn spots(layout: &Layout, pixel: impl Fn((f64, f64)) -> (i32, i32)) -> String {
    let spot = |(left, top): (i32, i32), (right, bottom): (i32, i32), title: String| {
        let (width, height, title) = (right - left, bottom - top, escaped(&title));
        format!(
            r#"<rect class="spot" x="{left}" y="{top}" width="{width}" height="{height}" fill="transparent"><title>{title}</title></rect>"#
        ) + "\n"
    };
    let (dots, rest): (Vec<_>, Vec<_>) = layout.traces.iter().partition(|trace| trace.mark == Mark::Dot);
    let mut places = Vec::from_iter(
        rest.iter().filter(|trace| trace.mark != Mark::Level).flat_map(|trace| &trace.points).map(|point| point.0),
    );
    places.sort_by(f64::total_cmp);
    places.dedup();
    let places = Vec::from_iter(places.iter().copied().step_by(places.len().div_ceil(MOST_SPOTS).max(1)));
    let band = |(index, &x): (usize, &f64)| {
        let value = |trace: &&Trace| {
            let (_, y) = trace.points.iter().find(|point| point.0 == x || trace.mark == Mark::Level)?;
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
    let area = SVGBackend::with_string(svg, (width, (width / 2).max(260))).into_drawing_area();
    let (x, y) =
        (Scale::new(&layout.x, &layout.categories, (width as usize / 47).max(4)), Scale::new(&layout.y, &[], 7));
    let margin = 34 + 8 * y.ticks.iter().map(|(_, label)| label.len() as u32).max().unwrap_or(0);
    let mut chart = ChartBuilder::on(&area)
        .margin(12)
        .margin_right(28)
        .x_label_area_size(48)
        .y_label_area_size(margin)
        .build_cartesian_2d(x, y)?;
    (chart.configure_mesh().disable_x_mesh().bold_line_style(BLACK.mix(0.1)))
        .label_style(("sans-serif", 16))
        .axis_desc_style(("sans-serif", 18))
        .x_desc(clipped(&printable(&layout.x.title), width as usize / 10))
        .y_desc(&layout.y.title)
        .draw()?;
    for (index, trace) in layout.traces.iter().enumerate() {
        let (color, points) = (COLORS[index % COLORS.len()], thinned(trace));
        let width = 0.84 * layout.bar_width / layout.traces.len() as f64;
        let shift = if trace.mark == Mark::Bar { width * (index as f64 + 0.5) - 0.42 * layout.bar_width } else { 0.0 };
        match trace.mark {
            Mark::Bar => {
                let bar = |&(x, y): &(f64, f64)| {
                    Rectangle::new([(x + shift - width / 2.0, 0.0), (x + shift + width / 2.0, y)], color.filled())
                };
                chart.draw_series(points.iter().map(bar))?
            }
            Mark::Dot => {
                chart.draw_series(points.iter().map(|&point| {
                    Circle::new(point, if points.len() > 500 { 2 } else { 3 }, color.mix(0.6).filled())
                }))?
            }
            Mark::Level => chart.draw_series(DashedLineSeries::new(points, 7, 5, color.stroke_width(2)))?,
            Mark::Line => {
                let dot = if points.len() <= 60 { 3 } else { 0 };
                chart.draw_series(LineSeries::new(points, color.filled().stroke_width(2)).point_size(dot))?
            }
        };
        let whisker = |(&(x, y), &(low, high)): (&(f64, f64), &(f64, f64))| {
            ErrorBar::new_vertical(x + shift, low, y, high, BLACK.filled(), 4)
        };
        chart.draw_series(trace.points.iter().zip(&trace.intervals).map(whisker))?;
    }
    area.present()?;
    Ok(spots(layout, |point| chart.backend_coord(&point)))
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
