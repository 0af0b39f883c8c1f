use crate::diagnostic::Diagnostic;
use crate::ir::tree::{Expr, Op, Program};
use crate::session::on_large_stack;
use crate::sources::Sources;
use crate::value::format::brief;

pub fn resolved(text: &str) -> (Program, Vec<Diagnostic>) {
    let resolve = || {
        let (mut sources, mut program) = (Sources::default(), Program::default());
        let source = sources.add("test", text).unwrap();
        let (statements, slips) = crate::syntax::parse(source);
        assert!(slips.is_empty(), "{text}: {}", slips[0].message);
        let found = super::resolve(&statements, source, &mut program).diagnostics;
        (program, found)
    };
    on_large_stack(resolve).unwrap()
}

fn written(program: &Program, expr: &Expr) -> String {
    let args: Vec<String> = expr.args.iter().map(|arg| written(program, arg)).collect();
    match (&expr.op, program.value_of(expr)) {
        (_, Some(value)) => brief(value),
        (Op::Builtin(builtin), _) => format!("{}({})", builtin.name(), args.join(", ")),
        (op, _) if args.is_empty() => format!("{op:?}"),
        (op, _) => format!("{op:?}[{}]", args.join(", ")),
    }
}

#[test]
fn the_last_statement_becomes_this_tree() {
    for (text, tree) in [
        ("len(deck()) / 8", "13/2"),
        ("let xs = 1..3; xs.quantile(1)", "quantile(Global(1), 1, none)"),
        ("let xs = 1..3; quantile(xs, 1, method: \"school\")", "quantile(Global(1), 1, \"school\")"),
        ("fn sum(x) { x }; sum(1)", "Call[Global(1), 1]"),
        ("{ let n = 1; rolls(n, coin + n) }", "Block[Set(Local(0))[1], rolls(Local(0), Closure(0)[Local(0)])]"),
    ] {
        let (program, _) = resolved(text);
        let shown = program.functions.last().unwrap().body.args.last().unwrap();
        assert_eq!(written(&program, &shown.args[0]), tree);
    }
}

#[test]
fn a_misused_option_is_explained() {
    for (text, words) in [
        ("quantile([1], 1, methd: 2)", "did you mean `method:`?"),
        ("quantile([1], q: 1)", "without `q:`"),
        ("quantile([1], method: 1, 1)", "named options last"),
        ("quantile([1], 1, method: none, method: none)", "keep one"),
        ("fn f(a) { a }; f(a: 1)", "without `a:`"),
    ] {
        let (_, found) = resolved(text);
        assert!(found.len() == 1 && found[0].hints[0].contains(words), "{text}: {found:?}");
    }
}
