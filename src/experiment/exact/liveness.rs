//! Runs backwards over a function's steps, to a fixed point, and marks each with what is still needed after it.
//!
//! A variable that a loop reads only to update itself is dead, and its updates are skipped: an unused counter would
//! otherwise give a finite game endlessly many states.

use super::for_loops::ignores_order;
use super::lower::{Lowered, is_loop, literal, lower};
use super::need::{Need, Reading, Summary};
use super::order::substituted;
use super::steps::{Action, Loop, Step};
use crate::diagnostic::Result;
use crate::eval::{Binding, Walker};
use crate::ir::tree::{Expr, FunctionId, Op, Program, Slot, Variable};
use crate::meter::Meter;
use crate::syntax::ast::Operator;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Calls nested deeper than this are not looked into.
const MOST_NESTED_CALLS: usize = 40;

/// For each slot.
pub type Needs = Vec<Need>;

/// A function's steps, marked for one reading of its result.
pub struct Plan {
    pub steps: Vec<Step>,
    pub slots: usize,
    pub dead_at_entry: Vec<Slot>,
}

#[derive(Default)]
pub struct Plans {
    marked: FxHashMap<(FunctionId, Reading), Rc<Plan>>,
    lowered: FxHashMap<FunctionId, Rc<Lowered>>,
    /// What each function needs at its entry, for each need of its result.
    at_entry: FxHashMap<FunctionId, Vec<(Need, Rc<Needs>)>>,
}

impl Plans {
    pub fn get(&mut self, walker: &mut Walker, function: FunctionId, reading: &Reading) -> Result<Rc<Plan>> {
        let key = (function, reading.clone());
        if let Some(plan) = self.marked.get(&key) {
            return Ok(plan.clone());
        }
        let (program, globals) = (walker.world.program, &walker.globals[..]);
        let mut analysis = Analysis { program, globals, meter: &mut walker.meter, plans: self, open: Vec::new() };
        let result = reading.convert(|value| Some(Rc::new(literal(value.clone(), Default::default()))));
        let (steps, needs) = analysis.mark(function, result, true)?;
        let plan = Rc::new(Plan { steps, slots: needs.len(), dead_at_entry: dead(&needs) });
        self.marked.insert(key, plan.clone());
        Ok(plan)
    }
}

pub struct Analysis<'p, 'a> {
    pub program: &'p Program,
    pub globals: &'p [Binding],
    meter: &'p mut Meter<'a>,
    plans: &'p mut Plans,
    /// The functions being analysed.
    open: Vec<FunctionId>,
}

/// Where the steps being marked stand.
#[derive(Clone, Copy)]
struct Setting<'s> {
    function: FunctionId,
    lowered: &'s Lowered,
    /// False when the walker will run the function, and so every statement in it.
    may_skip: bool,
    result: &'s Need,
    after_break: &'s Needs,
    after_continue: &'s Needs,
}

fn dead(needs: &Needs) -> Vec<Slot> {
    (0..needs.len()).filter(|&slot| needs[slot] == Need::Dead).collect()
}

fn include(needs: &mut Needs, more: &Needs) {
    needs.iter_mut().zip(more).for_each(|(need, more)| need.include(more));
}

/// Before a slot changes, no view can speak of its new value, except by the expression that gives it.
fn forget(needs: &mut Needs, slot: Slot, value: Option<&Expr>) {
    let replacement =
        |read: Slot| if read == slot { value.cloned() } else { Some(Variable::local(read).read(Default::default())) };
    for need in needs.iter_mut().filter(|need| matches!(need, Need::Views(_))) {
        *need = need.convert(|probe| substituted(probe, &replacement));
    }
}

/// The need of the value that a step gives a slot, which is dead until then.
fn overwrite(needs: &mut Needs, slot: Slot, value: Option<&Expr>) -> Need {
    let own = std::mem::take(&mut needs[slot])
        .convert(|probe| probe.slots_read().all(|read| read != slot).then(|| probe.clone()));
    forget(needs, slot, value);
    own
}

impl Analysis<'_, '_> {
    fn mark(&mut self, function: FunctionId, result: Need, may_skip: bool) -> Result<(Vec<Step>, Needs)> {
        let program = self.program;
        let lowered = self
            .plans
            .lowered
            .entry(function)
            .or_insert_with(|| Rc::new(lower(program, &program.functions[function])))
            .clone();
        let (mut steps, nothing) = (lowered.steps.clone(), vec![Need::Dead; lowered.slots]);
        let setting = Setting {
            function,
            lowered: &lowered,
            may_skip,
            result: &result,
            after_break: &nothing,
            after_continue: &nothing,
        };
        self.open.push(function);
        let needs = self.block(&mut steps, nothing.clone(), setting);
        self.open.pop();
        Ok((steps, needs?))
    }

    /// `None` for a function that calls itself, or when the budget is spent: the caller then needs everything.
    pub(super) fn needs_at_entry(&mut self, function: FunctionId, result: Need) -> Option<Rc<Needs>> {
        if let Some((_, known)) =
            self.plans.at_entry.get(&function).into_iter().flatten().find(|(need, _)| *need == result)
        {
            return Some(known.clone());
        } else if self.open.contains(&function) || self.open.len() > MOST_NESTED_CALLS {
            return None;
        }
        let needs = Rc::new(self.mark(function, result.clone(), false).ok()?.1);
        self.plans.at_entry.entry(function).or_default().push((result, needs.clone()));
        Some(needs)
    }

