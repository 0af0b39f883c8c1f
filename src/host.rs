//! The line between the language and the world. The core says what to show; a front end says how.

use crate::diagnostic::{Diagnostic, Result, Span, clipped, error};
use crate::sources::Sources;
use crate::value::Value;
use crate::value::table::Table;
use dashu_ratio::RBig;
use std::collections::BTreeSet;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub trait Frontend: Sync {
    fn emit(&self, event: Event) -> Result<()>;
    /// A doubt that arose during the run, or an error after which it goes on. Each thread may send it once.
    fn warn(&self, _warning: &Diagnostic, _sources: &Sources) {}
    /// What `exact` is doing, if the settings ask for that.
    fn explain(&self, _text: &str) {}
    /// Without it, `print` does nothing, and so is allowed even where the exact odds are worked out.
    fn wants_output(&self) -> bool {
        true
    }
    /// A statement at the top level is about to be run or skipped.
    fn begin_statement(&self, _statement: Span) {}
    /// One line, without its end.
    fn input(&self, prompt: &str) -> Result<String>;
    fn read_file(&self, path: &str) -> Result<Vec<u8>>;
    /// Fails once the run should stop. Every thread asks, many times a second.
    fn check_in(&self) -> Result<()>;
    /// How far the outermost `trials` has come.
    fn progress(&self, _done: u64, _total: u64) {}
    /// Offers the distribution of its trials so far, while they run on one thread. It is made only if asked for.
    fn estimate(&self, _so_far: &dyn Fn() -> Option<Value>) {}
}

#[cfg(test)]
pub struct Silent;

#[cfg(test)]
impl Frontend for Silent {
    fn emit(&self, _: Event) -> Result<()> {
        Ok(())
    }
    fn input(&self, _: &str) -> Result<String> {
        Err(error("nothing is typed"))
    }
    fn read_file(&self, _: &str) -> Result<Vec<u8>> {
        Err(error("no file is read"))
    }
    fn check_in(&self) -> Result<()> {
        Ok(())
    }
}

/// The warnings that a front end has given, as a loop or several threads may find one many times.
#[derive(Default)]
pub struct Warned(Mutex<BTreeSet<(Option<Span>, String)>>);

impl Warned {
    pub fn is_new(&self, warning: &Diagnostic) -> bool {
        locked(&self.0).insert((warning.span, warning.message.clone()))
    }

    /// For when spans start again from 0.
    #[cfg(feature = "cli")]
    pub fn forget(&self) {
        locked(&self.0).clear();
    }
}

pub fn no_input() -> Diagnostic {
    error("`input` has nothing more to read").hint("type a line, or give the script one on its standard input")
}

pub fn unreadable(path: &str, cause: &io::Error) -> Diagnostic {
    let (cause, hint) = match cause.kind() {
        io::ErrorKind::NotFound => {
            ("there is no such file".into(), Some("check the spelling; a path starts from the folder that you are in"))
        }
        io::ErrorKind::IsADirectory => ("it is a folder".into(), Some("name a file inside it")),
        _ => (cause.kind().to_string(), None),
    };
    error(format!("cannot read \"{}\": {cause}", clipped(path, 200))).maybe_hint(hint)
}

pub enum Event {
    /// A line from `print`.
    Text(String),
    Value(Value),
    /// A value, and the dice that made it.
    Roll {
        working: String,
        value: Value,
    },
    /// Distributions to go side by side.
    Table(Vec<Value>),
    Chart(Box<Chart>),
    /// A table with every row: no bins, no folded tails, and nothing left out.
    Whole(Box<Event>),
    Tree(Box<Tree>),
    Check(Check),
    /// Ends an entry that had checks or gaps.
    Score(Score),
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Verdict {
    Right,
    Wrong,
    /// A check that waits for a `...`.
    #[default]
    ToDo,
    /// Another statement that does.
    Skipped,
}

#[derive(Default)]
pub struct Check {
    pub verdict: Verdict,
    pub label: String,
    /// What the student's value was, or why there is none.
    pub note: Option<String>,
    pub hint: Option<String>,
    pub span: Span,
}

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub right: u64,
    pub wrong: u64,
    pub to_do: u64,
    pub skipped: u64,
}

impl Score {
    pub fn add(&mut self, verdict: Verdict) {
        *[&mut self.right, &mut self.wrong, &mut self.to_do, &mut self.skipped][verdict as usize] += 1;
    }

    pub fn checks(&self) -> u64 {
        self.right + self.wrong + self.to_do
    }

    pub fn is_empty(&self) -> bool {
        self.checks() + self.skipped == 0
    }
}

impl Event {
    /// What it shows, and whether that is to be shown whole.
    pub fn unwrapped(&self) -> (&Event, bool) {
        if let Event::Whole(inner) = self { (inner, true) } else { (self, false) }
    }

    pub fn distributions(&self) -> &[Value] {
        match self.unwrapped().0 {
            Event::Table(values) => values,
            Event::Chart(chart) if let ChartKind::Distributions(values) = &chart.kind => values,
            Event::Tree(tree) => tree.result.as_slice(),
            _ => &[],
        }
    }

    /// The table of data that it shows.
    pub fn rows(&self) -> Option<&Table> {
        if let Event::Value(value) = self.unwrapped().0 { value.as_table() } else { None }
    }
}

pub struct Chart {
    pub kind: ChartKind,
    pub series: Vec<Series>,
    /// The names of the positions 0, 1, 2 and so on, for bars and boxes.
    pub categories: Vec<String>,
    /// Whether the heights are shares of 1.
    pub has_shares: bool,
    pub title: Option<String>,
    pub x: Option<String>,
    pub y: Option<String>,
    pub note: Option<String>,
}

impl Chart {
    pub fn new(kind: ChartKind) -> Chart {
        let (series, categories, title, x, y, note) = Default::default();
        Chart { kind, series, categories, has_shares: false, title, x, y, note }
    }
}

pub enum ChartKind {
    /// Its series are only the upright lines beside them.
    Distributions(Vec<Value>),
    Line,
    Scatter,
    Bars,
    Histogram {
        width: f64,
    },
    Boxes,
}

pub struct Series {
    pub name: String,
    pub mark: Mark,
    pub points: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Bar,
    /// Through its points, which are marked if they are few.
    Line,
    Curve,
    Dot,
    /// Straight lines to compare the rest with. An upright one has a single point.
    Level,
    Upright,
    /// Five points: the least, the quartiles and the greatest.
    Box,
}

pub struct Tree {
    pub title: String,
    pub root: Node,
    /// The probability of the branches that were cut.
    pub hidden: RBig,
    /// The probability of the drawn branches that `given` rejects.
    pub rejected: RBig,
    /// The distribution of the result, if it is known.
    pub result: Option<Value>,
}

pub struct Node {
    /// What was rolled to get here, such as `car = 2`. Empty at the root.
    pub label: String,
    /// The chance of this branch from its parent, and from the root.
    pub chance: RBig,
    pub probability: RBig,
    pub ending: Ending,
}

impl Node {
    /// From top to bottom.
    pub fn leaves(&self) -> Vec<&Node> {
        if self.branches().is_empty() { vec![self] } else { self.branches().iter().flat_map(Node::leaves).collect() }
    }

    pub fn branches(&self) -> &[Node] {
        if let Ending::Branches(branches) = &self.ending { branches } else { &[] }
    }
}

pub enum Ending {
    Branches(Vec<Node>),
    Value(Value),
    Rejected,
    Cut,
}

/// A thread that panicked has ended the run, so what it left half done does not matter.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
