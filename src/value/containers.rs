//! Lists and grids. Each knows its own extent, so the limits are checked without a walk.

use super::memo::Figures;
use super::urn::{Swaps, Urn};
use super::{Object, Value};
use crate::diagnostic::{Result, error, grouped};
use crate::limits;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use triomphe::Arc;

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub size: u64,
    /// An upper bound: replacing an item never lowers it.
    pub depth: u32,
}

impl Extent {
    const EMPTY: Extent = Extent { size: 1, depth: 1 };

    #[inline]
    pub fn include(&mut self, value: &Value) {
        match value.object().map(Object::extent) {
            None => self.size += 1,
            Some(inner) => *self = Extent { size: self.size + inner.size, depth: self.depth.max(inner.depth + 1) },
        }
    }

    pub fn around<'a>(values: impl IntoIterator<Item = &'a Value>) -> Extent {
        let mut extent = Extent::EMPTY;
        values.into_iter().for_each(|value| extent.include(value));
        extent
    }

    #[inline]
    pub fn check(self) -> Result<()> {
        if self.depth <= limits::NESTING && self.size <= limits::NESTED_VALUES { Ok(()) } else { self.refuse() }
    }

    #[cold]
    fn refuse(self) -> Result<()> {
        limits::check_nested(self.size)?;
        Err(error("these values are nested too deeply")
            .hint("to add to a list, write `xs += [x]`; `[xs, x]` puts the whole list inside a new one")
            .note(format!("the limit is {} levels of values inside values", grouped(limits::NESTING))))
    }
}

impl Object {
    #[inline]
    pub(super) fn extent(&self) -> Extent {
        let flat = |bytes: usize| Extent { size: 4 + bytes as u64 / 16, depth: 0 };
        match self {
            Object::List(items) | Object::Grid(Grid { items, .. }) | Object::Closure { captures: items, .. } => {
                Extent { size: items.size, depth: items.depth }
            }
            Object::Table(table) => Extent { size: table.names.size + table.columns.size, depth: table.columns.depth },
            Object::Map(map) => map.extent,
            Object::Distribution(distribution) => distribution.extent,
            Object::Text(text) => flat(text.as_str().len()),
            Object::LongCoins(flips) => flat(flips.len()),
            Object::Exact(ratio, _) => flat(super::number::bits(ratio) / 8),
            Object::Density(density) => Extent::around([&density.block, &density.recipe]),
            Object::Term { term, .. } => flat(16 * term.size() as usize),
            Object::Range { .. } | Object::Formula(_) | Object::Wanted(_) => flat(0),
        }
    }

    #[cfg(feature = "threads")]
    pub(super) fn unshared(&self) -> Object {
        let mut copy = self.clone();
        match &mut copy {
            Object::List(items) | Object::Grid(Grid { items, .. }) | Object::Closure { captures: items, .. } => {
                items.unshare();
            }
            Object::Map(map) => map.unshare(),
            Object::Table(table) => [&mut table.names, &mut table.columns].into_iter().for_each(Items::unshare),
            _ => {}
        }
        copy
    }
}

/// How much to reserve in order to add `more`. The memory limit sees only what is used, so a large buffer grows by
/// an eighth and does not double.
pub(super) fn growth(len: usize, capacity: usize, more: usize) -> usize {
    if capacity - len >= more { 0 } else { more.max(if len < 4096 { len.max(16) } else { len / 8 }) }
}

/// The items of a list or a grid, or what a function has copied.
#[derive(Debug)]
pub struct Items {
    values: Store,
    size: u64,
    depth: u32,
    /// Zero until it is needed. `exact` hashes the same long list once for each of its states.
    hash: AtomicU32,
    pub(super) memo: Figures,
}

#[derive(Debug)]
enum Store {
    Own(Vec<Value>),
    /// A stretch of a list that has its own items.
    Part(Arc<Object>, Range<u32>),
    /// A stretch of a shuffle.
    Shuffled(Arc<Urn>, Range<u32>),
}

