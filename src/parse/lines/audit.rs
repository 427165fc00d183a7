//! Kubernetes API audit logs: one JSON event a line.

use std::borrow::Cow;

use serde::Deserialize;

use crate::text::after;
use crate::time::Timestamp;
use crate::time::grammar::date_time;

/// The resources whose changes belong to the lifecycle, as they appear in a line.
pub(crate) const NEEDLES: &[&str] = &["\"machines\"", "\"machinesets\"", "\"nodes\"", "\"certificatesigningrequests\""];

pub(super) fn time(line: &[u8]) -> Option<Timestamp> {
    let rest = after(line, "\"requestReceivedTimestamp\":").or_else(|| after(line, "\"stageTimestamp\":"))?;
    date_time(rest.trim_ascii_start().strip_prefix(b"\"")?).ok().map(|(_, time)| time)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Call<'a> {
    #[serde(borrow)]
    verb: Cow<'a, str>,
    stage: Cow<'a, str>,
    #[serde(rename = "requestURI")]
    request_uri: Cow<'a, str>,
    user: User,
    object_ref: Target,
    response_status: Response,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    resource: String,
    name: String,
    subresource: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    code: Option<u16>,
}

impl<'a> Call<'a> {
    pub(crate) fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    /// Reads, status updates and a Node's own heartbeats are not decisions.
    pub(crate) fn concerns_lifecycle(&self) -> bool {
        let Target { resource, subresource, .. } = &self.object_ref;
        let heartbeat = resource == "nodes" && self.verb == "patch" && self.user.username.starts_with("system:");
        NEEDLES.iter().any(|needle| needle.trim_matches('"') == resource)
            && matches!(&*self.verb, "create" | "update" | "patch" | "delete" | "deletecollection")
            && subresource != "status"
            && self.stage != "RequestReceived"
            && !heartbeat
    }

    pub(crate) fn summary(&self) -> String {
        let Target { resource, name, subresource } = &self.object_ref;
        let path: Vec<&str> =
            [resource, name, subresource].into_iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
        let target = if path.is_empty() { self.request_uri.to_string() } else { path.join("/") };
        let code = self.response_status.code.map(|code| format!(" ({code})")).unwrap_or_default();
        format!("{} {target} by {}{code}", self.verb, self.user.username)
    }
}
