//! A value as one word, so that states are small and quick to compare. Whole numbers are their own word, and all
//! else is stored once. A cell can also hold what no script can see, such as an error that may never be reached.

mod faults;
mod holders;
mod lumping;
pub mod residual;
mod shape;

pub use faults::{Doubt, Fault, Need};
pub use residual::Residual;
pub use shape::Shape;

use crate::chance::odds::{Numbered, Ordered};
use crate::value::Value;
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type Row = SmallVec<[Cell; 6]>;

/// The first part of a loop's state. The second is what was returned.
pub const GOING: Cell = Cell::count(0);
pub const BROKE: Cell = Cell::count(1);
pub const RETURNED: Cell = Cell::count(2);

const WHOLE: u32 = 1 << 31;
const FAULT: u32 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell(u32);

impl Cell {
    pub const FALSE: Cell = Cell(0);
    pub const TRUE: Cell = Cell(1);
    pub const NONE: Cell = Cell(2);
    /// What an item that is not there adds to a fold.
    pub const NOTHING: Cell = Cell(3);
    /// The result of a run that `given` rejected.
    pub const REJECTED: Cell = Cell(4);
    /// A value that nothing will read. It spreads like an error, but is none.
    pub const BLANK: Cell = Cell(FAULT);
    pub const ZERO: Cell = Cell::count(0);

    /// A length or a position, which the limits keep small.
    pub const fn count(count: usize) -> Cell {
        Cell(WHOLE | count as u32)
    }

    #[inline]
    pub fn whole(number: i64) -> Option<Cell> {
        (-(1 << 30)..1 << 30).contains(&number).then_some(Cell(WHOLE | number as u32))
    }

    #[inline]
    pub fn as_whole(self) -> Option<i64> {
        (self.0 >= WHOLE).then_some(((self.0 << 1) as i32 >> 1).into())
    }

    pub fn as_count(self) -> Option<usize> {
        self.as_whole()?.try_into().ok()
    }

    #[inline]
    pub fn is_fault(self) -> bool {
        self.0 >> 30 == 1
    }
}

impl From<bool> for Cell {
    fn from(truth: bool) -> Cell {
        Cell(truth.into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    Value(Value),
    Mark(Cell),
    Tuple(Row),
    Residual(Box<Residual>),
    /// A list or a map with residuals among its values. The outline has, for each value, its position in `parts`.
    Holder {
        outline: Value,
        parts: Row,
    },
    /// A range with so many numbers, which is a residual.
    Stretch(Cell),
    /// Several ways into a loop, each a tuple with its weight.
    Starts(Vec<(Cell, UBig)>),
    /// A face of which only this is known: which other faces of its urn it equals. Outside the subproblem that drew it,
    /// it is sealed, and not even that is known.
    Label {
        urn: u32,
        number: u32,
        is_sealed: bool,
    },
    /// A list of those. Without an order, it is sorted by cell.
    Labels {
        labels: Row,
        is_ordered: bool,
    },
    /// A list or a map, as its entry for each label of an urn in turn.
    ByFace {
        urn: u32,
        role: FaceRole,
        entries: Row,
        is_sealed: bool,
    },
}

/// What the faces of an urn are to a list or a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaceRole {
    Positions,
    /// The entry is `NOTHING` for a face that is no key.
    Keys,
    /// The entry is how often the face is in the list, or `NOTHING`.
    Items,
}

/// What a cell is to code that needs to know it.
pub enum Reading {
    Value(Value),
    /// The script has some value here, but this pass cannot tell which.
    Symbolic(Doubt),
    /// The run that holds it has failed.
    Fault,
    /// Nothing is here: the item is not there, or `given` has rejected the run.
    Absent,
}

pub struct Cells {
    contents: Numbered<Content>,
    /// For each content, whether it is or holds a residual, and a label.
    holds: Vec<(bool, bool)>,
    faults: Ordered<Result<String, Doubt>, Fault>,
    /// The size of all the contents, in values.
    pub size: u64,
    /// How many residuals have been told apart.
    stamps: u64,
}

impl Default for Cells {
    fn default() -> Cells {
        let mut cells =
            Cells { contents: Numbered::default(), holds: Vec::new(), faults: Ordered::default(), size: 0, stamps: 0 };
        for value in [Value::False, Value::True, Value::None] {
            cells.store(Content::Value(value));
        }
        [Cell::NOTHING, Cell::REJECTED].into_iter().for_each(|mark| _ = cells.store(Content::Mark(mark)));
        cells.faults.insert(Ok(String::new()), Fault::Doubt(Doubt::Kinds));
        cells
    }
}

impl Cells {
    pub fn store(&mut self, content: Content) -> Cell {
        let (index, is_new) = self.contents.insert_full(content);
        if is_new {
            let (holds, size) = match &self.contents[index] {
                Content::Tuple(parts) | Content::Holder { parts, .. } | Content::Labels { labels: parts, .. } => {
                    let any = |test: fn(&Cells, Cell) -> bool| parts.iter().any(|&part| test(self, part));
                    ((any(Cells::has_residual), any(Cells::has_label)), parts.len() as u64 / 4)
                }
                Content::Residual(_) => ((true, false), 30),
                Content::Stretch(_) => ((true, false), 0),
                Content::Label { .. } => ((false, true), 0),
                Content::ByFace { entries, .. } => ((false, true), entries.len() as u64 / 4),
                Content::Value(value) => ((false, false), if value.is_shared() { 1 } else { 4 + value.size() }),
                Content::Starts(starts) => ((false, false), 2 * starts.len() as u64),
                Content::Mark(_) => ((false, false), 0),
            };
            self.holds.push(holds);
            self.size += 4 + size;
        }
        Cell(index as u32)
    }

