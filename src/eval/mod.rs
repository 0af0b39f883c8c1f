//! The tree walker, which defines what a program means. Every other engine must agree with it.

mod calls;
mod checks;
mod context;
mod expressions;
mod memo;
mod shortcuts;
mod statements;
mod terms;
mod working;

pub use memo::Memo;
pub use terms::Leaving;

use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::host::{Check, Event, Frontend, Score};
use crate::ir::tree::{Expr, Function, FunctionId, Op, Program};
use crate::library::nearness::Simulated;
use crate::meter::Meter;
use crate::sources::Sources;
use crate::syntax::ast::Form;
use crate::value::Value;
use rustc_hash::FxHashMap;

/// Runs an experiment's block. The engines are built on the walker, so the walker is told how to reach them.
pub type Experiments = fn(&mut Walker, Form, &Value, Option<&Value>) -> Result<Value>;

#[derive(Clone, Debug)]
pub struct Settings {
    pub seed: u64,
    /// `None` for every core.
    pub threads: Option<usize>,
    pub budget: f64,
    /// Whether `exact` tells the front end of its plans, and the names of the strategies that it must not use.
    pub explains: bool,
    pub without: Vec<String>,
    pub arguments: Vec<String>,
    /// Whether a shown dice expression comes with its dice.
    pub shows_dice: bool,
    /// What the calls in progress may use of the stack.
    pub stack_bytes: usize,
}

impl Settings {
    pub fn with_seed(seed: u64) -> Settings {
        Settings {
            seed,
            threads: None,
            budget: 1.0,
            explains: false,
            without: Vec::new(),
            arguments: Vec::new(),
            shows_dice: false,
            stack_bytes: crate::limits::CALL_STACK_BYTES,
        }
    }
}

/// What stays the same throughout a run, on every thread.
pub struct World<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub host: &'a dyn Frontend,
    pub settings: &'a Settings,
    pub experiments: Experiments,
}

#[derive(Clone, Debug, Default)]
pub enum Binding {
    /// Its `let` has not run yet.
    #[default]
    Unset,
    Value(Value),
    Die(FunctionId),
}

/// The innermost experiment.
#[derive(Clone, Copy, PartialEq)]
pub enum Inside {
    Nothing,
    Trials,
    Exact,
}

/// Evaluation is being cut short, and `Walker::jump` says why. Having no size, it lets a `Flow<Value>` be
/// returned in two registers.
pub struct Unwind;
pub type Flow<T> = std::result::Result<T, Unwind>;

#[derive(Default)]
enum Jump {
    #[default]
    Break,
    Continue,
    Return(Value),
    Error(Diagnostic),
}

/// What a built-in says that only its call can place.
enum Remark {
    Warning(Diagnostic),
    Check(Check),
}

pub struct Walker<'a> {
    pub world: &'a World<'a>,
    functions: &'a [Function],
    pub globals: Vec<Binding>,
    constants: Vec<Value>,
    /// The slots of every call in progress; those of the innermost start at `base`.
    stack: Vec<Value>,
    base: usize,
    pub depth: usize,
    /// An address near the start of this thread's stack.
    stack_origin: usize,
    stack_bytes: usize,
    jump: Jump,
    pub chooser: Chooser,
    pub meter: Meter<'a>,
    pub inside: Inside,
    /// On a worker, the output that must wait for that of earlier trials.
    pub held_output: Option<Vec<Event>>,
    /// What the built-in in progress has said, and where warnings have been given already.
    remarks: Vec<Remark>,
    warned: Vec<Span>,
    pub score: Score,
    /// The outermost simulations so far, oldest first.
    pub simulations: Vec<Simulated>,
    pub solved: Memo,
    /// How often each block has been solved, and whether a second opinion is being taken, which must say nothing.
    pub times_asked: FxHashMap<Option<FunctionId>, u64>,
    pub is_muted: bool,
}

