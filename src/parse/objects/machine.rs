//! Machines of the Machine API and Cluster API, Karpenter's NodeClaims, MachineSets, and BareMetalHosts.

use super::machine_status::{self, last_updated};
use super::object::{Composer, addresses, provider_id, shown};
use crate::model::{FactKind, Flavour, Shown, Statement};
use crate::parse::document::Value;
use crate::text::{count, one_line};
use crate::vocab::vocabulary;

/// What providers call an instance's state, in lower case. Those for off may be part of a longer name.
const OFF_WORDS: &[&str] = &["poweredoff", "stopped", "shutoff", "deallocated", "suspended"];
const ON_STATES: &[&str] = &["poweredon", "running", "active"];
/// As Azure and OpenStack write them.
const FAILED_STATES: &[&str] = &["Failed", "ERROR"];

const SET_KINDS: &[&str] = &["MachineSet", "MachinePool", "NodePool"];

/// Cluster API states a hook as an annotation, whose key is one of these and then the hook's name.
const PRE_DRAIN_PREFIX: &str = "pre-drain.delete.hook.machine.cluster.x-k8s.io/";
const PRE_TERMINATE_PREFIX: &str = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/";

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
        if instance_state == "TERMINATED" || OFF_WORDS.iter().any(|word| state.contains(word)) {
            Some(Self::Off)
        } else if ON_STATES.contains(&state.as_str()) {
            Some(Self::On)
        } else {
            None
        }
    }
}

#[derive(Debug)]
pub(crate) struct Machine {
    /// The Machine API side of a pair that Cluster API is in charge of.
    pub(crate) is_mirror: bool,
    /// A management cluster holds the Machines of many.
    pub(crate) cluster: Option<String>,
    pub(crate) role: Option<String>,
    pub(crate) set: Option<String>,
    pub(crate) provider_id: Shown<String>,
    /// The provider's own name for the instance.
    pub(crate) instance_id: Option<String>,
    /// With the provider's word for it.
    pub(crate) power: Option<(Power, String)>,
    /// As in `AWSMachineProviderConfig`.
    pub(crate) provider_kind: Option<String>,
    pub(crate) addresses: Shown<Vec<String>>,
    pub(crate) node: Shown<String>,
    /// What its own conditions say of that Node.
    pub(crate) is_node_ready: Option<bool>,
    pub(crate) phase: Option<MachinePhase>,
    /// Each as `name (owner)`.
    pub(crate) pre_drain_hooks: Shown<Vec<String>>,
    pub(crate) pre_terminate_hooks: Shown<Vec<String>>,
}

#[derive(Debug)]
pub(crate) struct MachineSet {
    pub(crate) replicas: Option<usize>,
    /// By its own status: how many Machines it has, and how many of those are ready.
    pub(crate) current: usize,
    pub(crate) ready: usize,
}

#[derive(Debug)]
pub(crate) struct BareMetalHost {
    /// The Machine that it is the host of.
    pub(crate) consumer: Option<String>,
    pub(crate) host_name: Option<String>,
    pub(crate) addresses: Vec<String>,
}

fn label<'v, 'a>(object: &'v Value<'a>, key: &str) -> &'v Value<'a> {
    object.at("metadata.labels").get(key)
}

pub(super) fn machine(name: &str, object: &Value<'_>, flavour: Flavour, composer: &mut Composer<'_>) -> Machine {
    let status = object.get("status");
    let phase = MachinePhase::from_word(status.get("phase").str());
    let state = instance_state(object);

    compose_creation_and_deletion(name, object, composer);
    machine_status::compose(name, object, flavour, composer);
    compose_instance_trouble(name, object, state, composer);

    Machine {
        is_mirror: status.get("authoritativeAPI").str() == "ClusterAPI",
        cluster: object.at("spec.clusterName").owned(),
        role: role(object),
        set: owning_set(object),
        provider_id: provider_id(object),
        instance_id: status.any(&["providerStatus.instanceId", "providerStatus.vmId"]).owned(),
        power: Power::of(state.str()).zip(state.owned()),
        provider_kind: object.any(&["spec.providerSpec.value.kind", "spec.infrastructureRef.kind"]).owned(),
        addresses: addresses(object),
        node: shown(object, "status.nodeRef.name", status.any(&["nodeRef.name", "nodeName"]).owned()),
        is_node_ready: machine_status::is_node_ready(object),
        phase,
        pre_drain_hooks: hooks(object, "preDrain", PRE_DRAIN_PREFIX),
        pre_terminate_hooks: hooks(object, "preTerminate", PRE_TERMINATE_PREFIX),
    }
}

fn compose_creation_and_deletion(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) {
    let (subject, says) = (format!("{} {name}", object.get("kind").str()), |kind| Statement::new(kind).machine(name));
    if let Some(entry) = composer.at(object.at("metadata.creationTimestamp"), &format!("{subject} created")) {
        entry.says(says(FactKind::MachineCreated));
    }
    composer.deletion(&subject, object, Some(says(FactKind::DeletionStamped)));
}

/// The provider's word for the state of the instance, or `Null`.
fn instance_state<'v, 'a>(object: &'v Value<'a>) -> &'v Value<'a> {
    let stated = object.at("status.providerStatus").any(&["instanceState", "vmState"]);
    if stated.text().is_some() {
        return stated;
    }
    object.at("metadata.annotations").get("machine.openshift.io/instance-state")
}

