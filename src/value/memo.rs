//! Figures that a large value keeps once they are known, so that asking inside a loop costs nothing more.
//! Never changes a result, and is no part of a value's identity.

use super::{Object, Value};
use crate::diagnostic::Result;
use std::sync::OnceLock;

/// A smaller value is as quick to go through again.
pub const LEAST_SIZE: u64 = 48;

#[derive(Clone, Copy)]
pub enum Figure {
    Sum,
    Mean,
    Variance,
    SampleVariance,
    Sd,
    SampleSd,
    Min,
    Max,
    Median,
    Mode,
    /// The items of a list, or the keys of a map of weights, as a distribution.
    Distribution,
}

/// A copy starts empty, as a value is only copied in order to be changed.
#[derive(Debug, Default)]
pub struct Figures(OnceLock<Box<[OnceLock<Value>; Figure::Distribution as usize + 1]>>);

impl Clone for Figures {
    fn clone(&self) -> Figures {
        Figures::default()
    }
}

impl Figures {
    pub fn get_or(&self, figure: Figure, compute: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let slot = &self.0.get_or_init(Box::default)[figure as usize];
        match slot.get() {
            Some(known) => Ok(known.clone()),
            None => compute().map(|value| slot.get_or_init(|| value).clone()),
        }
    }
}

impl Value {
    #[inline(always)]
    pub fn remembered(&self, figure: Figure, compute: impl FnOnce() -> Result<Value>) -> Result<Value> {
        match self.object() {
            Some(Object::List(items)) if items.len() as u64 >= LEAST_SIZE => items.memo.get_or(figure, compute),
            Some(Object::Map(map)) => map.memo.get_or(figure, compute),
            Some(Object::Distribution(distribution)) => distribution.memo.get_or(figure, compute),
            _ => compute(),
        }
    }
}
