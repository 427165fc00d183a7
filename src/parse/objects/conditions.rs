//! Conditions of any kind of object: which are unmet, and which of those tell of a fault and not just a wait.

use super::object::Composer;
use crate::model::{FactKind as F, Flavour, KnownCondition, Statement};
use crate::parse::Composed;
use crate::parse::document::Value;
use crate::rules::has_error_word;

/// Parts of the reasons that controllers give for a fault, as against a wait.
const BAD_REASONS: &[&str] = &["Fail", "Error", "Invalid", "Unhealthy", "Missing", "Terminated", "Stopped"];
/// Parts of the types that should be true, and the ends of those that should not.
const POSITIVE: &[&str] =
    &["Ready", "Available", "Valid", "Healthy", "Succe", "Provisioned", "Created", "Running", "Connected", "Synced"];
const NEGATIVE: &[&str] = &["Degraded", "Failed", "Failure", "Error"];
/// These sum up an object's other conditions.
const SUMMARIES: &[&str] = &["Ready", "Available", "InfrastructureReady"];

/// Most false conditions only wait for something, and some true ones carry an error.
pub(super) fn tells_of_trouble(condition: &Value<'_>) -> bool {
    let reason = condition.get("reason").str();
    BAD_REASONS.iter().any(|bad| reason.contains(bad))
        || condition.get("severity").str() == "Error"
        || has_error_word(condition.get("message").str().as_bytes())
}

/// Cluster API keeps the conditions of its other version beside its own, and some providers fill in only those.
pub(super) fn all<'v, 'a>(object: &'v Value<'a>) -> Vec<&'v Value<'a>> {
    let paths = ["conditions", "v1beta2.conditions", "deprecated.v1beta1.conditions", "providerStatus.conditions"];
    let mut all: Vec<&Value<'_>> = Vec::new();
    for path in paths {
        let known = all.len();
        for condition in object.get("status").at(path).items() {
            if !all[..known].iter().any(|other| other.get("type").str() == condition.get("type").str()) {
                all.push(condition);
            }
        }
    }
    all
}

/// Judges the conditions of one object.
pub(super) struct Judge {
    flavour: Flavour,
    /// The object is one machine's, so any trouble in it is that machine's, whatever the condition is called.
    is_of_one_machine: bool,
    /// A condition that sums up no others tells of a fault, or of a wait.
    has_fault: bool,
    has_wait: bool,
}

struct Unmet {
    is_fault: bool,
    known: Option<KnownCondition>,
}

impl Judge {
    pub(super) fn new(object: &Value<'_>, flavour: Flavour, is_of_one_machine: bool) -> Self {
        let mut this = Self { flavour, is_of_one_machine, has_fault: false, has_wait: false };
        for condition in all(object).into_iter().filter(|condition| !is_summary(condition)) {
            match this.unmet(condition) {
                Some(Unmet { is_fault: true, .. }) => this.has_fault = true,
                Some(_) => this.has_wait = true,
                None => {}
            }
        }
        this
    }

    fn unmet(&self, condition: &Value<'_>) -> Option<Unmet> {
        let (of_type, holds) = (condition.get("type").str(), condition.get("status").is_true());
        let is_trouble = tells_of_trouble(condition);
        let known = self.flavour.condition(of_type);
        let is_fault = match known.map(KnownCondition::row) {
            Some(row) if row.means.is_none() || holds != row.is_negative => return None,
            Some(row) => is_trouble || (!row.is_awaited && condition.get("status").str() != "Unknown"),
            None if NEGATIVE.iter().any(|end| of_type.ends_with(end)) => holds.then_some(true)?,
            None if holds => return None,
            None if POSITIVE.iter().any(|part| of_type.contains(part)) => is_trouble,
            None => (is_trouble && self.is_of_one_machine).then_some(true)?,
        };
        Some(Unmet { is_fault, known })
    }

    /// What a condition says, if it is unmet and no other says it better.
    pub(super) fn statement(&self, condition: &Value<'_>) -> Option<Statement> {
        let Unmet { is_fault, known } = self.unmet(condition)?;
        if is_summary(condition) && (self.has_fault || (self.has_wait && !is_fault)) {
            return None;
        }
        let (of_type, reason) = (condition.get("type").str(), condition.get("reason").str());
        let words = match condition.get("message").text() {
            Some(message) => message.to_owned(),
            None => format!("{of_type} is {}: {reason}", condition.get("status").str()),
        };
        let statement = Statement::new(if is_fault { F::BadCondition } else { F::WaitingCondition });
        Some(Statement { condition: known, ..statement.detail(words.trim_end_matches([':', ' '])) })
    }

    /// Adds an entry for a condition, which is a warning if it tells of a fault.
    pub(super) fn compose<'c>(
        &self,
        subject: &str,
        condition: &Value<'_>,
        composer: &'c mut Composer<'_>,
    ) -> Option<&'c mut Composed> {
        let entry = composer.condition(subject, condition)?;
        if let Some(statement) = self.statement(condition) {
            entry.warn_if(statement.kind == F::BadCondition).says(statement);
        }
        Some(entry)
    }
}

fn is_summary(condition: &Value<'_>) -> bool {
    SUMMARIES.contains(&condition.get("type").str())
}
