//! What a table of distributions says, for both the terminal and the page.

use super::buckets::{self, Buckets};
use super::wording::{self, percent};
use crate::diagnostic::{counted, grouped};
use crate::value::distribution::{Distribution, Method};
use crate::value::format::rounded;
use crate::value::number::{NumberStyle, share};
use crate::value::{Kind, Value, format, sequence};
use dashu_int::UBig;

/// All the totals of `10d6` fit.
const MOST_ROWS: usize = 60;
const LONGEST_FRACTION: usize = 24;

pub struct OddsTable {
    pub title: String,
    pub labels: Vec<String>,
    /// The labels from here on are of figures such as the mean.
    pub first_figure: usize,
    pub columns: Vec<Column>,
    pub at_least: Option<Vec<String>>,
    pub notes: Vec<String>,
}

/// One distribution. Each list has an entry for each label, or is empty.
#[derive(Default)]
pub struct Column {
    pub name: String,
    pub values: Vec<String>,
    pub margins: Vec<String>,
    /// Whether the interval holds the exact value.
    pub verdicts: Vec<Option<bool>>,
    pub fractions: Vec<String>,
    /// For the outcomes only, and empty if another column's bars show the same thing better.
    pub bars: Vec<f64>,
}

pub fn table(distributions: &[&Distribution], is_whole: bool) -> OddsTable {
    let has_bins = distributions[0].unbinned.is_some();
    let mut buckets = buckets::group(distributions, if is_whole || has_bins { usize::MAX } else { MOST_ROWS });
    if let ([endless], false) = (distributions, is_whole) {
        end_with_the_fractions(endless, &mut buckets);
    }
    let mut labels: Vec<String> = buckets.all.iter().map(|bucket| bucket.label.clone()).collect();
    if has_bins {
        let bins = Vec::from_iter(distributions.iter().flat_map(|one| one.weights.outcomes().cloned()));
        labels = sequence::distinct(&bins).iter().map(bin_label).collect();
    }
    let (first_figure, is_alone) = (labels.len(), distributions.len() == 1);
    let has_figure_rows = (buckets.is_numeric || has_bins) && !is_alone;
    labels.extend(["mean", "sd"].into_iter().filter(|_| has_figure_rows).map(String::from));
    let truths: Vec<Option<usize>> =
        (0..distributions.len()).map(|which| truth_of(which, distributions, &buckets)).collect();
    let names = wording::names(distributions);
    let columns = names.into_iter().enumerate().map(|(which, name)| {
        let mut column = Column { name, ..outcome_cells(distributions, &buckets, which, truths[which]) };
        if has_figure_rows {
            column.add_figures(distributions[which].for_figures(), truths[which].map(|truth| distributions[truth]));
        }
        column
    });
    let mut notes = Vec::from_iter((is_alone && buckets.is_numeric).then(|| summary(distributions[0])));
    notes.extend(method_notes(distributions, truths.iter().any(Option::is_some)));
    OddsTable {
        title: wording::common_title(distributions).unwrap_or_default(),
        labels,
        first_figure,
        columns: columns.collect(),
        at_least: (is_alone && buckets.is_numeric && first_figure > 1).then(|| at_least(distributions[0], &buckets)),
        notes,
    }
}

fn bin_label(bin: &Value) -> String {
    let end = |index: usize| Some(rounded(bin.as_sequence()?.get(index).as_f64()?, 11));
    match (end(0), end(1)) {
        (Some(low), Some(high)) if low == high => format!("exactly {low}"),
        (Some(low), Some(high)) => format!("{low} to {high}"),
        (Some(low), None) => format!("> {low}"),
        (None, high) => format!("< {}", high.unwrap_or_default()),
    }
}

/// For each row of an endless distribution, its fraction if that is known and short.
fn derived_fractions(distribution: &Distribution, buckets: &Buckets, which: usize) -> Vec<String> {
    let mut before = UBig::ZERO;
    let fraction = |bucket: &buckets::Bucket| {
        let fraction = short_fraction(distribution.derived_chance(&before, &bucket.weights[which]));
        before += &bucket.weights[which];
        fraction
    };
    buckets
        .all
        .iter()
        .filter(|_| {
            buckets.is_numeric && distribution.derived.as_ref().is_some_and(|derived| derived.may_have_fractions)
        })
        .map(fraction)
        .collect()
}

