//! Adds an entry to a program, after the files that it uses. Reads each of them once, and runs nothing.
//!
//! Each file is resolved with names of its own, which are then lent to the file that said `use`. So nothing that a
//! script declares can change what the functions of another file mean.

use crate::diagnostic::{Diagnostic, Result, Span, clipped, error, warning};
use crate::ir::tree::{Expr, FunctionId, Global, GlobalId, Op, Program};
use crate::sources::Sources;
use crate::syntax::ast::{Syntax, SyntaxKind};
use crate::{encoding, resolve, syntax};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Component, Path, PathBuf};

/// Each takes some stack, and a copy of the names of those that it uses.
const MOST_FILES: usize = 200;

/// Gives the bytes at a path, which already starts with the folder of the script that named it.
pub type Reader<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>>;

pub fn no_files(_: &str) -> Result<Vec<u8>> {
    Err(error("no other file can be used here"))
}

pub fn guessed_encoding(script: &[u8], name: &str) -> Option<Diagnostic> {
    let guess = format!("{name} is not UTF-8, and is read as {}, which is a guess", encoding::assumed(script)?.name());
    Some(warning(guess).hint("save it as UTF-8"))
}

type Names = FxHashMap<String, GlobalId>;

/// The top level of one file.
pub struct Part {
    pub main: FunctionId,
    /// The gap that each statement waits for.
    pub plan: Vec<Option<Span>>,
}

struct Loader<'a> {
    program: &'a mut Program,
    sources: &'a mut Sources,
    read: Reader<'a>,
    /// The files that wait for another, outermost first.
    open: Vec<String>,
    finished: FxHashMap<PathBuf, Names>,
    parts: Vec<Part>,
    found: Vec<Diagnostic>,
}

/// The parts in the order in which they run, with the entry last, and all errors and warnings.
pub fn add_latest(program: &mut Program, sources: &mut Sources, read: Reader) -> (Vec<Part>, Vec<Diagnostic>) {
    let (open, finished, parts, found) = Default::default();
    let mut loader = Loader { program, sources, read, open, finished, parts, found };
    loader.add(loader.sources.latest_base());
    (loader.parts, loader.found)
}

/// The same for every way to spell a path with `.` and `..`.
pub fn plain_path(path: &str) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in Path::new(path).components().filter(|component| *component != Component::CurDir) {
        if component != Component::ParentDir || plain.file_name().is_none() || !plain.pop() {
            plain.push(component);
        }
    }
    plain
}

impl Loader<'_> {
    fn has_errors(&self) -> bool {
        self.found.iter().any(|found| !found.is_warning())
    }

    fn add(&mut self, base: usize) {
        let start = Span::new(base..base);
        let (statements, slips) = syntax::parse(self.sources.holding(start));
        self.open.push(self.sources.holding(start).name.clone());
        let own = FxHashSet::from_iter(statements.iter().flat_map(Syntax::declared).map(|name| &name.text));
        self.borrow_names(&statements, &own);
        self.open.pop();
        // Without one of its files, most names of a script would be reported as unknown.
        let lacks_a_file = self.has_errors();
        self.found.extend(slips);
        if lacks_a_file {
            return;
        }
        let (sources, source) = (&*self.sources, self.sources.holding(start));
        let is_borrowed = |span| sources.use_of(span).is_some() && sources.holding(span).name != source.name;
        if !self.open.is_empty() {
            // If an earlier entry used this file, that entry's functions get the new definitions too.
            for (id, Global { declaration: it, .. }) in self.program.globals.iter().enumerate() {
                if own.contains(&it.name) && sources.use_of(it.span).is_some() && !is_borrowed(it.span) {
                    self.program.global_names.insert(it.name.clone(), id);
                }
            }
        }
        let entry = resolve::resolve_beside(&statements, source, self.program, &is_borrowed);
        self.found.extend(entry.diagnostics);
        if self.has_errors() {
            return;
        }
        // What a used file shows is for those who run it by itself.
        let is_left_out =
            |it: &Expr| !self.open.is_empty() && it.op == Op::Show && it.globals_written().next().is_none();
        let body = &mut self.program.functions[entry.main].body;
        let (left_out, kept): (Vec<_>, Vec<_>) = std::mem::take(&mut body.args).into_iter().partition(is_left_out);
        body.args = kept.into();
        let plan = self.program.plan_gaps(entry.main);
        let waiting = self.program.functions[entry.main].body.args.iter().zip(&plan).filter(|(_, gap)| gap.is_some());
        let idle: Vec<Span> = waiting.map(|(statement, _)| statement).chain(&left_out).map(Expr::whole_span).collect();
        self.found.retain(|it| it.span.is_none_or(|span| !idle.iter().any(|whole| whole.contains(span))));
        self.parts.push(Part { main: entry.main, plan });
    }

    fn borrow_names(&mut self, statements: &[Syntax], own: &FxHashSet<&String>) {
        let mut borrowed = Names::default();
        for statement in statements {
            let SyntaxKind::Use(path) = &statement.kind else { continue };
            let Some(path) = path.plain_text() else { continue };
            let names = match self.names_of(&path, statement.span) {
                Ok(names) => names,
                Err(failure) => return self.found.push(failure.at(statement.span)),
            };
            for (name, id) in std::collections::BTreeMap::from_iter(names) {
                if let Some(earlier) = borrowed.insert(name.clone(), id).filter(|&it| it != id && !own.contains(&name))
                {
                    let other = &self.sources.holding(self.program.globals[earlier].declaration.span).name;
                    let twice = warning(format!("`{name}` is also defined in {other}; this file's counts"));
                    self.found.push(twice.at(statement.span).hint("rename one of them"));
                }
            }
        }
        self.program.global_names.extend(borrowed);
    }

    fn names_of(&mut self, written: &str, statement: Span) -> Result<Names> {
        let folder = Path::new(&self.sources.holding(statement).name).parent().unwrap_or(Path::new(""));
        let path = folder.join(written.trim_start_matches("./")).to_string_lossy().into_owned();
        let file = plain_path(&path);
        if let Some(first) = self.open.iter().position(|open| plain_path(open) == file) {
            let circle = format!("{} → {}", self.open[first..].join(" → "), self.open[first]);
            return Err(error(format!("this `use` closes a circle: {circle}"))
                .hint("move what the files share into another, which uses none of them"));
        } else if let Some(names) = self.finished.get(&file) {
            return Ok(names.clone());
        } else if self.open.len() + self.finished.len() > MOST_FILES {
            return Err(error("this script uses too many files").note(format!("the limit is {MOST_FILES}")));
        }
        let bytes = (self.read)(&path).map_err(|mut failure| {
            failure.hints.clear();
            failure.hint("`use` takes a whole name, such as \"helpers.dice\", and looks beside the script that says it")
        })?;
        let text = encoding::decode(&bytes, &clipped(&path, 200))?;
        self.found.extend(guessed_encoding(&bytes, &path).map(|guess| guess.at(statement)));
        let base = self.sources.add_used(&path, &text, statement)?.base;
        let outer = std::mem::take(&mut self.program.global_names);
        self.add(base);
        let mut names = std::mem::replace(&mut self.program.global_names, outer);
        names.remove("_");
        self.finished.insert(file, names.clone());
        Ok(names)
    }
}
