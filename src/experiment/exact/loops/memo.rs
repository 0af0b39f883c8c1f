//! The rounds of a process, each worked out once for many states.
//!
//! A number in a state is handed to the round as a residual that says only "some number from h up". If the round asks
//! more of it, h is raised and the round is tried again. So with `while hp > 0 { hp -= d6; turns += 1 }`, one round
//! serves every `hp` from 1 up, and every `turns`.

use super::{GOING, Process};
use crate::chance::odds::Odds;
use crate::experiment::exact::cells::residual::Unknown;
use crate::experiment::exact::cells::{Cell, Content, Doubt, Fault, Need, Residual, Row};
use crate::experiment::exact::gates::Operation;
use crate::experiment::exact::{Engine, Solving, Stop, Strategy};
use crate::value::number::NumberStyle;
use dashu_base::{BitTest, Gcd};
use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// A part that needs a further horizon than this, or moves it this often, is always handed over as it is.
const FURTHEST: u64 = 1 << 24;
const MOST_MOVES: u8 = 10;
const MOST_REMEMBERED: usize = 100_000;

/// What the rounds have asked of one part of the state.
#[derive(Clone, Copy, PartialEq)]
pub struct Demand {
    /// `None` if they need the number itself.
    pub horizon: Option<u64>,
    pub modulus: u64,
    pub sides: Sides,
    /// How often the horizon has moved.
    pub moves: u8,
    /// The part with which it is compared. It is then held as that part plus a number.
    pub anchor: Option<usize>,
}

/// Which bound a residual has.
#[derive(Clone, Copy, PartialEq)]
pub enum Sides {
    /// A least value if the number is 0 or more, and otherwise a greatest.
    ZeroRises,
    ZeroFalls,
    Neither,
}

#[derive(Clone, Copy)]
pub enum Change {
    To(Cell),
    /// This part of the old state, plus a whole number. Also as the residual that says so.
    Shift(usize, i64, Cell),
    /// Some other residual that is made of the old state.
    Follows(Cell),
}

pub struct Round {
    /// The state as the round was handed it.
    pub position: Row,
    /// Without any parts if `given` rejected the run.
    pub moves: Vec<(SmallVec<[Change; 4]>, UBig)>,
    pub denominator: UBig,
    pub has_residuals: bool,
}

pub type Recent = [Option<(Cell, Cell)>; 8];

#[derive(Default)]
pub struct RoundMemo {
    pub asked: Vec<Demand>,
    /// The endless counters that only rise, with 1, or only fall, with -1.
    pub one_way: Vec<(usize, f64)>,
    rounds: FxHashMap<(Row, Cell), Rc<Round>>,
    /// For a part and a number, the residual that stands for it.
    stand_ins: FxHashMap<(usize, Cell), Cell>,
}

impl RoundMemo {
    pub fn widen(&mut self, parts: usize) {
        let unasked = Demand { horizon: Some(0), modulus: 1, sides: Sides::ZeroRises, moves: 0, anchor: None };
        self.asked.resize(self.asked.len().max(parts), unasked);
    }

    pub fn revise(&mut self, part: usize, asked: Demand) {
        self.asked[part] = asked;
        self.stand_ins.clear();
    }
}

impl Demand {
    /// The residual that stands for `number` as this part of a state, if it is as far out as the rounds need. Its bound
    /// is no further out than `reach`.
    pub fn stand_in(self, part: usize, number: &Residual, reach: u64, modulus: u64) -> Option<Residual> {
        let (near, far) = (RBig::from(self.horizon?), RBig::from(reach.max(self.horizon?)));
        let rises = number.least.as_ref().filter(|least| **least >= near).map(|least| least.min(&far).clone());
        let falls = number
            .greatest
            .as_ref()
            .filter(|greatest| **greatest <= -&near)
            .map(|greatest| greatest.clone().max(-&far));
        let (least, greatest) = match self.sides {
            Sides::Neither => (None, None),
            Sides::ZeroRises if rises.is_some() => (rises, None),
            _ if falls.is_some() => (None, falls),
            _ => (Some(rises?), None),
        };
        let residue = number.residue_by(self.modulus / self.modulus.gcd(modulus) * modulus);
        Some(Residual { style: number.style, sum: Residual::unknown(Unknown::Carried(part)), least, greatest, residue })
    }
}

