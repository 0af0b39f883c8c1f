//! Operators and built-ins on values that hold a term. Whatever looks at the size of one asks the symbolic engine,
//! which tries each answer in turn. Whatever is not listed here refuses a term, so none ever reaches `compare`.

use super::{Args, Builtin, Context, Fold, Nature, Takes, densities, nothing_in, verdict};
use crate::chance::choices::Choices;
use crate::chance::chooser::Query;
use crate::chance::source::{Curve, Probability, Source};
use crate::diagnostic::{Diagnostic, Result, error};
use crate::limits;
use crate::syntax::ast::Comparison;
use crate::syntax::ast::Operator::{self, Add, Divide, FloorDivide, Multiply, Power, Remainder, Subtract};
use crate::value::format::described;
use crate::value::formula::Formula;
use crate::value::number::NumberStyle;
use crate::value::term::{Draw, Function, Term, fraction, holds_term, underivable, visit_terms};
use crate::value::{Kind, Value, compare, operators};
use std::cmp::Ordering;

const ZERO: Value = Value::Int(0);
const ONE: Value = Value::Int(1);

/// Refuses values that hold a term. `place` completes "… cannot be".
pub fn refuse_as<'v>(place: &str, values: impl IntoIterator<Item = &'v Value>) -> Result<()> {
    let mut found = None;
    values.into_iter().for_each(|value| visit_terms(value, &mut |term| _ = found.get_or_insert(term)));
    found.map_or(Ok(()), |term| Err(underivable(format!("{} cannot be {place}", term.noun()))))
}

fn sign(cx: &mut dyn Context, value: &Value) -> Result<Ordering> {
    value.to_term()?;
    let sign = if value.as_term().is_some() { &cx.query(Query::Sign(value.clone()))? } else { value };
    Ok(compare(sign, &ZERO))
}

/// Fails on the runs in which the value is negative.
fn require(cx: &mut dyn Context, value: &Value, complaint: &str) -> Result<()> {
    value.to_term()?;
    let holds =
        value.is_never_negative() || value.as_term().is_some() && cx.query(Query::Require(value.clone()))? == ONE;
    if holds { Ok(()) } else { Err(error(complaint)) }
}

fn require_positive(cx: &mut dyn Context, value: &Value, complaint: &str) -> Result<()> {
    if sign(cx, value)?.is_le() { Err(error(complaint)) } else { Ok(()) }
}

pub fn binary(cx: &mut dyn Context, operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    let both = [left, right];
    if both.iter().all(|side| side.as_term().is_none()) {
        cx.spend(operators::cost(operator, left, right))?;
        return operators::binary(operator, left, right);
    }
    cx.spend(20 * if operator == Multiply { left.size() * right.size() } else { left.size() + right.size() })?;
    match operator {
        Operator::Range => refuse_as("an end of a range", both)?,
        Multiply if left.kind() != right.kind() => refuse_as("a number of repeats", both)?,
        _ if left.kind() != right.kind() => {}
        Divide | FloorDivide | Remainder if right.as_term().is_none() && sign(cx, right)?.is_eq() => {
            return operators::binary(Divide, &ONE, right);
        }
        FloorDivide => return binary(cx, Divide, left, right).and_then(|quotient| floor(cx, &quotient)),
        Remainder => {
            let whole = binary(cx, FloorDivide, left, right)?;
            return binary(cx, Subtract, left, &operators::binary(Multiply, &whole, right)?);
        }
        Divide if right.as_term().is_some() => drop(cx.query(Query::Divisor(right.clone()))?),
        // Any other power is written with a logarithm.
        Power if left.as_term().is_none() && sign(cx, left)?.is_eq() => {
            return operators::binary(Power, left, &Value::Int(sign(cx, right)? as i64));
        }
        Power if right.as_term().is_some_and(|power| power.has_law(|law| !law.is_continuous())) => {
            refuse_as("an exponent", [right])?
        }
        Power if right.as_whole().is_none() => require(cx, left, "a negative number has no such power")?,
        Power if sign(cx, right)?.is_lt() => drop(cx.query(Query::Divisor(left.clone()))?),
        _ => {}
    }
    let result = operators::binary(operator, left, right)?;
    cx.spend(20 * result.size()).map(|()| result)
}

