//! A chance needs no moments. So for such a question, all that a roll can be past the horizon is one face, which
//! can go into an urn and be sorted like any other.
//!
//! With a horizon of 8, `d6!` has the faces 1 to 5, 7, and "8 or more". The best three of seven such dice are dealt by
//! face, and a total with that last face in it is itself "so much or more".

use super::{Cell, Cells, Content, Residual, Row};
use crate::chance::odds::Odds;
use dashu_ratio::RBig;

impl Cells {
    /// The outcomes of a subproblem, with each part that has residuals cut down to what is short of the horizon.
    pub fn lumped(&mut self, odds: Odds<Cell>, horizon: u64, modulus: u64) -> Odds<Cell> {
        let is_tuple = |cells: &Self, cell| matches!(cells.content(cell), Some(Content::Tuple(_)));
        let parts = |cells: &Self, cell| match is_tuple(cells, cell) {
            true => Row::from_slice(cells.parts(cell)),
            false => Row::from_slice(&[cell]),
        };
        // For each part, whether it goes on upwards, and downwards.
        let mut sides: Vec<[bool; 2]> = Vec::new();
        for parts in odds.weights.keys().map(|&cell| parts(self, cell)) {
            sides.resize(sides.len().max(parts.len()), [false; 2]);
            for ([rises, falls], residual) in sides.iter_mut().zip(parts.iter().map(|&part| self.residual(part))) {
                *rises |= residual.is_some_and(|residual| residual.greatest.is_none());
                *falls |= residual.is_some_and(|residual| residual.least.is_none());
            }
        }
        let far = RBig::from(horizon);
        odds.map(|cell| {
            let mut parts = parts(self, cell);
            for (part, &[rises, falls]) in parts.iter_mut().zip(&sides) {
                let beyond = self.value(*part).and_then(|value| match Residual::of(&value)? {
                    number if rises && number.as_number()? >= &far => Some(Residual { greatest: None, ..number }),
                    number if falls && number.as_number()? <= &-&far => Some(Residual { least: None, ..number }),
                    _ => None,
                });
                *part = match beyond {
                    Some(residual) => self.store(Content::Residual(Box::new(residual.lumped(horizon, modulus)))),
                    None => self.rewritten(*part, &mut |cells, content| match content {
                        Content::Residual(residual) => {
                            cells.store(Content::Residual(Box::new(residual.lumped(horizon, modulus))))
                        }
                        other => cells.store(other),
                    }),
                };
            }
            if is_tuple(self, cell) { self.tuple(&parts) } else { parts[0] }
        })
    }
}
