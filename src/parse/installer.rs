//! The shape of the installer's lines: `ERROR text` on a terminal, and `level=error msg=text` elsewhere.

use super::lines::{Dialect, Envelope, decode};
use crate::rules::Phrase;
use crate::vocab::Level;

const TERMINAL_LEVELS: [&str; 5] = ["DEBU", "INFO", "WARN", "ERRO", "FATA"];

pub(crate) struct InstallerLine {
    pub(crate) level: Level,
    pub(crate) is_fatal: bool,
    pub(crate) is_timed: bool,
    pub(crate) message: String,
}

impl InstallerLine {
    /// `None` for a line of another shape. Other programs write these shapes too.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let line = line.trim_start_matches([' ', '\t', '>']);
        let envelope = Envelope::parse(line.as_bytes(), Dialect::Pasted);
        let header = line.get(envelope.body..envelope.message)?;
        // ci-operator puts a time in brackets after the level.
        let is_of_terminal = TERMINAL_LEVELS.iter().any(|level| header.starts_with(level)) && !header.contains('[');
        if !is_of_terminal && !header.contains("level=") {
            return None;
        }
        Some(Self {
            level: envelope.level,
            is_fatal: header.starts_with("FATA") || header.contains("level=fatal"),
            is_timed: envelope.stamp.is_some(),
            message: decode(line.as_bytes(), Dialect::Pasted).message.into_owned(),
        })
    }

    /// No other program says this.
    pub(crate) fn gives_itself_away(&self) -> bool {
        const SIGNS: [Phrase; 10] = [
            Phrase::InstallerRun,
            Phrase::InstallerSign,
            Phrase::InstallProvisions,
            Phrase::InstallAwaitsApi,
            Phrase::InstallAwaitsBootstrap,
            Phrase::InstallRemovesBootstrap,
            Phrase::InstallAwaitsCluster,
            Phrase::InstallComplete,
            Phrase::InstallAnalysed,
            Phrase::BadOperator,
        ];
        SIGNS.iter().any(|phrase| phrase.is_in(&self.message))
    }
}
