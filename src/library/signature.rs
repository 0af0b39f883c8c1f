//! A built-in as data: what it takes, gives and may do. Errors, checks before the run, help and the manual all
//! follow from this, so nothing outside the library needs to know a built-in by its name.

use super::context::{Args, Context};
use super::folds::Fold;
use super::takes::Takes;
use crate::diagnostic::{Diagnostic, Failure, Result, closest, counted, error};
use crate::value::{Kind, Value, format, slips};

/// Is given as many arguments as a form allows, and then one for each option, which is `none` if it is left out.
type Implementation = fn(&mut dyn Context, Args) -> Result<Value>;

#[derive(Debug)]
pub struct Builtin {
    pub(super) name: &'static str,
    pub forms: &'static [CallForm],
    pub options: &'static [Parameter],
    pub nature: Nature,
    pub fold: Option<Fold>,
    /// Whether it is used without a call, like `pi`.
    pub is_bare: bool,
    pub help: &'static str,
    /// Code, and what printing it gives. The tests run every one.
    pub example: &'static str,
    pub gives: &'static str,
    pub(super) run: Implementation,
}

#[derive(Debug)]
pub struct CallForm {
    /// A last one named `more` stands for any number.
    pub parameters: &'static [Parameter],
    pub returns: Returns,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub takes: Takes,
}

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

/// The type of a result. Those from `Flips` on depend on the first argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Returns {
    Any,
    Plain(Kind),
    Rank,
    Suit,
    Coin,
    /// A real from a continuous distribution.
    Drawn,
    /// A list of numbers.
    Numbers,
    /// That many coins.
    Flips,
    /// A real that is exact wherever it is whole, and one that is not.
    Root,
    Rounded,
    /// A number, which for a simulation is an estimate.
    Figure,
    /// One of its items, a list of some, a sequence of its own kind, and a list of such sequences.
    Item,
    Items,
    Same,
    Pieces,
    /// Itself, with other items.
    Changed,
    /// A list of what the second argument gives; for a distribution, another.
    Results,
}

