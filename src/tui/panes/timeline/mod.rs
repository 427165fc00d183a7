//! The timeline: its rows, the words on its border, and the density strip below.

mod labels;
mod row;
mod spacing;

use std::sync::Arc;

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use regex::Regex;
use row::{RowPainter, TimeMode};
use spacing::{Spacing, TimelineLine, Wrapping};

use crate::cluster::view::{Census, Notable, learn};
use crate::cluster::{Cluster, Renumbering};
use crate::model::{Entry, MachineId};
use crate::text::wrap;
use crate::time::Timestamp;
use crate::tui::context::{Notice, ViewContext, Workspace};
use crate::tui::keymap::{Action, Direction, Stride, key_for};
use crate::tui::layout::{inner_height, inner_width, inside, line_at};
use crate::tui::listing::{Listing, ListingRequest, Unfolded};
use crate::tui::paint::{put_lines, under_cursor};
use crate::tui::theme;
use crate::tui::view::{TimelineQuery, next_of};
use crate::vocab::{Level, Scope, Source};

const SIDEWAYS_STEP: usize = 20;

/// A kind of row that a key jumps to.
#[derive(Clone, Copy)]
enum Landmark {
    Milestone,
    Problem,
}

impl Landmark {
    fn noun(self) -> &'static str {
        match self {
            Self::Milestone => "milestone",
            Self::Problem => "problem",
        }
    }

    fn among(self) -> Notable {
        match self {
            Self::Milestone => Notable::Lifecycle,
            Self::Problem => Notable::LifecycleOrWarning,
        }
    }

    fn is_at(self, entry: &Entry, workspace: &Workspace) -> bool {
        let cluster = &workspace.cluster;
        match self {
            Self::Milestone => cluster.milestone_at(entry).is_some(),
            Self::Problem => {
                if entry.level() >= Level::Warning && !entry.is_harmless() {
                    return true;
                }
                // Findings also cite milestones, but only to say when something happened.
                entry.is_lifecycle()
                    && workspace.evidence.contains(&entry.key())
                    && cluster.milestone_at(entry).is_none()
            }
        }
    }
}

/// Listings are numbered, so that one that was overtaken can be dropped.
struct Generations {
    wanted: u64,
    sent: u64,
    received: u64,
}

pub(crate) struct TimelinePane {
    area: Rect,
    query: TimelineQuery,
    listing: Listing,
    generations: Generations,
    cursor: usize,
    /// The first row in sight.
    top: usize,
    /// The screen line to put the cursor on when the next listing comes.
    wanted_line: Option<usize>,
    /// The next listing is a search's, so the cursor should go to a match.
    wants_match: bool,
    /// Whether the details have yet to follow the cursor.
    moved: bool,
    /// How many columns the messages are scrolled by.
    sideways: usize,
    time_mode: TimeMode,
    wraps: bool,
    cluster: Arc<Cluster>,
}

impl TimelinePane {
    pub(crate) fn new(cluster: &Arc<Cluster>, query: TimelineQuery) -> Self {
        Self {
            area: Rect::ZERO,
            query,
            listing: Listing::empty(cluster),
            generations: Generations { wanted: 1, sent: 0, received: 0 },
            cursor: 0,
            top: 0,
            wanted_line: None,
            wants_match: false,
            moved: false,
            sideways: 0,
            time_mode: TimeMode::SinceCreation,
            wraps: false,
            cluster: Arc::clone(cluster),
        }
    }

    /// Its query must be set afterwards.
    pub(crate) fn adopt(&mut self, newer: &Arc<Cluster>, renumbering: Renumbering<'_>) {
        (self.cluster, self.listing) = (Arc::clone(newer), Listing::empty(newer));
        (self.cursor, self.top) = (0, 0);
        if let TimeMode::SinceAnchor(anchor) = self.time_mode {
            self.time_mode = renumbering.entry(anchor).map_or(TimeMode::SinceCreation, TimeMode::SinceAnchor);
        }
    }

    pub(crate) fn area(&self) -> Rect {
        self.area
    }

    pub(crate) fn place(&mut self, area: Rect) {
        self.area = area;
        self.reveal_cursor();
    }

