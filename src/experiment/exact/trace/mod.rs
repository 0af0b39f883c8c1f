//! Turns code into a circuit, by running it on wires in place of values (partial evaluation: Jones, Gomard and
//! Sestoft, 1993; as Holtzen et al. compile *Dice*). What is constant is worked out now. Calls are inlined, loops of
//! known length unrolled, both sides of a random `if` followed, and a list is a wire for each item.
//!
//! `let c = flips(3); let n = 0; for x in c { if x == H { n += 1 } }; n` leaves three draws, a lookup of 1 or 0 on
//! each, and their sum. `count(flips(3), H)` leaves the very same, so a loop is as quick as the built-in.

mod calls;
mod control;
mod folds;
pub mod history;
mod indexing;
mod inner_calls;
pub mod layouts;
mod lessons;
pub mod lists;
mod means;
pub mod ranked;
mod records;
mod recursion;
mod retries;
pub mod rounds;
mod searches;
mod sorted;
mod sources;
mod splits;
#[cfg(test)]
mod tests;

pub use lessons::Lessons;

use super::cell::{Cell, Doubt, Fault};
use super::circuit::{Checkpoint, Circuit, Trail, Wire};
use super::operation::{Operation, Reducer};
use super::{Engine, Solving, Stop};
use crate::chance::odds::{Mixture, Odds};
use crate::diagnostic::{Result, Span};
use crate::eval::Binding;
use crate::ir::tree::{Expr, FunctionId, Op, Slot};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value};
use control::{Exit, PendingJump};
use dashu_int::UBig;
use history::History;
use lists::{List, Shape};
use rustc_hash::{FxHashMap, FxHashSet};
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

/// A node of the program, known by its address.
#[derive(Clone, Copy)]
pub struct Site<'a>(pub &'a Expr);

impl PartialEq for Site<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Site<'_> {}

impl std::hash::Hash for Site<'_> {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.0.address().hash(hasher);
    }
}

#[derive(Default)]
struct TracedCall {
    function: FunctionId,
    slots: Vec<Option<Term>>,
    /// Set if calls in last place are rounds of a loop.
    owed: Option<recursion::Owed>,
}

/// The choices that a trace must make again, so that it meets the same splits as its siblings, and how many of
/// those there are.
type Script = (Vec<Cell>, usize);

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
    script: Script,
    chosen: usize,
    siblings: Vec<Script>,
    split_sites: FxHashSet<usize>,
    /// The arguments and then the result of each inlined recursive call that cannot fail, by the function and those
    /// of the arguments that are wires.
    inlined: FxHashMap<(FunctionId, Vec<Wire>), Vec<Vec<Term>>>,
    /// The constant for each wire that was split.
    known: FxHashMap<Wire, Wire>,
    /// For an operation's address and an input: the latest other input, and how many there have been.
    partners: FxHashMap<(usize, Wire), (Wire, usize)>,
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
    /// The call whose last try is being traced: its function and its arguments.
    trying: Option<(FunctionId, Vec<Term>)>,
    /// For each last try, the ways that a try is the last, and all the ways.
    last_tries: Vec<(UBig, UBig)>,
    unwinding: Option<inner_calls::Unwinding>,
}

