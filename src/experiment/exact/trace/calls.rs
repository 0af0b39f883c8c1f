//! Calls. Most are inlined, so that their lists stay lists of wires. The rest become jobs, which are solved apart
//! and remembered: a function that calls itself, and one that has already been seen to give a single value.

use super::control::Exit;
use super::{Site, Term, TracedCall, Tracer};
use crate::diagnostic::Failure;
use crate::eval::Binding;
use crate::experiment::exact::blame::Suspect;
use crate::experiment::exact::bounds::Bounds;
use crate::experiment::exact::cell::{Cell, Row};
use crate::experiment::exact::circuit::{Caller, Wire, Wires};
use crate::experiment::exact::jobs::Job;
use crate::experiment::exact::loops::{GOING, RETURNED};
use crate::experiment::exact::operation::{Operation, Reducer};
use crate::experiment::exact::{Engine, Solving, Stop};
use crate::ir::tree::{Expr, FunctionId, Op};
use crate::library::{self, Nature};
use crate::limits;
use crate::syntax::ast::Operator;
use crate::value::{Kind, Value};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// Inlining deeper than this could overflow a small stack.
const MOST_INLINED: usize = if cfg!(target_arch = "wasm32") { 64 } else { 120 };

impl Engine<'_, '_> {
    /// The function that a node names as a `fn` or a `die`, or makes.
    fn named(&self, node: &Expr) -> Option<FunctionId> {
        let Op::Global(global) = node.op else { return node.function() };
        match &self.walker.globals[global] {
            Binding::Die(die) => Some(*die),
            Binding::Value(value) => value.as_closure().map(|(function, _)| function),
            Binding::Unset => None,
        }
    }

    pub(in super::super) fn is_recursive(&mut self, function: FunctionId) -> bool {
        if let Some(&known) = self.learnt.is_recursive.get(&function) {
            return known;
        }
        let (mut waiting, mut seen) = (vec![function], FxHashSet::default());
        while let Some(next) = waiting.pop() {
            let body = &self.walker.world.program.functions[next].body;
            waiting.extend(body.nodes().filter_map(|node| self.named(node)).filter(|&found| seen.insert(found)));
        }
        *self.learnt.is_recursive.entry(function).or_insert(seen.contains(&function))
    }

    fn is_recursive_call(&mut self, expr: &Expr) -> bool {
        let callee = match expr.op {
            Op::Call if matches!(expr.args[0].op, Op::Global(_)) => self.named(&expr.args[0]),
            Op::Global(global) if matches!(self.walker.globals[global], Binding::Die(_)) => self.named(expr),
            _ => None,
        };
        callee.is_some_and(|callee| self.is_recursive(callee))
    }

    /// How many recursive calls give the value of this expression, with something added to them if it `may_add`.
    fn last_calls(&mut self, expr: &Expr, may_add: bool) -> usize {
        match (&expr.op, &*expr.args) {
            (Op::Block, [.., last]) => self.last_calls(last, may_add),
            (Op::If, [_, a, b]) => self.last_calls(a, may_add) + self.last_calls(b, may_add),
            (Op::Binary(Operator::Add), [a, b]) if may_add => {
                Some(self.last_calls(b, true)).filter(|&calls| calls > 0).unwrap_or_else(|| self.last_calls(a, true))
            }
            _ => self.is_recursive_call(expr).into(),
        }
    }

    /// Whether a function that calls itself may be inlined. At just one place, that takes a step a call.
    fn may_unfold(&mut self, function: FunctionId) -> bool {
        let body = &self.walker.world.program.functions[function].body;
        if body.nodes().any(|node| node.is_loop() || node.function().is_some()) {
            return false;
        }
        let is_linear = body.nodes().filter(|node| self.is_recursive_call(node)).count() == 1;
        self.noticed.is_itemwise |= !is_linear;
        is_linear || self.strategy.is_itemwise
    }

    /// Whether every call by which a function may come back to itself is in last place, so that it is a loop.
    pub(in super::super) fn recurs_as_a_loop(&mut self, function: FunctionId, may_add: bool) -> bool {
        let body = &self.walker.world.program.functions[function].body;
        let results = body.nodes().filter(|node| node.op == Op::Return).map(|node| &node.args[0]).chain([body]);
        let last: usize = results.map(|result| self.last_calls(result, may_add)).sum();
        last > 0
            && self.is_recursive(function)
            && body.nodes().filter(|node| self.is_recursive_call(node)).count() == last
    }
}

