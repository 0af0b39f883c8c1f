//! Adds up the ways in which an experiment ends. Inside a formula, or another experiment whose draws it uses, the sums
//! are terms, and differ from one piece of the region to the next.

use super::Engine;
use super::cells::{Cell, Goal};
use super::chain::has_known_mean;
use super::endless::DOUBT;
use super::endlessly_many;
use super::region::Region;
use super::runs::{Exit, Run};
use crate::chance::odds::Ordered;
use crate::diagnostic::{Diagnostic, Result, error};
use crate::value::Value;
use crate::value::number::ratio_to_f64;
use crate::value::polynomial::cleared;
use crate::value::term::{Atom, Draw, Function, Law, Term, underivable};
use dashu_ratio::RBig;

/// In a weight, marks what is multiplied by that power of the outcome.
const POWER: Draw = Draw { id: u32::MAX - 100, law: Law::Opaque };

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    /// These are the chances of the ways to end, and total 1.
    Outcome(Value),
    Other(Exit),
    /// The outcomes to a power, where that is above 0, where it is below, or for `None` anywhere.
    Sum {
        power: i32,
        side: Option<bool>,
    },
}

#[derive(Clone, Default)]
pub struct Tally {
    pub parts: Ordered<Part, Term>,
    /// How much of the outcomes' chance is only assumed to have left its loop.
    pub doubt: Term,
}

impl Tally {
    pub fn total(&self, test: impl Fn(&Part) -> bool) -> Term {
        Term::sum(self.parts.iter().filter(|(part, _)| test(part)).map(|(_, sum)| sum))
    }

    pub fn kept(&self) -> Term {
        self.total(|part| matches!(part, Part::Outcome(_)))
    }

    pub fn unexplored(&self) -> Term {
        self.total(|part| *part == Part::Other(Exit::Unexplored))
    }

    pub fn sum(&self, wanted: i32) -> Term {
        self.total(|part| matches!(part, Part::Sum { power, .. } if *power == wanted))
    }
}

/// The fraction that a term is, if its divisors cancel.
pub fn as_fraction(term: &Term) -> Result<Option<RBig>> {
    let (top, bottom) = cleared(term)?;
    let ratio = if top.is_zero() { RBig::ZERO } else { top.lead() / bottom.lead() };
    Ok((!bottom.is_zero() && &bottom * &ratio == top).then_some(ratio))
}

pub fn own_fault() -> Diagnostic {
    underivable("the chances that were derived do not add up to 1, so they are not shown")
        .note("this happens when both sides of a comparison are always equal")
}

impl Engine<'_, '_> {
    /// Cells without the draws from `first` on.
    pub fn integrated(&mut self, cells: Vec<Cell>, first: u32, goal: Goal) -> Result<Vec<Cell>> {
        let runs = cells.into_iter().map(|cell| Run::giving(Value::None, cell)).collect();
        Ok(self.merged(runs, first, goal)?.into_iter().map(|run| run.cell).collect())
    }

