//! One row of a table, as an object.

use super::tree::{NOW, Tree};
use crate::model::{Flavour, Kind};
use crate::parse::objects::IS_ROW;
use crate::time::Span;

const MACHINE_PHASES: [&str; 7] =
    ["Pending", "Provisioning", "Provisioned", "Running", "Failed", "Deleting", "Deleted"];
const HOST_STATES: [&str; 12] = [
    "unmanaged",
    "registering",
    "inspecting",
    "preparing",
    "available",
    "ready",
    "provisioning",
    "provisioned",
    "deprovisioning",
    "deleting",
    "error",
    "externally",
];
const HOST_STATUSES: [&str; 5] = ["OK", "discovered", "error", "delayed", "detached"];
const DAYS_A_YEAR: i64 = 365;

/// `90s`, `7m49s`, `3d2h` or `2y10d`.
pub(super) fn age(word: &str) -> Option<Span> {
    let (years, rest) = match word.split_once('y') {
        Some((years, rest)) => (years.parse::<u8>().ok()?, if rest.is_empty() { "0d" } else { rest }),
        None => (0, word),
    };
    let is_whole = rest.starts_with(|c: char| c.is_ascii_digit()) && !rest.contains('.');
    Some(Span::parse(rest).filter(|_| is_whole)? + Span::hours(24 * DAYS_A_YEAR) * i64::from(years))
}

pub(super) fn is_age(word: &str) -> bool {
    age(word).is_some()
}

/// As `Value::time` reads it.
pub(super) fn ago(word: &str) -> String {
    age(word).map(|age| format!("{}s ago", age.as_secs_f64())).unwrap_or_default()
}

fn is_flag(word: &str) -> bool {
    matches!(word, "True" | "False" | "Unknown")
}

fn is_node_status(word: &str) -> bool {
    matches!(word.split(',').next(), Some("Ready" | "NotReady" | "Unknown"))
}

fn is_csr_condition(word: &str) -> bool {
    matches!(word.split(',').next(), Some("Pending" | "Approved" | "Denied"))
}

/// Its Machines. One version writes `NODENAME`, and the next `NODE NAME`.
pub(super) fn is_of_cluster_api(heading: &[&str]) -> bool {
    heading.contains(&"PHASE")
        && (heading.contains(&"NODENAME") || heading.windows(2).any(|pair| pair == ["NODE", "NAME"]))
}

/// For a row with no heading and no command above it.
pub(super) fn kind_by_shape(line: &str) -> Option<Kind> {
    let row = Row::new(line, 0, &[]);
    let is_sure = |kind: &Kind| match (kind, &row.cells[..]) {
        (Kind::Machine, [name, phase, ..]) => name.contains('-') && MACHINE_PHASES.contains(phase),
        (Kind::Csr, [name, ..]) => name.starts_with("csr-"),
        (Kind::Pool, [_, config, ..]) => config.starts_with("rendered-"),
        (Kind::Node, [.., _]) => row.cells.iter().any(|cell| cell.starts_with("v1.")),
        (Kind::Event, _) => true,
        _ => false,
    };
    Kind::ALL.iter().copied().filter(is_sure).find(|&kind| row.object(kind).is_some())
}

pub(super) struct Row<'a> {
    text: &'a str,
    line: u32,
    heading: &'a [&'a str],
    namespace: &'a str,
    /// Without the namespace. A cell that has spaces in it is several.
    cells: Vec<&'a str>,
}

