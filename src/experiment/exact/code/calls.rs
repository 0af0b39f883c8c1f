//! Which functions may come back to themselves, which of those calls are in last place, and which functions give only
//! truths. It goes by the names in the code, and knows nothing of a function that is handed over as a value.

use super::tree::{Core, Node};
use crate::chance::odds::Numbered;
use crate::eval::Walker;
use crate::ir::tree::{Expr, Function, FunctionId, Op, Variable};
use crate::library::Returns;
use crate::syntax::ast::Operator;
use crate::value::{Kind, Value};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct CallGraph {
    functions: FxHashMap<FunctionId, Summary>,
    /// By the address of each node that calls a `fn` by its name, or rolls a `die`.
    callees: FxHashMap<usize, FunctionId>,
}

#[derive(Clone, Copy)]
struct Summary {
    circle: Option<FunctionId>,
    gives_truths: bool,
}

fn callee(walker: &Walker, node: &Expr) -> Option<FunctionId> {
    match (&node.op, node.args.first()) {
        (Op::Call, Some(name @ Expr { op: Op::Global(_), .. })) if !walker.is_die(name) => walker.named(name),
        _ => walker.named(node).filter(|_| walker.is_die(node)),
    }
}

impl CallGraph {
    /// Adds a function, and all those that it leads to.
    pub(super) fn add(&mut self, walker: &Walker, root: FunctionId) {
        let all = &walker.world.program.functions;
        let mut new = Numbered::from_iter(Some(root).filter(|root| !self.functions.contains_key(root)));
        let mut edges: Vec<Vec<u32>> = Vec::new();
        while let Some(&function) = new.get_index(edges.len()) {
            let nodes = || all[function].body.nodes();
            self.callees.extend(nodes().filter_map(|node| Some((node.address(), callee(walker, node)?))));
            let named = nodes().filter_map(|node| walker.named(node)).filter(|it| !self.functions.contains_key(it));
            edges.push(named.map(|named| new.insert_full(named).0 as u32).collect());
        }
        for component in crate::graph::components(edges.len(), |at| edges[at as usize].iter().copied()).iter().rev() {
            let members = Vec::from_iter(component.iter().map(|&at| new[at as usize]));
            let is_circle = members.len() > 1 || edges[component[0] as usize].contains(&component[0]);
            let hoped = Summary { circle: is_circle.then_some(members[0]), gives_truths: true };
            self.functions.extend(members.iter().map(|&member| (member, hoped)));
            // Each is taken to give truths, until one of its results shows that it may not.
            while let Some(&member) =
                members.iter().find(|&&it| self.functions[&it].gives_truths && !self.results_are_truths(&all[it]))
            {
                self.functions.insert(member, Summary { gives_truths: false, ..hoped });
            }
        }
    }

    /// Functions that lead to each other have the same. `None` unless it may come back to itself.
    pub fn circle(&self, function: FunctionId) -> Option<FunctionId> {
        self.functions.get(&function)?.circle
    }

    pub fn callee(&self, site: &Expr) -> Option<FunctionId> {
        self.callees.get(&site.address()).copied()
    }

    pub fn is_recursive_call(&self, site: &Expr) -> bool {
        self.callee(site).is_some_and(|callee| self.circle(callee).is_some())
    }

    /// How many recursive calls give the value of this code, but for what is added to them if it `may_add`.
    /// Whether that can be added up ahead of the calls depends on values, and is for the tracer to check.
    pub fn last_calls(&self, code: &Core, may_add: bool) -> usize {
        match &code.node {
            Node::Block(all) => all.last().map_or(0, |last| self.last_calls(last, may_add)),
            Node::If(parts) => self.last_calls(&parts[1], may_add) + self.last_calls(&parts[2], may_add),
            Node::Apply(Op::Binary(Operator::Add), terms) if may_add => match self.last_calls(&terms[1], true) {
                0 => Some(self.last_calls(&terms[0], true))
                    .filter(|&calls| calls > 0 && terms[0].site.commutes_with(terms[1].site))
                    .unwrap_or(0),
                calls => calls,
            },
            Node::Apply(..) => self.is_recursive_call(code.site).into(),
            _ => 0,
        }
    }

    fn results_are_truths(&self, function: &Function) -> bool {
        let returned = function.body.nodes().filter(|node| node.op == Op::Return).map(|node| &node.args[0]);
        returned.chain([&function.body]).all(|result| self.gives_truth(result, Some(function)))
    }

    /// Whether it can have no other value. The variables of `function` are followed to what is put into them.
    pub(super) fn gives_truth(&self, expr: &Expr, function: Option<&Function>) -> bool {
        match (&expr.op, &*expr.args) {
            (Op::Literal(Value::True | Value::False) | Op::Compare(_) | Op::Not | Op::And | Op::Or, _) => true,
            (Op::Return, _) => true,
            (Op::Block, [.., last]) => self.gives_truth(last, function),
            (Op::If, [_, a, b]) => self.gives_truth(a, function) && self.gives_truth(b, function),
            (Op::Builtin(_), _) => expr.returns() == Some(Returns::Plain(Kind::Boolean)),
            (&Op::Local(slot), _) if let Some(function) = function => {
                let writes = |node: &&Expr| node.writes().any(|written| written == Variable::local(slot));
                let sets_a_truth = |node: &Expr| matches!(node.op, Op::Set(_)) && self.gives_truth(&node.args[0], None);
                let is_handed = slot < function.parameters || function.captures.contains(&slot);
                !is_handed && function.body.nodes().filter(writes).all(sets_a_truth)
            }
            _ => self.callee(expr).is_some_and(|callee| self.functions[&callee].gives_truths),
        }
    }
}
