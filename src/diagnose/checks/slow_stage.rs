//! `slow-stage`: something ended, but far later than its budget or than on siblings. That may be a stage of a machine,
//! an update, a scale-down, or the install.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::drain_blocked::Blocker;
use super::silent_after_ignition::PROGRESS;
use super::{Context, quoted};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Details, Verdict};
use crate::episodes::{
    ApiStage, CONTROLLER_DOWN, Episode, INSTALL, LAST_OPERATOR, OperatorTrouble, UPDATE, UPGRADE, UpdatePart,
};
use crate::lifecycle::{MachineFact, Subject, median};
use crate::model::{Fact, FactKind as F, Moment};
use crate::parse::objects::CsrKind;
use crate::rules::{Phrase, innermost};
use crate::text::{clip, count, one_line};
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// Slow beside siblings means both this many times as long and longer by a margin.
const FACTOR: i64 = 2;
const STAGE_MARGIN: Span = Span::minutes(4);
const UPDATE_MARGIN: Span = Span::minutes(10);
/// Real servers spend minutes in their firmware.
const PHYSICAL_FACTOR: i64 = 4;
/// Without a Machine it is a person who approves.
const APPROVAL_BY_HAND: Span = Span::minutes(30);
const WHOLE_BOOT: Span = Span::minutes(15);
/// A delay that is shorter than this is not worth a sentence.
const SHORTEST_DELAY: Span = Span::seconds(30);
const LONGEST_QUOTE: usize = 80;
/// The installer has given up by then.
const LONGEST_INSTALL: Span = Span::minutes(90);
/// An install or an upgrade that ended longer ago is not what anyone is looking into.
const RECENT_RELEASE: Span = Span::hours(24);

/// A stage's end, the minutes that it may take, and whether machines go through it all at once and not in turn.
const BUDGETS: [(M, i64, bool); 9] = [
    (M::InstanceRequested, 10, false),
    (M::InstanceCreated, 10, true),
    (M::IgnitionRequested, 10, true),
    (M::ClientCsrCreated, 12, true),
    (M::ClientCsrApproved, 2, false),
    (M::NodeRegistered, 5, true),
    (M::ServingCsrApproved, 1, false),
    (M::NodeReady, 10, true),
    (M::MachineDeleted, 15, false),
];

/// How long one machine took from `start` to `end`.
struct Timing<'a> {
    subject: Subject<'a>,
    start: M,
    end: M,
    took: Span,
}

impl<'a> Timing<'a> {
    fn of(subject: Subject<'a>, end: M) -> Option<Self> {
        // Behind a load balancer the ignition time is a guess, so the whole boot counts as one stage.
        let ignition_is_sound = subject.moment(M::IgnitionRequested).is_some_and(|moment| !moment.is_inferred());
        let start = match end {
            _ if subject.was_adopted() && end != M::MachineDeleted => return None,
            _ if subject.flavours().of_machine.has_own_deadlines() => return None,
            M::IgnitionRequested if !ignition_is_sound => return None,
            M::ClientCsrCreated if !ignition_is_sound && subject.flavours().stage_ending_at(end).is_some() => {
                M::InstanceCreated
            }
            _ => subject.flavours().stage_ending_at(end)?.start,
        };
        Some(Self { subject, start, end, took: subject.between(start, end)? })
    }

    fn allowed(&self, budget: Span) -> Span {
        match self.end {
            M::InstanceCreated | M::IgnitionRequested | M::ClientCsrCreated if self.subject.may_be_physical() => {
                budget * PHYSICAL_FACTOR
            }
            M::ClientCsrApproved | M::ServingCsrApproved if !self.subject.identity.is_machine => APPROVAL_BY_HAND,
            _ if self.start == M::InstanceCreated && self.subject.may_be_physical() => WHOLE_BOOT * PHYSICAL_FACTOR,
            M::ClientCsrCreated | M::NodeRegistered if self.start == M::InstanceCreated => WHOLE_BOOT,
            _ => budget,
        }
    }

