//! The ways of going about an experiment, as data. Every plan that finishes gives the same answer.

/// A change from the plain way of tracing, which suits some experiments and slows others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// A mean is added up from the means of its terms.
    Termwise,
    /// Faces that are only compared with each other are not told apart.
    Labels,
    /// Code that starts afresh until it is content is traced for its last try alone.
    LastTry,
    /// A list of random length has an item for each place that it may fill, and not a trace for each length.
    Ragged,
    /// A function that reads the whole list is applied to each value, and not to each position.
    ByValue,
    /// A short list or map stays item by item in the state of a loop, and in a function that calls itself twice.
    Itemwise,
    /// A sorted list is dealt from its lowest item up.
    Ranked,
    /// Loops go round by round, where they could be unrolled.
    Stepwise,
    /// Nothing is traced: see `floor`.
    Floor,
    /// A built-in gets its list whole, unless the kinds of the items are known.
    Wary,
}

/// In the order in which they are tried, with the names that `--explain` and `--without` use.
pub const STRATEGIES: [(Strategy, &str); 10] = [
    (Strategy::Termwise, "termwise"),
    (Strategy::Labels, "labels"),
    (Strategy::LastTry, "last-try"),
    (Strategy::Ragged, "ragged"),
    (Strategy::ByValue, "by-value"),
    (Strategy::Itemwise, "itemwise"),
    (Strategy::Ranked, "ranked"),
    (Strategy::Stepwise, "stepwise"),
    (Strategy::Floor, "floor"),
    (Strategy::Wary, "wary"),
];

/// A set of strategies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plan(u16);

impl Plan {
    pub const PLAIN: Plan = Plan(0);
    pub const FLOOR: Plan = Plan::PLAIN.with(Strategy::Floor);

    pub const fn with(self, strategy: Strategy) -> Plan {
        Plan(self.0 | 1 << strategy as u16)
    }

    pub fn has(self, strategy: Strategy) -> bool {
        self == self.with(strategy)
    }

    pub fn set(&mut self, strategy: Strategy, is_on: bool) {
        self.0 = self.0 & !(1 << strategy as u16) | (is_on as u16) << strategy as u16;
    }

    pub fn add_if(&mut self, strategy: Strategy, holds: bool) {
        self.set(strategy, holds || self.has(strategy));
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        STRATEGIES.into_iter().filter(move |(strategy, _)| self.has(*strategy)).map(|(_, name)| name)
    }

    /// The plans worth trying after this one, given what it `noticed` would have made a difference. Only labels go
    /// well with another change.
    pub fn rivals(self, noticed: Plan) -> impl Iterator<Item = Plan> {
        let may_change =
            self == Plan::PLAIN || self == Plan::PLAIN.with(Strategy::Labels) && noticed.has(Strategy::Labels);
        let changes = STRATEGIES
            .into_iter()
            .filter(move |&(strategy, _)| noticed.has(strategy) && (may_change || strategy == Strategy::Floor));
        changes.map(move |(strategy, _)| if strategy == Strategy::Floor { Plan::FLOOR } else { self.with(strategy) })
    }
}