/// Joins the rows from where the fractions get long into one, unless those are a large part of the whole.
fn end_with_the_fractions(distribution: &Distribution, buckets: &mut Buckets) {
    let Some(long) = derived_fractions(distribution, buckets, 0).iter().position(String::is_empty) else { return };
    // The rest's own fraction is about as long as that of the row before it.
    let first = long.saturating_sub(1);
    let rest: UBig = buckets.all[first..].iter().map(|bucket| &bucket.weights[0]).sum();
    let row = distribution.cumulative().partition_point(|so_far| *so_far <= &distribution.weights.total - &rest);
    if share(&rest, &distribution.weights.total) < 0.15 && row < distribution.weights.entries.len() {
        let label = format!("≥ {}", buckets::label(&distribution.weights.entries[row].0));
        buckets.all.splice(first.., [buckets::Bucket { label, weights: vec![rest], extent: None }]);
    }
}

/// The exact distribution that a simulation beside it estimates. A title is only the last line of a block, and two
/// experiments may share one, so the simulation must also lie where its twin could have put it.
fn truth_of(simulated: usize, all: &[&Distribution], buckets: &Buckets) -> Option<usize> {
    // By the Dvoretzky-Kiefer-Wolfowitz inequality, a twin strays further less than once in a million.
    let furthest = 2.7 / all[simulated].kept()?.sqrt();
    let is_twin = |exact: &usize| {
        let mut gap = 0.0;
        let mut is_near = |bucket: &buckets::Bucket| {
            let [seen, due] = [simulated, *exact].map(|which| share(&bucket.weights[which], &all[which].weights.total));
            gap += seen - due;
            gap.abs() <= furthest && (seen == 0.0 || due > 0.0)
        };
        all[*exact].kept().is_none() && all[*exact].name == all[simulated].name && buckets.all.iter().all(&mut is_near)
    };
    (0..all.len()).find(is_twin)
}

fn short_fraction(value: Option<Value>) -> String {
    let text = value.filter(|value| !value.is_real() && value.size() < 8).map(|value| format::brief(&value));
    text.filter(|text| text.len() <= LONGEST_FRACTION).unwrap_or_default()
}

fn mean_as_fraction(distribution: &Distribution) -> Option<String> {
    Some(short_fraction(distribution.mean().ok())).filter(|fraction| fraction.contains('/'))
}

/// The longer side of an interval.
fn reach(centre: f64, (low, high): (f64, f64)) -> f64 {
    (centre - low).max(high - centre)
}

fn outcome_cells(distributions: &[&Distribution], buckets: &Buckets, which: usize, truth: Option<usize>) -> Column {
    let distribution = distributions[which];
    let mut column = Column { fractions: derived_fractions(distribution, buckets, which), ..Column::default() };
    for bucket in &buckets.all {
        let weight = &bucket.weights[which];
        let chance = share(weight, &distribution.weights.total);
        column.values.push(percent(weight, &distribution.weights.total));
        column.bars.extend(truth.is_none().then_some(chance));
        if let Some((low, high)) = distribution.chance_interval(weight) {
            let margin = 100.0 * reach(chance, (low, high));
            column.margins.push(if margin >= 0.01 {
                format!("± {margin:.2}")
            } else {
                format!("± {}", rounded(margin, 1))
            });
            let exact = truth.map(|truth| share(&bucket.weights[truth], &distributions[truth].weights.total));
            column.verdicts.extend(exact.map(|exact| Some((low..=high).contains(&exact))));
        } else if distribution.method == Method::Exact {
            let is_small = dashu_base::BitTest::bit_len(&distribution.weights.total) < 5_000;
            column.fractions.push(short_fraction(is_small.then(|| distribution.chance_of(weight).ok()).flatten()));
        }
    }
    // A few short fractions among long ones would only look like a mistake.
    if column.fractions.iter().any(String::is_empty) {
        column.fractions.clear();
    }
    column.fractions.iter_mut().filter(|fraction| !fraction.contains('/')).for_each(String::clear);
    column
}

fn in_units(distribution: &Distribution, number: String) -> String {
    let is_money = distribution.weights.outcomes().next_back().and_then(|top| top.as_number()?.style())
        == Some(NumberStyle::Money);
    let has_one_place = number.rfind('.').is_some_and(|point| point + 2 == number.len());
    if is_money { format::with_dollar(&number) + if has_one_place { "0" } else { "" } } else { number }
}

