//! Circuits, and what their gates do to cells. Knows no control flow and no plan, and a subproblem only by its number.

mod bounds;
mod circuit;
mod hidden;
mod keep;
mod labels;
mod lookups;
mod operation;

pub use bounds::Bounds;
pub use circuit::{Caller, Checkpoint, Circuit, Gate, Trail, Urn, Wire, Wires};
pub use keep::Keep;
pub use lookups::Lookups;
pub use operation::{Operation, Reducer};

use super::cells::{Cell, Cells, Row};
use super::code::Template;
use crate::chance::odds::{Ordered, Pass};
use crate::eval::Walker;
use crate::ir::tree::{Expr, Op};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The results of slow operations are forgotten when there are this many.
const MOST_REMEMBERED: usize = 1 << 17;

/// All that working out a gate may touch.
pub struct Evaluator<'e, 'a> {
    pub walker: &'e mut Walker<'a>,
    pub pass: &'e mut Pass,
    pub cells: &'e mut Cells,
    pub lookups: &'e mut Lookups,
    pub operations: &'e mut Operations,
}

/// The operations that are left to the walker, and the results of those that are slow.
#[derive(Default)]
pub struct Operations {
    /// By the address of a node, the number of arguments, and an index among the different operations at that node.
    templates: Ordered<(usize, usize, usize), Rc<Template>>,
    results: FxHashMap<(Operation, Row), Cell>,
}

impl std::ops::Index<u32> for Operations {
    type Output = Rc<Template>;
    fn index(&self, number: u32) -> &Rc<Template> {
        &self.templates[number as usize]
    }
}

impl Operations {
    pub fn template(&mut self, op: &Op, site: &Expr, inputs: usize) -> u32 {
        let key = |others: usize| (site.address(), inputs, others);
        let others = (0..).take_while(|&others| self.templates.get(&key(others)).is_some_and(|known| known.op != *op));
        let entry = self.templates.entry(key(others.count()));
        let index = entry.index();
        entry.or_insert_with(|| Rc::new(Template::new(op, site, inputs)));
        index as u32
    }

    pub fn result(&self, key: &(Operation, Row)) -> Option<Cell> {
        self.results.get(key).copied()
    }

    pub fn remember(&mut self, key: (Operation, Row), result: Cell) -> Cell {
        if self.results.len() == MOST_REMEMBERED {
            self.results.clear();
        }
        self.results.insert(key, result);
        result
    }
}
