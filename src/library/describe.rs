//! Several sets of data side by side, and two measurements of the same things.

use super::data::{self, Quantiles};
use super::frames::check_paired;
use super::{Args, Context, list_of, nothing_in, ranks, rows};
use crate::diagnostic::{Result, error};
use crate::value::distribution::Distribution;
use crate::value::format::{described, printed};
use crate::value::sequence::{self, Sequence};
use crate::value::sums::{self, Precision, Statistic, Weighted, evenly};
use crate::value::table::{Look, Table, told_apart};
use crate::value::{Kind, Value, compare, operators};
use dashu_int::UBig;
use dashu_ratio::RBig;

/// More than this side by side cannot be read.
const MOST_SERIES: usize = 100;

rows! {
    /// `[low, high]`, the quantiles that hold this share between them. Of a bootstrap, it is the confidence interval.
    middle(xs: Data, share: Probability) -> List:
    "middle(exact { 2d6 }, 0.9)" => "[3, 11]", |cx, args| {
        let tail = (RBig::ONE - args.probability(1)?.ratio()) / RBig::from(2);
        list_of([tail.clone(), RBig::ONE - tail].map(|level| data::quantile(cx, &args[0], &level, Quantiles::Steps)))
    };
    /// A table of the count, mean, sd, quartiles and ends of each list, distribution or column of numbers. A map's
    /// keys name the rows. The quartiles of a list are the medians of its halves, unless `method:` is as for `quantile`.
    summary(xs: Collection, more: Collection) -> Table with (method: Text):
    "summary([1, 2, 4, 7, 9])[\"q3\"]" => "[8]", summary;
    /// A table of the outcomes, and for each distribution the chance of that outcome or more. A map's keys name the
    /// columns.
    at_least(d: Collection, more: Collection) -> Table:
    "at_least([\"d4\": exact { d4 }])[\"d4\"]" => "[1, 3/4, 1/2, 1/4]", |cx, args| tails(cx, args, true);
    /// The same, for that outcome or less.
    at_most(d: Collection, more: Collection) -> Table:
    "at_most([\"d4\": exact { d4 }])[\"d4\"]" => "[1/4, 1/2, 3/4, 1]", |cx, args| tails(cx, args, false);
    /// The mean product of the distances from the two means. Divides by n.
    covariance(xs: Numbers, ys: Numbers) -> Number:
    "covariance([1, 2, 3], [2, 4, 9])" => "7/3", |cx, args| together(cx, args, "covariance", Precision::Exact)?.value();
    /// The covariance of a sample. Divides by n - 1.
    sample_covariance(xs: Numbers, ys: Numbers) -> Number:
    "sample_covariance([1, 2, 3], [2, 4, 9])" => "7/2",
        |cx, args| data::of_sample(together(cx, args, "covariance", Precision::Exact)?, args[0].sequence()?.len())?.value();
    /// Pearson's correlation, from -1 to 1.
    correlation(xs: Numbers, ys: Numbers) -> Number:
    "correlation([1, 2, 3], [6, 4, 2])" => "-1", correlation;
    /// `[intercept, slope]` of the line of least squares.
    fit_line(xs: Numbers, ys: Numbers) -> Numbers:
    "fit_line([1, 2, 3], [2, 4, 9])" => "[-2, 7/2]", fit_line;
}

pub fn few_enough<T>(series: Vec<T>) -> Result<Vec<T>> {
    if series.len() > MOST_SERIES {
        return Err(error(format!("{} are too many to put side by side", series.len()))
            .note(format!("the limit is {MOST_SERIES}")));
    }
    Ok(series)
}

/// A list or a distribution, among others.
pub struct DataSet {
    pub name: String,
    pub data: Value,
    pub is_column: bool,
}

/// The sets in the arguments: each itself, the values of a map, the lists in a list, or a table's columns of numbers.
pub fn data_sets(args: &[Value]) -> Result<Vec<DataSet>> {
    let mut sets = Vec::new();
    args.iter().try_for_each(|value| gather(value, None, &mut sets))?;
    if sets.is_empty() {
        return Err(
            error("there are no numbers here").hint("give a list, a distribution, or a table with a column of numbers")
        );
    }
    let (mut sets, is_alone) = (few_enough(sets)?, args.len() == 1);
    let name = |(set, place): (&DataSet, usize)| match &*set.name {
        "" if is_alone && sets.len() == 1 => "list".into(),
        "" => format!("list {place}"),
        name => name.into(),
    };
    let names = told_apart(sets.iter().zip(1..).map(name));
    sets.iter_mut().zip(names).for_each(|(set, name)| set.name = name);
    Ok(sets)
}

