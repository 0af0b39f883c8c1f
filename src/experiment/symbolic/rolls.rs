//! The outcomes of each source of chance, whose parameters may be terms, and of lists of rolls.

use super::Engine;
use super::cells::Cell;
use super::chain::with_moments;
use super::facts::Reading;
use super::runs::{Exit, Run};
use crate::chance::odds::{Effort, Pass};
use crate::chance::source::{Curve, Probability, Source};
use crate::diagnostic::{Result, Span};
use crate::value::term::{Function, Law, Term, fraction, holds_term, underivable};
use crate::value::{Value, coins};
use dashu_ratio::RBig;

/// Up to this many items, a test goes each way for each of them.
const MOST_TESTED_IN_ANY_ORDER: usize = 6;

impl Engine<'_, '_> {
    pub fn rolled(&mut self, source: &Source, cell: &Cell, span: Span) -> Result<Vec<Run>> {
        let one = Term::from(1);
        let outcomes: Vec<(Value, Term)> = match source {
            Source::Continuous(curve, a, b) => vec![(self.drawn(*curve, a, b)?, one)],
            Source::Chance(chance) => {
                let chance = self.chance(Some(chance))?;
                vec![(Value::False, &one - &chance), (Value::True, chance)]
            }
            Source::Flips(count, heads) => {
                let (heads, program) = (self.chance(heads.as_ref())?, self.walker.world.program);
                let by_heads = self.powers(*count as u64, &heads)?;
                if self.facts.reading(program, span) == Reading::InOrder {
                    self.check_count(1 << (*count).min(30))?;
                    let flips = |tails: u32| coins::from_flips((0..*count).map(|flip| tails >> flip & 1 == 1));
                    (0..1 << count)
                        .map(|tails| (flips(tails), by_heads[count - tails.count_ones() as usize].1.clone()))
                        .collect()
                } else {
                    let flips = |heads: usize| coins::from_flips((0..*count).map(|flip| flip >= heads));
                    by_heads.iter().enumerate().map(|(heads, (ways, each))| (flips(heads), each * ways)).collect()
                }
            }
            Source::Binomial(tries, chance) if holds_term(chance.value()) => {
                let chance = self.chance(Some(chance))?;
                self.powers(*tries, &chance)?
                    .iter()
                    .enumerate()
                    .map(|(hits, (ways, each))| (Value::count(hits), each * ways))
                    .collect()
            }
            Source::Geometric(chance) => {
                let p = self.chance(Some(chance))?;
                let (q, wait) = (&one - &p, p.pow(-1)?);
                self.note_special(&p);
                let means = [wait.clone(), (&q + &one).times(&wait.pow(2)?)?];
                self.counts(1, p, |_| q.clone(), means)?
            }
            Source::Poisson(mean) => {
                let mean = self.parameter(mean)?;
                let means = [mean.clone(), &mean + &mean.pow(2)?];
                self.counts(0, Function::Exp.of(&-&mean)?, |next| &mean * &fraction(1, next), means)?
            }
            Source::Choose(choices)
                if let Some(map) = choices.value().as_map().filter(|_| holds_term(choices.value())) =>
            {
                let weights = map.iter().map(|(_, weight)| self.parameter(weight)).collect::<Result<Vec<_>>>()?;
                let share = Term::sum(&weights).pow(-1)?;
                map.iter().zip(weights).map(|((key, _), weight)| (key.clone(), &weight * &share)).collect()
            }
            _ => return self.listed(source, cell),
        };
        let run = |(value, chance): (Value, Term)| {
            let mut cell = cell.clone();
            self.weigh(&mut cell, &chance).map(|()| Run::giving(value, cell))
        };
        outcomes.into_iter().filter(|(_, chance)| !chance.is_zero()).map(run).collect()
    }

    /// A number that will go into a weight.
    fn parameter(&mut self, value: &Value) -> Result<Term> {
        let term = self.term(value)?;
        if term.has_law(|law| matches!(law, Law::Total { .. } | Law::Opaque)) {
            return Err(underivable("a chance cannot depend on a count that has no end"));
        }
        Ok(term)
    }

