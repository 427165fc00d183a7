//! Following systemd's units through a log, to find those that failed and stayed failed.

use rustc_hash::FxHashMap;

use super::errors::{CRASH_LOOP, UnitRun, lead, why_run_failed};
use super::failure::{HostFailure, Symptom};
use super::line::{HostLine, Progress};
use crate::rules::{Causes, Phrase, UnitChange as Change};
use crate::time::{Span, Timestamp};
use crate::vocab::Cause;

/// systemd reports a failure, and all that it blocks, within this time.
const ONE_REPORT: Span = Span::seconds(2);
/// Failures further apart are separate incidents.
const LONGEST_PAUSE: Span = Span::minutes(15);
/// A unit that was restarted and has not failed again for this long has recovered.
const STAYS_UP: Span = Span::minutes(2);
/// No unit of a working host takes this long to start.
const HANGS_AFTER: Span = Span::minutes(15);

/// What became of one unit. Numbers are positions among the host's lines.
#[derive(Default)]
struct Unit<'a> {
    name: Option<&'a str>,
    description: Option<&'a str>,
    /// Since when it has been starting.
    starting: Option<usize>,
    /// A console's last reminder of that.
    reminded: Option<usize>,
    first_start: Option<usize>,
    last_start: Option<usize>,
    /// The runs that have failed, one after the other.
    failures: Vec<UnitRun>,
    up_since: Option<usize>,
    is_restarting: bool,
    blocked: Option<Blockage>,
    /// What systemd said of it last, other than that it failed.
    remark: Option<usize>,
    /// Where systemd says how its process ended: in this run, and in the last that failed.
    exit: Option<usize>,
    last_exit: Option<usize>,
    last_change: Option<Change>,
}

#[derive(Clone, Copy)]
struct Blockage {
    at: usize,
    /// The unit whose failure came just before.
    by: Option<usize>,
}

impl Unit<'_> {
    fn title(&self) -> String {
        self.name.or(self.description).unwrap_or_default().to_owned()
    }

    fn all_names(&self) -> String {
        format!("{} {}", self.name.unwrap_or_default(), self.description.unwrap_or_default()).to_lowercase()
    }

    fn is_vital(&self) -> bool {
        Phrase::VitalUnit.is_in(&self.all_names())
    }

    fn fail(&mut self, at: usize, lines: &[HostLine<'_>]) {
        let pause = self.failures.last().map(|last| lines[at].time().since(lines[last.ended].time()));
        if self.last_change == Some(Change::Failed) && pause.is_some_and(|pause| pause <= ONE_REPORT) {
            return;
        }
        if pause.is_some_and(|pause| pause > LONGEST_PAUSE) {
            self.failures.clear();
        }
        let began = self.last_start.take().or(self.failures.last().map(|last| last.ended));
        self.failures.push(UnitRun { began, ended: at, remark: self.remark.take() });
        self.last_exit = self.exit.take();
        (self.up_since, self.is_restarting, self.starting) = (None, false, None);
    }

    fn keeps_failing(&self, lines: &[HostLine<'_>], end: Timestamp) -> bool {
        let [.., previous, last] = self.failures[..] else { return false };
        let (previous, last) = (lines[previous.ended].time(), lines[last.ended].time());
        self.failures.len() >= CRASH_LOOP && end.since(last) <= STAYS_UP.max(last.since(previous) * 2)
    }

    fn stays_failed(&self, lines: &[HostLine<'_>], end: Timestamp) -> bool {
        let Some(last) = self.failures.last() else { return false };
        let has_recovered = self.is_restarting && end.since(lines[last.ended].time()) > STAYS_UP;
        self.up_since.is_none() && !has_recovered
    }
}

pub(super) struct Units<'a> {
    lines: &'a [HostLine<'a>],
    units: Vec<Unit<'a>>,
}

