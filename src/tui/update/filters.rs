//! Changing what the timeline shows, and coming back from a jump.

use super::next_of;
use crate::model::{Entry, MachineId};
use crate::time::Span;
use crate::timeline::Filter;
use crate::tui::keymap::{Action, key_for};
use crate::tui::state::{App, Bookmark, Focus, View};
use crate::vocab::{Level, Scope, Source};

/// How far to either side "that moment" reaches.
const MOMENT: Span = Span::seconds(10);

impl App {
    pub(super) fn change_filter(&mut self, action: Action) {
        // The row under the cursor is the user's place, even if they never moved.
        self.view.place = self.view.place.or(self.current());
        let view = &mut self.view;
        match action {
            Action::Scope => view.scope = next_of(Scope::ALL, view.scope),
            Action::Level => {
                view.filter.level = next_of(
                    &[None, Some(Level::Warning), Some(Level::Error), Some(Level::Info)],
                    view.filter.level.filter(|&level| level > Level::Debug),
                )
            }
            Action::ToggleFolding => (view.fold, view.unfolded) = (!view.fold, Vec::new()),
            Action::Clear => {
                self.clear_filters();
                self.view.machine = None;
                self.reveal_machine();
            }
            Action::Unfold => match self.listing.fold_at(self.cursor) {
                Some(fold) if view.unfolded.contains(&fold.shape) => view.unfolded.retain(|&shape| shape != fold.shape),
                Some(fold) if fold.count > 1 => view.unfolded.push(fold.shape),
                _ => return self.tell("This row has no folded repeats"),
            },
            _ => return,
        }
        self.relist();
    }

    fn clear_filters(&mut self) {
        let view = &mut self.view;
        (view.filter, view.search) = (Filter::default(), None);
        view.typed.clear();
        view.selected.clear();
        self.list_machines();
    }

    pub(super) fn set_view(&mut self, view: View) {
        self.view = view;
        self.list_machines();
        self.reveal_machine();
        self.relist();
    }

    pub(super) fn type_machine(&mut self, typed: &str) {
        typed.clone_into(&mut self.view.typed);
        self.view.selected.clear();
        self.list_machines();
        self.point_at_machine(usize::from(self.machines.len() == 1));
    }

    pub(super) fn select_machine(&mut self) {
        let selected = &mut self.view.selected;
        match self.view.machine {
            Some(id) if !selected.remove(&id) => drop(selected.insert(id)),
            Some(_) => {}
            None => selected.clear(),
        }
        self.relist();
    }

    pub(super) fn toggle_source(&mut self, source: Source) {
        let filter = &mut self.view.filter;
        let toggled: Vec<Source> =
            Source::ALL.iter().copied().filter(|&each| filter.keeps_source(each) != (each == source)).collect();
        filter.sources = if toggled.len() == Source::ALL.len() { None } else { Some(toggled) };
        self.relist();
    }

    /// Remembers this place for Esc, and shows `entry` with no filter but `machine`.
    fn leave_for(&mut self, entry: Entry, machine: Option<MachineId>) {
        let view = View { place: self.current().or(self.view.place), ..self.view.clone() };
        self.trail.push(Bookmark {
            view,
            focus: self.focus,
            cursor_line: self.cursor.saturating_sub(self.top),
            pages: std::mem::take(&mut self.pages),
        });
        self.clear_filters();
        (self.view.machine, self.view.place, self.focus) = (machine, Some(entry), Focus::Timeline);
        self.cursor_line = Some(self.timeline_height() / 2);
        self.reveal_machine();
        self.relist();
    }

    pub(super) fn jump_to(&mut self, entry: Entry, machine: Option<MachineId>) {
        let is_key = self.cluster.key_entries(machine.as_ref().map(std::slice::from_ref)).binary_search(&entry).is_ok();
        self.leave_for(entry, machine);
        self.view.scope = if is_key {
            Scope::Key
        } else if entry.is_lifecycle() {
            Scope::Lifecycle
        } else {
            Scope::All
        };
        self.tell(format!("{} goes back", key_for(Action::Back)));
    }

    pub(super) fn show_moment(&mut self) {
        let Some(entry) = self.current() else { return };
        self.leave_for(entry, None);
        (self.view.scope, self.view.fold) = (Scope::All, false);
        (self.view.filter.since, self.view.filter.until) = (Some(entry.time() - MOMENT), Some(entry.time() + MOMENT));
        self.tell(format!(
            "Everything within {MOMENT} of {}; {} goes back",
            entry.time().precise_clock(),
            key_for(Action::Back)
        ));
    }

    /// Undoes the innermost thing that the user went into.
    pub(super) fn back(&mut self) {
        if self.pages.pop().is_some() {
        } else if self.view.search.take().is_some() {
            self.relist();
        } else if let Some(bookmark) = self.trail.pop() {
            (self.focus, self.cursor_line, self.pages) = (bookmark.focus, Some(bookmark.cursor_line), bookmark.pages);
            self.set_view(bookmark.view);
            self.resize(self.size);
        } else if self.focus != Focus::Machines {
            self.focus = Focus::Machines;
        } else if !self.view.typed.is_empty() || !self.view.selected.is_empty() {
            self.set_view(View {
                typed: String::new(),
                selected: std::collections::BTreeSet::new(),
                ..self.view.clone()
            });
        }
    }
}
