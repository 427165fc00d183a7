//! Finding which of the flavours' kinds the cluster serves.

use futures_util::future::join_all;
use serde_json::Value;

use super::api::ApiError;
use super::session::{Session, segment};
use crate::model::{Flavour, Kind};

/// One kind's objects, in one namespace or in all.
pub(super) struct Resource {
    /// As in `v1` or `machine.openshift.io/v1beta1`.
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) plural: String,
    pub(super) namespace: Option<String>,
}

impl Resource {
    pub(super) fn core(kind: &str, namespace: Option<String>) -> Self {
        let plural = format!("{}s", kind.to_lowercase());
        Self { api_version: "v1".to_owned(), kind: kind.to_owned(), plural, namespace }
    }

    pub(super) fn group(&self) -> Option<&str> {
        Some(self.api_version.split_once('/')?.0)
    }

    pub(super) fn path(&self) -> String {
        let root = if self.group().is_some() { "apis" } else { "api" };
        let within = self.namespace.as_ref().map(|namespace| format!("namespaces/{namespace}/")).unwrap_or_default();
        format!("/{root}/{}/{within}{}", self.api_version, self.plural)
    }

    /// As `oc get` takes it.
    pub(super) fn name(&self) -> String {
        let group = self.group().map(|group| format!(".{group}")).unwrap_or_default();
        let within = self.namespace.as_ref().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
        format!("{}{group}{within}", self.plural)
    }
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) async fn discover(session: &Session) -> Result<Vec<Resource>, ApiError> {
    let served: Value = session.api.json("/apis").await?;
    let has_kinds = |name: &str| Flavour::all().flat_map(|it| it.kinds_in(name)).any(|&kind| kind != Kind::Event);
    let is_wanted = |name: &str| !name.is_empty() && (has_kinds(name) || Flavour::of_related_group(name).is_some());
    let groups = items(&served["groups"]).iter().filter(|group| is_wanted(text(&group["name"])));
    let mut resources = Vec::from(["Node", "Event", "Namespace"].map(|kind| Resource::core(kind, None)));
    resources.extend(join_all(groups.map(|group| of_group(session, group))).await.into_iter().flatten());
    Ok(resources)
}

/// Versions are listed best first, but the best need not have every kind.
async fn of_group(session: &Session, group: &Value) -> Vec<Resource> {
    let (name, mut resources) = (segment(text(&group["name"])), Vec::<Resource>::new());
    for version in items(&group["versions"]) {
        let api_version = format!("{name}/{}", segment(text(&version["version"])));
        let served = session.api.json::<Value>(&format!("/apis/{api_version}")).await;
        let Ok(served) = served.inspect_err(|error| session.note_missing(&api_version, error)) else { continue };
        for resource in items(&served["resources"]) {
            let (kind, plural) = (text(&resource["kind"]), text(&resource["name"]));
            let has_reader = Kind::from_word(kind).is_some_and(|kind| Flavour::of_group(&name, kind).is_some());
            // A template has no status.
            let is_related = Flavour::of_related_group(&name).is_some() && !kind.ends_with("Template");
            let can_be_watched = items(&resource["verbs"]).iter().any(|verb| verb == "watch") && !plural.contains('/');
            if (has_reader || is_related) && can_be_watched && resources.iter().all(|known| known.kind != kind) {
                let (api_version, kind, plural) = (api_version.clone(), kind.to_owned(), segment(plural));
                resources.push(Resource { api_version, kind, plural, namespace: None });
            }
        }
    }
    resources
}
