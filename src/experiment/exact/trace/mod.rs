//! Turns code into a circuit, by running it on wires in place of values (partial evaluation: Jones, Gomard and
//! Sestoft, 1993; as Holtzen et al. compile *Dice*). What is constant is worked out now. Calls are inlined, loops of
//! known length unrolled, both sides of a random `if` followed, and a list is a wire for each item.
//!
//! `let c = flips(3); let n = 0; for x in c { if x == H { n += 1 } }; n` leaves three draws, a lookup of 1 or 0 on
//! each, and their sum. `count(flips(3), H)` leaves the very same, so a loop is as quick as the built-in.

mod calls;
mod control;
mod folds;
mod history;
mod indexing;
mod inner_calls;
mod layouts;
mod lists;
mod means;
mod ranked;
mod records;
mod recursion;
mod retries;
mod rounds;
mod searches;
mod sorted;
mod sources;
mod splits;
#[cfg(test)]
mod tests;
mod unrolling;

use super::cells::{Cell, Doubt, Fault, Row, Shape};
use super::code::{Core, Exit, Node};
use super::gates::{Checkpoint, Circuit, Operation, Reducer, Trail, Urn, Wire};
use super::{Engine, Solving, Stop};
use crate::chance::odds::{Mixture, Odds};
use crate::diagnostic::{Result, Span};
use crate::ir::tree::{Expr, FunctionId, Op, Slot};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value};
use control::{Landing, PendingJump};
use history::History;
use lists::List;
use rustc_hash::{FxHashMap, FxHashSet};
use splits::Script;
use std::rc::Rc;

/// The work of setting up a circuit and its plan, however few gates it has.
const SMALLEST_TRACE: u64 = 1_000;

/// A value while it is traced.
#[derive(Clone, PartialEq, Eq)]
pub enum Term {
    Wire(Wire),
    List(Rc<List>),
    Closure(FunctionId, Rc<[Term]>),
    History(Rc<History>),
}

impl From<Wire> for Term {
    fn from(wire: Wire) -> Term {
        Term::Wire(wire)
    }
}

/// What earlier traces have shown about the quickest way to trace.
#[derive(Default)]
pub struct Hints {
    /// The functions that gave a single value.
    scalar: FxHashSet<FunctionId>,
    /// The subproblems that were too much work to do just in case.
    costly: FxHashSet<(u32, Row)>,
    /// The loops that could not be unrolled.
    chained: FxHashSet<Span>,
    /// The urn for drawing from each list.
    piles: FxHashMap<Cell, Rc<Urn>>,
}

#[derive(Default)]
struct TracedCall {
    function: FunctionId,
    slots: Vec<Option<Term>>,
    /// Set if calls in last place are rounds of a loop.
    owed: Option<recursion::Owed>,
}

pub struct Tracer<'t, 'w, 'a> {
    engine: &'t mut Engine<'w, 'a>,
    circuit: Circuit,
    frame: TracedCall,
    /// The code being traced is reached if these hold: the splits so far, the way to the innermost region, and the
    /// way from its start.
    assumed: Wire,
    outer: Wire,
    path: Wire,
    jumps: Vec<PendingJump>,
    checks: Vec<Wire>,
    places: Vec<Checkpoint>,
    trail: Trail,
    splits: splits::Splits,
    /// The arguments and then the result of each inlined recursive call that cannot fail, by the function and those
    /// of the arguments that are wires.
    inlined: FxHashMap<(FunctionId, Vec<Wire>), Vec<Vec<Term>>>,
    /// Set while what is traced may yet be thrown away.
    is_tentative: bool,
    /// While the script may never run what is traced, a mistake is only this doubt.
    speculation: Option<Doubt>,
    /// For an item of a sorted list: each value that it may have, ascending, and whether it is at least that.
    thresholds: FxHashMap<Wire, Rc<[(Value, Wire)]>>,
    /// For each urn without replacement: its draws, and how many of them the script has been dealt.
    piles: FxHashMap<u32, (Vec<Wire>, usize)>,
    /// The sorted list that stands for these lookups on draws.
    rankings: FxHashMap<Vec<(Wire, u32)>, Rc<List>>,
    tries: retries::Tries,
    unwinding: Option<inner_calls::Unwinding>,
}

