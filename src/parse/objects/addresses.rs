//! The list of addresses that Machines and Nodes both have.

use crate::parse::document::Value;

/// The addresses and host names of a Machine or Node.
pub(super) fn addresses(object: &Value<'_>) -> Vec<String> {
    object.at("status.addresses").items().iter().filter_map(|entry| entry.get("address").owned()).collect()
}

/// An Insights archive overwrites it with `x`s, the same for every machine.
pub(super) fn provider_id(object: &Value<'_>) -> Option<String> {
    object.at("spec.providerID").owned().filter(|id| !id.bytes().all(|byte| byte == b'x'))
}
