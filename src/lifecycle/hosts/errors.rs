//! Finding the line of a host's log that tells why: what a failed unit's program said, or an error that lasts.

use std::collections::{BTreeMap, BTreeSet};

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

/// The lines with which a program gives up come within this time.
const ONE_BURST: Span = Span::seconds(1);
/// Fewer failures than this may be bad luck.
pub(super) const CRASH_LOOP: usize = 3;
/// A crash loop is looked for this far back from the end of the log.
const LAST_RUNS: Span = Span::minutes(15);

/// The repeats of an error that may end a process.
#[derive(Default)]
struct Ending {
    processes: BTreeSet<Option<u32>>,
    /// Of how many it was the last error.
    times_last: usize,
    at: usize,
}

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
        let weight = weight(line, Relevance::Own, causes);
        let relevance = match is_own {
            _ if Some(at) == run.remark => Relevance::Decisive,
            _ if at > run.ended && !(is_own && line.time() <= end) => continue,
            _ if line.is_trace() || is_systemd(&line.program) || line.unit_line().is_some() => continue,
            // It logs errors all day, and the one that ends it comes last.
            true if line.is_from_busy_program() && is_close && is_last_error(lines, at, run.ended) => {
                Relevance::Decisive
            }
            true => Relevance::Own,
            false if !is_close || line.is_from_busy_program() => continue,
            // A script's child logs under its own name.
            false if weight.has_cause => Relevance::Own,
            false => Relevance::Nearby,
        };
        errors.add(line.entry, &line.text, Weight { relevance, ..weight }, at);
    }
    let ranked = errors.ranked(|_| false);
    let best = ranked.first()?;
    // A program says what went wrong, and then what it could not do because of that.
    let is_of_last_burst = |group: &&ErrorGroup<usize>| {
        let is_alike = group.weight == best.weight && group.last.level() == best.last.level();
        is_alike && best.weight.detail == Detail::Error && best.last.time().since(group.last.time()) <= ONE_BURST
    };
    Some(ranked.iter().filter(is_of_last_burst).map(|group| group.line).min().unwrap_or(best.line))
}

