//! Tokens to syntax tree, following `grammar/dice.ebnf`. Says where parsing failed; `explain` finds the words.
//!
//! No two alternatives start with the same sub-expression, since chumsky backtracks and each such level would
//! double the time. Each level is boxed to keep builds short.

use super::ast::{Comparison, Form, Modifier, Name, Operator, Pattern, Piece, Syntax, SyntaxKind};
use super::lexer::Lexed;
use super::token::Token;
use crate::diagnostic::Span;
use crate::sources::SourceFile;
use chumsky::error::{Error, LabelError};
use chumsky::input::MapExtra;
use chumsky::pratt::{infix, left, prefix, right};
use chumsky::prelude::*;
use chumsky::{DefaultExpected, util::MaybeRef};

/// What the parser could have gone on with, where that is worth telling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wanted {
    Value,
    Name,
    Token(Token),
}

#[derive(Debug)]
pub struct Unexpected {
    /// The index of the token that did not fit, which is one past the last at the end of the input.
    pub at: usize,
    pub wanted: Vec<Wanted>,
}

type Tokens<'a> = &'a [Token];
type Extra = extra::Err<Unexpected>;
type Rule<'a, T> = Boxed<'a, 'a, Tokens<'a>, T, Extra>;
type Matched<'a, 'b> = MapExtra<'a, 'b, Tokens<'a>, Extra>;

impl<'a> Error<'a, Tokens<'a>> for Unexpected {
    fn merge(mut self, other: Self) -> Self {
        self.wanted.extend(other.wanted);
        self
    }
}

impl<'a> LabelError<'a, Tokens<'a>, DefaultExpected<'a, Token>> for Unexpected {
    fn expected_found<E>(expected: E, _: Option<MaybeRef<'a, Token>>, span: SimpleSpan) -> Self
    where
        E: IntoIterator<Item = DefaultExpected<'a, Token>>,
    {
        let tokens = expected.into_iter().filter_map(|expected| match expected {
            DefaultExpected::Token(token) => Some(Wanted::Token(*token)),
            _ => None,
        });
        Unexpected { at: span.start, wanted: tokens.collect() }
    }
}

impl<'a> LabelError<'a, Tokens<'a>, Wanted> for Unexpected {
    fn expected_found<E: IntoIterator<Item = Wanted>>(
        wanted: E,
        _: Option<MaybeRef<'a, Token>>,
        at: SimpleSpan,
    ) -> Self {
        Unexpected { at: at.start, wanted: wanted.into_iter().collect() }
    }

    fn label_with(&mut self, label: Wanted) {
        self.wanted = vec![label];
    }
}

pub fn parse(lexed: &Lexed, source: &SourceFile) -> (Vec<Syntax>, Vec<Unexpected>) {
    let grammar = Grammar { lexed, source };
    let statements = recursive(|statements| {
        let block = statements.delimited_by(just(Token::OpenBrace), just(Token::CloseBrace)).boxed();
        grammar.statements(grammar.expression(block.clone()), block)
    });
    let (script, faults) = statements.parse(&lexed.tokens).into_output_errors();
    (script.unwrap_or_default(), faults)
}

enum Suffix {
    Call(Vec<Syntax>),
    Method(Name, Vec<Syntax>),
    Index(Vec<Syntax>),
}

#[derive(Clone, Copy)]
struct Grammar<'a> {
    lexed: &'a Lexed,
    source: &'a SourceFile,
}

