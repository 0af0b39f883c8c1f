//! What a prompt needs: where an entry ends, what the entries have defined, and the script that they add up to.

use super::help::call_at;
use crate::diagnostic::{Diagnostic, Span, clipped, warning};
use crate::eval::Binding;
use crate::ir::tree::{Global, Role};
use crate::session::Session;
use crate::sources::SourceFile;
use crate::syntax::ast::{Syntax, SyntaxKind};
use crate::syntax::token::{Token, leading_word};
use crate::syntax::{self, lexer};
use crate::{library, value::format};
use std::collections::{BTreeMap, BTreeSet};

/// Whether more lines could complete the code.
pub fn is_unfinished(code: &str) -> bool {
    lexer::lex(code, 0).unfinished
}

/// Whether a line belongs to the one before it, though that was complete.
pub fn carries_on(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('.') || ["else", "until"].contains(&leading_word(line))
}

/// A line for each of the user's own names.
pub fn definitions(session: &Session) -> String {
    let line = |(global, binding): (&Global, &Binding)| match binding {
        Binding::Value(value) if global.role == Role::Variable => {
            let title = value.as_distribution().map(|d| format!("the distribution of {}", d.name));
            format!("let {} = {}\n", global.declaration.name, title.unwrap_or_else(|| format::clipped(value, 60)))
        }
        _ => {
            let line = clipped(session.sources.holding(global.declaration.span).line_at(global.declaration.span), 70);
            format!("{line}{}\n", if line.ends_with('{') { " … }" } else { "" })
        }
    };
    let lines: String = session.globals().map(line).collect();
    if lines.is_empty() { "nothing is defined yet\n".into() } else { lines }
}

/// One script that means what the entries did, and a warning for each name that had to change.
///
/// In a script, a `fn` or `die` is known everywhere, and the bodies of both see every `let`. So a name that hides a
/// built-in would reach back into the entries that used the built-in, unless it becomes another name.
pub fn as_script(entries: &[String]) -> (String, Vec<Diagnostic>) {
    let (mut script, mut hidden) = (String::new(), BTreeMap::<&str, String>::new());
    // The built-ins that earlier entries name, and whether they do so in a definition.
    let mut used = BTreeSet::new();
    for entry in entries {
        let (statements, _) = syntax::parse(&SourceFile { name: String::new(), text: entry.clone(), base: 0 });
        let is_definition = |it: &Syntax| matches!(it.kind, SyntaxKind::Die(..) | SyntaxKind::Function { .. });
        // Each name that this entry hides, where it is declared, and from where on the top level sees it.
        let mut fresh = BTreeMap::new();
        for statement in &statements {
            let (names, from) = match &statement.kind {
                SyntaxKind::Let(pattern, _) => (pattern.names(), statement.span.end),
                SyntaxKind::Die(name, _) | SyntaxKind::Function { name, .. } => (vec![name], 0),
                _ => continue,
            };
            for span in names.iter().map(|name| name.span) {
                let name = &entry[span.range()];
                if library::find(name).is_some() && !hidden.contains_key(name) {
                    let mut new = name.to_string();
                    let clashes = used.contains(&(name, true)) || from == 0 && used.contains(&(name, false));
                    while clashes && entries.iter().any(|entry| entry.contains(&new)) {
                        new.insert_str(0, "my_");
                    }
                    hidden.insert(name, new);
                    fresh.insert(name, (span, from));
                }
            }
        }
        let (lexed, mut copied) = (lexer::lex(entry, 0), 0);
        for (at, &span) in lexed.spans.iter().enumerate().filter(|(at, _)| lexed.tokens[*at] == Token::Name) {
            let name = &entry[span.range()];
            let is_option =
                || lexed.tokens.get(at + 1) == Some(&Token::Colon) && call_at(entry, span.start as usize).is_some();
            let statement = statements.get(statements.partition_point(|statement| statement.span.end <= span.start));
            let is_inside = statement.is_some_and(is_definition);
            let is_seen = |&(declared, from): &(Span, u32)| is_inside || span == declared || span.start >= from;
            if let Some(new) = hidden.get(name).filter(|_| fresh.get(name).is_none_or(is_seen) && !is_option()) {
                script.extend([&entry[copied..span.start as usize], new]);
                copied = span.end as usize;
            } else {
                used.insert((name, is_inside));
            }
        }
        script.extend([entry[copied..].trim_end(), "\n"]);
    }
    let told =
        |(name, new)| warning(format!("your `{name}` is saved as `{new}`, since an earlier entry uses the built-in"));
    (script, hidden.into_iter().filter(|(name, new)| name != new).map(told).collect())
}
