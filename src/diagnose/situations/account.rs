//! What a situation is told with, and what comes of it.

use crate::lifecycle::{History, Subject};
use crate::model::Owner;
use crate::vocab::Cause;

/// A situation in words.
pub(crate) struct Account {
    pub(crate) summary: String,
    pub(crate) owner: Owner,
    pub(crate) steps: Vec<String>,
}

impl Account {
    pub(super) fn new(owner: Owner, summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), owner, steps: Vec::new() }
    }

    pub(super) fn and(mut self, sentence: impl AsRef<str>) -> Self {
        self.summary.push(' ');
        self.summary.push_str(sentence.as_ref());
        self
    }

    pub(super) fn and_if(self, applies: bool, sentence: impl AsRef<str>) -> Self {
        if applies { self.and(sentence) } else { self }
    }

    pub(super) fn step(mut self, step: impl Into<String>) -> Self {
        self.steps.push(step.into());
        self
    }
}

/// A cause, as the summary of its effect names it.
pub(crate) struct Reason {
    /// Without its full stop.
    pub(super) clause: String,
    pub(super) step: String,
}

/// What the telling of a situation may draw on, beside the situation itself.
pub(crate) struct Teller<'a> {
    pub(crate) history: &'a History,
    /// The verdict's first machine. It is for next steps: a summary must hold for every machine of its finding.
    pub(crate) subject: Option<Subject<'a>>,
    pub(crate) cause: Option<Cause>,
    /// One verdict's duration, or the range of several.
    pub(crate) duration: &'a str,
    pub(crate) reasons: &'a [Reason],
}

/// A part of a situation that its summary does not show. It never makes two situations differ.
pub(crate) struct Aside<T>(pub(crate) T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
