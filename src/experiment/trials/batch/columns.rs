//! Columns of 32-bit numbers with one *lane* for each trial, in loops plain enough to become vector instructions.

use std::hint::select_unpredictable;
use std::rc::Rc;

/// A small whole number as itself, or any other value as its place in the `Dictionary`.
pub type Code = i32;

/// A code for each lane. Every lane holds a valid one within the bounds, even a lane that nobody will read.
#[derive(Clone)]
pub struct Codes {
    /// `None` if the bounds are equal.
    lanes: Option<Rc<Vec<Code>>>,
    pub low: Code,
    pub high: Code,
}

impl Codes {
    pub fn constant(code: Code) -> Codes {
        Codes { lanes: None, low: code, high: code }
    }

    pub fn new(lanes: Vec<Code>, low: Code, high: Code) -> Codes {
        Codes { lanes: (low < high).then(|| Rc::new(lanes)), low, high }
    }

    pub fn measured(lanes: Vec<Code>) -> Codes {
        let (low, high) = lanes.iter().fold((Code::MAX, Code::MIN), |(low, high), &x| (low.min(x), high.max(x)));
        Codes::new(lanes, low, high)
    }

    /// The same in the lanes of `mask`, with bounds that are exact for them.
    pub fn tightened(&self, mask: &Mask) -> Codes {
        let Some(first) = mask.first().filter(|_| self.lanes.is_some()) else { return self.clone() };
        Codes::measured(self.blend(mask, &Codes::constant(self.get(first))).map(0, |code| code))
    }

    pub fn span(&self) -> u64 {
        self.high.abs_diff(self.low) as u64 + 1
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Code {
        self.lanes.as_ref().map_or(self.low, |lanes| lanes[lane])
    }

    pub fn as_slice(&self) -> Option<&[Code]> {
        self.lanes.as_deref().map(Vec::as_slice)
    }

    pub fn is(&self, other: &Codes) -> bool {
        self.low == other.low && self.lanes.as_ref().map(Rc::as_ptr) == other.lanes.as_ref().map(Rc::as_ptr)
    }

    #[inline(always)]
    pub fn map<T: Clone>(&self, width: usize, f: impl Fn(Code) -> T) -> Vec<T> {
        match self.as_slice() {
            Some(lanes) => lanes.iter().map(|&a| f(a)).collect(),
            None => vec![f(self.low); width],
        }
    }

    #[inline(always)]
    pub fn zip<T: Clone>(&self, other: &Codes, width: usize, f: impl Fn(Code, Code) -> T) -> Vec<T> {
        match (self.as_slice(), other.as_slice(), self.low, other.low) {
            (Some(a), Some(b), ..) => a.iter().zip(b).map(|(&a, &b)| f(a, b)).collect(),
            (_, None, _, b) => self.map(width, move |a| f(a, b)),
            (None, _, a, _) => other.map(width, move |b| f(a, b)),
        }
    }

    /// Changes each of `targets` by this column's code in its lane.
    #[inline(always)]
    pub fn fold_into(&self, targets: &mut [Code], f: impl Fn(Code, Code) -> Code) {
        match (self.as_slice(), self.low) {
            (Some(lanes), _) => targets.iter_mut().zip(lanes).for_each(|(target, &code)| *target = f(*target, code)),
            (None, code) => targets.iter_mut().for_each(|target| *target = f(*target, code)),
        }
    }

    /// These codes in the lanes of `mask`, and the others elsewhere.
    pub fn blend(&self, mask: &Mask, others: &Codes) -> Codes {
        let Mask::Partial(bits, _) = mask else { return if mask.is_empty() { others } else { self }.clone() };
        let pick = |bit: i32, a: Code, b: Code| a & bit | b & !bit;
        let lanes = match (self.as_slice(), others.as_slice(), self.low, others.low) {
            (Some(a), Some(b), ..) => bits.iter().zip(a).zip(b).map(|((&bit, &a), &b)| pick(bit, a, b)).collect(),
            (Some(a), None, _, b) => bits.iter().zip(a).map(|(&bit, &a)| pick(bit, a, b)).collect(),
            (None, Some(b), a, _) => bits.iter().zip(b).map(|(&bit, &b)| pick(bit, a, b)).collect(),
            (None, None, a, b) => bits.iter().map(|&bit| pick(bit, a, b)).collect(),
        };
        Codes::new(lanes, self.low.min(others.low), self.high.max(others.high))
    }

    pub fn moved(&self, route: Route) -> Codes {
        Codes { lanes: self.as_slice().map(|lanes| Rc::new(route.apply(lanes, self.low))), ..*self }
    }
}

/// A set of lanes.
#[derive(Clone, Default)]
pub enum Mask {
    #[default]
    Empty,
    Full,
    /// All ones or all zeros for each lane, and how many are ones.
    Partial(Rc<Vec<i32>>, usize),
}

impl Mask {
    pub fn new(bits: Vec<i32>) -> Mask {
        let count = bits.iter().fold(0i32, |count, bit| count.wrapping_sub(*bit));
        Mask::with_count(bits, count as usize)
    }

