//! What the tracer has found out about the program, which only it reads. Code is known by its address.

use super::history::{HistoryKey, View};
use super::layouts::Layout;
use super::rounds::LoopFacts;
use crate::experiment::exact::cell::Row;
use crate::ir::tree::FunctionId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

#[derive(Default)]
pub struct Lessons<'a> {
    pub(super) leads_to: FxHashMap<(FunctionId, FunctionId), bool>,
    /// The functions that call themselves too often to be inlined.
    pub(super) deep: FxHashSet<FunctionId>,
    /// The functions that gave a single value.
    pub(super) scalar: FxHashSet<FunctionId>,
    /// The subproblems that were too much work to do just in case.
    pub(super) costly: FxHashSet<(u32, Row)>,
    pub(super) outlines: FxHashMap<usize, Rc<LoopFacts>>,
    /// The loops that could not be unrolled.
    pub(super) chained: FxHashSet<usize>,
    pub(super) views: FxHashMap<HistoryKey, Option<Vec<View<'a>>>>,
    /// For the arguments and results that are best taken apart.
    pub(super) layouts: FxHashMap<HistoryKey, Layout>,
    /// The variables of loops that do not keep the same positions or keys.
    pub(super) reshaped: FxHashSet<HistoryKey>,
    /// The operands, with their positions, that hold one random value against many others.
    pub(super) cutsets: FxHashSet<(usize, usize)>,
}
