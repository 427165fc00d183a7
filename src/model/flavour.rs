//! Flavours: the ways in which a cluster makes its machines. Each is a table in `assets/flavours/`.
//!
//! Code asks a flavour for a name, and never asks which flavour it has.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use super::component::{Component, ComponentRow, Duty};
use crate::vocab::{FindingKind, Milestone, vocabulary};

/// The first is assumed where the files do not say. The last holds what all have in common.
const FILES: [&str; 7] = [
    include_str!("../../assets/flavours/openshift.toml"),
    include_str!("../../assets/flavours/cluster-api.toml"),
    include_str!("../../assets/flavours/hosted.toml"),
    include_str!("../../assets/flavours/karpenter.toml"),
    include_str!("../../assets/flavours/assisted.toml"),
    include_str!("../../assets/flavours/windows.toml"),
    include_str!("../../assets/flavours/kubernetes.toml"),
];

#[expect(clippy::expect_used, reason = "the files are part of the program, and every test loads them")]
static TABLES: LazyLock<[Table; FILES.len()]> =
    LazyLock::new(|| FILES.map(|text| toml::from_str(text).expect("a flavour's table")));

vocabulary! {
    /// The kinds of object that have a reader.
    pub(crate) enum Kind {
        Machine = "Machine",
        NodeClaim = "NodeClaim",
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
        Agent = "Agent",
        /// Any other kind that bears on machines. Only its conditions and references are read.
        Related = "*",
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    name: String,
    /// For a person. A flavour without one is never that of a whole cluster.
    title: Option<String>,
    /// The name of the flavour whose table it adds to.
    extends: Option<String>,
    /// The name of the kind of cluster that it shows, unless something shows OpenShift.
    runs_on: String,
    /// Namespaces, programs, operating systems, and `KEY` or `KEY=VALUE` of labels and annotations that show it.
    marks: Vec<Glob>,
    /// The command-line client.
    cli: String,
    /// What a sentence and a command call its Machines, and the namespace that OpenShift keeps them in.
    noun: Option<String>,
    machines: Option<String>,
    namespace: Option<String>,
    /// Its hosts fetch their config from a Machine Config Server.
    has_config_server: Option<bool>,
    /// Its controller logs each Node that joins, so a log without that line shows that none did.
    logs_joins: bool,
    /// Its own service says when a stage has taken too long.
    has_own_deadlines: bool,
    /// How the name of its own approver's pod begins, where that runs beside the cluster's.
    approver_pod: Option<String>,
    groups: BTreeMap<String, Vec<Kind>>,
    /// The API groups in which every kind bears on machines.
    related_groups: Vec<Glob>,
    conditions: Vec<ConditionRow>,
    /// By component, in place of its own.
    log_commands: BTreeMap<String, String>,
    events: Events,
    components: Vec<ComponentRow>,
    stages: Vec<Stage>,
    /// Its own words for milestones.
    labels: BTreeMap<Milestone, String>,
    owners: BTreeMap<String, String>,
    advice: BTreeMap<String, AdviceRow>,
}

/// What it means that a condition is not met. Without `means`, it only repeats what others say, and is passed over.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConditionRow {
    types: Vec<Glob>,
    /// It is unmet while it is true.
    #[serde(default)]
    pub(crate) is_negative: bool,
    /// It is unmet for a while on every new machine, so only its reason can make it a fault.
    #[serde(default)]
    pub(crate) is_awaited: bool,
    /// The milestones that it keeps a machine from.
    #[serde(default)]
    pub(crate) holds_up: Vec<Milestone>,
    /// A sentence without its full stop.
    pub(crate) means: Option<String>,
    pub(crate) finding: Option<FindingKind>,
    pub(crate) advice: Option<String>,
}

/// A row of `[[conditions]]`. An earlier one is nearer to the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct KnownCondition(Flavour, u8);

impl KnownCondition {
    pub(crate) fn row(self) -> &'static ConditionRow {
        &self.0.table().conditions[usize::from(self.1)]
    }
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
    /// Every cluster has what it has.
    pub(crate) const COMMON: Self = Self(FILES.len() as u8 - 1);

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        (0..FILES.len() as u8).map(Self)
    }

    fn named(name: &str) -> Option<Self> {
        Self::all().find(|flavour| flavour.name() == name)
    }

    /// The one in whose API group every kind bears on machines.
    pub(crate) fn of_related_group(group: &str) -> Option<Self> {
        Self::all().find(|flavour| flavour.table().related_groups.iter().any(|own| own.matches(group)))
    }

    /// The one that has `kind` in this API group.
    pub(crate) fn of_group(group: &str, kind: Kind) -> Option<Self> {
        Self::all().find(|flavour| flavour.kinds_in(group).contains(&kind))
    }

    /// The first that has `kind` in any group.
    pub(crate) fn of_kind(kind: Kind) -> Option<Self> {
        Self::all().find(|flavour| flavour.has(kind))
    }

    pub(crate) fn has(self, kind: Kind) -> bool {
        self.table().groups.values().any(|kinds| kinds.contains(&kind))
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

    pub(crate) fn name(self) -> &'static str {
        &self.table().name
    }

    pub(crate) fn title(self) -> Option<&'static str> {
        self.table().title.as_deref()
    }

    pub(crate) fn extends(self) -> Option<Self> {
        Self::named(self.table().extends.as_deref()?)
    }

    pub(crate) fn runs_on(self) -> Self {
        Self::named(&self.table().runs_on).unwrap_or_default()
    }

    pub(crate) fn logs_joins(self) -> bool {
        self.table().logs_joins
    }

    pub(crate) fn has_own_deadlines(self) -> bool {
        self.table().has_own_deadlines
    }

    pub(crate) fn condition(self, of_type: &str) -> Option<KnownCondition> {
        let is_its_row = |row: &ConditionRow| row.types.iter().any(|own| own.matches(of_type));
        let at = self.table().conditions.iter().position(is_its_row);
        at.map(|at| KnownCondition(self, at as u8)).or_else(|| self.extends()?.condition(of_type))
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

    #[cfg(test)]
    pub(crate) fn condition_rows(self) -> &'static [ConditionRow] {
        &self.table().conditions
    }
}