    pub(crate) fn listing(&self) -> &Listing {
        &self.listing
    }

    pub(crate) fn cursor(&self) -> usize {
        self.cursor
    }

    pub(crate) fn current(&self) -> Option<Entry> {
        self.listing.rows.get(self.cursor)
    }

    pub(crate) fn cursor_line(&self) -> usize {
        self.cursor.saturating_sub(self.top)
    }

    pub(crate) fn take_moved(&mut self) -> bool {
        std::mem::take(&mut self.moved)
    }

    pub(crate) fn query(&self) -> &TimelineQuery {
        &self.query
    }

    /// The rows will follow whatever is changed through this.
    pub(crate) fn change_query(&mut self) -> &mut TimelineQuery {
        self.relist();
        &mut self.query
    }

    /// Asks for the rows to be worked out again.
    pub(crate) fn relist(&mut self) {
        self.generations.wanted += 1;
    }

    pub(crate) fn is_listing(&self) -> bool {
        self.generations.received != self.generations.wanted
    }

    pub(crate) fn needs_request(&self) -> bool {
        self.generations.sent != self.generations.wanted
    }

    pub(crate) fn request(&mut self, machines: Option<Vec<MachineId>>, workspace: &Workspace) -> ListingRequest {
        self.generations.sent = self.generations.wanted;
        let query = &self.query;
        ListingRequest {
            generation: self.generations.wanted,
            scope: query.scope,
            filter: query.filter_for(machines),
            part: None,
            search: query.search.clone(),
            place: query.place,
            fold: query.fold,
            unfolded: query.unfolded.clone(),
            pinned: workspace.marks.entries(&workspace.cluster).chain(query.place).map(|entry| entry.key()).collect(),
        }
    }

    pub(crate) fn on_listing(&mut self, generation: u64, listing: Listing) {
        self.generations.received = generation;
        if self.is_listing() {
            return;
        }
        // The rows that are about to be folded may have been scrolled since they were asked for.
        if self.listing.unfolded == Some(Unfolded::ForNow) {
            self.hold_place();
        }
        let line = self.wanted_line.take().unwrap_or(self.cursor_line());
        self.listing = listing;
        self.cursor = match self.query.place {
            Some(place) => self.listing.rows.seek(|entry| *entry < place).min(self.last_row()),
            None => 0,
        };
        self.top = self.cursor.saturating_sub(line);
        self.reveal_cursor();
        if std::mem::take(&mut self.wants_match)
            && let Some(row) = self.listing.match_from(self.cursor)
        {
            self.move_to(row);
        }
    }

    pub(crate) fn on_rest_loaded(&mut self) {
        if self.query.scope == Scope::All {
            self.relist();
        }
    }

    /// Before the rows change: the row under the cursor is the user's place, even if they never moved.
    pub(crate) fn hold_place(&mut self) {
        self.query.place = self.query.place.or(self.current());
    }

    pub(crate) fn want_cursor_on_line(&mut self, line: usize) {
        self.wanted_line = Some(line);
    }

    pub(crate) fn centre_on(&mut self, entry: Entry) {
        self.change_query().place = Some(entry);
        self.want_cursor_on_line(self.height() / 2);
    }

    pub(crate) fn search_from(&mut self, place: Option<Entry>, search: Option<Regex>) {
        // Enter on a search that is already running must not start it again.
        if search.as_ref().map(Regex::as_str) == self.query.search.as_ref().map(Regex::as_str) {
            return;
        }
        self.wants_match = true;
        let query = self.change_query();
        query.search = search;
        query.place = place;
    }

    pub(crate) fn toggle_source(&mut self, toggled: Source) {
        self.change_query().toggle_source(toggled);
    }

