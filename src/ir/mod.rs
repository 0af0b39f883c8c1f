//! The program once its names are settled: a tree for the walker, and what can be known of it before the run.
//! Never runs anything.

pub mod effects;
mod gaps;
pub mod liveness;
pub mod moves;
pub mod shortcut;
#[cfg(test)]
mod tests;
pub mod tree;
pub mod types;
