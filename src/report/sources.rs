//! `machline sources`: what was read, its time span, and what was not and why.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::table::Table;
use super::{Ink, Report, SCHEMA, write_json};
use crate::cluster::Cluster;
use crate::load::Plan;
use crate::model::Problem;
use crate::text::count;
use crate::time::Timestamp;
use crate::timeline::Rows;
use crate::vocab::Source;

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Tally {
    pub(crate) entries: usize,
    pub(crate) first: Option<Timestamp>,
    pub(crate) last: Option<Timestamp>,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.entries += other.entries;
        self.first = self.first.into_iter().chain(other.first).min();
        self.last = self.last.max(other.last);
    }

    pub(crate) fn cells(&self) -> [String; 3] {
        let show = |time: Option<Timestamp>| time.map_or("-".to_owned(), Timestamp::date_and_clock);
        [self.entries.to_string(), show(self.first), show(self.last)]
    }
}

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

impl<'a> Sources<'a> {
    pub(crate) fn of(cluster: &'a Cluster, rows: &'a Rows) -> Self {
        let files = &cluster.history.files;
        let mut tallies: Vec<Vec<(Source, Tally)>> = files.bundle.ids().map(|_| Vec::new()).collect();
        for entry in rows.iter() {
            let (own, time) = (&mut tallies[entry.file().index()], Some(entry.time()));
            match own.iter_mut().find(|(source, _)| *source == entry.source()) {
                Some((_, tally)) => (tally.entries, tally.last) = (tally.entries + 1, time),
                None => own.push((entry.source(), Tally { entries: 1, first: time, last: time })),
            }
        }
        let mut this = Self {
            schema: SCHEMA,
            files: Vec::new(),
            problems: rows.timeline().problems(),
            skipped: Vec::new(),
            duplicates: rows.timeline().copies(),
        };
        for (id, mut own) in files.bundle.ids().zip(tallies) {
            let file = files.name(id);
            match files.plan(id) {
                _ if !own.is_empty() => {}
                Plan::Log(log) => own.push((log.source, Tally::default())),
                Plan::Events { .. } => own.push((Source::Event, Tally::default())),
                Plan::Document if files.bundle.file(id).role == crate::bundle::Role::Objects => {
                    own.push((Source::Object, Tally::default()))
                }
                Plan::Foreign | Plan::Document | Plan::TrailCsv
                    if !rows.timeline().problems().iter().any(|problem| problem.file == file) =>
                {
                    this.skipped.push(file)
                }
                _ => {}
            }
            this.files.extend(own.into_iter().map(|(source, tally)| FileRow { file, source, tally }));
        }
        this
    }

    /// For each source that has entries: in how many files, and their tally.
    pub(crate) fn by_source(&self) -> BTreeMap<Source, (usize, Tally)> {
        let mut sums: BTreeMap<Source, (usize, Tally)> = BTreeMap::new();
        for row in self.files.iter().filter(|row| row.tally.entries > 0) {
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
        let mut files = Table::new(&["source", ">entries", "first", "last", "file"]);
        let mut rows: Vec<&FileRow<'_>> = self.files.iter().filter(|row| row.tally.entries > 0).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.source));
        for row in &rows {
            files.row(
                Ink::Plain,
                [row.source.to_string()].into_iter().chain(row.tally.cells()).chain([row.file.to_owned()]).collect(),
            );
        }
        files.text(out, report.style)?;
        self.skipped.iter().try_for_each(|file| writeln!(out, "skipped, not about machines: {file}"))?;

        writeln!(out, "\n{}\n", report.headline())?;
        let mut summary = Table::new(&["source", ">files", ">entries", "first", "last"]);
        for (source, (files, tally)) in self.by_source() {
            summary.row(Ink::Plain, [source.to_string(), files.to_string()].into_iter().chain(tally.cells()).collect());
        }
        summary.text(out, report.style)?;
        let (empty, problems) = (count(self.files.len() - rows.len(), "file"), count(self.problems.len(), "problem"));
        writeln!(out, "\n{empty} without entries, {} counted once, {problems}.", count(self.duplicates, "duplicate"))?;
        self.problems
            .iter()
            .try_for_each(|problem| writeln!(out, "{} {problem}", report.style.paint(Ink::Yellow, "problem:")))
    }
}