    fn opening(&self) -> (String, Advice) {
        let since = if self.start == M::InstanceCreated { "its launch" } else { "ignition" };
        match self.end {
            M::InstanceRequested => (
                format!("The Machine waited {DURATION} for the controller to ask for its instance"),
                Advice("slow-controller"),
            ),
            M::InstanceCreated => (format!("The cloud took {DURATION} to create the instance"), Advice("slow-launch")),
            M::IgnitionRequested => {
                (format!("The instance took {DURATION} to boot and ask for its config"), Advice("slow-boot"))
            }
            M::ClientCsrCreated => {
                (format!("The host took {DURATION} from {since} to the kubelet's first CSR"), Advice("slow-host"))
            }
            M::ClientCsrApproved => (format!("The client CSR waited {DURATION} for approval"), Advice("slow-approver")),
            M::NodeRegistered if self.start == M::InstanceCreated => {
                (format!("The instance took {DURATION} to become a Node"), Advice("slow-host"))
            }
            M::NodeRegistered => (format!("The kubelet took {DURATION} to register its Node"), Advice("slow-kubelet")),
            M::ServingCsrApproved => {
                (format!("The serving CSR waited {DURATION} for approval"), Advice("slow-approver"))
            }
            M::NodeReady => (format!("The Node took {DURATION} to become Ready"), Advice("slow-kubelet")),
            _ => (format!("Deleting the {} took {DURATION}", self.subject.noun()), Advice("slow-controller")),
        }
    }
}

pub(super) fn stages(context: &Context<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for (end, minutes, is_all_at_once) in BUDGETS {
        let mut classes: FxHashMap<_, Vec<Timing<'_>>> = FxHashMap::default();
        for timing in context.history.subjects().filter_map(|subject| Timing::of(subject, end)) {
            classes.entry((timing.subject.sibling_key(), timing.start)).or_default().push(timing);
        }
        for mut timings in classes.into_values() {
            timings.sort_by_key(|timing| (timing.took, timing.subject.id));
            for (rank, timing) in timings.iter().enumerate() {
                // The lower median of the others.
                let middle = timings.len().checked_sub(2).filter(|_| is_all_at_once).map(|others| others / 2);
                let usual = middle.map(|middle| timings[middle + usize::from(rank <= middle)].took);
                verdicts.extend(of_stage(context, timing, timing.allowed(Span::minutes(minutes)), usual));
            }
        }
    }
    verdicts
}

fn of_stage(context: &Context<'_>, timing: &Timing<'_>, allowed: Span, usual: Option<Span>) -> Option<Verdict> {
    let &Timing { subject, start, end, took } = timing;
    let comparison = match usual {
        Some(usual) if took > usual * FACTOR && took > usual + STAGE_MARGIN => {
            Some(format!(", where a typical sibling needed {usual}"))
        }
        _ => (took > allowed).then(|| format!("; the budget is {allowed}")),
    };
    let (from, to) = (subject.moment(start)?, subject.moment(end)?);
    let period = Period { from: from.time(), until: to.time() };
    // A stage that kept to its budget is told only if something is known to have held it up.
    let delay = ApiStage::of(end).filter(|stage| took > stage.usual).and_then(|stage| match end {
        M::ServingCsrApproved => refused_before_crash(context, subject, period),
        M::NodeReady => without_network(subject, period),
        _ => etcd_errors(subject, stage, period),
    });
    let severity = if comparison.is_some() { Severity::Warning } else { delay.as_ref().map(|_| Severity::Info)? };
    let ((opening, advice), (sentence, evidence)) = (timing.opening(), delay.unzip());
    let mut verdict = Verdict::new(K::SlowStage, severity, opening)
        .advise(if end == M::NodeReady && sentence.is_some() { Advice("slow-network") } else { advice })
        .and(sentence)
        .and((end == M::ClientCsrCreated).then(|| longest_boot_step(subject)).flatten())
        .details(Details::FinishedStage)
        .about(subject)
        .stage(end)
        .during(period)
        .cite(evidence.into_iter().flatten())
        // A CSR's first trace is at most seconds late, which does not put a long wait in doubt.
        .doubt_unless(!to.is_inferred() || end == M::ClientCsrCreated)
        .cite([from, to]);
    verdict.summary.comparison = Some(comparison.unwrap_or_default());
    Some(verdict)
}

/// What accounts for a part of a stage, and the entries that show it.
type Delay = (String, [Moment; 2]);

fn refused_before_crash(context: &Context<'_>, subject: Subject<'_>, period: Period) -> Option<Delay> {
    let downs = context.episodes.of_cluster_kind(CONTROLLER_DOWN).filter(|down| down.wait_of(subject.id).is_some());
    let went_down = downs.map(|down| down.start.time()).filter(|&time| period.contains(time)).min()?;
    let serving = || subject.csrs().iter().filter(|csr| csr.kind == CsrKind::Serving);
    let mut refusals = subject.facts_within(&[F::CsrRefused], period);
    let refusal = refusals.find(|refusal| serving().any(|csr| refusal.says.csr.as_deref() == Some(&csr.name)))?;
    let before = Some(went_down.since(refusal.time())).filter(|&before| before >= SHORTEST_DELAY)?;
    Some((format!("It had already been refused for {before} before that controller went down."), [refusal.stated(); 2]))
}

