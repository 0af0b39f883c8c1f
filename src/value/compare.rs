//! The one total order on values, and with it the language's `==`.

use super::number::Number;
use super::sequence::Sequence;
use super::{Kind, Object, Value};
use std::cmp::Ordering;

#[inline]
pub fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) | (Value::Cents(a), Value::Cents(b)) => a.cmp(b),
        (&Value::Real(a), &Value::Real(b)) => {
            f64::from_bits(a).partial_cmp(&f64::from_bits(b)).unwrap_or(Ordering::Equal)
        }
        _ => compare_others(left, right),
    }
}

/// Texts and lists are common as keys, and skip the search for their kinds.
fn compare_others(left: &Value, right: &Value) -> Ordering {
    match (left.object(), right.object()) {
        (Some(a), Some(b)) if std::ptr::eq(a, b) => Ordering::Equal,
        (Some(Object::Text(a)), Some(Object::Text(b))) => a.as_str().cmp(b.as_str()),
        (Some(Object::List(a)), Some(Object::List(b))) => item_by_item(a.iter(), b.iter(), compare),
        _ => order(left, right, false),
    }
}

#[inline]
pub fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Coins(a), Value::Coins(b)) | (Value::Card(a), Value::Card(b)) => a == b,
        _ => compare(left, right).is_eq(),
    }
}

/// `compare`, with equal values from the weakest style to the strongest. Whatever picks one of several equal
/// values takes the last in this order, so that the choice never depends on which came first.
#[inline]
pub fn sort_order(left: &Value, right: &Value) -> Ordering {
    compare(left, right).then_with(|| if left == right { Ordering::Equal } else { order(left, right, true) })
}

fn order<'v>(left: &'v Value, right: &'v Value, by_style: bool) -> Ordering {
    let kind = left.kind();
    if kind != right.kind() {
        return kind.cmp(&right.kind());
    }
    let items = |a: &mut dyn Iterator<Item = &'v Value>, b: &mut dyn Iterator<Item = &'v Value>| {
        item_by_item(a, b, |a, b| order(a, b, by_style))
    };
    match (left, right) {
        (Value::Card(a), Value::Card(b)) | (Value::Builtin(a), Value::Builtin(b)) => a.cmp(b),
        // Without the leading 1, and with the first flips lined up.
        (&Value::Coins(a), &Value::Coins(b)) => (a << a.leading_zeros(), a).cmp(&(b << b.leading_zeros(), b)),
        _ => match (kind, left.object(), right.object()) {
            (Kind::Boolean, ..) => left.as_bool().cmp(&right.as_bool()),
            (Kind::Number, ..) if by_style => strength(left).cmp(&strength(right)),
            (Kind::Number, ..) => numbers(left, right),
            (Kind::Text, ..) => left.as_text().cmp(&right.as_text()),
            (_, Some(Object::Density(a)), Some(Object::Density(b))) => order(&a.recipe, &b.recipe, by_style),
            (Kind::Function, ..) if left.as_formula().or(right.as_formula()).is_some() => {
                left.as_formula().cmp(&right.as_formula())
            }
            (Kind::Function, ..) => match (left.as_closure(), right.as_closure()) {
                (Some((f, a)), Some((g, b))) => f.cmp(&g).then_with(|| items(&mut a.iter(), &mut b.iter())),
                (a, b) => a.is_some().cmp(&b.is_some()),
            },
            (_, Some(Object::Map(a)), Some(Object::Map(b))) => {
                items(&mut a.iter().flat_map(|(k, v)| [k, v]), &mut b.iter().flat_map(|(k, v)| [k, v]))
            }
            (_, Some(Object::Grid(a)), Some(Object::Grid(b))) => {
                a.columns.cmp(&b.columns).then_with(|| items(&mut a.items.iter(), &mut b.items.iter()))
            }
            (_, Some(Object::Distribution(a)), Some(Object::Distribution(b)))
                if let Some(order) = a.order_of_endless(b) =>
            {
                order
            }
            (_, Some(Object::Distribution(a)), Some(Object::Distribution(b))) => {
                let (a, b) = (&a.weights, &b.weights);
                item_by_item(a.entries.iter(), b.entries.iter(), |(x, x_weight), (y, y_weight)| {
                    order(x, y, by_style).then_with(|| (x_weight * &b.total).cmp(&(y_weight * &a.total)))
                })
            }
            _ => match (left.as_sequence(), right.as_sequence()) {
                (Some(Sequence::Items(a)), Some(Sequence::Items(b))) => items(&mut a.iter(), &mut b.iter()),
                (Some(Sequence::Range { first: a, len: m }), Some(Sequence::Range { first: b, len: n })) => {
                    ((m > 0).then_some(a), m).cmp(&((n > 0).then_some(b), n))
                }
                (Some(a), Some(b)) => item_by_item(a.iter(), b.iter(), |a, b| order(&a, &b, by_style)),
                _ => Ordering::Equal,
            },
        },
    }
}

fn item_by_item<T>(
    left: impl Iterator<Item = T>,
    mut right: impl Iterator<Item = T>,
    order: impl Fn(T, T) -> Ordering,
) -> Ordering {
    for a in left {
        match right.next().map_or(Ordering::Greater, |b| order(a, b)) {
            Ordering::Equal => {}
            decided => return decided,
        }
    }
    if right.next().is_some() { Ordering::Less } else { Ordering::Equal }
}

fn strength(number: &Value) -> impl Ord + use<> {
    (number.is_real(), number.as_number().and_then(|number| number.style()))
}

fn numbers(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) | (Value::Cents(a), Value::Cents(b)) => return a.cmp(b),
        (&Value::Cents(a), &Value::Int(b)) => return (a as i128).cmp(&(b as i128 * 100)),
        (&Value::Int(a), &Value::Cents(b)) => return (a as i128 * 100).cmp(&(b as i128)),
        _ => {}
    }
    if left.is_real() || right.is_real() {
        // Rounding keeps order, so only a tie with an exact number needs a closer look.
        let rough = left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal);
        if rough.is_ne() || left.is_real() && right.is_real() {
            return rough;
        }
    }
    match (left.as_number(), right.as_number()) {
        (Some(Number::Exact(a, _)), Some(Number::Exact(b, _))) => a.cmp(&b),
        (a, b) => a.map(Number::into_ratio).cmp(&b.map(Number::into_ratio)),
    }
}
