//! Runs the example of every row, and keeps `docs/builtins.md` in step with the rows.

use crate::library::{AREAS, Builtin, Nature, keywords::KEYWORDS};
use crate::{Host, Interpreter};
use std::sync::Mutex;

struct Classroom(Mutex<String>);

impl Host for Classroom {
    fn write(&self, text: &str) {
        self.0.lock().unwrap().push_str(text);
    }
    fn input(&self, _: &str) -> Option<String> {
        Some("Ada".into())
    }
    fn read_file(&self, path: &str) -> std::io::Result<Vec<u8>> {
        Ok(if path.ends_with(".dice") { "fn double(x) { x * 2 }" } else { "Ada,97\nAlan,80\n" }.into())
    }
}

fn output_of(code: &str) -> String {
    let host = Classroom(Mutex::default());
    Interpreter::new(1).run("example", code, &host).unwrap_or_else(|report| panic!("{report}"));
    host.0.into_inner().unwrap().trim_end().into()
}

/// An example without a stated result draws something, or checks itself.
fn check(example: &str, output: &str, gives: &str) {
    let is_drawing = ["plot", "histogram", "boxplot", "tree"].iter().any(|name| example.starts_with(name));
    assert!(
        if is_drawing { output.lines().count() > 3 } else { output == gives },
        "{example} gave {output}, not {gives}"
    );
}

#[test]
fn every_example_gives_what_its_row_says() {
    for row in crate::library::all() {
        let is_statement = row.gives.is_empty()
            || row.nature == Nature::Outside && row.example.starts_with(row.name()) && !row.is_bare;
        check(
            row.example,
            &output_of(&if is_statement { row.example.into() } else { format!("print({})", row.example) }),
            row.gives,
        );
        assert!(row.example.contains(row.name()), "the example of {} does not use it", row.name());
    }
    for row in KEYWORDS {
        check(row.example, &output_of(row.example), row.gives);
    }
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it compares a file of the repository, and rewrites it when asked")]
fn the_reference_is_current() {
    let code = |text: &str| if text.is_empty() { String::new() } else { format!("`{text}`") };
    let row = |row: &Builtin| {
        format!(
            "| {} | {} | {} | {} |\n",
            code(&row.signatures().join("`, `")),
            row.help,
            code(row.example),
            code(&row.gives.replace('\n', "`, `"))
        )
    };
    let section = |(title, rows): &(&str, &[Builtin])| {
        format!(
            "\n## {title}\n\n| form | meaning | example | gives |\n|---|---|---|---|\n{}",
            rows.iter().map(row).collect::<String>()
        )
    };
    let expected = format!(
        "# Built-in functions\n\n<!-- Generated from src/library by `DICE_UPDATE=1 cargo test`. -->\n\n\
         `x.f(y)` means `f(x, y)`. `xs` is any sequence: a list, a range, text, coins or a grid. `d` is a distribution, `m` a map,\n\
         and a test is a function that gives `true` or `false`. `dice doc NAME` shows one entry.\n{}",
        AREAS.iter().map(section).collect::<String>()
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/builtins.md");
    if std::env::var_os("DICE_UPDATE").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == expected,
        "run `DICE_UPDATE=1 cargo test` to rewrite docs/builtins.md"
    );
}
