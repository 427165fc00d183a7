//! `instance-vanished`, `requeue-ignored` and `instance-duplicated`.

use std::collections::BTreeMap;

use super::verdict::{Owner, SPAN, Verdict, oc_machine};
use crate::lifecycle::Subject;
use crate::model::{Fact, FactKind as F};
use crate::text::list_some;
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, Source, State};

const SIGHTINGS: &[F] = &[F::InstanceExists, F::InstancePending];
const ENDINGS: &[F] = &[F::CloudTerminated, F::CloudDeleting, F::Terminating, F::Terminated];
/// Cloud records have whole seconds.
const SAME_MOMENT: Span = Span::seconds(1);
/// An instance that dies this soon after its launch never really started.
const INFANCY: Span = Span::minutes(5);

fn id_in(fact: &Fact) -> Option<String> {
    fact.says.instance.as_deref()?.rsplit('/').next().map(str::to_ascii_lowercase)
}

/// The fact that says the instance is gone, and the last sighting before it.
fn disappearance(s: Subject<'_>) -> Option<(Option<&Fact>, &Fact)> {
    let until = s.reached(M::DeleteRequested).map_or(s.history.now, |time| time - Span::nanos(1));
    let sightings = || s.facts(SIGHTINGS).filter(|fact| fact.entry.source() == Source::Controller);
    let marked = s.facts(&[F::MachineFailed]).find(|fact| fact.says.cause == Some(Cause::LaunchFailed));
    let first_seen = sightings().next().map(|fact| fact.entry);
    let missing = s.facts(&[F::InstanceAbsent, F::InstanceDead]).filter(|fact| fact.time() <= until);
    let logged = missing
        .clone()
        .filter(|fact| fact.entry.source() == Source::Controller && first_seen.is_some_and(|seen| seen < fact.entry));
    // After a scare that it got over, the one that counts is the last.
    let last_seen =
        sightings().rfind(|fact| fact.time() <= s.reached(M::Failed).unwrap_or(until)).map(|fact| fact.entry);
    let gone = (logged.clone().find(|fact| Some(fact.entry) > last_seen))
        .or_else(|| missing.clone().find(|fact| fact.entry.source() == Source::Object))
        .or(marked)
        .or_else(|| logged.clone().next())?;
    Some((sightings().rfind(|fact| fact.entry < gone.entry), gone))
}

pub(super) fn vanished(s: Subject<'_>) -> Vec<Verdict> {
    let Some((seen, gone)) = disappearance(s) else { return Vec::new() };
    // An accepted create that then fails for a stated reason is a refusal, not a mystery.
    if s.facts(&[F::CreateError, F::CloudLaunchError, F::MachineFailed]).any(|fact| {
        fact.says.cause.is_some_and(|cause| cause != Cause::LaunchFailed)
            && seen.is_some_and(|seen| fact.time() >= seen.time())
            && !s.has_joined()
    }) {
        return Vec::new();
    }
    let failed = s.reached(M::Failed).is_some();
    let seen_again =
        s.facts(SIGHTINGS).find(|fact| fact.entry > gone.entry && fact.entry.source() == Source::Controller);
    let passes: Vec<F> = s.facts(&[F::CreateAttempt, F::InstanceExists, F::InstancePending]).map(Fact::kind).collect();
    let relaunches =
        passes.windows(2).filter(|pair| pair[0] != F::CreateAttempt && pair[1] == F::CreateAttempt).count();
    let keeps_dying = relaunches >= 2 && s.at(M::IgnitionRequested).is_none() && !s.has_joined();
    let severity = match s.state() {
        _ if seen_again.is_some() && !failed && !keeps_dying => Severity::Info,
        State::Ready => Severity::Info,
        State::Provisioning if s.machine().is_some() => Severity::Warning,
        _ => s.lasting_fault(),
    };
    let opening = match seen {
        Some(seen) if seen.kind() == F::InstancePending => {
            format!("The instance was pending, and {SPAN} later the controller could not find it")
        }
        Some(_) => format!("The controller saw the instance, and {SPAN} later could not find it"),
        None => "The controller cannot find the instance that it created".to_owned(),
    };
    let summary = format!("{opening}{}.", if failed { " and failed the Machine" } else { "" });
    let verdict = Verdict::new(K::InstanceVanished, severity, Owner::MachineApi, summary).about(s);
    let verdict = verdict.and(keeps_dying.then(|| format!("It has been launched again {relaunches} times.")));
    let mut verdict = explain(s, gone, verdict.span(seen.map(|seen| gone.time().since(seen.time()))));
    if failed {
        verdict = verdict.step(format!("Replace the Machine: {}", oc_machine("delete", s)));
    }
    let hasty = seen.filter(|_| severity > Severity::Info).and_then(|_| requeue_ignored(s, gone));
    [verdict.cite(seen).cite([gone]).cite(s.entry(M::Failed))].into_iter().chain(hasty).collect()
}

