//! Says in the core what `and`, `or`, `given`, a global, each kind of loop and each kind of assignment mean.

use super::calls::CallGraph;
use super::loops::LoopFacts;
use super::tree::{Core, Exit, Loop, Node, Over};
use crate::eval::{Binding, Walker};
use crate::ir::liveness::{self, Live};
use crate::ir::tree::{Expr, FunctionId, Op, Slot, Variable};
use crate::value::Value;
use rustc_hash::FxHashMap;

pub struct Lowered<'a> {
    pub body: Core<'a>,
    pub is_recursive: bool,
    /// At how many places it calls a recursive function.
    pub recursive_calls: usize,
    /// Whether all of those are in last place, but for what is added to them.
    pub is_loop: bool,
    /// Whether nothing is added either, and the arguments of some call are all plain names or constants.
    pub may_retry: bool,
    /// Whether it holds no loop and makes no function.
    pub is_flat: bool,
}

pub fn lowered<'a>(walker: &Walker<'a>, calls: &CallGraph, function: FunctionId) -> Lowered<'a> {
    let source = &walker.world.program.functions[function];
    let live = if source.body.nodes().any(Expr::is_loop) { liveness::of_loops(source) } else { FxHashMap::default() };
    let mut lowering = Lowering { walker, calls, function, live, last_calls: [0; 2] };
    let body = lowering.result(&source.body);
    let is_recursive = calls.circle(function).is_some();
    let sites = Vec::from_iter(source.body.nodes().filter(|node| calls.is_recursive_call(node)));
    let [adds_nothing, is_loop] = lowering.last_calls.map(|last| is_recursive && last > 0 && last == sites.len());
    let may_retry = adds_nothing && sites.iter().any(|call| call.args.iter().all(|arg| arg.args.is_empty()));
    let is_flat = !source.body.nodes().any(|node| node.is_loop() || node.function().is_some());
    Lowered { body, is_recursive, recursive_calls: sites.len(), is_loop, may_retry, is_flat }
}

struct Lowering<'l, 'a> {
    walker: &'l Walker<'a>,
    calls: &'l CallGraph,
    function: FunctionId,
    live: FxHashMap<usize, Live>,
    /// The recursive calls so far that are strictly in last place, and that are so but for what is added to them.
    last_calls: [usize; 2],
}

