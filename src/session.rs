//! Checks and runs one entry after another, keeping the globals. An entry that fails leaves no trace.

mod key;
mod statements;
mod uses;

pub use key::Asked;
pub use statements::OnError;
pub use uses::{Reader, guessed_encoding, no_files, plain_path};

use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Result};
use crate::eval::{Binding, Settings, Walker, World};
use crate::experiment;
use crate::host::{Event, Frontend, Score};
use crate::ir::tree::{Effects, Global, GlobalId, LAST_RESULT, Op, Program};
use crate::library::Nature;
use crate::library::nearness::Simulated;
use crate::sources::{SourceFile, Sources};
use crate::syntax::lexer;
use crate::syntax::token::Token;
use crate::value::Value;
use rustc_hash::FxHashMap;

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
    /// Where the statement starts that the run is to end before, if it is not to run whole.
    pub end: Option<u32>,
    parts: Vec<uses::Part>,
    before: Rollback,
}

/// A copy of a session's program with one more text in it, as far as that could be understood.
pub struct Analysis {
    pub program: Program,
    pub sources: Sources,
    pub found: Vec<Diagnostic>,
}

/// A warning about code that has errors is as likely as not a consequence of them.
fn worth_telling(mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if !found.iter().all(Diagnostic::is_warning) {
        found.retain(|diagnostic| !diagnostic.is_warning());
    }
    found.sort_by_key(|diagnostic| diagnostic.span.map(|span| span.start));
    found.truncate(lexer::MOST_ERRORS);
    found
}

struct Rollback {
    functions: usize,
    constants: usize,
    globals: usize,
    unknown_call: Effects,
    /// An entry can change only the globals that it names, so the rest are not copied.
    named: Vec<(GlobalId, Global)>,
    /// But a `use` can change any global and any name.
    all_names: Option<FxHashMap<String, GlobalId>>,
}

impl Rollback {
    fn new(program: &Program, entry: &SourceFile) -> Rollback {
        let lexed = lexer::lex(&entry.text, entry.base);
        let names = lexed.tokens.iter().zip(lexed.spans).filter(|(token, _)| **token == Token::Name);
        let named = names.filter_map(|(_, span)| program.global_names.get(entry.slice(span)).copied());
        let all_names = lexed.tokens.contains(&Token::Use).then(|| program.global_names.clone());
        let all = all_names.iter().flat_map(|_| 0..program.globals.len());
        let named = std::collections::BTreeSet::from_iter(named.chain(all).chain([LAST_RESULT]));
        Rollback {
            functions: program.functions.len(),
            constants: program.constants.len(),
            globals: program.globals.len(),
            unknown_call: program.unknown_call,
            named: named.into_iter().map(|id| (id, program.globals[id].clone())).collect(),
            all_names,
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

    /// `name` is the path from which a `use` starts. Fails with every error, in the order of the text.
    pub fn check_with(&mut self, name: &str, text: &str, read: Reader) -> Result<Checked, Vec<Diagnostic>> {
        let source = self.sources.add(name, text).map_err(|failure| vec![failure])?;
        let before = Rollback::new(&self.program, source);
        let (parts, found) = uses::add_latest(&mut self.program, &mut self.sources, read);
        let found = worth_telling(found);
        if found.iter().all(Diagnostic::is_warning) {
            return Ok(Checked { warnings: found, end: None, parts, before });
        }
        self.forget_since(before);
        Err(found)
    }

    /// What a text would mean, were it the next entry.
    pub fn analyze(&self, name: &str, text: &str, read: Reader) -> Analysis {
        let (mut program, mut sources) = (self.program.clone(), self.sources.clone());
        let found = match sources.add(name, text) {
            Ok(_) => worth_telling(uses::add_latest(&mut program, &mut sources, read).1),
            Err(failure) => vec![failure],
        };
        Analysis { program, sources, found }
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
            for part in &entry.parts {
                walker.in_frame(&Value::Function(part.main as u64), |walker, body| {
                    let count = body.args.iter().take_while(|it| Some(it.span.start) != entry.end).count();
                    statements::run(walker, &body.args[..count], &part.plan, on_error)
                })?;
            }
            if walker.score.is_empty() { Ok(()) } else { host.emit(Event::Score(walker.score)) }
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
            program.global_names.insert(global.declaration.name.clone(), id);
            program.globals[id] = global;
        }
        if let Some(names) = before.all_names {
            program.global_names = names;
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
        let is_visible = |id, name| self.program.global_names.get(name) == Some(&id);
        let all = self.program.globals.iter().zip(&self.globals).enumerate().skip(1);
        all.filter_map(move |(id, pair)| is_visible(id, &pair.0.declaration.name).then_some(pair))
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
