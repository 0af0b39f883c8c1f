//! Tests of the product from outside. One crate, so that it links once.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests read and write files")]

mod commands;
mod densities;
mod docs;
mod examples;
mod files;
mod limits;
mod lsp;
mod output;
#[cfg(unix)]
mod prompt;
mod reports;
mod robustness;
mod samplers;
mod support;
mod tables;
mod uses;
mod worksheets;
