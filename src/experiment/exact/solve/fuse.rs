//! Tidies a circuit before it is planned, and finds the draws that may be dealt by face.
//!
//! A chain of sums, or of any other reducer, becomes one gate that takes its operands in any order. Draws that feed
//! the same such gates through the same lookups can then be swapped about, so only how many show each face matters
//! (lifted inference: Milch et al., "Counting formulas", 2008).
//!
//! `count(rolls(60, d6), 1)` is a sum of 60 lookups, and so for each other face. Dealt by position, the six sums
//! take eight million states. Dealt by face, each sum is one binomial draw from the dice that are left.

use crate::chance::odds::{Odds, Ordered};
use crate::chance::sums::power;
use crate::diagnostic::{Result, Signal, signal};
use crate::experiment::exact::Engine;
use crate::experiment::exact::blame::{Growth, Suspect};
use crate::experiment::exact::cells::Cell;
use crate::experiment::exact::gates::{Bounds, Circuit, Gate, Operation, Reducer, Urn, Wire, Wires};
use crate::value::sort_order;
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Sharing one kind of card among more hands than this has too many ways.
const MOST_HANDS: usize = 5;
/// The sum of so many alike draws is quicker as a power.
const LONG_SUM: usize = 6;

/// Hands of draws from one urn, which are dealt face by face.
#[derive(Clone)]
pub struct Lot {
    pub hands: Vec<usize>,
    pub urn: Rc<Urn>,
}

#[derive(Clone, Default)]
pub struct Fused {
    /// In no particular order. One that nothing needs is a constant.
    pub gates: Vec<Gate>,
    pub results: Vec<Wire>,
    pub urns: Vec<Rc<Urn>>,
    pub issued: FxHashMap<u32, usize>,
    /// Beyond these, no reader of a reducer can tell its values apart.
    pub clamps: FxHashMap<Wire, (i32, i32)>,
    pub lots: Vec<Lot>,
    /// For a draw that is really how many of a lot show some faces: the weight of those faces. Its urn is the lot.
    pub shares: FxHashMap<Wire, UBig>,
    /// The lookups that are read of each draw.
    pub lookups: FxHashMap<Wire, Vec<u32>>,
}

/// Draws that can be swapped about, and the reducers that they feed through which lookups. A draw that is read in
/// any other way is alone, with no such list.
struct Hand {
    urn: u32,
    draws: Vec<Wire>,
    feeds: Vec<(Wire, u32)>,
}

/// For each face, the first that all the tables treat in the same way.
pub fn refined(classes: &[u32], table: &[Cell]) -> Vec<u32> {
    let mut first = FxHashMap::default();
    (0..).zip(classes.iter().zip(table)).map(|(face, key)| *first.entry(key).or_insert(face)).collect()
}

pub fn fused(engine: &mut Engine, circuit: &Circuit, result: Wire, checks: &[Wire]) -> Result<Fused> {
    let results = [result];
    let mut readers = vec![0u32; circuit.gates.len()];
    results.iter().chain(checks).for_each(|root| readers[root.0 as usize] += 2);
    for (index, gate) in circuit.gates.iter().enumerate().rev() {
        if readers[index] > 0 {
            gate.inputs.iter().for_each(|input| readers[input.0 as usize] += 1);
        }
    }
    engine.walker.meter.spend(30 + 4 * circuit.gates.len() as u64)?;
    if (0..).zip(&readers).any(|(wire, &readers)| readers > 0 && circuit.is_spent(Wire(wire))) {
        return Err(signal(Signal::Unfit));
    }
    let mut flat: Vec<Option<Wires>> = vec![None; readers.len()];
    for (index, gate) in circuit.gates.iter().enumerate().rev() {
        let mut waiting: Wires = gate.inputs.iter().rev().copied().filter(|_| readers[index] > 0).collect();
        let mut inputs = Wires::new();
        while let Some(input) = waiting.pop() {
            let inner = &circuit[input];
            let is_part = matches!(gate.operation, Operation::Reduce(_)) && inner.operation == gate.operation;
            if is_part && readers[input.0 as usize] == 1 && !gate.may_fail && !inner.may_fail {
                readers[input.0 as usize] = 0;
                waiting.extend(inner.inputs.iter().rev().copied());
            } else {
                inputs.push(input);
            }
        }
        flat[index] = (readers[index] > 0).then_some(inputs);
    }

    let mut fused = Fused { urns: circuit.urns.clone(), issued: circuit.issued.clone(), ..Fused::default() };
    let mut renamed = vec![Wire::FALSE; flat.len()];
    for (index, inputs) in flat.into_iter().enumerate() {
        let Some(inputs) = inputs else { continue };
        let mut gate = Gate {
            inputs: inputs.iter().map(|input| renamed[input.0 as usize]).collect(),
            ..circuit.gates[index].clone()
        };
        if let (Operation::Reduce(_), 3..) = (gate.operation, gate.inputs.len()) {
            fused.join_lookups(engine, &mut gate)?;
        }
        renamed[index] = fused.push(gate);
    }
    fused.results = results.iter().map(|result| renamed[result.0 as usize]).collect();
    fused.find_clamps();
    fused.tidy();
    if fused.lookups.len() >= LONG_SUM {
        fused.raise_long_sums(engine)?;
    }
    Ok(fused)
}

