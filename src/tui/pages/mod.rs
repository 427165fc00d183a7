//! Pages that cover the main screen. Each is built once as plain lines, so scrolling,
//! selecting and searching work the same on all of them.

mod compare;
pub(super) mod details;
mod findings;
mod help;
mod machine;
mod menus;
mod raw;
mod sources;
mod stages;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use regex::Regex;

use super::export::Export;
use super::keymap::Direction;
use super::layout::inside;
use super::state::App;
use super::theme;
use crate::model::{Entry, MachineId};
use crate::text::{fit, wrap};
use crate::vocab::Source;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Help,
    Findings,
    Sources,
    Marks,
    Export,
    ToggleSources,
    Details(Entry),
    Raw(Entry),
    Stages(MachineId),
    Machine(MachineId),
    Compare(MachineId, MachineId),
}

/// What Enter does on a line.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Entry(Entry, Option<MachineId>),
    Source(Source),
    Copy(Export),
    Write(Export),
    CopyCommand,
}

/// A page's lines while they are being put together.
#[derive(Default)]
pub(super) struct Sheet {
    width: usize,
    pub(super) lines: Vec<Line<'static>>,
    /// Lines that can be selected, in order.
    targets: Vec<(usize, Target)>,
    /// The line to start on.
    start: usize,
}

impl Sheet {
    fn new(width: usize) -> Self {
        // One column of padding on each side.
        Self { width: width.saturating_sub(2).max(8), ..Self::default() }
    }

    fn line(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        self.lines.push([Span::raw(" ")].into_iter().chain(spans).collect());
    }

    fn blank(&mut self) {
        self.lines.extend((!self.lines.is_empty()).then(Line::default));
    }

    fn heading(&mut self, text: impl Into<String>) {
        self.blank();
        self.line([Span::styled(text.into(), theme::BOLD)]);
    }

    fn text(&mut self, text: &str, style: Style) {
        self.hanging(Span::raw(""), text, style);
    }

    /// Wraps `text` beside `lead`, which stands on the first line only.
    fn hanging(&mut self, lead: Span<'static>, text: &str, style: Style) {
        let indent = lead.width();
        let leads = [lead].into_iter().chain(std::iter::repeat(Span::raw(" ".repeat(indent))));
        for (lead, line) in leads.zip(wrap(text, self.width.saturating_sub(indent))) {
            self.line([lead, Span::styled(line, style)]);
        }
    }

    fn field(&mut self, label: &str, value: &str) {
        self.hanging(Span::styled(fit(label, 10), theme::QUIET), value, theme::PLAIN);
    }

    /// Makes the next line selectable.
    fn target(&mut self, target: Target) {
        self.targets.push((self.lines.len(), target));
    }
}

pub(super) struct Page {
    pub(super) kind: Kind,
    pub(super) title: String,
    pub(super) sheet: Sheet,
    pub(super) top: usize,
    /// Which target is selected.
    selected: usize,
    pub(super) search: Option<Regex>,
    last_match: Option<usize>,
}

impl Page {
    pub(super) fn new(kind: Kind, app: &App) -> Self {
        let area = inside(app.panes().page);
        let mut sheet = Sheet::new(area.width.into());
        let title = match kind {
            Kind::Help => help::write(&mut sheet),
            Kind::Findings => findings::write(&mut sheet, app),
            Kind::Sources => sources::write(&mut sheet, app),
            Kind::Marks => menus::marks(&mut sheet, app),
            Kind::Export => menus::export(&mut sheet, app),
            Kind::ToggleSources => menus::sources(&mut sheet, app),
            Kind::Details(entry) => details::write(&mut sheet, app, &entry),
            Kind::Raw(entry) => raw::write(&mut sheet, app, &entry),
            Kind::Stages(id) => stages::write(&mut sheet, app, id),
            Kind::Machine(id) => machine::write(&mut sheet, app, id),
            Kind::Compare(left, right) => compare::write(&mut sheet, app, [left, right]),
        };
        let height = usize::from(area.height);
        let top = sheet.start.saturating_sub(height / 3).min(sheet.lines.len().saturating_sub(height));
        let selected =
            sheet.targets.partition_point(|(line, _)| *line < sheet.start).min(sheet.targets.len().saturating_sub(1));
        Self { kind, title, sheet, top, selected, search: None, last_match: None }
    }

    /// The same page for a new size or new facts, at about the same place.
    pub(super) fn rebuilt(self, app: &App) -> Self {
        let mut page = Self { search: self.search, ..Self::new(self.kind, app) };
        let height = usize::from(inside(app.panes().page).height);
        if page.sheet.width == self.sheet.width {
            page.top = self.top.min(page.sheet.lines.len().saturating_sub(height));
        }
        page.selected = self.selected.min(page.sheet.targets.len().saturating_sub(1));
        page.reveal(height);
        page
    }

    pub(super) fn selected_line(&self) -> Option<usize> {
        self.sheet.targets.get(self.selected).map(|(line, _)| *line)
    }

    pub(super) fn target(&self) -> Option<Target> {
        self.sheet.targets.get(self.selected).map(|(_, target)| *target)
    }

    fn reveal(&mut self, height: usize) {
        // A little context above and below, where there is room.
        if let Some(line) = self.selected_line() {
            let margin = height / 4;
            let lowest = (line + margin + 1).min(self.sheet.lines.len()).saturating_sub(height);
            self.top = self.top.min(line.saturating_sub(margin)).max(lowest);
        }
    }

    pub(super) fn scroll(&mut self, direction: Direction, by: usize, height: usize) {
        let before = self.selected;
        self.selected = match self.selected_line() {
            Some(line) if by > 1 => {
                let line = direction.step(line, by, self.sheet.lines.len());
                self.sheet.targets.partition_point(|(at, _)| *at < line).min(self.sheet.targets.len() - 1)
            }
            _ => direction.step(self.selected, by, self.sheet.targets.len()),
        };
        if self.selected == before || by > 1 {
            self.top = direction.step(self.top, by, (self.sheet.lines.len() + 1).saturating_sub(height));
        }
        if self.selected != before {
            self.reveal(height);
        }
    }

    /// Selects the target on a screen line, and says whether there is one.
    pub(super) fn click(&mut self, line: usize) -> bool {
        let found = self.sheet.targets.iter().position(|(at, _)| *at == self.top + line);
        self.selected = found.unwrap_or(self.selected);
        found.is_some()
    }

    pub(super) fn find(&mut self, direction: Direction, skip: usize, height: usize) -> bool {
        let (count, from) = (self.sheet.lines.len(), self.last_match.filter(|_| skip > 0).unwrap_or(self.top));
        let mut order = (skip..count + skip).map(|step| {
            if direction == Direction::Forward { (from + step) % count } else { (from + 2 * count - step) % count }
        });
        self.last_match = self
            .search
            .as_ref()
            .and_then(|search| order.find(|&line| search.is_match(&self.sheet.lines[line].to_string())));
        if let Some(line) = self.last_match {
            self.top = line.saturating_sub(height / 3).min(count.saturating_sub(height));
            self.selected = self
                .sheet
                .targets
                .partition_point(|(at, _)| *at < line)
                .min(self.sheet.targets.len().saturating_sub(1));
        }
        self.last_match.is_some()
    }
}
