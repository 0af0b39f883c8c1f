//! Maps, which keep their keys in the language's order.

use super::containers::Extent;
use super::memo::Figures;
use super::{Object, Value, compare, equal};
use crate::diagnostic::{Result, error};
use crate::limits;
use smallvec::{SmallVec, smallvec};
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

/// A longer page is split, so that a new key moves few others.
const MOST_IN_PAGE: usize = 256;
const FEW_KEYS: usize = 16;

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

/// Its entries are in order, on pages. Most maps have one, and so are a single sorted list.
#[derive(Clone, Debug)]
pub struct Map {
    /// There is at least one, and only the first can be empty.
    pages: SmallVec<[Vec<(Value, Value)>; 1]>,
    len: usize,
    pub(super) extent: Extent,
    pub(super) memo: Figures,
}

impl Map {
    /// Of entries with equal keys, the last stays.
    pub fn value(entries: impl IntoIterator<Item = (Value, Value)>) -> Result<Value> {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by(|a, b| compare(&a.0, &b.0));
        entries.dedup_by(|later, kept| equal(&later.0, &kept.0) && (std::mem::swap(later, kept), true).1);
        let (len, extent) = (entries.len(), Extent::around(entries.iter().flat_map(|(key, value)| [key, value])));
        extent.check()?;
        let pages =
            if len > MOST_IN_PAGE { entries.chunks(MOST_IN_PAGE).map(Vec::from).collect() } else { smallvec![entries] };
        Ok(Object::Map(Map { pages, len, extent, memo: Figures::default() }).into())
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

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&Value, &Value)> + Clone {
        self.pages.iter().flatten().map(|(key, value)| (key, value))
    }

    #[inline]
    pub fn key(&self, place: usize) -> Option<&Value> {
        self.pages[0].get(place).or_else(|| self.pages.iter().flatten().nth(place)).map(|(key, _)| key)
    }

    /// The key's page, and where on that it is or would go.
    #[inline(always)]
    fn locate(&self, key: &Value) -> (usize, std::result::Result<usize, usize>) {
        // Counting through a few whole numbers has no jump that depends on the key.
        if let (&Value::Int(key), [entries], ..=FEW_KEYS) = (key, &self.pages[..], self.len)
            && let Some(below) =
                entries.iter().try_fold(0, |below, (own, _)| Some(below + (own.as_int()? < key) as usize))
        {
            let is_there = entries.get(below).is_some_and(|(own, _)| own.as_int() == Some(key));
            return (0, if is_there { Ok(below) } else { Err(below) });
        }
        let page = self.pages[1..].partition_point(|page| compare(&page[0].0, key).is_le());
        (page, self.pages[page].binary_search_by(|(own, _)| compare(own, key)))
    }

    #[inline]
    pub fn get(&self, key: &Value) -> Option<&Value> {
        let (page, place) = self.locate(key);
        Some(&self.pages[page][place.ok()?].1)
    }

    /// Changes the key's value, which starts as `none` if the key is new.
    #[inline]
    pub fn change(&mut self, key: &Value, change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
        let (page, place) = match self.locate(key) {
            (page, Ok(place)) => (page, place),
            (page, Err(place)) => self.insert(page, place, key)?,
        };
        self.memo = Figures::default();
        let value = &mut self.pages[page][place].1;
        self.extent.size -= value.size();
        change(value)?;
        self.extent.include(value);
        self.extent.check()
    }

    fn insert(&mut self, page: usize, place: usize, key: &Value) -> Result<(usize, usize)> {
        self.len = limits::check_items(self.len as u64 + 1)?;
        [key, &Value::None].into_iter().for_each(|part| self.extent.include(part));
        let (entries, half) = (&mut self.pages[page], MOST_IN_PAGE / 2);
        entries.insert(place, (key.clone(), Value::None));
        if entries.len() <= MOST_IN_PAGE {
            return Ok((page, place));
        }
        let later = entries.split_off(half);
        entries.shrink_to_fit();
        self.pages.insert(page + 1, later);
        Ok(if place < half { (page, place) } else { (page + 1, place - half) })
    }

    #[cfg(feature = "threads")]
    pub(super) fn unshare(&mut self) {
        self.pages.iter_mut().flatten().for_each(|entry| *entry = (entry.0.unshared(), entry.1.unshared()));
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

#[test]
fn a_map_of_many_pages_holds_what_a_b_tree_does() {
    let (mut expected, mut value) = (std::collections::BTreeMap::new(), Map::value([]).unwrap());
    for step in 0..5_000 {
        let (key, Some(Object::Map(map))) = (step * step % 1_999, value.object_mut()) else { unreachable!() };
        assert_eq!(map.get(&Value::Int(key)).and_then(Value::as_int), expected.insert(key, step));
        map.change(&Value::Int(key), |own| Value::whole(step).map(|new| *own = new)).unwrap();
    }
    let entries = Vec::from_iter(expected.into_iter().map(|(key, step)| (Value::Int(key), Value::Int(step))));
    assert!(value.as_map().unwrap().iter().eq(entries.iter().map(|(key, step)| (key, step))));
    assert_eq!((value.size(), &value), (2_001, &Map::value(entries.into_iter().rev()).unwrap()));
}
