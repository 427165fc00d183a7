//! `drain-blocked`: a pod, a budget or a hook holds up a deletion. Updates ask here what holds up their drains.

use std::collections::BTreeSet;

use super::{Context, NAMES_SHOWN, teardown_blocked, unmet_condition};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::episodes::INTERRUPTION;
use crate::lifecycle::{MachineFact, STALLS_AFTER, Subject};
use crate::model::{Entry, Fact, FactKind as F, Shown};
use crate::rules::{Phrase, has_error_word, innermost};
use crate::text::list_some;
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State};

/// A few failed attempts of 20 s each are normal.
const NORMAL_DRAIN: Span = Span::minutes(2);
/// A drain that ended is worth a finding only if it took this long.
const LONG_DRAIN: Span = Span::minutes(5);
/// The pods that still block a drain are in this many of its last failures.
const RECENT_FAILURES: usize = 4;
const DRAIN_FAILURES: &[F] = &[F::DrainError, F::EvictionRefused];

#[derive(Clone, Copy, PartialEq)]
enum Hook {
    PreDrain,
    PreTerminate,
}

pub(super) fn deletion(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let requested = subject.reached(M::DeleteRequested)?;
    if subject.state() != State::Deleting {
        let period = Some(Period { from: requested, until: subject.at(M::DrainFinished)? })
            .filter(|period| period.length() > LONG_DRAIN)?;
        return Some(drain(subject, Severity::Warning, true).during(period)).filter(|verdict| verdict.cause.is_some());
    }
    let drained = past_drain(subject, requested);
    let wait = Period { from: drained.unwrap_or(requested), until: subject.history.now };
    let is_stuck = wait.length() > STALLS_AFTER;
    let severity = if is_stuck { Severity::Error } else { Severity::Warning };
    let verdict = match drained {
        Some(_) => {
            hook(subject, Hook::PreTerminate, severity).or_else(|| teardown_blocked::check(subject, severity))?
        }
        None => hook(subject, Hook::PreDrain, severity).unwrap_or_else(|| drain(subject, severity, false)),
    };
    // A spot instance is taken two minutes after the warning, drained or not.
    let has_deadline = context.episodes.of_machine_kind(subject.id, INTERRUPTION).next().is_some();
    (is_stuck || (verdict.cause.is_some() && (has_deadline || wait.length() > NORMAL_DRAIN)))
        .then(|| verdict.during(wait).ongoing_if(true))
}

/// `oc adm drain` has failed, or is still being refused, as its own output shows.
pub(super) fn by_hand(_: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let last =
        subject.last(&[F::DrainBegan, F::DrainFailed, F::DrainEnded]).filter(|last| last.kind != F::DrainEnded)?;
    let (history, began) = (subject.history, subject.last(&[F::DrainBegan]).unwrap_or(last).entry);
    // Its errors name the pod, and only the line above them names the Node.
    let next = history
        .facts_of(F::DrainBegan)
        .map(|next| next.entry)
        .find(|&next| next > began && next.file() == began.file());
    let rows = history.rows();
    let output =
        (rows.seek(|entry| *entry < began)..).map_while(|row| rows.get(row)).take_while(|&entry| Some(entry) != next);
    let mut texts = history.texts.reader();
    let errors: Vec<(Entry, String)> = output
        .filter(|entry| entry.file() == began.file())
        .map(|entry| (entry, texts.message(&entry).into_owned()))
        .filter(|(_, message)| has_error_word(message.as_bytes()))
        .collect();
    let (entry, error) = errors.last()?;
    let is_refusal = |message: &str| history.causes.in_text(F::DrainError, message) == Some(Cause::DisruptionBudget);
    let refusal = errors.iter().rfind(|(_, message)| is_refusal(message)).map(|&(entry, _)| entry);
    let blocker = Blocker { pods: pods_named_in(std::slice::from_ref(error)), refusal, error: Some(error.clone()) };
    let (severity, opening) = match last.kind {
        F::DrainFailed => (Severity::Error, "A drain of the Node has failed."),
        _ => (Severity::Warning, "A drain of the Node has not ended."),
    };
    let verdict = blocker.explain(Verdict::new(K::DrainBlocked, severity, opening).about(subject));
    Some(verdict.advise(Advice("manual-drain-fails")).stage(M::DrainFinished).ongoing_if(true).cite([began, *entry]))
}