impl std::ops::Index<Wire> for Fused {
    type Output = Gate;
    fn index(&self, wire: Wire) -> &Gate {
        &self.gates[wire.0 as usize]
    }
}

impl Fused {
    fn push(&mut self, gate: Gate) -> Wire {
        self.gates.push(gate);
        Wire(self.gates.len() as u32 - 1)
    }

    fn add(&mut self, operation: Operation, inputs: &[Wire], bounds: Bounds, like: Wire) -> Wire {
        self.push(Gate { operation, inputs: inputs.into(), bounds, may_fail: false, origin: self[like].origin })
    }

    pub fn wires(&self) -> impl DoubleEndedIterator<Item = (Wire, &Gate)> {
        self.gates.iter().enumerate().map(|(index, gate)| (Wire(index as u32), gate))
    }

    fn leaf(&self, wire: Wire) -> Option<(Wire, u32)> {
        if let Operation::Lookup(table) = self[wire].operation { Some((self[wire].inputs[0], table)) } else { None }
    }

    /// Drops what no result or check reads, and lists the lookups that are left.
    fn tidy(&mut self) {
        let checks =
            self.wires().filter(|(_, gate)| matches!(gate.operation, Operation::Check(_))).map(|(wire, _)| wire);
        let mut waiting: Vec<Wire> = checks.chain(self.results.iter().chain(self.shares.keys()).copied()).collect();
        let mut is_read = vec![false; self.gates.len()];
        while let Some(wire) = waiting.pop() {
            if !std::mem::replace(&mut is_read[wire.0 as usize], true) {
                waiting.extend(&self[wire].inputs);
            }
        }
        self.lookups.clear();
        for (gate, is_read) in self.gates.iter_mut().zip(is_read) {
            match gate.operation {
                _ if !is_read => (gate.operation, gate.inputs) = (Operation::Constant(Cell::BLANK), Wires::new()),
                Operation::Lookup(table) => self.lookups.entry(gate.inputs[0]).or_default().push(table),
                _ => {}
            }
        }
    }

    /// Leaves a reducer one operand for each draw.
    fn join_lookups(&mut self, engine: &mut Engine, gate: &mut Gate) -> Result<()> {
        let (mut places, mut inputs) = (FxHashMap::default(), Wires::new());
        for &input in &gate.inputs {
            let earlier = self.leaf(input).map(|(draw, _)| *places.entry(draw).or_insert(inputs.len()));
            let pair = earlier.and_then(|place| self.leaf(*inputs.get(place)?).zip(self.leaf(input)));
            let Some((place, ((draw, first), (_, second)))) = earlier.zip(pair) else {
                inputs.push(input);
                continue;
            };
            let [first, second] = [first, second].map(|table| engine.lookups[table].clone());
            engine.walker.meter.spend(first.len() as u64)?;
            let table = first
                .iter()
                .zip(&*second)
                .map(|(&a, &b)| engine.evaluate(gate.operation, &[a, b]))
                .collect::<Result<_>>()?;
            let table = engine.lookups.insert(table, &mut engine.cells);
            inputs[place] = self.add(Operation::Lookup(table), &[draw], engine.lookups.bounds(table), draw);
        }
        gate.inputs = inputs;
        Ok(())
    }