    fn chance(&mut self, chance: Option<&Probability>) -> Result<Term> {
        chance.map_or(Ok(fraction(1, 2).into()), |chance| self.parameter(chance.value()))
    }

    /// `uniform`, `normal` and `exponential` are standard draws, moved and stretched.
    fn drawn(&mut self, curve: Curve, first: &Value, second: &Value) -> Result<Value> {
        let ((a, is_rounded), (b, is_other_rounded)) = (first.to_term()?, second.to_term()?);
        a.check_is_number().and(b.check_is_number())?;
        let shape = |term: &Term, value: &Value| {
            let ratio = term.ratio().or_else(|| value.as_number().map(|number| number.into_ratio()));
            ratio.ok_or_else(|| underivable(format!("a shape cannot be {}", term.noun())))
        };
        let law = match curve {
            Curve::Uniform => Law::Uniform,
            Curve::Normal => Law::Normal(Term::from(1)),
            Curve::Exponential => Law::Gamma(RBig::ONE.into()),
            Curve::Gamma => Law::Gamma(shape(&a, first)?.into()),
            Curve::Beta => Law::Beta([shape(&a, first)?, shape(&b, second)?].into()),
        };
        let x = self.fresh(law).term();
        let term = match curve {
            Curve::Uniform => &a + &(&b - &a).times(&x)?,
            Curve::Normal => &a + &b.times(&x)?,
            Curve::Exponential | Curve::Gamma => x.over(&b)?,
            Curve::Beta => x,
        };
        if matches!(curve, Curve::Exponential | Curve::Gamma) {
            self.note_special(&b);
        }
        let has_real_shape = matches!(curve, Curve::Gamma | Curve::Beta)
            && (first.is_real() || curve == Curve::Beta && second.is_real());
        Value::from_term(term, is_rounded || is_other_rounded || has_real_shape)
    }

    /// For each number of hits in so many tries, the ways to place them and the chance of each way.
    fn powers(&mut self, tries: u64, hit: &Term) -> Result<Vec<(RBig, Term)>> {
        self.check_count(tries.saturating_mul(hit.ratio().map_or(tries / 6, |_| 10)).min(1 << 30) as usize)?;
        let mut ladder = |base: &Term| {
            let (mut powers, mut cell) = (vec![Term::from(1)], Cell::within(Default::default()));
            for _ in 0..tries {
                self.weigh(&mut cell, base)?;
                powers.push(cell.weight.clone());
            }
            Ok::<_, crate::diagnostic::Diagnostic>(powers)
        };
        let (hits, mut misses) = (ladder(hit)?, ladder(&(&Term::from(1) - hit))?);
        let (mut found, mut ways) = (Vec::new(), RBig::ONE);
        for (count, hits) in (0..).zip(hits) {
            let mut cell = Cell { region: Default::default(), weight: misses.pop().unwrap_or_default() };
            self.weigh(&mut cell, &hits)?;
            found.push((ways.clone(), cell.weight));
            ways *= fraction((tries - count) as i64, count + 1);
        }
        Ok(found)
    }

    /// A count without end, up to the horizon. The rest is one outcome, whose moments are what the others leave.
    fn counts(
        &mut self,
        least: u64,
        first: Term,
        ratio: impl Fn(u64) -> Term,
        means: [Term; 2],
    ) -> Result<Vec<(Value, Term)>> {
        let (mut outcomes, mut cell) = (Vec::new(), Cell { region: Default::default(), weight: first });
        let past = Term::from((least + self.pass.horizon as u64) as i64);
        let [mean, square] = means;
        let squares = &(&square - &(&(&mean * &past) * &RBig::from(2))) + &past.pow(2)?;
        let mut moments = [vec![Term::from(1)], vec![&mean - &past], vec![squares]];
        for count in least..least + self.pass.horizon as u64 {
            let gap = RBig::from(count) - past.lead();
            moments.iter_mut().zip(0..).for_each(|(parts, order)| parts.push(&cell.weight * &-gap.pow(order)));
            outcomes.push((Value::Int(count as i64), cell.weight.clone()));
            self.weigh(&mut cell, &ratio(count + 1))?;
        }
        let total = self.fresh(Law::Total { is_rising: true, has_moments: true });
        let moments = moments.map(Term::sum);
        let weight = with_moments(std::slice::from_ref(&total), [vec![], vec![0], vec![0, 0]].iter().zip(&moments))?;
        outcomes.extend((!moments[0].is_zero()).then_some((Value::from_term(&past + &total.term(), false)?, weight)));
        Ok(outcomes)
    }

