//! Why a machine was made or removed, where the autoscaler, a health check or the control plane's own set says so.

use super::episode::{Episode, Step};
use super::motive::Motive;
use crate::lifecycle::{Clue, Subject};
use crate::model::FactKind as F;
use crate::text::clip;
use crate::time::{Period, Span};
use crate::vocab::Milestone as M;

/// A MachineSet makes its Machine this soon after the autoscaler has asked for one. Objects have whole seconds.
const MADE_WITHIN: Span = Span::minutes(1);
const WHOLE_SECOND: Span = Span::seconds(1);
const LONGEST_DETAIL: usize = 120;

/// A motive, and the step that shows it.
pub(super) struct Decision {
    pub(super) motive: Motive,
    pub(super) step: Step,
}

impl Decision {
    fn of(motive: Motive, clue: Clue<'_>) -> Self {
        Self { motive, step: Step { name: "decided", moment: clue.stated() } }
    }

    pub(super) fn to_make(subject: Subject<'_>) -> Option<Self> {
        if let Some(clue) = subject.first(&[F::Replacing]) {
            return Some(Self::of(Motive::Replacement, clue));
        }
        let (set, created) = (subject.identity.set.as_deref()?, subject.at(M::Created)?);
        let recent = Period { from: created - MADE_WITHIN, until: created + WHOLE_SECOND };
        let request = subject.history.facts_within(F::AutoscaledUp, recent).rfind(|fact| fact.detail() == set)?;
        Some(Self::of(Motive::ScaleUp, Clue::of(request)))
    }

    pub(super) fn to_remove(subject: Subject<'_>) -> Option<Self> {
        let detail_of = |kinds| {
            let clue = subject.facts(kinds).rfind(|clue| !clue.detail().is_empty())?;
            Some(clip(clue.detail(), LONGEST_DETAIL).into_owned())
        };
        let deciding = &[F::Interrupted, F::AutoscalerGaveUp, F::AutoscaledDown, F::Replaced, F::Remediated];
        let clue = subject.first(&[F::Interrupted]).or(subject.last(deciding)).or(subject.last(&[F::Outdated]))?;
        let motive = match clue.kind {
            F::Interrupted => Motive::Interrupted,
            F::AutoscalerGaveUp => Motive::NeverRegistered,
            F::AutoscaledDown => Motive::Unneeded,
            F::Remediated => Motive::Unhealthy(detail_of(&[F::Unhealthy])),
            _ => Motive::Outdated(detail_of(&[F::Outdated])),
        };
        Some(Self::of(motive, clue))
    }

    /// The episode that it led to.
    pub(super) fn explain(decision: Option<Self>, mut episode: Episode) -> Episode {
        let Some(Self { motive, step }) = decision else { return episode };
        episode.steps.push(step);
        episode.steps.sort_by_key(|step| step.moment.time());
        Episode { motive: Some(motive), ..episode }
    }
}
