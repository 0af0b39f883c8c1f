//! The papers of a class, lined up by question.

use super::{Answer, Paper};
use crate::host::Verdict;
use std::collections::{BTreeMap, BTreeSet};

pub struct Marks {
    /// All different, and none of them the name of another column.
    pub questions: Vec<String>,
    pub rows: Vec<MarkedScript>,
}

pub struct MarkedScript {
    pub file: String,
    /// A verdict and a note for each question.
    pub answers: Vec<(Verdict, String)>,
    pub error: Option<String>,
}

impl MarkedScript {
    pub fn score(&self) -> usize {
        self.answers.iter().filter(|(verdict, _)| *verdict == Verdict::Right).count()
    }
}

/// A statement of the key, and a check among those that it ran.
type QuestionId = (usize, usize);

fn by_question(paper: &Paper) -> BTreeMap<QuestionId, &Answer> {
    let statements = paper.answers.chunk_by(|a, b| a.statement == b.statement);
    statements
        .flat_map(|checks| checks.iter().enumerate().map(|(place, answer)| ((answer.statement, place), answer)))
        .collect()
}

impl Marks {
    /// `blank` is the paper of an empty script. A loop of checks has as many questions as any script got to.
    pub fn new(blank: &Paper, papers: &[(String, Paper)]) -> Marks {
        // An answer without a label stands for a statement that could not start, which need not be a question.
        let all = [blank].into_iter().chain(papers.iter().map(|(_, paper)| paper)).flat_map(by_question);
        let mut best = BTreeMap::<QuestionId, &Answer>::new();
        for (question, answer) in all.filter(|(_, answer)| !answer.label.is_empty()) {
            // Only a check that ran has worked its label out.
            let known = best.entry(question).or_insert(answer);
            if answer.verdict < known.verdict {
                *known = answer;
            }
        }
        let mut taken: BTreeSet<String> = ["file", "score", "error"].map(String::from).into();
        let distinct = |answer: &&Answer| {
            let mut names =
                (1..).map(|n| if n == 1 { answer.label.clone() } else { format!("{} ({n})", answer.label) });
            names.find(|name| taken.insert(name.clone())).unwrap_or_default()
        };
        let row = |(file, paper): &(String, Paper)| {
            let own = by_question(paper);
            let answer =
                |question| own.get(question).map_or((Verdict::ToDo, String::new()), |it| (it.verdict, it.note.clone()));
            let missing = paper.missing.first().map(|name| format!("`{name}` is not defined"));
            MarkedScript {
                file: file.clone(),
                answers: best.keys().map(answer).collect(),
                error: paper.error.clone().or(missing),
            }
        };
        Marks { questions: best.values().map(distinct).collect(), rows: papers.iter().map(row).collect() }
    }

    /// How many got a question right.
    pub fn passes(&self, question: usize) -> usize {
        self.rows.iter().filter(|row| row.answers[question].0 == Verdict::Right).count()
    }
}
