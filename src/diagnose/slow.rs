//! `slow-stage`: a stage that ended, but far later than its budget or than on the machine's siblings.

use rustc_hash::{FxHashMap, FxHashSet};

use super::verdict::{Owner, SPAN, Verdict, controller_logs};
use super::{Context, Outage};
use crate::lifecycle::{Subject, stage_start};
use crate::model::FactKind as F;
use crate::text::shell_quote;
use crate::time::Span;
use crate::vocab::{FindingKind as K, Milestone as M, Severity};

/// Slow beside siblings means both this many times as long and this much longer.
const FACTOR: i64 = 2;
const MARGIN: Span = Span::minutes(4);

struct Budget {
    stage: M,
    allowed: Span,
    /// Machines queue for this stage, so siblings are expected to differ.
    queued: bool,
    owner: Owner,
    what: &'static str,
}

const fn budget(stage: M, minutes: i64, queued: bool, owner: Owner, what: &'static str) -> Budget {
    Budget { stage, allowed: Span::minutes(minutes), queued, owner, what }
}

const BUDGETS: [Budget; 9] = [
    budget(
        M::InstanceRequested,
        10,
        true,
        Owner::MachineApi,
        "The Machine waited {} for the controller to ask for its instance",
    ),
    budget(M::InstanceCreated, 10, false, Owner::Cloud, "The cloud took {} to create the instance"),
    budget(M::IgnitionRequested, 10, false, Owner::Cloud, "The instance took {} to boot and ask for its config"),
    budget(M::ClientCsrCreated, 12, false, Owner::Host, "The host took {} from ignition to the kubelet's first CSR"),
    budget(M::ClientCsrApproved, 2, true, Owner::MachineApi, "The client CSR waited {} for approval"),
    budget(M::NodeRegistered, 5, false, Owner::Node, "The kubelet took {} to register its Node"),
    budget(M::ServingCsrApproved, 1, true, Owner::MachineApi, "The serving CSR waited {} for approval"),
    budget(M::NodeReady, 10, false, Owner::Node, "The Node took {} to become Ready"),
    budget(M::MachineDeleted, 15, true, Owner::MachineApi, "Deleting the Machine took {}"),
];

/// Behind a load balancer the ignition time is a guess, so the whole boot counts as one stage.
fn start_of(s: Subject<'_>, stage: M) -> Option<M> {
    let ignition_is_sound = s.moment(M::IgnitionRequested).is_some_and(|moment| !moment.inferred);
    match stage {
        M::IgnitionRequested if !ignition_is_sound => None,
        M::ClientCsrCreated if !ignition_is_sound => Some(M::InstanceCreated),
        _ => stage_start(stage),
    }
}

