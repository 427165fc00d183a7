//! What is added to a situation of any kind.

use super::account::{Account, Aside};
use crate::model::{Entry, Owner};
use crate::parse::objects::VipRole;

#[derive(PartialEq)]
pub(crate) enum Remark {
    /// The last complaint. Nothing proves that it is the cause.
    Lead {
        quote: String,
        speaker: String,
        is_about_machine: bool,
        entry: Aside<Entry>,
    },
    NoNameServer,
    /// The right address, and nothing answers there.
    DialsApi {
        address: String,
    },
    DialsOwnVip {
        address: String,
        role: VipRole,
    },
    DialsMachine {
        address: String,
        machine: String,
    },
}

impl Remark {
    pub(crate) fn entry(&self) -> Option<Entry> {
        match self {
            Self::Lead { entry, .. } => Some(entry.0),
            _ => None,
        }
    }

    pub(crate) fn add_to(&self, account: Account) -> Account {
        const CHECK_DNS: &str =
            "Check what DNS answers for the name in the error: a wildcard or a search domain may match it";
        let (sentence, step) = match self {
            Self::Lead { quote, speaker, is_about_machine: true, .. } => {
                return account.and(format!("A lead: the last complaint about it, from {speaker}, is \"{quote}\"."));
            }
            Self::Lead { quote, speaker, .. } => {
                return account
                    .and(format!("A lead: the last error of {speaker}, which names no machine, is \"{quote}\"."));
            }
            Self::NoNameServer => (
                "The lookup went to the host's own loopback address, which means that it was given no name server."
                    .to_owned(),
                "Give the host a name server: check the DHCP lease, or the nameserver= kernel argument of a static address",
            ),
            Self::DialsApi { address } => (
                format!("{address} is this cluster's API address, so the name resolves rightly."),
                "Check that a control plane host holds the API address (keepalived), and that its port is open from this subnet",
            ),
            Self::DialsOwnVip { address, role } => (
                format!(
                    "{address} is this cluster's own {} address, so DNS probably gave a wrong answer.",
                    role.word()
                ),
                CHECK_DNS,
            ),
            Self::DialsMachine { address, machine } => {
                (format!("{address} is the address of {machine}, so DNS probably gave a wrong answer."), CHECK_DNS)
            }
        };
        let mut account = Account { owner: Owner::Network, ..account.and(sentence) };
        account.steps.insert(0, step.to_owned());
        account
    }
}
