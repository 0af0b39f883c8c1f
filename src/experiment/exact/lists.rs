//! The odds of `rolls`, `flips`, `draw` and `flip_until`: sorts their items into the classes that the program can
//! tell apart, and picks the cheapest way to list them.

use super::Engine;
use super::lister::{Class, Layer, Lister, Trails, Urn, sequence, size};
use super::need::{Reading, Summary, View};
use super::reading::{Digest, Lens, Signature, as_count};
use crate::chance::odds::{GUARD_BITS, Odds, Ordered};
use crate::chance::pattern::{Patterns, START};
use crate::chance::source::Source;
use crate::chance::sums::power;
use crate::diagnostic::Result;
use crate::value::{Key, Kind, Object, Value, coins, sort_order};
use dashu_base::BitTest;
use dashu_int::UBig;
use std::collections::BTreeMap;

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
                    trails.links(),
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
