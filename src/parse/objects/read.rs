//! Reading one object: its metadata here, and the rest in the file for its kind.

use super::composer::Composer;
use super::object::{Body, Object, ParsedObject};
use super::{cluster, csr, machine, node, pod, rollout};
use crate::model::Kind;
use crate::parse::document::Value;
use crate::vocab::Source;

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
            cluster::operator(&name, value, &mut composer);
            Body::ClusterOperator
        }
        Kind::Pool => Body::Pool(Box::new(rollout::pool(&name, value, &mut composer))),
        Kind::ConfigNode => {
            rollout::config_node(&name, value, &mut composer);
            Body::ConfigNode
        }
    };
    let object = Object {
        name,
        namespace,
        created: metadata.get("creationTimestamp").time(),
        version: metadata.get("resourceVersion").str().parse().unwrap_or(0),
        body,
    };
    Ok(Some(ParsedObject {
        object,
        entries: composer.entries,
        updated: value.at("status.lastUpdated").time(),
        flaws: composer.flaws,
    }))
}
