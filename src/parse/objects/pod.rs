//! Pods: where each runs, why one of the platform's fails, and when the lifecycle's containers started and died.

use super::object::Composer;
use crate::model::{Component, FactKind, Statement, is_lifecycle_namespace, is_platform_namespace};
use crate::parse::document::Value;
use crate::rules::{has_error_word, innermost};
use crate::text::{count, one_line};
use crate::time::{Span, Timestamp};
use crate::vocab::Cause;

/// The text of a pod that fails holds one of these, and not `FINISHED`.
pub(crate) const UNSETTLED: [&str; 6] =
    ["ready: false", "\"ready\": false", "\"ready\":false", "Unschedulable", "BackOff", "ErrImage"];
pub(crate) const FINISHED: &[u8] = b"phase: Succeeded";

/// The kubelet's reasons for a container that waits.
const CANNOT_PULL: [&str; 4] = ["ImagePullBackOff", "ErrImagePull", "InvalidImageName", "ErrImageNeverPull"];
/// The kubelet forgets a container's crashes once it has run this long.
const RUNS_WELL_AFTER: Span = Span::minutes(10);
const BEING_CREATED: &str = "ContainerCreating";
const CANNOT_START: [&str; 4] =
    [BEING_CREATED, "CreateContainerConfigError", "CreateContainerError", "RunContainerError"];
const CRASH_LOOP: &str = "CrashLoopBackOff";