/// Since when there has been nothing to drain.
fn past_drain(subject: Subject<'_>, requested: Timestamp) -> Option<Timestamp> {
    let awaits_hook = subject.machine().is_some_and(|machine| machine.pre_drain_hooks.is_known());
    let is_tearing_down = subject.last(&[F::DeleteError, F::Terminating, F::PastDrain]).is_some();
    let never_had_pods = (subject.is_unlinked() || !subject.identity.is_machine) && !subject.has_joined();
    subject.reached(M::DrainFinished).or((!awaits_hook && (is_tearing_down || never_had_pods)).then_some(requested))
}

/// The object decides whether a hook blocks. Where that is not shown, the log's last word does.
fn hook(subject: Subject<'_>, hook: Hook, severity: Severity) -> Option<Verdict> {
    let (hooks, kind, stage) = match hook {
        Hook::PreDrain => (subject.machine().map(|it| &it.pre_drain_hooks), "pre-drain", M::DrainFinished),
        Hook::PreTerminate => {
            (subject.machine().map(|it| &it.pre_terminate_hooks), "pre-terminate", M::InstanceTerminated)
        }
    };
    let logged = subject.last(&[F::HookBlocks]);
    let is_last_word = |blocked: MachineFact<'_>| match Phrase::PreTerminateHook.begins(blocked.detail()) {
        true => hook == Hook::PreTerminate,
        false => {
            hook == Hook::PreDrain && subject.last(DRAIN_FAILURES).is_none_or(|failure| failure.entry <= blocked.entry)
        }
    };
    let names = match hooks.unwrap_or(&Shown::NotShown) {
        Shown::Known(names) => format!(": {}", list_some(names, NAMES_SHOWN)),
        Shown::NotShown if logged.is_some_and(is_last_word) => String::new(),
        Shown::NotShown | Shown::Absent => return None,
    };
    let verdict = Verdict::new(
        K::DrainBlocked,
        severity,
        format!("The deletion has waited {DURATION} for a {kind} hook{names}."),
    );
    Some(verdict.about(subject).cause(Cause::Hook).stage(stage).cite(subject.moment(M::DeleteRequested)).cite(logged))
}

fn drain(subject: Subject<'_>, severity: Severity, is_over: bool) -> Verdict {
    let failures: Vec<MachineFact<'_>> = subject.facts(DRAIN_FAILURES).collect();
    let last = failures.last().copied();
    // A budget that has since given way is not what holds the drain up now.
    let is_current = |refusal: &&MachineFact<'_>| {
        is_over || last.is_some_and(|last| last.time().since(refusal.time()) <= LONG_DRAIN)
    };
    let refusal = failures.iter().rfind(|failure| failure.cause() == Some(Cause::DisruptionBudget)).filter(is_current);
    let blocker = Blocker { refusal: refusal.map(|refusal| refusal.entry), ..Blocker::named_in(subject, &failures) };
    let finalizers = subject.last(&[F::DeletionStamped]).filter(|_| subject.machine().is_none() && !is_over);
    let finalizers = finalizers.and_then(|stamp| unmet_condition::finalizers(stamp.detail()));
    let opening = if finalizers.is_some() {
        format!("The Node has been deleting for {DURATION}.")
    } else if is_over {
        format!("The drain took {DURATION}.")
    } else {
        format!("The Node has been draining for {DURATION}.")
    };
    let verdict = Verdict::new(K::DrainBlocked, severity, opening).about(subject).stage(M::DrainFinished);
    blocker
        .explain(verdict.cite(subject.moment(M::DeleteRequested)))
        .and_if(last.is_none() && finalizers.is_none(), "No log here says why.")
        .doubt_unless(last.is_some() || finalizers.is_some())
        .advise(finalizers.is_some().then_some(Advice("finalizer-stays")))
        .and(finalizers)
        .cite(last)
}

/// What keeps a drain from finishing.
pub(super) struct Blocker {
    /// As `namespace/name`, or by name alone where no message gives the namespace.
    pods: Vec<String>,
    /// The line in which a disruption budget refuses an eviction.
    pub(super) refusal: Option<Entry>,
    /// The message of the last failure.
    pub(super) error: Option<String>,
}

impl Blocker {
    pub(super) fn names_pods(message: &str) -> bool {
        !pods_named_in(&[message.to_owned()]).is_empty()
    }