impl<'w, 'a> Engine<'w, 'a> {
    /// `None` if the round asked more of a part, and `memo` has been revised.
    pub(super) fn round_from(
        &mut self,
        process: &Process<'_, 'w, 'a>,
        memo: &mut RoundMemo,
        state: &[Cell],
        item: Cell,
    ) -> Solving<Option<Rc<Round>>> {
        memo.widen(state.len());
        let handed = |(part, &cell): (usize, &Cell)| match memo.asked[part].anchor {
            _ if part == 0 => cell,
            None => self.handed(memo, part, cell),
            Some(anchor) => {
                let handed = self.handed(memo, anchor, state[anchor]);
                self.kept_apart(cell, state[anchor], handed).unwrap_or(cell)
            }
        };
        let key = (state.iter().enumerate().map(handed).collect::<Row>(), item);
        if let Some(round) = memo.rounds.get(&key) {
            return Ok(Some(round.clone()));
        }
        let odds = match self.one_round(process, &key.0, item) {
            Err(Stop::Fault(fault)) => {
                let (position, fault) = self.hidden_gap(process, memo, &key, fault)?.unwrap_or((key.0, fault));
                return self.ask_more(memo, &position, fault).map(|()| None);
            }
            odds => odds?,
        };
        let round = Rc::new(self.as_round(key.0.clone(), odds.reduced()));
        self.walker.meter.spend(30 + (10 * state.len() * round.moves.len()) as u64)?;
        self.cells.size += 20 + (12 + round.denominator.bit_len() as u64 / 128) * round.moves.len() as u64;
        if memo.rounds.len() == MOST_REMEMBERED {
            memo.rounds.clear();
        }
        memo.rounds.insert(key, round.clone());
        Ok(Some(round))
    }

    /// What is as far from `new` as `cell` is from `old`, if that distance is a number.
    pub(super) fn kept_apart(&mut self, cell: Cell, old: Cell, new: Cell) -> Option<Cell> {
        let lead = cell.as_whole().zip(old.as_whole()).and_then(|(cell, old)| Cell::whole(cell - old));
        let (cell, old) = lead.filter(|_| old != new).map_or((cell, old), |lead| (lead, Cell::ZERO));
        let key = (Operation::Offset, Row::from_slice(&[cell, old, new]));
        if let Some(known) = self
            .operations
            .result(&key)
            .or((old == new && !self.cells.has_residual(cell) && !self.cells.has_residual(old)).then_some(cell))
        {
            return Some(known);
        }
        _ = self.walker.meter.spend(60);
        let moved = self
            .cells
            .as_residual(new)?
            .plus(&self.cells.as_residual(cell)?.lead_over(&self.cells.as_residual(old)?)?)
            .ok()?;
        self.cells.of_residual(moved).ok().map(|moved| self.operations.remember(key, moved))
    }

    fn handed(&mut self, memo: &mut RoundMemo, part: usize, cell: Cell) -> Cell {
        let asked = memo.asked[part];
        let Some(horizon) = asked.horizon else { return cell };
        // Whole numbers that get the same residual share an entry.
        let period = (asked.modulus * self.endless.modulus) as i64;
        let like = match cell.as_whole() {
            Some(whole) if whole.unsigned_abs() < horizon => return cell,
            Some(whole) => Cell::whole(
                whole.signum() * (horizon as i64 + period) + (whole - whole.signum() * horizon as i64) % period,
            ),
            None => None,
        };
        let like = like.unwrap_or(cell);
        let known = *memo.stand_ins.entry((part, like)).or_insert_with(|| {
            let number = self
                .cells
                .as_residual(cell)
                .filter(|residual| residual.as_number().is_some() || residual.carried().next().is_some());
            let residual = number.and_then(|number| asked.stand_in(part, &number, 0, self.endless.modulus));
            residual.map_or(Cell::NOTHING, |residual| self.cells.store(Content::Residual(Box::new(residual))))
        });
        if known == Cell::NOTHING { cell } else { known }
    }

