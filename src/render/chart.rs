//! What a chart shows and on which axes, for both the terminal and the page.

use super::buckets::{self, Buckets};
use super::wording::{self, percent};
use crate::host::{Chart, ChartKind, Mark, Series};
use crate::value::distribution::Distribution;
use crate::value::format::rounded;
use crate::value::number::{round_step, share};
use dashu_int::UBig;

#[derive(Clone)]
pub struct Trace {
    pub name: String,
    pub mark: Mark,
    pub points: Vec<(f64, f64)>,
    /// The 95% interval of each point, or none.
    pub intervals: Vec<(f64, f64)>,
    /// How many dots each point stands for, if any coincide.
    pub times: Vec<usize>,
}

pub struct Axis {
    pub title: String,
    pub low: f64,
    pub high: f64,
    pub is_whole: bool,
    pub suffix: &'static str,
}

pub struct Layout {
    pub title: Option<String>,
    pub has_distributions: bool,
    /// Whether the title of `y` says more than the chart itself does.
    pub has_own_y: bool,
    pub traces: Vec<Trace>,
    pub x: Axis,
    pub y: Axis,
    pub bar_width: f64,
    /// The names of the positions 0, 1, 2 and so on, if the outcomes do not lie on a number line.
    pub categories: Vec<String>,
    /// What each bar holds, if the bars are bins.
    pub bins: Vec<String>,
    pub note: Option<String>,
}

impl Trace {
    /// Whether it is a line that goes straight up from 0.
    pub fn is_stem(&self) -> bool {
        self.mark == Mark::Line && matches!(self.points[..], [(foot, 0.0), (top, _)] if foot == top)
    }
}

impl Axis {
    fn around(title: &str, values: impl Iterator<Item = f64> + Clone, margin: f64) -> Axis {
        let (low, high) =
            (values.clone().fold(f64::INFINITY, f64::min), values.clone().fold(f64::NEG_INFINITY, f64::max));
        let is_flat = high - low <= (1e-9 * high.abs()).max(1e-290);
        let margin = if is_flat { (high.abs() * 0.1).max(1.0) } else { (high - low) * margin };
        Axis {
            title: title.into(),
            low: low - margin,
            high: high + margin,
            is_whole: values.into_iter().all(|value| value.fract() == 0.0),
            suffix: "",
        }
    }

    /// At most `most` round positions.
    pub fn ticks(&self, most: usize) -> Vec<f64> {
        let step = round_step((self.high - self.low) / most.max(2) as f64).max(if self.is_whole { 1.0 } else { 0.0 });
        let (first, last) = ((self.low / step - 1e-9).ceil() as i64, (self.high / step + 1e-9).floor() as i64);
        (first..=last).map(|tick| tick as f64 * step).collect()
    }

    pub fn label(&self, position: f64) -> String {
        // A tick at 0 may be a hair away from it.
        rounded(if position.abs() < 1e-9 * (self.high - self.low) { 0.0 } else { position }, 11) + self.suffix
    }

