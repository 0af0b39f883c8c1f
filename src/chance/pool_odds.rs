//! The odds of dice notation, for any modifiers in any order, without listing the dice.
//!
//! The dice on the table are a few groups of independent, alike dice. A modifier that looks at one die at a time
//! changes each group's odds; an explosion splits the groups; a selection walks over the faces with counts.

use super::odds::{Effort, Mixture, Odds, Ordered, binomials, powers};
use super::pool::{Pool, adjusted, meets, selected};
use super::sums::{convolve, power, series};
use crate::diagnostic::Result;
use crate::syntax::ast::{Comparison, Modifier};
use crate::value::{Value, operators, sort_order};
use dashu_base::BitTest;
use dashu_int::UBig;
use smallvec::SmallVec;
use std::ops::Range;

type Modifiers = [(Modifier, Value)];
/// The odds of one die, and how many such dice there are.
type Group = (Odds, usize);
/// For each group, a number of dice.
type Counts = SmallVec<[usize; 4]>;

impl Pool {
    pub fn odds(&self, effort: &mut Effort) -> Result<Odds> {
        let fresh = self.faces.choices()?.odds(effort)?;
        Solver { fresh: &fresh, effort }.solve(vec![(fresh.clone(), self.count)], &self.modifiers)
    }

    /// `None` unless it is one die that explodes once, and whose parts are simply added.
    pub fn as_series(&self, effort: &mut Effort) -> Result<Option<super::source_odds::Terms>> {
        let explodes = |(modifier, _): &(Modifier, Value)| modifier.explodes();
        let Some(at) = self.modifiers.iter().position(explodes).filter(|_| self.count == 1) else { return Ok(None) };
        let (before, (modifier, target), after) =
            (&self.modifiers[..at], &self.modifiers[at], &self.modifiers[at + 1..]);
        let comparison = match *modifier {
            _ if after.iter().any(explodes) || self.modifiers.iter().any(|(modifier, _)| modifier.selects()) => {
                return Ok(None);
            }
            Modifier::Explode(comparison) => comparison,
            Modifier::Compound(comparison) if after.is_empty() => comparison,
            _ => return Ok(None),
        };
        let fresh = self.faces.choices()?.odds(effort)?;
        let mut solver = Solver { fresh: &fresh, effort };
        let mut terms = |before: &Modifiers| {
            let (hits, misses) = split(&solver.worth(fresh.clone(), before)?, comparison, target);
            let mut terms = solver.worth(hits, after)?.map(|term| (term, true));
            terms.absorb(solver.worth(misses, after)?.map(|term| (term, false)));
            Result::<_>::Ok(terms)
        };
        Ok(Some([terms(before)?, terms(&[])?]))
    }
}

struct Solver<'s, 'e, 'a> {
    /// A newly rolled die.
    fresh: &'s Odds,
    effort: &'s mut Effort<'e, 'a>,
}

/// The faces that meet a condition, and the rest.
fn split(die: &Odds, comparison: Comparison, target: &Value) -> (Odds, Odds) {
    let mut parts = (Odds::over(die.denominator.clone()), Odds::over(die.denominator.clone()));
    for (face, weight) in &die.weights {
        if meets(face, comparison, target) { &mut parts.0 } else { &mut parts.1 }.add(face.clone(), weight.clone());
    }
    parts
}

fn rolls_nothing(modifier: Modifier) -> bool {
    matches!(modifier, Modifier::Min | Modifier::Max | Modifier::CountSuccesses(_))
}

