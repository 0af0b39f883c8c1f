//! Tables with an entry for each face of an urn. Each is stored once, and is known by its number.

use super::bounds::Bounds;
use super::operation::Operation;
use crate::chance::odds::Numbered;
use crate::experiment::exact::cells::{Cell, Cells};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// The input of a gate on one draw: a lookup, or a constant.
pub type Operand = Result<u32, Cell>;

#[derive(Default)]
pub struct Lookups {
    tables: Numbered<Rc<[Cell]>>,
    /// For each, also whether it holds a failure.
    bounds: Vec<(Bounds, bool)>,
    /// The lookup that a gate on one draw comes to.
    pub of_gates: FxHashMap<(Operation, SmallVec<[Operand; 3]>), u32>,
    /// The lookup of the faces of each urn whose draws could be labels.
    pub of_labels: FxHashMap<u32, u32>,
}

impl std::ops::Index<u32> for Lookups {
    type Output = Rc<[Cell]>;
    fn index(&self, number: u32) -> &Rc<[Cell]> {
        &self.tables[number as usize]
    }
}

impl Lookups {
    pub fn insert(&mut self, table: Rc<[Cell]>, cells: &mut Cells) -> u32 {
        let (number, is_new) = self.tables.insert_full(table);
        if is_new {
            let table = &self.tables[number];
            self.bounds.push((Bounds::of_cells(table, cells), table.iter().any(|cell| cell.is_fault())));
            cells.size += 8 + table.len() as u64 / 4;
        }
        number as u32
    }

    pub fn bounds(&self, number: u32) -> Bounds {
        self.bounds[number as usize].0
    }

    pub fn may_fail(&self, number: u32) -> bool {
        self.bounds[number as usize].1
    }
}