impl<'a> Tracer<'_, '_, 'a> {
    /// The function of the program that a term is, and what it copied.
    pub(super) fn closure(&mut self, function: &Term) -> Option<(FunctionId, Vec<Term>)> {
        if let Term::Closure(function, captures) = function {
            return Some((*function, captures.to_vec()));
        }
        let value = self.value(function)?;
        let (function, captures) = value.as_closure()?;
        Some((function, captures.iter().map(|capture| self.literal(capture.clone())).collect()))
    }

    /// Whether calling it, if it is a function, may roll or reject the run.
    pub(super) fn has_effects(&mut self, function: &Term) -> bool {
        let program = self.engine.walker.world.program;
        let effects = match (self.closure(function), self.value(function), self.kind(function)) {
            (Some((function, _)), ..) => program.functions[function].effects,
            (_, Some(Value::Builtin(number)), _) => return library::numbered(number).nature == Nature::Rolls,
            (.., None | Some(Kind::Function)) => program.unknown_call,
            _ => return false,
        };
        effects.rolls || effects.rejects
    }

    pub(super) fn call(&mut self, function: &Term, args: Vec<Term>, site: &'a Expr) -> Solving<Term> {
        let function = &self.split(function, 20, site)?;
        if let Some(Value::Builtin(number)) = self.value(function)
            && library::numbered(number).check_count(args.len()).is_ok()
        {
            return self.builtin(library::numbered(number), site, args);
        }
        let program = self.engine.walker.world.program;
        if let Some((id, captures)) =
            self.closure(function).filter(|(id, _)| program.functions[*id].parameters == args.len())
        {
            let callers = std::iter::successors(self.trail.as_ref(), |caller| caller.outer.as_ref()).count();
            let is_constant = args.iter().chain(&captures).all(|arg| self.value(arg).is_some());
            let is_wire = |arg: &Term| {
                matches!(arg, Term::Wire(_)) && !self.cell(arg).is_some_and(|cell| self.engine.cells.has_tail(cell))
            };
            let has_only_wires = args.iter().chain(&captures).all(is_wire);
            let is_laid_out = |arg: &Term| matches!(arg, Term::List(list) if list.items.iter().all(|item| self.circuit.cell(item.times).is_some()));
            let has_a_list = args.iter().any(is_laid_out);
            let is_apart = match program.functions[id].effects.rolls {
                _ if callers >= MOST_INLINED => true,
                false if has_a_list && self.engine.is_recursive(id) && self.engine.may_unfold(id) => {
                    return self.unfolded(id, captures, args, site);
                }
                true if self.frame.function == id
                    && self.trying.as_ref().is_some_and(|(tried, first)| (*tried, first) == (id, &args))
                    && self.engine.is_recursive_call(site) =>
                {
                    return self.jump(Exit::Retry, Wire::TRUE.into());
                }
                true if is_constant
                    && captures.is_empty()
                    && self.engine.recurs_as_a_loop(id, false)
                    && self.takes_last_try() =>
                {
                    return self.last_call(id, args, site);
                }
                _ if self.engine.is_recursive(id) => true,
                true => {
                    has_only_wires
                        && self.choice(|this| Ok(this.engine.learnt.scalar.contains(&id).into()))? == Cell::TRUE
                }
                false => is_constant,
            };
            if !is_apart {
                let result = self.inline(id, captures, args, site, None)?;
                let is_worked_out =
                    |wire: Wire| !matches!(self.circuit[wire].operation, Operation::Lookup(_) | Operation::Draw { .. });
                if matches!(result, Term::Wire(wire) if is_worked_out(wire) && self.cell(&result).is_none()) {
                    self.engine.learnt.scalar.insert(id);
                }
                return Ok(result);
            }
        }
        let may_reject = self.has_effects(function);
        self.apart(Job::Call(Site(site)), &[vec![function.clone()], args].concat(), may_reject, site).map(Term::from)
    }

    /// Inlines a recursive call, once for each set of arguments.
    fn unfolded(&mut self, id: FunctionId, captures: Vec<Term>, args: Vec<Term>, site: &'a Expr) -> Solving<Term> {
        let mut call = [&captures[..], &args].concat();
        let key = (id, call.iter().filter_map(|term| self.wire(term)).collect());
        if let Some(earlier) =
            self.inlined.get(&key).and_then(|all| all.iter().find(|earlier| earlier.starts_with(&call)))
        {
            return Ok(earlier[call.len()].clone());
        }
        let effects = self.checks.len() + self.jumps.len();
        let result = self.inline(id, captures, args, site, None)?;
        if self.checks.len() + self.jumps.len() == effects {
            call.push(result.clone());
            self.inlined.entry(key).or_default().push(call);
        }
        Ok(result)
    }

