//! Every cap on a run, with its reason. A size is checked before it is allocated.

use crate::diagnostic::{Diagnostic, Result, error, grouped};

/// The parser recurses once for each bracket.
pub const BRACKETS: usize = 200;
/// `1+1+…` is a deep tree without any bracket, and every pass over the tree recurses.
pub const CHAIN: usize = 12_000;
pub const CALLS: usize = 10_000;
/// Comparing, printing and dropping a value all recurse.
pub const NESTING: u32 = 1_000;
/// Beyond this, one division or one `print` takes minutes.
pub const DIGITS: usize = 1_000_000;
pub const BITS: usize = 3_321_929;
/// Items in a stored sequence, dice in a roll, and different outcomes.
pub const ITEMS: usize = 10_000_000;
/// Copies share memory, so `x = [x, x]` doubles the time to compare or print `x` at no cost in space.
/// This is as many values as the memory limit would hold if nothing were shared.
pub const NESTED_VALUES: u64 = 134_000_000;
pub const TEXT_BYTES: usize = 100_000_000;
/// Unpacked. A workbook takes some forty bytes for each cell, and a small file can unpack to gigabytes.
#[cfg(feature = "xlsx")]
pub const WORKBOOK_BYTES: u64 = 250_000_000;
pub const EXACT_STATES: u64 = 5_000_000;
/// In the units of `Meter`.
pub const EXACT_WORK: u64 = 700_000_000;
/// What the tables of one `exact` may take up, leaving room under the memory limit for their copies.
pub const EXACT_TABLE_BYTES: u64 = 300 << 20;
#[cfg(feature = "cli")]
pub const MEMORY_BYTES: u64 = 2 << 30;
/// What the calls in progress may use of a thread's stack. The rest is for the deepest single expression.
pub const CALL_STACK_BYTES: usize = 96 << 20;
#[cfg(feature = "threads")]
pub const THREAD_STACK_BYTES: usize = CALL_STACK_BYTES + (64 << 20);

#[inline]
pub fn check_items(count: u64) -> Result<usize> {
    if count > ITEMS as u64 { Err(too_many_items(count)) } else { Ok(count as usize) }
}

#[cold]
fn too_many_items(count: u64) -> Diagnostic {
    let count = if count == u64::MAX { "this many".into() } else { grouped(count) };
    error(format!("{count} items are too many to store")).note(format!("the limit is {} items", grouped(ITEMS)))
}

pub fn check_nested(values: u64) -> Result<()> {
    if values > NESTED_VALUES {
        let limit = format!("the limit is {} values inside one value", grouped(NESTED_VALUES));
        return Err(error("this value would be too large").note(limit));
    }
    Ok(())
}

pub fn check_text(bytes: usize) -> Result<()> {
    if bytes > TEXT_BYTES {
        return Err(error("this text would be too long").note("the limit for a text is 100 MB"));
    }
    Ok(())
}

pub fn check_bits(bits: f64) -> Result<()> {
    if bits > BITS as f64 {
        return Err(error("this number would be too large").note(format!("the limit is {} digits", grouped(DIGITS))));
    }
    Ok(())
}
