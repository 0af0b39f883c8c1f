//! Branches and jumps. Both sides of a random `if` are traced, and each variable becomes a choice between the two.
//! A jump is put aside with its condition until the place where it lands. Conditions count from the start of the
//! innermost region, so that a value does not depend on how the region was reached.

use super::{Term, Tracer};
use crate::experiment::exact::cells::Cell;
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::{Solving, Stop};

/// Where a jump leads.
#[derive(Clone, Copy, PartialEq)]
pub enum Landing {
    Continue,
    Break,
    Return,
    Reject,
    /// Starts afresh.
    Retry,
}

pub struct PendingJump {
    pub landing: Landing,
    pub condition: Wire,
    pub value: Term,
    pub slots: Vec<Option<Term>>,
}

/// When the end of a region is reached, and with what value.
type Ended = Option<(Wire, Term)>;

impl Tracer<'_, '_, '_> {
    /// Traces code that is reached if `condition` holds. Jumps of the kind `caught` are returned, and not kept.
    fn region(
        &mut self,
        condition: Wire,
        caught: Option<Landing>,
        code: impl FnOnce(&mut Self) -> Solving<Term>,
    ) -> Solving<(Ended, Vec<PendingJump>)> {
        let (outer, path, first) = (self.outer, self.path, self.jumps.len());
        let entered = self.and(path, condition)?;
        (self.outer, self.path) = (self.and(outer, entered)?, Wire::TRUE);
        let result = code(self);
        let reached = self.path;
        (self.outer, self.path) = (outer, path);
        let ended = match result {
            Ok(value) => Some((reached, value)),
            Err(Stop::Dead) => None,
            Err(stop) => return Err(stop),
        };
        let landed = self.jumps.extract_if(first.., |jump| Some(jump.landing) == caught).collect();
        for index in first..self.jumps.len() {
            self.jumps[index].condition = self.and(entered, self.jumps[index].condition)?;
        }
        Ok((ended, landed))
    }

    pub(super) fn gathered(
        &mut self,
        landing: Landing,
        code: impl FnOnce(&mut Self) -> Solving<Term>,
    ) -> Solving<(Ended, Vec<PendingJump>)> {
        self.region(Wire::TRUE, Some(landing), code)
    }

    pub(super) fn go_on(&mut self, condition: Wire) -> Solving<()> {
        self.path = self.and(self.path, condition)?;
        if self.path == Wire::FALSE { Err(Stop::Dead) } else { Ok(()) }
    }

    pub(super) fn jump<T>(&mut self, landing: Landing, value: Term) -> Solving<T> {
        let slots =
            if matches!(landing, Landing::Break | Landing::Continue) { self.frame.slots.clone() } else { Vec::new() };
        self.jumps.push(PendingJump { landing, condition: self.path, value, slots });
        Err(Stop::Dead)
    }

    pub(super) fn leave_unless(&mut self, condition: Wire, landing: Landing, value: Cell) -> Solving<()> {
        let value: Term = self.constant(value).into();
        self.branch(condition, |_| Ok(Wire::TRUE.into()), |this| this.jump(landing, value)).map(drop)
    }

    /// Traces code that changes no variable, and whose value means nothing unless `condition` holds.
    pub(super) fn under(&mut self, condition: Wire, code: impl FnOnce(&mut Self) -> Solving<Term>) -> Solving<Term> {
        let jumps = self.jumps.len();
        let ended = match condition {
            Wire::TRUE => return code(self),
            Wire::FALSE => None,
            _ => self.region(condition, None, code)?.0,
        };
        let (reached, value) = ended.unwrap_or_else(|| (Wire::FALSE, self.constant(Cell::BLANK).into()));
        if self.jumps.len() > jumps {
            let goes_on = self.gate(Operation::Select, &[condition, reached, Wire::TRUE])?;
            self.go_on(goes_on)?;
        }
        Ok(value)
    }

    pub(super) fn branch(
        &mut self,
        condition: Wire,
        then: impl FnOnce(&mut Self) -> Solving<Term>,
        otherwise: impl FnOnce(&mut Self) -> Solving<Term>,
    ) -> Solving<Term> {
        match condition {
            Wire::TRUE => return then(self),
            Wire::FALSE => return otherwise(self),
            _ => {}
        }
        let (before, jumps, opposite) = (self.frame.slots.clone(), self.jumps.len(), self.not(condition)?);
        self.engine.walker.meter.spend(before.len() as u64)?;
        let taken = self.region(condition, None, then)?.0;
        let slots = std::mem::replace(&mut self.frame.slots, before);
        let other = self.region(opposite, None, otherwise)?.0;
        if self.jumps.len() > jumps {
            let [a, b] = [&taken, &other].map(|ended| ended.as_ref().map_or(Wire::FALSE, |(reached, _)| *reached));
            let goes_on = self.gate(Operation::Select, &[condition, a, b])?;
            self.go_on(goes_on)?;
        }
        match (taken, other) {
            (Some((_, a)), Some((_, b))) => {
                for (slot, own) in slots.into_iter().enumerate().filter_map(|(slot, own)| Some((slot, own?))) {
                    let merged = match self.frame.slots[slot].take() {
                        Some(other) => self.select(condition, own, other)?,
                        None => own,
                    };
                    self.set(slot, merged);
                }
                self.select(condition, a, b)
            }
            (Some((_, value)), None) => {
                self.frame.slots = slots;
                Ok(value)
            }
            (None, other) => other.map(|(_, value)| value).ok_or(Stop::Dead),
        }
    }

    /// Traces code up to where its jumps of one kind land. Only the slots that `is_live` picks need be right after.
    pub(super) fn landing(
        &mut self,
        landing: Landing,
        is_live: &dyn Fn(usize) -> bool,
        code: impl FnOnce(&mut Self) -> Solving<Term>,
    ) -> Solving<Term> {
        let jumps = self.jumps.len();
        let (ended, mut landed) = self.gathered(landing, code)?;
        let slots = if landing == Landing::Return || landed.is_empty() { Vec::new() } else { self.frame.slots.clone() };
        landed.extend(ended.map(|(condition, value)| PendingJump { landing, condition, value, slots }));
        let last = landed.last().ok_or(Stop::Dead)?;
        for slot in 0..last.slots.len() {
            let mut cases: Vec<_> =
                landed.iter().filter_map(|jump| Some((jump.condition, jump.slots[slot].clone()?))).collect();
            cases.truncate(if is_live(slot) { usize::MAX } else { 1 });
            if !cases.is_empty() {
                let merged = self.merge(cases)?;
                self.set(slot, merged);
            }
        }
        if self.jumps.len() > jumps {
            let goes_on =
                landed.iter().try_fold(Wire::FALSE, |any, jump| self.reduce(Reducer::Or, any, jump.condition))?;
            self.go_on(goes_on)?;
        }
        let value = |jump: PendingJump| {
            (jump.condition, if landing == Landing::Return { jump.value } else { Wire::TRUE.into() })
        };
        self.merge(landed.into_iter().map(value).collect())
    }

    /// The value whose condition holds. Just one does, and there is at least one case.
    pub(super) fn merge(&mut self, cases: Vec<(Wire, Term)>) -> Solving<Term> {
        let mut groups: Vec<(Vec<Wire>, Term)> = Vec::new();
        let mut places = rustc_hash::FxHashMap::default();
        for (condition, value) in cases {
            let place = match &value {
                Term::Wire(wire) => *places.entry(*wire).or_insert(groups.len()),
                _ => groups.len() - groups.last().is_some_and(|(_, latest)| *latest == value) as usize,
            };
            match groups.get_mut(place) {
                Some((conditions, _)) => conditions.push(condition),
                None => groups.push((vec![condition], value)),
            }
        }
        // The commonest of two needs no condition.
        if groups.len() == 2 && groups[0].0.len() > groups[1].0.len() {
            groups.swap(0, 1);
        }
        let is_flat = groups.len() > 2 && groups.iter().all(|(_, value)| matches!(value, Term::Wire(_)));
        let last = if is_flat { None } else { groups.pop() };
        let mut merged = last.map_or_else(|| self.constant(Cell::NOTHING).into(), |(_, value)| value);
        if !is_flat {
            groups.reverse();
        }
        for (conditions, value) in groups {
            let condition =
                conditions.into_iter().try_fold(Wire::FALSE, |any, one| self.reduce(Reducer::Or, any, one))?;
            merged = match (merged, value) {
                (Term::Wire(so_far), Term::Wire(value)) if is_flat => {
                    let case = self.gate(Operation::When, &[condition, value])?;
                    self.reduce(Reducer::Either, so_far, case)?.into()
                }
                (otherwise, value) => self.select(condition, value, otherwise)?,
            };
        }
        Ok(merged)
    }

    pub(super) fn select(&mut self, condition: Wire, a: Term, b: Term) -> Solving<Term> {
        match (&a, &b) {
            _ if a == b || condition == Wire::TRUE => return Ok(a),
            _ if condition == Wire::FALSE => return Ok(b),
            (Term::History(history), _) | (_, Term::History(history)) => {
                return self.select_histories(condition, history, [&a, &b]);
            }
            (Term::Closure(function, mine), Term::Closure(same, theirs)) if function == same => {
                let both = mine.iter().zip(&**theirs).map(|(a, b)| self.select(condition, a.clone(), b.clone()));
                return Ok(Term::Closure(*function, both.collect::<Solving<_>>()?));
            }
            _ => {}
        }
        if let Some(list) = self.select_lists(condition, &a, &b)? {
            return Ok(list);
        }
        let inputs = [condition, self.pack(&a)?, self.pack(&b)?];
        self.gate(Operation::Select, &inputs).map(Term::from)
    }
}
