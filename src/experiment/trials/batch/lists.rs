//! Lists as columns: reading, changing, searching and sorting them in all lanes at once.

use super::cases::{Basic, Task};
use super::columns::{Code, Codes, Mask};
use super::lanes::{Columns, FALSE, HEADS, Lanes, MOST_ITEMS, Member};
use super::state::Batch;

use crate::syntax::ast::{Comparison, Operator};
use crate::value::sequence::Sequence;
use crate::value::{Kind, Value};
use std::rc::Rc;

/// One list of columns may add this much to the dictionary.
const MOST_NEW_ITEMS: u64 = 200;

pub fn has_holes(items: &[Member]) -> bool {
    items.iter().any(|item| !item.present.is_full())
}

impl Batch<'_, '_> {
    /// What `for` goes through in any sequence or map, in order.
    pub fn items(&mut self, sequence: &Lanes) -> Option<Rc<Columns>> {
        if let Some(list) = sequence.as_columns() {
            return Some(self.in_order(list));
        }
        if let Lanes::Spelt(_, letters) = sequence {
            return Some(letters.clone());
        } else if let Some(list) = self.transposed(sequence) {
            return Some(list);
        }
        // A distribution has no items, though some built-ins take one in place of a list.
        if sequence.as_same().is_some_and(|value| value.kind() == Kind::Distribution) {
            return None;
        }
        let sequence = self.by_walker(Basic::Items, std::slice::from_ref(sequence));
        if let Lanes::Same(shared) = &sequence {
            return Columns::shared(shared.as_sequence()?);
        }
        let len = self.by_walker(Basic::Length, std::slice::from_ref(&sequence));
        let len = self.counts(&len).filter(|len| len.high as usize <= MOST_ITEMS)?;
        let item = |offset: usize| {
            let present = Mask::testing(&len, &Codes::constant(offset as Code), self.width, |len, offset| offset < len);
            let value = self
                .within(&present, |batch| batch.by_walker(Basic::ItemAt, &[sequence.clone(), Lanes::whole(offset)]));
            Member { value, present }
        };
        Some(Rc::new(Columns { items: (0..len.high as usize).map(item).collect(), awaits_sorting: false }))
    }

    /// Sequences that are too various for codes may still have few different items, as 30 flips have two.
    pub fn transposed(&mut self, sequences: &Lanes) -> Option<Rc<Columns>> {
        let Lanes::Loose(sequences) = sequences else { return None };
        let (dictionary, width) = (&mut self.learned.dictionary, self.width);
        let (mut columns, mut lengths, room) =
            (Vec::<Vec<Code>>::new(), vec![0; width], dictionary.size + MOST_NEW_ITEMS);
        for lane in self.active.places(width).into_iter().map(usize::from) {
            let items =
                sequences[lane].as_sequence().filter(|items| items.len() <= MOST_ITEMS && dictionary.size < room)?;
            lengths[lane] = items.len() as Code;
            let mut put = |offset: usize, code: Code| match columns.get_mut(offset) {
                Some(column) => column[lane] = code,
                None => columns.push(vec![code; width]),
            };
            match items {
                Sequence::Coins(coins) => (0..coins.len()).for_each(|at| put(at, HEADS + coins.is_tails(at) as Code)),
                _ => items.iter().enumerate().for_each(|(at, item)| put(at, dictionary.code(&item))),
            }
        }
        self.pay(columns.len() * (100 + 4 * self.running()));
        let lengths = Codes::measured(lengths).tightened(&self.active);
        let member = |(offset, column)| Member {
            value: self.learned.dictionary.lanes(Codes::measured(column)),
            present: self.longer_than(&lengths, offset),
        };
        Some(Rc::new(Columns { items: columns.into_iter().enumerate().map(member).collect(), awaits_sorting: false }))
    }

    pub fn in_order(&mut self, list: Rc<Columns>) -> Rc<Columns> {
        if list.awaits_sorting {
            Rc::new(Columns { items: self.sorted(&list.items), awaits_sorting: false })
        } else {
            list
        }
    }

