//! What a cell holds in place of a value that the script cannot have, or that a pass cannot tell.

use crate::diagnostic::{Diagnostic, Span};
use crate::ir::tree::FunctionId;

/// Why a pass could not tell a value, though the script is not at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Doubt {
    /// An endless number was not known well enough. It may be the counter at this position of a loop's state.
    Residual(Need, Option<usize>),
    /// The faces of this urn are more than labels.
    Labels(u32),
    /// A fold met items about which only the built-in itself can judge.
    Kinds,
    /// The search here may fail on some item, so the order of the items matters.
    Order(Span),
    /// What is added to the calls of this function cannot be added up beforehand.
    Owing(FunctionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// Its values must be listed so much further.
    Horizon(u64),
    Modulus(u64),
    /// Its distance from the counter at this position.
    Gap(usize),
    Everything,
}

#[derive(Clone, Debug)]
pub enum Fault {
    Mistake(Diagnostic),
    Doubt(Doubt),
}
