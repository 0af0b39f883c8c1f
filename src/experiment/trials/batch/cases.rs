//! An operation that the walker does for a batch, its different cases, and the table that holds their results.

use super::columns::{Code, Codes};
use super::lanes::{FALSE, Lanes};
use crate::chance::choices::Choices;
use crate::diagnostic::{Result, Span, error};
use crate::ir::tree::{Expr, Op};
use crate::library::Builtin;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value, coins, equal, index, operators, slips, sort_order};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub const UNKNOWN: Code = Code::MIN;
/// The most entries in a table that has a place for every case.
pub const MOST_PLACES: u64 = 1 << 19;
const MOST_KEY_COLUMNS: usize = 24;

/// An operation on plain values.
#[derive(Clone, Copy)]
pub enum Task<'e> {
    Node(&'e Expr),
    Builtin(&'static Builtin),
    /// target, value, positions
    Store(&'e [usize], Option<Operator>),
    Basic(Basic),
}

/// Those from `Items` on are parts of built-ins, and fail wherever the built-in might object or would have to choose
/// among equals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Basic {
    Binary(Operator),
    Compare(Comparison),
    Index,
    /// The sequence that `for` would go through.
    Items,
    Length,
    /// The length of a sequence of this kind, and `none` for anything else.
    LengthOf(Kind),
    /// sequence, offset: `none` past the end
    ItemAt,
    Itself,
    Summand,
    /// item, target
    Matches,
    Identical,
    Precedes,
    Rankable,
    /// bits, length
    Coins,
    /// choices, way
    Choice,
}

impl From<Basic> for Task<'_> {
    fn from(basic: Basic) -> Self {
        Task::Basic(basic)
    }
}

#[derive(PartialEq, Eq, Hash)]
pub enum TaskId {
    Address(usize),
    Basic(Basic),
}

impl Task<'_> {
    pub fn id(self) -> TaskId {
        match self {
            Task::Node(expr) => TaskId::Address(std::ptr::from_ref(expr).addr()),
            Task::Builtin(builtin) => TaskId::Address(std::ptr::from_ref(builtin).addr()),
            Task::Store(path, _) => TaskId::Address(path.as_ptr().addr()),
            Task::Basic(basic) => TaskId::Basic(basic),
        }
    }

    /// For the walker to evaluate, with the arguments as its variables.
    pub fn expr(self, arguments: usize) -> Option<Expr> {
        let (op, span) = match self {
            Task::Node(expr) => (expr.op.clone(), expr.span),
            Task::Builtin(builtin) => (Op::Builtin(builtin), Span::default()),
            _ => return None,
        };
        Some(Expr::new(op, (0..arguments).map(|slot| Expr::leaf(Op::Local(slot), span)), span))
    }

    pub fn run(self, arguments: &mut [Value]) -> Result<Value> {
        match (self, arguments) {
            (Task::Basic(basic), arguments) => basic.run(arguments),
            (Task::Store(path, operator), [target, value, positions @ ..]) => {
                let mut positions = &*positions;
                let path: SmallVec<[_; 2]> = path.iter().filter_map(|&count| positions.split_off(..count)).collect();
                index::assign(target, &path, operator, value).map(|()| std::mem::take(target))
            }
            _ => unreachable!("the others are evaluated as expressions"),
        }
    }
}

impl Basic {
    fn run(self, arguments: &[Value]) -> Result<Value> {
        let provided = |holds: bool, value: Value| if holds { Ok(value) } else { Err(error("left to the walker")) };
        match (self, arguments) {
            (Basic::Binary(operator), [a, b]) => {
                operators::quick_binary(operator, a, b).map_or_else(|| operators::binary(operator, a, b), Ok)
            }
            (Basic::Compare(comparison), [a, b]) => operators::holds(comparison, a, b).map(Value::from),
            (Basic::Index, [target, positions @ ..]) => index::get(target, positions),
            (Basic::Items, [value]) => value.looped_over().and_then(|items| items.sequence().map(|_| (*items).clone())),
            (Basic::ItemAt, [items, Value::Int(offset)]) => {
                let (items, offset) = (items.sequence()?, *offset as usize);
                Ok(if offset < items.len() { items.get(offset) } else { Value::None })
            }
            (Basic::Length, [items]) => Ok(Value::count(items.sequence()?.len())),
            (Basic::LengthOf(kind), [value]) => {
                Ok(value.length().filter(|_| value.kind() == kind).map_or(Value::None, Value::count))
            }
            (Basic::Itself, [value]) => Ok(value.clone()),
            (Basic::Summand, [value]) => Ok(value.summand()?.into_owned()),
            (Basic::Matches, [item, target]) => {
                slips::check_search(target, [item].into_iter()).map(|()| equal(item, target).into())
            }
            (Basic::Identical, [a, b]) => provided(a == b || !equal(a, b), (a == b).into()),
            (Basic::Precedes, [a, b]) => {
                provided(a.kind() == b.kind() && (a == b || !equal(a, b)), sort_order(a, b).is_lt().into())
            }
            (Basic::Rankable, [value]) => {
                let is_rankable =
                    matches!(value.kind(), Kind::Number | Kind::Card | Kind::Coins | Kind::Boolean | Kind::List);
                provided(is_rankable, Value::True)
            }
            (Basic::Coins, [Value::Int(bits), Value::Int(len)]) => Ok(coins::packed(*bits as u64, *len as usize)),
            (Basic::Choice, [choices, Value::Int(way)]) => Choices::new(choices)?.reached_by(*way as u64),
            _ => provided(false, Value::None),
        }
    }
}

