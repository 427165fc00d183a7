//! Choosing the entry that marks each milestone of joining. Within one milestone, the first source present wins.

use std::collections::BTreeSet;

use super::csrs::CsrStatus;
use super::records::{MachineFact, Records};
use crate::identity::queue_of_request;
use crate::model::{Basis, Entry, Fact, FactKind as F, Moment, Queue, Whose};
use crate::parse::boots::boot_rows;
use crate::parse::objects::CsrKind;
use crate::rules::Phrase;
use crate::time::{Span, Timestamp};
use crate::timeline::Rows;
use crate::vocab::{Source, Via};

/// What happens later than this after creation or registration is not part of joining.
const JOINING: Span = Span::hours(1);
/// A Ready condition later than this after registration may be a later transition.
const USUALLY_READY: Span = Span::minutes(10);
/// Two sources' times for one event differ by less than this.
const SAME_EVENT: Span = Span::minutes(1);
const SIGHTINGS: &[F] = &[F::InstanceExists, F::InstancePending];

/// The milestones that a fact states outright. The others are judged against these.
#[derive(Clone, Copy)]
pub(super) struct Stated {
    pub(super) created: Option<Moment>,
    pub(super) instance_requested: Option<Moment>,
    pub(super) node_registered: Option<Moment>,
    pub(super) has_joined: bool,
    /// Its instance was running before its Machine was made, as on a new control plane.
    pub(super) was_adopted: bool,
}

pub(super) struct Joining {
    pub(super) stated: Stated,
    pub(super) instance_created: Option<Moment>,
    /// Only where a request or the host's own log names it. See `OpenRequests`.
    pub(super) ignition_requested: Option<Moment>,
    pub(super) firstboot_finished: Option<Moment>,
    pub(super) client_csr: CsrMoments,
    pub(super) serving_csr: CsrMoments,
    pub(super) node_ready: Option<Moment>,
}

#[derive(Default)]
pub(super) struct CsrMoments {
    pub(super) created: Option<Moment>,
    pub(super) approved: Option<Moment>,
}

/// What the timeline as a whole adds to the machines' own facts.
pub(super) struct FirstMentions {
    /// Where the cluster first names each Machine.
    pub(super) first_named: Vec<Option<Entry>>,
    pub(super) oldest_event: Option<Timestamp>,
}

impl FirstMentions {
    pub(super) fn of(rows: &Rows, machines: usize) -> Self {
        let mut this = Self { first_named: vec![None; machines], oldest_event: None };
        for (row, entry) in rows.iter().enumerate() {
            if entry.source() == Source::Event {
                this.oldest_event.get_or_insert(entry.time());
            }
            if matches!(entry.source(), Source::Controller | Source::Event | Source::Audit) {
                for link in rows.links(row).iter().filter(|link| link.via == Via::Name) {
                    this.first_named[link.machine.index()].get_or_insert(entry);
                }
            }
        }
        this
    }
}

impl Joining {
    pub(super) fn of(records: Records<'_>, first_named: Option<Entry>, oldest_event: Option<Timestamp>) -> Self {
        let stated = Stated::of(records, first_named);
        let client_csr = csr_moments(records, stated, CsrKind::Client);
        let first_sign_of_life = client_csr.created.iter().chain(&stated.node_registered).map(Moment::time).min();
        Self {
            stated,
            // A controller can first see an instance that has long been a Node.
            instance_created: instance_created(records, stated)
                .filter(|seen| first_sign_of_life.is_none_or(|sign| seen.time() <= sign)),
            ignition_requested: ignition_requested(records, stated),
            firstboot_finished: records
                .first(&[F::HostReboot])
                .map(MachineFact::stated)
                .or_else(|| end_of_first_boot(records, stated)),
            client_csr,
            serving_csr: csr_moments(records, stated, CsrKind::Serving),
            node_ready: node_ready(records, stated, oldest_event),
        }
    }
}

impl Stated {
    fn of(records: Records<'_>, first_named: Option<Entry>) -> Self {
        let discovered = records.first(&[F::InstallStatus, F::InstallBlocked]).map(MachineFact::deduced);
        let first_trace = first_named.map(|entry| Moment::new(entry, Basis::Deduced)).or(discovered);
        let instance_requested = records.first(&[F::CreateAttempt, F::InstallBegan]).map(MachineFact::stated);
        let node_registered = first_registration(records);
        Self {
            created: records.first(&[F::MachineCreated]).map(MachineFact::stated).or(first_trace),
            instance_requested,
            node_registered,
            has_joined: node_registered.is_some_and(|moment| moment.time() <= records.now)
                || records.node().is_some()
                || records.machine().is_some_and(|machine| machine.node.is_known()),
            was_adopted: records.identity.is_control_plane() && instance_requested.is_none(),
        }
    }

