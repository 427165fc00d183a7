//! `operator-degraded`: a verdict for each ClusterOperator that is degraded or unavailable at the gather.

use super::{Context, points_at_down_node, quoted};
use crate::diagnose::verdict::{DURATION, Details, Topic, Verdict};
use crate::episodes::OperatorTrouble;
use crate::model::{Fact, FactKind as F, ObjectId};
use crate::rules::{Phrase, innermost};
use crate::time::Period;
use crate::vocab::{FindingKind as K, Severity};

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    context.history.objects.operators().filter_map(|(id, object, _)| verdict(context, id, &object.name)).collect()
}

fn verdict(context: &Context<'_>, id: ObjectId, name: &str) -> Option<Verdict> {
    let history = context.history;
    let of_kind = |kind| history.facts_from(id).filter(move |fact| fact.kind() == kind);
    let trouble_of = |fact: &Fact| OperatorTrouble::of_condition(fact.detail());
    let worst = of_kind(F::OperatorUnwell).min_by_key(|fact| trouble_of(fact))?;
    let reasons = || of_kind(F::OperatorReason).filter(|reason| !reason.detail().is_empty());
    let reason = reasons().find(|reason| reason.entry == worst.entry).or(reasons().next());
    let quote = quoted(reason.map(|reason| innermost(reason.detail(), "")));

    let state = match worst.entry.is_dated() {
        true => format!("has been {} for {DURATION}", trouble_of(worst)),
        false => format!("is {}", trouble_of(worst)),
    };
    let severity = if history.is_being_installed() { Severity::Info } else { Severity::Warning };
    let words = Vec::from_iter(reasons().map(Fact::detail)).join(" ");
    let topic = Topic {
        name: name.to_owned(),
        rank: Phrase::BasicOperator.words().position(|basic| basic == name).unwrap_or(usize::MAX),
        operator: Some(name.to_owned()),
        namespace: None,
        follows_node: points_at_down_node(context, &words),
        words,
    };
    let verdict = Verdict::new(K::OperatorDegraded, severity, format!("The ClusterOperator {name} {state}{quote}."))
        .with("operator", name)
        .details(Details::Topic(topic))
        .during(Period { from: worst.time(), until: history.now })
        .ongoing_if(true);
    let is_awaited = |fact: &&Fact| fact.detail().contains(name);
    Some(verdict.cite(of_kind(F::OperatorUnwell)).show(history.facts_of(F::VersionFailing).filter(is_awaited)))
}
