use super::Tracer;
use crate::chance::odds::Pass;
use crate::diagnostic::Result;
use crate::eval::{Settings, Walker};
use crate::experiment::agreement::run_with;
use crate::experiment::exact::gates::Operation;
use crate::experiment::exact::{Engine, Plan};
use crate::session::on_large_stack;
use crate::syntax::ast::Form;
use crate::value::Value;

/// Stands in for the engines, and writes out the gates that lead to a block's result.
fn written(walker: &mut Walker, _: Form, block: &Value, _: Option<&Value>) -> Result<Value> {
    fn write(tracer: &Tracer, wire: super::Wire) -> String {
        let gate = &tracer.circuit[wire];
        let inputs: Vec<String> = gate.inputs.iter().map(|&input| write(tracer, input)).collect();
        match gate.operation {
            Operation::Lookup(table) => {
                let entries = tracer.engine.lookups[table].iter().filter_map(|cell| cell.as_whole());
                format!("{:?}", Vec::from_iter(entries))
            }
            Operation::Constant(cell) => crate::value::format::brief(&tracer.engine.cells.value(cell).unwrap()),
            operation => format!("{operation:?}({})", inputs.join(", ")),
        }
    }
    let code = &mut Default::default();
    let engine = &mut Engine::new(walker, code, Pass::new(80, 1.0), Plan::PLAIN);
    let block = engine.cells.of(block.clone());
    let mut tracer = Tracer::new(engine, super::Script::first(), &[]);
    let Ok(result) = tracer.outcome(&|tracer| tracer.inline_cells(&[block], None)) else { panic!("no trace") };
    Err(crate::diagnostic::error(write(&tracer, result)))
}

fn circuit(code: &str) -> String {
    let trace = || run_with(&format!("exact {{ {code} }}"), written, Settings::with_seed(1)).unwrap().unwrap_err();
    on_large_stack(trace).unwrap().message.clone()
}

#[test]
fn a_loop_leaves_the_same_gates_as_the_built_in() {
    for code in [
        "count(rolls(2, d3), x => x > 1)",
        "len(filter(rolls(2, d3), x => x != 1))",
        "let n = 0; for x in rolls(2, d3) { if x > 1 { n += 1 } }; n",
    ] {
        assert_eq!(circuit(code), "Reduce(Add)([0, 1, 1], [0, 1, 1])", "{code}");
    }
}

#[test]
fn what_depends_on_one_draw_is_one_table() {
    assert_eq!(circuit("let x = d4; if x % 2 == 0 { x * x } else { -x }"), "[-1, 4, -3, 16]");
}

#[test]
fn what_the_bounds_decide_is_a_constant() {
    assert_eq!(circuit("sum(rolls(50, d6)) <= 300"), "true");
}
