//! The installer's log, read as a list of tries to install a cluster.
//!
//! Invariant: a try is known by where its lines stand and by their levels. The phrases only sharpen that.

mod cause;
mod lines;

use std::collections::BTreeMap;

pub(crate) use cause::DetailKind;
use cause::InstallError;
use lines::{Line, LineKind};

use crate::load::texts::TextStore;
use crate::model::{Entry, FileId};
use crate::rules::Phrase;
use crate::time::Span;
use crate::vocab::{Level, Source};

/// The installer stops its own controllers within this time.
const SHUTTING_DOWN: Span = Span::seconds(30);

/// One run of the installer that set out to install a cluster, or to wait for one.
pub(crate) struct InstallTry {
    pub(crate) first: Entry,
    /// The line that states its outcome, else its last.
    pub(crate) last: Entry,
    pub(crate) is_timed: bool,
    pub(crate) outcome: InstallOutcome,
}

pub(crate) enum InstallOutcome {
    Failed(InstallFailure),
    Completed,
    /// It did all that it was asked to, which was less than a whole install.
    Passed,
    /// It was interrupted, or its log stops.
    Open,
}

pub(crate) struct InstallFailure {
    /// `None` if the lines do not show how far it had come.
    pub(crate) step: Option<InstallStep>,
    /// False if only its last line, an error in unknown words, says that it failed.
    pub(crate) is_stated: bool,
    pub(crate) error: InstallError,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum InstallStep {
    Assets,
    Infrastructure,
    Api,
    Bootstrap,
    BootstrapRemoval,
    Cluster,
}

/// Latest first, since an error about a later step can quote the words of an earlier one.
const STEPS: [(InstallStep, Phrase); 6] = [
    (InstallStep::Cluster, Phrase::InstallAwaitsCluster),
    (InstallStep::BootstrapRemoval, Phrase::InstallRemovesBootstrap),
    (InstallStep::Bootstrap, Phrase::InstallAwaitsBootstrap),
    (InstallStep::Api, Phrase::InstallAwaitsApi),
    (InstallStep::Infrastructure, Phrase::InstallProvisions),
    (InstallStep::Assets, Phrase::InstallPrepares),
];

impl InstallTry {
    pub(crate) fn failure(&self) -> Option<&InstallFailure> {
        match &self.outcome {
            InstallOutcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// A CI job's log quotes the installer's, and then quotes its end again.
    fn repeats(&self, other: &Self) -> bool {
        let is_elsewhere = self.last.file() != other.last.file() || self.last.source() == Source::Test;
        let is_alike = match (self.failure(), other.failure()) {
            (Some(own), Some(others)) => own.error.closing == others.error.closing,
            _ => false,
        };
        !self.is_timed && is_elsewhere && is_alike
    }
}

/// In order. `entries` are those of the lifecycle.
pub(crate) fn install_tries(entries: impl Iterator<Item = Entry>, texts: &TextStore) -> Vec<InstallTry> {
    let mut by_file: BTreeMap<FileId, Vec<Entry>> = BTreeMap::new();
    for entry in entries.filter(|entry| matches!(entry.source(), Source::Installer | Source::Test)) {
        by_file.entry(entry.file()).or_default().push(entry);
    }
    let mut all = Vec::new();
    for mut entries in by_file.into_values() {
        entries.sort_by_key(Entry::offset);
        all.extend(
            runs(&lines::read(&entries, &mut texts.reader(), texts.files.secrets)).into_iter().filter_map(as_try),
        );
    }
    // A log with times is the fuller copy, so it comes first.
    let (mut tries, untimed): (Vec<_>, Vec<_>) = all.into_iter().partition(|each| each.is_timed);
    let has_timed = !tries.is_empty();
    for each in untimed {
        let adds_nothing = has_timed && matches!(each.outcome, InstallOutcome::Open | InstallOutcome::Passed);
        if !adds_nothing && !tries.iter().any(|known| each.repeats(known)) {
            tries.push(each);
        }
    }
    tries.sort_by_key(|each| each.last);
    tries
}

fn runs(lines: &[Line]) -> Vec<&[Line]> {
    let mut runs = Vec::new();
    let (mut start, mut ending) = (0, None);
    for (at, line) in lines.iter().enumerate() {
        let begins_run = line.kind == LineKind::Command
            || Phrase::InstallerRun.begins(&line.text)
            || ending.is_some_and(|ending| follows_run(ending, &lines[at - 1], line));
        // A command's first line may be the banner.
        if begins_run && at > start && lines[at - 1].kind != LineKind::Command {
            runs.push(&lines[start..at]);
            (start, ending) = (at, None);
        }
        if ending.is_none() && (is_ending(line) || is_success(line)) {
            ending = Some(line);
        }
    }
    runs.push(&lines[start..]);
    runs
}

/// Whether `line` is another run's, though no banner says so. A terminal shows none, and two runs can share a log.
fn follows_run(ending: &Line, previous: &Line, line: &Line) -> bool {
    if previous.kind == LineKind::Fatal {
        return line.kind != LineKind::Fatal;
    }
    // Some releases state the error, and then a bare fatal line.
    let states_error = Phrase::InstallEnding.begins(&line.text) && line.text.contains(": ");
    let is_another_failure = is_ending(line) && (!ending.is_error() || states_error);
    let begins_step = line.level() == Level::Info && step_of(line).is_some();
    let is_errand = Phrase::InstallerErrand.is_in(&line.text) && !Phrase::InstallAside.is_in(&line.text);
    is_errand || is_another_failure || begins_step
}

fn is_ending(line: &Line) -> bool {
    line.kind == LineKind::Fatal || (line.is_error() && Phrase::InstallEnding.begins(&line.text))
}

fn is_success(line: &Line) -> bool {
    line.level() == Level::Info
        && (Phrase::InstallComplete.is_in(&line.text) || Phrase::InstallPassed.is_in(&line.text))
}

fn step_of(line: &Line) -> Option<InstallStep> {
    if line.level() == Level::Debug || line.kind == LineKind::Command || Phrase::OperatorStatus.begins(&line.text) {
        return None;
    }
    STEPS.iter().find(|(_, phrase)| phrase.is_in(&line.text)).map(|&(step, _)| step)
}

/// `None` for a run that destroys, gathers, or shows no sign of being the installer's.
fn as_try(run: &[Line]) -> Option<InstallTry> {
    let (first, last) = (run.first()?, run.last()?);
    let stated = run.iter().position(is_ending);
    // A failed install gathers too, but only after it has waited.
    let errand = run.iter().position(|line| Phrase::InstallerErrand.is_in(&line.text));
    let work = run
        .iter()
        .position(|line| step_of(line) > Some(InstallStep::Assets) || Phrase::InstallEnding.begins(&line.text));
    let is_commanded_errand = first.kind == LineKind::Command && errand == Some(0);
    let is_quiet_errand = errand.is_some() && work.is_none();
    if is_commanded_errand || is_quiet_errand {
        return None;
    }
    let step = run.iter().filter_map(step_of).max();
    let is_own_log = first.entry.source() == Source::Installer;
    if !is_own_log && step.is_none() && work.is_none() && !run.iter().any(is_success) {
        return None;
    }

    let ended =
        |line: &Line, outcome| InstallTry { first: first.entry, last: line.entry, is_timed: line.is_timed, outcome };
    if let Some(line) = run.iter().find(|line| is_success(line)) {
        let is_whole = Phrase::InstallComplete.is_in(&line.text);
        return Some(ended(line, if is_whole { InstallOutcome::Completed } else { InstallOutcome::Passed }));
    }
    let implied = || last_error(run).filter(|_| is_own_log);
    match stated.or_else(implied).filter(|&at| !was_interrupted(&run[..=at])) {
        Some(at) => {
            let failure = InstallFailure { step, is_stated: stated.is_some(), error: cause::find(run, at) };
            Some(ended(&run[at], InstallOutcome::Failed(failure)))
        }
        None => step.map(|_| ended(last, InstallOutcome::Open)),
    }
}

/// `lines` end with an error. An interrupt long before it was that of another run, which shares the log.
fn was_interrupted(lines: &[Line]) -> bool {
    let Some(error) = lines.last() else { return false };
    let mut just_before = lines.iter().filter(|line| error.entry.time().since(line.entry.time()) <= SHUTTING_DOWN);
    just_before.any(|line| line.level() >= Level::Warning && Phrase::InstallInterrupted.is_in(&line.text))
}

/// Newer installers end a failed run at the level `error`, and only debug lines follow.
fn last_error(run: &[Line]) -> Option<usize> {
    let last = run.iter().rposition(|line| line.level() > Level::Debug && !line.text.trim().is_empty())?;
    let went_on = run[last + 1..].iter().any(|line| line.entry.time().since(run[last].entry.time()) > SHUTTING_DOWN);
    let is_failure = run[last].is_error() || Phrase::BadOperator.is_in(&run[last].text);
    (is_failure && !went_on).then_some(last)
}
