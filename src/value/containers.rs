//! Texts, lists, maps and grids. Each knows its own extent, so the limits are checked without a walk.

use super::memo::Figures;
use super::{Object, Value, compare};
use crate::diagnostic::{Result, error, grouped};
use crate::limits;
use rustc_hash::FxBuildHasher;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub size: u64,
    /// An upper bound: replacing an item never lowers it.
    pub depth: u32,
}

impl Extent {
    const EMPTY: Extent = Extent { size: 1, depth: 1 };

    #[inline]
    fn include(&mut self, value: &Value) {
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
            Object::Text(text) => flat(text.string.len()),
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
            Object::Map(map) => {
                map.entries = map.iter().map(|(key, value)| (Key(key.unshared()), value.unshared())).collect();
            }
            Object::Table(table) => [&mut table.names, &mut table.columns].into_iter().for_each(Items::unshare),
            _ => {}
        }
        copy
    }
}

/// How much to reserve in order to add `more`. The memory limit sees only what is used, so a large buffer grows by
/// an eighth and does not double.
fn growth(len: usize, capacity: usize, more: usize) -> usize {
    if capacity - len >= more { 0 } else { more.max(if len < 4096 { len.max(8) } else { len / 8 }) }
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
}

/// A shorter slice is as quick to copy.
const LEAST_SHARED: usize = 12;

impl Value {
    /// A slice of a list that shares its items, if it is at least half of them. So taking from the front again and
    /// again copies each item about once, and no slice keeps more than its own size alive.
    pub(super) fn shared_slice(&self, range: Range<usize>) -> Option<Value> {
        let (Value::Object(object), Some(Object::List(items))) = (self, self.object()) else { return None };
        let (whole, first) = match &items.values {
            Store::Own(_) => (object, 0),
            Store::Part(whole, own) => (whole, own.start),
        };
        if range.len() < LEAST_SHARED.max(own_items(whole).len() / 2) {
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

    /// Changes a buffer that ends with these items, and is given where they start. A slice that is alone in holding
    /// its list takes that over, so a queue is never copied.
    #[inline(always)]
    fn edit<T>(&mut self, edit: impl FnOnce(&mut Vec<Value>, usize) -> T) -> T {
        if let Store::Part(whole, range) = &mut self.values {
            if let Some(Object::List(Items { values: Store::Own(values), size, .. })) = Arc::get_mut(whole) {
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

/// A value under the language's equality and order.
#[derive(Clone, Debug)]
pub struct Key(pub Value);

impl Ord for Key {
    fn cmp(&self, other: &Key) -> Ordering {
        compare(&self.0, &other.0)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Key) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Key) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Key {}

#[derive(Clone, Debug)]
pub struct Map {
    entries: BTreeMap<Key, Value>,
    extent: Extent,
    pub(super) memo: Figures,
}

impl Map {
    pub fn value(entries: impl IntoIterator<Item = (Value, Value)>) -> Result<Value> {
        let entries: BTreeMap<Key, Value> = entries.into_iter().map(|(key, value)| (Key(key), value)).collect();
        let extent = Extent::around(entries.iter().flat_map(|(key, value)| [&key.0, value]));
        extent.check()?;
        Ok(Object::Map(Map { entries, extent, memo: Figures::default() }).into())
    }

    /// A map as a script writes it: key, value, key, value.
    pub fn written(parts: &[Value]) -> Result<Value> {
        let mut keys = std::collections::BTreeSet::new();
        if let Some(key) = parts.iter().step_by(2).find(|&key| !keys.insert(Key(key.clone()))) {
            return Err(
                error(format!("this map has the key {} twice", super::format::brief(key))).hint("keep one of them")
            );
        }
        Map::value(parts.chunks(2).map(|entry| (entry[0].clone(), entry[1].clone())))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Value, &Value)> + Clone {
        self.entries.iter().map(|(key, value)| (&key.0, value))
    }

    pub fn get(&self, key: &Value) -> Option<&Value> {
        self.entries.get(&Key(key.clone()))
    }

    /// Changes the key's value, which starts as `none` if the key is new.
    pub fn change(&mut self, key: &Value, change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
        let len = self.len();
        self.memo = Figures::default();
        let value = self.entries.entry(Key(key.clone())).or_insert_with(|| {
            self.extent.include(key);
            self.extent.include(&Value::None);
            Value::None
        });
        self.extent.size -= value.size();
        change(value)?;
        self.extent.include(value);
        if self.len() > len {
            limits::check_items(self.len() as u64)?;
        }
        self.extent.check()
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Map {}

impl Hash for Map {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.iter().for_each(|entry| entry.hash(hasher));
    }
}

#[derive(Clone, Debug)]
pub struct Text {
    string: String,
    characters: usize,
    /// Where each character starts. Made at the first lookup by position in a text that is not ASCII.
    offsets: OnceLock<Vec<u32>>,
}

impl Text {
    pub fn new(string: String) -> Text {
        // Shrinking in place would free nothing.
        let string = if string.capacity() > 4096 + string.len() / 4 * 5 { string.as_str().into() } else { string };
        Text { characters: string.chars().count(), string, offsets: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    pub fn len(&self) -> usize {
        self.characters
    }

    pub fn slice(&self, characters: Range<usize>) -> &str {
        &self.string[self.offset(characters.start)..self.offset(characters.end)]
    }

    fn offset(&self, character: usize) -> usize {
        if self.characters == self.string.len() {
            return character;
        }
        let offsets = self.offsets.get_or_init(|| self.string.char_indices().map(|(at, _)| at as u32).collect());
        offsets.get(character).map_or(self.string.len(), |&at| at as usize)
    }

    pub fn push(&mut self, more: &Text) -> Result<()> {
        limits::check_text(self.string.len() + more.string.len())?;
        self.string.reserve_exact(growth(self.string.len(), self.string.capacity(), more.string.len()));
        if let Some(offsets) = self.offsets.get_mut() {
            offsets.extend(more.string.char_indices().map(|(at, _)| (self.string.len() + at) as u32));
        }
        self.string.push_str(&more.string);
        self.characters += more.characters;
        Ok(())
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.string == other.string
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.string.hash(hasher);
    }
}
