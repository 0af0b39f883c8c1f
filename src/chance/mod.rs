//! Rolls as data. Each source of chance is described once, and can then be sampled or turned into a table.
//! Never runs a program.

pub mod chain;
pub mod choices;
pub mod chooser;
mod elimination;
pub mod generator;
pub mod odds;
pub mod pattern;
pub mod pool;
mod pool_odds;
pub mod sample;
pub mod source;
mod source_odds;
pub mod sums;
