//! The outcomes of one roll or one call, remembered for the rest of the pass.

use super::lister::Urn;
use super::need::{Need, Reading, Summary};
use super::propagate::State;
use super::{Engine, Outcomes};
use crate::chance::chooser::{Grain, Request};
use crate::chance::odds::{Mixture, Odds};
use crate::chance::source::Source;
use crate::diagnostic::{Result, Span};
use crate::experiment::replay::{Attempt, Choice, attempt};
use crate::ir::tree::Expr;
use crate::value::{Kind, Value};
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The memo starts afresh when it holds about this many bytes.
const MOST_REMEMBERED_BYTES: u64 = 300 << 20;

pub struct Memo {
    /// A table that met the limit on depth holds only at the depth where it was made.
    tables: FxHashMap<(Request, Reading, Option<usize>), Rc<Outcomes>>,
    bytes: u64,
    depth: usize,
    most_depth: usize,
    /// How often a call has been left unexplored, and where the first was.
    cuts: u64,
    first_cut: Option<Span>,
}

impl Memo {
    pub fn new(most_depth: usize) -> Memo {
        Memo { tables: FxHashMap::default(), bytes: 0, depth: 0, most_depth, cuts: 0, first_cut: None }
    }

    /// A call that was deeper than this pass allows.
    pub fn deepest_call(&self) -> Option<Span> {
        self.first_cut
    }
}

impl Engine<'_, '_> {
    /// The outcomes of a `Roll` step in one state.
    pub(super) fn outcomes(&mut self, roll: &Expr, need: &Need, state: &mut State) -> Result<Rc<Outcomes>> {
        let choice = match attempt(self.walker, Grain::Call, &[], |walker| walker.eval_in(state, roll))? {
            Attempt::Ended(value) => return Ok(Rc::new(Odds::certain(value))),
            Attempt::Needs(choice) => choice,
        };
        let reading = if choice.is_direct { self.reading(need, state)? } else { Reading::Whole };
        let is_filling = roll.builtin_name() == Some("fill");
        let is_the_value = choice.is_direct && !is_filling;
        let reading = if is_filling { of_hidden_squares(&reading) } else { reading };
        let first = self.table(choice, reading)?;
        if is_the_value { Ok(first) } else { self.replay(roll, state, first).map(Rc::new) }
    }

    /// Reruns the step through every combination of its choices.
    fn replay(&mut self, roll: &Expr, state: &mut State, first: Rc<Outcomes>) -> Result<Outcomes> {
        let mut total = Mixture::default();
        let mut waiting = vec![(Vec::new(), first, UBig::ONE, UBig::ONE)];
        while let Some((mut script, table, part, whole)) = waiting.pop() {
            let whole = whole * &table.denominator;
            for (outcome, weight) in &table.weights {
                self.walker.meter.spend(30 + 4 * script.len() as u64)?;
                script.extend(outcome.clone());
                let next = match outcome {
                    Some(_) => attempt(self.walker, Grain::Call, &script, |walker| walker.eval_in(state, roll))?,
                    None => Attempt::Ended(None),
                };
                match next {
                    Attempt::Needs(choice) => waiting.push((
                        script.clone(),
                        self.table(choice, Reading::Whole)?,
                        &part * weight,
                        whole.clone(),
                    )),
                    Attempt::Ended(value) => {
                        let (size, ended) = (value.as_ref().map_or(1, Value::size), total.over(&whole));
                        ended.add(value, &part * weight);
                        self.effort().room(ended.len(), ended.bits(), size)?;
                    }
                }
                script.truncate(script.len() - outcome.is_some() as usize);
            }
        }
        total.total(&mut self.effort())
    }

    fn table(&mut self, Choice { request, span, .. }: Choice, reading: Reading) -> Result<Rc<Outcomes>> {
        let mut key = (request, reading, None);
        if let Some(table) = self.memo.tables.get(&key) {
            return Ok(table.clone());
        }
        key.2 = Some(self.memo.depth);
        if let Some(table) = self.memo.tables.get(&key) {
            self.memo.cuts += 1;
            return Ok(table.clone());
        }
        let (cuts, work) = (self.memo.cuts, self.walker.meter.spent());
        let made = match &key.0 {
            Request::Source(source) => self.source(source, &key.1).map(|odds| odds.map(Some)),
            Request::Call(function, arguments) => self.call(function, arguments, &key.1, span),
            Request::Repeat(function, times) => self.repeat(function, *times, &key.1, span),
        };
        let mut table = made.map_err(|failure| self.blame_roll(failure, &key.0, span, work).at(span))?;
        if self.memo.cuts == cuts {
            key.2 = None;
        } else {
            table.round_down(self.pass.bits);
        }
        let entry_bytes =
            |value: &Option<Value>| 64 + table.bits() as u64 / 8 + 16 * value.as_ref().map_or(0, Value::size);
        self.memo.bytes += 500 + table.weights.keys().map(entry_bytes).sum::<u64>();
        if self.memo.bytes > self.pass.scaled(MOST_REMEMBERED_BYTES) {
            (self.memo.tables, self.memo.bytes) = Default::default();
        }
        let table = Rc::new(table);
        self.memo.tables.insert(key, table.clone());
        Ok(table)
    }

