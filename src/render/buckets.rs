//! Groups the outcomes of some distributions into few enough rows or bars: long tails fold, and reals are binned.

use crate::diagnostic::{clipped, counted};
use crate::value::distribution::Distribution;
use crate::value::format::rounded;
use crate::value::number::{NumberStyle, round_step, share};
use crate::value::{Kind, Value, compare, equal, format};
use dashu_int::UBig;

/// With no more outcomes than this, nothing is folded.
const FEW: usize = 30;
/// A folded tail holds less than this of every distribution.
const TAIL: f64 = 0.0005;
const BINS: f64 = 24.0;

pub struct Bucket {
    /// A grid takes several lines.
    pub label: String,
    /// For each distribution.
    pub weights: Vec<UBig>,
    /// Where it lies on a number line, unless it is a tail or holds no numbers.
    pub extent: Option<(f64, f64)>,
}

pub struct Buckets {
    pub all: Vec<Bucket>,
    pub is_numeric: bool,
    pub is_binned: bool,
}

struct Merged<'d> {
    distributions: &'d [&'d Distribution],
    /// Of all the distributions, ascending.
    values: Vec<&'d Value>,
}

/// At most about `most` buckets, or one for each outcome if that is `usize::MAX`.
pub fn group(distributions: &[&Distribution], most: usize) -> Buckets {
    let mut values: Vec<&Value> =
        distributions.iter().flat_map(|distribution| distribution.weights.outcomes()).collect();
    if distributions.len() > 1 {
        values.sort_by(|a, b| compare(a, b));
        values.dedup_by(|a, b| equal(a, b));
    }
    let outcomes = Merged { distributions, values };
    let is_numeric = distributions.iter().all(|distribution| distribution.weights.are_all(Kind::Number));
    let len = outcomes.values.len();
    if len <= FEW.min(most) || most == usize::MAX {
        return Buckets { all: (0..len).map(|index| outcomes.single(index)).collect(), is_numeric, is_binned: false };
    }
    let numeric = is_numeric.then(|| outcomes.numeric(most)).flatten();
    numeric.unwrap_or_else(|| Buckets { all: outcomes.likeliest(most), is_numeric: false, is_binned: false })
}

pub fn label(value: &Value) -> String {
    match value.kind() {
        Kind::Grid if value.size() <= 200 => format::printed(value).unwrap_or_default(),
        Kind::Text if value.as_text() != Some("") => clipped(value.as_text().unwrap_or_default(), 60),
        _ => format::clipped(value, 60),
    }
}

