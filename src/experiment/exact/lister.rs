//! Three ways to list the sequences that an urn can give: item by item, class by class, or by the sizes of groups.
//! Each gives one sequence for each digest, with the weight of all that share it.

use super::reading::{Digest, Lens, Signature};
use crate::chance::odds::{Effort, Odds, Ordered, binomials, powers};
use crate::diagnostic::Result;
use crate::value::{Kind, Value, coins};
use dashu_base::BitTest;
use dashu_int::UBig;
use smallvec::SmallVec;
use std::hash::Hash;

/// Where the items of a random sequence come from.
pub struct Urn {
    /// Without replacement, each weight is the number of such items.
    pub items: Odds,
    pub replaces: bool,
    pub kind: Kind,
}

/// Items that no view tells apart.
pub struct Class {
    pub item: Value,
    pub signature: Signature,
    pub weight: UBig,
}

/// The items of many sequences, which share their beginnings. A sequence is the index after its last link.
#[derive(Default)]
pub struct Trails(Vec<Link>);

struct Link {
    before: usize,
    class: u32,
    times: u32,
}

/// For each state, its weight and one sequence that leads to it.
pub type Layer<K> = Ordered<K, (UBig, usize)>;

impl Trails {
    pub fn links(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn record<K: Hash + Eq>(
        &mut self,
        layer: &mut Layer<K>,
        key: K,
        weight: UBig,
        before: usize,
        class: usize,
        times: usize,
    ) {
        let first_way = || {
            self.0.push(Link { before, class: class as u32, times: times as u32 });
            (UBig::ZERO, self.0.len())
        };
        layer.entry(key).or_insert_with(first_way).0 += weight;
    }

    pub fn items(&self, trail: usize, classes: &[Class]) -> Vec<Value> {
        let links = std::iter::successors(trail.checked_sub(1), |&index| self.0[index].before.checked_sub(1));
        let links = links.map(|index| &self.0[index]);
        let mut items: Vec<_> = links
            .flat_map(|link| std::iter::repeat_n(&classes[link.class as usize].item, link.times as usize))
            .cloned()
            .collect();
        items.reverse();
        items
    }
}

pub fn sequence(kind: Kind, items: Vec<Value>) -> Result<Value> {
    if kind == Kind::Coins { Ok(coins::from_items(&items)) } else { Value::list(items) }
}

pub fn size(digest: &Digest) -> u64 {
    digest.iter().map(|gathered| 3 + gathered.len() as u64).sum()
}

pub struct Lister<'l, 'e, 'a> {
    pub urn: &'l Urn,
    pub lens: &'l Lens,
    pub classes: &'l [Class],
    /// Of each sequence, which may be more than is looked at.
    pub len: usize,
    pub trails: Trails,
    pub effort: &'l mut Effort<'e, 'a>,
}

