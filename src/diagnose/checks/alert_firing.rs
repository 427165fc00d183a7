//! `alert-firing`: a warning for each critical alert, and one note for all the others.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Context, is_down, points_at_down_node, quoted};
use crate::diagnose::verdict::{DURATION, Details, Topic, Verdict};
use crate::lifecycle::Subject;
use crate::model::{Fact, FactKind as F};
use crate::parse::health::Alert;
use crate::text::{clip, count, for_count, list_some, one_line};
use crate::time::Period;
use crate::vocab::{FindingKind as K, Severity};

const OTHERS_SHOWN: usize = 8;
const LONGEST_DESCRIPTION: usize = 300;

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let alerts: FxHashMap<_, &Alert> =
        history.health.alerts.iter().flatten().map(|(place, alert)| ((place.file, place.offset), alert)).collect();
    let (mut critical, mut others) = (BTreeMap::new(), BTreeMap::new());
    for fact in history.facts_of(F::AlertFiring) {
        let place = history.texts.place(&fact.entry);
        let Some(&alert) = alerts.get(&(place.file, place.offset)) else { continue };
        let list = if alert.is_critical { &mut critical } else { &mut others };
        list.entry(&*alert.name).or_insert((alert, Vec::new())).1.push(fact);
    }
    let mut verdicts: Vec<Verdict> =
        critical.into_values().filter_map(|(alert, facts)| of_critical(context, alert, &facts)).collect();
    if !others.is_empty() {
        let names = Vec::from_iter(others.keys());
        let (alerts, fire) = (count(names.len(), "alert"), for_count(names.len(), "fires", "fire"));
        let summary = format!("{alerts} below critical {fire}: {}.", list_some(&names, OTHERS_SHOWN));
        let verdict = Verdict::new(K::AlertFiring, Severity::Info, summary).ongoing_if(true);
        verdicts.push(verdict.cite(others.values().flat_map(|(_, facts)| facts).copied()));
    }
    verdicts
}

fn of_critical(context: &Context<'_>, alert: &Alert, facts: &[&Fact]) -> Option<Verdict> {
    let (history, first) = (context.history, facts.first()?);
    let mut hosts: Vec<Subject<'_>> =
        facts.iter().filter_map(|fact| history.roster.named_in(fact)).map(|id| history.subject(id)).collect();
    hosts.sort_by_key(|host| host.id);
    hosts.dedup_by_key(|host| host.id);
    let words = one_line(first.detail());
    let quote = quoted(Some(clip(words.trim_end_matches('.'), LONGEST_DESCRIPTION)).filter(|words| !words.is_empty()));
    let summary = format!("The critical alert {} has fired for {DURATION}{quote}.", alert.name);
    let follows_node =
        if hosts.is_empty() { points_at_down_node(context, &words) } else { hosts.iter().copied().all(is_down) };
    let topic =
        Topic { name: alert.name.clone(), namespace: alert.namespace.clone(), words, follows_node, ..Topic::default() };
    let severity = if history.is_being_installed() { Severity::Info } else { Severity::Warning };
    let verdict = Verdict::new(K::AlertFiring, severity, summary)
        .details(Details::Topic(topic))
        .during(Period { from: first.time(), until: history.now })
        .ongoing_if(true);
    Some(verdict.about_all(hosts).cite(facts.iter().copied()))
}
