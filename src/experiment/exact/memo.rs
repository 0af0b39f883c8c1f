//! Solves each subproblem once for each set of inputs, and hands it to the part of the engine that can.

use super::cells::residual::Unknown;
use super::cells::{Cell, Content, Doubt, Fault, RETURNED, Reading, Residual, Row};
use super::code::{Lowered, Template};
use super::gates::Urn;
use super::loops::{RoundMemo, RoundsOf};
use super::refinements::Refinement;
use super::subproblem::{Carried, Identity, Layout, Subproblem};
use super::trace::Term;
use super::{Engine, Solving, Stop, Strategy};
use crate::chance::chooser::{Grain, Request};
use crate::chance::odds::{Mixture, Odds};
use crate::chance::source::Source;
use crate::diagnostic::Span;
use crate::experiment::replay::{Attempt, attempt};
use crate::ir::tree::{Expr, Op};
use crate::library;
use crate::value::{Kind, Value, equal, sort_order};
use dashu_int::UBig;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The memo starts afresh when it holds about this many bytes.
const MOST_REMEMBERED_BYTES: u64 = 100 << 20;
/// A subproblem within this many others is put off, and done first. A browser's stack is small.
const MOST_NESTED: usize = if cfg!(target_arch = "wasm32") { 10 } else { 500 };
/// So many different calls are enough to take the blame.
const MOST_COUNTED: usize = 10_000;

pub struct Solved {
    pub odds: Odds<Cell>,
    pub is_whole: bool,
    /// The same odds to draw from, if every outcome is a plain one.
    pub urn: Option<Rc<Urn>>,
}

#[derive(Default)]
pub struct Memo {
    /// A table that met the limit on depth holds only at the depth where it was made. The last says if it is lumped.
    tables: FxHashMap<(u32, Row, Option<usize>, bool), Rc<Solved>>,
    bytes: u64,
    /// How many calls are in progress, and the subproblems that are.
    depth: usize,
    open: Vec<u32>,
    pub most_depth: usize,
    /// The different calls that have been made within others.
    inner_calls: FxHashSet<Row>,
    /// How many rounds are in progress, which may need the moments of what is rolled in them.
    pub open_rounds: usize,
    /// How often a call has been left unexplored, and where the first was.
    cuts: u64,
    pub first_cut: Option<Span>,
    /// How far the least explored endless roll was listed, and how far anything endless was.
    reach: [Option<f64>; 2],
    /// For a loop and the values that it only reads, or for a function, the rounds that are known.
    pub rounds: FxHashMap<(RoundsOf, Row), RoundMemo>,
    /// Each with its inputs, and the `depth` and `open_rounds` at which it was met.
    put_off: Vec<(u32, Row, [usize; 2])>,
    /// For a stamp within a subproblem's outcome and one use of that subproblem, the stamp outside.
    stamps: FxHashMap<(u64, u64), u64>,
}

impl Memo {
    pub fn new(most_depth: usize) -> Memo {
        Memo { most_depth, ..Memo::default() }
    }

    /// The subproblem in hand.
    pub fn innermost(&self) -> Option<u32> {
        self.open.last().copied()
    }

    /// The size up to which the endless numbers of a pass were explored.
    pub fn reach(&self) -> f64 {
        self.reach.into_iter().flatten().fold(f64::INFINITY, f64::min)
    }
}