impl<'a> Units<'a> {
    pub(super) fn follow(lines: &'a [HostLine<'a>]) -> Self {
        let names = names_by_description(lines);
        let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
        let mut units: Vec<Unit<'a>> = Vec::new();
        let mut last_failure: Option<(usize, Timestamp)> = None;
        for (at, line) in lines.iter().enumerate() {
            let Some(said) = line.unit_line() else { continue };
            let name = said.name.or_else(|| names.get(said.description?).copied());
            let Some(key) = name.or(said.description) else { continue };
            let number = *numbers.entry(key).or_insert(units.len());
            if number == units.len() {
                units.push(Unit { name, ..Unit::default() });
            }
            let unit = &mut units[number];
            unit.description = unit.description.or(said.description);
            match said.change {
                Change::Starting => (unit.starting, unit.last_start, unit.blocked) = (Some(at), Some(at), None),
                Change::StillStarting => (unit.starting, unit.reminded) = (unit.starting.or(Some(at)), Some(at)),
                Change::Up | Change::Succeeded => {
                    (unit.up_since, unit.starting, unit.blocked) = (Some(at), None, None);
                    unit.last_start.get_or_insert(at);
                }
                // A process that is told to stop often ends badly, as first boot's does at its reboot.
                Change::Stopped if unit.last_change == Some(Change::Failed) => unit.failures.clear(),
                Change::Stopped => unit.starting = None,
                Change::Restarting => unit.is_restarting = true,
                Change::Failed => {
                    unit.fail(at, lines);
                    last_failure = Some((number, line.time()));
                }
                Change::Blocked => {
                    let just_before = last_failure.filter(|&(_, time)| line.time().since(time) <= ONE_REPORT);
                    let by = just_before.map(|(failed, _)| failed).filter(|&failed| failed != number);
                    (unit.blocked, unit.starting) = (Some(Blockage { at, by }), None);
                }
                Change::Exited => unit.exit = Some(at),
                Change::Remark => unit.remark = Some(at),
            }
            unit.first_start = unit.first_start.or(unit.last_start);
            unit.last_change = Some(said.change);
        }
        Self { lines, units }
    }

    /// In lower case, the names of the vital unit that was starting when the log ended.
    pub(super) fn starting_before(&self, at: usize) -> Option<String> {
        let starting =
            self.units.iter().filter(|unit| unit.is_vital() && unit.starting.is_some_and(|start| start < at));
        Some(starting.max_by_key(|unit| unit.starting)?.all_names())
    }

    /// The unit of the program that wrote a line has come up since. After a single error, any vital unit will do.
    pub(super) fn came_up_after(&self, at: usize, is_single: bool) -> bool {
        let was_starting = |unit: &Unit<'_>| {
            let took = |up: usize| self.lines[up].time().since(self.lines[at].time());
            !self.lines[at].is_from_busy_program()
                && unit.first_start < Some(at)
                && unit.is_vital()
                && unit.up_since.is_some_and(|up| took(up) <= STAYS_UP)
        };
        let counts = |unit: &Unit<'_>| {
            self.lines[at].is_of_unit(&unit.all_names()) || (is_single && unit.is_vital()) || was_starting(unit)
        };
        self.units.iter().any(|unit| unit.up_since > Some(at) && counts(unit))
    }

    /// Failures first, each kind in order of time.
    pub(super) fn failures(&self, progress: &Progress, causes: &Causes) -> Vec<HostFailure> {
        let mut failures: Vec<HostFailure> =
            (0..self.units.len()).filter_map(|number| self.failure(number, progress, causes)).collect();
        failures.sort_by_key(|failure| failure.signs.first().copied());
        if !failures.iter().any(|failure| failure.is_vital) {
            failures.extend(self.unexplained_blockage(progress, causes));
        }
        failures
    }

    fn failure(&self, number: usize, progress: &Progress, causes: &Causes) -> Option<HostFailure> {
        let (unit, lines, end) = (&self.units[number], self.lines, self.lines.last()?.time());
        let (first, last) = (*unit.failures.first()?, *unit.failures.last()?);
        let victims = self.units.iter().filter(|other| other.blocked.is_some_and(|blocked| blocked.by == Some(number)));
        let victim = victims.max_by_key(|other| {
            (
                Phrase::KubeletUnit.is_in(other.name.unwrap_or_default()),
                other.is_vital(),
                other.blocked.map(|blocked| blocked.at),
            )
        });
        let keeps_failing = unit.keeps_failing(lines, end);
        let blocks_vital = victim.is_some_and(Unit::is_vital);
        if !(keeps_failing || blocks_vital || unit.stays_failed(lines, end)) || progress.booted_past(last.ended) {
            return None;
        }
        let symptom = match victim {
            None if keeps_failing => Symptom::UnitKeepsFailing { unit: unit.title() },
            _ => Symptom::UnitFailed { unit: unit.title(), blocks: victim.map(Unit::title) },
        };
        let names = unit.all_names();
        // The last run may have been refused before the program ran.
        let said =
            unit.failures.iter().rev().take(CRASH_LOOP).find_map(|&run| why_run_failed(lines, run, &names, causes));
        let why = said.or(unit.last_exit).unwrap_or(last.ended);
        let is_unexplained = lines[why].unit_line().is_some()
            && (Some(why) != last.remark || Phrase::BareOutcome.is_in(&lines[why].text));
        let lead = lead(lines, progress, last.ended, causes).filter(|_| is_unexplained);
        let failure = HostFailure::new(symptom, lines, why, &names, causes);
        if failure.step.is_some_and(|step| step != Cause::Kubelet) && progress.kubelet_started_after(last.ended) {
            return None;
        }
        let mut signs = vec![lines[first.ended].entry, lines[last.ended].entry];
        signs.extend(victim.and_then(|victim| victim.blocked).map(|blocked| lines[blocked.at].entry));
        let is_vital = unit.is_vital() || blocks_vital;
        let lead = lead.map(|at| (lines[at].entry, lines[at].text.clone()));
        Some(HostFailure { signs, lead, since: lines[first.ended].time(), is_vital, ..failure })
    }

    fn unexplained_blockage(&self, progress: &Progress, causes: &Causes) -> Option<HostFailure> {
        let blocked =
            self.units.iter().filter(|unit| unit.is_vital()).filter_map(|unit| Some((unit.blocked?.at, unit)));
        let (at, unit) = blocked.filter(|&(at, _)| !progress.booted_past(at)).min_by_key(|&(at, _)| at)?;
        let failure = HostFailure::new(Symptom::UnitBlocked { unit: unit.title() }, self.lines, at, "", causes);
        Some(HostFailure { is_vital: true, ..failure })
    }

    /// The unit that the boot has long been waiting for.
    pub(super) fn hang(&self, progress: &Progress, causes: &Causes) -> Option<HostFailure> {
        let (lines, end) = (self.lines, self.lines.last()?.time());
        let hangs = |unit: &&Unit<'_>| {
            let Some(start) = unit.starting else { return false };
            let is_last_word = unit.reminded.is_some_and(|at| end.since(lines[at].time()) <= STAYS_UP);
            let is_overdue =
                unit.is_vital() && !lines[start].is_on_console && end.since(lines[start].time()) > HANGS_AFTER;
            (is_last_word || is_overdue) && !progress.advanced_after(start) && !progress.rebooted_after(start)
        };
        let unit = self.units.iter().filter(hangs).max_by_key(|unit| (unit.reminded, unit.starting))?;
        let (start, names) = (unit.starting?, unit.all_names());
        let so_far = UnitRun { began: Some(start), ended: lines.len() - 1, remark: None };
        let why = why_run_failed(lines, so_far, &names, causes).or(unit.reminded).unwrap_or(start);
        let failure = HostFailure::new(Symptom::UnitHangs { unit: unit.title() }, lines, why, &names, causes);
        Some(HostFailure { signs: vec![lines[start].entry], since: lines[start].time(), is_vital: true, ..failure })
    }
}

/// No line gives both a unit's name and its description, in most releases. But some lines come in pairs.
fn names_by_description<'a>(lines: &'a [HostLine<'a>]) -> FxHashMap<&'a str, &'a str> {
    let said: Vec<_> = lines.iter().filter_map(|line| Some((line.unit_line()?, line.time()))).collect();
    let mut names = FxHashMap::default();
    for pair in said.windows(2) {
        let [(first, first_time), (second, second_time)] = *pair else { continue };
        let (name, description) = match (first.change, second.change) {
            _ if second_time.since(first_time) > ONE_REPORT => continue,
            (Change::Failed, Change::Failed | Change::Stopped) | (Change::Restarting, Change::Stopped) => {
                (first.name, second.description)
            }
            (Change::Blocked, Change::Blocked) if first.name.is_none() => (second.name, first.description),
            _ => continue,
        };
        if let (Some(name), Some(description)) = (name, description) {
            names.entry(description).or_insert(name);
        }
    }
    names
}
