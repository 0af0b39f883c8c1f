//! Where a continuous distribution lies: its quantiles, and its shape for a chart. All come from the chance of being
//! below one number after another.

use super::Engine;
use super::cells::{Cell, Goal};
use super::endless::DOUBT;
use super::region::Region;
use super::runs::{Exit, Run, draws_in};
use super::tally::{as_fraction, own_fault};
use crate::diagnostic::{Result, error};
use crate::value::density::Wanted;
use crate::value::format::described;
use crate::value::number::ratio_to_f64;
use crate::value::term::{Term, fraction, underivable};
use crate::value::{Kind, Value};
use dashu_base::Abs;
use dashu_ratio::RBig;
use std::cmp::Ordering;
use std::collections::BTreeMap;

struct Spread {
    /// The outcomes that have a chance of their own, with that chance.
    atoms: BTreeMap<Term, Term>,
    others: Vec<(Term, Cell)>,
    /// One over what is kept.
    scale: Term,
    left_out: Option<f64>,
    known: BTreeMap<RBig, Term>,
}

impl Engine<'_, '_> {
    fn spread(&mut self, density: &Value) -> Result<Spread> {
        let (runs, kept, left_out) = self.passes(|engine| {
            let mut runs = engine.endings(density, None, Region::new())?;
            let is_rough = |run: &&mut Run| draws_in([&run.state.value]).iter().any(|draw| !draw.law.is_continuous());
            runs.iter_mut().filter(is_rough).for_each(|run| *run = Run::ended(Exit::Unexplored, run.cell.clone()));
            let bare = runs.iter().map(|run| Run::ended(run.state.exit, run.cell.clone())).collect();
            Ok(engine.whole_tally(bare, 0)?.map(|(tally, left_out)| (runs, tally.kept(), left_out)))
        })?;
        let (atoms, others, known) = Default::default();
        let mut spread = Spread { atoms, others, scale: kept.pow(-1)?, left_out, known };
        for Run { state, cell } in self.merged(runs.into_iter().filter(Run::goes_on).collect(), 0, Goal::Condense)? {
            if state.value.kind() != Kind::Number {
                return Err(error(format!(
                    "this needs outcomes that are numbers, but one is {}",
                    described(&state.value)
                ))
                .hint("end the experiment with one number, or ask with `prob(d, test)`"));
            }
            let (value, cell) =
                (self.term(&state.value)?, Cell { weight: cell.weight.at(&DOUBT, &Term::from(1))?, ..cell });
            if value.is_constant() {
                let chance = self.mass(vec![cell])?.times(&spread.scale)?;
                let known = spread.atoms.entry(value).or_default();
                *known = &*known + &chance;
            } else {
                spread.others.push((value, cell));
            }
        }
        Ok(spread)
    }

    fn mass(&mut self, cells: Vec<Cell>) -> Result<Term> {
        Ok(Term::sum(
            self.integrated(cells, 0, Goal::Integrate { may_be_infinite: false })?.into_iter().map(|cell| cell.weight),
        ))
    }

    /// The chance of an outcome below a number, other than an atom.
    fn smoothly_below(&mut self, spread: &mut Spread, bound: &RBig) -> Result<Term> {
        if let Some(known) = spread.known.get(bound) {
            return Ok(known.clone());
        }
        let mut sides = [Vec::new(), Vec::new()];
        for (value, cell) in &spread.others {
            let gap = &Term::from(bound.clone()) - value;
            for (cells, gap) in sides.iter_mut().zip([gap.clone(), -&gap]) {
                let regions = self.algebra().assume(&cell.region, &gap)?;
                cells.extend(regions.into_iter().map(|region| Cell { region, weight: cell.weight.clone() }));
            }
        }
        let [chance, above] = sides.map(|cells| self.mass(cells)?.times(&spread.scale));
        let (chance, one) = (chance?, Term::from(1));
        if !self.is_nothing(&Term::sum(spread.atoms.values().chain([&chance, &above?, &-&one])), &one)? {
            return Err(own_fault());
        }
        spread.known.insert(bound.clone(), chance.clone());
        Ok(chance)
    }

    /// How the chance of being at most a number, or below it, compares with a level, if that can be told.
    fn against(&mut self, spread: &mut Spread, bound: &RBig, includes: bool, level: &RBig) -> Result<Option<Ordering>> {
        let mut parts = vec![self.smoothly_below(spread, bound)?, Term::from(-level)];
        for (atom, chance) in &spread.atoms {
            let side = self.algebra().sign(&(atom - &bound.clone().into()))?;
            parts.extend((side.is_lt() || side.is_eq() && includes).then(|| chance.clone()));
        }
        let gap = Term::sum(parts);
        let mut found = self.algebra().estimate(&as_fraction(&gap)?.map_or(gap, Term::from), 0.1)?;
        found.radius += RBig::try_from(spread.left_out.unwrap_or(0.0)).unwrap_or_default();
        Ok(found.is_within(0.9).then(|| found.middle.cmp(&RBig::ZERO)))
    }