#[derive(Clone, Debug)]
pub(crate) struct Pod {
    pub(crate) node: Option<String>,
    pub(crate) phase: Option<String>,
    /// The Deployment, DaemonSet or the like that made it, else its own name.
    pub(crate) workload: String,
    pub(crate) started: Option<Timestamp>,
    /// When its last container ended, if it will not run again.
    pub(crate) ended: Option<Timestamp>,
    pub(crate) containers: Vec<ContainerStatus>,
    /// Only for a pod of the platform.
    pub(crate) failure: Option<PodFailure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PodFailure {
    Crashes,
    RunsOutOfMemory,
    CannotPull,
    CannotStart,
    Unschedulable,
}

#[derive(Clone, Debug)]
pub(crate) struct ContainerStatus {
    pub(crate) name: String,
    pub(crate) restarts: usize,
    /// How its run before this one ended, as in `OOMKilled, exit code 137`, and when.
    pub(crate) last_end: Option<(String, Option<Timestamp>)>,
    /// Why it is not running, if it should be.
    pub(crate) waiting: Option<String>,
}

impl ContainerStatus {
    fn of(status: &Value<'_>) -> Self {
        let ended = status.at("lastState.terminated");
        let how = || one_line(&format!("{}, exit code {}", ended.get("reason").str(), ended.get("exitCode").str()));
        Self {
            name: status.get("name").owned().unwrap_or_default(),
            restarts: status.get("restartCount").str().parse().unwrap_or(0),
            last_end: (!ended.is_null()).then(|| (how(), ended.get("finishedAt").time())),
            waiting: status.at("state.waiting.reason").owned(),
        }
    }
}

pub(super) fn parse(name: &str, namespace: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> Pod {
    if is_lifecycle_namespace(namespace) || Component::of_container(namespace, name, "").is_some() {
        composer.at(object.at("metadata.creationTimestamp"), &format!("Pod {name} created"));
        composer.at(object.at("metadata.deletionTimestamp"), &format!("Pod {name} marked for deletion"));
        for status in object.at("status.containerStatuses").items() {
            container(namespace, name, status, composer);
        }
    }
    let statuses = ["status.initContainerStatuses", "status.containerStatuses"].map(|path| object.at(path).items());
    let statuses: Vec<&Value<'_>> = statuses.into_iter().flatten().collect();
    let is_over = matches!(object.at("status.phase").str(), "Succeeded" | "Failed");
    let is_judged = is_platform_namespace(namespace) && !is_over && object.at("metadata.deletionTimestamp").is_null();
    let ends = statuses.iter().filter_map(|status| status.at("state.terminated.finishedAt").time());
    Pod {
        node: object.at("spec.nodeName").owned(),
        phase: object.at("status.phase").owned(),
        workload: workload(name, object),
        started: object.at("status.startTime").time(),
        ended: ends.max().filter(|_| is_over),
        failure: is_judged.then(|| failure(&format!("{namespace}/{name}"), object, &statuses, composer)).flatten(),
        containers: statuses.into_iter().map(ContainerStatus::of).collect(),
    }
}

fn workload(name: &str, object: &Value<'_>) -> String {
    let owner = object.at("metadata.ownerReferences").items().first().unwrap_or(&Value::Null);
    let (own, node) = (owner.get("name").text().unwrap_or(name), object.at("spec.nodeName").str());
    one_line(match owner.get("kind").str() {
        "ReplicaSet" => own.rsplit_once('-').map_or(own, |(deployment, _hash)| deployment),
        "DaemonSet" | "StatefulSet" | "Job" => own,
        // A static pod's name ends with its Node's.
        _ => name.strip_suffix(node).unwrap_or(name).trim_end_matches('-'),
    })
}

/// Adds an entry at the time since which it has not been ready. The fact's detail says why.
fn failure(pod: &str, object: &Value<'_>, statuses: &[&Value<'_>], composer: &mut Composer<'_>) -> Option<PodFailure> {
    let conditions = object.at("status.conditions").items();
    let unmet = |kind| conditions.iter().find(|it| it.get("type").str() == kind && it.get("status").str() == "False");
    let unscheduled = unmet("PodScheduled").filter(|condition| condition.get("reason").str() == "Unschedulable");
    let (failure, state, why) = match unscheduled {
        Some(condition) => {
            let why = condition.get("message").str();
            // The scheduler goes on to say why evicting other pods would not help.
            let why = why.split(" preemption:").next().unwrap_or(why);
            (PodFailure::Unschedulable, "Unschedulable".to_owned(), why.to_owned())
        }
        None => statuses.iter().find_map(|status| container_failure(status))?,
    };
    let since = unscheduled.or(unmet("Ready")).map(|condition| condition.get("lastTransitionTime"));
    let place = object.at("spec.nodeName").text().map(|node| format!(" on {node}")).unwrap_or_default();
    let message = format!("Pod {pod}{place}: {state}: {why}");
    let entry =
        composer.at(since.unwrap_or(object.at("metadata.creationTimestamp")), message.trim_end_matches(": "))?;
    // Every new pod is created for a moment.
    entry.warn_if(!state.ends_with(BEING_CREATED)).says(Statement::new(FactKind::PodFailing).detail(&*why));
    Some(failure)
}

/// With the container's state and the reason for it.
fn container_failure(status: &Value<'_>) -> Option<(PodFailure, String, String)> {
    let (name, waiting) = (status.get("name").str(), status.at("state.waiting"));
    let (reason, restarts) = (waiting.get("reason").str(), status.get("restartCount").str().parse().unwrap_or(0));
    let stuck = |failure| Some((failure, format!("{name} is in {reason}"), waiting.get("message").str().to_owned()));
    if CANNOT_PULL.contains(&reason) {
        return stuck(PodFailure::CannotPull);
    }
    if CANNOT_START.contains(&reason) {
        return stuck(PodFailure::CannotStart);
    }
    // Between two waits, a container that keeps crashing is seen just after it has ended.
    let has_just_failed = restarts > 0 && !matches!(status.at("state.terminated.exitCode").str(), "" | "0");
    // Or it has just been started again.
    let last = status.at("lastState.terminated");
    let last_run = last.get("finishedAt").time().zip(last.get("startedAt").time()).map(|(end, start)| end.since(start));
    let is_trying_again = status.get("ready").str() == "false"
        && !status.at("state.running").is_null()
        && last.get("exitCode").str() != "0"
        && last_run.is_some_and(|run| run < RUNS_WELL_AFTER);
    if reason != CRASH_LOOP && !has_just_failed && !is_trying_again {
        return None;
    }
    let end = status.at(if has_just_failed { "state.terminated" } else { "lastState.terminated" });
    let failure =
        if end.get("reason").str() == "OOMKilled" { PodFailure::RunsOutOfMemory } else { PodFailure::Crashes };
    let code = end.get("exitCode").text().map(|code| format!(", last with exit code {code}")).unwrap_or_default();
    // The message is the end of its log.
    let last_error = end.get("message").str().lines().rfind(|line| has_error_word(line.as_bytes()));
    let why = last_error.map(|line| innermost(line.split_once("] ").map_or(line, |(_header, text)| text), ""));
    Some((failure, format!("{name} has had {}{code}", count(restarts, "restart")), why.unwrap_or_default()))
}

fn container(namespace: &str, pod: &str, status: &Value<'_>, composer: &mut Composer<'_>) {
    let name = status.get("name").str();
    let subject = format!("Container {name} of pod {pod}");
    let first_entry = composer.entries.len();
    for run in [status.at("lastState.terminated"), status.at("state.terminated"), status.at("state.running")] {
        if let Some(entry) = composer.at(run.get("startedAt"), &format!("{subject} started")) {
            entry.says(Statement::new(FactKind::ContainerStarted));
        }
        let (reason, code) = (run.get("reason").str(), run.get("exitCode").str());
        let waiting =
            status.at("state.waiting.reason").text().map(|reason| format!(", now {reason}")).unwrap_or_default();
        let restarts = count(status.get("restartCount").str().parse().unwrap_or(0), "restart");
        let outcome = format!("{reason}, exit code {code}; {restarts}{waiting}");
        if let Some(entry) = composer.at(run.get("finishedAt"), &format!("{subject} ended: {outcome}"))
            && (code != "0" || reason == "OOMKilled")
        {
            let cause = if reason == "OOMKilled" { Cause::Oom } else { Cause::Crash };
            entry
                .warn_if(true)
                .says(Statement { cause: Some(cause), ..Statement::new(FactKind::ContainerFailed).detail(&*outcome) });
        }
    }
    for entry in &mut composer.entries[first_entry..] {
        entry.component = one_line(name).into();
        entry.about = Component::of_container(namespace, pod, name);
    }
}
