//! What a program needs to know of a value. Two lists that look alike through every view are interchangeable,
//! so `exact` keeps just one of them.

use crate::ir::tree::Expr;
use crate::value::Value;
use std::rc::Rc;

/// More views than this are treated as needing everything, which also bounds the analysis.
const MOST_VIEWS: usize = 12;

/// `P` is how the functions and numbers inside the views are given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Demand<P> {
    #[default]
    Dead,
    /// With no views, the value is used but nothing is learnt from it.
    Views(Vec<View<P>>),
    Whole,
}

/// Before the run, with expressions that can be evaluated at the point where the need holds.
pub type Need = Demand<Rc<Expr>>;
/// In one state, with their values.
pub type Reading = Demand<Value>;

/// One way of looking at a sequence: take its start, pass the items through the stages, and sum them up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View<P> {
    pub start: Option<P>,
    pub stages: Vec<(Stage, P)>,
    pub summary: Summary<P>,
    pub seeking: Seeking,
}

/// `in` and `find` look for a run, and not an item, if the sequence turns out to be text or coins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Seeking {
    Item,
    /// In a sequence that starts with this one.
    RunFromStart,
    RunAnyhow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Map,
    Filter,
    /// Whether the item passes a function, or equals any other value.
    Test,
    Equals,
    /// Keeps the items that are in a list.
    Among,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Summary<P> {
    /// `is_joined` if the sequence is also an operand of `+`, so that its kind matters.
    Len {
        is_joined: bool,
    },
    Sum,
    Min,
    Max,
    Best {
        count: P,
        is_highest: bool,
        is_summed: bool,
    },
    /// How many different items there are.
    Distinct,
    /// How many there are of each, without knowing of which.
    Shape,
    Set,
    Multiset,
    /// The multiset of a map's values.
    Values,
    First(P),
    Last(P),
    FirstTrue,
    /// How much of this run the latest items make up, or that it has occurred.
    Progress(P),
    /// How many stretches of equal items there are, and the length of the longest.
    RunCount,
    LongestRun,
    Order,
}

pub const LEN: Summary<Rc<Expr>> = Summary::Len { is_joined: false };

impl<P> From<Summary<P>> for View<P> {
    fn from(summary: Summary<P>) -> View<P> {
        View { start: None, stages: Vec::new(), summary, seeking: Seeking::Item }
    }
}

impl<P> Summary<P> {
    pub fn is_ordered(&self) -> bool {
        self.needs_what_came_before()
            || matches!(self, Summary::First(_) | Summary::Last(_) | Summary::FirstTrue | Summary::Order)
    }

    /// Whether two sequences that look alike may no longer do so when something is put in front of each.
    fn needs_what_came_before(&self) -> bool {
        matches!(self, Summary::Progress(_) | Summary::RunCount | Summary::LongestRun)
    }

    /// The summary that shows all that this one could.
    pub fn widest<Q>(&self) -> Summary<Q> {
        if self.is_ordered() { Summary::Order } else { Summary::Multiset }
    }

    fn convert<Q>(&self, convert: &mut dyn FnMut(&P) -> Option<Q>) -> Option<Summary<Q>> {
        Some(match *self {
            Summary::Len { is_joined } => Summary::Len { is_joined },
            Summary::Sum => Summary::Sum,
            Summary::Min => Summary::Min,
            Summary::Max => Summary::Max,
            Summary::Best { ref count, is_highest, is_summed } => {
                Summary::Best { count: convert(count)?, is_highest, is_summed }
            }
            Summary::Distinct => Summary::Distinct,
            Summary::Shape => Summary::Shape,
            Summary::Set => Summary::Set,
            Summary::Multiset => Summary::Multiset,
            Summary::Values => Summary::Values,
            Summary::First(ref count) => Summary::First(convert(count)?),
            Summary::Last(ref count) => Summary::Last(convert(count)?),
            Summary::FirstTrue => Summary::FirstTrue,
            Summary::Progress(ref run) => Summary::Progress(convert(run)?),
            Summary::RunCount => Summary::RunCount,
            Summary::LongestRun => Summary::LongestRun,
            Summary::Order => Summary::Order,
        })
    }
}

impl<P: Clone + PartialEq> View<P> {
    /// The summary, if the view is nothing more than that.
    pub fn bare(&self) -> Option<&Summary<P>> {
        (self.start.is_none() && self.stages.is_empty()).then_some(&self.summary)
    }

    pub fn is_ordered(&self) -> bool {
        self.start.is_some() || self.summary.is_ordered()
    }

