//! Objects of any kind, as `kubectl` has them: the names that a kind goes by, and a few words on how an object stands.

use super::event::{about, is_event};
use crate::parse::document::Value;
use crate::text::count;

/// Those of Kubernetes and OpenShift. Others are in the bundle's CustomResourceDefinitions, if it has them.
const SHORT_NAMES: &str = "bc=buildconfig bmh=baremetalhost cj=cronjob cm=configmap co=clusteroperator \
    crd=customresourcedefinition crds=customresourcedefinition csr=certificatesigningrequest csv=clusterserviceversion \
    dc=deploymentconfig deploy=deployment ds=daemonset ep=endpoints ev=event hc=hostedcluster hpa=horizontalpodautoscaler \
    ing=ingress ip=installplan is=imagestream limits=limitrange ma=machine mc=machineconfig mcp=machineconfigpool \
    md=machinedeployment mhc=machinehealthcheck ms=machineset netpol=networkpolicy no=node np=nodepool ns=namespace \
    pc=priorityclass pdb=poddisruptionbudget po=pod pv=persistentvolume pvc=persistentvolumeclaim quota=resourcequota \
    rc=replicationcontroller rs=replicaset sa=serviceaccount sc=storageclass scc=securitycontextconstraints \
    sts=statefulset sub=subscription svc=service";

/// These are worth a word when they hold. The first two are also worth one when they do not.
const CONDITIONS: [&str; 11] = [
    "Ready",
    "Available",
    "Degraded",
    "Failing",
    "Failed",
    "Progressing",
    "Updating",
    "Updated",
    "Approved",
    "Denied",
    "Complete",
];

/// A kind as it is typed: `po`, `Pod`, `pods`, `machines.cluster.x-k8s.io` or `deployments.v1.apps`.
#[derive(Clone)]
pub(crate) struct ResourceName {
    /// In lower case, singular or plural.
    pub(crate) word: String,
    /// Or its first labels.
    pub(crate) group: Option<String>,
}

impl ResourceName {
    pub(crate) fn parse(typed: &str) -> Self {
        let typed = typed.trim().to_lowercase();
        let (word, group) = typed.split_once('.').map_or((&*typed, None), |(word, group)| (word, Some(group)));
        let is_version =
            |label: &str| label.strip_prefix('v').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let group = group.map(|group| Vec::from_iter(group.split('.').skip_while(|label| is_version(label))).join("."));
        let mut short_names = SHORT_NAMES.split_whitespace().filter_map(|pair| pair.split_once('='));
        Self { word: short_names.find(|&(short, _)| short == word).map_or(word, |(_, long)| long).to_owned(), group }
    }

    pub(crate) fn has_plural(&self, plural: &str) -> bool {
        self.word == plural || plural_of(&self.word) == plural
    }

    pub(crate) fn has_kind(&self, kind: &str) -> bool {
        self.word.eq_ignore_ascii_case(kind) || self.word == plural_of(kind)
    }

    pub(crate) fn has_group(&self, group: &str) -> bool {
        let is_its_start =
            |own: &String| group.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        self.group.as_ref().is_none_or(is_its_start)
    }
}

pub(crate) fn plural_of(kind: &str) -> String {
    let word = kind.to_lowercase();
    match word.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        // Endpoints and SecurityContextConstraints.
        _ if word.ends_with("ts") => word,
        _ if word.ends_with(['s', 'x']) || word.ends_with("ch") || word.ends_with("sh") => format!("{word}es"),
        _ => format!("{word}s"),
    }
}

/// Empty for an object that has no status. It is not masked.
pub(crate) fn status_in_words(object: &Value<'_>) -> String {
    if is_event(object) {
        let about = |field| about(object).get(field).str();
        let [kind, reason] = ["type", "reason"].map(|field| object.get(field).str());
        let text = object.any(&["message", "note"]).str();
        return format!("{kind} {reason} {}/{}: {text}", about("kind").to_lowercase(), about("name"));
    }
    let status = object.get("status");
    let containers = status.get("containerStatuses").items();
    let waiting = containers.iter().find_map(|container| container.at("state.waiting.reason").text());
    let phase = waiting.or(status.any(&["phase", "state", "provisioning.state"]).text());
    let mut words = Vec::from_iter(phase.map(str::to_owned));
    words.extend(object.at("metadata.deletionTimestamp").text().map(|_| "being deleted".to_owned()));

    let number = |value: &Value<'_>| value.str().parse::<usize>().unwrap_or(0);
    let wanted = object.any(&["spec.replicas", "status.desiredNumberScheduled", "status.machineCount"]).text();
    if let Some(wanted) = wanted {
        words.push(format!(
            "{}/{wanted} ready",
            number(status.any(&["readyReplicas", "numberReady", "readyMachineCount"]))
        ));
    }
    if phase == Some("Running") || waiting.is_some() {
        let ready = containers.iter().filter(|container| container.get("ready").is_true()).count();
        words.extend((!containers.is_empty()).then(|| format!("{ready}/{} ready", containers.len())));
    }
    let restarts = containers.iter().fold(0, |sum: usize, it| sum.saturating_add(number(it.get("restartCount"))));
    words.extend((restarts > 0).then(|| count(restarts, "restart")));

    let conditions =
        if words.is_empty() || object.at("status.machineCount").text().is_some() { &CONDITIONS[..] } else { &[] };
    for (rank, &name) in conditions.iter().enumerate() {
        let Some(condition) = status.get("conditions").items().iter().find(|it| it.get("type").str() == name) else {
            continue;
        };
        // An old CSR's condition has no status.
        match condition.get("status").str() {
            "True" | "" => words.push(name.to_owned()),
            _ if rank < 2 => words.push(format!("Not{name}")),
            _ => {}
        }
    }
    words.extend(object.at("spec.unschedulable").is_true().then(|| "SchedulingDisabled".to_owned()));
    let operator = status.get("versions").items().iter().find(|version| version.get("name").str() == "operator");
    let version = operator.map_or(status.any(&["desired.version", "nodeInfo.kubeletVersion"]), |it| it.get("version"));
    words.extend(version.text().map(str::to_owned));
    words.join(", ")
}
