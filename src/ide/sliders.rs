//! The numbers that a script marks with `slider`. Moving one rewrites its text, so the script holds its state.

use crate::diagnostic::{Failure, Result};
use crate::eval::Settings;
use crate::host::{self, Event, Frontend};
use crate::session::Session;
use crate::sources::SourceFile;
use crate::syntax;
use crate::syntax::ast::{Pattern, Syntax, SyntaxKind};
use crate::value::sequence::Sequence;
use crate::value::{Value, format};
use dashu_ratio::RBig;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const SLIDER: &str = "slider";
const MOST_STOPS: i128 = 1_000;
const MOST_SLIDERS: usize = 20;
/// Check-ins, of about 0.2 ms each, that all the `let`s above the last slider may take.
const PATIENCE: u32 = 500;

#[derive(Debug, PartialEq)]
pub struct Slider {
    pub name: String,
    /// Of the number to rewrite.
    pub place: Range<usize>,
    /// The texts that may stand there, and which one does.
    pub stops: Vec<String>,
    pub position: usize,
}

/// Keeps the last value that was shown.
#[derive(Default)]
struct Scratch(Mutex<Option<Value>>, AtomicU32);

impl Frontend for Scratch {
    fn emit(&self, event: Event) -> Result<()> {
        if let (Event::Value(value), Ok(mut last)) = (event, self.0.lock()) {
            *last = Some(value);
        }
        Ok(())
    }

    fn input(&self, _: &str) -> Result<String> {
        Err(host::no_input())
    }

    fn read_file(&self, _: &str) -> Result<Vec<u8>> {
        Err(Failure::Stopped.into())
    }

    fn check_in(&self) -> Result<()> {
        if self.1.fetch_add(1, Relaxed) < PATIENCE { Ok(()) } else { Err(Failure::Stopped.into()) }
    }
}

/// The two arguments of a `slider` that is this expression, or an operand of it.
fn marked(value: &Syntax) -> Option<&[Syntax; 2]> {
    match &value.kind {
        SyntaxKind::Call(callee, arguments) if matches!(&callee.kind, SyntaxKind::Name(name) if name == SLIDER) => {
            arguments.as_array()
        }
        SyntaxKind::Binary(_, left, right) => marked(left).or_else(|| marked(right)),
        _ => None,
    }
}

pub fn sliders(code: &str) -> Vec<Slider> {
    let (statements, _) = syntax::parse(&SourceFile { name: String::new(), text: code.into(), base: 0 });
    let (mut session, scratch) = (Session::new(Settings::with_seed(0)), Scratch::default());
    let mut evaluate = |part: &Syntax| {
        let entry = session.check("", &code[part.span.range()]).ok()?;
        session.run(entry, 1, &scratch).ok().and(scratch.0.lock().ok()?.take())
    };
    let (mut found, mut above) = (Vec::new(), Vec::new());
    for statement in &statements {
        match &statement.kind {
            SyntaxKind::Function { name, .. } if name.text == SLIDER => return Vec::new(),
            SyntaxKind::Let(pattern, value) => {
                if let (Pattern::Name(name), Some([values, start]), ..MOST_SLIDERS) =
                    (pattern, marked(value), found.len())
                {
                    // A slider's ends may come from the variables above it.
                    above.drain(..).for_each(|statement| drop(evaluate(statement)));
                    let (place, both) = (start.span.range(), evaluate(values).zip(evaluate(start)));
                    let stops = both.and_then(|(values, start)| stops(&values, &start, &code[place.clone()]));
                    found.extend(stops.map(|(stops, position)| Slider {
                        name: name.text.clone(),
                        place,
                        stops,
                        position,
                    }));
                }
                above.push(statement);
            }
            _ => {}
        }
    }
    found
}

/// A list gives its items. A range goes in steps of the last decimal place that is `written`, or of ten times that.
fn stops(values: &Value, start: &Value, written: &str) -> Option<(Vec<String>, usize)> {
    let items = values.as_sequence().filter(|items| items.len() > 0)?;
    if !matches!(items, Sequence::Range { .. }) {
        let stops =
            items.iter().take(MOST_STOPS as usize).map(|item| item.as_number().map(|_| format::clipped(&item, 1_000)));
        return stops.collect::<Option<Vec<_>>>().zip(items.find_item(start)).filter(|(stops, at)| *at < stops.len());
    }
    let places = written.split_once('.').map_or(0, |(_, decimals)| decimals.len().min(9));
    let scaled = |value: &Value| i128::try_from(format::scaled(&value.as_number()?.into_ratio(), places as isize)).ok();
    let (low, high, at) = (scaled(&items.get(0))?, scaled(&items.get(items.len() - 1))?, scaled(start)?);
    let step = (0..).map(|power| 10i128.pow(power)).find(|step| (high - low) / step <= MOST_STOPS)?;
    let round = (low / step..=high / step).map(|stop| stop * step);
    let stops =
        std::collections::BTreeSet::from_iter(round.chain([low, at, high]).filter(|stop| (low..=high).contains(stop)));
    let text = |&stop: &i128| format::fixed(&RBig::from_parts(stop.into(), 10u64.pow(places as u32).into()), places);
    Some((stops.iter().map(text).collect(), stops.iter().position(|&stop| stop == at)?))
}
