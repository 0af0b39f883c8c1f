//! Lets a key ask about the names that a script left, and about nothing else of it.

use super::Session;
use crate::diagnostic::Span;
use crate::eval::Binding;
use crate::ir::tree::{Declaration, Expr, Global, LAST_RESULT, Op, Program};
use crate::library;
use std::collections::BTreeMap;

/// The names that a key reads and does not define, and whether each leaves a built-in of its name to be called.
pub type Asked = BTreeMap<String, bool>;

impl Session {
    /// Hides every name but those `asked` for, so that the next entry has globals and built-ins of its own. The
    /// functions so far keep theirs. A name without a value becomes a gap; those never defined are returned.
    pub fn keep_only(&mut self, asked: &Asked) -> Vec<String> {
        let program = &mut self.program;
        let (names, mut missing) = (std::mem::take(&mut program.global_names), Vec::new());
        program.global_names.insert("_".into(), LAST_RESULT);
        for (name, hides_nothing) in asked {
            let id = names.get(name).copied().unwrap_or_else(|| {
                missing.push(name.clone());
                program.add_variable(name)
            });
            if *hides_nothing { &mut program.answers_like_builtins } else { &mut program.global_names }
                .insert(name.clone(), id);
            if matches!(self.globals.get(id), None | Some(Binding::Unset)) {
                program.globals[id].gap.get_or_insert(Span::default());
                program.has_gaps = true;
            }
        }
        missing
    }

    /// Declares names whose values are unknown, so that a key can be checked without a script.
    pub fn assume<'n>(&mut self, asked: impl Iterator<Item = &'n str>) {
        for name in library::names() {
            let id = self.program.add_variable(name);
            self.program.answers_like_builtins.insert(name.into(), id);
        }
        for name in asked {
            let id = self.program.add_variable(name);
            self.program.global_names.insert(name.into(), id);
        }
    }

    /// Those of the assumed names that the code so far reads. One that is passed on or stored is a built-in's own.
    pub fn asked(&self) -> Asked {
        let (program, mut asked) = (&self.program, Asked::new());
        for body in program.functions.iter().map(|function| &function.body) {
            let passes_on = |node: &Expr| matches!(node.op, Op::Call | Op::Set(_) | Op::List | Op::Map);
            let uses = body.nodes().flat_map(|node| node.args.iter().map(move |arg| (arg, passes_on(node))));
            for (node, is_passed_on) in uses.chain([(body, false)]) {
                let Op::Global(id) = node.op else { continue };
                let Declaration { name, span, .. } = &program.globals[id].declaration;
                let is_like_builtin = program.answers_like_builtins.get(name) == Some(&id);
                if id != LAST_RESULT && *span == Span::default() && !(is_like_builtin && is_passed_on) {
                    asked.insert(name.clone(), is_like_builtin);
                }
            }
        }
        asked
    }
}

impl Program {
    fn add_variable(&mut self, name: &str) -> usize {
        let declaration = Declaration { name: name.into(), ..Declaration::default() };
        self.globals.push(Global { declaration, has_been_variable: true, ..Global::default() });
        self.globals.len() - 1
    }
}
