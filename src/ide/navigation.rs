//! Where a script's own names come from, and what to say about them.

use super::help::Topic;
use crate::diagnostic::{Span, clipped};
use crate::ir::tree::{Declaration, Expr, Function, Role};
use crate::session::Analysis;
use crate::syntax::lexer;
use crate::syntax::token::{Token, is_word_character};

/// The code, or while a bracket or a quote is open, the statements before that.
pub fn readable_part(code: &str) -> &str {
    let (lexed, mut depth, mut end) = (lexer::lex(code, 0), 0, 0);
    for (token, span) in lexed.tokens.iter().zip(&lexed.spans) {
        depth += token.opens() as i32 - token.closes() as i32;
        if depth == 0 && token.ends_statement() {
            end = span.end as usize;
        }
    }
    if lexed.balanced { code } else { &code[..end] }
}

impl Analysis {
    /// The declaration of the name that touches `offset`. The analysis is of `code` alone, or of its start.
    pub fn definition(&self, code: &str, offset: usize) -> Option<&Declaration> {
        let lexed = lexer::lex(code, 0);
        let is_word = |span: &Span| code[span.range()].starts_with(is_word_character);
        let touches = |span: &&Span| (span.start..=span.end).contains(&(offset as u32));
        let at = lexed.spans.iter().filter(touches).copied().find(is_word)?;
        let (name, program) = (&code[at.range()], &self.program);
        let mut slots = program.functions.iter().flat_map(|function| &function.slots);
        let mentions = program.functions.iter().flat_map(|function: &Function| {
            let around = function.body.nodes().filter(|node| node.span.contains(at));
            around.flat_map(move |node: &Expr| node.touches().map(move |it| (node, program.declaration(function, it))))
        });
        let innermost = mentions.filter(|(_, it)| it.name == name).min_by_key(|(node, _)| node.span.range().len());
        let global = || Some(&program.globals[*program.global_names.get(name)?].declaration);
        let is_code = lexed.tokens[lexed.spans.partition_point(|span| span.start < at.start)] == Token::Name;
        let found = slots.find(|slot| slot.span == at).or(innermost.map(|(_, it)| it)).or_else(global);
        found.filter(|it| is_code && it.span != Span::default())
    }

    /// How a name of the script's own is written, with the comment above its declaration as help.
    pub fn topic(&self, declared: &Declaration) -> Topic {
        let (source, program) = (self.sources.holding(declared.span), &self.program);
        let global = program.global_names.get(&declared.name).map(|&id| &program.globals[id]);
        let global =
            global.filter(|it| it.declaration.span == declared.span && matches!(it.role, Role::Function { .. }));
        let form = match global.and_then(|it| it.functions.last()).map(|&id| &program.functions[id]) {
            Some(function) => {
                let parameters = function.slots[..function.parameters].iter().map(|slot| &*slot.name);
                format!("{}({})", declared.name, Vec::from_iter(parameters).join(", "))
            }
            None => clipped(source.line_at(declared.span), 100),
        };
        let above = source.text[..source.line_range(declared.span).start].lines().rev();
        let mut comment = Vec::from_iter(above.map_while(|line| line.trim_start().strip_prefix('#')).map(str::trim));
        comment.reverse();
        Topic { form, help: comment.join("\n"), example: "", gives: "" }
    }
}
