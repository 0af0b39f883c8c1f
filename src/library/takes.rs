//! The types of the built-ins' parameters.

use crate::diagnostic::Diagnostic;
use crate::value::{Kind, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    Any,
    Number,
    Whole,
    /// A whole number, 0 or more.
    Count,
    Probability,
    Truth,
    /// A truth whose comparisons are shown if it is false.
    Condition,
    Text,
    Card,
    Coins,
    Sequence,
    /// A sequence of numbers or truths. `Value::summand` makes a truth 1 or 0.
    Numbers,
    /// A sequence, or a map as its pairs.
    Items,
    /// A distribution, or a sequence other than a table.
    Data,
    /// A sequence, a map or a distribution.
    Collection,
    Map,
    Grid,
    Table,
    /// A map or a table.
    Keyed,
    Distribution,
    Function,
    /// A function that gives a truth.
    Test,
    ValueOrTest,
    /// An expression to evaluate again and again, which arrives as a function without arguments.
    Fresh,
}

impl Takes {
    /// The words for it, and the kinds of value that may do. Any may, if there are none.
    pub(super) fn meaning(self) -> (&'static str, &'static [Kind]) {
        use Kind::*;
        match self {
            Takes::Any | Takes::ValueOrTest | Takes::Fresh => ("a value", &[]),
            Takes::Number | Takes::Probability => ("a number", &[Number]),
            Takes::Whole | Takes::Count => ("a whole number", &[Number]),
            Takes::Truth | Takes::Condition => ("true or false", &[Boolean]),
            Takes::Text => ("text", &[Text]),
            Takes::Card => ("a card", &[Card]),
            Takes::Coins => ("coins", &[Coins]),
            Takes::Sequence => ("a list or another sequence", &[List, Text, Coins, Grid, Table]),
            Takes::Numbers => ("a list or another sequence", &[List, Text, Coins, Grid]),
            Takes::Items => ("a list or another sequence", &[List, Text, Coins, Grid, Table, Map]),
            Takes::Data => ("a list or a distribution", &[List, Text, Coins, Grid, Distribution, Density]),
            Takes::Collection => {
                ("a list, a map or a distribution", &[List, Text, Coins, Grid, Table, Map, Distribution, Density])
            }
            Takes::Map => ("a map", &[Map]),
            Takes::Table => ("a table", &[Table]),
            Takes::Keyed => ("a map or a table", &[Map, Table]),
            Takes::Grid => ("a grid", &[Grid]),
            Takes::Distribution => ("a distribution", &[Distribution, Density]),
            Takes::Function | Takes::Test => ("a function, such as `x => x > 3`", &[Function]),
        }
    }

    pub fn accepts(self, kind: Kind) -> bool {
        self.meaning().1.is_empty() || self.meaning().1.contains(&kind)
    }

    /// Whether it is a collection, whose items will be used.
    pub fn has_items(self) -> bool {
        self.meaning().1.contains(&Kind::List)
    }

    #[cold]
    pub(super) fn refuse(self, value: &Value) -> Diagnostic {
        value.is_not(self.meaning().0)
    }
}