fn without_network(subject: Subject<'_>, period: Period) -> Option<Delay> {
    let mut errors = subject.facts_within(&[F::NoNetwork], period);
    let (first, last) = (errors.next()?, errors.next_back()?);
    let fills_it =
        first.time().since(period.from) <= SHORTEST_DELAY && period.until.since(last.time()) <= SHORTEST_DELAY;
    fills_it.then(|| {
        ("Its kubelet spent that time without a CNI configuration.".to_owned(), [first.stated(), last.stated()])
    })
}

/// Errors that were too few or too brief to be an outage can still cost a controller its turn.
fn etcd_errors(subject: Subject<'_>, stage: ApiStage, period: Period) -> Option<Delay> {
    let (history, duty) = (subject.history, stage.awaited?);
    let with_words = |fact| {
        let message = history.texts.message(&(fact as &Fact).entry);
        let error = Phrase::EtcdError.tail_of(&message).filter(|error| Phrase::ApiUnavailable.begins(error))?;
        Some((fact, clip(&one_line(error.split('"').next()?), LONGEST_QUOTE).into_owned()))
    };
    // A failed call is logged as the next piece of work begins.
    let period = Period { until: period.until + Span::seconds(1), ..period };
    let errors: Vec<(&Fact, String)> = history.facts_within(F::ApiError, period).filter_map(with_words).collect();
    let (first, last) = (errors.first()?, errors.last()?);
    let (whose, (error, words)) = match errors.iter().find(|(error, _)| error.component.is_some_and(|it| it.does(duty)))
    {
        Some(own) => ("In that time the controller's own calls failed", own),
        None if first.0.entry.file() == last.0.entry.file() => return None,
        None => ("Linked by timing alone, other clients' calls failed in that time", last),
    };
    Some((format!("{whose}: \"{words}\"."), [first.0.into(), Moment::from(*error)]))
}

/// Splits a first boot by the host's own log.
fn longest_boot_step(subject: Subject<'_>) -> Option<String> {
    let boot = Period { from: subject.at(M::IgnitionRequested)?, until: subject.at(M::ClientCsrCreated)? };
    let mut starts = vec![(boot.from, "fetching the Ignition config")];
    for fact in subject.facts_within(PROGRESS, boot) {
        let step = match fact.kind {
            F::HostIgnitionFetched => "applying the Ignition config",
            F::HostPull => "pulling the machine-config daemon's image",
            F::HostFirstboot => "first boot's OS update",
            F::HostReboot => "the reboot",
            _ => "the kubelet's start",
        };
        if starts.iter().all(|&(_, begun)| begun != step) {
            starts.push((fact.time(), step));
        }
    }
    // With fewer, one step would stand for several.
    starts.get(2)?;
    let ends = starts.iter().skip(1).map(|&(time, _)| time).chain([boot.until]);
    let (took, step) = starts.iter().zip(ends).map(|(&(start, step), end)| (end.since(start), step)).max()?;
    Some(format!("Its journal shows that {took} of that went on {step}."))
}

