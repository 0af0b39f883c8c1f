//! The ways to cut a sequence down to what some reader needs of it.

use crate::chance::odds::Numbered;
use crate::diagnostic::Result;
use crate::experiment::exact::cells::Cell;
use crate::value::{Value, sequence};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keep {
    Len,
    Sum,
    First(u32),
    Last(u32),
    /// So many of the highest, or of the lowest.
    Best(u32, bool),
    /// This run, once it has come. Until then, as much as could be its start.
    Run(Cell),
    Set,
    /// The different items, as they first came.
    Firsts,
    Bag,
}

impl Keep {
    /// As few of the items as this view needs.
    pub fn trimmed(self, whole: &Value, run: Option<Value>) -> Result<Value> {
        let items = whole.sequence()?;
        let end = |count: usize, is_last: bool| {
            if is_last { items.len().saturating_sub(count)..items.len() } else { 0..items.len().min(count) }
        };
        let mut sorted = items.items()?.into_owned();
        sequence::sort(&mut sorted);
        match (self, run.as_ref().and_then(Value::as_sequence)) {
            (Keep::First(count) | Keep::Last(count), _) => items.slice(end(count as usize, self == Keep::Last(count))),
            (_, Some(run)) => {
                items.slice(items.find_run(run).map_or(end(run.len().saturating_sub(1), true), |at| at..at + run.len()))
            }
            // Only the built-ins can rank texts.
            (Keep::Best(count, is_highest), _) if sorted.iter().all(|item| item.as_text().is_none()) => {
                items.with_items(sorted[end(count as usize, is_highest)].to_vec())
            }
            (Keep::Firsts, _) => items.with_items(Numbered::from_iter(items.iter()).into_iter().collect()),
            (Keep::Set, _) => items.with_items(sequence::distinct(&sorted)),
            _ => items.with_items(sorted),
        }
    }
}
