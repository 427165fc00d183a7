//! `unexplained-error`: the complaints that no check's verdict accounts for.
//!
//! Every controller logs errors that it gets over. So a complaint counts if it is in an excerpt, which someone
//! chose to show, or if it is still being repeated where the files end.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::complaints::complains;
use super::quote::innermost;
use super::situations::{Leftover, Unexplained};
use super::verdict::{Verdict, Verdicts};
use crate::lifecycle::{History, STALLS_AFTER};
use crate::load::{EXCERPT_BYTES, Log};
use crate::model::{Component, Entry, MachineId, Moment};
use crate::parse::objects::Body;
use crate::text::template;
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Level, Severity, Source, State, Via};

const MOST_QUOTED: usize = 3;
/// Fewer repeats than this may be bad luck.
const PERSISTENT: usize = 3;
/// A controller tries again at least this often.
const LONGEST_BACKOFF: Span = Span::minutes(17);
/// An error this close to the end of a log may be what ended it.
const LAST_MOMENT: Span = Span::seconds(5);
/// A log that has this many lines from this long after an error has got over it.
const CALM_LINES: usize = 8;
const CALM: Span = Span::seconds(30);

/// The repeats of one complaint.
struct Run {
    first: Entry,
    previous: Entry,
    last: Entry,
    count: usize,
    machines: BTreeSet<MachineId>,
}

pub(super) fn find(history: &History, verdicts: &Verdicts) -> Option<Verdict> {
    let told = Told::by(history, verdicts);
    let (mut standing, passing): (Vec<Run>, Vec<Run>) =
        runs(history, &told).into_iter().partition(|run| stands(history, run, &told));
    let severity = if standing.is_empty() { Severity::Info } else { Severity::Warning };
    if standing.is_empty() && !told.anything && !history.holdings.nodes {
        standing.extend(passing.into_iter().filter(|run| run.last.level() == Level::Error));
    }
    standing.sort_by_key(|run| Reverse((run.last.level(), run.count >= PERSISTENT, run.last)));

    let mut quoted: Vec<(&Run, Leftover)> = Vec::new();
    let mut others = 0;
    for run in &standing {
        let machine = run.machines.first().map_or("", |&id| &history.roster.get(id).name);
        let quote = innermost(&history.texts.message(&run.last), machine);
        // An error is logged again by each function that passes it up.
        if quoted.iter().any(|(_, said)| said.quote.contains(&quote) || quote.contains(&said.quote)) {
            continue;
        }
        if quoted.len() < MOST_QUOTED {
            quoted.push((run, Leftover { quote, count: run.count }));
        } else {
            others += 1;
        }
    }
    let (runs, errors): (Vec<&Run>, Vec<Leftover>) = quoted.into_iter().unzip();
    let period = Period {
        from: runs.iter().map(|run| run.first.time()).min()?,
        until: runs.iter().map(|run| run.last.time()).max()?,
    };
    let machines: BTreeSet<MachineId> = runs.iter().flat_map(|run| &run.machines).copied().collect();
    let verdict = Verdict::new(
        K::UnexplainedError,
        severity,
        Unexplained { errors, others, have_passed: severity == Severity::Info },
    )
    .about_all(machines.into_iter().map(|id| history.subject(id)))
    .during(period)
    .cite(runs.iter().flat_map(|run| [run.first, run.last]).map(Moment::stated));
    Some(verdict)
}

/// What the other verdicts have covered.
struct Told {
    machines: FxHashSet<MachineId>,
    templates: FxHashSet<String>,
    /// There is a warning or an error.
    anything: bool,
}

impl Told {
    fn by(history: &History, verdicts: &Verdicts) -> Self {
        let mut this = Self { machines: FxHashSet::default(), templates: FxHashSet::default(), anything: false };
        let mut texts = history.texts.reader();
        for id in verdicts.ids() {
            let verdict = &verdicts[id];
            // An old delay does not account for what goes wrong now.
            if verdict.severity > Severity::Info && (verdict.lasts() || !history.was_gathered) {
                this.machines.extend(&verdict.machines);
                this.anything = true;
            }
            for entry in verdict.evidence() {
                this.templates.insert(template(&texts.message(entry)));
            }
        }
        this
    }
}

fn runs(history: &History, told: &Told) -> Vec<Run> {
    let (rows, mut texts) = (history.rows(), history.texts.reader());
    let mut runs: FxHashMap<String, Run> = FxHashMap::default();
    let is_whole = is_whole_bundle(history);
    for (row, entry) in rows.iter().enumerate() {
        if !is_worth_reading(history, &entry, is_whole) || !complains(&entry, &mut texts) {
            continue;
        }
        let machines = rows.links(row).iter().filter(|link| link.via != Via::Timing).map(|link| link.machine);
        let is_settled = |id: MachineId| told.machines.contains(&id) || history.subject(id).state() == State::Deleted;
        let mut message = texts.message(&entry).into_owned();
        if machines.clone().any(is_settled) || told.templates.contains(&template(&message)) {
            continue;
        }
        for id in machines.clone() {
            message = message.replace(&history.roster.get(id).name, "");
        }
        let new = Run { first: entry, previous: entry, last: entry, count: 0, machines: BTreeSet::new() };
        let run = runs.entry(template(&message)).or_insert(new);
        (run.previous, run.last) = (run.last, entry);
        run.count += 1;
        run.machines.extend(machines);
    }
    runs.into_values().collect()
}

