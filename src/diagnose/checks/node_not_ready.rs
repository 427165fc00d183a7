//! `node-not-ready`: why a Node is not Ready and whether its host is up, and the spells in which one was not.

use super::csr_not_approved::PendingCsrs;
use super::unexpected_reboot::{Spell, in_groups, update_windows};
use super::{Context, host_failed, quoted};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::episodes::NOT_READY;
use crate::identity::is_localhost;
use crate::lifecycle::{History, HostFailure, MachineFact, STALLS_AFTER, Subject};
use crate::model::{FactKind as F, Moment};
use crate::parse::objects::{CsrKind, Node};
use crate::rules::{Phrase, innermost};
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State};

/// A kubelet that restarts is NotReady for less than this.
const SHORTEST_SPELL: Span = Span::seconds(30);

/// Kubelets report every 10 s, and the controller looks every 5 s.
const TOGETHER: Span = Span::seconds(15);

/// Why a Node is not Ready.
#[derive(Default)]
struct Reason {
    sentence: Option<String>,
    cause: Option<Cause>,
    advice: Option<Advice>,
    evidence: Option<Moment>,
    is_guess: bool,
    /// The host's log could add nothing to it.
    is_complete: bool,
}

impl Reason {
    fn new(sentence: &str, cause: impl Into<Option<Cause>>, advice: impl Into<Option<Advice>>) -> Self {
        Self { sentence: Some(sentence.to_owned()), cause: cause.into(), advice: advice.into(), ..Self::default() }
    }

    fn shown_by(self, evidence: impl Into<Moment>) -> Self {
        Self { evidence: Some(evidence.into()), ..self }
    }
}

/// When each Node that is still silent fell so, in order.
pub(super) fn silences(history: &History) -> Vec<Timestamp> {
    let silent = history.subjects().filter(|subject| subject.node().is_some_and(|node| node.is_silent));
    let conditions = silent.filter_map(|subject| subject.last(&[F::NotReadyCondition]));
    let mut times: Vec<Timestamp> = conditions.filter(|it| it.entry.is_dated()).map(MachineFact::time).collect();
    times.sort_unstable();
    times
}

pub(super) fn at_gather(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let mut verdict = match (subject.state(), subject.node()) {
        (State::Ready, Some(node)) => takes_no_pods(subject, node)?,
        (State::NotReady, Some(node)) => not_ready(context, subject, node)?,
        (State::NotReady, None) if !subject.lacks_node() => by_machine(subject)?,
        (State::NotReady, None) if subject.moment(M::NodeDeleted).is_some() => {
            let summary = "The Machine's Node was deleted, and the kubelet has not registered again.";
            let verdict = Verdict::new(K::NodeNotReady, Severity::Error, summary).advise(Advice("node-missing"));
            verdict.cite(subject.moment(M::NodeDeleted))
        }
        (State::NotReady, None) => {
            let summary = "The Machine was linked to a Node, and that Node is not in the bundle: \
                           it was deleted, and the kubelet has not registered again.";
            let verdict = Verdict::new(K::NodeNotReady, Severity::Error, summary).advise(Advice("node-missing"));
            verdict.doubt_unless(false).cite(subject.last_trace())
        }
        _ => return None,
    };
    verdict.summary.as_cause = Some("a Node is not Ready".to_owned());
    Some(verdict.about(subject).ongoing_if(true))
}

/// The files do not hold its Node, and its Machine repeats that Node's conditions.
fn by_machine(subject: Subject<'_>) -> Option<Verdict> {
    let condition = subject.last(&[F::NodeUnhealthy])?;
    let words = quoted(Some(innermost(condition.detail(), "")).filter(|words| !words.is_empty()));
    let verdict = Verdict::new(
        K::NodeNotReady,
        Severity::Error,
        format!("By its Machine, the Node has not been healthy for {DURATION}{words}."),
    );
    let period = Period { from: condition.time(), until: subject.history.now };
    Some(
        verdict
            .advise(Advice("node-unseen"))
            .stage(M::NodeReady)
            .during(period)
            .quoting_source_if(true)
            .cite([condition]),
    )
}

