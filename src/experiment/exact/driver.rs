//! Takes plans from one queue, under one budget, until one answers. Each gets a little of the budget and then more, so
//! that no answer waits long for a hopeless plan. The answer is then held against a simulation.

use super::code::Code;
use super::floor::Floor;
use super::passes::FIRST_BITS;
use super::plan::{Plan, Strategy};
use super::{Answer, Engine, Query, Question, Stage, blame, explain};
use crate::chance::choices::Choices;
use crate::chance::chooser::Chooser;
use crate::chance::odds::Pass;
use crate::chance::source::Source;
use crate::diagnostic::{Failure, Result, Signal, signal};
use crate::eval::{Inside, Walker};
use crate::experiment::audit::{self, Sample};
use crate::library::{Context, verdict};
use crate::limits;
use crate::value::{Kind, Value, equal};

/// For each turn, the share of the budget that the first plan gets, that the floor gets, and that each other gets.
/// In the last turn those others share theirs.
const SHARES: [[f64; 3]; 3] = [[0.004, 0.015, 0.004], [0.04, 0.1, 0.03], [1.0, 0.25, 0.15]];
/// Within this many calls the short turns are skipped, or each level of experiments would start all below it again.
const DEEPLY_NESTED: usize = 20;
const HOPELESS: u64 = u64::MAX;

/// Answers a query, using at most about this share of the budget.
pub fn answer(walker: &mut Walker, query: Query, share: f64) -> Result<Value> {
    let explains = walker.world.settings.explains && walker.inside != Inside::Exact;
    walker.inside = Inside::Exact;
    walker.remembering(|walker| {
        let is_due = audit::is_due(walker, query.block);
        // After a contradiction, the plan that shares nothing with the others gets a try, and then the one with the
        // fewest shortcuts.
        let firsts = [Plan::PLAIN, Plan::FLOOR, Plan::PLAIN.with(Strategy::Wary)];
        let is_plain_off = walker.world.settings.without.iter().any(|off| off == "plain");
        for (retries, &first) in firsts[is_plain_off as usize..].iter().enumerate() {
            let start = walker.meter.spent();
            let answer = match Driver::new(walker, query, share, first, explains).run() {
                Err(failure) if retries > 0 && failure.cause != Failure::Stopped => continue,
                answer => answer?,
            };
            if !is_due || !is_contradicted(walker, query, &answer, walker.meter.spent() - start)? {
                return Ok(answer.into_value());
            }
            explain::say(walker, explains, || explain::contradiction(&answer));
            // A test must see it.
            if cfg!(any(test, debug_assertions)) {
                explain::say(walker, explains, || "a debug build tries no other plan".into());
                break;
            }
        }
        Err(audit::own_fault())
    })
}

/// One turn of one plan, without a second opinion. Also gives the plans that might do better.
#[cfg(test)]
pub fn by_plan(walker: &mut Walker, query: Query, plan: Plan) -> (Result<Value>, Vec<Plan>) {
    walker.inside = Inside::Exact;
    let mut driver = Driver::new(walker, query, 1.0, plan, false);
    let answer = driver.take_turn(0, SHARES.len() - 1, driver.work(1.0), true);
    (answer.map(Answer::into_value), driver.queue[1..].iter().map(|(plan, _)| *plan).collect())
}

/// All that passes between the driver and a plan, but for the answer.
#[derive(Default)]
pub struct Turn {
    /// Whether the plan will get another, if it gives up early.
    pub is_first_try: bool,
    /// Whether it may settle for a real, and whether it has. It may not while the plain plan could still find the fraction.
    pub may_cut: bool,
    pub has_cut: bool,
    /// The changes of strategy that would have made a difference.
    pub noticed: Plan,
    pub suspect: Option<blame::Suspect>,
    /// The work that it would have needed, if it gave up early.
    pub foreseen: Option<u64>,
    /// The least and the greatest that a result can be, if its mean was added up term by term.
    pub range_of_terms: Option<[f64; 2]>,
    /// Only for `--explain`.
    pub record: Option<explain::Record>,
}

struct Driver<'d, 'a> {
    walker: &'d mut Walker<'a>,
    query: Query<'d>,
    pass: Pass,
    /// Each with the least work that it is known to need.
    queue: Vec<(Plan, u64)>,
    code: Code<'a>,
    floor: Floor,
    /// Whether some plan has found that there is no fraction.
    has_cut: bool,
    suspect: Option<blame::Suspect>,
    explains: bool,
}

impl<'d, 'a> Driver<'d, 'a> {
    fn new(walker: &'d mut Walker<'a>, query: Query<'d>, share: f64, first: Plan, explains: bool) -> Self {
        let pass = Pass::new(FIRST_BITS, walker.world.settings.budget * share);
        Driver {
            walker,
            query,
            pass,
            queue: vec![(first, 0)],
            code: Code::default(),
            floor: Floor::default(),
            has_cut: false,
            suspect: None,
            explains,
        }
    }

