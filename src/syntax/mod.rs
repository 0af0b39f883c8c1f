//! Text to syntax tree. Knows nothing of values or of what a name means.

pub mod ast;
mod explain;
pub mod habits;
pub mod lexer;
mod notation;
mod parser;
mod rollers;
mod stray;
pub mod token;

use crate::diagnostic::Diagnostic;
use crate::sources::SourceFile;

/// The statements of a script, and its syntax errors. A statement with an error in it is kept as `Broken`.
pub fn parse(source: &SourceFile) -> (Vec<ast::Syntax>, Vec<Diagnostic>) {
    let mut lexed = lexer::lex(&source.text, source.base);
    if !lexed.balanced {
        return (Vec::new(), lexed.errors);
    }
    let (statements, faults) = parser::parse(&lexed, source);
    let mut errors = std::mem::take(&mut lexed.errors);
    let reported: Vec<_> = errors.iter().filter_map(|error| error.span).collect();
    for fault in faults.iter().take(lexer::MOST_ERRORS) {
        errors.extend(explain::explain(fault, &lexed, source, &reported, errors.is_empty()));
    }
    (statements, errors)
}

#[cfg(test)]
mod grammar_tests;
