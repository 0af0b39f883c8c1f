//! The outcomes of one draw, given what is left in its urn.

use super::fuse::{Fused, Lot, refined};
use super::schedule::{Feed, Plan};
use crate::chance::odds::{binomials, combinations, powers};
use crate::experiment::exact::cells::{Cell, Content, Row};
use crate::experiment::exact::gates::{Operation, Urn, Wire};
use crate::experiment::exact::{Engine, Solving};
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use std::rc::Rc;

/// Each outcome gives the value, and then what is left in the urn.
pub struct Dealt {
    pub outcomes: Vec<(Row, UBig)>,
    pub denominator: UBig,
    pub is_whole: bool,
}

pub enum Deal<'d> {
    Roll(&'d Urn),
    /// Without replacement. What is left is a count for each class of faces that the draws to come can tell apart.
    Take {
        urn: &'d Urn,
        classes: Rc<Classes>,
        next: Rc<Classes>,
    },
    /// What is left is how many different labels there have been.
    Label {
        urn: u32,
        faces: usize,
        issued: usize,
    },
    /// What is left is how many of each hand are still to be dealt. The weights count ways, over a denominator
    /// that the lot's first share brings in.
    Share {
        lot: &'d Lot,
        weight: &'d UBig,
        later: UBig,
    },
    Subproblem {
        subproblem: u32,
        stamp: u64,
    },
}

pub struct Classes {
    /// The first face of each, and for each face the position of its class.
    faces: Vec<u32>,
    positions: Vec<usize>,
}

impl Classes {
    fn new(firsts: &[u32]) -> Rc<Classes> {
        let faces: Vec<u32> = (0..).zip(firsts).filter(|(face, first)| face == *first).map(|(face, _)| face).collect();
        Rc::new(Classes {
            positions: firsts.iter().map(|first| faces.partition_point(|face| face < first)).collect(),
            faces,
        })
    }
}

/// The deal of each stage. Goes backwards, since each depends on the draws from its urn that are still to come.
pub fn deals<'d>(engine: &mut Engine, fused: &'d Fused, plan: &Plan) -> Solving<FxHashMap<Wire, Deal<'d>>> {
    let (mut deals, mut later, mut partitions) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    for stage in plan.stages.iter().rev() {
        let Feed::Deal { wire, .. } = stage.feed else { continue };
        let deal = match (fused[wire].operation, fused.shares.get(&wire)) {
            (Operation::Draw { urn, .. }, Some(weight)) => {
                let later: &mut UBig = later.entry(urn).or_default();
                Deal::Share {
                    lot: &fused.lots[urn as usize],
                    weight,
                    later: std::mem::replace(later, &*later + weight),
                }
            }
            (Operation::Draw { urn: number, .. }, _) => match &*fused.urns[number as usize] {
                &Urn { labels: Some(urn), ref weights, .. } => {
                    Deal::Label { urn, faces: weights.len(), issued: fused.issued.get(&urn).copied().unwrap_or(0) }
                }
                urn if urn.replaces => Deal::Roll(urn),
                urn => {
                    let (firsts, classes) = partitions.entry(number).or_insert_with(|| {
                        let firsts = vec![0; urn.weights.len()];
                        (firsts.clone(), Classes::new(&firsts))
                    });
                    for &table in &fused.lookups[&wire] {
                        engine.walker.meter.spend(3 * firsts.len() as u64)?;
                        *firsts = refined(firsts, &engine.lookups[table]);
                    }
                    let next = std::mem::replace(classes, Classes::new(firsts));
                    Deal::Take { urn, classes: classes.clone(), next }
                }
            },
            (Operation::Subproblem { subproblem, stamp }, _) => Deal::Subproblem { subproblem, stamp },
            _ => unreachable!("only draws and subproblems are dealt"),
        };
        deals.insert(wire, deal);
    }
    Ok(deals)
}

fn count(weight: &UBig) -> usize {
    weight.try_into().unwrap_or(usize::MAX)
}