pub fn holds(cx: &mut dyn Context, comparison: Comparison, left: &Value, right: &Value) -> Result<bool> {
    if !holds_term(left) && !holds_term(right) {
        return operators::holds(comparison, left, right);
    }
    [left, right].into_iter().filter_map(Value::as_term).try_for_each(Term::check_is_number)?;
    match (comparison, left.kind(), right.kind()) {
        (Comparison::NotEqual, ..) => holds(cx, Comparison::Equal, left, right).map(|is_equal| !is_equal),
        (Comparison::NotIn, ..) => holds(cx, Comparison::In, left, right).map(|is_in| !is_in),
        (Comparison::In, _, Kind::List) => Ok(matches(cx, right, left)?.contains(&true)),
        (Comparison::Equal, Kind::Number, Kind::Number) => match binary(cx, Subtract, left, right)? {
            gap if gap.as_term().is_some() => cx.query(Query::Differs(gap)).map(|_| false),
            gap => Ok(compare(&gap, &ZERO).is_eq()),
        },
        (Comparison::Equal, Kind::List, Kind::List) => {
            let (left, right) = (cx.items(left)?, cx.items(right)?);
            let same = |so_far: bool, (a, b)| Ok(so_far && holds(cx, comparison, a, b)?);
            left.iter().zip(right.iter()).try_fold(left.len() == right.len(), same)
        }
        (Comparison::In, ..) => refuse_as("looked for here", [left, right]).map(|()| false),
        (_, Kind::Number, Kind::Number) => {
            let gap = binary(cx, Subtract, left, right)?;
            Ok(comparison.accepts(sign(cx, &gap)?))
        }
        // Values of different kinds are told apart without a look at either.
        (_, a, b) if a != b => operators::holds(comparison, left, right),
        _ => refuse_as("compared inside another value", [left, right]).map(|()| false),
    }
}

fn matches(cx: &mut dyn Context, list: &Value, wanted: &Value) -> Result<Vec<bool>> {
    cx.items(list)?.iter().map(|item| holds(cx, Comparison::Equal, item, wanted)).collect()
}

fn floor(cx: &mut dyn Context, value: &Value) -> Result<Value> {
    if value.as_term().is_some() {
        return cx.query(Query::Floor(value.clone()));
    }
    Value::whole(value.number()?.into_ratio().floor())
}

/// `change` of a number's size, with the number's sign.
fn by_size(
    cx: &mut dyn Context,
    x: &Value,
    change: impl Fn(&mut dyn Context, &Value) -> Result<Value>,
) -> Result<Value> {
    if sign(cx, x)?.is_lt() { operators::negate(&change(cx, &operators::negate(x)?)?) } else { change(cx, x) }
}

fn round(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let scale = operators::binary(Power, &Value::Int(10), args.get(1).unwrap_or(&ZERO))?;
    let half = Value::exact(fraction(1, 2), NumberStyle::Plain)?;
    let scaled = binary(cx, Multiply, &args[0], &scale)?;
    let whole = by_size(cx, &scaled, |cx, size| floor(cx, &operators::add(size, &half)?))?;
    let style = if args.len() == 1 { NumberStyle::Plain } else { NumberStyle::Decimal };
    Value::exact(operators::binary(Divide, &whole, &scale)?.number()?.into_ratio(), style)
}

fn ln(cx: &mut dyn Context, x: &Value) -> Result<Value> {
    require_positive(cx, x, "only a number above 0 has a logarithm, and this may be none")?;
    x.changed_term(|x| Function::Ln.of(x))
}

fn asin(cx: &mut dyn Context, x: &Value) -> Result<Value> {
    for side in [Add, Subtract] {
        require(cx, &operators::binary(side, &ONE, x)?, "a sine or cosine is from -1 to 1, and this may be outside")?;
    }
    x.changed_term(|x| Function::Asin.of(x))
}

