//! How the CI run went that these files are from.

use serde::{Deserialize, Serialize};

use crate::lifecycle::History;
use crate::model::FactKind as F;
use crate::text::{for_count, list_some};

const STEPS_SHOWN: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunOutcome {
    pub(crate) passed: bool,
    /// As Prow has it, such as `FAILURE` or `ABORTED`.
    pub(crate) result: String,
    pub(crate) failed_steps: Vec<String>,
}

impl RunOutcome {
    /// `None` if the files do not say.
    pub(super) fn of(history: &History) -> Option<Self> {
        let end = history.facts.iter().rfind(|fact| matches!(fact.kind(), F::RunPassed | F::RunFailed))?;
        let mut failed_steps: Vec<String> = Vec::new();
        // The build log puts the target's name in front of a step's.
        for step in
            history.facts_of(F::StepFailed).chain(history.facts_of(F::BuildStepFailed)).map(|fact| fact.detail())
        {
            if !failed_steps.iter().any(|known| step.ends_with(known)) {
                failed_steps.push(step.to_owned());
            }
        }
        Some(Self { passed: end.kind() == F::RunPassed, result: end.detail().to_owned(), failed_steps })
    }

    /// `passed`, or `failed in the step ipi-install-install`.
    pub(crate) fn words(&self) -> String {
        let ending = if self.result == "ABORTED" { "was aborted" } else { "failed" };
        match self.failed_steps.len() {
            _ if self.passed => "passed".to_owned(),
            0 => ending.to_owned(),
            steps => format!(
                "{ending} in the {} {}",
                for_count(steps, "step", "steps"),
                list_some(&self.failed_steps, STEPS_SHOWN)
            ),
        }
    }
}
