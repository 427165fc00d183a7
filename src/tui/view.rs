//! What decides the timeline's rows. It is saved whole, so that Esc returns to the same place.

use std::collections::BTreeSet;

use regex::Regex;

use crate::model::{Entry, MachineId};
use crate::timeline::{Filter, Likeness};
use crate::vocab::{Level, Scope, Source};

#[derive(Clone)]
pub(crate) struct SavedView {
    pub(crate) choice: MachineChoice,
    pub(crate) query: TimelineQuery,
}

/// The machine pane's half of a view.
#[derive(Clone, Default)]
pub(crate) struct MachineChoice {
    pub(crate) typed: String,
    pub(crate) selected: BTreeSet<MachineId>,
    /// The machine under the cursor; `None` on the "all" row.
    pub(crate) pointed: Option<MachineId>,
}

impl MachineChoice {
    /// The machines whose entries the timeline shows, in order of name. `None` is no filter at all.
    /// `listed` are those that match what was typed.
    pub(crate) fn shown(&self, listed: &[MachineId]) -> Option<Vec<MachineId>> {
        if !self.selected.is_empty() {
            return Some(self.selected.iter().copied().collect());
        }
        if let Some(id) = self.pointed {
            return Some(vec![id]);
        }
        if self.typed.trim().is_empty() {
            return None;
        }
        let mut ids = listed.to_vec();
        ids.sort_unstable();
        Some(ids)
    }
}

/// The timeline pane's half of a view.
#[derive(Clone)]
pub(crate) struct TimelineQuery {
    pub(crate) scope: Scope,
    /// Its `machines` is unused: they come from the `MachineChoice`.
    pub(crate) filter: Filter,
    pub(crate) search: Option<Regex>,
    pub(crate) fold: bool,
    pub(crate) unfolded: Vec<Likeness>,
    /// The entry that the user last moved to. The cursor stays near it whatever the filters do.
    pub(crate) place: Option<Entry>,
}

impl TimelineQuery {
    pub(crate) fn new(scope: Scope, filter: Filter) -> Self {
        Self { scope, filter, search: None, fold: true, unfolded: Vec::new(), place: None }
    }

    pub(crate) fn toggle_source(&mut self, toggled: Source) {
        let mut kept = Vec::new();
        for &source in Source::ALL {
            let was_kept = self.filter.keeps_source(source);
            let is_kept = if source == toggled { !was_kept } else { was_kept };
            if is_kept {
                kept.push(source);
            }
        }
        self.filter.sources = if kept.len() == Source::ALL.len() { None } else { Some(kept) };
    }

    /// Warnings come first, since they are what is most often wanted.
    pub(crate) fn raise_level(&mut self) {
        self.filter.level = match self.filter.level {
            None | Some(Level::Debug) => Some(Level::Warning),
            Some(Level::Warning) => Some(Level::Error),
            Some(Level::Error) => Some(Level::Info),
            Some(Level::Info) => None,
        };
    }

    pub(crate) fn toggle_folding(&mut self) {
        self.fold = !self.fold;
        self.unfolded.clear();
    }
}

/// The choice after `current`, round and round.
pub(crate) fn next_of<T: Copy + PartialEq>(all: &[T], current: T) -> T {
    match all.iter().position(|&each| each == current) {
        Some(index) => all[(index + 1) % all.len()],
        None => current,
    }
}
