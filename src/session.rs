//! Checks and runs one entry after another, keeping the globals. An entry that fails leaves no trace.

mod key;
mod statements;

pub use key::Asked;
pub use statements::OnError;

use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::eval::{Binding, Settings, Walker, World};
use crate::host::{Frontend, Score};
use crate::ir::tree::{Effects, FunctionId, Global, GlobalId, LAST_RESULT, Op, Program};
use crate::library::Nature;
use crate::library::nearness::Simulated;
use crate::sources::{SourceFile, Sources};
use crate::syntax::lexer;
use crate::syntax::token::Token;
use crate::value::Value;
use crate::{experiment, resolve, syntax};

/// Every method needs a stack as large as `on_large_stack` gives.
pub struct Session {
    pub settings: Settings,
    pub sources: Sources,
    program: Program,
    globals: Vec<Binding>,
    chooser: Chooser,
    simulations: Vec<Simulated>,
    /// Of the latest entry.
    pub score: Score,
}

/// An entry without errors, which has been added to the program but has not run.
pub struct Checked {
    pub warnings: Vec<Diagnostic>,
    main: FunctionId,
    /// The gap that each statement waits for.
    plan: Vec<Option<Span>>,
    before: Rollback,
}

struct Rollback {
    functions: usize,
    constants: usize,
    globals: usize,
    unknown_call: Effects,
    /// An entry can change only the globals that it names, so the rest are not copied.
    named: Vec<(GlobalId, Global)>,
}

impl Rollback {
    fn new(program: &Program, entry: &SourceFile) -> Rollback {
        let lexed = lexer::lex(&entry.text, entry.base);
        let names = lexed.tokens.iter().zip(lexed.spans).filter(|(token, _)| **token == Token::Name);
        let named = names.filter_map(|(_, span)| program.global_names.get(entry.slice(span)).copied());
        let named = std::collections::BTreeSet::from_iter(named.chain([LAST_RESULT]));
        Rollback {
            functions: program.functions.len(),
            constants: program.constants.len(),
            globals: program.globals.len(),
            unknown_call: program.unknown_call,
            named: named.into_iter().map(|id| (id, program.globals[id].clone())).collect(),
        }
    }
}

impl Session {
    pub fn new(settings: Settings) -> Session {
        let chooser = Chooser::seeded(settings.seed);
        let (sources, program, globals, simulations, score) = Default::default();
        Session { settings, sources, program, globals, chooser, simulations, score }
    }

    pub fn reseed(&mut self, seed: u64) {
        (self.settings.seed, self.chooser) = (seed, Chooser::seeded(seed));
    }

    /// The rolls carry on from where they were.
    pub fn forget_everything(&mut self) {
        (self.sources, self.program, self.globals) = Default::default();
    }

    /// Fails with every error, in the order of the text.
    pub fn check(&mut self, name: &str, text: &str) -> Result<Checked, Vec<Diagnostic>> {
        let source = self.sources.add(name, text).map_err(|failure| vec![failure])?;
        let before = Rollback::new(&self.program, source);
        let (statements, mut found) = syntax::parse(source);
        let entry = resolve::resolve(&statements, source, &mut self.program);
        found.extend(entry.diagnostics);
        found.sort_by_key(|diagnostic| diagnostic.span.map(|span| span.start));
        // A warning about code that has errors is as likely as not a consequence of them.
        let (mut warnings, mut errors): (Vec<_>, Vec<_>) = found.into_iter().partition(Diagnostic::is_warning);
        if errors.is_empty() {
            let plan = self.program.plan_gaps(entry.main);
            // So is one about code that is not finished.
            let statements = self.program.functions[entry.main].body.args.iter().zip(&plan);
            let unfinished: Vec<Span> =
                statements.filter_map(|(statement, gap)| gap.map(|_| statement.whole_span())).collect();
            warnings.retain(|it| it.span.is_none_or(|span| !unfinished.iter().any(|whole| whole.contains(span))));
            warnings.truncate(lexer::MOST_ERRORS);
            return Ok(Checked { warnings, main: entry.main, plan, before });
        }
        self.forget_since(before);
        errors.truncate(lexer::MOST_ERRORS);
        Err(errors)
    }

    pub fn run(&mut self, entry: Checked, times: u64, host: &dyn Frontend) -> Result<()> {
        self.run_with(entry, times, host, OnError::Stop)
    }

    pub fn run_with(&mut self, entry: Checked, times: u64, host: &dyn Frontend, on_error: OnError) -> Result<()> {
        let (program, sources, settings) = (&self.program, &self.sources, &self.settings);
        let world = World { program, sources, host, settings, experiments: experiment::run };
        let held = |(id, _): &(GlobalId, Global)| Some((*id, self.globals.get(*id)?.clone()));
        let (bound, held) = (self.globals.len(), Vec::from_iter(entry.before.named.iter().filter_map(held)));
        let chooser = std::mem::replace(&mut self.chooser, Chooser::seeded(0));
        let mut walker = Walker::new(&world, std::mem::take(&mut self.globals), chooser);
        walker.simulations = std::mem::take(&mut self.simulations);
        let result = (0..times).try_for_each(|_| {
            walker.score = Score::default();
            walker.in_frame(&Value::Function(entry.main as u64), |walker, body| {
                statements::run(walker, &body.args, &entry.plan, on_error)
            })
        });
        (self.globals, self.chooser) = (walker.globals, walker.chooser);
        (self.simulations, self.score) = (walker.simulations, walker.score);
        if result.is_err() {
            self.globals.truncate(bound);
            held.into_iter().for_each(|(id, binding)| self.globals[id] = binding);
            self.forget_since(entry.before);
        }
        result
    }

    /// Takes back an entry that will not be run, and gives its warnings.
    pub fn discard(&mut self, entry: Checked) -> Vec<Diagnostic> {
        self.forget_since(entry.before);
        entry.warnings
    }

    fn forget_since(&mut self, before: Rollback) {
        let program = &mut self.program;
        program.functions.truncate(before.functions);
        program.constants.truncate(before.constants);
        for global in program.globals.drain(before.globals..) {
            program.global_names.remove(&global.declaration.name);
        }
        let mut has_changed_effects = program.unknown_call != before.unknown_call;
        for (id, global) in before.named {
            has_changed_effects |= program.globals[id].effects != global.effects;
            program.globals[id] = global;
        }
        program.settled = if has_changed_effects { 0 } else { before.functions };
    }

    /// Whether any code so far reads `args`, the one bare name that comes from outside.
    pub fn reads_arguments(&self) -> bool {
        let mut nodes = self.program.functions.iter().flat_map(|function| function.body.nodes());
        nodes.any(|node| matches!(node.op, Op::Builtin(used) if used.is_bare && used.nature == Nature::Outside))
    }

    /// The user's own names, in the order of their first definition.
    pub fn globals(&self) -> impl Iterator<Item = (&Global, &Binding)> {
        self.program.globals.iter().zip(&self.globals).skip(1)
    }

    pub fn names(&self) -> Vec<String> {
        self.globals().map(|(global, _)| global.declaration.name.clone()).collect()
    }
}

/// Runs `work` where the deepest script that the limits allow has room.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    #[cfg(feature = "threads")]
    return std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(crate::limits::THREAD_STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    #[cfg(not(feature = "threads"))]
    Ok(work())
}
