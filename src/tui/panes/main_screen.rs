//! The panes together: where they are, which has the focus, and what changes several at once.

use std::sync::Arc;

use ratatui::Frame;
use ratatui::layout::{Position, Rect, Size};

use super::details::DetailsPane;
use super::machines::MachinesPane;
use super::timeline::TimelinePane;
use super::verdict::VerdictPane;
use crate::cluster::view::{Filter, Incident};
use crate::cluster::{Cluster, Renumbering};
use crate::model::{Entry, MachineId};
use crate::time::{Period, Span};
use crate::tui::context::{Notice, ViewContext, Workspace};
use crate::tui::keymap::{Action, Direction, HintPlace, Stride, key_for};
use crate::tui::layout::{PaneAreas, ScreenAreas};
use crate::tui::listing::{Listing, ListingRequest, PartRows};
use crate::tui::study::{StudyRequest, Topic};
use crate::tui::view::{MachineChoice, SavedView, TimelineQuery, next_of};
use crate::tui::window;
use crate::vocab::{Scope, Severity};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Focus {
    Machines,
    Timeline,
    Details,
}

/// A place to come back to.
pub(crate) struct Bookmark {
    pub(crate) view: SavedView,
    focus: Focus,
    cursor_line: usize,
}

pub(crate) struct MainScreen {
    cluster: Arc<Cluster>,
    pub(crate) focus: Focus,
    pub(crate) machines: MachinesPane,
    verdict: VerdictPane,
    pub(crate) timeline: TimelinePane,
    details: DetailsPane,
    /// Only the focused pane is shown.
    is_full_screen: bool,
    size: Size,
}

impl MainScreen {
    pub(crate) fn new(workspace: &Workspace, mut filter: Filter, size: Size) -> Self {
        let cluster = &workspace.cluster;
        let written_on = filter.machines.is_none() && filter.on.is_some();
        let named = filter.machines.take().or_else(|| filter.on.take()).unwrap_or_default();
        let mut machines = MachinesPane::new(Arc::clone(cluster));
        // With a machine under the cursor, such a finding would be out of sight.
        let first = Incident::all(cluster.findings()).first().map(|incident| incident.cause);
        let of_no_machine = first.filter(|worst| worst.machines.is_empty() && worst.severity > Severity::Info);
        if !named.is_empty() {
            machines.start_on(&named);
        } else if filter.is_open() && of_no_machine.is_none() {
            machines.start_on_trouble();
        }
        let place = of_no_machine.and_then(|finding| finding.evidence.first()).filter(|_| named.is_empty());
        let mut scope = workspace.options.scope;
        // Files that name no machine have no key events either.
        if machines.listed().is_empty() && scope == Scope::Key {
            scope = if cluster.lifecycle_rows().is_empty() { Scope::All } else { Scope::Lifecycle };
        }
        let mut screen = Self {
            cluster: Arc::clone(cluster),
            focus: Focus::Machines,
            machines,
            verdict: VerdictPane::default(),
            timeline: TimelinePane::new(cluster, TimelineQuery { written_on, ..TimelineQuery::new(scope, filter) }),
            details: DetailsPane::default(),
            is_full_screen: false,
            size,
        };
        screen.resize(size);
        if let Some(evidence) = place {
            screen.timeline.centre_on(evidence.entry);
        }
        if cluster.machine_count() == 0 {
            screen.focus = Focus::Timeline;
        }
        screen
    }

    pub(crate) fn context<'a>(&'a self, workspace: &'a Workspace) -> ViewContext<'a> {
        ViewContext {
            cluster: &workspace.cluster,
            options: &workspace.options,
            marks: &workspace.marks,
            evidence: &workspace.evidence,
            choice: self.machines.choice(),
            lane: self.machines.lane(),
            listed: self.machines.listed(),
            query: self.timeline.query(),
            listing: self.timeline.listing(),
            cursor: self.timeline.cursor(),
            is_listing: self.timeline.is_listing(),
        }
    }

    pub(crate) fn resize(&mut self, size: Size) {
        self.size = size;
        let areas = match (self.is_full_screen, ScreenAreas::of(size).body) {
            // Each is laid out as if it were the one, so that its rows hold still when the focus moves.
            (true, body) => PaneAreas { machines: body, verdict: Rect::ZERO, timeline: body, details: Some(body) },
            (false, _) => PaneAreas::of(size, self.machines.wanted_lines(size)),
        };
        self.machines.place(areas.machines, size);
        self.verdict.area = areas.verdict;
        self.timeline.place(areas.timeline);
        self.details.area = areas.details;
        if self.focus == Focus::Details && areas.details.is_none() {
            self.focus = Focus::Timeline;
        }
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>, workspace: &Workspace) {
        let context = self.context(workspace);
        if self.is_full_screen {
            return match self.focus {
                Focus::Machines => self.machines.draw(frame, &context, true),
                Focus::Timeline => self.timeline.draw(frame, &context, true),
                Focus::Details => self.details.draw(frame, &context, true),
            };
        }
        self.machines.draw(frame, &context, self.focus == Focus::Machines);
        self.verdict.draw(frame, &context);
        self.timeline.draw(frame, &context, self.focus == Focus::Timeline);
        self.details.draw(frame, &context, self.focus == Focus::Details);
    }

