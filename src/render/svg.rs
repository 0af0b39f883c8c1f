//! Draws a chart as SVG. Nothing in it has an id, so any number of charts can share a page.

use super::chart::{Axis, Layout, Trace};
use super::svg_marks::{self, INK, Point, line, rectangle};
use super::{Style, escaped, wrapped};
use crate::host::Mark;
use crate::value::format::rounded;
use unicode_width::UnicodeWidthStr;

/// Of the places where a pointer is told the values.
const MOST_SPOTS: usize = 200;
/// More would only make the page slow.
const MOST_POINTS: usize = 4_000;
/// A line with more has no markers.
const MOST_MARKERS: usize = 60;
/// Of a label's character and line, in pixels.
const LETTER_WIDTH: usize = 8;
const LINE_HEIGHT: f64 = 16.0;
const TOP: f64 = 12.0;

/// Where the layout's numbers fall in the drawing.
struct Frame<'l> {
    layout: &'l Layout,
    /// Whether `x` runs down the page.
    is_sideways: bool,
    left: f64,
    right: f64,
    bottom: f64,
    /// What each row keeps free for its name, if the names are too long to stand beside the rows.
    heading: f64,
    /// The labels along `x` and along `y`.
    ticks: [Vec<(f64, String)>; 2],
}

fn numbered(axis: &Axis, most: usize) -> Vec<(f64, String)> {
    axis.ticks(most).into_iter().map(|tick| (tick, axis.label(tick))).collect()
}

fn widest(ticks: &[(f64, String)]) -> usize {
    ticks.iter().map(|(_, label)| label.width()).max().unwrap_or(0)
}

fn text((x, y): Point, anchor: &str, words: &str) -> String {
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"{anchor}\">{}</text>\n", escaped(words))
}

/// Breaks at spaces, and inside a word that is too long by itself.
fn folded(name: &str, letters: usize) -> Vec<String> {
    let lines = wrapped(name, letters).into_iter().map(|line| Vec::from_iter(line.chars()));
    lines.flat_map(|line| Vec::from_iter(line.chunks(letters).map(String::from_iter))).collect()
}

fn bars(layout: &Layout) -> usize {
    layout.traces.iter().filter(|trace| trace.mark == Mark::Bar).count()
}

