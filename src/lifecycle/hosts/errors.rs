//! Finding the line of a host's log that tells why: what a failed unit's program said, or an error that lasts.

use super::failure::{HostFailure, Symptom};
use super::line::{HostLine, Progress};
use super::units::Units;
use crate::model::FactKind;
use crate::rules::{Causes, Detail, ErrorGroup, Errors, Phrase, Relevance, Weight, is_systemd};
use crate::time::Span;
use crate::vocab::{Cause, Level};

/// An error stands if the log ends this soon after it, however seldom it repeats.
const RECENT: Span = Span::minutes(5);
/// An error that comes once has stopped its program only if it is among this many last lines.
const LAST_LINES: usize = 12;
/// No more lines of a unit's run than this are looked at.
const LINES_BACK: usize = 400;
/// A program's output can reach the journal just after the news of its death.
const LINES_AHEAD: usize = 3;
/// A line from a program of another name counts only this close to the failure.
const JUST_BEFORE: Span = Span::seconds(5);

/// One run of a unit. Numbers are positions among the host's lines.
#[derive(Clone, Copy)]
pub(super) struct UnitRun {
    pub(super) began: Option<usize>,
    pub(super) ended: usize,
    /// systemd's reason, where it has one of its own.
    pub(super) remark: Option<usize>,
}

fn weight(line: &HostLine<'_>, relevance: Relevance, causes: &Causes) -> Weight {
    let has_cause = line.is_known_error() || causes.in_text(FactKind::HostError, &line.text).is_some();
    Weight { detail: Detail::of(&line.text, line.is_error()), relevance, has_cause }
}

/// The line that tells why a run failed. systemd's own say only that it did. `names` are the unit's, in lower case.
pub(super) fn why_run_failed(lines: &[HostLine<'_>], run: UnitRun, names: &str, causes: &Causes) -> Option<usize> {
    let from = run.began.unwrap_or(0).max(run.ended.saturating_sub(LINES_BACK));
    let end = lines[run.ended].time();
    let mut errors = Errors::default();
    for (at, line) in lines.iter().enumerate().take(run.ended + LINES_AHEAD + 1).skip(from) {
        let is_own = line.is_of_unit(names);
        let is_close = end.since(line.time()).abs() <= JUST_BEFORE || line.is_known_error();
        let relevance = match is_own {
            _ if Some(at) == run.remark => Relevance::Decisive,
            _ if at > run.ended && !(is_own && line.time() <= end) => continue,
            _ if line.is_trace() || is_systemd(&line.program) || line.unit_line().is_some() => continue,
            true => Relevance::Own,
            false if is_close && !line.is_from_busy_program() => Relevance::Nearby,
            false => continue,
        };
        errors.add(line.entry, &line.text, weight(line, relevance, causes), at);
    }
    let at = errors.best()?.line;
    // A line that ends with a colon only announces the error on the next.
    let goes_on = |next: &HostLine<'_>| lines[at].text.trim_end().ends_with(':') && next.program == lines[at].program;
    Some(if lines.get(at + 1).is_some_and(goes_on) { at + 1 } else { at })
}

/// The best error that the host has not got past, though no unit fails: a retry loop's, or the last of all.
pub(super) fn lasting(
    lines: &[HostLine<'_>],
    units: &Units<'_>,
    progress: &Progress,
    causes: &Causes,
) -> Option<HostFailure> {
    let end = lines.last()?.time();
    let mut errors = Errors::default();
    // A healthy kernel reports many failures as it probes the hardware.
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.is_error() && !line.is_from_kernel()) {
        let relevance = if line.is_from_busy_program() { Relevance::Nearby } else { Relevance::Own };
        let group = errors.add(line.entry, &line.text, weight(line, relevance, causes), at);
        if is_vital(group, lines, units, causes) {
            group.weight.relevance = Relevance::Decisive;
        }
    }
    let got_past = |group: &ErrorGroup<usize>| {
        let line = &lines[group.line];
        let is_recent = end.since(line.time()) <= RECENT || group.may_go_on_at(end) || line.is_known_error();
        let is_single = !group.is_persistent() && !line.is_known_error();
        !is_recent
            || group.weight.detail == Detail::BareOutcome
            || progress.advanced_after(group.line)
            || units.came_up_after(group.line, is_single)
    };
    let ranked = errors.ranked(got_past);
    // A kubelet that is cut off logs many errors, of which most only follow from one.
    let of_kubelet = ranked
        .iter()
        .take_while(|group| lines[group.line].is_from_kubelet() && group.weight.relevance == Relevance::Decisive);
    let root =
        of_kubelet.min_by_key(|group| Phrase::KubeletCutOff.rank_in(&lines[group.line].text).unwrap_or(usize::MAX));
    let group = root.or(ranked.first())?;
    let (line, is_vital) = (&lines[group.line], group.weight.relevance == Relevance::Decisive);
    let program = line.program.clone();
    let symptom = if group.is_persistent() { Symptom::Repeats { program } } else { Symptom::LastError { program } };
    let unit = unit_around(group.line, lines, units);
    Some(HostFailure {
        signs: vec![group.first],
        since: group.first.time(),
        is_vital,
        is_routine: !is_vital && (line.is_from_busy_program() || !group.is_persistent()),
        ..HostFailure::new(symptom, line, unit.as_deref().unwrap_or(&line.program), causes)
    })
}

/// Scripts and containers log under their own names, while the unit that runs them is still starting.
fn unit_around(at: usize, lines: &[HostLine<'_>], units: &Units<'_>) -> Option<String> {
    units.starting_before(at).filter(|_| !lines[at].is_from_busy_program())
}

/// Whether the host cannot be a working Node while the error lasts.
fn is_vital(group: &ErrorGroup<usize>, lines: &[HostLine<'_>], units: &Units<'_>, causes: &Causes) -> bool {
    let line = &lines[group.line];
    if line.is_known_error() {
        return true;
    }
    if line.is_from_busy_program() {
        let is_cut_off = line.is_from_kubelet() && group.is_persistent() && Phrase::KubeletCutOff.is_in(&line.text);
        return is_cut_off || causes.in_text(FactKind::HostError, &line.text) == Some(Cause::NameMismatch);
    }
    let is_mild =
        !group.is_persistent() && (line.entry.level() == Level::Warning || lines.len() - group.line > LAST_LINES);
    (Phrase::VitalUnit.is_in(&line.program) && !is_mild) || unit_around(group.line, lines, units).is_some()
}

/// A kernel panic, or the emergency shell.
pub(super) fn halt(lines: &[HostLine<'_>], progress: &Progress, causes: &Causes) -> Option<HostFailure> {
    let at =
        lines.iter().rposition(|line| Phrase::HostHalts.is_in(&line.text) && !Phrase::UnitStopped.is_in(&line.text))?;
    let failure = HostFailure { is_vital: true, ..HostFailure::new(Symptom::Halted, &lines[at], "", causes) };
    (!progress.advanced_after(at)).then_some(failure)
}
