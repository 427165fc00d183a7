//! `install-failed`: how the installer's last try ended, and the tries that failed before it.

use std::collections::BTreeMap;

use super::create_failed::stated_cause;
use super::{Context, NAMES_SHOWN};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::History;
use crate::load::{DetailKind, InstallFailure, InstallOutcome, InstallStep, InstallTry};
use crate::model::FactKind as F;
use crate::rules::{Phrase, innermost};
use crate::text::{count, for_count, list_some};
use crate::time::Period;
use crate::vocab::{Cause, FindingKind as K, Severity};

#[derive(Clone, Copy)]
struct FailedTry<'a> {
    run: &'a InstallTry,
    failure: &'a InstallFailure,
}

impl<'a> FailedTry<'a> {
    /// What kind of line tells the most, and its text.
    fn detail(self) -> (&'a DetailKind, &'a str) {
        let error = &self.failure.error;
        error.detail.as_ref().map_or((&DetailKind::Error, &error.closing), |detail| (&detail.kind, &detail.text))
    }

    /// An operator's "was not found" is not about a launch, so only the steps that make things have causes.
    fn cause(self, history: &History) -> Option<Cause> {
        let (kind, text) = self.detail();
        let is_of_launch = self.failure.step <= Some(InstallStep::Infrastructure)
            && matches!(kind, DetailKind::Error | DetailKind::Lead);
        stated_cause(history.causes.in_text(F::CreateError, text)).filter(|_| is_of_launch)
    }

    /// What follows "failed" in a summary.
    fn words(self) -> String {
        let when = match self.failure.step {
            None => "",
            Some(InstallStep::Assets) => " before it created anything",
            Some(InstallStep::Infrastructure) => " while creating the infrastructure",
            Some(InstallStep::Api) => " while waiting for the Kubernetes API",
            Some(InstallStep::Bootstrap) => " while waiting for bootstrapping to complete",
            Some(InstallStep::BootstrapRemoval) => " while removing the bootstrap host",
            Some(InstallStep::Cluster) => " while waiting for the cluster's operators",
        };
        let (error, (kind, text)) = (&self.failure.error, self.detail());
        let (quote, hosts) = (innermost(text, ""), list_some(&error.hosts, NAMES_SHOWN));
        let why = match kind {
            DetailKind::NodeNotReady => {
                let (nodes, were) = for_count(error.hosts.len(), ("node", "was"), ("nodes", "were"));
                let reason = innermost(Phrase::InstallNotReadyBecause.capture(text).unwrap_or(text), "");
                return format!("{when}. The {nodes} {hosts} {were} not Ready: \"{reason}\".");
            }
            DetailKind::Operator(name) => format!(". The {name} operator said: \"{quote}\"."),
            DetailKind::Analysis => format!(". Its analysis of the bootstrap host says: \"{quote}\"."),
            DetailKind::Lead => {
                format!(": \"{}\". A lead: its last complaint was \"{quote}\".", innermost(&error.closing, ""))
            }
            DetailKind::Error => format!(": \"{quote}\"."),
        };
        if error.hosts.is_empty() { format!("{when}{why}") } else { format!("{when}{why} It names {hosts}.") }
    }