    /// Two numbers with the quantile above the first and at most the second, which are near enough or cannot be parted.
    fn bracket(
        &mut self,
        spread: &mut Spread,
        level: &RBig,
        ends: Option<[RBig; 2]>,
        is_near: impl Fn(&RBig, &RBig) -> bool,
    ) -> Result<[RBig; 2]> {
        let [mut low, mut high] = ends.unwrap_or([RBig::NEG_ONE, RBig::ONE]);
        for _ in 0..1_500 {
            if self.against(spread, &low, true, level)? != Some(Ordering::Less) {
                low = &low - (&high - &low) * RBig::from(3);
            } else if self.against(spread, &high, true, level)?.is_none_or(Ordering::is_lt) {
                high = &high + (&high - &low) * RBig::from(3);
            } else if is_near(&low, &high) {
                return Ok([low, high]);
            } else {
                // A middle that cannot be told from the quantile is stepped around.
                let places =
                    [fraction(1, 2), fraction(1, 4), fraction(3, 4)].map(|share| &low + (&high - &low) * share);
                let sides = places
                    .into_iter()
                    .map(|place| self.against(spread, &place, true, level).map(|side| Some((place, side?))));
                match sides.filter_map(Result::transpose).next().transpose()? {
                    Some((place, Ordering::Less)) => low = place,
                    Some((place, _)) => high = place,
                    None => return Ok([low, high]),
                }
            }
        }
        Err(underivable("this quantile is too far out to be found"))
    }

    fn quantile(&mut self, spread: &mut Spread, level: &RBig) -> Result<Value> {
        if level.is_zero() || level.is_one() {
            return Err(error("the ends of a continuous distribution are not worked out")
                .hint("try `quantile(d, 0.001)` or `quantile(d, 0.999)`"));
        }
        let is_within = |share: f64| {
            move |low: &RBig, high: &RBig| ratio_to_f64(&(high - low)) <= share * ratio_to_f64(&high.clone().abs())
        };
        let mut ends = None;
        // The quantile may be 0, which no share of itself brackets.
        for floor in [1e-14, 0.0] {
            let is_near = |low: &RBig, high: &RBig| is_within(2e-14)(low, high) || ratio_to_f64(&(high - low)) < floor;
            let [low, high] = self.bracket(spread, level, ends, is_near)?;
            let simple = RBig::simplest_in(low.clone(), &high + (&high - &low));
            let [below, reached] = [false, true].map(|includes| self.against(spread, &simple, includes, level));
            if below?.is_some_and(Ordering::is_le) && reached?.is_some_and(Ordering::is_ge) {
                return Value::from_term(simple.into(), self.met_real);
            } else if is_within(1e-9)(&low, &high) && (floor == 0.0 || is_within(1e-13)(&low, &high)) {
                return Value::nearest_real(&((low + high) * fraction(1, 2)));
            } else if floor == 0.0 && low < RBig::ZERO && high >= RBig::ZERO && ratio_to_f64(&(&high - &low)) < 1e-10 {
                return Value::real(0.0);
            }
            ends = Some([low, high]);
        }
        Err(underivable("this quantile cannot be had to nine digits"))
    }

    pub fn place(&mut self, density: &Value, wanted: &Wanted) -> Result<Value> {
        let spread = &mut self.spread(density)?;
        let found = match wanted {
            Wanted::Quantile(level) => self.quantile(spread, level),
            Wanted::Shape(edges) => self.shape(spread, edges),
            _ => self.reach(spread),
        }?;
        if let Some((bound, smooth)) = spread.known.iter().nth(spread.known.len() / 2) {
            // Just below it, in case an atom is there.
            let (bound, mut chance) = (ratio_to_f64(bound), self.roughly(smooth)?);
            let is_below = |outcome: f64| outcome < bound - 1e-12 * bound.abs();
            for (atom, own) in &spread.atoms {
                chance += if is_below(self.roughly(atom)?) { self.roughly(own)? } else { 0.0 };
            }
            self.audit(density, None, &|sample| {
                sample.against_chance(&|outcome| outcome.as_f64().is_some_and(is_below), chance)
            })?;
        }
        Ok(found)
    }

    fn shape(&mut self, spread: &mut Spread, edges: &[RBig]) -> Result<Value> {
        let below = edges
            .iter()
            .map(|edge| self.smoothly_below(spread, edge).and_then(|chance| Value::real(self.roughly(&chance)?)));
        let below = Value::list(below.collect::<Result<_>>()?)?;
        let atom = |(atom, chance): (&Term, &Term)| {
            Value::list(vec![self.number(atom, None)?, self.number(chance, spread.left_out)?])
        };
        Value::list(vec![below, Value::list(spread.atoms.iter().map(atom).collect::<Result<_>>()?)?])
    }

    /// From one end in a thousand to the other, but not far beyond the bulk of it.
    fn reach(&mut self, spread: &mut Spread) -> Result<Value> {
        let levels = [1, 100, 900, 999].map(|level| fraction(level, 1_000));
        let (mut ends, mut width) = ([0, 1, 2, 3].map(|_| [RBig::NEG_ONE, RBig::ONE]), f64::INFINITY);
        for _ in 0..400 {
            for (ends, level) in ends.iter_mut().zip(&levels) {
                *ends =
                    self.bracket(spread, level, Some(ends.clone()), |low, high| ratio_to_f64(&(high - low)) <= width)?;
            }
            let [least, low, high, most] = [&ends[0][0], &ends[1][0], &ends[2][1], &ends[3][1]].map(ratio_to_f64);
            let bulk = if high - low > 4.0 * width { high - low } else { most - least };
            let (least, most) = (least.max(low - 1.5 * bulk), most.min(high + 1.5 * bulk));
            if width < (most - least) / 200.0 {
                return Value::list(vec![Value::real(least + width)?, Value::real(most - width)?]);
            }
            width = width.min(most - least) / 4.0;
        }
        Err(error("nearly all of this distribution is at one outcome, so it has no shape to draw")
            .hint("ask it with `prob(d, test)`"))
    }
}
