//! The outcomes of one step that rolls, found by replaying the walker on it.

use super::steps::Action;
use super::urns::{Unseen, Urn};
use super::{Explorer, Graph, MOST_CALLS, unfit};
use crate::chance::chooser::{Grain, Request};
use crate::chance::odds::{Mixture, Odds};
use crate::chance::source::Source;
use crate::diagnostic::Result;
use crate::experiment::replay::{Attempt, attempt};
use crate::library::Fold;
use crate::value::Value;
use crate::value::sequence::Sequence;
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// `None` stands for the runs that `given` rejects.
pub type Outcomes = Odds<Option<Value>>;

#[derive(Default)]
pub struct Rolled {
    /// By the address of the step, and its arguments.
    steps: FxHashMap<(usize, Vec<Value>), Rc<Outcomes>>,
    requests: FxHashMap<Request, Rc<Outcomes>>,
    size: u64,
}

/// Reals add up differently in another order, and `without` takes the first of `$1` and `1`.
pub fn is_order_moot(action: &Action, arguments: &[Value]) -> bool {
    if matches!(action.fold, Some(Fold::Sum | Fold::Mean | Fold::Product | Fold::Unordered | Fold::Without))
        && let Some(Sequence::Items(items)) = arguments[0].as_sequence()
        && items.iter().any(|item| item.as_int().is_none())
    {
        let mut styles = items.iter().filter_map(|item| Some(item.as_number()?.style()));
        let first = styles.next();
        return first != Some(None)
            && styles.all(|style| style.is_some() && (action.fold != Some(Fold::Without) || Some(style) == first));
    }
    true
}

impl Explorer<'_, '_> {
    /// A roll of a list adds its urn to `urns`.
    pub(super) fn roll(
        &mut self,
        action: &Action,
        arguments: &[Value],
        urns: &mut SmallVec<[usize; 2]>,
    ) -> Result<Rc<Outcomes>> {
        if matches!(action.fold, Some(Fold::Draw | Fold::Rolls))
            && let Attempt::Needs(choice) = self.attempt(action, arguments, &[])?
        {
            let (urn, count) = self.urn_for(choice.request)?;
            self.effort().room(count, 0, 8)?;
            let unseen = (0..count).map(|serial| Unseen::item(urns.len(), serial)).collect();
            urns.push(self.floor.urns.number(urn));
            return Ok(Rc::new(Odds::certain(Some(Value::list(unseen)?))));
        }
        let key = (action.code.address(), arguments.to_vec());
        if let Some(known) = self.floor.rolled.steps.get(&key) {
            return Ok(known.clone());
        }
        let (mut total, mut waiting) = (Mixture::default(), vec![(Vec::new(), UBig::ONE, UBig::ONE)]);
        while let Some((script, part, whole)) = waiting.pop() {
            match self.attempt(action, arguments, &script)? {
                Attempt::Ended(outcome) => total.over(&whole).add(outcome, part),
                Attempt::Needs(choice) => {
                    let odds = self.requested(choice.request).map_err(|failure| failure.at(choice.span))?;
                    let whole = whole * &odds.denominator;
                    for (outcome, weight) in &odds.weights {
                        match outcome {
                            Some(value) => waiting.push((
                                [&script[..], std::slice::from_ref(value)].concat(),
                                &part * weight,
                                whole.clone(),
                            )),
                            None => total.over(&whole).add(None, &part * weight),
                        }
                    }
                }
            }
            self.effort().room(total.len(), 0, 16)?;
        }
        let odds = total.total(&mut self.effort())?;
        let odds = self.kept(odds)?;
        self.floor.rolled.steps.insert(key, odds.clone());
        Ok(odds)
    }

    fn attempt(&mut self, action: &Action, arguments: &[Value], script: &[Value]) -> Result<Attempt> {
        self.walker.meter.spend(40 + 4 * script.len() as u64)?;
        let grain = if action.fold == Some(Fold::Flips) { Grain::Roll } else { Grain::Call };
        attempt(self.walker, grain, script, |walker| walker.eval_in(&mut arguments.to_vec(), &action.code))
    }

    fn urn_for(&mut self, request: Request) -> Result<(Urn, usize)> {
        match request {
            Request::Repeat(_, 0) => Ok((Urn { faces: Vec::new(), replaces: true }, 0)),
            Request::Repeat(function, count) => {
                let odds = self.requested(Request::Call(function, Vec::new()))?;
                let faces = odds.weights.iter().map(|(face, weight)| Some((face.clone()?, weight.clone())));
                faces.collect::<Option<_>>().map_or_else(unfit, |faces| Ok((Urn { faces, replaces: true }, count)))
            }
            Request::Source(Source::Draw(from, count)) => {
                let items = from.sequence()?;
                self.effort().room(items.len(), 0, 8).and_then(|()| self.effort().products(items.len(), 0, 0))?;
                let faces =
                    Odds::from_weights(items.iter().map(|item| (item, UBig::ONE))).weights.into_iter().collect();
                Ok((Urn { faces, replaces: false }, count))
            }
            _ => unfit(),
        }
    }

    fn requested(&mut self, request: Request) -> Result<Rc<Outcomes>> {
        if let Some(known) = self.floor.rolled.requests.get(&request) {
            return Ok(known.clone());
        }
        let odds = match &request {
            Request::Source(
                Source::Draw(..) | Source::Flips(..) | Source::FlipUntil(_) | Source::Geometric(_) | Source::Poisson(_),
            ) => return unfit(),
            Request::Source(source) => source.odds(&mut self.effort())?.map(Some),
            Request::Call(function, arguments) if self.floor.depth < MOST_CALLS / 6 => {
                self.floor.depth += 1;
                let odds = self.solve(&mut Graph::default(), function, arguments);
                self.floor.depth -= 1;
                odds?
            }
            _ => return unfit(),
        };
        let odds = self.kept(odds)?;
        self.floor.rolled.requests.insert(request, odds.clone());
        Ok(odds)
    }

    /// Counts a table that is to be remembered, which must have left nothing unexplored.
    fn kept(&mut self, odds: Outcomes) -> Result<Rc<Outcomes>> {
        self.floor.rolled.size += 30 + odds.weights.keys().flatten().map(|outcome| 6 + outcome.size()).sum::<u64>();
        let size = self.floor.rolled.size;
        self.effort().room(1, 0, 2 * size)?;
        if odds.is_whole() { Ok(Rc::new(odds.reduced())) } else { unfit() }
    }
}