    fn with_count(bits: Vec<i32>, count: usize) -> Mask {
        match count {
            0 => Mask::Empty,
            count if count == bits.len() => Mask::Full,
            count => Mask::Partial(Rc::new(bits), count),
        }
    }

    /// Counts the lanes in the pass that makes them.
    #[inline(always)]
    fn counted(bits: impl Iterator<Item = i32>) -> Mask {
        let mut count = 0i32;
        let bits: Vec<i32> = bits.map(|bit| (count = count.wrapping_sub(bit), bit).1).collect();
        Mask::with_count(bits, count as usize)
    }

    #[inline(always)]
    pub fn testing(left: &Codes, right: &Codes, width: usize, test: impl Fn(Code, Code) -> bool) -> Mask {
        let width = if left.lanes.is_none() && right.lanes.is_none() { 1 } else { width };
        Mask::new(left.zip(right, width, |a, b| -(test(a, b) as i32)))
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Mask::Empty)
    }

    pub fn is_full(&self) -> bool {
        matches!(self, Mask::Full)
    }

    pub fn count(&self, width: usize) -> usize {
        if let Mask::Partial(_, count) = self { *count } else { width * self.is_full() as usize }
    }

    #[inline]
    pub fn has(&self, lane: usize) -> bool {
        if let Mask::Partial(bits, _) = self { bits[lane] != 0 } else { self.is_full() }
    }

    pub fn first(&self) -> Option<usize> {
        let Mask::Partial(bits, _) = self else { return self.is_full().then_some(0) };
        bits.iter().position(|&bit| bit != 0)
    }

    /// Whether any code passes, and whether any does in these lanes.
    #[inline(always)]
    pub fn any_of(&self, codes: &[Code], test: impl Fn(Code) -> bool) -> (bool, bool) {
        let Mask::Partial(bits, _) = self else {
            let any = codes.iter().fold(0, |any, &code| any | -(test(code) as i32)) != 0;
            return (any, any && self.is_full());
        };
        let hits = codes.iter().zip(bits.iter()).map(|(&code, bit)| (-(test(code) as i32), bit));
        let (any, any_here) = hits.fold((0, 0), |(any, any_here), (hit, bit)| (any | hit, any_here | hit & bit));
        (any != 0, any_here != 0)
    }

