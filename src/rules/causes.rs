//! Giving an error its cause, from the words in its text.

use serde::Deserialize;

use super::phrases::Phrase;
use crate::model::{FactKind as F, Statement};
use crate::vocab::Cause;

/// A `[[cause]]` table of a rule file.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CauseWords {
    cause: Cause,
    words: Vec<String>,
}

/// In order of precedence.
#[derive(Clone, Default)]
pub(crate) struct Causes(Vec<CauseWords>);

impl Causes {
    pub(super) fn extend(&mut self, tables: Vec<CauseWords>) {
        self.0.extend(tables);
    }

    pub(super) fn of(&self, statement: &Statement) -> Option<Cause> {
        self.in_text(statement.kind, statement.detail.as_deref()?)
    }

    /// The cause that `text` would have as an error of this kind.
    pub(crate) fn in_text(&self, kind: F, text: &str) -> Option<Cause> {
        let possible = possible_causes(kind);
        let fits =
            |table: &&CauseWords| possible.contains(&table.cause) && table.words.iter().any(|word| text.contains(word));
        let cause = self.0.iter().find(fits)?.cause;
        (cause != Cause::Network || !Phrase::WebhookCall.is_in(text)).then_some(cause)
    }
}

/// A word can occur in any error, but a quota never explains a drain.
fn possible_causes(kind: F) -> &'static [Cause] {
    use Cause::{Capacity, Config, Credentials, DisruptionBudget, LaunchFailed, Network, Permissions, Quota, Volumes};
    match kind {
        F::CreateError | F::MachineFailed | F::ProviderFailed | F::CloudLaunchError => {
            &[Credentials, Permissions, Quota, Capacity, Config, LaunchFailed]
        }
        F::LookupError => &[Credentials, Permissions, Network],
        F::DeleteError | F::CloudDeleteError => &[Volumes, Permissions, Credentials],
        F::DrainError | F::UpdateDrainError | F::EvictionRefused => &[DisruptionBudget],
        F::UpdateFailed | F::UpdateStatus => &[
            DisruptionBudget,
            Cause::Drift,
            Cause::MissingConfig,
            Cause::Unreconcilable,
            Cause::ImagePull,
            Cause::OsUpdate,
        ],
        F::HostError => &[Cause::ImagePull, Cause::Certificates, Cause::NameMismatch, Cause::Pressure, Network],
        _ => &[],
    }
}
