//! Pods: where each runs, and for the lifecycle's own, when their containers started and died.

use super::composer::Composer;
use crate::model::{Component, FactKind, Statement, is_lifecycle_namespace};
use crate::parse::document::Value;
use crate::vocab::Cause;

#[derive(Debug)]
pub(crate) struct Pod {
    pub(crate) node: Option<String>,
}

pub(super) fn parse(name: &str, namespace: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> Pod {
    if is_lifecycle_namespace(namespace) {
        composer.at(object.at("metadata.creationTimestamp"), &format!("Pod {name} created"));
        composer.at(object.at("metadata.deletionTimestamp"), &format!("Pod {name} marked for deletion"));
        for status in object.at("status.containerStatuses").items() {
            container(namespace, name, status, composer);
        }
    }
    Pod { node: object.at("spec.nodeName").owned() }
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
        entry.component = crate::text::one_line(name).into();
        entry.about = Component::of_container(namespace, name);
    }
}
