//! How text reports look: colours, widths and short paths.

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

/// The part of a path that tells files apart at a glance.
pub(crate) fn short_path(path: &str) -> Cow<'_, str> {
    let parts: Vec<&str> = path.rsplit('/').take(3).collect();
    match parts[..] {
        // Every container's log has the same name.
        [file, "logs", container] => Cow::Owned(format!("{container}/{file}")),
        [file, ..] => Cow::Borrowed(file),
        [] => Cow::Borrowed(path),
    }
}

/// Short enough to read in a sentence, and long enough to find the file by.
pub(crate) fn cited_path(path: &str) -> String {
    let parts: Vec<&str> = path.split('/').collect();
    match parts[..] {
        [.., "pods", pod, container, _, "logs", file] => format!("{pod}/{container}/{file}"),
        [.., "namespaces", namespace, _, file] => format!("{namespace}/{file}"),
        [.., folder, file] => format!("{folder}/{file}"),
        _ => path.to_owned(),
    }
}