    /// A horizon that moves again may be chasing another part, with which it is compared. Handing all the numbers
    /// over as residuals shows that.
    fn hidden_gap(
        &mut self,
        process: &Process<'_, 'w, 'a>,
        memo: &RoundMemo,
        (position, item): &(Row, Cell),
        fault: Cell,
    ) -> Solving<Option<(Row, Cell)>> {
        let is_chasing = matches!(self.cells.fault_in(fault), Fault::Doubt(Doubt::Residual(Need::Horizon(_), Some(part))) if matches!(memo.asked[part].moves, 1..4));
        let mut vague = position.clone();
        for (part, asked) in memo.asked.iter().enumerate().take(position.len()).skip(1).filter(|_| is_chasing) {
            let horizon = position[part].as_whole().filter(|_| asked.horizon.is_some() && asked.anchor.is_none());
            let asked = Demand { horizon: horizon.map(i64::unsigned_abs), ..*asked };
            if let Some(residual) =
                self.cells.as_residual(position[part]).and_then(|number| asked.stand_in(part, &number, 0, 1))
            {
                vague[part] = self.cells.store(Content::Residual(Box::new(residual)));
            }
        }
        match (vague != *position).then(|| self.one_round(process, &vague, *item)) {
            Some(Err(Stop::Fault(found))) => {
                let is_gap = matches!(self.cells.fault_in(found), Fault::Doubt(Doubt::Residual(Need::Gap(_), _)));
                Ok(is_gap.then_some((vague, found)))
            }
            other => other.transpose().map(|_| None),
        }
    }

    fn ask_more(&mut self, memo: &mut RoundMemo, position: &[Cell], fault: Cell) -> Solving<()> {
        let is_carried = |part: &usize| {
            memo.asked[*part].anchor.is_none()
                && self.cells.residual(position[*part]).is_some_and(|residual| residual.carried().next().is_some())
        };
        let (need, part) = match (self.cells.fault_in(fault), (0..position.len()).find(is_carried)) {
            (Fault::Doubt(Doubt::Residual(need, Some(part))), _) => (need, part),
            // Without a horizon, every residual comes from the state.
            (Fault::Doubt(Doubt::Residual(..)), Some(part)) if self.endless.horizon.is_none() => {
                (Need::Everything, part)
            }
            // An error, too, is best worded with the numbers themselves.
            (Fault::Doubt(Doubt::Kinds) | Fault::Mistake(_), Some(part)) => (Need::Everything, part),
            _ => return Err(Stop::Fault(fault)),
        };
        let mut asked = memo.asked[part];
        match (need, asked.horizon) {
            (Need::Horizon(gap), Some(old)) => {
                asked.moves += 1;
                asked.sides = if asked.sides == Sides::Neither { Sides::ZeroRises } else { asked.sides };
                asked.horizon = Some(old.saturating_add(gap).max(old + old / 2))
                    .filter(|&new| new < FURTHEST && asked.moves < MOST_MOVES);
            }
            (Need::Modulus(more), _) if more <= 100 && !asked.modulus.is_multiple_of(more) && asked.modulus < 100 => {
                asked.modulus *= more / more.gcd(asked.modulus)
            }
            (Need::Gap(other), _) if memo.asked[other].horizon.and(asked.horizon).is_some() => {
                let follows = |(at, asked): &(usize, &mut Demand)| *at == other || asked.anchor == Some(other);
                memo.asked.iter_mut().enumerate().filter(follows).for_each(|(_, asked)| asked.anchor = Some(part));
            }
            _ => asked.horizon = None,
        }
        memo.revise(part, asked);
        Ok(())
    }

