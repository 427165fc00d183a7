//! `machline sources`: what was read, its time span, and what was not and why.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::json::{SCHEMA, write_json};
use super::selection::Report;
use super::style::{PLAIN, YELLOW};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::bundle::Role;
use crate::cluster::Cluster;
use crate::load::Plan;
use crate::model::Problem;
use crate::text::count;
use crate::time::Timestamp;
use crate::timeline::Rows;
use crate::vocab::Source;

/// How many entries there are, and from when to when.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Tally {
    pub(crate) entries: usize,
    pub(crate) first: Option<Timestamp>,
    pub(crate) last: Option<Timestamp>,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.entries += other.entries;
        if self.first.is_none() || (other.first.is_some() && other.first < self.first) {
            self.first = other.first;
        }
        self.last = self.last.max(other.last);
    }

    pub(crate) fn cells(&self) -> [String; 3] {
        let show = |time: Option<Timestamp>| time.map_or("-".to_owned(), Timestamp::date_and_clock);
        [self.entries.to_string(), show(self.first), show(self.last)]
    }
}

/// The entries of one source in one file.
#[derive(Serialize)]
struct FileRow<'a> {
    file: &'a str,
    source: Source,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Serialize)]
pub(crate) struct Sources<'a> {
    schema: u32,
    files: Vec<FileRow<'a>>,
    pub(crate) problems: &'a [Problem],
    /// Files that were opened and hold nothing that machline reads.
    pub(crate) skipped: Vec<&'a str>,
    /// Entries and objects that were counted once, though several files hold them.
    pub(crate) duplicates: usize,
}

/// For each file in order, a row for each source that has entries in it.
fn tally_files<'a>(cluster: &'a Cluster, rows: &Rows) -> Vec<Vec<FileRow<'a>>> {
    let files = &cluster.history.files;
    let mut by_file: Vec<Vec<FileRow<'a>>> = files.bundle.ids().map(|_| Vec::new()).collect();
    for entry in rows.iter() {
        let file_rows = &mut by_file[entry.file().index()];
        let time = Some(entry.time());
        if let Some(row) = file_rows.iter_mut().find(|row| row.source == entry.source()) {
            row.tally.entries += 1;
            row.tally.last = time;
        } else {
            let tally = Tally { entries: 1, first: time, last: time };
            file_rows.push(FileRow { file: files.name(entry.file()), source: entry.source(), tally });
        }
    }
    by_file
}

impl<'a> Sources<'a> {
    pub(crate) fn of(cluster: &'a Cluster, rows: &'a Rows) -> Self {
        let files = &cluster.history.files;
        let problems = rows.timeline().problems();
        let mut listed = Vec::new();
        let mut skipped = Vec::new();
        for (id, file_rows) in files.bundle.ids().zip(tally_files(cluster, rows)) {
            if !file_rows.is_empty() {
                listed.extend(file_rows);
                continue;
            }
            let file = files.name(id);
            let empty_row = |source| FileRow { file, source, tally: Tally::default() };
            let has_problem = || problems.iter().any(|problem| problem.file == file);
            match files.plan(id) {
                Plan::Log(log) => listed.push(empty_row(log.source)),
                Plan::Events { .. } => listed.push(empty_row(Source::Event)),
                Plan::Document if files.bundle.file(id).role == Role::Objects => listed.push(empty_row(Source::Object)),
                Plan::Foreign | Plan::Document | Plan::TrailCsv if !has_problem() => skipped.push(file),
                _ => {}
            }
        }
        Self { schema: SCHEMA, files: listed, problems, skipped, duplicates: rows.timeline().copies() }
    }

    fn files_with_entries(&self) -> impl Iterator<Item = &FileRow<'a>> {
        self.files.iter().filter(|row| row.tally.entries > 0)
    }

    /// For each source that has entries: in how many files, and their tally.
    pub(crate) fn by_source(&self) -> BTreeMap<Source, (usize, Tally)> {
        let mut sums: BTreeMap<Source, (usize, Tally)> = BTreeMap::new();
        for row in self.files_with_entries() {
            let (files, tally) = sums.entry(row.source).or_default();
            *files += 1;
            tally.add(row.tally);
        }
        sums
    }

    pub(crate) fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(out, self)
    }

    /// The summary comes last, where it stays on the screen.
    pub(crate) fn text(&self, out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
        self.file_table().text(out, report.style)?;
        for file in &self.skipped {
            writeln!(out, "skipped, not about machines: {file}")?;
        }
        writeln!(out, "\n{}\n", report.headline())?;
        self.source_table().text(out, report.style)?;

        let empty = count(self.files.len() - self.files_with_entries().count(), "file");
        let duplicates = count(self.duplicates, "duplicate");
        let problems = count(self.problems.len(), "problem");
        writeln!(out, "\n{empty} without entries, {duplicates} counted once, {problems}.")?;
        for problem in self.problems {
            writeln!(out, "{} {problem}", report.style.paint(YELLOW, "problem:"))?;
        }
        Ok(())
    }

    fn file_table(&self) -> Table {
        let mut rows: Vec<&FileRow<'_>> = self.files_with_entries().collect();
        rows.sort_by_key(|row| Reverse(row.source));
        let mut table = Table::new(&[Left("source"), Right("entries"), Left("first"), Left("last"), Left("file")]);
        for row in rows {
            let [entries, first, last] = row.tally.cells();
            table.row(PLAIN, vec![row.source.to_string(), entries, first, last, row.file.to_owned()]);
        }
        table
    }

    fn source_table(&self) -> Table {
        let mut table = Table::new(&[Left("source"), Right("files"), Right("entries"), Left("first"), Left("last")]);
        for (source, (files, tally)) in self.by_source() {
            let [entries, first, last] = tally.cells();
            table.row(PLAIN, vec![source.to_string(), files.to_string(), entries, first, last]);
        }
        table
    }
}
