//! Colours and signs. Every colour is a mid-tone that reads on dark and on light, and none is the only signal.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::report::lanes::{Ending, Phase};
use crate::vocab::{Severity, Source, State};

const fn tone(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub(super) const CURSOR: Style = Style::new().add_modifier(Modifier::REVERSED);
pub(super) const QUIET: Style = tone(244);
pub(super) const ACCENT: Style = tone(32);
pub(super) const GOOD: Style = tone(35);
pub(super) const WARNING: Style = tone(172);
pub(super) const ERROR: Style = tone(167);
pub(super) const MARK: Style = tone(170);
pub(super) const MATCH: Style = tone(172).add_modifier(Modifier::REVERSED.union(Modifier::UNDERLINED));

pub(super) fn severity(severity: Severity) -> (&'static str, Style) {
    match severity {
        Severity::Error => ("✗", ERROR),
        Severity::Warning => ("!", WARNING),
        Severity::Info => ("i", ACCENT),
    }
}

pub(super) fn state(state: State) -> Style {
    match state {
        State::Ready => GOOD,
        State::Stalled | State::Failed | State::NotReady => ERROR,
        State::Provisioning | State::Deleting => ACCENT,
        State::Deleted | State::Unknown => QUIET,
    }
}

/// A short name for narrow screens, and a colour.
pub(super) fn source(source: Source) -> (&'static str, Style) {
    match source {
        Source::Controller => ("ctrl", ACCENT),
        Source::Mcs => ("mcs", tone(134)),
        Source::Csr => ("csr", tone(37)),
        Source::Cloud => ("cloud", tone(130)),
        Source::Object => ("obj", tone(67)),
        Source::Event => ("event", tone(100)),
        Source::Node => ("node", tone(71)),
        Source::Installer => ("inst", tone(132)),
        Source::Test => ("test", tone(168)),
        Source::Audit => ("audit", tone(97)),
        Source::Pod => ("pod", QUIET),
    }
}

pub(super) fn phase(phase: Phase) -> (&'static str, Style) {
    match phase {
        Phase::Launch => ("░", QUIET),
        Phase::Boot => ("▒", ACCENT),
        Phase::FirstBoot => ("▓", tone(134)),
        Phase::Join => ("█", tone(37)),
        Phase::ServingWait => ("╌", WARNING),
        Phase::Delete => ("▞", tone(130)),
    }
}

pub(super) fn ending(ending: Ending) -> (&'static str, Style) {
    match ending {
        Ending::Ready => ("●", GOOD),
        Ending::Going => ("▶", ACCENT),
        Ending::Stuck => ("✗", ERROR),
        Ending::Gone => ("○", QUIET),
    }
}

const ASCII: [(&str, &str); 21] = [
    ("─┄╌", "-"),
    ("│┊", "|"),
    ("╭╮╰╯◇", "+"),
    ("░·▁", "."),
    ("▒▂▃", ":"),
    ("▓▄▅", "="),
    ("█▆▇", "#"),
    ("▞", "%"),
    ("●", "O"),
    ("○", "o"),
    ("▶›", ">"),
    ("✗", "X"),
    ("×", "x"),
    ("✓", "v"),
    ("◆", "*"),
    ("…", "~"),
    ("■", "@"),
    ("✎", "&"),
    ("▲", "^"),
    ("≥", ">"),
    ("±", "~"),
];

/// Applied to the finished frame, so that no pane needs to know what the terminal can do.
pub(super) fn degrade(buffer: &mut Buffer, color: bool, ascii: bool) {
    for cell in &mut buffer.content {
        if !color {
            if Some(cell.fg) == QUIET.fg {
                cell.modifier.insert(Modifier::DIM);
            }
            cell.set_fg(Color::Reset);
        }
        if ascii && !cell.symbol().is_ascii() {
            let plain = ASCII.iter().find(|(signs, _)| signs.contains(cell.symbol())).map_or("?", |(_, plain)| plain);
            cell.set_symbol(plain);
        }
    }
}
