//! One open page, of whatever kind: scrolling, selecting, searching and drawing.

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use regex::Regex;

use super::compare::{self, MachinePair};
use super::sheet::{LineAction, Sheet};
use super::studied::Studied;
use super::{details, findings, help, machine, menus, object, raw, sources, stages};
use crate::cluster::Renumbering;
use crate::model::{Entry, MachineId};
use crate::tui::context::{Notice, ViewContext};
use crate::tui::keymap::{Action, Direction, Stride};
use crate::tui::layout::{inner_height, inner_width, inside, line_at};
use crate::tui::paint::{border, highlighted, put_lines, under_cursor};
use crate::tui::study::Topic;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PageKind {
    Help,
    Findings,
    Sources,
    Marks,
    Export,
    ToggleSources,
    Details(Entry),
    Raw(Entry),
    Object(Entry),
    Stages(MachineId),
    Machine(MachineId),
    Compare(MachinePair),
    Actions,
    Study(Topic),
}

impl PageKind {
    /// `None` if there are not two machines to compare.
    pub(crate) fn comparison(context: &ViewContext<'_>, in_hand: Option<MachineId>) -> Option<Self> {
        MachinePair::choose(context, in_hand).map(Self::Compare)
    }

    /// `None` if what it shows is gone.
    fn renumbered(self, renumbering: Renumbering<'_>) -> Option<Self> {
        let (entry, machine) = (|entry| renumbering.entry(entry), |id| renumbering.machine(id));
        Some(match self {
            Self::Details(shown) => Self::Details(entry(shown)?),
            Self::Raw(shown) => Self::Raw(entry(shown)?),
            Self::Object(shown) => Self::Object(entry(shown)?),
            Self::Stages(id) => Self::Stages(machine(id)?),
            Self::Machine(id) => Self::Machine(machine(id)?),
            Self::Compare(pair) => {
                Self::Compare(MachinePair { left: machine(pair.left)?, right: machine(pair.right)? })
            }
            Self::Study(Topic::Pods(id)) => Self::Study(Topic::Pods(machine(id)?)),
            Self::Study(Topic::Moment { entry: at, reach }) => Self::Study(Topic::Moment { entry: entry(at)?, reach }),
            other => other,
        })
    }

    /// Returns the title.
    fn write(self, sheet: &mut Sheet, context: &ViewContext<'_>, state: &PageState) -> String {
        match self {
            Self::Actions => help::write_actions(sheet, &state.typed),
            Self::Study(_) => state.studied.as_ref().map(|studied| studied.write(sheet, context)).unwrap_or_default(),
            Self::Help => help::write(sheet),
            Self::Findings => findings::write(sheet, context),
            Self::Sources => sources::write(sheet, context),
            Self::Marks => menus::marks(sheet, context),
            Self::Export => menus::export(sheet, context),
            Self::ToggleSources => menus::sources(sheet, context),
            Self::Details(entry) => details::write(sheet, context, &entry),
            Self::Raw(entry) => raw::write(sheet, context, &entry),
            Self::Object(entry) => object::write(sheet, context, &entry),
            Self::Stages(id) => stages::write(sheet, context, id),
            Self::Machine(id) => machine::write(sheet, context, id),
            Self::Compare(pair) => compare::write(sheet, context, pair),
        }
    }
}

/// What a page is built from, besides the panes' state.
#[derive(Default)]
pub(crate) struct PageState {
    pub(crate) typed: String,
    pub(crate) studied: Option<Studied>,
}

pub(crate) struct Page {
    pub(crate) kind: PageKind,
    pub(crate) state: PageState,
    area: Rect,
    title: String,
    sheet: Sheet,
    /// The first line in sight.
    top: usize,
    /// An index into the sheet's selectables.
    selected: usize,
    search: Option<Regex>,
    last_match: Option<usize>,
}

impl Page {
    pub(crate) fn new(kind: PageKind, state: PageState, area: Rect, context: &ViewContext<'_>) -> Self {
        let mut sheet = Sheet::new(inner_width(area));
        let title = kind.write(&mut sheet, context, &state);
        let mut page = Self { kind, state, area, title, sheet, top: 0, selected: 0, search: None, last_match: None };
        page.go_to(page.sheet.start);
        page
    }

    /// The same page for a new size or new facts, at about the same place.
    pub(crate) fn rebuild(&mut self, area: Rect, context: &ViewContext<'_>) {
        let mut page = Self::new(self.kind, std::mem::take(&mut self.state), area, context);
        // At another width the lines wrap differently, and the old number means nothing.
        if page.sheet.width == self.sheet.width {
            page.top = self.top.min(page.last_top());
        }
        page.selected = self.selected.min(page.sheet.selectables.len().saturating_sub(1));
        page.search = self.search.take();
        page.reveal_selected();
        *self = page;
    }

