//! What an editor asks about code, as pure functions of text. Offsets are in bytes. Knows no widget or protocol.

mod entries;
mod help;
mod highlights;
mod navigation;
mod problems;
#[cfg(any(test, feature = "playground"))]
mod sliders;
#[cfg(test)]
mod tests;

pub use entries::{as_script, carries_on, definitions, is_unfinished};
pub use help::{Topic, call_at, completions, index, topic, word_at};
pub use highlights::{Class, highlights};
pub use navigation::readable_part;
pub use problems::Problem;
#[cfg(feature = "playground")]
pub use sliders::sliders;
