//! What the explorer hands out: Markdown timelines, and the command that reproduces the view.

use super::state::App;
use crate::model::Entry;
use crate::report::markdown;
use crate::text::{count, shell_quote};

/// Terminals drop a clipboard sequence much past 64 kB.
pub(super) const CLIPBOARD_BYTES: usize = 60_000;
pub(super) const FILE_BYTES: usize = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Export {
    Row,
    Marks,
    View,
}

impl App {
    /// The Markdown, and a phrase that says what is in it.
    pub(super) fn markdown(&self, what: Export, most_bytes: usize) -> (String, String) {
        let cluster = &*self.cluster;
        let machines = self.shown_machines().filter(|_| what == Export::View);
        let report = self.report(machines.as_deref());
        let mut texts = cluster.history.texts.reader();
        let mut item = |entry: Entry, repeats: String| {
            let note = self.marks.on(cluster, &entry).map_or("", |mark| &mark.note);
            markdown::entry(
                report,
                cluster.links(&entry),
                &entry,
                &report.style.mask(&texts.get(&entry).message),
                &repeats,
            ) + &markdown::note(report, note)
        };
        let of_row = |row: usize| {
            let fold = self.listing.fold_at(row).filter(|fold| fold.count > 1);
            let repeats =
                fold.map(|fold| format!(", {} times until {}Z", fold.count, fold.last.clock())).unwrap_or_default();
            self.listing.rows.get(row).map(|entry| (entry, repeats))
        };
        let total = match what {
            Export::Row => usize::from(self.current().is_some()),
            Export::Marks => self.marks.list.len(),
            Export::View => self.listing.len(),
        };
        let (mut text, mut written) = (markdown::timeline_heading(report) + "\n", 0);
        while written < total && text.len() < most_bytes {
            let line = match (what, self.marks.list.get(written)) {
                (Export::Marks, Some(mark)) => match mark.entry(cluster) {
                    Some(entry) => item(entry, String::new()),
                    None => {
                        markdown::remembered(mark.time, &mark.message, &mark.file, mark.line)
                            + &markdown::note(report, &mark.note)
                    }
                },
                _ => of_row(if what == Export::Row { self.cursor } else { written })
                    .map(|(entry, repeats)| item(entry, repeats))
                    .unwrap_or_default(),
            };
            text.extend([&line, "\n"]);
            written += 1;
        }
        let noun = if what == Export::Marks { "mark" } else { "row" };
        if written == total {
            return (text, count(total, noun));
        }
        text.push_str(&format!("- ({} more left out)\n", total - written));
        (text, format!("the first {written} of {}", count(total, noun)))
    }

    /// Opens the explorer on the same rows, or prints them when piped.
    pub(super) fn command_line(&self) -> String {
        let filter = &self.view.filter;
        let mut words = self.launch.command.clone();
        let mut add = |flag: &str, value: &str| words.extend([flag.to_owned(), value.to_owned()]);
        match (self.shown_machines(), self.view.machine) {
            (Some(_), None)
                if self.view.selected.is_empty()
                    && self.cluster.history.roster.select(&self.view.typed).len() == self.machines.len() =>
            {
                add("-m", self.view.typed.trim())
            }
            (shown, _) => shown.into_iter().flatten().for_each(|id| add("-m", self.subject(id).name())),
        }
        add("--scope", self.view.scope.as_str());
        filter.sources.iter().flatten().for_each(|source| add("--source", source.as_str()));
        filter.level.iter().for_each(|level| add("--level", level.as_str()));
        filter.include.iter().for_each(|regex| add("--grep", regex.as_str()));
        filter.exclude.iter().for_each(|regex| add("--exclude", regex.as_str()));
        for (flag, time) in [("--since", filter.since), ("--until", filter.until)] {
            time.iter().for_each(|time| add(flag, &time.to_string().replace(".000000000", "")));
        }
        words.iter().map(|word| shell_quote(word)).collect::<Vec<_>>().join(" ")
    }
}
