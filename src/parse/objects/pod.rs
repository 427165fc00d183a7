//! Pods: where each runs, and for the lifecycle's own, when their containers started and died.

use super::object::Composer;
use crate::model::{Component, FactKind, Statement, is_lifecycle_namespace};
use crate::parse::document::Value;
use crate::text::one_line;
use crate::time::Timestamp;
use crate::vocab::Cause;

#[derive(Clone, Debug)]
pub(crate) struct Pod {
    pub(crate) node: Option<String>,
    pub(crate) phase: Option<String>,
    pub(crate) containers: Vec<ContainerStatus>,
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
    Pod {
        node: object.at("spec.nodeName").owned(),
        phase: object.at("status.phase").owned(),
        containers: statuses.into_iter().flatten().map(ContainerStatus::of).collect(),
    }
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
        let restarts = crate::text::count(status.get("restartCount").str().parse().unwrap_or(0), "restart");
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
