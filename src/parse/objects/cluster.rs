//! Objects about the cluster as a whole.

use super::object::Composer;
use crate::model::{FactKind, Platform, Statement};
use crate::parse::document::Value;

#[derive(Debug)]
pub(crate) struct ClusterVersion {
    pub(crate) cluster_id: Option<String>,
    pub(crate) version: Option<String>,
}

#[derive(Debug)]
pub(crate) struct ClusterOperator {
    /// The release that it has finished applying.
    pub(crate) version: Option<String>,
    /// Those in which it runs pods or keeps objects.
    pub(crate) namespaces: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Infrastructure {
    pub(crate) platform: Option<Platform>,
    pub(crate) vips: Vec<Vip>,
}

/// An address that moves between hosts.
#[derive(Debug)]
pub(crate) struct Vip {
    pub(crate) address: String,
    pub(crate) role: VipRole,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum VipRole {
    Api,
    Ingress,
    Dns,
}

impl VipRole {
    /// From a key such as `ingressIP` or `apiServerInternalIPs`.
    fn of_key(key: &str) -> Option<Self> {
        match key.strip_suffix("IP").or(key.strip_suffix("IPs"))? {
            "ingress" => Some(Self::Ingress),
            "nodeDNS" => Some(Self::Dns),
            _ => Some(Self::Api),
        }
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Api => "API",
            Self::Ingress => "ingress",
            Self::Dns => "DNS",
        }
    }
}

/// An operator is well while it is available and not degraded. Each fact's detail is the condition's type.
pub(super) fn operator(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> ClusterOperator {
    let subject = format!("ClusterOperator {name}");
    for condition in object.at("status.conditions").items() {
        let Some(entry) = composer.condition(&subject, condition) else { continue };
        let kind = condition.get("type").str();
        let is_well = match (kind, condition.get("status").str()) {
            ("Available", "True") | ("Degraded", "False") => true,
            ("Available", "False") | ("Degraded", "True") => false,
            ("Progressing", status) => {
                let fact = if status == "True" { FactKind::OperatorWorking } else { FactKind::OperatorSettled };
                entry.says(Statement::new(fact).detail(condition.get("message").text()));
                continue;
            }
            _ => continue,
        };
        let fact = if is_well { FactKind::OperatorWell } else { FactKind::OperatorUnwell };
        entry.warn_if(!is_well).says(Statement::new(fact).detail(kind));
        if !is_well {
            entry.says(Statement::new(FactKind::OperatorReason).detail(condition.get("message").text()));
        }
    }
    let own = object.at("status.versions").items().iter().find(|version| version.get("name").str() == "operator");
    let related = object.at("status.relatedObjects").items().iter();
    let namespaces = related.filter(|related| related.get("resource").str() == "namespaces");
    ClusterOperator {
        version: own.and_then(|own| own.get("version").owned()),
        namespaces: namespaces.filter_map(|namespace| namespace.get("name").owned()).collect(),
    }
}

pub(super) fn version(object: &Value<'_>, composer: &mut Composer<'_>) -> ClusterVersion {
    for condition in object.at("status.conditions").items() {
        let Some(entry) = composer.condition("ClusterVersion", condition) else { continue };
        let says = |kind| Statement::new(kind).detail(condition.get("message").text());
        match (condition.get("type").str(), condition.get("status").is_true()) {
            ("Failing" | "Degraded", true) => entry.warn_if(true).says(says(FactKind::VersionFailing)),
            ("Progressing", true) => entry.says(says(FactKind::VersionProgress)),
            (kind, holds) => entry.warn_if(kind == "Available" && !holds),
        };
    }
    let history = object.at("status.history").items();
    for update in history {
        let version = update.get("version").str();
        let says = |kind| Statement::new(kind).detail(version);
        if let Some(entry) =
            composer.at(update.get("startedTime"), &format!("ClusterVersion: began applying {version}"))
        {
            entry.says(says(FactKind::VersionStarted));
        }
        let ended = format!("ClusterVersion: {version} ended as {}", update.get("state").str());
        if let Some(entry) = composer.at(update.get("completionTime"), &ended) {
            entry.says(says(FactKind::VersionEnded));
            if update.get("state").str() == "Completed" {
                entry.says(says(FactKind::VersionCompleted));
            }
        }
    }
    ClusterVersion {
        cluster_id: object.at("spec.clusterID").owned(),
        version: object.at("status.desired.version").owned().or_else(|| history.first()?.get("version").owned()),
    }
}

pub(super) fn infrastructure(object: &Value<'_>) -> Infrastructure {
    let per_platform = object.at("status.platformStatus").fields().iter().flat_map(|(_, status)| status.fields());
    let mut vips = Vec::new();
    for (key, value) in per_platform {
        let Some(role) = VipRole::of_key(key) else { continue };
        let addresses = value.items().iter().chain([value]).filter_map(Value::owned);
        vips.extend(addresses.map(|address| Vip { address, role }));
    }
    Infrastructure {
        platform: object
            .any(&["status.platformStatus.type", "status.platform", "spec.platformSpec.type"])
            .owned()
            .map(|name| Platform::named(&name)),
        vips,
    }
}
