//! An experiment as it was when its distribution was made: followed in every way, or rolled for a second opinion.

use super::Engine;
use super::cells::Cell;
use super::region::Region;
use super::runs::Run;
use crate::diagnostic::{Result, Signal, error, signal};
use crate::eval::{Binding, Leaving, Memo, Walker};
use crate::experiment::exact::{Query, Question, Stage};
use crate::experiment::{audit, recipe};
use crate::library::{self, terms};
use crate::syntax::ast::Comparison;
use crate::value::density::Wanted;
use crate::value::format::described;
use crate::value::{Kind, Value};
use std::cell::RefCell;

struct Subject {
    block: Value,
    stages: Vec<Stage>,
    /// Its own globals, and what was remembered under them.
    setting: Option<RefCell<(Vec<Binding>, Memo)>>,
}

impl Subject {
    fn of(walker: &Walker, subject: &Value) -> Result<Subject> {
        let Some(density) = subject.as_density() else { unreachable!("only a function has a formula") };
        let mut memo = Memo::default();
        memo.is_held = true;
        Ok(match recipe::unpacked(walker, &density.recipe)? {
            Some((block, stages, globals)) => Subject { block, stages, setting: Some(RefCell::new((globals, memo))) },
            None => Subject { block: density.block.clone(), stages: Vec::new(), setting: None },
        })
    }

    /// Goes from the globals as they are now to its own, or back.
    fn swap(&self, walker: &mut Walker) {
        if let Some((globals, memo)) = self.setting.as_ref().map(RefCell::borrow_mut).as_deref_mut() {
            std::mem::swap(&mut walker.globals, globals);
            std::mem::swap(&mut walker.solved, memo);
        }
    }

    fn staged(&self, walker: &mut Walker, outcome: &Value) -> Result<Value> {
        self.stages.iter().try_fold(outcome.clone(), |outcome, stage| match stage {
            Stage::Map(function) if function.kind() == Kind::Function => walker.call_with(function, outcome),
            Stage::Map(value) => passes(walker, &outcome, Some(value)).map(Value::from),
            Stage::Filter(test) if passes(walker, &outcome, Some(test))? => Ok(outcome),
            Stage::Filter(_) => Err(signal(Signal::Rejected)),
        })
    }
}

fn passes(walker: &mut Walker, outcome: &Value, test: Option<&Value>) -> Result<bool> {
    match test {
        Some(test) if test.kind() == Kind::Function => library::verdict(&walker.call_with(test, outcome.clone())?),
        Some(value) if value.kind() == Kind::List && outcome.kind() == Kind::Number => {
            Err(error("the outcomes are numbers, so none of them is a list").hint("write `prob(d, x => 1 < x < 2)`"))
        }
        Some(value) => terms::holds(walker, Comparison::Equal, outcome, value),
        None => outcome.as_bool().ok_or_else(|| {
            error(format!("a probability is of something true or false, but one outcome is {}", described(outcome)))
                .hint("ask a question, as in `P(uniform(0, 1) < 0.3)`, or give a test, as in `prob(d, x => x < 0.3)`")
        }),
    }
}

impl<'a> Engine<'_, 'a> {
    /// How an experiment ends, or for a chance whether that passes its test, which reads the globals as they are now.
    pub fn endings(&mut self, subject: &Value, wanted: Option<&Wanted>, context: Region) -> Result<Vec<Run>> {
        let subject = Subject::of(self.walker, subject)?;
        let calls = subject.setting.is_some().then(|| std::mem::take(&mut self.pass.calls));
        subject.swap(self.walker);
        let runs = self.called(&(subject.block.clone(), Vec::new()), &Cell::within(context));
        let runs = runs.and_then(|runs| self.changed(runs, &|walker, outcome| subject.staged(walker, outcome)));
        subject.swap(self.walker);
        calls.into_iter().for_each(|calls| self.pass.calls = calls);
        let Some(Wanted::Chance(test)) = wanted else { return runs };
        if test
            .iter()
            .filter_map(Value::as_closure)
            .any(|(id, _)| self.walker.world.program.functions[id].effects.rolls)
        {
            return Err(
                error("a function on a distribution's outcomes cannot roll").hint("make a new experiment instead")
            );
        }
        self.changed(runs?, &|walker, outcome| passes(walker, outcome, test.as_ref()).map(Value::from))
    }

    fn changed(
        &mut self,
        mut runs: Vec<Run>,
        change: &dyn Fn(&mut Walker<'a>, &Value) -> Result<Value>,
    ) -> Result<Vec<Run>> {
        runs.iter_mut().for_each(|run| run.state.slots = vec![std::mem::take(&mut run.state.value)]);
        self.each(runs, &|walker, slots| Ok((Leaving::Onwards, change(walker, &std::mem::take(&mut slots[0]))?)))
    }

    /// A run that has not been explored could pay any number that the code holds.
    pub fn largest_constant(&mut self, subject: &Value) -> Result<f64> {
        let subject = Subject::of(self.walker, subject)?;
        subject.swap(self.walker);
        let [largest, _] =
            Query { block: &subject.block, stages: &subject.stages, question: Question::Mean }.constants(self.walker);
        subject.swap(self.walker);
        Ok(largest.max(1.0))
    }

    /// Fails if a brief simulation gives too much evidence against a result.
    pub fn audit(
        &mut self,
        subject: &Value,
        wanted: Option<&Wanted>,
        evidence: &dyn Fn(&audit::Sample) -> f64,
    ) -> Result<()> {
        let (subject, work) = (Subject::of(self.walker, subject)?, self.walker.meter.spent() - self.start);
        let trial = |walker: &mut Walker<'a>| {
            subject.swap(walker);
            let outcome =
                walker.in_frame(&subject.block, Walker::body).and_then(|outcome| subject.staged(walker, &outcome));
            subject.swap(walker);
            let Some(Wanted::Chance(test)) = wanted else { return outcome };
            passes(walker, &outcome?, test.as_ref()).map(Value::from)
        };
        if audit::is_due(self.walker, &subject.block) && audit::contradicts(self.walker, work, &trial, evidence)? {
            return Err(audit::own_fault());
        }
        Ok(())
    }
}
