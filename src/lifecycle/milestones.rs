//! Choosing the entry that marks each milestone. Within one milestone, the first source present wins.

use rustc_hash::FxHashSet;

use super::{History, Moment, Subject};
use crate::model::{Entry, Fact, FactKind as F};
use crate::parse::objects::CsrKind;
use crate::time::{Span, Timestamp};
use crate::vocab::Milestone as M;
use crate::vocab::{Source, Via};

/// What happens later than this after creation or registration is not part of joining.
const JOINING: Span = Span::hours(1);
/// A Ready condition later than this after registration may be a later transition.
const USUALLY_READY: Span = Span::minutes(10);

type Finder<'a> = &'a dyn Fn(Subject<'_>) -> Option<Moment>;

fn stated(fact: &Fact) -> Moment {
    Moment { entry: fact.entry, inferred: false }
}

fn inferred(fact: &Fact) -> Moment {
    Moment { entry: fact.entry, inferred: true }
}

/// The first of `facts` from the first of `sources` that has any.
fn by_source<'a>(facts: impl Iterator<Item = &'a Fact> + Clone, sources: &[Source]) -> Option<&'a Fact> {
    sources.iter().find_map(|&source| facts.clone().find(|fact| fact.entry.source() == source))
}

pub(super) fn find(history: &mut History) {
    let first_traces = first_traces(history);
    let oldest_event = history.rows().iter().find(|entry| entry.source() == Source::Event).map(|e| e.time());
    for id in history.roster.ids() {
        // In this order, because later ones look at earlier ones.
        let finders: [(M, Finder<'_>); M::ALL.len()] = [
            (M::Created, &|s| {
                s.first(&[F::MachineCreated])
                    .map(stated)
                    .or(first_traces[id.index()].map(|entry| Moment { entry, inferred: true }))
            }),
            (M::InstanceRequested, &|s| s.first(&[F::CreateAttempt]).map(stated)),
            (M::NodeRegistered, &|s| {
                s.first(&[F::NodeCreated]).map(stated).or_else(|| s.first(&[F::NodeSeen, F::NodeLinked]).map(inferred))
            }),
            (M::InstanceCreated, &instance_created),
            (M::IgnitionRequested, &ignition_requested),
            (M::FirstbootFinished, &|s| s.first(&[F::HostReboot]).map(stated)),
            (M::ClientCsrCreated, &|s| joining_csrs(s, CsrKind::Client).map(|csr| csr.created).next()),
            (M::ClientCsrApproved, &|s| {
                joining_csrs(s, CsrKind::Client).filter_map(|csr| csr.approved).min_by_key(Moment::time)
            }),
            (M::ServingCsrCreated, &|s| joining_csrs(s, CsrKind::Serving).map(|csr| csr.created).next()),
            (M::ServingCsrApproved, &|s| {
                joining_csrs(s, CsrKind::Serving).filter_map(|csr| csr.approved).min_by_key(Moment::time)
            }),
            (M::NodeReady, &|s| node_ready(s, oldest_event)),
            (M::Failed, &failed),
            (M::DeleteRequested, &|s| {
                s.first(&[F::DeletionStamped]).map(stated).or_else(|| removal(s, &[F::DeleteAttempt]))
            }),
            (M::DrainFinished, &|s| removal(s, &[F::Drained])),
            (M::NodeDeleted, &|s| {
                removal(s, &[F::NodeDeleted]).filter(|_| s.node().is_none() || s.at(M::DeleteRequested).is_some())
            }),
            (M::MachineDeleted, &|s| {
                removal(s, &[F::MachineDeleted])
                    .filter(|moment| s.machine().is_none() || moment.entry.source() != Source::Event)
            }),
            (M::InstanceTerminated, &instance_terminated),
        ];
        for (milestone, finder) in finders {
            history.stories[id.index()].milestones[milestone as usize] = finder(history.subject(id));
        }
    }
    ignition_by_timing(history);
}

/// Where the cluster first names each Machine.
fn first_traces(history: &History) -> Vec<Option<Entry>> {
    let mut traces = vec![None; history.stories.len()];
    for entry in history
        .rows()
        .iter()
        .filter(|entry| matches!(entry.source(), Source::Controller | Source::Event | Source::Audit))
    {
        for link in history.timeline.links(&entry).iter().filter(|link| link.via == Via::Name) {
            traces[link.machine.index()].get_or_insert(entry);
        }
    }
    traces
}

fn instance_created(s: Subject<'_>) -> Option<Moment> {
    let sightings = s.facts(&[F::InstanceExists, F::InstancePending]);
    let is_young = |fact: &Fact| {
        s.moment(M::Created).is_some_and(|created| !created.inferred && fact.time().since(created.time()) <= JOINING)
    };
    // The controller sees an old instance again on every pass. That is not news.
    let is_news = |fact: &&Fact| {
        let was_missing =
            s.first(&[F::CreateAttempt, F::InstanceAbsent]).is_some_and(|before| before.entry < fact.entry);
        was_missing || fact.kind() == F::InstancePending || (is_young(fact) && s.was_adopted())
    };
    // On Azure an update looks like a launch.
    let launch = s
        .first(&[F::CloudLaunched])
        .filter(|fact| s.at(M::NodeRegistered).is_none_or(|registered| fact.time() <= registered));
    (by_source(sightings.clone(), &[Source::Controller]).filter(is_news).or(launch).map(stated))
        .or_else(|| s.first(&[F::ProviderCreated]).map(inferred))
        .or_else(|| {
            by_source(sightings.clone(), &[Source::Event])
                .filter(|fact| s.machine().is_none() || is_young(fact))
                .map(inferred)
        })
        .or_else(|| sightings.clone().next().filter(|fact| !s.has_joined() && is_young(fact)).map(inferred))
}

fn ignition_requested(s: Subject<'_>) -> Option<Moment> {
    let before_joining =
        |fact: &&Fact| s.moment(M::NodeRegistered).is_none_or(|registered| fact.time() <= registered.time());
    s.first(&[F::IgnitionRequest]).filter(before_joining).or_else(|| s.first(&[F::HostIgnitionAttempt])).map(stated)
}

/// Behind a load balancer, gives each machine the earliest request that no other has taken.
/// Machines that joined choose first, since they certainly made one.
fn ignition_by_timing(history: &mut History) {
    let mut order: Vec<_> = history
        .subjects()
        .filter(|s| s.at(M::IgnitionRequested).is_none())
        .map(|s| (!s.has_joined(), s.at(M::InstanceCreated), s.id))
        .collect();
    order.sort_unstable();
    let mut taken = FxHashSet::default();
    for (_, _, id) in order {
        let request = history
            .subject(id)
            .possible_facts(&[F::IgnitionRequest])
            .find(|fact| taken.insert(fact.entry.key()))
            .map(inferred);
        history.stories[id.index()].milestones[M::IgnitionRequested as usize] = request;
    }
}

/// The CSRs of one kind with which the machine joined, not those that renew a certificate.
fn joining_csrs(s: Subject<'_>, kind: CsrKind) -> impl Iterator<Item = &super::CsrStory> {
    let csrs = s.story.csrs.iter().filter(move |csr| csr.kind == kind && !csr.is_client_renewal);
    let joined = match (s.moment(M::NodeRegistered), s.moment(M::Created)) {
        (Some(registered), _) if !registered.inferred || s.at(M::InstanceRequested).is_some() => {
            Some(registered.time())
        }
        (_, Some(created)) if s.has_joined() && !created.inferred => Some(created.time() + JOINING),
        _ => None,
    };
    let slack = if kind == CsrKind::Client { Span::minutes(1) } else { JOINING };
    let in_time =
        csrs.clone().next().is_some_and(|first| joined.is_none_or(|joined| first.created.time() <= joined + slack));
    csrs.filter(move |_| in_time)
}

fn node_ready(s: Subject<'_>, oldest_event: Option<Timestamp>) -> Option<Moment> {
    let registered = s.at(M::NodeRegistered);
    let reports = s.facts(&[F::NodeReady, F::ReadyCondition]);
    let is_late = |fact: &Fact| registered.is_none_or(|registered| fact.time().since(registered) > USUALLY_READY);
    let in_cluster = reports.clone().find(|fact| fact.entry.source() != Source::Node);
    let on_host = reports.clone().find(|fact| fact.entry.source() == Source::Node);
    let fact = in_cluster.filter(|fact| !is_late(fact) || on_host.is_none_or(is_late)).or(on_host)?;
    // If Events reach back to the registration, an earlier NodeReady would be among them.
    let events_cover = oldest_event.is_some() && oldest_event <= registered;
    let confirmed = events_cover
        && reports
            .clone()
            .any(|event| event.entry.source() == Source::Event && event.time().since(fact.time()) < Span::minutes(1));
    Some(Moment { entry: fact.entry, inferred: is_late(fact) && !confirmed })
}

fn failed(s: Subject<'_>) -> Option<Moment> {
    let logged = s.facts(&[F::Phase]).find(|fact| fact.detail().trim_start_matches('"').starts_with("Failed"));
    match (logged, s.first(&[F::MachineFailed])) {
        (Some(logged), Some(object)) if logged.time().since(object.time()) > Span::seconds(5) => Some(inferred(object)),
        (logged, object) => logged.map(stated).or(object.map(inferred)),
    }
}

/// A step of deletion. One from before the Machine was made is an earlier namesake's.
fn removal<'a>(s: Subject<'a>, kinds: &'a [F]) -> Option<Moment> {
    let since = s.first(&[F::MachineCreated]).map(Fact::time);
    let facts = s.facts(kinds).filter(move |fact| Some(fact.time()) >= since);
    by_source(facts, &[Source::Controller, Source::Event, Source::Object]).map(stated)
}