impl<'w, 'a> Engine<'w, 'a> {
    /// The odds of what `code` gives. `inputs` holds every label that it is handed.
    pub(super) fn traced(
        &mut self,
        inputs: &[Cell],
        code: &dyn Fn(&mut Tracer<'_, 'w, 'a>) -> Solving<Term>,
    ) -> Solving<Odds<Cell>> {
        let (mut scripts, mut total) = (vec![Script::first()], Mixture::default());
        while let Some(script) = scripts.pop() {
            self.walker.meter.spend(SMALLEST_TRACE)?;
            let mut tracer = Tracer::new(self, script, inputs);
            let result = tracer.outcome(code)?;
            let mut odds = tracer.odds_of(result, true)?;
            scripts.append(&mut tracer.splits.siblings);
            odds.weights.shift_remove(&Cell::NOTHING);
            odds = tracer.tries.shares.iter().fold(odds, |odds, (last, all)| odds.times(all, last));
            if let Some(&fault) = odds.weights.keys().find(|cell| cell.is_fault()) {
                return Err(Stop::Fault(fault));
            }
            tracer.engine.record(&tracer.circuit, result);
            total.add(odds.reduced());
        }
        Ok(total.total(&mut self.effort())?)
    }
}

impl<'t, 'w, 'a> Tracer<'t, 'w, 'a> {
    fn new(engine: &'t mut Engine<'w, 'a>, script: Script, inputs: &[Cell]) -> Self {
        let mut circuit = Circuit::new(&engine.cells);
        inputs.iter().for_each(|&input| engine.cells.count_labels(input, &mut circuit.issued));
        Tracer {
            engine,
            circuit,
            frame: TracedCall::default(),
            assumed: Wire::TRUE,
            outer: Wire::TRUE,
            path: Wire::TRUE,
            jumps: Vec::new(),
            checks: Vec::new(),
            places: Vec::new(),
            trail: None,
            splits: splits::Splits::following(script),
            inlined: FxHashMap::default(),
            is_tentative: false,
            speculation: None,
            thresholds: FxHashMap::default(),
            piles: FxHashMap::default(),
            rankings: FxHashMap::default(),
            tries: retries::Tries::default(),
            unwinding: None,
        }
    }

    fn outcome(&mut self, code: &dyn Fn(&mut Self) -> Solving<Term>) -> Solving<Wire> {
        let (ended, jumps) = self.gathered(Landing::Reject, code)?;
        let mut cases = Vec::new();
        for (condition, value) in ended.into_iter().chain(jumps.into_iter().map(|jump| (jump.condition, jump.value))) {
            cases.push((condition, self.pack(&value)?.into()));
        }
        let result = if cases.is_empty() { self.constant(Cell::BLANK).into() } else { self.merge(cases)? };
        self.pack(&result)
    }

    /// `NOTHING` stands for the runs that belong to a sibling.
    fn odds_of(&mut self, wire: Wire, is_final: bool) -> Solving<Odds<Cell>> {
        let result = self.gate(Operation::When, &[self.assumed, wire])?;
        let checks = if is_final { &self.checks[..] } else { &[] };
        let odds = self.engine.solve(&self.circuit, result, checks, &self.places)?;
        // A draw that nothing reads is never dealt, but what its urn lacks is unexplored all the same.
        let lacking = self.circuit.lacking.iter();
        Ok(lacking.fold(odds, |odds, (part, whole)| {
            let mut odds = odds.times(part, whole);
            odds.round_down(self.engine.pass.bits + 32);
            odds
        }))
    }

    pub(super) fn constant(&mut self, cell: Cell) -> Wire {
        self.circuit.constant(&self.engine.cells, cell)
    }

    fn none(&mut self) -> Term {
        self.constant(Cell::NONE).into()
    }

    fn lookup(&mut self, draw: Wire, table: u32) -> Wire {
        self.circuit.lookup(&self.engine.evaluator(), draw, table)
    }

    fn count(&mut self, count: usize) -> Wire {
        self.constant(Cell::count(count))
    }

    fn literal(&mut self, value: Value) -> Term {
        let cell = self.engine.cells.of(value);
        self.constant(cell).into()
    }

    fn wire(&self, term: &Term) -> Option<Wire> {
        if let Term::Wire(wire) = term { Some(*wire) } else { None }
    }

    fn cell(&self, term: &Term) -> Option<Cell> {
        self.circuit.cell(self.wire(term)?)
    }

    fn value(&self, term: &Term) -> Option<Value> {
        self.engine.cells.value(self.cell(term)?)
    }

    fn kind(&self, term: &Term) -> Option<Kind> {
        match term {
            Term::Wire(wire) => self.circuit[*wire].bounds.kind,
            Term::List(list) => Some(list.shape.kind()),
            Term::History(history) => Some(history.shape.kind()),
            Term::Closure(..) => Some(Kind::Function),
        }
    }