/// A piece of an operation's arguments, of which only the columns differ from case to case.
#[derive(PartialEq, Eq, Hash)]
pub enum Outline {
    Same(Value),
    Column,
    /// A column of both whole numbers and other values.
    Mixed,
    List {
        len: usize,
        awaits_sorting: bool,
    },
    /// The list that follows is joined up.
    Spelt(Kind),
    Closure(usize),
}

#[derive(Default)]
pub struct Cases {
    pub outline: Vec<Outline>,
    pub columns: Vec<Codes>,
}

impl Cases {
    pub fn of(arguments: &[Lanes]) -> Option<Cases> {
        let mut cases = Cases::default();
        arguments.iter().try_for_each(|argument| cases.add(argument))?;
        Some(cases)
    }

    fn add(&mut self, lanes: &Lanes) -> Option<()> {
        let column = match lanes {
            Lanes::Same(value) => {
                self.outline.push(Outline::Same(value.clone()));
                return Some(());
            }
            Lanes::Truths(mask) => mask.codes(FALSE),
            // Interleaved, the two kinds of code lie close enough together for one table.
            Lanes::Coded(codes) if codes.low < FALSE && codes.high >= FALSE => {
                self.outline.push(Outline::Mixed);
                Codes::measured(codes.map(0, |code| if code < FALSE { 2 * code } else { 2 * (code - FALSE) + 1 }))
            }
            Lanes::Coded(codes) => codes.clone(),
            Lanes::List(list) => {
                self.outline.push(Outline::List { len: list.items.len(), awaits_sorting: list.awaits_sorting });
                return list
                    .items
                    .iter()
                    .try_for_each(|item| self.add(&item.value).and(self.add(&item.present.clone().into())));
            }
            Lanes::Spelt(kind, letters) => {
                self.outline.push(Outline::Spelt(*kind));
                return self.add(&Lanes::List(letters.clone()));
            }
            Lanes::Closure(id, captures) => {
                self.outline.push(Outline::Closure(*id));
                return captures.iter().try_for_each(|capture| self.add(capture));
            }
            Lanes::Reals(_) | Lanes::Loose(_) => return None,
        };
        self.outline.push(Outline::Column);
        (self.columns.len() < MOST_KEY_COLUMNS).then(|| self.columns.push(column))
    }

    pub fn count(&self) -> u64 {
        self.columns.iter().fold(1, |count, column| count.saturating_mul(column.span()))
    }
}

/// At most how many different cases these arguments can be.
pub fn case_count(arguments: &[Lanes]) -> u64 {
    Cases::of(arguments).map_or(u64::MAX, |cases| cases.count())
}

#[derive(Default)]
pub struct Lookups {
    pub tables: FxHashMap<(TaskId, Vec<Outline>), Lookup>,
    /// Roughly, in values.
    pub size: u64,
}

/// The results of one operation.
#[derive(Default)]
pub struct Lookup {
    pub known: FxHashMap<SmallVec<[Code; 6]>, Code>,
    pub bounds: Option<(Code, Code)>,
    /// Some of `known` again, at places that follow from the codes, and the bounds of each column that it covers.
    pub places: Vec<Code>,
    pub covered: Vec<(Code, Code)>,
    /// Whether it rolls, or has too many cases.
    pub is_futile: bool,
    pub served: usize,
}

impl Lookup {
    /// Each lane's place, unless there would be too many.
    pub fn locate(&mut self, columns: &[Codes], width: usize) -> Option<Codes> {
        let covers = |(&(low, high), column): (&(Code, Code), &Codes)| low <= column.low && column.high <= high;
        if self.covered.is_empty() || !self.covered.iter().zip(columns).all(covers) {
            let own: Vec<_> = columns.iter().map(|column| (column.low, column.high)).collect();
            // Growing by more than is needed keeps a rising total from clearing the table at every step.
            let grown = |(&(low, high), &(new_low, new_high)): (&(Code, Code), &(Code, Code))| {
                let spare = (high - low) / 2;
                (
                    if new_low < low { new_low.saturating_sub(spare) } else { low },
                    if new_high > high { new_high.saturating_add(spare) } else { high },
                )
            };
            let size = |bounds: &[(Code, Code)]| {
                bounds.iter().fold(1u64, |size, &(low, high)| size.saturating_mul(high.abs_diff(low) as u64 + 1))
            };
            let choices = [self.covered.iter().zip(&own).map(grown).collect(), own];
            self.covered = choices.into_iter().find(|bounds| !bounds.is_empty() && size(bounds) <= MOST_PLACES)?;
            self.places = vec![UNKNOWN; size(&self.covered).next_power_of_two() as usize];
        }
        if let [only] = columns {
            return Some(only.clone());
        }
        let first = self.covered[0].0;
        let mut places = columns[0].map(width, |code| code - first);
        for (column, &(low, high)) in columns.iter().zip(&self.covered).skip(1) {
            column.fold_into(&mut places, |place, code| place * (high - low + 1) + (code - low));
        }
        Some(Codes::new(places, 0, Code::MAX))
    }
}
