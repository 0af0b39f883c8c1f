//! Whatever goes round an unknown number of times: a loop, a function that calls itself, an exploding die,
//! `geometric` and `flip_until`. Each is a *process*: a state, and a round that gives the odds of the next one.
//!
//! A process with few enough states is solved as a chain, which gives fractions. Any other is stepped through, round
//! after round, until what is still going is negligible.

mod chained;
mod memo;
mod recursive;
mod repeated;
mod sources;
mod stepped;

use super::blame::{self, Growth, Suspect};
use super::cells::{BROKE, Cell, Content, GOING, RETURNED, Residual, Row};
use super::code::Over;
use super::subproblem::Looping;
use super::{Engine, Solving, Stop};
use crate::chance::chain::{Chain, Steps, Target};
use crate::chance::chooser::Grain;
use crate::chance::odds::{Numbered, Odds};
use crate::diagnostic::{Failure, Span, error};
use crate::experiment::replay::{Attempt, attempt};
use crate::ir::tree::{Declaration, Expr, FunctionId, Op};
use crate::value::{Kind, Value, format};
pub use memo::RoundMemo;
use rustc_hash::FxHashSet;

/// The odds of the next state, as a tuple, from a state and the item that a `for` is at.
type RoundOf<'p, 'w, 'a> = &'p dyn Fn(&mut Engine<'w, 'a>, &[Cell], Cell) -> Solving<Odds<Cell>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RoundsOf {
    Subproblem(u32),
    Function(FunctionId),
}

struct Process<'p, 'w, 'a> {
    starts: Odds<Row>,
    /// Processes with the same key have the same rounds. The row is what they only read.
    key: Option<(RoundsOf, Row)>,
    round: RoundOf<'p, 'w, 'a>,
    site: Option<&'a Expr>,
    /// The variable that each part of a state belongs to.
    variables: Vec<Option<&'a Declaration>>,
}

/// A loop is pointed at by its first word.
fn keyword(site: &Expr) -> Span {
    match site.op {
        Op::While => Span { end: site.span.start + "while".len() as u32, ..site.span },
        Op::Until | Op::Repeat => Span { end: site.span.start + "repeat".len() as u32, ..site.span },
        _ => site.span,
    }
}

impl Process<'_, '_, '_> {
    fn start(&self) -> &[Cell] {
        self.starts.weights.keys().next().map_or(&[], |start| start)
    }
}

impl<'w, 'a> Engine<'w, 'a> {
    fn one_round(&mut self, process: &Process<'_, 'w, 'a>, state: &[Cell], item: Cell) -> Solving<Odds<Cell>> {
        self.memo.open_rounds += 1;
        let odds = (process.round)(self, state, item);
        self.memo.open_rounds -= 1;
        let odds = odds?;
        let put_off = odds.weights.keys().flat_map(|&next| self.cells.residuals_in(next)).find_map(Residual::put_off);
        put_off.map_or(Ok(odds), |(_, doubt)| Err(self.doubtful(doubt)))
    }

