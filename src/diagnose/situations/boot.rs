//! Between a running instance and its first CSR.

use super::account::{Account, Aside, Teller};
use crate::model::Owner;
use crate::text::list_some;
use crate::vocab::Cause;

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
        strangers: Vec<String>,
        ages: Option<ImageAges>,
    },
}

/// What the host's own log says.
#[derive(PartialEq)]
pub(crate) enum Silence {
    NoLog,
    StopsAt(HostStep),
    Fails { error: String, shows_progress: Aside<bool> },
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
            Self::Silent { silence, strangers, ages } => {
                let mut account = silence.tell(teller);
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
    fn tell(&self, teller: &Teller<'_>) -> Account {
        let account = Account::new(
            Owner::Host,
            format!("The host asked for its config, and no CSR followed in {}.", teller.duration),
        );
        match self {
            Self::NoLog => account
                .and("The cause is on the host, which leaves nothing in a must-gather until it joins.")
                .step(teller.read_host_log()),
            Self::StopsAt(step) => account.and(step.as_last_seen()).step(teller.read_host_log()),
            Self::Fails { error, .. } => {
                let look_further = &*teller.read_host_log();
                let (what, step) = match teller.cause {
                    Some(Cause::ImagePull) => (
                        "it cannot pull an image",
                        "Check the host's route, DNS, proxy and pull secret for that registry",
                    ),
                    Some(Cause::Kubelet) => ("the kubelet fails", look_further),
                    _ => ("first boot fails", look_further),
                };
                account.and(format!("Its own log shows that {what}: \"{error}\".")).step(step)
            }
        }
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