    fn gate(&mut self, operation: Operation, inputs: &[Wire]) -> Solving<Wire> {
        Ok(self.circuit.gate(&mut self.engine.evaluator(), operation, inputs)?)
    }

    fn reduce(&mut self, reducer: Reducer, a: Wire, b: Wire) -> Solving<Wire> {
        self.gate(Operation::Reduce(reducer), &[a, b])
    }

    fn and(&mut self, a: Wire, b: Wire) -> Solving<Wire> {
        self.reduce(Reducer::And, a, b)
    }

    fn not(&mut self, truth: Wire) -> Solving<Wire> {
        self.gate(Operation::Not, &[truth])
    }

    /// Whether the code being traced is reached at all.
    fn guard(&mut self) -> Solving<Wire> {
        let inner = self.and(self.outer, self.path)?;
        self.and(self.assumed, inner)
    }

    /// A gate whose failure is the script's, if it is reached.
    fn checked(&mut self, operation: Operation, inputs: &[Wire], span: Span) -> Solving<Wire> {
        let wire = self.gate(operation, inputs)?;
        if inputs.contains(&wire) && self.circuit.cell(wire).is_none() { Ok(wire) } else { self.check(wire, span) }
    }

    fn check(&mut self, wire: Wire, span: Span) -> Solving<Wire> {
        if self.circuit[wire].may_fail {
            let (guard, failure) = (self.guard()?, self.gate(Operation::Failure, &[wire])?);
            let failure = self.gate(Operation::When, &[guard, failure])?;
            let place = Checkpoint { span, trail: self.trail.clone(), speculation: self.speculation };
            match self.circuit.cell(failure) {
                Some(Cell::NOTHING | Cell::BLANK) => {}
                Some(fault) => return Err(Stop::Fault(self.engine.placed(fault, &place))),
                None => {
                    let check = Operation::Check(self.places.len() as u32);
                    self.checks.push(self.circuit.push(check, &[failure], self.circuit[failure].bounds, false));
                    self.places.push(place);
                }
            }
        }
        if self.circuit.cell(wire).is_some_and(Cell::is_fault) { Err(Stop::Dead) } else { Ok(wire) }
    }

    fn fail<T>(&mut self, fault: Fault, span: Span) -> Solving<T> {
        let fault = self.engine.cells.fault(fault);
        let wire = self.constant(fault);
        self.check(wire, span).and(Err(Stop::Dead))
    }

    /// Makes a mistake found while tracing count only if the script gets here.
    fn reached<T>(&mut self, result: Result<T>, span: Span) -> Solving<T> {
        match result {
            Err(mistake) if mistake.is_mistake() => self.fail(Fault::Mistake(mistake), span),
            result => Ok(result?),
        }
    }

    fn eval(&mut self, &Core { ref node, site }: &Core<'a>) -> Solving<Term> {
        self.engine.walker.check_depth().map_err(|failure| failure.at(site.span))?;
        match node {
            Node::Value(value) => Ok(self.literal(value.clone())),
            Node::Local(slot) => {
                self.frame.slots[*slot].clone().map_or_else(|| self.fail(Fault::Doubt(Doubt::Kinds), site.span), Ok)
            }
            Node::Apply(op, args) => self.eval_all(args).and_then(|args| self.apply(op, site, args)),
            Node::Truth(truth) => self.condition(truth).map(Term::from),
            Node::Set(slot, value) => self.eval(value).map(|value| self.set(*slot, value)).map(|()| self.none()),
            Node::Update(slot, op, more) => {
                let more = self.eval_all(more)?;
                // Nothing reads a variable that a round was not handed.
                if let Some(old) = self.frame.slots[*slot].take() {
                    let new = self.apply(op, site, [old].into_iter().chain(more).collect())?;
                    self.set(*slot, new);
                }
                Ok(self.none())
            }
            Node::Block(statements) => statements.iter().try_fold(self.none(), |_, statement| self.eval(statement)),
            Node::If(parts) => {
                let condition = self.condition(&parts[0])?;
                self.branch(condition, |this| this.eval(&parts[1]), |this| this.eval(&parts[2]))
            }
            Node::Loop(a_loop) => self.run_loop(a_loop).map(|()| self.none()),
            Node::Body(body) => self.landing(Landing::Continue, &|_| true, |this| this.eval(body)),
            Node::Jump(exit) => {
                let (landing, value) = match exit {
                    Exit::Continue => (Landing::Continue, Cell::NONE),
                    Exit::Break => (Landing::Break, Cell::NONE),
                    Exit::Reject => (Landing::Reject, Cell::REJECTED),
                };
                let value = self.constant(value);
                self.jump(landing, value.into())
            }
            Node::Return(result) => self.in_last_place(result, self.frame.owed.clone().as_ref()),
        }
    }

