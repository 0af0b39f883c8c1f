//! Operators on columns. Small whole numbers and reals have loops of their own, which take their meaning from
//! `value::operators`. Everything else is looked up.

use super::cases::Basic;
use super::columns::{Code, Codes, Mask};
use super::lanes::{FALSE, Lanes, MOST_ITEMS, Member, TRUE};
use super::lookups::compact;
use super::state::Batch;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Value, operators};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::rc::Rc;

/// Evaluates `$body` with `$name` as a constant, so that the loop in it is compiled once for each of the variants.
macro_rules! for_each_variant {
    ($name:ident: $type:ident in [$($variant:ident),+] => $body:expr) => {
        match $name {
            $($type::$variant => {
                let $name = || $type::$variant;
                Some($body)
            })+
            _ => None,
        }
    };
}

impl Batch<'_, '_> {
    pub fn binary(&mut self, operator: Operator, left: &Lanes, right: &Lanes) -> Lanes {
        let quick = match (left, right) {
            (Lanes::Same(a), Lanes::Same(b)) => operators::quick_binary(operator, a, b).map(Lanes::Same),
            (Lanes::List(_), _) | (_, Lanes::List(_)) if operator == Operator::Add => self.joined(left, right),
            _ if operator == Operator::Add
                && let Some(spelt) = self.spelt_on(left, right) =>
            {
                Some(spelt)
            }
            _ if left.is_real() || right.is_real() => self.real_binary(operator, left, right),
            _ => left.as_wholes().zip(right.as_wholes()).and_then(|(a, b)| {
                self.whole_binary(operator, &a, &b)
                    .or_else(|| self.whole_binary(operator, &a.tightened(&self.active), &b.tightened(&self.active)))
            }),
        };
        quick.unwrap_or_else(|| self.by_walker(Basic::Binary(operator), &[left.clone(), right.clone()]))
    }

    /// `None` unless the bounds show that every result is a small whole number.
    fn whole_binary(&self, operator: Operator, a: &Codes, b: &Codes) -> Option<Lanes> {
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        let (low, high) = corners.into_iter().try_fold((i64::MAX, i64::MIN), |(low, high), (a, b)| {
            operators::whole(operator, a.into(), b.into()).map(|result| (low.min(result), high.max(result)))
        })?;
        let (low, high) = if operator == Operator::Remainder { (0, b.high as i64 - 1) } else { (low, high) };
        // Looking up is quicker than dividing, where the cases are few.
        let divides_few =
            matches!(operator, Operator::Remainder | Operator::FloorDivide) && a.span() * b.span() < 1_000;
        if divides_few || low <= -FALSE as i64 || high >= FALSE as i64 {
            return None;
        }
        let lanes = for_each_variant!(operator: Operator in [Add, Subtract, Multiply, FloorDivide, Remainder] => {
            a.zip(b, self.width, |a, b| operators::whole(operator(), a.into(), b.into()).unwrap_or(0) as Code)
        })?;
        Some(Lanes::of_wholes(Codes::new(lanes, low as Code, high as Code)))
    }

    /// The nearest real in each lane, and NaN for what is no number.
    fn reals(&self, lanes: &Lanes) -> Option<Rc<Vec<f64>>> {
        let real = |value: &Value| value.to_f64().unwrap_or(f64::NAN);
        Some(Rc::new(match lanes {
            Lanes::Reals(reals) => return Some(reals.clone()),
            Lanes::Same(value) => vec![real(value); self.width],
            Lanes::Coded(codes) if codes.high < FALSE => codes.map(self.width, f64::from),
            Lanes::Coded(codes) if codes.low >= FALSE && codes.span() < self.width as u64 / 4 => {
                let table: Vec<f64> =
                    (codes.low..=codes.high).map(|code| real(&self.learned.dictionary.value(code))).collect();
                codes.map(self.width, |code| table[(code - codes.low) as usize])
            }
            Lanes::Coded(codes) => codes.map(self.width, |code| real(&self.learned.dictionary.value(code))),
            Lanes::Loose(values) => values.iter().map(real).collect(),
            _ => return None,
        }))
    }

    fn real_binary(&mut self, operator: Operator, left: &Lanes, right: &Lanes) -> Option<Lanes> {
        let (a, b) = (self.reals(left)?, self.reals(right)?);
        let results: Vec<f64> = for_each_variant!(operator: Operator in [Add, Subtract, Multiply, Divide, Power] => {
            a.iter().zip(b.iter()).map(|(&a, &b)| operators::plain_real(operator(), a, b)).collect()
        })?;
        self.save(8);
        // A power can hide what is no number, as NaN to the power 0 is 1.
        if operator == Operator::Power && a.iter().chain(b.iter()).any(|real| real.is_nan()) {
            return None;
        }
        Some(self.finite(results))
    }

