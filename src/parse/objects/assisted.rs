//! The assisted installer's Agents, and the events that its service exports as JSON.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::event::Event;
use super::object::Composer;
use crate::model::{FactKind as F, Statement};
use crate::parse::Composed;
use crate::parse::document::Value;
use crate::vocab::{Level, Source};

/// An Agent is named after its host's id.
pub(super) fn agent(id: &str, object: &Value<'_>, composer: &mut Composer<'_>) {
    let host = object.any(&["spec.hostname", "status.inventory.hostname"]).text().unwrap_or(id);
    let (subject, says) = (format!("Agent of {host}"), |kind| Statement::new(kind).node(host).instance(id));
    if let Some(entry) = composer.at(object.at("metadata.creationTimestamp"), &format!("{subject} created")) {
        entry.says(says(F::InstallStatus));
    }
    composer.deletion(&subject, object, Some(says(F::DeletionStamped)));
    let conditions = object.at("status.conditions").items();
    let installed = conditions.iter().find(|condition| condition.get("type").str() == "Installed");
    // A host stops reporting when it reboots, and is not validated again.
    let has_begun = installed.is_some_and(|installed| installed.get("reason").str() != "InstallationNotStarted");
    let needs_person = object.at("status.debugInfo.state").str() == "installing-pending-user-action";
    for condition in conditions {
        let Some(entry) = composer.condition(&subject, condition) else { continue };
        let kind = match (condition.get("type").str(), condition.get("status").str(), condition.get("reason").str()) {
            ("Installed", "True", _) => F::InstallDone,
            ("Installed", _, "InstallationFailed") => F::InstallFailed,
            ("Installed", _, "InstallationInProgress") if needs_person => F::InstallBlocked,
            ("Installed", _, "InstallationInProgress") => F::InstallBegan,
            ("Connected" | "Validated", "False", _) if !has_begun => F::InstallBlocked,
            _ => continue,
        };
        let why = object.at("status.debugInfo.stateInfo").text().or(condition.get("message").text());
        entry.warn_if(matches!(kind, F::InstallFailed | F::InstallBlocked)).says(says(kind).detail(why));
    }
}

/// `None` if the value is no event of the service's.
pub(crate) fn event(value: &Value<'_>) -> Option<Result<Event, String>> {
    let (stated, message) = (value.get("event_time").text()?, value.get("message").text()?);
    let Some(time) = value.get("event_time").time() else {
        return Some(Err("an event of the assisted installer has no readable time".to_owned()));
    };
    let mut entry = Composed::new(time, Source::Event, "assisted-service", message);
    entry.level = match value.get("severity").str() {
        "warning" => Level::Warning,
        "error" | "critical" => Level::Error,
        _ => Level::Info,
    };
    let host_id = value.get("host_id").owned();
    entry.subjects = host_id.as_ref().map(|id| format!("{id} {}", entry.message).into());
    let fingerprint = FxBuildHasher.hash_one((stated, message));
    Some(Ok(Event {
        entry,
        recurred: None,
        concerns_lifecycle: true,
        bare_text: None,
        instance: host_id,
        gist: fingerprint,
        row_print: fingerprint,
        fingerprint,
        last_seen: None,
    }))
}
