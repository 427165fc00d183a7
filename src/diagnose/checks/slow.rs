//! `slow-stage`: a stage that ended, but far later than its budget or than on the machine's siblings.

use rustc_hash::FxHashMap;

use super::context::Context;
use super::hindrances;
use super::ignition::{PROGRESS, host_step};
use crate::diagnose::situations::{HostStep, LongestStep, SlowStage, Yardstick};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::Subject;
use crate::model::Stage;
use crate::time::{Period, Span};
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// Slow beside siblings means both this many times as long and this much longer.
const FACTOR: i64 = 2;
const MARGIN: Span = Span::minutes(4);
/// Real servers spend minutes in their firmware.
const PHYSICAL_FACTOR: i64 = 4;
/// Without a Machine it is a person who approves.
const APPROVAL_BY_HAND: Span = Span::minutes(30);
const WHOLE_BOOT: Span = Span::minutes(15);

#[derive(Clone, Copy, PartialEq)]
enum Service {
    /// Machines queue for this stage, so siblings are expected to differ.
    InTurn,
    AllAtOnce,
}

struct Budget {
    stage: M,
    allowed: Span,
    service: Service,
}

const fn budget(stage: M, minutes: i64, service: Service) -> Budget {
    Budget { stage, allowed: Span::minutes(minutes), service }
}

const BUDGETS: [Budget; 9] = [
    budget(M::InstanceRequested, 10, Service::InTurn),
    budget(M::InstanceCreated, 10, Service::AllAtOnce),
    budget(M::IgnitionRequested, 10, Service::AllAtOnce),
    budget(M::ClientCsrCreated, 12, Service::AllAtOnce),
    budget(M::ClientCsrApproved, 2, Service::InTurn),
    budget(M::NodeRegistered, 5, Service::AllAtOnce),
    budget(M::ServingCsrApproved, 1, Service::InTurn),
    budget(M::NodeReady, 10, Service::AllAtOnce),
    budget(M::MachineDeleted, 15, Service::InTurn),
];

/// One machine's pass through a stage.
struct Lap<'a> {
    subject: Subject<'a>,
    start: M,
    took: Span,
}

impl<'a> Lap<'a> {
    fn of(subject: Subject<'a>, stage: M) -> Option<Self> {
        if subject.was_adopted() && stage != M::MachineDeleted {
            return None;
        }
        // Behind a load balancer the ignition time is a guess, so the whole boot counts as one stage.
        let ignition_is_sound = subject.moment(M::IgnitionRequested).is_some_and(|moment| !moment.is_inferred());
        let start = match stage {
            M::IgnitionRequested if !ignition_is_sound => return None,
            M::ClientCsrCreated if !ignition_is_sound => M::InstanceCreated,
            _ => Stage::ending_at(stage)?.start,
        };
        Some(Self { subject, start, took: subject.between(start, stage)? })
    }
}

pub(super) fn stages(context: &Context<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for budget in &BUDGETS {
        let mut classes: FxHashMap<_, Vec<Lap<'_>>> = FxHashMap::default();
        for lap in context.history.subjects().filter_map(|subject| Lap::of(subject, budget.stage)) {
            classes.entry((lap.subject.sibling_key(), lap.start)).or_default().push(lap);
        }
        for mut laps in classes.into_values() {
            laps.sort_by_key(|lap| (lap.took, lap.subject.id));
            for (rank, lap) in laps.iter().enumerate() {
                verdicts.extend(judge(context, lap, budget, median_without(&laps, rank)));
            }
        }
    }
    verdicts
}

/// The lower median of the sorted `laps`, leaving out the one at `rank`.
fn median_without(laps: &[Lap<'_>], rank: usize) -> Option<Span> {
    let middle = laps.len().checked_sub(2)? / 2;
    let position = if rank <= middle { middle + 1 } else { middle };
    Some(laps.get(position)?.took)
}

fn allowed(lap: &Lap<'_>, budget: &Budget) -> Span {
    let is_machine = lap.subject.identity.is_machine;
    match budget.stage {
        M::InstanceCreated | M::IgnitionRequested | M::ClientCsrCreated if lap.subject.may_be_physical() => {
            budget.allowed * PHYSICAL_FACTOR
        }
        M::ClientCsrApproved | M::ServingCsrApproved if !is_machine => APPROVAL_BY_HAND,
        M::ClientCsrCreated if lap.start == M::InstanceCreated => WHOLE_BOOT,
        _ => budget.allowed,
    }
}

fn judge(context: &Context<'_>, lap: &Lap<'_>, budget: &Budget, usual: Option<Span>) -> Option<Verdict> {
    let (&Lap { subject, start, took }, end) = (lap, budget.stage);
    let allowed = allowed(lap, budget);
    let yardstick = match usual {
        Some(usual) if budget.service == Service::AllAtOnce && took > usual * FACTOR && took > usual + MARGIN => {
            Yardstick::Siblings(usual)
        }
        _ if took > allowed => Yardstick::Budget(allowed),
        _ => Yardstick::Usual,
    };
    let (from, to) = (subject.moment(start)?, subject.moment(end)?);
    let period = Period { from: from.time(), until: to.time() };
    let hindered = hindrances::find(context, subject, end, period);
    if yardstick == Yardstick::Usual && hindered.is_none() {
        return None;
    }
    let severity = if yardstick == Yardstick::Usual { Severity::Info } else { Severity::Warning };
    let is_first_boot = end == M::ClientCsrCreated;
    let longest_step = if is_first_boot { longest_host_step(subject) } else { None };
    let (hindrance, grounds) = hindered.map(|hindered| (hindered.hindrance, hindered.grounds)).unzip();
    let verdict = Verdict::new(K::SlowStage, severity, SlowStage { start, end, yardstick, longest_step, hindrance })
        .about(subject)
        .stage(end)
        .during(period)
        .cite(grounds.into_iter().flatten())
        // A CSR's first trace is at most seconds late, which does not put a long wait in doubt.
        .doubt_unless(!to.is_inferred() || is_first_boot)
        .cite([from, to]);
    Some(verdict)
}

/// Splits a first boot by the host's own log.
fn longest_host_step(subject: Subject<'_>) -> Option<LongestStep> {
    /// With fewer, one step would stand for several.
    const FEWEST_STEPS: usize = 2;
    let boot = Period { from: subject.at(M::IgnitionRequested)?, until: subject.at(M::ClientCsrCreated)? };
    let mut starts = vec![(boot.from, HostStep::FetchingConfig)];
    for clue in subject.facts(PROGRESS).filter(|clue| boot.contains(clue.time())) {
        let step = host_step(clue.kind)?;
        if starts.iter().all(|&(_, begun)| begun != step) {
            starts.push((clue.time(), step));
        }
    }
    if starts.len() <= FEWEST_STEPS {
        return None;
    }
    let ends = starts.iter().skip(1).map(|&(time, _)| time).chain([boot.until]);
    starts.iter().zip(ends).map(|(&(start, step), end)| LongestStep { took: end.since(start), step }).max()
}
