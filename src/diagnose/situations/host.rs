//! What a host's own log shows.

use super::account::{Account, Teller};
use crate::lifecycle::Symptom;
use crate::model::Owner;
use crate::rules::Phrase;
use crate::vocab::Cause;

/// An ailment, ready to be told.
#[derive(PartialEq)]
pub(crate) struct Fault {
    pub(crate) symptom: Symptom,
    pub(crate) quote: String,
    /// It may have nothing to do with the trouble.
    pub(crate) is_lead: bool,
    /// That this host wrote the log is an inference.
    pub(crate) is_guess: bool,
}

/// A host fails, and no other finding tells of it.
#[derive(PartialEq)]
pub(crate) struct HostFailed {
    pub(crate) who: Who,
    pub(crate) fault: Fault,
    pub(crate) is_of_ignition: bool,
}

#[derive(PartialEq)]
pub(crate) enum Who {
    /// The finding lists it.
    Machine,
    BootstrapHost,
    Named(String),
    WriterOf {
        file: String,
    },
}

impl Fault {
    /// Without a capital or a full stop.
    pub(super) fn clause(&self) -> String {
        let what = match &self.symptom {
            Symptom::UnitFailed { unit, blocks: None } => format!("{unit} failed"),
            Symptom::UnitFailed { unit, blocks: Some(victim) } => {
                format!("{victim} never started, because {unit} failed")
            }
            Symptom::UnitKeepsFailing { unit } => format!("{unit} keeps failing"),
            Symptom::UnitBlocked { unit } => {
                return format!("{unit} never started, because a unit that it needs failed");
            }
            Symptom::UnitHangs { unit } => format!("the boot is still waiting for {unit}"),
            Symptom::Repeats { program } => format!("{program} keeps repeating an error"),
            Symptom::LastError { program } => format!("the last error is from {program}"),
            Symptom::Halted => "the boot has stopped".to_owned(),
        };
        format!("{what}: \"{}\"", self.quote)
    }

    pub(super) fn sentence(&self) -> String {
        let log = if self.is_guess { "a log that can only be this host's" } else { "its own log" };
        match self.is_lead {
            true => format!("A lead: in {log}, {}.", self.clause()),
            false => format!("By {log}, {}.", self.clause()),
        }
    }

    /// The step that the cause calls for, else the one for the unit.
    pub(super) fn add_steps(&self, account: Account, teller: &Teller<'_>) -> Account {
        let unit = match &self.symptom {
            Symptom::UnitFailed { unit, .. } | Symptom::UnitKeepsFailing { unit } => Some(unit),
            _ => None,
        };
        let account = match (step_for(teller.cause), unit) {
            _ if Phrase::KubeletAnonymous.is_in(&self.quote) => {
                account.step("The kubelet has no client certificate, so look for a pending CSR: oc get csr")
            }
            (Some(step), _) => account.step(step),
            (None, Some(unit)) => account.step(format!("Mend what {unit} complains of, then start it again")),
            (None, None) => account,
        };
        account.step(teller.read_host_log())
    }
}

fn step_for(cause: Option<Cause>) -> Option<&'static str> {
    Some(match cause? {
        Cause::ImagePull => "Check the host's route, DNS, proxy and pull secret for that registry",
        Cause::Certificates => {
            "Check the host's clock and the certificate's dates, and approve any pending CSR: oc get csr"
        }
        Cause::NameMismatch => {
            "Give the host its name back, by DHCP, reverse DNS or hostnamectl, then restart the kubelet"
        }
        Cause::Pressure => "Free disk space or memory on the host",
        Cause::Network => "Check the host's route, DNS and proxy for the address in the error",
        _ => return None,
    })
}

impl HostFailed {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let clause = self.fault.clause();
        let place = match &self.who {
            Who::Machine if self.fault.is_guess => "By a log that can only be this host's".to_owned(),
            Who::Machine => "On the host".to_owned(),
            Who::BootstrapHost => "On the bootstrap host".to_owned(),
            Who::Named(name) => format!("On {name}"),
            Who::WriterOf { file } => format!("On the host that wrote {file}"),
        };
        if self.is_of_ignition {
            let summary = format!("{place}, Ignition cannot get its config: \"{}\".", self.fault.quote);
            return Account::new(Owner::Host, summary)
                .step("Check that the config's server resolves from the host's subnet, answers, and has a certificate that the host trusts")
                .step(teller.read_host_log());
        }
        let owner = if teller.cause == Some(Cause::Kubelet) { Owner::Node } else { Owner::Host };
        self.fault.add_steps(Account::new(owner, format!("{place}, {clause}.")), teller)
    }
}