/// Up to so many items are as quick to move or copy as to share.
const MOST_MOVED: usize = 64;

impl Value {
    /// This list or range after a shuffle, of which nothing is worked out yet.
    pub fn shuffled(&self, swaps: Swaps) -> Option<Value> {
        let (extent, len) = match self.object()? {
            list @ Object::List(items) => (list.extent(), items.len() as u32),
            &Object::Range { len, .. } => (Extent { size: 1 + len, depth: 1 }, len as u32),
            _ => return None,
        };
        Some(Object::List(Items::of(Store::Shuffled(Arc::new(Urn::new(self.clone(), swaps)), 0..len), extent)).into())
    }

    /// `slice`, in place if this is a short list or most of a text, and nothing else holds it.
    #[inline]
    pub fn into_slice(mut self, range: Range<usize>) -> Result<Value> {
        let own = if let Value::Object(object) = &mut self { Arc::get_mut(object) } else { None };
        if let Some(Object::Text(text)) = own {
            if text.narrow(range.clone()) {
                return Ok(self);
            }
        } else if let Some(Object::List(items)) = own
            && let Store::Own(values) = &mut items.values
            && values.len() <= MOST_MOVED
        {
            let dropped = values[..range.start].iter().chain(&values[range.end..]).map(Value::size).sum::<u64>();
            values.truncate(range.end);
            values.drain(..range.start);
            return items.resize(Extent { size: items.size - dropped, depth: items.depth }).map(|()| self);
        }
        self.slice(range)
    }

    /// A slice of a list that shares its items, if it is at least half of them. So taking from the front again and
    /// again copies each item about once, and no slice keeps more than its own size alive.
    pub(super) fn shared_slice(&self, range: Range<usize>) -> Option<Value> {
        let (Value::Object(object), Some(Object::List(items))) = (self, self.object()) else { return None };
        let (whole, first) = match &items.values {
            Store::Own(_) => (object, 0),
            Store::Part(whole, own) => (whole, own.start),
            Store::Shuffled(urn, _) if range.len() < urn.unshuffled().len() / 2 => {
                return Value::list(range.map(|offset| items.item(offset)).collect()).ok();
            }
            Store::Shuffled(urn, own) => {
                let values = Store::Shuffled(urn.clone(), own.start + range.start as u32..own.start + range.end as u32);
                // The items that go are not known, so each is taken to be of the least size.
                let size = items.size - (own.len() - range.len()) as u64;
                return Some(Object::List(Items::of(values, Extent { size, depth: items.depth })).into());
            }
        };
        if range.len() < MOST_MOVED.max(own_items(whole).len() / 2) {
            return None;
        }
        let dropped = items[..range.start].iter().chain(&items[range.end..]).map(Value::size).sum::<u64>();
        let values = Store::Part(whole.clone(), first + range.start as u32..first + range.end as u32);
        Some(Object::List(Items::of(values, Extent { size: items.size - dropped, depth: items.depth })).into())
    }
}

#[inline(always)]
fn own_items(list: &Object) -> &[Value] {
    if let Object::List(Items { values: Store::Own(values), .. }) = list { values } else { &[] }
}

