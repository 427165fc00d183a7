//! Flavours: the ways in which a cluster makes its machines. Each is a table in `assets/flavours/`.
//!
//! Code asks a flavour for a name, and never asks which flavour it has.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use super::component::{Component, ComponentRow, Duty};
use crate::vocab::{Milestone, vocabulary};

/// The first is assumed where the files do not say. The last holds what all have in common.
const FILES: [&str; 3] = [
    include_str!("../../assets/flavours/openshift.toml"),
    include_str!("../../assets/flavours/cluster-api.toml"),
    include_str!("../../assets/flavours/kubernetes.toml"),
];

#[expect(clippy::expect_used, reason = "the files are part of the program, and every test loads them")]
static TABLES: LazyLock<[Table; FILES.len()]> =
    LazyLock::new(|| FILES.map(|text| toml::from_str(text).expect("a flavour's table")));

vocabulary! {
    /// The kinds of object that have a reader.
    pub(crate) enum Kind {
        Machine = "Machine",
        MachineSet = "MachineSet",
        BareMetalHost = "BareMetalHost",
        Node = "Node",
        Pod = "Pod",
        Event = "Event",
        Csr = "CertificateSigningRequest",
        ClusterVersion = "ClusterVersion",
        ClusterOperator = "ClusterOperator",
        Infrastructure = "Infrastructure",
        Pool = "MachineConfigPool",
        ConfigNode = "MachineConfigNode",
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    /// The command-line client.
    cli: String,
    /// What a command calls its Machines, and the namespace that they are usually in.
    machines: Option<String>,
    namespace: Option<String>,
    /// How the name of its own approver's pod begins, where that runs beside the cluster's.
    approver_pod: Option<String>,
    groups: BTreeMap<String, Vec<Kind>>,
    events: Events,
    components: Vec<ComponentRow>,
    stages: Vec<Stage>,
    owners: BTreeMap<String, String>,
    advice: BTreeMap<String, AdviceRow>,
}

/// Which Events bear on machines.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Events {
    /// Those about these kinds do, unless the kind is one of the unrelated.
    pub(crate) kinds: Vec<Glob>,
    pub(crate) unrelated_kinds: Vec<String>,
    /// Where the API servers and etcd report.
    pub(crate) control_plane_namespaces: Vec<String>,
}

/// A name in which `*` stands for any text, and `?` for one character.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Glob {
    pub(crate) written: String,
    pattern: WildMatch,
    /// How much comes before the first wildcard.
    literal_len: usize,
}

impl From<String> for Glob {
    fn from(written: String) -> Self {
        let literal_len = written.find(['*', '?']).unwrap_or(written.len());
        Self { pattern: WildMatch::new(&written), literal_len, written }
    }
}

impl Glob {
    pub(crate) fn matches(&self, name: &str) -> bool {
        // Every folder of a bundle is held to every glob, and most differ from it at once.
        name.starts_with(&self.written[..self.literal_len]) && self.pattern.matches(name)
    }
}

/// The wait from one milestone to another. It goes by the name of the one that ends it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stage {
    pub(crate) start: Milestone,
    pub(crate) end: Milestone,
    pub(crate) heading: Option<Heading>,
}

/// What tables and charts call a stage.
#[derive(Clone, Debug, Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Heading {
    pub(crate) name: String,
    /// What happens in it, for a reader who is new to machines.
    pub(crate) meaning: String,
}

/// Who should look at something, and what they should do.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AdviceRow {
    /// A key of `owners`.
    pub(crate) owner: Option<String>,
    pub(crate) steps: Vec<StepRow>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum StepRow {
    /// Both parts may have `{placeholders}`.
    Template {
        text: String,
        command: Option<String>,
    },
    /// Read the log of the component that has this duty, or get it.
    Log(Duty),
    HostLog,
    ReplaceMachine,
}

