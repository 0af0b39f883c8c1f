//! Checks and runs one entry after another, keeping the globals. An entry that fails leaves no trace.

use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Result};
use crate::eval::{Binding, Settings, Walker, World};
use crate::host::Frontend;
use crate::ir::tree::{FunctionId, Global, Program};
use crate::sources::Sources;
use crate::value::Value;
use crate::{experiment, resolve, syntax};

/// Every method needs a stack as large as `on_large_stack` gives.
pub struct Session {
    pub settings: Settings,
    pub sources: Sources,
    program: Program,
    globals: Vec<Binding>,
    chooser: Chooser,
}

/// An entry without errors, which has been added to the program but has not run.
pub struct Checked {
    pub warnings: Vec<Diagnostic>,
    main: FunctionId,
    before: Checkpoint,
}

struct Checkpoint {
    functions: usize,
    constants: usize,
    globals: Vec<Global>,
}

impl Session {
    pub fn new(settings: Settings) -> Session {
        let chooser = Chooser::seeded(settings.seed);
        Session { settings, sources: Sources::default(), program: Program::default(), globals: Vec::new(), chooser }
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
        let Program { functions, constants, globals, .. } = &self.program;
        let before = Checkpoint { functions: functions.len(), constants: constants.len(), globals: globals.clone() };
        let source = self.sources.add(name, text).map_err(|failure| vec![failure])?;
        let (statements, mut found) = syntax::parse(source);
        let entry = resolve::resolve(&statements, source, &mut self.program);
        found.extend(entry.diagnostics);
        found.sort_by_key(|diagnostic| diagnostic.span.map(|span| span.start));
        // A warning about code that has errors is as likely as not a consequence of them.
        let (mut warnings, mut errors): (Vec<_>, Vec<_>) = found.into_iter().partition(Diagnostic::is_warning);
        if errors.is_empty() {
            warnings.truncate(syntax::lexer::MOST_ERRORS);
            return Ok(Checked { warnings, main: entry.main, before });
        }
        self.forget_since(before);
        errors.truncate(syntax::lexer::MOST_ERRORS);
        Err(errors)
    }

    pub fn run(&mut self, entry: Checked, times: u64, host: &dyn Frontend) -> Result<()> {
        let (program, sources, settings) = (&self.program, &self.sources, &self.settings);
        let world = World { program, sources, host, settings, experiments: experiment::run };
        let mut walker =
            Walker::new(&world, self.globals.clone(), std::mem::replace(&mut self.chooser, Chooser::seeded(0)));
        let result =
            (0..times).try_for_each(|_| walker.in_frame(&Value::Function(entry.main as u64), Walker::body).map(drop));
        let Walker { globals, chooser, .. } = walker;
        self.chooser = chooser;
        match result {
            Ok(()) => self.globals = globals,
            Err(_) => self.forget_since(entry.before),
        }
        result
    }

    fn forget_since(&mut self, before: Checkpoint) {
        self.program.functions.truncate(before.functions);
        self.program.constants.truncate(before.constants);
        self.program.global_names.retain(|_, id| *id < before.globals.len());
        self.program.globals = before.globals;
    }

    /// The user's own names, in the order of their first definition.
    pub fn globals(&self) -> impl Iterator<Item = (&Global, &Binding)> {
        self.program.globals.iter().zip(&self.globals).skip(1)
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