impl<'a> Lowering<'_, 'a> {
    fn lower(&mut self, site: &'a Expr) -> Core<'a> {
        let here = |node| Core { node, site };
        let value = |value: Value| here(Node::Value(value));
        here(match (&site.op, &*site.args) {
            _ if let Some(constant) = self.walker.world.program.value_of(site) => Node::Value(constant.clone()),
            (&Op::Local(slot), _) => Node::Local(slot),
            (&Op::Global(global), _) => match &self.walker.globals[global] {
                Binding::Value(constant) => Node::Value(constant.clone()),
                Binding::Die(die) => Node::Apply(Op::Call, vec![value(Value::Function(*die as u64))]),
                Binding::Unset => Node::Apply(site.op.clone(), Vec::new()),
            },
            (Op::Block, []) => Node::Value(Value::None),
            (Op::Block, statements) => Node::Block(self.all(statements)),
            (Op::If, [condition, a, b]) => Node::If(Box::new([condition, a, b].map(|part| self.lower(part)))),
            (Op::And, [a, b]) => Node::If(Box::new([self.lower(a), self.right_side(b), value(Value::False)])),
            (Op::Or, [a, b]) => Node::If(Box::new([self.lower(a), value(Value::True), self.right_side(b)])),
            (Op::Not, [truth]) => Node::Apply(Op::Not, vec![here(Node::Truth(self.lower(truth).into()))]),
            (Op::Given, [holds]) => return leave_unless(self.lower(holds), Exit::Reject),
            (Op::Break, _) => Node::Jump(Exit::Break),
            (Op::Continue, _) => Node::Jump(Exit::Continue),
            (Op::Return, [result]) => Node::Return(self.result(result).into()),
            _ if site.is_loop() => Node::Loop(self.a_loop(site).into()),
            (&Op::Set(variable), [new]) => Node::Set(local(variable), self.lower(new).into()),
            (&Op::Update(variable, operator), more) => {
                Node::Update(local(variable), Op::Binary(operator), self.all(more))
            }
            (Op::Store(place), more) => Node::Update(local(place.variable), site.op.clone(), self.all(more)),
            (Op::Unpack(variables), [whole]) => unpacking(variables, self.lower(whole), site),
            (op, args) => Node::Apply(op.clone(), self.all(args)),
        })
    }

    fn all(&mut self, exprs: &'a [Expr]) -> Vec<Core<'a>> {
        exprs.iter().map(|expr| self.lower(expr)).collect()
    }

    /// What the function gives.
    fn result(&mut self, expr: &'a Expr) -> Core<'a> {
        let result = self.lower(expr);
        for (count, may_add) in self.last_calls.iter_mut().zip([false, true]) {
            *count += self.calls.last_calls(&result, may_add);
        }
        result
    }

    /// Of `and` or `or`. A recursive call that is sure to give a truth needs no check, and so stays in last place.
    fn right_side(&mut self, site: &'a Expr) -> Core<'a> {
        let (side, function) = (self.lower(site), &self.walker.world.program.functions[self.function]);
        let stays = self.calls.last_calls(&side, false) > 0 && self.calls.gives_truth(site, Some(function));
        if stays { side } else { Core { node: Node::Truth(side.into()), site } }
    }

    fn a_loop(&mut self, site: &'a Expr) -> Loop<'a> {
        let here = |node| Core { node, site };
        let live = self.live.remove(&site.address()).unwrap_or_default();
        let facts = LoopFacts::new(self.walker.world.program, site, live);
        let (head, body) = if site.op == Op::Until { (&site.args[1], &site.args[0]) } else { site.pair() };
        let (head, body) = (self.lower(head), here(Node::Body(self.lower(body).into())));
        let starts_afresh = facts.rolls && facts.written.is_disjoint(&facts.live.in_body);
        let (over, round, tries) = match site.op {
            Op::For(slot) => (Over::Items(slot, head), body, None),
            Op::Repeat => (Over::Count(head), body, None),
            Op::While => {
                let test = leave_unless(head.clone(), Exit::Break);
                let tries = starts_afresh.then(|| [head, here(Node::Block(vec![body.clone(), test.clone()]))]);
                (Over::Forever, here(Node::Block(vec![test, body])), tries)
            }
            _ => {
                let test = Node::If(Box::new([head, here(Node::Jump(Exit::Break)), here(Node::Value(Value::None))]));
                let round = here(Node::Block(vec![body, here(test)]));
                let tries = starts_afresh.then(|| [here(Node::Value(Value::True)), round.clone()]);
                (Over::Forever, round, tries)
            }
        };
        Loop { site, function: self.function, over, round, tries, facts, standalone: Default::default() }
    }
}

fn local(variable: Variable) -> Slot {
    variable.slot().expect("only top-level code changes a global")
}

fn leave_unless(condition: Core, exit: Exit) -> Core {
    let site = condition.site;
    let [stay, leave] = [Node::Value(Value::None), Node::Jump(exit)].map(|node| Core { node, site });
    Core { node: Node::If(Box::new([condition, stay, leave])), site }
}

/// The last variable holds the whole, once the walker has checked its length, until the others have their items.
fn unpacking<'a>(variables: &[Variable], whole: Core<'a>, site: &'a Expr) -> Node<'a> {
    let here = |node| Core { node, site };
    let check = Op::Unpack(variables.into());
    let holder = local(variables[variables.len() - 1]);
    let item = |(&variable, position)| {
        let item = Node::Apply(Op::Index, vec![here(Node::Local(holder)), here(Node::Value(Value::Int(position)))]);
        Node::Set(local(variable), here(item).into())
    };
    let checked = here(Node::Apply(check, vec![whole, here(Node::Value(Value::None))]));
    Node::Block(
        [Node::Set(holder, checked.into())].into_iter().chain(variables.iter().zip(1..).map(item)).map(here).collect(),
    )
}
