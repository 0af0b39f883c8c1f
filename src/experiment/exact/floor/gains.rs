//! Finds the loops over a list whose rounds can be taken in any order, since all that they do is to add to some
//! variables that they never read. Such a loop looks at the order of its items only if something looks at that of a
//! list which it fills.
//!
//! `for x in pool { if count(pool, x) > 1 { kept += [x]; total += x } }` gathers into `kept` and adds to `total`.

use crate::experiment::exact::code::LoopFacts;
use crate::ir::tree::{Expr, Function, Op, Program, Slot, Variable};
use crate::syntax::ast::Operator;
use crate::value::{Kind, Value};

/// How the rounds change a variable.
#[derive(Clone, Copy, PartialEq)]
pub enum Gain {
    /// The results of `map`, which are sure to be a list.
    Results,
    Items,
    Total,
    /// Totals within a list or a map.
    Tally,
}

impl Gain {
    /// Whether it holds what the code suggested. Texts and reals, for two, do not add up the same in any order.
    pub fn suits(self, value: &Value) -> bool {
        let is_exact = |value: &Value| value.kind() == Kind::Number && !value.is_real();
        match (self, value.as_map()) {
            (Gain::Results, _) => true,
            (Gain::Items, _) => value.kind() == Kind::List,
            (Gain::Total, _) => is_exact(value),
            (Gain::Tally, Some(map)) => map.iter().all(|(_, total)| is_exact(total)),
            (Gain::Tally, None) => value.as_sequence().is_some_and(|totals| totals.iter().all(|it| is_exact(&it))),
        }
    }
}

pub type Gains = Box<[(Slot, Gain)]>;

/// `None` if the order of the rounds may matter in itself.
pub fn of_loop(program: &Program, function: &Function, body: &Expr, facts: &LoopFacts) -> Option<Gains> {
    let may_leave = facts.returns || facts.rejects || body.nodes().any(|node| node.op == Op::Break);
    let gain = |slot: Slot| {
        let variable = Variable::local(slot);
        let starts = function.body.nodes().filter(|node| node.op == Op::Set(variable)).map(|node| &node.args[0]);
        let kind =
            |start: &Expr| program.value_of(start).map(Value::kind).or((start.op == Op::List).then_some(Kind::List));
        let kind = starts.into_iter().find_map(kind).unwrap_or(Kind::Number);
        let changes = body.nodes().filter(|node| node.writes().any(|written| written == variable));
        let changes = changes.map(|node| change(node, slot, kind)).collect::<Option<Vec<_>>>()?;
        let reads = body.nodes().filter(|node| node.op == Op::Local(slot)).count();
        let is_only_changed = reads == changes.iter().filter(|(_, reads_itself)| *reads_itself).count();
        (is_only_changed && changes.iter().all(|(gain, _)| *gain == changes[0].0)).then(|| (slot, changes[0].0))
    };
    let carried = facts.written.iter().copied().filter(|&slot| facts.hands_on(slot));
    carried.map(gain).collect::<Option<_>>().filter(|_| !may_leave)
}

/// What an assignment does to a variable that seems to be of this kind, and whether its value names that variable.
fn change(node: &Expr, slot: Slot, kind: Kind) -> Option<(Gain, bool)> {
    let added = [(Kind::List, Gain::Items), (Kind::Number, Gain::Total)].into_iter().find(|(own, _)| *own == kind);
    let value = node.args.first()?;
    let has_itself = value.args.len() == 2 && value.args.iter().any(|arg| arg.op == Op::Local(slot));
    match (&node.op, &value.op) {
        (Op::Update(_, Operator::Add | Operator::Subtract), _) => Some((added?.1, false)),
        (Op::Store(place), _) if matches!(place.operator, Some(Operator::Add | Operator::Subtract)) => {
            Some((Gain::Tally, false))
        }
        (Op::Set(_), Op::Binary(Operator::Add)) if has_itself => Some((added?.1, true)),
        _ => None,
    }
}
