//! Calls. Most are inlined, so that their lists stay lists of wires. The rest become subproblems, which are solved
//! apart and remembered: a function that calls itself, and one that has already been seen to give a single value.

use super::control::Landing;
use super::lists::List;
use super::recursion::Owed;
use super::{Term, TracedCall, Tracer};
use crate::diagnostic::Failure;
use crate::experiment::exact::blame::{Growth, Suspect};
use crate::experiment::exact::cells::{Cell, Row};
use crate::experiment::exact::code::Lowered;
use crate::experiment::exact::gates::{Bounds, Caller, Operation, Wire, Wires};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::subproblem::{Carried, Identity, Subproblem};
use crate::experiment::exact::{Solving, Stage, Stop, Strategy};
use crate::ir::tree::{Expr, FunctionId};
use crate::library::{self, Nature};
use crate::limits;
use crate::value::{Kind, Value};
use std::rc::Rc;

/// Inlining deeper than this could overflow a small stack.
const MOST_INLINED: usize = if cfg!(target_arch = "wasm32") { 64 } else { 120 };

/// How one call is traced.
enum Treatment {
    Inline,
    /// Inlined although it is recursive, once for each set of arguments.
    Unfold,
    /// As a subproblem.
    Apart,
    /// It parts the way down from the way up: see `inner_calls`.
    InnerCall,
    /// Only its last try is traced, and in that try the same call starts afresh: see `retries`.
    LastTry,
    Retry,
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
        let (functions, known) = (&self.engine.walker.world.program.functions, self.closure(function));
        let whole_call = |args| [vec![function.clone()], args].concat();
        if let Some((id, captures)) = known.clone().filter(|(id, _)| functions[*id].parameters == args.len()) {
            match self.treatment(id, &captures, &args, site)? {
                Treatment::Inline => {
                    return self.inline(id, captures, args, site, None).inspect(|it| self.note_result(id, it));
                }
                Treatment::Unfold => return self.unfolded(id, captures, args, site),
                Treatment::InnerCall => return self.inner_call(&whole_call(args), site),
                Treatment::LastTry => return self.last_call(id, args, site),
                Treatment::Retry => return self.jump(Landing::Retry, Wire::TRUE.into()),
                Treatment::Apart => {}
            }
        }
        let may_reject = self.has_effects(function);
        let subproblem = Subproblem::Call { site: Identity(site), takes_views: known.is_some() };
        let result = self.apart(subproblem, &whole_call(args), may_reject, site)?;
        known.map_or(Ok(result.into()), |(id, _)| self.received(Carried::Result(id), result))
    }

    fn treatment(&mut self, id: FunctionId, captures: &[Term], args: &[Term], site: &Expr) -> Solving<Treatment> {
        let (function, rolls) =
            (self.engine.function(id), self.engine.walker.world.program.functions[id].effects.rolls);
        let callers = std::iter::successors(self.trail.as_ref(), |caller| caller.outer.as_ref()).count();
        let is_constant = args.iter().chain(captures).all(|arg| self.value(arg).is_some());
        let is_wire = |arg: &Term| {
            matches!(arg, Term::Wire(_)) && !self.cell(arg).is_some_and(|cell| self.engine.cells.has_residual(cell))
        };
        let has_only_wires = args.iter().chain(captures).all(is_wire);
        let is_laid_out = |list: &List| list.items.iter().all(|item| self.circuit.cell(item.times).is_some());
        let has_a_list = args.iter().any(|arg| matches!(arg, Term::List(list) if is_laid_out(list)));
        let is_same_try = self.frame.function == id
            && self.tries.call.as_ref().is_some_and(|(tried, first)| *tried == id && first == args)
            && self.engine.code.calls().is_recursive_call(site);
        let apart_if = |holds| if holds { Treatment::Apart } else { Treatment::Inline };
        Ok(match rolls {
            true if callers >= MOST_INLINED && self.may_unroll(id, &function) => {
                return Err(self.engine.refinements.want(Refinement::Deep(id)));
            }
            _ if callers >= MOST_INLINED => Treatment::Apart,
            false if has_a_list && function.is_recursive && self.may_unfold(&function) => Treatment::Unfold,
            false => apart_if(function.is_recursive || is_constant),
            true if self.is_inner_call(id, site) => Treatment::InnerCall,
            true if is_same_try => Treatment::Retry,
            true if is_constant && captures.is_empty() && function.may_retry && self.takes_last_try() => {
                Treatment::LastTry
            }
            true if function.is_recursive => {
                args.iter().for_each(|arg| self.notice_sequence(arg));
                apart_if(!self.may_unroll(id, &function))
            }
            true => apart_if(
                has_only_wires && self.choice(|this| Ok(this.engine.hints.scalar.contains(&id).into()))? == Cell::TRUE,
            ),
        })
    }

    /// A function that works out a single value is best solved once, for all its later calls.
    fn note_result(&mut self, id: FunctionId, result: &Term) {
        if let Some(operation) = self.wire(result).map(|wire| self.circuit[wire].operation)
            && !matches!(operation, Operation::Constant(_) | Operation::Lookup(_) | Operation::Draw { .. })
        {
            self.engine.hints.scalar.insert(id);
        }
    }

    /// Whether a function that calls itself, and does not roll, may be inlined. At just one place, that takes a step a
    /// call.
    fn may_unfold(&mut self, function: &Lowered) -> bool {
        function.is_flat && (function.recursive_calls == 1 || self.engine.takes(Strategy::Itemwise))
    }

    /// The same for one that rolls. Its arguments may bound it, as the number of players bounds a deal.
    fn may_unroll(&self, id: FunctionId, function: &Lowered) -> bool {
        self.engine.plan.has(Strategy::Itemwise)
            && function.is_recursive
            && !self.engine.refinements.has(Refinement::Deep(id))
    }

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

    /// The function of a call, and what it copied.
    pub(super) fn callee(&mut self, function: Cell) -> (FunctionId, Vec<Term>) {
        let function = self.constant(function).into();
        self.closure(&function).expect("only the program's functions are inlined")
    }

    /// A call, as its function and its arguments. An experiment's block has no site.
    pub(in super::super) fn inline_cells(&mut self, call: &[Cell], site: Option<&'a Expr>) -> Solving<Term> {
        let (id, captures) = self.callee(call[0]);
        let args = call[1..].iter().map(|&cell| self.constant(cell).into()).collect();
        match site {
            Some(site) => self.inline(id, captures, args, site, None),
            None => self.in_frame(id, captures, args, None),
        }
    }

    /// A function on one value.
    pub(in super::super) fn called(&mut self, function: Cell, argument: Cell) -> Solving<Term> {
        let (function, argument) = (self.constant(function).into(), self.constant(argument).into());
        let id = self.closure(&function).map_or(0, |(id, _)| id);
        self.call(&function, vec![argument], &self.engine.walker.world.program.functions[id].body)
    }

    /// The result of a block after some stages.
    pub(in super::super) fn through(&mut self, block: Cell, stages: &[Stage]) -> Solving<Term> {
        let site = &self.engine.walker.world.program.functions[self.callee(block).0].body;
        stages.iter().try_fold(self.inline_cells(&[block], None)?, |result, stage| {
            let (Stage::Map(function) | Stage::Filter(function)) = stage;
            let function = self.literal(function.clone());
            if self.kind(&function) != Some(Kind::Function) {
                return self.primitive(Operation::Same, site, &[result, function]);
            }
            let answer = self.call(&function, vec![result.clone()], site)?;
            let Stage::Filter(_) = stage else { return Ok(answer) };
            let stays = self.primitive(Operation::Verdict, site, &[answer]).and_then(|stays| self.pack(&stays))?;
            self.leave_unless(stays, Landing::Reject, Cell::REJECTED).map(|()| result)
        })
    }

    pub(super) fn inline(
        &mut self,
        function: FunctionId,
        captures: Vec<Term>,
        args: Vec<Term>,
        site: &Expr,
        owed: Option<Owed>,
    ) -> Solving<Term> {
        let outer = self.trail.clone();
        self.trail = Some(Rc::new(Caller { function, span: site.span, outer: outer.clone() }));
        let result = self.in_frame(function, captures, args, owed);
        self.trail = outer;
        result
    }

    fn in_frame(&mut self, id: FunctionId, captures: Vec<Term>, args: Vec<Term>, owed: Option<Owed>) -> Solving<Term> {
        let function = &self.engine.walker.world.program.functions[id];
        let mut slots: Vec<Option<Term>> = args.into_iter().map(Some).collect();
        slots.resize(function.slots.len(), None);
        function.captures.iter().zip(captures).for_each(|(&slot, value)| slots[slot] = Some(value));
        let outer = std::mem::replace(&mut self.frame, TracedCall { function: id, slots, owed: owed.clone() });
        let lowered = self.engine.function(id);
        let result = self.landing(Landing::Return, &|_| false, |this| this.in_last_place(&lowered.body, owed.as_ref()));
        self.frame = outer;
        result
    }

    /// One outcome of a subproblem. If its inputs are known, it is solved now and becomes a draw.
    pub(super) fn apart(
        &mut self,
        subproblem: Subproblem<'a>,
        inputs: &[Term],
        may_reject: bool,
        site: &Expr,
    ) -> Solving<Wire> {
        let (guard, is_source) = (self.guard()?, matches!(subproblem, Subproblem::Source(_)));
        let subproblem = self.engine.subproblems.insert_full(subproblem).0 as u32;
        let mut wires = inputs.iter().map(|input| self.pack(input)).collect::<Solving<Wires>>()?;
        let cells: Option<Row> = wires.iter().map(|&wire| self.circuit.cell(wire)).collect();
        let solved = match cells {
            Some(cells)
                if guard == Wire::TRUE
                    || self.choice(|this| this.is_cheap(subproblem, &cells).map(Cell::from))? == Cell::TRUE =>
            {
                Some(self.engine.outcomes(subproblem, &cells).inspect_err(|_| self.blame(is_source, site))?)
            }
            _ => None,
        };
        let wire = match solved.as_ref().and_then(|solved| solved.urn.as_ref()) {
            Some(urn) => self.draw(urn, is_source.then_some(subproblem), site),
            None => {
                wires.insert(0, guard);
                let variety = solved.map_or(Bounds::UNKNOWN.variety, |solved| solved.odds.len() as f64);
                let operation = Operation::Subproblem { subproblem, stamp: self.engine.cells.new_stamp() };
                let wire = self.circuit.push(operation, &wires, Bounds { variety, ..Bounds::UNKNOWN }, true);
                self.circuit.gates[wire.0 as usize].origin = Some(site.span);
                wire
            }
        };
        self.check(wire, site.span)?;
        if may_reject {
            let is_rejected = self.gate(Operation::Is(Cell::REJECTED), &[wire])?;
            let is_kept = self.not(is_rejected)?;
            self.leave_unless(is_kept, Landing::Reject, Cell::REJECTED)?;
        }
        Ok(wire)
    }

    fn blame(&mut self, is_source: bool, site: &Expr) {
        let variety = if is_source { f64::MAX } else { 0.0 };
        self.engine.accuse(Suspect { span: site.span, variety, growth: Growth::Values, in_loop: None });
    }

    /// The script may never get here, so a subproblem is tried only briefly, and not at all if it may call itself.
    fn is_cheap(&mut self, subproblem: u32, inputs: &Row) -> Solving<bool> {
        let function = inputs.first().and_then(|&function| Some(self.engine.cells.value(function)?.as_closure()?.0));
        let key = (subproblem, inputs.clone());
        if function.is_some_and(|function| self.engine.function(function).is_recursive)
            || self.engine.hints.costly.contains(&key)
        {
            return Ok(false);
        }
        let (limit, suspect) =
            (self.engine.walker.meter.allow(limits::EXACT_WORK / 500)?, self.engine.turn.suspect.take());
        let solved = self.engine.outcomes(subproblem, inputs);
        self.engine.walker.meter.restore(limit);
        self.engine.turn.suspect = suspect;
        match solved {
            Err(Stop::Failed(failure))
                if failure.cause == Failure::OverBudget && self.engine.walker.meter.spent() < limit =>
            {
                self.engine.turn.foreseen = None;
                Ok(!self.engine.hints.costly.insert(key))
            }
            solved => solved.map(|solved| solved.is_whole || inputs.is_empty()),
        }
    }
}