/// A collector took whatever there was, as must-gather and CI's gather-extra do.
fn is_whole_bundle(history: &History) -> bool {
    let files = &history.files;
    let is_collected = |id| files.log(id).is_some_and(|log| !log.loose) && !files.bundle.file(id).named;
    files.bundle.has_must_gather || (history.holdings.nodes && files.bundle.ids().any(is_collected))
}

/// In a whole bundle, only the errors of the controllers that make machines can be a machine's trouble.
fn is_worth_reading(history: &History, entry: &Entry, is_whole: bool) -> bool {
    let makes_machines = |component: Component| {
        !component.duties().is_empty() || matches!(component, Component::MachineSetController | Component::ClusterApi)
    };
    match history.files.log(entry.file()) {
        Some(log) if was_added(history, entry, log) => entry.level() >= Level::Warning || is_in_excerpt(history, entry),
        Some(log) => entry.level() == Level::Error && log.component.is_some_and(makes_machines),
        None => !is_whole && entry.source() != Source::Cloud,
    }
}

fn was_added(history: &History, entry: &Entry, log: &Log) -> bool {
    // A must-gather has loose logs of its own, such as the collector's.
    history.files.bundle.file(entry.file()).named || (log.loose && !history.files.bundle.has_must_gather)
}

fn is_in_excerpt(history: &History, entry: &Entry) -> bool {
    history.files.bundle.content(entry.file()).is_ok_and(|content| content.len() <= EXCERPT_BYTES)
}

fn stands(history: &History, run: &Run, told: &Told) -> bool {
    let is_ready = |&id: &MachineId| history.subject(id).state() == State::Ready;
    let are_all_ready = !run.machines.is_empty() && run.machines.iter().all(is_ready);
    let Some(log) = history.files.log(run.last.file()) else {
        // A condition still holds. An Event may be long past.
        return !are_all_ready
            && match object_of(history, run) {
                // A container that once ended badly keeps that in its status for good.
                Some(Body::Pod(_)) => false,
                Some(Body::ClusterVersion(_) | Body::Csr(_)) | None => !told.anything,
                Some(_) => true,
            };
    };
    let was_added = was_added(history, &run.last, log);
    let end = if was_added {
        history.dating.period(run.last.file()).map_or(history.now, |period| period.until)
    } else {
        history.now
    };
    let since_last = end.since(run.last.time());
    let next_was_due = (run.last.time().since(run.previous.time()) * 3).clamp(Span::minutes(1), LONGEST_BACKOFF);
    let has_lasted = run.last.time().since(run.first.time()) >= STALLS_AFTER;
    let goes_on = run.count >= PERSISTENT && since_last <= next_was_due;
    if !was_added {
        return goes_on && (has_lasted || (!run.machines.is_empty() && !are_all_ready));
    }
    let is_error = run.last.level() == Level::Error;
    if told.anything || are_all_ready {
        return goes_on && is_error && has_lasted;
    }
    let is_shown = is_in_excerpt(history, &run.last) && !got_further(history, run) && !went_on_calmly(history, run);
    is_shown || (is_error && (goes_on || since_last <= LAST_MOMENT))
}

/// Its log has many lines from long after it.
fn went_on_calmly(history: &History, run: &Run) -> bool {
    let rows = history.rows();
    let later = rows.seek(|entry| entry.time() < run.last.time() + CALM);
    let of_its_log =
        (later..rows.len()).filter_map(|row| rows.get(row)).filter(|entry| entry.file() == run.last.file());
    of_its_log.take(CALM_LINES).count() == CALM_LINES
}

/// The object that the complaint was read off, if any.
fn object_of<'a>(history: &'a History, run: &Run) -> Option<&'a Body> {
    let own = history.texts.place(&run.last);
    let holds_it = |id| history.objects.place(id).file == own.file && history.objects.place(id).offset == own.offset;
    history.objects.iter().find(|&(id, _)| holds_it(id)).map(|(_, object)| &object.body)
}

/// Each of its machines has reached a milestone since.
fn got_further(history: &History, run: &Run) -> bool {
    let has_advanced =
        |&id: &MachineId| history.subject(id).latest().is_some_and(|(_, moment)| moment.time() > run.last.time());
    !run.machines.is_empty() && run.machines.iter().all(has_advanced)
}
