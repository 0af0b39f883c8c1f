//! The numbers that a script marks with `slider`. Moving one rewrites its text, so the script holds its state.

use crate::diagnostic::{Failure, Result, Span};
use crate::eval::Settings;
use crate::host::{self, Event, Frontend};
use crate::session::Session;
use crate::sources::SourceFile;
use crate::syntax::ast::{Pattern, Syntax, SyntaxKind};
use crate::syntax::token::Token;
use crate::syntax::{self, lexer};
use crate::value::sequence::Sequence;
use crate::value::{Value, format};
use dashu_ratio::RBig;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const SLIDER: &str = "slider";
const MOST_STOPS: i128 = 1_000;
const MOST_SLIDERS: usize = 100;
/// Check-ins, of about 0.2 ms each, that all the statements above the last slider may take.
const PATIENCE: u32 = 500;

#[derive(Debug, PartialEq)]
pub struct Slider {
    pub name: String,
    /// Of the number to rewrite.
    pub place: Range<usize>,
    /// The texts that may stand there, and which one does. There are none if they cannot be told before the run.
    pub stops: Vec<String>,
    pub position: usize,
}

type Read<'r> = &'r (dyn Fn(&str) -> Result<Vec<u8>> + Sync);

/// Keeps the last value that was shown.
struct Scratch<'r> {
    read: Read<'r>,
    last: Mutex<Option<Value>>,
    check_ins: AtomicU32,
}

impl Frontend for Scratch<'_> {
    fn emit(&self, event: Event) -> Result<()> {
        if let (Event::Value(value), Ok(mut last)) = (event, self.last.lock()) {
            *last = Some(value);
        }
        Ok(())
    }

    fn input(&self, _: &str) -> Result<String> {
        Err(host::no_input())
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        (self.read)(path)
    }

    fn check_in(&self) -> Result<()> {
        if self.check_ins.fetch_add(1, Relaxed) < PATIENCE { Ok(()) } else { Err(Failure::Stopped.into()) }
    }
}

/// Each call of `slider`, with the place of its values and of its start if it is written with both.
fn calls(code: &str) -> Vec<(Span, Option<[Span; 2]>)> {
    let lexer::Lexed { tokens, spans, .. } = lexer::lex(code, 0);
    let is_call = |&at: &usize| {
        tokens[at] == Token::Name && &code[spans[at].range()] == SLIDER && tokens.get(at + 1) == Some(&Token::OpenParen)
    };
    let arguments = |at: usize| {
        let mut depth = 0;
        let close = (at + 1..tokens.len()).find(|&next| {
            depth += tokens[next].opens() as i32 - tokens[next].closes() as i32;
            depth == 0
        })?;
        let call = spans[at].to(spans[close]).range();
        let source = SourceFile { name: String::new(), base: call.start, text: code[call].into() };
        let SyntaxKind::Call(_, arguments) = syntax::parse(&source).0.pop()?.kind else { return None };
        arguments.as_array().map(|both| both.each_ref().map(|argument| argument.span))
    };
    (0..tokens.len()).filter(is_call).take(MOST_SLIDERS).map(|at| (spans[at], arguments(at))).collect()
}

pub fn sliders(code: &str, read: Read) -> Vec<Slider> {
    let source = SourceFile { name: String::new(), text: code.into(), base: 0 };
    let (statements, _) = syntax::parse(&source);
    if statements.iter().any(|it| matches!(&it.kind, SyntaxKind::Function { name, .. } if name.text == SLIDER)) {
        return Vec::new();
    }
    let scratch = Scratch { read, last: Mutex::default(), check_ins: AtomicU32::new(0) };
    let mut session = Session::new(Settings::with_seed(0));
    let mut evaluate = |part: Span| {
        scratch.last.lock().ok()?.take();
        let entry = session.check_with("", source.slice(part), read).ok()?;
        session.run(entry, 1, &scratch).ok().and(scratch.last.lock().ok()?.take())
    };
    // A slider's ends may come from any function, and from what stands above it.
    let is_definition = |it: &&Syntax| matches!(it.kind, SyntaxKind::Function { .. } | SyntaxKind::Die(..));
    let only_shows = |it: &&Syntax| matches!(it.kind, SyntaxKind::Call(..) | SyntaxKind::Experiment { .. });
    let (mut definitions, mut rest) = (statements.iter().filter(is_definition), statements.iter().peekable());
    let slider = |(call, arguments): (Span, Option<[Span; 2]>)| {
        let above = std::iter::from_fn(|| rest.next_if(|statement| statement.span.end <= call.start));
        definitions.by_ref().chain(above).filter(|it| !only_shows(it)).for_each(|it| drop(evaluate(it.span)));
        let name = match rest.peek().map(|statement| &statement.kind) {
            Some(SyntaxKind::Let(Pattern::Name(name), _)) => name.text.clone(),
            _ => format!("line {}", source.line_of(call)),
        };
        let stops =
            arguments.and_then(|[values, start]| stops(&evaluate(values)?, &evaluate(start)?, source.slice(start)));
        let (stops, position) = stops.unwrap_or_default();
        Slider { name, place: arguments.map_or(call, |[_, start]| start).range(), stops, position }
    };
    calls(code).into_iter().map(slider).collect()
}