    /// The same view or a wider one, for items that may end up anywhere.
    pub fn displaced(self) -> View<P> {
        let summary = if self.summary.needs_what_came_before() { Summary::Order } else { self.summary };
        View {
            summary,
            seeking: if self.seeking == Seeking::Item { Seeking::Item } else { Seeking::RunAnyhow },
            ..self
        }
    }

    /// The same view or a wider one, without a `start`.
    pub fn of_all_items(self) -> View<P> {
        self.start.clone().map_or(self, |count| Summary::First(count).into())
    }

    /// The view of a sequence from which this one's was made by `stage`.
    pub fn behind(self, stage: Stage, probe: P) -> View<P> {
        let mut view = if stage == Stage::Filter { self.of_all_items() } else { self };
        view.stages.insert(0, (stage, probe));
        view
    }

    /// Where a probe cannot be converted, the view stops short of it and sees everything there.
    fn convert<Q>(&self, convert: &mut dyn FnMut(&P) -> Option<Q>) -> View<Q> {
        let start = match self.start.as_ref().map(&mut *convert) {
            Some(None) => return Summary::Order.into(),
            start => start.flatten(),
        };
        let stages: Vec<_> = self.stages.iter().map_while(|(stage, probe)| Some((*stage, convert(probe)?))).collect();
        let summary = match (&self.stages[stages.len()..], &self.summary) {
            ([], summary) => summary.convert(convert),
            // `x in xs`, for an x that is not known yet.
            ([(Stage::Equals, _)], Summary::Max) => Some(Summary::Set),
            _ => None,
        };
        View { start, stages, summary: summary.unwrap_or_else(|| self.summary.widest()), seeking: self.seeking }
    }
}

impl<P: Clone + PartialEq> Demand<P> {
    pub fn of(views: impl IntoIterator<Item = impl Into<View<P>>>) -> Self {
        let mut demand = Demand::Views(Vec::new());
        views.into_iter().for_each(|view| demand.add(view.into()));
        demand
    }

    /// For a value that is worked out, even if nothing is then done with it.
    pub fn alive(&self) -> Self {
        if *self == Demand::Dead { Demand::Views(Vec::new()) } else { self.clone() }
    }

    pub fn views(&self) -> Vec<View<P>> {
        match self {
            Demand::Dead => Vec::new(),
            Demand::Views(views) => views.clone(),
            Demand::Whole => vec![Summary::Order.into()],
        }
    }

    fn add(&mut self, view: View<P>) {
        let Demand::Views(views) = self else { return };
        let multiset = View::from(Summary::Multiset);
        let is_in_multiset =
            |view: &View<P>| !view.is_ordered() && view.seeking == Seeking::Item && view.summary != Summary::Values;
        if views.contains(&view) || is_in_multiset(&view) && views.contains(&multiset) {
            return;
        } else if view == multiset {
            views.retain(|other| !is_in_multiset(other));
        }
        if view.bare() == Some(&Summary::Order) || views.len() == MOST_VIEWS {
            *self = Demand::Whole
        } else {
            views.push(view)
        }
    }

    pub fn include(&mut self, other: &Self) {
        if *other != Demand::Dead {
            *self = std::mem::replace(self, Demand::Dead).alive();
            other.views().into_iter().for_each(|view| self.add(view));
        }
    }

    pub fn is_ordered(&self) -> bool {
        self.views().iter().any(View::is_ordered)
    }

    pub fn convert<Q: Clone + PartialEq>(&self, mut convert: impl FnMut(&P) -> Option<Q>) -> Demand<Q> {
        match self {
            Demand::Dead => Demand::Dead,
            Demand::Views(views) => Demand::of(views.iter().map(|view| view.convert(&mut convert))),
            Demand::Whole => Demand::Whole,
        }
    }

    /// What is needed of any part of a sequence that is joined from several.
    pub fn of_part(&self) -> Self {
        Demand::of(self.of_first_part().views().into_iter().map(View::displaced))
    }

    pub fn of_first_part(&self) -> Self {
        // Even if nothing reads the whole, its parts must be of a kind that can be joined.
        let unread = self.views().is_empty().then(|| Summary::Len { is_joined: true }.into());
        Demand::of(self.views().into_iter().chain(unread).map(View::of_all_items).map(|view| {
            let summary = match view.summary {
                Summary::Len { .. } => Summary::Len { is_joined: true },
                Summary::Best { count, is_highest, .. } => Summary::Best { count, is_highest, is_summed: false },
                Summary::Distinct => Summary::Set,
                Summary::Shape => Summary::Multiset,
                other => other,
            };
            View { summary, ..view }
        }))
    }
}
