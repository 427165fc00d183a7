//! What these files cannot show.

use super::account::{Account, Teller};
use super::steps::MACHINE_API_MACHINES;
use crate::model::Owner;
use crate::text::{count, for_count};
use crate::time::Timestamp;

#[derive(PartialEq)]
pub(crate) enum Gap {
    /// Nothing has come from the instance, and the server's logs could not show a request.
    NoTraceOfBoot(ServerGap),
    ServerLogsIncomplete(ServerGap),
    RequestsByTiming,
    CsrsUnseen,
    CsrOutcomeUnknown,
    FailedWithoutReason,
    StatesUnknown {
        machines: usize,
        missing: Missing,
    },
    ForeignCloudRecords,
    OnlySummaries,
    JoinedBeforeLog {
        machines: usize,
        log_starts: Timestamp,
    },
}

/// Why the Machine Config Server's logs may lack a request.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ServerGap {
    NoLog,
    SomePods { logs: usize, pods: usize },
    StartsLate(Timestamp),
}

/// Why a machine's state cannot be known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    DamagedObjects,
    AllNodes,
    OwnObjects,
}

impl Gap {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        let gap = |summary: &str| Account::new(Owner::Administrator, summary);
        match *self {
            Self::NoTraceOfBoot(server) => {
                gap(&format!("The instance has existed for {duration} and no CSR from it is in these files."))
                    .and(server.sentence())
                    .step(teller.read_host_log())
            }
            Self::ServerLogsIncomplete(server) => gap(&server.sentence()).step(teller.read_host_log()),
            Self::RequestsByTiming => gap(
                "The Machine Config Server logged a load balancer's address, or one that the Machine does not list yet, \
                 so which machine made each request is inferred from timing.",
            )
            .step(teller.read_host_log()),
            Self::CsrsUnseen => {
                gap("These files hold no list of CSRs and no approver's log, so a CSR may have been filed unseen.")
                    .step(teller.read_host_log())
            }
            Self::CsrOutcomeUnknown => gap(&format!(
                "The approver saw a CSR from this host {duration} ago, and these files do not show what became of it. \
                 There is no Node."
            ))
            .step("oc get csr -o yaml"),
            Self::FailedWithoutReason => {
                Account::new(Owner::MachineApi, "The Machine is Failed, and nothing in these files says why.")
                    .step(format!("Read status.errorMessage: {}", teller.oc_machine("describe")))
            }
            Self::StatesUnknown { machines, missing } => {
                let why = match missing {
                    Missing::DamagedObjects => "some objects are damaged or cut off (see `machline sources`)",
                    Missing::AllNodes => "these files hold no Node objects",
                    Missing::OwnObjects => for_count(machines, "it has no Machine or Node object", "they have no Machine or Node objects"),
                };
                let (states, are) = for_count(machines, ("state", "is"), ("states", "are"));
                gap(&format!("The {states} of {} {are} unknown: {why}.", count(machines, "machine")))
                    .step(format!("Add a whole must-gather, or the output of: oc get {MACHINE_API_MACHINES},nodes,csr -A -o yaml"))
            }
            Self::OnlySummaries => gap(
                "Some objects are known only as `oc get` or `oc describe` prints them. With `-o yaml` they would \
                 give exact times, and more of the messages.",
            )
            .step(format!("oc get {MACHINE_API_MACHINES},nodes,csr,machineconfigpools -A -o yaml")),
            Self::ForeignCloudRecords => gap("No cloud record in these files names a machine of this cluster.")
                .step("Export the audit log of this cluster's account and region, for the time in question"),
            Self::JoinedBeforeLog { machines, log_starts } => gap(&format!(
                "{} joined before the controller's log starts ({}), so {} early stages cannot be timed.",
                count(machines, "machine"),
                log_starts.date_and_clock(),
                for_count(machines, "its", "their")
            ))
            .step("To study a join, gather within an hour of it: CSRs are collected after one hour, and Events after three"),
        }
    }
}

impl ServerGap {
    fn sentence(self) -> String {
        let why = match self {
            Self::NoLog => "there is no Machine Config Server log".to_owned(),
            Self::SomePods { logs, pods } => format!("only {logs} of {pods} Machine Config Server pods left a log"),
            Self::StartsLate(start) => format!("a Machine Config Server log starts only at {}", start.date_and_clock()),
        };
        format!("Whether it asked for its config cannot be known: {why}.")
    }
}
