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
    /// These two are those of its own cause, if it has one.
    pub(crate) step: String,
    pub(crate) owner: Owner,
    /// Only the timing links it to its effect.
    pub(crate) is_by_timing: bool,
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

impl Teller<'_> {
    /// The causes that more than timing links to this, and those that only timing does, each as one clause.
    pub(super) fn clauses(&self, by_timing: bool) -> Option<String> {
        let reasons = self.reasons.iter().filter(|reason| reason.is_by_timing == by_timing);
        let clauses: Vec<&str> = reasons.map(|reason| &*reason.clause).collect();
        (!clauses.is_empty()).then(|| clauses.join("; "))
    }

    /// Adds a sentence for each of those.
    pub(super) fn with_reasons(&self, mut account: Account) -> Account {
        if let Some(clauses) = self.clauses(false) {
            account = account.and(format!("That is because {clauses}."));
        }
        self.with_coincidences(account)
    }

    pub(super) fn with_coincidences(&self, account: Account) -> Account {
        match self.clauses(true) {
            Some(clauses) => account.and(format!("Linked by timing alone, {clauses}.")),
            None => account,
        }
    }

    /// The cause that is surely one.
    pub(crate) fn root(&self) -> Option<&Reason> {
        self.reasons.iter().find(|reason| !reason.is_by_timing)
    }
}

/// A part of a situation that its summary does not show. It never makes two situations differ.
pub(crate) struct Aside<T>(pub(crate) T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
