//! Settles, before the run, what every name means and what every function may do. No name is looked up later.

mod calls;
mod expressions;
mod fold;
pub mod misuse;
mod names;
mod statements;
#[cfg(test)]
pub mod tests;

use crate::diagnostic::{Diagnostic, Span};
use crate::ir::effects;
use crate::ir::tree::{Expr, FunctionId, LAST_RESULT, Op, Program};
use crate::lint;
use crate::sources::SourceFile;
use crate::syntax::ast;
use names::Frame;
use rustc_hash::FxHashSet;

/// A script or a REPL entry, ready to run.
pub struct Entry {
    pub main: FunctionId,
    /// Errors and warnings. It must not run if there is an error.
    pub diagnostics: Vec<Diagnostic>,
}

struct Resolver<'a> {
    program: &'a mut Program,
    source: &'a SourceFile,
    is_borrowed: &'a dyn Fn(Span) -> bool,
    /// The functions being resolved, outermost first.
    frames: Vec<Frame>,
    /// Globals whose `let` is still ahead, which only functions may mention.
    ahead: FxHashSet<String>,
    /// Names that have been reported, or that a broken statement may have meant to declare.
    forgiven: FxHashSet<String>,
    /// The definitions that take effect before the first statement.
    hoisted: Vec<Expr>,
    has_broken_code: bool,
    diagnostics: Vec<Diagnostic>,
}

#[cfg(test)]
pub fn resolve(statements: &[ast::Syntax], source: &SourceFile, program: &mut Program) -> Entry {
    resolve_beside(statements, source, program, &|_| false)
}

/// Adds the entry's functions and globals to the program. A global whose declaration `is_borrowed` from a used file
/// can be hidden, but not changed.
pub fn resolve_beside(
    statements: &[ast::Syntax],
    source: &SourceFile,
    program: &mut Program,
    is_borrowed: &dyn Fn(Span) -> bool,
) -> Entry {
    let first_new = program.functions.len();
    let mut resolver = Resolver {
        program,
        source,
        is_borrowed,
        frames: vec![Frame::default()],
        ahead: FxHashSet::default(),
        forgiven: FxHashSet::default(),
        hoisted: Vec::new(),
        has_broken_code: false,
        diagnostics: Vec::new(),
    };
    resolver.declare_globals(statements);
    let steps: Vec<Expr> = statements.iter().map(|statement| resolver.top_level(statement)).collect();
    let span = Span::new(source.base..source.base + source.text.len());
    let body = Expr::new(Op::Block, resolver.hoisted.drain(..).chain(steps), span);
    let (main, _) = resolver.finish_function(String::new(), 0, body);
    let mut diagnostics = resolver.diagnostics;
    effects::settle(program);
    crate::ir::moves::mark(program, first_new);
    lint::check(program, source, first_new, &mut diagnostics);
    Entry { main, diagnostics }
}

impl Resolver<'_> {
    /// Reports a mistake, and gives something to stand in the tree, which will never run.
    fn reject(&mut self, mistake: Diagnostic, span: Span) -> Expr {
        self.diagnostics.push(mistake.at(span));
        Expr::leaf(Op::Global(LAST_RESULT), span)
    }
}
