//! Looks at items through views, and keeps one representative of all the sequences that look alike.

use super::Engine;
use super::need::{Need, Reading, Seeking, Stage, Summary, View};
use super::propagate::State;
use crate::diagnostic::{Result, Signal};
use crate::library::{Context, verdict};
use crate::syntax::ast::Operator;
use crate::value::sequence::Sequence;
use crate::value::{Kind, Value, compare, equal, operators, sort_order};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What each view makes of one item; `None` where a filter drops it.
pub type Signature = SmallVec<[Option<Value>; 2]>;
/// What one view has gathered of the items so far.
pub type Gathered = SmallVec<[Value; 2]>;
/// The same for every view. Sequences with equal digests are interchangeable.
pub type Digest = SmallVec<[Gathered; 1]>;

pub type Representatives = FxHashMap<(Kind, Vec<View<Value>>, Digest), Value>;

/// Forgetting them costs some merging, and never correctness.
const MOST_REPRESENTATIVES: usize = 500_000;

/// Each item is compared with every start of the run.
const LONGEST_RUN: usize = 100;

/// Views that are sure to work on some items, and the signature of each item.
pub struct Lens {
    pub views: Vec<View<Value>>,
    pub signatures: Vec<Signature>,
}

pub fn as_count(value: &Value) -> Option<usize> {
    value.as_int()?.try_into().ok()
}

/// A failed look ahead means only that less can be merged, but an interruption must get through.
fn leniently<T>(result: Result<Option<T>>) -> Result<Option<T>> {
    result.or_else(|failure| if failure.is_mistake() || failure.is(Signal::Rejected) { Ok(None) } else { Err(failure) })
}

impl Engine<'_, '_> {
    /// Evaluates the probes of a need in one state.
    pub(super) fn reading(&mut self, need: &Need, state: &mut State) -> Result<Reading> {
        let mut outcome = Ok(());
        let reading = need.convert(|probe| {
            let value = leniently(self.walker.without_chance(|walker| walker.eval_in(state, probe)));
            value.unwrap_or_else(|stop| {
                outcome = Err(stop);
                None
            })
        });
        outcome.map(|()| reading)
    }

    /// The views must have no `start`.
    pub(super) fn lens(&mut self, views: Vec<View<Value>>, kind: Kind, items: &[Value]) -> Result<Lens> {
        let mut lens = Lens { views: Vec::new(), signatures: vec![Signature::new(); items.len()] };
        for mut view in views {
            let is_one_item = |(_, target): &(Stage, Value)| target.as_sequence().is_none_or(|run| run.len() == 1);
            let seeks_item = matches!(view.summary, Summary::Max | Summary::FirstTrue)
                && view.stages.last().is_some_and(is_one_item);
            if view.seeking != Seeking::Item && kind != Kind::List && !seeks_item {
                view = match (view.seeking, &view.stages[..], &view.summary) {
                    (Seeking::RunFromStart, [(Stage::Equals, run)], Summary::Max) => {
                        Summary::Progress(run.clone()).into()
                    }
                    _ => Summary::Order.into(),
                };
            }
            let mut seen: Vec<Option<Value>> = items.iter().cloned().map(Some).collect();
            for index in 0..view.stages.len() {
                let Some(next) = self.through(&view.stages[index], &seen)? else {
                    view.stages.truncate(index);
                    view.summary = view.summary.widest();
                    break;
                };
                seen = next;
            }
            let can_add = || seen.iter().flatten().all(|item| matches!(item.kind(), Kind::Number | Kind::Boolean));
            view.summary = match view.summary {
                Summary::Sum | Summary::Best { is_summed: true, .. } if !can_add() => Summary::Multiset,
                Summary::Best { ref count, .. } | Summary::First(ref count) | Summary::Last(ref count)
                    if as_count(count).is_none() =>
                {
                    view.summary.widest()
                }
                Summary::Progress(ref run) if run.as_sequence().is_none_or(|run| run.len() > LONGEST_RUN) => {
                    Summary::Order
                }
                Summary::Values => Summary::Order,
                fine => fine,
            };
            let is_blind = matches!(view.summary, Summary::Len { .. });
            for (signature, item) in lens.signatures.iter_mut().zip(seen) {
                signature.push(item.map(|item| if is_blind { Value::None } else { item }));
            }
            lens.views.push(view);
        }
        Ok(lens)
    }

