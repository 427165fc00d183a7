//! What was checked, and what these files could not show. Without that, no finding would read as nothing wrong.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::lifecycle::{History, Listed, Subject};
use crate::load::{InstallOutcome, InstallTry};
use crate::model::{Duty, FactKind as F, MachineId};
use crate::text::{count, for_count, list_all, list_some};
use crate::time::Span;
use crate::vocab::{Milestone as M, Source, State};

/// A controller takes up a Machine that is this much older than its log as if it were new.
pub(super) const CONTROLLER_START: Span = Span::minutes(1);

#[derive(Clone, Serialize)]
pub(crate) struct Checked {
    /// Those whose state is known.
    pub(crate) machines_judged: usize,
    /// Those of which a stage could be timed.
    machines_timed: usize,
    /// Each item of these two is a noun phrase.
    sources: Vec<String>,
    missing: Vec<String>,
    #[serde(skip)]
    machines: usize,
    /// Objects, and not only logs, say how the machines stood.
    #[serde(skip)]
    knows_states: bool,
    #[serde(skip)]
    pub(crate) run: Option<RunOutcome>,
}

impl Checked {
    pub(super) fn of(history: &History, tries: &[InstallTry]) -> Self {
        let judged = || history.subjects().filter(|subject| subject.state() != State::Unknown);
        let mut this = Self {
            machines_judged: judged().count(),
            machines_timed: judged().filter(|&subject| Self::is_timed(subject)).count(),
            sources: Vec::new(),
            missing: Vec::new(),
            machines: history.subjects().count(),
            knows_states: history.coverage.nodes == Listed::All,
            run: RunOutcome::of(history),
        };
        this.add_objects(history);
        this.add_controllers(history);
        this.add_hosts(history);
        this.add_others(history, tries);
        this.add_health(history);
        this
    }

    /// Whether a stage of it could be held against a budget.
    pub(crate) fn is_timed(subject: Subject<'_>) -> bool {
        const BUDGETED: [M; 6] = [
            M::InstanceCreated,
            M::ClientCsrCreated,
            M::ClientCsrApproved,
            M::ServingCsrApproved,
            M::NodeReady,
            M::MachineDeleted,
        ];
        let is_judged = |stage: M| stage == M::MachineDeleted || !subject.was_adopted();
        BUDGETED.into_iter().any(|stage| is_judged(stage) && subject.stage(stage).is_some())
    }

    /// Whether no finding is good news, and not just no news.
    pub(crate) fn can_clear(&self) -> bool {
        self.machines_judged > 0 && self.knows_states
    }

