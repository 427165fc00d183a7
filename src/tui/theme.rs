//! Colours and signs. Every colour is a mid-tone that reads on dark and on light, and none is the only signal.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::cluster::view::{Finding, Standing, Status};
use crate::vocab::{Severity, Source, State};

const fn tone(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub(crate) const CURSOR: Style = Style::new().add_modifier(Modifier::REVERSED);
pub(crate) const UNFOCUSED_CURSOR: Style = BOLD.add_modifier(Modifier::UNDERLINED);
pub(crate) const QUIET: Style = tone(244);
pub(crate) const ACCENT: Style = tone(32);
pub(crate) const GOOD: Style = tone(35);
pub(crate) const WARNING: Style = tone(172);
pub(crate) const ERROR: Style = tone(167);
pub(crate) const MARK: Style = tone(170);
pub(crate) const MATCH: Style = tone(172).add_modifier(Modifier::REVERSED.union(Modifier::UNDERLINED));
pub(crate) const PURPLE: Style = tone(134);
pub(crate) const TEAL: Style = tone(37);
pub(crate) const BROWN: Style = tone(130);

/// A sign one column wide, with its colour.
#[derive(Clone, Copy)]
pub(crate) struct Glyph {
    pub(crate) symbol: &'static str,
    pub(crate) style: Style,
}

impl Glyph {
    pub(crate) const fn new(symbol: &'static str, style: Style) -> Self {
        Self { symbol, style }
    }

    pub(crate) fn span(self) -> Span<'static> {
        Span::styled(self.symbol, self.style)
    }
}

pub(crate) const BLANK: Glyph = Glyph::new(" ", PLAIN);
pub(crate) const HEALTHY: Glyph = Glyph::new("✓", GOOD);
pub(crate) const NEUTRAL: Glyph = Glyph::new("·", QUIET);

pub(crate) fn severity(severity: Severity) -> Glyph {
    match severity {
        Severity::Error => Glyph::new("✗", ERROR),
        Severity::Warning => Glyph::new("!", WARNING),
        Severity::Info => Glyph::new("i", ACCENT),
    }
}

pub(crate) fn status(status: Status) -> Style {
    match status {
        Status::Healthy => GOOD,
        Status::Degraded => WARNING,
        Status::Broken => ERROR,
        Status::Unknown => PLAIN,
    }
}

/// What is over keeps its sign and loses its colour.
pub(crate) fn finding(finding: &Finding) -> Glyph {
    let glyph = severity(finding.severity);
    if Standing::of(finding) == Standing::Over { Glyph { style: QUIET, ..glyph } } else { glyph }
}

pub(crate) fn state(state: State) -> Style {
    match state {
        State::Ready => GOOD,
        State::Stalled | State::Failed | State::NotReady => ERROR,
        State::Provisioning | State::Deleting => ACCENT,
        State::Deleted | State::Unknown => QUIET,
    }
}

pub(crate) fn source(source: Source) -> Style {
    match source {
        Source::Controller => ACCENT,
        Source::Mcs => PURPLE,
        Source::Csr => TEAL,
        Source::Cloud => BROWN,
        Source::Object => tone(67),
        Source::Event => tone(100),
        Source::Node => tone(71),
        Source::Installer => tone(132),
        Source::Test => tone(168),
        Source::Audit => tone(97),
        Source::Pod => QUIET,
    }
}

/// For narrow screens.
pub(crate) fn short_source(source: Source) -> &'static str {
    match source {
        Source::Controller => "ctrl",
        Source::Mcs => "mcs",
        Source::Csr => "csr",
        Source::Cloud => "cloud",
        Source::Object => "obj",
        Source::Event => "event",
        Source::Node => "node",
        Source::Installer => "inst",
        Source::Test => "test",
        Source::Audit => "audit",
        Source::Pod => "pod",
    }
}

/// Signs, and what stands for any of them on a terminal without Unicode.
const ASCII: [(&str, &str); 27] = [
    ("▼", "V"),
    ("‹", "<"),
    ("─┄╌", "-"),
    ("│┊┤", "|"),
    ("╭╮╰╯◇", "+"),
    ("░·▁", "."),
    ("▒▂▃", ":"),
    ("▓▄▅", "="),
    ("█▆▇", "#"),
    ("▞", "%"),
    ("━", "j"),
    ("≡", "u"),
    ("≈", "d"),
    ("∙", "r"),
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
pub(crate) fn degrade(buffer: &mut Buffer, color: bool, ascii: bool) {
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