impl<'w, 'a> Engine<'w, 'a> {
    /// The odds of what `code` gives. `inputs` holds every label that it is handed.
    pub(super) fn traced(
        &mut self,
        inputs: &[Cell],
        code: &dyn Fn(&mut Tracer<'_, 'w, 'a>) -> Solving<Term>,
    ) -> Solving<Odds<Cell>> {
        let (mut scripts, mut total) = (vec![(Vec::new(), 1)], Mixture::default());
        while let Some(script) = scripts.pop() {
            self.walker.meter.spend(SMALLEST_TRACE)?;
            let mut tracer = Tracer::new(self, script, inputs);
            let result = tracer.outcome(code)?;
            if tracer.engine.turn.record.is_some() {
                let gates = tracer.engine.memo.is_outermost().then(|| tracer.engine.written(&tracer.circuit, result));
                let record = tracer.engine.turn.record.get_or_insert_default();
                (record.circuits, record.gates) =
                    (record.circuits + 1, gates.unwrap_or(std::mem::take(&mut record.gates)));
            }
            let mut odds = tracer.odds_of(result, true)?;
            scripts.append(&mut tracer.siblings);
            odds.weights.shift_remove(&Cell::NOTHING);
            odds = tracer.last_tries.iter().fold(odds, |odds, (last, all)| odds.times(all, last));
            if let Some(&fault) = odds.weights.keys().find(|cell| cell.is_fault()) {
                return Err(Stop::Fault(fault));
            }
            total.add(odds.reduced());
        }
        Ok(total.total(&mut self.effort())?)
    }

    /// An operation whose arguments are the first slots of a frame.
    pub(super) fn template(&mut self, op: &Op, site: &Expr, inputs: usize) -> u32 {
        let key = |others: usize| (site.address(), inputs, others);
        let others = (0..).take_while(|&others| self.templates.get(&key(others)).is_some_and(|known| known.op != *op));
        let entry = self.templates.entry(key(others.count()));
        let index = entry.index();
        entry.or_insert_with(|| Rc::new(site.on_slots(op, inputs)));
        index as u32
    }
}

impl<'t, 'w, 'a> Tracer<'t, 'w, 'a> {
    fn new(engine: &'t mut Engine<'w, 'a>, script: Script, inputs: &[Cell]) -> Self {
        let mut circuit = Circuit::new(engine);
        inputs.iter().for_each(|&input| engine.cells.count_labels(input, &mut circuit.issued));
        let (frame, jumps, checks, places, siblings, split_sites, thresholds, piles) = Default::default();
        let (assumed, outer, path) = (Wire::TRUE, Wire::TRUE, Wire::TRUE);
        let (trail, chosen, is_tentative, speculation, known, inlined, partners) = Default::default();
        let (rankings, trying, last_tries, unwinding) = Default::default();
        Tracer {
            engine,
            circuit,
            frame,
            assumed,
            outer,
            path,
            jumps,
            checks,
            places,
            trail,
            script,
            chosen,
            siblings,
            split_sites,
            known,
            inlined,
            partners,
            is_tentative,
            speculation,
            thresholds,
            piles,
            rankings,
            trying,
            last_tries,
            unwinding,
        }
    }

