//! One line of a host's log, with what is known of it.

use crate::load::TextReader;
use crate::model::{Entry, Fact, FactKind as F};
use crate::rules::{Phrase, UnitLine, is_complaint, is_systemd};
use crate::time::Timestamp;
use crate::vocab::Level;

const KERNEL: &str = "kernel";

pub(super) struct HostLine<'a> {
    pub(super) entry: Entry,
    /// In lower case.
    pub(super) program: String,
    pub(super) text: String,
    pub(super) fact: Option<&'a Fact>,
    /// Its program is unknown, as on a console, where the kernel and systemd do not sign their lines.
    is_unsigned: bool,
}

impl<'a> HostLine<'a> {
    pub(super) fn read(entry: Entry, fact: Option<&'a Fact>, is_console: bool, texts: &mut TextReader<'_>) -> Self {
        let text = texts.get(&entry);
        let (program, message) = match signature(&text.message) {
            Some(signed) if is_console => signed,
            None if is_console => (KERNEL, &*text.message),
            _ => (&*text.component, &*text.message),
        };
        let is_unsigned = is_console && program == KERNEL;
        Self { entry, program: program.to_ascii_lowercase(), text: message.to_owned(), fact, is_unsigned }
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

    /// A program's own complaint, as against systemd's report of it.
    pub(super) fn complains(&self) -> bool {
        if self.entry.is_harmless() || self.is_trace() || is_systemd(&self.program) || self.unit_line().is_some() {
            return false;
        }
        self.is_known_error() || self.entry.level() >= Level::Warning || is_complaint(self.text.as_bytes())
    }

    pub(super) fn is_from_kernel(&self) -> bool {
        self.program == KERNEL
    }

    pub(super) fn is_from_busy_program(&self) -> bool {
        Phrase::BusyProgram.is_in(&self.program)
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
