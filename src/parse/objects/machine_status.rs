//! What the status of a Machine or a MachineSet says is wrong: its error message and its conditions.

use super::object::Composer;
use crate::model::{FactKind as F, Statement};
use crate::parse::document::Value;
use crate::rules::{Phrase, has_error_word};
use crate::vocab::Cause;

const ERROR_FIELDS: &[&str] = &["errorMessage", "failureMessage", "deprecated.v1beta1.failureMessage"];
/// Parts of the reasons that controllers give for a fault, as against a wait.
const BAD_REASONS: &[&str] = &["Fail", "Error", "Invalid", "Unhealthy", "Missing", "Terminated", "Stopped"];
/// Cluster API's steps of deletion that come after the drain.
const LATE_STEPS: &[&str] =
    &["WaitingForPreTerminateHook", "WaitingForInfrastructureDeletion", "WaitingForBootstrapDeletion", "DeletingNode"];
const VOLUME_WAIT: &str = "WaitingForVolumeDetach";

/// The time for a status that states none of its own.
pub(super) fn last_updated<'v, 'a>(object: &'v Value<'a>) -> &'v Value<'a> {
    object.any(&["status.lastUpdated", "metadata.creationTimestamp"])
}

pub(super) fn compose(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) {
    let (status, subject) = (object.get("status"), format!("Machine {name}"));
    compose_error(name, object, composer);
    for condition in status.get("conditions").items().iter().chain(status.at("providerStatus.conditions").items()) {
        let Some(entry) = composer.condition(&subject, condition) else { continue };
        let kind = meaning(condition);
        entry.warn_if(tells_of_trouble(condition) || kind.is_some_and(F::is_error));
        if let Some(kind) = kind {
            let cause = (condition.get("reason").str() == VOLUME_WAIT).then_some(Cause::Volumes);
            let says = Statement { cause, ..Statement::new(kind) };
            entry.says(says.machine(name).detail(condition.get("message").text()));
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

/// Most false conditions only wait for something, and some true ones carry an error.
fn tells_of_trouble(condition: &Value<'_>) -> bool {
    let reason = condition.get("reason").str();
    BAD_REASONS.iter().any(|bad| reason.contains(bad))
        || condition.get("severity").str() == "Error"
        || has_error_word(condition.get("message").str().as_bytes())
}

fn meaning(condition: &Value<'_>) -> Option<F> {
    // The reason comes first: old providers report a failure as a true condition.
    let reason = condition.get("reason").str();
    match reason {
        "ErrorCheckingProvider" => return Some(F::LookupError),
        "InstanceMissing" | "InstanceNotFound" => return Some(F::InstanceAbsent),
        "InstanceTerminated" => return Some(F::InstanceDead),
        "InstanceStopped" => return Some(F::PoweredOff),
        "MachineCreationFailed" => return Some(F::CreateError),
        VOLUME_WAIT => return Some(F::DeleteError),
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
        "InfrastructureReady" if tells_of_trouble(condition) && !message.is_empty() => Some(F::ProviderFailed),
        "Drained" | "DrainingSucceeded" if holds => Some(F::Drained),
        "Drained" | "DrainingSucceeded" if tells_of_trouble(condition) => Some(F::DrainError),
        "DrainingSucceeded" | "Deleting" if Phrase::DrainUnfinished.begins(message) => Some(F::DrainError),
        _ => None,
    }
}