impl Solver<'_, '_, '_> {
    fn solve(&mut self, groups: Vec<Group>, modifiers: &Modifiers) -> Result<Odds> {
        if !modifiers.iter().any(|(modifier, _)| modifier.selects()) {
            let mut total: Option<Odds> = None;
            for (die, count) in groups {
                let die = self.worth(die, modifiers)?;
                let sum = if count == 1 { die } else { power(&die, count, self.effort)? };
                total = Some(if let Some(total) = total { convolve(&total, &sum, self.effort)? } else { sum });
            }
            return Ok(total.unwrap_or_else(|| Odds::certain(Value::Int(0))));
        }
        let ((modifier, number), rest) = (&modifiers[0], &modifiers[1..]);
        match *modifier {
            _ if modifier.selects() => self.select(&groups, modifiers),
            Modifier::Explode(comparison) => self.explode(&groups, comparison, number, rest),
            _ => {
                let changed = groups.into_iter().map(|(die, count)| Ok((self.change(die, *modifier, number)?, count)));
                let changed = changed.collect::<Result<_>>()?;
                self.solve(changed, rest)
            }
        }
    }

    /// What one die and all that it spawns add to the total, when nothing is kept or dropped.
    fn worth(&mut self, die: Odds, modifiers: &Modifiers) -> Result<Odds> {
        let Some(((modifier, number), rest)) = modifiers.split_first() else { return Ok(die) };
        let Modifier::Explode(comparison) = *modifier else {
            let die = self.change(die, *modifier, number)?;
            return self.worth(die, rest);
        };
        let ((hits, misses), (fresh_hits, fresh_misses)) =
            (split(&die, comparison, number), split(self.fresh, comparison, number));
        let mut total = self.worth(misses, rest)?;
        if !hits.is_empty() {
            let (last, again) = (self.worth(fresh_misses, rest)?, self.worth(fresh_hits, rest)?);
            let shortest = convolve(&self.worth(hits, rest)?, &last, self.effort)?;
            total.absorb(series(&shortest, &again, self.effort)?);
        }
        Ok(total)
    }

    /// A die after a modifier that leaves it one die.
    fn change(&mut self, die: Odds, modifier: Modifier, number: &Value) -> Result<Odds> {
        self.effort.products(die.len() + self.fresh.len(), die.bits(), self.fresh.bits())?;
        match modifier {
            Modifier::Compound(comparison) => self.worth(die, &[(Modifier::Explode(comparison), number.clone())]),
            Modifier::RerollOnce(comparison) | Modifier::Reroll(comparison) => {
                let mut second = self.fresh.clone();
                if matches!(modifier, Modifier::Reroll(_)) {
                    let (again, stays) = split(self.fresh, comparison, number);
                    second = Odds { denominator: &stays.denominator - again.mass(), ..stays };
                }
                let (hits, mut misses) = split(&die, comparison, number);
                misses.absorb(second.times(&hits.mass(), &hits.denominator));
                Ok(misses.reduced())
            }
            _ => Ok(die.map(|face| adjusted(&face, modifier, number)).reduced()),
        }
    }

    /// Goes through how many dice explode. Given that, the dice that did and those that did not are groups again.
    fn explode(&mut self, groups: &[Group], comparison: Comparison, target: &Value, rest: &Modifiers) -> Result<Odds> {
        let mut kinds: Vec<Odds> = Vec::new();
        let mut kind_of = |part: Odds| {
            let known =
                kinds.iter().position(|kind| kind.denominator == part.denominator && kind.weights == part.weights);
            known.unwrap_or_else(|| {
                kinds.push(part);
                kinds.len() - 1
            })
        };
        let mut parts = |die: &Odds| {
            let (hits, misses) = split(die, comparison, target);
            (kind_of(hits), kind_of(misses))
        };
        let fresh_parts = parts(self.fresh);
        let group_parts: Vec<_> = groups.iter().map(|(die, _)| parts(die)).collect();
        let chances: Vec<UBig> = kinds.iter().map(Odds::mass).collect();

        // A layout is the number of dice of each kind. First the dice as rolled, with how many of them explode.
        let mut layouts: Odds<(Counts, usize)> = Odds::certain((smallvec::smallvec![0; kinds.len()], 0));
        let then_roll =
            |layouts: &Odds<(Counts, usize)>, (hit, miss): (usize, usize), owed: usize, effort: &mut Effort| {
                effort.products(2 * layouts.len(), layouts.bits(), kinds[hit].bits())?;
                let mut next = Odds::over(&layouts.denominator * &kinds[hit].denominator);
                for ((counts, waiting), weight) in &layouts.weights {
                    for (kind, waiting) in [(hit, waiting + 1 - owed), (miss, waiting - owed)] {
                        let mut counts = counts.clone();
                        counts[kind] += 1;
                        next.add((counts, waiting), weight * &chances[kind]);
                    }
                }
                Result::<_>::Ok(next)
            };
        for (&parts, (_, count)) in group_parts.iter().zip(groups) {
            for _ in 0..*count {
                layouts = then_roll(&layouts, parts, 0, self.effort)?;
            }
        }
        // Then the extra dice, one at a time, until none is owed.
        let mut finished = Mixture::default();
        // If only the top face explodes, then once it fills the places that are kept, later dice change nothing.
        let top = groups
            .iter()
            .map(|(die, _)| die)
            .chain([self.fresh])
            .flat_map(|die| die.weights.keys())
            .max_by(|a, b| sort_order(a, b));
        let is_top = |kind: &Odds| kind.len() == 1 && kind.weights.keys().next() == top;
        let places =
            rest.first().filter(|(modifier, _)| *modifier == Modifier::KeepHighest && is_top(&kinds[fresh_parts.0]));
        let places = places.and_then(|(_, number)| number.as_int()).map_or(usize::MAX, |number| number as usize);
        while !layouts.is_empty() {
            let done =
                layouts.weights.extract_if(.., |(counts, waiting), _| *waiting == 0 || counts[fresh_parts.0] >= places);
            finished.over(&layouts.denominator).extend(done.map(|((counts, _), weight)| (counts, weight)));
            layouts = then_roll(&layouts, fresh_parts, 1, self.effort)?;
            if places > 100 {
                layouts.round_down(self.effort.pass.bits);
            }
        }

        let finished: Odds<Counts> = finished.total(self.effort)?;
        let is_whole = finished.is_whole();
        let mut total = Mixture::default();
        for (counts, weight) in &finished.weights {
            let present = kinds.iter().zip(&chances).zip(counts).filter(|&(_, &count)| count > 0);
            let group = |((kind, chance), &count): ((&Odds, &UBig), _)| {
                (Odds { denominator: chance.clone(), ..kind.clone() }, count)
            };
            let mut odds = self.solve(present.map(group).collect(), rest)?.times(weight, &finished.denominator);
            if !is_whole {
                odds.round_to(self.effort.pass.bits);
            }
            total.add(odds);
        }
        total.total(self.effort)
    }

    fn select(&mut self, groups: &[Group], modifiers: &Modifiers) -> Result<Odds> {
        let dice: usize = groups.iter().map(|(_, count)| count).sum();
        let (selections, rest) =
            modifiers.split_at(modifiers.iter().take_while(|(modifier, _)| modifier.selects()).count());
        let kept = selections.iter().fold(0..dice, |kept, (modifier, number)| selected(kept, *modifier, number));
        if rest.iter().all(|(modifier, _)| rolls_nothing(*modifier)) {
            let worth = |face: &Value| {
                Ok(rest.iter().fold(face.clone(), |die, (modifier, number)| adjusted(&die, *modifier, number)))
            };
            return kept_totals(groups, kept, Value::Int(0), &worth, self.effort);
        }
        // More is rolled later, so the kept dice themselves are needed. Adding lists joins them.
        let hands =
            kept_totals(groups, kept, Value::list(Vec::new())?, &|face| Value::list(vec![face.clone()]), self.effort)?;
        let mut total = Mixture::default();
        for (hand, weight) in &hands.weights {
            let hand = hand.sequence()?.items()?;
            let groups = hand.chunk_by(|a, b| a == b).map(|same| (Odds::certain(same[0].clone()), same.len()));
            total.add(self.solve(groups.collect(), rest)?.times(weight, &hands.denominator));
        }
        total.total(self.effort)
    }
}

