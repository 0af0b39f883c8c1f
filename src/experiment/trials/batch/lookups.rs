//! Any operation at all, on columns. The walker works out each different case once, and a table answers the other
//! lanes. So cards, coins, money, fractions, texts, maps and nearly all built-ins need no second definition.

use super::cases::{Cases, Lookup, MOST_PLACES, Task, UNKNOWN};
use super::columns::{Code, Codes, Mask};
use super::lanes::{Dictionary, FALSE, Lanes, whole_code};
use super::state::Batch;
use crate::chance::chooser::Chooser;
use crate::diagnostic::{Result, Signal};
use crate::ir::tree::Expr;
use crate::value::Value;
use smallvec::SmallVec;
use std::rc::Rc;

/// After this many cases, a table is kept only if each has served several lanes.
const CASES_ON_TRUST: usize = 10_000;
const MOST_VALUE_SIZE: u64 = 500;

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