    /// `first` is the try from which the verdict's span counts.
    fn verdict(self, history: &History, severity: Severity, summary: String, first: &InstallTry) -> Verdict {
        let verdict = Verdict::new(K::InstallFailed, severity, summary)
            .cause(self.cause(history))
            .during(Period { from: first.first.time().min(self.run.last.time()), until: self.run.last.time() })
            .doubt_unless(self.failure.is_stated)
            .cite(self.failure.error.detail.as_ref().map(|detail| detail.entry))
            .cite([self.run.last]);
        match self.detail() {
            (DetailKind::NodeNotReady, text) if Phrase::NoNetworkPlugin.is_in(text) => {
                verdict.advise(Advice("install-no-network"))
            }
            (DetailKind::NodeNotReady, _) => verdict.advise(Advice("install-node-not-ready")),
            (DetailKind::Operator(name), _) => verdict.advise(Advice("install-operator")).with("operator", name),
            _ => verdict.advise(Advice("install-failed")),
        }
    }
}

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut failed: Vec<FailedTry<'_>> =
        context.tries.iter().filter_map(|run| Some(FailedTry { run, failure: run.failure()? })).collect();
    let Some(last) = context.tries.last() else { return Vec::new() };
    let completion =
        history.facts_of(F::VersionCompleted).next().filter(|_| !last.is_timed || last.last.time() <= history.now);
    let (sequel, proof) = match (&last.outcome, completion) {
        (InstallOutcome::Completed, _) => (Some("A later try completed the install."), Some(last.last)),
        (_, Some(fact)) => (Some("The ClusterVersion shows that the install did complete."), Some(fact.entry)),
        (InstallOutcome::Failed(_), _) => (None, None),
        (InstallOutcome::Passed, _) => {
            (Some("The last run succeeded, but it was not a whole install."), Some(last.last))
        }
        (InstallOutcome::Open, _) => (Some("The last try was interrupted, or its log stops before any outcome."), None),
    };
    let final_failure = failed.pop_if(|_| sequel.is_none());
    let mut verdicts = Vec::from_iter(final_failure.map(|failure| last_try(history, failure, !failed.is_empty())));

    let mut by_cause: BTreeMap<Option<Cause>, Vec<FailedTry<'_>>> = BTreeMap::new();
    for each in failed {
        by_cause.entry(each.cause(history)).or_default().push(each);
    }
    let noun = if proof.is_some_and(|proof| proof != last.last) { "try" } else { "earlier try" };
    for tries in by_cause.values() {
        let (Some(first), Some(&latest)) = (tries.first(), tries.last()) else { continue };
        let is_alike = final_failure.is_some_and(|last| last.words() == latest.words());
        let words = if is_alike { " with the same error as the last try.".to_owned() } else { latest.words() };
        let summary = match tries.len() {
            1 => format!("One {noun} of the installer failed{words}"),
            several => format!("{} of the installer failed, the latest{words}", count(several, noun)),
        };
        let mut verdict = latest.verdict(history, Severity::Warning, summary, first.run).and(sequel.map(str::to_owned));
        verdict.advice = vec![Advice("read-install-tries")];
        verdicts.push(verdict.show(proof).show(tries.iter().rev().map(|each| each.run.last)));
    }
    verdicts
}

fn last_try(history: &History, failed: FailedTry<'_>, is_one_of_several: bool) -> Verdict {
    let who = if is_one_of_several { "The installer's last try" } else { "The installer" };
    let verdict = failed.verdict(history, Severity::Error, format!("{who} failed{}", failed.words()), failed.run);
    let how_to_go_on = match failed.failure.step {
        Some(InstallStep::Api | InstallStep::Bootstrap) if history.coverage.has_bootstrap_log => {
            Some(Advice("read-bootstrap-log"))
        }
        Some(InstallStep::Api | InstallStep::Bootstrap) => Some(Advice("gather-bootstrap")),
        Some(InstallStep::Cluster) if history.coverage.nodes.any() => Some(Advice("wait-for-install")),
        Some(InstallStep::Cluster) => Some(Advice("gather-cluster")),
        Some(InstallStep::BootstrapRemoval) => Some(Advice("destroy-bootstrap")),
        Some(InstallStep::Infrastructure) => Some(Advice("destroy-cluster")),
        Some(InstallStep::Assets) | None => verdict.cause.is_none().then_some(Advice("install-again")),
    };
    let hosts =
        failed.failure.error.hosts.iter().filter_map(|host| history.roster.host_owner(host, failed.run.last.time()));
    verdict.advise(how_to_go_on).about_all(hosts.map(|id| history.subject(id)))
}
