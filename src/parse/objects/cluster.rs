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
    /// API and ingress addresses, which move between hosts.
    pub(crate) floating: Vec<String>,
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
    let floating = per_platform
        .filter(|(key, _)| key.ends_with("IP") || key.ends_with("IPs"))
        .flat_map(|(_, value)| value.items().iter().chain([value]))
        .filter_map(Value::owned);
    Infrastructure {
        platform: object
            .any(&["status.platformStatus.type", "status.platform", "spec.platformSpec.type"])
            .owned()
            .map(|name| Platform::named(&name)),
        floating: floating.collect(),
    }
}
