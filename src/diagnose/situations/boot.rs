//! Between a running instance and its first CSR.

use super::account::{Account, Teller};
use super::host::Fault;
use crate::model::Owner;
use crate::text::list_some;

const NAMES_SHOWN: usize = 3;

#[derive(PartialEq)]
pub(crate) enum Boot {
    /// `state` is the provider's word for it.
    PoweredOff {
        state: Option<String>,
    },
    NeverAsked {
        is_proved: bool,
    },
    /// It asked for its config, and no CSR followed. `strangers` are hosts that it may be, under another name.
    Silent {
        silence: Silence,
        has_asked: bool,
        strangers: Vec<String>,
        ages: Option<ImageAges>,
    },
}

/// What the host's own log says.
#[derive(PartialEq)]
pub(crate) enum Silence {
    NoLog,
    StopsAt(HostStep),
    NoErrorInLog,
    Fails(Fault),
}

/// The steps of a first boot, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HostStep {
    FetchingConfig,
    ApplyingConfig,
    PullingImage,
    UpdatingOs,
    Rebooting,
    StartingKubelet,
}

/// The versions of Ignition on this host and on those that joined.
#[derive(PartialEq)]
pub(crate) struct ImageAges {
    pub(crate) own: String,
    pub(crate) others: String,
}

impl Boot {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::PoweredOff { state } => {
                let shown = state.as_ref().map(|state| format!(" (state {state})")).unwrap_or_default();
                let summary = format!(
                    "The instance exists but is powered off{shown}, so in {duration} it never asked for its config."
                );
                Account::new(Owner::Cloud, summary).step(
                    "Find out from the hypervisor's or cloud's events why it did not start (capacity is common), \
                     then power it on",
                )
            }
            Self::NeverAsked { is_proved } => {
                let claim = match is_proved {
                    true => {
                        "never asked the Machine Config Server for its config: it did not boot that far, \
                         or cannot reach port 22623"
                    }
                    false => {
                        "probably never asked for its config: other machines account for every request, \
                         though the addresses logged do not prove whose each was"
                    }
                };
                Account::new(Owner::Host, format!("The instance has existed for {duration} and {claim}."))
                    .step(teller.read_host_log())
                    .step("Check that the instance is running, and that api-int resolves and port 22623 is open from its subnet")
            }
            Self::Silent { silence, has_asked, strangers, ages } => {
                let summary = match has_asked {
                    true => format!("The host asked for its config, and no CSR followed in {duration}."),
                    false => format!("The host has booted, and these files show no CSR from it in {duration}."),
                };
                let mut account = silence.tell(Account::new(Owner::Host, summary), teller);
                if !strangers.is_empty() {
                    account = account.and(format!(
                        "But it may be one of the hosts that filed CSRs under names that no Machine has: {}.",
                        list_some(strangers, NAMES_SHOWN)
                    ));
                }
                if let Some(ImageAges { own, others }) = ages {
                    account = account.and(format!(
                        "It runs Ignition {own}, where machines that joined ran {others}: check its boot image."
                    ));
                }
                account
            }
        }
    }
}

impl Silence {
    fn tell(&self, account: Account, teller: &Teller<'_>) -> Account {
        let sentence = match self {
            Self::NoLog => "The cause is on the host, which leaves nothing in a must-gather until it joins.",
            Self::StopsAt(step) => step.as_last_seen(),
            Self::NoErrorInLog => "Its own log shows no error that lasts.",
            Self::Fails(fault) => return fault.add_steps(account.and(fault.sentence()), teller),
        };
        account.and(sentence).step(teller.read_host_log())
    }
}

impl HostStep {
    fn as_last_seen(self) -> &'static str {
        match self {
            Self::FetchingConfig | Self::ApplyingConfig => "Its own log stops after Ignition fetched the config.",
            Self::PullingImage => "Its own log stops while it pulls the machine-config daemon's image.",
            Self::UpdatingOs => "Its own log stops during first boot, before the reboot.",
            Self::Rebooting => "Its own log stops at the reboot that ends first boot.",
            Self::StartingKubelet => "Its own log shows that the kubelet started, so look at how it reaches the API.",
        }
    }

    pub(super) fn as_noun(self) -> &'static str {
        match self {
            Self::FetchingConfig => "fetching the Ignition config",
            Self::ApplyingConfig => "applying the Ignition config",
            Self::PullingImage => "pulling the machine-config daemon's image",
            Self::UpdatingOs => "first boot's OS update",
            Self::Rebooting => "the reboot",
            Self::StartingKubelet => "the kubelet's start",
        }
    }
}