    pub fn length(&mut self, items: &[Member]) -> Codes {
        let certain = items.iter().filter(|item| item.present.is_full()).count() as Code;
        let mut lengths = if has_holes(items) { vec![certain; self.width] } else { Vec::new() };
        for item in items {
            if let Mask::Partial(bits, _) = &item.present {
                lengths.iter_mut().zip(bits.iter()).for_each(|(length, bit)| *length -= bit);
                self.pay(10 + self.width / 12);
            }
        }
        Codes::new(lengths, certain, if has_holes(items) { items.len() as Code } else { certain })
    }

    fn longer_than(&self, lengths: &Codes, offset: usize) -> Mask {
        Mask::testing(lengths, &Codes::constant(offset as Code), self.width, |length, offset| length > offset)
    }

    /// The same list in the active lanes, with each item at its own position, so that any holes are at the end.
    pub fn without_holes(&mut self, items: &[Member]) -> Vec<Member> {
        let is_closed = |pair: &[Member]| pair[1].present.minus(&pair[0].present).and(&self.active).is_empty();
        if items.windows(2).all(is_closed) {
            self.pay_for_columns(items.iter().filter(|item| !item.present.is_full()).count());
            return items.to_vec();
        }
        if let Some((columns, (low, high))) = self.codes_of(items) {
            self.pay(items.len() * (50 + self.width));
            let lengths = self.length(items).tightened(&self.active);
            // A hole is written too, and then overwritten. The last row takes what is left over.
            let (rows, width) = (lengths.high as usize, self.width);
            let (mut cells, mut next): (_, Vec<usize>) = (vec![low; (rows + 1) * width], (0..width).collect());
            for (column, item) in columns.iter().zip(items) {
                let steps = item.present.and(&self.active).codes(0).map(width, |is_there| -is_there & width as Code);
                for ((next, code), step) in next.iter_mut().zip(column.map(width, |code| code)).zip(steps) {
                    cells[*next] = code;
                    *next += step as usize;
                }
            }
            let member = |(offset, row): (usize, &[Code])| Member {
                value: self.learned.dictionary.lanes(Codes::new(row.to_vec(), low, high)),
                present: self.longer_than(&lengths, offset),
            };
            return cells.chunks(width).take(rows).enumerate().map(member).collect();
        }
        let (mut values, mut filled): (Vec<Lanes>, _) = (Vec::new(), Codes::constant(0));
        for item in items {
            for offset in filled.low..=filled.high {
                let here =
                    Mask::testing(&filled, &Codes::constant(offset), self.width, |a, b| a == b).and(&item.present);
                self.pay_for_columns(2);
                match values.get(offset as usize) {
                    Some(old) => values[offset as usize] = self.blend(&here, &item.value, old),
                    None => values.push(item.value.clone()),
                }
            }
            filled =
                Codes::measured(filled.zip(&item.present.codes(0), self.width, |a, b| a + b)).tightened(&self.active);
        }
        values.truncate(filled.high as usize);
        (0..).zip(values).map(|(offset, value)| Member { value, present: self.longer_than(&filled, offset) }).collect()
    }

    /// The items at their own positions, and the offset of `position` among them. Lanes that lack it are deferred.
    fn locate(&mut self, list: Rc<Columns>, position: &Lanes) -> Option<(Vec<Member>, Codes)> {
        let (position, list) = (position.as_wholes()?, self.in_order(list));
        let items = self.without_holes(&list.items);
        let (length, last) = (self.length(&items), items.len().checked_sub(1)? as Code);
        if let (None, None, 1..) = (position.as_slice(), length.as_slice(), position.low) {
            return (position.low <= length.low).then(|| (items, Codes::constant(position.low - 1)));
        }
        self.pay_for_columns(5);
        let offsets =
            Codes::measured(position.zip(&length, self.width, |at, len| if at > 0 { at - 1 } else { len + at }));
        let is_outside = Mask::testing(&offsets, &length, self.width, |offset, len| offset < 0 || offset >= len);
        self.defer(&is_outside.and(&self.active));
        Some((items, Codes::measured(offsets.map(self.width, |offset| offset.clamp(0, last)))))
    }

