//! The Azure Activity Log, as the REST API gives it and as it is exported to storage.

use super::call::{Call, Effect, Resource, error_text};
use crate::parse::document::{self, Syntax, Value};

pub(super) fn call(record: &Value<'_>) -> Call {
    let operation = record.any(&["operationName.value", "operationName"]).str().to_ascii_lowercase();
    let status = record.any(&["status.value", "resultType"]).str();
    let outcome = status.to_ascii_lowercase();
    let (failed, finished) = (outcome.starts_with("fail"), outcome.starts_with("succe"));
    let effect = match operation.strip_prefix("microsoft.compute/virtualmachines/") {
        Some("write") if finished || failed => Effect::Launch,
        Some("delete") if finished => Effect::Terminate,
        Some("delete") => Effect::BeginDelete,
        Some("deallocate/action" | "poweroff/action") if finished => Effect::Stop,
        Some("start/action") if finished => Effect::Alive,
        _ => Effect::Other,
    };
    // Letter case varies within one record.
    let name =
        record.get("resourceId").str().rsplit('/').next().filter(|name| !name.is_empty()).map(str::to_ascii_lowercase);
    let claims = record.at("identity.claims");
    let claim =
        claims.fields().iter().find(|(key, _)| key.ends_with("/upn")).map_or(claims.get("appid"), |(_, value)| value);
    Call {
        component: "activity-log",
        id: record.get("eventDataId").owned(),
        action: format!("{} {status}", operation.split_once('/').map_or(&*operation, |(_provider, rest)| rest)),
        effect,
        targets: name.map(|name| Resource { name: Some(name), ..Resource::default() }).into_iter().collect(),
        caller: record.get("caller").owned().or_else(|| claim.owned()),
        error: failed.then(|| {
            innermost_error(record)
                .unwrap_or_else(|| record.any(&["subStatus.value", "resultSignature"]).str().to_owned())
        }),
        request: record.any(&["properties.serviceRequestId", "correlationId"]).owned(),
        ..Call::default()
    }
}

fn innermost_error(record: &Value<'_>) -> Option<String> {
    let message = record.at("properties.statusMessage");
    let inner = document::parse(message.str(), Syntax::Json).ok();
    let mut error = inner.as_ref().unwrap_or(message).get("error");
    while let Some(detail) = error.get("details").items().first() {
        error = detail;
    }
    error_text(error.get("code").text(), error.get("message").text()).or_else(|| message.owned())
}
