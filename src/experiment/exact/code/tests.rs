use super::{Code, Core, Lowered, Node, Over};
use crate::diagnostic::{Result, error};
use crate::eval::{Settings, Walker};
use crate::experiment::agreement::run_with;
use crate::ir::tree::Op;
use crate::session::on_large_stack;
use crate::syntax::ast::Form;
use crate::value::{Value, format};

fn written(code: &Core) -> String {
    let all = |all: &[Core], gap| Vec::from_iter(all.iter().map(written)).join(gap);
    let name = |op: &Op| match op {
        Op::Roll { sides, .. } => format!("d{sides}"),
        Op::Binary(operator) => format!("{operator:?}"),
        Op::Compare(comparison) => format!("{comparison:?}"),
        _ => format!("{op:?}").split('(').take(1).collect(),
    };
    match &code.node {
        Node::Value(Value::Function(_)) => "fn".into(),
        Node::Value(value) => format::brief(value),
        Node::Local(slot) => format!("x{slot}"),
        Node::Apply(op, args) if args.is_empty() => name(op),
        Node::Apply(op, args) => format!("{}({})", name(op), all(args, ", ")),
        Node::Truth(truth) => format!("truth({})", written(truth)),
        Node::Set(slot, value) => format!("x{slot} = {}", written(value)),
        Node::Update(slot, op, more) => format!("x{slot} {}= {}", name(op), all(more, ", ")),
        Node::Block(statements) => all(statements, "; "),
        Node::If(parts) => format!("if({})", all(&**parts, ", ")),
        Node::Loop(a_loop) => match &a_loop.over {
            Over::Items(slot, items) => format!("for x{slot} in {} {{ {} }}", written(items), written(&a_loop.round)),
            Over::Count(count) => format!("repeat {} {{ {} }}", written(count), written(&a_loop.round)),
            Over::Forever => format!("loop {{ {} }}", written(&a_loop.round)),
        },
        Node::Body(body) => format!("body({})", written(body)),
        Node::Jump(exit) => format!("{exit:?}"),
        Node::Return(result) => format!("return {}", written(result)),
    }
}

/// Stands in for the engines, and describes the function `f`: its core, and then the facts that hold of it.
fn described(walker: &mut Walker, _: Form, _: &Value, _: Option<&Value>) -> Result<Value> {
    let function = walker.world.program.functions.iter().position(|function| function.name == "f").unwrap();
    let Lowered { body, is_recursive, is_loop, may_retry, .. } = &*Code::default().function(walker, function);
    let facts = [(is_recursive, "recursive"), (is_loop, "loop"), (may_retry, "retries")];
    let facts = Vec::from_iter(facts.into_iter().filter(|(holds, _)| **holds).map(|(_, name)| name));
    Err(error(format!("{}\n{}", written(body), facts.join(" "))))
}

fn line(number: usize, definitions: &str) -> String {
    let run = || run_with(&format!("{definitions}\nexact {{ d2 }}"), described, Settings::with_seed(1));
    on_large_stack(run).unwrap().unwrap().unwrap_err().message.split('\n').nth(number).unwrap().into()
}

#[test]
fn control_flow_comes_to_branches_loops_and_jumps() {
    for (code, core) in [
        ("a and b", "if(x0, truth(x1), false)"),
        ("a or not b", "if(x0, true, truth(Not(truth(x1))))"),
        ("given a; b", "if(x0, none, Reject); x1"),
        ("while a { a -= d6 }", "loop { if(x0, none, Break); body(x0 Subtract= d6) }"),
        ("repeat { continue } until a", "loop { body(Continue); if(x0, Break, none) }"),
        ("for x in a { return x }", "for x2 in x0 { body(return x2) }"),
        ("a[1] = b", "x0 Store= x1, 1"),
        ("let [c, e] = a", "x3 = Unpack(x0, none); x2 = Index(x3, 1); x3 = Index(x3, 2)"),
    ] {
        assert_eq!(line(0, &format!("fn f(a, b) {{ {code} }}")), core, "{code}");
    }
}

#[test]
fn a_global_is_its_value_and_a_die_is_a_call() {
    assert_eq!(line(0, "let bonus = 3\ndie hit = d20\nfn f() { hit + bonus }"), "Add(Call(fn), 3)");
}

#[test]
fn a_recursion_is_a_loop_only_if_nothing_waits_for_its_calls() {
    for (definitions, facts) in [
        ("fn g() { d6 }\nfn f() { g() }", ""),
        ("fn f() { if d6 == 6 { 1 } else { f() } }", "recursive loop retries"),
        ("fn f(n) { if d6 == 6 { return n }; f(n + 1) }", "recursive loop"),
        ("fn f() { if d6 == 6 { 1 } else { 1 + f() } }", "recursive loop"),
        ("fn f() { if d6 == 6 { 1 } else { 2 * f() } }", "recursive"),
        ("fn f(n) { if d6 == 6 { n } else { f(n) + if d2 == 1 { return 0 } else { 1 } } }", "recursive"),
        ("fn f() { if d6 == 6 { 1 } else { g() } }\nfn g() { 1 + f() }", "recursive loop retries"),
        ("fn f() { d6 == 6 or f() }", "recursive loop retries"),
        ("fn f() { let won = d6 == 6; if d2 == 1 { won } else { won or f() } }", "recursive loop retries"),
        ("fn f() { d6 == 6 or not f() }", "recursive"),
        ("fn f() { if d6 == 6 { 5 } else { d2 == 1 or f() } }", "recursive"),
        ("fn f() { d6 == 6 or g() }\nfn g() { if d2 == 1 { 5 } else { f() } }", "recursive"),
    ] {
        assert_eq!(line(1, definitions), facts, "{definitions}");
    }
}