fn takes_no_pods(subject: Subject<'_>, node: &Node) -> Option<Verdict> {
    // The finding that it is not linked says so too.
    let is_uninitialized = node.uninitialized && !(subject.is_unlinked() && node.provider_id.is_absent());
    if let Some(wait) =
        subject.wait_since(M::NodeRegistered).filter(|wait| is_uninitialized && wait.length() > STALLS_AFTER)
    {
        let summary = format!(
            "The Node reports Ready, but in {DURATION} the cloud controller manager has not initialised it, so it takes no pods."
        );
        let verdict = Verdict::new(K::NodeNotReady, Severity::Error, summary).advise(Advice("node-uninitialised"));
        return Some(verdict.stage(M::NodeReady).during(wait).cite(subject.moment(M::NodeRegistered)));
    }
    let pressure = subject.last(&[F::PressureCondition])?;
    let summary = format!(
        "The Node is Ready, but has had {} for {DURATION}, so it evicts pods and takes no new ones.",
        pressure.detail()
    );
    let verdict = Verdict::new(K::NodeNotReady, Severity::Warning, summary)
        .advise(Advice("node-pressure"))
        .cause(Cause::Pressure);
    Some(verdict.during(Period { from: pressure.time(), until: subject.history.now }).cite([pressure]))
}

fn not_ready(context: &Context<'_>, subject: Subject<'_>, node: &Node) -> Option<Verdict> {
    let condition = subject.last(&[F::NotReadyCondition]);
    let since = condition.map(MachineFact::time).or(subject.at(M::NodeRegistered))?;
    let (spell, words) =
        (Period { from: since, until: subject.history.now }, condition.map_or("", MachineFact::detail));
    let is_silent = node.is_silent || Phrase::KubeletSilent.is_in(words);
    let on_host = subject.host_failure().filter(|(log, failure)| {
        // The Node worked for a long time with such an error.
        let is_harmless = failure.is_routine && failure.since + STALLS_AFTER < since;
        log.last_line.time() + STALLS_AFTER >= since && (failure.is_vital || (is_silent && !is_harmless))
    });
    let failure = on_host.map(|(_, failure)| failure);
    // A table does not say since when, or why.
    let is_timed = condition.is_none_or(|condition| condition.entry.is_dated());
    let mut reason = match is_silent {
        true => of_silence(subject, since, failure),
        false if !is_timed && failure.is_none() => asks_for_certificate(subject, Timestamp::MIN)
            .or_else(|| perhaps_expired(subject, Timestamp::MIN))
            .unwrap_or_default(),
        false => of_condition(subject, node, words, failure),
    };
    let silences = &context.silences;
    let together = silences.partition_point(|&time| time <= since + TOGETHER)
        - silences.partition_point(|&time| time < since - TOGETHER);
    if is_silent && is_timed && together > 1 && matches!(reason.cause, None | Some(Cause::Network)) {
        let sentence = format!("{together} Nodes fell silent together, which points at something that they share.");
        reason = Reason { is_complete: true, ..Reason::new(&sentence, reason.cause, Advice("nodes-cut-off")) };
    }
    let is_updating = subject.config().is_some_and(|config| config.is_updating())
        && spell.length() <= subject.reboot_allowance()
        && !failure.is_some_and(HostFailure::is_final);
    if is_updating {
        (reason.sentence, reason.cause) = (Some("It is being updated, which includes a reboot.".to_owned()), None);
    }
    let words = quoted((!words.is_empty()).then(|| innermost(words, "")));
    let summary = if is_timed {
        format!("The Node has not been Ready for {DURATION}{words}.")
    } else {
        format!("The Node is not Ready{words}.")
    };
    let verdict = Verdict::new(K::NodeNotReady, if is_updating { Severity::Info } else { Severity::Error }, summary)
        .and(reason.sentence)
        .advise(reason.advice)
        .stage(M::NodeReady)
        .cause(reason.cause)
        .during(spell)
        .doubt_unless(!reason.is_guess)
        .cite(subject.moment(M::NodeRegistered))
        .cite(condition)
        .cite(reason.evidence);
    Some(match on_host {
        Some((log, failure)) if reason.advice.is_none() => {
            host_failed::advise_mending(host_failed::add_to(verdict, log, failure), failure)
        }
        Some((log, failure)) => host_failed::add_to(verdict, log, failure).advise(Advice("read-host-log")),
        None => verdict.advise((!reason.is_complete).then_some(Advice("read-host-log"))),
    })
}

/// The kubelet is in touch, and says what is wrong.
fn of_condition(subject: Subject<'_>, node: &Node, words: &str, failure: Option<&HostFailure>) -> Reason {
    if Phrase::NoNetworkPlugin.is_in(words) {
        Reason::new("Its network plugin has not started.", Cause::Network, Advice("no-network-plugin"))
    } else if node.uninitialized {
        Reason {
            is_complete: true,
            ..Reason::new("The cloud controller manager has not initialised it.", None, Advice("node-uninitialised"))
        }
    } else if let Some(pressure) = subject.last(&[F::PressureCondition]) {
        Reason::new(&format!("It also has {}.", pressure.detail()), Cause::Pressure, Advice("node-pressure"))
            .shown_by(pressure)
    } else {
        let cause = Phrase::RuntimeTrouble.is_in(words).then_some(Cause::Kubelet);
        Reason { cause: cause.or(failure.and_then(cause_in_log)), ..Reason::default() }
    }
}

