//! Any operation at all, on columns. The walker works out each different case once, and a table answers the other
//! lanes. So cards, coins, money, fractions, texts, maps and nearly all built-ins need no second definition.

use super::columns::{Code, Codes, Mask};
use super::lanes::{Dictionary, FALSE, Lanes, whole_code};
use super::state::Batch;
use crate::chance::chooser::Chooser;
use crate::chance::source::Choices;
use crate::diagnostic::{Result, Signal, Span, error};
use crate::ir::tree::{Expr, Op};
use crate::library::Builtin;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value, coins, equal, index, operators, slips, sort_order};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

const UNKNOWN: Code = Code::MIN;
/// The most entries in a table that has a place for every case.
const MOST_PLACES: u64 = 1 << 19;
/// After this many cases, a table is kept only if each has served several lanes.
const CASES_ON_TRUST: usize = 10_000;
const MOST_KEY_COLUMNS: usize = 24;
const MOST_VALUE_SIZE: u64 = 500;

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
enum TaskId {
    Address(usize),
    Basic(Basic),
}

impl Task<'_> {
    fn id(self) -> TaskId {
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

    fn run(self, arguments: &mut [Value]) -> Result<Value> {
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
enum Outline {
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
struct Cases {
    outline: Vec<Outline>,
    columns: Vec<Codes>,
}

impl Cases {
    fn of(arguments: &[Lanes]) -> Option<Cases> {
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

    fn count(&self) -> u64 {
        self.columns.iter().fold(1, |count, column| count.saturating_mul(column.span()))
    }
}

/// At most how many different cases these arguments can be.
pub fn case_count(arguments: &[Lanes]) -> u64 {
    Cases::of(arguments).map_or(u64::MAX, |cases| cases.count())
}

#[derive(Default)]
pub struct Lookups {
    tables: FxHashMap<(TaskId, Vec<Outline>), Lookup>,
    /// Roughly, in values.
    pub size: u64,
}

/// The results of one operation.
#[derive(Default)]
struct Lookup {
    known: FxHashMap<SmallVec<[Code; 6]>, Code>,
    bounds: Option<(Code, Code)>,
    /// Some of `known` again, at places that follow from the codes, and the bounds of each column that it covers.
    places: Vec<Code>,
    covered: Vec<(Code, Code)>,
    /// Whether it rolls, or has too many cases.
    is_futile: bool,
    served: usize,
}

impl Lookup {
    /// Each lane's place, unless there would be too many.
    fn locate(&mut self, columns: &[Codes], width: usize) -> Option<Codes> {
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

impl Batch<'_, '_> {
    /// Lanes in which the operation fails are deferred.
    pub fn by_walker<'e>(&mut self, task: impl Into<Task<'e>>, arguments: &[Lanes]) -> Lanes {
        let task = task.into();
        if self.active.is_empty() || self.is_abandoned() {
            return self.defer_active();
        }
        self.save(if let Task::Node(_) | Task::Builtin(_) = task {
            15 + 5 * arguments.iter().map(Lanes::size).sum::<usize>()
        } else {
            8
        });
        match Cases::of(arguments) {
            Some(cases) if cases.columns.is_empty() => self.once(task, arguments),
            Some(cases) => self.looked_up(task, arguments, cases),
            None => None,
        }
        .unwrap_or_else(|| self.lane_by_lane(task, arguments))
    }

    /// `None` if it rolls.
    fn once(&mut self, task: Task, arguments: &[Lanes]) -> Option<Lanes> {
        let result =
            self.without_rolling(task, task.expr(arguments.len()).as_ref(), arguments, self.active.first()?)?;
        Some(result.map_or_else(|_| self.defer_active(), Lanes::Same))
    }

    fn without_rolling(
        &mut self,
        task: Task,
        expr: Option<&Expr>,
        arguments: &[Lanes],
        lane: usize,
    ) -> Option<Result<Value>> {
        let before = self.streams.get(lane);
        let result = self.in_lane(task, expr, arguments, lane);
        let has_rolled = self.streams.get(lane) != before;
        self.streams.set(lane, before);
        (!has_rolled).then_some(result)
    }

    #[inline]
    fn in_lane(&mut self, task: Task, expr: Option<&Expr>, arguments: &[Lanes], lane: usize) -> Result<Value> {
        let mut values = SmallVec::<[Value; 4]>::new();
        for argument in arguments {
            values.push(argument.value(lane, &self.learned.dictionary)?);
        }
        let before = self.walker.meter.spent();
        let result = match expr {
            None => task.run(&mut values),
            Some(expr) => {
                self.walker.chooser = Chooser::Random(self.streams.get(lane));
                let result = self.walker.eval_in(&mut values, expr);
                if let Chooser::Random(rng) = self.walker.chooser {
                    self.streams.set(lane, rng);
                }
                result
            }
        };
        // The walker would have done the work inside the operation too, so that counts only towards a look up.
        let (work, size) = (self.walker.meter.spent() - before, result.as_ref().map_or(1, Value::size));
        self.credit += 8 * work as i64;
        // A list is put together for the lane, and whatever is made must be stored, where the walker would change it in place.
        let gathered = arguments.iter().map(Lanes::size).sum::<usize>();
        let stored = if result.as_ref().is_ok_and(|value| value.object().is_some()) { 50 } else { 0 };
        self.pay(8 * work as usize + 12 + 4 * (size as usize + gathered) + stored);
        result
    }

    /// Gives up if the run should stop, or a value is too large to keep once for every lane.
    #[inline]
    fn checked(&mut self, result: Result<Value>) -> Option<Value> {
        let is_fine = match &result {
            Ok(value) => value.size() <= MOST_VALUE_SIZE,
            Err(stop) => stop.is_mistake() || stop.is(Signal::Rejected),
        };
        if !is_fine {
            self.abandon();
        }
        result.ok()
    }

    fn looked_up(&mut self, task: Task, arguments: &[Lanes], mut cases: Cases) -> Option<Lanes> {
        if cases.count() > MOST_PLACES / 16 {
            cases.columns.iter_mut().for_each(|column| *column = column.tightened(&self.active));
        }
        self.pay_for_columns(4 + cases.columns.len());
        let key = (task.id(), cases.outline);
        let mut lookup = self.learned.lookups.tables.remove(&key).unwrap_or_default();
        let size = |lookup: &Lookup| (lookup.places.len() / 4 + lookup.known.len() * 3) as u64;
        let before = size(&lookup);
        let codes = if lookup.is_futile { None } else { self.fill_in(&mut lookup, task, arguments, &cases.columns) };
        lookup.served += self.running();
        lookup.is_futile = codes.is_none() || lookup.known.len() > CASES_ON_TRUST + lookup.served / 8;
        self.learned.lookups.size += size(&lookup).saturating_sub(before);
        self.learned.lookups.tables.insert(key, lookup);
        Some(self.learned.dictionary.lanes(codes?))
    }

    fn fill_in(&mut self, lookup: &mut Lookup, task: Task, arguments: &[Lanes], columns: &[Codes]) -> Option<Codes> {
        let table = lookup.places.as_ptr();
        let places = lookup.locate(columns, self.width);
        if table != lookup.places.as_ptr() {
            self.pay(lookup.places.len() / 2);
        }
        // The table's size is a power of two, so a place wraps round, and needs no check on every lane.
        let last = lookup.places.len().wrapping_sub(1);
        let mut found = match &places {
            Some(places) => {
                let table = &lookup.places[..=last];
                places.map(self.width, move |place| table[place as u32 as usize & last])
            }
            None => vec![UNKNOWN; self.width],
        };
        let gaps = |found: &[Code]| Mask::new(found.iter().map(|&code| -((code == UNKNOWN) as i32)).collect());
        let (has_gaps, is_missing) = self.active.any_of(&found, |code| code == UNKNOWN);
        let missing = if is_missing { gaps(&found).and(&self.active).places(self.width) } else { Vec::new() };
        self.pay(missing.len() * (4 + 2 * columns.len()));
        let (mut expr, mut failed) = (None, Vec::new());
        for lane in missing.into_iter().map(usize::from) {
            let case: SmallVec<[Code; 6]> = columns.iter().map(|column| column.get(lane)).collect();
            if let Some(&known) = lookup.known.get(&case) {
                found[lane] = known;
            } else if self.is_abandoned() {
                return None;
            } else if let made = self.without_rolling(
                task,
                expr.get_or_insert_with(|| task.expr(arguments.len())).as_ref(),
                arguments,
                lane,
            )? && let Some(value) = self.checked(made)
            {
                let code = self.learned.dictionary.code(&value);
                lookup.bounds = Some(lookup.bounds.map_or((code, code), |(low, high)| (low.min(code), high.max(code))));
                lookup.known.insert(case, code);
                found[lane] = code;
                self.pay(150);
                self.check_memory();
            } else {
                failed.push(lane);
            }
            if let Some(places) = &places {
                lookup.places[places.get(lane) as u32 as usize & last] = found[lane];
            }
        }
        self.defer_lanes(&failed);
        let (low, high) = lookup.bounds.unwrap_or_default();
        if has_gaps {
            found.iter_mut().for_each(|code| *code = if *code == UNKNOWN { low } else { *code });
        }
        let codes = Codes::new(found, low, high);
        // Whole numbers are quicker, so it is worth seeing if there is nothing else this time.
        Some(if low < FALSE && high >= FALSE { codes.tightened(&self.active) } else { codes })
    }

    pub fn lane_by_lane(&mut self, task: Task, arguments: &[Lanes]) -> Lanes {
        let expr = task.expr(arguments.len());
        let building = 3 * arguments.iter().map(Lanes::size).sum::<usize>() + 30 * expr.is_some() as usize;
        self.pay(self.running() * building);
        self.each_lane(|batch, lane| batch.in_lane(task, expr.as_ref(), arguments, lane))
    }

    /// The values that `make` gives for the active lanes.
    #[inline]
    pub fn each_lane(&mut self, mut make: impl FnMut(&mut Self, usize) -> Result<Value>) -> Lanes {
        let (places, mut failed) = (self.active.places(self.width), Vec::new());
        let mut values = Vec::with_capacity(self.width);
        for lane in places.into_iter().map(usize::from) {
            match if self.is_abandoned() {
                None
            } else {
                let made = make(self, lane);
                self.checked(made)
            } {
                // The lanes between repeat it, so that they leave the form of the column as it is.
                Some(value) if values.len() < lane => values.resize(lane + 1, value),
                Some(value) => values.push(value),
                None => failed.push(lane),
            }
        }
        self.defer_lanes(&failed);
        values.resize(self.width, values.last().cloned().unwrap_or_default());
        compact(values, &self.learned.dictionary)
    }

    fn defer_lanes(&mut self, lanes: &[usize]) {
        if !lanes.is_empty() {
            let mut bits = vec![0; self.width];
            lanes.iter().for_each(|&lane| bits[lane] = -1);
            self.defer(&Mask::new(bits));
        }
    }

    fn check_memory(&mut self) {
        if self.learned.dictionary.size + self.learned.lookups.size > 4 * super::MOST_LEARNED {
            self.abandon();
        }
    }
}

/// The most compact form for these values that needs no new codes.
pub fn compact(values: Vec<Value>, dictionary: &Dictionary) -> Lanes {
    let real = |value: &Value| if let Value::Real(bits) = value { Some(f64::from_bits(*bits)) } else { None };
    if values.iter().all(Value::is_real) {
        Lanes::Reals(Rc::new(values.iter().map(|value| real(value).unwrap_or_default()).collect()))
    } else if values.iter().all(|value| value.as_bool().is_some()) {
        Mask::new(values.iter().map(|value| -(matches!(value, Value::True) as i32)).collect()).into()
    } else if values.iter().all(|value| whole_code(value).is_some()) {
        dictionary.lanes(Codes::measured(values.iter().map(|value| whole_code(value).unwrap_or_default()).collect()))
    } else {
        Lanes::Loose(Rc::new(values))
    }
}