/// Settles, where the cloud's records allow, whether the instance was really gone.
fn explain(s: Subject<'_>, gone: &Fact, verdict: Verdict) -> Verdict {
    let by = |fact: &Fact| match (fact.entry.source(), fact.detail()) {
        (Source::Installer, _) => Some("the installer".to_owned()),
        (Source::Cloud, caller) if !caller.is_empty() => Some(caller.to_owned()),
        _ => None,
    };
    let endings = s.facts(ENDINGS).filter(|fact| fact.entry.source() != Source::Controller);
    let (before, after): (Vec<&Fact>, Vec<&Fact>) = endings.partition(|fact| fact.time() <= gone.time() + SAME_MOMENT);
    let is_infant =
        !s.has_joined() && s.at(M::InstanceCreated).is_some_and(|created| gone.time().since(created) <= INFANCY);
    // After another create, a sign of life may be the new instance's.
    let relaunch = s.facts(&[F::CreateAttempt]).find(|fact| fact.entry > gone.entry);
    let old_id = s.facts(SIGHTINGS).filter(|fact| fact.entry < gone.entry).find_map(id_in);
    let is_the_same = |fact: &&Fact| {
        relaunch.is_none_or(|relaunch| fact.entry < relaunch.entry) || (old_id.is_some() && id_in(fact) == old_id)
    };
    let seen_again = s
        .facts(SIGHTINGS)
        .filter(is_the_same)
        .find(|fact| fact.entry > gone.entry && fact.entry.source() == Source::Controller);
    let later_life = s
        .facts(&[F::CloudAlive, F::IgnitionRequest, F::CsrCreated])
        .filter(is_the_same)
        .find(|fact| fact.time() > gone.time() + SAME_MOMENT);
    let later_end = after.iter().find_map(|fact| Some((*fact, by(fact)?)));
    let key_denied = s.at(M::InstanceCreated).filter(|_| is_infant).and_then(|created| {
        s.history.facts_of(F::CloudKeyDenied).find(|fact| fact.time().since(created).abs() <= Span::minutes(1))
    });
    let stale = |verdict: Verdict, proof: &Fact, how: String| {
        let sentence = format!(
            "The cloud's answer was stale: the instance was still there {} later, {how}.",
            proof.time().since(gone.time())
        );
        verdict.cause(Cause::EventualConsistency).and(sentence).cite([proof]).step("Check whether the instance is still running without a Machine; newer controllers wait for the cloud to catch up")
    };

    if let Some((killed, caller)) = before.iter().find_map(|fact| Some((*fact, by(fact)?))) {
        let verdict = Verdict { owner: Owner::Administrator, ..verdict }.cause(Cause::Terminated).cite([killed]);
        verdict
            .and(format!("It had been terminated at {} by {caller}.", killed.time().clock()))
            .step(format!("Ask why {caller} terminated it"))
    } else if let Some(proof) = seen_again.or(later_life) {
        stale(verdict, proof, "when it was seen again".to_owned())
    } else if let Some(denied) = key_denied {
        let verdict =
            Verdict { owner: Owner::Cloud, ..verdict }.cause(Cause::LaunchFailed).certain_if(false).cite([denied]);
        verdict
            .and("A KMS call was denied as it launched, so its volume probably could not be encrypted.".to_owned())
            .step("Let the Machine API's role use the KMS key")
    } else if let Some((proof, caller)) = later_end.filter(|_| before.is_empty() && gone.kind() != F::InstanceDead) {
        stale(verdict, proof, format!("when {caller} terminated it"))
    } else if let Some(died) = before.first().copied().or(Some(gone).filter(|fact| fact.kind() == F::InstanceDead)) {
        let (cause, sentence) = if is_infant {
            (Cause::LaunchFailed, "It died as it launched.")
        } else {
            (Cause::Terminated, "It was terminated; these files do not say by whom.")
        };
        let verdict = Verdict { owner: Owner::Cloud, ..verdict }
            .cause(cause)
            .certain_if(!is_infant)
            .and(sentence.to_owned())
            .cite([died]);
        verdict.step("Read the instance's state reason in the cloud, and give the cloud's audit log as another PATH")
    } else {
        let sentence = "Only the cloud's records can tell a terminated instance from a stale answer.";
        verdict
            .and(sentence.to_owned())
            .step("Export the cloud's audit log for this instance, and give it as another PATH")
    }
}

