//! The results of `exact` blocks, and of functions that call themselves and have no effects. They are kept only while
//! an experiment or such a call is in progress, since globals cannot change then.

use super::Walker;
use super::expressions::Values;
use crate::diagnostic::Result;
use crate::syntax::ast::Form;
use crate::value::Value;
use rustc_hash::FxHashMap;

/// In values: about 100 MB. The memo then starts afresh.
const MOST_REMEMBERED: u64 = 6_000_000;

/// A block with its form, or a list of the arguments and the function.
type Key = (Option<Form>, Value);

#[derive(Default)]
pub struct Memo {
    results: FxHashMap<Key, Value>,
    size: u64,
    /// Whether it belongs to an `exact` or a call in progress. If not, it serves the trials of a simulation.
    pub is_held: bool,
}

impl Memo {
    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.results.get(key)
    }

    pub fn insert(&mut self, key: Key, value: &Value) {
        let size = 12 + key.1.size() + value.size();
        if size > MOST_REMEMBERED / 100 {
            return;
        } else if self.size + size > MOST_REMEMBERED {
            self.clear();
        }
        self.size += size;
        self.results.insert(key, value.clone());
    }

    pub fn clear(&mut self) {
        (self.results, self.size) = Default::default();
    }
}

impl Walker<'_> {
    /// The outermost holder starts with an empty memo, so that its work is the same on whichever thread it runs.
    pub fn remembering<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        if self.solved.is_held {
            return inside(self);
        }
        let outer = std::mem::replace(&mut self.solved, Memo { is_held: true, ..Memo::default() });
        let result = inside(self);
        self.solved = outer;
        result
    }

    pub(super) fn remembered_call(&mut self, function: &Value, arguments: Values) -> Result<Value> {
        // Arguments that are too large to be listed are too large to be remembered.
        let key = Value::list(arguments.iter().chain([function]).cloned().collect()).ok().map(|call| (None, call));
        self.meter.spend(10)?;
        if let Some(known) = key.as_ref().and_then(|key| self.solved.get(key)) {
            return Ok(known.clone());
        }
        self.remembering(|walker| {
            let value = walker.in_frame(function, |walker, body| {
                walker.stack[walker.base..].iter_mut().zip(arguments).for_each(|(slot, argument)| *slot = argument);
                walker.body(body)
            })?;
            key.into_iter().for_each(|key| walker.solved.insert(key, &value));
            Ok(value)
        })
    }
}