impl Frame<'_> {
    fn new(layout: &Layout, width: u32) -> Frame<'_> {
        let letters = ((width as usize).saturating_sub(80) / LETTER_WIDTH).max(10);
        let named = |(place, name): (usize, &String)| (place as f64, Style::PLAIN.fit(name, 200));
        let names = Vec::from_iter(layout.categories.iter().enumerate().map(named));
        let every = ((widest(&names) + 1) * names.len()).div_ceil(letters).max(1);
        // Names that do not fit side by side each get a row, though numbers can be left out between others.
        let has_boxes = layout.traces[0].mark == Mark::Box;
        let is_sideways = has_boxes || every > 1 && !names.iter().all(|(_, name)| name.parse::<i64>().is_ok());
        let across =
            |axis: &Axis, letters: usize| numbered(axis, (letters / (widest(&numbered(axis, 12)) + 2)).clamp(3, 16));
        let (ticks, beside, heading, height) = if is_sideways {
            let beside = Some(widest(&names)).filter(|&widest| widest <= letters * 2 / 5);
            let lines = names.iter().map(|(_, name)| folded(name, letters).len()).max().filter(|_| beside.is_none());
            let (beside, heading) = (beside.unwrap_or(0), lines.unwrap_or(0) as f64 * LINE_HEIGHT);
            let row = heading + if has_boxes { 48.0 } else { 12.0 + 12.0 * bars(layout).max(1) as f64 };
            let height = row * names.len() as f64;
            ([names, across(&layout.y, letters - beside)], beside, heading, height)
        } else {
            let x =
                if names.is_empty() { across(&layout.x, letters) } else { names.into_iter().step_by(every).collect() };
            let y = numbered(&layout.y, 7);
            let beside = widest(&y);
            ([x, y], beside, 0.0, f64::from(width / 2).max(260.0) - 70.0)
        };
        let upright_title = if is_sideways { &layout.x.title } else { &layout.y.title };
        let left = (beside * LETTER_WIDTH + if upright_title.is_empty() { 18 } else { 36 }) as f64;
        Frame { layout, is_sideways, left, right: f64::from(width) - 24.0, bottom: TOP + height, heading, ticks }
    }

    fn pixel(&self, (x, y): Point) -> Point {
        let (along, up) = (self.layout.x.fraction(x), self.layout.y.fraction(y));
        let (width, height) = (self.right - self.left, self.bottom - TOP);
        if !self.is_sideways {
            return (self.left + along * width, self.bottom - up * height);
        }
        let (rows, headings) = (self.layout.categories.len() as f64, (x + 0.5).ceil().max(1.0));
        (self.left + up * width, TOP + headings * self.heading + along * (height - rows * self.heading))
    }

    fn line(&self, points: &[Point], ink: &str, look: &str) -> String {
        line(points.iter().map(|&point| self.pixel(point)), ink, look)
    }

    fn axes(&self) -> String {
        let Frame { layout, left, right, bottom, .. } = *self;
        let below = |x: f64, label: &str| {
            line([(x, bottom), (x, bottom + 5.0)], INK, "") + &text((x, bottom + 20.0), "middle", label)
        };
        let beside = |y: f64, label: &str| {
            line([(left - 5.0, y), (left, y)], INK, "") + &text((left - 9.0, y + 4.0), "end", label)
        };
        let letters = ((right - left) as usize / LETTER_WIDTH).max(10);
        let mut svg = line([(left, TOP), (left, bottom), (right, bottom)], INK, "");
        for (place, label) in &self.ticks[0] {
            let (x, y) = self.pixel((*place, layout.y.low));
            if self.heading > 0.0 {
                let (end, lines) = (self.pixel((place - 0.49, 0.0)).1, folded(label, letters));
                for (above, words) in (0..lines.len()).rev().zip(&lines) {
                    svg += &text((left + 5.0, end - 2.0 - above as f64 * LINE_HEIGHT), "start", words);
                }
            } else {
                svg += &if self.is_sideways { beside(y, label) } else { below(x, label) };
            }
        }
        for (value, label) in &self.ticks[1] {
            let (x, y) = self.pixel((layout.x.low, *value));
            svg += &self.line(&[(layout.x.low, *value), (layout.x.high, *value)], INK, r#" opacity="0.1""#);
            svg += &if self.is_sideways { below(x, label) } else { beside(y, label) };
        }
        let [level, upright] = if self.is_sideways { [&layout.y, &layout.x] } else { [&layout.x, &layout.y] };
        let upright = Style::PLAIN.fit(&upright.title, (bottom as usize + 40) / LETTER_WIDTH);
        let upright = text((-(bottom / 2.0 + 15.0), 16.0), "middle", &upright);
        svg + &text((left.midpoint(right), bottom + 42.0), "middle", &Style::PLAIN.fit(&level.title, letters))
            + &format!("<g transform=\"rotate(-90)\">{upright}</g>\n")
    }

    fn trace(&self, (index, trace): (usize, &Trace)) -> String {
        let (layout, points, bars) = (self.layout, thinned(trace), bars(self.layout).max(1) as f64);
        // The bars of one histogram touch.
        let are_touching = layout.categories.is_empty() && !layout.has_distributions && bars == 1.0;
        let filled = layout.bar_width * if are_touching { 0.97 } else { 0.84 };
        let width = filled / bars;
        let shift = if trace.mark == Mark::Bar { width * (index as f64 + 0.5) - filled / 2.0 } else { 0.0 };
        let marker =
            |point: Point, scale: f64, opacity: f64| svg_marks::marker(index, self.pixel(point), scale, opacity);
        let is_crowded = points.len() > 500;
        let marks: String = match trace.mark {
            Mark::Bar => {
                let corners = |&(x, y): &Point| [(x + shift - width / 2.0, 0.0), (x + shift + width / 2.0, y)];
                points.iter().map(|point| svg_marks::bar(index, corners(point).map(|it| self.pixel(it)))).collect()
            }
            Mark::Box => {
                let (x, [least, lower, median, upper, greatest]) =
                    (points[0].0, [0, 1, 2, 3, 4].map(|at| points[at].1));
                let look = format!(r#"fill="{}" fill-opacity="0.35" stroke="{INK}""#, svg_marks::color(0));
                let tick = |y: f64, reach: f64| [(x - reach, y), (x + reach, y)];
                let thin =
                    [[(x, least), (x, lower)], [(x, upper), (x, greatest)], tick(least, 0.15), tick(greatest, 0.15)];
                rectangle([(x - 0.3, lower), (x + 0.3, upper)].map(|it| self.pixel(it)), &look, "")
                    + &thin.map(|ends| self.line(&ends, INK, "")).concat()
                    + &self.line(&tick(median, 0.3), INK, r#" stroke-width="3""#)
            }
            Mark::Dot if trace.times.is_empty() || trace.points.len() > MOST_POINTS => {
                points.iter().map(|&point| marker(point, if is_crowded { 0.5 } else { 0.9 }, 0.6)).collect()
            }
            Mark::Dot => {
                // The area of a dot grows with the number that it stands for.
                let most = trace.times.iter().copied().fold(9, usize::max) as f64;
                let dot = |(&point, &times): (&Point, &usize)| {
                    let scale = (times as f64 / most).sqrt().max(0.2) * if is_crowded { 1.5 } else { 2.7 };
                    let ((x, y), is_counted) = (self.pixel(point), times > 1 && points.len() <= 150);
                    let count = is_counted.then(|| text((x + 4.0 * scale + 3.0, y - 4.0), "start", &times.to_string()));
                    marker(point, scale, 0.6) + &count.unwrap_or_default()
                };
                points.iter().zip(&trace.times).map(dot).collect()
            }
            Mark::Level | Mark::Upright => self.line(&points, INK, svg_marks::RULED),
            Mark::Line | Mark::Curve => {
                let markers = points.iter().filter(|_| key_mark(trace) == Mark::Line);
                self.line(&points, svg_marks::color(index), &svg_marks::stroke(index, has_dashes(layout)))
                    + &String::from_iter(markers.map(|&point| marker(point, 1.0, 1.0)))
            }
        };
        let whisker = |(&(x, _), &(low, high)): (&Point, &Point)| {
            let (x, cap) = (x + shift, width.min((layout.x.high - layout.x.low) / 16.0) / 8.0);
            let corners = [(-cap, low), (cap, low), (0.0, low), (0.0, high), (-cap, high), (cap, high)];
            self.line(&corners.map(|(aside, y)| (x + aside, y)), INK, "")
        };
        marks + &String::from_iter(trace.points.iter().zip(&trace.intervals).map(whisker))
    }

    /// Unseen boxes whose titles give the values under the pointer: around each dot, or else through each position.
    fn spots(&self) -> String {
        let layout = self.layout;
        let spot = |corners: [Point; 2], title: String| {
            rectangle(corners, r#"class="spot" fill="transparent""#, &format!("<title>{}</title>", escaped(&title)))
        };
        let (dots, rest): (Vec<_>, Vec<_>) =
            layout.traces.iter().filter(|trace| trace.mark != Mark::Upright).partition(|trace| trace.mark == Mark::Dot);
        let has_places =
            |trace: &&&Trace| if bars(layout) > 0 { trace.mark == Mark::Bar } else { trace.mark != Mark::Level };
        let mut places = Vec::from_iter(rest.iter().filter(has_places).flat_map(|it| &it.points).map(|point| point.0));
        places.sort_by(f64::total_cmp);
        places.dedup();
        let step = places.len().div_ceil(MOST_SPOTS).max(1);
        let places = Vec::from_iter(places.into_iter().step_by(step));
        let band = |(index, &x): (usize, &f64)| {
            let value = |trace: &&Trace| {
                let (_, y) = trace.points.iter().find(|point| point.0 == x || trace.mark == Mark::Level)?;
                if trace.mark == Mark::Box {
                    let figure = |(name, point): (&&str, &Point)| format!("\n{name}: {}", rounded(point.1, 6));
                    return Some(["min", "q1", "median", "q3", "max"].iter().zip(&trace.points).map(figure).collect());
                }
                Some(format!("\n{}: {}{}", trace.name, rounded(*y, 4), layout.y.suffix))
            };
            let name = layout.categories.get(x as usize).or(layout.bins.get(index * step));
            let left = index.checked_sub(1).map_or(layout.x.low, |before| places[before].midpoint(x));
            let right = places.get(index + 1).map_or(layout.x.high, |next| next.midpoint(x));
            spot(
                [(left, layout.y.high), (right, layout.y.low)].map(|corner| self.pixel(corner)),
                name.cloned().unwrap_or_else(|| layout.x.label(x)) + &String::from_iter(rest.iter().filter_map(value)),
            )
        };
        let dot = |&(x, y): &Point| {
            let (across, down) = self.pixel((x, y));
            spot([-5.0, 5.0].map(|by| (across + by, down + by)), format!("{}, {}", rounded(x, 6), rounded(y, 6)))
        };
        let dots = dots.iter().filter(|trace| trace.points.len() <= 5 * MOST_SPOTS).flat_map(|trace| &trace.points);
        places.iter().enumerate().map(band).chain(dots.map(dot)).collect()
    }
}

pub fn chart(layout: &Layout, width: u32) -> String {
    let frame = Frame::new(layout, width);
    let titles: Vec<&str> = [&*layout.y.title, &layout.x.title].into_iter().filter(|title| !title.is_empty()).collect();
    let kind = if layout.traces[0].mark == Mark::Box { "A box plot" } else { "A chart" };
    let name = format!("{kind}{}{}", if titles.is_empty() { "" } else { " of " }, titles.join(" against "));
    let (name, height) = (escaped(layout.title.as_ref().unwrap_or(&name)), frame.bottom + 50.0);
    format!(
        "<svg class=\"chart\" role=\"img\" aria-label=\"{name}\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-size=\"13\" fill=\"{INK}\">\n{}{}{}</svg>\n",
        frame.axes(),
        String::from_iter(layout.traces.iter().enumerate().map(|trace| frame.trace(trace))),
        frame.spots(),
    )
}

/// Whether there are several lines to tell apart.
pub fn has_dashes(layout: &Layout) -> bool {
    layout.traces.iter().filter(|trace| matches!(trace.mark, Mark::Line | Mark::Curve)).count() > 1
}

/// How a trace looks in the legend.
pub fn key_mark(trace: &Trace) -> Mark {
    if trace.mark == Mark::Line && trace.points.len() > MOST_MARKERS { Mark::Curve } else { trace.mark }
}

/// A line keeps the highest and lowest point of each stretch, so that no spike is lost.
fn thinned(trace: &Trace) -> Vec<Point> {
    let stretch = trace.points.len().div_ceil(MOST_POINTS);
    if stretch <= 1 || trace.mark != Mark::Line {
        return trace.points.iter().copied().step_by(stretch.max(1)).collect();
    }
    let extremes = |points: &[Point]| {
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
