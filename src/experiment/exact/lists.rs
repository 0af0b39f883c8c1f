//! The odds of `rolls`, `flips`, `draw` and `flip_until`. Lists one sequence for each digest that the program can
//! tell apart, and gives it the weight of them all.

use super::Engine;
use super::need::{Reading, Summary, View};
use super::reading::{Digest, Lens, Signature, as_count};
use crate::chance::odds::{Effort, GUARD_BITS, Odds, Ordered, binomials, powers};
use crate::chance::pattern::{Patterns, START};
use crate::chance::source::Source;
use crate::chance::sums::power;
use crate::diagnostic::Result;
use crate::value::{Key, Kind, Object, Value, coins, sort_order};
use dashu_base::BitTest;
use dashu_int::UBig;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::hash::Hash;

/// Where the items of a random sequence come from.
pub struct Urn {
    /// Without replacement, each weight is the number of such items.
    pub items: Odds,
    pub replaces: bool,
    pub kind: Kind,
}

/// Items that no view tells apart.
struct Class {
    item: Value,
    signature: Signature,
    weight: UBig,
}

/// The items of many sequences, which share their beginnings. A sequence is the index after its last link.
#[derive(Default)]
struct Trails(Vec<Link>);

struct Link {
    before: usize,
    class: u32,
    times: u32,
}

/// For each state, its weight and one sequence that leads to it.
type Layer<K> = Ordered<K, (UBig, usize)>;

