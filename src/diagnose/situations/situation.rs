//! The list of families.

use super::account::{Account, Reason, Teller};
use super::boot::{Boot, Silence};
use super::controller::{Downtime, Involvement};
use super::counts::Counts;
use super::csr::{Csr, Refusal};
use super::deletion::Deletion;
use super::gap::Gap;
use super::host::HostFailed;
use super::ignition::Ignition;
use super::install::Install;
use super::instance::Instance;
use super::launch::Launch;
use super::lookups::CloudUnreachable;
use super::node::Node;
use super::outage::Outage;
use super::pool::{StuckPool, UnderWay};
use super::release::Release;
use super::remediation::RemediationLoop;
use super::slow::SlowStage;
use super::spell::Spell;
use super::test_overlap::TestOverlap;
use super::unexplained::Unexplained;
use super::unready::NotReady;
use super::update::StuckUpdate;
use crate::model::Component;

/// Each name is a type with a method `tell`.
macro_rules! families {
    ($($family:ident,)+) => {
        #[derive(PartialEq)]
        pub(crate) enum Situation {
            $($family($family),)+
        }

        $(impl From<$family> for Situation {
            fn from(situation: $family) -> Self {
                Self::$family(situation)
            }
        })+

        impl Situation {
            pub(crate) fn tell(&self, teller: &Teller<'_>) -> Account {
                match self {
                    $(Self::$family(situation) => situation.tell(teller),)+
                }
            }
        }
    };
}

families! {
    Boot,
    CloudUnreachable,
    Counts,
    Csr,
    Deletion,
    Downtime,
    Gap,
    HostFailed,
    Ignition,
    Install,
    Instance,
    Launch,
    Node,
    NotReady,
    Outage,
    Release,
    RemediationLoop,
    SlowStage,
    Spell,
    StuckPool,
    StuckUpdate,
    TestOverlap,
    UnderWay,
    Unexplained,
}

impl Situation {
    /// How its effects name it.
    pub(crate) fn as_reason(&self) -> Option<Reason> {
        match self {
            Self::Downtime(downtime) => Some(downtime.as_reason()),
            Self::Outage(outage) => Some(outage.as_reason()),
            _ => None,
        }
    }

    pub(crate) fn as_outage(&self) -> Option<&Outage> {
        match self {
            Self::Outage(outage) => Some(outage),
            _ => None,
        }
    }

    /// It is about the cluster, and another of its kind is another story.
    pub(crate) fn stands_alone(&self) -> bool {
        matches!(self, Self::Outage(_) | Self::Release(_))
    }

    /// The machine-config operator is unwell, and no other is.
    pub(crate) fn is_only_about_rollouts(&self) -> bool {
        matches!(self, Self::Release(Release::OperatorsUnwell { operators, .. }) if operators.iter().all(|operator| operator.name == "machine-config"))
    }

    pub(crate) fn downed_component(&self) -> Option<Component> {
        match self {
            Self::Downtime(downtime) => Some(downtime.component),
            _ => None,
        }
    }

    pub(crate) fn blames_controller(&self) -> bool {
        matches!(self, Self::Downtime(downtime) if downtime.role.0 == Involvement::Blamed)
    }

    /// It quotes whoever knows best, and so needs no lead.
    pub(crate) fn quotes_witness(&self) -> bool {
        match self {
            Self::Boot(Boot::Silent { silence, .. }) => matches!(silence, Silence::Fails(_)),
            Self::NotReady(not_ready) => not_ready.fault.is_some(),
            Self::Csr(Csr::Pending { refusal, .. }) => {
                matches!(refusal, Refusal::Quoted(_) | Refusal::BeforeLink { .. })
            }
            Self::Ignition(_) | Self::HostFailed(_) => true,
            _ => false,
        }
    }

    /// A stage that was slow and has ended, as against one that is still awaited.
    pub(crate) fn is_finished_stage(&self) -> bool {
        matches!(self, Self::SlowStage(_))
    }
}
