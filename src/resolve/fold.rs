//! Works out small constant expressions once, such as `18/38` and `deck()`. An error is left for the run to meet,
//! since the code may never be reached.

use crate::chance::source::Source;
use crate::diagnostic::{Diagnostic, Failure, Result, Span};
use crate::host::Event;
use crate::ir::tree::{Expr, Op, Program};
use crate::library::{Context, Nature};
use crate::syntax::ast::Operator;
use crate::value::sequence::Sequence;
use crate::value::{Grid, Kind, Map, Value, operators};

/// The most work, and the largest operand, that checking a script should spend on one node.
const SMALL: u64 = 1_000;

impl Program {
    pub(super) fn constant(&mut self, value: Value, span: Span) -> Expr {
        if value.object().is_none() {
            return Expr::leaf(Op::Literal(value), span);
        }
        self.constants.push(value);
        Expr::leaf(Op::Constant(self.constants.len() - 1), span)
    }

    pub(super) fn folded(&mut self, expr: Expr) -> Expr {
        let values: Option<Vec<Value>> = expr.args.iter().map(|arg| self.value_of(arg).cloned()).collect();
        match values.and_then(|values| fold(&expr.op, values)?.ok()) {
            Some(value) => self.constant(value, expr.span),
            None => expr,
        }
    }
}

fn fold(op: &Op, values: Vec<Value>) -> Option<Result<Value>> {
    let is_small = |value: &Value| value.size().max(value.as_sequence().map_or(0, |items| items.len() as u64)) <= SMALL;
    let is_little_number = |value: &Value| matches!(value, Value::Int(-64..=64));
    Some(match (op, &values[..]) {
        // `effects` must see every function that becomes a value.
        _ if values.iter().any(|value| value.kind() == Kind::Function) => return None,
        (Op::List, _) => Value::list(values),
        (Op::Grid { columns }, _) => Grid::value(values, *columns),
        (Op::Map, _) => Map::written(&values),
        _ if !values.iter().all(is_small) => return None,
        (Op::Negate, [value]) => operators::negate(value),
        (Op::Binary(Operator::Power), [_, exponent]) if !is_little_number(exponent) => return None,
        (Op::Binary(Operator::Multiply), [a, b]) if a.as_number().and(b.as_number()).is_none() => return None,
        (Op::Binary(Operator::Range), [a, b]) if a.size() + b.size() > 2 || matches!(b, Value::Cents(_)) => {
            return None;
        }
        (Op::Binary(operator), [left, right]) => operators::binary(*operator, left, right),
        (Op::Builtin(builtin), _) if builtin.nature == Nature::Pure => {
            builtin.call(&mut Folder { allowance: SMALL }, &values)
        }
        _ => return None,
    })
}

/// Lets a pure built-in do a little work, and nothing else.
struct Folder {
    allowance: u64,
}

fn refuse<T>() -> Result<T> {
    Err(Failure::OverBudget.into())
}

impl Context for Folder {
    fn spend(&mut self, work: u64) -> Result<()> {
        self.allowance.checked_sub(work).map_or_else(refuse, |left| {
            self.allowance = left;
            Ok(())
        })
    }
    fn call(&mut self, _: &Value, _: Value) -> Result<Value> {
        refuse()
    }
    fn call_without_chance(&mut self, _: &Value, _: Value) -> Result<Option<Value>> {
        refuse()
    }
    fn call_on_each(&mut self, _: &Value, _: Sequence) -> Result<Vec<Value>> {
        refuse()
    }
    fn repeat(&mut self, _: &Value, _: usize) -> Result<Value> {
        refuse()
    }
    fn roll(&mut self, _: Source) -> Result<Value> {
        refuse()
    }
    fn long_run(&mut self, _: &Value, _: &Value) -> Result<Value> {
        refuse()
    }
    fn ask_again(&mut self, _: &Value, _: crate::library::Inquiry, _: &Value) -> Result<Value> {
        refuse()
    }
    fn emit(&mut self, _: Event) -> Result<()> {
        refuse()
    }
    fn warn(&mut self, _: Diagnostic) -> Result<()> {
        refuse()
    }
    fn input(&mut self, _: &str) -> Result<String> {
        refuse()
    }
    fn read_file(&mut self, _: &str) -> Result<Vec<u8>> {
        refuse()
    }
    fn script_arguments(&self) -> Result<Value> {
        refuse()
    }
}
