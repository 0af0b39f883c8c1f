//! Values, and the operators on them. Nothing here rolls, prints or calls a function.
//!
//! There are two equalities. `compare` is the language's `==`, which joins `$10`, `10` and the real 10.
//! Rust's `==` and `Hash` on a `Value` are *identity*, which keeps them apart, for states and memos.

mod arithmetic;
pub mod card;
pub mod coins;
mod compare;
mod containers;
pub mod curves;
pub mod density;
pub mod distribution;
pub mod format;
pub mod formula;
pub mod hole;
pub mod index;
mod map;
pub mod memo;
pub mod number;
pub mod operators;
pub mod parse;
pub mod polynomial;
pub mod roots;
pub mod sequence;
pub mod slips;
pub mod sums;
pub mod table;
pub mod term;
mod text;
mod urn;
pub mod weights;

pub use compare::{compare, equal, sort_order};
pub use containers::{Grid, Items};
pub use map::{Key, Map};
pub use text::Text;

use crate::diagnostic::{Diagnostic, Failure, Result, error};
use crate::limits;
use dashu_ratio::RBig;
use distribution::Distribution;
use number::NumberStyle;
// It has no weak count, so changing a value in place takes no atomic instruction.
use triomphe::Arc;

/// Two words. Every payload is one whole word, so a value travels in registers, and only one variant needs
/// dropping. Each value has one form: the constructors choose the inline one whenever it fits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    #[default]
    None,
    False,
    True,
    /// `?`, a square not yet scratched.
    Hidden,
    Int(i64),
    Cents(i64),
    /// The bits of a finite `f64`.
    Real(u64),
    /// See `card`.
    Card(u64),
    /// See `coins`.
    Coins(u64),
    /// A function of the program that has copied nothing.
    Function(u64),
    /// A row of the library.
    Builtin(u64),
    Object(Arc<Object>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Exact(RBig, NumberStyle),
    /// `true` is tails.
    LongCoins(Vec<bool>),
    Text(Text),
    List(Items),
    Range {
        first: i64,
        len: u64,
    },
    Map(Map),
    Grid(Grid),
    Table(Box<table::Table>),
    Closure {
        function: u64,
        captures: Items,
    },
    Distribution(Box<Distribution>),
    Density(Box<density::Density>),
    Formula(Box<formula::Formula>),
    /// A number that depends on draws or unknowns, and whether a real has gone into it.
    Term {
        term: term::Term,
        is_rounded: bool,
        /// Whether it was made as a sum of squares, which no longer shows once those are multiplied out.
        is_never_negative: bool,
    },
    /// On its way to the symbolic engine. No script ever holds one.
    Wanted(Box<density::Wanted>),
}

/// In the order in which values of different kinds sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    None,
    Boolean,
    Number,
    Coins,
    Card,
    Text,
    List,
    Map,
    Grid,
    Table,
    Hidden,
    Distribution,
    Density,
    Function,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::None => "none",
            Kind::Boolean => "true or false",
            Kind::Number => "a number",
            Kind::Coins => "coins",
            Kind::Card => "a card",
            Kind::Text => "text",
            Kind::List => "a list",
            Kind::Map => "a map",
            Kind::Grid => "a grid",
            Kind::Table => "a table",
            Kind::Hidden => "a hidden square",
            Kind::Distribution => "a distribution",
            Kind::Density => "a continuous distribution",
            Kind::Function => "a function",
        }
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Value {
        if truth { Value::True } else { Value::False }
    }
}

impl From<Object> for Value {
    #[inline]
    fn from(object: Object) -> Value {
        Value::Object(Arc::new(object))
    }
}

impl Value {
    /// A length or a count, which the limits keep within an `i64`.
    pub fn count(count: usize) -> Value {
        Value::Int(count as i64)
    }

    pub fn text(text: impl Into<String>) -> Result<Value> {
        let text = text.into();
        limits::check_text(text.len())?;
        Ok(Object::Text(Text::new(text)).into())
    }