    /// These reals, with the lanes deferred in which the walker would fail.
    pub fn finite(&mut self, mut reals: Vec<f64>) -> Lanes {
        if !reals.iter().fold(true, |all, real| all & (real.abs() <= f64::MAX)) {
            let failed = Mask::new(reals.iter().map(|real| -(!real.is_finite() as i32)).collect());
            self.defer(&failed.and(&self.active));
            reals = failed.pick(&vec![0.0; self.width], &reals);
        }
        Lanes::Reals(Rc::new(reals))
    }

    pub fn compare(&mut self, comparison: Comparison, left: &Lanes, right: &Lanes) -> Mask {
        let quick = match comparison {
            Comparison::In => self.contains(right, left),
            Comparison::NotIn => self.contains(right, left).map(|found| found.not()),
            _ => self.quick_compare(comparison, left, right),
        };
        quick.unwrap_or_else(|| self.test_by_walker(Basic::Compare(comparison), left, right))
    }

    /// The comparisons that cannot fail, and in which only identical values are equal.
    fn quick_compare(&mut self, comparison: Comparison, left: &Lanes, right: &Lanes) -> Option<Mask> {
        let [less, equal, greater] = [Less, Equal, Greater].map(|order| comparison.accepts(order));
        if let (Lanes::Same(a), Lanes::Same(b)) = (left, right) {
            return Lanes::Same(operators::quick_holds(comparison, a, b)?.into()).as_truths();
        } else if matches!(left, Lanes::Reals(_)) || matches!(right, Lanes::Reals(_)) {
            let (a, b) = (self.reals(left)?, self.reals(right)?);
            let testing = |test: fn(&f64, &f64) -> bool| {
                Mask::new(a.iter().zip(b.iter()).map(|(a, b)| -(test(a, b) as i32)).collect())
            };
            let (below, above) = (testing(f64::lt), testing(f64::gt));
            // Rounding keeps order, so only a tie with an exact number needs a closer look.
            let is_clear = self.active.minus(&below.or(&above)).is_empty() || left.is_real() && right.is_real();
            let outer = match (less, greater) {
                _ if !is_clear => return None,
                _ if less == equal && greater == equal => Mask::Empty,
                _ if less == equal => above,
                _ if greater == equal => below,
                _ => below.or(&above),
            };
            self.save(8);
            return Some(if equal { outer.not() } else { outer });
        }
        let (a, b) = match left.as_wholes().zip(right.as_wholes()) {
            Some(wholes) => wholes,
            None if less == greater && (matches!(left, Lanes::Coded(_)) || matches!(right, Lanes::Coded(_))) => {
                let dictionary = &mut self.learned.dictionary;
                let (a, b) = (dictionary.codes(left)?, dictionary.codes(right)?);
                dictionary.is_one_plain_kind(a.low.min(b.low), a.high.max(b.high)).then_some((a, b))?
            }
            None => return None,
        };
        Some(match (less, equal, greater) {
            (true, false, false) => Mask::testing(&a, &b, self.width, |a, b| a < b),
            (true, true, _) => Mask::testing(&a, &b, self.width, |a, b| a <= b),
            (true, false, true) => Mask::testing(&a, &b, self.width, |a, b| a != b),
            (false, true, false) => Mask::testing(&a, &b, self.width, |a, b| a == b),
            (false, true, true) => Mask::testing(&a, &b, self.width, |a, b| a >= b),
            (false, false, _) => Mask::testing(&a, &b, self.width, |a, b| a > b),
        })
    }

    /// One of the tests between the items of lists, which on plain values is this comparison.
    pub fn relate(&mut self, task: Basic, comparison: Comparison, left: &Lanes, right: &Lanes) -> Mask {
        self.pay_for_columns(1);
        self.quick_compare(comparison, left, right).unwrap_or_else(|| self.test_by_walker(task, left, right))
    }

    fn test_by_walker(&mut self, task: Basic, left: &Lanes, right: &Lanes) -> Mask {
        let holds = self.by_walker(task, &[left.clone(), right.clone()]);
        self.truths(&holds)
    }

    /// The lanes that hold `true`. Those that hold no truth are deferred.
    pub fn truths(&mut self, lanes: &Lanes) -> Mask {
        lanes.as_truths().unwrap_or_else(|| {
            let holding = |code: Code, truth: Value| match lanes {
                Lanes::Coded(codes) => Mask::testing(codes, &Codes::constant(code), self.width, |a, b| a == b),
                Lanes::Loose(values) => Mask::new(values.iter().map(|value| -((*value == truth) as i32)).collect()),
                _ => Mask::Empty,
            };
            let (yes, no) = (holding(TRUE, Value::True), holding(FALSE, Value::False));
            self.defer(&self.active.minus(&yes.or(&no)));
            yes
        })
    }

