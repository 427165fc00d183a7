//! How the cluster stands as a whole, and how much each machine needs attention.

use std::cmp::Reverse;

use super::opened::Cluster;
use crate::diagnose::{Checked, Finding, Standing};
use crate::episodes::UPDATE;
use crate::lifecycle::Subject;
use crate::model::{FactKind, Flavour, MachineId, Platform};
use crate::time::{Period, Span, Timestamp, Zone};
use crate::vocab::{Cause, FindingKind, Severity, State};

impl Cluster {
    /// From the first entry of the lifecycle to the last, or to the gather.
    pub(crate) fn period(&self) -> Period {
        let (rows, now) = (self.history.rows(), self.history.now);
        Period {
            from: rows.first().map_or(now, |entry| entry.time()),
            until: rows.last().map_or(now, |entry| entry.time().max(now)),
        }
    }

    /// `AWS 4.18.2`, with whatever of that is known.
    pub(crate) fn describe(&self) -> String {
        let platform = self.history.roster.platform.as_ref().map(Platform::title);
        let place = [platform.as_deref(), self.version()].into_iter().flatten().collect::<Vec<_>>().join(" ");
        // OpenShift goes without saying.
        match self.flavour().filter(|&flavour| flavour != Flavour::default()).and_then(Flavour::title) {
            Some(title) if place.is_empty() => title.to_owned(),
            Some(title) => format!("{title} ({place})"),
            None if place.is_empty() => "Unknown platform".to_owned(),
            None => place,
        }
    }

    /// Files that state no date are placed at the epoch.
    pub(crate) fn is_dated(&self) -> bool {
        !self.history.now.is_nominal()
    }

    /// `gathered 2031-03-04 10:00:00 UTC`, or where the files end.
    pub(crate) fn describe_time(&self) -> String {
        if !self.is_dated() {
            return "undated".to_owned();
        }
        let how = if self.history.coverage.states_now { "gathered" } else { "as of" };
        format!("{how} {} {}", self.history.now.date_and_clock(), Zone::shown())
    }

    pub(crate) fn updates_are_shown_since(&self) -> Option<Timestamp> {
        self.history.updates_are_shown_since()
    }

    /// What the findings rest on, and what these files could not show.
    pub(crate) fn checked(&self) -> &Checked {
        &self.diagnosis().checked
    }

    /// What a count of states would hide: `7 stuck in an update` and `5 updating`. Those machines are among the others.
    pub(crate) fn update_counts(&self) -> Vec<(Severity, String)> {
        let (mut stuck, mut updating) = (0, 0);
        for subject in self.history.subjects() {
            let is_stuck = |finding: &Finding| {
                finding.kind == FindingKind::UpdateStuck && finding.cause != Some(Cause::MaxUnavailable)
            };
            if self.findings_about(subject.id).any(is_stuck) {
                stuck += 1;
            } else if self.all_episodes().of_machine_kind(subject.id, UPDATE).any(|update| update.until.is_none()) {
                updating += 1;
            }
        }
        let mut counts = Vec::new();
        if let Some(worst) = self.findings().iter().find(|finding| finding.kind == FindingKind::UpdateStuck) {
            let words = match stuck {
                0 if worst.cause == Some(Cause::Paused) => "a pool is paused".to_owned(),
                0 => "an update is stuck".to_owned(),
                _ => format!("{stuck} stuck in an update"),
            };
            counts.push((worst.severity, words));
        }
        if updating > 0 {
            counts.push((Severity::Info, format!("{updating} updating")));
        }
        counts
    }

    /// How many machines are in each state that any is in, Ready first.
    pub(crate) fn state_counts(&self) -> Vec<(State, usize)> {
        let mut counts = Vec::new();
        for &state in State::ALL {
            let count = self.history.subjects().filter(|subject| subject.state() == state).count();
            if count > 0 {
                counts.push((state, count));
            }
        }
        counts.sort_by_key(|(state, _)| *state != State::Ready);
        counts
    }
}

/// Greater is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trouble {
    ReadyControlPlane,
    Ready,
    Deleted,
    /// Neither Ready nor gone, and no finding says that this is wrong.
    Unsettled,
    PastWarning,
    Warning,
    Error,
}

impl Cluster {
    /// Worst first.
    pub(crate) fn findings_about(&self, id: MachineId) -> impl Iterator<Item = &Finding> {
        self.diagnosis().findings_about(id)
    }

    pub(crate) fn trouble(&self, subject: Subject<'_>) -> Trouble {
        let worst = self.findings_about(subject.id).next().map(|finding| finding.severity);
        match (worst, subject.state()) {
            (Some(Severity::Error), _) => Trouble::Error,
            (Some(Severity::Warning), _)
                if self.findings_about(subject.id).any(|it| Standing::of(it) == Standing::Lasts) =>
            {
                Trouble::Warning
            }
            (Some(Severity::Warning), _) => Trouble::PastWarning,
            (_, State::Ready) if subject.identity.is_control_plane() => Trouble::ReadyControlPlane,
            (_, State::Ready) => Trouble::Ready,
            (_, State::Deleted) => Trouble::Deleted,
            _ => Trouble::Unsettled,
        }
    }

    /// Whether a host's journal could add to the diagnosis.
    pub(crate) fn needs_journal_of(&self, host: &str) -> bool {
        let Some(id) = self.history.roster.owner(host, self.history.now) else { return true };
        let subject = self.history.subject(id);
        // The kubelets of the control plane are the first to miss the API server.
        let was_api_down = self.history.facts_of(FactKind::LeaseLost).next().is_some();
        self.trouble(subject) >= Trouble::Unsettled || (was_api_down && subject.identity.is_control_plane())
    }

    /// Sorts the worst machine first: by its trouble, then by the time that this cost.
    pub(crate) fn worst_first(&self, subject: Subject<'_>) -> impl Ord + use<> {
        let trouble = self.trouble(subject);
        let severity = match trouble {
            Trouble::Error => Some(Severity::Error),
            Trouble::Warning | Trouble::PastWarning => Some(Severity::Warning),
            _ => None,
        };
        let mut cost = Span::ZERO;
        for finding in self.findings_about(subject.id).filter(|finding| Some(finding.severity) == severity) {
            cost = cost + finding.part_about(subject.id).map_or(Span::ZERO, |part| part.cost);
        }
        Reverse((trouble, cost))
    }
}