    pub fn index(&mut self, target: &Lanes, position: &Lanes) -> Lanes {
        let target = match position {
            Lanes::Same(Value::Int(back @ ..0)) => &self.ending(target, back.unsigned_abs()),
            _ => target,
        };
        if let Lanes::List(list) | Lanes::Spelt(_, list) = target
            && let Some((items, offsets)) = self.locate(list.clone(), position)
        {
            return self.picked(&items, &offsets);
        }
        self.by_walker(Basic::Index, &[target.clone(), position.clone()])
    }

    /// Each lane's item at its own offset.
    pub fn picked(&mut self, items: &[Member], offsets: &Codes) -> Lanes {
        let (low, items) = (offsets.low, &items[offsets.low as usize..=offsets.high as usize]);
        let Some(offsets) = offsets.as_slice() else { return items[0].value.clone() };
        self.save(10);
        self.pay(self.width + 20 * items.len());
        if let Some((columns, bounds)) = self.codes_of(items) {
            let codes =
                offsets.iter().enumerate().map(|(lane, offset)| columns[(offset - low) as usize].get(lane)).collect();
            return self.learned.dictionary.lanes(Codes::new(codes, bounds.0, bounds.1));
        }
        (low..).zip(items).fold(items[0].value.clone(), |others, (offset, item)| {
            self.blend(&Mask::new(offsets.iter().map(|&own| -((own == offset) as i32)).collect()), &item.value, &others)
        })
    }

    /// `target`, with the part that `path` leads to set to `value`, or combined with it.
    pub fn store(
        &mut self,
        target: &Lanes,
        path: &[usize],
        positions: &[Lanes],
        operator: Option<Operator>,
        value: &Lanes,
    ) -> Lanes {
        let Some((&count, deeper)) = path.split_first() else {
            return operator.map_or(value.clone(), |operator| self.binary(operator, target, value));
        };
        let list = target.as_columns().filter(|_| count == 1);
        let Some((mut items, offsets)) = list.and_then(|list| self.locate(list, &positions[0])) else {
            return self
                .by_walker(Task::Store(path, operator), &[&[target.clone(), value.clone()], positions].concat());
        };
        let old = if operator.is_some() || !deeper.is_empty() { self.picked(&items, &offsets) } else { Lanes::NONE };
        let new = self.store(&old, deeper, &positions[1..], operator, value);
        self.save(20);
        for offset in offsets.low..=offsets.high {
            let here = Mask::testing(&offsets, &Codes::constant(offset), self.width, |a, b| a == b);
            self.pay_for_columns(1);
            items[offset as usize].value = self.blend(&here, &new, &items[offset as usize].value);
        }
        items.into()
    }

    /// An operation that only moves items about, on lists without holes and numbers that are the same in all lanes.
    /// The walker does it once, on a number for each column.
    pub fn rearranged(&mut self, task: Task, arguments: &[Lanes]) -> Option<Lanes> {
        fn put_back(result: &Value, columns: &[Member]) -> Option<Member> {
            let Some(items) = result.as_sequence().filter(|_| result.kind() == Kind::List) else {
                return Some(columns[result.as_int()? as usize].clone());
            };
            Some(Lanes::from(items.iter().map(|item| put_back(&item, columns)).collect::<Option<Vec<_>>>()?).into())
        }
        let (mut columns, mut stand_ins) = (Vec::new(), Vec::new());
        for argument in arguments {
            let Some(list) = argument.as_columns() else {
                stand_ins.push(argument.as_same().filter(|number| number.kind() == Kind::Number)?.clone());
                continue;
            };
            let (first, list) = (columns.len(), (!has_holes(&list.items)).then(|| self.in_order(list))?);
            columns.extend_from_slice(&list.items);
            stand_ins.push(Value::list((first..columns.len()).map(Value::count).collect()).ok()?);
        }
        let result = self.walker.eval_in(&mut stand_ins, &task.expr(arguments.len())?).ok()?;
        self.save(30 + 5 * result.size() as usize);
        self.pay(300 + 30 * result.size() as usize);
        (result.size() <= 2 * MOST_ITEMS as u64).then(|| put_back(&result, &columns))?.map(|list| list.value)
    }

