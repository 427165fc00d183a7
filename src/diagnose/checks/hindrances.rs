//! What accounts for the time that a stage took, besides an outage.

use super::context::Context;
use crate::diagnose::situations::Hindrance;
use crate::episodes::{CONTROLLER_DOWN, Dependent};
use crate::lifecycle::{Clue, Subject};
use crate::model::{Fact, FactKind as F, Moment};
use crate::parse::objects::CsrKind;
use crate::rules::Phrase;
use crate::text::{clip, one_line};
use crate::time::{Period, Span};
use crate::vocab::Milestone as M;

const NOTICEABLE: Span = Span::seconds(30);
/// A failed call is logged as the next piece of work begins.
const JUST_AFTER: Span = Span::seconds(1);
const LONGEST_QUOTE: usize = 80;

pub(super) struct Hindered {
    pub(super) hindrance: Hindrance,
    pub(super) grounds: Vec<Moment>,
}

/// `period` is that of the stage that ends at `stage`.
pub(super) fn find(context: &Context<'_>, subject: Subject<'_>, stage: M, period: Period) -> Option<Hindered> {
    let dependent = Dependent::of(stage).filter(|dependent| period.length() > dependent.usual)?;
    match stage {
        M::ServingCsrApproved => refused_before(context, subject, period),
        M::NodeReady => without_network(subject, period),
        _ => etcd_errors(subject, dependent, period),
    }
}

fn refused_before(context: &Context<'_>, subject: Subject<'_>, period: Period) -> Option<Hindered> {
    let outages = context.episodes.of_cluster_kind(CONTROLLER_DOWN).filter(|down| down.wait_of(subject.id).is_some());
    let went_down = outages.map(|down| down.start.time()).filter(|&time| period.contains(time)).min()?;
    let is_of_serving_csr = |refusal: &Clue<'_>| {
        let name = refusal.says.csr.as_deref();
        subject.csrs().iter().any(|csr| csr.kind == CsrKind::Serving && Some(&*csr.name) == name)
    };
    let refusal =
        subject.facts(&[F::CsrRefused]).filter(is_of_serving_csr).find(|refusal| period.contains(refusal.time()))?;
    let before = went_down.since(refusal.time());
    (before >= NOTICEABLE)
        .then(|| Hindered { hindrance: Hindrance::RefusedBefore(before), grounds: vec![refusal.stated()] })
}

fn without_network(subject: Subject<'_>, period: Period) -> Option<Hindered> {
    let mut complaints = subject.facts(&[F::NoNetwork]).filter(|complaint| period.contains(complaint.time()));
    let (first, last) = (complaints.next()?, complaints.next_back()?);
    let fills_it = first.time().since(period.from) <= NOTICEABLE && period.until.since(last.time()) <= NOTICEABLE;
    fills_it.then(|| Hindered { hindrance: Hindrance::NoNetworkPlugin, grounds: vec![first.stated(), last.stated()] })
}

/// Errors that were too few or too brief to be an outage can still cost a controller its turn.
fn etcd_errors(subject: Subject<'_>, dependent: Dependent, period: Period) -> Option<Hindered> {
    let (history, awaited) = (subject.history, dependent.awaited?);
    let from = history.facts.partition_point(|fact| fact.time() < period.from);
    let in_time = history.facts[from..].iter().take_while(|fact| fact.time() <= period.until + JUST_AFTER);
    let words = |fact: &Fact| {
        let message = history.texts.message(&fact.entry);
        let error = Phrase::EtcdError.tail_of(&message).filter(|error| Phrase::ApiUnavailable.begins(error))?;
        Some(clip(&one_line(error.split('"').next()?), LONGEST_QUOTE).into_owned())
    };
    let errors: Vec<&Fact> = in_time.filter(|fact| fact.kind() == F::ApiError && words(fact).is_some()).collect();
    let own = errors.iter().find(|error| error.component == Some(awaited));
    let (first, last) = (errors.first()?, errors.last()?);
    if own.is_none() && first.entry.file() == last.entry.file() {
        return None;
    }
    let telling = own.unwrap_or(last);
    Some(Hindered {
        hindrance: Hindrance::ApiErrors { quote: words(telling)?, is_own: own.is_some() },
        grounds: vec![Moment::stated(first.entry), Moment::stated(telling.entry)],
    })
}
