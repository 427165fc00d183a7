//! Verdicts on made-up clusters. They live here because only this folder can make one.

mod ailments;
mod crowded;
mod faults;
mod hosts;
mod identities;
mod lazy;
mod leads;
mod lookalikes;
mod outages;
mod spells;
mod statuses;
mod updates;

use super::*;
use crate::bundle::Input;
use crate::cluster::{Cluster, Settings};
use crate::rules::Rules;
use crate::vocab::Severity;

type Files = Vec<(String, Vec<u8>)>;

fn open(files: Files) -> Cluster {
    Cluster::load(&Input::Memory(files), &Settings::new(Rules::load(&[]).unwrap())).unwrap()
}

/// `severity kind cause×machines` for each finding, with `?` where it is not certain.
fn verdicts(cluster: &Cluster, least: Severity) -> String {
    let findings = cluster.findings().iter().filter(|finding| finding.severity >= least);
    let describe = |finding: &crate::Finding| {
        assert!(!finding.next_steps.is_empty() && !finding.evidence.is_empty(), "{finding:?}");
        let cause = finding.cause.map(|cause| format!(" {cause}")).unwrap_or_default();
        let doubt = if finding.certain { "" } else { "?" };
        format!("{} {}{cause}{doubt} ×{}", finding.severity, finding.kind, finding.machines.len())
    };
    findings.map(describe).collect::<Vec<_>>().join(", ")
}

/// Checks the warnings and errors, and that some summary holds `words`.
#[track_caller]
fn check(files: Files, expected: &str, words: &str) -> Cluster {
    let cluster = open(files);
    let summaries: Vec<&str> = cluster.findings().iter().map(|finding| &*finding.summary).collect();
    assert_eq!(verdicts(&cluster, Severity::Warning), expected, "{summaries:#?}");
    assert!(summaries.join("\n").contains(words), "{summaries:#?}");
    assert_eq!(cluster.problems(), []);
    cluster
}

/// Two healthy workers, gathered after half an hour.
fn working(platform: Provider) -> (World, Host) {
    let mut world = World::new(platform, "4.16.1", 1800.0);
    world.healthy('a', 0.0, 60.0, 230.0);
    let second = world.healthy('b', 0.0, 70.0, 240.0);
    (world, second)
}

fn without(world: World, parts: &[&str]) -> Files {
    world.into_files().into_iter().filter(|(path, _)| !parts.iter().any(|part| path.contains(part))).collect()
}

#[test]
fn every_scenario_reaches_its_verdict() {
    let expected = [
        (
            "error create-failed quota ×1, warning controller-restarted lease-lost ×2, warning slow-stage ×2, warning slow-stage ×1",
            "nodelink-controller lost its lease",
        ),
        (
            "error instance-vanished eventual-consistency ×1, warning requeue-ignored ×1",
            "10m00s later, when the installer terminated it",
        ),
        ("error instance-vanished terminated ×1", "by nightly-cleanup"),
        ("error ignition-not-reached powered-off ×1", "powered off"),
        ("error silent-after-ignition ×1, warning csr-surplus ×2", "5 Nodes have 15 approved CSRs"),
        ("warning slow-stage ×2", "8m22s to 17m28s from ignition to the kubelet's first CSR"),
        ("error create-failed credentials ×1", "5 Nodes for 6 Machines"),
        ("error silent-after-ignition ×2", "The cause is on the host"),
        ("", "The last Node went 61s after the scale-down"),
        ("error controller-restarted oom ×2", "OOM-killed"),
        ("error create-failed capacity ×1", "No valid host was found"),
        ("warning test-overlap ×4", "2 machines still joining and 2 machines still leaving"),
        ("warning test-overlap ×1", "gone 1s later"),
        ("error update-stuck disruption-budget ×1", "refuses the eviction of shop/orders-db-0"),
        (
            "warning control-plane-unavailable bootstrap-handover ×3, warning controller-restarted lease-lost ×3, warning slow-stage ×3",
            "It stopped nodelink-controller, and held up 3 machines",
        ),
        ("error ignition-failed ×2", "50-gpu-drivers has a file without a path"),
        ("error create-failed quota ×1, error slow-stage ×1", "Karpenter disrupted it: it was underutilized"),
        ("error install-failed ×1", "so its boot order is wrong"),
        ("", ""),
        ("error node-not-ready ×1, warning unexpected-reboot ×1", "Kubelet stopped posting node status"),
    ];
    assert_eq!(SCENARIOS.len(), expected.len());
    for (scenario, (verdicts, words)) in SCENARIOS.iter().zip(expected) {
        check(scenario.files(), verdicts, words);
    }
}

#[test]
fn a_healthy_cluster_has_no_findings_on_any_platform() {
    for platform in [Provider::Aws, Provider::Azure, Provider::Gcp, Provider::VSphere, Provider::OpenStack] {
        assert_eq!(verdicts(&open(working(platform).0.into_files()), Severity::Info), "");
    }
}

#[test]
fn the_manual_explains_every_kind_and_cause() {
    let manual = include_str!("../../../docs/findings.md");
    let kinds = crate::FindingKind::ALL.iter().map(|kind| kind.as_str());
    let words = kinds.chain(crate::Cause::ALL.iter().map(|cause| cause.as_str()));
    assert_eq!(words.filter(|word| !manual.contains(&format!("`{word}`"))).collect::<Vec<_>>(), [""; 0]);
}