    #[inline]
    pub fn of(&mut self, value: Value) -> Cell {
        value.as_int().and_then(Cell::whole).unwrap_or_else(|| self.store(Content::Value(value)))
    }

    pub fn tuple(&mut self, parts: &[Cell]) -> Cell {
        self.store(Content::Tuple(parts.into()))
    }

    pub fn content(&self, cell: Cell) -> Option<&Content> {
        self.contents.get_index(cell.0 as usize)
    }

    pub fn read(&self, cell: Cell) -> Reading {
        match cell {
            Cell::NOTHING | Cell::REJECTED => Reading::Absent,
            Cell::BLANK => Reading::Fault,
            _ if cell.is_fault() => match self.faults[(cell.0 ^ FAULT) as usize] {
                Fault::Doubt(doubt) => Reading::Symbolic(doubt),
                Fault::Mistake(_) => Reading::Fault,
            },
            _ => self.value(cell).map_or_else(|| Reading::Symbolic(self.doubt(cell)), Reading::Value),
        }
    }

    /// For a shortcut that applies only to a plain value. Code that must go on without one uses `read`.
    pub fn value(&self, cell: Cell) -> Option<Value> {
        match self.content(cell) {
            Some(Content::Value(value)) => Some(value.clone()),
            _ => cell.as_whole().map(Value::Int),
        }
    }

    /// All of them, or none.
    pub fn values(&self, cells: &[Cell]) -> Option<Vec<Value>> {
        cells.iter().map(|&cell| self.value(cell)).collect()
    }

    pub fn parts(&self, cell: Cell) -> &[Cell] {
        if let Some(Content::Tuple(parts) | Content::Holder { parts, .. } | Content::Labels { labels: parts, .. }) =
            self.content(cell)
        {
            parts
        } else {
            &[]
        }
    }

    pub fn residual(&self, cell: Cell) -> Option<&Residual> {
        if let Some(Content::Residual(residual)) = self.content(cell) { Some(residual) } else { None }
    }

    /// A residual, or an exact number as one.
    pub fn as_residual(&self, cell: Cell) -> Option<Residual> {
        self.residual(cell).cloned().or_else(|| Residual::of(&self.value(cell)?))
    }

    pub fn new_stamp(&mut self) -> u64 {
        self.stamps += 1;
        self.stamps
    }

    pub fn has_residual(&self, cell: Cell) -> bool {
        self.holds.get(cell.0 as usize).is_some_and(|holds| holds.0)
    }

    pub fn has_label(&self, cell: Cell) -> bool {
        self.holds.get(cell.0 as usize).is_some_and(|holds| holds.1)
    }

    pub fn is_hidden(&self, cell: Cell) -> bool {
        self.has_residual(cell) || self.has_label(cell)
    }

    pub fn is_sealed(&self, cell: Cell) -> bool {
        matches!(self.content(cell), Some(Content::Label { is_sealed: true, .. }))
            || self.parts(cell).iter().any(|&part| self.is_sealed(part))
    }

    /// Whether it is a residual of which only bounds are known.
    pub fn is_lumped(&self, cell: Cell) -> bool {
        self.residual(cell).is_some_and(|residual| residual.sum.is_none())
    }

    pub fn residuals_in(&self, cell: Cell) -> Vec<&Residual> {
        let cell = if let Some(&Content::Stretch(count)) = self.content(cell) { count } else { cell };
        let inner =
            self.parts(cell).iter().filter(|&&part| self.has_residual(part)).flat_map(|&part| self.residuals_in(part));
        self.residual(cell).into_iter().chain(inner).collect()
    }

    pub fn of_residual(&mut self, residual: Residual) -> Result<Cell, Doubt> {
        let Some(number) = residual.as_number() else { return Ok(self.store(Content::Residual(Box::new(residual)))) };
        let value =
            Value::exact(number.clone(), residual.style).map_err(|_| Doubt::Residual(Need::Everything, None))?;
        Ok(self.of(value))
    }

    pub fn labels(&mut self, mut labels: Row, is_ordered: bool) -> Cell {
        if labels.is_empty() {
            return self.of(Value::list(Vec::new()).unwrap_or_default());
        } else if !is_ordered {
            labels.sort_unstable();
        }
        self.store(Content::Labels { labels, is_ordered })
    }

