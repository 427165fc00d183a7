//! Verdicts from the conditions of objects of any kind. The flavour's table gives those that it knows their kind of
//! finding and their words, and any other is quoted.

use rustc_hash::{FxHashMap, FxHashSet};

use super::create_failed::stated_cause;
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{History, STALLS_AFTER, Subject, UnmetCondition};
use crate::model::{FactKind as F, ObjectId};
use crate::rules::innermost;
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// A rollout replaces its machines one by one, and a large one takes hours.
const LONGEST_ROLLOUT: Span = Span::hours(6);

/// Adds a condition to a verdict that says only where a machine stands.
pub(super) fn explain(verdict: Verdict, history: &History, unmet: UnmetCondition<'_>) -> Verdict {
    let row = unmet.fact.says.condition.map(|known| known.row());
    let (kind, quote) = (&unmet.object.kind, innermost(unmet.fact.detail(), ""));
    let sentence = match row.and_then(|row| row.means.as_ref()) {
        Some(means) => format!("{means}. The {kind} says: \"{quote}\"."),
        None => format!("The {kind} says: \"{quote}\"."),
    };
    let mut verdict = verdict.and(sentence).quoting_source_if(unmet.is_fault()).cite([unmet.fact]);
    verdict.object = unmet.fact.object;
    verdict.kind = row.and_then(|row| row.finding).unwrap_or(verdict.kind);
    if unmet.is_fault() && verdict.kind == K::CreateFailed {
        verdict.cause = stated_cause(history.causes.in_text(F::CreateError, unmet.fact.detail()));
    }
    verdict.advise(Advice(row.and_then(|row| row.advice.as_deref()).unwrap_or("unmet-condition")))
}

/// It has a Node that works, and its own controller still does not count it as ready.
pub(super) fn after_joining(subject: Subject<'_>) -> Option<Verdict> {
    let unmet = subject.held_up_by(M::NodeReady).filter(|unmet| unmet.fact.says.machine.is_some())?;
    let since = subject.at(M::NodeRegistered).max(Some(unmet.fact.time()))?;
    let wait = Some(subject.wait_from(since)).filter(|wait| wait.length() > STALLS_AFTER)?;
    let severity = if unmet.fact.says.condition.is_some() { Severity::Error } else { Severity::Warning };
    let verdict = Verdict::new(
        K::UnexplainedError,
        severity,
        format!("It has a Node, and has not been ready for use for {DURATION}."),
    );
    Some(explain(verdict.about(subject).stage(M::NodeReady).during(wait).ongoing_if(true), subject.history, unmet))
}

/// Pools, node classes and the like whose trouble no verdict about one of their machines tells.
pub(super) fn of_sets(history: &History, others: &[Verdict]) -> Vec<Verdict> {
    let lasting = others.iter().filter(|other| other.severity > Severity::Info && other.lasts());
    let mut troubled: FxHashMap<ObjectId, Vec<Subject<'_>>> = FxHashMap::default();
    for subject in lasting.flat_map(|other| &other.machines).map(|&id| history.subject(id)) {
        for &object in subject.related_objects() {
            troubled.entry(object).or_default().push(subject);
        }
    }
    let has_install_verdict = others.iter().any(|other| other.kind == K::InstallFailed);
    let (mut verdicts, mut quoted) = (Vec::new(), FxHashSet::default());
    for (id, ..) in history.objects.all_related().filter(|(.., related)| related.machine.is_none()) {
        let is_rollout = |unmet: &UnmetCondition<'_>| finding_of(*unmet) == Some(K::UpdateStuck);
        let troubled = troubled.get(&id).map_or(&[][..], Vec::as_slice);
        verdicts.extend(history.unmet_conditions(id).find(is_rollout).map(|unmet| rollout(history, unmet, troubled)));
        if troubled.is_empty() && !has_install_verdict {
            let fault = history.unmet_conditions(id).filter(|unmet| unmet.is_fault()).min_by_key(|unmet| unmet.rank());
            // An object passes its fault on to those that depend on it.
            let fault = fault.filter(|fault| quoted.insert(fault.fact.detail()));
            verdicts.extend(deletion(history, id).or_else(|| faulty(history, fault?)));
        }
    }
    verdicts
}

fn finding_of(unmet: UnmetCondition<'_>) -> Option<K> {
    unmet.fact.says.condition?.row().finding
}

fn faulty(history: &History, fault: UnmetCondition<'_>) -> Option<Verdict> {
    let period = Period { from: fault.fact.time(), until: history.now };
    // Where the files end with the fault, nothing says that it is a new one.
    if history.coverage.states_now && period.length() <= STALLS_AFTER {
        return None;
    }
    let severity = if finding_of(fault).is_some() { Severity::Error } else { Severity::Warning };
    let opening = format!("{} {} has a fault.", fault.object.kind, fault.object.name);
    Some(explain(Verdict::new(K::UnexplainedError, severity, opening).during(period).ongoing_if(true), history, fault))
}

fn rollout(history: &History, unmet: UnmetCondition<'_>, troubled: &[Subject<'_>]) -> Verdict {
    let period = Period { from: unmet.fact.time(), until: history.now };
    let is_stuck = period.length() > LONGEST_ROLLOUT || (!troubled.is_empty() && period.length() > STALLS_AFTER);
    let opening = format!("{} {} has been updating for {DURATION}.", unmet.object.kind, unmet.object.name);
    let verdict = Verdict::new(K::UpdateStuck, if is_stuck { Severity::Warning } else { Severity::Info }, opening);
    let mut verdict = explain(verdict.during(period).ongoing_if(true), history, unmet)
        .and_if(is_stuck && !troubled.is_empty(), "It waits for the machines that other findings are about.");
    verdict.kind = if is_stuck { K::UpdateStuck } else { K::UpdateUnderWay };
    verdict
}

fn deletion(history: &History, id: ObjectId) -> Option<Verdict> {
    let (object, stamp) =
        (history.objects.get(id), history.facts_from(id).find(|fact| fact.kind() == F::DeletionStamped)?);
    let period =
        Some(Period { from: stamp.time(), until: history.now }).filter(|period| period.length() > STALLS_AFTER * 3)?;
    let opening = format!("{} {} has been deleting for {DURATION}.", object.kind, object.name);
    let mut verdict = Verdict::new(K::TeardownBlocked, Severity::Error, opening).during(period).cite([stamp]);
    verdict.object = Some(id);
    Some(match history.unmet_conditions(id).find(|unmet| unmet.is_fault()) {
        Some(fault) => {
            let mut verdict = explain(verdict, history, fault);
            verdict.kind = K::TeardownBlocked;
            verdict
        }
        None => {
            verdict.and(finalizers(stamp.detail())).advise(Advice("finalizer-stays")).advise(Advice("unmet-condition"))
        }
    })
}

/// `list` is the detail of a deletion's stamp.
pub(super) fn finalizers(list: &str) -> Option<String> {
    (!list.is_empty()).then(|| format!("These finalizers keep it: {list}."))
}