fn requeue_ignored(s: Subject<'_>, gone: &Fact) -> Option<Verdict> {
    let just_before = |fact: &&Fact| {
        fact.entry < gone.entry
            && gone.time().since(fact.time()) <= Span::seconds(2)
            && fact.entry.file() == gone.entry.file()
    };
    let asked = s
        .facts(&[F::Requeue, F::InstancePending])
        .filter(just_before)
        .rfind(|fact| fact.kind() == F::Requeue || fact.detail().contains("requeue"))?;
    let wait = s.history.facts_of(F::Requeue).rfind(just_before);
    let wanted = wait
        .and_then(|fact| Span::parse(fact.detail().split([',', ' ', '"']).next()?))
        .map(|span| format!(" {span}"))
        .unwrap_or_default();
    let summary = format!(
        "The provider asked to wait{wanted}, but the controller had looked again {SPAN} later. That is too soon for the cloud to list a new instance, and it is why the instance seemed to vanish."
    );
    let verdict = Verdict::new(K::RequeueIgnored, Severity::Warning, Owner::MachineApi, summary)
        .about(s)
        .span(gone.time().since(asked.time()));
    Some(verdict.cite([asked]).cite(wait).cite([gone]).step(
        "Report it against the machine controller: a status update starts a new pass before the requeue delay ends",
    ))
}

pub(super) fn duplicated(s: Subject<'_>) -> Option<Verdict> {
    let mut instances: BTreeMap<String, &Fact> = BTreeMap::new();
    for fact in s.facts(&[F::InstanceExists, F::CloudLaunched]) {
        if let Some(id) = id_in(fact) {
            instances.entry(id).or_insert(fact);
        }
    }
    let own = s
        .machine()
        .and_then(|machine| machine.instance_id.clone())
        .filter(|id| id.starts_with("i-") && !instances.contains_key(id));
    let names: Vec<&String> = instances.keys().chain(&own).collect();
    if names.len() < 2 {
        return None;
    }
    let has_ended = |id: &String| {
        let endings = s.facts(ENDINGS).chain(s.facts(&[F::InstanceDead]));
        endings.filter(|fact| fact.time() <= s.history.now).any(|fact| id_in(fact).as_ref() == Some(id))
    };
    let alive = names.iter().filter(|id| !has_ended(id)).count();
    let leaking = alive > 1 && s.state() != State::Deleted;
    let outcome = if leaking { "Nothing shows that the extra one was terminated." } else { "The extra one is gone." };
    let summary = format!("One Machine got {} instances: {}. {outcome}", names.len(), list_some(&names, 4));
    let severity = if leaking && s.state() != State::Ready { Severity::Error } else { Severity::Warning };
    let verdict = Verdict::new(K::InstanceDuplicated, severity, Owner::MachineApi, summary)
        .about(s)
        .cite(instances.values().copied());
    Some(
        verdict.step(format!(
            "Terminate any instance other than the one in spec.providerID: {}",
            oc_machine("describe", s)
        )),
    )
}