    fn eval_all(&mut self, all: &[Core<'a>]) -> Solving<Vec<Term>> {
        all.iter().map(|code| self.eval(code)).collect()
    }

    fn condition(&mut self, code: &Core<'a>) -> Solving<Wire> {
        let value = self.eval(code)?;
        let wire = self.pack(&value)?;
        if self.circuit[wire].bounds.kind == Some(Kind::Boolean) {
            Ok(wire)
        } else {
            self.checked(Operation::Condition, &[wire], code.site.span)
        }
    }

    fn set(&mut self, slot: Slot, value: Term) {
        let declaration = &self.engine.walker.world.program.functions[self.frame.function].slots[slot];
        if let (Term::Wire(wire), false) = (&value, declaration.name.is_empty()) {
            self.circuit.gates[wire.0 as usize].origin = Some(declaration.span);
        }
        self.frame.slots[slot] = Some(value);
    }

    /// An operation on the values of its arguments.
    pub(super) fn apply(&mut self, op: &Op, site: &'a Expr, mut args: Vec<Term>) -> Solving<Term> {
        let is_wire = |term: &Term| matches!(term, Term::Wire(_));
        match (op, &args[..]) {
            (Op::Call, _) => {
                let function = args.remove(0);
                self.call(&function, args, site)
            }
            (Op::Builtin(builtin), _) => self.builtin(builtin, site, args),
            (Op::Roll { .. } | Op::Coin | Op::Dice(_), _) => self.roll(op, site, args),
            (&Op::Closure(function), _) if args.iter().any(|arg| self.value(arg).is_none()) => {
                Ok(Term::Closure(function, args.into()))
            }
            (Op::List, _) => self.list(Shape::List, args),
            (Op::Map, _) if let Some(map) = self.written_map(&args)? => Ok(map),
            (&Op::Grid { columns }, _) => self.list(Shape::Grid(columns), args),
            (&Op::Compare(comparison @ (Comparison::In | Comparison::NotIn)), [item, items]) => {
                let Some(found) = self.search(items, item, site)? else {
                    return self.primitive(Operation::Compare(comparison), site, &args);
                };
                Ok(if comparison == Comparison::In { found } else { self.not(found)? }.into())
            }
            (&Op::Compare(comparison), [a, b]) => self.compare(comparison, a, b, site).map(Term::from),
            (Op::Binary(Operator::Add), [a, b]) if self.kind(a).or(self.kind(b)) != Some(Kind::Number) => {
                self.joined(args, site)
            }
            (Op::Binary(Operator::Multiply), _) if !args.iter().all(is_wire) => {
                self.rearranged(op, site, &args)?.map_or_else(|| self.walk(op, site, &args), Ok)
            }
            (Op::Binary(Operator::Range), _) => self.walk(op, site, &args),
            (&Op::Binary(operator), _) => self.primitive(Operation::Binary(operator), site, &args),
            (Op::Not, [truth]) => self.pack(truth).and_then(|truth| self.not(truth)).map(Term::from),
            (Op::Store(place), _) => self.stored(place, site, args),
            (Op::Unpack(variables), [whole, _])
                if self.laid_out(whole)?.is_some_and(|(_, items)| items.len() == variables.len()) =>
            {
                Ok(args.swap_remove(0))
            }
            (Op::Negate, _) => self.primitive(Operation::Negate, site, &args),
            (Op::Index | Op::Slice, _) => self.indexed(op, site, args),
            _ => self.walk(op, site, &args),
        }
    }

    fn primitive(&mut self, operation: Operation, site: &Expr, args: &[Term]) -> Solving<Term> {
        let mut inputs = args.iter().map(|arg| self.pack(arg)).collect::<Solving<super::gates::Wires>>()?;
        self.split_cutsets(&mut inputs, site)?;
        self.checked(operation, &inputs, site.span).map(Term::from)
    }

    /// Leaves an operation that does not roll to the walker, which needs each argument whole.
    fn walk(&mut self, op: &Op, site: &Expr, args: &[Term]) -> Solving<Term> {
        let template = self.engine.operations.template(op, site, args.len());
        self.primitive(Operation::Walk(template), site, args)
    }
}