impl TryFrom<String> for StepRow {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        if let Some(duty) = written.strip_prefix("@log ") {
            return Duty::from_word(duty).map(Self::Log).ok_or(format!("unknown duty in '{written}'"));
        }
        Ok(match (&*written, written.strip_suffix('`').and_then(|rest| rest.split_once('`'))) {
            ("@host-log", _) => Self::HostLog,
            ("@replace", _) => Self::ReplaceMachine,
            (_, Some((text, command))) => {
                Self::Template { text: text.trim_end_matches([':', ' ']).to_owned(), command: Some(command.to_owned()) }
            }
            (_, None) => Self::Template { text: written, command: None },
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Flavour(u8);

impl Flavour {
    const COMMON: Self = Self(FILES.len() as u8 - 1);

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        (0..FILES.len() as u8).map(Self)
    }

    /// The one that has `kind` in this API group.
    pub(crate) fn of_group(group: &str, kind: Kind) -> Option<Self> {
        Self::all().find(|flavour| flavour.kinds_in(group).contains(&kind))
    }

    /// The first that has `kind` in any group.
    pub(crate) fn of_kind(kind: Kind) -> Option<Self> {
        Self::all().find(|flavour| flavour.table().groups.values().any(|kinds| kinds.contains(&kind)))
    }

    fn table(self) -> &'static Table {
        &TABLES[usize::from(self.0)]
    }

    pub(crate) fn kinds_in(self, group: &str) -> &'static [Kind] {
        self.table().groups.get(group).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn events(self) -> &'static Events {
        &self.table().events
    }

    pub(crate) fn components(self) -> impl Iterator<Item = Component> + Clone {
        self.table().components.iter().map(move |row| Component::new(self, row))
    }

    pub(crate) fn stages(self) -> &'static [Stage] {
        Some(&self.table().stages).filter(|stages| !stages.is_empty()).unwrap_or(&Self::default().table().stages)
    }

    /// `None` for a milestone that nobody waits for.
    pub(crate) fn stage_ending_at(self, end: Milestone) -> Option<&'static Stage> {
        self.stages().iter().find(|stage| stage.end == end)
    }

    pub(crate) fn namespace(self) -> Option<&'static str> {
        self.table().namespace.as_deref()
    }

    pub(crate) fn approver_pod(self) -> Option<&'static str> {
        self.table().approver_pod.as_deref()
    }

    #[cfg(test)]
    pub(crate) fn advice_rows(self) -> impl Iterator<Item = (&'static String, &'static AdviceRow)> {
        self.table().advice.iter()
    }
}

/// A machine's flavour, and that of the cluster that it is in. The machine's is asked first.
#[derive(Clone, Copy)]
pub(crate) struct Flavours {
    pub(crate) of_machine: Flavour,
    pub(crate) of_cluster: Flavour,
}

impl Flavours {
    fn in_order(self) -> impl Iterator<Item = Flavour> {
        [self.of_machine, self.of_cluster, Flavour::COMMON, Flavour::default()].into_iter()
    }

    pub(crate) fn cli(self) -> &'static str {
        &self.of_cluster.table().cli
    }

    pub(crate) fn machines(self) -> &'static str {
        self.in_order().find_map(|flavour| flavour.table().machines.as_deref()).unwrap_or_default()
    }

    pub(crate) fn namespace(self) -> &'static str {
        self.in_order().find_map(Flavour::namespace).unwrap_or_default()
    }

    pub(crate) fn component_for(self, duty: Duty) -> Option<Component> {
        let own = [self.of_machine, self.of_cluster].into_iter();
        own.flat_map(Flavour::components).find(|component| component.does(duty))
    }

    pub(crate) fn advice(self, key: &str) -> Option<&'static AdviceRow> {
        self.in_order().find_map(|flavour| flavour.table().advice.get(key))
    }

    pub(crate) fn owner(self, key: &str) -> Option<&'static str> {
        self.in_order().find_map(|flavour| flavour.table().owners.get(key)).map(String::as_str)
    }
}
