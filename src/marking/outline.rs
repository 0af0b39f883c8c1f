//! Which statements of a text a name depends on, told from the names that each mentions. It may find too many.

use super::salvage;
use crate::syntax::token::Token;
use crate::syntax::{self, lexer};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub struct Outline {
    /// Where each stands, and the names that it mentions.
    statements: Vec<(Range<usize>, BTreeSet<String>)>,
    /// The statements that declare or change each name.
    setters: BTreeMap<String, Vec<usize>>,
}

impl Outline {
    pub fn new(text: &str) -> Outline {
        use Token::{Assign, MinusAssign, Name, PlusAssign, SlashAssign, StarAssign};
        let (lexed, mut outline) = (lexer::lex(text, 0), Outline::default());
        let name = |at: usize| text[lexed.spans[at].range()].to_owned();
        for statement in syntax::parse(&salvage::source(text)).0 {
            let token_at = |offset| lexed.spans.partition_point(|span| span.start < offset);
            let names =
                (token_at(statement.span.start)..token_at(statement.span.end)).filter(|&at| lexed.tokens[at] == Name);
            let is_set = |at: &usize| {
                matches!(lexed.tokens.get(at + 1), Some(Assign | PlusAssign | MinusAssign | StarAssign | SlashAssign))
            };
            let set = match &statement.declared()[..] {
                [] => Vec::from_iter(names.clone().filter(is_set).map(name)),
                declared => declared.iter().map(|name| name.text.to_string()).collect(),
            };
            set.into_iter().for_each(|name| outline.setters.entry(name).or_default().push(outline.statements.len()));
            outline.statements.push((statement.span.range(), names.map(name).collect()));
        }
        outline
    }

    /// Those that the statement at `offset` depends on.
    pub fn names_behind(&self, offset: usize) -> BTreeSet<&str> {
        let own = self.statements.iter().filter(|(place, _)| place.contains(&offset));
        self.reach(own.flat_map(|(_, names)| names).map(String::as_str)).0
    }

    /// The names and the statements that these names depend on.
    pub fn reach<'n>(&'n self, names: impl Iterator<Item = &'n str>) -> (BTreeSet<&'n str>, Vec<&'n Range<usize>>) {
        let (mut waiting, mut seen, mut found) = (Vec::from_iter(names), BTreeSet::new(), BTreeSet::new());
        while let Some(name) = waiting.pop() {
            let setters = self.setters.get(name).filter(|_| !seen.contains(name)).into_iter().flatten();
            waiting.extend(
                setters.filter(|&&at| found.insert(at)).flat_map(|&at| &self.statements[at].1).map(String::as_str),
            );
            seen.insert(name);
        }
        (seen, found.into_iter().map(|at| &self.statements[at].0).collect())
    }
}