/// The total `worth` of the dice at the positions `kept`, highest first. Decides, face by face, how many dice
/// show it, and stops as soon as the kept positions are filled.
fn kept_totals(
    groups: &[Group],
    mut kept: Range<usize>,
    nothing: Value,
    worth: &dyn Fn(&Value) -> Result<Value>,
    effort: &mut Effort,
) -> Result<Odds> {
    let dice: usize = groups.iter().map(|(_, count)| count).sum();
    let bits = groups.iter().map(|(die, count)| die.bits().saturating_mul(*count)).sum();
    effort.room(dice, bits, 1)?;
    let mut faces: Vec<(&Value, usize)> = groups
        .iter()
        .enumerate()
        .flat_map(|(group, (die, _))| die.weights.keys().map(move |face| (face, group)))
        .collect();
    faces.sort_by(|a, b| sort_order(b.0, a.0));
    if dice - kept.start < kept.end {
        faces.reverse();
        kept = dice - kept.end..dice - kept.start;
    }

    let mut totals = Odds::over(groups.iter().map(|(die, count)| die.denominator.pow(*count)).product());
    let mut undecided: Vec<UBig> = groups.iter().map(|(die, _)| die.mass()).collect();
    let mut states: Ordered<Counts, Odds> = Ordered::default();
    states.insert(groups.iter().map(|(_, count)| *count).collect(), Odds::certain(nothing.clone()));
    for (face, group) in faces {
        let (face_weight, worth) = (&groups[group].0.weights[face], worth(face)?);
        undecided[group] -= face_weight;
        let mut multiples = vec![nothing.clone()];
        let mut next: Ordered<Counts, Odds> = Ordered::default();
        for (left, sums) in &states {
            let placed = dice - left.iter().sum::<usize>();
            // The ways to fill the last kept position with this face, however many dice beyond it show it too.
            let mut filling = (&undecided[group] + face_weight).pow(left[group]);
            let ways = binomials(left[group]).zip(powers(face_weight)).map(|(places, weight)| places * weight);
            let mut add = |into: &mut Odds, shown: usize, ways: &UBig| {
                let counted = (placed + shown).min(kept.end).saturating_sub(placed.max(kept.start));
                while multiples.len() <= counted {
                    multiples.push(operators::add(&multiples[multiples.len() - 1], &worth)?);
                }
                effort.products(
                    3 * sums.len() * multiples[counted].size() as usize / 2 + 4,
                    bits / 2,
                    ways.bit_len(),
                )?;
                effort.room(into.len() * states.len(), bits, 1)?;
                for (sum, weight) in &sums.weights {
                    into.add(operators::add(sum, &multiples[counted])?, weight * ways);
                }
                Result::<()>::Ok(())
            };
            for (shown, ways) in ways.enumerate().take(kept.end - placed) {
                let mut still_left = left.clone();
                still_left[group] -= shown;
                if still_left[group] == 0 || !undecided[group].is_zero() {
                    filling -= &ways * undecided[group].pow(still_left[group]);
                    add(next.entry(still_left).or_default(), shown, &ways)?;
                }
            }
            let others =
                (0..groups.len()).filter(|&other| other != group).map(|other| undecided[other].pow(left[other]));
            if !filling.is_zero() {
                add(&mut totals, kept.end - placed, &(filling * others.product::<UBig>()))?;
            }
        }
        states = next;
    }
    // Without any dice there are no faces, and the first state is all there is.
    totals.extend(states.into_values().flat_map(|sums| sums.weights));
    Ok(totals)
}