/// The positions of the `count` largest or smallest keys, from that end.
pub(super) fn ranking(cx: &mut dyn Context, keys: &[Value], count: usize, is_largest: bool) -> Result<Vec<usize>> {
    if keys.iter().any(|key| key.kind() != Kind::Number) {
        refuse_as("ranked among values that are not numbers", keys)?;
    }
    let signed = |key: &Value| if is_largest { Ok(key.clone()) } else { operators::negate(key) };
    let (mut keys, mut left) = (keys.iter().map(signed).collect::<Result<Vec<_>>>()?, Vec::from_iter(0..keys.len()));
    let mut found = Vec::new();
    while found.len() < count && !left.is_empty() {
        let best = if left.len() == 1 { 0 } else { cx.query(Query::Largest(keys.clone()))?.to_count("")? as usize };
        keys.remove(best);
        found.push(left.remove(best));
    }
    Ok(found)
}

/// The `count` largest or smallest items, ascending.
fn ends(cx: &mut dyn Context, items: &[Value], count: usize, is_largest: bool) -> Result<Vec<Value>> {
    let mut found = Vec::from_iter(ranking(cx, items, count, is_largest)?.into_iter().map(|at| items[at].clone()));
    if is_largest {
        found.reverse();
    }
    Ok(found)
}

fn mean(cx: &mut dyn Context, items: &[Value], less: usize) -> Result<Value> {
    let total = items.iter().try_fold(ZERO, |total, item| binary(cx, Add, &total, &*item.summand()?))?;
    binary(cx, Divide, &total, &Value::count(items.len() - less))
}

fn variance(cx: &mut dyn Context, list: &Value, is_sample: bool) -> Result<Value> {
    let items = cx.items(list)?;
    let centre = mean(cx, &items, 0)?;
    let square = |item: &Value| {
        let gap = binary(cx, Subtract, &*item.summand()?, &centre)?;
        binary(cx, Multiply, &gap, &gap)
    };
    let squares = items.iter().map(square).collect::<Result<Vec<_>>>()?;
    mean(cx, &squares, is_sample as usize)
}

fn probability(cx: &mut dyn Context, chance: &Value) -> Result<Probability> {
    let complaint = "a probability must be from 0 to 1, and this may be outside";
    require(cx, chance, complaint)
        .and_then(|()| require(cx, &operators::binary(Subtract, &ONE, chance)?, complaint))?;
    Ok(Probability::checked_elsewhere(chance))
}

fn source(cx: &mut dyn Context, name: &str, args: Args) -> Result<Option<Source>> {
    let (first, last) = (&args[0], &args[args.len() - 1]);
    let mut curve = |curve: Curve, size: &Value, complaint: &str| {
        let check = if matches!(curve, Curve::Uniform | Curve::Normal) { require } else { require_positive };
        first.to_term().and_then(|_| check(cx, size, complaint))?;
        Ok::<_, Diagnostic>(Source::Continuous(curve, first.clone(), last.clone()))
    };
    Ok(Some(match name {
        "uniform" => curve(Curve::Uniform, &operators::binary(Subtract, last, first)?, "this range may be backwards")?,
        "normal" => curve(Curve::Normal, last, "a standard deviation cannot be negative, and this may be")?,
        "exponential" => curve(Curve::Exponential, last, "a rate must be above 0, and this may not be")?,
        "gamma" if first.as_term().is_none() => {
            Source::continuous(Curve::Gamma, first, &ONE)?;
            curve(Curve::Gamma, last, "a rate must be above 0, and this may not be")?
        }
        "chance" => Source::Chance(probability(cx, last)?),
        "flips" => {
            Source::Flips(limits::check_items(first.to_count("the number of flips")?)?, Some(probability(cx, last)?))
        }
        "binomial" => Source::binomial(first.to_count("the number of tries")?, probability(cx, last)?)?,
        "geometric" => Source::Geometric(probability(cx, last)?),
        "poisson" => {
            require(cx, last, "the mean of `poisson` cannot be negative, and this may be")?;
            Source::Poisson(last.clone())
        }
        "choose" if let Some(map) = first.as_map() => {
            for (_, weight) in map.iter() {
                require(cx, weight, "a weight cannot be negative, and this may be")?;
            }
            let total = map.iter().try_fold(ZERO, |total, (_, weight)| operators::add(&total, weight))?;
            binary(cx, Divide, &ONE, &total)?;
            Source::Choose(Choices::checked_elsewhere(first))
        }
        _ => return Ok(None),
    }))
}