impl Items {
    #[inline(always)]
    fn of(values: Store, Extent { size, depth }: Extent) -> Items {
        Items { values, size, depth, hash: AtomicU32::new(0), memo: Figures::default() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        match &self.values {
            Store::Own(values) => values.len(),
            Store::Part(_, range) | Store::Shuffled(_, range) => range.len(),
        }
    }

    /// Whether a look at all the items would have to work out a shuffle first.
    #[inline(always)]
    pub fn is_shuffled(&self) -> bool {
        matches!(self.values, Store::Shuffled(..))
    }

    #[inline]
    pub fn item(&self, offset: usize) -> Value {
        match &self.values {
            Store::Shuffled(urn, range) => urn.get(range.start as usize + offset),
            _ => self[offset].clone(),
        }
    }

    /// Changes a buffer that ends with these items, and is given where they start. A slice that is alone in holding
    /// its list takes that over, so a queue is never copied.
    #[inline(always)]
    fn edit<T>(&mut self, edit: impl FnOnce(&mut Vec<Value>, usize) -> T) -> T {
        if !matches!(self.values, Store::Own(_)) {
            if let Store::Part(whole, range) = &mut self.values
                && let Some(Object::List(Items { values: Store::Own(values), size, .. })) = Arc::get_mut(whole)
            {
                // Its size is no longer known, which `drop` must see.
                *size = 0;
                values.truncate(range.end as usize);
                let result = edit(values, range.start as usize);
                range.end = values.len() as u32;
                return result;
            }
            self.values = Store::Own(self.to_vec());
        }
        let Store::Own(values) = &mut self.values else { unreachable!("it was just copied") };
        edit(values, 0)
    }

    #[cfg(feature = "threads")]
    fn unshare(&mut self) {
        self.edit(|values, _| values.iter_mut().for_each(|value| *value = value.unshared()));
    }

    #[inline(always)]
    pub fn new(values: Vec<Value>) -> Result<Items> {
        limits::check_items(values.len() as u64)?;
        let has_objects = values.iter().fold(false, |found, value| found | value.object().is_some());
        let extent =
            if has_objects { Extent::around(&values) } else { Extent { size: 1 + values.len() as u64, depth: 1 } };
        extent.check()?;
        Ok(Items::of(Store::Own(values), extent))
    }

    #[inline]
    pub fn extend(&mut self, more: &[Value]) -> Result<()> {
        limits::check_items((self.len() + more.len()) as u64)?;
        let added = Extent::around(more);
        self.resize(Extent { size: self.size + added.size - 1, depth: self.depth.max(added.depth) })?;
        self.edit(|values, _| {
            values.reserve_exact(growth(values.len(), values.capacity(), more.len()));
            values.extend_from_slice(more);
        });
        Ok(())
    }

    pub fn change(&mut self, index: usize, change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
        let mut extent = Extent { size: self.size - self[index].size(), depth: self.depth };
        self.edit(|values, start| change(&mut values[start + index]))?;
        extent.include(&self[index]);
        self.resize(extent)
    }

    #[inline]
    fn resize(&mut self, extent: Extent) -> Result<()> {
        extent.check()?;
        (self.size, self.depth, self.hash, self.memo) =
            (extent.size, extent.depth, AtomicU32::new(0), Figures::default());
        Ok(())
    }
}

impl Drop for Items {
    #[inline]
    fn drop(&mut self) {
        // Nothing here is an object, so there is no need to look at each item.
        if let Store::Own(values) = &mut self.values
            && self.depth == 1
            && self.size == 1 + values.len() as u64
        {
            values.drain(..).for_each(std::mem::forget);
        }
    }
}

impl Deref for Items {
    type Target = [Value];
    #[inline]
    fn deref(&self) -> &[Value] {
        match &self.values {
            Store::Own(values) => values,
            Store::Part(whole, range) => &own_items(whole)[range.start as usize..range.end as usize],
            Store::Shuffled(urn, range) => &urn.order()[range.start as usize..range.end as usize],
        }
    }
}

impl Clone for Items {
    fn clone(&self) -> Items {
        Items::of(Store::Own(self.to_vec()), Extent { size: self.size, depth: self.depth })
    }
}

impl PartialEq for Items {
    fn eq(&self, other: &Items) -> bool {
        **self == **other
    }
}

impl Eq for Items {}

impl Hash for Items {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let mut hash = self.hash.load(Relaxed);
        if hash == 0 {
            hash = FxBuildHasher.hash_one(&**self) as u32;
            self.hash.store(hash, Relaxed);
        }
        hasher.write_u32(hash);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    /// Row by row, and never empty.
    pub items: Items,
    pub columns: usize,
}

impl Grid {
    pub fn value(values: Vec<Value>, columns: usize) -> Result<Value> {
        Ok(Object::Grid(Grid { items: Items::new(values)?, columns }).into())
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, Value> {
        self.items.chunks(self.columns)
    }
}
