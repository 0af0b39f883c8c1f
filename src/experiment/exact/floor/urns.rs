//! Cards and dice that nothing has looked at. `shuffle`, `draw` and `rolls` give a list of *unseen* items, each of
//! which only names its urn. They can be dealt, sliced, joined and counted as they are, and are drawn when they are
//! read.
//!
//! After `pile = shuffle(cards); hand = first(pile, 5); pile = pile[6..-1]` there is still one state. `sum(hand)` then
//! draws five at once, in no order, since nothing tells them apart. The rest of the pile stays unseen. Code that counts
//! a list and also goes through it learns first what is in it, and only then in what order.

use super::demands::Demand;
use crate::chance::odds::{Effort, Numbered, Odds, Ordered};
use crate::diagnostic::Result;
use crate::value::{Map, Object, Value, sequence, sort_order};
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// An unseen item passes for a function that no program has, on which whatever looks at it by mistake fails.
const FIRST_UNSEEN: u64 = 1 << 62;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unseen(u64);

impl Unseen {
    /// `urn` is a position in the urns of a run.
    pub fn item(urn: usize, serial: usize) -> Value {
        Value::Function(FIRST_UNSEEN | (urn as u64) << 32 | serial as u64)
    }

    pub fn of(value: &Value) -> Option<Unseen> {
        if let &Value::Function(code @ FIRST_UNSEEN..) = value { Some(Unseen(code)) } else { None }
    }

    pub fn first_in(value: &Value) -> Option<Unseen> {
        Unseen::of(value).or_else(|| parts_of(value).find_map(Unseen::first_in))
    }

    pub fn urn(self) -> usize {
        ((self.0 ^ FIRST_UNSEEN) >> 32) as usize
    }
}

pub fn items_of(value: &Value) -> &[Value] {
    if let Some(Object::List(items)) = value.object() { items } else { &[] }
}

/// The only places where an unseen item can be: the items of a list, and the values of a map.
fn parts_of(value: &Value) -> impl Iterator<Item = &Value> {
    items_of(value).iter().chain(value.as_map().into_iter().flat_map(Map::iter).map(|(_, part)| part))
}

/// Whether an unseen item would be found again, wherever it was stored in this.
pub fn can_hold(value: &Value) -> bool {
    !matches!(value.object(), Some(Object::Grid(_) | Object::Table(_))) && parts_of(value).all(can_hold)
}

pub fn replace(value: &mut Value, change: &mut dyn FnMut(Unseen) -> Option<Value>) -> Result<()> {
    if let Some(changed) = Unseen::of(value).and_then(&mut *change) {
        *value = changed;
    } else if parts_of(value).any(|part| Unseen::first_in(part).is_some()) {
        let mut parts = Vec::from_iter(parts_of(value).cloned());
        parts.iter_mut().try_for_each(|part| replace(part, change))?;
        *value = match value.as_map() {
            Some(map) => Map::value(map.iter().map(|(key, _)| key.clone()).zip(parts))?,
            None => Value::list(parts)?,
        };
    }
    Ok(())
}

#[derive(PartialEq, Eq, Hash)]
pub struct Urn {
    /// Each with its weight, which without replacement is how many there are.
    pub faces: Vec<(Value, UBig)>,
    pub replaces: bool,
}

impl Urn {
    /// How often a face can be in a hand of this size.
    fn stock(&self, face: usize, count: usize) -> usize {
        if self.replaces { count } else { usize::try_from(&self.faces[face].1).unwrap_or(count) }
    }
}

/// Some faces, and the number of the urn that is left.
type Hands = Rc<Odds<(Vec<Value>, usize)>>;

#[derive(Default)]
pub struct Urns {
    all: Numbered<Urn>,
    hands: FxHashMap<(usize, usize, bool), Hands>,
}

impl Urns {
    pub fn number(&mut self, mut urn: Urn) -> usize {
        urn.faces.sort_by(|a, b| sort_order(&a.0, &b.0));
        self.all.insert_full(urn).0
    }

    /// Gives equal runs equal values: unseen items and their urns are numbered as they appear, and a list whose order
    /// will never be read is sorted.
    pub fn normalise(&self, live: &mut [(Value, Demand)], urns: &mut SmallVec<[usize; 2]>) -> Result<()> {
        let (mut names, mut kept) = (FxHashMap::default(), Ordered::<usize, usize>::default());
        for demand in [Demand::Order, Demand::Items].into_iter().filter(|_| !urns.is_empty()) {
            for (value, _) in live.iter_mut().filter(|(_, own)| *own == demand) {
                replace(value, &mut |unseen| {
                    // Dice from two rolls are as alike as those from one.
                    let number = urns[unseen.urn()];
                    let key = if self.all[number].replaces { usize::MAX - number } else { unseen.urn() };
                    let (urn, serial) = (kept.insert_full(key, number).0, names.len());
                    Some(names.entry(unseen).or_insert_with(|| Unseen::item(urn, serial)).clone())
                })?;
            }
        }
        *urns = kept.into_values().collect();
        for (value, _) in live.iter_mut().filter(|(_, demand)| *demand == Demand::Items) {
            if !items_of(value).is_sorted_by(|a, b| sort_order(a, b).is_le()) {
                let mut items = items_of(value).to_vec();
                sequence::sort(&mut items);
                *value = Value::list(items)?;
            }
        }
        Ok(())
    }

