//! `pod-failing`: a verdict for each of the platform's workloads whose pods have been failing for a while.

use std::collections::BTreeMap;

use super::{Context, is_away_for_update, is_down, points_at_down_node, quoted};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Details, Topic, Verdict};
use crate::episodes::CONTROLLER_DOWN;
use crate::lifecycle::{History, Subject};
use crate::model::{Fact, FactKind as F};
use crate::parse::objects::{Object, Pod, PodFailure};
use crate::rules::innermost;
use crate::text::{count, for_count};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Severity};

/// Pods wait this long in the ordinary course of a rollout.
const A_WHILE: Span = Span::minutes(10);
/// The kubelet's waits between this many restarts add up to five minutes. Such a pod may have been ready in between.
const MANY_RESTARTS: usize = 5;

struct Failing<'a> {
    fact: &'a Fact,
    object: &'a Object,
    pod: &'a Pod,
    host: Option<Subject<'a>>,
}

impl Failing<'_> {
    fn restarts(&self) -> usize {
        self.pod.containers.iter().map(|container| container.restarts).max().unwrap_or(0)
    }
}

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut workloads: BTreeMap<_, Vec<Failing<'_>>> = BTreeMap::new();
    for fact in history.facts_of(F::PodFailing) {
        let Some((id, pod)) = fact.object.and_then(|id| Some((id, history.objects.pod(id)?))) else { continue };
        // A controller that is down has a finding that says more.
        let is_down_controller = |fact: &Fact| {
            let mut downs = context.episodes.of_cluster_kind(CONTROLLER_DOWN);
            downs.any(|down| down.until.is_none() && down.component.is_some() && down.component == fact.component)
        };
        let Some(failure) = pod.failure.filter(|_| !history.facts_from(id).any(is_down_controller)) else { continue };
        let host = pod.node.as_ref().and_then(|node| history.roster.owner(node, history.now));
        let failing = Failing { fact, object: history.objects.get(id), pod, host: host.map(|id| history.subject(id)) };
        let keeps_ending = failure <= PodFailure::RunsOutOfMemory && failing.restarts() >= MANY_RESTARTS;
        if keeps_ending || history.now.since(fact.time()) >= A_WHILE {
            let follows_node = failing.host.map_or_else(|| points_at_down_node(context, fact.detail()), is_down);
            workloads
                .entry((&failing.object.namespace, &pod.workload, failure, follows_node))
                .or_default()
                .push(failing);
        }
    }
    workloads.iter().filter_map(|(&(.., failure, follows), pods)| verdict(context, pods, failure, follows)).collect()
}

fn verdict(context: &Context<'_>, pods: &[Failing<'_>], failure: PodFailure, follows_node: bool) -> Option<Verdict> {
    let (history, first) = (context.history, pods.first()?);
    let (namespace, workload) = (&first.object.namespace, &first.pod.workload);
    let restarts = count(pods.iter().map(Failing::restarts).max()?, "restart");
    let (keep, have) = for_count(pods.len(), ("keeps", "has"), ("keep", "have"));
    let (what, cause, advice) = match failure {
        PodFailure::Crashes => (format!("{keep} crashing ({restarts})"), Some(Cause::Crash), Advice("pod-crashes")),
        PodFailure::RunsOutOfMemory => {
            (format!("{keep} running out of memory ({restarts})"), Some(Cause::Oom), Advice("pod-crashes"))
        }
        PodFailure::CannotPull => {
            (format!("{have} had no image for {DURATION}"), Some(Cause::ImagePull), Advice("pod-waits"))
        }
        PodFailure::CannotStart => (format!("{have} not started in {DURATION}"), None, Advice("pod-waits")),
        PodFailure::Unschedulable => (format!("{have} found no Node in {DURATION}"), None, Advice("pod-waits")),
    };
    let words = pods.iter().map(|pod| pod.fact.detail()).find(|words| !words.is_empty());
    let quote = quoted(words.map(|words| innermost(words, "")));
    let summary = format!("{} of {workload} in {namespace} {what}{quote}.", count(pods.len(), "pod"));

    // A pod that must not share a Node with its siblings waits while its own Node is updated.
    let is_expected = history.is_being_installed()
        || (failure == PodFailure::Unschedulable && history.subjects().any(|host| is_away_for_update(context, host)));
    let operator = operator_of(history, namespace);
    let topic = Topic {
        name: workload.clone(),
        operator: operator.map(str::to_owned),
        namespace: Some(namespace.clone()),
        follows_node,
        ..Topic::default()
    };
    let mut verdict =
        Verdict::new(K::PodFailing, if is_expected { Severity::Info } else { Severity::Warning }, summary)
            .advise(operator.map(|_| Advice("operators-pod")))
            .advise(advice)
            .with("operator", operator.unwrap_or_default())
            .with("pod", &first.object.name)
            .with("pod-namespace", namespace)
            .cause(cause)
            .details(Details::Topic(topic))
            .during(Period { from: pods.iter().map(|pod| pod.fact.time()).min()?, until: history.now })
            .ongoing_if(true)
            .about_all(pods.iter().filter_map(|pod| pod.host))
            .cite(pods.iter().map(|pod| pod.fact));
    verdict.machines.sort_unstable();
    verdict.machines.dedup();
    Some(verdict)
}

/// Several operators may list one namespace. It is that of the one after which it is named, or of the only one.
fn operator_of<'a>(history: &'a History, namespace: &str) -> Option<&'a str> {
    let own = namespace.trim_start_matches("openshift-").trim_end_matches("-operator");
    let operators = || history.objects.operators();
    let namesake = operators().find(|(_, object, _)| object.name == own || object.name == namespace);
    let mut listing = operators().filter(|(.., operator)| operator.namespaces.iter().any(|listed| listed == namespace));
    let (_, object, _) = namesake.or_else(|| listing.next().filter(|_| listing.next().is_none()))?;
    Some(&object.name)
}