/// The kubelet says nothing. Its host is called down only if nothing else has come from it either.
fn of_silence(subject: Subject<'_>, since: Timestamp, failure: Option<&HostFailure>) -> Reason {
    let log = subject.host_log().filter(|log| log.last_line.time() > since);
    let nameless =
        log.filter(|log| log.is_nameless()).and_then(|log| Some((log.name.as_deref()?, log.moment(log.last_line))));
    if let Some((name, sign)) = under_another_name(subject, since).or(nameless) {
        let sentence = format!("The host is up, but has lost its name and now calls itself {name}.");
        return Reason::new(&sentence, Cause::NameMismatch, Advice("host-renamed")).shown_by(sign);
    }
    let cause = failure.and_then(cause_in_log);
    // A kubelet asks for its next certificate long before the last one expires.
    if let Some(reason) =
        asks_for_certificate(subject, if cause == Some(Cause::Certificates) { Timestamp::MIN } else { since })
    {
        return reason;
    }
    let later_csr = subject.csrs().iter().map(|csr| csr.created).rfind(|created| created.time() > since);
    if let Some(sign) = log.map(|log| log.moment(log.last_line)).or(later_csr) {
        return Reason::new("The host is up: it has been heard from since.", cause, None).shown_by(sign);
    }
    if let Some(off) = subject.switched_off() {
        return Reason {
            is_complete: true,
            ..Reason::new("Its instance is powered off.", Cause::PoweredOff, Advice("node-powered-off")).shown_by(off)
        };
    }
    perhaps_nameless(subject, since).or_else(|| perhaps_expired(subject, since)).unwrap_or_else(|| match failure {
        Some(_) => Reason { cause, ..Reason::default() },
        None => Reason::new(
            "Nothing in these files has come from it since, so the host is down or cut off.",
            None,
            Advice("host-silent"),
        ),
    })
}

fn expired(sentence: &str, csr: impl Into<Moment>) -> Reason {
    Reason {
        is_complete: true,
        ..Reason::new(sentence, Cause::Certificates, Advice("certificate-expired")).shown_by(csr)
    }
}

fn asks_for_certificate(subject: Subject<'_>, since: Timestamp) -> Option<Reason> {
    let csr = PendingCsrs::of(subject, CsrKind::Client)
        .map(|pending| pending.newest.created)
        .filter(|csr| csr.time() > since)?;
    Some(expired("The host is up, and its client CSR is pending: the kubelet's certificate has probably expired.", csr))
}

/// Some host asks for a certificate, and nothing says which.
fn perhaps_expired(subject: Subject<'_>, since: Timestamp) -> Option<Reason> {
    let csr = *subject.history.nameless_csrs().last().filter(|csr| csr.time() > since)?;
    Some(Reason {
        is_guess: true,
        ..expired("Client CSRs are pending, so its kubelet's certificate has probably expired.", csr)
    })
}

fn cause_in_log(failure: &HostFailure) -> Option<Cause> {
    match failure.stated_cause {
        _ if !failure.is_vital => None,
        Some(Cause::ImagePull) | None if failure.stops_kubelet() => Some(Cause::Kubelet),
        // It once had a certificate that the API server accepted.
        None if Phrase::KubeletAnonymous.is_in(&failure.words) => Some(Cause::Certificates),
        Some(Cause::ImagePull) => None,
        cause => cause,
    }
}

/// A later CSR or Node has one of its addresses, and another name.
fn under_another_name(subject: Subject<'_>, since: Timestamp) -> Option<(&str, Moment)> {
    let own = subject.node()?.addresses.items();
    let is_its_address = |address: &String| address.parse::<std::net::IpAddr>().is_ok() && own.contains(address);
    subject.history.subjects().filter(|other| other.id != subject.id && !other.identity.is_machine).find_map(|other| {
        let csr =
            other.csrs().iter().find(|csr| csr.created.time() > since && csr.alt_names.iter().any(is_its_address));
        let has_its_address = other.node().is_some_and(|node| node.addresses.items().iter().any(is_its_address));
        let registered =
            other.moment(M::NodeRegistered).filter(|moment| has_its_address && moment.time() > since - STALLS_AFTER);
        Some((other.name(), csr.map(|csr| csr.created).or(registered)?))
    })
}

