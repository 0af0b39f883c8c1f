//! What a gate does to cells. Operators and built-ins are the walker's own: none is defined again here.
//!
//! A gate is worked out even where the script would not have reached it, so a failure is a value, and spreads.
//! `and`, `or` and a choice ignore a side that does not matter, which keeps such a failure from getting out.

use super::Evaluator;
use super::keep::Keep;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::experiment::exact::cells::{Cell, Doubt, Fault, Row, Shape};
use crate::ir::tree::{Expr, FunctionId, Op};
use crate::library::verdict;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value, compare, equal, operators, sequence, slips, sort_order};

/// A way to combine values that gives the same in any order. Each leaves `NOTHING` out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reducer {
    Add,
    Max,
    Min,
    And,
    Or,
    /// The only one that is there.
    Either,
    /// Merges sorted lists.
    Gather,
}

impl Reducer {
    pub fn identity(self) -> Cell {
        match self {
            Reducer::Add => Cell::ZERO,
            Reducer::And => Cell::TRUE,
            Reducer::Or => Cell::FALSE,
            _ => Cell::NOTHING,
        }
    }
}

/// Each comment lists the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Constant(Cell),
    /// The position of a face in an urn. `rank` is its place in the list that it was rolled for.
    Draw {
        urn: u32,
        rank: u32,
    },
    /// guard, inputs. One of the subproblem's outcomes, if the guard holds. The stamp keeps its residuals independent of
    /// those of any other use.
    Subproblem {
        subproblem: u32,
        stamp: u64,
    },
    /// a draw
    Lookup(u32),
    /// The walker evaluates this template on the inputs.
    Walk(u32),
    Binary(Operator),
    Compare(Comparison),
    Negate,
    Not,
    /// Equality without the check for slips.
    Same,
    /// item, target. `Same`, unless a search that finds nothing might be a slip.
    Matches,
    /// These five give their input as the walker wants it, or fail.
    Condition,
    Verdict,
    Summand,
    Rankable,
    Repeats,
    /// Its input, which a call of this function adds to its result, unless that is a real.
    Owed(FunctionId),
    /// condition, then, else
    Select,
    /// condition, value. `NOTHING` unless the condition holds.
    When,
    Reduce(Reducer),
    /// times, value. So many copies, reduced.
    Repeated(Reducer),
    /// sequence, item, times
    Append,
    Len,
    /// As few of a sequence's items as a view needs.
    Trim(Keep),
    /// A list as a grid with so many columns.
    Grid(u32),
    /// A whole number, kept between these two.
    Clamp(i32, i32),
    /// Whether its input is this very cell.
    Is(Cell),
    /// Its inputs as one cell, such as the state of a loop.
    Tuple,
    /// One part of such a cell, from 0.
    Part(u32),
    /// A number is 0 and an offset; anything else is itself and `NOTHING`.
    Origin,
    Offset,
    /// The input if it is a failure, and otherwise `NOTHING`.
    Failure,
    /// Ends the pass if its input is a failure. The number is that of its place.
    Check(u32),
}

