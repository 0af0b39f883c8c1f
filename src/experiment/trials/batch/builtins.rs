//! The built-ins that call a function or go through a list, on lists that have too many cases to look up. A
//! built-in whose fold is not here is still run in batches, by `lookups`.

use super::cases::{Basic, Task, case_count};
use super::columns::Mask;
use super::lanes::{Columns, Lanes, MOST_ITEMS, Member};
use super::state::Batch;
use crate::library::{Builtin, Fold, Nature};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;
use std::rc::Rc;

/// With no more cases than this, a table is quicker than columns.
const FEW_CASES: u64 = 64;
/// The walker adds up a longer list by halves, which rounds reals differently.
const MOST_ADDED_IN_ORDER: usize = 256;

impl Batch<'_, '_> {
    pub fn builtin(&mut self, builtin: &'static Builtin, arguments: &[Lanes]) -> Lanes {
        let last_read = match (builtin.fold, arguments) {
            (Some(Fold::Last), [_]) => Some(1),
            (Some(Fold::Last), [_, Lanes::Same(Value::Int(count @ 0..))]) => Some(*count as u64),
            (Some(Fold::EndsWith), [_, Lanes::Same(run)]) => run.length().map(|length| length as u64),
            _ => None,
        };
        let arguments = match last_read {
            Some(count) => &[&[self.ending(&arguments[0], count)], &arguments[1..]].concat(),
            None => arguments,
        };
        let (plain, options) = arguments.split_at(arguments.len() - builtin.options.len());
        let has_options = options.iter().any(|option| option.as_same() != Some(&Value::None));
        let result = match (builtin.nature, plain) {
            (Nature::Outside, _) => Some(self.defer_active()),
            (Nature::Rolls, _) => Some(self.roll(Task::Builtin(builtin), arguments)),
            _ if has_options => None,
            (_, [source, function]) if function.is_function() => {
                builtin.fold.and_then(|fold| self.calling(fold, source, function))
            }
            (_, [_, _, ..]) if matches!(builtin.fold, Some(Fold::Min | Fold::Max)) => {
                self.on_list(builtin, &plain.iter().cloned().map(Member::from).collect::<Vec<_>>().into(), &[])
            }
            (_, [Lanes::List(list) | Lanes::Spelt(_, list)]) if builtin.fold == Some(Fold::Len) => {
                Some(Lanes::of_wholes(self.length(&list.items)))
            }
            (_, [Lanes::Spelt(kind, letters), count @ Lanes::Same(Value::Int(0..))])
                if builtin.fold == Some(Fold::Last) =>
            {
                Some(Lanes::from(self.end_of(letters.items.clone(), count, true)).into_kind(*kind))
            }
            (_, [list, rest @ ..])
                if plain.iter().any(|one| matches!(one, Lanes::List(_))) && case_count(plain) > FEW_CASES =>
            {
                if builtin.fold == Some(Fold::Rearrange) {
                    self.rearranged(Task::Builtin(builtin), plain)
                } else {
                    self.on_list(builtin, list, rest)
                }
            }
            _ => None,
        };
        result.unwrap_or_else(|| self.by_walker(Task::Builtin(builtin), arguments))
    }

    /// Gives `None` only before the first call, as calls may roll.
    fn calling(&mut self, fold: Fold, source: &Lanes, function: &Lanes) -> Option<Lanes> {
        if fold == Fold::Rolls {
            let times = self.counts(source).filter(|times| times.high as usize <= MOST_ITEMS)?;
            let roll = |done| {
                let present = self.compare(Comparison::Less, &Lanes::whole(done), &Lanes::of_wholes(times.clone()));
                let value = self.within(&present, |batch| batch.apply(function, &[]));
                Member { value: self.if_small(value, 2 * MOST_ITEMS / times.high as usize), present }
            };
            return Some((0..times.high as usize).map(roll).collect::<Vec<_>>().into());
        }
        // `filter` keeps coins as coins, and `find` takes no map.
        let is_listed = matches!(fold, Fold::Filter | Fold::Find) && source.as_columns().is_some();
        if !is_listed && !matches!(fold, Fold::Map | Fold::Count | Fold::Any | Fold::All) {
            return None;
        }
        let list = if let Lanes::Loose(_) = source { self.transposed(source) } else { self.items(source) }?;
        let stops_at = match fold {
            Fold::Any | Fold::Find => Some(true),
            Fold::All => Some(false),
            _ => None,
        };
        let (mut results, mut stopped) = (Vec::new(), Mask::Empty);
        for item in &list.items {
            let asked = item.present.minus(&stopped);
            let answer = self.within(&asked, |batch| batch.apply(function, std::slice::from_ref(&item.value)));
            if fold == Fold::Map {
                results
                    .push(Member { value: self.if_small(answer, 2 * MOST_ITEMS / list.items.len()), present: asked });
                continue;
            }
            let passes = self.within(&asked, |batch| batch.truths(&answer));
            let hits = if stops_at == Some(false) { asked.minus(&passes) } else { asked.and(&passes) };
            if stops_at.is_some() {
                stopped = stopped.or(&hits);
            }
            results.push(Member { value: item.value.clone(), present: hits });
        }
        self.save(20);
        Some(match fold {
            Fold::Count => Lanes::of_wholes(self.length(&results)),
            Fold::Any => stopped.into(),
            Fold::All => stopped.not().into(),
            Fold::Find => self.first_position(&list.items, results.into_iter().map(|hit| hit.present).collect()),
            _ => results.into(),
        })
    }

