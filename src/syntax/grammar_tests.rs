//! Keeps `grammar/dice.ebnf` true: every program generated from it must parse.

use crate::session::on_large_stack;
use crate::sources::Sources;
use logos::Logos;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::collections::{HashMap, HashSet};

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+|/\*([^*]|\*[^/])*\*/")]
enum Symbol<'g> {
    #[regex(r"[A-Za-z]+ *::=", |lexer| lexer.slice().trim_end_matches([' ', ':', '=']))]
    Head(&'g str),
    #[regex("[A-Za-z]+")]
    Name(&'g str),
    #[regex(r#""[^"]*"|'[^']*'"#, |lexer| &lexer.slice()[1..lexer.slice().len() - 1])]
    Literal(&'g str),
    #[regex("<[^>]*>")]
    Words,
    #[regex(r"[()|?*+]")]
    Sign(&'g str),
}

enum Production<'g> {
    Literal(&'g str),
    Name(&'g str),
    /// Alternatives, each a sequence.
    Choice(Vec<Vec<Production<'g>>>),
    Repeat(Box<Production<'g>>, usize, usize),
}

fn choice<'g>(pieces: &mut impl Iterator<Item = Symbol<'g>>) -> Production<'g> {
    let (mut alternatives, mut sequence) = (Vec::new(), Vec::new());
    while let Some(piece) = pieces.next().filter(|&piece| piece != Symbol::Sign(")")) {
        match piece {
            Symbol::Name(name) => sequence.push(Production::Name(name)),
            Symbol::Literal(text) => sequence.push(Production::Literal(text)),
            Symbol::Sign("(") => sequence.push(choice(pieces)),
            Symbol::Sign("|") => alternatives.push(std::mem::take(&mut sequence)),
            Symbol::Sign(sign) => {
                let repeated = Box::new(sequence.pop().unwrap());
                sequence.push(Production::Repeat(repeated, (sign == "+") as usize, if sign == "?" { 1 } else { 3 }));
            }
            Symbol::Head(_) | Symbol::Words => {}
        }
    }
    alternatives.push(sequence);
    Production::Choice(alternatives)
}

struct Generator<'g> {
    rules: &'g HashMap<&'g str, Production<'g>>,
    rng: Xoshiro256PlusPlus,
    /// Once it runs out, every choice is the first, which is the shortest.
    fuel: i32,
    open_texts: usize,
    literals_used: HashSet<usize>,
}

impl Generator<'_> {
    fn write(&mut self, rule: &Production, gap: &str) -> String {
        self.fuel -= 1;
        match rule {
            Production::Literal(text) => {
                self.literals_used.insert(text.as_ptr().addr());
                (*text).into()
            }
            Production::Name("NAME") => self.pick(&["x", "größe", "d20_bonus", "df", "inside", "_", "Hx", "letter"]),
            Production::Name("CHARACTER") => self.pick(&["a", " ", "#", "点", "'", "("]),
            Production::Name("DIGIT") => self.pick(&["0", "1", "6"]),
            Production::Name("NEWLINE") => {
                self.pick(if self.open_texts > 0 { &[";"] } else { &["\n", "# a comment\n"] })
            }
            Production::Name(name) => {
                self.open_texts += (*name == "TEXT") as usize;
                let text = self.write(&self.rules[name], if name.starts_with(char::is_uppercase) { "" } else { " " });
                self.open_texts -= (*name == "TEXT") as usize;
                text
            }
            Production::Choice(alternatives) => {
                let index = if self.fuel > 0 { self.rng.random_range(0..alternatives.len()) } else { 0 };
                alternatives[index].iter().map(|part| self.write(part, gap)).collect::<Vec<_>>().join(gap)
            }
            Production::Repeat(part, least, most) => {
                let more = (*least..*most).take_while(|_| self.fuel > 0 && self.rng.random_bool(0.3)).count();
                (0..least + more).map(|_| self.write(part, gap)).collect::<Vec<_>>().join(gap)
            }
        }
    }

    fn pick(&mut self, samples: &[&str]) -> String {
        samples.choose(&mut self.rng).copied().unwrap().into()
    }
}

#[test]
fn programs_generated_from_the_grammar_parse() {
    let pieces: Vec<Symbol> = Symbol::lexer(include_str!("../../grammar/dice.ebnf")).map(Result::unwrap).collect();
    let definitions = pieces.chunk_by(|_, next| !matches!(next, Symbol::Head(_)));
    let rule = |pieces: &[Symbol<'static>]| match pieces[0] {
        Symbol::Head(name) => (name, choice(&mut pieces.iter().copied())),
        other => panic!("the grammar starts with {other:?}"),
    };
    let rules: HashMap<_, _> = definitions.map(rule).collect();
    let rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut generator = Generator { rules: &rules, rng, fuel: 0, open_texts: 0, literals_used: HashSet::new() };
    on_large_stack(|| {
        // Each of these is a script by itself, and starting from them reaches the deepest rules.
        for start in ["script", "atom", "DICE", "TEXT"].repeat(4_000) {
            generator.fuel = 600;
            let program = generator.write(&Production::Name(start), " ");
            let (_, errors) = super::parse(Sources::default().add("generated", &program).unwrap());
            assert!(errors.is_empty(), "{program}\n{} at {:?}", errors[0].message, errors[0].span);
        }
        let literals = pieces.iter().filter(|piece| matches!(piece, Symbol::Literal(_))).count();
        assert_eq!(generator.literals_used.len(), literals, "some part of the grammar was never generated");
    })
    .unwrap();
}
