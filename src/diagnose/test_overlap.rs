//! `test-overlap`: a test began or gave up while machines were still coming or going.

use super::verdict::{Owner, SPAN, Verdict};
use crate::lifecycle::{History, Subject};
use crate::model::{Entry, Fact, FactKind as F};
use crate::text::{clip, count};
use crate::time::{Span, Timestamp};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// A machine on its way in or out.
struct Change<'a> {
    subject: Subject<'a>,
    from: Timestamp,
    settled: Entry,
    stage: M,
}

fn changes(history: &History) -> Vec<Change<'_>> {
    let change = |subject, from, stages: &[M]| {
        let subject: Subject<'_> = subject;
        let (stage, moment) = stages.iter().find_map(|&stage| Some((stage, subject.moment(stage)?)))?;
        subject.between(from, stage)?;
        Some(Change { subject, from: subject.at(from)?, settled: moment.entry, stage })
    };
    let both = |s| {
        [change(s, M::Created, &[M::NodeReady]), change(s, M::DeleteRequested, &[M::NodeDeleted, M::MachineDeleted])]
    };
    history.subjects().flat_map(both).flatten().collect()
}

pub(super) fn find(history: &History) -> Vec<Verdict> {
    let starts: Vec<&Fact> = history.facts_of(F::TestStarted).collect();
    let changes = if starts.is_empty() && history.facts_of(F::TestFailed).next().is_none() {
        Vec::new()
    } else {
        changes(history)
    };
    let mut verdicts = Vec::new();
    for failure in history.facts_of(F::TestFailed) {
        let start = starts.iter().rfind(|start| start.detail() == failure.detail() && start.entry < failure.entry);
        // Whole seconds put a scale-down that the test itself ordered just before its start.
        let began = start.and_then(|start| overlap(&changes, start, Span::seconds(2), "began", Severity::Warning));
        verdicts.extend(
            began
                .map(|verdict| verdict.cite([failure]))
                .or_else(|| overlap(&changes, failure, Span::ZERO, "gave up", Severity::Warning))
                .map(|verdict| verdict.cite(last_words(history, failure))),
        );
    }
    if verdicts.is_empty() {
        verdicts.extend(
            starts.first().and_then(|start| overlap(&changes, start, Span::seconds(2), "began", Severity::Info)),
        );
    }
    verdicts
}

/// What the log said just before a failure, which is usually its reason.
fn last_words(history: &History, failure: &Fact) -> Option<Entry> {
    let rows = history.rows();
    let before = rows.seek(|entry| entry.time() <= failure.time() + Span::seconds(1));
    let recent = (0..before)
        .rev()
        .filter_map(|row| rows.get(row))
        .take_while(|entry| failure.time().since(entry.time()) <= Span::seconds(1));
    recent
        .filter(|entry| entry.file() == failure.entry.file() && entry.line() < failure.entry.line())
        .max_by_key(|entry| entry.line())
}

fn overlap(changes: &[Change<'_>], test: &Fact, margin: Span, verb: &str, severity: Severity) -> Option<Verdict> {
    let under_way: Vec<&Change<'_>> = changes
        .iter()
        .filter(|change| change.from + margin <= test.time() && test.time() < change.settled.time())
        .collect();
    let last = under_way.iter().max_by_key(|change| change.settled)?;
    let coming = under_way.iter().filter(|change| change.stage == M::NodeReady).count();
    let states: Vec<String> = [(coming, "joining"), (under_way.len() - coming, "leaving")]
        .iter()
        .filter(|(n, _)| *n > 0)
        .map(|(n, how)| format!("{} still {how}", count(*n, "machine")))
        .collect();
    let outcome = if last.stage == M::NodeReady { "The last became Ready" } else { "The last was gone" };
    let summary = format!(
        "The test \"{}\" {verb} at {} with {}. {outcome} {SPAN} later.",
        clip(test.detail(), 120),
        test.time().clock(),
        states.join(" and ")
    );
    let step = if verb == "began" {
        "Make the job wait until every Machine has a Ready Node before it starts its tests"
    } else {
        "Give the test a longer deadline"
    };
    let verdict = Verdict::new(K::TestOverlap, severity, Owner::Test, summary)
        .about_all(under_way.iter().map(|change| change.subject))
        .stage(last.stage);
    Some(verdict.span(last.settled.time().since(test.time())).cite([test.entry, last.settled]).step(step))
}
