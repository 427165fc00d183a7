//! Kubernetes Events, in the core form and the `events.k8s.io` form.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::model::{Flavour, Glob, Kind, is_lifecycle_namespace};
use crate::parse::Composed;
use crate::parse::document::Value;
use crate::rules::Phrase;
use crate::text::one_line;
use crate::time::{Span, Timestamp};
use crate::vocab::Source;

/// The reasons with which the API servers and etcd report their changes.
const CONTROL_PLANE_REASONS: [&str; 7] = [
    "KubeAPIReadyz",
    "TerminationStart",
    "TerminationStoppedServing",
    "ShutdownInitiated",
    "HTTPServerStoppedListening",
    "NodeTargetRevisionChanged",
    "UnhealthyEtcdMember",
];
/// An operator's condition has turned. YAML may fold the line inside one of these, but not inside both.
const TURN_NEEDLES: [&str; 5] = ["from False", "from True", "from Unknown", "to False", "to True"];
/// These have the same text each time, so one Event stands for several spells or updates.
const RECURRING_REASONS: &[&str] = &["NodeNotReady", "NodeReady", "Cordon", "Drain"];
const OPERATOR_TURNS: [Phrase; 4] =
    [Phrase::BecameDegraded, Phrase::NoLongerDegraded, Phrase::BecameUnavailable, Phrase::BecameAvailable];
const SAME_OCCASION: Span = Span::minutes(1);

pub(crate) struct Event {
    pub(crate) entry: Composed,
    /// When it last happened, if that was another step in a Node's life.
    pub(crate) recurred: Option<Timestamp>,
    pub(crate) concerns_lifecycle: bool,
    /// Its own words, if it does not say what it is about, as in an Insights archive.
    pub(crate) bare_text: Option<Box<str>>,
    /// The id of the host that it is about, where it states that apart from its text.
    pub(crate) instance: Option<String>,
    /// The same for its copy in an Insights archive.
    pub(crate) gist: u64,
    /// The same for its row in a table, which gives only a rough time.
    pub(crate) row_print: u64,
    /// The same for two copies of one Event.
    pub(crate) fingerprint: u64,
    pub(crate) last_seen: Option<Timestamp>,
}

/// An item of a YAML list that has none of these is not about the lifecycle.
pub(crate) fn needles() -> BTreeSet<String> {
    let mut needles: BTreeSet<String> = CONTROL_PLANE_REASONS.into_iter().chain(TURN_NEEDLES).map(Into::into).collect();
    for kind in Flavour::all().flat_map(|flavour| &flavour.events().kinds) {
        match kind.written.strip_prefix('*') {
            Some(end) => needles.extend([format!("{end}\n"), format!("{end}\r")]),
            None => needles.extend([format!("kind: {}", kind.written.trim_end_matches('*'))]),
        }
    }
    needles
}

pub(crate) fn is_event(value: &Value<'_>) -> bool {
    Kind::of(value) == Some(Kind::Event) || !value.get("involvedObject").is_null() || !value.get("regarding").is_null()
}

/// What a timeline needs of an Event, which is much cheaper to work out than what it means.
pub(crate) struct EventRow {
    pub(crate) entry: Composed,
    /// The same for two copies of one Event.
    pub(crate) fingerprint: u64,
}

struct Fields<'a> {
    about: &'a Value<'a>,
    reason: &'a str,
    text: &'a str,
    namespace: &'a str,
    last: Option<Timestamp>,
}

impl<'a> Fields<'a> {
    fn of(event: &'a Value<'a>) -> Self {
        Self {
            about: about(event),
            reason: event.get("reason").str(),
            text: event.any(&["message", "note"]).str().trim_end(),
            namespace: event.at("metadata.namespace").str(),
            last: first_time(event, &["series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp"]),
        }
    }
}

