//! An instance that vanished, or that was made twice.

use super::account::{Account, Teller};
use crate::model::Owner;
use crate::text::list_some;
use crate::time::{Span, Timestamp};

const INSTANCES_SHOWN: usize = 4;

#[derive(PartialEq)]
pub(crate) enum Instance {
    /// `relaunches` is given when it keeps dying.
    Vanished {
        last_seen: Sighting,
        is_failed: bool,
        relaunches: Option<usize>,
        explanation: Explanation,
    },
    RequeueIgnored {
        asked_for: Option<Span>,
    },
    Duplicated {
        instances: Vec<String>,
        is_leaking: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sighting {
    Pending,
    Running,
    Never,
}

/// Whether the instance was really gone.
#[derive(PartialEq)]
pub(crate) enum Explanation {
    Terminated {
        at: Timestamp,
        by: String,
    },
    /// It was still there `later`, when it was seen again or someone terminated it.
    StaleAnswer {
        later: Span,
        terminated_by: Option<String>,
    },
    KeyDenied,
    DiedAtLaunch,
    TerminatedBySomeone,
    Unsettled,
}

impl Instance {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::Vanished { last_seen, is_failed, relaunches, explanation } => {
                let mut summary = match last_seen {
                    Sighting::Pending => {
                        format!("The instance was pending, and {duration} later the controller could not find it")
                    }
                    Sighting::Running => {
                        format!("The controller saw the instance, and {duration} later could not find it")
                    }
                    Sighting::Never => "The controller cannot find the instance that it created".to_owned(),
                };
                summary += if *is_failed { " and failed the Machine." } else { "." };
                if let Some(relaunches) = relaunches {
                    summary += &format!(" It has been launched again {relaunches} times.");
                }
                let account = explanation.tell(summary);
                if *is_failed { account.step(teller.replace_machine()) } else { account }
            }
            Self::RequeueIgnored { asked_for } => {
                let wanted = asked_for.map(|span| format!(" {span}")).unwrap_or_default();
                let summary = format!(
                    "The provider asked to wait{wanted}, but the controller had looked again {duration} later. \
                     That is too soon for the cloud to list a new instance, and it is why the instance seemed to vanish."
                );
                Account::new(Owner::MachineApi, summary).step(
                    "Report it against the machine controller: a status update starts a new pass before the requeue delay ends",
                )
            }
            Self::Duplicated { instances, is_leaking } => {
                let summary = format!(
                    "One Machine got {} instances: {}.",
                    instances.len(),
                    list_some(instances, INSTANCES_SHOWN)
                );
                Account::new(Owner::MachineApi, summary)
                    .and(if *is_leaking {
                        "Nothing shows that the extra one was terminated."
                    } else {
                        "The extra one is gone."
                    })
                    .step(format!(
                        "Terminate any instance other than the one in spec.providerID: {}",
                        teller.oc_machine("describe")
                    ))
            }
        }
    }
}

impl Explanation {
    fn tell(&self, opening: String) -> Account {
        const READ_STATE_REASON: &str =
            "Read the instance's state reason in the cloud, and give the cloud's audit log as another PATH";
        match self {
            Self::Terminated { at, by } => Account::new(Owner::Administrator, opening)
                .and(format!("It had been terminated at {} by {by}.", at.clock()))
                .step(format!("Ask why {by} terminated it")),
            Self::StaleAnswer { later, terminated_by } => {
                let how =
                    terminated_by.as_ref().map_or("it was seen again".to_owned(), |by| format!("{by} terminated it"));
                Account::new(Owner::MachineApi, opening)
                    .and(format!(
                        "The cloud's answer was stale: the instance was still there {later} later, when {how}."
                    ))
                    .step(
                        "Check whether the instance is still running without a Machine; \
                         newer controllers wait for the cloud to catch up",
                    )
            }
            Self::KeyDenied => Account::new(Owner::Cloud, opening)
                .and("A KMS call was denied as it launched, so its volume probably could not be encrypted.")
                .step("Let the Machine API's role use the KMS key"),
            Self::DiedAtLaunch => {
                Account::new(Owner::Cloud, opening).and("It died as it launched.").step(READ_STATE_REASON)
            }
            Self::TerminatedBySomeone => Account::new(Owner::Cloud, opening)
                .and("It was terminated; these files do not say by whom.")
                .step(READ_STATE_REASON),
            Self::Unsettled => Account::new(Owner::MachineApi, opening)
                .and("Only the cloud's records can tell a terminated instance from a stale answer.")
                .step("Export the cloud's audit log for this instance, and give it as another PATH"),
        }
    }
}