    pub(crate) fn act(&mut self, action: Action, workspace: &Workspace) -> Option<Notice> {
        if matches!(action, Action::Scope | Action::Level | Action::ToggleFolding | Action::Unfold) {
            self.hold_place();
        }
        match action {
            Action::Match(direction) => return self.go_to_match(direction),
            Action::Milestone(direction) => return self.go_to_landmark(Landmark::Milestone, direction, workspace),
            Action::Problem(direction) => return self.go_to_landmark(Landmark::Problem, direction, workspace),
            Action::Unfold => return self.toggle_fold(),
            Action::Scope => self.change_query().scope = next_of(Scope::ALL, self.query.scope),
            Action::Level => self.change_query().raise_level(),
            Action::ToggleFolding => self.change_query().toggle_folding(),
            Action::Sideways(Direction::Forward) => self.sideways += SIDEWAYS_STEP,
            Action::Sideways(Direction::Back) => self.sideways = self.sideways.saturating_sub(SIDEWAYS_STEP),
            Action::TimeMode => self.time_mode = self.time_mode.next(),
            Action::Anchor => self.toggle_anchor(),
            Action::Wrap => {
                self.wraps = !self.wraps;
                self.reveal_cursor();
            }
            Action::OnlyThis | Action::HideThis | Action::HidePattern => return self.filter_by_row(action),
            _ => {}
        }
        None
    }

    fn filter_by_row(&mut self, action: Action) -> Option<Notice> {
        self.hold_place();
        let (entry, cluster) = (self.current()?, Arc::clone(&self.cluster));
        let mut reader = cluster.texts().reader();
        let component = reader.component(&entry).into_owned();
        if action == Action::HidePattern {
            let rows = &self.listing.rows;
            let pattern = learn(&Census::of(&rows.only(vec![rows.row(self.cursor)?.slot]), &|| false)).pop()?;
            self.change_query().filter.hidden_patterns.push(pattern.choice);
        } else {
            self.change_query().choose_speaker(&component, action == Action::HideThis);
        }
        None
    }

    pub(crate) fn scroll(&mut self, direction: Direction, stride: Stride) {
        let rows_in_sight =
            self.spacing().lines_from(self.top).iter().filter(|line| matches!(line, TimelineLine::Row(_))).count();
        let by = stride.lines(if self.wraps { rows_in_sight } else { self.height() });
        // On a longer stride the rows move and the cursor keeps its line.
        if by > 1 {
            self.top = direction.step(self.top, by, self.listing.len());
        }
        self.move_to(direction.step(self.cursor, by, self.listing.len()));
    }

    pub(crate) fn click(&mut self, pointer: Position) {
        let Some(line) = line_at(self.area, pointer) else { return };
        let area = inside(self.area);
        if line == self.height() {
            if let Some(time) = labels::time_at(&self.listing, pointer.x - area.x, area.width) {
                self.go_to_time(time);
            }
        } else if let Some(&(TimelineLine::Row(row) | TimelineLine::More(row))) =
            self.spacing().lines_from(self.top).get(line)
        {
            self.move_to(row);
        }
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.cursor == self.last_row()
    }

    /// Where there are no rows yet, the place is left as it is.
    pub(crate) fn go_to_end(&mut self) {
        if self.cursor < self.last_row() {
            self.move_to(self.last_row());
            self.top = self.spacing().top_showing(self.cursor);
        }
    }

    pub(crate) fn go_to_time(&mut self, time: Timestamp) {
        self.move_to(self.listing.rows.seek(|entry| entry.time() < time));
    }

    fn go_to_landmark(&mut self, landmark: Landmark, direction: Direction, workspace: &Workspace) -> Option<Notice> {
        let is_wanted = |entry: &Entry| landmark.is_at(entry, workspace);
        let found = match direction {
            Direction::Forward => self.listing.rows.next_notable(self.cursor, landmark.among(), is_wanted),
            Direction::Back => self.listing.rows.previous_notable(self.cursor, landmark.among(), is_wanted),
        };
        if let Some(row) = found {
            self.move_to(row);
            return None;
        }
        let side = if direction == Direction::Forward { "later" } else { "earlier" };
        Some(Notice::info(format!("No {side} {} in these rows", landmark.noun())))
    }

