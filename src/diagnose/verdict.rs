//! One check's conclusion about one machine, before like conclusions are merged into a finding.

use crate::lifecycle::Subject;
use crate::model::{Entry, Fact, MachineId};
use crate::time::Span;
use crate::vocab::{Cause, FindingKind, Milestone, Severity};

/// Stands in a summary for the verdict's span, or for the range of spans in a merged finding.
pub(super) const SPAN: &str = "\u{1}";

/// The component whose team should look.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    MachineApi,
    Cloud,
    MachineConfig,
    Host,
    Node,
    Network,
    Workload,
    Test,
    Administrator,
}

impl Owner {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::MachineApi => "Machine API",
            Self::Cloud => "Cloud account or provider",
            Self::MachineConfig => "Machine Config Operator",
            Self::Host => "Host (RHCOS, first boot)",
            Self::Node => "Node (kubelet)",
            Self::Network => "Networking",
            Self::Workload => "Workload owner",
            Self::Test => "Test owner",
            Self::Administrator => "Cluster administrator",
        }
    }
}

pub(super) struct Verdict {
    pub(super) kind: FindingKind,
    pub(super) cause: Option<Cause>,
    pub(super) stage: Option<Milestone>,
    pub(super) severity: Severity,
    pub(super) certain: bool,
    pub(super) machines: Vec<MachineId>,
    pub(super) summary: String,
    pub(super) span: Option<Span>,
    pub(super) owner: Owner,
    pub(super) steps: Vec<String>,
    pub(super) evidence: Vec<Entry>,
}

/// Anything that can be cited.
pub(super) trait Citable {
    fn entry(self) -> Entry;
}

impl Citable for Entry {
    fn entry(self) -> Entry {
        self
    }
}

impl Citable for &Fact {
    fn entry(self) -> Entry {
        self.entry
    }
}

impl Verdict {
    pub(super) fn new(kind: FindingKind, severity: Severity, owner: Owner, summary: impl Into<String>) -> Self {
        let (summary, machines, steps, evidence) = (summary.into(), Vec::new(), Vec::new(), Vec::new());
        Self {
            kind,
            cause: None,
            stage: None,
            severity,
            certain: true,
            machines,
            summary,
            span: None,
            owner,
            steps,
            evidence,
        }
    }

    pub(super) fn about(mut self, subject: Subject<'_>) -> Self {
        self.machines.push(subject.id);
        self
    }

    pub(super) fn about_all<'a>(self, subjects: impl IntoIterator<Item = Subject<'a>>) -> Self {
        subjects.into_iter().fold(self, Self::about)
    }

    pub(super) fn cause(self, cause: impl Into<Option<Cause>>) -> Self {
        Self { cause: cause.into(), ..self }
    }

    pub(super) fn stage(self, stage: Milestone) -> Self {
        Self { stage: Some(stage), ..self }
    }

    pub(super) fn certain_if(self, certain: bool) -> Self {
        Self { certain: self.certain && certain, ..self }
    }

    pub(super) fn span(self, span: impl Into<Option<Span>>) -> Self {
        Self { span: span.into(), ..self }
    }

    pub(super) fn and(mut self, sentence: impl Into<Option<String>>) -> Self {
        self.summary.extend(sentence.into().map(|sentence| format!(" {sentence}")));
        self
    }

    pub(super) fn step(mut self, step: impl Into<String>) -> Self {
        self.steps.push(step.into());
        self
    }

    pub(super) fn cite<C: Citable>(mut self, evidence: impl IntoIterator<Item = C>) -> Self {
        self.evidence.extend(evidence.into_iter().map(Citable::entry));
        self
    }

    /// Cites the first and the last of a run of repeats.
    pub(super) fn cite_ends<C: Citable>(self, mut evidence: impl DoubleEndedIterator<Item = C>) -> Self {
        self.cite(evidence.next()).cite(evidence.next_back())
    }
}

/// `oc -n openshift-machine-api VERB machine NAME`.
pub(super) fn oc_machine(verb: &str, subject: Subject<'_>) -> String {
    let (namespace, kind) = match subject.machine() {
        Some(machine) if machine.is_cluster_api => ("openshift-cluster-api", "machines.cluster.x-k8s.io"),
        _ => ("openshift-machine-api", "machine"),
    };
    format!("oc -n {namespace} {verb} {kind} {}", crate::text::shell_quote(subject.name()))
}

pub(super) fn controller_logs(container: &str) -> String {
    if container.contains("approver") {
        format!("oc -n openshift-cluster-machine-approver logs deploy/machine-approver -c {container}")
    } else {
        format!("oc -n openshift-machine-api logs deploy/machine-api-controllers -c {container}")
    }
}
