//! Merges the results of a roll that go on alike, from the ends backwards.
//!
//! Two cards, both aces: after any ace the second draw parts into aces (3/51, true) and the rest (48/51, false). The
//! three aces differ each time, but no card is on one side here and on the other there, so the four merge. For
//! `a == b` the 2 is on both sides, no label would be true of both, and the first rolls stay apart.

use super::ways::{Next, Way};
use crate::diagnostic::Result;
use crate::meter::Meter;
use crate::value::Value;
use dashu_ratio::RBig;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

pub enum Shape {
    /// No way from here was followed to its end.
    Unknown,
    End(Option<Value>),
    /// The branches stand in the order of their `form`.
    Roll(String, Vec<Branch>),
}

pub struct Branch {
    pub results: FxHashSet<Value>,
    /// Whether it also stands for the far results of a roll that has too many to list.
    pub has_unlisted: bool,
    pub chance: RBig,
    pub shape: Shape,
    /// Where its first result stands among those of the roll.
    pub place: usize,
    /// A hash of the shape, without any results.
    form: u64,
}

/// Unless the ways `are_level`, two may look alike only by what was left unknown, so that only ends merge.
pub fn merged(ways: &[Way], way: usize, are_level: bool, meter: &mut Meter) -> Result<Shape> {
    let (name, results) = match &ways[way].next {
        Next::Unknown => return Ok(Shape::Unknown),
        Next::End(value) => return Ok(Shape::End(value.clone())),
        Next::Roll(name, results) => (name, results.clone()),
    };
    let (mut branches, mut by_form) = (Vec::<Branch>::new(), FxHashMap::<u64, Vec<usize>>::default());
    for (place, result) in results.enumerate() {
        let (Way { result, chance, .. }, shape) = (&ways[result], merged(ways, result, are_level, meter)?);
        let form = shape.form();
        let similar = by_form.entry(form).or_default();
        meter.spend(10 + similar.len() as u64 * shape.size())?;
        let may_merge = are_level || !matches!(shape, Shape::Roll(..));
        match similar.iter().find(|&&other| may_merge && branches[other].shape.goes_on_like(&shape)) {
            Some(&other) => {
                branches[other].chance += chance;
                branches[other].results.extend(result.clone());
                branches[other].has_unlisted |= result.is_none();
                branches[other].shape.take_in(shape);
            }
            None => {
                similar.push(branches.len());
                branches.push(Branch {
                    results: result.iter().cloned().collect(),
                    has_unlisted: result.is_none(),
                    chance: chance.clone(),
                    shape,
                    place,
                    form,
                });
            }
        }
    }
    branches.sort_by_key(|branch| branch.form);
    // A last roll that changes nothing is left out.
    Ok(match &mut branches[..] {
        [Branch { shape: shape @ (Shape::End(_) | Shape::Unknown), .. }] => std::mem::replace(shape, Shape::Unknown),
        _ => Shape::Roll(name.clone(), branches),
    })
}

impl Shape {
    fn form(&self) -> u64 {
        match self {
            Shape::Unknown => 0,
            Shape::End(value) => FxBuildHasher.hash_one((1, value)),
            Shape::Roll(name, branches) => {
                FxBuildHasher.hash_one((name, Vec::from_iter(branches.iter().map(|it| (it.form, &it.chance)))))
            }
        }
    }

    fn size(&self) -> u64 {
        let Shape::Roll(_, branches) = self else { return 1 };
        branches.iter().map(|branch| branch.results.len() as u64 / 8 + branch.shape.size()).sum()
    }

    fn goes_on_like(&self, other: &Shape) -> bool {
        match (self, other) {
            (Shape::Unknown, Shape::Unknown) => true,
            (Shape::End(own), Shape::End(other)) => own == other,
            (Shape::Roll(name, own), Shape::Roll(other_name, others)) => {
                let is_elsewhere = |result: &Value, here: &Branch| {
                    !here.results.contains(result) && own.iter().any(|it| it.results.contains(result))
                };
                let are_alike = |(a, b): (&Branch, &Branch)| {
                    a.chance == b.chance
                        && !b.results.iter().any(|result| is_elsewhere(result, a))
                        && a.shape.goes_on_like(&b.shape)
                };
                name == other_name && own.len() == others.len() && own.iter().zip(others).all(are_alike)
            }
            _ => false,
        }
    }

    /// `other` goes on like it.
    fn take_in(&mut self, other: Shape) {
        if let (Shape::Roll(_, own), Shape::Roll(_, others)) = (self, other) {
            for (own, other) in own.iter_mut().zip(others) {
                own.results.extend(other.results);
                own.has_unlisted |= other.has_unlisted;
                own.shape.take_in(other.shape);
            }
        }
    }
}
