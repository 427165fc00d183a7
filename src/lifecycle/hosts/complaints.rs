//! What programs complain of while no unit fails: a retry loop's error, or the last error of all.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::ailment::{Ailment, Symptom};
use super::last_words::is_bare_outcome;
use super::line::HostLine;
use super::progress::Progress;
use super::units::Units;
use crate::rules::{Causes, Phrase};
use crate::text::template;
use crate::time::Span;
use crate::vocab::{Cause, Level};

/// Fewer repeats than this may be bad luck.
const LOOP: usize = 3;
/// A complaint stands if the log ends this soon after it, or before two more of its repeats were due.
const RECENT: Span = Span::minutes(5);
const LONGEST_BACKOFF: Span = Span::minutes(30);
/// An error that comes once has stopped its program only if it is among this many last lines.
const LAST_LINES: usize = 12;

/// The repeats of one message. Numbers are positions among the host's lines.
#[derive(Clone, Copy)]
struct Run {
    first: usize,
    previous: usize,
    last: usize,
    count: usize,
}

/// How much a complaint says. The fields are compared in order, and greater is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    is_vital: bool,
    is_from_quiet_program: bool,
    cut_off: Option<Reverse<usize>>,
    has_cause: bool,
    repeats: bool,
    level: Level,
    last: usize,
}

/// The most telling complaint that the host has not got past.
pub(super) fn standing(
    lines: &[HostLine<'_>],
    units: &Units<'_>,
    progress: &Progress,
    causes: &Causes,
) -> Option<Ailment> {
    let end = lines.last()?.time();
    let mut best: Option<(Weight, Ailment)> = None;
    for run in runs(lines) {
        let line = &lines[run.last];
        let next_was_due = (line.time().since(lines[run.previous].time()) * 2).min(LONGEST_BACKOFF);
        let is_recent = end.since(line.time()) <= RECENT.max(next_was_due);
        let is_single = run.count < LOOP && !line.is_known_error();
        if progress.advanced_after(run.last)
            || !(is_recent || line.is_known_error())
            || units.came_up_after(run.last, is_single)
        {
            continue;
        }
        let (weight, ailment) = weigh(run, lines, units, causes);
        if best.as_ref().is_none_or(|(best, _)| weight > *best) {
            best = Some((weight, ailment));
        }
    }
    best.map(|(_, ailment)| ailment)
}

fn runs(lines: &[HostLine<'_>]) -> Vec<Run> {
    let mut runs: FxHashMap<(&str, String), Run> = FxHashMap::default();
    for (at, line) in lines.iter().enumerate() {
        // A healthy kernel reports many failures as it probes the hardware.
        if !line.complains() || line.is_from_kernel() || is_bare_outcome(&line.text) {
            continue;
        }
        let run = runs.entry((&line.program, template(&line.text))).or_insert(Run {
            first: at,
            previous: at,
            last: at,
            count: 0,
        });
        *run = Run { previous: run.last, last: at, count: run.count + 1, ..*run };
    }
    runs.into_values().collect()
}

fn weigh(run: Run, lines: &[HostLine<'_>], units: &Units<'_>, causes: &Causes) -> (Weight, Ailment) {
    let line = &lines[run.last];
    let (program, repeats, is_busy) = (line.program.clone(), run.count >= LOOP, line.is_from_busy_program());
    let symptom = if repeats { Symptom::Repeats { program } } else { Symptom::LastError { program } };
    // Scripts and containers log under their own names, while the unit that runs them is still starting.
    let unit = if is_busy { None } else { units.starting_before(run.last) };
    let ailment = Ailment::new(symptom, line, unit.as_deref().unwrap_or(&line.program), causes);
    let cut_off = if line.is_from_kubelet() { Phrase::KubeletCutOff.rank_in(&line.text) } else { None };
    let is_mild = !repeats && (line.entry.level() == Level::Warning || lines.len() - run.last > LAST_LINES);
    let is_vital = match is_busy {
        true => {
            (cut_off.is_some() && repeats) || line.is_known_error() || ailment.stated_cause == Some(Cause::NameMismatch)
        }
        false => line.is_known_error() || unit.is_some() || (Phrase::VitalUnit.is_in(&line.program) && !is_mild),
    };
    let weight = Weight {
        is_vital,
        is_from_quiet_program: !is_busy,
        cut_off: cut_off.map(Reverse),
        has_cause: ailment.stated_cause.is_some(),
        repeats,
        level: line.entry.level(),
        last: run.last,
    };
    let first = &lines[run.first];
    (
        weight,
        Ailment {
            signs: vec![first.entry],
            since: first.time(),
            is_vital,
            is_routine: !is_vital && (is_busy || !repeats),
            ..ailment
        },
    )
}

/// A kernel panic, or the emergency shell.
pub(super) fn halt(lines: &[HostLine<'_>], progress: &Progress, causes: &Causes) -> Option<Ailment> {
    let at =
        lines.iter().rposition(|line| Phrase::HostHalts.is_in(&line.text) && !Phrase::UnitStopped.is_in(&line.text))?;
    if progress.advanced_after(at) {
        return None;
    }
    Some(Ailment { is_vital: true, ..Ailment::new(Symptom::Halted, &lines[at], "", causes) })
}
