//! Makes a wire constant, by tracing all that follows once for each of its values (cutset conditioning).
//!
//! In `count(xs, x => x > mean(xs))`, every item would have to be held until the mean is known. Traced once for each
//! mean, with the runs that have another mean left out, it is just two sums.

use super::{Term, Tracer};
use crate::diagnostic::Span;
use crate::experiment::exact::cells::Cell;
use crate::experiment::exact::gates::{Operation, Wire};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::{Solving, Stop};
use crate::ir::tree::Expr;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many times one piece of code may be traced.
const MOST_CASES: usize = 2_000;
/// A value that one operation holds against this many others joins the cutset: it is worth a split.
const MANY_PARTNERS: usize = 6;
const MOST_VALUES_OF_A_CUTSET: usize = 200;

/// The choices that a trace must make again, so that it meets the same splits as its siblings.
#[derive(Default)]
pub struct Script {
    choices: Vec<Cell>,
    /// How many traces share those splits.
    cases: usize,
}

impl Script {
    pub fn first() -> Script {
        Script { choices: Vec::new(), cases: 1 }
    }
}

#[derive(Default)]
pub struct Splits {
    script: Script,
    chosen: usize,
    /// The traces that this one has left to do.
    pub siblings: Vec<Script>,
    /// The addresses of the nodes that have split.
    sites: FxHashSet<usize>,
    /// The constant for each wire that was split.
    known: FxHashMap<Wire, Wire>,
    /// For an operation and an input: the latest other input, and how many there have been.
    partners: FxHashMap<(Span, Wire), (Wire, usize)>,
}

impl Splits {
    pub fn following(script: Script) -> Splits {
        Splits { script, ..Splits::default() }
    }
}

impl Tracer<'_, '_, '_> {
    /// A choice that depends on what the engine has learnt so far. Every sibling makes it in the same way.
    pub(super) fn choice(&mut self, choose: impl FnOnce(&mut Self) -> Solving<Cell>) -> Solving<Cell> {
        if self.splits.chosen == self.splits.script.choices.len() {
            let choice = choose(self)?;
            self.splits.script.choices.push(choice);
        }
        self.splits.chosen += 1;
        Ok(self.splits.script.choices[self.splits.chosen - 1])
    }

    /// Makes a term constant, if it has at most `most` values.
    pub(super) fn split(&mut self, term: &Term, most: usize, site: &Expr) -> Solving<Term> {
        let Some(wire) = self.wire(term).filter(|&wire| self.circuit.cell(wire).is_none()) else {
            return Ok(term.clone());
        };
        let guard = self.and(self.outer, self.path)?;
        self.split_where(guard, wire, most, site).map(Term::from)
    }

    /// A site splits only the first time, or a loop would split exponentially often.
    pub(super) fn split_where(&mut self, guard: Wire, wire: Wire, most: usize, site: &Expr) -> Solving<Wire> {
        if let Some(&known) = self.splits.known.get(&wire) {
            return Ok(known);
        } else if self.is_tentative || !self.splits.sites.insert(site.address()) {
            return Ok(wire);
        }
        let unreached = self.constant(Cell::REJECTED);
        let watched = self.gate(Operation::Select, &[guard, wire, unreached])?;
        let case = self.choice(|this| {
            let mut cases: Vec<Cell> =
                this.odds_of(watched, false)?.weights.into_keys().filter(|&case| case != Cell::NOTHING).collect();
            let is_plain = |&case: &Cell| case == Cell::REJECTED || this.engine.cells.value(case).is_some();
            if cases.len() > most || cases.len() * this.splits.script.cases > MOST_CASES || !cases.iter().all(is_plain)
            {
                return Ok(Cell::BLANK);
            }
            let Splits { script, siblings, .. } = &mut this.splits;
            script.cases *= cases.len();
            let first = cases.pop().unwrap_or(Cell::BLANK);
            let sibling = |case| Script { choices: [&script.choices[..], &[case]].concat(), ..*script };
            siblings.extend(cases.into_iter().map(sibling));
            Ok(first)
        })?;
        if case == Cell::BLANK {
            return Ok(wire);
        }
        let is_so = self.gate(Operation::Is(case), &[watched])?;
        self.assumed = self.and(self.assumed, is_so)?;
        if case == Cell::REJECTED {
            return Err(Stop::Dead);
        }
        let known = self.constant(case);
        self.frame
            .slots
            .iter_mut()
            .flatten()
            .filter(|slot| **slot == wire.into())
            .for_each(|slot| *slot = known.into());
        self.splits.known.insert(wire, known);
        Ok(known)
    }

    /// Makes the cutsets among an operation's inputs constant. Finding a new one starts the pass again.
    pub(super) fn split_cutsets(&mut self, inputs: &mut [Wire], site: &Expr) -> Solving<()> {
        inputs.iter_mut().for_each(|input| *input = self.splits.known.get(input).copied().unwrap_or(*input));
        let &mut [a, b] = inputs else { return Ok(()) };
        if self.is_tentative || self.circuit.cell(a).or(self.circuit.cell(b)).is_some() {
            return Ok(());
        }
        for (position, (wire, partner)) in [(a, b), (b, a)].into_iter().enumerate() {
            let gate = &self.circuit[wire];
            if gate.inputs.is_empty() || self.circuit.leaf(wire).is_some() || gate.bounds.variety > 1e3 {
                continue;
            } else if self.engine.refinements.has(Refinement::Cutset(site.span, position)) {
                inputs[position] = self.split_where(Wire::TRUE, wire, MOST_VALUES_OF_A_CUTSET, site)?;
                continue;
            }
            let (latest, partners) = self.splits.partners.entry((site.span, wire)).or_insert((wire, 0));
            *partners += (std::mem::replace(latest, partner) != partner) as usize;
            if *partners == MANY_PARTNERS {
                return Err(self.engine.refinements.want(Refinement::Cutset(site.span, position)));
            }
        }
        Ok(())
    }
}
