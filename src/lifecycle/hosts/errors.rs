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
/// A dying process may log this many errors, with the one that ends it.
const LAST_ERRORS: usize = 3;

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
    // By program and process, that process's last few errors.
    let mut runs: BTreeMap<(&str, u32), Vec<usize>> = BTreeMap::new();
    for (at, line) in lines.iter().enumerate().rev().filter(|(_, line)| end.since(line.time()) <= LAST_RUNS) {
        if let Some(process) = line.process.filter(|_| may_end_a_run(line) && Phrase::VitalUnit.is_in(&line.program)) {
            let errors = runs.entry((&line.program, process)).or_default();
            errors.extend((errors.len() < LAST_ERRORS).then_some(at));
        }
    }
    let mut errors = Errors::default();
    let mut endings: Vec<(usize, bool)> =
        runs.values().flat_map(|run| run.iter().map(|&at| (at, at == run[0]))).collect();
    endings.sort_unstable();
    for (at, is_last) in endings {
        let weight = Weight::of_error(&lines[at].text, Relevance::Own);
        errors.add_with(
            lines[at].entry,
            &lines[at].text,
            weight,
            |(processes, times_last, last): &mut (BTreeSet<_>, usize, usize)| {
                processes.insert(lines[at].process);
                (*times_last, *last) = (*times_last + usize::from(is_last), at);
            },
        );
    }
    let groups = errors.ranked(|group| group.line.0.len() < CRASH_LOOP || !group.may_go_on_at(end));
    let group = groups.iter().max_by_key(|group| (group.line.1, group.line.2))?;
    let program = lines[group.line.2].program.clone();
    let failure = HostFailure::new(Symptom::Exits { program: program.clone() }, lines, group.line.2, &program, causes);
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
        line.is_error() && !line.is_from_kernel() && !(line.is_from_daemon() && Phrase::Retried.is_in(&line.text))
    };
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| counts(line)) {
        let relevance = if line.is_from_busy_program() { Relevance::Nearby } else { Relevance::Own };
        let group = errors.add(line.entry, &line.text, weight(line, relevance, causes), at);
        if is_vital(group, lines, units, causes) {
            group.weight.relevance = Relevance::Decisive;
        }
    }
    let got_past = |group: &ErrorGroup<usize>| {
        let line = &lines[group.line];
        let is_recent = (end.since(line.time()) <= RECENT && !line.is_cut_off())
            || group.may_go_on_at(end)
            || line.is_known_error();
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

/// A kernel panic, or the emergency shell.
pub(super) fn halt(lines: &[HostLine<'_>], progress: &Progress, causes: &Causes) -> Option<HostFailure> {
    let at =
        lines.iter().rposition(|line| Phrase::HostHalts.is_in(&line.text) && !Phrase::UnitStopped.is_in(&line.text))?;
    let failure = HostFailure { is_vital: true, ..HostFailure::new(Symptom::Halted, lines, at, "", causes) };
    (!progress.advanced_after(at)).then_some(failure)
}
