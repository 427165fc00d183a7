//! `operator-degraded`: ClusterOperators that are degraded or unavailable at the gather.

use std::collections::BTreeMap;

use super::{Context, quoted};
use crate::diagnose::verdict::{Details, Verdict};
use crate::episodes::OperatorTrouble;
use crate::model::{Fact, FactKind as F};
use crate::rules::{Phrase, innermost};
use crate::text::list_some;
use crate::vocab::{FindingKind as K, Severity};

pub(super) const OPERATORS_SHOWN: usize = 6;

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let trouble_of = |fact: &Fact| OperatorTrouble::of_condition(fact.detail());
    let mut by_name: BTreeMap<&str, &Fact> = BTreeMap::new();
    for fact in history.facts_of(F::OperatorUnwell) {
        let Some(name) = fact.object.map(|id| &*history.objects.get(id).name) else { continue };
        if trouble_of(fact) == OperatorTrouble::Unavailable || !by_name.contains_key(name) {
            by_name.insert(name, fact);
        }
    }
    let mut unwell: Vec<(&str, &Fact)> = by_name.into_iter().collect();
    // Others depend on the basic ones, which are therefore quoted first.
    let rank = |name: &str| Phrase::BasicOperator.words().position(|basic| basic == name).unwrap_or(usize::MAX);
    unwell.sort_by_key(|&(name, fact)| (rank(name), fact.time()));
    let Some(&(first_name, first)) = unwell.first() else { return Vec::new() };

    let reason =
        history.facts_of(F::OperatorReason).find(|reason| reason.entry == first.entry && !reason.detail().is_empty());
    let words = quoted(reason.map(|reason| innermost(reason.detail(), "")));
    let each: Vec<String> = unwell.iter().map(|&(name, fact)| format!("{name} is {}", trouble_of(fact))).collect();
    let summary = match &each[..] {
        [only] => format!("The ClusterOperator {only}{words}."),
        _ if words.is_empty() => format!("Of the ClusterOperators, {}.", list_some(&each, OPERATORS_SHOWN)),
        _ => format!("Of the ClusterOperators, {}. The first says{words}.", list_some(&each, OPERATORS_SHOWN)),
    };
    let verdict = Verdict::new(
        K::OperatorDegraded,
        if history.is_being_installed() { Severity::Info } else { Severity::Warning },
        summary,
    )
    .with("operator", first_name)
    .details(Details::Operators(unwell.iter().map(|&(name, _)| name.to_owned()).collect()))
    .ongoing_if(true)
    .cite(unwell.iter().map(|&(_, fact)| fact));
    vec![verdict.show(history.facts_of(F::OperatorUnwell).chain(history.facts_of(F::VersionFailing)))]
}