    /// Says whether the page still has something to show. If so, it must be rebuilt.
    pub(crate) fn renumber(&mut self, renumbering: Renumbering<'_>) -> bool {
        let Some(kind) = self.kind.renumbered(renumbering) else { return false };
        self.kind = kind;
        if let (PageKind::Study(topic), Some(studied)) = (kind, &mut self.state.studied) {
            let filter = &mut studied.request.filter;
            for ids in [&mut filter.machines, &mut filter.on].into_iter().flatten() {
                *ids = ids.iter().filter_map(|&id| renumbering.machine(id)).collect();
                ids.sort_unstable();
            }
            (studied.request.topic, studied.study, studied.is_sent) = (topic, None, false);
        }
        true
    }

    /// For new content, in which the old place means nothing.
    pub(crate) fn restart(&mut self, context: &ViewContext<'_>) {
        (self.top, self.selected) = (0, 0);
        self.rebuild(self.area, context);
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>) {
        let total = self.sheet.lines.len();
        let end = (self.top + self.height()).min(total);
        let position =
            if total > self.height() { format!(" {}-{end} of {total} ", self.top + 1) } else { String::new() };
        let block = border(&self.title, true, self.area).title_bottom(Line::raw(position).right_aligned());
        frame.render_widget(block, self.area);

        let mut lines = Vec::new();
        for number in self.top..end {
            let mut line = Line::default();
            for span in &self.sheet.lines[number].spans {
                line.extend(highlighted(span, self.search.as_ref()));
            }
            lines.push(if self.selected_line() == Some(number) { under_cursor(line) } else { line });
        }
        put_lines(frame, inside(self.area), lines);
    }

    pub(crate) fn selected_action(&self) -> Option<LineAction> {
        self.sheet.selectables.get(self.selected).map(|selectable| selectable.action)
    }

    pub(crate) fn scroll(&mut self, direction: Direction, stride: Stride) {
        let by = stride.lines(self.height());
        let before = self.selected;
        self.selected = match self.selected_line() {
            Some(line) if by > 1 => self.sheet.selectable_from(direction.step(line, by, self.sheet.lines.len())),
            _ => direction.step(self.selected, by, self.sheet.selectables.len()),
        };
        // With nothing more to select that way, a step scrolls the text instead.
        if self.selected == before || by > 1 {
            self.top = direction.step(self.top, by, self.last_top() + 1);
        }
        if self.selected != before {
            self.reveal_selected();
        }
    }

    /// A click on a selectable line selects it, and stands for Enter.
    pub(crate) fn click(&mut self, pointer: Position) -> Option<Action> {
        let line = self.top + line_at(self.area, pointer)?;
        self.selected = self.sheet.selectables.iter().position(|selectable| selectable.line == line)?;
        Some(Action::Open)
    }

    /// Goes to the first match from the top of the screen on.
    pub(crate) fn search(&mut self, search: Option<Regex>) -> Option<Notice> {
        self.search = search;
        self.go_to_match(self.top, Direction::Forward)
    }

    pub(crate) fn next_match(&mut self, direction: Direction) -> Option<Notice> {
        let here = self.last_match.unwrap_or(self.top);
        self.go_to_match(direction.step_round(here, self.sheet.lines.len()), direction)
    }

    fn go_to_match(&mut self, from: usize, direction: Direction) -> Option<Notice> {
        self.last_match = self.find(from, direction);
        let Some(line) = self.last_match else { return Some(Notice::info("No match on this page")) };
        self.go_to(line);
        None
    }

    /// Tries every line once, starting with `from` and going round the end.
    fn find(&self, from: usize, direction: Direction) -> Option<usize> {
        let search = self.search.as_ref()?;
        let lines = &self.sheet.lines;
        let mut number = from;
        for _ in 0..lines.len() {
            if search.is_match(&lines.get(number)?.to_string()) {
                return Some(number);
            }
            number = direction.step_round(number, lines.len());
        }
        None
    }

    /// Puts `line` a third of the way down, so that what led to it is in sight.
    fn go_to(&mut self, line: usize) {
        self.top = line.saturating_sub(self.height() / 3).min(self.last_top());
        self.selected = self.sheet.selectable_from(line);
    }

    /// With a little context above and below, where there is room.
    fn reveal_selected(&mut self) {
        let Some(line) = self.selected_line() else { return };
        let margin = self.height() / 4;
        let end = (line + margin + 1).min(self.sheet.lines.len());
        self.top = self.top.min(line.saturating_sub(margin)).max(end.saturating_sub(self.height()));
    }

    fn selected_line(&self) -> Option<usize> {
        self.sheet.selectables.get(self.selected).map(|selectable| selectable.line)
    }

    /// At least one line, so that `top` stays on a line however small the terminal gets.
    fn height(&self) -> usize {
        inner_height(self.area).max(1)
    }

    fn last_top(&self) -> usize {
        self.sheet.lines.len().saturating_sub(self.height())
    }
}
