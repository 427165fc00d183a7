//! `unexplained-error`: the errors that no other verdict accounts for.
//!
//! Every controller logs errors that it gets over. So one counts only if the files do not show that.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, Listed, STALLS_AFTER};
use crate::model::{Duty, Entry, FactKind, Kind, MachineId};
use crate::rules::{ErrorGroup, Errors, Phrase, Relevance, Weight, has_error_word, innermost};
use crate::text::{Slots, count};
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Level, Severity, Source, State, Via};

const MOST_QUOTED: usize = 3;
/// An error this close to the end of a log may be what ended it.
const LAST_MOMENT: Span = Span::seconds(5);
/// A log that has this many lines from this long after an error has got over it.
const CALM_LINES: usize = 8;
const CALM: Span = Span::seconds(30);

/// With the machines that its lines name.
type Group = ErrorGroup<BTreeSet<MachineId>>;

pub(super) fn check(history: &History, others: &[Verdict]) -> Option<Verdict> {
    // An old delay does not account for what goes wrong now.
    let current = others
        .iter()
        .filter(|other| other.severity > Severity::Info && (other.lasts() || !history.coverage.states_now));
    let has_other_finding = current.clone().next().is_some();
    let all = collect(history, others, &current.flat_map(|other| other.machines.iter().copied()).collect());
    let (mut groups, passed): (Vec<Group>, Vec<Group>) =
        all.into_iter().partition(|group| lasts(history, group, has_other_finding));
    let has_passed = groups.is_empty();
    if has_passed && !has_other_finding && !history.coverage.nodes.any() {
        groups.extend(passed.into_iter().filter(|group| group.last.level() == Level::Error));
    }

    let (mut quoted, mut more): (Vec<(&Group, String)>, usize) = (Vec::new(), 0);
    for group in &groups {
        let quote = innermost(
            &history.texts.message(&group.last),
            group.line.first().map_or("", |&id| history.subject(id).name()),
        );
        // An error is logged again by each function that passes it up.
        match quoted.iter().any(|(_, said)| said.contains(&quote) || quote.contains(said)) {
            false if quoted.len() < MOST_QUOTED => quoted.push((group, quote)),
            is_repeat => more += usize::from(!is_repeat),
        }
    }
    let period = quoted
        .iter()
        .map(|(group, _)| Period { from: group.first.time(), until: group.last.time() })
        .reduce(Period::joined)?;
    let describe = |(group, quote): &(&Group, String)| match group.count {
        1 => format!("\"{quote}\""),
        times => format!("\"{quote}\" ({times} times)"),
    };
    let opening = match (has_passed, quoted.len()) {
        (true, _) => "No error lasts until these files end. Earlier there was",
        (false, 1) => "These files hold an error that no other finding explains:",
        (false, _) => "These files hold errors that no other finding explains:",
    };
    let more = if more > 0 { format!("; and {}", count(more, "other")) } else { String::new() };
    let summary = format!("{opening} {}{more}.", Vec::from_iter(quoted.iter().map(describe)).join("; "));
    let machines = BTreeSet::from_iter(quoted.iter().flat_map(|(group, _)| &group.line));
    let has_objects = history.coverage.machines.any() && history.coverage.nodes.any();
    let verdict =
        Verdict::new(K::UnexplainedError, if has_passed { Severity::Info } else { Severity::Warning }, summary)
            .advise(Advice("unexplained-error"))
            .advise((!has_objects).then_some(Advice("add-objects")))
            .about_all(machines.into_iter().map(|&id| history.subject(id)));
    Some(
        verdict
            .during(period)
            .ongoing_if(!has_passed)
            .cite(quoted.iter().flat_map(|(group, _)| [group.first, group.last])),
    )
}

/// Best first, without those that `others` quote, or that are about a machine that is `explained`.
fn collect(history: &History, others: &[Verdict], explained: &FxHashSet<MachineId>) -> Vec<Group> {
    let (rows, mut texts, mut slots) = (history.rows(), history.texts.reader(), Slots::default());
    let cited: FxHashSet<_> =
        others.iter().flat_map(Verdict::evidence).map(|entry| slots.wording_of(&texts.message(entry))).collect();
    // Their own checks say when these matter.
    let judged: FxHashSet<_> = history.facts_of(FactKind::PodFailing).map(|fact| fact.entry.key()).collect();
    let mut errors = Errors::default();
    for (row, entry) in rows.iter().enumerate() {
        if !is_worth_reading(history, &entry) || !History::is_error(&entry, &mut texts) || judged.contains(&entry.key())
        {
            continue;
        }
        let machines: BTreeSet<MachineId> =
            rows.links(row).iter().filter(|link| link.via != Via::Timing).map(|link| link.machine).collect();
        let is_settled = |&id: &MachineId| explained.contains(&id) || history.subject(id).state() == State::Deleted;
        if machines.iter().any(is_settled) {
            continue;
        }
        let message = texts.message(&entry);
        if !cited.contains(&slots.wording_of(&message)) {
            let nameless =
                machines.iter().fold(message.into_owned(), |text, &id| text.replace(history.subject(id).name(), "0"));
            errors.add_with(
                entry,
                &nameless,
                Weight::of_error(&nameless, Relevance::Own),
                |named: &mut BTreeSet<_>| named.extend(machines),
            );
        }
    }
    errors.ranked(|_| false)
}

