//! `dice mark`. Each script is marked by a process of its own, since only that can be given a memory limit of its own
//! and be ended in the middle of an operation.

use super::arguments::{Format, MarkArguments, Options};
use super::files;
use super::stopping::Status;
use super::streams::{self, Stream, tell};
use crate::diagnostic::{Result, counted, error, warning};
use crate::eval::Settings;
use crate::host::{self, Verdict};
use crate::marking::{self, AnswerKey, Examiner, Marks, Paper, Place};
use crate::render::{html, marks};
use crate::sources::Sources;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// For each script. Several run at once, so it is less than a run's.
const MEMORY_BYTES: f64 = (1u64 << 30) as f64;

/// How many statements of one script may be ended by force, each at the cost of a new process.
const MOST_GIVEN_UP: usize = 3;
/// Tells a worker those statements.
const GIVEN_UP: &str = "DICE_GIVEN_UP";

struct Desk<'a> {
    started: Instant,
    data: &'a [PathBuf],
    memory_limit: u64,
    /// When memory was last measured, and how much was in use at the first look during this statement.
    last_look: Mutex<(f64, Option<u64>)>,
    /// Only in a worker, which says on a line of its own where it has got to.
    given_up: Option<Vec<Place>>,
}

impl<'a> Desk<'a> {
    fn new(arguments: &'a MarkArguments, options: &Options) -> Self {
        let memory_limit = (MEMORY_BYTES * options.budget) as u64;
        let places = || std::env::var(GIVEN_UP).unwrap_or_default().split(' ').flat_map(str::parse).collect();
        let given_up = arguments.worker.then(places);
        Desk { started: Instant::now(), data: &arguments.data, memory_limit, last_look: Mutex::default(), given_up }
    }
}

impl Examiner for Desk<'_> {
    fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn is_out_of_memory(&self) -> bool {
        let (when, at_start) = &mut *host::locked(&self.last_look);
        if self.seconds() < *when + 0.005 {
            return false;
        }
        *when = self.seconds();
        let memory = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64);
        let with_leftovers = *at_start.get_or_insert(memory) + self.memory_limit / 8;
        memory > with_leftovers.clamp(self.memory_limit, 2 * self.memory_limit)
    }

    fn begin_statement(&self) {
        host::locked(&self.last_look).1 = None;
    }

    fn reach(&self, place: Place) {
        if self.given_up.is_some() {
            // Whoever would read this also finds that the paper is missing.
            let _ = writeln!(std::io::stdout(), "{place}");
        }
    }

    fn given_up(&self) -> &[Place] {
        self.given_up.as_deref().unwrap_or_default()
    }

    fn data(&self, name: &str) -> Option<Result<Vec<u8>>> {
        let path = self.data.iter().find(|path| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)))?;
        Some(files::read(&path.to_string_lossy()))
    }
}

fn seconds(options: &Options) -> f64 {
    options.timeout.unwrap_or(marking::USUAL_SECONDS)
}

fn seed(options: &Options) -> u64 {
    options.seed.unwrap_or(1)
}

pub fn run(arguments: &MarkArguments, options: &Options) -> Status {
    let settings = Settings { threads: Some(1), budget: options.budget, ..Settings::with_seed(seed(options)) };
    let unplaced = |failure| (vec![failure], Sources::default());
    let result = files::read_script(&arguments.key).map_err(unplaced).and_then(|text| {
        let (name, desk) = (files::display_name(&arguments.key), Desk::new(arguments, options));
        let key = AnswerKey::with_data(name, &text, settings, seconds(options), &|name| desk.data(name))?;
        if arguments.worker { work(&key, arguments, options) } else { mark_all(&key, &text, arguments, options) }
            .map_err(unplaced)
    });
    result.map_or_else(|(failures, sources)| tell(options, &failures, &sources), |()| Status::Success)
}

fn mark_all(key: &AnswerKey, key_text: &str, arguments: &MarkArguments, options: &Options) -> Result<()> {
    let scripts = gather(arguments, options)?;
    for path in &arguments.data {
        File::open(path).map_err(|cause| host::unreadable(&path.to_string_lossy(), &cause))?;
    }
    let names = |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy().into_owned()).collect::<Vec<_>>();
    let inputs = [names(&scripts), names(&arguments.data), vec![arguments.key.clone()]].concat();
    options.report.iter().try_for_each(|report| files::refuse_replacing(report, &inputs))?;
    let blank = key.try_out(&Desk::new(arguments, options))?;
    for free in blank.answers.iter().filter(|answer| answer.verdict == Verdict::Right) {
        let found = warning(format!("even an empty script passes the check \"{}\"", free.label));
        let hint =
            "a built-in, or a name that the key defines, is never the student's; to make it so, leave it as `...`";
        tell(options, &[found.hint(hint)], &Sources::default());
    }

    let bar = ProgressBar::new(scripts.len() as u64);
    if let Ok(style) = ProgressStyle::with_template("{wide_bar} {pos} of {len} scripts") {
        bar.set_style(style.progress_chars(if options.ascii { "#-" } else { "█░" }));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build();
    let pool = pool.map_err(|cause| error(format!("cannot start a thread: {cause}")))?;
    let mark = |script: &PathBuf| {
        let paper = mark_apart(script, key_text, arguments, options);
        bar.inc(1);
        paper.map(|paper| (script.to_string_lossy().into_owned(), paper))
    };
    let papers: std::io::Result<Vec<_>> = pool.install(|| scripts.par_iter().with_max_len(1).map(mark).collect());
    bar.finish_and_clear();
    let papers = papers.map_err(|cause| error(format!("cannot start a process: {cause}")))?;
    marking::check_key(papers.iter().map(|(file, paper)| (&**file, paper)))?;
    let table = Marks::new(&blank, &papers);

    let shown = streams::to_stdout(&match options.format {
        Format::Text => marks::text(&table, streams::style(options, Stream::Output)),
        Format::Json => marks::json(&table),
        Format::Csv => marks::csv(&table),
    });
    let page = || html::document(&format!("Marks by {}", arguments.key), seed(options), &marks::html(&table));
    options.report.iter().try_for_each(|report| files::write_whole(report, &page())).and(shown)
}

