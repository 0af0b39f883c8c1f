//! What a built-in does with its sequence, so that `exact` and batches can follow it item by item. One whose row does
//! not say is given its arguments whole, which is slower but always right.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// Its value is that of the one roll that it makes.
    Source,
    /// The same, and a total over as many tries as its first argument says.
    Tries,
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
    Abs,
    /// It moves items about without looking at them.
    Rearrange,
    /// Nothing is known but that the order of the items does not matter.
    Unordered,
}

impl Fold {
    /// Whether a call with so many arguments may be handed the items of the first sorted. Totals and counts are left
    /// out, since the engines have cheaper ways with those.
    pub fn ignores_order(self, arguments: usize) -> bool {
        use Fold::*;
        matches!(self, Unique | Counts | Highest | Lowest | Median | Unordered)
            || matches!(self, Min | Max | Sort) && arguments == 1
    }

    /// Whether it never calls a function or solves an experiment, whatever it is given.
    #[inline(always)]
    pub fn runs_no_code(self) -> bool {
        use Fold::*;
        matches!(
            self,
            Choose | Draw | Len | Sum | First | Last | StartsWith | EndsWith | Contains | Keys | Values | Get
        )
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