    fn outcome(&mut self, code: &dyn Fn(&mut Self) -> Solving<Term>) -> Solving<Wire> {
        let (ended, jumps) = self.gathered(Exit::Reject, code)?;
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
        self.circuit.constant(self.engine, cell)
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
        Ok(self.circuit.gate(self.engine, operation, inputs)?)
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

    fn eval(&mut self, expr: &'a Expr) -> Solving<Term> {
        self.engine.walker.check_depth().map_err(|failure| failure.at(expr.span))?;
        let none = self.constant(Cell::NONE).into();
        match (&expr.op, &*expr.args) {
            (Op::Literal(value), _) => Ok(self.literal(value.clone())),
            (Op::Constant(constant), _) => {
                Ok(self.literal(self.engine.walker.world.program.constants[*constant].clone()))
            }
            (Op::Local(slot), _) => {
                self.frame.slots[*slot].clone().map_or_else(|| self.fail(Fault::Doubt(Doubt::Kinds), expr.span), Ok)
            }
            (Op::Global(global), _) => match self.engine.walker.globals[*global].clone() {
                Binding::Value(value) => Ok(self.literal(value)),
                Binding::Die(die) => {
                    let die = self.literal(Value::Function(die as u64));
                    self.call(&die, Vec::new(), expr)
                }
                Binding::Unset => self.walk(&expr.op, expr, &[]),
            },
            (Op::Block, statements) => statements.iter().try_fold(none, |_, statement| self.eval(statement)),
            (Op::If, [condition, then, otherwise]) => {
                let condition = self.condition(condition)?;
                self.branch(condition, |this| this.eval(then), |this| this.eval(otherwise))
            }
            (Op::And | Op::Or, [left, right]) => {
                let (left, right) = (self.condition(left)?, |this: &mut Self| this.condition(right).map(Term::from));
                if expr.op == Op::And {
                    self.branch(left, right, |_| Ok(Wire::FALSE.into()))
                } else {
                    self.branch(left, |_| Ok(Wire::TRUE.into()), right)
                }
            }
            (Op::Not, [truth]) => self.condition(truth).and_then(|truth| self.not(truth)).map(Term::from),
            (Op::Given, [condition]) => {
                let holds = self.condition(condition)?;
                self.leave_unless(holds, Exit::Reject, Cell::REJECTED).map(|()| none)
            }
            (Op::Break, _) => self.jump(Exit::Break, none),
            (Op::Continue, _) => self.jump(Exit::Continue, none),
            (Op::Return, [value]) => self.in_last_place(value, self.frame.owed.clone().as_ref()),
            _ if expr.is_loop() => self.run_loop(expr).map(|()| none),
            (_, args) => {
                let args = args.iter().map(|arg| self.eval(arg)).collect::<Solving<Vec<_>>>()?;
                if expr.writes().next().is_some() {
                    self.assign(expr, args).map(|()| none)
                } else {
                    self.apply(&expr.op, expr, args)
                }
            }
        }
    }

    fn condition(&mut self, expr: &'a Expr) -> Solving<Wire> {
        let value = self.eval(expr)?;
        let wire = self.pack(&value)?;
        if self.circuit[wire].bounds.kind == Some(Kind::Boolean) {
            Ok(wire)
        } else {
            self.checked(Operation::Condition, &[wire], expr.span)
        }
    }

    fn set(&mut self, slot: Slot, value: Term) {
        let declaration = &self.engine.walker.world.program.functions[self.frame.function].slots[slot];
        if let (Term::Wire(wire), false) = (&value, declaration.name.is_empty()) {
            self.circuit.gates[wire.0 as usize].origin = Some(declaration.span);
        }
        self.frame.slots[slot] = Some(value);
    }

    fn assign(&mut self, expr: &'a Expr, mut args: Vec<Term>) -> Solving<()> {
        let slots: Vec<Slot> = expr.writes().filter_map(|variable| variable.slot()).collect();
        let values = match &expr.op {
            Op::Set(_) => args,
            Op::Unpack(_) => self.unpacked(&args[0], slots.len(), expr)?,
            // Nothing reads a variable that a round was not handed.
            _ if self.frame.slots[slots[0]].is_none() => return Ok(()),
            &Op::Update(_, operator) => {
                args.splice(..0, self.frame.slots[slots[0]].take());
                vec![self.apply(&Op::Binary(operator), expr, args)?]
            }
            _ => {
                args.splice(..0, self.frame.slots[slots[0]].take());
                vec![self.stored(args, expr)?]
            }
        };
        slots.into_iter().zip(values).for_each(|(slot, value)| self.set(slot, value));
        Ok(())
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
            (Op::Negate, _) => self.primitive(Operation::Negate, site, &args),
            (Op::Index | Op::Slice, _) => self.indexed(op, site, args),
            _ => self.walk(op, site, &args),
        }
    }

    fn primitive(&mut self, operation: Operation, site: &Expr, args: &[Term]) -> Solving<Term> {
        let mut inputs = args.iter().map(|arg| self.pack(arg)).collect::<Solving<super::circuit::Wires>>()?;
        self.split_cutsets(&mut inputs, site)?;
        self.checked(operation, &inputs, site.span).map(Term::from)
    }

    /// Leaves an operation that does not roll to the walker, which needs each argument whole.
    fn walk(&mut self, op: &Op, site: &Expr, args: &[Term]) -> Solving<Term> {
        let template = self.engine.template(op, site, args.len());
        self.primitive(Operation::Walk(template), site, args)
    }
}
