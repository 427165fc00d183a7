//! Kubernetes objects: the fields that matter, and an entry for each time inside them.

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
pub(crate) use machine::{BareMetalHost, Machine, MachinePhase, MachineSet, Power};
pub(crate) use node::Node;
pub(crate) use pod::Pod;

use super::Composed;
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
    /// Known only through its entries.
    ClusterOperator,
}

impl Body {
    /// The Machine API and Cluster API can each have an object of one kind and name.
    pub(crate) fn is_cluster_api(&self) -> bool {
        match self {
            Self::Machine(machine) => machine.is_cluster_api,
            Self::MachineSet(set) => set.is_cluster_api,
            _ => false,
        }
    }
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

pub(crate) struct ParsedObject {
    pub(crate) object: Object,
    pub(crate) entries: Vec<Composed>,
    /// Fields that could not be read, though the rest could.
    pub(crate) flaws: Vec<String>,
}

/// Collects the entries of one object.
struct Composer<'a> {
    text: &'a str,
    source: Source,
    component: &'a str,
    entries: Vec<Composed>,
    flaws: Vec<String>,
}

impl Composer<'_> {
    /// Adds an entry at the time in `field`, if there is one.
    fn at(&mut self, field: &Value<'_>, message: &str) -> Option<&mut Composed> {
        let Some(time) = field.time() else {
            // Go writes an unset time as year 1.
            let stated = field.text().filter(|text| !text.starts_with("0001-"));
            self.flaws.extend(stated.map(|text| format!("'{}' is not a time", crate::text::clip(text, 40))));
            return None;
        };
        let mut entry = Composed::new(time, self.source, self.component, message);
        entry.line = Some(field.line_in(self.text).unwrap_or(0));
        self.entries.push(entry);
        self.entries.last_mut()
    }

    /// Adds `subject: Type=Status (Reason): message`.
    fn condition(&mut self, subject: &str, condition: &Value<'_>) -> Option<&mut Composed> {
        let mut message = format!("{subject}: {}={}", condition.get("type").str(), condition.get("status").str());
        message.extend(condition.get("reason").text().map(|reason| format!(" ({reason})")));
        message.extend(condition.get("message").text().map(|text| format!(": {text}")));
        self.at(condition.any(&["lastTransitionTime", "lastProbeTime"]), &message)
    }
}

/// `Ok(None)` for a kind that says nothing about machines. `text` is what `value` was parsed from.
pub(crate) fn parse(value: &Value<'_>, text: &str) -> Result<Option<ParsedObject>, String> {
    let Some(kind) = Kind::of(value) else { return Ok(None) };
    let (source, component) = match kind {
        Kind::Csr => (Source::Csr, "csr"),
        _ => (Source::Object, &*kind.as_str().to_ascii_lowercase()),
    };
    let metadata = value.get("metadata");
    let name = metadata.get("name").owned().ok_or_else(|| format!("a {kind} has no metadata.name"))?;
    let namespace = metadata.get("namespace").owned().unwrap_or_default();
    let mut composer = Composer { text, source, component, entries: Vec::new(), flaws: Vec::new() };
    let body = match kind {
        Kind::Machine => Body::Machine(Box::new(machine::machine(&name, value, &mut composer))),
        Kind::MachineSet => Body::MachineSet(machine::set(&name, value, &mut composer)),
        Kind::BareMetalHost => Body::BareMetalHost(machine::host(&name, value, &mut composer)),
        Kind::Node => Body::Node(Box::new(node::parse(&name, value, &mut composer))),
        Kind::Csr => Body::Csr(Box::new(csr::parse(&name, value, &mut composer))),
        Kind::Pod => Body::Pod(pod::parse(&name, &namespace, value, &mut composer)),
        Kind::ClusterVersion => Body::ClusterVersion(cluster::version(value, &mut composer)),
        Kind::Infrastructure => Body::Infrastructure(cluster::infrastructure(value)),
        Kind::Event => return Ok(None),
        Kind::ClusterOperator => {
            cluster::conditions(&format!("ClusterOperator {name}"), value, &mut composer);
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
    Ok(Some(ParsedObject { object, entries: composer.entries, flaws: composer.flaws }))
}

/// The addresses and host names of a Machine or Node.
fn addresses(object: &Value<'_>) -> Vec<String> {
    object.at("status.addresses").items().iter().filter_map(|entry| entry.get("address").owned()).collect()
}
