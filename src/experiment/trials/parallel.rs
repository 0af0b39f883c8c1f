//! Shares stints of trials among threads. Output and the first error still follow the order of the trials.

use super::Simulation;
use crate::diagnostic::{Diagnostic, Result};
use crate::eval::Walker;
use crate::experiment::tally::Tally;
use crate::host::{Event, Frontend, locked};
use crate::limits;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// Runs the trials from `first` on. `None` if this is already a worker, or there are no more threads to be had.
pub fn run(simulation: Simulation, walker: &Walker, first: u64, stint: u64) -> Option<Result<Tally>> {
    let pool = walker.held_output.is_none().then(|| pool(walker.world.settings.threads)).flatten()?;
    let (next, first_failure) = (AtomicU64::new(first), AtomicU64::new(u64::MAX));
    let queue = Mutex::new(Queue { released: first, waiting: BTreeMap::new(), failure: None });
    let (world, globals, depth) = (walker.world, &walker.globals, walker.depth);
    let tallies = pool.broadcast(|_| {
        let (mut walker, mut tally) = (Walker::for_worker(world, globals, depth), Tally::default());
        let (block, mut batcher) = (simulation.block.unshared_if_small(), simulation.batcher());
        let simulation = Simulation { block: &block, ..simulation };
        loop {
            let start = next.fetch_add(stint, Relaxed);
            if start >= simulation.runs.min(first_failure.load(Relaxed)) {
                return tally;
            }
            let trials = start..simulation.runs.min(start + stint);
            walker.meter.race = Some((&first_failure, start));
            let result = simulation.run_some(&mut walker, &mut batcher, trials.clone(), &mut tally);
            if result.is_err() {
                first_failure.fetch_min(start, Relaxed);
            }
            let output = walker.held_output.replace(Vec::new()).unwrap_or_default();
            let mut queue = locked(&queue);
            queue.hand_in(Stint { trials, output, result }, world.host);
            simulation.report_progress(&walker, queue.released);
            if queue.failure.is_some() {
                first_failure.store(0, Relaxed);
            }
        }
    });
    let failure = queue.into_inner().unwrap_or_else(PoisonError::into_inner).failure;
    Some(failure.map_or(Ok(()), Err).and_then(|()| {
        tallies.into_iter().try_fold(Tally::default(), |total, mut tally| tally.absorb(total).map(|()| tally))
    }))
}

struct Stint {
    trials: Range<u64>,
    output: Vec<Event>,
    result: Result<()>,
}

struct Queue {
    /// The output of the trials before this one has been passed on.
    released: u64,
    waiting: BTreeMap<u64, Stint>,
    failure: Option<Diagnostic>,
}

impl Queue {
    fn hand_in(&mut self, stint: Stint, host: &dyn Frontend) {
        self.waiting.insert(stint.trials.start, stint);
        while self.failure.is_none()
            && let Some(Stint { trials, output, result }) = self.waiting.remove(&self.released)
        {
            self.failure = output.into_iter().try_for_each(|event| host.emit(event)).and(result).err();
            self.released = trials.end;
        }
    }
}

/// Kept between experiments, since starting threads costs as much as thousands of trials.
fn pool(threads: Option<usize>) -> Option<Arc<ThreadPool>> {
    type Cached = (Option<usize>, Option<Arc<ThreadPool>>);
    static LAST: Mutex<Option<Cached>> = Mutex::new(None);
    let mut last = locked(&LAST);
    if last.as_ref().is_none_or(|(asked, _)| *asked != threads) {
        let wanted = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let build =
            |count| ThreadPoolBuilder::new().num_threads(count).stack_size(limits::THREAD_STACK_BYTES).build().ok();
        // Under a cap on address space, fewer stacks may still fit.
        let counts = std::iter::successors(Some(wanted), |count| Some(count / 4)).take_while(|&count| count > 1);
        *last = Some((threads, counts.into_iter().find_map(build).map(Arc::new)));
    }
    last.as_ref().and_then(|(_, pool)| pool.clone())
}
