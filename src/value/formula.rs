//! A function that is known as a ratio of polynomials in its unknowns, or as several, each on a stretch of its own.

use super::number::ratio_to_f64;
use super::polynomial::{Ratio, value_at};
use super::term::{Atom, Monomial, Term, fraction};
use super::{Object, Value};
use dashu_base::Abs;
use dashu_ratio::RBig;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula {
    pub names: Vec<String>,
    /// Places in order, each with the value there. Only a formula in one unknown has any.
    pub cuts: Vec<(RBig, Option<RBig>)>,
    /// What holds before, between and after the cuts, if there is a value.
    pub pieces: Vec<Option<Ratio>>,
    /// With several unknowns, it has a value where no polynomial of one of these lists is negative,
    pub domain: Vec<Vec<Term>>,
    /// and none of these is 0.
    pub divisors: Vec<Term>,
}

/// One arm of an `if`: its test of the unknown, unless it is the last, and its value.
pub struct Case {
    pub test: Option<(&'static str, RBig)>,
    pub value: Ratio,
}

/// One part of a sum as it is written: whether it is taken away, its factor unless that is 1, and its powers.
pub struct Addend<'f> {
    pub is_negative: bool,
    pub factor: Option<RBig>,
    pub powers: Vec<(&'f str, i32)>,
}

/// A simple number strictly between two ends, either of which may be missing.
pub fn place_between(low: Option<&RBig>, high: Option<&RBig>) -> RBig {
    match (low, high) {
        (Some(low), Some(high)) => (low + high) * fraction(1, 2),
        (Some(low), None) => low + RBig::ONE,
        (None, high) => high.map_or(RBig::ZERO, |high| high - RBig::ONE),
    }
}

impl Formula {
    /// The ends of a piece.
    pub fn ends(&self, piece: usize) -> [Option<&RBig>; 2] {
        [piece.checked_sub(1), Some(piece)].map(|cut| Some(&self.cuts.get(cut?)?.0))
    }

    /// What a chart shows of it, if that follows from its cuts.
    pub fn stretch(&self) -> [Option<f64>; 2] {
        let [first, last] = [self.cuts.first(), self.cuts.last()].map(|cut| cut.map(|(cut, _)| ratio_to_f64(cut)));
        let margin = first.zip(last).map(|(first, last)| (last - first) / 5.0).filter(|margin| *margin > 0.0);
        let beyond = |piece: Option<&Option<Ratio>>| if piece == Some(&None) { Some(0.0) } else { margin };
        [
            first.zip(beyond(self.pieces.first())).map(|(cut, by)| cut - by),
            last.zip(beyond(self.pieces.last())).map(|(cut, by)| cut + by),
        ]
    }

    fn piece_at(&self, place: &RBig) -> Option<&Ratio> {
        self.pieces[self.cuts.partition_point(|(cut, _)| cut < place)].as_ref()
    }

    pub fn at(&self, point: &[RBig]) -> Option<RBig> {
        if let Some((_, value)) = self.cuts.iter().find(|(cut, _)| *cut == point[0]) {
            return value.clone();
        }
        let is_within = self.domain.iter().any(|all| all.iter().all(|side| value_at(side, point) >= RBig::ZERO));
        let is_defined = is_within && !self.divisors.iter().any(|divisor| value_at(divisor, point).is_zero());
        self.piece_at(&point[0]).filter(|_| is_defined)?.at(point)
    }

    /// Equal wherever both have a value, of which there must be a stretch.
    pub fn agrees_with(&self, other: &Formula) -> bool {
        let cuts = self.cuts_with(other);
        let inner = (0..=cuts.len()).map(|piece| place_between(cuts.get(piece.wrapping_sub(1)), cuts.get(piece)));
        let shared: Vec<_> = inner.filter_map(|place| self.piece_at(&place).zip(other.piece_at(&place))).collect();
        self.names.len() == other.names.len()
            && !shared.is_empty()
            && shared.iter().all(|(own, rival)| own == rival)
            && !cuts.into_iter().any(|cut| self.differs_at(other, &[cut]))
    }

    fn cuts_with(&self, other: &Formula) -> Vec<RBig> {
        let cuts: std::collections::BTreeSet<_> = self.cuts.iter().chain(&other.cuts).map(|(cut, _)| cut).collect();
        cuts.into_iter().cloned().collect()
    }

    fn differs_at(&self, other: &Formula, point: &[RBig]) -> bool {
        self.at(point).zip(other.at(point)).is_some_and(|(own, rival)| own != rival)
    }

    /// What it gives at a point where it should give something else, without telling what.
    pub fn difference(&self, right: &Formula) -> String {
        match self.telling_point(right).and_then(|point| Some((self.at(&point)?, point))) {
            Some((value, point)) => format!("is {value} at {}, which is wrong", self.point_text(&point)),
            None if self.names.len() == right.names.len() => "has no value where it should".into(),
            None => format!("should have {}", crate::diagnostic::counted(right.names.len(), "unknown")),
        }
    }