/// The Nodes show how things turned out, so the log of a known program only has to explain what is wrong with them.
fn is_outcome_shown(history: &History, entry: &Entry) -> bool {
    history.coverage.nodes == Listed::All
        && history.files.log(entry.file()).is_none_or(|log| log.component.is_some() || log.pod.is_some())
}

fn is_worth_reading(history: &History, entry: &Entry) -> bool {
    match history.files.log(entry.file()) {
        Some(log) if log.is_by(Duty::Gather) => false,
        Some(log) if is_outcome_shown(history, entry) => {
            entry.level() == Level::Error && log.component.is_some_and(|it| it.makes_machines())
        }
        Some(_) => entry.level() >= Level::Warning || history.files.is_excerpt(entry.file()),
        None => {
            entry.source() != Source::Cloud
                && !(is_outcome_shown(history, entry) && history.coverage.has_log_for(Duty::Launch))
        }
    }
}

fn lasts(history: &History, group: &Group, has_other_finding: bool) -> bool {
    let (last, machines) = (group.last, || group.line.iter().map(|&id| history.subject(id)));
    let are_all_ready = !group.line.is_empty() && machines().all(|subject| subject.state() == State::Ready);
    if history.install_completion().is_some_and(|completion| last.time() <= completion.time()) {
        return false;
    }
    if history.files.log(last.file()).is_none() {
        // A condition still holds. An Event may be long past, and a container keeps its last bad end for good.
        return !are_all_ready
            && !history.is_being_installed()
            && match history.object_of(&last).map(|object| object.body.kind()) {
                Some(Kind::Pod) => false,
                Some(Kind::Related) => !group.line.is_empty(),
                Some(Kind::ClusterVersion | Kind::Csr) => !has_other_finding,
                None => !has_other_finding && (!is_outcome_shown(history, &last) || group.may_go_on_at(history.now)),
                Some(_) => true,
            };
    }
    let has_lasted = last.time().since(group.first.time()) >= STALLS_AFTER;
    if is_outcome_shown(history, &last) {
        return group.is_persistent()
            && group.may_go_on_at(history.now)
            && (has_lasted || (!group.line.is_empty() && !are_all_ready));
    }
    let end = history.dating.period(last.file()).map_or(history.now, |period| period.until);
    let (is_error, message) = (last.level() == Level::Error, history.texts.message(&last));
    let goes_on = is_error && group.is_persistent() && group.may_go_on_at(end);
    let is_retried = Phrase::Retried.is_in(&message)
        || (Phrase::ApiAddress.is_in(&message) && Phrase::ApiUnavailable.is_in(&message));
    if has_other_finding || are_all_ready || (is_retried && !is_all_that_was_given(history, last)) {
        return goes_on && has_lasted && end.since(last.time()) <= CALM * 4;
    }
    let is_by_maker =
        history.files.log(last.file()).is_some_and(|log| log.component.is_some_and(|it| it.makes_machines()));
    let is_of_machines = !group.line.is_empty()
        || Phrase::MachineTopic.has_word_in(&innermost(&message, ""))
        || (is_by_maker && is_error);
    let is_stated = is_error || has_error_word(message.as_bytes());
    let got_further = !group.line.is_empty()
        && machines().all(|subject| subject.latest().is_some_and(|(_, moment)| moment.time() > last.time()));
    let is_shown = history.files.is_excerpt(last.file()) && !got_further && !went_on_calmly(history, last);
    match is_of_machines {
        true => (is_shown && is_stated) || goes_on || (is_error && end.since(last.time()) <= LAST_MOMENT),
        false => {
            (goes_on && (has_lasted || is_last_of_log(history, last)))
                || (is_stated && last.level() != Level::Warning && is_all_that_was_given(history, last))
                || (is_error && history.files.is_excerpt(last.file()) && is_last_of_log(history, last))
        }
    }
}

/// Someone picked a few lines, and most of them are errors.
fn is_all_that_was_given(history: &History, error: Entry) -> bool {
    let mut texts = history.texts.reader();
    let own = || history.rows().iter().filter(|entry| entry.file() == error.file());
    let mut is_error = |entry: &Entry| entry.level() == Level::Error || has_error_word(texts.message(entry).as_bytes());
    history.is_hand_picked(error.file()) && own().filter(&mut is_error).count() * 4 >= own().count() * 3
}

/// It may have ended the program.
fn is_last_of_log(history: &History, error: Entry) -> bool {
    let rows = history.rows();
    let mut later = (rows.seek(|entry| *entry <= error)..).map_while(|row| rows.get(row));
    !later.any(|entry| entry.file() == error.file())
}

/// Its log has many lines from long after it.
fn went_on_calmly(history: &History, error: Entry) -> bool {
    let rows = history.rows();
    let later = (rows.seek(|entry| entry.time() < error.time() + CALM)..).map_while(|row| rows.get(row));
    later.filter(|entry| entry.file() == error.file()).nth(CALM_LINES - 1).is_some()
}