    /// `None` if the stage fails or rolls on some item, which the program itself may never give it.
    fn through(
        &mut self,
        (stage, probe): &(Stage, Value),
        items: &[Option<Value>],
    ) -> Result<Option<Vec<Option<Value>>>> {
        self.walker.meter.spend(2 * items.len() as u64)?;
        leniently(self.walker.without_chance(|walker| {
            let mut pass = |item: &Value| match stage {
                Stage::Equals => Ok(Some(equal(item, probe).into())),
                Stage::Test => {
                    (walker as &mut dyn Context).passes(probe, item.clone()).map(|passes| Some(passes.into()))
                }
                Stage::Among => Ok(probe.sequence()?.find_item(item).map(|_| item.clone())),
                Stage::Map => walker.call(probe, item.clone()).map(Some),
                Stage::Filter => Ok(verdict(&walker.call(probe, item.clone())?)?.then(|| item.clone())),
            };
            items.iter().map(|item| item.as_ref().map_or(Ok(None), &mut pass)).collect()
        }))
    }

    /// The first sequence met that the program cannot tell from this one.
    pub(super) fn representative(&mut self, value: Value, need: &Need, state: &mut State) -> Result<Value> {
        let items = match (need, value.as_sequence()) {
            (Need::Views(_), Some(items)) if !matches!(items, Sequence::Range { .. }) && value.kind() != Kind::Grid => {
                items.items()?
            }
            _ => return Ok(value),
        };
        let Reading::Views(views) = self.reading(need, state)? else { return Ok(value) };
        let lens = self.lens(views.into_iter().map(View::of_all_items).collect(), value.kind(), &items)?;
        let mut digest = lens.empty_digest();
        for signature in &lens.signatures {
            self.walker.meter.spend(4 + digest.iter().map(|gathered| gathered.len() as u64).sum::<u64>() / 16)?;
            lens.gather(&mut digest, signature, 1, false)?;
        }
        if self.representatives.len() == MOST_REPRESENTATIVES {
            self.representatives.clear();
        }
        Ok(self.representatives.entry((value.kind(), lens.views, digest)).or_insert_with(|| value.clone()).clone())
    }
}

impl Lens {
    pub fn empty_digest(&self) -> Digest {
        self.views.iter().map(|_| Gathered::new()).collect()
    }

    /// Adds `times` items with this signature. `is_grouped` promises that there is one view, and that equal items
    /// all come at once, best first; some summaries can then be kept far smaller.
    pub fn gather(&self, digest: &mut Digest, signature: &Signature, times: usize, is_grouped: bool) -> Result<()> {
        for ((view, gathered), item) in self.views.iter().zip(digest).zip(signature) {
            if let Some(item) = item.as_ref().filter(|_| times > 0) {
                gather(&view.summary, gathered, item, times, is_grouped)?;
            }
        }
        Ok(())
    }
}

/// Adds `times` of `item` to the total at `index`.
fn add(gathered: &mut Gathered, index: usize, item: &Value, times: usize) -> Result<()> {
    gathered.resize(gathered.len().max(index + 1), Value::Int(0));
    let item = item.summand()?;
    let more = if times == 1 {
        item.into_owned()
    } else {
        operators::binary(Operator::Multiply, &item, &Value::count(times))?
    };
    gathered[index] = operators::add(&gathered[index], &more)?;
    Ok(())
}

