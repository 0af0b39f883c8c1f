//! The result of `exact` where the outcomes cannot be listed. It keeps its experiment, and each figure is derived
//! from that when it is asked for.

use super::memo::Figures;
use super::{Object, Value};
use dashu_ratio::RBig;
use std::hash::{Hash, Hasher};

#[derive(Clone, Debug)]
pub struct Density {
    pub name: String,
    pub block: Value,
    /// The block and the globals that it reads, or `none` if it cannot outlive the experiment in progress.
    pub recipe: Value,
    pub memo: Figures,
}

/// What only the symbolic engine can tell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    Mean,
    Variance,
    /// Of `true`, of a value, or of passing a test.
    Chance(Option<Value>),
    Quantile(RBig),
    /// A list of the chances of being below each of these, and a list of the outcomes that have a chance of their
    /// own, each as a pair with that chance.
    Shape(Vec<RBig>),
    /// Roughly the stretch that holds all but the far tails, as a pair.
    Reach,
    /// Of a function, and not of a distribution.
    Formula,
}

impl PartialEq for Density {
    fn eq(&self, other: &Density) -> bool {
        (&self.name, &self.block, &self.recipe) == (&other.name, &other.block, &other.recipe)
    }
}

impl Eq for Density {}

impl Hash for Density {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.block.hash(hasher);
    }
}

impl From<Density> for Value {
    fn from(density: Density) -> Value {
        Object::Density(Box::new(density)).into()
    }
}

impl Value {
    pub fn as_density(&self) -> Option<&Density> {
        let Object::Density(density) = self.object()? else { return None };
        Some(density)
    }
}