/// No later line of its program up to `end` is an error that could have ended it.
fn is_last_error(lines: &[HostLine<'_>], at: usize, end: usize) -> bool {
    let may_be_fatal = |line: &HostLine<'_>| line.program == lines[at].program && may_end_a_run(line);
    may_end_a_run(&lines[at]) && !lines.get(at + 1..=end).unwrap_or_default().iter().any(may_be_fatal)
}

fn may_end_a_run(line: &HostLine<'_>) -> bool {
    let is_retried = Phrase::Retried.is_in(&line.text) || Phrase::KubeletAnonymous.is_in(&line.text);
    line.entry.level() == Level::Error && !is_retried
}

/// What else the boot repeats up to `end`, for a failure of which systemd gives only the exit status.
pub(super) fn lead(lines: &[HostLine<'_>], progress: &Progress, end: usize, causes: &Causes) -> Option<usize> {
    let mut errors = Errors::default();
    for (at, line) in lines.iter().enumerate().take(end).skip(progress.boot_of(end)) {
        if line.is_error() && !line.is_from_busy_program() {
            errors.add(line.entry, &line.text, weight(line, Relevance::Own, causes), at);
        } else if Phrase::SecurityDenial.is_in(&line.text) {
            errors.add(line.entry, &line.text, weight(line, Relevance::Nearby, causes), at);
        }
    }
    let ranked = errors.ranked(|_| false);
    // Errors that differ only in what they were asked for still repeat.
    let repeats = |group: &&ErrorGroup<usize>| {
        let alike = ranked.iter().filter(|other| lines[other.line].program == lines[group.line].program);
        alike.map(|other| other.count).sum::<usize>() >= CRASH_LOOP
    };
    ranked.iter().find(repeats).map(|group| group.line)
}

/// A program without which the host cannot work, and whose last few processes have all ended with one error.
pub(super) fn crash_loop(lines: &[HostLine<'_>], causes: &Causes) -> Option<HostFailure> {
    let end = lines.last()?.time();
    let is_recent = |line: &HostLine<'_>| end.since(line.time()) <= LAST_RUNS;
    let counts =
        |line: &HostLine<'_>| line.process.is_some() && may_end_a_run(line) && Phrase::VitalUnit.is_in(&line.program);
    let candidates = || lines.iter().enumerate().filter(|(_, line)| is_recent(line) && counts(line));
    let last_errors: BTreeMap<Option<u32>, usize> = candidates().map(|(at, line)| (line.process, at)).collect();
    let mut errors = Errors::default();
    for (at, line) in candidates() {
        errors.add_with(line.entry, &line.text, Weight::of_error(&line.text, Relevance::Own), |ending: &mut Ending| {
            ending.processes.insert(line.process);
            ending.times_last += usize::from(last_errors.get(&line.process) == Some(&at));
            ending.at = at;
        });
    }
    // An error that a process repeats has not ended it.
    let groups = errors.ranked(|group| {
        let processes = group.line.processes.len();
        processes < CRASH_LOOP || group.count > processes || group.line.times_last == 0 || !group.may_go_on_at(end)
    });
    let group = groups.iter().max_by_key(|group| (group.line.times_last, group.line.at))?;
    let program = lines[group.line.at].program.clone();
    let failure = HostFailure::new(Symptom::Exits { program: program.clone() }, lines, group.line.at, &program, causes);
    Some(HostFailure { signs: vec![group.first], since: group.first.time(), is_vital: true, ..failure })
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
    let counts = |line: &HostLine<'_>| {
        // A kubelet states each line's level, and one that is only information ends nothing.
        let is_remark =
            line.is_from_kubelet() && line.entry.level() < Level::Warning && !line.is_cut_off() && line.fact.is_none();
        let is_retried = line.is_from_daemon() && Phrase::Retried.is_in(&line.text);
        line.is_error() && !is_remark && !line.is_from_kernel() && !is_retried
    };
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| counts(line)) {
        let relevance = if line.is_from_busy_program() { Relevance::Nearby } else { Relevance::Own };
        let group = errors.add(line.entry, &line.text, weight(line, relevance, causes), at);
        if is_vital(group, lines, units, causes) {
            group.weight.relevance = Relevance::Decisive;
        }
    }
    let left_initramfs = lines.iter().rposition(|line| Phrase::LeftInitramfs.is_in(&line.text));
    let got_past = |group: &ErrorGroup<usize>| {
        let line = &lines[group.line];
        let is_recent = (end.since(line.time()) <= RECENT && !line.is_cut_off())
            || group.may_go_on_at(end)
            || line.is_known_error();
        let is_single = !group.is_persistent() && !line.is_known_error();
        !is_recent
            || (line.program == "ignition" && left_initramfs > Some(group.line))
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
        is_routine: !is_vital && (line.is_from_busy_program() || line.is_from_daemon() || !group.is_persistent()),
        ..HostFailure::new(symptom, lines, group.line, unit.as_deref().unwrap_or(&line.program), causes)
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
    if line.is_from_daemon() {
        return false;
    }
    if line.is_from_busy_program() {
        return (line.is_cut_off() && group.is_persistent())
            || causes.in_text(FactKind::HostError, &line.text) == Some(Cause::NameMismatch);
    }
    let is_mild =
        !group.is_persistent() && (line.entry.level() == Level::Warning || lines.len() - group.line > LAST_LINES);
    (Phrase::VitalUnit.is_in(&line.program) && !is_mild) || unit_around(group.line, lines, units).is_some()
}

/// cloud-init says only that its script failed. The script has said why just before.
pub(super) fn failed_script(lines: &[HostLine<'_>], progress: &Progress, causes: &Causes) -> Option<HostFailure> {
    let is_report = |line: &HostLine<'_>| Phrase::ScriptFailed.is_in(&line.text);
    let report = lines.iter().rposition(is_report).filter(|&at| !progress.advanced_after(at))?;
    let mut errors = Errors::default();
    for (at, line) in lines.iter().enumerate().take(report).skip(report.saturating_sub(LINES_BACK)) {
        if line.program == lines[report].program && line.is_error() && !is_report(line) {
            errors.add(line.entry, &line.text, weight(line, Relevance::Own, causes), at);
        }
    }
    let ranked = errors.ranked(|group| progress.advanced_after(group.line));
    let at = ranked.iter().max_by_key(|group| (group.weight, group.line)).map_or(report, |group| group.line);
    let symptom = Symptom::ScriptFailed;
    Some(HostFailure {
        signs: vec![lines[report].entry],
        is_vital: true,
        ..HostFailure::new(symptom, lines, at, "", causes)
    })
}

/// A kernel panic, or the emergency shell.
pub(super) fn halt(lines: &[HostLine<'_>], progress: &Progress, causes: &Causes) -> Option<HostFailure> {
    let at =
        lines.iter().rposition(|line| Phrase::HostHalts.is_in(&line.text) && !Phrase::UnitStopped.is_in(&line.text))?;
    let failure = HostFailure { is_vital: true, ..HostFailure::new(Symptom::Halted, lines, at, "", causes) };
    (!progress.advanced_after(at)).then_some(failure)
}
