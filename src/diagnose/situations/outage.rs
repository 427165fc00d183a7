//! The API server or etcd did not answer.

use std::mem::discriminant;

use super::account::{Account, Reason, Teller};
use crate::episodes::{OutageSize, Wait, WaitGround};
use crate::model::{MachineId, Owner};
use crate::text::{count, for_count, list_all};
use crate::time::Period;
use crate::vocab::{Cause, Milestone as M};

#[derive(PartialEq)]
pub(crate) struct Outage {
    /// Several only where no machine waited. Never empty.
    pub(crate) periods: Vec<Period>,
    pub(crate) has_ended: bool,
    pub(crate) cause: Option<Cause>,
    pub(crate) size: OutageSize,
    pub(crate) backlogs: Vec<Backlog>,
    /// In the order of their machines.
    pub(crate) waits: Vec<Wait>,
}

/// Machines that waited for one thing.
#[derive(PartialEq)]
pub(crate) struct Backlog {
    pub(crate) stage: M,
    pub(crate) ground: WaitGround,
    pub(crate) machines: usize,
}

impl Outage {
    pub(crate) fn ground_of_wait(&self, machine: MachineId, stage: M) -> Option<WaitGround> {
        let at = self.waits.binary_search_by_key(&(machine, stage), |wait| (wait.machine, wait.stage)).ok()?;
        Some(self.waits[at].ground)
    }

    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let Reason { clause, step, owner, .. } = self.as_reason();
        let when = match self.cause {
            Some(Cause::BootstrapHandover) => ", as the bootstrap host handed over",
            Some(Cause::Rollout) => ", as a server restarted for a new revision",
            Some(_) => ", with etcd in trouble or being changed",
            None => "",
        };
        let mut account = Account::new(owner, format!("T{} ({}){when}.", &clause[1..], teller.duration));
        let mut openings = ["So", "Besides,"].into_iter();
        for alike in self.backlogs.chunk_by(|backlog, next| discriminant(&backlog.ground) == discriminant(&next.ground))
        {
            let is_by_timing = alike.iter().any(|backlog| backlog.ground == WaitGround::Timing);
            let opening = if is_by_timing { "Linked by timing alone," } else { openings.next().unwrap_or_default() };
            let clauses: Vec<String> = alike.iter().map(Backlog::describe).collect();
            account = account.and(format!("{opening} {}.", list_all(&clauses)));
        }
        let hosts = match self.size.hosts {
            0 => "Several clients".to_owned(),
            hosts => format!("Clients on {}", count(hosts, "host")),
        };
        let leases = match self.size.leases_lost {
            0 => String::new(),
            lost => format!(", and {lost} lost {}", for_count(lost, "its lease", "their leases")),
        };
        account
            .and(format!("{hosts} could not reach it{leases}."))
            .and_if(self.backlogs.is_empty() && self.has_ended, "No machine is seen to have waited.")
            .step(step)
    }

    pub(super) fn as_reason(&self) -> Reason {
        let from = self.periods.first().map(|period| period.from.clock()).unwrap_or_default();
        let until = self.periods.last().map(|period| period.until.clock()).unwrap_or_default();
        let clause = match self.periods.len() {
            _ if !self.has_ended => format!("the API server has been unavailable since {from}"),
            1 => format!("the API server was unavailable from {from} to {until}"),
            times => format!("the API server was unavailable {times} times between {from} and {until}"),
        };
        let read = |namespace: &str| {
            format!(
                "Read the servers' Events in these files: machline timeline PATH... --scope all --source event --grep '{namespace}'"
            )
        };
        let (owner, step) = match self.cause {
            Some(Cause::Etcd) => (Owner::Etcd, read("etcd")),
            Some(Cause::BootstrapHandover) => (
                Owner::ControlPlane,
                "Nothing is left to mend: the bootstrap host's server left before those of the control plane could take over. \
                 If it recurs, check the health checks of the API's load balancer"
                    .to_owned(),
            ),
            Some(_) => (Owner::ControlPlane, format!("See why no other server took over. {}", read("kube-apiserver"))),
            None => (
                Owner::ControlPlane,
                "Check the API servers, etcd and the API's load balancer at that time: no record in these files says why".to_owned(),
            ),
        };
        let step = match self.cause {
            Some(Cause::BootstrapHandover) if !self.has_ended => read("kube-apiserver"),
            _ => step,
        };
        Reason { clause, step, owner, is_by_timing: false }
    }
}

impl Backlog {
    fn describe(&self) -> String {
        let of = |noun| count(self.machines, noun);
        let waited = match self.stage {
            M::InstanceRequested | M::InstanceCreated => format!("{} waited to be launched", of("Machine")),
            M::IgnitionRequested => format!("{} had to keep asking for a config", of("host")),
            M::ClientCsrApproved => format!("{} waited", of("client CSR")),
            M::ServingCsrApproved => format!("{} waited", of("serving CSR")),
            M::NodeRegistered => format!("{} waited to register", of("kubelet")),
            M::NodeReady => format!("{} waited to become Ready", of("Node")),
            _ => format!("{} waited", of("deletion")),
        };
        match self.ground {
            WaitGround::Stopped(component) => format!("{component} lost its lease, so {waited}"),
            WaitGround::Errors | WaitGround::Timing => waited,
        }
    }
}