impl Evaluator<'_, '_> {
    #[inline(always)]
    pub fn evaluate(&mut self, operation: Operation, inputs: &[Cell]) -> Result<Cell> {
        use Operation::*;
        let wholes = || inputs[0].as_whole().zip(inputs[1].as_whole());
        let quick = match (operation, inputs) {
            (Lookup(table), &[face]) => Some(face.as_count().map_or(face, |face| self.lookups[table][face])),
            (Select, &[Cell::TRUE, value, _] | &[Cell::FALSE, _, value]) | (When, &[Cell::TRUE, value]) => Some(value),
            (Select, &[_, value, same]) if value == same => Some(value),
            (When, &[Cell::FALSE, _] | &[_, Cell::NOTHING]) => Some(Cell::NOTHING),
            (Not, &[truth @ (Cell::FALSE | Cell::TRUE)]) => Some((truth == Cell::FALSE).into()),
            (Reduce(Reducer::And), &[Cell::FALSE, _] | &[_, Cell::FALSE]) => Some(Cell::FALSE),
            (Reduce(Reducer::Or), &[Cell::TRUE, _] | &[_, Cell::TRUE]) => Some(Cell::TRUE),
            (Reduce(_), &[Cell::NOTHING, value] | &[value, Cell::NOTHING]) => Some(value),
            (Reduce(Reducer::And | Reducer::Or), &[a, b]) => Some(a.max(b)),
            (Reduce(Reducer::Either), &[a, b]) => Some(if a.is_fault() { b } else { a }),
            (Reduce(Reducer::Add), _) => wholes().and_then(|(a, b)| Cell::whole(a + b)),
            (Reduce(Reducer::Max), _) => wholes().and_then(|(a, b)| Cell::whole(a.max(b))),
            (Reduce(Reducer::Min), _) => wholes().and_then(|(a, b)| Cell::whole(a.min(b))),
            (Repeated(reducer), &[Cell::ZERO, _]) => Some(reducer.identity()),
            (Repeated(Reducer::Add), _) => wholes().and_then(|(a, b)| Cell::whole(a * b)),
            (Append, &[sequence, _, Cell::ZERO]) => Some(sequence),
            (Binary(operator), _) => wholes().and_then(|(a, b)| Cell::whole(operators::whole(operator, a, b)?)),
            (Compare(Comparison::In | Comparison::NotIn), _) => None,
            (Compare(comparison), _) => wholes().map(|(a, b)| comparison.accepts(a.cmp(&b)).into()),
            (Same | Matches, _) => wholes().map(|(a, b)| (a == b).into()),
            (Negate, &[value]) => value.as_whole().and_then(|value| Cell::whole(-value)),
            (Is(cell), &[value]) => Some(if value.is_fault() { value } else { (value == cell).into() }),
            (Failure, &[value]) => Some(if value.is_fault() { value } else { Cell::NOTHING }),
            (Clamp(low, high), &[value]) => {
                value.as_whole().map_or(Some(value), |value| Cell::whole(value.clamp(low.into(), high.into())))
            }
            _ => None,
        };
        quick.map_or_else(|| self.evaluate_slowly(operation, inputs), Ok)
    }

    pub fn evaluate_slowly(&mut self, operation: Operation, inputs: &[Cell]) -> Result<Cell> {
        if let Some(&fault) = inputs.iter().find(|input| input.is_fault()) {
            return Ok(fault);
        }
        match operation {
            Operation::Tuple => return Ok(self.cells.tuple(inputs)),
            Operation::Part(part) => {
                return Ok(self.cells.parts(inputs[0]).get(part as usize).copied().unwrap_or(Cell::BLANK));
            }
            Operation::Repeated(reducer) if !matches!(reducer, Reducer::Add | Reducer::Gather) => return Ok(inputs[1]),
            Operation::Select | Operation::When | Operation::Not => return Ok(Cell::BLANK),
            _ => {}
        }
        self.walker.meter.spend(3)?;
        let key = (operation, Row::from_slice(inputs));
        if let Some(known) = self.operations.result(&key) {
            return Ok(known);
        }
        let values: Option<smallvec::SmallVec<[Value; 3]>> =
            inputs.iter().map(|&input| self.cells.value(input)).collect();
        let result = match values {
            Some(values) => self.on_values(operation, inputs, values.into_vec()),
            None => Ok(self.on_hidden(operation, inputs).unwrap_or_else(|doubt| self.cells.fault(Fault::Doubt(doubt)))),
        };
        let result = match result {
            Err(mistake) if mistake.is_mistake() => self.cells.fault(Fault::Mistake(mistake)),
            result => result?,
        };
        // Tables that outgrow the processor's caches are several times slower.
        self.walker.meter.spend(if self.cells.size > 1 << 21 { 70 } else { 25 })?;
        Ok(self.operations.remember(key, result))
    }

