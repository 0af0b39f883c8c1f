//! `dice` is a small language for learning probability: one experiment gives a roll, a simulation or the exact odds.
//!
//! The library does no input or output of its own. A program that embeds it supplies a [`Host`]:
//!
//! ```
//! use dice_lang::{Host, Interpreter};
//! use std::sync::Mutex;
//!
//! struct Page(Mutex<String>);
//!
//! impl Host for Page {
//!     fn write(&self, text: &str) {
//!         self.0.lock().unwrap().push_str(text);
//!     }
//! }
//!
//! let page = Page(Mutex::default());
//! Interpreter::new(1).run("lesson.dice", "print(P(2d6 == 7))", &page).unwrap();
//! assert_eq!(*page.0.lock().unwrap(), "1/6\n");
//! ```

#![deny(clippy::print_stdout, clippy::print_stderr)]
// Some of `ide` and `render` serves only the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// Each module uses only those above it.
mod diagnostic;
mod graph;
mod limits;

mod course;
mod encoding;
mod examples;
mod sources;

mod syntax;

mod value;

mod host;
mod meter;

mod chance;

mod library;

mod ir;

mod lint;
mod resolve;

mod eval;

mod experiment;

mod session;

mod marking;

mod ide;

mod render;

mod interpreter;

/// For the page in `web/`. Not part of the library's interface.
#[cfg(feature = "playground")]
#[doc(hidden)]
pub mod playground;

#[cfg(feature = "cli")]
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
mod cli;

pub use ide::Problem;
pub use interpreter::{Error, Host, Interpreter, Output};

/// The `dice` command. Not part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as command_line;
