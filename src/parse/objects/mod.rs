//! Kubernetes objects: the fields that matter, and an entry for each time inside them.

pub(crate) mod assisted;
mod cluster;
mod conditions;
mod csr;
pub(crate) mod event;
mod machine;
mod machine_status;
pub(crate) mod masking;
mod node;
mod object;
pub(crate) mod pod;
mod related;
pub(crate) mod resource;
mod rollout;
pub(crate) mod watched;

use std::borrow::Cow;

pub(crate) use cluster::{ClusterOperator, ClusterVersion, Infrastructure, VipRole};
pub(crate) use csr::{Csr, CsrKind};
pub(crate) use machine::{BareMetalHost, Machine, MachinePhase, MachineSet, Power};
pub(crate) use node::Node;
use object::Composer;
pub(crate) use object::{Body, IS_ROW, Object, ParsedObject};
pub(crate) use pod::{Pod, PodFailure};
pub(crate) use related::Related;
pub(crate) use rollout::{NodeConfig, Pool, pool_of_config};

use crate::model::{Flavour, Kind, Marks};
use crate::parse::document::Value;
use crate::vocab::Source;

/// `Ok(None)` for a kind that says nothing about machines. `text` is what `value` was parsed from.
pub(crate) fn parse(value: &Value<'_>, text: &str) -> Result<Option<ParsedObject>, String> {
    let Some(kind) = Kind::of(value) else { return Ok(None) };
    let written = value.get("kind").owned().unwrap_or_default();
    let (source, component) = match kind {
        Kind::Csr => (Source::Csr, "csr"),
        _ => (Source::Object, &*written.to_ascii_lowercase()),
    };
    let metadata = value.get("metadata");
    let name = metadata.get("name").owned().ok_or_else(|| format!("a {written} has no metadata.name"))?;
    let namespace = metadata.get("namespace").owned().unwrap_or_default();
    let mut marks = marks_of(value, kind);
    let flavour = flavour_of(value, kind, marks);
    if flavour != Flavour::COMMON {
        marks.add(flavour);
    }
    let mut composer = Composer { text, source, component, entries: Vec::new(), flaws: Vec::new() };
    let body = match kind {
        Kind::Machine | Kind::NodeClaim => {
            Body::Machine(Box::new(machine::machine(&name, value, flavour, &mut composer)))
        }
        Kind::Related => Body::Related(related::parse(&name, value, flavour, &mut composer)),
        Kind::Agent => {
            assisted::agent(&name, value, &mut composer);
            Body::Agent
        }
        Kind::MachineSet => Body::MachineSet(machine::set(&name, value, &mut composer)),
        Kind::BareMetalHost => Body::BareMetalHost(machine::host(&name, value, &mut composer)),
        Kind::Node => Body::Node(Box::new(node::parse(&name, value, &mut composer))),
        Kind::Csr => Body::Csr(Box::new(csr::parse(&name, value, &mut composer))),
        Kind::Pod => Body::Pod(pod::parse(&name, &namespace, value, &mut composer)),
        Kind::ClusterVersion => Body::ClusterVersion(cluster::version(value, &mut composer)),
        Kind::Infrastructure => Body::Infrastructure(cluster::infrastructure(value)),
        Kind::Event => return Ok(None),
        Kind::ClusterOperator => Body::ClusterOperator(cluster::operator(&name, value, &mut composer)),
        Kind::Pool => Body::Pool(Box::new(rollout::pool(&name, value, &mut composer))),
        Kind::ConfigNode => {
            rollout::config_node(&name, value, &mut composer);
            Body::ConfigNode
        }
    };
    let heartbeats = value.at("status.conditions").items().iter().map(|condition| condition.get("lastHeartbeatTime"));
    let has_references = matches!(body, Body::Machine(_) | Body::MachineSet(_) | Body::Related(_));
    let object = Object {
        kind: written,
        group: crate::text::one_line(group_of(value).unwrap_or_default()),
        name,
        namespace,
        flavour,
        marks,
        refers_to: if has_references { related::references(value) } else { Vec::new() },
        is_from_table: false,
        is_deleted: false,
        created: metadata.get("creationTimestamp").time(),
        version: metadata.get("resourceVersion").str().parse().unwrap_or(0),
        body,
    };
    Ok(Some(ParsedObject {
        object,
        entries: composer.entries,
        updated: heartbeats.chain([value.at("status.lastUpdated")]).filter_map(Value::time).max(),
        flaws: composer.flaws,
        watched: None,
    }))
}

