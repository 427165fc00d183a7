//! A health check or the autoscaler deletes machines before they can join.

use super::account::{Account, Teller};
use crate::model::Owner;

#[derive(PartialEq)]
pub(crate) struct RemediationLoop {
    pub(crate) is_by_autoscaler: bool,
    pub(crate) victims: usize,
    pub(crate) machine_set: Option<String>,
    pub(crate) reason: Option<String>,
    pub(crate) has_stopped: bool,
}

impl RemediationLoop {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let reason = self.reason.as_ref().map(|reason| format!(" (\"{reason}\")")).unwrap_or_default();
        let (remover, remedy) = match self.is_by_autoscaler {
            true => ("the autoscaler", "Raise the ClusterAutoscaler's maxNodeProvisionTime"),
            false => ("a health check", "Pause the MachineHealthCheck or raise its nodeStartupTimeout"),
        };
        let summary = format!(
            "In {} {remover} deleted {} machines of {} before they could join{reason}.",
            teller.duration,
            self.victims,
            self.machine_set.as_deref().unwrap_or("one role")
        );
        Account::new(Owner::Administrator, summary)
            .and(if self.has_stopped {
                "It has stopped."
            } else {
                "It is still going, and each deletion destroys the evidence."
            })
            .step(format!("{remedy}, then find out why one machine does not join"))
    }
}