    pub fn unpack(&mut self, sequence: &Lanes, count: usize) -> Option<Vec<Lanes>> {
        if !matches!(sequence, Lanes::List(_)) {
            // A map has items to loop over, but none to unpack.
            self.by_walker(Basic::ItemAt, &[sequence.clone(), Lanes::whole(0)]);
        }
        let list = self.items(sequence)?;
        let items = self.without_holes(&list.items);
        let length = Lanes::of_wholes(self.length(&items));
        let misfits = self.compare(Comparison::NotEqual, &length, &Lanes::whole(count));
        self.defer(&misfits.and(&self.active));
        (items.len() >= count).then(|| items.into_iter().map(|item| item.value).collect())
    }

    /// For each item, the lanes in which it is there and equals `target`.
    pub fn matches(&mut self, items: &[Member], target: &Lanes) -> Vec<Mask> {
        self.save(10 + 2 * items.len());
        let matches = |item: &Member| {
            self.within(&item.present, |batch| batch.relate(Basic::Matches, Comparison::Equal, &item.value, target))
                .and(&item.present)
        };
        items.iter().map(matches).collect()
    }

    pub fn contains(&mut self, list: &Lanes, target: &Lanes) -> Option<Mask> {
        let list = match list {
            Lanes::Spelt(kind, letters) => return self.spells(*kind, letters, target),
            Lanes::List(list) => list,
            _ => return None,
        };
        if let Some((target, wholes)) = target.as_wholes().zip(wholes(&list.items)) {
            self.save(10 + list.items.len());
            self.pay_for_columns(wholes.len());
            let (targets, mut found) = (target.map(self.width, |code| code), vec![0; self.width]);
            for column in &wholes {
                let lanes = found.iter_mut().zip(&targets);
                match (column.as_slice(), column.low) {
                    (Some(codes), _) => {
                        lanes.zip(codes).for_each(|((bit, target), code)| *bit |= -((target == code) as i32))
                    }
                    (None, code) => lanes.for_each(|(bit, target)| *bit |= -((*target == code) as i32)),
                }
            }
            return Some(Mask::new(found));
        }
        Some(self.matches(&list.items, target).iter().fold(Mask::Empty, |found, here| found.or(here)))
    }

    /// The items with holes in place of repeats.
    pub fn distinct(&mut self, items: &[Member]) -> Vec<Member> {
        let is_new = self.novelties(items).unwrap_or_else(|| {
            let is_new = |(position, item): (usize, &Member)| {
                items[..position].iter().fold(Mask::Full, |is_new, earlier| {
                    let both = earlier.present.and(&item.present);
                    let same = self.within(&both, |batch| {
                        batch.relate(Basic::Identical, Comparison::Equal, &earlier.value, &item.value)
                    });
                    is_new.minus(&same.and(&both))
                })
            };
            items.iter().enumerate().map(is_new).collect()
        });
        items
            .iter()
            .zip(is_new)
            .map(|(item, is_new)| Member { value: item.value.clone(), present: item.present.and(&is_new) })
            .collect()
    }

    /// For each item, the lanes in which no earlier one equals it, if the codes lie close enough together to be
    /// compared in 16 bits.
    fn novelties(&mut self, items: &[Member]) -> Option<Vec<Mask>> {
        let (columns, (low, high)) = self.codes_of(items)?;
        let is_plain = high < FALSE || self.learned.dictionary.is_one_plain_kind(low, high);
        let hole = (is_plain && high.abs_diff(low) < u16::MAX.into()).then(|| Codes::constant(low - 1))?;
        self.pay(items.len() * (100 + self.width / 2 + items.len() * self.width / 50));
        let short =
            |(column, item): (&Codes, &Member)| column.blend(&item.present, &hole).map(self.width, |code| code as i16);
        let shorts: Vec<Vec<i16>> = columns.iter().zip(items).map(short).collect();
        Some((0..items.len()).map(|position| differs_from_all(&shorts[position], &shorts[..position])).collect())
    }

    /// The items as codes, and the bounds of them all.
    fn codes_of(&mut self, items: &[Member]) -> Option<(Vec<Codes>, (Code, Code))> {
        let columns: Vec<Codes> =
            items.iter().map(|item| self.learned.dictionary.codes(&item.value)).collect::<Option<_>>()?;
        let bounds = bounds(&columns);
        (!items.is_empty()).then_some((columns, bounds))
    }

