//! The marks of a class as text, CSV, JSON and HTML. The fields are a promise: see `docs/teaching.md`.

use super::checks::{color, sign, word};
use super::{Style, csv::inert, csv::marked, escaped, json, pad_left, pad_right, paint, prose};
use crate::diagnostic::counted;
use crate::host::Verdict;
use crate::marking::{MarkedScript, Marks};
use serde_json::{Value as Json, json};
use unicode_width::UnicodeWidthStr;

/// Labels up to this long head their columns, and longer ones are numbered.
const LONGEST_HEADING: usize = 6;

pub fn text(marks: &Marks, style: Style) -> String {
    let are_short = marks.questions.iter().all(|label| label.width() <= LONGEST_HEADING);
    let heading =
        |(index, label): (usize, &String)| if are_short { style.fit(label, 20) } else { (index + 1).to_string() };
    let headings: Vec<String> = marks.questions.iter().enumerate().map(heading).collect();
    let files: Vec<String> = marks.rows.iter().map(|row| style.fit(&row.file, 200)).collect();
    let file_width = files.iter().map(|file| file.width()).max().unwrap_or(0).max("file".len());
    let cell = |question: usize, text: &str| pad_left(text, headings[question].width().max(2));
    let line = |file: &str, score: &str, cells: Vec<String>, error: &str| {
        let line = format!(" {}  {}  {}  {error}", pad_right(file, file_width), pad_left(score, 5), cells.join(" "));
        line.trim_end().to_owned()
    };
    let top = headings.iter().enumerate().map(|(question, heading)| cell(question, heading)).collect();
    let mut lines = vec![style.paint(paint::BOLD, &line("file", "score", top, "error"))];
    for (row, file) in marks.rows.iter().zip(&files) {
        let mark = |(question, (verdict, _)): (usize, &(Verdict, String))| {
            style.paint(color(*verdict), &cell(question, &style.signs(sign(*verdict))))
        };
        let error = style.fit(row.error.as_deref().unwrap_or_default(), 250);
        lines.push(line(file, &row.score().to_string(), row.answers.iter().enumerate().map(mark).collect(), &error));
    }
    lines.push(String::new());
    for (question, label) in marks.questions.iter().enumerate() {
        let number = if are_short { String::new() } else { format!("{}. ", question + 1) };
        lines.push(format!(
            " {number}{}: {} of {} right",
            style.fit(label, 100),
            marks.passes(question),
            marks.rows.len()
        ));
    }
    lines.push(format!(" {}", style.signs(&legend(marks))));
    let notes = marks.rows.iter().zip(&files).flat_map(|(row, file)| {
        let noted = marks.questions.iter().zip(&row.answers).filter(|(_, (_, note))| !note.is_empty());
        noted.map(move |(label, (_, note))| format!(" {file}, {}: {}", style.fit(label, 100), style.fit(note, 1_000)))
    });
    let notes = Vec::from_iter(notes);
    lines.extend((!notes.is_empty()).then(String::new).into_iter().chain(notes));
    lines.join("\n") + "\n"
}

fn legend(marks: &Marks) -> String {
    format!("scores are out of {}; ✓ right, ✗ wrong, - no answer", marks.questions.len())
}

pub fn csv(marks: &Marks) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let headings =
        ["file".into(), "score".into()].into_iter().chain(marks.questions.iter().cloned()).chain(["error".into()]);
    let row = |row: &MarkedScript| {
        let points = row.answers.iter().map(|(verdict, _)| u8::from(*verdict == Verdict::Right).to_string());
        [row.file.clone(), row.score().to_string()]
            .into_iter()
            .chain(points)
            .chain([row.error.clone().unwrap_or_default()])
            .collect()
    };
    for cells in [Vec::from_iter(headings)].into_iter().chain(marks.rows.iter().map(row)) {
        // Writing to memory cannot fail.
        let _ = writer.write_record(cells.into_iter().map(inert));
    }
    marked(String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into())
}

pub fn json(marks: &Marks) -> String {
    let row = |row: &MarkedScript| {
        let question = |(label, (verdict, note)): (&String, &(Verdict, String))| json!({"label": label, "result": word(*verdict), "note": (!note.is_empty()).then_some(note)});
        let questions: Json = marks.questions.iter().zip(&row.answers).map(question).collect();
        json!({"type": "mark", "file": row.file, "score": row.score(), "questions": questions, "error": row.error})
    };
    json::lines(&marks.rows.iter().map(row).collect::<Vec<_>>())
}

/// The table, and under it what went wrong in each script.
pub fn html(marks: &Marks) -> String {
    let questions = || marks.questions.iter().enumerate();
    let headings: String =
        questions().map(|(index, label)| format!("<th title=\"{}\">{}</th>", escaped(label), index + 1)).collect();
    let row = |row: &MarkedScript| {
        let cell = |(verdict, note): &(Verdict, String)| {
            format!("<td class=\"{}\" title=\"{}\">{}</td>", word(*verdict), escaped(note), sign(*verdict))
        };
        let (file, error) = (escaped(&row.file), prose::inline(row.error.as_deref().unwrap_or_default()));
        let cells: String = row.answers.iter().map(cell).collect();
        format!(
            "<tr><th class=\"words\">{file}</th><td>{}</td>{cells}<td class=\"words\">{error}</td></tr>\n",
            row.score()
        )
    };
    let listed = |(index, label): (usize, &String)| {
        format!(
            "<li>{}: {} of {} right</li>\n",
            escaped(label),
            marks.passes(index),
            counted(marks.rows.len(), "script")
        )
    };
    let feedback = |row: &MarkedScript| {
        let notes = marks.questions.iter().zip(&row.answers).filter(|(_, (_, note))| !note.is_empty());
        let notes: String =
            notes.map(|(label, (_, note))| format!("<li>{}: {}</li>\n", escaped(label), prose::inline(note))).collect();
        (!notes.is_empty()).then(|| format!("<h3>{}</h3>\n<ul>\n{notes}</ul>\n", escaped(&row.file)))
    };
    let feedback: String = marks.rows.iter().filter_map(feedback).collect();
    format!(
        "<table class=\"marks\">\n<thead><tr><th class=\"words\">file</th><th>score</th>{headings}<th class=\"words\">error</th></tr></thead>\n\
         <tbody>\n{rows}</tbody>\n</table>\n<p class=\"note\">{legend}</p>\n<h2>Questions</h2>\n<ol>\n{listed}</ol>\n{title}{feedback}",
        rows = marks.rows.iter().map(row).collect::<String>(),
        legend = legend(marks),
        listed = questions().map(listed).collect::<String>(),
        title = if feedback.is_empty() { "" } else { "<h2>Wrong answers</h2>\n" },
    )
}
