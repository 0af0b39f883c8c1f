//! Which variables each loop of a function carries from round to round, and hands on when it ends.
//!
//! Runs backwards over the tree, to a fixed point at each loop (Aho et al., *Compilers*, 9.2.5). In a loop, `n += 1`
//! reads `n` only if something else goes on to read it. So in `let n = 0; while d6 < 6 { n += 1 }; true` nothing is
//! live at the head of the loop, which has one state and not endlessly many.

use super::tree::{Expr, Function, Op, Slot};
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

#[derive(Default)]
struct Liveness {
    loops: FxHashMap<usize, Live>,
    /// What is live where the innermost loop's `break` and `continue` lead.
    jumps: (Slots, Slots),
    /// How many loops are around the code in hand.
    depth: usize,
}

impl Liveness {
    /// Turns what is live after the expression into what is live before it.
    fn before(&mut self, expr: &Expr, live: &mut Slots) {
        match (&expr.op, &*expr.args) {
            (Op::Local(slot), _) => _ = live.insert(*slot),
            (Op::Store(_), _) => live.extend(expr.reads().and_then(|variable| variable.slot())),
            (Op::Update(variable, _), _) if self.depth == 0 => live.extend(variable.slot()),
            (Op::Set(_) | Op::Unpack(_), _) => {
                expr.writes().filter_map(|variable| variable.slot()).for_each(|slot| _ = live.remove(&slot))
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
        self.loops.insert(expr.address(), Live { at_head, in_body, after });
        if matches!(expr.op, Op::For(_) | Op::Repeat) {
            self.before(first, live);
        }
    }
}
