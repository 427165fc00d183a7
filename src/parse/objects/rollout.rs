//! What objects say of a MachineConfig rollout: pools, MachineConfigNodes and the annotations on a Node.

use super::object::Composer;
use crate::model::{FactKind as F, Statement};
use crate::parse::document::Value;
use crate::rules::Phrase;
use crate::vocab::{Cause, vocabulary};

const ANNOTATION_PREFIX: &str = "machineconfiguration.openshift.io/";
const DRAIN_REQUEST: &str = "drain-";
const WHOLE: usize = 100;

vocabulary! {
    pub(crate) enum DaemonState {
        Done = "Done",
        Working = "Working",
        Degraded = "Degraded",
        Unreconcilable = "Unreconcilable",
    }
}

/// Where a Node stands in its pool's rollout.
#[derive(Debug)]
pub(crate) struct NodeConfig {
    pub(crate) current: Option<String>,
    pub(crate) desired: Option<String>,
    pub(crate) state: DaemonState,
    /// It has been given a config or an image that it does not run yet.
    pub(crate) is_behind: bool,
    pub(crate) is_draining: bool,
    pub(crate) is_drained: bool,
    pub(crate) is_rebooting: bool,
}

impl NodeConfig {
    pub(crate) fn is_degraded(&self) -> bool {
        matches!(self.state, DaemonState::Degraded | DaemonState::Unreconcilable)
    }

    pub(crate) fn is_updating(&self) -> bool {
        self.is_behind || self.state == DaemonState::Working
    }
}

#[derive(Debug)]
pub(crate) struct Pool {
    pub(crate) is_paused: bool,
    pub(crate) target: Option<String>,
    /// The last config that all of its Nodes had.
    pub(crate) finished: Option<String>,
    pub(crate) nodes: usize,
    pub(crate) updated: usize,
    pub(crate) degraded: usize,
    pub(crate) max_unavailable: usize,
}

impl Pool {
    pub(crate) fn is_behind(&self) -> bool {
        self.target.is_some() && self.target != self.finished
    }
}

/// From `rendered-POOL-HASH`.
pub(crate) fn pool_of_config(config: &str) -> Option<&str> {
    Some(config.strip_prefix("rendered-")?.rsplit_once('-')?.0)
}

/// `None` for a Node that no daemon has annotated. `seen` dates the annotations, which state no time.
pub(super) fn node_config(
    name: &str,
    object: &Value<'_>,
    seen: &Value<'_>,
    composer: &mut Composer<'_>,
) -> Option<NodeConfig> {
    let annotation = |key: &str| object.at("metadata.annotations").get(&format!("{ANNOTATION_PREFIX}{key}"));
    let differ = |current: &str, desired: &str| annotation(current).str() != annotation(desired).str();
    let (current, desired) = (annotation("currentConfig").owned(), annotation("desiredConfig").owned());
    let wants_drain = annotation("desiredDrain").str().starts_with(DRAIN_REQUEST);
    let config = NodeConfig {
        state: DaemonState::from_word(annotation("state").str())?,
        is_behind: (current.is_some() && desired.is_some() && current != desired)
            || differ("currentImage", "desiredImage"),
        is_draining: wants_drain && differ("lastAppliedDrain", "desiredDrain"),
        is_drained: wants_drain && !differ("lastAppliedDrain", "desiredDrain"),
        is_rebooting: annotation("post-config-action").str() == "Rebooting",
        current,
        desired,
    };
    if !config.is_updating() && !config.is_degraded() {
        return Some(config);
    }
    let reason = annotation("reason").text().filter(|_| config.is_degraded());
    let mut message = format!("Node {name} was {} when gathered", config.state);
    message.extend(config.desired.iter().filter(|_| config.is_behind).map(|to| format!(", on its way to {to}")));
    message.extend(reason.map(|reason| format!(": {reason}")));
    let state_line = annotation("state").line_in(composer.text);
    if let Some(entry) = composer.at(seen, &message) {
        let cause = (config.state == DaemonState::Unreconcilable).then_some(Cause::Unreconcilable);
        let says = Statement { cause, ..Statement::new(F::UpdateStatus) };
        entry.warn_if(config.is_degraded()).says(says.node(name).detail(reason));
        entry.line = state_line.or(entry.line);
    }
    Some(config)
}

