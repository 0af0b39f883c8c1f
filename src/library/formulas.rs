//! Answers as formulas, and the places at which a formula has some value or its greatest.

use super::{Args, Context, list_of, rows, terms};
use crate::diagnostic::{Result, counted, error};
use crate::syntax::ast::Comparison;
use crate::value::density::Wanted;
use crate::value::formula::{Formula, place_between};
use crate::value::number::NumberStyle;
use crate::value::polynomial::Ratio;
use crate::value::roots::{Root, roots};
use crate::value::term::{Draw, Term, fraction, holds_term};
use crate::value::{Kind, Value};
use dashu_base::Abs;
use dashu_ratio::RBig;

rows! {
    /// A function of one to three unknowns as a ratio of polynomials, which can be called, compared and plotted.
    formula(f: Function) -> Function:
    "formula(p => P(count(flips(3, p), H) >= 2))" => "3*p^2 - 2*p^3", |cx, args| derived(cx, args.function(0)?);
    /// The places at which a formula in one unknown has this value, in order.
    solve(f: Function, value: Number) -> Numbers with (from: Number, to: Number):
    "solve(formula(p => 2*p*(1 - p)), 4/9, from: 0, to: 1)" => "[1/3, 2/3]", solve;
    /// The place at which a formula in one unknown is greatest, or the option for which f is. The first wins a tie.
    best(f: Function) -> Number | (options: Sequence, f: Function) -> Any with (from: Number, to: Number), Calls:
    "best(formula(p => P(binomial(10, p) == 7)), from: 0, to: 1)" => "7/10", best;
}

fn derived(cx: &mut dyn Context, function: &Value) -> Result<Value> {
    if function.as_formula().is_some() { Ok(function.clone()) } else { cx.derive(function, Wanted::Formula) }
}

/// A real goes in as the fraction that it is, so that nothing cancels on the way.
pub fn call(cx: &mut dyn Context, formula: &Formula, arguments: &[Value]) -> Result<Value> {
    if arguments.len() != formula.names.len() {
        let (takes, given) = (counted(formula.names.len(), "argument"), arguments.len());
        return Err(error(format!("this formula takes {takes}, but is given {given}")));
    } else if arguments.iter().any(holds_term) {
        return terms::formula_at(cx, formula, arguments);
    }
    let point: Vec<RBig> = arguments.iter().map(|value| Ok(value.number()?.into_ratio())).collect::<Result<_>>()?;
    let sides = || formula.pieces.iter().flatten().flat_map(|piece| [&piece.top, &piece.bottom]);
    let degree = sides().flat_map(Term::factors).map(|(_, power)| *power as u64).max().unwrap_or(0);
    let bits = degree * point.iter().map(|value| crate::value::number::bits(value) as u64).sum::<u64>();
    crate::limits::check_bits(bits as f64 / 2.0)?;
    cx.spend(sides().map(Term::size).sum::<u64>() * (10 + (bits / 256).pow(2)))?;
    let value = formula.at(&point).ok_or_else(|| {
        error(format!("this formula has no value at {}", formula.point_text(&point)))
            .note("its function fails there, as when a chance is outside 0 to 1, or a divisor is 0")
    })?;
    Value::from_term(value.into(), arguments.iter().any(Value::is_real))
}

/// The part of a formula in one unknown from one end to the other.
struct Stretch {
    /// The ends and the cuts, each with its value.
    points: Vec<(RBig, RBig)>,
    pieces: Vec<(Ratio, [Option<RBig>; 2])>,
}