    fn on_list(&mut self, builtin: &'static Builtin, list: &Lanes, rest: &[Lanes]) -> Option<Lanes> {
        let (fold, columns) = (builtin.fold?, list.as_columns()?);
        let items = &columns.items[..];
        let result = match (fold, rest) {
            (Fold::List, []) => Lanes::List(columns.clone()),
            (Fold::Sum, []) => self.total_of(columns.clone())?,
            (Fold::Mean, []) => {
                let (total, length) = (self.total_of(columns.clone())?, Lanes::of_wholes(self.length(items)));
                self.binary(Operator::Divide, &total, &length)
            }
            (Fold::Min | Fold::Max, []) => self.extreme(items, fold == Fold::Max)?,
            (Fold::Count, [target]) => {
                let hits =
                    self.matches(items, target).into_iter().map(|present| Member { value: Lanes::NONE, present });
                Lanes::of_wholes(self.length(&hits.collect::<Vec<_>>()))
            }
            (Fold::Any | Fold::All, []) => {
                let mut hits = Mask::Empty;
                for item in items {
                    let truths = self.within(&item.present, |batch| batch.truths(&item.value));
                    hits = hits.or(&if fold == Fold::Any {
                        item.present.and(&truths)
                    } else {
                        item.present.minus(&truths)
                    });
                }
                if fold == Fold::Any { hits } else { hits.not() }.into()
            }
            (Fold::Unique, []) => Lanes::List(Rc::new(Columns { items: self.distinct(items), awaits_sorting: true })),
            (Fold::Sort, []) => self.ranked(items).into(),
            (Fold::Highest | Fold::Lowest, [count]) => {
                let (count, sorted) =
                    (count.as_wholes().filter(|count| count.low >= 0).map(|_| count)?, self.ranked(items));
                self.end_of(sorted, count, fold == Fold::Highest).into()
            }
            // Their order does not matter, and once sorted the lists have far fewer cases.
            (Fold::Counts | Fold::Median | Fold::Product | Fold::Unordered, [])
                if items.iter().all(|item| item.value.as_wholes().is_some()) =>
            {
                let sorted = self.sorted(items);
                self.by_walker(
                    Task::Builtin(builtin),
                    &[sorted.into()].into_iter().chain(builtin.options.iter().map(|_| Lanes::NONE)).collect::<Vec<_>>(),
                )
            }
            _ => self.on_ordered_list(fold, columns.clone(), rest)?,
        };
        self.save(20 + 5 * items.len());
        Some(result)
    }

    fn on_ordered_list(&mut self, fold: Fold, list: Rc<Columns>, rest: &[Lanes]) -> Option<Lanes> {
        let list = self.in_order(list);
        let items = &list.items[..];
        Some(match (fold, rest) {
            (Fold::Reverse, []) => items.iter().rev().cloned().collect::<Vec<_>>().into(),
            (Fold::First | Fold::Last, []) => {
                self.defer(&items.iter().fold(self.active.clone(), |empty, item| empty.minus(&item.present)));
                let mut inwards: Vec<&Member> = items.iter().collect();
                if fold == Fold::Last {
                    inwards.reverse();
                }
                let reach =
                    inwards.iter().position(|item| item.present.is_full()).unwrap_or(items.len().checked_sub(1)?);
                inwards[..reach]
                    .iter()
                    .rfold(inwards[reach].value.clone(), |others, item| self.blend(&item.present, &item.value, &others))
            }
            (Fold::First | Fold::Last, [count]) if count.as_wholes()?.low >= 0 => {
                self.end_of(items.to_vec(), count, fold == Fold::Last).into()
            }
            (Fold::Find, [target]) => {
                let hits = self.matches(items, target);
                self.first_position(items, hits)
            }
            (Fold::Without, [removed]) => {
                let (mut kept, removed) = (items.to_vec(), removed.as_columns()?);
                for unwanted in &removed.items {
                    let mut owed = unwanted.present.clone();
                    let hits = self.within(&unwanted.present, |batch| batch.matches(items, &unwanted.value));
                    for (item, hit) in kept.iter_mut().zip(hits) {
                        let goes = hit.and(&owed).and(&item.present);
                        (item.present, owed) = (item.present.minus(&goes), owed.minus(&goes));
                        self.pay_for_columns(3);
                    }
                }
                kept.into()
            }
            (Fold::Cumulative, []) => {
                let (mut total, mut totals) = (Lanes::whole(0), Vec::new());
                for item in items {
                    total = self.plus(&total, item);
                    totals.push(Member { value: total.clone(), present: item.present.clone() });
                }
                totals.into()
            }
            _ => return None,
        })
    }