pub(super) fn pool(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) -> Pool {
    let number = |path| object.at(path).str().parse().unwrap_or(0);
    let target = object.at("spec.configuration.name").owned();
    let subject = format!("MachineConfigPool {name}");
    for condition in object.at("status.conditions").items() {
        let (kind, message) = (condition.get("type").str(), condition.get("message").str());
        let holds = condition.get("status").is_true();
        if !holds && message.is_empty() {
            continue;
        }
        let Some(entry) = composer.condition(&subject, condition) else { continue };
        match (kind, holds) {
            ("Updating", _) => {
                entry.says(Statement::new(F::PoolUpdating).detail(message));
            }
            ("Updated", true) => {
                entry.says(Statement::new(F::PoolUpdated).detail(target.as_deref()));
            }
            ("NodeDegraded", true) => entry.warn_if(true).statements.extend(reports_in(message)),
            // It only sums up the others.
            ("Degraded", true) => {
                entry.says(Statement::new(F::PoolDegraded));
            }
            ("Degraded", false) => {}
            (_, true) if kind.ends_with("Degraded") => {
                let cause = if kind == "RenderDegraded" {
                    Some(Cause::Render)
                } else {
                    kind.contains("Build").then_some(Cause::OsUpdate)
                };
                entry.warn_if(true).says(Statement { cause, ..Statement::new(F::RenderFailed).detail(message) });
            }
            _ => {}
        }
    }
    let nodes = number("status.machineCount");
    Pool {
        is_paused: object.at("spec.paused").is_true(),
        finished: object.at("status.configuration.name").owned(),
        updated: number("status.updatedMachineCount"),
        degraded: number("status.degradedMachineCount"),
        max_unavailable: max_unavailable(object.at("spec.maxUnavailable").str(), nodes),
        target,
        nodes,
    }
}

/// A percentage is rounded down, and the controller never takes less than 1.
fn max_unavailable(setting: &str, nodes: usize) -> usize {
    let most = match setting.strip_suffix('%') {
        Some(percent) => percent.parse::<usize>().map(|percent| nodes.saturating_mul(percent) / WHOLE),
        None => setting.parse(),
    };
    most.unwrap_or(1).max(1)
}

/// `Node a is reporting: "why", Node b is reporting: "why"`.
fn reports_in(message: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    for separator in Phrase::NodeReports.words() {
        let parts: Vec<&str> = message.split(separator).collect();
        for pair in parts.windows(2) {
            let node = pair[0].rsplit(' ').next();
            let quoted = pair[1].strip_prefix('"').and_then(|rest| rest.rsplit_once('"'));
            let reason = quoted.map_or(pair[1], |(reason, _)| reason).replace("\\\"", "\"").replace("\\n", "\n");
            statements.push(Statement::new(F::UpdateFailed).node(node).detail(&*reason));
        }
    }
    statements
}

/// Its conditions are reset after each update, so only those that are under way or done are steps.
pub(super) fn config_node(name: &str, object: &Value<'_>, composer: &mut Composer<'_>) {
    let desired = object.at("spec.configVersion.desired").text();
    let is_behind = desired != object.at("status.configVersion.current").text();
    let subject = format!("MachineConfigNode {name}");
    for condition in object.at("status.conditions").items() {
        let (kind, detail) = match (condition.get("type").str(), condition.get("status").str()) {
            ("NodeDegraded", "True") => (F::UpdateFailed, condition.get("message").text()),
            ("Updated", "True") => (F::UpdateSettled, None),
            _ if !is_behind => continue,
            ("Updated", "False") => (F::UpdateTargeted, desired),
            ("Cordoned", "True") => (F::Cordoned, None),
            ("Drained", "Unknown") => (F::UpdateDraining, None),
            ("Drained", "True") => (F::UpdateDrained, None),
            ("AppliedFilesAndOS" | "AppliedOSImage", "Unknown" | "True") => (F::OsUpdating, None),
            ("RebootedNode", "Unknown") => (F::Rebooting, desired),
            ("RebootedNode", "True") => (F::NodeRecovered, None),
            ("Uncordoned", "True") => (F::Uncordoned, None),
            _ => continue,
        };
        if let Some(entry) = composer.condition(&subject, condition) {
            entry.warn_if(kind == F::UpdateFailed).says(Statement::new(kind).node(name).detail(detail));
        }
    }
}
