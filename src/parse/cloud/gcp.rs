//! Google Cloud audit logs.

use super::call::{Call, Effect, Resource};
use crate::parse::document::Value;

pub(super) fn call(entry: &Value<'_>) -> Call {
    let payload = entry.get("protoPayload");
    let method = payload.get("methodName").str();
    let action = method.split_once("compute.").map_or(method, |(_version, action)| action);
    let status = payload.get("status");
    let failed = !matches!(status.get("code").str(), "" | "0");
    // An operation has two entries; a call that was refused at once has no operation.
    let begun = entry.at("operation.first").is_true() && !entry.at("operation.last").is_true();
    let effect = match action {
        "instances.insert" if !begun => Effect::Launch,
        "instances.delete" if begun => Effect::BeginDelete,
        "instances.delete" => Effect::Terminate,
        "instances.stop" | "instances.preempted" => Effect::Stop,
        "instances.start" => Effect::Alive,
        _ => Effect::Other,
    };
    let name = payload.get("resourceName").owned().and_then(|path| path.rsplit('/').next().map(str::to_owned));
    Call {
        component: "gcp-audit",
        id: entry.get("insertId").text().map(|id| format!("{id} {}", entry.get("timestamp").str())),
        action: format!("{action}{}", if begun { " began" } else { "" }),
        effect,
        is_eviction: action == "instances.preempted",
        targets: name.map(|name| Resource { name: Some(name), ..Resource::default() }).into_iter().collect(),
        caller: payload.at("authenticationInfo.principalEmail").owned(),
        error: failed
            .then(|| status.get("message").owned().unwrap_or_else(|| format!("code {}", status.get("code").str()))),
        request: entry.at("operation.id").owned(),
        ..Call::default()
    }
}