impl Stretch {
    fn new(cx: &mut dyn Context, function: &Value, ends: [Option<&Value>; 2]) -> Result<Stretch> {
        let formula = derived(cx, function)?;
        let formula = formula.as_formula().filter(|formula| formula.names.len() == 1).ok_or_else(|| {
            error("this needs a formula in one unknown").hint("fix the others, as in `formula(p => f(p, 1/2))`")
        })?;
        let [from, to] = ends.map(|end| end.map(|end| end.number().map(|end| end.into_ratio())).transpose());
        let (from, to) = (from?, to?);
        if from.is_some() && to.is_some() && from > to {
            return Err(error("this stretch is backwards").hint("give a `from:` below `to:`"));
        }
        let is_within = |place: &&RBig| from.iter().all(|from| from <= place) && to.iter().all(|to| to >= place);
        let places = formula.cuts.iter().map(|(cut, _)| cut).filter(is_within).chain(from.iter().chain(&to));
        let points = places.filter_map(|place| Some((place.clone(), formula.at(std::slice::from_ref(place))?)));
        let clipped = |(index, piece): (usize, &Option<Ratio>)| {
            let [low, high] = formula.ends(index);
            let (low, high) = (low.max(from.as_ref()), high.into_iter().chain(&to).min());
            Some((piece.clone()?, [low.cloned(), high.cloned()])).filter(|_| high.is_none() || low < high)
        };
        Ok(Stretch {
            points: points.collect(),
            pieces: formula.pieces.iter().enumerate().filter_map(clipped).collect(),
        })
    }
}

fn roots_between(cx: &mut dyn Context, polynomial: &Term, [low, high]: &[Option<RBig>; 2]) -> Result<Vec<Root>> {
    let mut found = roots(polynomial, &Draw::unknown(0), &mut |work| cx.spend(work))?;
    found.retain(|root| low.iter().all(|low| *low < root.place) && high.iter().all(|high| *high > root.place));
    Ok(found)
}

fn solve(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, ends) = args.with_options();
    let (stretch, wanted) = (Stretch::new(cx, args.function(0)?, ends)?, args[1].number()?.into_ratio());
    let at_points = stretch.points.into_iter().filter(|(_, value)| *value == wanted);
    let mut found: Vec<Root> = at_points.map(|(place, _)| Root { place, is_exact: true }).collect();
    for (piece, ends) in &stretch.pieces {
        let gap = &piece.top - &(&piece.bottom * &wanted);
        if gap.is_zero() {
            return Err(error("the formula has this value on a whole stretch, so the places cannot be listed")
                .hint("`print` the formula to see its pieces, and leave that one out with `from:` and `to:`"));
        }
        found.extend(roots_between(cx, &gap, ends)?);
    }
    found.sort_by(|a, b| a.place.cmp(&b.place));
    found.dedup_by(|a, b| a.place == b.place);
    list_of(found.into_iter().map(|root| Value::from_term(root.place.into(), !root.is_exact || args[1].is_real())))
}

fn best(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, ends) = args.with_options();
    if args.len() == 1 {
        let stretch = Stretch::new(cx, args.function(0)?, ends)?;
        return peak(cx, stretch);
    } else if ends != [None, None] {
        return Err(
            error("`from:` and `to:` are for a formula").hint("give the options as a range, as in `best(1..20, f)`")
        );
    }
    let (options, function) = (args[0].sequence()?, args.function(1)?);
    let mut found: Option<(Value, Value)> = None;
    for (option, worth) in options.iter().zip(cx.call_on_each(function, options)?) {
        if worth.kind() != Kind::Number {
            return Err(worth.is_not("a function that gives numbers"));
        } else if found.as_ref().map_or(Ok(true), |(_, most)| terms::holds(cx, Comparison::Greater, &worth, most))? {
            found = Some((option, worth));
        }
    }
    found.map(|(option, _)| option).ok_or_else(|| super::nothing_in("best"))
}

