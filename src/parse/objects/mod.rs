//! Kubernetes objects: the fields that matter, and a note for each time inside them.

mod cluster;
mod csr;
pub(crate) mod event;
mod kind;
mod machine;
mod node;
mod pod;

pub(crate) use cluster::{ClusterVersion, Infrastructure};
pub(crate) use csr::{Csr, CsrKind};
use kind::Kind;
pub(crate) use machine::{BareMetalHost, Machine, MachineSet, Phase, Power};
pub(crate) use node::Node;
pub(crate) use pod::Pod;

use super::Note;
use super::document::Value;
use crate::time::Timestamp;
use crate::vocab::Source;

#[derive(Debug)]
pub(crate) enum Body {
    Machine(Box<Machine>),
    MachineSet(MachineSet),
    BareMetalHost(BareMetalHost),
    Node(Box<Node>),
    Csr(Box<Csr>),
    Pod(Pod),
    ClusterVersion(ClusterVersion),
    Infrastructure(Infrastructure),
    /// Known only through its notes.
    ClusterOperator,
}

#[derive(Debug)]
pub(crate) struct Object {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) created: Option<Timestamp>,
    /// Tells the newer of two copies.
    pub(crate) version: u64,
    pub(crate) body: Body,
}

pub(crate) struct Parsed {
    pub(crate) object: Object,
    pub(crate) notes: Vec<Note>,
    /// Fields that could not be read, though the rest could.
    pub(crate) flaws: Vec<String>,
}

/// Collects the notes of one object.
struct Notes<'a> {
    text: &'a str,
    source: Source,
    component: &'a str,
    notes: Vec<Note>,
    flaws: Vec<String>,
}

impl Notes<'_> {
    /// Adds a note at the time in `field`, if there is one.
    fn at(&mut self, field: &Value<'_>, message: &str) -> Option<&mut Note> {
        let Some(time) = field.time() else {
            // Go writes an unset time as year 1.
            let stated = field.text().filter(|text| !text.starts_with("0001-"));
            self.flaws.extend(stated.map(|text| format!("'{}' is not a time", crate::text::clip(text, 40))));
            return None;
        };
        let mut note = Note::new(time, self.source, self.component, message);
        note.line = Some(field.line_in(self.text).unwrap_or(0));
        self.notes.push(note);
        self.notes.last_mut()
    }

    /// Adds `subject: Type=Status (Reason): message`.
    fn condition(&mut self, subject: &str, condition: &Value<'_>) -> Option<&mut Note> {
        let mut message = format!("{subject}: {}={}", condition.get("type").str(), condition.get("status").str());
        message.extend(condition.get("reason").text().map(|reason| format!(" ({reason})")));
        message.extend(condition.get("message").text().map(|text| format!(": {text}")));
        self.at(condition.any(&["lastTransitionTime", "lastProbeTime"]), &message)
    }
}

/// `Ok(None)` for a kind that says nothing about machines. `text` is what `value` was parsed from.
pub(crate) fn parse(value: &Value<'_>, text: &str) -> Result<Option<Parsed>, String> {
    let Some(kind) = Kind::of(value) else { return Ok(None) };
    let (source, component) = match kind {
        Kind::Csr => (Source::Csr, "csr"),
        _ => (Source::Object, &*kind.as_str().to_ascii_lowercase()),
    };
    let metadata = value.get("metadata");
    let name = metadata.get("name").owned().ok_or_else(|| format!("a {kind} has no metadata.name"))?;
    let namespace = metadata.get("namespace").owned().unwrap_or_default();
    let mut notes = Notes { text, source, component, notes: Vec::new(), flaws: Vec::new() };
    let body = match kind {
        Kind::Machine => Body::Machine(Box::new(machine::machine(&name, value, &mut notes))),
        Kind::MachineSet => Body::MachineSet(machine::set(&name, value, &mut notes)),
        Kind::BareMetalHost => Body::BareMetalHost(machine::host(&name, value, &mut notes)),
        Kind::Node => Body::Node(Box::new(node::parse(&name, value, &mut notes))),
        Kind::Csr => Body::Csr(Box::new(csr::parse(&name, value, &mut notes))),
        Kind::Pod => Body::Pod(pod::parse(&name, &namespace, value, &mut notes)),
        Kind::ClusterVersion => Body::ClusterVersion(cluster::version(value, &mut notes)),
        Kind::Infrastructure => Body::Infrastructure(cluster::infrastructure(value)),
        Kind::Event => return Ok(None),
        Kind::ClusterOperator => {
            cluster::conditions(&format!("ClusterOperator {name}"), value, &mut notes);
            Body::ClusterOperator
        }
    };
    let object = Object {
        name,
        namespace,
        created: metadata.get("creationTimestamp").time(),
        version: metadata.get("resourceVersion").str().parse().unwrap_or(0),
        body,
    };
    Ok(Some(Parsed { object, notes: notes.notes, flaws: notes.flaws }))
}

/// The addresses and host names of a Machine or Node.
fn addresses(object: &Value<'_>) -> Vec<String> {
    object.at("status.addresses").items().iter().filter_map(|entry| entry.get("address").owned()).collect()
}
