//! Densities and formulas as they are shown.

use crate::support::script;
use serde_json::Value as Json;

fn objects(code: &str) -> Vec<Json> {
    script(&["--format", "json"], code).success().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn points(series: &Json) -> Vec<[f64; 2]> {
    serde_json::from_value(series["points"].clone()).unwrap()
}

#[test]
fn a_density_is_drawn_at_its_true_height() {
    let curve = points(&objects("plot(exact { uniform(0, 1) + uniform(0, 1) })")[0]["series"][0]);
    assert!(curve.len() >= 100);
    curve[1..curve.len() - 1].iter().for_each(|[x, y]| assert!((y - (1.0 - (x - 1.0).abs())).abs() < 1e-9, "{x} {y}"));
}

#[test]
fn an_atom_has_a_stem_and_a_row_of_its_own() {
    let code = "fn paid() { max(uniform(-1, 3), 0) }\nshow(trials 2000 { paid() }, exact { paid() })";
    let found = objects(code);
    assert_eq!(found[1]["outcomes"][0]["probability"].as_f64().map(|chance| (chance * 1e9).round()), Some(25e7));
    assert_eq!(found[2]["series"][2]["name"], "exactly 0, with a chance of 25%");
    let text = script(&[], code).success();
    assert!(text.contains("exactly 0 ") && text.contains('✓') && text.contains("mean 1.125 (9/8)"), "{text}");
}

#[test]
fn bars_under_a_function_have_an_area_of_one() {
    for data in ["rolls(500, uniform(0, 4))", "exact { 2d6 }"] {
        let chart = &objects(&format!("histogram({data}, x => 1/4)"))[0];
        let area = points(&chart["series"][0]).iter().map(|[_, y]| y).sum::<f64>() * chart["width"].as_f64().unwrap();
        assert!((area - 1.0).abs() < 1e-9, "{data}: {area}");
        assert!(points(&chart["series"][1]).iter().all(|[_, y]| *y == 0.25));
    }
}

#[test]
fn a_report_typesets_a_formula() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    script(&["--report", path.to_str().unwrap()], "print(formula(p => 1 / (1 - p)^2))").success();
    let bottom = "<mrow><mn>1</mn><mo>−</mo><mn>2</mn><mi>p</mi><mo>+</mo><msup><mi>p</mi><mn>2</mn></msup></mrow>";
    assert!(
        std::fs::read_to_string(path).unwrap().contains(&format!("<mfrac><mrow><mn>1</mn></mrow>{bottom}</mfrac>"))
    );
}

#[test]
fn a_wrong_formula_is_told_where_it_differs() {
    let run = script(&[], "let yours = formula(p => 3 * p)\ncheck(yours == formula(p => P(H in flips(3, p))))");
    assert!(run.out.contains("`yours` is 3/2 at p = 1/2") && !run.out.contains("7/8"), "{}", run.out);
}