    /// The lanes in which `a` is there, and `b` is not or comes after it.
    fn comes_first(&mut self, a: &Member, b: &Member) -> Mask {
        let both = a.present.and(&b.present);
        let precedes = self.within(&both, |batch| batch.relate(Basic::Precedes, Comparison::Less, &a.value, &b.value));
        b.present.blend(&precedes, &Mask::Full).and(&a.present)
    }

    /// In ascending order, with any holes at the end.
    pub fn sorted(&mut self, items: &[Member]) -> Vec<Member> {
        let Some(columns) = wholes(items) else {
            let mut items = items.to_vec();
            for (i, j) in sorting_network(items.len()) {
                let (a, b) = (items[i].clone(), items[j].clone());
                let swaps = self.comes_first(&b, &a);
                items[i] = Member { value: self.blend(&swaps, &b.value, &a.value), present: a.present.or(&b.present) };
                items[j] = Member { value: self.blend(&swaps, &a.value, &b.value), present: a.present.and(&b.present) };
            }
            return items;
        };
        let mut lanes: Vec<Vec<Code>> = columns.iter().map(|column| column.map(self.width, |code| code)).collect();
        for (i, j) in sorting_network(items.len()) {
            let (before, after) = lanes.split_at_mut(j);
            before[i].iter_mut().zip(&mut after[0]).for_each(|(a, b)| (*a, *b) = (*a.min(b), *a.max(b)));
            self.pay(10 + self.width / 5);
        }
        let (low, high) = bounds(&items.iter().filter_map(|item| item.value.as_wholes()).collect::<Vec<_>>());
        let length = self.length(items);
        let member = |(offset, mut codes): (usize, Vec<Code>)| {
            if has_holes(items) {
                codes.iter_mut().for_each(|code| *code = high.min(*code));
            }
            Member { value: Lanes::of_wholes(Codes::new(codes, low, high)), present: self.longer_than(&length, offset) }
        };
        lanes.into_iter().enumerate().map(member).collect()
    }
}

/// The items, if all are whole numbers, with a code above them all for a hole.
fn wholes(items: &[Member]) -> Option<Vec<Codes>> {
    items.iter().map(|item| Some(item.value.as_wholes()?.blend(&item.present, &Codes::constant(FALSE)))).collect()
}

/// Four columns at a time, which spares most of the loads and stores.
#[inline(never)]
fn differs_from_all(own: &[i16], others: &[Vec<i16>]) -> Mask {
    let mut found = vec![0i16; own.len()];
    let (fours, rest) = others.as_chunks::<4>();
    for [a, b, c, d] in fours {
        for (((((found, own), a), b), c), d) in found.iter_mut().zip(own).zip(a).zip(b).zip(c).zip(d) {
            *found |= -(((own == a) | (own == b) | (own == c) | (own == d)) as i16);
        }
    }
    for other in rest {
        found.iter_mut().zip(own).zip(other).for_each(|((found, own), other)| *found |= -((own == other) as i16));
    }
    Mask::new(found.iter().map(|&found| (!found).into()).collect())
}

fn bounds(columns: &[Codes]) -> (Code, Code) {
    columns.iter().fold((Code::MAX, Code::MIN), |(low, high), column| (low.min(column.low), high.max(column.high)))
}

/// The pairs of positions to put in order, by Batcher's merge exchange (Knuth, algorithm 5.2.2M).
pub fn sorting_network(len: usize) -> Vec<(usize, usize)> {
    let halvings = |from: usize| std::iter::successors(Some(from), |step| Some(step / 2)).take_while(|&step| step > 0);
    let (top, mut pairs) = (len.next_power_of_two() / 2, Vec::new());
    for step in halvings(top) {
        let merges = halvings(top).take_while(|&reach| reach > step).map(|reach| (reach - step, step));
        for (distance, side) in [(step, 0)].into_iter().chain(merges) {
            pairs.extend((0..len.saturating_sub(distance)).filter(|i| i & step == side).map(|i| (i, i + distance)));
        }
    }
    pairs
}
