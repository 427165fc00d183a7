//! Whether a host got past something that went wrong.

use super::line::HostLine;
use crate::model::FactKind as F;
use crate::rules::Phrase;

const STEPS: [F; 9] = [
    F::HostIgnitionFetched,
    F::HostPull,
    F::HostFirstboot,
    F::HostReboot,
    F::HostKubelet,
    F::CsrApproved,
    F::CsrSettled,
    F::NodeSeen,
    F::NodeReady,
];

/// Positions among a host's lines.
#[derive(Default)]
pub(super) struct Progress {
    /// Where a step was first reached in its boot.
    advances: Vec<usize>,
    boots: Vec<usize>,
    last_kubelet_start: Option<usize>,
}

impl Progress {
    pub(super) fn of(lines: &[HostLine<'_>]) -> Self {
        let (mut this, mut reached) = (Self::default(), Vec::new());
        for (at, line) in lines.iter().enumerate() {
            let kind = line.fact.map(|fact| fact.kind());
            // A kubelet says each time that it gets in touch again.
            let is_recovery = matches!(kind, Some(F::NodeSeen | F::NodeReady));
            if let Some(step) = kind.filter(|kind| STEPS.contains(kind))
                && (is_recovery || !reached.contains(&step))
            {
                reached.push(step);
                this.advances.push(at);
            }
            if kind == Some(F::HostKubelet) {
                this.last_kubelet_start = Some(at);
            }
            if kind == Some(F::HostReboot) || Phrase::NewBoot.begins(&line.text) {
                reached.clear();
                this.boots.push(at);
            }
        }
        this
    }

    pub(super) fn advanced_after(&self, at: usize) -> bool {
        self.advances.last().is_some_and(|&advance| advance > at)
    }

    /// It was booted again since, and that boot got somewhere.
    pub(super) fn booted_past(&self, at: usize) -> bool {
        self.boots.iter().any(|&boot| boot > at && self.advances.last().is_some_and(|&advance| advance >= boot))
    }

    pub(super) fn rebooted_after(&self, at: usize) -> bool {
        self.boots.last().is_some_and(|&boot| boot > at)
    }

    pub(super) fn kubelet_started_after(&self, at: usize) -> bool {
        self.last_kubelet_start.is_some_and(|start| start > at)
    }
}