    pub(crate) fn hint_place(&self) -> HintPlace {
        match self.focus {
            Focus::Machines => HintPlace::Machines,
            Focus::Timeline | Focus::Details => HintPlace::Timeline,
        }
    }

    /// After each event: the timeline follows the machines, and the details follow the timeline.
    pub(crate) fn settle(&mut self) {
        if self.machines.take_changed() {
            self.timeline.relist();
        }
        if self.timeline.take_moved() {
            self.details.rewind();
        }
    }

    pub(crate) fn take_request(&mut self, workspace: &Workspace) -> Option<ListingRequest> {
        if !self.timeline.needs_request() {
            return None;
        }
        Some(self.request(workspace))
    }

    fn request(&mut self, workspace: &Workspace) -> ListingRequest {
        let part = self.machines.lane().map(|lane| PartRows::of(lane, &workspace.cluster));
        ListingRequest { part, ..self.timeline.request(self.machines.shown(), workspace) }
    }

    pub(crate) fn act(&mut self, action: Action, workspace: &Workspace) -> Option<Notice> {
        match action {
            Action::Pane(direction) => self.move_focus(direction),
            Action::Open => self.focus = Focus::Timeline,
            Action::Select | Action::Sort => self.machines.act(action),
            Action::FullScreen => {
                self.is_full_screen = !self.is_full_screen;
                self.resize(self.size);
            }
            Action::Zoom(_) | Action::Pan(_) => return self.move_window(action),
            Action::WrittenOn => return self.toggle_written_on(),
            Action::Clear => {
                self.timeline.hold_place();
                self.clear_filters(None);
            }
            // These work from any pane, and the user will want to go on from the row that they lead to.
            Action::Milestone(_) | Action::Problem(_) | Action::Anchor => {
                self.focus = Focus::Timeline;
                return self.timeline.act(action, workspace);
            }
            _ => return self.timeline.act(action, workspace),
        }
        None
    }

    fn move_window(&mut self, action: Action) -> Option<Notice> {
        let whole = self.cluster.period();
        let set = self.timeline.query().window(whole);
        let shown = set.or(self.machines.own_period()).unwrap_or(whole);
        let cursor = self.timeline.current().map(|entry| entry.time()).filter(|&time| shown.contains(time));
        let centre = cursor.unwrap_or(shown.from + Span::nanos(shown.length().as_nanos() / 2));
        let moved = match (action, set) {
            (Action::Zoom(Direction::Back) | Action::Pan(_), None) => {
                return Some(Notice::info(format!(
                    "All of the time is shown; {} zooms in",
                    key_for(Action::Zoom(Direction::Forward))
                )));
            }
            (Action::Pan(direction), _) => Some(window::panned(shown, direction, whole)),
            (Action::Zoom(direction), _) => window::zoomed(shown, centre, direction, whole),
            _ => set,
        };
        self.timeline.hold_place();
        self.timeline.change_query().set_window(moved);
        None
    }

    fn toggle_written_on(&mut self) -> Option<Notice> {
        if self.machines.shown().is_none() && !self.timeline.query().written_on {
            return Some(Notice::info("Choose a machine first"));
        }
        self.timeline.hold_place();
        let query = self.timeline.change_query();
        query.written_on = !query.written_on;
        if query.written_on {
            query.scope = Scope::All;
        }
        Some(Notice::info(if query.written_on {
            "What the host and its pods wrote"
        } else {
            "What anyone wrote about it"
        }))
    }

    /// Shows the rows that a study was made of, or those of them that `narrow` leaves.
    pub(crate) fn show_studied(&mut self, request: &StudyRequest, narrow: impl FnOnce(&mut TimelineQuery)) {
        match request.topic {
            Topic::Moment { entry, .. } => self.centre_on(entry, None),
            Topic::Pods(machine) => self.clear_filters(Some(machine)),
            _ => self.timeline.hold_place(),
        }
        self.focus = Focus::Timeline;
        let query = self.timeline.change_query();
        query.scope = request.scope;
        query.written_on |= matches!(request.topic, Topic::Pods(_));
        (query.filter.since, query.filter.until) = (request.filter.since, request.filter.until);
        narrow(query);
    }

    /// `jump_to`, and the window is set around `period`.
    pub(crate) fn focus_on(&mut self, period: Period, entry: Entry, machine: Option<MachineId>) -> Notice {
        let notice = self.jump_to(entry, machine);
        self.timeline.change_query().set_window(Some(window::around(period)));
        notice
    }

    fn move_focus(&mut self, direction: Direction) {
        let mut order = vec![Focus::Machines, Focus::Timeline];
        if self.details.area.is_some() {
            order.push(Focus::Details);
        }
        if direction == Direction::Back {
            order.reverse();
        }
        self.focus = next_of(&order, self.focus);
    }

