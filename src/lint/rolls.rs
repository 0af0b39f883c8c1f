//! One roll where many were meant, and many where one was.

use super::{Scene, globals_read};
use crate::diagnostic::{Diagnostic, error, warning};
use crate::ir::tree::{Expr, Function, Op, Program, Variable};
use crate::ir::types::Types;
use crate::library::Nature;
use crate::syntax::ast::{Comparison, Form, Operator};
use crate::value::{Kind, Value, operators};
use rustc_hash::{FxHashMap, FxHashSet};

/// Marks the globals that hold a roll of which the script makes nothing, until an experiment reads it. One that is
/// shown, changed, sampled from or simulated is data, and its author knows that it stays as it is.
pub fn mark_unseen_rolls(program: &mut Program, first: usize) {
    let Some(top) = program.functions.last() else { return };
    let mut types = Types::new(program);
    types.enter(top);
    let mut data = FxHashSet::default();
    for node in program.functions[first..].iter().flat_map(|function| function.body.nodes()) {
        let samples = matches!(node.op, Op::Builtin(builtin) if builtin.nature == Nature::Rolls);
        let is_number = |source: &&Expr| types.of(source).is_some_and(|known| known.kind() == Kind::Number);
        let sources = node.args.first().filter(|source| samples && !is_number(source));
        data.extend(sources.into_iter().flat_map(Expr::nodes).filter_map(Expr::reads));
    }
    let is_definition = |statement: &Expr| matches!(statement.op, Op::Set(_) | Op::Unpack(_));
    let others = top.body.args.iter().filter(|statement| !is_definition(statement));
    data.extend(others.flat_map(Expr::nodes).flat_map(Expr::touches));
    let global = |variable| if let Variable::Global(id) = variable { Some(id as usize) } else { None };
    let mut marks: FxHashMap<usize, bool> = data.iter().copied().filter_map(global).map(|id| (id, false)).collect();
    for statement in top.body.args.iter().filter(|statement| is_definition(statement)) {
        let is_unseen = |id: usize| marks.get(&id).copied().unwrap_or(program.globals[id].is_unseen_roll);
        let builds_on_one = statement.nodes().filter_map(Expr::reads).filter_map(global).any(is_unseen);
        let simulates = statement.nodes().any(|node| node.op == Op::Experiment(Form::Trials));
        let is_roll = (builds_on_one || program.effects(statement).rolls) && !simulates;
        marks.extend(statement.writes().filter_map(|name| Some((global(name)?, is_roll && !data.contains(&name)))));
    }
    marks.into_iter().for_each(|(id, is_unseen)| program.globals[id].is_unseen_roll = is_unseen);
}

/// `roll < 4`, with the constant on either side.
struct Test<'e> {
    roll: &'e Expr,
    comparison: Comparison,
    constant: &'e Value,
    is_reversed: bool,
}

impl Test<'_> {
    fn passes(&self, result: &Value) -> bool {
        let (left, right) = if self.is_reversed { (self.constant, result) } else { (result, self.constant) };
        operators::holds(self.comparison, left, right).unwrap_or(false)
    }

    /// Results on each side of every edge of the test.
    fn edges(&self) -> Vec<Value> {
        let named = match (self.comparison, self.constant.as_sequence()) {
            (Comparison::In | Comparison::NotIn, Some(items)) => items.iter().take(100).collect(),
            _ => vec![self.constant.clone()],
        };
        let numbers = named.iter().filter(|value| value.kind() == Kind::Number);
        let beside =
            numbers.flat_map(|number| [-1, 1].map(|step| operators::binary(Operator::Add, number, &Value::Int(step))));
        beside.flatten().chain(named.iter().cloned()).collect()
    }
}

/// Whether one roll could pass the first of two tests alone, the second alone, and both.
struct Overlap {
    first_only: bool,
    second_only: bool,
    both: bool,
}

