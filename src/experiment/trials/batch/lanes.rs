//! What an expression gives in every trial of a batch, in the most compact form that fits. The form never changes
//! the meaning: `value` gives any lane's value as the walker would have it.

use super::columns::{Code, Codes, Mask, Route};
use crate::chance::odds::Numbered;
use crate::diagnostic::Result;
use crate::value::sequence::{self, Sequence};
use crate::value::{Kind, Value, coins};
use std::rc::Rc;

/// The whole numbers nearer to 0 than this are their own codes.
pub const FALSE: Code = 1 << 30;
pub const TRUE: Code = FALSE + 1;
/// Tails comes next.
pub const HEADS: Code = FALSE + 2;
/// The most columns for one list. Longer ones are quicker a trial at a time.
pub const MOST_ITEMS: usize = 1_000;

#[derive(Clone)]
pub enum Lanes {
    Same(Value),
    Truths(Mask),
    Coded(Codes),
    Reals(Rc<Vec<f64>>),
    List(Rc<Columns>),
    /// A long text or run of coins, with a letter or a coin for each item.
    Spelt(Kind, Rc<Columns>),
    /// A function of the program, and the values that it copied.
    Closure(usize, Rc<[Lanes]>),
    /// Values too various to be worth a code each.
    Loose(Rc<Vec<Value>>),
}

/// A list as a column for each position. A trial's own list skips the positions at which it has a hole, so that
/// filtering and appending move nothing.
pub struct Columns {
    pub items: Vec<Member>,
    /// The true list is these items in ascending order. Its length and its total need no sorting.
    pub awaits_sorting: bool,
}

#[derive(Clone)]
pub struct Member {
    pub value: Lanes,
    pub present: Mask,
}

impl Default for Lanes {
    fn default() -> Lanes {
        Lanes::NONE
    }
}

impl From<Lanes> for Member {
    fn from(value: Lanes) -> Member {
        Member { value, present: Mask::Full }
    }
}

impl From<Mask> for Lanes {
    fn from(mask: Mask) -> Lanes {
        if let Mask::Partial(..) = mask { Lanes::Truths(mask) } else { Lanes::Same(mask.is_full().into()) }
    }
}

impl From<Vec<Member>> for Lanes {
    fn from(mut items: Vec<Member>) -> Lanes {
        items.retain(|item| !item.present.is_empty());
        Lanes::List(Rc::new(Columns { items, awaits_sorting: false }))
    }
}

impl Lanes {
    pub const NONE: Lanes = Lanes::Same(Value::None);

    pub fn whole(number: usize) -> Lanes {
        Lanes::Same(Value::count(number))
    }

    /// Codes that are all whole numbers.
    pub fn of_wholes(codes: Codes) -> Lanes {
        if codes.low == codes.high { Lanes::Same(Value::Int(codes.low.into())) } else { Lanes::Coded(codes) }
    }

    /// The items of a list, as a sequence of this kind.
    pub fn into_kind(self, kind: Kind) -> Lanes {
        match self {
            Lanes::List(letters) if kind != Kind::List => Lanes::Spelt(kind, letters),
            other => other,
        }
    }

    /// The kind and the items of a sequence that has columns in their true order.
    pub fn as_ordered(&self) -> Option<(Kind, &[Member])> {
        match self {
            Lanes::List(list) if !list.awaits_sorting => Some((Kind::List, &list.items)),
            Lanes::Spelt(kind, letters) => Some((*kind, &letters.items)),
            _ => None,
        }
    }

    pub fn as_same(&self) -> Option<&Value> {
        if let Lanes::Same(value) = self { Some(value) } else { None }
    }

    pub fn as_wholes(&self) -> Option<Codes> {
        match self {
            Lanes::Same(value) => whole_code(value).map(Codes::constant),
            Lanes::Coded(codes) if codes.high < FALSE => Some(codes.clone()),
            _ => None,
        }
    }

