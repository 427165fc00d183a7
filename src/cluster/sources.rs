//! What was read, its time span, and what was not and why.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::opened::Cluster;
use crate::bundle::Role;
use crate::load::{Files, Plan};
use crate::model::{FileId, Problem};
use crate::time::Timestamp;
use crate::timeline::{FileCount, Rows};
use crate::vocab::Source;

/// How many entries there are, and from when to when.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Totals {
    pub(crate) entries: usize,
    pub(crate) first: Option<Timestamp>,
    pub(crate) last: Option<Timestamp>,
}

impl Totals {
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
pub(crate) struct FileRow<'a> {
    pub(crate) file: &'a str,
    pub(crate) source: Source,
    #[serde(flatten)]
    pub(crate) totals: Totals,
}

#[derive(Serialize)]
pub(crate) struct Unread<'a> {
    pub(crate) reason: &'a str,
    pub(crate) files: usize,
    pub(crate) example: &'a str,
}

#[derive(Serialize)]
pub(crate) struct PassedOver<'a> {
    pub(crate) file: &'a str,
    pub(crate) prose_lines: usize,
    /// The lines on which tables and descriptions of other kinds start.
    pub(crate) tables: &'a [u32],
}

#[derive(Serialize)]
pub(crate) struct Sources<'a> {
    pub(crate) files: Vec<FileRow<'a>>,
    pub(crate) problems: &'a [Problem],
    /// Files that were opened and hold nothing that machline reads.
    pub(crate) skipped: Vec<&'a str>,
    /// Every file that is in neither `files` nor `problems`, by reason.
    pub(crate) unread: Vec<Unread<'a>>,
    /// What was left out of pastes.
    pub(crate) passed_over: Vec<PassedOver<'a>>,
    /// Entries and objects that were counted once, though several files hold them.
    pub(crate) duplicates: usize,
}

/// For each file in order, a row for each source that has entries in it.
fn total_files<'a>(cluster: &'a Cluster, rows: &Rows) -> Vec<Vec<FileRow<'a>>> {
    let files = &cluster.history.files;
    let mut by_file: Vec<Vec<FileRow<'a>>> = files.bundle.ids().map(|_| Vec::new()).collect();
    for &FileCount { file, source, entries, period, .. } in rows.by_file() {
        let file_rows = &mut by_file[files.bundle.whole(file).index()];
        let totals = Totals { entries, first: Some(period.from), last: Some(period.until) };
        match file_rows.iter_mut().find(|row| row.source == source) {
            Some(row) => row.totals.add(totals),
            None => file_rows.push(FileRow { file: files.name(file), source, totals }),
        }
    }
    for file_rows in &mut by_file {
        file_rows.sort_by_key(|row| row.totals.first);
    }
    by_file
}

impl<'a> Sources<'a> {
    pub(crate) fn of(cluster: &'a Cluster, rows: &'a Rows) -> Self {
        let files = &cluster.history.files;
        let problems = rows.timeline().problems();
        let troubled: FxHashSet<&str> = problems.iter().map(|problem| &*problem.file).collect();
        let unopened = files.bundle.unopened.groups();
        let mut this = Self {
            files: Vec::new(),
            problems,
            skipped: Vec::new(),
            unread: unopened
                .map(|(why, group)| Unread { reason: why.reason(), files: group.files, example: &group.example })
                .collect(),
            passed_over: Vec::new(),
            duplicates: rows.timeline().copies(),
        };
        for (id, file_rows) in files.bundle.ids().zip(total_files(cluster, rows)) {
            let file = files.name(id);
            if let Plan::Mixture(left) = files.plan(id)
                && (left.prose_lines > 0 || !left.foreign_tables.is_empty())
            {
                this.passed_over.push(PassedOver { file, prose_lines: left.prose_lines, tables: &left.foreign_tables });
            }
            if !file_rows.is_empty() {
                this.files.extend(file_rows);
            } else if files.bundle.whole(id) == id {
                this.add_empty(files, id, troubled.contains(file));
            }
        }
        this
    }

    fn add_empty(&mut self, files: &'a Files, id: FileId, has_problem: bool) {
        let file = files.name(id);
        let mut list = |source| self.files.push(FileRow { file, source, totals: Totals::default() });
        let reason = match files.plan(id) {
            Plan::Log(log) => return list(log.source),
            Plan::Events { .. } => return list(Source::Event),
            Plan::Document if files.bundle.file(id).role == Role::Objects => return list(Source::Object),
            Plan::Unread(_) => return,
            _ if has_problem => return,
            Plan::Pods => "the objects of pods outside the lifecycle, which are read only when they matter",
            Plan::Health if files.name(id).ends_with(crate::bundle::RECORDING_NOTES) => {
                "a recording's notes, with no gap"
            }
            Plan::Health => "etcd's health, alerts, and the logs of kernels and terminations, which show no trouble",
            Plan::GatherTime | Plan::HostDate => "read only for the date",
            Plan::Foreign(reason) => {
                self.skipped.push(file);
                reason
            }
            Plan::Document | Plan::Summary | Plan::Mixture(_) | Plan::TrailCsv | Plan::Junit => {
                self.skipped.push(file);
                "nothing about machines, or nothing that another file does not hold"
            }
        };
        match self.unread.iter_mut().find(|group| group.reason == reason) {
            Some(group) => group.files += 1,
            None => self.unread.push(Unread { reason, files: 1, example: file }),
        }
    }

    pub(crate) fn files_with_entries(&self) -> impl Iterator<Item = &FileRow<'a>> {
        self.files.iter().filter(|row| row.totals.entries > 0)
    }

    /// For each source that has entries: in how many files, and their totals.
    pub(crate) fn by_source(&self) -> BTreeMap<Source, (usize, Totals)> {
        let mut sums: BTreeMap<Source, (usize, Totals)> = BTreeMap::new();
        for row in self.files_with_entries() {
            let (files, totals) = sums.entry(row.source).or_default();
            *files += 1;
            totals.add(row.totals);
        }
        sums
    }
}