impl Trails {
    fn record<K: Hash + Eq>(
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

    fn items(&self, trail: usize, classes: &[Class]) -> Vec<Value> {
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

/// Splits off the views' common `start`, if the items after it are never looked at.
fn looked_at(reading: &Reading, count: usize) -> (Vec<View<Value>>, usize) {
    let mut views = reading.views();
    let is_bare_len = |view: &View<Value>| matches!(view.bare(), Some(Summary::Len { .. }));
    let starts: Option<Vec<usize>> =
        views.iter().filter(|view| !is_bare_len(view)).map(|view| as_count(view.start.as_ref()?)).collect();
    let longest = starts.as_ref().map_or(count, |starts| starts.iter().copied().max().unwrap_or(count).min(count));
    for view in &mut views {
        let covers_all = view.start.as_ref().and_then(as_count).is_some_and(|start| start >= longest);
        *view = if covers_all { View { start: None, ..view.clone() } } else { view.clone().of_all_items() };
    }
    (views, longest)
}

fn sequence(kind: Kind, items: Vec<Value>) -> Result<Value> {
    if kind == Kind::Coins {
        Ok(coins::from_flips(items.iter().map(|flip| *flip == coins::TAILS)))
    } else {
        Value::list(items)
    }
}

impl Engine<'_, '_> {
    /// The odds of `count` items from an urn.
    pub(super) fn sequences(&mut self, urn: &Urn, count: usize, reading: &Reading) -> Result<Odds> {
        let (views, looked_at) = looked_at(reading, count);
        let is_total_only = matches!(&views[..], [view] if view.bare() == Some(&Summary::Sum)) && looked_at == count;
        if is_total_only
            && urn.replaces
            && count > 0
            && urn.items.weights.keys().all(|item| item.kind() == Kind::Number)
        {
            // Nothing can tell the list from one that holds just its total.
            return power(&urn.items, count, &mut self.effort())?.try_map(|total| Value::list(vec![total]));
        }
        let (lens, classes, is_grouped) = self.classes(urn, views)?;
        let mut effort = self.effort();
        let mut lister =
            Lister { urn, lens: &lens, classes: &classes, len: count, trails: Trails::default(), effort: &mut effort };
        let is_ordered = lens.views.iter().any(View::is_ordered);
        let has_many_states = lens.views.iter().any(|view| match view.summary {
            Summary::Best { is_summed, .. } => is_summed,
            ref other => matches!(other, Summary::Multiset | Summary::Shape | Summary::Distinct),
        });
        let is_even = classes
            .iter()
            .all(|class| class.weight == classes[0].weight && class.signature.iter().all(Option::is_some));
        let odds = match lens.views.first().map(|view| &view.summary) {
            Some(summary @ (Summary::Shape | Summary::Distinct)) if is_grouped && is_even && !classes.is_empty() => {
                lister.by_group_sizes(looked_at, *summary == Summary::Distinct && urn.replaces)?
            }
            _ if is_ordered || urn.replaces && !has_many_states && classes.len() > 2 => {
                lister.item_by_item(looked_at)?
            }
            _ => lister.class_by_class(looked_at, is_grouped)?,
        };
        let unseen = if urn.replaces { count - looked_at } else { 0 };
        Ok(if urn.items.is_whole() {
            odds
        } else {
            odds.times(&urn.items.mass().pow(unseen), &urn.items.denominator.pow(unseen))
        })
    }

    /// Also says whether the classes are as `Lens::gather` wants them for `is_grouped`.
    fn classes(&mut self, urn: &Urn, mut views: Vec<View<Value>>) -> Result<(Lens, Vec<Class>, bool)> {
        // Every one of these sequences has the same length.
        views.retain(|view| !matches!(view.bare(), Some(Summary::Len { .. })));
        let items: Vec<Value> = urn.items.weights.keys().cloned().collect();
        let mut lens = self.lens(views, urn.kind, &items)?;
        let mut by_signature: Ordered<Signature, Class> = Ordered::default();
        for ((item, weight), signature) in urn.items.weights.iter().zip(std::mem::take(&mut lens.signatures)) {
            let class = Class { item: item.clone(), signature: signature.clone(), weight: UBig::ZERO };
            by_signature.entry(signature).or_insert(class).weight += weight;
        }
        let mut classes: Vec<Class> = by_signature.into_values().collect();
        let [view] = &lens.views[..] else { return Ok((lens, classes, false)) };
        let seen = |class: &Class| class.signature[0].clone().unwrap_or_default();
        classes.sort_by(|a, b| sort_order(&seen(a), &seen(b)));
        if matches!(view.summary, Summary::Best { is_highest: true, .. }) {
            classes.reverse();
        }
        // `$1` and `1` are two classes, but one group.
        let different: BTreeMap<Key, ()> = classes.iter().map(|class| (Key(seen(class)), ())).collect();
        let is_grouped = different.len() == classes.len();
        Ok((lens, classes, is_grouped))
    }

    pub(super) fn flip_until(&mut self, patterns: &Patterns, reading: &Reading) -> Result<Odds> {
        let views: Vec<_> = reading.views().into_iter().map(View::of_all_items).collect();
        let is_within_winner = |view: &View<Value>| match view.bare() {
            Some(Summary::Last(count)) => as_count(count).is_some_and(|count| count <= patterns.shortest()),
            _ => false,
        };
        if views.iter().all(is_within_winner) {
            return Source::Race(patterns.clone()).odds(&mut self.effort());
        }
        // Nothing can then tell the flips from a range of the same length, which takes no room.
        let is_length_only = views.iter().all(|view| view.bare() == Some(&Summary::Len { is_joined: false }));
        let faces = [coins::HEADS, coins::TAILS];
        let lens = self.lens(views, Kind::Coins, &faces)?;
        let classes = faces.map(|item| Class { item, signature: Signature::new(), weight: UBig::ONE });
        let (effort, mut trails) = (self.effort(), Trails::default());
        let precision = effort.pass.bits + GUARD_BITS;
        let (mut waiting, mut ended): (Layer<(u64, Digest)>, Layer<Digest>) = Default::default();
        waiting.insert((START, lens.empty_digest()), (UBig::ONE << precision, 0));
        while !waiting.is_empty() {
            for ((progress, digest), (weight, trail)) in std::mem::take(&mut waiting) {
                effort.meter.spend(40 + 2 * size(&digest))?;
                effort.room(waiting.len() + ended.len(), precision, size(&digest)).and(effort.room(
                    1,
                    0,
                    trails.0.len() as u64,
                ))?;
                for (class, signature) in
                    lens.signatures.iter().enumerate().filter(|_| weight.bit_len() > precision - effort.pass.bits)
                {
                    let mut digest = digest.clone();
                    lens.gather(&mut digest, signature, 1, false)?;
                    match patterns.winner(progress << 1 | class as u64) {
                        Some(_) => trails.record(&mut ended, digest, &weight >> 1, trail, class, 1),
                        None => trails.record(
                            &mut waiting,
                            (patterns.advance(progress, class == 1), digest),
                            &weight >> 1,
                            trail,
                            class,
                            1,
                        ),
                    }
                }
            }
        }
        let (mut odds, mut held) = (Odds::over(UBig::ONE << precision), 0);
        for (digest, (weight, trail)) in ended {
            let flips = match digest[0].first().and_then(as_count).filter(|_| is_length_only) {
                Some(len) => Object::Range { first: 1, len: len as u64 }.into(),
                None => sequence(Kind::Coins, trails.items(trail, &classes))?,
            };
            held += flips.size();
            effort.room(1, 0, held).and_then(|()| effort.meter.spend(8 * flips.size()))?;
            odds.add(flips, weight);
        }
        Ok(odds)
    }
}

fn size(digest: &Digest) -> u64 {
    digest.iter().map(|gathered| 3 + gathered.len() as u64).sum()
}

struct Lister<'l, 'e, 'a> {
    urn: &'l Urn,
    lens: &'l Lens,
    classes: &'l [Class],
    /// Of each sequence, which may be more than is looked at.
    len: usize,
    trails: Trails,
    effort: &'l mut Effort<'e, 'a>,
}

impl Lister<'_, '_, '_> {
    /// The number of ways to take item number `taken`, counting from 0.
    fn ways_at(&self, taken: usize) -> UBig {
        if self.urn.replaces { self.urn.items.denominator.clone() } else { &self.urn.items.denominator - taken }
    }

    fn pay(&mut self, states: usize, digest: &Digest, bits: usize) -> Result<()> {
        self.effort.meter.spend(8 + size(digest) + bits as u64 / 512)?;
        self.effort.room(states, bits, 2 * size(digest)).and(self.effort.room(1, 0, self.trails.0.len() as u64))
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
    fn item_by_item(&mut self, count: usize) -> Result<Odds> {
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
    fn class_by_class(&mut self, count: usize, is_grouped: bool) -> Result<Odds> {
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
    fn by_group_sizes(&mut self, count: usize, only_how_many: bool) -> Result<Odds> {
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
