//! Counts work, so that a budget means the same on every machine, and looks up now and then to see if the run
//! should stop. A unit is very roughly ten nanoseconds. Never reads a clock.

use crate::diagnostic::{Failure, Result, Signal, signal};
use crate::host::Frontend;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The work between two looks.
const STRETCH: i64 = 1 << 14;

pub struct Meter<'a> {
    left_in_stretch: i64,
    before_stretch: u64,
    limit: u64,
    host: &'a dyn Frontend,
    /// On a worker: the first trial known to have failed, and the first of the trials being run.
    pub race: Option<(&'a AtomicU64, u64)>,
}

impl<'a> Meter<'a> {
    pub fn new(host: &'a dyn Frontend) -> Self {
        Meter { left_in_stretch: STRETCH, before_stretch: 0, limit: u64::MAX, host, race: None }
    }

    #[inline]
    pub fn spend(&mut self, work: u64) -> Result<()> {
        self.left_in_stretch -= work.min(1 << 48) as i64;
        if self.left_in_stretch < 0 { self.look_up() } else { Ok(()) }
    }

    pub fn spent(&self) -> u64 {
        self.before_stretch.saturating_add((STRETCH - self.left_in_stretch) as u64)
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Allows at most `work` more, within any limit already set. Returns the limit to `restore` afterwards.
    pub fn allow(&mut self, work: u64) -> Result<u64> {
        // A fresh stretch makes the point of failure independent of what this thread did before. It must start with a
        // look, or code that calls this often would never be stopped.
        self.look_up()?;
        let limit = self.limit.min(self.before_stretch.saturating_add(work));
        Ok(std::mem::replace(&mut self.limit, limit))
    }

    pub fn restore(&mut self, limit: u64) {
        self.limit = limit;
    }

    #[cold]
    pub fn look_up(&mut self) -> Result<()> {
        (self.before_stretch, self.left_in_stretch) = (self.spent(), STRETCH);
        self.host.check_in()?;
        match self.race {
            Some((first_failure, own)) if first_failure.load(Relaxed) < own => Err(signal(Signal::Abandoned)),
            _ if self.before_stretch > self.limit => Err(Failure::OverBudget.into()),
            _ => Ok(()),
        }
    }
}

#[test]
fn a_limit_holds_however_often_a_part_of_it_is_allowed() {
    let mut meter = Meter::new(&crate::host::Silent);
    meter.allow(50_000).unwrap();
    let mut small_job = || meter.allow(1_000).and_then(|outer| meter.spend(100).map(|()| meter.restore(outer)));
    assert_eq!((0..1_000).position(|_| small_job().is_err()), Some(501));
}