    pub(super) fn run_loop(&mut self, number: u32, looping: &Looping<'a>, inputs: &[Cell]) -> Solving<Odds<Cell>> {
        if looping.is_plain {
            return self.walk_loop(looping, inputs);
        }
        let a_loop = &*looping.code.0;
        let (site, slots) = (a_loop.site, &self.walker.world.program.functions[a_loop.function].slots);
        let (fixed, parts) = inputs[1..].split_at(looping.fixed.len());
        let starts = match parts
            .iter()
            .find_map(|&part| if let Content::Starts(starts) = self.cells.content(part)? { Some(starts) } else { None })
        {
            Some(starts) => Odds::from_weights(
                starts.iter().map(|(start, weight)| (Row::from_slice(self.cells.parts(*start)), weight.clone())),
            ),
            None => Odds::certain(Row::from_slice(parts)),
        };
        starts
            .weights
            .keys()
            .map(|start| &start[..])
            .chain([fixed])
            .try_for_each(|cells| self.values(cells).map(drop))?;
        let variables =
            looping.changed.iter().flat_map(|changed| vec![Some(&slots[changed.slot]); changed.layout.parts()]);
        let process = Process {
            starts: starts.map(|start| [GOING, Cell::NONE].into_iter().chain(start).collect()),
            key: Some((RoundsOf::Subproblem(number), fixed.into())),
            round: &|engine, state, item| {
                engine.traced(state, &|tracer| tracer.lone_round(looping, item, fixed, state))
            },
            site: Some(site),
            variables: [None, None].into_iter().chain(variables).collect(),
        };
        let reads_item = matches!(&a_loop.over, Over::Items(slot, _) if a_loop.facts.read.contains(slot));
        match (&a_loop.over, self.cells.content(inputs[0])) {
            (Over::Count(_), Some(Content::Residual(_))) => return self.repeated_endlessly(&process, inputs[0]),
            (Over::Items(..), Some(&Content::Stretch(count))) if !reads_item => {
                return self.repeated_endlessly(&process, count);
            }
            _ => {}
        }
        let head = self.values(&inputs[..1])?.swap_remove(0);
        let (count, items) = match a_loop.over {
            Over::Count(_) => (head.to_repeats()?, None),
            Over::Items(..) => {
                let items = head.iterable()?.into_owned();
                items.as_sequence().ok_or_else(|| self.not_iterable(site, &head))?;
                (items.sequence()?.len() as u64, reads_item.then_some(items))
            }
            Over::Forever => return self.run_process(&process, None),
        };
        self.run_process(&process, Some((count, items)))
    }

    /// The walker's own words for a `for` over what has no items.
    fn not_iterable(&mut self, site: &Expr, head: &Value) -> Stop {
        let args = [Expr::leaf(Op::Local(0), site.args[0].span), Expr::none(site.span)];
        let failure = self.walker.eval_in(&mut [head.clone()], &Expr::new(Op::For(0), args, site.span)).err();
        failure.unwrap_or_else(|| blame::cannot_follow(Some(site.span))).into()
    }

    /// `counted` is the number of rounds, and their items if the body reads them.
    fn run_process(
        &mut self,
        process: &Process<'_, 'w, 'a>,
        counted: Option<(u64, Option<Value>)>,
    ) -> Solving<Odds<Cell>> {
        let mut memo = process.key.as_ref().and_then(|key| self.memo.rounds.remove(key)).unwrap_or_default();
        let solved = if counted.is_none() { self.as_chain(process, &mut memo)? } else { None };
        let odds = solved.map_or_else(|| self.step_through(process, &mut memo, counted), Ok)?;
        // A round that met the limit on calls holds only at its own depth.
        self.memo.rounds.extend(process.key.clone().filter(|_| self.memo.first_cut.is_none()).zip(Some(memo)));
        Ok(odds)
    }

    /// A loop that does not roll has one outcome, which the walker finds.
    fn walk_loop(&mut self, looping: &Looping<'a>, inputs: &[Cell]) -> Solving<Odds<Cell>> {
        let spare = self.walker.world.program.functions[looping.code.0.function].slots.len();
        let (code, mut slots) = (looping.code.0.standalone(spare), vec![Value::None; spare + 2]);
        let places = [spare]
            .into_iter()
            .chain(looping.fixed.iter().copied())
            .chain(looping.changed.iter().map(|changed| changed.slot));
        places.zip(self.values(inputs)?).for_each(|(slot, value)| slots[slot] = value);
        let parts: Row = match attempt(self.walker, Grain::Call, &[], |walker| walker.eval_in(&mut slots, code))? {
            Attempt::Needs(choice) => return Err(blame::cannot_follow(Some(choice.span)).into()),
            Attempt::Ended(None) => return Ok(Odds::certain(Cell::REJECTED)),
            Attempt::Ended(Some(value)) if slots[spare + 1] == Value::None => {
                [RETURNED, self.cells.of(value)].into_iter().collect()
            }
            Attempt::Ended(_) => {
                let results =
                    looping.changed.iter().map(|changed| self.cells.of(std::mem::take(&mut slots[changed.slot])));
                [BROKE, Cell::NONE].into_iter().chain(results).collect()
            }
        };
        Ok(Odds::certain(self.cells.tuple(&parts)))
    }

