//! A stage that ended, but late.

use super::account::{Account, Teller};
use super::boot::HostStep;
use crate::model::{Component, Owner};
use crate::time::Span;
use crate::vocab::Milestone as M;

#[derive(PartialEq)]
pub(crate) struct SlowStage {
    pub(crate) start: M,
    pub(crate) end: M,
    pub(crate) yardstick: Yardstick,
    pub(crate) longest_step: Option<LongestStep>,
    pub(crate) hindrance: Option<Hindrance>,
}

/// What else accounts for the time.
#[derive(PartialEq)]
pub(crate) enum Hindrance {
    /// For this long before its controller went down.
    RefusedBefore(Span),
    NoNetworkPlugin,
    /// `is_own`: the controller that was awaited logged it, and not only other clients.
    ApiErrors {
        quote: String,
        is_own: bool,
    },
}

/// What it is slow beside.
#[derive(PartialEq)]
pub(crate) enum Yardstick {
    Siblings(Span),
    Budget(Span),
    /// It kept to its budget, and is told because something is known to have held it up.
    Usual,
}

/// The part of a first boot that took longest, by the host's own log.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LongestStep {
    pub(crate) took: Span,
    pub(crate) step: HostStep,
}

impl SlowStage {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let why = match (teller.clauses(false), &self.yardstick) {
            (Some(clauses), _) => format!(": {clauses}"),
            (None, Yardstick::Siblings(usual)) => format!(", where a typical sibling needed {usual}"),
            (None, Yardstick::Budget(allowed)) => format!("; the budget is {allowed}"),
            (None, Yardstick::Usual) => String::new(),
        };
        let mut account = Account::new(self.owner(), format!("{}{why}.", self.opening(teller.duration)));
        if let Some(hindrance) = &self.hindrance {
            account = account.and(hindrance.sentence());
        }
        account = teller.with_coincidences(account);
        if let Some(LongestStep { took, step }) = self.longest_step {
            account = account.and(format!("Its journal shows that {took} of that went on {}.", step.as_noun()));
        }
        account.step(teller.root().map_or_else(|| self.step(teller), |root| root.step.clone()))
    }

    fn opening(&self, duration: &str) -> String {
        match self.end {
            M::InstanceRequested => format!("The Machine waited {duration} for the controller to ask for its instance"),
            M::InstanceCreated => format!("The cloud took {duration} to create the instance"),
            M::IgnitionRequested => format!("The instance took {duration} to boot and ask for its config"),
            M::ClientCsrCreated if self.start == M::InstanceCreated => {
                format!("The host took {duration} from its launch to the kubelet's first CSR")
            }
            M::ClientCsrCreated => format!("The host took {duration} from ignition to the kubelet's first CSR"),
            M::ClientCsrApproved => format!("The client CSR waited {duration} for approval"),
            M::NodeRegistered => format!("The kubelet took {duration} to register its Node"),
            M::ServingCsrApproved => format!("The serving CSR waited {duration} for approval"),
            M::NodeReady => format!("The Node took {duration} to become Ready"),
            _ => format!("Deleting the Machine took {duration}"),
        }
    }

    fn owner(&self) -> Owner {
        match self.end {
            _ if self.hindrance == Some(Hindrance::NoNetworkPlugin) => Owner::Network,
            M::InstanceCreated | M::IgnitionRequested => Owner::Cloud,
            M::ClientCsrCreated => Owner::Host,
            M::NodeRegistered | M::NodeReady => Owner::Node,
            _ => Owner::MachineApi,
        }
    }

    fn step(&self, teller: &Teller<'_>) -> String {
        match self.end {
            M::IgnitionRequested | M::ClientCsrCreated | M::NodeRegistered | M::NodeReady => teller.read_host_log(),
            M::ClientCsrApproved | M::ServingCsrApproved => teller.read_log(Component::Approver),
            _ => teller.read_log(teller.controller()),
        }
    }
}

impl Hindrance {
    fn sentence(&self) -> String {
        match self {
            Self::RefusedBefore(span) => {
                format!("It had already been refused for {span} before that controller went down.")
            }
            Self::NoNetworkPlugin => "Its kubelet spent that time without a CNI configuration.".to_owned(),
            Self::ApiErrors { quote, is_own: true } => {
                format!("In that time the controller's own calls failed: \"{quote}\".")
            }
            Self::ApiErrors { quote, is_own: false } => {
                format!("Linked by timing alone, other clients' calls failed in that time: \"{quote}\".")
            }
        }
    }
}
