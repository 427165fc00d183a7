//! Objects about the cluster as a whole.

use super::composer::Composer;
use crate::model::Platform;
use crate::parse::document::Value;

#[derive(Debug)]
pub(crate) struct ClusterVersion {
    pub(crate) cluster_id: Option<String>,
    pub(crate) version: Option<String>,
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

pub(super) fn conditions(subject: &str, object: &Value<'_>, composer: &mut Composer<'_>) {
    for condition in object.at("status.conditions").items() {
        let holds = condition.get("status").is_true();
        let bad = matches!((condition.get("type").str(), holds), ("Degraded" | "Failing", true) | ("Available", false));
        if let Some(entry) = composer.condition(subject, condition) {
            entry.warn_if(bad);
        }
    }
}

pub(super) fn version(object: &Value<'_>, composer: &mut Composer<'_>) -> ClusterVersion {
    conditions("ClusterVersion", object, composer);
    let history = object.at("status.history").items();
    for update in history {
        let version = update.get("version").str();
        composer.at(update.get("startedTime"), &format!("ClusterVersion: began applying {version}"));
        composer.at(
            update.get("completionTime"),
            &format!("ClusterVersion: {version} ended as {}", update.get("state").str()),
        );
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