impl<'a> Engine<'_, 'a> {
    /// Runs `code` again after each subproblem that it puts off.
    pub(super) fn patiently<T>(&mut self, code: &dyn Fn(&mut Self) -> Solving<T>) -> Solving<T> {
        loop {
            let Some((subproblem, inputs, depths)) = self.memo.put_off.last().cloned() else {
                [self.memo.depth, self.memo.open_rounds] = [0, 0];
                match code(self) {
                    Err(Stop::Later) => continue,
                    result => return result,
                }
            };
            [self.memo.depth, self.memo.open_rounds] = depths;
            match self.outcomes(subproblem, &inputs) {
                Err(Stop::Later) => {}
                result => drop((result?, self.memo.put_off.pop())),
            }
        }
    }

    /// A subproblem that can fail has that failure as its one outcome, since the script may never get to it.
    pub(super) fn outcomes(&mut self, subproblem: u32, inputs: &[Cell]) -> Solving<Rc<Solved>> {
        let lumps_at = self.endless.horizon.filter(|_| self.endless.is_lumped && self.memo.open_rounds == 0);
        let mut key = (subproblem, Row::from_slice(inputs), None, lumps_at.is_some());
        if let Some(solved) = self.memo.tables.get(&key) {
            return Ok(solved.clone());
        }
        key.2 = Some(self.memo.depth);
        if let Some(solved) = self.memo.tables.get(&key) {
            self.memo.cuts += 1;
            return Ok(solved.clone());
        } else if self.memo.open.len() == MOST_NESTED {
            self.memo.put_off.push((subproblem, key.1, [self.memo.depth, self.memo.open_rounds]));
            return Err(Stop::Later);
        }
        let cuts = self.memo.cuts;
        self.memo.open.push(subproblem);
        let odds = self.run_subproblem(subproblem, inputs);
        self.memo.open.pop();
        let mut odds = match odds {
            Err(Stop::Fault(fault)) => Odds::certain(fault),
            Err(Stop::Failed(mistake)) if mistake.is_mistake() => {
                Odds::certain(self.cells.fault(Fault::Mistake(mistake)))
            }
            odds => odds?,
        };
        if self.plan.has(Strategy::Labels) {
            odds = odds.map(|cell| self.cells.sealed(cell));
        }
        let has_residuals = odds.weights.keys().any(|&cell| self.cells.has_residual(cell));
        if let Some(horizon) = lumps_at.filter(|_| has_residuals) {
            odds = self.cells.lumped(odds, horizon, self.endless.modulus);
        }
        if self.memo.cuts == cuts {
            key.2 = None;
        } else {
            odds.round_down(self.pass.bits);
        }
        let odds = odds.reduced();
        self.walker.meter.spend(40 + 8 * odds.len() as u64)?;
        let is_plain = !odds.is_empty()
            && (!has_residuals || lumps_at.is_some())
            && odds.weights.keys().all(|&cell| !self.cells.has_label(cell));
        self.endless.has_residuals |= has_residuals;
        let list = if let Subproblem::Source(Source::Choose(from)) = &self.subproblems[subproblem as usize] {
            Some(from.value())
        } else {
            None
        };
        let list = list.filter(|list| list.kind() == Kind::List).map(|list| self.cells.of(list.clone()));
        let urn = is_plain.then(|| self.urn(&odds, true, list));
        self.memo.bytes += 500 + odds.len() as u64 * (96 + odds.bits() as u64 / 4);
        if self.memo.bytes > self.pass.scaled(MOST_REMEMBERED_BYTES) {
            (self.memo.tables, self.memo.rounds, self.memo.bytes) = Default::default();
        }
        let solved = Rc::new(Solved { is_whole: odds.is_whole(), odds, urn });
        if !solved.is_whole {
            let reach = solved.odds.weights.keys().map(|&cell| self.size_of(cell)).fold(0.0, f64::max);
            let ([least, most], is_source) =
                (self.memo.reach, matches!(self.subproblems[subproblem as usize], Subproblem::Source(_)));
            let least = least.into_iter().chain(is_source.then_some(reach)).reduce(f64::min);
            self.memo.reach = [least, Some(reach.max(most.unwrap_or(0.0)))];
        }
        self.memo.tables.insert(key, solved.clone());
        Ok(solved)
    }

    /// The largest number or length in it.
    fn size_of(&self, cell: Cell) -> f64 {
        let size = |value: Value| value.as_f64().or_else(|| Some(value.as_sequence()?.len() as f64));
        let own = self.cells.value(cell).and_then(size).map_or(0.0, f64::abs);
        self.cells.parts(cell).iter().map(|&part| self.size_of(part)).fold(own, f64::max)
    }

    fn run_subproblem(&mut self, number: u32, inputs: &[Cell]) -> Solving<Odds<Cell>> {
        let subproblem = self.subproblems[number as usize].clone();
        let values = match subproblem {
            Subproblem::Apply(Identity(site), builtin)
                if let Some(odds) = self.endless_tries(site, builtin, inputs)? =>
            {
                return Ok(odds);
            }
            Subproblem::Loop(_) | Subproblem::Ranked(_) | Subproblem::Rolls(_) => Vec::new(),
            _ => self.values(inputs)?,
        };
        let applied = |engine: &mut Self, op: &Op, site: &'a Expr| {
            engine.traced(&[], &|tracer| {
                let args = inputs.iter().map(|&input| Term::from(tracer.constant(input))).collect();
                tracer.apply(op, site, args)
            })
        };
        match subproblem {
            Subproblem::Source(source) => match self.endless_source(&source)? {
                Some(odds) => Ok(odds),
                None => Ok(source.odds(&mut self.effort())?.map(|value| self.cells.of(value))),
            },
            Subproblem::Apply(Identity(site), builtin) => {
                applied(self, &builtin.map_or_else(|| site.op.clone(), Op::Builtin), site)
            }
            Subproblem::Replay(Identity(site), builtin) => self.replayed(&Op::Builtin(builtin), site, values),
            Subproblem::Ranked(ranking) => self.next_ranked(&ranking, inputs[0]),
            Subproblem::Loop(looping) => {
                let (odds, site) = (self.run_loop(number, &looping, inputs)?, looping.code.0.site.span);
                let falls_through = |&ended: &Cell| self.cells.parts(ended).first().is_some_and(|&tag| tag != RETURNED);
                let is_news = matches!(self.layout(Carried::Outcome(site)), Layout::Views(..))
                    && !self.refinements.has(Refinement::FallsThrough(site))
                    && odds.weights.keys().any(falls_through);
                if is_news { Err(self.refinements.want(Refinement::FallsThrough(site))) } else { Ok(odds) }
            }
            Subproblem::Flips(Identity(site), patterns) => self.flip_until(&patterns, site, inputs),
            Subproblem::Rolls(Identity(site)) => self.rolls(number, site, inputs),
            Subproblem::Call { site: Identity(site), takes_views } => {
                let functions = &self.walker.world.program.functions;
                match (&values[0], values[0].as_closure()) {
                    (_, Some((id, _)))
                        if functions[id].effects.rolls && functions[id].parameters + 1 == inputs.len() =>
                    {
                        if !takes_views && matches!(self.layout(Carried::Result(id)), Layout::Views(..)) {
                            return Err(self.keep_whole(Carried::Result(id)));
                        }
                        self.call(id, site, inputs)
                    }
                    (&Value::Builtin(number), _) if library::numbered(number).check_count(inputs.len() - 1).is_ok() => {
                        applied(self, &Op::Call, site)
                    }
                    _ => self.replayed(&Op::Call, site, values),
                }
            }
        }
    }

    /// Stops unless it is a plain value.
    pub(super) fn value(&mut self, cell: Cell) -> Solving<Value> {
        match self.cells.read(cell) {
            Reading::Value(value) => Ok(value),
            Reading::Symbolic(doubt) => Err(self.doubtful(doubt)),
            Reading::Fault => Err(Stop::Fault(cell)),
            Reading::Absent => Err(self.doubtful(Doubt::Kinds)),
        }
    }

    pub(super) fn values(&mut self, cells: &[Cell]) -> Solving<Vec<Value>> {
        cells.iter().map(|&cell| self.value(cell)).collect()
    }

    fn call(&mut self, function: usize, site: &'a Expr, inputs: &[Cell]) -> Solving<Odds<Cell>> {
        let Lowered { is_recursive, is_loop, .. } = *self.function(function);
        let is_unbounded = self.refinements.has(Refinement::Unbounded(function));
        if self.memo.depth >= self.memo.most_depth {
            if is_recursive && !is_unbounded {
                return Err(self.refinements.want(Refinement::Unbounded(function)));
            }
            self.memo.cuts += 1;
            self.memo.first_cut.get_or_insert(site.span);
            return Ok(Odds::default());
        }
        if self.memo.depth > 0 && self.memo.inner_calls.len() < MOST_COUNTED {
            self.memo.inner_calls.insert(inputs.into());
        }
        self.memo.depth += 1;
        let odds = if is_unbounded && !self.refinements.has(Refinement::Branching(function)) {
            self.unwind(function, site, inputs)
        } else if is_loop && !self.refinements.has(Refinement::Unowed(function)) {
            self.recur(function, site, inputs)
        } else {
            self.traced(&[], &|tracer| {
                let result = tracer.inline_cells(inputs, Some(site))?;
                if is_recursive {
                    tracer.notice_sequence(&result);
                }
                tracer.handed(Carried::Result(function), result)
            })
        };
        self.memo.depth -= 1;
        if matches!(odds, Err(Stop::Failed(_))) && is_recursive {
            self.blame_recursion(function, site, self.memo.inner_calls.len());
        }
        odds
    }

    /// Has the walker run an operation through every combination of its choices.
    fn replayed(&mut self, op: &Op, site: &'a Expr, mut values: Vec<Value>) -> Solving<Odds<Cell>> {
        let template = Template::new(op, site, values.len()).code;
        let (mut total, mut tables) = (Mixture::default(), FxHashMap::<Request, Odds<Cell>>::default());
        let mut waiting = vec![(Vec::new(), UBig::ONE, UBig::ONE)];
        while let Some((script, part, whole)) = waiting.pop() {
            self.walker.meter.spend(30 + 4 * script.len() as u64)?;
            let request =
                match attempt(self.walker, Grain::Call, &script, |walker| walker.eval_in(&mut values, &template))? {
                    Attempt::Needs(choice) => choice.request,
                    Attempt::Ended(value) => {
                        let ended = total.over(&whole);
                        ended.add(value.map_or(Cell::REJECTED, |value| self.cells.of(value)), part);
                        self.make_room(ended.len(), ended.bits(), 1)?;
                        continue;
                    }
                };
            if !tables.contains_key(&request) {
                tables.insert(request.clone(), self.traced(&[], &|tracer| tracer.requested(&request, site))?);
            }
            let whole = whole * &tables[&request].denominator;
            for (&outcome, weight) in &tables[&request].weights {
                if outcome == Cell::REJECTED {
                    total.over(&whole).add(outcome, &part * weight);
                } else {
                    waiting.push(([script.clone(), self.values(&[outcome])?].concat(), &part * weight, whole.clone()));
                }
            }
        }
        Ok(total.total(&mut self.effort())?)
    }

    /// An outcome of a subproblem as one use of the subproblem gets it: independent of that of any other use, but for
    /// what it has from its inputs.
    pub(super) fn stamped(&mut self, cell: Cell, own: u64, inputs: &[Cell]) -> Cell {
        if !self.cells.has_residual(cell) {
            return cell;
        }
        let handed = inputs.iter().flat_map(|&input| self.cells.residuals_in(input)).flat_map(Residual::unknowns);
        let handed: Vec<Unknown> = handed.map(|(unknown, _)| unknown.clone()).collect();
        self.cells.rewritten(cell, &mut |cells, mut content| {
            if let Content::Residual(residual) = &mut content {
                for (unknown, _) in residual.sum.iter_mut().flat_map(|(_, unknowns)| unknowns) {
                    if !handed.contains(unknown)
                        && let Unknown::Gathered { stamp, .. } = unknown
                    {
                        *stamp = *self.memo.stamps.entry((*stamp, own)).or_insert(cells.new_stamp());
                    }
                }
            }
            cells.store(content)
        })
    }

    pub(super) fn urn(&mut self, odds: &Odds<Cell>, replaces: bool, list: Option<Cell>) -> Rc<Urn> {
        let (weights, mass): (Vec<UBig>, _) = (odds.weights.values().cloned().collect(), odds.mass());
        let explored = (mass != odds.denominator).then(|| (mass.clone(), odds.denominator.clone()));
        let is_uniform = explored.is_none() && weights.len() > 3 && weights.iter().all(|weight| *weight == weights[0]);
        let faces = self.lookups.insert(odds.weights.keys().copied().collect(), &mut self.cells);
        Rc::new(Urn { faces, weights, denominator: mass, explored, is_uniform, replaces, labels: None, list })
    }

    /// Whether no two faces are equal, as `1` and `$1` are.
    pub(super) fn are_distinct(&self, faces: u32) -> bool {
        let Some(mut values) = self.cells.values(&self.lookups[faces]) else { return false };
        values.sort_by(sort_order);
        !values.array_windows().any(|[a, b]| equal(a, b))
    }

    /// Refuses a table of so many rows, on top of the values that are stored by now.
    pub(super) fn make_room(&mut self, rows: usize, weight_bits: usize, values: u64) -> crate::diagnostic::Result<()> {
        let size = self.cells.size;
        self.turn.record.iter_mut().for_each(|record| record.most_rows = record.most_rows.max(rows));
        self.effort().room(rows.max(1), weight_bits, values + size / rows.max(1) as u64)
    }
}