fn compose_instance_trouble(name: &str, object: &Value<'_>, state: &Value<'_>, composer: &mut Composer<'_>) {
    let kind = if Power::of(state.str()) == Some(Power::Off) {
        FactKind::PoweredOff
    } else if FAILED_STATES.contains(&state.str()) {
        FactKind::ProviderFailed
    } else {
        return;
    };
    let state_line = state.line_in(composer.text);
    let summary = format!("its instance's state was {} when gathered", state.str());
    if let Some(entry) = composer.at(last_updated(object), &format!("Machine {name}: {summary}")) {
        entry.warn_if(true);
        entry.says(Statement::new(kind).machine(name).detail(summary.as_str()));
        // The evidence is the state, not the time that dates it.
        entry.line = state_line;
    }
}

fn role(object: &Value<'_>) -> Option<String> {
    if let Some(role) = label(object, "machine.openshift.io/cluster-api-machine-role").owned() {
        return Some(role);
    }
    // Cluster API's label has an empty value: being there is what counts.
    if label(object, "cluster.x-k8s.io/control-plane").is_null() { None } else { Some("master".to_owned()) }
}

fn owning_set(object: &Value<'_>) -> Option<String> {
    let owners = object.at("metadata.ownerReferences").items();
    if let Some(owner) = owners.iter().find(|owner| SET_KINDS.contains(&owner.get("kind").str()))
        && let Some(name) = owner.get("name").owned()
    {
        return Some(name);
    }
    label(object, "machine.openshift.io/cluster-api-machineset")
        .owned()
        .or_else(|| label(object, "cluster.x-k8s.io/set-name").owned())
        .or_else(|| label(object, "karpenter.sh/nodepool").owned())
}

/// The hooks of one stage: the Machine API's from `field`, and Cluster API's from annotations.
fn hooks(object: &Value<'_>, field: &str, annotation_prefix: &str) -> Shown<Vec<String>> {
    let mut hooks = Vec::new();
    for hook in object.at("spec.lifecycleHooks").get(field).items() {
        hooks.push(describe_hook(hook.get("name").str(), hook.get("owner")));
    }
    for (key, owner) in object.at("metadata.annotations").fields() {
        if let Some(name) = key.strip_prefix(annotation_prefix) {
            hooks.push(describe_hook(name, owner));
        }
    }
    shown(object, "spec.lifecycleHooks", Some(hooks).filter(|hooks| !hooks.is_empty()))
}

fn describe_hook(name: &str, owner: &Value<'_>) -> String {
    one_line(&format!("{name} (owner {})", owner.text().unwrap_or("unknown")))
}

pub(super) fn set(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> MachineSet {
    let replicas: Option<usize> = object.at("spec.replicas").str().parse().ok();
    let message = match replicas {
        Some(replicas) => format!("MachineSet {name} created; it now asks for {}", count(replicas, "replica")),
        None => format!("MachineSet {name} created"),
    };
    composer.at(object.at("metadata.creationTimestamp"), &message);
    machine_status::compose_of_set(name, object, composer);
    let number = |path| object.at(path).str().parse().unwrap_or(0);
    let (current, ready) = (number("status.replicas"), number("status.readyReplicas"));
    MachineSet { replicas, current, ready }
}

pub(super) fn host(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> BareMetalHost {
    let status = object.get("status");
    let consumer = object.at("spec.consumerRef.name").owned();
    let subject = match &consumer {
        Some(machine) => format!("BareMetalHost {name} of {machine}"),
        None => format!("BareMetalHost {name}"),
    };
    composer.at(object.at("metadata.creationTimestamp"), &format!("{subject} created"));
    let stamp = Statement::new(FactKind::DeletionStamped).machine(name);
    composer.deletion(&subject, object, consumer.is_none().then_some(stamp));
    for (operation, times) in status.get("operationHistory").fields() {
        composer.at(times.get("start"), &format!("{subject}: {operation} started"));
        composer.at(times.get("end"), &format!("{subject}: {operation} finished"));
    }
    compose_host_state(&subject, consumer.as_deref().unwrap_or(name), object, composer);
    let addresses = status.at("hardware.nics").items().iter().filter_map(|nic| nic.get("ip").owned()).collect();
    BareMetalHost { consumer, host_name: status.at("hardware.hostname").owned(), addresses }
}

fn compose_host_state(subject: &str, machine: &str, object: &Value<'_>, composer: &mut Composer<'_>) {
    let status = object.get("status");
    let state = status.at("provisioning.state").str();
    let powered_on = status.get("poweredOn");
    let error = status.get("errorMessage").text();

    let power = match powered_on {
        Value::Null => "",
        _ if powered_on.is_true() => ", powered on",
        _ => ", powered off",
    };
    let message = match error {
        Some(error) => format!("{subject} is {state}{power}: {error}"),
        None => format!("{subject} is {state}{power}"),
    };
    let Some(entry) = composer.at(last_updated(object), &message) else { return };
    entry.warn_if(error.is_some());

    if !powered_on.is_null() {
        let kind = if powered_on.is_true() { FactKind::PoweredOn } else { FactKind::PoweredOff };
        entry.says(Statement::new(kind).machine(machine));
    }
    if error.is_some() && state != "provisioned" {
        entry.says(Statement::new(FactKind::ProviderFailed).machine(machine).detail(error));
    }
}