/// The core group has no name: its `apiVersion` is just `v1`.
const CORE: &str = "";

impl Kind {
    /// The kind of an object, or of a reference to one. People trim `apiVersion`
    /// from what they paste, so without it the kind has to do.
    pub(crate) fn of(object: &Value<'_>) -> Option<Self> {
        let written = object.get("kind").text()?;
        let group = group_of(object);
        let is_its_group = |kind: &Self| match group {
            Some(group) => Flavour::of_group(group, *kind).is_some(),
            None => *kind != Self::Related,
        };
        let is_related = || {
            group.and_then(Flavour::of_related_group).is_some()
                || (written != "ConfigMap" && written != "Secret" && related::owning_machine(object).is_some())
        };
        Self::from_word(written).filter(is_its_group).or_else(|| is_related().then_some(Self::Related))
    }
}

fn flavour_of(object: &Value<'_>, kind: Kind, marks: Marks) -> Flavour {
    let flavour = match group_of(object) {
        Some(group) => Flavour::of_group(group, kind).or_else(|| Flavour::of_related_group(group)),
        None => marks.flavours().find(|flavour| flavour.has(kind)).or_else(|| Flavour::of_kind(kind)),
    };
    flavour.unwrap_or(Flavour::COMMON)
}

fn marks_of(object: &Value<'_>, kind: Kind) -> Marks {
    let (mut marks, metadata) = (Marks::default(), object.get("metadata"));
    marks.note(metadata.get("namespace").str(), "");
    if matches!(kind, Kind::Machine | Kind::Node) {
        for (key, value) in metadata.get("labels").fields().iter().chain(metadata.get("annotations").fields()) {
            marks.note(key, value.str());
        }
        for (_, value) in object.at("status.nodeInfo").fields() {
            marks.note(value.str(), "");
        }
    }
    marks
}

/// `None` if the object states no `apiVersion`.
pub(crate) fn group_of<'a>(object: &'a Value<'_>) -> Option<&'a str> {
    let version = object.get("apiVersion").text()?;
    Some(version.split_once('/').map_or(CORE, |(group, _version)| group))
}

pub(crate) fn restore(object: Value<'_>, kind: Kind) -> Value<'_> {
    let mut fields = match kind {
        Kind::Csr if object.get("metadata").is_null() => csr(&object),
        _ => object.fields().to_vec(),
    };
    if kind == Kind::Event && object.get("metadata").is_null() {
        fields.push(field("metadata", Value::Map(vec![field("namespace", object.get("namespace").clone())])));
    }
    if object.get("kind").is_null() {
        fields.push(field("kind", Value::Text(Cow::Borrowed(kind.as_str()))));
    }
    Value::Map(fields)
}

fn field<'a>(key: &'static str, value: Value<'a>) -> (Cow<'a, str>, Value<'a>) {
    (Cow::Borrowed(key), value)
}

/// It has Go's field names, and its request is masked.
fn csr<'a>(object: &Value<'a>) -> Vec<(Cow<'a, str>, Value<'a>)> {
    let copy = |key, path| field(key, object.at(path).clone());
    vec![
        copy("metadata", "ObjectMeta"),
        field("spec", Value::Map(vec![copy("username", "Spec.Username"), copy("usages", "Spec.Usages")])),
        field("status", Value::Map(vec![copy("conditions", "Status.Conditions")])),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::document::{self, Syntax};

    #[test]
    fn a_namesake_in_another_group_is_not_that_kind() {
        for (text, expected) in [
            ("apiVersion: v1\nkind: Node", Some(Kind::Node)),
            ("kind: Node", Some(Kind::Node)),
            ("apiVersion: config.openshift.io/v1\nkind: Node", None),
            ("apiVersion: longhorn.io/v1beta2\nkind: Node", None),
            ("apiVersion: cluster.x-k8s.io/v1beta2\nkind: Machine", Some(Kind::Machine)),
            ("apiVersion: machine.sapcloud.io/v1alpha1\nkind: Machine", None),
            ("apiVersion: events.k8s.io/v1\nkind: Event", Some(Kind::Event)),
            ("apiVersion: audit.k8s.io/v1\nkind: Event", None),
        ] {
            assert_eq!(Kind::of(&document::parse(text, Syntax::Yaml).unwrap()), expected, "{text}");
        }
    }
}