/// How much of a run the latest items make up, after one more. A whole run stays whole.
fn advanced(run: Sequence, matched: usize, item: &Value) -> usize {
    let fits = |&len: &usize| {
        equal(&run.get(len - 1), item) && (1..len).all(|back| equal(&run.get(len - 1 - back), &run.get(matched - back)))
    };
    if matched == run.len() { matched } else { (1..=matched + 1).rev().find(fits).unwrap_or(0) }
}

fn insert_sorted(gathered: &mut Gathered, item: &Value, times: usize) {
    let place = gathered.partition_point(|other| sort_order(other, item).is_le());
    gathered.insert_many(place, std::iter::repeat_n(item.clone(), times));
}

fn gather(
    summary: &Summary<Value>,
    gathered: &mut Gathered,
    item: &Value,
    times: usize,
    is_grouped: bool,
) -> Result<()> {
    let limit = |count: &Value| as_count(count).unwrap_or(0);
    let keep_last = |gathered: &mut Gathered, count: usize| _ = gathered.drain(..gathered.len().saturating_sub(count));
    match summary {
        Summary::Len { .. } => add(gathered, 0, &Value::Int(1), times)?,
        Summary::Sum => add(gathered, 0, item, times)?,
        Summary::Min | Summary::Max => {
            let is_better = |best: &Value| match compare(item, best) {
                std::cmp::Ordering::Equal => sort_order(item, best).is_gt(),
                order => order.is_gt() == (*summary == Summary::Max),
            };
            if gathered.first().is_none_or(is_better) {
                *gathered = smallvec::smallvec![item.clone()];
            }
        }
        Summary::Best { count, is_summed: true, .. } if is_grouped => {
            let counted = times.min(limit(count) - gathered.first().map_or(0, limit));
            if counted > 0 {
                add(gathered, 0, &Value::Int(1), counted).and_then(|()| add(gathered, 1, item, counted))?;
            }
        }
        Summary::Best { count, is_highest, .. } => {
            insert_sorted(gathered, item, times.min(limit(count)));
            if *is_highest { keep_last(gathered, limit(count)) } else { gathered.truncate(limit(count)) }
        }
        Summary::Distinct if is_grouped => add(gathered, 0, &Value::Int(1), 1)?,
        Summary::Shape if is_grouped => insert_sorted(gathered, &Value::count(times), 1),
        Summary::Distinct | Summary::Set => insert_sorted(gathered, item, !gathered.contains(item) as usize),
        Summary::Shape | Summary::Multiset => insert_sorted(gathered, item, times),
        Summary::First(count) => {
            gathered.extend(std::iter::repeat_n(item.clone(), times.min(limit(count) - gathered.len())))
        }
        Summary::Last(count) => {
            gathered.extend(std::iter::repeat_n(item.clone(), times));
            keep_last(gathered, limit(count));
        }
        // The misses so far, and then a mark once there has been a hit.
        Summary::FirstTrue if gathered.len() == 2 => {}
        Summary::FirstTrue if *item == Value::True => add(gathered, 1, &Value::Int(1), 1)?,
        Summary::FirstTrue => add(gathered, 0, &Value::Int(1), times)?,
        Summary::Progress(run) => {
            let run = run.sequence()?;
            let matched = (0..times).fold(gathered.first().map_or(0, limit), |matched, _| advanced(run, matched, item));
            *gathered = smallvec::smallvec![Value::count(matched)];
        }
        // The latest item, and then the runs so far; or the length of the latest run, and of the longest.
        Summary::RunCount | Summary::LongestRun => {
            let goes_on = gathered.first().is_some_and(|latest| equal(latest, item));
            let [so_far, longest] = [1, 2].map(|index| gathered.get(index).map_or(0, limit));
            *gathered = smallvec::smallvec![item.clone()];
            if *summary == Summary::RunCount {
                gathered.push(Value::count(so_far + !goes_on as usize));
            } else {
                let latest = times + if goes_on { so_far } else { 0 };
                gathered.extend([latest, latest.max(longest)].map(Value::count));
            }
        }
        Summary::Order | Summary::Values => gathered.extend(std::iter::repeat_n(item.clone(), times)),
    }
    Ok(())
}