    fn named_in(subject: Subject<'_>, failures: &[MachineFact<'_>]) -> Self {
        let recent = failures.iter().rev().take(RECENT_FAILURES);
        let messages: Vec<String> =
            recent.clone().map(|failure| subject.history.texts.message(&failure.entry)).collect();
        let refusal = recent.into_iter().find(|failure| failure.cause() == Some(Cause::DisruptionBudget));
        Self {
            pods: pods_named_in(&messages),
            refusal: refusal.map(|refusal| refusal.entry),
            error: messages.into_iter().next(),
        }
    }

    /// The controller drains several Nodes at once, and its refusals name only the pod. A daemon drains only its own.
    pub(super) fn of_update(subject: Subject<'_>, failures: &[MachineFact<'_>], period: Option<Period>) -> Self {
        let history = subject.history;
        let explained: Vec<MachineFact<'_>> =
            failures.iter().copied().filter(|failure| !failure.detail().is_empty()).collect();
        let mut this = Self::named_in(subject, &explained);
        let is_its_own = |fact: &Fact| {
            this.pods.iter().any(|pod| pod.rsplit('/').next() == fact.detail().split('"').next())
                || history.roster.writer(fact.entry.file(), b"", fact.time()) == Some(subject.id)
        };
        let mut refusals = period.into_iter().flat_map(|period| history.facts_within(F::EvictionRefused, period));
        if let Some(refusal) =
            refusals.rfind(|fact| fact.says.cause == Some(Cause::DisruptionBudget) && is_its_own(fact))
        {
            this.refusal = Some(refusal.entry);
            if this.pods.is_empty() {
                this.pods = pods_named_in(&[history.texts.message(&refusal.entry)]);
            }
        }
        this
    }

    /// Adds a sentence and, where the pods' owner can help, the advice for that.
    pub(super) fn explain(&self, verdict: Verdict) -> Verdict {
        let pods = if self.pods.is_empty() { "a pod".to_owned() } else { list_some(&self.pods, NAMES_SHOWN) };
        match &self.error {
            _ if self.refusal.is_some() => verdict
                .and(format!("A disruption budget refuses the eviction of {pods}."))
                .advise(Advice("budget-refuses"))
                .cause(Cause::DisruptionBudget)
                .cite(self.refusal),
            Some(error) if !self.pods.is_empty() && Phrase::PodLingers.is_in(error) => {
                verdict.and(format!("It waits for the end of {pods}.")).advise(Advice("pods-linger"))
            }
            error => {
                verdict.and(error.as_ref().map(|error| format!("The drain fails with \"{}\".", innermost(error, ""))))
            }
        }
    }
}

fn pods_named_in(messages: &[String]) -> Vec<String> {
    fn unquoted(text: &str) -> Option<(&str, &str)> {
        text.strip_prefix('"')?.split_once('"')
    }
    let mut pods = BTreeSet::new();
    for message in messages.iter().map(|message| message.replace('\\', "")) {
        // `pods/"db-0" -n "shop"`.
        for (name, rest) in
            Phrase::BeforePodName.words().flat_map(|word| message.split(word).skip(1)).filter_map(unquoted)
        {
            let namespace = Phrase::BeforePodNamespace.after_start(rest).and_then(unquoted);
            pods.insert(namespace.map_or(name.to_owned(), |(namespace, _)| format!("{namespace}/{name}")));
        }
        // `* Pods shop/db-0, shop/db-1: why`.
        for rest in Phrase::BeforePodList.words().flat_map(|word| message.split(word).skip(1)) {
            let list = rest.split([':', '"', '\n']).next().unwrap_or(rest);
            let names = list.split(", ").filter_map(|item| item.split(' ').next());
            pods.extend(names.filter(|pod| pod.contains('/')).map(str::to_owned));
        }
    }
    let has_namespace_elsewhere =
        |name: &String| pods.iter().any(|pod| pod.split_once('/').is_some_and(|(_, own)| own == name));
    pods.iter().filter(|pod| !has_namespace_elsewhere(pod)).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::pods_named_in;

    #[test]
    fn each_pod_is_named_once_in_any_style() {
        let messages = [
            r#"error when evicting pods/"db-0" -n "shop": timeout, error when waiting for pod \"db-0\" terminating"#,
            "Drain not completed yet:\n* Pods web/a, web/b, ... (2 more): cannot evict\n* Pod web/c: lingers",
        ];
        assert_eq!(pods_named_in(&messages.map(String::from)), ["shop/db-0", "web/a", "web/b", "web/c"]);
    }
}