fn instance_terminated(s: Subject<'_>) -> Option<Moment> {
    // With two instances, the end of the stray one is not the machine's.
    let own = s.machine().and_then(|machine| machine.instance_id.as_deref());
    let is_own = |fact: &&Fact| own.zip(fact.says.instance.as_deref()).is_none_or(|(own, other)| other.ends_with(own));
    let recorded = s.facts(&[F::CloudTerminated]).chain(s.facts(&[F::CloudDeleting])).find(is_own);
    let absent = s
        .at(M::DeleteRequested)
        .and_then(|since| s.facts(&[F::InstanceAbsent, F::InstanceDead]).find(|fact| fact.time() >= since));
    // The controller says "terminating" on every try, so it counts only if the instance did go.
    let went = absent.is_some() || s.at(M::MachineDeleted).is_some();
    let last_error = s.facts(&[F::DeleteError]).next_back().map(Fact::time);
    let logged = s.facts(&[F::Terminating, F::Terminated]).filter(is_own).find(|fact| {
        fact.entry.source() == Source::Installer
            || fact.kind() == F::Terminated
            || (went && Some(fact.time()) > last_error)
    });
    recorded.or(logged).map(stated).or(absent.filter(|_| s.at(M::InstanceCreated).is_some()).map(inferred))
}
