//! Why a machine was made or removed, where an autoscaler, a health check or the control plane's own set says so.

use std::fmt;

use super::episode::{Episode, Step};
use crate::lifecycle::{MachineFact, Subject};
use crate::model::FactKind as F;
use crate::text::clip;
use crate::time::{Period, Span};
use crate::vocab::Milestone as M;

/// A MachineSet makes its Machine this soon after the autoscaler has asked for one. Objects have whole seconds.
const MADE_WITHIN: Span = Span::minutes(1);
const WHOLE_SECOND: Span = Span::seconds(1);
/// Karpenter waits no longer than this for a Node's replacement.
const REPLACED_WITHIN: Span = Span::minutes(15);
const LONGEST_DETAIL: usize = 120;

/// A motive, and the step that shows it.
pub(super) struct Decision {
    pub(super) motive: Motive,
    pub(super) step: Step,
}

impl Decision {
    fn of(motive: Motive, fact: MachineFact<'_>) -> Self {
        Self { motive, step: Step { name: "decided", moment: fact.stated() } }
    }

    pub(super) fn to_make(subject: Subject<'_>) -> Option<Self> {
        if let Some(fact) = subject.first(&[F::Replacing]) {
            return Some(Self::of(Motive::Replacement, fact));
        }
        let (set, created) = (subject.identity.set.as_deref()?, subject.at(M::Created)?);
        let recent = Period { from: created - MADE_WITHIN, until: created + WHOLE_SECOND };
        let request = subject.history.facts_within(F::AutoscaledUp, recent).rfind(|fact| fact.detail() == set)?;
        Some(Self::of(Motive::ScaleUp, MachineFact::of(request)))
    }

    pub(super) fn to_remove(subject: Subject<'_>) -> Option<Self> {
        let detail_of = |kinds| {
            let fact = subject.facts(kinds).rfind(|fact| !fact.detail().is_empty())?;
            Some(clip(fact.detail(), LONGEST_DETAIL).into_owned())
        };
        if let Some(fact) = disruption(subject).filter(|_| subject.first(&[F::Interrupted]).is_none()) {
            return Some(Self::of(Motive::Disrupted(clip(fact.detail(), LONGEST_DETAIL).to_lowercase()), fact));
        }
        let deciding = &[F::Interrupted, F::AutoscalerGaveUp, F::AutoscaledDown, F::Replaced, F::Remediated];
        let fact = subject.first(&[F::Interrupted]).or(subject.last(deciding)).or(subject.last(&[F::Outdated]))?;
        let motive = match fact.kind {
            F::Interrupted => Motive::Interrupted,
            F::AutoscalerGaveUp => Motive::NeverRegistered,
            F::AutoscaledDown => Motive::Unneeded,
            F::Remediated => Motive::Unhealthy(detail_of(&[F::Unhealthy])),
            _ => Motive::Outdated(detail_of(&[F::Outdated])),
        };
        Some(Self::of(motive, fact))
    }

    /// The episode that it led to.
    pub(super) fn explain(decision: Option<Self>, mut episode: Episode) -> Episode {
        let Some(Self { motive, step }) = decision else { return episode };
        episode.steps.push(step);
        episode.steps.sort_by_key(|step| step.moment.time());
        Episode { motive: Some(motive), ..episode }
    }
}

/// One line may name several Nodes that are consolidated together.
fn disruption(subject: Subject<'_>) -> Option<MachineFact<'_>> {
    let (history, requested) = (subject.history, subject.at(M::DeleteRequested)?);
    let recent = history.facts_within(F::Disrupted, Period { from: requested - REPLACED_WITHIN, until: requested });
    let mut shared = recent.filter(|fact| history.links(&fact.entry).has(subject.id));
    subject.last(&[F::Disrupted]).or(shared.next_back().map(MachineFact::of))
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Motive {
    ScaleUp,
    Replacement,
    Unneeded,
    NeverRegistered,
    /// With how its spec differs from the one that is wanted.
    Outdated(Option<String>),
    Unhealthy(Option<String>),
    Interrupted,
    /// With Karpenter's word for the reason.
    Disrupted(String),
}

impl fmt::Display for Motive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |detail: &Option<String>| detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        match self {
            Self::ScaleUp => write!(f, "The autoscaler asked for it, because pods were waiting"),
            Self::Replacement => write!(f, "The ControlPlaneMachineSet made it to replace another"),
            Self::Unneeded => write!(f, "The autoscaler removed it, because its Node was not needed"),
            Self::NeverRegistered => write!(f, "The autoscaler removed it, because it had no Node in time"),
            Self::Outdated(difference) => {
                write!(
                    f,
                    "The ControlPlaneMachineSet replaced it, because its spec was out of date{}",
                    quoted(difference)
                )
            }
            Self::Unhealthy(why) => write!(f, "A health check removed it{}", quoted(why)),
            Self::Disrupted(reason) => {
                let why = match &**reason {
                    "drift" | "drifted" => "it had drifted from its NodePool or node class",
                    "consolidation" | "underutilized" => "it was underutilized, and consolidation moved its pods",
                    "empty" | "emptiness" => "it was empty, and consolidation removes such Nodes",
                    "expired" | "expiration" => "it had expired, by its NodePool's expireAfter",
                    other => other,
                };
                write!(f, "Karpenter disrupted it: {why}")
            }
            Self::Interrupted => write!(f, "The cloud took its spot instance back"),
        }
    }
}