    /// A simple point at which the two have different values.
    fn telling_point(&self, other: &Formula) -> Option<Vec<RBig>> {
        let cuts = self.cuts_with(other);
        let within = |piece: usize, parts: u64| {
            let (low, high) = (cuts.get(piece.wrapping_sub(1)), cuts.get(piece));
            let place = |index: usize| match (low, high, fraction(1, parts + index as u64)) {
                (Some(low), Some(high), share) => low + (high - low) * share,
                (None, Some(high), _) => high - RBig::from(parts - 1),
                (low, _, share) => low.map_or(share, |low| low + RBig::from(parts - 1)),
            };
            (0..self.names.len()).map(place).collect()
        };
        let inner = (2..40).flat_map(|parts| (0..=cuts.len()).map(move |piece| within(piece, parts)));
        let mut points = inner.chain(cuts.iter().map(|cut| vec![cut.clone()]));
        (self.names.len() == other.names.len()).then(|| points.find(|point: &Vec<_>| self.differs_at(other, point)))?
    }

    /// Where there is no value, a neighbour's formula stands.
    pub fn cases(&self) -> Vec<Case> {
        let mut cases: Vec<Case> = Vec::new();
        let mut add = |test: Option<(&'static str, RBig)>, value: Ratio| match cases.last_mut() {
            Some(last) if last.value == value => last.test = test,
            _ => cases.push(Case { test, value }),
        };
        for (index, piece) in self.pieces.iter().enumerate() {
            let Some((cut, value)) = self.cuts.get(index) else {
                piece.iter().for_each(|piece| add(None, piece.clone()));
                break;
            };
            let fits = |piece: &Option<Ratio>| {
                piece.as_ref().is_some_and(|piece| piece.at(std::slice::from_ref(cut)) == *value)
            };
            let is_next = value.is_none() || fits(&self.pieces[index + 1]);
            let sign = if !is_next && fits(piece) { "<=" } else { "<" };
            piece.iter().for_each(|piece| add(Some((sign, cut.clone())), piece.clone()));
            if let Some(value) = value.as_ref().filter(|_| !is_next && !fits(piece)) {
                let [top, bottom] = [value.numerator().clone(), value.denominator().clone().into()].map(RBig::from);
                add(Some(("<=", cut.clone())), Ratio { top: top.into(), bottom: bottom.into() });
            }
        }
        cases.iter_mut().rev().take(1).for_each(|last| last.test = None);
        cases
    }

    /// By rising degree, or by falling degree if only that spares a minus sign at the start.
    pub fn addends(&self, polynomial: &Term) -> Vec<Addend<'_>> {
        let degree = |monomial: &Monomial| monomial.iter().map(|(_, power)| power).sum::<i32>();
        let mut parts: Vec<_> = polynomial.parts().iter().collect();
        parts.sort_by_key(|(monomial, _)| (degree(monomial), monomial.first().map(|(atom, power)| (atom, -power))));
        if parts.first().zip(parts.last()).is_some_and(|(first, last)| first.1 < RBig::ZERO && last.1 > RBig::ZERO) {
            parts.reverse();
        }
        let name = |(atom, power): &(Atom, i32)| match atom {
            Atom::Draw(draw) => (&*self.names[draw.id as usize], *power),
            _ => unreachable!("a polynomial holds only draws"),
        };
        let addend = |(monomial, coefficient): &(Monomial, RBig)| Addend {
            is_negative: *coefficient < RBig::ZERO,
            factor: Some(coefficient.clone().abs()).filter(|size| !size.is_one() || monomial.is_empty()),
            powers: monomial.iter().map(name).collect(),
        };
        let zero = Addend { is_negative: false, factor: Some(RBig::ZERO), powers: Vec::new() };
        if parts.is_empty() { vec![zero] } else { parts.into_iter().map(addend).collect() }
    }

    fn sum_text(&self, polynomial: &Term) -> String {
        let mut text = String::new();
        for Addend { is_negative, factor, powers } in self.addends(polynomial) {
            text += [[" + ", " - "], ["", "-"]][text.is_empty() as usize][is_negative as usize];
            let power = |(name, power): (&str, i32)| if power == 1 { name.into() } else { format!("{name}^{power}") };
            text += &Vec::from_iter(factor.iter().map(RBig::to_string).chain(powers.into_iter().map(power))).join("*");
        }
        text
    }

    fn ratio_text(&self, ratio: &Ratio) -> String {
        let [top, bottom] = [&ratio.top, &ratio.bottom].map(|side| self.sum_text(side));
        let bracketed = |text: String, signs: &[char]| if text.contains(signs) { format!("({text})") } else { text };
        if bottom == "1" { top } else { format!("{}/{}", bracketed(top, &[' ']), bracketed(bottom, &[' ', '*'])) }
    }

    /// As the body of a function in a script.
    pub fn text(&self) -> String {
        let cases = self.cases();
        let arm = |case: &Case| match (&case.test, self.ratio_text(&case.value)) {
            (Some((sign, cut)), value) => format!("if {} {sign} {cut} {{ {value} }}", self.names[0]),
            (None, value) if cases.len() > 1 => format!("{{ {value} }}"),
            (None, value) => value,
        };
        Vec::from_iter(cases.iter().map(arm)).join(" else ")
    }

    /// `p = 1/2 and r = 1/3`
    pub fn point_text(&self, point: &[RBig]) -> String {
        let one = |(name, value): (&String, &RBig)| {
            format!("{name} = {}", crate::diagnostic::clipped(&value.to_string(), 40))
        };
        Vec::from_iter(self.names.iter().zip(point).map(one)).join(" and ")
    }
}

impl Value {
    pub fn as_formula(&self) -> Option<&Formula> {
        let Object::Formula(formula) = self.object()? else { return None };
        Some(formula)
    }
}
