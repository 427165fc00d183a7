//! How text is shown: with or without colour.

use std::borrow::Cow;

use anstyle::AnsiColor;

use crate::vocab::Severity;

/// A colour or a weight.
pub(super) type Ink = anstyle::Style;

pub(super) const PLAIN: Ink = Ink::new();
pub(super) const BOLD: Ink = Ink::new().bold();
pub(super) const DIM: Ink = Ink::new().dimmed();
pub(super) const RED: Ink = AnsiColor::Red.on_default();
pub(super) const YELLOW: Ink = AnsiColor::Yellow.on_default();
pub(super) const GREEN: Ink = AnsiColor::Green.on_default();
pub(super) const CYAN: Ink = AnsiColor::Cyan.on_default();

/// The columns that sentences are wrapped to.
pub(super) const TEXT_WIDTH: usize = 110;

pub(super) fn severity_ink(severity: Severity) -> Ink {
    match severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Info => CYAN,
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub(crate) color: bool,
}

impl Style {
    pub(super) fn paint(self, ink: Ink, text: &str) -> Cow<'_, str> {
        if !self.color || ink.is_plain() {
            return Cow::Borrowed(text);
        }
        Cow::Owned(format!("{ink}{text}{ink:#}"))
    }

    /// `ERROR`, in its colour.
    pub(super) fn severity_label(self, severity: Severity) -> String {
        self.paint(severity_ink(severity), &severity.as_str().to_uppercase()).into_owned()
    }
}