/// Its reference to the object that it is about.
pub(crate) fn about<'v, 'a>(event: &'v Value<'a>) -> &'v Value<'a> {
    Some(event.get("involvedObject")).filter(|about| !about.is_null()).unwrap_or(event.get("regarding"))
}

fn first_time(event: &Value<'_>, paths: &[&str]) -> Option<Timestamp> {
    paths.iter().find_map(|path| event.at(path).time())
}

pub(crate) fn row(event: &Value<'_>) -> Result<EventRow, String> {
    let Fields { about, reason, text, namespace, last } = Fields::of(event);
    let time = first_time(event, &["firstTimestamp", "eventTime", "deprecatedFirstTimestamp"])
        .or(last)
        .or_else(|| event.at("metadata.creationTimestamp").time())
        .ok_or("an Event has no time")?;
    let (kind, name) = (about.get("kind").str(), about.get("name").str());

    let mut message = String::with_capacity(reason.len() + name.len() + text.len() + 64);
    message.push_str(reason);
    if !name.is_empty() {
        message.extend([" ", &kind.to_ascii_lowercase(), if kind.is_empty() { "" } else { "/" }, name]);
    }
    message.extend([": ", text]);
    let count: u64 = event.any(&["series.count", "count", "deprecatedCount"]).str().parse().unwrap_or(1);
    if let (2.., Some(last)) = (count, last) {
        let until =
            if last.is_nominal() { String::new() } else { format!(", until {}", last.utc_seconds().replace('T', " ")) };
        message.push_str(&format!(" ({count} times{until})"));
    }
    let reporter =
        event.any(&["source.component", "reportingComponent", "reportingController", "deprecatedSource.component"]);
    let mut entry = Composed::new(time, Source::Event, reporter.text().unwrap_or("event"), &message);
    entry.warn_if(event.get("type").str() == "Warning");
    let own_name = event.at("metadata.name").text();
    Ok(EventRow { entry, fingerprint: FxBuildHasher.hash_one((namespace, own_name, name, reason, text, time)) })
}

pub(crate) fn parse(event: &Value<'_>) -> Result<Event, String> {
    let EventRow { mut entry, fingerprint } = row(event)?;
    let Fields { about, reason, text, namespace, last } = Fields::of(event);
    entry.namespace = (!namespace.is_empty()).then(|| one_line(namespace).into());
    let (kind, name, time) = (about.get("kind").str(), about.get("name").str(), entry.time);
    let tables = || Flavour::all().map(Flavour::events);
    // Another API group may have a kind of the same name.
    let is_unrelated = tables().any(|events| events.unrelated_kinds.iter().any(|unrelated| unrelated == kind))
        || (Kind::from_word(kind) == Some(Kind::Node) && Kind::of(about).is_none());
    // A table writes the kind in lower case.
    let is_its_kind = |glob: &Glob| glob.matches(kind) || glob.written.eq_ignore_ascii_case(kind);
    let machine_kind = !is_unrelated && tables().flat_map(|events| &events.kinds).any(is_its_kind);
    let is_of_control_plane = CONTROL_PLANE_REASONS.contains(&reason)
        && tables().flat_map(|events| &events.control_plane_namespaces).any(|own| own == namespace);
    let may_recur = Kind::of(about) == Some(Kind::Node) && RECURRING_REASONS.contains(&reason);
    Ok(Event {
        entry,
        recurred: last.filter(|last| may_recur && last.since(time) > SAME_OCCASION),
        concerns_lifecycle: machine_kind
            || is_of_control_plane
            || (reason == "OperatorStatusChanged" && OPERATOR_TURNS.iter().any(|turn| turn.is_in(text)))
            || is_lifecycle_namespace(namespace),
        bare_text: name.is_empty().then(|| crate::text::clean(text).into()),
        instance: None,
        gist: FxBuildHasher.hash_one((namespace, reason, text)),
        row_print: FxBuildHasher.hash_one((name, reason, one_line(text))),
        fingerprint,
        last_seen: last,
    })
}
