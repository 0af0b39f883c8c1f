//! What `exact` can know of a `for` loop, so that it need not list every order of the items.

use crate::ir::tree::{Expr, Function, Op, Program, Slot, Variable};
use crate::syntax::ast::Operator;
use crate::value::Kind;

/// The body with `let xs = rolls(…)` moved into the one `for` that reads it, which then rolls as it goes.
pub fn with_rolls_in_their_loops(program: &Program, function: &Function, code: &Expr) -> Expr {
    let mut args: Vec<Expr> = code.args.iter().map(|arg| with_rolls_in_their_loops(program, function, arg)).collect();
    for index in (0..args.len()).filter(|_| code.op == Op::Block) {
        if let Some(reader) = only_reader(program, function, &args[index], &args[index + 1..]) {
            let (roll, a_loop) = (args[index].args[0].clone(), &args[index + 1 + reader]);
            args[index + 1 + reader] = Expr::new(a_loop.op.clone(), [roll, a_loop.args[1].clone()], a_loop.span);
            args[index] = Expr::none(args[index].span);
        }
    }
    Expr::new(code.op.clone(), args, code.span)
}

/// Which of the later statements is the loop that a roll can move into.
fn only_reader(program: &Program, function: &Function, statement: &Expr, later: &[Expr]) -> Option<usize> {
    let (&Op::Set(Variable::Local(slot)), [roll]) = (&statement.op, &*statement.args) else { return None };
    let is_movable = matches!(roll.builtin_name(), Some("rolls" | "flips"))
        && !program.effects(roll).rejects
        && !roll.nodes().any(Expr::writes_or_jumps);
    let is_reader = |code: &Expr| matches!(code.op, Op::For(_)) && code.args[0].op == Op::Local(slot as Slot);
    let reader = is_movable.then(|| later.iter().position(is_reader))??;
    let keeps_inputs = |code: &Expr| code.slots_written().all(|written| roll.slots_read().all(|read| read != written));
    let is_read_once = function.body.slots_read().filter(|&read| read == slot as Slot).count() == 1;
    let is_set_once = function.body.slots_written().filter(|&written| written == slot as Slot).count() == 1;
    (is_read_once && is_set_once && later[..reader].iter().all(keeps_inputs)).then_some(reader)
}

/// Whether a `for` only adds to numbers that it never reads, so that any order of its items does the same.
pub fn ignores_order(program: &Program, function: &Function, a_loop: &Expr) -> bool {
    let body = &a_loop.args[1];
    let is_outer = |slot: Slot| !a_loop.span.contains(function.slots[slot].span);
    let totals: Vec<Slot> = body.slots_written().filter(|&slot| is_outer(slot)).collect();
    let is_total = |variable: Variable| variable.slot().is_some_and(|slot| totals.contains(&slot));
    let is_harmless = |node: &Expr| match node.op {
        Op::Update(_, Operator::Add | Operator::Subtract) => true,
        Op::Break | Op::Return | Op::While | Op::Until => false,
        _ => !node.touches().any(is_total),
    };
    // `+=` on a list or a text does depend on the order.
    let is_number = |slot: &Slot| {
        let mut writers =
            function.body.nodes().filter(|node| node.writes().any(|written| written.slot() == Some(*slot)));
        let starts_as_number =
            |node: &Expr| program.value_of(&node.args[0]).is_some_and(|value| value.kind() == Kind::Number);
        *slot >= function.parameters
            && writers.all(|node| match node.op {
                Op::Set(_) => starts_as_number(node),
                _ => matches!(node.op, Op::Update(_, Operator::Add | Operator::Subtract)),
            })
    };
    program.effects(body) == Default::default() && body.nodes().all(is_harmless) && totals.iter().all(is_number)
}
