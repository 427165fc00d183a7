//! `etcd-unhealthy`: members that did not answer at the gather, and alarms.

use std::collections::BTreeMap;

use super::{Context, NAMES_SHOWN, is_away_for_update, is_down, quoted};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{Details, Topic, Verdict};
use crate::lifecycle::Subject;
use crate::model::{Fact, FactKind as F};
use crate::rules::innermost;
use crate::text::{count, for_count, list_some};
use crate::vocab::{FindingKind as K, Severity};

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut verdicts = Vec::from_iter(members(context, &Vec::from_iter(history.facts_of(F::EtcdUnhealthy))));
    let mut alarms: BTreeMap<&str, Vec<&Fact>> = BTreeMap::new();
    for fact in history.facts_of(F::EtcdAlarm) {
        alarms.entry(fact.detail()).or_default().push(fact);
    }
    for (alarm, facts) in alarms {
        let (meaning, advice) = match alarm {
            "NOSPACE" => (", so its database is full and it takes no writes", Advice("etcd-full")),
            "CORRUPT" => (", so its members' data differ", Advice("etcd-corrupt")),
            _ => ("", Advice("etcd-unhealthy")),
        };
        let verdict = Verdict::new(K::EtcdUnhealthy, Severity::Error, format!("etcd has the alarm {alarm}{meaning}."));
        let verdict = verdict.advise(advice).details(topic(alarm, false)).about_all(hosts(context, &facts));
        verdicts.push(verdict.cite(facts));
    }
    verdicts
}

fn members(context: &Context<'_>, unhealthy: &[&Fact]) -> Option<Verdict> {
    let (first, all) = (unhealthy.first()?, context.history.health.etcd_members?);
    let hosts = hosts(context, unhealthy);
    let has_quorum = 2 * all.saturating_sub(unhealthy.len()) > all;
    let are_all =
        |test: &dyn Fn(Subject<'_>) -> bool| hosts.len() == unhealthy.len() && hosts.iter().copied().all(test);
    // A rollout reboots the control plane's hosts one by one.
    let is_expected = has_quorum && are_all(&|host| is_away_for_update(context, host));
    let names: Vec<&str> = unhealthy.iter().filter_map(|fact| fact.says.node.as_deref()).collect();
    let summary = format!(
        "{} of {} {} unhealthy ({}){}.",
        unhealthy.len(),
        count(all, "etcd member"),
        for_count(unhealthy.len(), "is", "are"),
        list_some(&names, NAMES_SHOWN),
        quoted(Some(innermost(first.detail(), "")).filter(|words| !words.is_empty())),
    );
    let verdict = Verdict::new(K::EtcdUnhealthy, if is_expected { Severity::Info } else { Severity::Error }, summary)
        .and_if(is_expected, "Its Node is being updated.")
        .and_if(!has_quorum, "The others are too few for a quorum.")
        .and_if(has_quorum && 2 * (all - unhealthy.len() - 1) <= all, "One more would cost the quorum.")
        .details(topic("", are_all(&is_down)))
        .ongoing_if(true);
    Some(verdict.about_all(hosts).cite(unhealthy.iter().copied()))
}

fn hosts<'a>(context: &Context<'a>, facts: &[&Fact]) -> Vec<Subject<'a>> {
    facts
        .iter()
        .filter_map(|fact| context.history.roster.named_in(fact))
        .map(|id| context.history.subject(id))
        .collect()
}

fn topic(name: &str, follows_node: bool) -> Details {
    let (operator, namespace) = (Some("etcd".to_owned()), Some("openshift-etcd".to_owned()));
    Details::Topic(Topic { name: name.to_owned(), operator, namespace, follows_node, ..Topic::default() })
}
