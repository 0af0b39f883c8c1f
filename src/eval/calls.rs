//! Calls: frames on one value stack, the limits on their depth, and the trail that an error leaves.

use super::expressions::Values;
use super::{Binding, Flow, Remark, Unwind, Walker, stack_address};
use crate::chance::chooser::Request;
use crate::diagnostic::{Diagnostic, Failure, Result, Span, clipped, error, grouped};
use crate::ir::tree::{Expr, Function, FunctionId, Op, Recursion};
use crate::library::{self, Builtin, Fold, Takes};
use crate::limits;
use crate::resolve::misuse::wrong_count;
use crate::value::format::described;
use crate::value::{Kind, Value};

/// A report shows this many of the innermost calls.
const MOST_CALLS_SHOWN: usize = 8;

impl<'a> Walker<'a> {
    #[inline(never)]
    pub(super) fn call_node(&mut self, expr: &Expr) -> Flow<Value> {
        let Some((callee, arguments)) = expr.args.split_first() else { unreachable!("a call has a function") };
        let function = self.operand(callee)?;
        let start = self.stack.len();
        for argument in arguments {
            match self.operand(argument) {
                Ok(value) => self.stack.push(value),
                Err(Unwind) => {
                    self.stack.truncate(start);
                    return Err(Unwind);
                }
            }
        }
        self.release(expr);
        let result = self.call_from(start, &function).map_err(|Unwind| self.failed_call(&function, expr));
        if !self.remarks.is_empty() {
            self.place_remarks(expr)?;
        }
        result
    }

    #[cold]
    fn failed_call(&mut self, function: &Value, expr: &Expr) -> Unwind {
        let mut error = self.take_error();
        let name = || clipped(self.world.sources.slice(expr.args.first().unwrap_or(expr).span), 40);
        if function.kind() != Kind::Function && library::find(&name()).is_some() {
            error = error.hint(format!("your own `{}` hides the built-in function: give yours another name", name()));
        }
        let error = self.passing_through(error, function, expr.span);
        self.fail(error, expr.span)
    }

    /// Adds a call to the trail of an error that comes out of it.
    pub fn passing_through(&self, mut error: Diagnostic, function: &Value, span: Span) -> Diagnostic {
        if let Some((id, _)) = function.as_closure()
            && error.span.is_some()
            && (error.is_mistake() || error.cause == Failure::Stopped)
        {
            match error.calls.iter().position(|(_, place, _)| *place == span) {
                Some(known) => error.calls[known].2 += 1,
                None if error.calls.len() < MOST_CALLS_SHOWN => {
                    error.calls.push((self.functions[id].name.clone(), span, 1))
                }
                None => {}
            }
        }
        error
    }

    #[inline(never)]
    pub(super) fn die(&mut self, die: FunctionId, expr: &Expr) -> Flow<Value> {
        let function = Value::Function(die as u64);
        self.call_from(self.stack.len(), &function).map_err(|Unwind| self.failed_call(&function, expr))
    }

    pub fn call_with(&mut self, function: &Value, argument: Value) -> Result<Value> {
        self.stack.push(argument);
        self.call_from(self.stack.len() - 1, function).map_err(|Unwind| self.take_error())
    }

    /// Calls a function with the arguments on the stack from `start`, and takes them off.
    #[inline(always)]
    fn call_from(&mut self, start: usize, function: &Value) -> Flow<Value> {
        match function.as_closure() {
            Some((id, captures)) if self.runs_plainly(id, self.stack.len() - start) => {
                let function = &self.functions[id];
                let outer_base = self.enter(start, function, captures);
                let result = match self.check_depth() {
                    Ok(()) => self.quick_body(&function.body),
                    Err(failure) => self.raise(Err(failure)),
                };
                self.leave(outer_base);
                result
            }
            _ => {
                let result = self.unusual_call(start, function);
                self.raise(result)
            }
        }
    }

    /// Whether a call is just a matter of running the function's body.
    #[inline(always)]
    pub(super) fn runs_plainly(&mut self, id: FunctionId, arguments: usize) -> bool {
        let function = &self.functions[id];
        function.parameters == arguments
            && function.recursion != Recursion::Remembered
            && !(self.chooser.replaying_calls().is_some()
                && (function.effects.rolls || function.recursion != Recursion::None))
    }

    /// The function that a node names as a `fn` or a `die`, or makes.
    pub fn named(&self, node: &Expr) -> Option<FunctionId> {
        let Op::Global(global) = node.op else { return node.function() };
        match &self.globals[global] {
            Binding::Die(die) => Some(*die),
            Binding::Value(value) => value.as_closure().map(|(function, _)| function),
            Binding::Unset => None,
        }
    }

    pub fn is_die(&self, node: &Expr) -> bool {
        matches!(node.op, Op::Global(global) if matches!(self.globals[global], Binding::Die(_)))
    }

    #[inline(never)]
    fn unusual_call(&mut self, start: usize, function: &Value) -> Result<Value> {
        let arguments: Values = self.stack.drain(start..).collect();
        if let Value::Builtin(number) = *function {
            return self.call_builtin(library::numbered(number), arguments);
        }
        if let Some(result) = self.symbolic_call(function, &arguments) {
            return result;
        }
        let Some((id, _)) = function.as_closure() else {
            return Err(error(format!("only a function can be called, and this is {}", described(function))));
        };
        let (Function { name, parameters, effects, .. }, given) = (&self.functions[id], arguments.len());
        match self.chooser.replaying_calls() {
            _ if *parameters == given && !effects.rolls => self.remembered_call(function, arguments),
            Some(replay) if *parameters == given => {
                replay.answer(|| Request::Call(function.clone(), arguments.into_vec()))
            }
            _ if name.is_empty() => {
                let hint = (given == 1).then_some("to take a pair apart, write `pair => pair[1] + pair[2]`");
                Err(wrong_count("this function", *parameters, given).maybe_hint(hint.filter(|_| *parameters > 1)))
            }
            _ => Err(wrong_count(&format!("`{name}`"), *parameters, given)),
        }
    }