    pub(in super::super) fn inline_cells(
        &mut self,
        cells: &[Cell],
        site: Option<&'a Expr>,
        owed: Option<Cell>,
    ) -> Solving<Term> {
        let mut args: Vec<Term> = cells.iter().map(|&cell| self.constant(cell).into()).collect();
        let Some((id, captures)) = self.closure(&args.remove(0)) else {
            unreachable!("only the program's functions are inlined")
        };
        let owed = owed.map(|owed| self.constant(owed));
        let body = &self.engine.walker.world.program.functions[id].body;
        match site {
            Some(site) => self.inline(id, captures, args, site, owed),
            None => self.in_frame(id, captures, args, owed, |this| this.tail(body, owed)),
        }
    }

    /// A function on one value.
    pub(in super::super) fn called(&mut self, function: Cell, argument: Cell) -> Solving<Term> {
        let (function, argument) = (self.constant(function).into(), self.constant(argument).into());
        let id = self.closure(&function).map_or(0, |(id, _)| id);
        self.call(&function, vec![argument], &self.engine.walker.world.program.functions[id].body)
    }

    /// Whether the result of a block equals a value, or passes a test.
    pub(in super::super) fn tested(&mut self, block: Cell, test: &Value) -> Solving<Term> {
        let (block, test) = (self.constant(block).into(), self.literal(test.clone()));
        let site = &self.engine.walker.world.program.functions[self.closure(&block).map_or(0, |(id, _)| id)].body;
        let result = self.call(&block, Vec::new(), site)?;
        if self.kind(&test) == Some(Kind::Function) {
            self.call(&test, vec![result], site)
        } else {
            self.primitive(Operation::Same, site, &[result, test])
        }
    }

    pub(super) fn inline(
        &mut self,
        function: FunctionId,
        captures: Vec<Term>,
        args: Vec<Term>,
        site: &Expr,
        owed: Option<Wire>,
    ) -> Solving<Term> {
        let outer = self.trail.clone();
        self.trail = Some(Rc::new(Caller { function, span: site.span, outer: outer.clone() }));
        let body = &self.engine.walker.world.program.functions[function].body;
        let result = self.in_frame(function, captures, args, owed, |this| this.tail(body, owed));
        self.trail = outer;
        result
    }

    fn in_frame(
        &mut self,
        id: FunctionId,
        captures: Vec<Term>,
        args: Vec<Term>,
        owed: Option<Wire>,
        code: impl FnOnce(&mut Self) -> Solving<Term>,
    ) -> Solving<Term> {
        let function = &self.engine.walker.world.program.functions[id];
        let mut slots: Vec<Option<Term>> = args.into_iter().map(Some).collect();
        slots.resize(function.slots.len(), None);
        function.captures.iter().zip(captures).for_each(|(&slot, value)| slots[slot] = Some(value));
        let outer = std::mem::replace(&mut self.frame, TracedCall { function: id, slots, owed });
        let result = self.landing(Exit::Return, &|_| false, code);
        self.frame = outer;
        result
    }

    /// Returns the value of an expression. With something `owed`, a recursive call in last place is the next round.
    pub(super) fn tail(&mut self, expr: &'a Expr, owed: Option<Wire>) -> Solving<Term> {
        let Some(sum) = owed.filter(|_| self.engine.last_calls(expr, true) > 0) else {
            let value = self.eval(expr)?;
            return self.give(value, owed, expr);
        };
        match (&expr.op, &*expr.args) {
            (Op::Block, [earlier @ .., last]) => {
                earlier.iter().try_for_each(|statement| self.eval(statement).map(drop))?;
                self.tail(last, owed)
            }
            (Op::If, [condition, a, b]) => {
                let condition = self.condition(condition)?;
                self.branch(condition, |this| this.tail(a, owed), |this| this.tail(b, owed))
            }
            (Op::Binary(_), [a, b]) => {
                let is_call_last = self.engine.last_calls(b, true) > 0;
                let more = self.eval(if is_call_last { a } else { b })?;
                let more = self.pack(&more)?;
                // Only numbers may be added in another order than the script's.
                if !is_call_last && self.circuit[more].bounds.kind != Some(Kind::Number) {
                    let called = self.eval(a)?;
                    let value = self.apply(&expr.op, expr, vec![called, more.into()])?;
                    return self.give(value, owed, expr);
                }
                let sum = self.checked(Operation::Reduce(Reducer::Add), &[sum, more], expr.span)?;
                self.tail(if is_call_last { b } else { a }, Some(sum))
            }
            (_, args) => {
                let function = self.engine.named(args.first().unwrap_or(expr)).unwrap_or_default();
                let mut next = args.iter().map(|arg| self.eval(arg)).collect::<Solving<Vec<_>>>()?;
                if next.is_empty() {
                    next.push(self.literal(Value::Function(function as u64)));
                } else if next.len() != 1 + self.engine.walker.world.program.functions[function].parameters {
                    return self.walk(&expr.op, expr, &next);
                }
                next.splice(..0, [self.constant(GOING).into(), sum.into()]);
                let next = self.primitive(Operation::Tuple, expr, &next)?;
                self.jump(Exit::Return, next)
            }
        }
    }