    /// A maximum, a minimum or a count that is only compared with numbers need not go beyond them.
    fn find_clamps(&mut self) {
        let mut needed: FxHashMap<Wire, Option<(i64, i64)>> =
            self.results.iter().map(|&result| (result, None)).collect();
        for gate in &self.gates {
            let number = |wire: &Wire| self[*wire].bounds.range.filter(|(low, high)| low == high).map(|(low, _)| low);
            let bar = gate
                .inputs
                .iter()
                .find_map(number)
                .filter(|_| matches!(gate.operation, Operation::Compare(_)) && !gate.may_fail);
            for &input in gate.inputs.iter().filter(|&&input| matches!(self[input].operation, Operation::Reduce(_))) {
                let around = bar.map(|bar| (bar - 1, bar + 1));
                let known = needed.entry(input).or_insert(around);
                *known = known.zip(around).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
            }
        }
        for (wire, (low, high)) in needed.into_iter().filter_map(|(wire, range)| Some((wire, range?))) {
            let all = |test: fn((i64, i64)) -> bool| {
                self[wire].inputs.iter().all(|&input| self[input].bounds.range.is_some_and(test))
            };
            let clamp = match self[wire].operation {
                Operation::Reduce(Reducer::Max | Reducer::Min) if all(|_| true) => (low, high),
                Operation::Reduce(Reducer::Add) if all(|(low, _)| low >= 0) => (0, high.max(0)),
                _ => continue,
            };
            if Cell::whole(clamp.0).and(Cell::whole(clamp.1)).is_some() {
                self.clamps.insert(wire, (clamp.0 as i32, clamp.1 as i32));
            }
        }
    }

    fn hands(&self) -> Vec<Hand> {
        let mut feeds: FxHashMap<Wire, Option<Vec<(Wire, u32)>>> = FxHashMap::default();
        let reads = self.wires().flat_map(|(wire, gate)| gate.inputs.iter().map(move |&input| (Some(wire), input)));
        for (reader, input) in reads.chain(self.results.iter().map(|&result| (None, result))) {
            let Some((draw, table)) = self.leaf(input) else { continue };
            let feeds = feeds.entry(draw).or_insert_with(|| Some(Vec::new()));
            match (
                reader
                    .filter(|&reader| matches!(self[reader].operation, Operation::Reduce(_)) && !self[reader].may_fail),
                &mut *feeds,
            ) {
                (Some(reader), Some(feeds)) => feeds.push((reader, table)),
                _ => *feeds = None,
            }
        }
        let mut hands: Ordered<_, Vec<Wire>> = Ordered::default();
        for (wire, gate) in self.wires() {
            if let (Operation::Draw { urn, .. }, Some(feeds)) = (gate.operation, feeds.remove(&wire)) {
                hands.entry((urn, feeds.ok_or(wire))).or_default().push(wire);
            }
        }
        hands.into_iter().map(|((urn, feeds), draws)| Hand { urn, draws, feeds: feeds.unwrap_or_default() }).collect()
    }

    /// Takes the lookups of these draws out of the reducers that they feed.
    fn unplug(&mut self, hand: &Hand) {
        for &(reducer, _) in &hand.feeds {
            let is_theirs =
                |input: &Wire| self.leaf(*input).is_some_and(|(draw, _)| hand.draws.binary_search(&draw).is_ok());
            self.gates[reducer.0 as usize].inputs =
                self[reducer].inputs.iter().copied().filter(|input| !is_theirs(input)).collect();
        }
    }

    fn raise_long_sums(&mut self, engine: &mut Engine) -> Result<()> {
        for hand in self.hands() {
            let (urn, &[(sum, table)]) = (self.urns[hand.urn as usize].clone(), &hand.feeds[..]) else { continue };
            let is_long_sum = self[sum].operation == Operation::Reduce(Reducer::Add) && hand.draws.len() >= LONG_SUM;
            let faces = engine.cells.values(&engine.lookups[table]);
            let Some(faces) = faces.filter(|_| is_long_sum && urn.replaces && urn.explored.is_none()) else { continue };
            let mut die = Odds::over(urn.denominator.clone());
            die.extend(faces.into_iter().zip(urn.weights.iter().cloned()));
            let totals = power(&die.reduced(), hand.draws.len(), &mut engine.effort()).inspect_err(|_| {
                let suspect =
                    |span| Suspect { span, variety: hand.draws.len() as f64, growth: Growth::Values, in_loop: None };
                self[sum].origin.into_iter().for_each(|span| engine.accuse(suspect(span)))
            })?;
            let totals = totals.map(|total| engine.cells.of(total));
            let urn = engine.urn(&totals, true, None);
            self.unplug(&hand);
            let bounds = engine.lookups.bounds(urn.faces);
            let draw = self.add(Operation::Draw { urn: self.urns.len() as u32, rank: 0 }, &[], bounds, hand.draws[0]);
            let total = self.add(Operation::Lookup(urn.faces), &[draw], bounds, draw);
            self.gates[sum.0 as usize].inputs.push(total);
            self.urns.push(urn);
        }
        self.tidy();
        Ok(())
    }

