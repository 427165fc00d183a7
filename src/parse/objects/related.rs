//! Objects of any kind that a machine owns or refers to, such as an AWSMachine, a KubeadmConfig or a NodePool.
//! Nothing is known of their kinds but what all have: references, conditions and a deletion timestamp.

use super::conditions::{self, Judge};
use super::machine_status::{ERROR_FIELDS, last_updated};
use super::object::{Composer, addresses, provider_id};
use crate::model::{FactKind as F, Flavour, Statement};
use crate::parse::document::Value;

/// Fields that hold a kind and a name.
const REFERENCE_FIELDS: [&str; 4] = ["infrastructureRef", "bootstrap.configRef", "nodeClassRef", "controlPlaneRef"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reference {
    pub(crate) kind: String,
    pub(crate) name: String,
}

impl Reference {
    fn of(value: &Value<'_>) -> Option<Self> {
        Some(Self { kind: value.get("kind").owned()?, name: value.get("name").owned()? })
    }

    fn to(kind: &str, name: &Value<'_>) -> Option<Self> {
        Some(Self { kind: kind.to_owned(), name: name.owned()?.rsplit('/').next()?.to_owned() })
    }

    /// For a Machine's reference: the object stands for its instance or its bootstrap data, and is no other's.
    pub(crate) fn is_to_part(&self) -> bool {
        self.kind.ends_with("Machine") || self.kind.ends_with("Config")
    }
}

#[derive(Debug)]
pub(crate) struct Related {
    /// The name of the one Machine whose it is.
    pub(crate) machine: Option<String>,
    pub(crate) provider_id: Option<String>,
    pub(crate) addresses: Vec<String>,
}

fn owners<'v>(object: &'v Value<'_>) -> impl Iterator<Item = Reference> + 'v {
    object.at("metadata.ownerReferences").items().iter().filter_map(Reference::of)
}

/// The Machine among its owners.
pub(super) fn owning_machine(object: &Value<'_>) -> Option<String> {
    owners(object).find(|owner| matches!(&*owner.kind, "Machine" | "NodeClaim")).map(|owner| owner.name)
}

/// The objects that it depends on, nearest first.
pub(super) fn references(object: &Value<'_>) -> Vec<Reference> {
    let specs = [object.get("spec"), object.at("spec.template.spec")];
    let in_fields = specs.into_iter().flat_map(|spec| REFERENCE_FIELDS.map(|field| Reference::of(spec.at(field))));
    let by_name = [
        Reference::to("NodePool", object.at("metadata.annotations").get("hypershift.openshift.io/nodePool")),
        Reference::to("NodePool", object.at("metadata.labels").get("karpenter.sh/nodepool")),
        Reference::to("Cluster", object.at("spec.clusterName")),
    ];
    in_fields.flatten().chain(owners(object)).chain(by_name.into_iter().flatten()).collect()
}

pub(super) fn parse(name: &str, object: &Value<'_>, flavour: Flavour, composer: &mut Composer<'_>) -> Related {
    let kind = object.get("kind").str();
    let (subject, is_instance) = (format!("{kind} {name}"), kind.ends_with("Machine"));
    let machine = owning_machine(object).or_else(|| is_instance.then(|| name.to_owned()));
    let provider_id = provider_id(object).known().cloned();
    let is_deleting = object.at("metadata.deletionTimestamp").text().is_some();

    composer.at(object.at("metadata.creationTimestamp"), &format!("{subject} created"));
    // A Machine's own deletion is the one that is timed.
    composer.deletion(&subject, object, machine.is_none().then(|| Statement::new(F::DeletionStamped)));
    let judge = Judge::new(object, flavour, machine.is_some());
    for condition in conditions::all(object) {
        judge.compose(&subject, condition, composer);
    }
    if let Some(error) = object.get("status").any(ERROR_FIELDS).text()
        && let Some(entry) = composer.at(last_updated(object), &format!("{subject} has an error: {error}"))
    {
        entry.warn_if(true).says(Statement::new(F::BadCondition).detail(error));
    }

    // A fault of the object that stands for an instance is the cloud's refusal, unless the instance was made.
    let refusal = match is_instance {
        true if is_deleting => Some(F::DeleteError),
        true if provider_id.is_none() => Some(F::ProviderFailed),
        _ => None,
    };
    for entry in &mut composer.entries {
        entry.subjects = machine.as_ref().map(|machine| format!("{machine} {name}").into());
        for statement in &mut entry.statements {
            statement.machine = machine.as_deref().map(Into::into);
            if statement.kind == F::BadCondition && statement.condition.is_none() {
                statement.kind = refusal.unwrap_or(F::BadCondition);
            }
        }
    }
    Related { machine, provider_id, addresses: addresses(object).items().to_vec() }
}
