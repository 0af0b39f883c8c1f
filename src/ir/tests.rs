use super::liveness;
use super::tree::Function;
use crate::resolve::tests::resolved;

fn on_function<T>(text: &str, read: impl Fn(&Function) -> T) -> T {
    read(resolved(text).0.functions.iter().find(|function| function.name == "f").unwrap())
}

#[test]
fn effects_pass_through_calls_but_not_out_of_experiments() {
    for (text, rolls, rejects) in [
        ("fn f(x) { x + 1 }", false, false),
        ("fn g() { d6 }; fn f() { map(1..2, x => g()) }", true, false),
        ("fn g(x) { given x > 1; x }; fn f(x) { g(x) }", false, true),
        ("fn f() { P { given d6 > 1; d6 == 2 } }", false, false),
    ] {
        assert_eq!(on_function(text, |f| (f.effects.rolls, f.effects.rejects)), (rolls, rejects), "{text}");
    }
}

#[test]
fn a_loop_carries_only_what_will_be_read() {
    for (body, carried) in [
        ("while d6 < 6 { n += 1 }; true", ""),
        ("while d6 < 6 { n += 1 }; n", "n"),
        ("repeat { x = d6; n += x } until x == 6; n", "n"),
        ("while x < 6 { x = d6 }; true", "x"),
    ] {
        let names = |f: &Function| -> String {
            let live = liveness::of_loops(f).into_values().next().unwrap();
            live.at_head.iter().map(|&slot| &*f.slots[slot].name).collect()
        };
        assert_eq!(on_function(&format!("fn f() {{ let n = 0; let x = 0; {body} }}"), names), carried, "{body}");
    }
}
