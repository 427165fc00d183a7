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
    /// That line's text, with the causes below it.
    pub(crate) words: String,
    /// Where systemd gives only an exit status: another error that the same boot repeats.
    pub(crate) lead: Option<(Entry, String)>,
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
    /// No line of systemd's says so, but each of its processes ends alike.
    Exits {
        program: String,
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
    /// The one that cloud-init runs at the first boot.
    ScriptFailed,
    Halted,
}

impl HostFailure {
    /// `context` is, in lower case, all that the unit or program is called.
    pub(super) fn new(symptom: Symptom, lines: &[HostLine<'_>], at: usize, context: &str, causes: &Causes) -> Self {
        let (why, words) = (&lines[at], with_causes(&lines[at..]));
        let known = why.fact.filter(|_| why.is_known_error());
        let is_a_step = |cause: &Cause| matches!(cause, Cause::Firstboot | Cause::Kubelet);
        let by_rule = known.and_then(|fact| fact.says.cause);
        let stated_cause = by_rule.filter(|cause| !is_a_step(cause)).or(causes.in_text(FactKind::HostError, &words));
        // A unit that pulls an image does other things too.
        let may_be_of_pull = stated_cause.is_some() || why.unit_line().is_some() || Phrase::PullError.is_in(&words);
        let step = if Phrase::PullUnit.is_in(context) && may_be_of_pull {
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
            words,
            lead: None,
            signs: Vec::new(),
            since: why.time(),
            stated_cause,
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
            Symptom::Exits { program: unit }
            | Symptom::UnitKeepsFailing { unit }
            | Symptom::UnitBlocked { unit }
            | Symptom::UnitHangs { unit } => is_kubelet(unit),
            _ => false,
        }
    }

    /// The kubelet runs, and lacks only its client certificate.
    pub(crate) fn awaits_certificate(&self) -> bool {
        Phrase::KubeletAnonymous.is_in(&self.words) && !Phrase::CsrNotFiled.is_in(&self.words)
    }

    /// systemd has given up, so that waiting will not help.
    pub(crate) fn is_final(&self) -> bool {
        self.is_vital && matches!(self.symptom, Symptom::UnitFailed { .. } | Symptom::ScriptFailed | Symptom::Halted)
    }
}

/// The first line, with those that go on with it: after a colon, or as its numbered or announced causes.
fn with_causes(lines: &[HostLine<'_>]) -> String {
    const MOST_LINKS: usize = 8;
    let [first, rest @ ..] = lines else { return String::new() };
    let own =
        rest.iter().take(MOST_LINKS).take_while(|line| line.program == first.program && line.process == first.process);
    // klog prints a value of several lines between `<` and `>`.
    if let Some((head, _)) = first.text.strip_suffix("=<").and_then(|text| text.rsplit_once(' ')) {
        let value: Vec<&str> = own.map(|line| line.text.trim()).take_while(|text| !text.starts_with('>')).collect();
        return format!("{}: {}", head.trim_matches('"'), value.join(". "));
    }
    let (mut words, mut is_announced) = (String::new(), true);
    for text in
        [first].into_iter().chain(own).flat_map(|line| line.text.lines()).map(str::trim).filter(|text| !text.is_empty())
    {
        let numbered = text.split_once(": ").filter(|(number, _)| number.parse::<u8>().is_ok()).map(|(_, cause)| cause);
        let Some(link) = Phrase::CausedBy.after_start(text).or(numbered).or(is_announced.then_some(text)) else {
            return if words == first.text.lines().next().unwrap_or_default().trim() {
                first.text.clone()
            } else {
                words
            };
        };
        is_announced = text.ends_with(':');
        let link = link.trim_matches([':', ' ']);
        words.extend([if words.is_empty() || link.is_empty() { "" } else { ": " }, link]);
    }
    words
}
