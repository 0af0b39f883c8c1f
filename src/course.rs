//! The lessons of `docs/course/`, built into the binary.

use crate::diagnostic::{Result, clipped, error};

pub struct Lesson {
    /// Markdown. Under `## Exercises`, each exercise is some prose and then a block of the language `exercise`.
    pub page: &'static str,
    solutions: &'static [&'static str],
}

macro_rules! lessons {
    ($($page:literal: $($solution:literal)+;)+) => {
        &[$(Lesson {
            page: include_str!(concat!("../docs/course/", $page, ".md")),
            solutions: &[$(include_str!(concat!("../docs/course/solutions/", $solution, ".dice"))),+],
        }),+]
    };
}

pub const LESSONS: &[Lesson] = lessons! {
    "1-one-die": "1-1" "1-2";
    "2-sums-and-spread": "2-1" "2-2" "2-3";
    "3-large-numbers": "3-1" "3-2";
    "4-cards-and-counting": "4-1" "4-2";
    "5-conditions-and-trees": "5-1" "5-2";
    "6-waiting": "6-1" "6-2";
    "7-expected-value": "7-1" "7-2";
    "8-the-bell-curve": "8-1" "8-2";
    "9-the-binomial": "9-1" "9-2";
    "10-describing-data": "10-1" "10-2";
    "11-bootstrap-and-testing": "11-1" "11-2";
    "12-continuous-chance": "12-1" "12-2";
    "13-formulas-and-best-choices": "13-1" "13-2";
};

pub fn list() -> String {
    LESSONS.iter().map(|lesson| format!("{}\n", lesson.title())).collect()
}

/// By its number, or by words from its title.
pub fn find(name: &str) -> Result<&'static Lesson> {
    let found = match name.trim_end_matches('.').parse::<usize>() {
        Ok(number) => LESSONS.get(number.wrapping_sub(1)),
        Err(_) => LESSONS.iter().find(|lesson| lesson.title().to_lowercase().contains(&name.to_lowercase())),
    };
    found.ok_or_else(|| {
        error(format!("there is no lesson `{}`", clipped(name, 40)))
            .hint(format!("they run from 1 to {}", LESSONS.len()))
    })
}

/// `[words](place)` as just its words.
fn without_links(text: &str) -> String {
    let mut pieces = text.split("](");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |mut plain, piece| {
        plain.rfind('[').map(|open| plain.remove(open));
        plain + piece.split_once(')').map_or(piece, |(_, rest)| rest)
    })
}

impl Lesson {
    /// With its number.
    pub fn title(&self) -> &'static str {
        self.page.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    pub fn number(&self) -> &'static str {
        self.title().split('.').next().unwrap_or_default()
    }

    /// Each stretch of prose, with the language and the code of the block after it.
    fn parts(page: &str) -> impl Iterator<Item = (String, &str, &str)> {
        let mut pieces = page.split("```");
        std::iter::from_fn(move || {
            let prose = without_links(pieces.next()?.trim());
            let (language, code) = pieces.next().and_then(|block| block.split_once('\n')).unwrap_or_default();
            Some((prose, language, code))
        })
    }

    /// For a terminal. The page's last line is links, which lead nowhere there.
    pub fn text(&self) -> String {
        let part = |(prose, language, code): (String, &str, &str)| {
            let margin = if language == "output" { "    > " } else { "    " };
            let code: String =
                code.lines().map(|line| format!("{margin}{line}").trim_end().to_owned() + "\n").collect();
            (!code.is_empty()).then(|| if prose.is_empty() { code + "\n" } else { format!("{prose}\n\n{code}\n") })
        };
        Lesson::parts(self.page).filter_map(part).collect()
    }

    /// The question and the code of each exercise.
    pub fn exercises(&self) -> impl Iterator<Item = (String, &'static str)> {
        let section = self.page.split_once("\n## Exercises\n").map_or("", |(_, section)| section);
        Lesson::parts(section).filter(|(_, language, _)| *language == "exercise").map(|(prose, _, code)| (prose, code))
    }

    pub fn worksheet(&self) -> String {
        self.sheet(self.exercises().map(|(_, code)| code))
    }

    pub fn solved_worksheet(&self) -> String {
        self.sheet(
            self.solutions.iter().map(|solution| solution.split_once('\n').map_or(*solution, |(_title, code)| code)),
        )
    }

    fn sheet<'c>(&self, codes: impl Iterator<Item = &'c str>) -> String {
        let exercise = |((question, _), code): ((String, &str), &str)| {
            let comments: String =
                question.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect();
            format!("\n{comments}{code}")
        };
        format!("## Lesson {}\n{}", self.title(), self.exercises().zip(codes).map(exercise).collect::<String>())
    }
}