    fn run(&mut self) -> Result<Answer> {
        let (last_turn, mut running) = (SHARES.len() - 1, None);
        for turn in if self.walker.depth > DEEPLY_NESTED { last_turn } else { 0 }..=last_turn {
            for at in 0.. {
                // The floor is always tried in the end.
                if turn == last_turn && at == self.queue.len() {
                    self.enqueue(Plan::FLOOR);
                }
                let Some(&(plan, needed)) = self.queue.get(at) else { break };
                let is_rival = |&&(plan, needed): &&(Plan, u64)| {
                    needed < if plan == Plan::FLOOR { self.work(SHARES[1][1]) } else { HOPELESS }
                };
                let is_alone = turn > 0 && self.queue.iter().filter(is_rival).all(|(other, _)| *other == plan);
                let [first, floor, other] = SHARES[if is_alone { last_turn } else { turn }];
                let share = if at == 0 {
                    first
                } else if plan == Plan::FLOOR {
                    floor
                } else if turn == last_turn {
                    other
                        / self.queue[1..].iter().filter(is_rival).filter(|it| it.0 != Plan::FLOOR).count().max(1) as f64
                } else {
                    other
                };
                let allowed = self.work(share);
                if needed > allowed {
                    continue;
                }
                let may_cut = at == 0 || self.has_cut || self.queue[0].1 == HOPELESS || turn == last_turn || is_alone;
                match self.take_turn(at, turn, allowed, may_cut) {
                    // An outer experiment has run out.
                    Err(failure) if self.walker.meter.spent() > self.walker.meter.limit() => return Err(failure),
                    Err(failure) if failure.cause == Failure::OverBudget => running = running.or(failure.span),
                    Err(stop) if stop.is(Signal::Unfit) || stop.is(Signal::Yields) => {}
                    result => return result,
                }
                if is_alone {
                    self.queue[at].1 = HOPELESS;
                }
            }
        }
        Err(blame::too_large(self.walker, self.query, self.suspect.take(), running))
    }

    fn work(&self, share: f64) -> u64 {
        (self.pass.scaled(limits::EXACT_WORK) as f64 * share) as u64
    }

    fn enqueue(&mut self, plan: Plan) {
        let is_off = plan.names().any(|name| self.walker.world.settings.without.iter().any(|off| off == name));
        if !is_off && self.queue.iter().all(|(known, _)| *known != plan) {
            self.queue.push((plan, 0));
        }
    }

    fn take_turn(&mut self, at: usize, turn: usize, allowed: u64, may_cut: bool) -> Result<Answer> {
        let (plan, start) = (self.queue[at].0, self.walker.meter.spent());
        let limit = self.walker.meter.allow(allowed)?;
        // A roll that the analysis missed must stop the run, and never be drawn at random.
        let chooser = std::mem::replace(&mut self.walker.chooser, Chooser::without_choices());
        let mut engine = Engine::new(self.walker, &mut self.code, self.pass.clone(), plan);
        let record = self.explains.then(explain::Record::default);
        engine.turn = Turn { is_first_try: turn == 0, may_cut, record, ..Turn::default() };
        engine.floor = plan.has(Strategy::Floor).then_some(&mut self.floor);
        let result = engine.answer(self.query);
        engine.turn.noticed.set(Strategy::Labels, engine.may_have_labels());
        let Engine { plan: last_plan, turn: Turn { noticed, has_cut, suspect, foreseen, record, .. }, .. } = engine;
        self.walker.chooser = chooser;
        self.walker.meter.restore(limit);

        let spent = self.walker.meter.spent() - start;
        explain::say(self.walker, self.explains, || explain::turn(last_plan, [spent, allowed], record, &result));
        self.queue[at].1 = match &result {
            Err(stop) if stop.is(Signal::Yields) => 0,
            Err(stop) if stop.is(Signal::Unfit) => HOPELESS,
            _ if spent > allowed && plan == Plan::FLOOR => 0,
            _ if spent > allowed => spent,
            _ => foreseen.unwrap_or(HOPELESS),
        };
        self.has_cut |= has_cut;
        self.suspect = if at == 0 { suspect.or(self.suspect.take()) } else { self.suspect.take().or(suspect) };
        last_plan.rivals(noticed).for_each(|rival| self.enqueue(rival));
        result
            .map_err(|failure| if failure.is(Signal::Suspended) { blame::cannot_follow(failure.span) } else { failure })
    }
}

fn is_contradicted(walker: &mut Walker, query: Query, answer: &Answer, work: u64) -> Result<bool> {
    let trial = |walker: &mut Walker| match (query.question, answer) {
        // A step from the shares of the long run leads to the same shares.
        (Question::LongRun(_), Answer::Table(shares)) => {
            let state = walker.roll(Source::Choose(Choices::new(shares)?))?;
            walker.call_with(query.block, state)
        }
        _ => query.stages.iter().try_fold(walker.in_frame(query.block, Walker::body)?, |value, stage| match stage {
            Stage::Map(other) if other.kind() != Kind::Function => Ok(equal(&value, other).into()),
            Stage::Map(function) => walker.call_with(function, value),
            Stage::Filter(test) if verdict(&walker.call_with(test, value.clone())?)? => Ok(value),
            Stage::Filter(_) => Err(signal(Signal::Rejected)),
        }),
    };
    match answer {
        Answer::Table(table) if let Some(table) = table.as_distribution() => {
            audit::contradicts(walker, work, &trial, &|sample: &Sample| sample.against_table(table))
        }
        Answer::Mean(mean, bounds) if let Some(mean) = mean.as_f64() => {
            audit::contradicts(walker, work, &trial, &|sample: &Sample| sample.against_mean(mean, *bounds))
        }
        _ => Ok(false),
    }
}
