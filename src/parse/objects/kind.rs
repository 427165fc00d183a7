//! Knowing an object by its API group and kind.
//!
//! The kind alone is not enough: `config.openshift.io` has a settings object of
//! kind `Node`, and the API audit log calls each of its records an `Event`.

use crate::model::Kind;
use crate::parse::document::Value;

/// The core group has no name: its `apiVersion` is just `v1`.
const CORE: &str = "";

impl Kind {
    fn groups(self) -> &'static [&'static str] {
        match self {
            Self::Machine | Self::MachineSet => &["machine.openshift.io", "cluster.x-k8s.io", "cluster.k8s.io"],
            Self::BareMetalHost => &["metal3.io", "metalkube.org"],
            Self::Pool | Self::ConfigNode => &["machineconfiguration.openshift.io"],
            Self::Node | Self::Pod => &[CORE],
            Self::Event => &[CORE, "events.k8s.io"],
            Self::Csr => &["certificates.k8s.io"],
            Self::ClusterVersion | Self::ClusterOperator | Self::Infrastructure => &["config.openshift.io"],
        }
    }

    /// The kind of an object, or of a reference to one. People trim `apiVersion`
    /// from what they paste, so without it the kind has to do.
    pub(crate) fn of(object: &Value<'_>) -> Option<Self> {
        let kind = Self::from_word(object.get("kind").str())?;
        match group_of(object) {
            Some(group) if !kind.groups().contains(&group) => None,
            _ => Some(kind),
        }
    }
}

/// `None` if the object states no `apiVersion`.
pub(super) fn group_of<'a>(object: &'a Value<'_>) -> Option<&'a str> {
    let version = object.get("apiVersion").text()?;
    Some(version.split_once('/').map_or(CORE, |(group, _version)| group))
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