/// A client CSR has no address. One for `localhost` is from some host that has lost its name.
fn perhaps_nameless(subject: Subject<'_>, since: Timestamp) -> Option<Reason> {
    let mut later = subject.history.subjects().flat_map(|other| other.csrs()).filter(|csr| csr.created.time() > since);
    let (csr, name) =
        later.find_map(|csr| Some((csr, csr.node.as_ref().filter(|name| is_localhost(name.as_bytes()))?)))?;
    let sentence = format!(
        "Some host has asked for a certificate as {name} since, so this one is probably up and has lost its name."
    );
    Some(Reason {
        is_guess: true,
        ..Reason::new(&sentence, Cause::NameMismatch, Advice("host-renamed")).shown_by(csr.created)
    })
}

/// Those that no update explains, and that no Node object speaks for.
pub(super) fn spells(context: &Context<'_>) -> Vec<Verdict> {
    let mut spells = Vec::new();
    for subject in context.history.subjects() {
        let updates = update_windows(context, subject);
        for episode in context.episodes.of_machine_kind(subject.id, NOT_READY) {
            let period = episode.period(context.history.now);
            if (episode.until.is_some() || subject.node().is_none()) && updates.meeting(period).next().is_none() {
                spells.push(Spell { subject, episode, period });
            }
        }
    }
    let (ended, open): (Vec<_>, Vec<_>) = spells.into_iter().partition(|spell| spell.episode.until.is_some());
    flapping(in_groups(ended, of_spells), context.history).into_iter().chain(in_groups(open, of_spells)).collect()
}

/// Joins the spells that one Node had alone into one verdict.
fn flapping(mut verdicts: Vec<Verdict>, history: &History) -> Vec<Verdict> {
    verdicts.sort_by(|one, other| (&one.machines, one.cause).cmp(&(&other.machines, other.cause)));
    let mut joined = Vec::new();
    while let Some(last) = verdicts.pop() {
        let is_alike =
            |other: &&Verdict| last.machines.len() == 1 && other.machines == last.machines && other.cause == last.cause;
        let mut all = verdicts.split_off(verdicts.len() - verdicts.iter().rev().take_while(is_alike).count());
        let (subject, cause) = (history.subject(last.machines[0]), last.cause);
        all.push(last);
        let Some(period) = all.iter().filter_map(Verdict::period).reduce(Period::joined).filter(|_| all.len() > 1)
        else {
            joined.extend(all);
            continue;
        };
        let (from, until) = (period.from.date_and_clock(), period.until.date_and_clock());
        let summary =
            format!("The Node was not Ready {} times between {from} and {until}, for up to {DURATION}.", all.len());
        let verdict = Verdict::new(K::NodeNotReady, Severity::Warning, summary + why_in_spell(cause))
            .advise(Advice("read-host-log"));
        let longest = all.iter().filter_map(|spell| spell.duration).max().unwrap_or_default();
        joined.push(
            verdict
                .about(subject)
                .cause(cause)
                .during(period)
                .costing(longest)
                .cite(all.iter().flat_map(Verdict::evidence).copied()),
        );
    }
    joined
}

fn why_in_spell(cause: Option<Cause>) -> &'static str {
    match cause {
        Some(Cause::Pressure) => " There was a shortage of memory or disk then.",
        Some(Cause::Network) => " The network plugin was not ready.",
        Some(_) => " The container runtime was down or slow.",
        None => "",
    }
}

fn of_spells(group: &[Spell<'_>], nodes: usize) -> Verdict {
    let first = &group[0];
    let (has_ended, at) = (first.episode.until.is_some(), first.period.from.date_and_clock());
    let cause = first.episode.cause.filter(|&cause| group.iter().all(|other| other.episode.cause == Some(cause)));
    let opening = match (nodes, has_ended) {
        (1, true) if first.episode.step("recovered").is_some_and(|end| end.is_inferred()) => {
            format!("The Node was not Ready from {at}, and had recovered {DURATION} later at the latest.")
        }
        (1, true) => format!("The Node was not Ready for {DURATION} from {at}, and no update explains that."),
        (_, true) => format!(
            "{nodes} Nodes were not Ready together, for up to {DURATION} from {at}, and no update explains that."
        ),
        (1, false) => format!("The Node stopped being Ready at {at}, and these files do not show it recover."),
        (_, false) => {
            format!("{nodes} Nodes stopped being Ready together at {at}, and these files do not show them recover.")
        }
    };
    let is_brief = has_ended && group.len() == 1 && first.period.length() < SHORTEST_SPELL;
    Verdict::new(
        K::NodeNotReady,
        if is_brief { Severity::Info } else { Severity::Warning },
        opening + why_in_spell(cause),
    )
    .advise((cause.is_none() && nodes > 1).then_some(Advice("nodes-cut-off")))
    .advise(Advice("read-host-log"))
    .cause(cause)
    .ongoing_if(!has_ended)
    .doubt_unless(has_ended)
}
