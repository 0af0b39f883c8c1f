//! One view of lists, ranges, text, coins, grids and tables, so that a function on sequences is written once.

use super::coins::{self, Coins};
use super::table::Table;
use super::{Object, Text, Value, slips};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Sequence<'a> {
    Items(&'a [Value]),
    Range { first: i64, len: u64 },
    Coins(Coins<'a>),
    Text(&'a Text),
    Rows(&'a Table),
}

impl Value {
    #[inline(always)]
    pub fn as_sequence(&self) -> Option<Sequence<'_>> {
        if let Value::Coins(word) = *self {
            return Some(Sequence::Coins(Coins::Packed(word)));
        }
        Some(match self.object()? {
            Object::List(items) => Sequence::Items(items),
            Object::Grid(grid) => Sequence::Items(&grid.items),
            &Object::Range { first, len } => Sequence::Range { first, len },
            Object::LongCoins(flips) => Sequence::Coins(Coins::Long(flips)),
            Object::Text(text) => Sequence::Text(text),
            Object::Table(table) => Sequence::Rows(table),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn sequence(&self) -> Result<Sequence<'_>> {
        self.as_sequence().ok_or_else(|| self.is_no_sequence())
    }

    /// Of a sequence. Like `item`, it leaves a shuffled list as it is.
    #[inline(always)]
    pub fn count_of_items(&self) -> Option<usize> {
        if let Some(Object::List(items)) = self.object() { Some(items.len()) } else { Some(self.as_sequence()?.len()) }
    }

    #[inline(always)]
    pub fn item(&self, offset: usize) -> Result<Value> {
        if let Some(Object::List(items)) = self.object() {
            Ok(items.item(offset))
        } else {
            Ok(self.sequence()?.get(offset))
        }
    }

    /// Of a sequence or a map.
    #[inline(always)]
    pub fn length(&self) -> Option<usize> {
        self.count_of_items().or_else(|| self.as_map().map(super::Map::len))
    }

    #[cold]
    pub fn is_no_sequence(&self) -> Diagnostic {
        self.is_not("a list or another sequence")
            .maybe_hint((self.kind() == super::Kind::Number).then_some(slips::DICE_ARE_A_TOTAL))
    }

    /// Some of the items of a sequence.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Result<Value> {
        self.shared_slice(range.clone()).map_or_else(|| self.sequence()?.slice(range), Ok)
    }

    /// The value as `for` goes through it.
    #[inline]
    pub fn looped_over(&self) -> Result<Cow<'_, Value>> {
        if self.kind() == super::Kind::Number {
            return Err(self
                .is_not("a list or a range to loop over")
                .hint("write `for i in 1..n { … }` or `repeat n { … }`"));
        }
        self.iterable()
    }

    /// A map becomes its `[key, value]` pairs.
    #[inline]
    pub fn iterable(&self) -> Result<Cow<'_, Value>> {
        let Some(map) = self.as_map() else { return Ok(Cow::Borrowed(self)) };
        let pairs = map.iter().map(|(key, value)| Value::list(vec![key.clone(), value.clone()]));
        Value::list(pairs.collect::<Result<_>>()?).map(Cow::Owned)
    }
}

#[inline(never)]
fn part_of_text(text: &Text, characters: Range<usize>) -> Value {
    thread_local! {
        /// A text is mostly read one letter at a time. Each thread has its own, as they would fight over a shared count.
        static LETTERS: [Value; 128] = std::array::from_fn(|code| Object::Text(Text::new(char::from(code as u8).into())).into());
    }
    match text.slice(characters) {
        part if part.len() == 1 => LETTERS.with(|letters| letters[usize::from(part.as_bytes()[0])].clone()),
        part => Object::Text(Text::new(part.into())).into(),
    }
}

impl<'a> Sequence<'a> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Sequence::Items(items) => items.len(),
            Sequence::Range { len, .. } => len as usize,
            Sequence::Coins(coins) => coins.len(),
            Sequence::Text(text) => text.len(),
            Sequence::Rows(table) => table.len(),
        }
    }

    /// Counts from 0, unlike the language.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        match self {
            Sequence::Items(items) => items[index].clone(),
            Sequence::Range { first, .. } => Value::Int(first + index as i64),
            Sequence::Coins(coins) => coins::one(coins.is_tails(index)),
            Sequence::Text(text) => part_of_text(text, index..index + 1),
            Sequence::Rows(table) => table.row(index),
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + 'a {
        (0..self.len()).map(move |index| self.get(index))
    }

    #[inline(always)]
    pub fn items(self) -> Result<Cow<'a, [Value]>> {
        if let Sequence::Items(items) = self { Ok(Cow::Borrowed(items)) } else { self.stored().map(Cow::Owned) }
    }

    fn stored(self) -> Result<Vec<Value>> {
        limits::check_items(self.len() as u64)?;
        Ok(self.iter().collect())
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Result<Value> {
        if let Sequence::Coins(coins @ Coins::Packed(_)) = self {
            Ok(coins.slice(range))
        } else {
            self.stored_slice(range)
        }
    }

    fn stored_slice(self, range: Range<usize>) -> Result<Value> {
        Ok(match self {
            Sequence::Items(items) => Value::list(items[range].to_vec())?,
            Sequence::Range { first, .. } => {
                Object::Range { first: first.saturating_add(range.start as i64), len: range.len() as u64 }.into()
            }
            Sequence::Coins(coins) => coins.slice(range),
            Sequence::Text(text) => part_of_text(text, range),
            Sequence::Rows(table) => table.picked(range)?,
        })
    }

    /// A sequence of some of this one's items: text, coins and a table stay what they are.
    #[inline]
    pub fn with_items(self, items: Vec<Value>) -> Result<Value> {
        match self {
            Sequence::Items(_) | Sequence::Range { .. } => Value::list(items),
            Sequence::Rows(table) => table.with_rows(&items),
            Sequence::Coins(_) => Ok(coins::from_items(&items)),
            Sequence::Text(_) => Value::text(items.iter().filter_map(Value::as_text).collect::<String>()),
        }
    }

    /// Whether `run` stands at `start`.
    #[inline(always)]
    pub fn has_at(self, start: usize, run: Sequence) -> bool {
        let range = start..start.saturating_add(run.len());
        range.end <= self.len()
            && match (self, run) {
                (Sequence::Coins(coins), Sequence::Coins(Coins::Packed(word))) => {
                    matches!(coins.slice(range), Value::Coins(found) if found == word)
                }
                _ => self.has_stored(range, run),
            }
    }

    fn has_stored(self, range: Range<usize>, run: Sequence) -> bool {
        match (self, run) {
            (Sequence::Text(text), Sequence::Text(run)) => text.slice(range) == run.as_str(),
            (Sequence::Range { first, .. }, Sequence::Range { first: other, len }) => {
                len == 0 || first + range.start as i64 == other
            }
            _ => run.iter().zip(range).all(|(item, index)| super::equal(&item, &self.get(index))),
        }
    }

    /// Where `run` first stands.
    pub fn find_run(self, run: Sequence) -> Option<usize> {
        match (self, run) {
            _ if run.len() == 0 => Some(0),
            (Sequence::Text(text), Sequence::Text(run)) => {
                // `contains` is the quicker by far, as it has a search of its own for short texts.
                let (run, is_there) = (run.as_str(), text.as_str().contains(run.as_str()));
                is_there.then(|| text.as_str().find(run)).flatten().map(|byte| text.as_str()[..byte].chars().count())
            }
            (Sequence::Range { .. }, _) => self.find_item(&run.get(0)).filter(|&start| self.has_at(start, run)),
            _ => (0..self.len()).find(|&start| self.has_at(start, run)),
        }
    }

    pub fn find_item(self, item: &Value) -> Option<usize> {
        match self {
            Sequence::Items(items) => items.iter().position(|other| super::equal(other, item)),
            Sequence::Range { first, len } => {
                let whole = item.as_int().or_else(|| item.as_whole()?.try_into().ok())?;
                u64::try_from(whole.checked_sub(first)?).ok().filter(|&index| index < len).map(|index| index as usize)
            }
            _ => self.iter().position(|other| super::equal(&other, item)),
        }
    }
}

