//! One check's conclusion, as data. It has no words yet, and knows of no other verdict.

use std::ops::Index;

use super::situations::Situation;
use crate::lifecycle::{Clue, Subject};
use crate::model::{Basis, Entry, Fact, MachineId, Moment};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind, Milestone, Severity};

pub(super) struct Verdict {
    pub(super) kind: FindingKind,
    pub(super) severity: Severity,
    pub(super) situation: Situation,
    pub(super) cause: Option<Cause>,
    pub(super) stage: Option<Milestone>,
    /// Its subject. Empty when it is about the cluster, or the files name no machine.
    pub(super) machines: Vec<MachineId>,
    /// The time that its summary states, and by which like verdicts are ranked.
    pub(super) duration: Option<Span>,
    period: Option<Period>,
    is_ongoing: bool,
    /// Private, so that only `doubt_unless` and `cite` change it, and never back.
    is_certain: bool,
    evidence: Vec<Entry>,
}

impl Verdict {
    pub(super) fn new(kind: FindingKind, severity: Severity, situation: impl Into<Situation>) -> Self {
        Self {
            kind,
            severity,
            situation: situation.into(),
            cause: None,
            stage: None,
            machines: Vec::new(),
            duration: None,
            period: None,
            is_ongoing: false,
            is_certain: true,
            evidence: Vec::new(),
        }
    }

    pub(super) fn about(mut self, subject: Subject<'_>) -> Self {
        self.machines.push(subject.id);
        self
    }

    pub(super) fn about_all<'a>(mut self, subjects: impl IntoIterator<Item = Subject<'a>>) -> Self {
        self.machines.extend(subjects.into_iter().map(|subject| subject.id));
        self
    }

    pub(super) fn cause(self, cause: impl Into<Option<Cause>>) -> Self {
        Self { cause: cause.into(), ..self }
    }

    pub(super) fn stage(self, stage: Milestone) -> Self {
        Self { stage: Some(stage), ..self }
    }

    /// Sets its span, and its duration to match.
    pub(super) fn during(self, period: impl Into<Option<Period>>) -> Self {
        let period = period.into();
        Self { period, duration: period.map(Period::length), ..self }
    }

    /// For a duration that is only a part of the span.
    pub(super) fn costing(self, duration: Span) -> Self {
        Self { duration: Some(duration), ..self }
    }

    pub(super) fn ongoing_if(self, is_ongoing: bool) -> Self {
        Self { is_ongoing, ..self }
    }

    pub(super) fn doubt_unless(self, is_sure: bool) -> Self {
        Self { is_certain: self.is_certain && is_sure, ..self }
    }

    /// Adds what it rests on. Resting on a guess makes it uncertain.
    pub(super) fn cite<C: Citable>(mut self, grounds: impl IntoIterator<Item = C>) -> Self {
        for ground in grounds {
            let moment = ground.moment();
            self.is_certain &= moment.basis != Basis::Guessed;
            self.evidence.push(moment.entry);
        }
        self
    }

    /// Cites the first and the last of a run of repeats.
    pub(super) fn cite_ends<C: Citable + Copy>(self, run: &[C]) -> Self {
        match run {
            [first, .., last] => self.cite([*first, *last]),
            _ => self.cite(run.iter().copied()),
        }
    }

    /// Adds entries that a reader will want to see, and without which it would hold all the same.
    pub(super) fn show<C: Citable>(mut self, background: impl IntoIterator<Item = C>) -> Self {
        self.evidence.extend(background.into_iter().map(|each| each.moment().entry));
        self
    }

    pub(super) fn is_certain(&self) -> bool {
        self.is_certain
    }

    pub(super) fn evidence(&self) -> &[Entry] {
        &self.evidence
    }

    /// Its span: the one that its check gave, else that of its evidence.
    pub(super) fn period(&self) -> Option<Period> {
        let times = || self.evidence.iter().map(Entry::time);
        self.period.or_else(|| Some(Period { from: times().min()?, until: times().max()? }))
    }

    /// It had not ended at the gather.
    pub(super) fn lasts(&self) -> bool {
        self.is_ongoing || self.severity == Severity::Error
    }
}

/// Anything that can be cited.
pub(super) trait Citable {
    fn moment(self) -> Moment;
}

impl Citable for Moment {
    fn moment(self) -> Moment {
        self
    }
}

impl Citable for Clue<'_> {
    fn moment(self) -> Moment {
        self.stated()
    }
}

/// For a fact that is about no machine in particular.
impl Citable for &Fact {
    fn moment(self) -> Moment {
        Moment::stated(self.entry)
    }
}

/// A verdict's position in `Verdicts`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct VerdictId(usize);

impl VerdictId {
    pub(super) fn index(self) -> usize {
        self.0
    }
}

/// All that the checks concluded. Later steps refer to a verdict by its id, and never change it.
pub(super) struct Verdicts(Vec<Verdict>);

impl Verdicts {
    pub(super) fn new(verdicts: Vec<Verdict>) -> Self {
        Self(verdicts)
    }

    pub(super) fn with(mut self, more: impl IntoIterator<Item = Verdict>) -> Self {
        self.0.extend(more);
        self
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = VerdictId> + use<> {
        (0..self.0.len()).map(VerdictId)
    }
}

impl Index<VerdictId> for Verdicts {
    type Output = Verdict;

    fn index(&self, id: VerdictId) -> &Verdict {
        &self.0[id.0]
    }
}
