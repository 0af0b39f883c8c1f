//! Why a run is told to stop, and how the process then ends.

use super::arguments::Options;
use crate::diagnostic::{Diagnostic, Failure, error};
use crate::limits;
use signal_hook::consts::SIGINT;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The exit status. Clap exits with 2 by itself, for a wrong command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    Failure = 1,
    Interrupted = 130,
}

impl Status {
    /// A shell stops its loop only for a command that the signal itself has killed.
    pub fn exit(self) -> ! {
        if self == Status::Interrupted && cfg!(unix) {
            let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
        }
        std::process::exit(self as i32)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    Interrupt = 1,
    Timeout,
    Memory,
}

impl Reason {
    pub fn explain(self, options: &Options) -> Diagnostic {
        let stop = match self {
            Reason::Interrupt => error("stopped by Ctrl-C"),
            Reason::Timeout => error(format!("the timeout of {} s has passed", options.timeout.unwrap_or_default()))
                .hint("check that every loop can end, or allow more time with `--timeout`"),
            Reason::Memory => error("this run needs too much memory")
                .hint("keep fewer values at once, or allow more with `--budget 2`")
                .note(format!("the limit is {} GiB", options.budget * (limits::MEMORY_BYTES >> 30) as f64)),
        };
        stop.because(Failure::Stopped).label("this was running")
    }
}

/// What the watcher and the run tell each other.
#[derive(Default)]
pub struct Signals {
    reason: Arc<AtomicUsize>,
    pub done: AtomicU64,
    pub total: AtomicU64,
    pub has_simulated: AtomicBool,
    pub has_drawn: AtomicBool,
    pub is_asking: AtomicBool,
}

impl Signals {
    pub fn catch_ctrl_c(&self) {
        // Without a handler Ctrl-C still ends the process, which is the next best thing.
        let _ = signal_hook::flag::register_usize(SIGINT, self.reason.clone(), Reason::Interrupt as usize);
    }

    pub fn reset(&self) {
        self.total.store(0, Relaxed);
        self.reason.store(0, Relaxed);
    }

    pub fn stop(&self, reason: Reason) {
        let _ = self.reason.compare_exchange(0, reason as usize, Relaxed, Relaxed);
    }

    pub fn reason(&self) -> Option<Reason> {
        [None, Some(Reason::Interrupt), Some(Reason::Timeout), Some(Reason::Memory)][self.reason.load(Relaxed)]
    }
}
