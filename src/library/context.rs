//! What a built-in works with: its arguments, and whoever runs it.

use super::nearness::Simulated;
use super::takes::Takes;
use crate::chance::chooser::Query;
use crate::chance::source::{Probability, Source};
use crate::diagnostic::{Diagnostic, Failure, Result, error};
use crate::host::Event;
use crate::value::density::Wanted;
use crate::value::distribution::Distribution;
use crate::value::sequence::Sequence;
use crate::value::{Grid, Kind, Map, Value, equal, format};
use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq)]
pub enum Inquiry {
    /// The distribution of whether the result passes a test or equals a value, if that has fractions.
    Fraction,
    /// The same, also if it has none.
    Chance,
    Map,
    Filter,
}

impl Inquiry {
    pub const ALL: [Inquiry; 4] = [Inquiry::Fraction, Inquiry::Chance, Inquiry::Map, Inquiry::Filter];
}

/// What a built-in may ask of whoever runs it.
pub trait Context {
    fn call(&mut self, function: &Value, argument: Value) -> Result<Value>;
    /// `None` if the function tries to roll.
    fn call_without_chance(&mut self, function: &Value, argument: Value) -> Result<Option<Value>>;
    fn call_on_each(&mut self, function: &Value, items: Sequence) -> Result<Vec<Value>>;
    /// A list of so many results of a function without arguments.
    fn repeat(&mut self, function: &Value, times: usize) -> Result<Value>;
    fn roll(&mut self, source: Source) -> Result<Value>;
    /// The commonest cases of rolling `Source::Choose`.
    fn quick_choice(&mut self, _: &Value) -> Option<Value> {
        None
    }
    fn long_run(&mut self, start: &Value, step: &Value) -> Result<Value>;
    /// Works an endless experiment out again, with a function applied to its result. `none` if that is out of reach.
    fn ask_again(&mut self, recipe: &Value, inquiry: Inquiry, function: &Value) -> Result<Value>;
    /// Whether the symbolic engine is replaying this code, so that a value may hold a term.
    #[inline(always)]
    fn follows_terms(&self) -> bool {
        false
    }
    fn query(&mut self, _: Query) -> Result<Value> {
        Err(Failure::OverBudget.into())
    }
    /// Has the symbolic engine derive something from a continuous distribution or a function.
    fn derive(&mut self, _: &Value, _: Wanted) -> Result<Value> {
        Err(Failure::OverBudget.into())
    }
    fn spend(&mut self, work: u64) -> Result<()>;
    fn emit(&mut self, event: Event) -> Result<()>;
    /// Said once for each place, however often the call is made.
    fn warn(&mut self, warning: Diagnostic) -> Result<()>;
    fn input(&mut self, prompt: &str) -> Result<String>;
    fn read_file(&mut self, path: &str) -> Result<Vec<u8>>;
    fn script_arguments(&self) -> Result<Value>;
    /// The latest simulations. Inside an experiment there are none, so that every thread and engine agrees.
    fn simulations(&self) -> &[Simulated] {
        &[]
    }
}

impl dyn Context + '_ {
    /// The items of a sequence, paid for.
    #[inline(always)]
    pub(super) fn items<'v>(&mut self, sequence: &'v Value) -> Result<Cow<'v, [Value]>> {
        let items = sequence.sequence()?.items()?;
        self.spend(sequence.size().max(items.len() as u64))?;
        Ok(items)
    }

    /// Whether an item equals `test`, or passes it if it is a function.
    #[inline]
    pub fn passes(&mut self, test: &Value, item: Value) -> Result<bool> {
        if test.kind() == Kind::Function {
            verdict(&self.call(test, item)?)
        } else {
            self.spend(test.size()).map(|()| equal(&item, test))
        }
    }
}

/// What a test gave, as a truth.
#[inline]
pub fn verdict(answer: &Value) -> Result<bool> {
    answer.as_bool().ok_or_else(|| {
        error(format!("a test must give true or false, but this one gave {}", format::described(answer)))
            .hint("a test looks like `x => x >= 5`")
    })
}

/// The arguments of a call. Kinds are checked as they are used, and the row then words the error.
#[derive(Clone, Copy)]
pub struct Args<'a>(pub(super) &'a [Value]);

impl std::ops::Deref for Args<'_> {
    type Target = [Value];
    #[inline(always)]
    fn deref(&self) -> &[Value] {
        self.0
    }
}

impl<'a> Args<'a> {
    /// The plain arguments, and the row's `N` options.
    pub fn with_options<const N: usize>(self) -> (Args<'a>, [Option<&'a Value>; N]) {
        let (plain, options) = self.0.split_at(self.0.len() - N);
        (Args(plain), std::array::from_fn(|index| Some(&options[index]).filter(|option| **option != Value::None)))
    }

    #[inline(always)]
    pub fn typed<T>(self, index: usize, takes: Takes, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        read(&self.0[index]).ok_or_else(|| takes.refuse(&self.0[index]))
    }

    pub fn text(self, index: usize) -> Result<&'a str> {
        self.typed(index, Takes::Text, Value::as_text)
    }

    pub fn map(self, index: usize) -> Result<&'a Map> {
        self.typed(index, Takes::Map, Value::as_map)
    }

    pub fn grid(self, index: usize) -> Result<&'a Grid> {
        self.typed(index, Takes::Grid, Value::as_grid)
    }

    pub fn distribution(self, index: usize) -> Result<&'a Distribution> {
        self.typed(index, Takes::Distribution, Value::as_distribution)
    }

    #[inline]
    pub fn function(self, index: usize) -> Result<&'a Value> {
        self.typed(index, Takes::Function, |value| (value.kind() == Kind::Function).then_some(value))
    }

    #[inline]
    pub fn card(self, index: usize) -> Result<u64> {
        self.typed(index, Takes::Card, |value| if let Value::Card(code) = value { Some(*code) } else { None })
    }

    #[inline]
    pub fn probability(self, index: usize) -> Result<Probability> {
        Probability::new(&self.0[index])
    }
}
