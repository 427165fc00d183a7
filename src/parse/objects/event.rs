//! Kubernetes Events, in the core form and the `events.k8s.io` form.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::kind::Kind;
use crate::model::is_lifecycle_namespace;
use crate::parse::Composed;
use crate::parse::document::Value;
use crate::vocab::Source;

/// An item of a YAML list that has none of these is not about the lifecycle.
pub(crate) const NEEDLES: &[&str] =
    &["kind: Node", "kind: Machine", "Machine\n", "Machine\r", "kind: CertificateS", "kind: BareMetalHost"];

pub(crate) struct Event {
    pub(crate) entry: Composed,
    pub(crate) concerns_lifecycle: bool,
    /// The same for two copies of one Event.
    pub(crate) fingerprint: u64,
}

pub(crate) fn is_event(value: &Value<'_>) -> bool {
    Kind::of(value) == Some(Kind::Event) || !value.get("involvedObject").is_null() || !value.get("regarding").is_null()
}

pub(crate) fn parse(event: &Value<'_>) -> Result<Event, String> {
    let first_of = |paths: &[&str]| paths.iter().find_map(|path| event.at(path).time());
    let last = first_of(&["series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp"]);
    let time = first_of(&["firstTimestamp", "eventTime", "deprecatedFirstTimestamp"])
        .or(last)
        .or_else(|| first_of(&["metadata.creationTimestamp"]))
        .ok_or("an Event has no time")?;
    let about = Some(event.get("involvedObject")).filter(|about| !about.is_null()).unwrap_or(event.get("regarding"));
    let (kind, name, reason) = (about.get("kind").str(), about.get("name").str(), event.get("reason").str());
    let text = event.any(&["message", "note"]).str().trim_end();

    let mut message = String::with_capacity(reason.len() + name.len() + text.len() + 64);
    message.push_str(reason);
    if !name.is_empty() {
        message.extend([" ", &kind.to_ascii_lowercase(), if kind.is_empty() { "" } else { "/" }, name]);
    }
    message.extend([": ", text]);
    let count: u64 = event.any(&["series.count", "count", "deprecatedCount"]).str().parse().unwrap_or(1);
    if let (2.., Some(last)) = (count, last) {
        message.push_str(&format!(" ({count} times, until {})", last.date_and_clock()));
    }
    let reporter =
        event.any(&["source.component", "reportingComponent", "reportingController", "deprecatedSource.component"]);
    let mut entry = Composed::new(time, Source::Event, reporter.text().unwrap_or("event"), &message);
    entry.warn_if(event.get("type").str() == "Warning");

    let (namespace, own_name) = (event.at("metadata.namespace").str(), event.at("metadata.name").text());
    let machine_kind = (kind.starts_with("Machine") && !kind.starts_with("MachineConfig"))
        || kind.ends_with("Machine") && kind != "VirtualMachine";
    Ok(Event {
        entry,
        concerns_lifecycle: machine_kind
            || matches!(Kind::of(about), Some(Kind::Node | Kind::Csr | Kind::BareMetalHost))
            || is_lifecycle_namespace(namespace),
        fingerprint: FxBuildHasher.hash_one((namespace, own_name, name, reason, text, time)),
    })
}