/// Each different item with how often it occurs, in order.
pub fn tally(mut items: Vec<Value>) -> Vec<(Value, usize)> {
    sort(&mut items);
    items.chunk_by(super::equal).map(|group| (group[group.len() - 1].clone(), group.len())).collect()
}

pub fn sort(items: &mut [Value]) {
    if items.iter().all(|item| matches!(item, Value::Int(_))) {
        // Bare integers sort without branches, and several times faster.
        let mut numbers: smallvec::SmallVec<[i64; 32]> = items.iter().map(|item| item.as_int().unwrap_or(0)).collect();
        numbers.sort_unstable();
        items.iter_mut().zip(&numbers).for_each(|(item, &number)| *item = Value::Int(number));
    } else {
        items.sort_unstable_by(super::sort_order);
    }
}

/// The different items, in order.
#[inline(always)]
pub fn distinct(items: &[Value]) -> Vec<Value> {
    if let Some(small) = distinct_below::<1>(items) {
        return small;
    }
    distinct_below::<8>(items).unwrap_or_else(|| tally(items.to_vec()).into_iter().map(|(item, _)| item).collect())
}

/// Faces, ranks and days are small, so a set of bits can sort them.
#[inline(always)]
fn distinct_below<const WORDS: usize>(items: &[Value]) -> Option<Vec<Value>> {
    let mut seen = [0u64; WORDS];
    for item in items {
        let number = item.as_int()? as u64;
        *seen.get_mut(usize::try_from(number / 64).ok()?)? |= 1 << (number % 64);
    }
    let (mut index, mut word) = (0, seen[0]);
    let next = |_| {
        while word == 0 {
            index += 1;
            word = seen[index % WORDS];
        }
        let number = 64 * index as i64 + word.trailing_zeros() as i64;
        word &= word - 1;
        Value::Int(number)
    };
    Some((0..seen.iter().map(|word| word.count_ones()).sum()).map(next).collect())
}
