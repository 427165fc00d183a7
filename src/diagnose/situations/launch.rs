//! The cloud refused an instance, or was never asked for one.

use super::account::{Account, Teller};
use crate::model::Owner;
use crate::vocab::Cause;

#[derive(PartialEq)]
pub(crate) enum Launch {
    /// The controller goes on trying.
    Refused {
        error: String,
        has_waited: bool,
    },
    RefusedForGood {
        error: String,
    },
    Recovered {
        error: String,
    },
    /// The Machine is Failed for some reason other than a refusal.
    Failed {
        error: String,
    },
    /// There is no instance, and an error in words that no rule knows.
    Complains {
        error: String,
    },
    NotAttempted {
        remark: Option<String>,
    },
    Unanswered {
        remark: Option<String>,
    },
    /// No log covers the time in which it should have been attempted.
    Unwatched {
        remark: Option<String>,
    },
}

impl Launch {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::Refused { error, has_waited } => {
                refusal(teller, format!("The instance could not be created: \"{error}\"."))
                    .and_if(*has_waited, format!("The Machine has waited {duration}."))
            }
            Self::RefusedForGood { error } => {
                refusal(teller, format!("The instance could not be created: \"{error}\"."))
                    .and("The Machine is Failed and will not be retried.")
                    .step(teller.replace_machine())
            }
            Self::Recovered { error } => {
                refusal(teller, format!("Creating the instance failed for {duration} before it worked: \"{error}\"."))
            }
            Self::Failed { error } => refusal(teller, format!("The Machine is Failed: \"{error}\".")),
            Self::Complains { error } => {
                let summary = format!(
                    "After {duration} the Machine has no instance. A lead: the last complaint about it is \"{error}\"."
                );
                if teller.cause.is_some() { refusal(teller, summary) } else { no_instance(teller, summary, None) }
            }
            Self::NotAttempted { remark } => {
                let summary = format!("In {duration} the machine controller has not tried to create the instance.");
                no_instance(teller, summary, remark.as_deref())
            }
            Self::Unanswered { remark } => {
                let summary = format!(
                    "The controller asked for the instance, and after {duration} it neither exists nor has been refused."
                );
                no_instance(teller, summary, remark.as_deref())
            }
            Self::Unwatched { remark } => {
                let summary = format!(
                    "After {duration} the Machine has no instance, and no machine-controller log covers that time to say why."
                );
                no_instance(teller, summary, remark.as_deref())
            }
        }
    }
}

fn refusal(teller: &Teller<'_>, summary: String) -> Account {
    let (owner, step) = match teller.cause {
        Some(Cause::Credentials) => (
            Owner::Cloud,
            "Check the Machine API's cloud credentials: oc -n openshift-cloud-credential-operator get credentialsrequests",
        ),
        Some(Cause::Permissions) => (
            Owner::Cloud,
            "Grant the refused action to the Machine API's cloud identity, or find the policy that denies it",
        ),
        Some(Cause::Quota) => (Owner::Cloud, "Raise the quota that the message names, or free some of it"),
        Some(Cause::Capacity) => (Owner::Cloud, "Free or add capacity, or try another zone or instance type"),
        Some(_) => (Owner::Administrator, "Correct the providerSpec in the MachineSet"),
        None => {
            (Owner::MachineApi, "Look up the failed call in the cloud's audit log, and give that log as another PATH")
        }
    };
    Account::new(owner, summary).step(step)
}

fn no_instance(teller: &Teller<'_>, summary: String, remark: Option<&str>) -> Account {
    let mut account = Account::new(Owner::MachineApi, summary);
    if let Some(remark) = remark {
        account = account.and(format!("It says: \"{remark}\"."));
    }
    account.step(teller.read_log(teller.controller())).step(teller.oc_machine("describe"))
}
