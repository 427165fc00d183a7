//! The cluster's operators, and the install or upgrade that waited for them.

use super::account::{Account, Teller};
use crate::episodes::OperatorTrouble;
use crate::model::Owner;
use crate::text::{count, for_count, list_some, shell_quote};
use crate::time::{Span, Timestamp};

const OPERATORS_SHOWN: usize = 6;

#[derive(PartialEq)]
pub(crate) enum Release {
    /// `words` are those of the first.
    OperatorsUnwell {
        operators: Vec<UnwellOperator>,
        words: Option<String>,
    },
    Finished {
        upgrade_to: Option<String>,
        /// How long it went on after its last Node was Ready.
        after_nodes: Option<Span>,
        last: UnwellOperator,
        until: Timestamp,
        /// The operators that were degraded or unavailable in that time, and for how long.
        unwell: Vec<(String, Span)>,
    },
    Installing {
        report: Option<String>,
    },
}

#[derive(PartialEq)]
pub(crate) struct UnwellOperator {
    pub(crate) name: String,
    pub(crate) trouble: OperatorTrouble,
}

impl Release {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        let quoted = |words: &Option<String>| words.as_ref().map(|words| format!(": \"{words}\"")).unwrap_or_default();
        match self {
            Self::OperatorsUnwell { operators, words } => {
                let each: Vec<String> =
                    operators.iter().map(|operator| format!("{} is {}", operator.name, operator.trouble)).collect();
                let first = operators.first().map_or("NAME", |operator| &operator.name);
                let summary = match (&each[..], words) {
                    ([only], _) => format!("The ClusterOperator {only}{}.", quoted(words)),
                    (_, None) => format!("Of the ClusterOperators, {}.", list_some(&each, OPERATORS_SHOWN)),
                    _ => format!(
                        "Of the ClusterOperators, {}. The first says{}.",
                        list_some(&each, OPERATORS_SHOWN),
                        quoted(words)
                    ),
                };
                Account::new(Owner::Operators, summary)
                    .step(format!("oc describe clusteroperator {}", shell_quote(first)))
            }
            Self::Finished { upgrade_to, after_nodes, last, until, unwell } => {
                let what = upgrade_to.as_ref().map_or("install".to_owned(), |version| format!("upgrade to {version}"));
                let after = after_nodes
                    .map(|span| format!(", and ended {span} after its last Node was Ready"))
                    .unwrap_or_default();
                let each: Vec<String> = unwell.iter().map(|(name, span)| format!("{name} for {span}")).collect();
                let also = format!(
                    "In that time {} {} degraded or unavailable: {}.",
                    count(each.len(), "operator"),
                    for_count(each.len(), "was", "were"),
                    list_some(&each, OPERATORS_SHOWN)
                );
                Account::new(Owner::Operators, format!("The {what} took {duration}{after}."))
                    .and(format!("It waited last for {}, which was {} until {}.", last.name, last.trouble, until.clock()))
                    .and_if(!each.is_empty(), also)
                    .step(format!(
                        "Read that operator's Events in these files: machline timeline PATH... --scope all --source event --grep {}",
                        shell_quote(&format!("clusteroperator/{} ", last.name))
                    ))
            }
            Self::Installing { report } => Account::new(
                Owner::Operators,
                format!("The install has not completed in {duration}{}.", quoted(report)),
            )
            .step("oc get clusteroperators"),
        }
    }
}
