//! Which variables each loop of a function carries from round to round and hands on when it ends, and where each is
//! used for the last time.
//!
//! Runs backwards over the tree, to a fixed point at each loop (Aho et al., *Compilers*, 9.2.5). In a loop, `n += 1`
//! reads `n` only if something else goes on to read it. So in `let n = 0; while d6 < 6 { n += 1 }; true` nothing is
//! live at the head of the loop, which has one state and not endlessly many.

use super::shortcut::Shortcut;
use super::tree::{Expr, Function, Op, Slot, Variable};
use crate::library::Takes;
use crate::syntax::ast::Operator;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

type Slots = BTreeSet<Slot>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Live {
    /// Before each round.
    pub at_head: Slots,
    /// The same, but past the condition of a `while`.
    pub in_body: Slots,
    pub after: Slots,
}

/// By the address of each loop.
pub fn of_loops(function: &Function) -> FxHashMap<usize, Live> {
    let mut liveness = Liveness::default();
    liveness.before(&function.body, &mut Slots::new());
    liveness.loops
}

/// The shortcut for each loop, and for each node that may take a value over, by its address. The globals are needed
/// after the code.
pub(super) fn last_uses(code: &Expr, slots: usize, may_go: &dyn Fn(Variable) -> bool) -> FxHashMap<usize, Shortcut> {
    let mut liveness = Liveness { moving: Some((slots, may_go)), ..Liveness::default() };
    let globals = code.nodes().flat_map(Expr::writes).filter(|variable| variable.slot().is_none());
    let mut live = globals.filter_map(|global| liveness.place(global)).collect();
    liveness.before(code, &mut live);
    liveness.last_uses
}

/// The number of slots, after which the globals are counted, and the variables that are of interest.
type Moving<'m> = (usize, &'m dyn Fn(Variable) -> bool);

#[derive(Default)]
struct Liveness<'m> {
    loops: FxHashMap<usize, Live>,
    /// What is live where the innermost loop's `break` and `continue` lead.
    jumps: (Slots, Slots),
    /// How many loops are around the code in hand.
    depth: usize,
    /// If set, every update reads its variable.
    moving: Option<Moving<'m>>,
    last_uses: FxHashMap<usize, Shortcut>,
}

impl Liveness<'_> {
    fn place(&self, variable: Variable) -> Option<Slot> {
        match (variable, self.moving) {
            (_, Some((_, may_go))) if !may_go(variable) => None,
            (Variable::Global(global), Some((slots, _))) => Some(slots + global as Slot),
            _ => variable.slot(),
        }
    }

    fn read_by(&self, node: &Expr) -> Option<Slot> {
        self.place(node.reads()?)
    }

    /// Turns what is live after the expression into what is live before it.
    fn before(&mut self, expr: &Expr, live: &mut Slots) {
        match (&expr.op, &*expr.args) {
            (Op::Local(_) | Op::Global(_) | Op::Store(_), _) => live.extend(self.read_by(expr)),
            (Op::Update(..), _) if self.depth == 0 || self.moving.is_some() => live.extend(self.read_by(expr)),
            (Op::Set(_) | Op::Unpack(_), _) => {
                expr.writes().filter_map(|variable| self.place(variable)).for_each(|slot| _ = live.remove(&slot))
            }
            // A failed `assert` shows the variables in its condition.
            (_, [condition, ..]) if self.moving.is_some() && expr.takes(0) == Some(Takes::Condition) => {
                live.extend(condition.nodes().filter_map(|node| self.read_by(node)))
            }
            (Op::Break, _) => live.clone_from(&self.jumps.0),
            (Op::Continue, _) => live.clone_from(&self.jumps.1),
            (Op::Return, _) => live.clear(),
            (Op::If | Op::And | Op::Or, [condition, branches @ ..]) => {
                let after = if expr.op == Op::If { std::mem::take(live) } else { live.clone() };
                for branch in branches {
                    let mut own = after.clone();
                    self.before(branch, &mut own);
                    live.append(&mut own);
                }
                return self.before(condition, live);
            }
            _ if expr.is_loop() => return self.before_loop(expr, live),
            _ => {}
        }
        if self.moving.is_some() && takes_over(expr) && !matches!(expr.shortcut, Shortcut::Is(_)) {
            let is_last =
                |arg: &Expr| arg.args.is_empty() && self.read_by(arg).is_some_and(|slot| !live.contains(&slot));
            let bits = expr.args.iter().zip(0..32).filter(|(arg, _)| is_last(arg)).map(|(_, bit)| 1 << bit).sum();
            self.last_uses.insert(expr.address(), if bits == 0 { expr.shortcut } else { Shortcut::LastUse(bits) });
        }
        expr.args.iter().rev().for_each(|arg| self.before(arg, live));
    }

    fn before_loop(&mut self, expr: &Expr, live: &mut Slots) {
        let (first, second) = expr.pair();
        // What an earlier visit found still holds, which keeps nested loops from taking exponential time.
        let mut at_head = self.loops.remove(&expr.address()).unwrap_or_default().at_head;
        let outer = std::mem::take(&mut self.jumps);
        self.depth += 1;
        let in_body = loop {
            let mut found = at_head.clone();
            if expr.op == Op::Until {
                found.extend(&*live);
                self.before(second, &mut found);
            }
            self.jumps = (live.clone(), found.clone());
            self.before(if expr.op == Op::Until { first } else { second }, &mut found);
            expr.writes().filter_map(|item| item.slot()).for_each(|item| _ = found.remove(&item));
            let in_body = found.clone();
            if expr.op != Op::Until {
                found.extend(&*live);
            }
            if expr.op == Op::While {
                self.before(first, &mut found);
            }
            if found.is_subset(&at_head) {
                break in_body;
            }
            at_head.append(&mut found);
        };
        (self.jumps, self.depth) = (outer, self.depth - 1);
        let after = std::mem::replace(live, at_head.clone());
        if self.moving.is_some() {
            let dead =
                at_head.difference(&after).filter(|&&slot| slot < 32 && expr.slots_written().any(|own| own == slot));
            self.last_uses.insert(expr.address(), Shortcut::DeadAfter(dead.map(|slot| 1 << slot).sum()));
        }
        self.loops.insert(expr.address(), Live { at_head, in_body, after });
        if matches!(expr.op, Op::For(_) | Op::Repeat) {
            self.before(first, live);
        }
    }
}

/// Whether it may keep or change a value that it is handed.
fn takes_over(node: &Expr) -> bool {
    matches!(node.op, Op::Call | Op::Binary(Operator::Add) | Op::List | Op::Slice | Op::Set(_) | Op::Unpack(_))
}
