//! Everything that the explorer knows and shows.

use std::collections::BTreeSet;
use std::sync::Arc;

use ratatui::layout::Size;
use regex::Regex;
use rustc_hash::FxHashSet;
use tui_input::Input;

use super::Launch;
use super::export::Export;
use super::listing::{Listing, Request};
use super::marks::Marks;
use super::pages::Page;
use crate::cluster::Cluster;
use crate::lifecycle::Subject;
use crate::model::{Entry, EntryKey, MachineId};
use crate::report::Report;
use crate::time::Timestamp;
use crate::timeline::{Filter, Likeness};
use crate::vocab::{Milestone, Scope, vocabulary};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Focus {
    Machines,
    Timeline,
    Details,
}

vocabulary! {
    pub(super) enum Sort {
        Trouble = "trouble",
        Name = "name",
        Creation = "creation",
        Duration = "duration",
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TimeMode {
    SinceCreation,
    SincePrevious,
    Utc,
    SinceAnchor(Entry),
}

/// What decides the timeline's rows. Saved whole, so that Esc returns to the same place.
#[derive(Clone)]
pub(super) struct View {
    pub(super) scope: Scope,
    /// Its `machines` is unused: they come from the next three fields.
    pub(super) filter: Filter,
    pub(super) typed: String,
    pub(super) selected: BTreeSet<MachineId>,
    /// The machine under the cursor; `None` on the "all" row.
    pub(super) machine: Option<MachineId>,
    pub(super) search: Option<Regex>,
    pub(super) fold: bool,
    pub(super) unfolded: Vec<Likeness>,
    /// The entry that the user last moved to. The cursor stays near it whatever the filters do.
    pub(super) place: Option<Entry>,
}

/// A place to come back to.
pub(super) struct Bookmark {
    pub(super) view: View,
    pub(super) focus: Focus,
    pub(super) cursor_line: usize,
    pub(super) pages: Vec<Page>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    Machine,
    Search,
    PageSearch,
    Include,
    Exclude,
    GoToTime,
    Window,
    Note,
    File(Export),
}

pub(super) struct Prompt {
    pub(super) question: Question,
    pub(super) input: Input,
    pub(super) complaint: Option<String>,
    /// What Esc goes back to, since some prompts act as you type.
    pub(super) before: View,
}

pub(super) struct App {
    pub(super) cluster: Arc<Cluster>,
    pub(super) launch: Launch,
    pub(super) size: Size,
    pub(super) focus: Focus,
    pub(super) view: View,
    pub(super) trail: Vec<Bookmark>,
    pub(super) pages: Vec<Page>,
    pub(super) prompt: Option<Prompt>,
    /// Shown instead of the hints until the next key; true for a failure.
    pub(super) notice: Option<(bool, String)>,

    pub(super) sort: Sort,
    /// The machines that match what was typed, sorted.
    pub(super) machines: Vec<MachineId>,
    /// Counts the "all" row as 0.
    pub(super) machines_top: usize,

    pub(super) listing: Listing,
    pub(super) cursor: usize,
    pub(super) top: usize,
    /// The screen line to put the cursor on when the next listing comes.
    pub(super) cursor_line: Option<usize>,
    /// The next listing is a search's, so the cursor should go to a match.
    pub(super) seeking: bool,
    pub(super) sideways: usize,
    pub(super) details_top: usize,
    pub(super) time_mode: TimeMode,

    pub(super) marks: Marks,
    pub(super) evidence: FxHashSet<EntryKey>,
    /// The last listing asked for, sent to the worker, and received.
    wanted: u64,
    sent: u64,
    received: u64,
}

impl App {
    pub(super) fn new(cluster: Arc<Cluster>, launch: Launch, mut filter: Filter, size: Size) -> Self {
        let selected: BTreeSet<MachineId> = filter.machines.take().into_iter().flatten().collect();
        let view = View {
            scope: launch.scope,
            filter,
            typed: String::new(),
            selected,
            machine: None,
            search: None,
            fold: true,
            unfolded: Vec::new(),
            place: None,
        };
        let marks = Marks::open(&cluster, launch.state_folder.as_deref(), &launch.inputs);
        let mut app = Self {
            listing: Listing::empty(&cluster),
            notice: marks.trouble().map(|trouble| (true, trouble.to_owned())),
            evidence: cluster
                .findings()
                .iter()
                .flat_map(|finding| &finding.parts)
                .flat_map(|part| &part.evidence)
                .map(Entry::key)
                .collect(),
            marks,
            cluster,
            launch,
            size,
            focus: Focus::Machines,
            view,
            trail: Vec::new(),
            pages: Vec::new(),
            prompt: None,
            sort: Sort::Trouble,
            machines: Vec::new(),
            machines_top: 0,
            cursor: 0,
            top: 0,
            cursor_line: None,
            seeking: false,
            sideways: 0,
            details_top: 0,
            time_mode: TimeMode::SinceCreation,
            wanted: 1,
            sent: 0,
            received: 0,
        };
        app.list_machines();
        let in_trouble = |id: &MachineId| {
            app.cluster.trouble(app.subject(*id)) >= crate::cluster::Trouble::Warning && !app.has_entry_filters()
        };
        app.view.machine = app
            .machines
            .iter()
            .copied()
            .find(|id| if app.view.selected.is_empty() { in_trouble(id) } else { app.view.selected.contains(id) });
        if app.view.selected.len() == 1 {
            app.view.selected.clear();
        }
        // Files that name no machine have no key events either.
        if app.machines.is_empty() && app.view.scope == Scope::Key {
            app.view.scope = if app.cluster.history.rows().is_empty() { Scope::All } else { Scope::Lifecycle };
        }
        app.reveal_machine();
        app
    }

    pub(super) fn subject(&self, id: MachineId) -> Subject<'_> {
        self.cluster.history.subject(id)
    }

    pub(super) fn short_name(&self, id: MachineId) -> &str {
        self.cluster.names.short(self.subject(id).name())
    }

    /// Filters and sorts the machine list.
    pub(super) fn list_machines(&mut self) {
        let roster = &self.cluster.history.roster;
        let mut machines = if self.view.typed.trim().is_empty() {
            roster.ids().collect()
        } else {
            roster.select_while_typing(&self.view.typed)
        };
        let first_seen =
            |s: Subject<'_>| s.at(Milestone::Created).or(s.moments().map(|(_, moment)| moment.time()).min());
        match self.sort {
            Sort::Trouble => machines.sort_by_cached_key(|&id| self.cluster.worst_first(self.subject(id))),
            Sort::Name => {}
            Sort::Creation => machines.sort_by_cached_key(|&id| first_seen(self.subject(id)).unwrap_or(Timestamp::MAX)),
            Sort::Duration => machines.sort_by_cached_key(|&id| std::cmp::Reverse(self.subject(id).duration())),
        }
        self.machines = machines;
    }

    /// The cursor's row in the machine list, where 0 is "all".
    pub(super) fn machine_row(&self) -> usize {
        self.machines.iter().position(|&id| Some(id) == self.view.machine).map_or(0, |at| at + 1)
    }

    pub(super) fn reveal_machine(&mut self) {
        let (row, height) = (self.machine_row(), self.machine_rows_height());
        self.machines_top = self
            .machines_top
            .min((self.machines.len() + 1).saturating_sub(height))
            .clamp((row + 1).saturating_sub(height), row);
    }

    /// The machines whose entries the timeline shows, in order of name. `None` is no filter at all.
    pub(super) fn shown_machines(&self) -> Option<Vec<MachineId>> {
        let view = &self.view;
        let mut ids: Vec<MachineId> = match view.machine {
            _ if !view.selected.is_empty() => view.selected.iter().copied().collect(),
            Some(id) => vec![id],
            None if view.typed.trim().is_empty() => return None,
            None => self.machines.clone(),
        };
        ids.sort_unstable();
        Some(ids)
    }

    /// The machine that a page about "this machine" means.
    pub(super) fn machine_in_hand(&self) -> Option<MachineId> {
        let of_row = self.current().and_then(|entry| self.links(&entry).first()).map(|link| link.machine);
        let of_row = of_row
            .filter(|_| self.focus != Focus::Machines && self.shown_machines().is_none_or(|shown| shown.len() > 1));
        of_row.or(self.view.machine).or(self.machines.first().copied())
    }

    pub(super) fn has_entry_filters(&self) -> bool {
        !self.view.filter.is_open()
    }

    pub(super) fn current(&self) -> Option<Entry> {
        self.listing.rows.get(self.cursor)
    }

    /// The times of the first and last rows.
    pub(super) fn listed_span(&self) -> Option<(Timestamp, Timestamp)> {
        let time = |row| self.listing.rows.get(row).map(|entry| entry.time());
        time(0).zip(time(self.listing.len().saturating_sub(1)))
    }

    pub(super) fn links(&self, entry: &Entry) -> &[crate::model::Link] {
        self.cluster.links(entry)
    }

    pub(super) fn report<'a>(&'a self, machines: Option<&'a [MachineId]>) -> Report<'a> {
        Report { cluster: &self.cluster, machines, style: self.launch.style }
    }

    pub(super) fn is_loading(&self) -> bool {
        !self.cluster.has_read_all()
    }

    pub(super) fn is_listing(&self) -> bool {
        self.received != self.wanted
    }

    /// Asks for the rows to be worked out again.
    pub(super) fn relist(&mut self) {
        self.wanted += 1;
    }

    pub(super) fn take_request(&mut self) -> Option<Request> {
        if std::mem::replace(&mut self.sent, self.wanted) == self.wanted {
            return None;
        }
        let view = &self.view;
        Some(Request {
            generation: self.wanted,
            scope: view.scope,
            filter: Filter { machines: self.shown_machines(), ..view.filter.clone() },
            search: view.search.clone(),
            fold: view.fold,
            unfolded: view.unfolded.clone(),
            pinned: self.marks.entries(&self.cluster).chain(view.place).map(|entry| entry.key()).collect(),
        })
    }

    /// Whether this is the listing that was asked for last.
    pub(super) fn accept(&mut self, generation: u64) -> bool {
        self.received = generation;
        generation == self.wanted
    }
}
