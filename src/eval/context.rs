//! What the walker does for a built-in.

use super::{Inside, Remark, Unwind, Walker};
use crate::chance::chooser::{Chooser, Query, Request};
use crate::chance::source::Source;
use crate::diagnostic::{Diagnostic, Result, Signal, error};
use crate::host::Event;
use crate::ir::tree::Op;
use crate::library::nearness::Simulated;
use crate::library::{self, Builtin, Context, Inquiry, Nature};
use crate::limits;
use crate::syntax::ast::Form;
use crate::value::density::Wanted;
use crate::value::sequence::Sequence;
use crate::value::term::holds_term;
use crate::value::{Object, Value};

impl Walker<'_> {
    /// `None` if `inside` tries to roll.
    pub fn without_chance<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let chooser = std::mem::replace(&mut self.chooser, Chooser::without_choices());
        let result = inside(self);
        self.chooser = chooser;
        match result {
            Err(stop) if stop.is(Signal::Suspended) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Evaluates a function's body `times` times in one frame, with `prepare` before each.
    #[inline(always)]
    fn each_in_frame(
        &mut self,
        function: &Value,
        times: usize,
        prepare: impl Fn(&mut Self, usize),
    ) -> Result<Vec<Value>> {
        self.in_frame(function, |walker, body| {
            let mut results = Vec::with_capacity(times);
            for index in 0..times {
                walker.meter.spend(2)?;
                prepare(walker, index);
                results.push(walker.quick_body(body).map_err(|Unwind| walker.take_error())?);
            }
            Ok(results)
        })
    }
}

impl Context for Walker<'_> {
    fn call(&mut self, function: &Value, argument: Value) -> Result<Value> {
        self.call_with(function, argument)
    }

    fn call_without_chance(&mut self, function: &Value, argument: Value) -> Result<Option<Value>> {
        self.without_chance(|walker| walker.call_with(function, argument))
    }

    fn call_on_each(&mut self, function: &Value, items: Sequence) -> Result<Vec<Value>> {
        let len = limits::check_items(items.len() as u64)?;
        match (function, function.as_closure()) {
            (_, Some((id, _))) if self.runs_plainly(id, 1) => {
                let items = items.items()?;
                self.each_in_frame(function, len, |walker, index| walker.stack[walker.base] = items[index].clone())
            }
            (&Value::Builtin(number), _)
                if let builtin @ Builtin { nature: Nature::Pure, options: [], .. } = library::numbered(number) =>
            {
                builtin.check_count(1)?;
                let mut results = Vec::with_capacity(len);
                for item in items.iter() {
                    self.meter.spend(1)?;
                    let arguments = [item];
                    results.push(builtin.call(self, &arguments).map_err(|error| builtin.explain(error, &arguments).0)?);
                }
                Ok(results)
            }
            _ => items.iter().map(|item| self.call(function, item)).collect(),
        }
    }

    fn repeat(&mut self, function: &Value, times: usize) -> Result<Value> {
        if let Some(&Op::Roll { count, sides }) = function.as_closure().map(|(id, _)| &self.functions[id].body.op) {
            self.meter.spend(times as u64 * (1 + count as u64) / 2)?;
            if let Some(totals) = self.chooser.quick_rolls(times, count, sides) {
                return Value::list(totals);
            }
        }
        let is_plain = function.as_closure().is_some_and(|(id, _)| self.runs_plainly(id, 0));
        match self.chooser.replaying_calls() {
            Some(replay) if !is_plain => replay.answer(|| Request::Repeat(function.clone(), times)),
            _ => Value::list(self.each_in_frame(function, times, |_, _| {})?),
        }
    }

    fn roll(&mut self, source: Source) -> Result<Value> {
        self.chooser.roll(source, &mut self.meter)
    }

    fn quick_choice(&mut self, from: &Value) -> Option<Value> {
        self.chooser.quick_choice(from)
    }

    fn long_run(&mut self, start: &Value, step: &Value) -> Result<Value> {
        (self.world.experiments)(self, Form::Exact, step, Some(start))
    }

    fn ask_again(&mut self, recipe: &Value, inquiry: Inquiry, function: &Value) -> Result<Value> {
        let asked = Value::list(vec![Value::count(inquiry as usize), function.clone()])?;
        (self.world.experiments)(self, Form::Probability, recipe, Some(&asked))
    }

    #[inline(always)]
    fn follows_terms(&self) -> bool {
        self.chooser.follows_terms()
    }

    fn query(&mut self, query: Query) -> Result<Value> {
        let Some(replay) = self.chooser.replaying_calls() else { unreachable!("only a replay has terms") };
        replay.ask(query)
    }

    fn derive(&mut self, subject: &Value, wanted: Wanted) -> Result<Value> {
        if holds_term(subject) || matches!(&wanted, Wanted::Chance(Some(test)) if holds_term(test)) {
            return self.query(Query::Figure(subject.clone(), wanted));
        }
        (self.world.experiments)(self, Form::Exact, subject, Some(&Object::Wanted(Box::new(wanted)).into()))
    }

    fn spend(&mut self, work: u64) -> Result<()> {
        self.meter.spend(work)
    }

    fn emit(&mut self, event: Event) -> Result<()> {
        let event = match event {
            Event::Check(check) if self.inside == Inside::Nothing => {
                self.remarks.push(Remark::Check(check));
                return Ok(());
            }
            _ if !self.world.host.wants_output() => return Ok(()),
            Event::Check(_) => {
                return Err(error("`check` cannot be used inside an experiment")
                    .hint("check the experiment's result, as in `check(P(d6 > 4) == 1/3)`"));
            }
            output => output,
        };
        if self.inside == Inside::Exact {
            return Err(error("nothing can be printed or shown while the exact odds are worked out").hint(
                "every way is followed at once, so there is no one run to print; to watch some, use `trials 5 { … }`",
            ));
        }
        match &mut self.held_output {
            Some(held) => held.push(event),
            None => self.world.host.emit(event)?,
        }
        Ok(())
    }

    fn warn(&mut self, warning: Diagnostic) -> Result<()> {
        if !self.remarks.iter().any(|known| matches!(known, Remark::Warning(known) if known.message == warning.message))
        {
            self.remarks.push(Remark::Warning(warning));
        }
        Ok(())
    }

    fn input(&mut self, prompt: &str) -> Result<String> {
        if self.inside != Inside::Nothing {
            return Err(error("`input` cannot be used inside an experiment")
                .hint("ask once before it, and keep the answer with `let`"));
        }
        self.world.host.input(prompt)
    }

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>> {
        let bytes = self.world.host.read_file(path)?;
        self.meter.spend(10_000 + bytes.len() as u64).map(|()| bytes)
    }

    fn simulations(&self) -> &[Simulated] {
        if self.inside == Inside::Nothing { &self.simulations } else { &[] }
    }

    fn script_arguments(&self) -> Result<Value> {
        Value::list(self.world.settings.arguments.iter().map(Value::text).collect::<Result<_>>()?)
    }
}
