//! `operator-degraded`, and what the install or the last upgrade waited for.

use std::collections::BTreeMap;

use super::context::Context;
use crate::diagnose::quote::innermost;
use crate::diagnose::situations::{Release, UnwellOperator};
use crate::diagnose::verdict::Verdict;
use crate::episodes::{Episode, INSTALL, LAST_OPERATOR, OPERATOR_DEGRADED, OperatorTrouble, UPGRADE};
use crate::lifecycle::History;
use crate::model::{Fact, FactKind as F, Moment};
use crate::rules::Phrase;
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// The installer has given up by then.
const LONGEST_INSTALL: Span = Span::minutes(90);
/// An install or an upgrade that ended longer ago is not what anyone is looking into.
const RECENT: Span = Span::hours(24);
const NOTICEABLE: Span = Span::seconds(30);

fn name_of<'a>(history: &'a History, fact: &Fact) -> Option<&'a str> {
    Some(&history.objects.get(fact.object?).name)
}

pub(super) fn operators(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut by_name: BTreeMap<&str, &Fact> = BTreeMap::new();
    for fact in history.facts_of(F::OperatorUnwell) {
        let Some(name) = name_of(history, fact) else { continue };
        if trouble_of(fact) == OperatorTrouble::Unavailable || !by_name.contains_key(name) {
            by_name.insert(name, fact);
        }
    }
    let mut unwell: Vec<(&str, &Fact)> = by_name.into_iter().collect();
    // Others depend on the basic ones, which are therefore quoted first.
    let rank = |name: &str| Phrase::BasicOperator.words().position(|basic| basic == name).unwrap_or(usize::MAX);
    unwell.sort_by_key(|&(name, fact)| (rank(name), fact.time()));
    let Some(&(_, first)) = unwell.first() else { return Vec::new() };

    let message = history.texts.message(&first.entry);
    let words = message.splitn(3, ": ").nth(2).map(|words| innermost(words, ""));
    let operators = unwell
        .iter()
        .map(|&(name, fact)| UnwellOperator { name: name.to_owned(), trouble: trouble_of(fact) })
        .collect();
    let verdict = Verdict::new(K::OperatorDegraded, Severity::Warning, Release::OperatorsUnwell { operators, words })
        .ongoing_if(true)
        .cite(unwell.iter().map(|&(_, fact)| fact))
        .show(history.facts_of(F::OperatorUnwell).chain(history.facts_of(F::VersionFailing)));
    vec![verdict]
}

fn trouble_of(fact: &Fact) -> OperatorTrouble {
    OperatorTrouble::of_condition(fact.detail())
}

/// Context on the latest release, unless it is an upgrade that is under way.
pub(super) fn last_applied(context: &Context<'_>) -> Vec<Verdict> {
    let mut releases =
        context.episodes.of_cluster().iter().filter(|episode| [INSTALL, UPGRADE].contains(&episode.kind));
    let verdict = match releases.next_back() {
        Some(release) if release.until.is_some() => finished(context, release),
        Some(release) if release.kind == INSTALL => Some(unfinished_install(context.history, release)),
        _ => None,
    };
    Vec::from_iter(verdict)
}

fn finished(context: &Context<'_>, release: &Episode) -> Option<Verdict> {
    let history = context.history;
    let period = release.period(history.now);
    let last = release.step(LAST_OPERATOR).filter(|_| history.now.since(period.until) <= RECENT)?;
    let fact = history.facts_of(F::OperatorWell).find(|fact| fact.entry == last.entry)?;
    let nodes_ready =
        history.subjects().filter_map(|subject| subject.at(M::NodeReady)).filter(|&time| period.contains(time)).max();
    let waits_from = nodes_ready.filter(|_| release.kind == INSTALL).unwrap_or(period.from);

    let mut unwell: BTreeMap<&str, Span> = BTreeMap::new();
    for spell in context.episodes.of_cluster_kind(OPERATOR_DEGRADED) {
        if let (Some(name), Some(shared)) =
            (&spell.name, spell.period(history.now).overlap(Period { from: waits_from, ..period }))
        {
            let longest = unwell.entry(name).or_default();
            *longest = shared.length().max(*longest);
        }
    }
    unwell.retain(|_, span| *span >= NOTICEABLE);
    let mut unwell: Vec<(String, Span)> = unwell.into_iter().map(|(name, span)| (name.to_owned(), span)).collect();
    unwell.sort_by_key(|&(_, span)| std::cmp::Reverse(span));
    let situation = Release::Finished {
        upgrade_to: release.name.clone().filter(|_| release.kind == UPGRADE),
        after_nodes: (waits_from > period.from).then(|| period.until.since(waits_from)),
        last: UnwellOperator { name: name_of(history, fact)?.to_owned(), trouble: trouble_of(fact) },
        until: last.time(),
        unwell,
    };
    Some(
        Verdict::new(K::SlowStage, Severity::Info, situation)
            .during(period)
            .cite(release.steps.iter().map(|step| step.moment)),
    )
}

fn unfinished_install(history: &History, install: &Episode) -> Verdict {
    let period = install.period(history.now);
    let report = history.facts_of(F::VersionFailing).next().or(history.facts_of(F::VersionProgress).next());
    let severity = if period.length() > LONGEST_INSTALL { Severity::Warning } else { Severity::Info };
    Verdict::new(
        K::SlowStage,
        severity,
        Release::Installing { report: report.map(|fact| innermost(fact.detail(), "")) },
    )
    .during(period)
    .ongoing_if(true)
    .cite([install.start])
    .cite(report.map(|fact| Moment::stated(fact.entry)))
}
