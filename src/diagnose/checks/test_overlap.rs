//! `test-overlap`: a test began or gave up while machines were still coming or going.

use rustc_hash::FxHashSet;

use super::Context;
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{History, Subject};
use crate::model::{Entry, Fact, FactKind as F, Moment};
use crate::text::{clip, count, for_count};
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// Whole seconds put a scale-down that the test itself ordered just before its start.
const OWN_DOING: Span = Span::seconds(2);
const SAME_MOMENT: Span = Span::seconds(1);
const LONGEST_TEST_NAME: usize = 120;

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

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut changes = Vec::new();
    for subject in history.subjects() {
        changes.extend(Change::of(subject, M::Created, &[M::NodeReady]));
        changes.extend(Change::of(subject, M::DeleteRequested, &[M::NodeDeleted, M::MachineDeleted]));
    }
    let mut verdicts = Vec::new();
    // The build log and the intervals both tell of each.
    let mut seen = FxHashSet::default();
    for failure in history.facts_of(F::TestFailed).filter(|failure| seen.insert(failure.detail())) {
        let start = history
            .facts_of(F::TestStarted)
            .rfind(|start| start.detail() == failure.detail() && start.entry < failure.entry);
        let at_start =
            start.and_then(|start| overlap(&changes, start, Severity::Warning)).map(|began| began.cite([failure]));
        let verdict = at_start.or_else(|| overlap(&changes, failure, Severity::Warning));
        verdicts.extend(verdict.map(|verdict| verdict.show(line_above(history, failure))));
    }
    if verdicts.is_empty() {
        verdicts
            .extend(history.facts_of(F::TestStarted).next().and_then(|first| overlap(&changes, first, Severity::Info)));
    }
    verdicts
}

/// What the log said just before a failure is usually its reason.
fn line_above(history: &History, failure: &Fact) -> Option<Entry> {
    let rows = history.rows();
    let around = rows.seek(|entry| entry.time() < failure.time() - SAME_MOMENT)
        ..rows.seek(|entry| entry.time() <= failure.time() + SAME_MOMENT);
    let is_above = |entry: &Entry| entry.file() == failure.entry.file() && entry.line() < failure.entry.line();
    around.filter_map(|row| rows.get(row)).filter(is_above).max_by_key(Entry::line)
}

fn overlap(changes: &[Change<'_>], test: &Fact, severity: Severity) -> Option<Verdict> {
    let (verb, margin, advice) = match test.kind() {
        F::TestStarted => ("began", OWN_DOING, Advice("test-began-early")),
        _ => ("gave up", Span::ZERO, Advice("test-gave-up")),
    };
    let at = test.time();
    let under_way: Vec<&Change<'_>> =
        changes.iter().filter(|change| change.from + margin <= at && at < change.settled.time()).collect();
    let last = under_way.iter().max_by_key(|change| change.settled.entry)?;
    let joining = under_way.iter().filter(|change| change.end == M::NodeReady).count();
    let counts = [(joining, "joining"), (under_way.len() - joining, "leaving")]
        .into_iter()
        .filter(|&(machines, _)| machines > 0);
    let states: Vec<String> =
        counts.map(|(machines, state)| format!("{} still {state}", count(machines, "machine"))).collect();
    let (name, which) =
        (clip(test.detail(), LONGEST_TEST_NAME), for_count(under_way.len(), "That machine", "The last"));
    let outcome = if last.end == M::NodeReady { "became Ready" } else { "was gone" };
    let verdict = Verdict::new(
        K::TestOverlap,
        severity,
        format!("The test \"{name}\" {verb} at {} with {}.", at.clock(), states.join(" and ")),
    )
    .and(format!("{which} {outcome} {DURATION} later."))
    .advise(advice)
    .about_all(under_way.iter().map(|change| change.subject));
    Some(
        verdict
            .stage(last.end)
            .during(Period { from: at, until: last.settled.time() })
            .cite([test])
            .cite([last.settled]),
    )
}