    fn go_to_match(&mut self, direction: Direction) -> Option<Notice> {
        let found = match direction {
            Direction::Forward => self.listing.match_from(self.cursor + 1),
            Direction::Back => self.listing.match_before(self.cursor),
        };
        if let Some(row) = found {
            self.move_to(row);
            return None;
        }
        let reason = if self.query.search.is_none() {
            format!("Search first: {} in the timeline", key_for(Action::Search))
        } else if self.is_listing() {
            "Still searching".to_owned()
        } else {
            format!("No match in these rows; {} widens the scope", key_for(Action::Scope))
        };
        Some(Notice::info(reason))
    }

    fn toggle_fold(&mut self) -> Option<Notice> {
        match self.listing.fold_at(self.cursor) {
            Some(fold) if self.query.unfolded.contains(&fold.shape) => {
                self.change_query().unfolded.retain(|&shape| shape != fold.shape);
            }
            Some(fold) if fold.count > 1 => self.change_query().unfolded.push(fold.shape),
            _ => return Some(Notice::info("This row has no folded repeats")),
        }
        None
    }

    fn toggle_anchor(&mut self) {
        self.time_mode = match self.current() {
            Some(entry) if self.time_mode != TimeMode::SinceAnchor(entry) => TimeMode::SinceAnchor(entry),
            _ => TimeMode::SinceCreation,
        };
    }

    fn move_to(&mut self, row: usize) {
        let is_out_of_sight = row < self.top || row > self.top + self.height();
        self.cursor = row.min(self.last_row());
        self.query.place = self.current().or(self.query.place);
        self.moved = true;
        // A jump lands with some rows above it. A step over the edge only scrolls.
        if is_out_of_sight && self.cursor.abs_diff(self.top) > 1 {
            self.top = self.cursor.saturating_sub(self.height() / 3);
        }
        self.reveal_cursor();
    }

    fn reveal_cursor(&mut self) {
        let spacing = self.spacing();
        let last_top = spacing.top_showing(self.last_row());
        self.top = self.top.min(last_top).clamp(spacing.top_showing(self.cursor), self.cursor);
    }

    fn last_row(&self) -> usize {
        self.listing.len().saturating_sub(1)
    }

    /// The lines above the density strip.
    fn height(&self) -> usize {
        inner_height(self.area).saturating_sub(1).max(1)
    }

    fn spacing(&self) -> Spacing<'_> {
        let wrapping = self.wraps.then(|| Wrapping { cluster: &self.cluster, width: inner_width(self.area) });
        Spacing { listing: &self.listing, scope: self.query.scope, height: self.height(), wrapping }
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>, context: &ViewContext<'_>, focused: bool) {
        let area = inside(self.area);
        let width = inner_width(self.area);
        frame.render_widget(labels::border(context, self.time_mode, focused, self.area), self.area);
        if self.listing.rows.is_empty() {
            let reason = wrap(&labels::why_empty(context), width.saturating_sub(2));
            return put_lines(frame, area, reason.iter().map(|line| Line::raw(format!(" {line}"))));
        }

        let in_sight = self.spacing().lines_from(self.top);
        let painter = RowPainter::new(context, &in_sight, self.time_mode, self.sideways, width);
        let mut texts = context.cluster.texts().reader();
        let mut lines = Vec::new();
        let mut rest = Vec::<String>::new().into_iter();
        for line in in_sight {
            match line {
                TimelineLine::Silence(pause) => {
                    lines.push(Line::styled(format!("   ┄┄┄ {pause} later ┄┄┄"), theme::QUIET))
                }
                TimelineLine::More(row) => lines.push(painter.more(row, &rest.next().unwrap_or_default())),
                TimelineLine::Row(row) => {
                    let wrapping = self.spacing().wrapping;
                    rest = wrapping.map(|wrapping| wrapping.lines(&self.listing, row)).unwrap_or_default().into_iter();
                    let line = painter.row(&mut texts, row, rest.next()).unwrap_or_default();
                    lines.push(if focused && row == self.cursor { under_cursor(line) } else { line });
                }
            }
        }
        put_lines(frame, area, lines);
        let last_line = Rect { y: area.bottom().saturating_sub(1), height: 1, ..area };
        frame.render_widget(labels::strip(&self.listing, self.cursor, width), last_line);
    }
}
