//! Next steps that several situations share. Each fits the machine's API and would work in its state.

use super::account::Teller;
use crate::lifecycle::Subject;
use crate::model::Component;
use crate::parse::objects::CsrKind;
use crate::text::shell_quote;
use crate::vocab::{Source, State};

/// Wherever Cluster API is installed, a bare `machine` means its kind and not the Machine API's.
pub(super) const MACHINE_API_MACHINES: &str = "machines.machine.openshift.io";
const CLUSTER_API_MACHINES: &str = "machines.cluster.x-k8s.io";

impl Teller<'_> {
    pub(super) fn is_cluster_api(&self) -> bool {
        self.subject.is_some_and(Subject::is_cluster_api)
    }

    /// The controller that launches and removes this machine.
    pub(super) fn controller(&self) -> Component {
        if self.is_cluster_api() { Component::ClusterApi } else { Component::MachineController }
    }

    /// `oc -n NAMESPACE VERB RESOURCE NAME`.
    pub(super) fn oc_machine(&self, verb: &str) -> String {
        let resource = if self.is_cluster_api() { CLUSTER_API_MACHINES } else { MACHINE_API_MACHINES };
        let object = self.subject.and_then(|subject| Some(self.history.objects.get(subject.identity.machine_object?)));
        let namespace = object.map(|object| &*object.namespace).filter(|namespace| !namespace.is_empty());
        let name = object.map(|object| &*object.name).or(self.subject.map(Subject::name)).unwrap_or("NAME");
        let namespace = namespace.unwrap_or(self.controller().namespace());
        format!("oc -n {} {verb} {resource} {}", shell_quote(namespace), shell_quote(name))
    }

    /// The Node's name, ready for a shell.
    pub(super) fn node(&self) -> String {
        shell_quote(self.subject.and_then(|subject| subject.identity.node.as_deref()).unwrap_or("NODE")).into_owned()
    }

    /// The command that shows what these files say of the machine, or of anything if there is none.
    pub(super) fn timeline(&self, options: &str) -> String {
        match self.subject {
            Some(subject) => format!("machline timeline PATH... -m {} {options}", shell_quote(subject.name())),
            None => format!("machline timeline PATH... {options}"),
        }
    }

    /// Points into these files if they hold the component's log, and else says how to get it.
    pub(super) fn read_log(&self, component: Component) -> String {
        if self.history.has_log_of(component) {
            let command = self.timeline(&format!("--source {}", component.source()));
            format!("Read the log of {component} in these files: {command}")
        } else {
            format!("Add the log of {component} as another PATH: {}", component.log_command())
        }
    }

    /// Deleting a Machine replaces it only if something owns it.
    pub(super) fn replace_machine(&self) -> String {
        let delete = self.oc_machine("delete");
        match self.subject {
            Some(subject) if subject.identity.is_control_plane() => {
                "Follow the procedure for replacing a control plane machine, which first takes care of its etcd member"
                    .to_owned()
            }
            Some(subject) if subject.identity.set.is_none() => format!(
                "No MachineSet would make this Machine again, so save its spec and create it anew: {} -o yaml",
                self.oc_machine("get")
            ),
            _ => format!("Delete the Machine, and its MachineSet makes a new one: {delete}"),
        }
    }

    /// Never asks for a log that was given, and offers `oc` only where the API server can reach the kubelet.
    pub(super) fn read_host_log(&self) -> String {
        if self.subject.is_none_or(Subject::has_own_log) {
            let command = self.timeline("--source node --scope all");
            return format!("Read the rest of the host's log in these files: {command}");
        }
        let mut logs = self.history.files.logs().filter(|(_, log)| log.loose && log.source == Source::Node);
        if let Some((file, _)) = logs.find(|&(file, _)| self.history.roster.is_of_unknown_host(file)) {
            let name = self.history.files.name(file);
            return format!("Nothing tells which host wrote {name}: if it was this one, name the file after it");
        }
        if self.subject.is_some_and(serves_logs) {
            format!("Add the host's journal as another PATH: oc adm node-logs {}", self.node())
        } else {
            "Collect the host's journal or serial console, and give it to machline as another PATH".to_owned()
        }
    }
}

/// `oc adm node-logs` goes through the kubelet, which must be running and have a serving certificate.
fn serves_logs(subject: Subject<'_>) -> bool {
    let lacks_certificate =
        subject.csrs().iter().rfind(|csr| csr.kind == CsrKind::Serving).is_some_and(|csr| csr.approved.is_none());
    let is_reporting = subject.state() == State::Ready || subject.node().is_some_and(|node| !node.is_silent);
    is_reporting && !lacks_certificate
}