    pub(super) fn give<T>(&mut self, value: Term, owed: Option<Wire>, site: &Expr) -> Solving<T> {
        let Some(owed) = owed else { return self.jump(Exit::Return, value) };
        let total = self.primitive(Operation::Reduce(Reducer::Add), site, &[owed.into(), value])?;
        let tag = self.constant(RETURNED).into();
        let ended = self.primitive(Operation::Tuple, site, &[tag, total])?;
        self.jump(Exit::Return, ended)
    }

    /// One outcome of a job. If its inputs are known, it is solved now and becomes a draw.
    pub(super) fn apart(&mut self, job: Job<'a>, inputs: &[Term], may_reject: bool, site: &Expr) -> Solving<Wire> {
        let (guard, is_source) = (self.guard()?, matches!(job, Job::Source(_)));
        let job = self.engine.jobs.insert_full(job).0 as u32;
        let mut wires = inputs.iter().map(|input| self.pack(input)).collect::<Solving<Wires>>()?;
        let cells: Option<Row> = wires.iter().map(|&wire| self.circuit.cell(wire)).collect();
        let solved = match cells {
            Some(cells)
                if guard == Wire::TRUE
                    || self.choice(|this| this.is_cheap(job, &cells).map(Cell::from))? == Cell::TRUE =>
            {
                Some(self.engine.outcomes(job, &cells).inspect_err(|_| self.blame(is_source, site))?)
            }
            _ => None,
        };
        let wire = match solved.as_ref().and_then(|solved| solved.urn.as_ref()) {
            Some(urn) => self.draw(urn, is_source.then_some(job), site),
            None => {
                wires.insert(0, guard);
                let variety = solved.map_or(Bounds::UNKNOWN.variety, |solved| solved.odds.len() as f64);
                let operation = Operation::Job { job, stamp: self.engine.new_stamp() };
                let wire = self.circuit.push(operation, &wires, Bounds { variety, ..Bounds::UNKNOWN }, true);
                self.circuit.gates[wire.0 as usize].origin = Some(site.span);
                wire
            }
        };
        self.check(wire, site.span)?;
        if may_reject {
            let is_rejected = self.gate(Operation::Is(Cell::REJECTED), &[wire])?;
            let is_kept = self.not(is_rejected)?;
            self.leave_unless(is_kept, Exit::Reject, Cell::REJECTED)?;
        }
        Ok(wire)
    }

    fn blame(&mut self, is_source: bool, site: &Expr) {
        let variety = if is_source { f64::MAX } else { 0.0 };
        self.engine.accuse(Suspect { span: site.span, variety, is_sequence: false, in_loop: None });
    }

    /// The script may never get here, so a job is tried only briefly, and not at all if it may call itself.
    fn is_cheap(&mut self, job: u32, inputs: &Row) -> Solving<bool> {
        let function = inputs.first().and_then(|&function| Some(self.engine.cells.value(function)?.as_closure()?.0));
        let key = (job, inputs.clone());
        if function.is_some_and(|function| self.engine.is_recursive(function))
            || self.engine.learnt.costly.contains(&key)
        {
            return Ok(false);
        }
        let (limit, suspect) = (self.engine.walker.meter.allow(limits::EXACT_WORK / 500), self.engine.suspect.take());
        let solved = self.engine.outcomes(job, inputs);
        self.engine.walker.meter.restore(limit);
        self.engine.suspect = suspect;
        match solved {
            Err(Stop::Failed(failure))
                if failure.cause == Failure::OverBudget && self.engine.walker.meter.spent() < limit =>
            {
                self.engine.foreseen = None;
                Ok(!self.engine.learnt.costly.insert(key))
            }
            solved => solved.map(|solved| solved.is_whole || inputs.is_empty()),
        }
    }
}
