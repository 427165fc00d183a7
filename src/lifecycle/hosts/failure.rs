//! One thing that is wrong on a host.

use super::line::HostLine;
use crate::model::{Entry, FactKind};
use crate::rules::{Causes, Phrase};
use crate::time::Timestamp;
use crate::vocab::Cause;

#[derive(Clone, Debug)]
pub(crate) struct HostFailure {
    pub(crate) symptom: Symptom,
    /// The line that best tells why.
    pub(crate) why: Entry,
    /// That line's text.
    pub(crate) words: String,
    /// The other lines that show it.
    pub(crate) signs: Vec<Entry>,
    pub(crate) since: Timestamp,
    /// What the words settle.
    pub(crate) stated_cause: Option<Cause>,
    /// Which step of a boot it is in: the image's pull, first boot or the kubelet.
    pub(crate) step: Option<Cause>,
    /// The host cannot be a working Node while it lasts.
    pub(crate) is_vital: bool,
    /// Any long log of a healthy host ends with something of the kind.
    pub(crate) is_routine: bool,
    /// Ignition cannot fetch its config.
    pub(crate) is_of_ignition: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Symptom {
    /// `blocks` is a unit that could not start without it.
    UnitFailed {
        unit: String,
        blocks: Option<String>,
    },
    UnitKeepsFailing {
        unit: String,
    },
    /// The log does not show which unit failed it.
    UnitBlocked {
        unit: String,
    },
    UnitHangs {
        unit: String,
    },
    Repeats {
        program: String,
    },
    LastError {
        program: String,
    },
    Halted,
}

impl HostFailure {
    /// `context` is, in lower case, all that the unit or program is called.
    pub(super) fn new(symptom: Symptom, why: &HostLine<'_>, context: &str, causes: &Causes) -> Self {
        let known = why.fact.filter(|_| why.is_known_error());
        let is_a_step = |cause: &Cause| matches!(cause, Cause::Firstboot | Cause::Kubelet);
        let by_rule = known.and_then(|fact| fact.says.cause);
        let step = if Phrase::PullUnit.is_in(context) {
            Some(Cause::ImagePull)
        } else if Phrase::FirstbootUnit.is_in(context) {
            Some(Cause::Firstboot)
        } else if Phrase::KubeletUnit.is_in(context) {
            Some(Cause::Kubelet)
        } else {
            by_rule.filter(is_a_step)
        };
        Self {
            symptom,
            why: why.entry,
            words: why.text.clone(),
            signs: Vec::new(),
            since: why.time(),
            stated_cause: by_rule.filter(|cause| !is_a_step(cause)).or(causes.in_text(FactKind::HostError, &why.text)),
            step,
            is_vital: false,
            is_routine: false,
            is_of_ignition: known.is_some_and(|fact| fact.kind() == FactKind::HostIgnitionError),
        }
    }

    /// The cause, as a host that has not joined can have one.
    pub(crate) fn boot_cause(&self) -> Option<Cause> {
        self.stated_cause.filter(|&cause| cause == Cause::ImagePull).or(self.step)
    }

    /// The kubelet is not running, as against running and cut off.
    pub(crate) fn stops_kubelet(&self) -> bool {
        let is_kubelet = |unit: &String| Phrase::KubeletUnit.is_in(&unit.to_ascii_lowercase());
        match &self.symptom {
            Symptom::UnitFailed { unit, blocks } => is_kubelet(unit) || blocks.as_ref().is_some_and(is_kubelet),
            Symptom::UnitKeepsFailing { unit } | Symptom::UnitBlocked { unit } | Symptom::UnitHangs { unit } => {
                is_kubelet(unit)
            }
            _ => false,
        }
    }

    /// systemd has given up, so that waiting will not help.
    pub(crate) fn is_final(&self) -> bool {
        self.is_vital && matches!(self.symptom, Symptom::UnitFailed { .. } | Symptom::Halted)
    }
}