impl Merged<'_> {
    /// For each distribution, the weight of the outcomes in this range.
    fn weights(&self, range: std::ops::Range<usize>) -> Vec<UBig> {
        let within = |distribution: &&Distribution| {
            let entries = &distribution.weights.entries;
            let place = |index: usize| match self.values.get(index) {
                Some(value) => entries.partition_point(|(outcome, _)| compare(outcome, value).is_lt()),
                None => entries.len(),
            };
            entries[place(range.start)..place(range.end)].iter().map(|(_, weight)| weight).sum()
        };
        self.distributions.iter().map(within).collect()
    }

    fn single(&self, index: usize) -> Bucket {
        let position = self.values[index].as_f64().filter(|position| position.abs() < 1e300);
        Bucket {
            label: label(self.values[index]),
            weights: self.weights(index..index + 1),
            extent: position.map(|at| (at, at)),
        }
    }

    /// The outcomes between the two tails.
    fn body(&self) -> std::ops::Range<usize> {
        let edge = |distribution: &Distribution, level: f64| {
            let value = distribution.weights.quantile(&level.try_into().unwrap_or_default());
            self.values.partition_point(|other| compare(other, value).is_lt())
        };
        let start = self.distributions.iter().map(|distribution| edge(distribution, TAIL)).min().unwrap_or(0);
        let end = self.distributions.iter().map(|distribution| edge(distribution, 1.0 - TAIL) + 1).max().unwrap_or(0);
        // Folding one outcome would save nothing.
        (if start == 1 { 0 } else { start })..(if end + 1 == self.values.len() { end + 1 } else { end })
    }

    /// `None` if the numbers are too large or too close together to be put on a line.
    fn numeric(&self, most: usize) -> Option<Buckets> {
        let (body, len) = (self.body(), self.values.len());
        let is_binned =
            body.len() > most || body.len() > FEW && self.values[body.clone()].iter().any(|value| value.is_real());
        let (mut all, body, below, above) = if is_binned {
            self.bins(body, BINS.min(most as f64))?
        } else {
            let below = format!("≤ {}", label(self.values[body.start.saturating_sub(1)]));
            let above = format!("≥ {}", label(self.values[body.end.min(len - 1)]));
            (body.clone().map(|index| self.single(index)).collect(), body, below, above)
        };
        if body.start > 0 {
            all.insert(0, Bucket { label: below, weights: self.weights(0..body.start), extent: None });
        }
        all.extend((body.end < len).then(|| Bucket {
            label: above,
            weights: self.weights(body.end..len),
            extent: None,
        }));
        Some(Buckets { all, is_numeric: true, is_binned })
    }

    /// Also gives the outcomes that the bins cover, and labels for the tails.
    fn bins(
        &self,
        body: std::ops::Range<usize>,
        count: f64,
    ) -> Option<(Vec<Bucket>, std::ops::Range<usize>, String, String)> {
        let position = |value: &Value| value.as_f64().unwrap_or_default();
        let (low, high) = (position(self.values[body.start]), position(self.values[body.end - 1]));
        if !(high - low > 1e-9 * high.abs().max(low.abs()).max(1e-290) && high - low < 1e300) {
            return None;
        }
        let is_whole = self.values[body].iter().all(|value| !value.is_real() && position(value).fract() == 0.0);
        let is_money = self.values[0].as_number().and_then(|number| number.style()) == Some(NumberStyle::Money);
        let step = round_step((high - low) / count).max(if is_whole { 1.0 } else { 0.0 });
        // Counts from 1 read best as 1–5, 6–10.
        let offset = if is_whole && low == 1.0 { 1.0 } else { 0.0 };
        let (first, last) = (((low - offset) / step).floor() as i64, ((high - offset) / step + 1e-9).floor() as i64);
        // Through its digits, so that an outcome of 0.3 is not below an edge of 3 × 0.1.
        let edge = |bin: i64| rounded(bin as f64 * step + offset, 13).parse().unwrap_or(0.0);
        let text = |number: f64| if is_money { format::with_dollar(&rounded(number, 12)) } else { rounded(number, 12) };
        let place = |bin: i64| self.values.partition_point(|value| position(value) < edge(bin));
        let bin = |bin: i64| {
            let (start, end) = (edge(bin), if is_whole { edge(bin + 1) - 1.0 } else { edge(bin + 1) });
            let joint = if is_whole && low >= 0.0 { "–" } else { " to " };
            let label = if start == end { text(start) } else { format!("{}{joint}{}", text(start), text(end)) };
            let margin = if is_whole { 0.5 } else { 0.0 };
            Bucket {
                label,
                weights: self.weights(place(bin)..place(bin + 1)),
                extent: Some((start - margin, end + margin)),
            }
        };
        let (below, above) = (format!("< {}", text(edge(first))), format!("≥ {}", text(edge(last + 1))));
        Some(((first..=last).map(bin).collect(), place(first)..place(last + 1), below, above))
    }

    fn likeliest(&self, most: usize) -> Vec<Bucket> {
        let chance = |value: &Value| {
            let chances =
                self.distributions.iter().filter_map(|d| Some(share(d.weights.weight_of(value)?, &d.weights.total)));
            chances.fold(0.0, f64::max)
        };
        let mut ranked: Vec<(f64, usize)> =
            self.values.iter().enumerate().map(|(index, value)| (-chance(value), index)).collect();
        if ranked.len() > most {
            ranked.select_nth_unstable_by(FEW.min(most), |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            ranked.truncate(FEW.min(most));
            ranked.sort_by_key(|&(_, index)| index);
        }
        let mut buckets: Vec<Bucket> =
            ranked.iter().map(|&(_, index)| Bucket { extent: None, ..self.single(index) }).collect();
        if buckets.len() < self.values.len() {
            let shown = |which: usize| buckets.iter().map(|bucket| &bucket.weights[which]).sum::<UBig>();
            let weights =
                self.distributions.iter().enumerate().map(|(which, d)| &d.weights.total - shown(which)).collect();
            buckets.push(Bucket { label: counted(self.values.len() - buckets.len(), "other"), weights, extent: None });
        }
        buckets
    }
}
