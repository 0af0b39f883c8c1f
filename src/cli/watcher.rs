//! A thread that watches a run from outside: Ctrl-C, the timeout, memory, and the progress bar.
//! It only raises a flag, which the walkers check, so that a report can name the line that was running.

use super::arguments::Options;
use super::stopping::{Reason, Status};
use super::streams::{self};
use super::terminal::Terminal;
use crate::host::locked;
use crate::limits;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(10);
const QUIET_BEFORE_BAR: Duration = Duration::from_secs(1);
/// A script that is stuck in one operation, or waiting for input, is ended this long after it was told to stop.
const GRACE: Duration = Duration::from_secs(1);

struct Watched {
    started: Instant,
    last_output: Instant,
    told_to_stop: Option<Instant>,
    /// A session may already hold memory that the allocator has not given back.
    memory_at_start: Option<u64>,
    may_force_exit: bool,
    is_idle: bool,
    pace: Option<Progress>,
}

/// How many of a simulation's trials were done when its bar appeared, and at the latest look.
struct Progress {
    since: Instant,
    first: u64,
    latest: u64,
    total: u64,
}

pub struct Watcher {
    terminal: Arc<Terminal>,
    run: Arc<Mutex<Option<Watched>>>,
    thread: Option<Thread>,
    /// False at the prompt, where ending the process would lose the session.
    pub may_force_exit: bool,
}

impl Watcher {
    pub fn start(terminal: &Arc<Terminal>, options: &Options) -> Watcher {
        let run = Arc::new(Mutex::new(None));
        terminal.signals.catch_ctrl_c();
        let watch = Watch {
            terminal: terminal.clone(),
            options: options.clone(),
            has_bar: io::stderr().is_terminal() && !streams::is_dumb(),
        };
        let watched = run.clone();
        let thread = thread::Builder::new().spawn(move || {
            loop {
                thread::sleep(TICK);
                let is_running = locked(&watched).as_mut().map(|run| watch.tick(run)).is_some();
                if !is_running {
                    thread::park();
                }
            }
        });
        Watcher {
            terminal: terminal.clone(),
            run,
            thread: thread.ok().map(|handle| handle.thread().clone()),
            may_force_exit: true,
        }
    }

    pub fn begin(&self) {
        self.watch(self.may_force_exit, false);
    }

    /// Lets Ctrl-C end a session that is waiting on a pipe.
    pub fn wait_for_input(&self) {
        self.watch(!io::stdin().is_terminal(), true);
    }

    fn watch(&self, may_force_exit: bool, is_idle: bool) {
        let now = Instant::now();
        self.terminal.signals.reset();
        *locked(&self.run) = Some(Watched {
            started: now,
            last_output: now,
            told_to_stop: None,
            memory_at_start: None,
            may_force_exit,
            is_idle,
            pace: None,
        });
        self.thread.iter().for_each(Thread::unpark);
    }

    /// Says why the run was told to stop, if it was.
    pub fn end(&self) -> Option<Reason> {
        *locked(&self.run) = None;
        self.terminal.signals.reason()
    }
}

struct Watch {
    terminal: Arc<Terminal>,
    options: Options,
    has_bar: bool,
}

impl Watch {
    fn tick(&self, run: &mut Watched) {
        let signals = &self.terminal.signals;
        if !run.is_idle {
            self.check_limits(run);
            self.keep_screen_fresh(run);
        }
        if let Some(reason) = signals.reason().filter(|_| run.may_force_exit)
            && run.told_to_stop.get_or_insert_with(Instant::now).elapsed() > GRACE
        {
            self.terminal.screen.try_lock().iter_mut().for_each(|screen| screen.clear_bar());
            streams::to_stderr(&format!("Error: {}\n", reason.explain(&self.options).message));
            if reason == Reason::Interrupt { Status::Interrupted } else { Status::Failure }.exit();
        }
    }

    fn check_limits(&self, run: &mut Watched) {
        let signals = &self.terminal.signals;
        if self.options.timeout.is_some_and(|seconds| run.started.elapsed().as_secs_f64() > seconds) {
            signals.stop(Reason::Timeout);
        }
        let memory = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64);
        let limit = (limits::MEMORY_BYTES as f64 * self.options.budget) as u64;
        if memory > limit.max(*run.memory_at_start.get_or_insert(memory) + limit / 8) {
            signals.stop(Reason::Memory);
        }
    }

    fn keep_screen_fresh(&self, run: &mut Watched) {
        let signals = &self.terminal.signals;
        if signals.has_drawn.swap(false, Relaxed) || signals.is_asking.load(Relaxed) {
            run.last_output = Instant::now();
        }
        // The run holds this lock while it waits on a full pipe, and must still be watched.
        if let Ok(mut screen) = self.terminal.screen.try_lock() {
            // A reader at the end of a pipe should not wait for the buffer to fill. The run meets any error itself.
            let _ = screen.output.flush();
            if self.has_bar && run.last_output.elapsed() > QUIET_BEFORE_BAR {
                self.draw(
                    screen.bar.get_or_insert_with(|| ProgressBar::no_length().with_elapsed(run.started.elapsed())),
                    run,
                );
            }
        }
    }

    fn draw(&self, bar: &ProgressBar, run: &mut Watched) {
        let (done, total) = (self.terminal.signals.done.load(Relaxed), self.terminal.signals.total.load(Relaxed));
        // indicatif's own estimate starts far too low on a bar that appears midway.
        run.pace.take_if(|pace| pace.total != total || pace.latest > done);
        let pace = run.pace.get_or_insert(Progress { since: Instant::now(), first: done, latest: done, total });
        pace.latest = done;
        let seconds =
            pace.since.elapsed().as_secs_f64() * total.saturating_sub(done) as f64 / (done - pace.first) as f64;
        bar.set_message(
            Duration::try_from_secs_f64(seconds)
                .map_or(String::new(), |left| format!(", {} left", HumanDuration(left))),
        );
        let template = if done < total {
            "{wide_bar} {percent:>2}% of {human_len} trials{msg}"
        } else {
            "working for {elapsed} (Ctrl-C stops)"
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style.progress_chars(if self.options.ascii { "#-" } else { "█░" }));
        }
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }
}