    #[inline(always)]
    pub fn list(values: Vec<Value>) -> Result<Value> {
        Ok(Object::List(Items::new(values)?).into())
    }

    pub fn closure(function: u64, captures: Vec<Value>) -> Result<Value> {
        Ok(Object::Closure { function, captures: Items::new(captures)? }.into())
    }

    #[inline]
    pub fn object(&self) -> Option<&Object> {
        match self {
            Value::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The object to change in place, copied first if another value shares it.
    #[inline]
    pub fn object_mut(&mut self) -> Option<&mut Object> {
        match self {
            Value::Object(object) => Some(Arc::make_mut(object)),
            _ => None,
        }
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        match self {
            Value::None => Kind::None,
            Value::False | Value::True => Kind::Boolean,
            Value::Hidden => Kind::Hidden,
            Value::Int(_) | Value::Cents(_) | Value::Real(_) => Kind::Number,
            Value::Card(_) => Kind::Card,
            Value::Coins(_) => Kind::Coins,
            Value::Function(_) | Value::Builtin(_) => Kind::Function,
            Value::Object(object) => match **object {
                Object::Exact(..) | Object::Term { .. } => Kind::Number,
                Object::LongCoins(_) => Kind::Coins,
                Object::Text(_) => Kind::Text,
                Object::List(_) | Object::Range { .. } => Kind::List,
                Object::Map(_) => Kind::Map,
                Object::Grid(_) => Kind::Grid,
                Object::Table(_) => Kind::Table,
                Object::Closure { .. } | Object::Formula(_) | Object::Wanted(_) => Kind::Function,
                Object::Density(_) => Kind::Density,
                Object::Distribution(_) => Kind::Distribution,
            },
        }
    }

    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(whole) = *self { Some(whole) } else { None }
    }

    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::True => Some(true),
            Value::False => Some(false),
            _ => None,
        }
    }

    #[inline]
    pub fn as_text(&self) -> Option<&str> {
        let Object::Text(text) = self.object()? else { return None };
        Some(text.as_str())
    }

    #[inline]
    pub fn as_map(&self) -> Option<&Map> {
        let Object::Map(map) = self.object()? else { return None };
        Some(map)
    }

    pub fn as_grid(&self) -> Option<&Grid> {
        let Object::Grid(grid) = self.object()? else { return None };
        Some(grid)
    }

    #[inline]
    pub fn as_distribution(&self) -> Option<&Distribution> {
        let Object::Distribution(distribution) = self.object()? else { return None };
        Some(distribution)
    }

    /// The number of a function of the program, and the values that it copied.
    #[inline]
    pub fn as_closure(&self) -> Option<(usize, &[Value])> {
        match (self, self.object()) {
            (Value::Function(function), _) => Some((*function as usize, &[])),
            (_, Some(Object::Closure { function, captures })) => Some((*function as usize, captures)),
            _ => None,
        }
    }

    /// Roughly how many inline values it would take up if nothing were shared: the measure of work and memory.
    #[inline]
    pub fn size(&self) -> u64 {
        self.object().map_or(1, |object| object.extent().size)
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        matches!(self, Value::Object(object) if !object.is_unique())
    }

    /// The work of changing it in place, which is a whole copy if another value shares it.
    #[inline]
    pub fn cost_of_changing(&self) -> u64 {
        if self.is_shared() { self.size() } else { 1 }
    }

    /// A copy that shares nothing, so that threads do not fight over one reference count.
    #[cfg(feature = "threads")]
    pub fn unshared_if_small(&self) -> Value {
        if self.size() <= 100_000 { self.unshared() } else { self.clone() }
    }

    #[cfg(feature = "threads")]
    fn unshared(&self) -> Value {
        self.object().map_or_else(|| self.clone(), |object| object.unshared().into())
    }

    /// The error for finding this value where `wanted` was needed.
    #[cold]
    pub fn is_not(&self, wanted: &str) -> Diagnostic {
        error(format!("expected {wanted}, but this is {}", format::described(self)))
            .because(Failure::WrongKind)
            .maybe_hint(slips::conversion_hint(self))
    }
}