/// A list gives its items. A range goes in steps of the last decimal place or the denominator that is `written`, or
/// of ten times that.
fn stops(values: &Value, start: &Value, written: &str) -> Option<(Vec<String>, usize)> {
    let items = values.as_sequence().filter(|items| items.len() > 0)?;
    if !matches!(items, Sequence::Range { .. }) {
        let stops =
            items.iter().take(MOST_STOPS as usize).map(|item| item.as_number().map(|_| format::clipped(&item, 1_000)));
        return stops.collect::<Option<Vec<_>>>().zip(items.find_item(start)).filter(|(stops, at)| *at < stops.len());
    }
    let ratio = |value: &Value| Some(value.as_number()?.into_ratio());
    let (low, high, at) = (ratio(&items.get(0))?, ratio(&items.get(items.len() - 1))?, ratio(start)?);
    let denominator = written.rsplit_once('/').and_then(|(_, under)| under.trim().parse::<u64>().ok());
    let decimals = written.split_once('.').map_or(0, |(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
    let places = format::decimal_places(&at).unwrap_or(0).max(decimals);
    let parts = denominator.or(10u64.checked_pow(places as u32)).filter(|&parts| parts > 0)?;
    let scaled = |value: RBig| i128::try_from(Some(value * RBig::from(parts)).filter(RBig::is_int)?.trunc()).ok();
    let (low, high, at) = (scaled(low)?, scaled(high)?, scaled(at)?);
    let span = high.checked_sub(low)?;
    let step = (0..).map(|power| 10i128.pow(power)).find(|step| span / step <= MOST_STOPS)?;
    let round = (low / step..=high / step).map(|stop| stop * step);
    let stops = BTreeSet::from_iter(round.chain([low, at, high]).filter(|stop| (low..=high).contains(stop)));
    let text = |&stop: &i128| {
        let decimal = || format::fixed(&RBig::from_parts(stop.into(), parts.into()), places);
        let text = denominator.map_or_else(decimal, |under| format!("{stop}/{under}"));
        if written.contains('$') { format::with_dollar(&text) } else { text }
    };
    Some((stops.iter().map(text).collect(), stops.iter().position(|&stop| stop == at)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name of the last slider, the number of its stops, and its second stop.
    fn last(code: &str) -> String {
        let found = crate::session::on_large_stack(|| sliders(code, &|_| Ok(b"a\nb\nc".into()))).unwrap().pop();
        let Some(Slider { name, place, stops, position }) = found else { return "none".into() };
        assert!(stops.get(position).is_none_or(|stop| *stop == code[place]), "{code}");
        format!("{name}: {} {}", stops.len(), stops.get(1).map_or("", String::as_str))
    }

    #[test]
    fn a_slider_has_the_stops_that_its_text_gives() {
        assert_eq!(last("let p = slider(0..1, 0.50)"), "p: 101 0.01");
        assert_eq!(last("let p = slider(0..1, 1/2)"), "p: 3 1/2");
        assert_eq!(last("let p = slider(0..1, 3/6)"), "p: 7 1/6");
        assert_eq!(last("let p = slider(-2..2, -1) / 2"), "p: 5 -1");
        assert_eq!(last("let p = slider([1/6, 1/3, 1/2], 1/2)"), "p: 3 1/3");
        assert_eq!(last("let stake = slider(1..3, $1.50)"), "stake: 201 $1.01");
        assert_eq!(last("let n = slider(1..1_000_000, 500)"), "n: 1002 500");
    }

    #[test]
    fn a_slider_may_stand_anywhere_and_have_computed_ends() {
        assert_eq!(last("\nprint(P(d6 > slider(1..6, 2)))"), "line 2: 6 2");
        assert_eq!(last("let top = 40\ntop += 10\nlet n = [slider(1..top, 23)]"), "n: 50 2");
        assert_eq!(last("let n = slider(1..top(), 2)\nfn top() { 9 }"), "n: 9 2");
        assert_eq!(last("let n = slider(1..len(read_lines(\"x\")), 2)"), "n: 3 2");
        assert_eq!(last("fn f(top) { slider(1..top, 2) }"), "line 1: 0 ");
        assert_eq!(last("let n = slider(1..5, 9)"), "n: 0 ");
        assert_eq!(last("let n = slider(1..5, 2); fn slider(a, b) { 0 }"), "none");
    }
}