    fn is_before_node(self, fact: &MachineFact<'_>) -> bool {
        self.node_registered.is_none_or(|registered| fact.time() <= registered.time())
    }

    /// Whether the fact is from the time in which the Machine was new.
    fn is_early(self, fact: &MachineFact<'_>) -> bool {
        self.created.is_some_and(|created| !created.is_inferred() && fact.time().since(created.time()) <= JOINING)
    }
}

/// A Node that is deleted registers again, so its object can be younger than its first traces.
fn first_registration(records: Records<'_>) -> Option<Moment> {
    let Some(object) = records.first(&[F::NodeCreated]) else {
        let joined = records.first(&[F::InstallJoined]).map(MachineFact::stated);
        return joined.or(records.first(&[F::NodeSeen, F::NodeLinked]).map(MachineFact::deduced));
    };
    // A host's clock may be in another zone.
    let trace = records.facts(&[F::NodeSeen, F::NodeLinked, F::NodeReady]).find(|trace| trace.source() != Source::Node);
    Some(trace.filter(|trace| trace.time() + SAME_EVENT < object.time()).map_or(object.stated(), MachineFact::deduced))
}

fn instance_created(records: Records<'_>, stated: Stated) -> Option<Moment> {
    // The controller sees an old instance again on every pass. That is not news.
    if let Some(seen) = records.first_from(&[Source::Controller], SIGHTINGS) {
        let was_missing =
            records.first(&[F::CreateAttempt, F::InstanceAbsent]).is_some_and(|miss| miss.entry < seen.entry);
        if was_missing
            || seen.kind == F::InstancePending
            || (stated.was_adopted && stated.is_early(&seen) && stated.is_before_node(&seen))
        {
            return Some(seen.stated());
        }
    }
    // On Azure an update looks like a launch.
    if let Some(launch) = records.first(&[F::CloudLaunched, F::InstallRebooted])
        && stated.is_before_node(&launch)
    {
        return Some(launch.stated());
    }
    if let Some(condition) = records.first(&[F::ProviderCreated]) {
        return Some(condition.deduced());
    }
    if let Some(event) = records.first_from(&[Source::Event], SIGHTINGS)
        && (records.machine().is_none() || stated.is_early(&event))
    {
        return Some(event.deduced());
    }
    let seen = records.first(SIGHTINGS)?;
    (!stated.has_joined && stated.is_early(&seen)).then(|| seen.deduced())
}

fn ignition_requested(records: Records<'_>, stated: Stated) -> Option<Moment> {
    let at_the_server = records.first(&[F::IgnitionRequest]).filter(|request| stated.is_before_node(request));
    at_the_server.or(records.first(&[F::HostIgnitionAttempt, F::InstallConfiguring])).map(MachineFact::stated)
}

/// By the daemon's table, whose oldest boot is the first if it ended shortly before the Node registered.
fn end_of_first_boot(records: Records<'_>, stated: Stated) -> Option<Moment> {
    let (table, registered) = (records.first(&[F::BootTable])?, stated.node_registered?.time());
    let rows = boot_rows(table.detail());
    let first = rows.iter().zip(rows.iter().skip(1)).rfind(|(_, next)| next.period.from <= registered)?.0;
    (registered.since(first.period.until) <= JOINING).then(|| table.stated().at(first.period.until))
}

/// From the CSRs of one kind with which the machine joined, not those that renew a certificate.
fn csr_moments(records: Records<'_>, stated: Stated, kind: CsrKind) -> CsrMoments {
    let csrs: Vec<&CsrStatus> =
        records.csrs().iter().filter(|csr| csr.kind == kind && !csr.is_client_renewal).collect();
    let Some(first) = csrs.first() else { return CsrMoments::default() };
    let joined = match (stated.node_registered, stated.created) {
        (Some(registered), _) if !registered.is_inferred() || stated.instance_requested.is_some() => {
            Some(registered.time())
        }
        (_, Some(created)) if stated.has_joined && !created.is_inferred() => Some(created.time() + JOINING),
        _ => None,
    };
    let slack = if kind == CsrKind::Client { SAME_EVENT } else { JOINING };
    if joined.is_some_and(|joined| first.created.time() > joined + slack) {
        return CsrMoments::default();
    }
    CsrMoments {
        created: Some(first.created),
        approved: csrs.iter().filter_map(|csr| csr.approved).min_by_key(Moment::time),
    }
}

