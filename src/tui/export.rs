//! What the explorer hands out: Markdown timelines, and the command that reproduces the view.

use std::path::{Path, PathBuf};

use super::comment;
use super::context::ViewContext;
use super::marks::Mark;
use crate::cluster::view::TextReader;
use crate::model::Entry;
use crate::report::save::{self, Replace, SaveError};
use crate::report::{Report, markdown};
use crate::text::{count, shell_quote};
use crate::time::Timestamp;

/// Terminals drop a clipboard sequence much past 64 kB.
pub(crate) const CLIPBOARD_BYTES: usize = 60_000;
const FILE_BYTES: usize = 20_000_000;
const MOST_NUMBERED_FILES: usize = 1000;
/// A regex that matches any text.
const EVERY_MESSAGE: &str = "^";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Export {
    Row,
    Marks,
    View,
    Comment,
}

pub(crate) struct Excerpt {
    pub(crate) markdown: String,
    /// A phrase that says what is in it, such as "3 rows".
    pub(crate) contents: String,
}

pub(crate) fn excerpt(context: &ViewContext<'_>, what: Export, most_bytes: usize) -> Excerpt {
    let machines = if what == Export::View { context.shown_machines() } else { None };
    let report = Report::new(context.cluster, machines.as_deref(), context.options.style);
    let mut items = ItemWriter { context, report, texts: context.cluster.texts().reader() };
    let total = match what {
        Export::Row => usize::from(context.current().is_some()),
        Export::Marks => context.marks.list.len(),
        Export::View => context.listing.len(),
        Export::Comment => {
            return Excerpt { markdown: comment::write(context), contents: "the bug comment".to_owned() };
        }
    };

    let mut text = markdown::timeline_heading(report) + "\n";
    let mut written = 0;
    while written < total && text.len() < most_bytes {
        let item = match what {
            Export::Row => items.row(context.cursor),
            Export::Marks => items.mark(&context.marks.list[written]),
            Export::View | Export::Comment => items.row(written),
        };
        text.push_str(&item);
        text.push('\n');
        written += 1;
    }

    let mut contents = count(total, if what == Export::Marks { "mark" } else { "row" });
    if written < total {
        text.push_str(&format!("- ({} more left out)\n", total - written));
        contents = format!("the first {written} of {contents}");
    }
    Excerpt { markdown: text, contents }
}

/// Words one item of a Markdown list at a time.
struct ItemWriter<'a> {
    context: &'a ViewContext<'a>,
    report: Report<'a>,
    texts: TextReader<'a>,
}

impl ItemWriter<'_> {
    fn row(&mut self, row: usize) -> String {
        let Some(entry) = self.context.listing.rows.get(row) else { return String::new() };
        let repeats = match self.context.listing.repeats_at(row) {
            Some(fold) => format!(", {} times until {}", fold.count, fold.last.clock()),
            None => String::new(),
        };
        self.entry(&entry, &repeats)
    }

    fn mark(&mut self, mark: &Mark) -> String {
        if let Some(entry) = mark.row.entry(self.context.cluster) {
            return self.entry(&entry, "");
        }
        markdown::remembered(mark.row.time, &mark.row.message, &mark.row.file, mark.row.line)
            + &markdown::note(self.report, &mark.note)
    }

    fn entry(&mut self, entry: &Entry, repeats: &str) -> String {
        let note = self.context.marks.on(self.context.cluster, entry).map_or("", |mark| &mark.note);
        let message = self.texts.message(entry);
        markdown::entry(self.report, self.context.links(entry), entry, &message, repeats)
            + &markdown::note(self.report, note)
    }
}

pub(crate) fn free_file_name() -> String {
    for number in 1..MOST_NUMBERED_FILES {
        let name = if number == 1 { "timeline.md".to_owned() } else { format!("timeline-{number}.md") };
        if !Path::new(&name).exists() {
            return name;
        }
    }
    String::new()
}

/// Returns a phrase that says what was written.
pub(crate) fn write_file(
    context: &ViewContext<'_>,
    what: Export,
    name: &str,
    may_replace: bool,
) -> Result<String, String> {
    if name.is_empty() {
        return Err("type a file's name, or press Esc".to_owned());
    }
    let path = expand_home(name);
    let replace = if may_replace { Replace::Any } else { Replace::EmptyOrReport };
    let excerpt = excerpt(context, what, FILE_BYTES);
    match save::write(&path, excerpt.markdown.as_bytes(), &context.options.inputs, replace) {
        Ok(()) => Ok(excerpt.contents),
        Err(SaveError::Exists(_)) => Err("that file exists; Enter again replaces it".to_owned()),
        Err(error) => Err(error.to_string()),
    }
}

fn expand_home(name: &str) -> PathBuf {
    match (name.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(name),
    }
}

/// Opens the explorer on the same rows, or prints them when piped.
pub(crate) fn command_line(context: &ViewContext<'_>) -> String {
    let filter = &context.query.filter;
    let mut words = context.options.command.clone();
    let mut add = |flag: &str, value: &str| {
        words.push(flag.to_owned());
        words.push(value.to_owned());
    };
    for machine in machine_arguments(context) {
        add(if context.query.written_on { "--on" } else { "-m" }, &machine);
    }
    for &host in filter.on.iter().flatten() {
        add("--on", context.subject(host).name());
    }
    for glob in &filter.speakers {
        add("--component", &glob.written);
    }
    if let Some(pattern) = &filter.only_pattern {
        add("--grep", &pattern.regex);
    }
    for pattern in &filter.hidden_patterns {
        add("--exclude", &pattern.regex);
    }
    add("--scope", context.query.scope.as_str());
    if let Some(sources) = &filter.sources {
        // Without `--source` every source is shown, so "none" has to be said another way.
        if sources.is_empty() {
            add("--exclude", EVERY_MESSAGE);
        }
        for source in sources {
            add("--source", source.as_str());
        }
    }
    if let Some(level) = filter.level {
        add("--level", level.as_str());
    }
    for regex in &filter.include {
        add("--grep", regex.as_str());
    }
    for regex in &filter.exclude {
        add("--exclude", regex.as_str());
    }
    if let Some(since) = filter.since {
        add("--since", &time_argument(since));
    }
    if let Some(until) = filter.until {
        add("--until", &time_argument(until));
    }
    words.iter().map(|word| shell_quote(word)).collect::<Vec<_>>().join(" ")
}

/// What was typed, where `-m` would choose the same machines by it; otherwise their names.
fn machine_arguments(context: &ViewContext<'_>) -> Vec<String> {
    let Some(shown) = context.shown_machines() else { return Vec::new() };
    let choice = context.choice;
    let is_by_typing = choice.pointed.is_none() && choice.selected.is_empty();
    if is_by_typing && context.cluster.machines_named(&choice.typed).len() == context.listed.len() {
        return vec![choice.typed.trim().to_owned()];
    }
    shown.iter().map(|&id| context.subject(id).name().to_owned()).collect()
}

fn time_argument(time: Timestamp) -> String {
    time.to_string().replace(".000000000", "")
}