fn gather(value: &Value, name: Option<&str>, sets: &mut Vec<DataSet>) -> Result<()> {
    let within = |inner: &str| name.map_or(inner.into(), |outer| format!("{outer} {inner}"));
    let is_set = |item: &Value| matches!(item.kind(), Kind::List | Kind::Distribution | Kind::Density);
    match (value.as_sequence(), value.as_map(), value.as_distribution()) {
        (Some(Sequence::Rows(table)), ..) => {
            for ((column, cells), list) in table.columns().zip(table.lists()) {
                let has_numbers = cells.iter().any(|cell| cell.kind() == Kind::Number);
                sets.extend(has_numbers.then(|| DataSet { name: within(column), data: list.clone(), is_column: true }));
            }
        }
        (Some(Sequence::Items(items @ [_, ..])), ..) if name.is_none() && items.iter().all(is_set) => {
            items.iter().try_for_each(|item| gather(item, (item.kind() == Kind::List).then_some(""), sets))?
        }
        (_, Some(map), _) => {
            map.iter().try_for_each(|(key, inner)| gather(inner, Some(&within(&printed(key)?)), sets))?
        }
        _ if let Some(density) = value.as_density() => {
            sets.push(DataSet { name: name.unwrap_or(&density.name).into(), data: value.clone(), is_column: false })
        }
        (None, None, None) => {
            return Err(error(format!("expected a list, a distribution or a table, but this is {}", described(value)))
                .hint("dice give one total; `exact { 2d6 }` has all its outcomes, and `rolls(30, 2d6)` is a list"));
        }
        (.., distribution) => {
            let name = name.or(distribution.map(|distribution| &*distribution.name)).unwrap_or_default().into();
            sets.push(DataSet { name, data: value.clone(), is_column: false });
        }
    }
    Ok(())
}

impl DataSet {
    /// A list is refused unless every item is a number, and so is a distribution.
    pub fn check_numbers(&self, cx: &mut dyn Context) -> Result<()> {
        let check =
            |item: &Value| item.number().map(drop).map_err(|_| item.is_not(&format!("numbers in {:?}", self.name)));
        match self.data.as_distribution() {
            Some(distribution) => distribution.weights.outcomes().try_for_each(check),
            None => cx.items(&self.data)?.iter().try_for_each(check),
        }
    }

    /// The least, the three quartiles and the greatest. An endless distribution may lack an end.
    pub fn five_numbers(&self, cx: &mut dyn Context, method: Option<Quantiles>) -> [Result<Value>; 5] {
        let is_list = self.data.kind() != Kind::Distribution;
        let method = method.unwrap_or(if is_list { Quantiles::School } else { Quantiles::Steps });
        [0, 1, 2, 3, 4].map(|quarter| match (quarter, self.data.as_distribution()) {
            (0, Some(distribution)) => distribution.min(),
            (4, Some(distribution)) => distribution.max(),
            _ => data::quantile(cx, &self.data, &(RBig::from(quarter) / RBig::from(4)), method),
        })
    }
}

pub fn quartile_note(sets: &[DataSet], method: Option<Quantiles>) -> &'static str {
    let is_list = |set: &DataSet| set.data.kind() != Kind::Distribution;
    match method {
        Some(Quantiles::Spreadsheet) => "quartiles are interpolated, as in a spreadsheet",
        None if sets.iter().any(is_list) && !sets.iter().all(is_list) => {
            "a list's quartiles are the medians of its halves, and a distribution's are as `quantile` gives them"
        }
        Some(Quantiles::School) | None if method.is_some() || sets.iter().all(is_list) => {
            "quartiles are the medians of the halves"
        }
        _ => "quartiles are as `quantile` gives them",
    }
}

fn summary(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, [method]) = args.with_options();
    let (mut sets, method, mut rows) = (data_sets(&args)?, Quantiles::named(method)?, Vec::new());
    for set in &mut sets {
        let mut missing = 0;
        if set.is_column {
            // Not silently: they get a column of their own.
            let whole = std::mem::take(&mut set.data);
            set.data = super::frames::known(cx, &whole)?;
            missing = whole.sequence()?.len() - set.data.sequence()?.len();
        }
        set.check_numbers(cx)?;
        let all = data::distributed(cx, &set.data, "summary")?;
        let distribution = data::distribution(&all)?;
        let is_counted = set.data.kind() != Kind::Distribution || distribution.kept().is_some();
        let count = if is_counted { Value::whole(distribution.weights.total.clone())? } else { Value::None };
        let mut row = vec![Value::text(&*set.name)?, count, Value::count(missing)];
        let figures = [distribution.mean(), distribution.sd()].into_iter().chain(set.five_numbers(cx, method));
        for figure in figures {
            // An endless distribution may have no mean or no end, which leaves the cell empty.
            row.push(if distribution.unexplored() > 0.0 && method.is_none() {
                figure.unwrap_or_default()
            } else {
                figure?
            });
        }
        rows.push(row);
    }
    let mut names =
        ["name", "count", "missing", "mean", "sd", "min", "q1", "median", "q3", "max"].map(String::from).to_vec();
    if rows.iter().all(|row| row[2] == Value::Int(0)) {
        names.remove(2);
        rows.iter_mut().for_each(|row| drop(row.remove(2)));
    }
    let note = format!("sd divides by n; {}", quartile_note(&sets, method));
    Table::of_rows(names, rows, Look { has_shares: false, note: Some(note) })
}

