//! Chooses the bins of a histogram. Their edges are exact, so a value on an edge is never on the wrong side.

use crate::diagnostic::{Result, error};
use crate::value::format::{self, brief};
use crate::value::number::{ratio_to_f64, round_step};
use crate::value::{Value, parse};
use dashu_ratio::RBig;

const MOST_BINS: u64 = 200;

/// Even bins. Each holds its lower edge, and the last its upper edge too.
pub struct Bins {
    pub start: RBig,
    pub width: RBig,
    pub count: usize,
}

impl Bins {
    pub fn new(wanted: Option<&Value>, [low, high]: [RBig; 2], is_whole: bool, items: f64) -> Result<Bins> {
        let refuse = |given| {
            error(format!("`bins:` cannot be {}", brief(given)))
                .hint(format!("give a number from 1 to {MOST_BINS}, or evenly spaced edges such as `[150, 160, 170]`"))
        };
        let (span, half) = (&high - &low, RBig::ONE / RBig::from(2));
        match wanted.map(|given| (given, given.as_sequence())) {
            Some((given, Some(edges))) if (2..=MOST_BINS as usize + 1).contains(&edges.len()) => {
                let edges: Vec<RBig> =
                    edges.iter().map(|edge| Ok(edge.number()?.into_ratio())).collect::<Result<_>>()?;
                let width = &edges[1] - &edges[0];
                if width <= RBig::ZERO || edges.windows(2).any(|pair| &pair[1] - &pair[0] != width) {
                    return Err(refuse(given));
                } else if low < edges[0] || high > edges[edges.len() - 1] {
                    let [low, high] = [&low, &high].map(|end| format::significant(end, 6));
                    return Err(error(format!("these edges leave out some values, which run from {low} to {high}")));
                }
                Ok(Bins { start: edges[0].clone(), width, count: edges.len() - 1 })
            }
            Some((given, _)) => {
                let count = given
                    .to_count("bins")
                    .ok()
                    .filter(|count| (1..=MOST_BINS).contains(count))
                    .ok_or_else(|| refuse(given))?;
                // Around whole numbers, the edges lie between them.
                let (start, span) =
                    if is_whole || span.is_zero() { (low - half, span + RBig::ONE) } else { (low, span) };
                Ok(Bins { start, width: span / RBig::from(count), count: count as usize })
            }
            None if span.is_zero() || is_whole && span < RBig::from(20) => {
                Ok(Bins { count: ratio_to_f64(&span) as usize + 1, start: low - half, width: RBig::ONE })
            }
            None => {
                // About twice the cube root of their number (Rice's rule), at a round width.
                let most = (3.0 * libm::cbrt(items)).clamp(6.0, 40.0);
                let width = decimal(round_step((ratio_to_f64(&span) / most).max(if is_whole { 1.0 } else { 1e-300 })));
                let start = RBig::from((low / &width).floor()) * &width;
                Ok(Bins { count: ratio_to_f64(&((high - &start) / &width)) as usize + 1, start, width })
            }
        }
    }

    pub fn edge(&self, index: usize) -> RBig {
        &self.start + &self.width * RBig::from(index)
    }
}

/// A real as the short decimal that it stands for.
pub fn decimal(real: f64) -> RBig {
    let exact = parse::number(&format::rounded(real, 14));
    exact.ok().and_then(|exact| Some(exact.as_number()?.into_ratio())).unwrap_or_default()
}