impl Lister<'_, '_, '_> {
    /// The number of ways to take item number `taken`, counting from 0.
    fn ways_at(&self, taken: usize) -> UBig {
        if self.urn.replaces { self.urn.items.denominator.clone() } else { &self.urn.items.denominator - taken }
    }

    fn pay(&mut self, states: usize, digest: &Digest, bits: usize) -> Result<()> {
        self.effort.meter.spend(8 + size(digest) + bits as u64 / 512)?;
        self.effort.room(states, bits, 2 * size(digest)).and(self.effort.room(1, 0, self.trails.links()))
    }

    fn listing<K>(&mut self, layer: Layer<K>, denominator: UBig) -> Result<Odds> {
        let (trails, classes) = (std::mem::take(&mut self.trails), self.classes);
        self.stored(layer.into_values().map(|(weight, trail)| (trails.items(trail, classes), weight)), denominator)
    }

    fn stored(
        &mut self,
        sequences: impl ExactSizeIterator<Item = (Vec<Value>, UBig)>,
        denominator: UBig,
    ) -> Result<Odds> {
        let values_in_each = if self.urn.kind == Kind::Coins { self.len / 16 } else { self.len };
        self.effort.room(sequences.len(), denominator.bit_len(), values_in_each as u64)?;
        let mut odds = Odds::over(denominator);
        for (mut items, weight) in sequences {
            self.effort.meter.spend(8 + self.len as u64 / 2)?;
            // Any items will do for the part that is never looked at.
            items.resize(self.len, self.classes.first().map(|class| class.item.clone()).unwrap_or_default());
            odds.add(sequence(self.urn.kind, items)?, weight);
        }
        Ok(odds)
    }

    /// Serves every view. Without replacement, a state also knows the classes that it has used up items of.
    pub fn item_by_item(&mut self, count: usize) -> Result<Odds> {
        type Used = SmallVec<[u32; 4]>;
        let mut layer: Layer<(Digest, Used)> =
            [((self.lens.empty_digest(), Used::new()), (UBig::ONE, 0))].into_iter().collect();
        let (mut denominator, is_whole) = (UBig::ONE, self.urn.items.is_whole());
        for taken in 0..count {
            denominator *= self.ways_at(taken);
            let negligible = if is_whole { UBig::ZERO } else { &denominator >> (self.effort.pass.bits + 16) };
            for ((digest, used), (weight, trail)) in std::mem::take(&mut layer) {
                for (index, class) in self.classes.iter().enumerate() {
                    self.pay(layer.len(), &digest, denominator.bit_len())?;
                    let weight =
                        &weight * (&class.weight - used.iter().filter(|&&other| other as usize == index).count());
                    if weight > negligible {
                        let (mut digest, mut used) = (digest.clone(), used.clone());
                        self.lens.gather(&mut digest, &class.signature, 1, false)?;
                        if taken + 1 == count {
                            used.clear();
                        } else if !self.urn.replaces {
                            used.insert(used.partition_point(|&other| (other as usize) < index), index as u32);
                        }
                        self.trails.record(&mut layer, (digest, used), weight, trail, index, 1);
                    }
                }
            }
        }
        self.listing(layer, denominator)
    }

    /// Decides how many items each class gives, which serves any view that ignores order.
    pub fn class_by_class(&mut self, count: usize, is_grouped: bool) -> Result<Odds> {
        let (total, replaces) = (&self.urn.items.denominator, self.urn.replaces);
        let size = |weight: &UBig| usize::try_from(weight).unwrap_or(usize::MAX);
        let bits = count.saturating_mul(total.bit_len());
        self.effort.room(if self.classes.len() > 1 { count } else { 1 }, bits, 1)?;
        let denominator =
            if replaces { total.pow(count) } else { binomials(size(total)).nth(count).unwrap_or_default() };
        let finest = (!self.urn.items.is_whole()).then_some(self.effort.pass.bits + 16);
        let (mut open, mut done): (Layer<(Digest, usize)>, Layer<Digest>) = Default::default();
        if count == 0 {
            done.insert(self.lens.empty_digest(), (UBig::ONE, 0));
        } else {
            open.insert((self.lens.empty_digest(), count), (UBig::ONE, 0));
        }
        let mut to_come = size(total);
        for (index, class) in self.classes.iter().enumerate() {
            let is_last = index + 1 == self.classes.len();
            to_come = to_come.saturating_sub(size(&class.weight));
            let last_powers: Vec<UBig> =
                powers(&class.weight).take(if is_last && replaces && index > 0 { count + 1 } else { 0 }).collect();
            for ((digest, left), (weight, trail)) in std::mem::take(&mut open) {
                let choices: Box<dyn Iterator<Item = (usize, UBig)>> = match (replaces, is_last) {
                    (true, true) => Box::new(
                        [(left, last_powers.get(left).cloned().unwrap_or_else(|| class.weight.pow(left)))].into_iter(),
                    ),
                    (true, false) => Box::new(
                        binomials(left).zip(powers(&class.weight)).map(|(places, each)| places * each).enumerate(),
                    ),
                    _ => Box::new(
                        binomials(size(&class.weight)).enumerate().take(left + 1).skip(left.saturating_sub(to_come)),
                    ),
                };
                for (times, ways) in choices {
                    self.pay(open.len() + done.len(), &digest, bits)?;
                    self.effort.products(1, weight.bit_len(), ways.bit_len())?;
                    let (weight, mut digest) = (&weight * ways, digest.clone());
                    if finest.is_some_and(|finest| {
                        weight.bit_len() + finest < (count - left + times) * (total.bit_len() - 1)
                    }) {
                        continue;
                    }
                    self.lens.gather(&mut digest, &class.signature, times, is_grouped)?;
                    if times == left {
                        self.trails.record(&mut done, digest, weight, trail, index, times);
                    } else {
                        self.trails.record(&mut open, (digest, left - times), weight, trail, index, times);
                    }
                }
            }
        }
        self.listing(done, denominator)
    }

    /// For equally likely classes it does not matter which a group belongs to: 23 birthdays have just 1,255 shapes.
    pub fn by_group_sizes(&mut self, count: usize, only_how_many: bool) -> Result<Odds> {
        type Sizes = SmallVec<[u32; 12]>;
        let each = &self.classes[0].weight;
        let mut shapes = Odds::certain(Sizes::new());
        for taken in 0..count {
            let mut next = Odds::over(&shapes.denominator * self.ways_at(taken));
            for (sizes, weight) in &shapes.weights {
                self.effort.products(2 + sizes.len() / 2, next.bits(), 0)?;
                self.effort.room(next.len(), next.bits(), sizes.len() as u64)?;
                let mut start = 0;
                for alike in sizes.chunk_by(|a, b| a == b) {
                    let mut grown = sizes.clone();
                    // Letting the first group take every repeat leaves one shape for each number of groups.
                    grown[if only_how_many { 0 } else { start }] += 1;
                    let left_in_each = if self.urn.replaces { each.clone() } else { each - alike[0] };
                    next.add(grown, weight * (left_in_each * alike.len()));
                    start += alike.len();
                }
                next.add(
                    sizes.iter().copied().chain([1]).collect(),
                    weight * (each * (self.classes.len() - sizes.len())),
                );
            }
            shapes = next;
        }
        let classes = self.classes;
        let items = |sizes: Sizes| {
            sizes.into_iter().zip(classes).flat_map(|(size, class)| vec![class.item.clone(); size as usize]).collect()
        };
        self.stored(shapes.weights.into_iter().map(|(sizes, weight)| (items(sizes), weight)), shapes.denominator)
    }
}