    /// From 0 at the low end to 1 at the high end.
    pub fn fraction(&self, position: f64) -> f64 {
        ((position - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

/// Has at most about `most_bars` bars for each distribution.
pub fn layout(chart: &Chart, most_bars: usize) -> Layout {
    let mut layout = match &chart.kind {
        ChartKind::Distributions(values) => of_distributions(&wording::distributions(values), &chart.series, most_bars),
        _ => of_series(chart),
    };
    // A box lies on its side, so what goes across it is its values.
    let (across, upward) =
        if matches!(chart.kind, ChartKind::Boxes) { (&chart.y, &chart.x) } else { (&chart.x, &chart.y) };
    layout.x.title = across.clone().unwrap_or(layout.x.title);
    layout.y.title = upward.clone().unwrap_or(layout.y.title);
    Layout { title: chart.title.clone(), has_own_y: upward.is_some(), ..layout }
}

fn trace(series: &Series, scale: f64) -> Trace {
    let mut points: Vec<(f64, f64)> = series.points.iter().map(|&(x, y)| (x, scale * y)).collect();
    let mut times = Vec::new();
    if series.mark == Mark::Dot {
        let mut sorted = points.clone();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
            (points, times) = sorted.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).unzip();
        }
    }
    Trace { name: series.name.clone(), mark: series.mark, points, intervals: Vec::new(), times }
}

fn of_series(chart: &Chart) -> Layout {
    let traces: Vec<Trace> =
        chart.series.iter().map(|series| trace(series, if chart.has_shares { 100.0 } else { 1.0 })).collect();
    let points = || traces.iter().filter(|trace| trace.mark != Mark::Upright).flat_map(|trace| &trace.points);
    let (x_title, y_title, margin, bar_width) = match chart.kind {
        ChartKind::Scatter => ("first of the pair", "second of the pair", 0.03, 0.0),
        ChartKind::Bars | ChartKind::Boxes => ("", "", 0.0, 1.0),
        ChartKind::Histogram { width } => ("value", "", 0.0, width),
        _ => ("position in the list", "value", 0.0, 0.0),
    };
    // Bars and densities stand on 0.
    let floor = Some(0.0).filter(|_| traces[0].mark == Mark::Bar || chart.y.as_deref() == Some("density"));
    let mut y = Axis::around(y_title, points().map(|point| point.1).chain(floor), 0.04);
    y.low = floor.filter(|_| points().all(|point| point.1 >= 0.0)).unwrap_or(y.low);
    y.suffix = if chart.has_shares { "%" } else { "" };
    let mut x = Axis::around(x_title, points().map(|point| point.0), margin);
    let mut bins = Vec::new();
    if let ChartKind::Histogram { width } = chart.kind {
        let bars = &traces[0].points;
        (x.low, x.high) = (bars[0].0 - width / 2.0, bars[bars.len() - 1].0 + width / 2.0);
        x.is_whole &= width == 1.0;
        let range = |middle: f64| format!("{} to {}", x.label(middle - width / 2.0), x.label(middle + width / 2.0));
        bins = bars.iter().map(|bar| range(bar.0)).collect();
    } else if bar_width > 0.0 {
        (x.low, x.high) = (-0.5, chart.categories.len() as f64 - 0.5);
    }
    let (categories, note) = (chart.categories.clone(), chart.note.clone());
    Layout { title: None, has_distributions: false, has_own_y: false, traces, x, y, bar_width, categories, bins, note }
        .with_room_for_uprights()
}

impl Layout {
    /// Widens the axis by whole bars, and draws each upright line to the top.
    fn with_room_for_uprights(mut self) -> Layout {
        for trace in self.traces.iter_mut().filter(|trace| trace.mark == Mark::Upright) {
            let (at, width) = (trace.points[0].0, self.bar_width);
            let beyond = |gap: f64| ((gap / width + 0.25).ceil() * width).min(gap + 2.0 * width).max(0.0);
            (self.x.low, self.x.high) = (self.x.low - beyond(self.x.low - at), self.x.high + beyond(at - self.x.high));
            trace.points = vec![(at, self.y.low), (at, self.y.high)];
        }
        self
    }
}

/// How much of a distribution lies on each side of an observed value.
fn sides(distribution: &Distribution, at: f64) -> String {
    let weights = &distribution.weights;
    let side = |holds: fn(&f64, &f64) -> bool| {
        let within = weights.iter().filter(|(outcome, _)| outcome.as_f64().is_some_and(|outcome| holds(&outcome, &at)));
        percent(&within.map(|(_, weight)| weight).sum::<UBig>(), &weights.total)
    };
    format!("{} is at or above {}, and {} at or below", side(f64::ge), rounded(at, 6), side(f64::le))
}

/// The middle of each bucket and the width of a bar, if a number line has room for them all.
fn number_line(buckets: &Buckets, most_bars: usize) -> Option<(Vec<f64>, f64)> {
    let extents: Vec<(f64, f64)> = buckets.all.iter().filter_map(|bucket| bucket.extent).collect();
    let middles: Vec<f64> = extents.iter().map(|(start, end)| start.midpoint(*end)).collect();
    let width = middles.windows(2).map(|pair| pair[1] - pair[0]).reduce(f64::min)?;
    let (span, size) = (middles[middles.len() - 1] - middles[0], middles[0].abs());
    (buckets.is_numeric && width > 1e-9 * size.max(1e-280) && span / width < most_bars as f64)
        .then_some((middles, width))
}

/// Thin bars at their true places, for uneven outcomes that an upright line must stand among.
fn spikes(buckets: &Buckets, uprights: &[Series], most_bars: usize) -> Option<(Vec<f64>, f64)> {
    let places: Vec<f64> =
        buckets.all.iter().filter_map(|bucket| bucket.extent).map(|(start, end)| start.midpoint(end)).collect();
    let all = || places.iter().copied().chain(uprights.iter().map(|upright| upright.points[0].0));
    let (low, high) = (all().reduce(f64::min)?, all().reduce(f64::max)?);
    let width = if high - low > 1e-6 * high.abs() {
        (high - low) / most_bars.min(60) as f64
    } else {
        high.abs().max(10.0) / 10.0
    };
    (!uprights.is_empty() && !places.is_empty()).then_some((places, width))
}

pub fn of_distributions(distributions: &[&Distribution], uprights: &[Series], most_bars: usize) -> Layout {
    let mut buckets = buckets::group(distributions, most_bars.saturating_sub(2));
    if buckets.all.len() > 30 && buckets.is_numeric && number_line(&buckets, most_bars).is_none() {
        buckets = buckets::group(distributions, 24);
    }
    let line = number_line(&buckets, most_bars).or_else(|| spikes(&buckets, uprights, most_bars));
    let uprights = if line.is_some() { uprights } else { &[] };
    let (drawn, tails): (Vec<_>, Vec<_>) =
        buckets.all.iter().partition(|bucket| line.is_none() || bucket.extent.is_some());
    let categories = drawn.iter().filter(|_| line.is_none()).map(|bucket| bucket.label.replace('\n', " ")).collect();
    let mark = if distributions.len() > 2 && line.is_some() { Mark::Line } else { Mark::Bar };
    let (positions, bar_width) = line.unwrap_or_else(|| ((0..drawn.len()).map(|index| index as f64).collect(), 1.0));
    let trace = |(which, (name, distribution)): (usize, (String, &&Distribution))| {
        let weights = drawn.iter().map(|bucket| &bucket.weights[which]);
        let heights = weights.clone().map(|weight| 100.0 * share(weight, &distribution.weights.total));
        let intervals = weights
            .filter_map(|weight| distribution.chance_interval(weight))
            .map(|(low, high)| (100.0 * low, 100.0 * high));
        Trace {
            name,
            mark,
            points: positions.iter().copied().zip(heights).collect(),
            intervals: intervals.collect(),
            times: Vec::new(),
        }
    };
    let traces = wording::names(distributions).into_iter().zip(distributions).enumerate().map(trace);
    let traces: Vec<Trace> = traces.chain(uprights.iter().map(|upright| self::trace(upright, 1.0))).collect();
    let tops = traces.iter().flat_map(|trace| trace.points.iter().chain(&trace.intervals)).map(|point| point.1);
    let left_out = |(which, d): (usize, &&Distribution)| {
        (tails.iter().map(|tail| &tail.weights[which]).sum(), d.weights.total.clone())
    };
    let most_left_out =
        distributions.iter().enumerate().map(left_out).max_by(|a, b| share(&a.0, &a.1).total_cmp(&share(&b.0, &b.1)));
    let tails = most_left_out.filter(|_| !tails.is_empty());
    let tails = tails.map(|(part, whole)| format!("not drawn: far tails holding {}", percent(&part, &whole)));
    let sides =
        uprights.iter().filter(|_| distributions.len() == 1).map(|line| sides(distributions[0], line.points[0].0));
    let note = sides.chain(tails).reduce(|so_far, next| format!("{so_far}; {next}"));
    Layout {
        title: None,
        has_distributions: true,
        has_own_y: false,
        x: Axis {
            title: wording::common_title(distributions).unwrap_or("outcome".into()),
            low: positions[0] - bar_width / 2.0,
            high: positions[positions.len() - 1] + bar_width / 2.0,
            is_whole: !buckets.is_binned && positions.iter().all(|position| position.fract() == 0.0),
            suffix: "",
        },
        y: Axis {
            title: "probability".into(),
            low: 0.0,
            high: tops.fold(1e-9, f64::max) * 1.04,
            is_whole: false,
            suffix: "%",
        },
        traces,
        bar_width,
        categories,
        bins: drawn.iter().filter(|_| buckets.is_binned).map(|bucket| bucket.label.clone()).collect(),
        note,
    }
    .with_room_for_uprights()
}
