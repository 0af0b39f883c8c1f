//! The answers of `ide`, in the page's terms.

use super::notices::in_page_terms;
use super::places::{byte_offset, place, units};
use super::{Browser, read};
use crate::eval::Settings;
use crate::ide;
use crate::session::Session;
use serde_json::{Value as Json, json};

pub fn highlights(code: &str) -> Json {
    ide::highlights(code).into_iter().map(|(piece, class)| json!([units(piece), class.name()])).collect()
}

pub fn problems(code: &str, browser: &dyn Browser) -> Json {
    let problem = |found: ide::Problem| {
        let place = place(code, found.place.unwrap_or_default());
        json!({"isWarning": found.is_warning, "message": found.message, "hints": in_page_terms(&found.hints), "place": place})
    };
    let analysis = Session::new(Settings::with_seed(0)).analyze("script", code, &|path| read(browser, path));
    analysis.problems().into_iter().map(problem).collect()
}

pub fn sliders(code: &str, browser: &dyn Browser) -> Json {
    let sliders = ide::sliders(code, &|path| read(browser, path)).into_iter();
    sliders
        .map(|it| json!({"name": it.name, "place": place(code, it.place), "stops": it.stops, "position": it.position}))
        .collect()
}

fn topic(name: &str) -> Json {
    let Ok(topic) = ide::topic(name) else { return Json::Null };
    json!({"name": name, "form": topic.form, "help": topic.help, "example": topic.example, "gives": topic.gives})
}

pub fn completions(code: &str, offset: usize, known: &[String]) -> Json {
    let (start, names) = ide::completions(code, byte_offset(code, offset), known);
    let options: Json = names.iter().map(|name| json!({"name": name, "topic": topic(name)})).collect();
    json!({"from": units(&code[..start]), "options": options})
}

pub fn help(code: &str, offset: usize) -> Json {
    json!(
        ide::word_at(code, byte_offset(code, offset))
            .map(|(word, name)| json!({"place": place(code, word), "topic": topic(name)}))
    )
}

pub fn reference() -> Json {
    let area = |(title, names): (&str, Vec<&str>)| {
        let topics: Json = names.into_iter().map(topic).collect();
        json!({"title": title, "topics": topics})
    };
    ide::index().into_iter().map(area).collect()
}
