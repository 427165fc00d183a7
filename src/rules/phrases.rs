//! Wordings that say something about a message without making it a fact: where an error
//! states its request id, which words only wrap an error, whose log a loose file is.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::pattern::{Hole, Pattern};
use crate::model::Component;
use crate::vocab::vocabulary;

vocabulary! {
    /// Each is a table in `assets/phrases.toml`, which says what it means.
    pub(crate) enum Phrase {
        KernelKills = "kernel-kills",
        KernelKillsInLimit = "kernel-kills-in-limit",
        LinkError = "link-error",
        LinkUp = "link-up",
        DeviceError = "device-error",
        UnimportantDevice = "unimportant-device",
        ServerEnded = "server-ended",
        ServerEndedWell = "server-ended-well",
        NodeIsAway = "node-is-away",
        LacksReplicas = "lacks-replicas",
        RouteFails = "route-fails",
        PodArrives = "pod-arrives",
        PodLeaves = "pod-leaves",
        ScriptFailed = "script-failed",
        WrongBootOrder = "wrong-boot-order",
        HostDisconnected = "host-disconnected",
        HostNotBack = "host-not-back",
        WaitsForOtherHosts = "waits-for-other-hosts",
        PanicBelow = "panic-below",
        RequestId = "request-id",
        Requeue = "requeue",
        FailedPhase = "failed-phase",
        PreTerminateHook = "pre-terminate-hook",
        DrainUnfinished = "drain-unfinished",
        BeforePodName = "before-pod-name",
        BeforePodNamespace = "before-pod-namespace",
        BeforePodList = "before-pod-list",
        PodLingers = "pod-lingers",
        CsrFiledAt = "csr-filed-at",
        ApprovalOpensAt = "approval-opens-at",
        BecameDegraded = "became-degraded",
        NoLongerDegraded = "no-longer-degraded",
        BecameUnavailable = "became-unavailable",
        BecameAvailable = "became-available",
        NodeReports = "node-reports",
        ApiUnavailable = "api-unavailable",
        EtcdError = "etcd-error",
        OwnServer = "own-server",
        HeartbeatLost = "heartbeat-lost",
        StillReady = "still-ready",
        DrainGaveUp = "drain-gave-up",
        DriftedFile = "drifted-file",
        IgnitionVersion = "ignition-version",
        NoAnswer = "no-answer",
        CannotConnect = "cannot-connect",
        NoNetworkPlugin = "no-network-plugin",
        KubeletSilent = "kubelet-silent",
        Wrapper = "wrapper",
        TellingWrapper = "telling-wrapper",
        BeforeHttpStatus = "before-http-status",
        ErrorCodeKey = "error-code-key",
        ErrorMessageKey = "error-message-key",
        ErrorKey = "error-key",
        MessageKey = "message-key",
        RoutineKey = "routine-key",
        ErrorTrailer = "error-trailer",
        ErrorWord = "error-word",
        NoError = "no-error",
        BareOutcome = "bare-outcome",
        DialledAddress = "dialled-address",
        NoNameServer = "no-name-server",
        RuntimeTrouble = "runtime-trouble",
        SystemdProgram = "systemd-program",
        UnitStarting = "unit-starting",
        UnitUp = "unit-up",
        UnitStopped = "unit-stopped",
        UnitFailedToStart = "unit-failed-to-start",
        UnitBlocked = "unit-blocked",
        UnitStillStarting = "unit-still-starting",
        UnitFailed = "unit-failed",
        UnitFailedOfOld = "unit-failed-of-old",
        UnitJobFailed = "unit-job-failed",
        UnitRestarts = "unit-restarts",
        UnitSucceeded = "unit-succeeded",
        UnitExited = "unit-exited",
        UnitChatter = "unit-chatter",
        TransientUnit = "transient-unit",
        VitalUnit = "vital-unit",
        PullUnit = "pull-unit",
        FirstbootUnit = "firstboot-unit",
        KubeletUnit = "kubelet-unit",
        BusyProgram = "busy-program",
        ShellTrace = "shell-trace",
        NewBoot = "new-boot",
        HostHalts = "host-halts",
        KubeletCutOff = "kubelet-cut-off",
        KubeletAnonymous = "kubelet-anonymous",
        InstallerLog = "installer-log",
        InstallerRun = "installer-run",
        InstallerCommand = "installer-command",
        InstallerErrand = "installer-errand",
        InstallPrepares = "install-prepares",
        InstallProvisions = "install-provisions",
        InstallAwaitsApi = "install-awaits-api",
        InstallAwaitsBootstrap = "install-awaits-bootstrap",
        InstallRemovesBootstrap = "install-removes-bootstrap",
        InstallAwaitsCluster = "install-awaits-cluster",
        InstallWaits = "install-waits",
        InstallComplete = "install-complete",
        InstallPassed = "install-passed",
        InstallInterrupted = "install-interrupted",
        InstallEnding = "install-ending",
        InstallAnalysed = "install-analysed",
        InstallWrapper = "install-wrapper",
        InstallVague = "install-vague",
        InstallAside = "install-aside",
        InstallRetries = "install-retries",
        InstallChecksObject = "install-checks-object",
        InstallCondition = "install-condition",
        InstallNodeNotReady = "install-node-not-ready",
        InstallNotReadyBecause = "install-not-ready-because",
        InstallHost = "install-host",
        InstallAwaitsHost = "install-awaits-host",
        TerraformError = "terraform-error",
        TerraformPlace = "terraform-place",
        OperatorStatus = "operator-status",
        BadOperator = "bad-operator",
        DegradedOperator = "degraded-operator",
        BasicOperator = "basic-operator",
        InstallerSign = "installer-sign",
        CiOperatorLog = "ci-operator-log",
        FutureDate = "future-date",
        PersonalWord = "personal-word",
        ReportHeading = "report-heading",
        PersonResumes = "person-resumes",
        ErrorOpening = "error-opening",
        MessageField = "message-field",
        TraceLine = "trace-line",
        LogCommand = "log-command",
        UsualCommand = "usual-command",
        Routine = "routine",
        Negation = "negation",
        MachineApiAgent = "machine-api-agent",
        Retried = "retried",
        ApiAddress = "api-address",
        MachineTopic = "machine-topic",
        PodTrouble = "pod-trouble",
        PullError = "pull-error",
        CsrNotFiled = "csr-not-filed",
        CausedBy = "caused-by",
        SecurityDenial = "security-denial",
        DaemonProgram = "daemon-program",
        TurnedNotReady = "turned-not-ready",
        WebhookCall = "webhook-call",
        LeftInitramfs = "left-initramfs",
        IgnitionApplies = "ignition-applies",
        InstallerAgent = "installer-agent",
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct PhraseFile {
    phrase: BTreeMap<Phrase, PhraseTable>,
    sign: Vec<ComponentSign>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PhraseTable {
    words: Vec<String>,
    patterns: Vec<Pattern>,
    #[allow(dead_code, reason = "only the tests run the examples")]
    examples: Vec<super::file::Example>,
}

/// Words that show which component wrote a log.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ComponentSign {
    component: Component,
    words: Vec<String>,
    /// Any log may mention these, so they count only in the name of its file or in its command.
    #[serde(default)]
    names: Vec<String>,
}

const TEXT: &str = include_str!("../../assets/phrases.toml");

/// The file is part of the program, and a test shows that it loads.
static FILE: LazyLock<PhraseFile> = LazyLock::new(|| toml::from_str(TEXT).unwrap_or_default());

impl Phrase {
    /// Most telling first.
    pub(crate) fn words(self) -> impl Iterator<Item = &'static str> {
        FILE.phrase.get(&self).into_iter().flat_map(|table| &table.words).map(String::as_str)
    }

    fn patterns(self) -> &'static [Pattern] {
        FILE.phrase.get(&self).map_or(&[], |table| &table.patterns)
    }

    pub(crate) fn is_in(self, text: &str) -> bool {
        self.words().any(|word| text.contains(word))
            || self.patterns().iter().any(|pattern| pattern.captures(text).is_some())
    }

    /// Whether one of its words stands in `text` by itself, in any case.
    pub(crate) fn has_word_in(self, text: &str) -> bool {
        let mut parts = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_/".contains(c));
        parts.any(|part| self.words().any(|word| word.eq_ignore_ascii_case(part)))
    }

    pub(crate) fn begins(self, text: &str) -> bool {
        self.words().any(|word| text.starts_with(word))
    }

    /// What follows the word that `text` begins with.
    pub(crate) fn after_start(self, text: &str) -> Option<&str> {
        self.words().find_map(|word| text.strip_prefix(word))
    }

    /// The position among the words of the most telling one in `text`.
    pub(crate) fn rank_in(self, text: &str) -> Option<usize> {
        self.words().position(|word| text.contains(word))
    }

    /// `text` from the most telling word on.
    pub(crate) fn tail_of(self, text: &str) -> Option<&str> {
        self.words().find_map(|word| text.get(text.find(word)?..))
    }

    /// What the one hole of the first matching pattern holds.
    pub(crate) fn capture(self, text: &str) -> Option<&str> {
        let captures = self.patterns().iter().find_map(|pattern| pattern.captures(text))?;
        Hole::named().find_map(|hole| captures.get(hole))
    }
}

/// The component with the most telling word in a log's name or its first lines.
pub(crate) fn component_by_signs(name: &str, head: &str) -> Option<Component> {
    let fits = |sign: &&ComponentSign| {
        sign.words.iter().any(|word| head.contains(word))
            || sign.words.iter().chain(&sign.names).any(|word| name.contains(word))
    };
    FILE.sign.iter().find(fits).map(|sign| sign.component)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_has_examples_that_it_reads() {
        let file: PhraseFile = toml::from_str(TEXT).unwrap();
        for phrase in Phrase::ALL {
            let table = &file.phrase[phrase];
            assert!(!table.examples.is_empty(), "{phrase}");
            for example in &table.examples {
                assert!(phrase.is_in(example.text()), "{phrase}: {}", example.text());
                if table.words.is_empty() {
                    example.check(&table.patterns).unwrap();
                }
            }
        }
    }
}
