//! CloudTrail records and EventBridge's instance state changes.

use super::call::{Call, Effect, Resource, error_text};
use crate::parse::document::Value;
use crate::rules::Phrase;

pub(super) const EVICTION: &str = "BidEvictedEvent";

pub(super) fn effect_of(action: &str, service: &str) -> Effect {
    match action {
        "RunInstances" | "CreateFleet" => Effect::Launch,
        "StartInstances" => Effect::Alive,
        "StopInstances" => Effect::Stop,
        "TerminateInstances" | EVICTION => Effect::Terminate,
        _ if service.starts_with("kms.") => Effect::UseKey,
        _ => Effect::Other,
    }
}

pub(super) fn is_machine_api(agent: &str) -> bool {
    Phrase::MachineApiAgent.is_in(agent)
}

/// The caller, marked where its user agent shows the installer's teardown.
pub(super) fn caller(name: Option<&str>, agent: &str) -> Option<String> {
    name.map(
        |name| if Phrase::InstallerAgent.is_in(agent) { format!("{name} (the installer)") } else { name.to_owned() },
    )
}

fn name_tag(tags: &Value<'_>) -> Option<String> {
    tags.items().iter().find(|tag| tag.get("key").str() == "Name")?.get("value").owned()
}

pub(super) fn api_call(record: &Value<'_>) -> Call {
    let (request, action) = (record.get("requestParameters"), record.get("eventName").str());
    let tag_sets = request.at("tagSpecificationSet.items").items();
    let requested_name = tag_sets
        .iter()
        .filter(|set| set.get("resourceType").str() == "instance")
        .find_map(|set| name_tag(set.get("tags")));

    let answered = record.at("responseElements.instancesSet.items").items().iter().map(|item| Resource {
        instance: item.get("instanceId").owned(),
        name: name_tag(item.at("tagSet.items")).or_else(|| requested_name.clone()),
        address: item.get("privateIpAddress").owned(),
        was_dying: matches!(item.at("previousState.name").str(), "shutting-down" | "terminated"),
    });
    let mut targets: Vec<Resource> = answered.filter(|target| target.instance.is_some()).collect();
    let fleet = record.at("responseElements.CreateFleetResponse");
    let in_fleet =
        one_or_more(fleet.at("fleetInstanceSet.item")).iter().flat_map(|set| one_or_more(set.at("instanceIds.item")));
    targets.extend(in_fleet.filter_map(|id| target_named(id.str())));
    // A fleet reports each type and zone that it tried in vain, even when another worked.
    let failure = one_or_more(fleet.at("errorSet.item")).first().filter(|_| targets.is_empty()).unwrap_or(record);
    if targets.is_empty() {
        targets = asked_about(record).filter_map(target_named).collect();
    }
    if targets.is_empty() && requested_name.is_some() {
        targets.push(Resource { name: requested_name, ..Resource::default() });
    }

    let identity = record.get("userIdentity");
    let by_arn = identity
        .get("arn")
        .text()
        .and_then(|arn| arn.rsplit(':').next())
        .map(|name| name.strip_prefix("assumed-role/").unwrap_or(name));
    let name = identity.get("userName").text().or(by_arn).or(identity.any(&["invokedBy", "principalId"]).text());
    let agent = record.get("userAgent").str();
    Call {
        component: "cloudtrail",
        id: record.any(&["sharedEventID", "eventID"]).owned(),
        action: action.to_owned(),
        effect: if record.get("errorCode").str().ends_with("DryRunOperation") {
            Effect::Other
        } else {
            effect_of(action, record.get("eventSource").str())
        },
        targets,
        caller: caller(name, agent),
        by_machine_api: is_machine_api(agent),
        is_eviction: action == EVICTION,
        error: error_text(failure.get("errorCode").text(), failure.get("errorMessage").text()),
        request: record.any(&["requestID", "responseElements.requestId"]).owned(),
    }
}

/// A record that was converted from XML has a list only where there are several.
fn one_or_more<'v, 'a>(value: &'v Value<'a>) -> &'v [Value<'a>] {
    match value {
        Value::List(_) | Value::Null => value.items(),
        _ => std::slice::from_ref(value),
    }
}

/// The instances, names and addresses that a request mentions, wherever its action puts them.
fn asked_about<'a>(record: &'a Value<'_>) -> impl Iterator<Item = &'a str> {
    let request = record.get("requestParameters");
    let each = |path, key| request.at(path).items().iter().map(move |item| item.get(key));
    let filters = request
        .at("filterSet.items")
        .items()
        .iter()
        .filter(|filter| matches!(filter.get("name").str(), "tag:Name" | "instance-id"));
    each("instancesSet.items", "instanceId")
        .chain(each("resourcesSet.items", "resourceId").filter(|id| id.str().starts_with("i-")))
        .chain(each("targets", "id"))
        .chain(each("instances", "instanceId"))
        .chain(filters.flat_map(|filter| filter.at("valueSet.items").items()).map(|item| item.get("value")))
        .chain(record.at("serviceEventDetails.instanceIdSet").items())
        .chain([request.get("instanceId")])
        .filter_map(Value::text)
}

pub(super) fn target_named(word: &str) -> Option<Resource> {
    let owned = Some(crate::text::one_line(word)).filter(|word| !word.is_empty());
    owned.is_some().then(|| match word {
        _ if word.starts_with("i-") => Resource { instance: owned, ..Resource::default() },
        _ if word.parse::<std::net::IpAddr>().is_ok() => Resource { address: owned, ..Resource::default() },
        _ => Resource { name: owned, ..Resource::default() },
    })
}

pub(super) fn state_change(event: &Value<'_>) -> Call {
    let state = event.at("detail.state").text();
    Call {
        component: "eventbridge",
        id: event.get("id").owned(),
        action: state.map_or_else(|| event.get("detail-type").str().to_owned(), |state| format!("State is {state}:")),
        effect: match state {
            Some("pending") => Effect::Launch,
            Some("running") => Effect::Alive,
            Some("stopped") => Effect::Stop,
            Some("shutting-down") => Effect::BeginDelete,
            Some("terminated") => Effect::Terminate,
            _ => Effect::Other,
        },
        targets: target_named(event.at("detail.instance-id").str()).into_iter().collect(),
        ..Call::default()
    }
}