    /// What stands in for an empty list of findings.
    pub(crate) fn in_place_of_findings(&self) -> &'static str {
        match self.machines_judged {
            0 => "Nothing to judge: these files show the state of no machine.",
            _ if self.can_clear() => "No findings.",
            _ => "No findings, but these files do not show how every Node stands.",
        }
    }

    /// One sentence for what was checked, and one for what is missing, if anything is.
    pub(crate) fn sentences(&self) -> Vec<String> {
        let sources = if self.sources.is_empty() { "these files".to_owned() } else { list_all(&self.sources) };
        let machines = match self.machines_judged {
            judged if judged == self.machines => count(judged, "machine"),
            judged => format!("{judged} of {}", count(self.machines, "machine")),
        };
        let checked = match (self.machines_judged, self.machines_timed) {
            (0, _) => format!("No machine could be judged from {sources}."),
            (_, 0) => format!("Judged {machines} from {sources}; no stage could be timed."),
            (judged, timed) if timed == judged => format!("Judged {machines} from {sources}."),
            (_, timed) => format!("Judged {machines}, and timed {timed}, from {sources}."),
        };
        let mut sentences = Vec::from_iter(self.run.as_ref().map(|run| format!("The CI run {}.", run.words())));
        sentences.push(checked);
        if !self.missing.is_empty() {
            sentences.push(format!("Not in these files: {}.", self.missing.join(", ")));
        }
        sentences
    }

    /// The kinds of evidence that these files have, and the other's lack.
    pub(crate) fn sources_beyond(&self, other: &Self) -> Vec<String> {
        self.sources.iter().filter(|source| !other.sources.contains(source)).cloned().collect()
    }

    fn note(&mut self, is_held: bool, what: &str) {
        let list = if is_held { &mut self.sources } else { &mut self.missing };
        list.push(what.to_owned());
    }

    fn add_objects(&mut self, history: &History) {
        let coverage = &history.coverage;
        if !coverage.machines.any() && !coverage.nodes.any() {
            self.note(false, "Machine or Node objects");
        } else {
            if history.flavours.machines().is_some() && !history.flavours.of_machine.has_own_deadlines() {
                self.note(coverage.machines.any(), &format!("{}s", history.flavours.noun()));
            }
            self.note(coverage.nodes.any(), "Nodes");
        }
        self.note(history.objects.csrs().next().is_some(), "CSRs");
        if coverage.has_damage {
            self.note(false, "some objects that were damaged");
        }
    }

    fn add_controllers(&mut self, history: &History) {
        let logs = || history.files.logs().filter(|(_, log)| matches!(log.source, Source::Controller | Source::Mcs));
        if logs().next().is_none() {
            return self.note(false, "controller logs");
        }
        let is_known = logs().any(|(_, log)| log.component.is_some());
        self.note(true, if is_known { "controller logs" } else { "logs of unknown programs" });
        let start = history.coverage.log_starts(Duty::Launch).min();
        let launched = history.subjects().filter(|subject| subject.machine().is_some() && !subject.was_adopted());
        match (start, launched.filter_map(|subject| subject.at(M::Created)).min()) {
            (None, Some(_)) => self.note(false, "the machine controller's log"),
            (Some(start), Some(oldest)) if start > oldest + CONTROLLER_START => {
                self.note(false, &format!("the machine controller's log before {}", start.date_and_clock()));
            }
            _ => {}
        }
    }

    fn add_hosts(&mut self, history: &History) {
        let (files, roster) = (&history.files, &history.roster);
        let mut writers: BTreeSet<MachineId> = BTreeSet::new();
        let mut has_any = false;
        for (file, log) in files.logs().filter(|(_, log)| log.source == Source::Node && log.pod.is_none()) {
            let Ok(Some(survey)) = files.survey(file, log) else { continue };
            has_any |= log.loose || survey.sample.first.is_some();
            writers.extend(
                survey.sample.hosts.iter().filter_map(|host| roster.writer(file, host.as_bytes(), history.now)),
            );
        }
        if !has_any {
            return self.note(false, "hosts' journals");
        }
        self.note(true, "host logs");
        let lacks_one = |subject: &Subject<'_>| {
            subject.state() != State::Deleted && !subject.has_own_log() && !writers.contains(&subject.id)
        };
        let without: Vec<Subject<'_>> = history.subjects().filter(lacks_one).collect();
        let are_workers = without.iter().all(|subject| subject.identity.role.as_deref() == Some("worker"));
        let kind = if are_workers { "worker" } else { "machine" };
        match without.len() {
            0 => {}
            1 => self.note(false, &format!("the journal of 1 {kind}")),
            several => self.note(false, &format!("the journals of {}", count(several, kind))),
        }
    }

    /// Only where the Nodes are shown does anyone take the answer for one about the whole cluster.
    fn add_health(&mut self, history: &History) {
        let (health, is_openshift) = (&history.health, history.flavours.has_config_server());
        for (is_held, is_expected, what) in [
            (history.objects.operators().next().is_some(), is_openshift, "ClusterOperators"),
            (history.coverage.has_platform_pods, true, "the platform's Pods"),
            (health.etcd_members.is_some(), is_openshift, "etcd's health"),
            (health.alerts.is_some(), is_openshift, "alerts"),
            (health.has_kernel_logs, is_openshift, "kernel logs"),
            (health.has_termination_logs, is_openshift, "the API servers' termination logs"),
        ] {
            if is_held || (is_expected && history.coverage.nodes.any()) {
                self.note(is_held, what);
            }
        }
    }

    fn add_others(&mut self, history: &History, tries: &[InstallTry]) {
        let rows = history.rows();
        let holds = |source| rows.iter().any(|entry| entry.source() == source);
        if holds(Source::Event) {
            self.note(true, "Events");
        }
        self.note(holds(Source::Cloud), "cloud records");
        match tries.last().map(|last| &last.outcome) {
            Some(InstallOutcome::Completed) => self.note(true, "the installer's log, where the install completes"),
            Some(InstallOutcome::Failed(_)) => self.note(true, "the installer's log"),
            Some(InstallOutcome::Open | InstallOutcome::Passed) => {
                self.note(true, "the installer's log");
                self.note(false, "the install's outcome");
            }
            None if self.machines_judged > 0 => {}
            None if holds(Source::Installer) => self.note(true, "an installer's log that holds no try to install"),
            None if holds(Source::Test) => self.note(true, "a CI job's log"),
            None => {}
        }
    }
}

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