    fn source(&mut self, source: &Source, reading: &Reading) -> Result<Odds> {
        match source {
            // Its arguments have been checked, and nothing else about it matters.
            _ if *reading == Reading::Dead => Ok(Odds::certain(Value::None)),
            Source::Flips(count, heads) => {
                let items = Source::Coin(heads.clone()).odds(&mut self.effort())?;
                self.sequences(&Urn { items, replaces: true, kind: Kind::Coins }, *count, reading)
            }
            Source::Draw(_, 0) => Ok(Odds::certain(Value::list(Vec::new())?)),
            Source::Draw(from, count) => {
                let from = from.sequence()?;
                self.effort().room(from.len(), 0, 8).and_then(|()| self.effort().products(from.len(), 0, 0))?;
                let items = Odds::from_weights(from.iter().map(|item| (item, UBig::ONE)));
                self.sequences(&Urn { items, replaces: false, kind: Kind::List }, *count, reading)
            }
            Source::FlipUntil(patterns) => self.flip_until(patterns, reading),
            _ => source.odds(&mut self.effort()),
        }
    }

    fn call(&mut self, function: &Value, arguments: &[Value], reading: &Reading, span: Span) -> Result<Outcomes> {
        if self.memo.depth >= self.memo.most_depth {
            self.memo.cuts += 1;
            self.memo.first_cut.get_or_insert(span);
            return Ok(Odds::default());
        }
        self.walker.check_depth()?;
        self.memo.depth += 1;
        let outcomes = self.run_function(function, arguments, reading);
        self.memo.depth -= 1;
        outcomes.map(Odds::reduced).map_err(|failure| self.walker.passing_through(failure, function, span))
    }

    fn repeat(&mut self, function: &Value, times: usize, reading: &Reading, span: Span) -> Result<Outcomes> {
        if times == 0 {
            return Ok(Odds::certain(Some(Value::list(Vec::new())?)));
        }
        let request = Request::Call(function.clone(), Vec::new());
        let one = self.table(Choice { request, span, is_direct: true, piece: None }, Reading::Whole)?;
        let mut items = Odds::over(one.denominator.clone());
        items.extend(one.weights.iter().filter_map(|(item, weight)| Some((item.clone()?, weight.clone()))));
        let (kept, rejected) = (items.mass(), one.weights.get(&None));
        let is_whole = one.is_whole();
        // Giving the urn only what `given` keeps lets it tell a complete table from a rounded one.
        let urn = Urn {
            items: Odds { denominator: &items.denominator - rejected.unwrap_or(&UBig::ZERO), ..items },
            replaces: true,
            kind: Kind::List,
        };
        let lists = if kept.is_zero() { Odds::default() } else { self.sequences(&urn, times, reading)?.map(Some) };
        let Some(rejected) = rejected else { return Ok(lists) };
        self.effort().room(lists.len().max(1), times.saturating_mul(one.bits()), 1)?;
        let all = one.denominator.pow(times);
        let mut outcomes = lists.times(&urn.items.denominator.pow(times), &all);
        // The first rejection can come at any item, after kept ones only.
        let rejections = if is_whole {
            &all - kept.pow(times)
        } else {
            rejected * (&all - kept.pow(times)) / (&one.denominator - kept)
        };
        outcomes.absorb(Odds::certain(None).times(&rejections, &all));
        Ok(outcomes)
    }
}

/// They are a part of the grid and lie anywhere in it, and `fill` needs a value for each.
fn of_hidden_squares(grid: &Reading) -> Reading {
    let mut squares = if grid.is_ordered() { Reading::Whole } else { grid.of_part() };
    squares.include(&Reading::of([Summary::Len { is_joined: true }]));
    squares
}
