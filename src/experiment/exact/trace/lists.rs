//! A list while it is traced: a term for each item, and a wire for how many times the item is there. That one form
//! serves a plain list (once each), a filtered one (once or not at all) and a sorted one (each face, so many times).

use super::{Term, Tracer};
use crate::diagnostic::Span;
use crate::experiment::exact::Solving;
use crate::experiment::exact::cells::{Cell, Content, Doubt, Reading, Shape};
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::refinements::Refinement;
use crate::ir::tree::{Expr, Op};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value};
use std::rc::Rc;

/// A longer constant is left whole, and so is a draw from among longer lists.
const LONGEST_CONSTANT: usize = 50_000;
const LONGEST_FACE: usize = 16;

#[derive(Clone, PartialEq, Eq)]
pub struct Item {
    pub times: Wire,
    pub value: Term,
}

#[derive(Clone, PartialEq, Eq)]
pub struct List {
    pub shape: Shape,
    pub items: Vec<Item>,
    /// The total of the `times`, if it is known although they are not.
    pub len: Option<usize>,
    pub disorder: Option<Disorder>,
    /// The urn of which it is all that is left, and how many had been drawn before.
    pub pile: Option<(u32, usize)>,
}

/// Why the items are in another order than the script's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disorder {
    /// This code took a shortcut.
    At(Span),
    Labels,
}

impl List {
    pub fn new(shape: Shape, items: Vec<Item>) -> List {
        List { shape, items, len: None, disorder: None, pile: None }
    }

    /// Other items, in the same order as these.
    pub fn with(&self, shape: Shape, items: Vec<Item>) -> List {
        List { disorder: self.disorder, ..List::new(shape, items) }
    }
}

impl<'a> Tracer<'_, '_, 'a> {
    pub(super) fn once(&mut self, value: Term) -> Item {
        Item { times: self.count(1), value }
    }

    pub(super) fn is_there(&mut self, times: Wire) -> Solving<Wire> {
        let none = self.count(0);
        self.gate(Operation::Compare(Comparison::Greater), &[times, none])
    }

    pub(super) fn times_if(&mut self, condition: Wire, times: Wire) -> Solving<Wire> {
        let none = self.count(0);
        self.gate(Operation::Select, &[condition, times, none])
    }

    pub(super) fn list(&mut self, shape: Shape, values: Vec<Term>) -> Solving<Term> {
        let items = values.into_iter().map(|value| self.once(value)).collect();
        self.finished(List::new(shape, items))
    }

    /// The simplest term for a list.
    pub(super) fn finished(&mut self, mut list: List) -> Solving<Term> {
        let (never, once) = (self.count(0), self.count(1));
        list.items.retain(|item| item.times != never);
        self.engine.walker.meter.spend(list.items.len() as u64 / 4)?;
        let is_constant = |item: &Item| self.circuit.cell(item.times).is_some() && self.value(&item.value).is_some();
        match &list.items[..] {
            [only] if list.shape.is_run() && only.times == once => Ok(only.value.clone()),
            items if (list.disorder.is_none() || items.is_empty()) && items.iter().rev().all(is_constant) => {
                self.pack_list(&list).map(Term::from)
            }
            _ => Ok(Term::List(Rc::new(list))),
        }
    }

    /// One wire for the whole of a term.
    pub(super) fn pack(&mut self, term: &Term) -> Solving<Wire> {
        match term {
            Term::Wire(wire) => Ok(*wire),
            Term::List(list) => self.in_order(list).and_then(|list| self.pack_list(list)),
            Term::History(history) => Err(self.engine.keep_whole(history.key)),
            Term::Closure(function, captures) => {
                let body = &self.engine.walker.world.program.functions[*function].body;
                self.walk(&Op::Closure(*function), body, captures).and_then(|closure| self.pack(&closure))
            }
        }
    }

    fn pack_list(&mut self, list: &List) -> Solving<Wire> {
        let known = |item: &Item| Some(vec![self.value(&item.value)?; self.circuit.cell(item.times)?.as_count()?]);
        let start: Vec<Vec<Value>> = list.items.iter().map_while(known).collect();
        let rest = &list.items[start.len()..];
        let shape = if matches!(list.shape, Shape::Grid(_)) && !rest.is_empty() { Shape::List } else { list.shape };
        let start = self.engine.cells.of(shape.value(start.concat())?);
        let mut packed = self.constant(start);
        for Item { times, value } in rest {
            let value = self.pack(value)?;
            packed = self.gate(Operation::Append, &[packed, value, *times])?;
        }
        match list.shape {
            Shape::Grid(columns) if !rest.is_empty() => self.gate(Operation::Grid(columns as u32), &[packed]),
            _ => Ok(packed),
        }
    }