impl<'a> Walker<'a> {
    pub fn new(world: &'a World<'a>, mut globals: Vec<Binding>, chooser: Chooser) -> Self {
        globals.resize(world.program.globals.len(), Binding::Unset);
        Walker {
            world,
            functions: &world.program.functions,
            globals,
            constants: world.program.constants.clone(),
            stack: Vec::new(),
            base: 0,
            depth: 0,
            stack_origin: stack_address(),
            stack_bytes: world.settings.stack_bytes,
            jump: Jump::Break,
            chooser,
            meter: Meter::new(world.host),
            inside: Inside::Nothing,
            held_output: None,
            remarks: Vec::new(),
            score: Score::default(),
            simulations: Vec::new(),
            warned: Vec::new(),
            solved: Memo::default(),
            times_asked: FxHashMap::default(),
            is_muted: false,
        }
    }

    /// A walker for another thread. Two threads that clone one `Arc` can be slower than one thread, so it gets
    /// copies of its own, except of values too large to be worth copying.
    #[cfg(feature = "threads")]
    pub fn for_worker(world: &'a World<'a>, globals: &[Binding], depth: usize) -> Self {
        let mut walker = Walker::new(world, globals.to_vec(), Chooser::seeded(0));
        let globals = walker
            .globals
            .iter_mut()
            .filter_map(|global| if let Binding::Value(value) = global { Some(value) } else { None });
        globals.chain(&mut walker.constants).for_each(|value| *value = value.unshared_if_small());
        Walker { depth, inside: Inside::Trials, held_output: Some(Vec::new()), ..walker }
    }

    /// Evaluates an expression with `slots` as the frame, and leaves them as it changed them.
    pub fn eval_in(&mut self, slots: &mut [Value], expr: &Expr) -> Result<Value> {
        self.with_slots(slots, |walker| walker.body(expr))
    }

    pub fn test_in(&mut self, slots: &mut [Value], condition: &Expr) -> Result<bool> {
        self.with_slots(slots, |walker| walker.test(condition).map_err(|Unwind| walker.take_error()))
    }

    #[inline]
    fn with_slots<T>(&mut self, slots: &mut [Value], inside: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.stack.len();
        self.stack.extend(slots.iter_mut().map(std::mem::take));
        let outer_base = std::mem::replace(&mut self.base, start);
        let result = inside(self);
        self.base = outer_base;
        slots.iter_mut().zip(self.stack.drain(start..)).for_each(|(slot, value)| *slot = value);
        result
    }

    /// Evaluates the whole of a function, out of which only an error can jump.
    pub fn body(&mut self, body: &Expr) -> Result<Value> {
        self.quick_body(body).map_err(|Unwind| self.take_error())
    }

    /// `body` for hot loops, as a `Result` goes through memory. `take_error` says why it failed.
    #[inline(always)]
    pub fn quick_body(&mut self, body: &Expr) -> Flow<Value> {
        let value = match &body.op {
            Op::Block => self.block_in_line(body),
            Op::Compare(_) | Op::And => self.loop_test(body).map(Value::from),
            Op::Builtin(builtin) => self.builtin_node(builtin, body),
            _ => self.eval(body),
        };
        value.or_else(|Unwind| self.catch_return())
    }

    fn catch_return(&mut self) -> Flow<Value> {
        if let Jump::Return(value) = &mut self.jump { Ok(std::mem::take(value)) } else { Err(Unwind) }
    }

    pub fn take_error(&mut self) -> Diagnostic {
        let Jump::Error(error) = std::mem::take(&mut self.jump) else {
            unreachable!("the resolver keeps other jumps inside")
        };
        error
    }

    /// Turns an error that has no place yet into a jump.
    #[inline(always)]
    fn raise<T>(&mut self, result: Result<T>) -> Flow<T> {
        result.map_err(|error| {
            self.jump = Jump::Error(error);
            Unwind
        })
    }

    #[cold]
    fn fail(&mut self, error: Diagnostic, span: Span) -> Unwind {
        self.jump = Jump::Error(error.at(span));
        Unwind
    }

    #[inline(always)]
    fn check<T>(&mut self, result: Result<T>, span: Span) -> Flow<T> {
        result.map_err(|error| self.fail(error, span))
    }

    #[inline(always)]
    fn spend(&mut self, work: u64, span: Span) -> Flow<()> {
        let result = self.meter.spend(work);
        self.check(result, span)
    }
}

#[inline(always)]
fn stack_address() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}