    /// Takes the needs after the steps, and gives those before them.
    fn block(&mut self, steps: &mut [Step], mut needs: Needs, setting: Setting) -> Result<Needs> {
        for Step { action, marks } in steps.iter_mut().rev() {
            self.meter.spend(20 + 4 * needs.len() as u64)?;
            (marks.dead, marks.is_skipped) = (dead(&needs), false);
            match action {
                Action::Run(expr) if self.is_idle(expr, &needs, setting) => marks.is_skipped = true,
                Action::Run(expr) => marks.need = self.statement(expr, &mut needs, setting),
                Action::Roll { target, roll } if needs[*target] == Need::Dead && self.can_skip(roll, setting) => {
                    marks.is_skipped = true
                }
                Action::Roll { target, roll } => {
                    marks.need = overwrite(&mut needs, *target, None);
                    self.read(roll, &marks.need, &mut needs);
                }
                Action::If { condition, then, otherwise } => {
                    let before_otherwise = self.block(otherwise, needs.clone(), setting)?;
                    needs = self.block(then, needs, setting)?;
                    include(&mut needs, &before_otherwise);
                    let is_empty = then.iter().chain(&*otherwise).all(|step| step.marks.is_skipped);
                    marks.is_skipped = is_empty && self.can_skip(condition, setting);
                    if !marks.is_skipped {
                        self.read(condition, &Need::Whole, &mut needs);
                    }
                }
                Action::Loop(a_loop) => needs = self.fixed_point(a_loop, &needs, setting)?,
                Action::Break => needs = setting.after_break.clone(),
                Action::Continue => needs = setting.after_continue.clone(),
                Action::Return(value) => {
                    needs.fill(Need::Dead);
                    marks.need = setting.result.clone();
                    if marks.need == Need::Dead && self.can_skip(value, setting) {
                        *value = Expr::none(value.span);
                    }
                    self.read(value, setting.result, &mut needs);
                }
            }
        }
        Ok(needs)
    }

    fn fixed_point(&mut self, a_loop: &mut Loop, after: &Needs, setting: Setting) -> Result<Needs> {
        let mut at_start = vec![Need::Dead; after.len()];
        loop {
            let setting = Setting { after_break: after, ..setting };
            let before_tail = self.block(&mut a_loop.tail, at_start.clone(), setting)?;
            let before_body =
                self.block(&mut a_loop.body, before_tail.clone(), Setting { after_continue: &before_tail, ..setting })?;
            let so_far = at_start.clone();
            include(&mut at_start, &before_body);
            if at_start == so_far {
                a_loop.dead_at_start = dead(&at_start);
                return Ok(at_start);
            }
        }
    }

    /// Code whose result is dead still runs, so that its errors show, unless it would keep a loop's variable alive.
    fn can_skip(&self, expr: &Expr, setting: Setting) -> bool {
        setting.may_skip
            && expr.slots_read().any(|slot| setting.lowered.is_carried[slot])
            && !self.program.effects(expr).rejects
    }

    fn is_idle(&self, statement: &Expr, needs: &Needs, setting: Setting) -> bool {
        let is_local_to_it = |slot| is_loop(statement) && self.is_declared_in(slot, statement, setting);
        // Skipping a `while` could hide that it never ends.
        statement.slots_written().next().is_some()
            && statement.nodes().all(|node| !matches!(node.op, Op::While | Op::Until))
            && statement.slots_written().all(|slot| needs[slot] == Need::Dead || is_local_to_it(slot))
            && self.can_skip(statement, setting)
    }

    fn is_declared_in(&self, slot: Slot, code: &Expr, setting: Setting) -> bool {
        self.program.functions[setting.function]
            .slots
            .get(slot)
            .is_some_and(|declaration| code.span.contains(declaration.span))
    }

    /// Gives the need of the value that the statement stores.
    fn statement(&mut self, expr: &Expr, needs: &mut Needs, setting: Setting) -> Need {
        match (&expr.op, &*expr.args) {
            (&Op::Set(Variable::Local(slot)), [value]) => {
                let is_stable = !setting.lowered.is_carried[slot as Slot] && self.can_probe(value);
                let need = overwrite(needs, slot as Slot, is_stable.then_some(value));
                self.read(value, &need, needs);
                need
            }
            (&Op::Update(Variable::Local(slot), Operator::Add), [more]) => {
                let need = overwrite(needs, slot as Slot, None);
                needs[slot as Slot] = need.of_first_part();
                self.read(more, &need.of_part(), needs);
                need
            }
            (Op::Unpack(_), [value]) => {
                expr.slots_written().for_each(|slot| _ = overwrite(needs, slot, None));
                self.read(value, &Need::Whole, needs);
                Need::Whole
            }
            // Anything else, such as a whole loop, is taken to read everything that it changes.
            _ => {
                if matches!(expr.op, Op::For(_))
                    && ignores_order(self.program, &self.program.functions[setting.function], expr)
                {
                    self.read(&expr.args[0], &Need::of([Summary::Multiset]), needs);
                    self.read(&expr.args[1], &Need::Dead, needs);
                } else {
                    self.read(expr, &Need::Dead, needs);
                }
                for slot in expr.slots_written() {
                    forget(needs, slot, None);
                    needs[slot] = if is_loop(expr) && self.is_declared_in(slot, expr, setting) {
                        Need::Dead
                    } else {
                        Need::Whole
                    };
                }
                Need::Whole
            }
        }
    }
}