    /// Whether a payoff surely has a mean in a cell. Only then is the order of its integrals free.
    pub fn is_tame(&mut self, payoff: &Term, cell: &Cell) -> Result<bool> {
        let varies = |atom: &Atom| atom.any_draw(&mut |draw| draw.law.is_continuous());
        if payoff.has_law(|law| matches!(law, Law::Total { .. }))
            && cell.weight.factors().any(|(atom, power)| *power < 0 && varies(atom))
        {
            return Ok(false);
        }
        for (atom, power) in payoff.factors().filter(|(atom, _)| varies(atom)) {
            let grows_slowly = match atom {
                Atom::Draw(_)
                | Atom::Apply(Function::Sin | Function::Asin | Function::Atan | Function::Below(_), _) => true,
                Atom::Apply(Function::Root(_), argument) => self.is_tame(argument, cell)?,
                Atom::Apply(Function::Ln, argument) => {
                    self.algebra().range(&cell.region, argument)?.side().is_some() && self.is_tame(argument, cell)?
                }
                _ => false,
            };
            let factor = Term::of_monomial(vec![(atom.clone(), *power)]);
            if !(grows_slowly && *power > 0 || self.algebra().range(&cell.region, &factor)?.size() < 1e12) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A run's cells, with its value's powers beside its chance in each weight, so that the check of the chances covers
    /// their integrals too. Gains and losses that may be infinite are kept apart, or they could cancel unseen.
    fn payoffs(&mut self, run: &Run, powers: i32, splits: bool) -> Result<Vec<((Part, bool), Cell)>> {
        let (value, mut weight, mut is_tame) = (self.term(&*run.state.value.summand()?)?, Term::from(1), true);
        for power in 1..=powers {
            let payoff = value.pow(power)?;
            if !has_known_mean(&payoff) {
                return Err(endlessly_many());
            }
            is_tame &= self.is_tame(&payoff, &run.cell)?;
            weight = &weight + &payoff.shifted(&POWER.atom(), power)?;
        }
        let mut cell = run.cell.clone();
        self.weigh(&mut cell, &weight)?;
        let sides = match !value.is_zero() && (!is_tame || splits && !value.has_law(|law| !law.is_continuous())) {
            true => self.sides(&cell.region, &value)?.into_iter().map(|(side, region)| (Some(side), region)).collect(),
            false => vec![(None, cell.region)],
        };
        let part =
            |(side, region)| ((Part::Sum { power: 0, side }, !is_tame), Cell { region, weight: cell.weight.clone() });
        Ok(sides.into_iter().map(part).collect())
    }

    /// With sums up to `powers`, or for 0 the chance of each value. The draws below `first` stay.
    pub fn tallies(
        &mut self,
        runs: Vec<Run>,
        powers: i32,
        context: Region,
        first: u32,
    ) -> Result<Vec<(Region, Tally)>> {
        let is_cut = runs.iter().any(|run| run.state.exit == Exit::Unexplored || run.cell.weight.has(&DOUBT));
        let mut groups = Ordered::<(Part, bool), Vec<Cell>>::default();
        for mut run in runs {
            if powers > 0 && run.goes_on() {
                match self.payoffs(&run, powers, is_cut) {
                    Ok(payoffs) => {
                        payoffs.into_iter().for_each(|(part, cell)| groups.entry(part).or_default().push(cell));
                        continue;
                    }
                    Err(failure) => run = self.stopped(failure, &[&run.state.value], run.cell.clone())?,
                }
            }
            let part = if run.goes_on() { Part::Outcome(run.state.value) } else { Part::Other(run.state.exit) };
            groups.entry((part, false)).or_default().push(run.cell);
        }
        // A mistake is the better thing to report, if something else cannot be integrated.
        groups.sort_by_cached_key(|(part, _), _| !matches!(part, Part::Other(Exit::Mistake(_))));
        let mut sums = Ordered::<Region, Vec<(Part, Term)>>::default();
        for ((part, may_be_infinite), cells) in groups {
            for cell in self.integrated(cells, first, Goal::Integrate { may_be_infinite })? {
                if let (Part::Other(Exit::Mistake(which)), 0) = (&part, first) {
                    return Err(self.mistakes[*which].clone());
                }
                let parts = cell.weight.by_power(&POWER.atom()).into_iter().map(|(power, sum)| match part {
                    Part::Sum { .. } if power == 0 => (Part::Outcome(Value::None), sum),
                    Part::Sum { side, .. } => (Part::Sum { power, side }, sum),
                    _ => (part.clone(), sum),
                });
                sums.entry(cell.region).or_default().extend(parts);
            }
        }
        let mut pieces = vec![(context, Vec::new())];
        for (region, parts) in &sums {
            for (piece, known) in std::mem::take(&mut pieces) {
                let (mut inside, mut outside) = (vec![piece.clone()], Vec::new());
                for condition in region.difference(&piece) {
                    for part in std::mem::take(&mut inside) {
                        let within = self.algebra().assume(&part, condition)?;
                        if !within.contains(&part) {
                            outside.append(&mut self.algebra().assume(&part, &-condition)?);
                        }
                        inside.extend(within);
                    }
                }
                let outside = if inside.is_empty() { vec![piece] } else { outside };
                pieces.extend(inside.into_iter().map(|part| (part, [&known[..], &[parts]].concat())));
                pieces.extend(outside.into_iter().map(|part| (part, known.clone())));
            }
            self.check_count(100 * pieces.len())?;
        }
        pieces.into_iter().map(|(piece, parts)| Ok((piece, self.tally(parts.into_iter().flatten())?))).collect()
    }

    fn tally<'p>(&mut self, parts: impl Iterator<Item = &'p (Part, Term)>) -> Result<Tally> {
        let (mut gathered, mut tally) = (Ordered::<&Part, Vec<&Term>>::default(), Tally::default());
        parts.for_each(|(part, sum)| gathered.entry(part).or_default().push(sum));
        for (part, sums) in gathered {
            let sum = Term::sum(sums);
            self.walker.meter.spend(30 * sum.size())?;
            let whole = sum.at(&DOUBT, &Term::from(1))?;
            if matches!(part, Part::Outcome(_) | Part::Other(Exit::Rejected)) {
                tally.doubt = &tally.doubt + &(&whole - &sum.at(&DOUBT, &Term::default())?);
            }
            tally.parts.extend((!whole.is_zero()).then(|| (part.clone(), whole)));
        }
        Ok(tally)
    }

    /// Fails if there is a mistake, if the chances do not total 1, or if nothing is left.
    pub fn check(&mut self, tally: &Tally) -> Result<()> {
        for (part, _) in &tally.parts {
            if let Part::Other(Exit::Mistake(which)) = part {
                return Err(self.mistakes[*which].clone());
            }
        }
        let excess = &tally.total(|part| !matches!(part, Part::Sum { .. })) - &Term::from(1);
        if !self.is_nothing(&excess, &tally.kept())? {
            return Err(own_fault());
        } else if !tally.kept().is_zero() || !tally.unexplored().is_zero() {
            return Ok(());
        } else if !self.met_equality {
            return Err(crate::experiment::impossible_given());
        }
        Err(error("a continuous value equals a given number with a chance of 0, so `given` leaves nothing")
            .hint("ask for a range, as in `given abs(x - 1) < 0.01`"))
    }

    /// Whether what ought to be 0 may be so, or is too small to matter beside `scale`.
    pub fn is_nothing(&mut self, excess: &Term, scale: &Term) -> Result<bool> {
        let (top, _) = cleared(excess)?;
        if top.is_polynomial() || !excess.is_constant() {
            return Ok(top.is_zero() || !top.is_polynomial());
        }
        let found = self.algebra().estimate(excess, 0.25)?;
        Ok(!found.is_within(0.25) || ratio_to_f64(&found.middle).abs() <= 1e-10 * self.roughly(scale)?)
    }

    pub fn roughly(&mut self, constant: &Term) -> Result<f64> {
        Ok(ratio_to_f64(&self.algebra().estimate(constant, 1e-16)?.middle))
    }

    /// A constant as a fraction if it is one, and otherwise as a real that is good to nine digits. What was cut off may
    /// change it by `slack`.
    pub fn number(&mut self, constant: &Term, slack: Option<f64>) -> Result<Value> {
        if let (Some(ratio), None) = (as_fraction(constant)?, slack) {
            return Value::from_term(ratio.into(), self.met_real);
        }
        let mut found = self.algebra().estimate(constant, 1e-16)?;
        found.radius += RBig::try_from(slack.unwrap_or(0.0)).unwrap_or_default();
        if found.is_within(1e-9) {
            return Value::nearest_real(&found.middle);
        }
        // Digits finer than the error would be noise.
        let radius = ratio_to_f64(&found.radius).max(1e-300);
        let step = libm::exp10(libm::ceil(libm::log10(radius)) + 1.0);
        let near = Value::real(libm::round(ratio_to_f64(&found.middle) / step) * step);
        if radius < 1e-12 { near } else { Err(underivable("the answer cannot be had to nine digits")) }
    }
}