fn node_ready(records: Records<'_>, stated: Stated, oldest_event: Option<Timestamp>) -> Option<Moment> {
    if let Some(done) = records.first(&[F::InstallDone]).filter(|_| records.node().is_none()) {
        return Some(done.stated());
    }
    let registered = stated.node_registered.map(|moment| moment.time());
    let is_late =
        |report: MachineFact<'_>| registered.is_none_or(|registered| report.time().since(registered) > USUALLY_READY);
    let reports = || records.facts(&[F::NodeReady, F::ReadyCondition]).filter(|report| !is_only_a_state(report));
    let in_cluster = reports().find(|report| report.source() != Source::Node);
    let on_host = reports().find(|report| report.source() == Source::Node);
    let report = match (in_cluster, on_host) {
        (Some(in_cluster), Some(on_host)) if is_late(in_cluster) && !is_late(on_host) => on_host,
        _ => in_cluster.or(on_host)?,
    };
    // If Events reach back to the registration, an earlier NodeReady would be among them.
    let events_cover = oldest_event.is_some() && oldest_event <= registered;
    let has_event =
        reports().any(|other| other.source() == Source::Event && other.time().since(report.time()) < SAME_EVENT);
    if was_ready_before(records, report.time()) {
        return None;
    }
    if !is_late(report) || (events_cover && has_event) {
        return Some(report.stated());
    }
    // Only the latest transition is on a Node, and on an old one that is a recovery.
    let is_too_late = registered.is_some_and(|registered| report.time().since(registered) > JOINING);
    if is_too_late { None } else { Some(report.deduced()) }
}

/// A table says that a Node is Ready, and not since when.
fn is_only_a_state(report: &MachineFact<'_>) -> bool {
    report.kind == F::ReadyCondition && !report.entry.is_dated()
}

/// Only a Node that has been Ready is updated, or reported as turning NotReady.
fn was_ready_before(records: Records<'_>, time: Timestamp) -> bool {
    let shows_it = |fact: MachineFact<'_>| {
        fact.kind != F::NodeUnready || fact.source() == Source::Event || Phrase::HeartbeatLost.is_in(fact.detail())
    };
    records.facts(&[F::NodeUnready, F::Cordoned, F::Rebooting]).take_while(|fact| fact.time() < time).any(shows_it)
}

/// The requests that no machine has taken yet, by queue.
pub(super) struct OpenRequests([BTreeSet<Entry>; Queue::ALL.len()]);

impl OpenRequests {
    /// `whose` has an item for each fact.
    pub(super) fn of(facts: &[Fact], whose: &[Whose]) -> Self {
        let mut open = Self(Default::default());
        for (fact, whose) in facts.iter().zip(whose) {
            if fact.kind() == F::IgnitionRequest && matches!(whose, Whose::OneOf(_) | Whose::AnyOf(_)) {
                open.0[queue_of_request(fact) as usize].insert(fact.entry);
            }
        }
        open
    }

    /// Gives each machine the earliest request that no other has taken.
    /// Machines that joined choose first, since they certainly made one.
    pub(super) fn share_out(mut self, records: &[Records<'_>], joinings: &[Joining]) -> Vec<Option<Moment>> {
        let mut order: Vec<usize> =
            (0..joinings.len()).filter(|&at| joinings[at].ignition_requested.is_none()).collect();
        order.sort_by_key(|&at| {
            (!joinings[at].stated.has_joined, joinings[at].instance_created.map(|moment| moment.time()))
        });
        let mut guesses = vec![None; joinings.len()];
        for at in order {
            guesses[at] = self.take(records[at]).map(|request| Moment::new(request, Basis::Guessed));
        }
        guesses
    }

    /// Every open request of its queue between the first and the last that fit a machine fits it too.
    fn take(&mut self, records: Records<'_>) -> Option<Entry> {
        let possible = records.possible_facts(&[F::IgnitionRequest]);
        let (first, last) = (possible.clone().next()?.entry, possible.clone().next_back()?.entry);
        let queue = if records.identity.is_control_plane() { Queue::ControlPlane } else { Queue::Workers };
        let open = &mut self.0[queue as usize];
        let request = *open.range(first..=last).next()?;
        open.take(&request)
    }
}