/// The rows of one area. Each is its help; its forms, options, nature and fold; its example; and its code.
macro_rules! rows {
    ($(
        $(#[doc = $help:literal])+
        $name:ident $(($($parameter:ident: $takes:ident),*) -> $returns:ident)|+
        $(with ($($option:ident: $option_takes:ident),+))? $(, $nature:ident)? $(as $fold:ident)? $(; $bare:ident)?:
        $example:literal => $gives:literal, $run:expr;
    )+) => {
        pub const ROWS: &[super::Builtin] = {
            use super::signature::{Builtin, CallForm, Nature, Parameter, returns};
            use super::takes::Takes;
            &[$(Builtin {
                name: stringify!($name),
                forms: &[$(CallForm {
                    parameters: &[$(Parameter { name: stringify!($parameter), takes: Takes::$takes }),*],
                    returns: returns::$returns,
                }),+],
                options: &[$($(Parameter { name: stringify!($option), takes: Takes::$option_takes }),+)?],
                nature: [$(Nature::$nature,)? Nature::Pure][0],
                fold: [$(Some(super::Fold::$fold),)? None][0],
                is_bare: !concat!($(stringify!($bare))?).is_empty(),
                help: concat!($($help),+).trim_ascii(),
                example: $example,
                gives: $gives,
                run: $run,
            }),+]
        };
    };
}
pub(super) use rows;

/// Each type of result as one word, for the rows.
#[expect(non_upper_case_globals, reason = "they read as variants")]
pub(super) mod returns {
    pub use super::Returns::*;
    macro_rules! plain {
        ($($word:ident = $kind:ident),+) => { $(pub const $word: super::Returns = Plain(super::Kind::$kind);)+ };
    }
    plain!(Nothing = None, Truth = Boolean, Number = Number, Coins = Coins, Card = Card, Text = Text);
    plain!(List = List, Map = Map, Grid = Grid, Table = Table, Distribution = Distribution, Function = Function);
}

impl CallForm {
    fn fits(&self, given: usize) -> bool {
        let is_open = self.parameters.last().is_some_and(|last| last.name == "more");
        given == self.parameters.len() || is_open && given + 1 >= self.parameters.len()
    }
}

impl PartialEq for Builtin {
    fn eq(&self, other: &Builtin) -> bool {
        self.name == other.name
    }
}

impl Eq for Builtin {}

impl std::hash::Hash for Builtin {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}

impl Builtin {
    /// One that no script can name, for a check that the resolver or an engine adds.
    pub const fn internal(name: &'static str, run: Implementation) -> Builtin {
        let (help, example, gives, nature) = ("", "", "", Nature::Pure);
        Builtin { name, forms: &[], options: &[], nature, fold: None, is_bare: false, help, example, gives, run }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// With a value for each option after the others.
    #[inline(always)]
    pub fn call(&self, cx: &mut dyn Context, arguments: &[Value]) -> Result<Value> {
        if cx.follows_terms() {
            return super::terms::call(self, cx, Args(arguments));
        }
        (self.run)(cx, Args(arguments))
    }

    /// The form of a call with so many arguments, options included.
    pub fn form(&self, arguments: usize) -> Option<&'static CallForm> {
        self.forms.iter().find(|form| form.fits(arguments.saturating_sub(self.options.len())))
    }

    /// What each argument of such a call is for.
    pub fn parameters(&self, arguments: usize) -> impl Iterator<Item = &'static Parameter> + use<> {
        let plain = self.form(arguments).map_or(&[][..], |form| form.parameters);
        let plain = plain.iter().chain(plain.last().into_iter().cycle());
        plain.take(arguments.saturating_sub(self.options.len())).chain(self.options)
    }

    /// Its forms as a script writes them.
    pub fn signatures(&self) -> Vec<String> {
        let written = |form: &CallForm| {
            let plain = form.parameters.iter().map(|it| if it.name == "more" { "…" } else { it.name }.to_string());
            let all: Vec<String> = plain.chain(self.options.iter().map(|option| format!("{}:", option.name))).collect();
            if self.is_bare { self.name.into() } else { format!("{}({})", self.name, all.join(", ")) }
        };
        self.forms.iter().map(written).collect()
    }

    pub fn usage(&self) -> String {
        format!("it is used as `{}`, as in `{}`", self.signatures().join("` or `"), self.example)
    }

    /// `given` does not count options.
    pub fn check_count(&self, given: usize) -> Result<()> {
        let refuse = || error(format!("`{}` cannot take {}", self.name, counted(given, "argument"))).hint(self.usage());
        self.form(given + self.options.len()).map(drop).ok_or_else(refuse)
    }

    /// The position of an option among the row's.
    pub fn option(&self, name: &str) -> Result<usize> {
        let names = || self.options.iter().map(|option| option.name);
        names().position(|known| known == name).ok_or_else(|| {
            let is_plain = self.forms.iter().flat_map(|form| form.parameters).any(|plain| plain.name == name);
            let hint = match closest(name, names()) {
                _ if is_plain => format!("give the value without `{name}:` before it"),
                Some(meant) => format!("did you mean `{meant}:`?"),
                None => self.usage(),
            };
            error(format!("`{}` has no option `{name}`", self.name)).hint(hint)
        })
    }

    /// The error for an argument of a kind that its parameter cannot take.
    pub fn wrong_kind(&self, parameter: &Parameter, kind: Kind, value: Option<&Value>) -> Diagnostic {
        let (name, takes) = (self.name, parameter.takes);
        let hint = match (takes, kind) {
            (Takes::Data | Takes::Distribution, Kind::Number) => Some(
                "dice give one total: `exact { 2d6 }` has all its outcomes, `E(2d6)` is its average, and `rolls(2, d6)` lists the dice".into(),
            ),
            (Takes::Sequence, Kind::Map) if self.nature == Nature::Rolls => {
                Some("write a bag as `[\"red\"] * 3 + [\"blue\"] * 2`".into())
            }
            (_, Kind::Number) if takes.has_items() => Some(slips::DICE_ARE_A_TOTAL.into()),
            (Takes::Distribution, Kind::List) => Some("the share of a list is `count(xs, x) / len(xs)`".into()),
            (Takes::Distribution, _) => Some("`exact { … }` and `trials 1000 { … }` give distributions".into()),
            (_, Kind::Table) => Some(slips::PICK_A_COLUMN.into()),
            (Takes::Card, Kind::List) => {
                Some(format!("for a whole hand, write `map(hand, {name})`; for one card, `choose(deck())`"))
            }
            _ => value.and_then(slips::conversion_hint).map(String::from),
        };
        let is_option = self.options.iter().any(|option| option.name == parameter.name);
        let place = if is_option { format!(" for `{}:`", parameter.name) } else { String::new() };
        let found = value.map_or(kind.name().into(), format::described);
        let message = format!("`{name}` expected {}{place}, but this is {found}", takes.meaning().0);
        error(message).maybe_hint(hint).note(self.usage())
    }

    /// Puts a failure of its code into the row's words, and says which argument is to blame, if one is.
    #[cold]
    pub fn explain(&self, mut failure: Diagnostic, arguments: &[Value]) -> (Diagnostic, Option<usize>) {
        if failure.cause != Failure::WrongKind || failure.span.is_some() || self.forms.is_empty() {
            return (failure, None);
        }
        if let Some(index) = arguments.iter().position(|value| value.kind() == Kind::Density) {
            let hint = "it has `mean`, `variance`, `sd`, `prob`, `median` and `quantile`; `trials` gives one that lists its outcomes";
            return (error(format!("`{}` cannot take a continuous distribution", self.name)).hint(hint), Some(index));
        }
        let plain = arguments.len() - self.options.len();
        for (index, (parameter, value)) in self.parameters(arguments.len()).zip(arguments).enumerate() {
            if !parameter.takes.accepts(value.kind()) && (index < plain || *value != Value::None) {
                return (self.wrong_kind(parameter, value.kind(), Some(value)), Some(index));
            }
        }
        failure.message = format!("`{}` {}", self.name, failure.message);
        (failure.because(Failure::Mistake).note(self.usage()), None)
    }
}