/// Whether its own code only moves items about, adds and multiplies them, or hands them to a function.
fn needs_no_size(builtin: &Builtin, args: Args) -> bool {
    use Fold::*;
    let is_list = args[0].kind() != Kind::Distribution;
    match builtin.fold {
        Some(Len | Sum | Mean | Product | Cumulative | Any | All | First | Last | Reverse | List) => true,
        Some(Keys | Values | Rearrange | Rolls | Fill | Draw) => true,
        Some(Map | Filter) => is_list && args[0].kind() != Kind::Density,
        Some(Choose) => args[0].as_map().is_none(),
        Some(Count | Find) => args[1].kind() == Kind::Function,
        Some(Sort) => args.len() > 1,
        Some(Get) => !holds_term(&args[1]),
        _ => matches!(builtin.name, "running_mean" | "assert" | "best"),
    }
}

/// Calls a built-in while the symbolic engine replays code.
#[cold]
pub fn call(builtin: &Builtin, cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (name, has_terms) = (builtin.name, args.iter().any(holds_term));
    // The function that a built-in calls may roll, and give it a term.
    let may_get_terms = builtin.nature == Nature::Calls && args.get(1).is_some_and(|it| it.kind() == Kind::Function);
    if !has_terms && (!may_get_terms || matches!(args[0].kind(), Kind::Distribution | Kind::Density)) {
        return (builtin.run)(cx, args);
    }
    for (parameter, value) in builtin.parameters(args.len()).zip(args.iter()) {
        if matches!(parameter.takes, Takes::Whole | Takes::Count) {
            refuse_as(&format!("the whole number that `{name}` needs"), [value])?;
        } else if !parameter.takes.accepts(value.kind()) && *value != Value::None {
            return Err(parameter.takes.refuse(value));
        }
    }
    if needs_no_size(builtin, args) {
        return (builtin.run)(cx, args);
    } else if let Some(source) = source(cx, name, args)? {
        return cx.roll(source);
    }
    let (x, is_largest) = (&args[0], builtin.fold.and_then(Fold::takes_highest) == Some(true));
    let of = |function: Function| x.changed_term(|x| function.of(x));
    match (name, x.kind()) {
        ("abs", _) if sign(cx, x)?.is_lt() => operators::negate(x),
        ("abs" | "decimal", _) => Ok(x.clone()),
        ("floor", _) => floor(cx, x),
        ("ceil", _) => operators::negate(&floor(cx, &operators::negate(x)?)?),
        ("round", _) => round(cx, args),
        ("sqrt", _) => require(cx, x, "a negative number has no square root, and this may be one")
            .and_then(|()| of(Function::Root(2))),
        ("exp", _) => of(Function::Exp),
        ("ln", _) => ln(cx, x),
        ("log", _) => {
            let (top, bottom) = (ln(cx, x)?, ln(cx, &args[1])?);
            binary(cx, Divide, &top, &bottom)
        }
        ("sin", _) => of(Function::Sin),
        ("cos", _) => x.changed_term(Term::cos),
        ("tan", _) => binary(cx, Divide, &of(Function::Sin)?, &x.changed_term(Term::cos)?),
        ("asin", _) => asin(cx, x),
        ("acos", _) => asin(cx, x)?.changed_term(|angle| Ok(&Term::pi_times(&fraction(1, 2)) - angle)),
        ("atan", _) => of(Function::Atan),
        ("normal_cdf", _) => {
            let (centre, sd) = (args.get(1).unwrap_or(&ZERO), args.get(2).unwrap_or(&ONE));
            require_positive(cx, sd, "a standard deviation must be above 0, and this may not be")?;
            binary(cx, Divide, &operators::binary(Subtract, x, centre)?, sd)?
                .changed_term(|z| Function::normal_below().of(z))
        }
        ("max" | "min", kind) if args.len() > 1 || kind != Kind::Density => {
            let items = if args.len() > 1 { args.0.into() } else { cx.items(x)? };
            ends(cx, &items, 1, is_largest)?.pop().ok_or_else(|| nothing_in(name))
        }
        ("sort" | "highest" | "lowest", Kind::List | Kind::Grid) => {
            let count = args.get(1).map_or(Ok(u64::MAX), |count| count.to_count("the number of items"))?;
            let items = cx.items(x)?;
            Value::list(ends(cx, &items, count.min(items.len() as u64) as usize, is_largest)?)
        }
        ("median", Kind::List) => {
            let items = cx.items(x)?;
            let lower = ends(cx, &items, items.len() / 2 + 1, false)?;
            mean(cx, &lower[(items.len() - 1) / 2..], 0)
        }
        ("count", Kind::List) => Ok(Value::count(matches(cx, x, &args[1])?.into_iter().filter(|is| *is).count())),
        ("find", Kind::List) => {
            Ok(matches(cx, x, &args[1])?.into_iter().position(|is| is).map_or(Value::None, |at| Value::count(at + 1)))
        }
        ("variance" | "sample_variance", Kind::List) => variance(cx, x, name != "variance"),
        ("sd" | "sample_sd", Kind::List) => variance(cx, x, name != "sd")?.changed_term(Term::sqrt),
        ("variance" | "prob" | "named", Kind::Density) => (builtin.run)(cx, args),
        ("sd", Kind::Density) => densities::sd(cx, x),
        ("prob", Kind::Distribution) => {
            args.distribution(0)?.weights.iter().try_fold(ZERO, |total, (outcome, weight)| {
                let passes = match &args[1] {
                    test if test.kind() == Kind::Function => verdict(&cx.call(test, outcome.clone())?)?,
                    value => holds(cx, Comparison::Equal, outcome, value)?,
                };
                if passes { operators::add(&total, &args.distribution(0)?.chance_of(weight)?) } else { Ok(total) }
            })
        }
        _ => refuse_as(&format!("given to `{name}`"), args.iter()).and(Err(underivable(format!(
            "`{name}` cannot be followed here, with {}",
            described(&args[args.len() - 1])
        )))),
    }
}

