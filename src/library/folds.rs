//! What a built-in does with its sequence, so that `exact` can follow it item by item. One that is not listed here
//! is given its arguments whole, which is slower but always right.

use super::Builtin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// Its value is that of the one roll that it makes.
    Source,
    Choose,
    Flips,
    Draw,
    Rolls,
    Fill,
    Len,
    Sum,
    Mean,
    Product,
    Cumulative,
    Min,
    Max,
    Count,
    Any,
    All,
    Find,
    StartsWith,
    EndsWith,
    Contains,
    Map,
    Filter,
    Sort,
    Unique,
    Counts,
    Highest,
    Lowest,
    Median,
    First,
    Last,
    Reverse,
    List,
    Keys,
    Values,
    Get,
    Without,
    Runs,
    Join,
    /// It moves items about without looking at them.
    Rearrange,
    /// Nothing is known but that the order of the items does not matter.
    Unordered,
}

impl Builtin {
    pub fn fold(&self) -> Option<Fold> {
        Some(match self.name {
            "coin" | "chance" | "race" | "flip_until" | "binomial" | "geometric" | "poisson" => Fold::Source,
            "uniform" | "normal" | "exponential" | "gamma" | "beta" => Fold::Source,
            "choose" => Fold::Choose,
            "flips" => Fold::Flips,
            "draw" | "shuffle" => Fold::Draw,
            "rolls" => Fold::Rolls,
            "fill" => Fold::Fill,
            "len" => Fold::Len,
            "sum" => Fold::Sum,
            "mean" => Fold::Mean,
            "product" => Fold::Product,
            "cumulative" => Fold::Cumulative,
            "min" => Fold::Min,
            "max" => Fold::Max,
            "count" => Fold::Count,
            "any" => Fold::Any,
            "all" => Fold::All,
            "find" => Fold::Find,
            "starts_with" => Fold::StartsWith,
            "ends_with" => Fold::EndsWith,
            "contains" => Fold::Contains,
            "map" => Fold::Map,
            "filter" => Fold::Filter,
            "sort" => Fold::Sort,
            "unique" => Fold::Unique,
            "counts" => Fold::Counts,
            "highest" => Fold::Highest,
            "lowest" => Fold::Lowest,
            "median" => Fold::Median,
            "first" => Fold::First,
            "last" => Fold::Last,
            "reverse" => Fold::Reverse,
            "list" => Fold::List,
            "keys" => Fold::Keys,
            "values" => Fold::Values,
            "get" => Fold::Get,
            "without" => Fold::Without,
            "runs" => Fold::Runs,
            "join" => Fold::Join,
            "windows" | "chunks" | "zip" | "subsets" | "grid" | "rows" | "columns" | "diagonals" => Fold::Rearrange,
            "variance" | "sd" | "sample_variance" | "sample_sd" | "mode" | "quantile" => Fold::Unordered,
            _ => return None,
        })
    }
}

impl Fold {
    /// Whether a call with so many arguments gives the same for any order of the items of the first.
    pub fn ignores_order(self, arguments: usize) -> bool {
        use Fold::*;
        matches!(self, Unique | Counts | Highest | Lowest | Median | Unordered)
            || matches!(self, Min | Max | Sort) && arguments == 1
    }

    /// Which end it reads of the sorted items, if only one.
    pub fn takes_highest(self) -> Option<bool> {
        match self {
            Fold::Max | Fold::Highest => Some(true),
            Fold::Min | Fold::Lowest => Some(false),
            _ => None,
        }
    }
}

impl Eq for Builtin {}

impl std::hash::Hash for Builtin {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}