    /// The same circuit with every hand that allows it dealt by face. `None` if there is none.
    pub fn by_face(&self, engine: &mut Engine) -> Result<Option<Fused>> {
        let mut lots: Ordered<(u32, Option<Wire>), Vec<Hand>> = Ordered::default();
        for hand in self.hands() {
            let alone = self.urns[hand.urn as usize].replaces.then_some(hand.draws[0]);
            lots.entry((hand.urn, alone)).or_default().push(hand);
        }
        lots.retain(|&(urn, _), hands| {
            hands.len() <= MOST_HANDS
                && hands.iter().any(|hand| hand.draws.len() > 1)
                && self.urns[urn as usize].explored.is_none()
        });
        if lots.is_empty() {
            return Ok(None);
        }
        let (mut dealt, mut faces) = (self.clone(), Vec::new());
        for ((urn, _), hands) in lots {
            let urn = self.urns[urn as usize].clone();
            let tables = hands.iter().flat_map(|hand| &self.lookups[&hand.draws[0]]);
            engine.walker.meter.spend(10 * (tables.clone().count() * urn.weights.len()) as u64)?;
            let classes =
                tables.fold(vec![0; urn.weights.len()], |classes, &table| refined(&classes, &engine.lookups[table]));
            let mut weights = Odds::default();
            weights.extend(classes.into_iter().zip(urn.weights.iter().cloned()));
            hands.iter().for_each(|hand| dealt.unplug(hand));
            for (face, weight) in weights.weights {
                let share = dealt.share(
                    engine,
                    &hands,
                    face as usize,
                    if urn.replaces { usize::MAX } else { (&weight).try_into().unwrap_or(0) },
                );
                dealt.shares.insert(share, weight);
                faces.push((engine.cells.value(engine.lookups[urn.faces][face as usize]).unwrap_or_default(), share));
            }
            dealt.lots.push(Lot { hands: hands.iter().map(|hand| hand.draws.len()).collect(), urn });
        }
        // Pools that are read together are dealt in step.
        faces.sort_by(|a, b| sort_order(&a.0, &b.0));
        for (place, (_, share)) in faces.into_iter().enumerate() {
            if let Operation::Draw { rank, .. } = &mut dealt.gates[share.0 as usize].operation {
                *rank = place as u32;
            }
        }
        dealt.tidy();
        Ok(Some(dealt))
    }

    /// A draw of how many of each hand show a face, of which there are at most `most`, wired to those that need it.
    fn share(&mut self, engine: &Engine, hands: &[Hand], face: usize, most: usize) -> Wire {
        let counts = |hand: &Hand| Bounds::between(0, hand.draws.len().min(most) as i64);
        let all = Bounds { variety: hands.iter().map(|hand| counts(hand).variety).product(), ..counts(&hands[0]) };
        let share = self.add(Operation::Draw { urn: self.lots.len() as u32, rank: 0 }, &[], all, hands[0].draws[0]);
        for (part, hand) in (0..).zip(hands) {
            let shown =
                if hands.len() == 1 { share } else { self.add(Operation::Part(part), &[share], counts(hand), share) };
            let mut feeds: Vec<_> =
                hand.feeds.iter().map(|&(reducer, table)| (reducer, engine.lookups[table][face])).collect();
            if feeds.is_empty() {
                self.gates[hand.draws[0].0 as usize].operation = Operation::Reduce(Reducer::Either);
                feeds.push((hand.draws[0], Cell::count(face)));
            }
            for (reader, cell) in feeds {
                let Operation::Reduce(reducer) = self[reader].operation else { continue };
                // A reducer keeps one operand, even if that adds nothing.
                if cell != reducer.identity() && cell != Cell::NOTHING || self[reader].inputs.is_empty() {
                    let value =
                        self.add(Operation::Constant(cell), &[], Bounds::of_cells(&[cell], &engine.cells), share);
                    let bounds =
                        Bounds::after(Operation::Repeated(reducer), &[self[shown].bounds, self[value].bounds]).0;
                    let operand = self.add(Operation::Repeated(reducer), &[shown, value], bounds, share);
                    let operand = if cell == reducer.identity() { value } else { operand };
                    self.gates[reader.0 as usize].inputs.push(operand);
                }
            }
        }
        share
    }
}
