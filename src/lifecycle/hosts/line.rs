//! The lines of a host's log, and how far they show the host to have got.

use crate::load::TextReader;
use crate::model::{Entry, Fact, FactKind as F};
use crate::rules::{Phrase, UnitLine, has_error_word, is_systemd};
use crate::text::lossy;
use crate::time::Timestamp;
use crate::vocab::Level;

const KERNEL: &str = "kernel";

pub(super) struct HostLine<'a> {
    pub(super) entry: Entry,
    /// In lower case.
    pub(super) program: String,
    pub(super) process: Option<u32>,
    pub(super) text: String,
    pub(super) fact: Option<&'a Fact>,
    /// Its program is unknown, as on a console, where the kernel and systemd do not sign their lines.
    is_unsigned: bool,
    /// The kernel's buffer and a console show systemd's lines only for a part of the boot.
    pub(super) is_on_console: bool,
}

impl<'a> HostLine<'a> {
    pub(super) fn read(entry: Entry, fact: Option<&'a Fact>, is_console: bool, texts: &mut TextReader<'_>) -> Self {
        let process =
            texts.with_mention(&entry, |mention| lossy(mention.process).trim_matches(['[', ']']).parse().ok());
        let text = texts.get(&entry);
        let (program, message) = match signature(&text.message) {
            Some(signed) if is_console => signed,
            None if is_console => (KERNEL, &*text.message),
            _ => (&*text.component, &*text.message),
        };
        let is_unsigned = is_console && program == KERNEL;
        Self {
            entry,
            program: program.to_ascii_lowercase(),
            process,
            text: message.to_owned(),
            fact,
            is_unsigned,
            is_on_console: is_console,
        }
    }

    pub(super) fn time(&self) -> Timestamp {
        self.entry.time()
    }

    pub(super) fn unit_line(&self) -> Option<UnitLine<'_>> {
        if self.is_unsigned || is_systemd(&self.program) { UnitLine::parse(&self.text) } else { None }
    }

    /// A rule says that it is an error.
    pub(super) fn is_known_error(&self) -> bool {
        self.fact.is_some_and(|fact| matches!(fact.kind(), F::HostError | F::HostIgnitionError))
    }

    pub(super) fn is_trace(&self) -> bool {
        Phrase::ShellTrace.begins(&self.text)
    }

    /// A program's own error, as against systemd's report of it.
    pub(super) fn is_error(&self) -> bool {
        if self.entry.is_harmless() || self.is_trace() || is_systemd(&self.program) || self.unit_line().is_some() {
            return false;
        }
        self.is_known_error() || self.entry.level() >= Level::Warning || has_error_word(self.text.as_bytes())
    }

    /// A program is seldom called as its unit is, but the two share a word. `names` are the unit's, in lower case.
    pub(super) fn is_of_unit(&self, names: &str) -> bool {
        const SHORTEST_WORD: usize = 3;
        const COMMON_WORDS: [&str; 4] = ["service", "systemd", "for", "the"];
        if self.is_from_kubelet() {
            return Phrase::KubeletUnit.is_in(names);
        }
        let parts_words = |c: char| !c.is_ascii_alphanumeric();
        let mut own =
            self.program.split(parts_words).filter(|word| word.len() >= SHORTEST_WORD && !COMMON_WORDS.contains(word));
        own.any(|word| names.split(parts_words).any(|other| other == word))
    }

    pub(super) fn is_from_kernel(&self) -> bool {
        self.program == KERNEL
    }

    pub(super) fn is_from_busy_program(&self) -> bool {
        Phrase::BusyProgram.is_in(&self.program)
    }

    /// It is from a pod's log, and not from the journal.
    pub(super) fn is_from_daemon(&self) -> bool {
        self.process.is_none() && !self.is_on_console && Phrase::DaemonProgram.is_in(&self.program)
    }

    /// The kubelet cannot work with the API server.
    pub(super) fn is_cut_off(&self) -> bool {
        self.is_from_kubelet() && Phrase::KubeletCutOff.is_in(&self.text) && !Phrase::PodTrouble.is_in(&self.text)
    }

    pub(super) fn is_from_kubelet(&self) -> bool {
        Phrase::KubeletUnit.is_in(&self.program)
    }
}

/// The program and the rest of `program[123]: rest`.
fn signature(message: &str) -> Option<(&str, &str)> {
    let (head, rest) = message.split_once("]: ")?;
    let (program, pid) = head.split_once('[')?;
    (!program.contains(' ') && pid.bytes().all(|b| b.is_ascii_digit())).then_some((program, rest))
}

const STEPS: [F; 10] = [
    F::UpdateSettled,
    F::HostIgnitionFetched,
    F::HostPull,
    F::HostFirstboot,
    F::HostReboot,
    F::HostKubelet,
    F::CsrApproved,
    F::CsrSettled,
    F::NodeSeen,
    F::NodeReady,
];

/// Positions among a host's lines.
#[derive(Default)]
pub(super) struct Progress {
    /// Where a step was first reached in its boot.
    advances: Vec<usize>,
    boots: Vec<usize>,
    last_kubelet_start: Option<usize>,
}

impl Progress {
    pub(super) fn of(lines: &[HostLine<'_>]) -> Self {
        let (mut this, mut reached) = (Self::default(), Vec::new());
        for (at, line) in lines.iter().enumerate() {
            let kind = line.fact.map(|fact| fact.kind());
            // A kubelet says each time that it gets in touch again.
            let is_recovery = matches!(kind, Some(F::NodeSeen | F::NodeReady | F::UpdateSettled));
            if let Some(step) = kind.filter(|kind| STEPS.contains(kind))
                && (is_recovery || !reached.contains(&step))
            {
                reached.push(step);
                this.advances.push(at);
            }
            if kind == Some(F::HostKubelet) {
                this.last_kubelet_start = Some(at);
            }
            if kind == Some(F::HostReboot) || Phrase::NewBoot.begins(&line.text) {
                reached.clear();
                this.boots.push(at);
            }
        }
        this
    }

    pub(super) fn advanced_after(&self, at: usize) -> bool {
        self.advances.last().is_some_and(|&advance| advance > at)
    }

    /// It was booted again since, and that boot got somewhere.
    pub(super) fn booted_past(&self, at: usize) -> bool {
        self.boots.iter().any(|&boot| boot > at && self.advances.last().is_some_and(|&advance| advance >= boot))
    }

    /// Where the boot began that `at` is in.
    pub(super) fn boot_of(&self, at: usize) -> usize {
        self.boots.iter().copied().rfind(|&boot| boot <= at).unwrap_or(0)
    }

    pub(super) fn rebooted_after(&self, at: usize) -> bool {
        self.boots.last().is_some_and(|&boot| boot > at)
    }

    pub(super) fn kubelet_started_after(&self, at: usize) -> bool {
        self.last_kubelet_start.is_some_and(|start| start > at)
    }
}
