//! `install-failed`: how the installer's last try ended, and the tries that failed before it.

use std::collections::BTreeMap;

use crate::diagnose::quote::innermost;
use crate::diagnose::situations::{FailedTry, Install, Sequel};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::History;
use crate::load::{DetailKind, InstallFailure, InstallOutcome, InstallStep, InstallTry};
use crate::model::{Entry, FactKind, Moment};
use crate::rules::Phrase;
use crate::time::Period;
use crate::vocab::{Cause, FindingKind as K, Severity, Source};

/// A try, and how it failed.
#[derive(Clone, Copy)]
struct Failed<'a> {
    run: &'a InstallTry,
    failure: &'a InstallFailure,
}

impl<'a> Failed<'a> {
    fn of(run: &'a InstallTry) -> Option<Self> {
        Some(Self { run, failure: run.failure()? })
    }

    fn grounds(self) -> impl Iterator<Item = Moment> {
        let detail = self.failure.error.detail.as_ref().map(|detail| detail.entry);
        detail.into_iter().chain([self.run.last]).map(Moment::stated)
    }

    /// An operator's "was not found" is not about a launch, so only the steps that make things have causes.
    fn cause(self, history: &History) -> Option<Cause> {
        if self.failure.step > Some(InstallStep::Infrastructure) {
            return None;
        }
        let error = &self.failure.error;
        let text = match &error.detail {
            Some(detail) if matches!(detail.kind, DetailKind::Error | DetailKind::Lead) => &detail.text,
            Some(_) => return None,
            None => &error.closing,
        };
        history.causes.in_text(FactKind::CreateError, text).filter(|&cause| cause != Cause::LaunchFailed)
    }

    fn in_short(self) -> FailedTry {
        let error = &self.failure.error;
        let (kind, text) = match &error.detail {
            Some(detail) => (detail.kind.clone(), detail.text.as_str()),
            None => (DetailKind::Error, error.closing.as_str()),
        };
        let text =
            Phrase::InstallNotReadyBecause.capture(text).filter(|_| kind == DetailKind::NodeNotReady).unwrap_or(text);
        FailedTry {
            step: self.failure.step,
            closing: (kind == DetailKind::Lead).then(|| innermost(&error.closing, "")),
            quote: innermost(text, ""),
            hosts: error.hosts.clone(),
            kind,
        }
    }
}

pub(crate) fn failed_tries(history: &History, tries: &[InstallTry]) -> Vec<Verdict> {
    let mut failed: Vec<Failed<'_>> = tries.iter().filter_map(Failed::of).collect();
    let Some(last) = tries.last().filter(|_| !failed.is_empty()) else { return Vec::new() };
    let completion = completion(history).filter(|_| !last.is_timed || last.last.time() <= history.now);
    let sequel = match last.outcome {
        InstallOutcome::Completed => Sequel::Completed,
        _ if completion.is_some() => Sequel::ClusterIsInstalled,
        InstallOutcome::Failed(_) => Sequel::Failed,
        InstallOutcome::Passed => Sequel::Passed,
        InstallOutcome::Open => Sequel::Open,
    };
    let mut verdicts = Vec::new();
    if sequel == Sequel::Failed {
        let is_one_of_several = failed.len() > 1;
        verdicts.extend(failed.pop().map(|last| last_try(history, last, is_one_of_several)));
    }

    let mut by_cause: BTreeMap<Option<Cause>, Vec<Failed<'_>>> = BTreeMap::new();
    for each in failed {
        by_cause.entry(each.cause(history)).or_default().push(each);
    }
    let proof = match sequel {
        Sequel::Completed | Sequel::Passed => Some(last.last),
        _ => completion,
    };
    for (cause, failed) in by_cause {
        let (Some(first), Some(&latest)) = (failed.first(), failed.last()) else { continue };
        let is_alike = Failed::of(last).is_some_and(|last| last.in_short() == latest.in_short());
        let sequel = if sequel == Sequel::Failed && is_alike { Sequel::FailedAlike } else { sequel };
        let situation = Install::Earlier { tries: failed.len(), latest: latest.in_short(), sequel };
        let verdict = Verdict::new(K::InstallFailed, Severity::Warning, situation)
            .cause(cause)
            .during(period(first.run, latest.run))
            .doubt_unless(latest.failure.is_stated)
            .cite(latest.grounds())
            .show(proof.map(Moment::stated))
            .show(failed.iter().rev().map(|each| Moment::stated(each.run.last)));
        verdicts.push(verdict);
    }
    verdicts
}

fn last_try(history: &History, failed: Failed<'_>, is_one_of_several: bool) -> Verdict {
    let time = failed.run.last.time();
    let known = failed.failure.error.hosts.iter().filter_map(|host| {
        let first_label = host.split('.').next().unwrap_or(host);
        history.roster.owner(host, time).or_else(|| history.roster.owner(first_label, time))
    });
    Verdict::new(K::InstallFailed, Severity::Error, Install::Last { failed: failed.in_short(), is_one_of_several })
        .about_all(known.map(|id| history.subject(id)))
        .cause(failed.cause(history))
        .during(period(failed.run, failed.run))
        .doubt_unless(failed.failure.is_stated)
        .cite(failed.grounds())
}

fn period(first: &InstallTry, last: &InstallTry) -> Period {
    Period { from: first.first.time().min(last.last.time()), until: last.last.time() }
}

/// Where the cluster's own history says that a release was fully applied.
fn completion(history: &History) -> Option<Entry> {
    let (rows, mut texts) = (history.rows(), history.texts.reader());
    rows.iter().find(|entry| entry.source() == Source::Object && Phrase::InstallEnded.is_in(&texts.message(entry)))
}