/// A formula's value for arguments that hold a term.
pub fn formula_at(cx: &mut dyn Context, formula: &Formula, point: &[Value]) -> Result<Value> {
    let (terms, rounded): (Vec<Term>, Vec<bool>) = point.iter().map(Value::to_term).collect::<Result<_>>()?;
    terms.iter().try_for_each(Term::check_is_number)?;
    let values = terms.into_iter().enumerate().map(|(id, term)| (Draw::unknown(id), term)).collect();
    let at = |polynomial: &Term| Value::from_term(polynomial.put(&values)?, rounded.contains(&true));
    let mut piece = 0;
    while let Some((cut, _)) = formula.cuts.get(piece)
        && holds(cx, Comparison::Greater, &point[0], &Value::exact(cut.clone(), NumberStyle::Plain)?)?
    {
        piece += 1;
    }
    let mut is_within = false;
    for sides in &formula.domain {
        is_within = is_within
            || sides
                .iter()
                .try_fold(true, |so_far, side| Ok::<_, Diagnostic>(so_far && sign(cx, &at(side)?)?.is_ge()))?;
    }
    for divisor in &formula.divisors {
        binary(cx, Divide, &ONE, &at(divisor)?)?;
    }
    let ratio = formula.pieces[piece].as_ref().filter(|_| is_within);
    let ratio = ratio.ok_or_else(|| error("this formula has no value for some of what it is given"))?;
    binary(cx, Divide, &at(&ratio.top)?, &at(&ratio.bottom)?)
}