    fn returned(&self, ended: Cell) -> Cell {
        self.cells.parts(ended).get(1).copied().unwrap_or(ended)
    }

    pub(super) fn long_run(&mut self, step: Cell, start: &Value) -> Solving<Odds<Cell>> {
        let (mut states, mut chain) = (Numbered::from_iter([self.cells.of(start.clone())]), Chain::default());
        while let Some(&state) = states.get_index(chain.states.len()) {
            let next = self.traced(&[], &|tracer| tracer.called(step, state))?;
            let cells: Vec<Cell> = next.weights.keys().copied().collect();
            if cells.contains(&Cell::REJECTED) {
                return Err(error("`given` cannot be used in the step of `long_run`")
                    .hint("roll again until the condition holds")
                    .into());
            } else if states.len() > self.pass.scaled(chained::MOST_STATES / 10) as usize || !next.is_whole() {
                let message = "this chain has too many states for `long_run`, or endlessly many";
                return Err(error(message).hint("keep the state in a range, as in `min(queue, 50)`").into());
            }
            self.values(&cells)?;
            chain.states.push(Steps::from(next.map(|next| Target::State(states.insert_full(next).0 as u32))));
        }
        let shares = chain.long_run(&mut self.effort())?;
        Ok(Odds::of_fractions(shares.into_iter().map(|(state, share)| (states[state as usize], share))))
    }

    fn trapped(&self, process: &Process, state: &[Cell], grows: &[bool]) -> Stop {
        let site = process.site.map_or(Span::default(), keyword);
        if process.site.is_some_and(|site| !site.is_loop()) {
            return blame::no_end_in_sight(false, Some(site)).into();
        }
        let told = process.variables.iter().zip(state).zip(grows).filter_map(|((variable, &cell), &grows)| {
            let value = self.cells.value(cell).filter(|value| *value != Value::None).map(|value| format::brief(&value));
            Some((
                &*variable.filter(|variable| !variable.name.is_empty() && (grows || value.is_some()))?.name,
                value.filter(|_| !grows),
            ))
        });
        blame::never_ends(site, &told.collect::<Vec<_>>()).into()
    }

    /// Blames the variable that takes the most values in these states.
    fn blame_states(
        &mut self,
        stop: &Stop,
        process: &Process,
        states: &mut dyn Iterator<Item = &Row>,
        is_counted: bool,
    ) {
        if !matches!(stop, Stop::Failed(failure) if failure.cause == Failure::OverBudget) {
            return;
        }
        let states: Vec<&Row> = states.collect();
        for part in 1..process.start().len() {
            let sample = states.iter().step_by(states.len().div_ceil(5_000).max(1));
            let values: FxHashSet<Cell> = sample.filter_map(|state| state.get(part).copied()).collect();
            let variable = process.variables.get(part).copied().flatten().filter(|variable| !variable.name.is_empty());
            let Some(span) = variable.map(|variable| variable.span).or(process.site.map(|site| site.span)) else {
                continue;
            };
            let kinds = values.iter().filter_map(|&cell| Some(self.cells.value(cell)?.kind()));
            let is_sequence = kinds
                .into_iter()
                .any(|kind| matches!(kind, Kind::List | Kind::Map | Kind::Grid | Kind::Coins | Kind::Text));
            let in_loop = process.site.filter(|site| site.is_loop() && !is_counted).map(keyword);
            let growth = if is_sequence { Growth::Sequences } else { Growth::Values };
            self.accuse(Suspect { span, variety: values.len() as f64, growth, in_loop });
        }
    }
}
