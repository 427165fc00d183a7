//! Machines of the Machine API and Cluster API, their MachineSets, and BareMetalHosts.

use super::kind::group_of;
use super::{Composer, addresses};
use crate::model::{FactKind, Statement};
use crate::parse::document::Value;
use crate::rules::Phrase;
use crate::vocab::vocabulary;

vocabulary! {
    /// The phases of both APIs that change what we conclude.
    pub(crate) enum MachinePhase {
        Provisioning = "Provisioning",
        Provisioned = "Provisioned",
        Running = "Running",
        Failed = "Failed",
        Deleting = "Deleting",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Power {
    On,
    Off,
}

impl Power {
    fn of(instance_state: &str) -> Option<Self> {
        let state = instance_state.to_ascii_lowercase();
        // In capitals it is GCP's word for a stopped instance.
        let is_off = instance_state == "TERMINATED"
            || ["poweredoff", "stopped", "shutoff", "deallocated", "suspended"].iter().any(|word| state.contains(word));
        if is_off { Some(Self::Off) } else { ["poweredon", "running", "active"].contains(&&*state).then_some(Self::On) }
    }
}

#[derive(Debug)]
pub(crate) struct Machine {
    pub(crate) is_cluster_api: bool,
    /// The Machine API side of a pair that Cluster API is in charge of.
    pub(crate) is_mirror: bool,
    pub(crate) role: Option<String>,
    pub(crate) set: Option<String>,
    pub(crate) provider_id: Option<String>,
    /// The provider's own name for the instance.
    pub(crate) instance_id: Option<String>,
    /// With the provider's word for it.
    pub(crate) power: Option<(Power, String)>,
    /// As in `AWSMachineProviderConfig`.
    pub(crate) provider_kind: Option<String>,
    pub(crate) addresses: Vec<String>,
    pub(crate) node: Option<String>,
    pub(crate) phase: Option<MachinePhase>,
    /// Each as `name (owner)`.
    pub(crate) pre_drain_hooks: Vec<String>,
    pub(crate) pre_terminate_hooks: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct MachineSet {
    pub(crate) is_cluster_api: bool,
    pub(crate) replicas: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct BareMetalHost {
    pub(crate) consumer: Option<String>,
    pub(crate) addresses: Vec<String>,
}

fn is_cluster_api(object: &Value<'_>) -> bool {
    group_of(object) == Some("cluster.x-k8s.io")
}

pub(super) fn machine(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> Machine {
    let (metadata, status) = (object.get("metadata"), object.get("status"));
    let label = |key| metadata.get("labels").get(key);
    let subject = format!("Machine {name}");
    let says = |kind| Statement::new(kind).machine(name);
    let phase = MachinePhase::from_word(status.get("phase").str());
    let error = status.any(&["errorMessage", "failureMessage", "deprecated.v1beta1.failureMessage"]).text();

    if let Some(entry) = composer.at(metadata.get("creationTimestamp"), &format!("{subject} created")) {
        entry.says(says(FactKind::MachineCreated));
    }
    if let Some(entry) = composer.at(metadata.get("deletionTimestamp"), &format!("{subject} marked for deletion")) {
        entry.says(says(FactKind::DeletionStamped));
    }
    let failure = format!("{subject} is in phase Failed: {}", error.unwrap_or("no message"));
    if phase == Some(MachinePhase::Failed)
        && let Some(entry) = composer.at(object.any(&["status.lastUpdated", "metadata.creationTimestamp"]), &failure)
    {
        entry.warn_if(true).says(says(FactKind::MachineFailed).detail(error));
    }
    for condition in status.get("conditions").items().iter().chain(status.at("providerStatus.conditions").items()) {
        let holds = condition.get("status").is_true();
        let kind = match (condition.get("type").str(), condition.get("reason").str()) {
            (_, "ErrorCheckingProvider") => Some(FactKind::LookupError),
            (_, "InstanceMissing") => Some(FactKind::InstanceAbsent),
            // Old providers report a failure as a true condition with this reason.
            (_, "MachineCreationFailed") => Some(FactKind::CreateError),
            ("MachineCreation" | "MachineCreated", _) if !holds => Some(FactKind::CreateError),
            ("MachineCreation" | "MachineCreated" | "InfrastructureReady" | "InstanceExists", _) if holds => {
                Some(FactKind::ProviderCreated)
            }
            ("Drained" | "DrainingSucceeded", _) if holds => Some(FactKind::Drained),
            ("DrainingSucceeded" | "Deleting", _) if Phrase::DrainUnfinished.begins(condition.get("message").str()) => {
                Some(FactKind::DrainError)
            }
            _ => None,
        };
        if let (Some(entry), Some(kind)) = (composer.condition(&subject, condition), kind) {
            entry.says(says(kind).detail(condition.get("message").text()));
        }
    }

    let stated = [
        status.any(&["providerStatus.instanceState", "providerStatus.vmState"]),
        metadata.get("annotations").get("machine.openshift.io/instance-state"),
    ];
    let state = stated.into_iter().find(|state| state.text().is_some()).unwrap_or(&Value::Null);
    let (power, line) = (Power::of(state.str()), state.line_in(composer.text));
    let updated = object.any(&["status.lastUpdated", "metadata.creationTimestamp"]);
    let trouble = match power {
        Some(Power::Off) => Some(FactKind::PoweredOff),
        _ => ["Failed", "ERROR"].contains(&state.str()).then_some(FactKind::ProviderFailed),
    };
    let summary = format!("its instance's state was {} when gathered", state.str());
    if let Some(kind) = trouble
        && let Some(entry) = composer.at(updated, &format!("{subject}: {summary}"))
    {
        entry.warn_if(true).says(says(kind).detail(&*summary)).line = line;
    }

    let hooks = |field: &str, annotation: &str| {
        let listed = object
            .at("spec.lifecycleHooks")
            .get(field)
            .items()
            .iter()
            .map(|hook| (hook.get("name").str(), hook.get("owner")));
        let annotated = metadata
            .get("annotations")
            .fields()
            .iter()
            .filter_map(|(key, owner)| Some((key.strip_prefix(annotation)?, owner)));
        listed
            .chain(annotated)
            .map(|(name, owner)| {
                crate::text::one_line(&format!("{name} (owner {})", owner.text().unwrap_or("unknown")))
            })
            .collect()
    };
    let owner = metadata.get("ownerReferences").items().iter().find(|owner| owner.get("kind").str() == "MachineSet");
    let control_plane = !label("cluster.x-k8s.io/control-plane").is_null();
    Machine {
        is_cluster_api: is_cluster_api(object),
        is_mirror: status.get("authoritativeAPI").str() == "ClusterAPI",
        role: label("machine.openshift.io/cluster-api-machine-role")
            .owned()
            .or(control_plane.then(|| "master".to_owned())),
        set: owner
            .and_then(|owner| owner.get("name").owned())
            .or_else(|| label("machine.openshift.io/cluster-api-machineset").owned())
            .or_else(|| label("cluster.x-k8s.io/set-name").owned()),
        provider_id: object.at("spec.providerID").owned(),
        instance_id: status.any(&["providerStatus.instanceId", "providerStatus.vmId"]).owned(),
        power: power.zip(state.owned()),
        provider_kind: object.any(&["spec.providerSpec.value.kind", "spec.infrastructureRef.kind"]).owned(),
        addresses: addresses(object),
        node: status.at("nodeRef.name").owned(),
        phase,
        pre_drain_hooks: hooks("preDrain", "pre-drain.delete.hook.machine.cluster.x-k8s.io/"),
        pre_terminate_hooks: hooks("preTerminate", "pre-terminate.delete.hook.machine.cluster.x-k8s.io/"),
    }
}

pub(super) fn set(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> MachineSet {
    let replicas = object.at("spec.replicas").str().parse().ok();
    let wanted = replicas.map(|n: usize| format!("; it now asks for {}", crate::text::count(n, "replica")));
    composer.at(
        object.at("metadata.creationTimestamp"),
        &format!("MachineSet {name} created{}", wanted.unwrap_or_default()),
    );
    MachineSet { is_cluster_api: is_cluster_api(object), replicas }
}

pub(super) fn host(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> BareMetalHost {
    let status = object.get("status");
    let consumer = object.at("spec.consumerRef.name").owned();
    let says = |kind| Statement::new(kind).machine(consumer.as_deref());
    let subject = match &consumer {
        Some(machine) => format!("BareMetalHost {name} of {machine}"),
        None => format!("BareMetalHost {name}"),
    };
    composer.at(object.at("metadata.creationTimestamp"), &format!("{subject} created"));
    for (operation, times) in status.get("operationHistory").fields() {
        composer.at(times.get("start"), &format!("{subject}: {operation} started"));
        composer.at(times.get("end"), &format!("{subject}: {operation} finished"));
    }
    let (on, state, error) =
        (status.get("poweredOn").is_true(), status.at("provisioning.state").str(), status.get("errorMessage").text());
    let power = if on { "powered on" } else { "powered off" };
    let summary =
        format!("{subject} is {state}, {power}{}", error.map(|error| format!(": {error}")).unwrap_or_default());
    if let Some(entry) = composer.at(object.any(&["status.lastUpdated", "metadata.creationTimestamp"]), &summary) {
        entry.warn_if(error.is_some());
        if consumer.is_some() && !status.get("poweredOn").is_null() {
            entry.says(says(if on { FactKind::PoweredOn } else { FactKind::PoweredOff }));
        }
        if consumer.is_some() && error.is_some() && state != "provisioned" {
            entry.says(says(FactKind::ProviderFailed).detail(error));
        }
    }
    let addresses = status.at("hardware.nics").items().iter().filter_map(|nic| nic.get("ip").owned()).collect();
    BareMetalHost { consumer, addresses }
}
