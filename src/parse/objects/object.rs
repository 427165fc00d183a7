//! What is kept of an object of any kind, and the helpers that every kind's reader shares.

use super::cluster::{ClusterOperator, ClusterVersion, Infrastructure};
use super::csr::Csr;
use super::machine::{BareMetalHost, Machine, MachineSet};
use super::node::Node;
use super::pod::Pod;
use super::related::{Reference, Related};
use super::rollout::Pool;
use super::watched::Watched;
use crate::model::{Flavour, Kind, Marks, Shown, Statement};
use crate::parse::Composed;
use crate::parse::document::Value;
use crate::text::{Secrets, clip};
use crate::time::Timestamp;
use crate::vocab::Source;

#[derive(Debug)]
pub(crate) enum Body {
    Machine(Box<Machine>),
    MachineSet(MachineSet),
    BareMetalHost(BareMetalHost),
    Node(Box<Node>),
    Csr(Box<Csr>),
    Pod(Pod),
    ClusterVersion(ClusterVersion),
    Infrastructure(Infrastructure),
    Pool(Box<Pool>),
    Related(Related),
    ClusterOperator(ClusterOperator),
    /// These two are known only through their entries.
    Agent,
    ConfigNode,
}

impl Body {
    pub(crate) fn is_failing_pod(&self) -> bool {
        matches!(self, Self::Pod(pod) if pod.failure.is_some())
    }

    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Machine(_) => Kind::Machine,
            Self::MachineSet(_) => Kind::MachineSet,
            Self::BareMetalHost(_) => Kind::BareMetalHost,
            Self::Node(_) => Kind::Node,
            Self::Csr(_) => Kind::Csr,
            Self::Pod(_) => Kind::Pod,
            Self::ClusterVersion(_) => Kind::ClusterVersion,
            Self::Infrastructure(_) => Kind::Infrastructure,
            Self::Pool(_) => Kind::Pool,
            Self::Related(_) => Kind::Related,
            Self::Agent => Kind::Agent,
            Self::ClusterOperator(_) => Kind::ClusterOperator,
            Self::ConfigNode => Kind::ConfigNode,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Object {
    /// As it is written. A NodeClaim is read as a Machine, and many kinds as `Related`.
    pub(crate) kind: String,
    /// That of its API.
    pub(crate) group: String,
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) created: Option<Timestamp>,
    /// Two flavours can each have an object of one kind and name.
    pub(crate) flavour: Flavour,
    /// The flavours that its group, namespace, labels and annotations show.
    pub(crate) marks: Marks,
    pub(crate) refers_to: Vec<Reference>,
    /// It is from what `oc get` or `oc describe` prints.
    pub(crate) is_from_table: bool,
    /// A watch saw it go, and this is how it last was.
    pub(crate) is_deleted: bool,
    /// Orders its revisions.
    pub(crate) version: u64,
    pub(crate) body: Body,
}

pub(crate) struct ParsedObject {
    pub(crate) object: Object,
    pub(crate) entries: Vec<Composed>,
    /// When its status last changed, which may be later than any of its entries.
    pub(crate) updated: Option<Timestamp>,
    /// Fields that could not be read, though the rest could.
    pub(crate) flaws: Vec<String>,
    pub(crate) watched: Option<Watched>,
}

/// Collects the entries of one object.
pub(super) struct Composer<'a> {
    pub(super) text: &'a str,
    pub(super) source: Source,
    pub(super) component: &'a str,
    pub(super) entries: Vec<Composed>,
    pub(super) flaws: Vec<String>,
}

impl Composer<'_> {
    /// Adds an entry at the time in `field`, if there is one.
    pub(super) fn at(&mut self, field: &Value<'_>, message: &str) -> Option<&mut Composed> {
        let Some(time) = field.time() else {
            // Go writes an unset time as year 1.
            let stated = field.text().filter(|text| !text.starts_with("0001-"));
            self.flaws.extend(stated.map(|text| format!("'{}' is not a time", clip(&Secrets::Masked.mask(text), 40))));
            return None;
        };
        let mut entry = Composed::new(time, self.source, self.component, message);
        entry.line = Some(field.line_in(self.text).unwrap_or(0));
        self.entries.push(entry);
        self.entries.last_mut()
    }

    /// Adds an entry if the object is being deleted. `stamp` names whose deletion that is, and gets the finalizers.
    pub(super) fn deletion(&mut self, subject: &str, object: &Value<'_>, stamp: Option<Statement>) {
        let Some(entry) = self.at(object.at("metadata.deletionTimestamp"), &format!("{subject} marked for deletion"))
        else {
            return;
        };
        let finalizers: Vec<&str> = object.at("metadata.finalizers").items().iter().map(Value::str).collect();
        entry.statements.extend(stamp.map(|stamp| stamp.detail(&*finalizers.join(", "))));
    }

    /// Adds `subject: Type=Status (Reason): message`.
    pub(super) fn condition(&mut self, subject: &str, condition: &Value<'_>) -> Option<&mut Composed> {
        let mut message = format!("{subject}: {}={}", condition.get("type").str(), condition.get("status").str());
        message.extend(condition.get("reason").text().map(|reason| format!(" ({reason})")));
        message.extend(condition.get("message").text().map(|text| format!(": {text}")));
        self.at(condition.any(&["lastTransitionTime", "lastProbeTime"]), &message)
    }
}

/// The field that marks an object as a row of a table. A column that is shown and blank is an empty text.
pub(crate) const IS_ROW: &str = "isRow";

/// `value` is what was read from the field at `path`.
pub(super) fn shown<T>(object: &Value<'_>, path: &str, value: Option<T>) -> Shown<T> {
    Shown::of(value, object.get(IS_ROW).is_null() || !object.at(path).is_null())
}

/// The addresses and host names of a Machine or Node.
pub(super) fn addresses(object: &Value<'_>) -> Shown<Vec<String>> {
    let entries = object.at("status.addresses").items();
    let addresses: Vec<String> = entries.iter().filter_map(|entry| entry.get("address").owned()).collect();
    shown(object, "status.addresses", Some(addresses).filter(|addresses| !addresses.is_empty()))
}

pub(super) fn provider_id(object: &Value<'_>) -> Shown<String> {
    match object.any(&["spec.providerID", "status.providerID"]).owned() {
        // An Insights archive overwrites it, the same for every machine.
        Some(id) if id.bytes().all(|byte| byte == b'x') => Shown::NotShown,
        id => shown(object, "spec.providerID", id),
    }
}