/// The files that were named, and the scripts under the folders, but never the key.
fn gather(arguments: &MarkArguments, options: &Options) -> Result<Vec<PathBuf>> {
    let (mut scripts, mut others) = (Vec::new(), Vec::new());
    for path in &arguments.scripts {
        match fs::metadata(path).map_err(|cause| host::unreadable(&path.to_string_lossy(), &cause))? {
            found if found.is_dir() => walk(path, &mut scripts, &mut others)?,
            _ => scripts.push(path.clone()),
        }
    }
    let real = |path: &Path| fs::canonicalize(path).unwrap_or(path.into());
    let not_work: Vec<PathBuf> = arguments
        .data
        .iter()
        .chain(&options.report)
        .map(|path| real(path))
        .chain([real(Path::new(&arguments.key))])
        .collect();
    let mut seen = std::collections::BTreeSet::new();
    scripts.retain(|path| !not_work.contains(&real(path)) && seen.insert(real(path)));
    others.retain(|path| !not_work.contains(&real(path)));
    if !others.is_empty() {
        let names: Vec<_> = others.iter().take(20).map(|path| path.to_string_lossy()).collect();
        let found = warning(format!("{} left out: {}", counted(others.len(), "file"), names.join(", ")));
        tell(
            options,
            &[found.hint("a folder's scripts end in .dice; name any other file itself")],
            &Sources::default(),
        );
    }
    if scripts.is_empty() { Err(error("there is no script to mark")) } else { Ok(scripts) }
}

fn walk(folder: &Path, scripts: &mut Vec<PathBuf>, others: &mut Vec<PathBuf>) -> Result<()> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|cause| host::unreadable(&folder.to_string_lossy(), &cause))?;
    entries.sort_by_key(|entry| (entry.file_name().to_ascii_lowercase(), entry.file_name()));
    for entry in entries {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        match entry.file_type() {
            _ if name.starts_with('.') || name == "__macosx" => {}
            Ok(kind) if kind.is_dir() => walk(&entry.path(), scripts, others)?,
            // Notepad adds an ending of its own.
            _ if name.trim_end_matches(".txt").ends_with(".dice") => scripts.push(entry.path()),
            _ => others.push(entry.path()),
        }
    }
    Ok(())
}

/// A worker that dies in a statement is followed by one that leaves that statement out.
fn mark_apart(script: &Path, key: &str, arguments: &MarkArguments, options: &Options) -> std::io::Result<Paper> {
    let mut given_up: Vec<String> = Vec::new();
    loop {
        let last_line = ask_worker(script, key, &given_up.join(" "), arguments, options)?;
        match serde_json::from_str(&last_line).ok().as_ref().and_then(Paper::from_json) {
            Some(paper) => return Ok(paper),
            None if given_up.len() < MOST_GIVEN_UP && !last_line.is_empty() => given_up.push(last_line),
            None => {
                return Ok(Paper::failed(format!(
                    "the timeout of {} s has passed, or the memory ran out",
                    seconds(options)
                )));
            }
        }
    }
}

/// Gives the last line that it wrote.
fn ask_worker(
    script: &Path,
    key: &str,
    given_up: &str,
    arguments: &MarkArguments,
    options: &Options,
) -> std::io::Result<String> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["mark", "--worker"]).env(GIVEN_UP, given_up);
    command.args(
        [
            ("--seed", seed(options).to_string()),
            ("--timeout", seconds(options).to_string()),
            ("--budget", options.budget.to_string()),
        ]
        .map(|(name, value)| format!("{name}={value}")),
    );
    command.args(arguments.data.iter().flat_map(|path| [Path::new("--data").into(), Path::new(".").join(path)]));
    command.args(["--", "-"]).arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut worker = command.spawn()?;
    // A worker that has died shows in its missing paper.
    let _ = worker.stdin.take().map(|mut input| input.write_all(key.as_bytes()));
    Ok(String::from_utf8_lossy(&worker.wait_with_output()?.stdout).lines().next_back().unwrap_or_default().into())
}

/// Marks one script, in a process that `ask_worker` has started.
fn work(key: &AnswerKey, arguments: &MarkArguments, options: &Options) -> Result<()> {
    let (seconds, mut script) = (seconds(options), Vec::new());
    // The script and the key each stop within twice the time, unless they are stuck inside one operation.
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(Duration::from_secs_f64(4.0 * seconds + 5.0));
        Status::Failure.exit()
    });
    let most = marking::MOST_SCRIPT_BYTES as u64 + 1;
    let paper = match File::open(&arguments.scripts[0]).and_then(|file| file.take(most).read_to_end(&mut script)) {
        Ok(_) => key.mark(&script, &Desk::new(arguments, options)),
        Err(cause) => Paper::failed(format!("the file cannot be read: {}", cause.kind())),
    };
    streams::to_stdout(&format!("{}\n", paper.to_json()))
}