/// `earlier` holds the findings so far: a delay that one of them explains is not reported again.
pub(super) fn stages(context: &Context<'_>, earlier: &[Verdict]) -> Vec<Verdict> {
    let explains = |verdict: &Verdict| match verdict.kind {
        K::DrainBlocked | K::TeardownBlocked => Some(M::MachineDeleted),
        K::CreateFailed | K::IgnitionFailed if verdict.severity > Severity::Info => verdict.stage,
        _ => None,
    };
    let explained: FxHashSet<_> =
        earlier.iter().flat_map(|verdict| verdict.machines.iter().map(move |&id| (id, explains(verdict)))).collect();
    let mut verdicts = Vec::new();
    for budget in &BUDGETS {
        let mut groups: FxHashMap<_, Vec<(Span, Subject<'_>)>> = FxHashMap::default();
        for s in context.history.subjects().filter(|s| !s.was_adopted() || budget.stage == M::MachineDeleted) {
            let Some(start) = start_of(s, budget.stage) else { continue };
            groups
                .entry((s.sibling_key(), start))
                .or_default()
                .extend(s.between(start, budget.stage).map(|took| (took, s)));
        }
        for ((_, start), mut group) in groups {
            group.sort_by_key(|(took, s)| (*took, s.id));
            for (rank, &(took, s)) in
                group.iter().enumerate().filter(|(_, (_, s))| !explained.contains(&(s.id, Some(budget.stage))))
            {
                // The lower median of the others.
                let middle = group.len().saturating_sub(2) / 2;
                let usual = group.get(middle + usize::from(rank <= middle)).map(|(took, _)| *took);
                verdicts.extend(judge(context, s, budget, start, took, usual));
            }
        }
    }
    verdicts
}

fn judge(
    context: &Context<'_>,
    s: Subject<'_>,
    budget: &Budget,
    start: M,
    took: Span,
    usual: Option<Span>,
) -> Option<Verdict> {
    let stage = budget.stage;
    let is_metal = !s.identity.is_machine
        || s.history.roster.platform.as_ref().is_some_and(crate::model::Platform::may_be_physical);
    let allowed = match stage {
        // Firmware is slow, and without a Machine it is a person who approves.
        M::InstanceCreated | M::IgnitionRequested | M::ClientCsrCreated if is_metal => budget.allowed * 4,
        M::ClientCsrApproved | M::ServingCsrApproved if !s.identity.is_machine => Span::minutes(30),
        M::ClientCsrCreated if start == M::InstanceCreated => Span::minutes(15),
        _ => budget.allowed,
    };
    let outlier = usual.filter(|&usual| !budget.queued && took > usual * FACTOR && took > usual + MARGIN);
    if took <= allowed && outlier.is_none() {
        return None;
    }
    let (from, to) = (s.moment(start)?, s.moment(stage)?);
    let what = if start == M::InstanceCreated && stage == M::ClientCsrCreated {
        "The host took {} from its launch to the kubelet's first CSR"
    } else {
        budget.what
    };
    let is_to_blame = |outage: &&Outage| {
        outage.delays(stage) && outage.overlap(from.time(), to.time()).is_some_and(|span| span * 5 >= took)
    };
    let mut outages: Vec<&Outage> = context.outages.iter().filter(is_to_blame).collect();
    outages.dedup_by_key(|outage| outage.component);
    let outage = outages.first().copied();
    let why = match (outage, outlier) {
        (Some(_), _) => format!(": {}", outages.iter().map(|outage| outage.describe()).collect::<Vec<_>>().join("; ")),
        (None, Some(usual)) => format!(", where a typical sibling needed {usual}"),
        (None, None) => format!("; the budget is {allowed}"),
    };
    let node = shell_quote(s.identity.node.as_deref().unwrap_or("NODE"));
    let step = match stage {
        M::IgnitionRequested | M::ClientCsrCreated => {
            format!("Collect the host's journal (oc adm node-logs {node}), and give it to machline as another PATH")
        }
        M::NodeRegistered | M::NodeReady => format!("Read the kubelet's journal: oc adm node-logs {node} -u kubelet"),
        M::ClientCsrApproved | M::ServingCsrApproved => controller_logs("machine-approver-controller"),
        _ => controller_logs("machine-controller"),
    };
    let step = outage.map_or(step, Outage::next_step);
    let verdict =
        Verdict::new(K::SlowStage, Severity::Warning, budget.owner, format!("{}{why}.", what.replace("{}", SPAN)))
            .about(s)
            .stage(stage)
            .span(took);
    // A CSR's first trace is at most seconds late, which does not put a long wait in doubt.
    let doubtful = (to.inferred && stage != M::ClientCsrCreated)
        || s.story.csrs.iter().any(|csr| csr.guessed && [from.entry, to.entry].contains(&csr.created.entry));
    let verdict = verdict.certain_if(!doubtful).and(longest_host_step(s, stage)).cite([from.entry, to.entry]);
    Some(verdict.cite(outages.iter().flat_map(|outage| outage.evidence.iter().copied())).step(step))
}

/// Splits a slow first boot by the host's own log.
fn longest_host_step(s: Subject<'_>, stage: M) -> Option<String> {
    let (from, to) = (s.at(M::IgnitionRequested)?, s.at(stage).filter(|_| stage == M::ClientCsrCreated)?);
    let steps: [(&[F], &str); 5] = [
        (&[F::HostIgnitionFetched], "applying the Ignition config"),
        (&[F::HostPull], "pulling the machine-config daemon's image"),
        (&[F::HostFirstboot], "first boot's OS update"),
        (&[F::HostReboot], "the reboot"),
        (&[F::HostKubelet], "the kubelet's start"),
    ];
    let mut starts: Vec<_> = steps
        .iter()
        .filter_map(|(kinds, what)| {
            Some((s.facts(kinds).find(|fact| (from..=to).contains(&fact.time()))?.time(), *what))
        })
        .collect();
    if starts.len() < 2 {
        return None;
    }
    starts.extend([(from, "fetching the Ignition config"), (to, "")]);
    starts.sort_unstable();
    let (took, what) = starts.windows(2).map(|pair| (pair[1].0.since(pair[0].0), pair[0].1)).max()?;
    Some(format!("Its journal shows that {took} of that went on {what}."))
}