impl<'s> Scene<'s> {
    /// `let damage = 2d6` and then `E(damage + d4)`. `warned` keeps it to one warning for each variable.
    pub(super) fn roll_kept_for_experiment(
        &self,
        function: &Function,
        node: &Expr,
        warned: &mut FxHashSet<Variable>,
    ) -> Option<Diagnostic> {
        let Op::Experiment(_) = node.op else { return None };
        let block = node.args[0].function().filter(|&block| self.program.functions[block].effects.rolls)?;
        let (variable, roll) = globals_read(self.program, block).into_iter().find_map(|variable| {
            let Variable::Global(id) = variable else { return None };
            let global = &self.program.globals[id as usize];
            Some((variable, global.rolled_at.filter(|_| global.is_unseen_roll && warned.insert(variable))?))
        })?;
        let name = &self.program.declaration(function, variable).name;
        Some(
            warning(format!("`{name}` is the same in every run of this experiment"))
                .at(node.span)
                .related(roll, "this rolled once, before the experiment began")
                .hint(format!("write `die {name} = …` to roll afresh at each mention, or move the `let` inside"))
                .hint(format!("if you mean the odds after that one roll, show it first: `print({name})`")),
        )
    }

    /// Tests that read as cases of one roll, though each makes its own: `d3 == 1 or d3 == 2`.
    pub(super) fn roll_in_each_test(&self, node: &'s Expr, warned: &mut FxHashSet<u32>) -> Option<Diagnostic> {
        let is_next_case = |overlap: Overlap| overlap.second_only;
        let (first, second) = match (&node.op, &*node.args) {
            (Op::If, [_, _, next]) => {
                self.cases(node, next).filter(|&(a, b)| self.overlap(a, b).is_some_and(is_next_case))?
            }
            (Op::Block, statements) => statements.array_windows().find_map(|[statement, next]| {
                let pair = self.cases(statement, next).filter(|_| statement.args[1].op == Op::Return)?;
                self.overlap(pair.0, pair.1).is_some_and(is_next_case).then_some(pair)
            })?,
            (Op::Or, [earlier, second]) => {
                let first = if earlier.op == Op::Or { &earlier.args[1] } else { earlier };
                self.overlap(first, second).filter(|overlap| !overlap.both).map(|_| (first, second))?
            }
            (Op::And, [first, second]) => {
                let is_bound = |test: &Expr| !matches!(test.op, Op::Compare(Comparison::Equal | Comparison::NotEqual));
                let overlap = self.overlap(first, second).filter(|_| is_bound(first) && is_bound(second))?;
                (overlap.both && overlap.first_only && overlap.second_only).then_some((first, second))?
            }
            _ => return None,
        };
        // One warning serves a whole chain.
        let is_new = [first, second].map(|test| warned.insert(test.span.start)) == [true, true];
        let roll = self.test(second).filter(|_| is_new)?.roll;
        let text = self.text(roll);
        Some(
            error(format!("this rolls `{text}` again, so these tests are not about one roll"))
                .at(roll.span)
                .related(self.test(first)?.roll.span, "a separate roll")
                .hint(format!("roll once and name it, `let x = {text}`, then test `x`; name both if you mean two")),
        )
    }

    /// The conditions of two `if`s. With the same result they are hurdles in a row, such as to hit and to wound.
    fn cases(&self, first: &'s Expr, second: &'s Expr) -> Option<(&'s Expr, &'s Expr)> {
        let are_cases = first.op == Op::If && second.op == Op::If;
        let result = |branch: &Expr| self.source.slice(branch.args[1].span);
        (are_cases && result(first) != result(second)).then(|| (&first.args[0], &second.args[0]))
    }

    fn test(&self, condition: &'s Expr) -> Option<Test<'s>> {
        let (&Op::Compare(comparison), [left, right]) = (&condition.op, &*condition.args) else { return None };
        let is_reversed =
            self.program.value_of(left).is_some() && !matches!(comparison, Comparison::In | Comparison::NotIn);
        let (roll, constant) = if is_reversed { (right, left) } else { (left, right) };
        let constant = self.program.value_of(constant)?;
        self.program.effects(roll).rolls.then_some(Test { roll, comparison, constant, is_reversed })
    }

    fn overlap(&self, first: &'s Expr, second: &'s Expr) -> Option<Overlap> {
        let (first, second) = (self.test(first)?, self.test(second)?);
        if self.source.slice(first.roll.span) != self.source.slice(second.roll.span) {
            return None;
        }
        let results = [first.edges(), second.edges()].concat();
        let is_seen = |verdicts| results.iter().any(|result| (first.passes(result), second.passes(result)) == verdicts);
        Some(Overlap {
            first_only: is_seen((true, false)),
            second_only: is_seen((false, true)),
            both: is_seen((true, true)),
        })
    }
}