    fn as_round(&mut self, position: Row, odds: Odds<Cell>) -> Round {
        let mut has_residuals = false;
        let odds = if self.plan.has(Strategy::Labels) { odds.map(|next| self.cells.relabelled(next)) } else { odds };
        let mut known: FxHashMap<Cell, Change> = FxHashMap::default();
        let mut change = |cell: Cell| {
            let residuals = self.cells.residuals_in(cell);
            has_residuals |= residuals
                .iter()
                .any(|residual| residual.sum.is_none() || residual.carried().count() < residual.unknowns().len());
            let shift = self
                .cells
                .residual(cell)
                .filter(|residual| residual.style == NumberStyle::Plain)
                .and_then(Residual::as_shift);
            match shift {
                Some((part, by)) => Change::Shift(part, by, cell),
                None if residuals.iter().any(|residual| residual.carried().next().is_some()) => Change::Follows(cell),
                None => Change::To(cell),
            }
        };
        let mut change = |&cell: &Cell| match self.cells.has_residual(cell) {
            true => *known.entry(cell).or_insert_with(|| change(cell)),
            false => Change::To(cell),
        };
        let moves = odds
            .weights
            .into_iter()
            .map(|(next, weight)| (self.cells.parts(next).iter().map(&mut change).collect(), weight));
        Round { moves: moves.collect(), position, denominator: odds.denominator, has_residuals }
    }

    /// The state that one of a round's moves leads to from this one. `recent` remembers, for each part, the residual
    /// that was last filled in from this state, and the result.
    #[inline]
    pub(super) fn moved(
        &mut self,
        round: &Round,
        changes: &[Change],
        state: &[Cell],
        recent: &mut Recent,
    ) -> Solving<Row> {
        let mut next = Row::with_capacity(changes.len());
        for (at, change) in changes.iter().enumerate() {
            next.push(match *change {
                Change::To(cell) => cell,
                Change::Shift(part, by, _)
                    if let Some(cell) = state[part].as_whole().and_then(|whole| Cell::whole(whole + by)) =>
                {
                    cell
                }
                Change::Shift(.., cell) | Change::Follows(cell) => {
                    let recent = &mut recent[at % 8];
                    let known = recent.filter(|&(residual, _)| residual == cell);
                    recent.insert(known.unwrap_or_else(|| (cell, self.filled_in(cell, &round.position, state)))).1
                }
            });
        }
        let is_going = next.first() == Some(&GOING);
        match next
            .iter()
            .find(|&&cell| cell.is_fault() || self.plan.has(Strategy::Labels) && is_going && self.cells.is_sealed(cell))
        {
            Some(&fault) if fault.is_fault() => Err(Stop::Fault(fault)),
            // Sealed labels from two rounds would look the same.
            Some(&sealed) => Err(self.doubtful(self.cells.doubt(sealed))),
            None => Ok(next),
        }
    }

    fn filled_in(&mut self, cell: Cell, position: &[Cell], state: &[Cell]) -> Cell {
        let parts: SmallVec<[usize; 2]> = self
            .cells
            .residuals_in(cell)
            .iter()
            .flat_map(|residual| residual.carried())
            .map(|(part, _)| part)
            .collect();
        let key = (
            Operation::Tuple,
            [cell].into_iter().chain(parts.iter().flat_map(|&part| [position[part], state[part]])).collect(),
        );
        if let Some(known) = self.operations.result(&key) {
            return known;
        }
        _ = self.walker.meter.spend(150);
        let filled = self.cells.rewritten(cell, &mut |cells, content| {
            let Content::Residual(mut residual) = content else { return cells.store(content) };
            let carried: Vec<(usize, RBig)> = residual.carried().map(|(part, factor)| (part, factor.clone())).collect();
            for (part, factor) in &carried {
                *residual = cells.as_residual(position[*part]).map_or(*residual.clone(), |stand_in| {
                    residual.apart_from(&stand_in.times(factor, NumberStyle::Plain))
                });
            }
            let add = |sum: Residual, (part, factor): &(usize, RBig)| {
                sum.plus(&cells.as_residual(state[*part])?.times(factor, NumberStyle::Plain)).ok()
            };
            carried
                .iter()
                .try_fold(*residual, add)
                .and_then(|residual| cells.of_residual(residual).ok())
                .unwrap_or(Cell::BLANK)
        });
        self.operations.remember(key, filled)
    }
}