/// Compares the ends, the cuts and the roots of the derivative, and then what is only approached.
fn peak(cx: &mut dyn Context, stretch: Stretch) -> Result<Value> {
    let x = Draw::unknown(0);
    let exact = |place: RBig| Root { place, is_exact: true };
    let mut reached: Vec<(Root, RBig)> =
        stretch.points.into_iter().map(|(place, value)| (exact(place), value)).collect();
    // `None` is growth without end.
    let (mut approached, mut curvature): (Vec<Option<RBig>>, _) = (Vec::new(), RBig::ZERO);
    for (piece, ends) in &stretch.pieces {
        let at = |place: &RBig| piece.at(std::slice::from_ref(place));
        let slope = &piece.top.slope(&x)?.times(&piece.bottom)? - &piece.bottom.slope(&x)?.times(&piece.top)?;
        let turns = if slope.is_zero() { Vec::new() } else { roots_between(cx, &slope, ends)? };
        let poles = roots_between(cx, &piece.bottom, ends)?;
        // Between neighbouring stops it only rises or only falls, and so comes nearest its bound at one of them.
        let mut stops: Vec<(RBig, bool)> = poles.into_iter().map(|pole| (pole.place, true)).collect();
        for turn in turns {
            if !stops.iter().any(|(pole, _)| is_tied(pole, &turn.place)) {
                stops.push((turn.place.clone(), false));
                let nearby = at(&(&turn.place * (RBig::ONE + fraction(1, 1 << 50)))).zip(at(&turn.place));
                curvature = nearby.map_or(RBig::ZERO, |(there, here)| (there - here).abs()).max(curvature);
                reached.extend(at(&turn.place).map(|value| (turn, value)));
            }
        }
        stops.sort();
        let stops = stops.into_iter().map(|(place, is_pole)| (Some(place), is_pole));
        let stops: Vec<_> =
            [(ends[0].clone(), false)].into_iter().chain(stops).chain([(ends[1].clone(), false)]).collect();
        for pair in stops.windows(2) {
            let inside = place_between(pair[0].0.as_ref(), pair[1].0.as_ref());
            let rises = crate::value::polynomial::value_at(&slope, std::slice::from_ref(&inside)) > RBig::ZERO;
            if slope.is_zero() {
                reached.extend(at(&inside).map(|value| (exact(inside), value)));
                continue;
            }
            approached.push(match &pair[rises as usize] {
                (_, true) => None,
                (Some(place), _) => at(place),
                (None, _) => far_limit(piece),
            });
        }
    }
    reached.sort_by(|a, b| a.0.place.cmp(&b.0.place));
    // A value at a root that is no fraction is known only as well as that root is.
    let blur = |(root, value): &(Root, RBig)| {
        if root.is_exact { RBig::ZERO } else { (value.clone().abs() + &curvature) / RBig::from(1u128 << 120) }
    };
    let is_above = |a: &(Root, RBig), b: &(Root, RBig)| &a.1 - &b.1 > blur(a) + blur(b);
    let found = reached.into_iter().reduce(|most, next| if is_above(&next, &most) { next } else { most });
    let is_bounded = |most: &(Root, RBig)| {
        let is_below = |limit: &RBig| limit - &most.1 <= blur(most) * RBig::from(2);
        approached.iter().all(|limit| limit.as_ref().is_some_and(is_below))
    };
    let (root, _) = found.filter(is_bounded).ok_or_else(|| {
        error("this formula reaches no maximum here: it has no value, or rises towards a place where it has none")
            .hint("`plot` it, and choose a stretch with `from:` and `to:`")
    })?;
    if root.is_exact { Value::exact(root.place, NumberStyle::Plain) } else { Value::nearest_real(&root.place) }
}

/// Whether two roots that are no fractions agree as far as they are known.
fn is_tied(a: &RBig, b: &RBig) -> bool {
    (a - b).abs() * RBig::from(1u128 << 120) <= a.clone().abs()
}

/// What a ratio tends to far from 0, if it stays bounded.
fn far_limit(ratio: &Ratio) -> Option<RBig> {
    let [top, bottom] = [&ratio.top, &ratio.bottom].map(|side| side.by_power(&Draw::unknown(0).atom()).pop_last());
    let ((degree, top), (other, bottom)) = (top?, bottom?);
    (degree <= other).then(|| if degree < other { RBig::ZERO } else { top.lead() / bottom.lead() })
}