    pub fn as_truths(&self) -> Option<Mask> {
        match self {
            Lanes::Same(value) => value.as_bool().map(|truth| if truth { Mask::Full } else { Mask::Empty }),
            Lanes::Truths(mask) => Some(mask.clone()),
            _ => None,
        }
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Lanes::Reals(_) | Lanes::Same(Value::Real(_)))
    }

    pub fn is_function(&self) -> bool {
        matches!(self, Lanes::Closure(..)) || self.as_same().is_some_and(|value| value.kind() == Kind::Function)
    }

    /// The items, if this is a list that has columns, or is the same in all lanes and short.
    pub fn as_columns(&self) -> Option<Rc<Columns>> {
        match self {
            Lanes::List(list) => Some(list.clone()),
            Lanes::Same(list) if list.kind() == Kind::List => Columns::shared(list.as_sequence()?),
            _ => None,
        }
    }

    /// Whether it is known at a glance that both hold the same.
    pub fn is(&self, other: &Lanes) -> bool {
        match (self, other) {
            (Lanes::Same(a), Lanes::Same(b)) => a == b,
            (Lanes::Truths(a), Lanes::Truths(b)) => a.is(b),
            (Lanes::Coded(a), Lanes::Coded(b)) => a.is(b),
            (Lanes::Reals(a), Lanes::Reals(b)) => Rc::ptr_eq(a, b),
            (Lanes::List(a), Lanes::List(b)) | (Lanes::Spelt(_, a), Lanes::Spelt(_, b)) => Rc::ptr_eq(a, b),
            (Lanes::Loose(a), Lanes::Loose(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub fn moved(&self, route: Route) -> Lanes {
        match self {
            Lanes::Same(_) => self.clone(),
            Lanes::Truths(mask) => mask.moved(route).into(),
            Lanes::Coded(codes) => Lanes::Coded(codes.moved(route)),
            Lanes::Reals(reals) => Lanes::Reals(Rc::new(route.apply(reals, 0.0))),
            Lanes::List(list) => Lanes::List(Rc::new(list.moved(route))),
            Lanes::Spelt(kind, letters) => Lanes::Spelt(*kind, Rc::new(letters.moved(route))),
            Lanes::Closure(id, captures) => Lanes::Closure(*id, captures.iter().map(|one| one.moved(route)).collect()),
            Lanes::Loose(values) => Lanes::Loose(Rc::new(route.apply(values, Value::None))),
        }
    }

    pub fn is_deeper_than(&self, levels: usize) -> bool {
        let is_deep = |inner: &Lanes| levels == 0 || inner.is_deeper_than(levels - 1);
        match self {
            Lanes::List(list) => list.items.iter().any(|item| is_deep(&item.value)),
            Lanes::Closure(_, captures) => captures.iter().any(is_deep),
            _ => false,
        }
    }

    /// How many columns it takes up.
    pub fn size(&self) -> usize {
        match self {
            Lanes::List(list) | Lanes::Spelt(_, list) => {
                1 + list.items.iter().map(|item| item.value.size()).sum::<usize>()
            }
            Lanes::Closure(_, captures) => 1 + captures.iter().map(Lanes::size).sum::<usize>(),
            _ => 1,
        }
    }

    #[inline]
    pub fn value(&self, lane: usize, dictionary: &Dictionary) -> Result<Value> {
        Ok(match self {
            Lanes::Same(value) => value.clone(),
            Lanes::Truths(mask) => mask.has(lane).into(),
            Lanes::Coded(codes) => dictionary.value(codes.get(lane)),
            Lanes::Reals(reals) => return Value::real(reals[lane]),
            Lanes::Loose(values) => values[lane].clone(),
            Lanes::List(list) => return Value::list(list.values(lane, dictionary)?),
            Lanes::Spelt(Kind::Coins, flips) => coins::from_items(&flips.values(lane, dictionary)?),
            Lanes::Spelt(_, letters) => {
                return Value::text(String::from_iter(
                    letters.values(lane, dictionary)?.iter().filter_map(Value::as_text),
                ));
            }
            Lanes::Closure(id, captures) => {
                let captures = captures.iter().map(|one| one.value(lane, dictionary));
                return Value::closure(*id as u64, captures.collect::<Result<_>>()?);
            }
        })
    }
}

impl Columns {
    pub fn shared(items: Sequence) -> Option<Rc<Columns>> {
        let items = (items.len() <= MOST_ITEMS).then(|| items.iter().map(|item| Lanes::Same(item).into()).collect())?;
        Some(Rc::new(Columns { items, awaits_sorting: false }))
    }

    pub fn moved(&self, route: Route) -> Columns {
        let moved = |item: &Member| {
            let present = item.present.moved(route);
            (!present.is_empty()).then(|| Member { value: item.value.moved(route), present })
        };
        Columns { items: self.items.iter().filter_map(moved).collect(), ..*self }
    }

    fn values(&self, lane: usize, dictionary: &Dictionary) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(self.items.len());
        for item in self.items.iter().filter(|item| item.present.has(lane)) {
            values.push(item.value.value(lane, dictionary)?);
        }
        if self.awaits_sorting {
            sequence::sort(&mut values);
        }
        Ok(values)
    }
}

#[inline]
pub fn whole_code(value: &Value) -> Option<Code> {
    value.as_int().filter(|whole| whole.unsigned_abs() < FALSE as u64).map(|whole| whole as Code)
}

/// The values behind the codes from `FALSE` up: cards, coins, money, fractions, texts, and whatever else turns up.
pub struct Dictionary {
    values: Numbered<Value>,
    /// The total of their sizes.
    pub size: u64,
}

impl Default for Dictionary {
    fn default() -> Dictionary {
        Dictionary { values: [Value::False, Value::True, coins::HEADS, coins::TAILS].into_iter().collect(), size: 0 }
    }
}

impl Dictionary {
    pub fn code(&mut self, value: &Value) -> Code {
        whole_code(value).unwrap_or_else(|| {
            let place = self.values.get_index_of(value).unwrap_or_else(|| {
                self.size += value.size();
                self.values.insert_full(value.clone()).0
            });
            FALSE + place as Code
        })
    }

    #[inline]
    pub fn value(&self, code: Code) -> Value {
        if code < FALSE { Value::Int(code.into()) } else { self.values[(code - FALSE) as usize].clone() }
    }

    pub fn codes(&mut self, lanes: &Lanes) -> Option<Codes> {
        match lanes {
            Lanes::Same(value) => Some(Codes::constant(self.code(value))),
            Lanes::Truths(mask) => Some(mask.codes(FALSE)),
            Lanes::Coded(codes) => Some(codes.clone()),
            _ => None,
        }
    }

    pub fn lanes(&self, codes: Codes) -> Lanes {
        match (codes.low, codes.high) {
            (low, high) if low == high => Lanes::Same(self.value(low)),
            (FALSE, TRUE) => Mask::new(codes.map(0, |code| FALSE - code)).into(),
            _ => Lanes::Coded(codes),
        }
    }

    /// Whether these codes all stand for one kind of value, of which no two are equal without being identical.
    pub fn is_one_plain_kind(&self, low: Code, high: Code) -> bool {
        const MOST_CHECKED: Code = 64;
        if low < FALSE || high - low > MOST_CHECKED {
            return false;
        }
        let values = &self.values[(low - FALSE) as usize..=(high - FALSE) as usize];
        let is_like_first = |value: &Value| match (&values[0], value) {
            (Value::Coins(_), Value::Coins(_)) | (Value::Card(_), Value::Card(_)) => true,
            (Value::Cents(_), Value::Cents(_)) => true,
            (first, _) => first.kind() == value.kind() && matches!(value.kind(), Kind::Text | Kind::Boolean),
        };
        values.iter().all(is_like_first)
    }
}