    /// Puts a hand in place of some items that are alike. Where their places matter they stay unseen, in an urn that
    /// holds just that hand, since each order of it is as likely.
    pub fn reveal<'v>(
        &mut self,
        items: &[Unseen],
        hand: &[Value],
        registers: impl Iterator<Item = (&'v mut Value, &'v Demand)>,
        urns: &mut SmallVec<[usize; 2]>,
    ) -> Result<()> {
        let (urn, mut is_needed) = (urns.len(), false);
        let place = |unseen: Unseen| items.iter().position(|&own| own == unseen);
        for (value, demand) in registers {
            if *demand == Demand::Items && holds(value, items[0]) {
                let seen = |item: &Value| Unseen::of(item).and_then(place).map_or(item, |place| &hand[place]).clone();
                *value = Value::list(items_of(value).iter().map(seen).collect())?;
            }
            replace(value, &mut |unseen| {
                let (place, is_plain) = (place(unseen)?, hand.first() == hand.last());
                is_needed |= !is_plain;
                Some(if is_plain { hand[place].clone() } else { Unseen::item(urn, place) })
            })?;
        }
        if is_needed {
            let faces =
                Odds::from_weights(hand.iter().map(|face| (face.clone(), UBig::ONE))).weights.into_iter().collect();
            urns.push(self.number(Urn { faces, replaces: false }));
        }
        Ok(())
    }

    pub fn count_hands(&self, number: usize, count: usize) -> f64 {
        let urn = &self.all[number];
        let mut ways = vec![0f64; count + 1];
        ways[0] = 1.0;
        for face in 0..urn.faces.len() {
            (1..=count).for_each(|size| ways[size] += ways[size - 1]);
            let beyond = urn.stock(face, count) + 1;
            (beyond..=count).rev().for_each(|size| ways[size] -= ways[size - beyond]);
        }
        ways[count].abs().min(1e15)
    }

    /// Every way to draw so many, in no order. What is left is worked out only if it `matters`.
    pub fn hands(&mut self, number: usize, count: usize, matters: bool, effort: &mut Effort) -> Result<Hands> {
        let matters = matters && !self.all[number].replaces;
        if let Some(known) = self.hands.get(&(number, count, matters)) {
            return Ok(known.clone());
        }
        let urn @ Urn { faces, replaces } = &self.all[number];
        let stock = |face: usize| urn.stock(face, count);
        let mut from_here = vec![0; faces.len() + 1];
        (0..faces.len()).rev().for_each(|face| from_here[face] = from_here[face + 1] + stock(face));
        // Each hand is made in ascending order. Its weight counts all the orders in which it could have come.
        let mut hands = vec![(Vec::<usize>::new(), UBig::ONE)];
        for size in 1..=count {
            let mut longer = Vec::new();
            for (hand, weight) in hands {
                for face in hand.last().copied().unwrap_or(0)..faces.len() {
                    let taken = hand.iter().rev().take_while(|&&held| held == face).count();
                    if taken < stock(face) && from_here[face] - taken > count - size {
                        let ways = &faces[face].1 - if *replaces { 0 } else { taken };
                        longer.push(([&hand[..], &[face]].concat(), &weight * ways * size / (taken + 1)));
                    }
                }
                effort.meter.spend(8 * (faces.len() - hand.last().copied().unwrap_or(0)) as u64)?;
                effort.room(4 * longer.len(), 0, size as u64)?;
            }
            hands = longer;
        }
        let faces = faces.clone();
        effort.products(hands.len() * (count + if matters { faces.len() } else { 0 }), 0, 0)?;
        let hands = Rc::new(
            Odds::from_weights(hands.into_iter().map(|(hand, weight)| {
                let left = faces.iter().zip(0..).map(|((value, all), face)| {
                    (value.clone(), all - hand.iter().filter(|&&held| held == face).count())
                });
                let rest = || Urn { faces: left.filter(|(_, left)| !left.is_zero()).collect(), replaces: false };
                let rest = if matters { self.all.insert_full(rest()).0 } else { number };
                ((hand.iter().map(|&face| faces[face].0.clone()).collect(), rest), weight)
            }))
            .reduced(),
        );
        self.hands.insert((number, count, matters), hands.clone());
        Ok(hands)
    }
}

pub fn holds(list: &Value, item: Unseen) -> bool {
    items_of(list).iter().any(|own| Unseen::of(own) == Some(item))
}

/// The items to draw together with `one`, and whether its urn has others. They are those of its urn in the list that is
/// being `read` in no order, if they are also in the same other such lists.
pub fn alike(one: Unseen, read: Option<&Value>, live: &[(Value, Demand)]) -> (Vec<Unseen>, bool) {
    /// For each item of the urn, the lists without an order that it is in, and whether it has a place that matters.
    type Places = Ordered<Unseen, (SmallVec<[usize; 4]>, bool)>;
    fn visit(value: &Value, urn: usize, list: Option<usize>, places: &mut Places) {
        match (Unseen::of(value).filter(|unseen| unseen.urn() == urn), list) {
            (Some(unseen), Some(list)) => places.entry(unseen).or_default().0.push(list),
            (Some(unseen), None) => places.entry(unseen).or_default().1 = true,
            (None, _) => parts_of(value).for_each(|part| visit(part, urn, None, places)),
        }
    }
    let mut places = Places::default();
    for (place, (value, demand)) in live.iter().enumerate() {
        match items_of(value) {
            items @ [_, ..] if *demand == Demand::Items => {
                items.iter().for_each(|item| visit(item, one.urn(), Some(place), &mut places))
            }
            _ => visit(value, one.urn(), None, &mut places),
        }
    }
    let is_alike = |unseen: &Unseen| match read {
        Some(list) => places[unseen].0 == places[&one].0 && holds(list, *unseen),
        None => *unseen == one || !places[&one].1 && places[unseen] == places[&one],
    };
    let found: Vec<Unseen> = places.keys().copied().filter(is_alike).collect();
    let has_others = found.len() < places.len();
    (found, has_others)
}