impl<'a> Row<'a> {
    pub(super) fn new(text: &'a str, line: u32, heading: &'a [&'a str]) -> Self {
        let mut cells: Vec<&str> = text.split_whitespace().collect();
        let has_namespace = match heading.first() {
            Some(first) => *first == "NAMESPACE",
            None => Flavour::all().filter_map(Flavour::namespace).any(|namespace| cells.first() == Some(&namespace)),
        };
        let namespace = if has_namespace && !cells.is_empty() { cells.remove(0) } else { "" };
        Self { text, line, heading, namespace, cells }
    }

    /// For a row that names none itself.
    pub(super) fn or_in_namespace(self, namespace: &'a str) -> Self {
        if self.namespace.is_empty() { Self { namespace, ..self } } else { self }
    }

    /// `None` if it is not a row of that kind's table.
    pub(super) fn object(&self, kind: Kind) -> Option<Tree> {
        if kind == Kind::Event {
            return self.event();
        }
        // Several kinds in one command are printed as `kind.group/name`.
        let name = self.cells.first()?.rsplit('/').next()?;
        if name.contains(|c: char| c.is_ascii_uppercase() || ":\"".contains(c)) {
            return None;
        }
        let mut object = Tree::object(kind, name, self.line);
        object.set(IS_ROW, "true", self.line);
        if matches!(kind, Kind::Machine | Kind::MachineSet | Kind::BareMetalHost) {
            object.set("metadata.namespace", self.namespace, self.line);
        }
        let age_at = self.cells.iter().skip(1).position(|cell| is_age(cell)).map(|at| at + 1);
        if let Some(at) = age_at.filter(|_| kind != Kind::ClusterOperator) {
            object.set("metadata.creationTimestamp", &ago(self.cells[at]), self.line);
        }
        let (before, after) =
            age_at.map_or((&self.cells[1..], &[][..]), |at| (&self.cells[1..at], &self.cells[at + 1..]));
        let has_age = age_at.is_some() || (!self.heading.is_empty() && !self.heading.contains(&"AGE"));
        match kind {
            Kind::Machine if has_age => self.machine(&mut object, before, after),
            Kind::NodeClaim if has_age => self.node_claim(&mut object, before, after),
            Kind::MachineSet if has_age => self.machine_set(&mut object, before),
            Kind::Node if has_age => self.node(&mut object, before, after),
            Kind::Csr if has_age => self.csr(&mut object, after),
            Kind::Pool => self.pool(&mut object, before),
            Kind::BareMetalHost => self.host(&mut object, before),
            Kind::ClusterOperator => self.operator(&mut object, before, self.cells[age_at?], after),
            _ => None,
        }?;
        Some(object)
    }

    fn condition(&self, object: &mut Tree, fields: &[(&str, &str)]) {
        object.push("status.conditions", Tree::map(&[fields, &[("lastTransitionTime", NOW)]].concat(), self.line));
    }

    /// The line from this cell on, with its own spacing.
    fn rest_from(&self, cell: Option<&&str>) -> &str {
        let start = cell.map_or(self.text.len(), |cell| cell.as_ptr() as usize - self.text.as_ptr() as usize);
        self.text[start..].trim_end()
    }

    fn machine(&self, object: &mut Tree, before: &[&str], after: &[&str]) -> Option<()> {
        let is_cluster_api = is_of_cluster_api(self.heading);
        // Up to the age there are at most the phase, the type, the region and the zone.
        if before.len() > "PHASE TYPE REGION ZONE".split(' ').count() && !is_cluster_api {
            return None;
        }
        let phase = before.iter().find(|cell| MACHINE_PHASES.contains(cell));
        object.set("status.phase", phase.unwrap_or(&""), self.line);
        object.set("status.lastUpdated", NOW, self.line);
        let wide = if is_cluster_api { before.get(1..).unwrap_or_default() } else { after };
        let provider_at = wide.iter().position(|cell| cell.contains("://"));
        let has_node = provider_at.map_or(phase == Some(&"Running"), |at| at > 0);
        // A Machine is Running from when it has a Node, so the phases before that show that it has none.
        let is_wide = self.heading.contains(&"PROVIDERID") || provider_at.is_some();
        if is_wide || matches!(phase, Some(&("Provisioning" | "Provisioned"))) {
            *object.at("status.nodeRef.name") = Tree::text("", self.line);
        }
        if is_wide {
            *object.at("spec.providerID") = Tree::text("", self.line);
        }
        if let Some(node) = wide.first().filter(|cell| has_node && !MACHINE_PHASES.contains(cell)) {
            object.set("status.nodeRef.name", node, self.line);
        }
        if let Some(at) = provider_at {
            object.set("spec.providerID", wide[at], self.line);
        }
        if is_cluster_api {
            object.set("apiVersion", "cluster.x-k8s.io/v1beta1", self.line);
            object.set("spec.clusterName", before.first()?, self.line);
            if has_node && before.iter().find(|cell| is_flag(cell)) == Some(&"True") {
                self.condition(object, &[("type", "NodeReady"), ("status", "True")]);
            }
        } else if let Some(state) = after.last().filter(|cell| !cell.contains("://") && (after.len() > 1 || !has_node))
        {
            object.set("status.providerStatus.instanceState", state, self.line);
        }
        Some(())
    }

    /// Up to `READY` its cells fill from the left: the type once it is launched, and last of all the Node.
    fn node_claim(&self, object: &mut Tree, before: &[&str], after: &[&str]) -> Option<()> {
        let (ready, filled) = before.split_last().filter(|(ready, _)| is_flag(ready))?;
        let columns = self.heading.iter().skip_while(|column| **column != "TYPE").position(|column| *column == "READY");
        let node = filled.last().filter(|_| Some(filled.len()) == columns || (columns.is_none() && *ready == "True"));
        *object.at("status.nodeRef.name") = Tree::text(node.unwrap_or(&""), self.line);
        object.set("spec.providerID", after.iter().find(|cell| cell.contains("://")).unwrap_or(&""), self.line);
        if !filled.is_empty() {
            object.set("status.phase", "Provisioned", self.line);
        }
        if *ready == "True" {
            self.condition(object, &[("type", "Initialized"), ("status", ready)]);
        }
        Some(())
    }

    /// A count of zero is left blank, and only at the end of the row.
    fn machine_set(&self, object: &mut Tree, counts: &[&str]) -> Option<()> {
        counts.iter().all(|cell| cell.parse::<u32>().is_ok()).then_some(())?;
        for (number, path) in ["spec.replicas", "status.replicas", "status.readyReplicas"].into_iter().enumerate() {
            object.set(path, counts.get(number).unwrap_or(&"0"), self.line);
        }
        Some(())
    }

    fn node(&self, object: &mut Tree, before: &[&str], after: &[&str]) -> Option<()> {
        let status = before.first().filter(|cell| is_node_status(cell))?;
        let is_ready = if status.starts_with("Ready") { "True" } else { "False" };
        self.condition(object, &[("type", "Ready"), ("status", is_ready)]);
        if status.contains("SchedulingDisabled") {
            object.set("spec.unschedulable", "true", self.line);
        }
        for role in before.get(1).iter().flat_map(|roles| roles.split(',')).filter(|role| *role != "<none>") {
            object.add_role(role, self.line);
        }
        object.set("status.nodeInfo.kubeletVersion", after.first().unwrap_or(&""), self.line);
        object.set("status.nodeInfo.containerRuntimeVersion", after.last().unwrap_or(&""), self.line);
        for address in after.iter().filter(|cell| cell.parse::<std::net::IpAddr>().is_ok()) {
            object.push("status.addresses", Tree::map(&[("type", "InternalIP"), ("address", address)], self.line));
        }
        Some(())
    }

    fn csr(&self, object: &mut Tree, after: &[&str]) -> Option<()> {
        let conditions = after.last().filter(|cell| is_csr_condition(cell))?;
        let mut names = after.iter().filter(|cell| cell.contains([':', '/']));
        let (first, second) = (names.next().unwrap_or(&""), names.next());
        let (signer, user) = second.map_or((&"", first), |user| (first, user));
        object.set("spec.signerName", signer, self.line);
        object.set("spec.username", user, self.line);
        for condition in conditions.split(',').filter(|word| !matches!(*word, "Pending" | "Issued")) {
            object.push("status.conditions", Tree::map(&[("type", condition)], self.line));
        }
        Some(())
    }

    fn pool(&self, object: &mut Tree, cells: &[&str]) -> Option<()> {
        let flags = cells.iter().position(|cell| is_flag(cell))?;
        let [_updated, updating, degraded, counts @ ..] = &cells[flags..] else { return None };
        if flags > 0 {
            object.set("status.configuration.name", cells[0], self.line);
        }
        let paths = ["machineCount", "readyMachineCount", "updatedMachineCount", "degradedMachineCount"];
        for (path, count) in paths.iter().zip(counts) {
            object.set(&format!("status.{path}"), count, self.line);
        }
        self.condition(object, &[("type", "Updating"), ("status", updating)]);
        self.condition(object, &[("type", "Degraded"), ("status", degraded)]);
        Some(())
    }

    fn host(&self, object: &mut Tree, cells: &[&str]) -> Option<()> {
        let online = cells.iter().position(|cell| matches!(*cell, "true" | "false"))?;
        let mut before = &cells[..online];
        if self.heading.get(1..3).is_some_and(|columns| columns.contains(&"STATUS")) || before.first() == Some(&"OK") {
            before = before
                .split_first()
                .filter(|(first, _)| HOST_STATUSES.contains(first))
                .map_or(before, |(_, rest)| rest);
        }
        let state_len = before.iter().take_while(|cell| HOST_STATES.contains(cell) || **cell == "registration").count();
        object.set("status.provisioning.state", &before[..state_len].join(" "), self.line);
        let consumer = before.get(state_len).filter(|cell| cell.contains('-') && !cell.contains("://"));
        object.set("spec.consumerRef.name", consumer.unwrap_or(&""), self.line);
        object.set("status.errorMessage", &cells[online + 1..].join(" "), self.line);
        object.set("status.lastUpdated", NOW, self.line);
        Some(())
    }

    fn operator(&self, object: &mut Tree, before: &[&str], since: &str, after: &[&str]) -> Option<()> {
        let [.., available, _progressing, degraded] = before else { return None };
        (is_flag(available) && is_flag(degraded)).then_some(())?;
        let message = self.rest_from(after.first());
        // SINCE is that of Available, and the message is that of the worst condition.
        let why_unavailable = if *available == "False" { message } else { "" };
        let fields = [
            ("type", "Available"),
            ("status", available),
            ("message", why_unavailable),
            ("lastTransitionTime", &ago(since)),
        ];
        object.push("status.conditions", Tree::map(&fields, self.line));
        self.condition(
            object,
            &[("type", "Degraded"), ("status", degraded), ("message", if *degraded == "True" { message } else { "" })],
        );
        Some(())
    }

    /// `LAST SEEN` may be `2m (x5 over 10m)`. A wide table has more columns on either side of the message.
    fn event(&self) -> Option<Tree> {
        let type_at = self
            .cells
            .iter()
            .take("2m (x5 over 10m) TYPE".split(' ').count())
            .position(|cell| matches!(*cell, "Normal" | "Warning"))?;
        let [event_type, reason, about, rest @ ..] = &self.cells[type_at..] else { return None };
        let seen = self.cells.first().filter(|cell| is_age(cell) || **cell == "<unknown>")?;
        let (kind, name) = about.split_once('/')?;
        let mut message = self.rest_from(rest.first());
        if self.heading.contains(&"SOURCE") {
            // The message is the longest of the cells that are left.
            message =
                message.split("  ").max_by_key(|cell| cell.trim().matches(' ').count()).unwrap_or_default().trim();
        }
        let kind = Kind::ALL
            .iter()
            .find(|known| known.as_str().eq_ignore_ascii_case(kind))
            .map_or(kind, |known| known.as_str());
        let mut event = event(event_type, reason, message, self.line);
        event.set("lastTimestamp", &ago(if is_age(seen) { seen } else { "0s" }), self.line);
        event.set("metadata.namespace", self.namespace, self.line);
        *event.at("involvedObject") = Tree::map(&[("kind", kind), ("name", name)], self.line);
        Some(event)
    }
}

pub(super) fn event(event_type: &str, reason: &str, message: &str, line: u32) -> Tree {
    Tree::map(&[("kind", Kind::Event.as_str()), ("type", event_type), ("reason", reason), ("message", message)], line)
}
