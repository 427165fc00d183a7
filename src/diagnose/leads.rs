//! What can be added to a verdict of any kind: a lead where it has no cause, and what the address in its error means.

use std::collections::BTreeSet;

use super::advice::Advice;
use super::verdict::Verdict;
use crate::lifecycle::{ErrorIndex, History, Quote, Subject};
use crate::model::{Duty, Entry};
use crate::parse::objects::VipRole;
use crate::rules::Phrase;
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Severity, Source, Via};

/// The kinds that say where a machine stands still, and may not know why.
const STALLS: [K; 9] = [
    K::SlowStage,
    K::IgnitionNotReached,
    K::SilentAfterIgnition,
    K::CsrNotApproved,
    K::NodeNotLinked,
    K::NodeNotReady,
    K::DrainBlocked,
    K::TeardownBlocked,
    K::EvidenceGap,
];
/// An error just before a wait began may be why it began.
const JUST_BEFORE: Span = Span::seconds(5);
/// A lead is compared with this many of the entries that are cited before it.
const MOST_COMPARED: usize = 50;
/// The API's address serves the API and the Machine Config Server, and nothing else.
const API_PORTS: [&str; 3] = ["6443", "22623", "22624"];

pub(super) fn add(history: &History, verdicts: Vec<Verdict>) -> Vec<Verdict> {
    let wanting: Vec<Option<Subject<'_>>> = verdicts.iter().map(|verdict| wants_lead(history, verdict)).collect();
    let errors = ErrorIndex::of(history, wanting.iter().flatten().map(|subject| subject.id));
    // What another finding shows is no news.
    let cited: BTreeSet<Entry> = verdicts.iter().flat_map(Verdict::evidence).copied().collect();
    let add_both = |(verdict, subject): (Verdict, Option<Subject<'_>>)| {
        let (sentence, entry) = subject.and_then(|subject| lead(subject, &errors, &verdict, &cited)).unzip();
        explain_address(history, verdict.and(sentence).show(entry))
    };
    verdicts.into_iter().zip(wanting).map(add_both).collect()
}

/// Its machine, if it is about one, has no cause, and quotes no error of its own.
fn wants_lead<'a>(history: &'a History, verdict: &Verdict) -> Option<Subject<'a>> {
    let [machine] = verdict.machines[..] else { return None };
    let is_stall = STALLS.contains(&verdict.kind) && !verdict.is_finished_stage() && verdict.severity > Severity::Info;
    if !is_stall || verdict.cause.is_some() || verdict.quotes_source {
        return None;
    }
    let mut texts = history.texts.reader();
    // That a Node is not Ready is the question, and no answer.
    let cites_error =
        verdict.kind != K::NodeNotReady && verdict.evidence().iter().any(|entry| History::is_error(entry, &mut texts));
    (!cites_error).then(|| history.subject(machine))
}

fn lead(
    subject: Subject<'_>,
    errors: &ErrorIndex,
    verdict: &Verdict,
    cited: &BTreeSet<Entry>,
) -> Option<(String, Entry)> {
    let (history, period) = (subject.history, verdict.period()?);
    let speaker = |entry: &Entry| match entry.source() {
        Source::Object => "its status",
        Source::Event => "an Event",
        Source::Cloud => "the cloud's record",
        _ => history.texts.component(entry),
    };
    let wait =
        Period { from: period.from - JUST_BEFORE, until: if verdict.lasts() { history.now } else { period.until } };
    let own = errors.best(subject, wait, |entry| !cited.contains(entry));
    if let Some(Quote { entry, text }) = own.filter(|error| !repeats_a_cited_one(subject, cited, error)) {
        return Some((format!("A lead: the last complaint about it, from {}, is \"{text}\".", speaker(&entry)), entry));
    }
    let duty = if verdict.kind == K::NodeNotLinked { Duty::Link } else { Duty::ending(verdict.stage?)? };
    let Quote { entry, text } = history.error_of_controller(duty, period.from).filter(|_| verdict.lasts())?;
    Some((format!("A lead: the last error of {}, which names no machine, is \"{text}\".", speaker(&entry)), entry))
}

fn repeats_a_cited_one(subject: Subject<'_>, cited: &BTreeSet<Entry>, error: &Quote) -> bool {
    let mut nearest = cited.range(..error.entry).rev().take(MOST_COMPARED);
    nearest.any(|entry| {
        subject.history.links(entry).has(subject.id) && subject.history.texts.message(entry).contains(&error.text)
    })
}

fn explain_address(history: &History, mut verdict: Verdict) -> Verdict {
    let mut errors = verdict.evidence().iter().filter(|_| verdict.severity > Severity::Info);
    let Some((sentence, advice)) = errors.find_map(|entry| meaning_of_address(history, verdict.kind, entry)) else {
        return verdict;
    };
    if verdict.advice.is_empty() {
        verdict.advice.push(Advice(verdict.kind.as_str()));
    }
    verdict.advice.insert(0, advice);
    verdict.and(sentence)
}

/// Compares an address that could not be reached with those that the cluster knows as its own.
fn meaning_of_address(history: &History, kind: K, entry: &Entry) -> Option<(String, Advice)> {
    let message = history.texts.message(entry);
    if Phrase::NoNameServer.is_in(&message) {
        let sentence =
            "The lookup went to the host's own loopback address, which means that it was given no name server.";
        return Some((sentence.to_owned(), Advice("no-name-server")));
    }
    let (address, port) = Phrase::DialledAddress.capture(&message)?.rsplit_once(':')?;
    let (address, is_for_the_api) = (address.trim_matches(['[', ']']), API_PORTS.contains(&port));
    let mut vips = history.objects.infrastructure().into_iter().flat_map(|infrastructure| &infrastructure.vips);
    let whose = match vips.find(|vip| vip.address == address).map(|vip| vip.role) {
        Some(VipRole::Api) if is_for_the_api => {
            let sentence = format!("{address} is this cluster's API address, so the name resolves rightly.");
            return Some((sentence, Advice("api-address-silent")));
        }
        Some(role) if is_for_the_api || kind != K::NodeNotReady => {
            format!("this cluster's own {} address", role.word())
        }
        // The cloud is never one of the cluster's machines.
        _ if matches!(kind, K::CloudUnreachable | K::CreateFailed | K::TeardownBlocked) => {
            let links = history.links(entry).listed.iter().filter(|link| link.via == Via::Address);
            let mut machines = links.map(|link| history.roster.get(link.machine));
            format!(
                "the address of {}",
                machines.find(|machine| machine.addresses.iter().any(|own| own == address))?.name
            )
        }
        _ => return None,
    };
    Some((format!("{address} is {whose}, so DNS probably gave a wrong answer."), Advice("wrong-dns-answer")))
}