fn tails(cx: &mut dyn Context, args: Args, is_upper: bool) -> Result<Value> {
    let sets = data_sets(&args)?;
    let all: Vec<Value> = sets.iter().map(|set| data::distributed(cx, &set.data, "share")).collect::<Result<_>>()?;
    let all: Vec<&Distribution> = all.iter().filter_map(Value::as_distribution).collect();
    // The furthest outcomes of an endless distribution would seem to have no chance.
    let clear = all.iter().flat_map(|one| {
        one.weights.iter().filter(|(_, weight)| one.unexplored() == 0.0 || one.sure_chance_of(weight).is_ok())
    });
    let outcomes = sequence::distinct(&clear.map(|(outcome, _)| outcome.clone()).collect::<Vec<_>>());
    ranks::check_for_middle(cx, outcomes.iter())?;
    let mut columns = vec![Vec::new()];
    for one in all {
        let chance = |outcome: &Value| {
            let is_before = |other: &Value| {
                if is_upper { compare(other, outcome).is_lt() } else { compare(other, outcome).is_le() }
            };
            let before = one.weights.entries.partition_point(|(other, _)| is_before(other));
            let weight = before.checked_sub(1).map_or(UBig::ZERO, |last| one.cumulative()[last].clone());
            let chance = one.chance_of(&if is_upper { &one.weights.total - weight } else { weight })?;
            cx.spend(20 + chance.size().pow(2)).map(|()| chance)
        };
        columns.push(outcomes.iter().map(chance).collect::<Result<_>>()?);
    }
    columns[0] = outcomes;
    let corner = if is_upper { "at least" } else { "at most" };
    let names = told_apart([corner.into()].into_iter().chain(sets.into_iter().map(|set| set.name)));
    Table::value(names, columns, Look { has_shares: true, note: None })
}

fn together(cx: &mut dyn Context, args: Args, figure: &str, precision: Precision) -> Result<Statistic> {
    let (xs, ys) = (cx.items(&args[0])?, cx.items(&args[1])?);
    cx.spend(24 * xs.len() as u64)?;
    check_paired(xs.len(), ys.len())?;
    if xs.is_empty() {
        return Err(nothing_in(figure));
    }
    sums::covariance(evenly(&xs).zip(ys.iter()).map(|((x, one), y)| (x, y, one)), precision)
}

fn correlation(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let together = together(cx, args, "correlation", Precision::Ample)?;
    let mut spread = |index: usize| Ok(evenly(&cx.items(&args[index])?).variance(Precision::Ample)?.ratio);
    let spreads: RBig = [spread(0), spread(1)]
        .into_iter()
        .try_fold(RBig::ONE, |so_far, next: Result<RBig>| next.map(|next| so_far * next))?;
    if spreads.is_zero() {
        return Err(error("there is no correlation with a list whose items are all the same"));
    }
    let size = Statistic { ratio: together.ratio.sqr() / spreads, style: together.style }.root()?;
    if together.ratio < RBig::ZERO { operators::negate(&size) } else { Ok(size) }
}

fn fit_line(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let together = together(cx, args, "line", Precision::Exact)?;
    let (xs, ys) = (cx.items(&args[0])?, cx.items(&args[1])?);
    let spread = evenly(&xs).variance(Precision::Exact)?.ratio;
    if spread.is_zero() {
        return Err(error("no line fits, as the first list's items are all the same"));
    }
    let (slope, x, y) =
        (together.ratio / spread, evenly(&xs).mean(Precision::Exact)?, evenly(&ys).mean(Precision::Exact)?);
    // The line is in the units of ys.
    let style = together.style.min(y.style.max(Some(crate::value::number::NumberStyle::Decimal)));
    list_of([y.ratio - &slope * x.ratio, slope].map(|ratio| Statistic { ratio, style }.value()))
}
