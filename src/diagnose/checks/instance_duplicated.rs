//! `instance-duplicated`: one Machine got two instances.

use std::collections::BTreeMap;

use super::Context;
use super::instance_vanished::ENDINGS;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{MachineFact, Subject};
use crate::model::FactKind as F;
use crate::text::list_some;
use crate::vocab::{FindingKind as K, Severity, State};

const INSTANCES_SHOWN: usize = 4;

pub(super) fn check(_: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let sightings = subject.facts(&[F::InstanceExists, F::CloudLaunched]).rev();
    let first_seen: BTreeMap<String, MachineFact<'_>> =
        sightings.filter_map(|fact| Some((fact.instance()?, fact))).collect();
    // Only on AWS does the object spell the id as the logs do.
    let own = subject.machine().and_then(|machine| machine.instance_id.as_ref());
    let instances: Vec<&String> =
        first_seen.keys().chain(own.filter(|own| own.starts_with("i-") && !first_seen.contains_key(*own))).collect();
    instances.get(1)?;
    let endings = subject.facts(ENDINGS).chain(subject.facts(&[F::InstanceDead]));
    let ended: Vec<String> =
        endings.filter(|ending| ending.time() <= subject.history.now).filter_map(MachineFact::instance).collect();
    let is_leaking =
        instances.iter().filter(|instance| !ended.contains(instance)).count() > 1 && subject.state() != State::Deleted;
    let severity = if is_leaking && subject.state() != State::Ready { Severity::Error } else { Severity::Warning };
    let fate = if is_leaking { "Nothing shows that the extra one was terminated." } else { "The extra one is gone." };
    let summary =
        format!("One Machine got {} instances: {}. {fate}", instances.len(), list_some(&instances, INSTANCES_SHOWN));
    Some(
        Verdict::new(K::InstanceDuplicated, severity, summary)
            .about(subject)
            .ongoing_if(is_leaking)
            .cite(first_seen.into_values()),
    )
}