impl Deal<'_> {
    /// For an urn's first draw there are no inputs.
    pub fn outcomes(&self, engine: &mut Engine, inputs: &[Cell]) -> Solving<Dealt> {
        let whole = |outcomes, denominator| Ok(Dealt { outcomes, denominator, is_whole: true });
        if inputs.iter().any(|input| input.is_fault())
            || matches!(self, Deal::Subproblem { .. }) && inputs[0] == Cell::FALSE
        {
            return whole(vec![(smallvec![Cell::BLANK; 2], UBig::ONE)], UBig::ONE);
        }
        match *self {
            Deal::Roll(Urn { weights, denominator, explored, .. }) => Ok(Dealt {
                outcomes: weights
                    .iter()
                    .enumerate()
                    .map(|(face, weight)| (smallvec![Cell::count(face)], weight.clone()))
                    .collect(),
                denominator: denominator.clone(),
                is_whole: explored.is_none(),
            }),
            Deal::Take { urn, ref classes, ref next } => {
                let mut left = vec![0; classes.faces.len()];
                match inputs.first() {
                    Some(&state) => left
                        .iter_mut()
                        .zip(engine.cells.parts(state))
                        .for_each(|(left, cell)| *left = cell.as_count().unwrap_or(0)),
                    None => classes
                        .positions
                        .iter()
                        .zip(&urn.weights)
                        .for_each(|(&class, weight)| left[class] += count(weight)),
                }
                let mut joined = vec![0; next.faces.len()];
                classes.faces.iter().zip(&left).for_each(|(&face, left)| joined[next.positions[face as usize]] += left);
                let mut state: Row = joined.iter().map(|&left| Cell::count(left)).collect();
                engine.walker.meter.spend((left.len() * (6 + state.len() / 2)) as u64)?;
                let outcome = |(&face, &ways): (&u32, &usize)| {
                    let class = next.positions[face as usize];
                    state[class] = Cell::count(joined[class] - 1);
                    let after = engine.cells.tuple(&state);
                    state[class] = Cell::count(joined[class]);
                    (smallvec![Cell::count(face as usize), after], ways.into())
                };
                whole(
                    classes.faces.iter().zip(&left).filter(|(_, left)| **left > 0).map(outcome).collect(),
                    left.iter().sum::<usize>().into(),
                )
            }
            Deal::Label { urn, faces, issued } => {
                let issued = inputs.first().and_then(|issued| issued.as_count()).unwrap_or(issued);
                let outcome = |number: usize| {
                    let label = engine.cells.store(Content::Label { urn, number: number as u32, is_sealed: false });
                    (
                        smallvec![label, Cell::count(issued.max(number + 1))],
                        if number < issued { 1 } else { faces - issued }.into(),
                    )
                };
                whole((0..faces.min(issued + 1)).map(outcome).collect(), faces.into())
            }
            Deal::Share { lot, weight, ref later } => {
                let left: Vec<usize> = match (inputs.first(), lot.hands.len()) {
                    (None, _) => lot.hands.clone(),
                    (Some(left), 1) => Vec::from_iter(left.as_count()),
                    (Some(&left), _) => engine.cells.parts(left).iter().filter_map(|left| left.as_count()).collect(),
                };
                let bits = left.iter().sum::<usize>() * dashu_base::BitTest::bit_len(&lot.urn.denominator);
                engine.effort().products(left.iter().map(|left| 2 * (left + 1)).sum(), bits, bits.min(512))?;
                engine.effort().room(left[0], bits, 1)?;
                let denominator = match (inputs.is_empty(), lot.urn.replaces) {
                    (false, _) => UBig::ONE,
                    (true, true) => lot.urn.denominator.pow(left[0]),
                    (true, false) => {
                        let mut all = count(&lot.urn.denominator);
                        left.iter().map(|&hand| (combinations(all, hand), all -= hand).0).product()
                    }
                };
                let outcome = |(shown, ways): (Vec<usize>, UBig)| {
                    let still: Vec<usize> = left.iter().zip(&shown).map(|(left, shown)| left - shown).collect();
                    let cell = |counts: Vec<usize>| match counts[..] {
                        [only] => Cell::count(only),
                        _ => engine.cells.tuple(&counts.into_iter().map(Cell::count).collect::<Row>()),
                    };
                    ([shown, still].into_iter().map(cell).collect(), ways)
                };
                whole(shares(&left, weight, later, lot.urn.replaces).into_iter().map(outcome).collect(), denominator)
            }
            Deal::Subproblem { subproblem, stamp } => {
                let solved = engine.outcomes(subproblem, &inputs[1..])?;
                engine.effort().products(2 * solved.odds.len(), solved.odds.bits(), 0)?;
                let outcome =
                    |(&cell, weight): (&Cell, &UBig)| (smallvec![engine.stamped(cell, stamp, inputs)], weight.clone());
                Ok(Dealt {
                    outcomes: solved.odds.weights.iter().map(outcome).collect(),
                    denominator: solved.odds.denominator.clone(),
                    is_whole: solved.is_whole,
                })
            }
        }
    }
}

/// How many of each hand may show a face of this weight, and in how many ways, if the later faces must fill the rest.
fn shares(left: &[usize], weight: &UBig, later: &UBig, replaces: bool) -> Vec<(Vec<usize>, UBig)> {
    if replaces && later.is_zero() {
        return vec![(left.into(), weight.pow(left[0]))];
    } else if replaces {
        return binomials(left[0])
            .zip(powers(weight))
            .enumerate()
            .map(|(shown, (places, each))| (vec![shown], places * each))
            .collect();
    }
    let mut shares = vec![(Vec::new(), UBig::ONE)];
    let needed = left.iter().sum::<usize>().saturating_sub(count(later));
    for (hand, &room) in left.iter().enumerate() {
        let to_come: usize = left[hand + 1..].iter().sum();
        let longer = |(shown, ways): (Vec<usize>, UBig)| {
            let taken: usize = shown.iter().sum();
            let counts = binomials(count(weight) - taken)
                .enumerate()
                .take(room + 1)
                .skip(needed.saturating_sub(taken + to_come));
            counts.map(move |(more, picks)| ([&shown[..], &[more]].concat(), &ways * picks))
        };
        shares = shares.into_iter().flat_map(longer).collect();
    }
    shares
}