    /// A source without terms, from its table.
    fn listed(&mut self, source: &Source, cell: &Cell) -> Result<Vec<Run>> {
        let mut pass =
            Pass { is_fine: true, ..Pass::new(64 + 2 * self.pass.horizon, self.walker.world.settings.budget) };
        let odds = source.odds(&mut Effort { meter: &mut self.walker.meter, pass: &mut pass })?;
        self.met_real |= pass.met_real_weight;
        self.check_count(odds.len())?;
        self.walker.meter.spend(10 * odds.len() as u64 * cell.weight.size())?;
        let part = |weight| Cell {
            region: cell.region.clone(),
            weight: &cell.weight * &(RBig::from(weight) / &odds.denominator),
        };
        let mut runs =
            Vec::from_iter(odds.weights.iter().map(|(value, weight)| Run::giving(value.clone(), part(weight.clone()))));
        if !odds.is_whole() {
            self.pass.obstacle.get_or_insert_with(super::too_slow);
            runs.push(Run::ended(Exit::Unexplored, part(&odds.denominator - odds.mass())));
        }
        Ok(runs)
    }

    /// A list of results of a function. If nothing reads its order, one order stands for all, and if its items are
    /// ranked, that is the rising one.
    pub fn repeated(&mut self, function: &Value, times: usize, cell: &Cell, span: Span) -> Result<Vec<Run>> {
        let reading = self.facts.reading(self.walker.world.program, span);
        let is_sorted = reading == Reading::Ranked || reading == Reading::Counted && times > MOST_TESTED_IN_ANY_ORDER;
        self.apart(cell, [function], |engine, context| {
            let each = engine.summary(&(function.clone(), Vec::new()), context.clone())?;
            // The items, which ending gave the last, how many in a row it has given, and the cell.
            let (mut lists, mut done) = (vec![(Vec::<Value>::new(), 0, 0, Cell::within(context))], Vec::new());
            for length in 1..=times as u64 {
                for (items, last, streak, cell) in std::mem::take(&mut lists) {
                    for (which, ending) in each.runs.iter().enumerate() {
                        if which < last && ending.goes_on() && reading != Reading::InOrder {
                            continue;
                        }
                        let Run { state, cell: own } = engine.instance(ending, each.first)?;
                        let streak = if which == last { streak + 1 } else { 1 };
                        let is_own_line = |term: &&Term| {
                            term.is_linear()
                                && term.any_draw(&mut |draw| draw.id >= each.first && draw.law.is_continuous())
                                && !term.has_law(|law| matches!(law, Law::Total { .. } | Law::Opaque))
                        };
                        let line = ending.state.value.as_term().filter(is_own_line).and(state.value.as_term());
                        let rise = line
                            .zip(items.last().and_then(Value::as_term))
                            .filter(|_| is_sorted && streak > 1)
                            .map(|(own, before)| own - before);
                        let orders = if reading == Reading::InOrder || !ending.goes_on() {
                            RBig::ONE
                        } else {
                            fraction(length as i64, if rise.is_some() { 1 } else { streak })
                        };
                        let conditions =
                            own.region.into_iter().filter(|condition| !cell.region.contains(condition)).chain(rise);
                        let Some(region) = engine.algebra().restrict_all(&cell.region, conditions)? else { continue };
                        let mut next = Cell { region, weight: &own.weight * &orders };
                        engine.weigh(&mut next, &cell.weight)?;
                        engine.walker.meter.spend(length)?;
                        if ending.goes_on() {
                            lists.push(([&items[..], &[state.value]].concat(), which, streak, next));
                        } else {
                            done.push(Run::ended(state.exit, next));
                        }
                    }
                    engine.check_count(lists.len() + done.len())?;
                }
            }
            let lists = lists.into_iter().map(|(items, _, _, cell)| Ok(Run::giving(Value::list(items)?, cell)));
            lists.chain(done.into_iter().map(Ok)).collect()
        })
    }
}
