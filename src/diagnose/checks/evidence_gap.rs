//! `evidence-gap`, for the gaps that no single machine's finding mentions.

use super::{Context, NAMES_SHOWN, launch_is_logged};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, Subject};
use crate::model::{Duty, Entry};
use crate::text::{count, for_count};
use crate::vocab::{FindingKind as K, Milestone as M, Severity, Source, State};

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let checks = [empty_gather, only_tables, unknown_states, foreign_cloud_records, joined_before_log];
    checks.into_iter().filter_map(|check| check(context.history)).collect()
}

pub(super) fn note(summary: impl Into<String>) -> Verdict {
    Verdict::new(K::EvidenceGap, Severity::Info, summary)
}

/// The gather's own log is read only where it has collected no Nodes.
fn empty_gather(history: &History) -> Option<Verdict> {
    const FEW_OBJECTS: usize = 20;
    let is_its_line = |entry: &Entry| history.files.log(entry.file()).is_some_and(|log| log.is_by(Duty::Gather));
    history.files.logs().find(|(_, log)| log.is_by(Duty::Gather))?;
    let mut lines = history.rows().iter().filter(is_its_line);
    let error = history.best_error(lines.clone(), "");
    let is_empty = history.objects.iter().nth(FEW_OBJECTS).is_none() && history.subjects().next().is_none();
    let summary = match is_empty {
        true => "This must-gather collected nearly nothing, so it cannot show how the cluster stands.",
        false => "This must-gather has no Nodes.",
    };
    let verdict = Verdict::new(K::EvidenceGap, if is_empty { Severity::Warning } else { Severity::Info }, summary)
        .and(error.as_ref().map(|error| format!("Its own log says: \"{}\".", error.text)))
        .advise(Advice("gather-failed"));
    Some(verdict.cite([error.map(|error| error.entry).or(lines.next_back())?]))
}

fn only_tables(history: &History) -> Option<Verdict> {
    let summary = "Some objects are known only as `get` or `describe` prints them. With `-o yaml` they would \
                   give exact times, and more of the messages.";
    Some(note(summary).advise(Advice("only-tables")).show([history.first_row_from_table()?]))
}

fn unknown_states(history: &History) -> Option<Verdict> {
    // Of a host that fails by its own log, that is enough to know.
    let is_unknown = |subject: &Subject<'_>| {
        subject.state() == State::Unknown && subject.host_log().is_none_or(|log| log.vital_failure().is_none())
    };
    let unknown: Vec<Subject<'_>> = history.subjects().filter(is_unknown).collect();
    unknown.first()?;
    let why = if history.coverage.has_damage {
        "some objects are damaged or cut off (see `machline sources`)"
    } else if history.coverage.nodes.any() {
        for_count(unknown.len(), "it has no Machine or Node object", "they have no Machine or Node objects")
    } else {
        "these files hold no Node objects"
    };
    let (states, are) = for_count(unknown.len(), ("state", "is"), ("states", "are"));
    let verdict = note(format!("The {states} of {} {are} unknown: {why}.", count(unknown.len(), "machine")))
        .advise(Advice("states-unknown"))
        .stage(M::NodeReady)
        .show(unknown.iter().filter_map(|subject| subject.last_trace()));
    Some(verdict.about_all(unknown))
}

fn foreign_cloud_records(history: &History) -> Option<Verdict> {
    let mut records = history.rows().iter().filter(|entry| entry.source() == Source::Cloud);
    let first = records.clone().next()?;
    let are_foreign = history.coverage.machines.any() && records.all(|record| history.links(&record).listed.is_empty());
    let summary = "No cloud record in these files names a machine of this cluster.";
    are_foreign.then(|| note(summary).advise(Advice("foreign-cloud-records")).show([first]))
}

fn joined_before_log(history: &History) -> Option<Verdict> {
    let start = history.coverage.log_starts(Duty::Launch).min()?;
    let predates_log = |subject: &Subject<'_>| {
        let was_launched = subject.machine().is_some() && subject.has_joined() && !subject.was_adopted();
        was_launched && subject.at(M::InstanceRequested).is_none() && !launch_is_logged(*subject)
    };
    let old: Vec<Subject<'_>> = history.subjects().filter(predates_log).collect();
    old.first()?;
    let (machines, their) = (count(old.len(), "machine"), for_count(old.len(), "its", "their"));
    let start = start.date_and_clock();
    let verdict = note(format!(
        "{machines} joined before the controller's log starts ({start}), so {their} early stages cannot be timed."
    ))
    .advise(Advice("joined-before-log"))
    .stage(M::InstanceRequested)
    .show(old.iter().take(NAMES_SHOWN).filter_map(|subject| subject.moment(M::Created)));
    Some(verdict.about_all(old))
}