    /// Calls a built-in that was passed as a value, and so has no options.
    fn call_builtin(&mut self, builtin: &Builtin, mut arguments: Values) -> Result<Value> {
        builtin.check_count(arguments.len())?;
        arguments.extend(builtin.options.iter().map(|_| Value::None));
        self.meter.spend(2)?;
        builtin.call(self, &arguments).map_err(|error| builtin.explain(error, &arguments).0)
    }

    /// Sets up a frame for a function of the program, in which `inside` may evaluate its body any number of times.
    #[inline(always)]
    pub fn in_frame<T>(
        &mut self,
        function: &Value,
        inside: impl FnOnce(&mut Self, &'a Expr) -> Result<T>,
    ) -> Result<T> {
        let Some((id, captures)) = function.as_closure() else { unreachable!("a block is a function of the program") };
        let function = &self.functions[id];
        let outer_base = self.enter(self.stack.len(), function, captures);
        let result = self.check_depth().and_then(|()| inside(self, &function.body));
        self.leave(outer_base);
        result
    }

    /// Makes a frame of the arguments from `start` on. Gives the base to go back to.
    #[inline(always)]
    fn enter(&mut self, start: usize, function: &Function, captures: &[Value]) -> usize {
        while self.stack.len() < start + function.slots.len() {
            self.stack.push(Value::None);
        }
        for (slot, value) in function.captures.iter().zip(captures) {
            self.stack[start + slot] = value.clone();
        }
        self.depth += 1;
        std::mem::replace(&mut self.base, start)
    }

    #[inline(always)]
    fn leave(&mut self, outer_base: usize) {
        while self.stack.len() > self.base {
            self.stack.pop();
        }
        self.depth -= 1;
        self.base = outer_base;
    }

    #[inline(always)]
    pub fn check_depth(&mut self) -> Result<()> {
        // The script itself, and an experiment's block, take a frame each.
        if self.depth > limits::CALLS + 3 || stack_address().abs_diff(self.stack_origin) > self.stack_bytes {
            return Err(too_deep());
        }
        self.meter.spend(2)
    }

    #[inline(never)]
    pub(super) fn builtin_node(&mut self, builtin: &Builtin, expr: &Expr) -> Flow<Value> {
        match expr.args.len() {
            1 => self.builtin_with::<1>(builtin, expr),
            2 => self.builtin_with::<2>(builtin, expr),
            3 => self.builtin_with::<3>(builtin, expr),
            _ => self.builtin_with_many(builtin, expr),
        }
    }

    /// A first argument that nothing else can look at meanwhile is lent, which spares counting its holders.
    #[inline(always)]
    fn builtin_with<const N: usize>(&mut self, builtin: &Builtin, expr: &Expr) -> Flow<Value> {
        let (args, mut values) = (&expr.args[..N], [const { Value::None }; N]);
        let is_lent = builtin.fold.is_some_and(Fold::runs_no_code)
            && args[1..].iter().all(|later| later.args.is_empty())
            && self.peek_mut(&args[0]).is_some();
        if !is_lent {
            values[0] = self.operand(&args[0])?;
        }
        for position in 1..N {
            values[position] = self.operand(&args[position])?;
        }
        if is_lent && let Some(own) = self.peek_mut(&args[0]) {
            values[0] = std::mem::take(own);
        }
        let result = self.apply(builtin, &values, expr);
        if is_lent && let Some(own) = self.peek_mut(&args[0]) {
            *own = std::mem::take(&mut values[0]);
        }
        result
    }

    #[inline(never)]
    fn builtin_with_many(&mut self, builtin: &Builtin, expr: &Expr) -> Flow<Value> {
        let arguments = self.operands(&expr.args)?;
        self.apply(builtin, &arguments, expr)
    }

    #[inline(always)]
    fn apply(&mut self, builtin: &Builtin, arguments: &[Value], expr: &Expr) -> Flow<Value> {
        let result =
            builtin.call(self, arguments).map_err(|error| self.failed_builtin(error, builtin, arguments, expr));
        self.chooser.place(expr.span);
        if !self.remarks.is_empty() {
            self.place_remarks(expr)?;
        }
        result
    }

    #[cold]
    fn place_remarks(&mut self, call: &Expr) -> Flow<()> {
        let is_first_time = !self.warned.contains(&call.span) && !self.is_muted;
        for remark in std::mem::take(&mut self.remarks) {
            match remark {
                Remark::Warning(warning) if is_first_time => {
                    self.warned.push(call.span);
                    self.world.host.warn(&warning.at(call.span), self.world.sources);
                }
                Remark::Warning(_) => {}
                Remark::Check(check) => {
                    let reported = self.finish_check(check, call);
                    self.check(reported, call.span)?;
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn failed_builtin(&mut self, error: Diagnostic, builtin: &Builtin, arguments: &[Value], expr: &Expr) -> Unwind {
        let (mut error, culprit) = builtin.explain(error, arguments);
        if arguments == [Value::False] && expr.takes(0) == Some(Takes::Condition) {
            error.notes.extend(self.notes_on_assertion(&expr.args[0]));
        }
        self.fail(error, culprit.map_or(expr, |index| &expr.args[index]).span)
    }
}

#[cold]
fn too_deep() -> Diagnostic {
    error("the calls are nested too deeply")
        .hint("a function that calls itself needs a case in which it stops; for a long job, use a loop")
        .note(format!("the limit is {} calls in progress, and fewer if each is very long", grouped(limits::CALLS)))
}
