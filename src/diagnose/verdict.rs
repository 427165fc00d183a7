//! What one check concludes. It knows of no other verdict.

use super::advice::Advice;
use crate::episodes::Wait;
use crate::lifecycle::{MachineFact, Subject};
use crate::model::{Basis, Component, Entry, Fact, MachineId, Moment, ObjectId};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind, Milestone, Severity};

/// Stands in a summary for the verdict's duration. Verdicts that differ in nothing else share one sentence, with the
/// range of their durations. Text from a bundle never holds a control character.
pub(super) const DURATION: &str = "\u{1}";

/// A position among the cluster's verdicts.
pub(super) type VerdictId = usize;

pub(super) struct Verdict {
    pub(super) kind: FindingKind,
    pub(super) severity: Severity,
    pub(super) summary: Summary,
    pub(super) details: Details,
    pub(super) cause: Option<Cause>,
    pub(super) stage: Option<Milestone>,
    /// Empty when it is about the cluster, or the files name no machine.
    pub(super) machines: Vec<MachineId>,
    /// The object whose condition it quotes.
    pub(super) object: Option<ObjectId>,
    /// The time that its summary states, and by which like verdicts are ranked.
    pub(super) duration: Option<Span>,
    /// If it is empty, the advice is that for its kind.
    pub(super) advice: Vec<Advice>,
    /// For the placeholders in its advice.
    pub(super) values: Vec<(&'static str, String)>,
    /// It quotes whoever knows best, and so needs no lead.
    pub(super) quotes_source: bool,
    period: Option<Period>,
    is_ongoing: bool,
    /// Private, so that only `doubt_unless` and `cite` change it, and never back.
    is_certain: bool,
    evidence: Vec<Entry>,
}

/// It must hold for every machine of a finding, so it names none.
#[derive(Default, PartialEq)]
pub(super) struct Summary {
    /// Its causes are named after this.
    pub(super) opening: String,
    /// If there is one, `opening` has no full stop yet. A sure cause takes its place.
    pub(super) comparison: Option<String>,
    pub(super) rest: Vec<String>,
    /// How its effects name it, without a capital or a full stop.
    pub(super) as_cause: Option<String>,
}

/// What linking and grouping need to know of some verdicts.
pub(super) enum Details {
    None,
    /// `is_blamed`: it is why the machine has got no further.
    ControllerDown {
        component: Component,
        is_blamed: bool,
    },
    /// `waits` are in the order of their machines.
    Outage {
        periods: Vec<Period>,
        waits: Vec<Wait>,
    },
    /// A stage that was slow and has ended, as against one that is still awaited.
    FinishedStage,
    Topic(Topic),
    Release,
    /// One of the errors in a host's `dmesg`.
    Kernel,
}

/// A part of the cluster that has a finding of its own, such as an operator, a workload or an alert.
#[derive(Default)]
pub(super) struct Topic {
    pub(super) name: String,
    /// Others depend on those that come first.
    pub(super) rank: usize,
    /// The ClusterOperator that it is, or that runs it.
    pub(super) operator: Option<String>,
    pub(super) namespace: Option<String>,
    /// What it says of itself.
    pub(super) words: String,
    /// It is on a Node that is down, or its words point at one.
    pub(super) follows_node: bool,
}

impl Verdict {
    pub(super) fn new(kind: FindingKind, severity: Severity, opening: impl Into<String>) -> Self {
        Self {
            kind,
            severity,
            summary: Summary { opening: opening.into(), ..Summary::default() },
            details: Details::None,
            cause: None,
            stage: None,
            machines: Vec::new(),
            object: None,
            duration: None,
            advice: Vec::new(),
            values: Vec::new(),
            quotes_source: false,
            period: None,
            is_ongoing: false,
            is_certain: true,
            evidence: Vec::new(),
        }
    }

    /// Adds a sentence, if there is one.
    pub(super) fn and(mut self, sentence: impl Into<Option<String>>) -> Self {
        self.summary.rest.extend(sentence.into());
        self
    }

    pub(super) fn and_if(self, applies: bool, sentence: &str) -> Self {
        self.and(applies.then(|| sentence.to_owned()))
    }

    /// The first advice that has an owner gives the finding's.
    pub(super) fn advise(mut self, advice: impl Into<Option<Advice>>) -> Self {
        self.advice.extend(advice.into());
        self
    }

    pub(super) fn with(mut self, placeholder: &'static str, value: impl Into<String>) -> Self {
        self.values.push((placeholder, value.into()));
        self
    }

    pub(super) fn details(self, details: Details) -> Self {
        Self { details, ..self }
    }

    pub(super) fn quoting_source_if(self, quotes_source: bool) -> Self {
        Self { quotes_source, ..self }
    }

    pub(super) fn about(self, subject: Subject<'_>) -> Self {
        self.about_all([subject])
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
    pub(super) fn cite<C: Into<Moment>>(mut self, evidence: impl IntoIterator<Item = C>) -> Self {
        for moment in evidence.into_iter().map(Into::into) {
            self.is_certain &= moment.basis != Basis::Guessed;
            self.evidence.push(moment.entry);
        }
        self
    }

    /// Cites the first and the last of some repeats.
    pub(super) fn cite_ends<C: Into<Moment> + Copy>(self, repeats: &[C]) -> Self {
        match repeats {
            [first, .., last] => self.cite([*first, *last]),
            _ => self.cite(repeats.iter().copied()),
        }
    }

    /// Adds entries that a reader will want to see, and without which it would hold all the same.
    pub(super) fn show<C: Into<Moment>>(mut self, background: impl IntoIterator<Item = C>) -> Self {
        self.evidence.extend(background.into_iter().map(|each| each.into().entry));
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
        self.period.or_else(|| self.evidence.iter().map(|entry| Period::at(entry.time())).reduce(Period::joined))
    }

    /// It had not ended at the gather.
    pub(super) fn lasts(&self) -> bool {
        self.is_ongoing || self.severity == Severity::Error
    }

    pub(super) fn is_finished_stage(&self) -> bool {
        matches!(self.details, Details::FinishedStage)
    }

    pub(super) fn topic(&self) -> Option<&Topic> {
        if let Details::Topic(topic) = &self.details { Some(topic) } else { None }
    }

    pub(super) fn controller_down(&self) -> Option<Component> {
        if let Details::ControllerDown { component, .. } = self.details { Some(component) } else { None }
    }
}

impl From<MachineFact<'_>> for Moment {
    fn from(fact: MachineFact<'_>) -> Self {
        fact.stated()
    }
}

/// For a fact that is about no machine in particular.
impl From<&Fact> for Moment {
    fn from(fact: &Fact) -> Self {
        Self::stated(fact.entry)
    }
}

impl From<Entry> for Moment {
    fn from(entry: Entry) -> Self {
        Self::stated(entry)
    }
}