    pub fn plus(&mut self, total: &Lanes, item: &Member) -> Lanes {
        self.pay_for_columns(1);
        let summand = match &item.value {
            Lanes::Truths(truths) => Lanes::of_wholes(truths.codes(0)),
            number if number.as_wholes().is_some() || number.is_real() => number.clone(),
            other => self.within(&item.present, |batch| batch.by_walker(Basic::Summand, std::slice::from_ref(other))),
        };
        let more = self.within(&item.present, |batch| batch.binary(Operator::Add, total, &summand));
        self.blend(&item.present, &more, total)
    }

    fn total_of(&mut self, list: Rc<Columns>) -> Option<Lanes> {
        let is_whole =
            list.items.iter().all(|item| item.value.as_wholes().is_some() || item.value.as_truths().is_some());
        let list =
            if is_whole { list } else { (list.items.len() <= MOST_ADDED_IN_ORDER).then(|| self.in_order(list))? };
        Some(self.total(&list.items))
    }

    pub fn total(&mut self, items: &[Member]) -> Lanes {
        items.iter().fold(Lanes::whole(0), |total, item| self.plus(&total, item))
    }

    /// Defers the lanes with an item that the walker might refuse to rank, or warn of.
    fn check_ranks(&mut self, items: &[Member]) {
        for item in items.iter().filter(|item| item.value.as_wholes().is_none() && !item.value.is_real()) {
            self.within(&item.present, |batch| batch.by_walker(Basic::Rankable, std::slice::from_ref(&item.value)));
        }
    }

    fn ranked(&mut self, items: &[Member]) -> Vec<Member> {
        self.check_ranks(items);
        self.save(5 * items.len());
        self.sorted(items)
    }

    fn extreme(&mut self, items: &[Member], is_max: bool) -> Option<Lanes> {
        let is_text = |item: &Member| {
            self.active.first().is_some_and(|lane| {
                item.value.value(lane, &self.learned.dictionary).is_ok_and(|value| value.as_text().is_some())
            })
        };
        let (first, others) = items.split_first().filter(|(first, _)| !is_text(first))?;
        self.check_ranks(items);
        let best = others.iter().fold(first.clone(), |best, item| {
            let both = best.present.and(&item.present);
            let (a, b) = if is_max { (&best.value, &item.value) } else { (&item.value, &best.value) };
            let beats = self.within(&both, |batch| batch.relate(Basic::Precedes, Comparison::Less, a, b));
            let wins = best.present.blend(&beats, &Mask::Full).and(&item.present);
            Member { value: self.blend(&wins, &item.value, &best.value), present: best.present.or(&item.present) }
        });
        self.defer(&self.active.minus(&best.present));
        Some(best.value)
    }

    /// The first or the last so many items, with holes for the rest.
    pub fn end_of(&mut self, mut items: Vec<Member>, count: &Lanes, is_last: bool) -> Vec<Member> {
        let (mut passed, len) = (Lanes::whole(0), items.len());
        for step in 0..len {
            let item = &mut items[if is_last { len - 1 - step } else { step }];
            let is_kept = self.compare(Comparison::Less, &passed, count);
            passed = self.binary(Operator::Add, &passed, &Lanes::of_wholes(item.present.codes(0)));
            item.present = item.present.and(&is_kept);
        }
        items.retain(|item| !item.present.is_empty());
        items
    }

    /// The position of the first item with a hit, or `none`.
    fn first_position(&mut self, items: &[Member], hits: Vec<Mask>) -> Lanes {
        let (mut position, mut found) = (Lanes::whole(0), Mask::Empty);
        for (item, hit) in items.iter().zip(hits) {
            position = self.binary(Operator::Add, &position, &Lanes::of_wholes(item.present.minus(&found).codes(0)));
            found = found.or(&hit);
            self.pay_for_columns(4);
        }
        if self.active.minus(&found).is_empty() { position } else { self.blend(&found, &position, &Lanes::NONE) }
    }
}