    fn on_values(&mut self, operation: Operation, inputs: &[Cell], mut values: Vec<Value>) -> Result<Cell> {
        use Operation::*;
        let is_rankable = |value: &Value| matches!(value.kind(), Kind::Number | Kind::Card | Kind::List | Kind::Coins);
        let is_exact = |value: &Value| value.kind() == Kind::Number && !value.is_real();
        let mut arithmetic = |operator, a: &Value, b: &Value| {
            self.walker.meter.spend(operators::cost(operator, a, b)).and_then(|()| operators::binary(operator, a, b))
        };
        let value = match (operation, &values[..]) {
            (Walk(template), _) => self.walker.eval_in(&mut values, &self.operations[template].code)?,
            (Condition, _) => {
                self.walker.test_in(&mut values, &Expr::leaf(Op::Local(0), Span::default())).map_err(unplaced)?.into()
            }
            (Len, [map]) if let Some(map) = map.as_map() => return Ok(Cell::count(map.len())),
            (Len, [items]) if let Some(items) = items.as_sequence() => return Ok(Cell::count(items.len())),
            (Trim(keep), [items]) => {
                keep.trimmed(items, if let Keep::Run(run) = keep { self.cells.value(run) } else { None })?
            }
            (Grid(columns), [squares]) => {
                crate::value::Grid::value(squares.sequence()?.items()?.into_owned(), columns as usize)?
            }
            (Append, [map, pair, times]) if map.kind() == Kind::Map => {
                let pairs =
                    map.iterable()?.sequence()?.iter().chain((*times != Value::Int(0)).then(|| pair.clone())).collect();
                Shape::Map.value(pairs)?
            }
            (Binary(operator), [a, b]) => arithmetic(operator, a, b)?,
            (Reduce(Reducer::Add), [a, b]) => arithmetic(Operator::Add, a, b)?,
            (Repeated(Reducer::Add), [times, value]) => arithmetic(Operator::Multiply, value, times)?,
            (Compare(comparison), [a, b]) => operators::holds(comparison, a, b)?.into(),
            (Negate, [value]) => operators::negate(value)?,
            (Matches, [item, target]) if slips::check_search(target, [item].into_iter()).is_ok() => {
                equal(item, target).into()
            }
            (Same, [a, b]) => equal(a, b).into(),
            (Verdict, [answer]) => verdict(answer)?.into(),
            (Summand, [value]) => value.summand()?.into_owned(),
            (Repeats, [count]) => Value::Int(count.to_repeats()? as i64),
            (Owed(function), [real]) if real.is_real() => {
                return Ok(self.cells.fault(Fault::Doubt(Doubt::Owing(function))));
            }
            (Owed(_), _) => return Ok(inputs[0]),
            (Rankable, [value]) if is_rankable(value) => return Ok(inputs[0]),
            (Reduce(reducer @ (Reducer::Max | Reducer::Min)), [a, b]) if a.kind() == b.kind() => {
                let order = if reducer == Reducer::Max { compare(a, b) } else { compare(b, a) };
                return Ok(inputs[order.then_with(|| sort_order(a, b)).is_lt() as usize]);
            }
            (Reduce(Reducer::Gather), [a, b]) => {
                let mut items = [a.sequence()?.items()?, b.sequence()?.items()?].concat();
                sequence::sort(&mut items);
                Value::list(items)?
            }
            (Repeated(Reducer::Gather), [times, one]) => operators::binary(Operator::Multiply, one, times)?,
            (Append, [so_far, item, times]) => {
                let (so_far, times) = (so_far.sequence()?, times.to_repeats()? as usize);
                so_far.with_items(so_far.iter().chain(std::iter::repeat_n(item.clone(), times)).collect())?
            }
            (Origin, [value]) => return Ok(if is_exact(value) { Cell::ZERO } else { inputs[0] }),
            (Offset, [value]) => return Ok(if is_exact(value) { inputs[0] } else { Cell::NOTHING }),
            _ => return Ok(self.cells.fault(Fault::Doubt(Doubt::Kinds))),
        };
        self.walker.meter.spend(2 * value.size())?;
        Ok(self.cells.of(value))
    }
}

fn unplaced(mut mistake: Diagnostic) -> Diagnostic {
    mistake.span = None;
    mistake
}
