//! `etcd-unhealthy`: members that did not answer at the gather or are missing, and alarms.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, NAMES_SHOWN, is_away_for_update, is_down, quoted};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{Details, Topic, Verdict};
use crate::lifecycle::Subject;
use crate::model::{Fact, FactKind as F};
use crate::rules::innermost;
use crate::text::{count, for_count, list_some};
use crate::time::Span;
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

const MEMBER_JOINS_WITHIN: Span = Span::minutes(20);

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let (mut silent, mut alarms) = (Vec::new(), BTreeMap::<&str, Vec<&Fact>>::new());
    for fact in history.facts_of(F::EtcdAlarm) {
        alarms.entry(fact.detail()).or_default().push(fact);
    }
    // While there is an alarm, every member answers that it is unhealthy.
    for fact in history.facts_of(F::EtcdUnhealthy) {
        match fact.detail().split_once("Active Alarm(s):").and_then(|(_, rest)| rest.split_whitespace().next()) {
            Some(alarm) => alarms.entry(alarm).or_default().push(fact),
            None => silent.push(fact),
        }
    }
    let mut verdicts = Vec::from_iter(members(context, &silent).into_iter().chain(missing_members(context)));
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
        .and_if(!has_quorum && unhealthy.len() < all, "The others are too few for a quorum.")
        .and_if(has_quorum && 2 * (all - unhealthy.len() - 1) <= all, "One more would cost the quorum.")
        .details(topic("", are_all(&is_down)))
        .ongoing_if(true);
    Some(verdict.about_all(hosts).cite(unhealthy.iter().copied()))
}

/// A control plane Node gets its member within minutes of joining, and loses it when its Machine is deleted.
fn missing_members(context: &Context<'_>) -> Option<Verdict> {
    let (history, members) = (context.history, &context.history.health.etcd_member_names);
    let is_settled = |host: &Subject<'_>| {
        let is_old = host.at(M::NodeRegistered).is_some_and(|joined| history.now.since(joined) > MEMBER_JOINS_WITHIN);
        host.identity.is_control_plane() && host.node().is_some() && is_old && !host.is_leaving()
    };
    let mut hosts = Vec::from_iter(history.subjects().filter(is_settled));
    let wanted = hosts.len();
    if members.is_empty() || members.len() >= wanted || history.is_being_installed() {
        return None;
    }
    hosts.retain(|host| !host.identity.node.as_ref().is_some_and(|node| members.contains(node)));
    let names = list_some(&Vec::from_iter(hosts.iter().map(|host| host.name())), NAMES_SHOWN);
    let summary =
        format!("etcd has {} for {wanted} control plane Nodes, and none on {names}.", count(members.len(), "member"));
    let verdict = Verdict::new(K::EtcdUnhealthy, Severity::Warning, summary)
        .details(topic("", hosts.iter().copied().all(is_down)))
        .ongoing_if(true)
        .show(hosts.iter().filter_map(|host| host.moment(M::NodeRegistered)));
    Some(verdict.about_all(hosts))
}

fn hosts<'a>(context: &Context<'a>, facts: &[&Fact]) -> Vec<Subject<'a>> {
    let ids = BTreeSet::from_iter(facts.iter().filter_map(|fact| context.history.roster.named_in(fact)));
    ids.into_iter().map(|id| context.history.subject(id)).collect()
}

fn topic(name: &str, follows_node: bool) -> Details {
    let (operator, namespace) = (Some("etcd".to_owned()), Some("openshift-etcd".to_owned()));
    Details::Topic(Topic { name: name.to_owned(), operator, namespace, follows_node, ..Topic::default() })
}
