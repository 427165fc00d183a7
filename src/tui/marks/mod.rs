//! Marks and notes, kept in the user's state directory.

mod file;

use std::path::{Path, PathBuf};

#[cfg(feature = "internals")]
pub(crate) use file::parse;
pub(crate) use file::{Mark, state_folder};

use crate::cluster::{Cluster, RowKey};
use crate::model::Entry;

const BETWEEN_NOTES: &str = " / ";
const NOTE_KEPT: &str = "Another explorer wrote a note on this row meanwhile, and it was kept";

pub(crate) enum MarkChange {
    Mark,
    Unmark,
    Note(String),
}

struct Edit {
    row: RowKey,
    change: MarkChange,
    /// The row's note as this explorer showed it.
    seen: String,
}

pub(crate) struct Marks {
    /// In order of time.
    pub(crate) list: Vec<Mark>,
    /// Where they are saved, or why they cannot be.
    path: Result<PathBuf, String>,
    /// Those that were found under another key.
    inherited: Vec<Mark>,
    /// Those in the file that are not of these inputs. They stay there, and are never shown.
    foreign: Vec<Mark>,
    /// Why the last reading or saving failed.
    trouble: Option<String>,
    /// They are in `list`, and are tried again with each change.
    unsaved: Vec<Edit>,
}

impl Marks {
    pub(crate) fn open(cluster: &Cluster, folder: Option<&Path>, inputs: &[PathBuf]) -> Self {
        let path = file::path_for(cluster, folder, inputs);
        let (mut inherited, mut foreign) = (Vec::new(), Vec::new());
        let stored = path.clone().and_then(|path| {
            let _lock = file::lock(&path);
            if !path.exists() {
                inherited = file::inherited(cluster, &path);
                return Ok(inherited.clone());
            }
            let mut stored = file::read(&path)?;
            foreign = file::foreign(cluster, &path, &stored);
            stored.retain(|mark| !foreign.contains(mark));
            Ok(stored)
        });
        let trouble = stored.as_ref().err().cloned();
        Self { list: stored.unwrap_or_default(), path, inherited, foreign, trouble, unsaved: Vec::new() }
    }

    pub(crate) fn trouble(&self) -> Option<&str> {
        self.trouble.as_deref()
    }

    pub(crate) fn on(&self, cluster: &Cluster, entry: &Entry) -> Option<&Mark> {
        self.list.iter().find(|mark| mark.row.is_of(cluster, entry))
    }

    pub(crate) fn entries<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = Entry> + 'a {
        self.list.iter().filter_map(|mark| mark.row.entry(cluster))
    }

    /// The change holds for this run even if saving fails. Returns what the user must be told.
    pub(crate) fn change(&mut self, cluster: &Cluster, entry: Entry, change: MarkChange) -> Option<String> {
        let seen = self.on(cluster, &entry).map(|mark| mark.note.clone()).unwrap_or_default();
        let edit = Edit { row: RowKey::of(cluster, &entry), change, seen };
        edit.apply(cluster, &mut self.list);
        self.unsaved.push(edit);
        let intended = self.on(cluster, &entry).map(|mark| mark.note.clone()).unwrap_or_default();
        self.save(cluster);
        let has_other_words = self.on(cluster, &entry).is_some_and(|mark| mark.note != intended);
        self.trouble.clone().or(has_other_words.then(|| NOTE_KEPT.to_owned()))
    }

    /// Tries once more, and returns the marks with notes that will be gone when the explorer ends.
    pub(crate) fn close(&mut self, cluster: &Cluster) -> Vec<Mark> {
        if !self.unsaved.is_empty() {
            self.save(cluster);
        }
        let is_unsaved = |mark: &&Mark| self.unsaved.iter().any(|edit| edit.row == mark.row);
        self.list.iter().filter(|mark| !mark.note.is_empty()).filter(is_unsaved).cloned().collect()
    }

    fn save(&mut self, cluster: &Cluster) {
        let apply_all = |stored: Vec<Mark>| {
            let (foreign, mut marks): (Vec<_>, Vec<_>) =
                stored.into_iter().partition(|mark| self.foreign.contains(mark));
            for edit in &self.unsaved {
                edit.apply(cluster, &mut marks);
            }
            [marks, foreign].concat()
        };
        match self.path.clone().and_then(|path| file::update(&path, &self.inherited, apply_all)) {
            Ok(mut list) => {
                list.retain(|mark| !self.foreign.contains(mark));
                (self.list, self.trouble) = (list, None);
                self.unsaved.clear();
            }
            Err(trouble) => self.trouble = Some(trouble),
        }
    }
}

impl Edit {
    fn apply(&self, cluster: &Cluster, marks: &mut Vec<Mark>) {
        let entry = self.row.entry(cluster);
        let is_its_mark =
            |mark: &Mark| mark.row == self.row || entry.is_some_and(|entry| mark.row.is_of(cluster, &entry));
        let position = marks.iter().position(is_its_mark);
        let stored = position.map(|at| marks.remove(at).note).unwrap_or_default();
        let is_anothers = !stored.is_empty() && stored != self.seen;
        let note = match &self.change {
            MarkChange::Unmark if !is_anothers => return,
            MarkChange::Mark | MarkChange::Unmark => stored,
            MarkChange::Note(note) if !is_anothers || *note == stored => note.clone(),
            MarkChange::Note(note) if note.is_empty() || *note == self.seen => stored,
            MarkChange::Note(note) => [stored.as_str(), note].join(BETWEEN_NOTES),
        };
        marks.push(Mark { row: self.row.clone(), note });
        marks.sort_by_key(|mark| (mark.row.time, mark.row.line, mark.row.record));
    }
}
