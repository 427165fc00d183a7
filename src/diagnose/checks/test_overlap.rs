//! `test-overlap`: a test began or gave up while machines were still coming or going.

use rustc_hash::FxHashSet;

use super::context::Context;
use crate::diagnose::situations::{TestMoment, TestOverlap};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, Subject};
use crate::model::{Fact, FactKind as F, Moment};
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// Whole seconds put a scale-down that the test itself ordered just before its start.
const OWN_DOING: Span = Span::seconds(2);
const SAME_MOMENT: Span = Span::seconds(1);

/// A machine on its way in or out.
struct Change<'a> {
    subject: Subject<'a>,
    from: Timestamp,
    end: M,
    settled: Moment,
}

impl<'a> Change<'a> {
    /// From `start` to the first of `ends` that the files show.
    fn of(subject: Subject<'a>, start: M, ends: &[M]) -> Option<Self> {
        let end = ends.iter().copied().find(|&end| subject.moment(end).is_some())?;
        subject.between(start, end)?;
        Some(Self { subject, from: subject.at(start)?, end, settled: subject.moment(end)? })
    }
}

pub(super) fn find(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut changes = Vec::new();
    for subject in history.subjects() {
        changes.extend(Change::of(subject, M::Created, &[M::NodeReady]));
        changes.extend(Change::of(subject, M::DeleteRequested, &[M::NodeDeleted, M::MachineDeleted]));
    }
    let starts: Vec<&Fact> = history.facts_of(F::TestStarted).collect();
    let mut verdicts = Vec::new();
    // The build log and the intervals both tell of each.
    let mut told = FxHashSet::default();
    for failure in history.facts_of(F::TestFailed).filter(|failure| told.insert(failure.detail())) {
        let start = starts.iter().rfind(|start| start.detail() == failure.detail() && start.entry < failure.entry);
        let verdict = match start.and_then(|start| overlap(&changes, start, TestMoment::Began, Severity::Warning)) {
            Some(began) => Some(began.cite([failure])),
            None => overlap(&changes, failure, TestMoment::GaveUp, Severity::Warning),
        };
        verdicts.extend(verdict.map(|verdict| verdict.show(last_words(history, failure))));
    }
    if verdicts.is_empty()
        && let Some(first) = starts.first()
    {
        verdicts.extend(overlap(&changes, first, TestMoment::Began, Severity::Info));
    }
    verdicts
}

/// What the log said just before a failure, which is usually its reason.
fn last_words(history: &History, failure: &Fact) -> Option<Moment> {
    let rows = history.rows();
    let first = rows.seek(|entry| entry.time() < failure.time() - SAME_MOMENT);
    let end = rows.seek(|entry| entry.time() <= failure.time() + SAME_MOMENT);
    let around = (first..end).filter_map(|row| rows.get(row));
    let above = around.filter(|entry| entry.file() == failure.entry.file() && entry.line() < failure.entry.line());
    above.max_by_key(|entry| entry.line()).map(Moment::stated)
}

fn overlap(changes: &[Change<'_>], test: &Fact, moment: TestMoment, severity: Severity) -> Option<Verdict> {
    let at = test.time();
    let margin = if moment == TestMoment::Began { OWN_DOING } else { Span::ZERO };
    let under_way: Vec<&Change<'_>> =
        changes.iter().filter(|change| change.from + margin <= at && at < change.settled.time()).collect();
    let last = under_way.iter().max_by_key(|change| change.settled.entry)?;
    let joining = under_way.iter().filter(|change| change.end == M::NodeReady).count();
    let situation = TestOverlap {
        test: test.detail().to_owned(),
        moment,
        at,
        joining,
        leaving: under_way.len() - joining,
        last_was_joining: last.end == M::NodeReady,
    };
    let verdict = Verdict::new(K::TestOverlap, severity, situation)
        .about_all(under_way.iter().map(|change| change.subject))
        .stage(last.end)
        .during(Period { from: at, until: last.settled.time() })
        .cite([test])
        .cite([last.settled]);
    Some(verdict)
}
