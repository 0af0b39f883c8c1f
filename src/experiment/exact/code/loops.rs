//! What can be told of a loop from its code.

use crate::ir::liveness::Live;
use crate::ir::tree::{Expr, Op, Program, Slot, Variable};
use crate::syntax::ast::Operator;
use std::collections::BTreeSet;

/// All but `live` speak of a round, and so leave out the items or the count.
pub struct LoopFacts {
    pub live: Live,
    pub read: BTreeSet<Slot>,
    pub written: BTreeSet<Slot>,
    /// The slots that it only adds to or subtracts from.
    pub counters: BTreeSet<Slot>,
    /// The slots that it changes in part, as in `xs[i] = …`.
    pub stored: BTreeSet<Slot>,
    /// The slots that it changes in any way that needs their old value.
    pub updated: BTreeSet<Slot>,
    /// In nodes.
    pub size: usize,
    pub rolls: bool,
    pub rejects: bool,
    pub returns: bool,
}

impl LoopFacts {
    pub fn new(program: &Program, a_loop: &Expr, live: Live) -> LoopFacts {
        let round = if matches!(a_loop.op, Op::For(_) | Op::Repeat) { &a_loop.args[1] } else { a_loop };
        let touched_by = |test: fn(&Op) -> bool| -> BTreeSet<Slot> {
            round.nodes().filter(|node| test(&node.op)).flat_map(Expr::touches).filter_map(Variable::slot).collect()
        };
        let (written, effects) = (BTreeSet::from_iter(round.slots_written()), program.effects(round));
        LoopFacts {
            live,
            read: round.slots_read().collect(),
            counters: &written - &touched_by(|op| !matches!(op, Op::Update(_, Operator::Add | Operator::Subtract))),
            written,
            stored: touched_by(|op| matches!(op, Op::Store(_))),
            updated: touched_by(|op| matches!(op, Op::Store(_) | Op::Update(..))),
            size: round.nodes().count(),
            rolls: effects.rolls,
            rejects: effects.rejects,
            returns: round.nodes().any(|node| node.op == Op::Return),
        }
    }

    /// Whether it changes the slot for a later round, or for the code after it.
    pub fn hands_on(&self, slot: Slot) -> bool {
        self.written.contains(&slot) && (self.live.at_head.contains(&slot) || self.live.after.contains(&slot))
    }
}
