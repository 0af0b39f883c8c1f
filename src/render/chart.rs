//! What a chart shows and on which axes, for both the terminal and the page.

use super::buckets::{self, Buckets};
use super::wording::{self, percent, round_step, rounded};
use crate::host::{Chart, Series};
use crate::value::distribution::Distribution;
use crate::value::number::share;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Bar,
    Line,
    Dot,
    Level,
}

pub struct Trace {
    pub name: String,
    pub mark: Mark,
    pub points: Vec<(f64, f64)>,
    /// The 95% interval of each point, or none.
    pub intervals: Vec<(f64, f64)>,
}

pub struct Axis {
    pub title: String,
    pub low: f64,
    pub high: f64,
    pub is_whole: bool,
    pub suffix: &'static str,
}

pub struct Layout {
    pub traces: Vec<Trace>,
    pub x: Axis,
    pub y: Axis,
    pub bar_width: f64,
    /// The names of the positions 0, 1, 2 and so on, if the outcomes do not lie on a number line.
    pub categories: Vec<String>,
    pub note: Option<String>,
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
        rounded(position, 11) + self.suffix
    }

    /// From 0 at the low end to 1 at the high end.
    pub fn fraction(&self, position: f64) -> f64 {
        ((position - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

/// Has at most about `most_bars` bars for each distribution.
pub fn layout(chart: &Chart, most_bars: usize) -> Layout {
    match chart {
        Chart::Distributions(values) => of_distributions(&wording::distributions(values), most_bars),
        Chart::Lines(series) => of_series(series, Mark::Line, ("position in the list", "value"), 0.0),
        Chart::Scatter(series) => of_series(series, Mark::Dot, ("first of the pair", "second of the pair"), 0.03),
    }
}

fn of_series(series: &[Series], mark: Mark, (x_title, y_title): (&str, &str), margin: f64) -> Layout {
    let points = series.iter().flat_map(|series| &series.points);
    let trace = |series: &Series| Trace {
        name: series.name.clone(),
        mark: if series.is_level { Mark::Level } else { mark },
        points: series.points.clone(),
        intervals: Vec::new(),
    };
    Layout {
        x: Axis::around(x_title, points.clone().map(|point| point.0), margin),
        y: Axis::around(y_title, points.map(|point| point.1), 0.04),
        traces: series.iter().map(trace).collect(),
        bar_width: 0.0,
        categories: Vec::new(),
        note: None,
    }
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

pub fn of_distributions(distributions: &[&Distribution], most_bars: usize) -> Layout {
    let mut buckets = buckets::group(distributions, most_bars.saturating_sub(2));
    if buckets.all.len() > 30 && buckets.is_numeric && number_line(&buckets, most_bars).is_none() {
        buckets = buckets::group(distributions, 24);
    }
    let line = number_line(&buckets, most_bars);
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
        Trace { name, mark, points: positions.iter().copied().zip(heights).collect(), intervals: intervals.collect() }
    };
    let traces: Vec<Trace> =
        wording::names(distributions).into_iter().zip(distributions).enumerate().map(trace).collect();
    let tops = traces.iter().flat_map(|trace| trace.points.iter().chain(&trace.intervals)).map(|point| point.1);
    let left_out = |(which, d): (usize, &&Distribution)| {
        (tails.iter().map(|tail| &tail.weights[which]).sum(), d.weights.total.clone())
    };
    let most_left_out =
        distributions.iter().enumerate().map(left_out).max_by(|a, b| share(&a.0, &a.1).total_cmp(&share(&b.0, &b.1)));
    Layout {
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
        note: most_left_out
            .filter(|_| !tails.is_empty())
            .map(|(part, whole)| format!("not drawn: far tails holding {}", percent(&part, &whole))),
    }
}
