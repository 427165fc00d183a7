//! What a situation is told with, and what comes of it.

use crate::lifecycle::Subject;
use crate::model::{Component, Owner};
use crate::text::shell_quote;
use crate::vocab::Cause;

pub(super) const COLLECT_JOURNAL: &str =
    "Collect the host's journal or serial console, and give it to machline as another PATH";

/// A situation in words.
pub(crate) struct Account {
    pub(crate) summary: String,
    pub(crate) owner: Owner,
    pub(crate) steps: Vec<String>,
}

impl Account {
    pub(super) fn new(owner: Owner, summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), owner, steps: Vec::new() }
    }

    pub(super) fn and(mut self, sentence: impl AsRef<str>) -> Self {
        self.summary.push(' ');
        self.summary.push_str(sentence.as_ref());
        self
    }

    pub(super) fn and_if(self, applies: bool, sentence: impl AsRef<str>) -> Self {
        if applies { self.and(sentence) } else { self }
    }

    pub(super) fn step(mut self, step: impl Into<String>) -> Self {
        self.steps.push(step.into());
        self
    }
}

/// A cause, as the summary of its effect names it.
pub(crate) struct Reason {
    /// Without its full stop.
    pub(super) clause: String,
    pub(super) step: String,
}

/// What the telling of a situation may draw on, beside the situation itself.
pub(crate) struct Teller<'a> {
    /// The verdict's first machine. It is for next steps: a summary must hold for every machine of its finding.
    pub(crate) subject: Option<Subject<'a>>,
    pub(crate) cause: Option<Cause>,
    /// One verdict's duration, or the range of several.
    pub(crate) duration: &'a str,
    pub(crate) reasons: &'a [Reason],
}

impl Teller<'_> {
    /// `oc -n NAMESPACE VERB machine NAME`.
    pub(super) fn oc_machine(&self, verb: &str) -> String {
        let is_cluster_api = self.subject.and_then(Subject::machine).is_some_and(|machine| machine.is_cluster_api);
        let (component, resource) = match is_cluster_api {
            true => (Component::ClusterApi, "machines.cluster.x-k8s.io"),
            false => (Component::MachineController, "machine"),
        };
        let object =
            self.subject.and_then(|subject| Some(subject.history.objects.get(subject.identity.machine_object?)));
        let namespace = object.map(|object| &*object.namespace).filter(|namespace| !namespace.is_empty());
        let name = object.map(|object| &*object.name).or(self.subject.map(Subject::name)).unwrap_or("NAME");
        format!(
            "oc -n {} {verb} {resource} {}",
            shell_quote(namespace.unwrap_or(component.namespace())),
            shell_quote(name)
        )
    }

    /// The Node's name, ready for a shell.
    pub(super) fn node(&self) -> String {
        shell_quote(self.subject.and_then(|subject| subject.identity.node.as_deref()).unwrap_or("NODE")).into_owned()
    }
}

/// A part of a situation that its summary does not show. It never makes two situations differ.
pub(crate) struct Aside<T>(pub(crate) T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