    /// Starts again without the shortcut that lost the order, if one did.
    pub(super) fn in_order<'l>(&mut self, list: &'l List) -> Solving<&'l List> {
        match list.disorder {
            None => Ok(list),
            Some(Disorder::Labels) => Err(self.engine.doubtful(Doubt::Kinds)),
            Some(Disorder::At(site)) => Err(self.engine.refinements.want(Refinement::Order(site))),
        }
    }

    /// The items of a sequence or the pairs of a map, if each can have a term.
    pub(super) fn listed(&mut self, term: &Term) -> Solving<Option<Rc<List>>> {
        let wire = match term {
            Term::List(list) => return Ok(Some(list.clone())),
            Term::Wire(wire) => *wire,
            _ => return Ok(None),
        };
        let (bounds, cell) = (self.circuit[wire].bounds, self.circuit.cell(wire));
        let (shape, values, disorder): (_, Vec<Term>, _) =
            match (cell.and_then(|cell| self.engine.cells.content(cell)).cloned(), bounds.kind) {
                (Some(Content::Labels { labels, is_ordered }), _) => (
                    Shape::List,
                    labels.into_iter().map(|label| self.constant(label).into()).collect(),
                    (!is_ordered).then_some(Disorder::Labels),
                ),
                (Some(Content::Value(value)), _) => {
                    let (Some(shape), items) = (Shape::of_value(&value), value.iterable()?) else { return Ok(None) };
                    let Some(items) = items.as_sequence().filter(|items| items.len() <= LONGEST_CONSTANT) else {
                        return Ok(None);
                    };
                    self.engine.walker.meter.spend(5 * items.len() as u64)?;
                    (shape, items.iter().map(|item| self.literal(item)).collect(), None)
                }
                (_, Some(Kind::Coins)) if bounds.len == Some(1) => (Shape::Coins, vec![term.clone()], None),
                (_, Some(Kind::Text)) if bounds.len == Some(1) => (Shape::Text, vec![term.clone()], None),
                (_, Some(Kind::List | Kind::Coins | Kind::Text)) => return Ok(self.listed_faces(wire).map(Rc::new)),
                _ => return Ok(None),
            };
        let items = values.into_iter().map(|value| self.once(value)).collect();
        Ok(Some(Rc::new(List { disorder, ..List::new(shape, items) })))
    }

    /// A draw from among short sequences has a lookup for each position.
    fn listed_faces(&mut self, wire: Wire) -> Option<List> {
        let (draw, table) = self.circuit.leaf(wire).filter(|&(_, table)| self.engine.lookups[table].len() <= 10_000)?;
        let face = |&face: &Cell| match self.engine.cells.read(face) {
            Reading::Value(value) => Some(Some(value)),
            Reading::Fault | Reading::Absent => Some(None),
            Reading::Symbolic(_) => None,
        };
        let faces: Vec<Option<Value>> = self.engine.lookups[table].iter().map(face).collect::<Option<_>>()?;
        let sequences = || faces.iter().map(|face| face.as_ref().and_then(Value::as_sequence));
        let longest = sequences().flatten().map(|items| items.len()).max().filter(|&len| len <= LONGEST_FACE)?;
        let item = |position: usize| {
            let held = || sequences().map(|items| items.filter(|items| position < items.len()));
            let times = held().map(|items| Cell::count(items.is_some().into())).collect();
            let any = held().flatten().next();
            let values = held()
                .map(|items| self.engine.cells.of(items.or(any).map(|items| items.get(position)).unwrap_or_default()))
                .collect();
            let [times, value] = [times, values].map(|table| {
                let table = self.engine.lookups.insert(table, &mut self.engine.cells);
                self.lookup(draw, table)
            });
            Item { times, value: value.into() }
        };
        Some(List::new(Shape::of_value(faces.iter().flatten().next()?)?, (0..longest).map(item).collect()))
    }

    /// The same items, none of them there more than once.
    pub(super) fn units(&mut self, items: &[Item]) -> Solving<Vec<Item>> {
        let (mut units, once) = (Vec::new(), self.count(1));
        for Item { times, value } in items {
            let most =
                self.circuit[*times].bounds.range.map_or(1, |(_, most)| usize::try_from(most).unwrap_or(usize::MAX));
            for copy in 0..most {
                let copy = self.count(copy);
                let is_there = self.gate(Operation::Compare(Comparison::Greater), &[*times, copy])?;
                units.push(Item {
                    times: if most == 1 { *times } else { self.times_if(is_there, once)? },
                    value: value.clone(),
                });
            }
        }
        Ok(units)
    }

    /// A term for each position, in the script's order, if the length is known.
    pub(super) fn positions(&mut self, list: &List) -> Solving<Option<Vec<Term>>> {
        let copies =
            |item: &Item| Some(std::iter::repeat_n(item.value.clone(), self.circuit.cell(item.times)?.as_count()?));
        let plain: Option<Vec<_>> = list.items.iter().map(copies).collect();
        self.in_order(list)?;
        self.engine.walker.meter.spend(list.items.len() as u64)?;
        match (plain, list.len) {
            (Some(plain), _) => Ok(Some(plain.into_iter().flatten().collect())),
            (_, Some(len)) if len * list.items.len() <= LONGEST_CONSTANT => {
                (1..=len).map(|position| self.item_at(&list.items, position)).collect::<Solving<_>>().map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn laid_out(&mut self, term: &Term) -> Solving<Option<(Shape, Vec<Term>)>> {
        let Some(list) = self.listed(term)?.filter(|list| list.shape != Shape::Map) else { return Ok(None) };
        Ok(self.positions(&list)?.map(|values| (list.shape, values)))
    }

    pub(super) fn total(&mut self, wires: impl IntoIterator<Item = Wire>) -> Solving<Wire> {
        let none = self.count(0);
        wires.into_iter().try_fold(none, |total, wire| self.reduce(Reducer::Add, total, wire))
    }

    pub(super) fn len(&mut self, list: &List) -> Solving<Wire> {
        match list.len {
            Some(len) => Ok(self.count(len)),
            None => self.total(list.items.iter().map(|item| item.times)),
        }
    }

    pub(super) fn joined(&mut self, mut args: Vec<Term>, site: &'a Expr) -> Solving<Term> {
        if let Term::History(history) = &args[0] {
            return self.extended(history, &args[1], true);
        } else if let Term::History(history) = &args[1] {
            return self.extended(history, &args[0], false);
        } else if args.iter().any(|arg| self.value(arg).is_none())
            && let Some((first, second)) = self.listed(&args[0])?.zip(self.listed(&args[1])?)
            && first.shape == second.shape
            && first.shape == first.shape.of_part()
        {
            // Dropping the term lets the list grow in place.
            args.clear();
            let mut list = Rc::unwrap_or_clone(first);
            list.items.extend_from_slice(&second.items);
            return self
                .finished(List { disorder: list.disorder.or(second.disorder), ..List::new(list.shape, list.items) });
        }
        self.primitive(Operation::Binary(Operator::Add), site, &args)
    }

    pub(super) fn select_lists(&mut self, condition: Wire, a: &Term, b: &Term) -> Solving<Option<Term>> {
        let has_labels = |term| self.cell(term).is_some_and(|cell| !self.engine.cells.parts(cell).is_empty());
        if matches!((a, b), (Term::Wire(_), Term::Wire(_))) && !has_labels(a) {
            return Ok(None);
        }
        let Some((a, b)) = self.listed(a)?.zip(self.listed(b)?).filter(|(a, b)| a.shape == b.shape) else {
            return Ok(None);
        };
        let shared = a.items.iter().zip(&b.items).take_while(|(a, b)| a == b).count();
        let mut items = a.items[..shared].to_vec();
        if a.items.len() == b.items.len() {
            for (a, b) in a.items.iter().zip(&b.items).skip(shared) {
                let times = self.gate(Operation::Select, &[condition, a.times, b.times])?;
                items.push(Item { times, value: self.select(condition, a.value.clone(), b.value.clone())? });
            }
        } else if matches!(a.shape, Shape::Grid(_)) {
            return Ok(None);
        } else {
            for (list, condition) in [(&a, condition), (&b, self.not(condition)?)] {
                for Item { times, value } in &list.items[shared..] {
                    items.push(Item { times: self.times_if(condition, *times)?, value: value.clone() });
                }
            }
        }
        let list = List {
            len: a.len.filter(|_| a.len == b.len),
            disorder: a.disorder.or(b.disorder),
            ..List::new(a.shape, items)
        };
        self.finished(list).map(Some)
    }

    /// `==` without the check for slips.
    pub(super) fn same(&mut self, a: &Term, b: &Term) -> Solving<Wire> {
        match self.itemwise(a, b)? {
            Some(same) => Ok(same),
            None => {
                let inputs = [self.pack(a)?, self.pack(b)?];
                self.gate(Operation::Same, &inputs)
            }
        }
    }

    pub(super) fn itemwise(&mut self, a: &Term, b: &Term) -> Solving<Option<Wire>> {
        let is_plain = |term: &Term| !matches!(term, Term::List(list) if list.items.iter().any(|item| self.circuit.cell(item.times).is_none()));
        if matches!((a, b), (Term::Wire(_), Term::Wire(_))) || !is_plain(a) || !is_plain(b) {
            return Ok(None);
        }
        let Some(((_, a), (_, b))) = self.laid_out(a)?.zip(self.laid_out(b)?).filter(|(a, b)| a.0 == b.0) else {
            return Ok(None);
        };
        self.all_same(&a, &b).map(Some)
    }

    pub(super) fn all_same(&mut self, a: &[Term], b: &[Term]) -> Solving<Wire> {
        let pairs = a.iter().zip(b).filter(|_| a.len() == b.len());
        pairs.into_iter().try_fold(Wire((a.len() == b.len()).into()), |all, (a, b)| {
            self.same(a, b).and_then(|same| self.and(all, same))
        })
    }
}
