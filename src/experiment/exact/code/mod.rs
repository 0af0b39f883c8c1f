//! An experiment's code as every plan reads it: lowered to a small core, with what analysis tells of it. Both are worked
//! out once for each question, before the function is first traced, and never change. Never runs anything.
//!
//! `repeat { n += d6 } until a or b` becomes a loop without a condition, whose round is
//! `Body(n += d6); If(If(a, true, Truth(b)), break, none)`. The tests have an example of each kind.

mod calls;
mod loops;
mod lowering;
mod template;
#[cfg(test)]
mod tests;
mod tree;

pub use calls::CallGraph;
pub use loops::LoopFacts;
pub use lowering::Lowered;
pub use template::Template;
pub use tree::{Core, Exit, Loop, Node, Over};

use crate::eval::Walker;
use crate::ir::tree::FunctionId;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// It holds the values of the globals, so it lasts only while they are constant.
#[derive(Default)]
pub struct Code<'a> {
    calls: CallGraph,
    functions: FxHashMap<FunctionId, Rc<Lowered<'a>>>,
}

impl<'a> Code<'a> {
    pub fn function(&mut self, walker: &Walker<'a>, function: FunctionId) -> Rc<Lowered<'a>> {
        let lower = || {
            self.calls.add(walker, function);
            Rc::new(lowering::lowered(walker, &self.calls, function))
        };
        self.functions.entry(function).or_insert_with(lower).clone()
    }

    /// It knows the functions that have been asked for, and all that those name.
    pub fn calls(&self) -> &CallGraph {
        &self.calls
    }
}