/// The flavours that some files show.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks(u8);

const _: () = assert!(FILES.len() <= u8::BITS as usize);

impl Marks {
    pub(crate) fn add(&mut self, flavour: Flavour) {
        self.0 |= 1 << flavour.0;
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// Adds the flavours of which `word` is a mark. `value` is that of a label or an annotation.
    pub(crate) fn note(&mut self, word: &str, value: &str) {
        let fits = |mark: &Glob| match mark.written.split_once('=') {
            Some(pair) => pair == (word, value),
            None => mark.matches(word),
        };
        for flavour in Flavour::all().filter(|flavour| flavour.table().marks.iter().any(fits)) {
            self.add(flavour);
        }
    }

    pub(crate) fn flavours(self) -> impl Iterator<Item = Flavour> + Clone {
        Flavour::all().filter(move |flavour| self.0 & (1 << flavour.0) != 0)
    }

    /// The one that extends `flavour`, if it is among these.
    pub(crate) fn refine(self, flavour: Flavour) -> Flavour {
        self.flavours().find(|other| other.extends() == Some(flavour)).unwrap_or(flavour)
    }

    /// The kind of cluster that they show. OpenShift has all that plain Kubernetes has, so any sign of it decides.
    pub(crate) fn cluster(self) -> Option<Flavour> {
        self.flavours().map(Flavour::runs_on).min()
    }
}

/// A machine's flavour, and that of the cluster that it is in. The machine's is asked first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flavours {
    pub(crate) of_machine: Flavour,
    pub(crate) of_cluster: Flavour,
}

impl Flavours {
    fn own(self) -> impl Iterator<Item = Flavour> {
        let extended = std::iter::successors(Some(self.of_machine), |flavour| flavour.extends());
        extended.chain([self.of_cluster, Flavour::COMMON])
    }

    /// A verdict that only OpenShift can have finds its words, whatever the cluster was taken for.
    fn in_order(self) -> impl Iterator<Item = Flavour> {
        self.own().chain([Flavour::default()])
    }

    fn first<T>(self, field: impl Fn(&'static Table) -> Option<T>) -> Option<T> {
        self.own().find_map(|flavour| field(flavour.table()))
    }

    pub(crate) fn cli(self) -> &'static str {
        &self.of_cluster.table().cli
    }

    pub(crate) fn noun(self) -> &'static str {
        self.first(|table| table.noun.as_deref()).unwrap_or_default()
    }

    /// `None` where there are only Nodes.
    pub(crate) fn machines(self) -> Option<&'static str> {
        self.first(|table| table.machines.as_deref())
    }

    /// Where its Machines are, as far as that can be told without one. `None` if they have no namespace.
    pub(crate) fn namespace(self) -> Option<&'static str> {
        let owner = self.own().find(|flavour| flavour.table().machines.is_some())?;
        let is_usual = self.of_cluster == Flavour::default() && self.of_machine.extends().is_none();
        owner.namespace().map(|usual| if is_usual || owner == self.of_cluster { usual } else { "NAMESPACE" })
    }

    pub(crate) fn has_config_server(self) -> bool {
        self.first(|table| table.has_config_server).unwrap_or_default()
    }

    pub(crate) fn stages(self) -> &'static [Stage] {
        // OpenShift's stages begin and end at the config server.
        let fits = |flavour: &Flavour| self.has_config_server() || flavour.table().has_config_server != Some(true);
        let mut stages = self.own().filter(fits).map(|flavour| &flavour.table().stages[..]);
        stages.find(|stages| !stages.is_empty()).unwrap_or_default()
    }

    /// `None` for a milestone that nobody waits for.
    pub(crate) fn stage_ending_at(self, end: Milestone) -> Option<&'static Stage> {
        self.stages().iter().find(|stage| stage.end == end)
    }

    /// The milestone in a reader's words.
    pub(crate) fn label(self, milestone: Milestone) -> &'static str {
        self.first(|table| table.labels.get(&milestone)).map_or(milestone.label(), String::as_str)
    }

    pub(crate) fn component_for(self, duty: Duty) -> Option<Component> {
        self.own().flat_map(Flavour::components).find(|component| component.does(duty))
    }

    /// The command that prints a component's log or, where its pods have no fixed name, saves all of theirs.
    pub(crate) fn log_command(self, component: Component) -> &'static str {
        self.first(|table| table.log_commands.get(component.name())).map_or(component.log_command(), String::as_str)
    }

    pub(crate) fn advice(self, key: &str) -> Option<&'static AdviceRow> {
        self.in_order().find_map(|flavour| flavour.table().advice.get(key))
    }

    pub(crate) fn owner(self, key: &str) -> Option<&'static str> {
        self.in_order().find_map(|flavour| flavour.table().owners.get(key)).map(String::as_str)
    }
}