pub(super) fn updates(context: &Context<'_>) -> Vec<Verdict> {
    let mut by_config: BTreeMap<_, Vec<(Subject<'_>, &Episode, Span)>> = BTreeMap::new();
    for subject in context.history.subjects() {
        for update in context.episodes.of_machine_kind(subject.id, UPDATE) {
            by_config
                .entry(update.name.as_deref())
                .or_default()
                .extend(update.took(UpdatePart::Whole).map(|took| (subject, update, took)));
        }
    }
    let mut verdicts = Vec::new();
    for updates in by_config.values() {
        let usual = median(&mut Vec::from_iter(updates.iter().map(|&(.., took)| took))).unwrap_or_default();
        for &(subject, update, took) in
            updates.iter().filter(|&&(.., took)| took > usual * FACTOR && took > usual + UPDATE_MARGIN)
        {
            let period = update.period(context.history.now);
            let parts = [UpdatePart::Drain, UpdatePart::OsUpdate, UpdatePart::Reboot];
            let longest = parts.into_iter().filter_map(|part| Some((update.took(part)?, part))).max();
            let failures: Vec<MachineFact<'_>> = subject.facts_within(&[F::UpdateDrainError], period).collect();
            let verdict = Verdict::new(
                K::SlowStage,
                Severity::Warning,
                format!("The Node's update took {DURATION}, where a typical sibling needed {usual}."),
            )
            .and(longest.map(|(took, part)| format!("The {part} took {took} of that.")))
            .cite(update.steps.iter().map(|step| step.moment));
            let verdict = Blocker::of_update(subject, &failures, Some(period)).explain(verdict);
            let advice = verdict.advice.is_empty().then_some(Advice("update-stuck"));
            verdicts.push(verdict.advise(advice).about(subject).during(period).costing(took));
        }
    }
    verdicts
}

/// Context for a scale-down in which each drain timed out once and held up the next.
pub(super) fn queued_drains(context: &Context<'_>) -> Vec<Verdict> {
    /// A MachineSet deletes its first Machine this soon after it decides to.
    const SCALING: Span = Span::seconds(5);
    struct Drain<'a> {
        subject: Subject<'a>,
        requested: Moment,
        timeout: MachineFact<'a>,
        node_deleted: Moment,
    }
    let retried = context.history.subjects().filter_map(|subject| {
        let (requested, node_deleted) = (subject.moment(M::DeleteRequested)?, subject.moment(M::NodeDeleted)?);
        Some(Drain { subject, requested, timeout: subject.first(&[F::DrainError])?, node_deleted })
    });
    let mut drains: Vec<Drain<'_>> = retried.collect();
    drains.sort_by_key(|drain| drain.requested.entry);
    let of_queue = |queue: &[Drain<'_>]| {
        let [first, _, ..] = queue else { return None };
        let began = first.requested.time();
        let scale_down =
            context.history.facts_within(F::ScaleDown, Period { from: began - SCALING, until: began }).next();
        let last_gone = queue.iter().map(|drain| drain.node_deleted).max_by_key(|moment| moment.entry)?;
        let summary = format!(
            "The last Node went {DURATION} after the scale-down: {} drained one after the other, each after an attempt that timed out ({} for the first).",
            count(queue.len(), "machine"),
            first.timeout.time().since(began)
        );
        let verdict = Verdict::new(K::SlowStage, Severity::Info, summary)
            .advise(Advice("queued-drains"))
            .about_all(queue.iter().map(|drain| drain.subject))
            .stage(M::NodeDeleted)
            .during(Period { from: scale_down.map_or(began, Fact::time), until: last_gone.time() });
        Some(verdict.cite(scale_down).cite([first.requested, last_gone]).cite(queue.iter().map(|drain| drain.timeout)))
    };
    drains.chunk_by(|drain, next| drain.node_deleted.time() >= next.requested.time()).filter_map(of_queue).collect()
}

/// Context on the latest release, unless it is an upgrade that is under way.
pub(super) fn last_release(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let Some(release) =
        context.episodes.of_cluster().iter().rfind(|episode| [INSTALL, UPGRADE].contains(&episode.kind))
    else {
        return Vec::new();
    };
    let period = release.period(history.now);
    let verdict = match release.until {
        Some(_) => applied_release(context, release, period),
        None if release.kind == INSTALL => {
            let report = history.version_report();
            let summary = format!(
                "The install has not completed in {DURATION}{}.",
                quoted(report.map(|fact| innermost(fact.detail(), "")))
            );
            let verdict = Verdict::new(
                K::SlowStage,
                if period.length() > LONGEST_INSTALL { Severity::Warning } else { Severity::Info },
                summary,
            );
            Some(verdict.advise(Advice("install-unfinished")).ongoing_if(true).cite([release.start]).cite(report))
        }
        None => None,
    };
    Vec::from_iter(verdict.map(|verdict| verdict.details(Details::Release).during(period)))
}

fn applied_release(context: &Context<'_>, release: &Episode, period: Period) -> Option<Verdict> {
    let history = context.history;
    let last = release.step(LAST_OPERATOR).filter(|_| history.now.since(period.until) <= RECENT_RELEASE)?;
    let fact = history.facts_of(F::OperatorWell).find(|fact| fact.entry == last.entry)?;
    let (operator, trouble) = (&history.objects.get(fact.object?).name, OperatorTrouble::of_condition(fact.detail()));
    let ready_times = history.subjects().filter_map(|subject| subject.at(M::NodeReady));
    let nodes_ready =
        ready_times.filter(|&time| release.kind == INSTALL && period.from < time && time <= period.until).max();

    let what = release
        .name
        .as_ref()
        .filter(|_| release.kind == UPGRADE)
        .map_or("install".to_owned(), |to| format!("upgrade to {to}"));
    let after =
        nodes_ready.map(|ready| format!(", and ended {} after its last Node was Ready", period.until.since(ready)));
    let verdict =
        Verdict::new(K::SlowStage, Severity::Info, format!("The {what} took {DURATION}{}.", after.unwrap_or_default()))
            .and(format!("It waited last for {operator}, which was {trouble} until {}.", last.time().clock()))
            .with("operator", operator)
            .advise(Advice("release-applied"))
            .with("pattern", format!("clusteroperator/{operator} "));
    Some(verdict.cite(release.steps.iter().map(|step| step.moment)))
}
