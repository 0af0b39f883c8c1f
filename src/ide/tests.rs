use super::*;
use crate::eval::Settings;
use crate::session::{Session, no_files, on_large_stack};

/// What Tab offers at the `|`.
fn offered(code: &str) -> Vec<String> {
    completions(&code.replace('|', ""), code.find('|').unwrap(), &["shuffled_deck".into()]).1
}

#[test]
fn completion_knows_builtins_keywords_and_own_names() {
    assert_eq!(offered("shuf|"), ["shuffle", "shuffled_deck"]);
    assert!(
        offered("quantile([max(1, 2)], 1, me|").contains(&"method:".into())
            && !offered("quantile([me|").contains(&"method:".into())
    );
    assert_eq!(offered("whil|"), ["while"]);
    assert_eq!(offered("let größe = 1\nprint(grö|)"), ["größe"]);
    assert_eq!(offered("print(\"{shuffled|}\")"), ["shuffled_deck"]);
    assert!(offered("# shuf|").is_empty() && offered("print(\"shuf|\")").is_empty());
}

#[test]
fn highlights_cover_the_code() {
    let expected = [("let", Class::Keyword), (" é = ", Class::Plain), ("2d6", Class::Dice), (" ", Class::Plain)];
    assert_eq!(highlights("let é = 2d6 # x"), [&expected[..], &[("# x", Class::Comment)]].concat());
}

#[test]
fn every_name_in_the_index_has_help() {
    assert!(index().iter().flat_map(|(_, names)| names).all(|name| !topic(name).unwrap().help.is_empty()));
    assert_eq!(topic("shufle").err().unwrap().hints, ["did you mean `shuffle`?"]);
}

#[test]
fn problems_have_places_and_leave_no_names() {
    let session = Session::new(Settings::with_seed(0));
    let places = |code| {
        on_large_stack(|| session.analyze("code", code, &no_files).problems())
            .unwrap()
            .into_iter()
            .map(|found| found.place)
    };
    assert_eq!(places("let x = 1").count(), 0);
    assert!(places("1 + x").eq([Some(4..5)]));
}

#[test]
fn a_script_renames_only_what_would_reach_back() {
    let script = |entries: &str| as_script(&entries.split(" | ").map(String::from).collect::<Vec<_>>()).0;
    assert_eq!(script("max(1, 2) | fn max(a) { a } | max(3)"), "max(1, 2)\nfn my_max(a) { a }\nmy_max(3)\n");
    assert_eq!(
        script("die x = min(d6, 3) | let min = min(1, 2); min"),
        "die x = min(d6, 3)\nlet my_min = min(1, 2); my_min\n"
    );
    assert_eq!(script("sum([1]) | let sum = 2 | sum"), "sum([1])\nlet sum = 2\nsum\n");
}

#[test]
fn help_is_for_the_word_under_the_pointer() {
    let code = "let sum = max(4d6kh3, d) # min";
    let topics = ["let", "sum", "max", "kh", "d)", "min"].map(|word| Some(word_at(code, code.find(word)?)?.1));
    assert_eq!(topics, [Some("let"), None, Some("max"), Some("dice"), None, None]);
}