    /// Whole numbers, with the lanes deferred in which they are negative.
    pub fn counts(&mut self, lanes: &Lanes) -> Option<Codes> {
        let counts = lanes.as_wholes()?.tightened(&self.active);
        if counts.low < 0 {
            self.defer(&Mask::testing(&counts, &Codes::constant(0), self.width, |a, b| a < b).and(&self.active));
        }
        Some(counts)
    }

    /// `yes` in the lanes of `mask`, and `no` elsewhere.
    pub fn blend(&mut self, mask: &Mask, yes: &Lanes, no: &Lanes) -> Lanes {
        if mask.is_empty() || yes.is(no) {
            return no.clone();
        } else if mask.is_full() {
            return yes.clone();
        }
        self.pay_for_columns(1);
        if let Some((yes, no)) = yes.as_truths().zip(no.as_truths()) {
            return mask.blend(&yes, &no).into();
        } else if yes.is_real()
            && no.is_real()
            && let Some((yes, no)) = self.reals(yes).zip(self.reals(no))
        {
            return Lanes::Reals(Rc::new(mask.pick(&yes, &no)));
        } else if let Some(list) = self.blend_spelt(mask, yes, no).or_else(|| self.blend_lists(mask, yes, no)) {
            return list;
        }
        let dictionary = &mut self.learned.dictionary;
        if let Some(no) = dictionary.codes(no).filter(|_| !matches!(yes, Lanes::Reals(_) | Lanes::Loose(_))) {
            let yes = if let Lanes::List(_) = yes {
                &self.under(mask, |batch| batch.by_walker(Basic::Itself, std::slice::from_ref(yes)))
            } else {
                yes
            };
            if let Some(yes) = self.learned.dictionary.codes(yes) {
                return self.learned.dictionary.lanes(yes.blend(mask, &no));
            }
        }
        self.pay(self.width * 3 * (yes.size() + no.size()));
        let dictionary = &self.learned.dictionary;
        let picked = (0..self.width).map(|lane| if mask.has(lane) { yes } else { no }.value(lane, dictionary).ok());
        let mut values = Vec::with_capacity(self.width);
        values.extend(picked.map_while(|value| value));
        if values.len() < self.width {
            self.abandon();
            return Lanes::NONE;
        }
        compact(values, dictionary)
    }

    pub fn blend_lists(&mut self, mask: &Mask, yes: &Lanes, no: &Lanes) -> Option<Lanes> {
        if !matches!(yes, Lanes::List(_)) && !matches!(no, Lanes::List(_)) {
            return None;
        }
        let (yes, no) = (yes.as_columns()?, no.as_columns()?);
        let yes = self.under(mask, |batch| batch.in_order(yes));
        let no = if no.awaits_sorting { self.under(&mask.not(), |batch| batch.in_order(no)) } else { no };
        let mut items = Vec::new();
        for position in 0..yes.items.len().max(no.items.len()) {
            items.push(match (yes.items.get(position), no.items.get(position)) {
                (Some(a), Some(b)) => {
                    Member { value: self.blend(mask, &a.value, &b.value), present: mask.blend(&a.present, &b.present) }
                }
                (Some(a), None) => Member { value: a.value.clone(), present: a.present.and(mask) },
                (None, b) => Member { value: b?.value.clone(), present: b?.present.minus(mask) },
            });
        }
        if items.len() > no.items.len() && items.len() % 8 == 0 {
            items = self.under(&Mask::Full, |batch| batch.with_fewer_holes(items));
        }
        Some(items.into())
    }

    /// A loop that appends in some lanes each round would otherwise leave ever more holes.
    fn with_fewer_holes(&mut self, items: Vec<Member>) -> Vec<Member> {
        let longest = self.length(&items).tightened(&self.active).high as usize;
        if longest <= items.len() * 2 / 3 { self.without_holes(&items) } else { items }
    }

    pub fn joined(&mut self, left: &Lanes, right: &Lanes) -> Option<Lanes> {
        let (left, right) = (left.as_columns()?, right.as_columns()?);
        let (left, right) = (self.in_order(left), self.in_order(right));
        let mut items = [&left.items[..], &right.items].concat();
        self.save(10);
        self.pay(10 * items.len());
        if items.len() > 32 && items.len() % 8 == 1 {
            items = self.with_fewer_holes(items);
        }
        (items.len() <= MOST_ITEMS).then(|| items.into())
    }
}
