//! Any text gives a result or a report, within a budget of work.

#![no_main]

use dice_lang::{Host, Interpreter};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The interpreter checks in after each stretch of counted work.
struct Impatient(AtomicU32);

impl Host for Impatient {
    fn write(&self, _: &str) {}

    fn should_stop(&self) -> bool {
        self.0.fetch_add(1, Relaxed) >= 2
    }
}

libfuzzer_sys::fuzz_target!(|script: &str| {
    if let Err(report) = Interpreter::new(1).run("fuzz", script, &Impatient(AtomicU32::new(0))) {
        assert!(report.to_string().starts_with("Error: "));
    }
});