    pub fn is(&self, other: &Mask) -> bool {
        match (self, other) {
            (Mask::Partial(a, _), Mask::Partial(b, _)) => Rc::ptr_eq(a, b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub fn is_within(&self, other: &Mask) -> bool {
        match (self, other) {
            (Mask::Partial(a, _), Mask::Partial(b, _)) => {
                a.iter().zip(b.iter()).fold(0, |any, (a, b)| any | a & !b) == 0
            }
            _ => self.is_empty() || other.is_full(),
        }
    }

    #[inline(always)]
    fn combined(&self, other: &Mask, f: impl Fn(i32, i32) -> i32) -> Mask {
        let whole = |mask: &Mask| -(mask.is_full() as i32);
        let (varying, if_out, if_in) = match (self, other) {
            (Mask::Partial(a, _), Mask::Partial(b, _)) if !Rc::ptr_eq(a, b) => {
                return Mask::counted(a.iter().zip(b.iter()).map(|(&a, &b)| f(a, b)));
            }
            (Mask::Partial(..), Mask::Partial(..)) => (self, f(0, 0), f(-1, -1)),
            (Mask::Partial(..), _) => (self, f(0, whole(other)), f(-1, whole(other))),
            _ => (other, f(whole(self), 0), f(whole(self), -1)),
        };
        match (if_out, if_in) {
            (0, 0) => Mask::Empty,
            (0, _) => varying.clone(),
            (_, 0) => varying.not(),
            _ => Mask::Full,
        }
    }

    pub fn and(&self, other: &Mask) -> Mask {
        self.combined(other, |a, b| a & b)
    }

    pub fn or(&self, other: &Mask) -> Mask {
        self.combined(other, |a, b| a | b)
    }

    pub fn minus(&self, other: &Mask) -> Mask {
        self.combined(other, |a, b| a & !b)
    }

    pub fn not(&self) -> Mask {
        match self {
            Mask::Empty => Mask::Full,
            Mask::Full => Mask::Empty,
            Mask::Partial(bits, count) => {
                Mask::Partial(Rc::new(bits.iter().map(|bit| !bit).collect()), bits.len() - count)
            }
        }
    }

    /// `yes` in these lanes, and `no` elsewhere.
    pub fn blend(&self, yes: &Mask, no: &Mask) -> Mask {
        if yes.is(no) { yes.clone() } else { yes.and(self).or(&no.minus(self)) }
    }

    pub fn pick<T: Copy>(&self, yes: &[T], no: &[T]) -> Vec<T> {
        let Mask::Partial(bits, _) = self else { return if self.is_full() { yes } else { no }.to_vec() };
        bits.iter().zip(yes).zip(no).map(|((&bit, &a), &b)| select_unpredictable(bit != 0, a, b)).collect()
    }

    /// `zero + 1` in these lanes, and `zero` elsewhere.
    pub fn codes(&self, zero: Code) -> Codes {
        let Mask::Partial(bits, _) = self else { return Codes::constant(zero + self.is_full() as Code) };
        Codes::new(bits.iter().map(|bit| zero - bit).collect(), zero, zero + 1)
    }

    /// The lanes in the set, in order.
    pub fn places(&self, width: usize) -> Vec<u16> {
        let Mask::Partial(bits, count) = self else { return (0..self.count(width) as u16).collect() };
        // For each pattern of four lanes, the offsets of those in the set, and how many they are.
        const PATTERNS: [([u16; 4], usize); 16] = {
            let (mut patterns, mut at) = ([([0; 4], 0); 16], 0);
            while at < 64 {
                let (offsets, found) = &mut patterns[at / 4];
                offsets[*found] = at as u16 % 4;
                *found += (at / 4) >> (at % 4) & 1;
                at += 1;
            }
            patterns
        };
        let (mut places, mut found, (fours, rest)) = (vec![0; count + 4], 0, bits.as_chunks());
        for (first, [a, b, c, d]) in (0..).step_by(4).zip(fours) {
            let (offsets, more) = PATTERNS[(a & 1 | b & 2 | c & 4 | d & 8) as usize];
            places[found..found + 4].copy_from_slice(&offsets.map(|offset| first + offset));
            found += more;
        }
        for (lane, bit) in (4 * fours.len()..).zip(rest) {
            places[found] = lane as u16;
            found += (bit & 1) as usize;
        }
        places.truncate(found);
        places
    }

    pub fn moved(&self, route: Route) -> Mask {
        if let Mask::Partial(bits, _) = self { Mask::new(route.apply(bits, 0)) } else { self.clone() }
    }
}

/// A way between a wide batch and a narrow one that holds only some of its lanes.
#[derive(Clone, Copy)]
pub enum Route<'p> {
    Narrowing(&'p [u16]),
    /// Back to this width.
    Widening(&'p [u16], usize),
}

impl Route<'_> {
    pub fn apply<T: Clone>(self, lanes: &[T], filler: T) -> Vec<T> {
        match self {
            Route::Narrowing(places) => places.iter().map(|&place| lanes[place as usize].clone()).collect(),
            Route::Widening(places, width) => {
                let mut wide = vec![filler; width];
                places.iter().zip(lanes).for_each(|(&place, lane)| wide[place as usize] = lane.clone());
                wide
            }
        }
    }
}