    pub(crate) fn scroll(&mut self, direction: Direction, stride: Stride, workspace: &Workspace) {
        match self.focus {
            Focus::Machines => self.machines.scroll(direction, stride),
            Focus::Timeline => self.timeline.scroll(direction, stride),
            Focus::Details => {
                let line_count = self.details.lines(&self.context(workspace)).len();
                self.details.scroll(direction, stride, line_count);
            }
        }
    }

    /// Focuses the pane under the pointer, and says whether there is one.
    pub(crate) fn focus_at(&mut self, pointer: Position) -> bool {
        if self.is_full_screen {
            return self.timeline.area().contains(pointer);
        } else if self.machines.area().contains(pointer) {
            self.focus = Focus::Machines;
        } else if self.timeline.area().contains(pointer) {
            self.focus = Focus::Timeline;
        } else if self.details.area.is_some_and(|area| area.contains(pointer)) {
            self.focus = Focus::Details;
        } else {
            return false;
        }
        true
    }

    /// Returns the action that the click stands for, if it does more than select.
    pub(crate) fn click(&mut self, pointer: Position) -> Option<Action> {
        if !self.focus_at(pointer) {
            return self.verdict.click(pointer);
        }
        match self.focus {
            Focus::Machines => self.machines.click(pointer),
            Focus::Timeline => self.timeline.click(pointer),
            Focus::Details => {}
        }
        None
    }

    /// The machine that a page about "this machine" means.
    pub(crate) fn machine_in_hand(&self) -> Option<MachineId> {
        let shows_several = self.machines.shown().is_none_or(|shown| shown.len() > 1);
        if self.focus != Focus::Machines
            && shows_several
            && let Some(entry) = self.timeline.current()
            && let Some(link) = self.cluster.links(&entry).listed.first()
        {
            return Some(link.machine);
        }
        let first = self.machines.listed().first().copied().filter(|_| self.machines.lane().is_none());
        self.machines.choice().pointed.or(first)
    }

    pub(crate) fn save_view(&self) -> SavedView {
        SavedView { choice: self.machines.choice().clone(), query: self.timeline.query().clone() }
    }

    pub(crate) fn restore_view(&mut self, view: SavedView) {
        self.machines.set_choice(view.choice);
        *self.timeline.change_query() = view.query;
    }

    pub(crate) fn bookmark(&self) -> Bookmark {
        let mut view = self.save_view();
        view.query.place = self.timeline.current().or(view.query.place);
        Bookmark { view, focus: self.focus, cursor_line: self.timeline.cursor_line() }
    }

    pub(crate) fn return_to(&mut self, bookmark: Bookmark) {
        self.focus = bookmark.focus;
        self.timeline.want_cursor_on_line(bookmark.cursor_line);
        self.restore_view(bookmark.view);
    }

    /// Shows the same view of the workspace's newer snapshot.
    pub(crate) fn adopt(&mut self, workspace: &Workspace, renumbering: Renumbering<'_>) {
        let mut bookmark = self.bookmark();
        bookmark.view.renumber(renumbering);
        self.cluster = Arc::clone(&workspace.cluster);
        self.machines.adopt(&self.cluster);
        self.timeline.adopt(&self.cluster, renumbering);
        self.return_to(bookmark);
        self.machines.take_changed();
        self.resize(self.size);
        // The old rows cannot be drawn with the new snapshot, and a frame without any would flicker.
        let request = self.request(workspace);
        let show = &mut |listing| self.timeline.on_listing(request.generation, listing);
        Listing::make(&workspace.cluster, &request, &|| false, show);
    }

    /// Esc, with nothing else left to undo.
    pub(crate) fn back(&mut self) {
        if std::mem::take(&mut self.is_full_screen) {
            self.resize(self.size);
        } else if self.focus == Focus::Machines {
            self.machines.act(Action::Back);
        } else {
            self.focus = Focus::Machines;
        }
    }

    /// Shows `entry` in the narrowest scope that has it.
    pub(crate) fn jump_to(&mut self, entry: Entry, machine: Option<MachineId>) -> Notice {
        let key_entries = self.cluster.key_entries(machine.as_ref().map(std::slice::from_ref));
        self.centre_on(entry, machine);
        self.timeline.change_query().scope = if key_entries.binary_search(&entry).is_ok() {
            Scope::Key
        } else if entry.is_lifecycle() {
            Scope::Lifecycle
        } else {
            Scope::All
        };
        Notice::info(format!("{} goes back", key_for(Action::Back)))
    }

    fn centre_on(&mut self, entry: Entry, machine: Option<MachineId>) {
        self.clear_filters(machine);
        self.timeline.centre_on(entry);
        self.focus = Focus::Timeline;
    }

    /// Leaves no filter but `machine`.
    fn clear_filters(&mut self, machine: Option<MachineId>) {
        self.machines.set_choice(MachineChoice { pointed: machine, ..MachineChoice::default() });
        let query = self.timeline.change_query();
        query.filter = Filter::default();
        query.search = None;
        query.written_on = false;
    }
}