/// The mean and, for a simulation, its margin, to as many places as the margin justifies.
fn mean(distribution: &Distribution) -> (String, Option<String>) {
    let Ok(mean) = distribution.mean() else { return ("not settled".into(), None) };
    let ratio = mean.as_number().map(|number| number.into_ratio()).unwrap_or_default();
    match distribution.mean_interval().zip(mean.as_f64()).map(|(interval, mean)| reach(mean, interval)) {
        Some(margin @ 1e-9..1e12) => {
            let places = (1.0 - libm::floor(libm::log10(margin))).max(0.0) as usize;
            (in_units(distribution, format::fixed(&ratio, places)), Some(format!("± {margin:.places$}")))
        }
        margin => (
            in_units(distribution, format::significant(&ratio, 6)),
            // Trials that all agree say nothing of how far off they are.
            margin.filter(|&margin| margin > 0.0).map(|margin| format!("± {}", rounded(margin, 2))),
        ),
    }
}

fn sd(distribution: &Distribution) -> String {
    let sd = distribution.sd().and_then(|sd| Ok(sd.number()?.into_ratio()));
    sd.map_or("not settled".into(), |sd| in_units(distribution, format::significant(&sd, 4)))
}

impl Column {
    fn add_figures(&mut self, distribution: &Distribution, truth: Option<&Distribution>) {
        let (mean, margin) = mean(distribution);
        self.values.extend([mean, sd(distribution)]);
        if !self.margins.is_empty() {
            self.margins.extend([margin.unwrap_or_default(), String::new()]);
        }
        if let Some(truth) = truth {
            let exact = truth.mean().ok().and_then(|mean| mean.as_f64());
            self.verdicts.extend([
                distribution.mean_interval().zip(exact).map(|((low, high), exact)| (low..=high).contains(&exact)),
                None,
            ]);
        }
        if !self.fractions.is_empty() {
            self.fractions.extend([mean_as_fraction(distribution).unwrap_or_default(), String::new()]);
        }
    }
}

fn at_least(distribution: &Distribution, buckets: &Buckets) -> Vec<String> {
    let mut from_here = distribution.weights.total.clone();
    let cell = |bucket: &buckets::Bucket| {
        let text = percent(&from_here, &distribution.weights.total);
        from_here -= &bucket.weights[0];
        text
    };
    buckets.all.iter().map(cell).collect()
}

pub fn summary(distribution: &Distribution) -> String {
    let (mean, margin) = mean(distribution);
    let fraction = mean_as_fraction(distribution);
    let mean = [Some(mean), margin, fraction.map(|fraction| format!("({fraction})"))]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>();
    let end = |end: Value| {
        end.as_f64().filter(|_| end.is_real()).map_or_else(|| format::clipped(&end, 20), |real| rounded(real, 4))
    };
    let range = match (distribution.min().map(end), distribution.max().map(end)) {
        (Ok(low), Ok(high)) => format!("{low} to {high}"),
        (Ok(low), _) => format!("from {low} up"),
        (_, Ok(high)) => format!("from {high} down"),
        _ => "not known".into(),
    };
    format!("mean {}, sd {}, range {range}", mean.join(" "), sd(distribution))
}

fn method_notes(distributions: &[&Distribution], has_verdicts: bool) -> Vec<String> {
    let mut notes = Vec::new();
    for distribution in distributions {
        let whose = if wording::common_title(distributions).is_none() {
            format!(" of {}", distribution.name)
        } else {
            String::new()
        };
        if let Method::Trials { runs } = distribution.method
            && distribution.weights.total != UBig::from(runs)
        {
            notes.push(format!(
                "given kept {} of the {}{whose}",
                grouped(&distribution.weights.total),
                counted(runs, "trial")
            ));
        }
    }
    if distributions.iter().any(|distribution| distribution.kept().is_some()) {
        notes.push(format!("± is a 95% interval{}", if has_verdicts { "; ✓ if it holds the exact value" } else { "" }));
    }
    if distributions.iter().any(|distribution| matches!(distribution.method, Method::Cut { .. })) {
        notes.push("endless: a figure without a fraction leaves out less than 1e-15 of the runs".into());
    }
    notes
}

impl OddsTable {
    pub fn tallest_bar(&self) -> f64 {
        self.columns.iter().flat_map(|column| &column.bars).copied().fold(f64::MIN_POSITIVE, f64::max)
    }
}

/// Whether a chart of these would say more than their table.
pub fn is_worth_a_chart(distributions: &[&Distribution]) -> bool {
    distributions.iter().any(|d| d.weights.entries.len() > 2)
        && distributions.iter().all(|d| d.weights.are_all(Kind::Number))
}