fn commas<'a, T: 'a>(item: Rule<'a, T>, at_least: usize) -> Rule<'a, Vec<T>> {
    item.separated_by(just(Token::Comma)).allow_trailing().at_least(at_least).collect().boxed()
}

fn parenthesised<'a, T: 'a>(inside: Rule<'a, T>) -> Rule<'a, T> {
    inside.delimited_by(just(Token::OpenParen), just(Token::CloseParen)).boxed()
}

fn bracketed<'a, T: 'a>(inside: Rule<'a, T>) -> Rule<'a, T> {
    inside.delimited_by(just(Token::OpenBracket), just(Token::CloseBracket)).boxed()
}

fn separator<'a>() -> Rule<'a, ()> {
    choice((just(Token::Newline), just(Token::Semicolon))).ignored().boxed()
}

impl<'a> Grammar<'a> {
    fn span(self, matched: &mut Matched<'a, '_>) -> Span {
        let tokens = matched.span();
        self.lexed.spans[tokens.start].to(self.lexed.spans[tokens.end - 1])
    }

    fn node(self, kind: SyntaxKind, matched: &mut Matched<'a, '_>) -> Syntax {
        Syntax { kind, span: self.span(matched) }
    }

    fn spanned(self, kind: impl Parser<'a, Tokens<'a>, SyntaxKind, Extra> + 'a) -> Rule<'a, Syntax> {
        kind.map_with(move |kind, matched| self.node(kind, matched)).boxed()
    }

    fn token(self, token: Token) -> Rule<'a, Span> {
        just(token).map_with(move |_, matched| self.span(matched)).boxed()
    }

    fn name(self) -> Rule<'a, Name> {
        let name = self.token(Token::Name).map(move |span| Name { text: self.source.slice(span).into(), span });
        name.labelled(Wanted::Name).boxed()
    }

    fn pattern(self) -> Rule<'a, Pattern> {
        recursive(|pattern| {
            let list = bracketed(commas(pattern.boxed(), 1));
            let list = list.map_with(move |parts, matched| Pattern::List(parts, self.span(matched)));
            self.name().map(Pattern::Name).or(list)
        })
        .boxed()
    }

    fn statements(self, expression: Rule<'a, Syntax>, statements: Rule<'a, Vec<Syntax>>) -> Rule<'a, Vec<Syntax>> {
        let bare_block = self.spanned(statements.clone().map(SyntaxKind::Block));
        let value = bare_block.clone().or(expression.clone()).labelled(Wanted::Value).map(Box::new).boxed();
        let block = bare_block.clone().map(Box::new).boxed();
        let operand = expression.clone().map(Box::new).boxed();
        let initial = just(Token::Assign).ignore_then(value.clone()).boxed();
        let keyword_statement = choice((
            just(Token::Let)
                .ignore_then(self.pattern())
                .then(initial.clone())
                .map(|(to, value)| SyntaxKind::Let(to, value)),
            just(Token::Die).ignore_then(self.name()).then(initial).map(|(name, value)| SyntaxKind::Die(name, value)),
            group((just(Token::Fn), self.name(), parenthesised(commas(self.name(), 0)), block.clone()))
                .map(|(_, name, parameters, body)| SyntaxKind::Function { name, parameters, body }),
            group((just(Token::For), self.pattern(), just(Token::In), operand.clone(), block.clone()))
                .map(|(_, pattern, _, items, body)| SyntaxKind::For { pattern, items, body }),
            group((just(Token::While), operand.clone(), block.clone()))
                .map(|(_, condition, body)| SyntaxKind::While { condition, body }),
            just(Token::Repeat).ignore_then(choice((
                group((statements, just(Token::Until), operand.clone()))
                    .map(|(body, _, condition)| SyntaxKind::Until { body, condition }),
                operand.clone().then(block).map(|(times, body)| SyntaxKind::Repeat { times, body }),
            ))),
            just(Token::Break).to(SyntaxKind::Break),
            just(Token::Continue).to(SyntaxKind::Continue),
            just(Token::Return).ignore_then(operand.clone().or_not()).map(SyntaxKind::Return),
            just(Token::Use).ignore_then(operand.clone()).map(SyntaxKind::Use),
            just(Token::Given).ignore_then(operand).map(SyntaxKind::Given),
        ));
        let assignment = select! {
            Token::Assign => None,
            Token::PlusAssign => Some(Operator::Add),
            Token::MinusAssign => Some(Operator::Subtract),
            Token::StarAssign => Some(Operator::Multiply),
            Token::SlashAssign => Some(Operator::Divide),
        };
        let plain = expression.then(assignment.then(value).or_not()).map_with(move |(target, rest), matched| {
            let Some((operator, value)) = rest else { return target };
            self.node(SyntaxKind::Assign { target: Box::new(target), operator, value }, matched)
        });
        let ending = choice((separator(), just(Token::CloseBrace).ignored(), end())).rewind();
        let statement = choice((self.spanned(keyword_statement), bare_block, plain))
            .then_ignore(ending)
            .recover_with(via_parser(self.broken_statement()));
        separator().repeated().ignore_then(statement.then_ignore(separator().repeated()).repeated().collect()).boxed()
    }

    /// Skips to the end of the statement, so that the next can be checked too.
    fn broken_statement(self) -> Rule<'a, Syntax> {
        let balanced = recursive(|balanced| {
            let inside = any().filter(|token: &Token| token.ends_statement()).ignored().or(balanced).repeated();
            let nested = group((any().filter(|token: &Token| token.opens()), inside, any())).ignored();
            any()
                .filter(|token: &Token| !token.opens() && !token.closes() && !token.ends_statement())
                .ignored()
                .or(nested)
        });
        self.spanned(balanced.repeated().at_least(1).to_span().map(move |tokens: SimpleSpan| {
            let names = tokens.into_range().filter(|&index| self.lexed.tokens[index] == Token::Name);
            SyntaxKind::Broken(names.map(|index| self.source.slice(self.lexed.spans[index]).into()).collect())
        }))
    }

    fn expression(self, statements: Rule<'a, Vec<Syntax>>) -> Rule<'a, Syntax> {
        let block = self.spanned(statements.map(SyntaxKind::Block));
        recursive(|expression| {
            let expression = expression.boxed();
            let parameters = self.name().map(|name| vec![name]).or(parenthesised(commas(self.name(), 0)));
            let lambda = group((parameters, just(Token::Arrow), block.clone().or(expression.clone())))
                .map(|(parameters, _, body)| SyntaxKind::Lambda(parameters, Box::new(body)));
            let operand = self.suffixed(self.atom(expression.clone(), block), expression);
            self.spanned(lambda).or(self.logic(self.comparison(self.arithmetic(operand)))).labelled(Wanted::Value)
        })
        .boxed()
    }

    fn logic(self, operand: Rule<'a, Syntax>) -> Rule<'a, Syntax> {
        let connective = |power, token, kind: fn(Box<Syntax>, Box<Syntax>) -> SyntaxKind| {
            infix(left(power), just(token), move |a, _, b, matched: &mut Matched<'a, '_>| {
                self.node(kind(Box::new(a), Box::new(b)), matched)
            })
        };
        let not = prefix(3, just(Token::Not), move |_, x, matched| self.node(SyntaxKind::Not(Box::new(x)), matched));
        operand
            .pratt((connective(1, Token::Or, SyntaxKind::Or), connective(2, Token::And, SyntaxKind::And), not))
            .boxed()
    }

    fn comparison(self, operand: Rule<'a, Syntax>) -> Rule<'a, Syntax> {
        let sign =
            select! { Token::Compare(comparison) => comparison, Token::In => Comparison::In }
                .or(just(Token::Not).then(just(Token::In)).to(Comparison::NotIn));
        let links = sign.then(operand.clone()).repeated().collect::<Vec<_>>();
        let chain = operand.then(links).map_with(move |(first, links), matched| {
            if links.is_empty() { first } else { self.node(SyntaxKind::Compare(Box::new(first), links), matched) }
        });
        chain.boxed()
    }

    fn arithmetic(self, operand: Rule<'a, Syntax>) -> Rule<'a, Syntax> {
        let binary = |power, token, operator| {
            infix(power, just(token), move |a, _, b, matched: &mut Matched<'a, '_>| {
                self.node(SyntaxKind::Binary(operator, Box::new(a), Box::new(b)), matched)
            })
        };
        let operators = (
            binary(left(1), Token::DotDot, Operator::Range),
            binary(left(2), Token::Plus, Operator::Add),
            binary(left(2), Token::Minus, Operator::Subtract),
            binary(left(3), Token::Star, Operator::Multiply),
            binary(left(3), Token::Slash, Operator::Divide),
            binary(left(3), Token::SlashSlash, Operator::FloorDivide),
            binary(left(3), Token::Percent, Operator::Remainder),
            prefix(4, just(Token::Minus), move |_, x, matched| self.node(SyntaxKind::Negate(Box::new(x)), matched)),
            binary(right(5), Token::Caret, Operator::Power),
        );
        operand.pratt(operators).boxed()
    }

    fn suffixed(self, atom: Rule<'a, Syntax>, expression: Rule<'a, Syntax>) -> Rule<'a, Syntax> {
        let named = group((self.name(), just(Token::Colon), expression.clone()))
            .map(|(name, _, value)| SyntaxKind::Named(name, Box::new(value)));
        let arguments =
            parenthesised(commas(self.spanned(named).or(expression.clone()).labelled(Wanted::Value).boxed(), 0));
        let suffix = choice((
            arguments.clone().map(Suffix::Call),
            just(Token::Dot).ignore_then(self.name()).then(arguments).map(|(name, rest)| Suffix::Method(name, rest)),
            bracketed(commas(expression, 1)).map(Suffix::Index),
        ));
        let suffixed = atom.foldl_with(suffix.repeated(), move |target, suffix, matched| {
            let kind = match suffix {
                Suffix::Call(arguments) => SyntaxKind::Call(Box::new(target), arguments),
                Suffix::Index(positions) => SyntaxKind::Index(Box::new(target), positions),
                Suffix::Method(name, mut arguments) => {
                    arguments.insert(0, target);
                    SyntaxKind::Call(Box::new(Syntax { kind: SyntaxKind::Name(name.text), span: name.span }), arguments)
                }
            };
            self.node(kind, matched)
        });
        suffixed.boxed()
    }

    fn atom(self, expression: Rule<'a, Syntax>, block: Rule<'a, Syntax>) -> Rule<'a, Syntax> {
        let literal = select! {
            Token::Number => SyntaxKind::Number,
            Token::Money => SyntaxKind::Number,
            Token::Coins => SyntaxKind::Coins,
            Token::True => SyntaxKind::Boolean(true),
            Token::False => SyntaxKind::Boolean(false),
            Token::None => SyntaxKind::None,
            Token::Hidden => SyntaxKind::Hidden,
            Token::Gap => SyntaxKind::Gap,
            Token::Invalid => SyntaxKind::Broken(Vec::new()),
        };
        let branch = just(Token::If).ignore_then(expression.clone()).then(block.clone());
        let conditional = (branch.separated_by(just(Token::Else)).at_least(1).collect())
            .then(just(Token::Else).ignore_then(block.clone()).map(Box::new).or_not())
            .map(|(branches, otherwise)| SyntaxKind::If { branches, otherwise });
        let cell = expression.clone().then_ignore(just(Token::Bar));
        let row = just(Token::Bar).ignore_then(cell.repeated().at_least(1).collect());
        let rows = row.separated_by(separator().repeated().at_least(1)).allow_leading().allow_trailing().at_least(1);
        let grid =
            just(Token::Grid).ignore_then(rows.collect().delimited_by(just(Token::OpenBrace), just(Token::CloseBrace)));
        let kind = choice((
            literal,
            self.name().map(|name| SyntaxKind::Name(name.text)),
            self.text(expression.clone()),
            self.collection(expression.clone()),
            self.experiment(expression.clone(), block),
            conditional,
            grid.map(SyntaxKind::Grid),
        ));
        self.spanned(kind).or(self.dice_or_group(expression)).labelled(Wanted::Value).boxed()
    }

    fn text(self, expression: Rule<'a, Syntax>) -> Rule<'a, SyntaxKind> {
        let literal = self.token(Token::TextPiece).map(move |span| {
            Piece::Literal(match self.source.slice(span) {
                "\\n" => "\n".into(),
                "\\t" => "\t".into(),
                piece => piece.strip_prefix('\\').unwrap_or(piece).into(),
            })
        });
        let hole = (expression.then(self.token(Token::HoleFormat).or_not()))
            .delimited_by(just(Token::OpenHole), just(Token::CloseHole))
            .map(|(value, format)| Piece::Hole(value, format));
        let pieces = literal.or(hole).repeated().collect();
        pieces.delimited_by(just(Token::OpenText), just(Token::CloseText)).map(SyntaxKind::Text).boxed()
    }

    /// A list or a map: what follows the first item decides.
    fn collection(self, expression: Rule<'a, Syntax>) -> Rule<'a, SyntaxKind> {
        let value = just(Token::Colon).ignore_then(expression.clone()).boxed();
        let more_entries = just(Token::Comma).ignore_then(commas(expression.clone().then(value.clone()).boxed(), 0));
        let more_items = just(Token::Comma).ignore_then(commas(expression.clone(), 0));
        let rest = value.then(more_entries.or_not()).map(Ok).or(more_items.or_not().map(Err));
        let filled = expression.then(rest).map(|(first, rest)| match rest {
            Ok((value, more)) => {
                SyntaxKind::Map([(first, value)].into_iter().chain(more.into_iter().flatten()).collect())
            }
            Err(more) => SyntaxKind::List([first].into_iter().chain(more.into_iter().flatten()).collect()),
        });
        bracketed(
            choice((
                just(Token::Colon).to(SyntaxKind::Map(Vec::new())),
                filled,
                empty().to(SyntaxKind::List(Vec::new())),
            ))
            .boxed(),
        )
    }

    fn experiment(self, expression: Rule<'a, Syntax>, block: Rule<'a, Syntax>) -> Rule<'a, SyntaxKind> {
        let with_block = select! { Token::Exact => Form::Exact, Token::Tree => Form::Tree };
        let with_either = select! { Token::Probability => Form::Probability, Token::Expectation => Form::Expectation };
        let argument = parenthesised(expression.clone().then_ignore(just(Token::Comma).or_not()).boxed());
        let forms = choice((
            group((just(Token::Trials).to(Form::Trials), expression.map(|count| Some(Box::new(count))), block.clone())),
            group((with_block, empty().to(None), block.clone())),
            group((with_either, empty().to(None), block.or(argument))),
        ));
        forms.map(|(form, count, body)| SyntaxKind::Experiment { form, count, body: Box::new(body) }).boxed()
    }

    /// `(e)` and `(e)d6` share their start, which is parsed once.
    fn dice_or_group(self, expression: Rule<'a, Syntax>) -> Rule<'a, Syntax> {
        let digits = self.spanned(just(Token::DiceNumber).to(SyntaxKind::Number));
        let argument = expression.clone().delimited_by(just(Token::OpenDiceArgument), just(Token::CloseParen));
        let number = digits.clone().or(argument).boxed();
        let named_sides =
            select! { Token::Percentile => SyntaxKind::Implied(100), Token::Fudge => SyntaxKind::FudgeFaces };
        let modifier = select! { Token::Modifier(modifier) => modifier }.then(number.clone().or_not());
        let modifier = modifier.map_with(move |(modifier, number): (Modifier, _), matched| {
            let unwritten = if modifier.selects() { SyntaxKind::Implied(1) } else { SyntaxKind::None };
            (modifier, number.unwrap_or_else(|| self.node(unwritten, matched)))
        });
        let tail = number.or(self.spanned(named_sides)).then(modifier.repeated().collect()).boxed();
        let dice = move |count, (sides, modifiers), matched: &mut Matched<'a, '_>| {
            self.node(SyntaxKind::Dice { count: Box::new(count), sides: Box::new(sides), modifiers }, matched)
        };
        let single = self.spanned(just(Token::D).to(SyntaxKind::Implied(1))).then(tail.clone());
        let counted = digits.or(parenthesised(expression)).then(just(Token::CountedD).ignore_then(tail).or_not());
        choice((
            single.map_with(move |(count, tail), matched| dice(count, tail, matched)),
            counted.map_with(move |(count, tail), matched| match tail {
                Some(tail) => dice(count, tail, matched),
                None => count,
            }),
        ))
        .boxed()
    }
}
