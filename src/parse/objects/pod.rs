//! Pods: where each runs, and for the lifecycle's own, when their containers started and died.

use super::Notes;
use crate::bundle::is_lifecycle_namespace;
use crate::parse::document::Value;
use crate::parse::{FactKind, Statement};
use crate::vocab::Cause;

#[derive(Debug)]
pub(crate) struct Pod {
    pub(crate) node: Option<String>,
}

pub(super) fn parse(name: &str, namespace: &str, object: &Value<'_>, notes: &mut Notes<'_>) -> Pod {
    if is_lifecycle_namespace(namespace) {
        notes.at(object.at("metadata.creationTimestamp"), &format!("Pod {name} created"));
        notes.at(object.at("metadata.deletionTimestamp"), &format!("Pod {name} marked for deletion"));
        for status in object.at("status.containerStatuses").items() {
            container(name, status, notes);
        }
    }
    Pod { node: object.at("spec.nodeName").owned() }
}

fn container(pod: &str, status: &Value<'_>, notes: &mut Notes<'_>) {
    let name = status.get("name").str();
    let subject = format!("Container {name} of pod {pod}");
    let first_note = notes.notes.len();
    for run in [status.at("lastState.terminated"), status.at("state.terminated"), status.at("state.running")] {
        if let Some(note) = notes.at(run.get("startedAt"), &format!("{subject} started")) {
            note.says(Statement::new(FactKind::ContainerStarted));
        }
        let (reason, code) = (run.get("reason").str(), run.get("exitCode").str());
        let waiting =
            status.at("state.waiting.reason").text().map(|reason| format!(", now {reason}")).unwrap_or_default();
        let restarts = crate::text::count(status.get("restartCount").str().parse().unwrap_or(0), "restart");
        let outcome = format!("{reason}, exit code {code}; {restarts}{waiting}");
        if let Some(note) = notes.at(run.get("finishedAt"), &format!("{subject} ended: {outcome}"))
            && (code != "0" || reason == "OOMKilled")
        {
            let cause = if reason == "OOMKilled" { Cause::Oom } else { Cause::Crash };
            note.warn_if(true)
                .says(Statement { cause: Some(cause), ..Statement::new(FactKind::ContainerFailed).detail(&*outcome) });
        }
    }
    for note in &mut notes.notes[first_note..] {
        note.component = crate::text::one_line(name).into();
    }
}
