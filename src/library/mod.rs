//! The built-in functions. Each is one row beside its code, and that row serves every engine and the manual.

mod chance;
mod data;
mod files;
pub mod keywords;
mod numbers;
mod output;
mod ranks;
mod reshape;
mod search;
mod tables;
mod text;

pub use data::weight_of_true;
pub use output::show;

use crate::chance::source::Source;
use crate::diagnostic::{Diagnostic, Result, counted, error};
use crate::host::Event;
use crate::limits;
use crate::value::sequence::Sequence;
use crate::value::{Kind, Value, equal, format};
use std::borrow::Cow;
use std::sync::LazyLock;

/// What a built-in may ask of whoever runs it.
pub trait Context {
    fn call(&mut self, function: &Value, argument: Value) -> Result<Value>;
    /// `None` if the function tries to roll.
    fn call_without_chance(&mut self, function: &Value, argument: Value) -> Result<Option<Value>>;
    fn call_on_each(&mut self, function: &Value, items: Sequence) -> Result<Vec<Value>>;
    /// A list of so many results of a function without arguments.
    fn repeat(&mut self, function: &Value, times: usize) -> Result<Value>;
    fn roll(&mut self, source: Source) -> Result<Value>;
    fn spend(&mut self, work: u64) -> Result<()>;
    fn emit(&mut self, event: Event) -> Result<()>;
    /// Said once for each place, however often the call is made.
    /// Whoever cannot pass it on must leave the call to the run.
    fn warn(&mut self, warning: Diagnostic) -> Result<()> {
        Err(warning)
    }
    fn input(&mut self, prompt: &str) -> Result<String>;
    fn read_file(&mut self, path: &str) -> Result<Vec<u8>>;
    fn script_arguments(&self) -> Result<Value>;
}

/// The arguments are as many as the signature allows.
type Run = fn(&mut dyn Context, &[Value]) -> Result<Value>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nature {
    /// The same arguments always give the same result.
    Pure,
    /// Pure, but its second argument may be a function, which it calls and does not keep.
    Calls,
    Rolls,
    /// Its second argument is an expression, which it evaluates afresh again and again.
    Repeats,
    /// Reads or writes the world outside.
    Outside,
}

#[derive(Debug)]
pub struct Builtin {
    /// Its forms, joined by " or ". `…` stands for any number more, and a bare name is used without a call.
    pub signature: &'static str,
    pub help: &'static str,
    /// Code, and what printing it gives. The tests run every one.
    pub example: &'static str,
    pub gives: &'static str,
    pub nature: Nature,
    pub run: Run,
}

const fn row(
    signature: &'static str,
    help: &'static str,
    (example, gives): (&'static str, &'static str),
    run: Run,
) -> Builtin {
    Builtin { signature, help, example, gives, nature: Nature::Pure, run }
}

/// The rows by area, as the manual lists them.
pub const AREAS: &[(&str, &[Builtin])] = &[
    ("Chance", chance::ROWS),
    ("Distributions and data", data::ROWS),
    ("Searching sequences", search::ROWS),
    ("Reshaping sequences", reshape::ROWS),
    ("Maps and grids", tables::ROWS),
    ("Numbers", numbers::ROWS),
    ("Text", text::ROWS),
    ("Output", output::ROWS),
    ("Input", files::ROWS),
];

static ALL: LazyLock<Vec<(&str, &Builtin)>> =
    LazyLock::new(|| AREAS.iter().flat_map(|(_, rows)| *rows).map(|builtin| (builtin.name(), builtin)).collect());

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    ALL.iter().map(|(name, _)| *name)
}

/// The row with this name, and the value that stands for it.
pub fn find(name: &str) -> Option<(&'static Builtin, Value)> {
    let number = ALL.iter().position(|(other, _)| *other == name)?;
    Some((ALL[number].1, Value::Builtin(number as u64)))
}

/// The row behind a `Value::Builtin`.
pub fn numbered(number: u64) -> &'static Builtin {
    ALL[number as usize].1
}

impl PartialEq for Builtin {
    fn eq(&self, other: &Builtin) -> bool {
        self.signature == other.signature
    }
}

impl Builtin {
    /// One that no script can name, for a check that the resolver or an engine adds.
    pub const fn internal(signature: &'static str, run: Run) -> Builtin {
        row(signature, "", ("", ""), run)
    }

    const fn that(self, nature: Nature) -> Builtin {
        Builtin { nature, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    /// Whether it is used without a call, like `pi`.
    pub fn is_bare(&self) -> bool {
        !self.signature.ends_with(')')
    }

    pub fn usage(&self) -> String {
        format!("it is used as `{}`", self.signature.replace(") or ", ")` or `"))
    }

    pub fn check_count(&self, given: usize) -> Result<()> {
        let fits = |form: &str| {
            let named = form.matches(',').count() + !form.ends_with(['(', '…']) as usize;
            given == named || given > named && form.ends_with('…')
        };
        if self.signature.split_terminator(')').any(fits) {
            return Ok(());
        }
        let message = format!("`{}` cannot take {}", self.name(), counted(given, "argument"));
        Err(error(message).hint(format!("{}, as in `{}`", self.usage(), self.example)))
    }
}

impl dyn Context + '_ {
    /// The items of a sequence, paid for.
    #[inline(always)]
    fn items<'v>(&mut self, sequence: &'v Value) -> Result<Cow<'v, [Value]>> {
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

fn function(value: &Value) -> Result<&Value> {
    if value.kind() == Kind::Function { Ok(value) } else { Err(value.is_not("a function, such as `x => x > 3`")) }
}

fn text_of(value: &Value) -> Result<&str> {
    value.as_text().ok_or_else(|| value.is_not("text"))
}

fn list_of(values: impl IntoIterator<Item = Result<Value>>) -> Result<Value> {
    let values = values.into_iter().take(limits::ITEMS + 1);
    Value::list(values.collect::<Result<_>>()?)
}

fn nothing_in(name: &str) -> Diagnostic {
    error(format!("there is no {name} of an empty sequence")).hint("test `len(xs) > 0` first")
}
