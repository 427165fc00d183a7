//! A CSR that waits, one that led nowhere, and more CSRs than there should be.

use super::account::{Account, Aside, Teller};
use crate::model::{Component, Owner};
use crate::parse::objects::CsrKind;
use crate::text::{count, for_count, list_some, shell_quote};
use crate::time::Span;

const NAMES_SHOWN: usize = 3;

#[derive(PartialEq)]
pub(crate) enum Csr {
    /// `is_superseded`: the kubelet has stopped asking.
    Pending {
        kind: CsrKind,
        refusal: Refusal,
        is_superseded: bool,
        newest: Aside<String>,
    },
    /// Pending client CSRs that do not say which Node they are for, oldest first.
    Nameless {
        names: Vec<String>,
    },
    ApprovedWithoutNode,
    Surplus {
        nodes: usize,
        approved: usize,
        extras: Vec<String>,
        are_all_serving: bool,
    },
}

/// Why a CSR has not been approved.
#[derive(PartialEq)]
pub(crate) enum Refusal {
    Denied,
    TooManyPending,
    TooLate,
    TooEarly,
    /// The approver gave up just before the link that it waited for was made.
    BeforeLink {
        words: String,
        early_by: Option<Span>,
    },
    NotLinked,
    /// No Machine has the name, and only this one is waiting.
    ProbablyRenamed {
        node: String,
    },
    UnknownName {
        node: String,
    },
    ForeignAltName,
    OlderNodeExists {
        node: String,
    },
    OwnNodeExists,
    NoMachine,
    Quoted(String),
    Unexplained {
        has_log: bool,
    },
}

impl Csr {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::Pending { kind, refusal, is_superseded, newest } => {
                let state = if *refusal == Refusal::Denied { "has been without approval" } else { "has been pending" };
                // Only a person can approve this one.
                let name = if *refusal == Refusal::TooLate { format!(" {}", newest.0) } else { String::new() };
                let account =
                    Account::new(refusal.owner(), format!("The {} CSR{name} {state} for {duration}.", kind.word()))
                        .and(refusal.sentence())
                        .and_if(
                            *is_superseded,
                            "The kubelet has not asked since, so a later CSR was probably approved and swept.",
                        );
                match refusal {
                    Refusal::Denied => account.step(
                        "Find out who denied it from the API audit log, then restart the kubelet so that it asks again",
                    ),
                    Refusal::TooManyPending => account
                        .step("Approve or delete the pending CSRs of the last hour, which are all that it counts: oc get csr")
                        .step("Find the host that keeps filing them, or they will pile up again"),
                    _ => account
                        .step(format!("If the host is yours: oc adm certificate approve {}", shell_quote(&newest.0)))
                        .step(teller.read_log(Component::Approver)),
                }
            }
            Self::Nameless { names } => {
                let pending = format!("{} {}", count(names.len(), "client CSR"), for_count(names.len(), "is", "are"));
                let summary = format!("{pending} pending, for up to {duration} ({}).", list_some(names, NAMES_SHOWN));
                Account::new(Owner::Administrator, summary)
                    .and("These files do not say which Nodes they are for.")
                    .step(format!(
                        "See whose one is: oc describe csr {}",
                        shell_quote(names.last().map_or("", String::as_str))
                    ))
                    .step(teller.read_log(Component::Approver))
            }
            Self::ApprovedWithoutNode => {
                let summary =
                    format!("The client CSR was approved {duration} ago, and the kubelet has not registered a Node.");
                Account::new(Owner::Node, summary).step(teller.read_host_log()).step(teller.oc_machine("describe"))
            }
            Self::Surplus { nodes, approved, extras, are_all_serving } => {
                let summary = format!(
                    "{} {} {approved} approved CSRs, {} more than joining and renewals explain ({}).",
                    count(*nodes, "Node"),
                    for_count(*nodes, "has", "have"),
                    extras.len(),
                    list_some(extras, NAMES_SHOWN)
                );
                let why = match are_all_serving {
                    true => "All are serving CSRs, which a kubelet files again when its addresses change.",
                    false => {
                        "A second client CSR means that a host lost its certificate, or that two hosts share a name."
                    }
                };
                Account::new(Owner::Node, summary)
                    .and(why)
                    .step("Compare the names and addresses in the repeated CSRs: oc get csr -o yaml")
            }
        }
    }
}

impl Refusal {
    fn owner(&self) -> Owner {
        match self {
            Self::TooLate => Owner::Host,
            Self::NotLinked | Self::ForeignAltName | Self::Quoted(_) => Owner::MachineApi,
            Self::BeforeLink { .. } | Self::Unexplained { .. } => Owner::MachineApi,
            _ => Owner::Administrator,
        }
    }

    fn sentence(&self) -> String {
        match self {
            Self::Denied => "Someone denied it; the approver never does.".to_owned(),
            Self::TooManyPending => "The approver is ignoring all CSRs, because too many are pending.".to_owned(),
            Self::TooLate => "It came more than two hours after the Machine, so only a person can approve it. \
                              This is not clock skew: ask why the boot was so late."
                .to_owned(),
            Self::NotLinked => "The approver is waiting for the Machine to be linked to its Node.".to_owned(),
            Self::ProbablyRenamed { node } => format!(
                "It asks for the name {node}, which no Machine has; this is the only Machine waiting, \
                 so it is probably this host under another name (check DHCP and DNS)."
            ),
            Self::UnknownName { node } => format!("No Machine has the InternalDNS name {node}."),
            Self::ForeignAltName => "It asks for a name or address that is not among the Machine's.".to_owned(),
            Self::OlderNodeExists { node } => {
                format!("An older Node named {node} already exists, and the approver refuses until that is deleted.")
            }
            Self::OwnNodeExists => "Its Node already exists, so a person must approve it. \
                                    The kubelet's certificate probably expired while the host was off or cut off."
                .to_owned(),
            Self::NoMachine => "The host has no Machine, so a person must approve it.".to_owned(),
            Self::Quoted(words) => format!("The approver says: \"{words}\"."),
            Self::TooEarly => "It was filed before its Machine was made, so the approver refuses it. \
                               A kubelet that is still running files another within 15 minutes."
                .to_owned(),
            Self::BeforeLink { words, early_by } => {
                let gap = early_by.map(|gap| format!("{gap} ")).unwrap_or_default();
                format!(
                    "The approver said \"{words}\" {gap}before the Machine was linked to its Node, and has not tried since."
                )
            }
            Self::Unexplained { has_log: true } => "The approver's log gives no reason.".to_owned(),
            Self::Unexplained { has_log: false } => {
                "The approver's log, which would say why, is not in these files.".to_owned()
            }
        }
    }
}
