//! What kind of log a single line is from, by its look.

use crate::parse::lines::{Dialect, Envelope, is_banner, uptime};
use crate::parse::sniff::{has_message_key, is_audit_line, is_ci_line, is_journal_line, is_test_line};
use crate::text::after;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum LogKind {
    /// Any program's own log.
    Program,
    Journal,
    Console,
    Audit,
    Test,
    /// The rest state no time. This one starts with a level.
    Levelled,
    UndatedJournal,
    /// Nothing but the message.
    Bare,
}

impl LogKind {
    /// Never `Bare`, which takes the words to tell.
    pub(super) fn of(line: &[u8]) -> Option<Self> {
        if is_journal_line(line) {
            let is_dated = line.starts_with(b"[") || Envelope::parse(line, Dialect::Journal).stamp.is_some();
            return Some(if is_dated { Self::Journal } else { Self::UndatedJournal });
        }
        if is_banner(line, Dialect::Journal) && line.get("-- ".len()).is_some_and(u8::is_ascii_uppercase) {
            return Some(Self::Journal);
        }
        if is_audit_line(line) {
            return Some(Self::Audit);
        }
        if is_test_line(line) || is_ci_line(line) {
            return Some(Self::Test);
        }
        let envelope = Envelope::parse(line, Dialect::Container);
        if envelope.stamp.is_some() {
            let is_json = line.starts_with(b"{");
            let is_ginkgo =
                !is_json && line[..envelope.message].ends_with(b": INFO: ") && line[0].is_ascii_alphabetic();
            return match is_ginkgo {
                true => Some(Self::Test),
                false => (!is_json || has_message_key(line)).then_some(Self::Program),
            };
        }
        if line.starts_with(b"{") {
            return None;
        }
        let may_be_console = !line.first().is_some_and(u8::is_ascii_alphanumeric) || after(line, " job ").is_some();
        if may_be_console && uptime(line).is_ok() {
            return Some(Self::Console);
        }
        envelope.has_level_or_unit().then_some(Self::Levelled)
    }

    pub(super) fn is_dated(self) -> bool {
        !matches!(self, Self::Levelled | Self::UndatedJournal | Self::Bare)
    }

    /// Two commands that print a host's log may well be run on two hosts.
    pub(super) fn may_span_commands(self) -> bool {
        !matches!(self, Self::Journal | Self::UndatedJournal | Self::Console)
    }

    pub(super) fn dialect(self) -> Dialect {
        match self {
            Self::Program | Self::Levelled | Self::Bare => Dialect::Pasted,
            Self::Journal | Self::UndatedJournal => Dialect::Journal,
            Self::Console => Dialect::Console,
            Self::Audit => Dialect::Audit,
            Self::Test => Dialect::BuildLog,
        }
    }
}

/// systemd's `[  OK  ] Started …`, which has no uptime.
pub(super) fn is_status_line(line: &[u8]) -> bool {
    const TAG_LEN: usize = "[  OK  ]".len();
    let is_tag = |tag: &[u8]| tag.iter().all(|byte| byte.is_ascii_uppercase() || b" *!".contains(byte));
    matches!(line.get(..TAG_LEN), Some([b'[', tag @ .., b']']) if is_tag(tag))
}