    /// Raises, for each urn, the number of its labels that are in use.
    pub fn count_labels(&self, cell: Cell, issued: &mut FxHashMap<u32, usize>) {
        let used = match self.content(cell) {
            Some(Content::Label { urn, number, .. }) => Some((urn, *number as usize + 1)),
            Some(Content::ByFace { urn, entries, is_sealed: false, .. }) => Some((urn, entries.len())),
            _ => None,
        };
        if let Some((&urn, used)) = used {
            let count = issued.entry(urn).or_default();
            *count = used.max(*count);
        }
        self.parts(cell).iter().for_each(|&part| self.count_labels(part, issued));
    }

    /// The cell with `change` applied to each residual and label in it.
    pub fn rewritten(&mut self, cell: Cell, change: &mut dyn FnMut(&mut Cells, Content) -> Cell) -> Cell {
        let Some(content) = self.content(cell).filter(|_| self.is_hidden(cell)).cloned() else { return cell };
        let parts: Row =
            Row::from_slice(self.parts(cell)).into_iter().map(|part| self.rewritten(part, change)).collect();
        match content {
            _ if let Some(&fault) = parts.iter().find(|part| part.is_fault()) => fault,
            Content::Tuple(_) => self.tuple(&parts),
            Content::Stretch(count) => {
                let count = self.rewritten(count, change);
                self.store(Content::Stretch(count))
            }
            Content::Holder { outline, .. } => self.holder(outline, parts).unwrap_or(Cell::BLANK),
            Content::Labels { is_ordered, .. } => self.labels(parts, is_ordered),
            content => change(self, content),
        }
    }

    /// The cell with the labels of each urn numbered in the order in which they appear, and then by their entries.
    pub fn relabelled(&mut self, cell: Cell) -> Cell {
        let mut urns: FxHashMap<u32, (Numbered<u32>, Vec<Row>)> = FxHashMap::default();
        self.rewritten(cell, &mut |cells, content| {
            match &content {
                Content::Label { urn, number, is_sealed: false } => _ = urns.entry(*urn).or_default().0.insert(*number),
                Content::ByFace { urn, entries, is_sealed: false, .. } => {
                    urns.entry(*urn).or_default().1.push(entries.clone())
                }
                _ => {}
            }
            cells.store(content)
        });
        for (order, columns) in urns.values_mut() {
            let row =
                |number: usize| columns.iter().map(|column| column[number]).chain([Cell::count(number)]).collect();
            let mut rows: Vec<Row> = (0..columns.first().map_or(0, Row::len)).map(row).collect();
            rows.sort_unstable();
            order.extend(rows.iter().filter_map(|row| Some(row.last()?.as_count()? as u32)));
        }
        self.rewritten(cell, &mut |cells, mut content| {
            match &mut content {
                Content::Label { urn, number, is_sealed: false } => {
                    *number = urns[urn].0.get_index_of(number).unwrap_or(0) as u32;
                }
                Content::ByFace { urn, entries, is_sealed: false, .. } => {
                    *entries = urns[urn].0.iter().map(|&number| entries[number as usize]).collect();
                }
                _ => {}
            }
            cells.store(content)
        })
    }

    pub fn sealed(&mut self, cell: Cell) -> Cell {
        self.rewritten(cell, &mut |cells, content| match content {
            Content::Label { urn, .. } => cells.store(Content::Label { urn, number: 0, is_sealed: true }),
            Content::ByFace { urn, role, mut entries, .. } => {
                entries.sort_unstable();
                cells.store(Content::ByFace { urn, role, entries, is_sealed: true })
            }
            other => cells.store(other),
        })
    }

    pub fn fault(&mut self, fault: Fault) -> Cell {
        let key = match &fault {
            Fault::Mistake(mistake) => Ok(format!("{:?}{}{:?}", mistake.span, mistake.message, mistake.calls)),
            Fault::Doubt(doubt) => Err(*doubt),
        };
        let entry = self.faults.entry(key);
        let index = entry.index();
        entry.or_insert_with(|| {
            self.size += 40;
            fault
        });
        Cell(FAULT | index as u32)
    }

    pub fn fault_in(&self, cell: Cell) -> Fault {
        self.faults[(cell.0 ^ FAULT) as usize].clone()
    }

    pub fn is_doubt(&self, cell: Cell) -> bool {
        cell.is_fault() && matches!(self.faults[(cell.0 ^ FAULT) as usize], Fault::Doubt(Doubt::Residual(..)))
    }

    /// Why the walker cannot be given this cell.
    pub fn doubt(&self, cell: Cell) -> Doubt {
        match self.content(cell) {
            Some(Content::Residual(residual)) => residual.doubt(Need::Everything),
            Some(&Content::Stretch(count)) => self.doubt(count),
            Some(Content::Label { urn, .. } | Content::ByFace { urn, .. }) => Doubt::Labels(*urn),
            _ => self
                .parts(cell)
                .iter()
                .find(|&&part| self.is_hidden(part))
                .map_or(Doubt::Kinds, |&part| self.doubt(part)),
        }
    }
}
