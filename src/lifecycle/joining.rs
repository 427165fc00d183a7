//! Choosing the entry that marks each milestone of joining. Within one milestone, the first source present wins.

use super::clues::{Clue, Clues};
use super::csrs::CsrStory;
use crate::model::{Basis, Entry, FactKind as F, Moment};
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
pub(super) struct Anchors {
    pub(super) created: Option<Moment>,
    pub(super) instance_requested: Option<Moment>,
    pub(super) node_registered: Option<Moment>,
    pub(super) has_joined: bool,
    /// Its instance was running before its Machine was made, as on a new control plane.
    pub(super) was_adopted: bool,
}

pub(super) struct Joining {
    pub(super) anchors: Anchors,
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
pub(super) struct Traces {
    /// Where the cluster first names each Machine.
    pub(super) first_named: Vec<Option<Entry>>,
    pub(super) oldest_event: Option<Timestamp>,
}

impl Traces {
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
    pub(super) fn of(clues: Clues<'_>, first_named: Option<Entry>, oldest_event: Option<Timestamp>) -> Self {
        let anchors = Anchors::of(clues, first_named);
        Self {
            anchors,
            instance_created: instance_created(clues, anchors),
            ignition_requested: ignition_requested(clues, anchors),
            firstboot_finished: clues
                .first(&[F::HostReboot])
                .map(Clue::stated)
                .or_else(|| end_of_first_boot(clues, anchors)),
            client_csr: csr_moments(clues, anchors, CsrKind::Client),
            serving_csr: csr_moments(clues, anchors, CsrKind::Serving),
            node_ready: node_ready(clues, anchors, oldest_event),
        }
    }
}

impl Anchors {
    fn of(clues: Clues<'_>, first_named: Option<Entry>) -> Self {
        let first_trace = first_named.map(|entry| Moment::new(entry, Basis::Deduced));
        let instance_requested = clues.first(&[F::CreateAttempt]).map(Clue::stated);
        let node_registered = first_registration(clues);
        Self {
            created: clues.first(&[F::MachineCreated]).map(Clue::stated).or(first_trace),
            instance_requested,
            node_registered,
            has_joined: node_registered.is_some_and(|moment| moment.time() <= clues.now)
                || clues.node().is_some()
                || clues.machine().is_some_and(|machine| machine.node.is_some()),
            was_adopted: clues.identity.is_control_plane() && instance_requested.is_none(),
        }
    }

    fn is_before_node(self, clue: &Clue<'_>) -> bool {
        self.node_registered.is_none_or(|registered| clue.time() <= registered.time())
    }

    /// Whether the clue is from the time in which the Machine was new.
    fn is_early(self, clue: &Clue<'_>) -> bool {
        self.created.is_some_and(|created| !created.is_inferred() && clue.time().since(created.time()) <= JOINING)
    }
}

/// A Node that is deleted registers again, so its object can be younger than its first traces.
fn first_registration(clues: Clues<'_>) -> Option<Moment> {
    let Some(object) = clues.first(&[F::NodeCreated]) else {
        return clues.first(&[F::NodeSeen, F::NodeLinked]).map(Clue::deduced);
    };
    // A host's clock may be in another zone.
    let trace = clues.all(&[F::NodeSeen, F::NodeLinked, F::NodeReady]).find(|trace| trace.source() != Source::Node);
    Some(trace.filter(|trace| trace.time() + SAME_EVENT < object.time()).map_or(object.stated(), Clue::deduced))
}

fn instance_created(clues: Clues<'_>, anchors: Anchors) -> Option<Moment> {
    // The controller sees an old instance again on every pass. That is not news.
    if let Some(seen) = clues.first_from(&[Source::Controller], SIGHTINGS) {
        let was_missing =
            clues.first(&[F::CreateAttempt, F::InstanceAbsent]).is_some_and(|miss| miss.entry < seen.entry);
        if was_missing || seen.kind == F::InstancePending || (anchors.was_adopted && anchors.is_early(&seen)) {
            return Some(seen.stated());
        }
    }
    // On Azure an update looks like a launch.
    if let Some(launch) = clues.first(&[F::CloudLaunched])
        && anchors.is_before_node(&launch)
    {
        return Some(launch.stated());
    }
    if let Some(condition) = clues.first(&[F::ProviderCreated]) {
        return Some(condition.deduced());
    }
    if let Some(event) = clues.first_from(&[Source::Event], SIGHTINGS)
        && (clues.machine().is_none() || anchors.is_early(&event))
    {
        return Some(event.deduced());
    }
    let seen = clues.first(SIGHTINGS)?;
    (!anchors.has_joined && anchors.is_early(&seen)).then(|| seen.deduced())
}

fn ignition_requested(clues: Clues<'_>, anchors: Anchors) -> Option<Moment> {
    let at_the_server = clues.first(&[F::IgnitionRequest]).filter(|request| anchors.is_before_node(request));
    at_the_server.or(clues.first(&[F::HostIgnitionAttempt])).map(Clue::stated)
}

/// By the daemon's table, whose oldest boot is the first if it ended shortly before the Node registered.
fn end_of_first_boot(clues: Clues<'_>, anchors: Anchors) -> Option<Moment> {
    let (table, registered) = (clues.first(&[F::BootTable])?, anchors.node_registered?.time());
    let rows = boot_rows(table.detail());
    let first = rows.iter().zip(rows.iter().skip(1)).rfind(|(_, next)| next.period.from <= registered)?.0;
    (registered.since(first.period.until) <= JOINING).then(|| table.stated().at(first.period.until))
}

/// From the CSRs of one kind with which the machine joined, not those that renew a certificate.
fn csr_moments(clues: Clues<'_>, anchors: Anchors, kind: CsrKind) -> CsrMoments {
    let csrs: Vec<&CsrStory> = clues.csrs().iter().filter(|csr| csr.kind == kind && !csr.is_client_renewal).collect();
    let Some(first) = csrs.first() else { return CsrMoments::default() };
    let joined = match (anchors.node_registered, anchors.created) {
        (Some(registered), _) if !registered.is_inferred() || anchors.instance_requested.is_some() => {
            Some(registered.time())
        }
        (_, Some(created)) if anchors.has_joined && !created.is_inferred() => Some(created.time() + JOINING),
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

fn node_ready(clues: Clues<'_>, anchors: Anchors, oldest_event: Option<Timestamp>) -> Option<Moment> {
    let registered = anchors.node_registered.map(|moment| moment.time());
    let is_late =
        |report: Clue<'_>| registered.is_none_or(|registered| report.time().since(registered) > USUALLY_READY);
    let reports = || clues.all(&[F::NodeReady, F::ReadyCondition]).filter(|report| !is_only_a_state(report));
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
    if was_ready_before(clues, report.time()) {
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
fn is_only_a_state(report: &Clue<'_>) -> bool {
    report.kind == F::ReadyCondition && !report.entry.is_dated()
}

/// Only a Node that has been Ready is updated, or reported as turning NotReady.
fn was_ready_before(clues: Clues<'_>, time: Timestamp) -> bool {
    let shows_it = |clue: Clue<'_>| {
        clue.kind != F::NodeUnready || clue.source() == Source::Event || Phrase::HeartbeatLost.is_in(clue.detail())
    };
    clues.all(&[F::NodeUnready, F::Cordoned, F::Rebooting]).take_while(|clue| clue.time() < time).any(shows_it)
}
