//! What the status of a Machine or a MachineSet says is wrong: its error message and its conditions.

use super::conditions::{self, Judge, tells_of_trouble};
use super::object::Composer;
use crate::model::{FactKind as F, Flavour, Statement};
use crate::parse::document::Value;
use crate::rules::Phrase;
use crate::vocab::Cause;

pub(super) const ERROR_FIELDS: &[&str] = &["errorMessage", "failureMessage", "deprecated.v1beta1.failureMessage"];
/// The conditions that repeat whether the Node is Ready, best first.
const NODE_CONDITIONS: &[&str] = &["NodeReady", "NodeHealthy", "Initialized", "MachineInitialized"];
/// Cluster API's steps of deletion that come after the drain.
const LATE_STEPS: &[&str] =
    &["WaitingForPreTerminateHook", "WaitingForInfrastructureDeletion", "WaitingForBootstrapDeletion", "DeletingNode"];
const VOLUME_WAITS: &[&str] = &["WaitingForVolumeDetach", "AwaitingVolumeDetachment"];

/// The time for a status that states none of its own.
pub(super) fn last_updated<'v, 'a>(object: &'v Value<'a>) -> &'v Value<'a> {
    object.any(&["status.lastUpdated", "metadata.creationTimestamp"])
}

pub(super) fn compose(name: &str, object: &Value<'_>, flavour: Flavour, composer: &mut Composer<'_>) {
    let (status, subject) = (object.get("status"), format!("{} {name}", object.get("kind").str()));
    compose_error(name, object, composer);
    let (judge, has_node) = (Judge::new(object, flavour, true), has_node(object));
    for condition in conditions::all(object) {
        let Some(entry) = composer.condition(&subject, condition) else { continue };
        let kind = meaning(condition, has_node);
        entry.warn_if(tells_of_trouble(condition) || kind.is_some_and(F::is_error));
        if let Some(kind) = kind {
            let cause = VOLUME_WAITS.contains(&condition.get("reason").str()).then_some(Cause::Volumes);
            let words = condition.any(if kind == F::Disrupted { &["reason"] } else { &["message"] });
            entry.says(Statement { cause, ..Statement::new(kind) }.machine(name).detail(words.text()));
        } else if let Some(unmet) = judge.statement(condition) {
            entry.says(unmet.machine(name));
        }
    }
    let drained = status.at("deletion.waitForNodeVolumeDetachStartTime");
    if let Some(entry) = composer.at(drained, &format!("{subject} is drained, and waits for its volumes")) {
        entry.says(Statement::new(F::Drained).machine(name));
    }
}

/// Only the Machine API has a phase for failure, and some of its providers state an error without it.
fn compose_error(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) {
    let (phase, error) = (object.at("status.phase").str(), object.get("status").any(ERROR_FIELDS).text());
    let (kind, message) = match (phase, error) {
        ("Failed", _) => (F::MachineFailed, format!("is in phase Failed: {}", error.unwrap_or("no message"))),
        ("Deleting", Some(error)) => (F::DeleteError, format!("has an error: {error}")),
        (_, Some(error)) => (F::ProviderFailed, format!("has an error: {error}")),
        (_, None) => return,
    };
    if let Some(entry) = composer.at(last_updated(object), &format!("Machine {name} {message}")) {
        entry.warn_if(true).says(Statement::new(kind).machine(name).detail(error));
    }
}

pub(super) fn compose_of_set(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) {
    let (status, subject) = (object.get("status"), format!("MachineSet {name}"));
    if let Some(error) = status.any(ERROR_FIELDS).text()
        && let Some(entry) = composer.at(last_updated(object), &format!("{subject} has an error: {error}"))
    {
        entry.warn_if(true);
    }
    for condition in status.get("conditions").items().iter().filter(|condition| tells_of_trouble(condition)) {
        if let Some(entry) = composer.condition(&subject, condition) {
            entry.warn_if(true);
        }
    }
}

fn has_node(object: &Value<'_>) -> bool {
    object.get("status").any(&["nodeRef.name", "nodeName"]).text().is_some()
}

/// `None` if it has no Node, or its controller cannot see that Node.
pub(super) fn is_node_ready(object: &Value<'_>) -> Option<bool> {
    let all = conditions::all(object);
    let condition = NODE_CONDITIONS.iter().find_map(|&kind| all.iter().find(|each| each.get("type").str() == kind))?;
    let (holds, reason) = (condition.get("status").is_true(), condition.get("reason").str());
    (has_node(object) && (holds || !is_cut_off(reason))).then_some(holds)
}

/// The reason says that the controller has lost touch with the Node's cluster.
fn is_cut_off(reason: &str) -> bool {
    ["Connection", "Inspection", "InternalError"].iter().any(|word| reason.contains(word))
}

fn meaning(condition: &Value<'_>, has_node: bool) -> Option<F> {
    // The reason comes first: old providers report a failure as a true condition.
    let reason = condition.get("reason").str();
    match reason {
        "ErrorCheckingProvider" => return Some(F::LookupError),
        "InstanceMissing" | "InstanceNotFound" => return Some(F::InstanceAbsent),
        "InstanceTerminated" => return Some(F::InstanceDead),
        "InstanceStopped" => return Some(F::PoweredOff),
        "MachineCreationFailed" => return Some(F::CreateError),
        _ if VOLUME_WAITS.contains(&reason) => return Some(F::DeleteError),
        _ if LATE_STEPS.contains(&reason) => return Some(F::PastDrain),
        _ => {}
    }
    let holds = condition.get("status").is_true();
    let message = condition.get("message").str();
    match condition.get("type").str() {
        "MachineCreation" | "MachineCreated" if !holds => Some(F::CreateError),
        "MachineCreation" | "MachineCreated" | "InfrastructureReady" | "InstanceExists" if holds => {
            Some(F::ProviderCreated)
        }
        "Launched" | "MachineLaunched" if holds => Some(F::ProviderCreated),
        "Launched" | "MachineLaunched" if reason != "AwaitingReconciliation" && !message.is_empty() => {
            Some(F::ProviderFailed)
        }
        "InfrastructureReady" if tells_of_trouble(condition) && !message.is_empty() => Some(F::ProviderFailed),
        "Registered" | "MachineRegistered" if holds => Some(F::NodeSeen),
        kind if NODE_CONDITIONS.contains(&kind) && holds => Some(F::ReadyCondition),
        "NodeReady" | "NodeHealthy" if has_node && !is_cut_off(reason) => Some(F::NodeUnhealthy),
        "DisruptionReason" if holds => Some(F::Disrupted),
        "InstanceTerminating" if holds => Some(F::Terminating),
        "Drained" | "DrainingSucceeded" if holds => Some(F::Drained),
        "Drained" | "DrainingSucceeded" if tells_of_trouble(condition) => Some(F::DrainError),
        "DrainingSucceeded" | "Deleting" if Phrase::DrainUnfinished.begins(message) => Some(F::DrainError),
        _ => None,
    }
}
