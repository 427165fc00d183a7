//! What decides the timeline's rows. It is saved whole, so that Esc returns to the same place.

use std::collections::BTreeSet;

use regex::Regex;

use crate::cluster::Renumbering;
use crate::cluster::view::{Filter, Likeness, SpeakerGlob};
use crate::model::{Entry, MachineId};
use crate::text::{clip, count, one_line};
use crate::time::{Period, Timestamp};
use crate::vocab::{Level, Scope, Source};

const PATTERN_WIDTH: usize = 30;

#[derive(Clone)]
pub(crate) struct SavedView {
    pub(crate) choice: MachineChoice,
    pub(crate) query: TimelineQuery,
}

impl SavedView {
    pub(crate) fn renumber(&mut self, renumbering: Renumbering<'_>) {
        let MachineChoice { selected, pointed, .. } = &mut self.choice;
        *selected = selected.iter().filter_map(|&id| renumbering.machine(id)).collect();
        *pointed = pointed.and_then(|id| renumbering.machine(id));
        self.query.place = self.query.place.and_then(|entry| renumbering.place(entry));
        // A likeness includes the row's machines.
        self.query.unfolded.clear();
    }
}

/// The machine pane's half of a view.
#[derive(Clone, Default)]
pub(crate) struct MachineChoice {
    pub(crate) typed: String,
    pub(crate) selected: BTreeSet<MachineId>,
    /// The machine under the cursor; `None` on the "all" row.
    pub(crate) pointed: Option<MachineId>,
    /// The name of the cluster's lane that is under the cursor in its place.
    pub(crate) lane: Option<String>,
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
        if self.lane.is_some() || self.typed.trim().is_empty() {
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
    /// The rows are those written on the chosen machines, and not those about them.
    pub(crate) written_on: bool,
    pub(crate) search: Option<Regex>,
    pub(crate) fold: bool,
    pub(crate) unfolded: Vec<Likeness>,
    /// The entry that the user last moved to. The cursor stays near it whatever the filters do.
    pub(crate) place: Option<Entry>,
}

impl TimelineQuery {
    pub(crate) fn new(scope: Scope, filter: Filter) -> Self {
        Self { scope, filter, written_on: false, search: None, fold: true, unfolded: Vec::new(), place: None }
    }

    /// The filter with the machine pane's half in it.
    pub(crate) fn filter_for(&self, machines: Option<Vec<MachineId>>) -> Filter {
        if self.written_on {
            Filter { on: machines, ..self.filter.clone() }
        } else {
            Filter { machines, ..self.filter.clone() }
        }
    }

    /// `None` if time is not restricted. An end that is left open is that of `whole`.
    pub(crate) fn window(&self, whole: Period) -> Option<Period> {
        let Filter { since, until, .. } = self.filter;
        since.or(until).map(|end| Period {
            from: since.unwrap_or(whole.from.min(end)),
            until: until.unwrap_or(whole.until.max(end)),
        })
    }

    pub(crate) fn set_window(&mut self, window: Option<Period>) {
        self.filter.since = window.map(|window| window.from);
        self.filter.until = window.map(|window| window.until);
    }

    /// "Only this" replaces what was wanted before, and "hide this" adds to what is hidden.
    pub(crate) fn choose_speaker(&mut self, name: &str, hides: bool) {
        if hides {
            self.filter.speakers.push(SpeakerGlob::new(&format!("!{name}")));
        } else {
            self.filter.speakers.retain(|glob| glob.hides);
            self.filter.speakers.push(SpeakerGlob::new(name));
        }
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

/// All but the machines, each in a few words.
pub(crate) fn describe_filter(filter: &Filter) -> Vec<String> {
    let mut parts = Vec::new();
    if filter.sources.is_some() {
        parts.push(describe_sources(filter));
    }
    if let Some(level) = filter.level {
        parts.push(format!("{level}+"));
    }
    for regex in &filter.include {
        parts.push(one_line(&format!("+/{regex}/")));
    }
    for regex in &filter.exclude {
        parts.push(one_line(&format!("-/{regex}/")));
    }
    if filter.since.is_some() || filter.until.is_some() {
        let since = filter.since.map(Timestamp::clock).unwrap_or_default();
        let until = filter.until.map(Timestamp::clock).unwrap_or_default();
        parts.push(format!("{since}..{until}"));
    }
    parts.extend(filter.speakers.iter().map(|glob| one_line(&format!("@{}", glob.written))));
    parts.extend(
        filter.only_pattern.iter().map(|pattern| format!("like \"{}\"", clip(&one_line(&pattern.text), PATTERN_WIDTH))),
    );
    if !filter.hidden_patterns.is_empty() {
        parts.push(format!("{} hidden", count(filter.hidden_patterns.len(), "pattern")));
    }
    parts
}

/// Names the kept sources or the hidden ones, whichever are fewer.
fn describe_sources(filter: &Filter) -> String {
    let mut kept = Vec::new();
    let mut hidden = Vec::new();
    for &source in Source::ALL {
        if filter.keeps_source(source) {
            kept.push(source.as_str());
        } else {
            hidden.push(source.as_str());
        }
    }
    if kept.is_empty() {
        "no source".to_owned()
    } else if kept.len() <= hidden.len() {
        format!("only {}", kept.join(","))
    } else {
        format!("no {}", hidden.join(","))
    }
}
