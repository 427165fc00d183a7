//! A page's lines while they are being put together.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::model::{Entry, MachineId};
use crate::text::{fit, wrap};
use crate::time::Period;
use crate::tui::export::Export;
use crate::tui::keymap::Action;
use crate::tui::theme;
use crate::vocab::Source;

/// One column on each side.
const PADDING: usize = 2;
const NARROWEST: usize = 8;
const LABEL_WIDTH: usize = 10;

/// What Enter does on a line.
#[derive(Clone, Copy)]
pub(crate) enum LineAction {
    Jump {
        entry: Entry,
        machine: Option<MachineId>,
    },
    ToggleSource(Source),
    Copy(Export),
    Write(Export),
    CopyCommand,
    /// Shows a finding or an episode: its time, with the cursor on `entry`.
    Focus {
        period: Period,
        entry: Entry,
        machine: Option<MachineId>,
    },
    /// The item at this position in the page's study.
    Item(usize),
    Run(Action),
}

pub(super) struct Selectable {
    pub(super) line: usize,
    pub(super) action: LineAction,
}

pub(super) struct Sheet {
    pub(super) width: usize,
    pub(super) lines: Vec<Line<'static>>,
    /// In order of line.
    pub(super) selectables: Vec<Selectable>,
    /// The line to start on.
    pub(super) start: usize,
}

impl Sheet {
    pub(super) fn new(width: usize) -> Self {
        let width = width.saturating_sub(PADDING).max(NARROWEST);
        Self { width, lines: Vec::new(), selectables: Vec::new(), start: 0 }
    }

    pub(super) fn line(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        let mut line = Line::raw(" ");
        line.extend(spans);
        self.lines.push(line);
    }

    /// A gap, except at the top.
    pub(super) fn blank(&mut self) {
        if !self.lines.is_empty() {
            self.lines.push(Line::default());
        }
    }

    pub(super) fn heading(&mut self, text: impl Into<String>) {
        self.blank();
        self.line([Span::styled(text.into(), theme::BOLD)]);
    }

    pub(super) fn text(&mut self, text: &str, style: Style) {
        self.hanging(Span::raw(""), text, style);
    }

    /// Wraps `text` beside `lead`, which stands on the first line only.
    pub(super) fn hanging(&mut self, mut lead: Span<'static>, text: &str, style: Style) {
        let indent = lead.width();
        for line in wrap(text, self.width.saturating_sub(indent)) {
            self.line([lead, Span::styled(line, style)]);
            lead = Span::raw(" ".repeat(indent));
        }
    }

    pub(super) fn field(&mut self, label: &str, value: &str) {
        self.hanging(Span::styled(fit(label, LABEL_WIDTH), theme::QUIET), value, theme::PLAIN);
    }

    /// Makes the next line selectable.
    pub(super) fn offer(&mut self, action: LineAction) {
        self.selectables.push(Selectable { line: self.lines.len(), action });
    }

    /// Makes the page open on the next line.
    pub(super) fn start_here(&mut self) {
        self.start = self.lines.len();
    }

    /// The index of the first selectable at or after `line`, or else of the last.
    pub(super) fn selectable_from(&self, line: usize) -> usize {
        let index = self.selectables.partition_point(|selectable| selectable.line < line);
        index.min(self.selectables.len().saturating_sub(1))
    }
}
