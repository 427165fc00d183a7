//! A host's log explains itself, in words that no rule knows. All of these logs are made up.

use super::hosts::journal;
use super::*;

/// A lone journal. Each line is `seconds program: text`.
fn lone(host: &str, lines: &str) -> Files {
    let mut world = World::empty(Provider::Aws, 0.0);
    add(&mut world, "journal.txt", host, lines);
    let mut text = "-- Logs begin at Tue 2025-03-04 10:00:00 UTC, end at Tue 2025-03-04 11:00:00 UTC. --\n".to_owned();
    text += &world.other_files["journal.txt"];
    vec![("journal.txt".to_owned(), text.into_bytes())]
}

fn add(world: &mut World, file: &str, host: &str, lines: &str) {
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (at, text) = line.split_once(' ').unwrap();
        journal(world, file, &[(at.parse().unwrap(), host, text)]);
    }
}

/// `lines`, once for each round, with `@` as the round's time.
fn rounds(times: impl Iterator<Item = u32>, lines: &str) -> String {
    times.map(|at| lines.replace('@', &at.to_string()) + "\n").collect()
}

/// Makes a log too long to be an excerpt.
fn chatter(at: u32) -> String {
    rounds((0..1500).map(|_| at), "@ NetworkManager[800]: <info> dhcp4 (ens3): state changed, lease renewed")
}

const GASKET_FAILS: &str = "
    10 systemd[1]: Starting Fit the Gaskets...
    11 gasket-fitter[700]: the third gasket is made of cheese
    11 systemd[1]: gasket.service: Main process exited, code=exited, status=3/NOTIMPLEMENTED
    11 systemd[1]: gasket.service: Failed with result 'exit-code'.
    11 systemd[1]: Failed to start Fit the Gaskets.
";
const KUBELET_BLOCKED: &str = "
    11 systemd[1]: Dependency failed for Kubernetes Kubelet.
    11 systemd[1]: kubelet.service: Job kubelet.service/start failed with result 'dependency'.
";

#[test]
fn an_unknown_unit_is_quoted_and_systemd_is_not() {
    let told = "kubelet.service never started, because gasket.service failed: \"the third gasket is made of cheese\"";
    check(lone("localhost", &format!("{GASKET_FAILS}{KUBELET_BLOCKED}")), "error host-failed ×0", told);
    let long = format!("{}{GASKET_FAILS}{KUBELET_BLOCKED}{}", chatter(5), chatter(900));
    check(lone("edge-4", &long), "error host-failed ×1", "On the host, kubelet.service never started");
    check(lone("localhost", &long), "error host-failed ×0", told);
    // Nothing is known to need it.
    check(lone("localhost", GASKET_FAILS), "warning host-failed ×0", "made of cheese");
}

#[test]
fn a_unit_that_recovered_or_was_stopped_is_no_failure() {
    let again = "20 systemd[1]: Starting Fit the Gaskets...\n21 systemd[1]: Finished Fit the Gaskets.";
    assert_eq!(verdicts(&open(lone("localhost", &format!("{GASKET_FAILS}{again}"))), Severity::Info), "");
    let reboots = "
        10 systemd[1]: Starting Machine Config Daemon Firstboot...
        70 systemd[1]: machine-config-daemon-firstboot.service: Main process exited, code=killed, status=15/TERM
        70 systemd[1]: machine-config-daemon-firstboot.service: Failed with result 'signal'.
        70 systemd[1]: Stopped Machine Config Daemon Firstboot.";
    assert_eq!(verdicts(&open(lone("localhost", reboots)), Severity::Info), "");
    let next_boot = "60 kernel: Linux version 5.14.0\n70 systemd[1]: Started Kubernetes Kubelet.";
    let log = format!("{GASKET_FAILS}{KUBELET_BLOCKED}{next_boot}");
    assert_eq!(verdicts(&open(lone("localhost", &log)), Severity::Info), "");
}

#[test]
fn a_crash_loop_is_found_though_the_log_ends_with_a_start() {
    let round = r#"
        @ systemd[1]: Started Kubernetes Kubelet.
        @ kubenswrapper[90]: E0304 10:00:00.000000 90 run.go:74] "command failed" err="the topology has seven corners"
        @ systemd[1]: kubelet.service: Main process exited, code=exited, status=1/FAILURE
        @ systemd[1]: kubelet.service: Failed with result 'exit-code'.
        @.9 systemd[1]: kubelet.service: Scheduled restart job, restart counter is at 4.
        @.9 systemd[1]: Stopped Kubernetes Kubelet."#;
    let log = rounds((0..5).map(|round| round * 10), round) + "51 systemd[1]: Started Kubernetes Kubelet.";
    let told = "kubelet.service keeps failing: \"command failed: the topology has seven corners\"";
    check(lone("edge-4", &log), "error host-failed kubelet ×1", told);
    let later = format!("{log}\n900 chronyd[5]: Selected source 192.0.2.1");
    assert_eq!(verdicts(&open(lone("edge-4", &later)), Severity::Warning), "");
}

#[test]
fn systemds_reason_counts_when_the_program_never_ran() {
    let log = "
        10 systemd[1]: crio.service: Failed to load environment files: No such file or directory
        10 systemd[1]: crio.service: Failed with result 'resources'.
        10 systemd[1]: Failed to start Container Runtime Interface for OCI (CRI-O).";
    check(lone("localhost", log), "error host-failed ×0", "Failed to load environment files");
}

#[test]
fn a_console_tells_why_it_reached_the_emergency_shell() {
    let console = "[    0.000000] Linux version 5.14.0\n\
        [    0.400000] ACPI: _OSC evaluation failed\n\
        [    0.900000] rtc: setting system clock to 2025-03-04T10:07:00 UTC\n\
        [    6.000000] ignition[640]: disks: createPartitions: the platter is square\n\
        [\x1b[0;1;31mFAILED\x1b[0m] Failed to start \x1b[0;1;39mIgnition (disks)\x1b[0m.\n\
        [    6.100000] systemd[1]: Started Emergency Shell.\n";
    let files = vec![("serial.txt".to_owned(), console.as_bytes().to_vec())];
    check(files, "error host-failed ×0", "Ignition (disks) failed: \"disks: createPartitions: the platter is square\"");
}

#[test]
fn a_boot_that_waits_for_a_unit_says_for_which() {
    let log = "10 systemd[1]: Starting Wait for a non-localhost hostname...\n\
        11 mco-hostname[600]: waiting for a name to be assigned\n2000 chronyd[5]: Selected source 192.0.2.1";
    check(lone("localhost", log), "error host-failed ×0", "hostname: \"waiting for a name to be assigned\"");
}

#[test]
fn the_bootstrap_host_is_no_machine() {
    let log = format!(
        "5 systemd[1]: Started Kubernetes Kubelet.\n{}",
        rounds((1..5).map(|round| round * 20), "@ bootkube.sh[77]: Error: the quorum has wandered off")
    );
    let cluster =
        check(lone("lab-bootstrap", &log), "error host-failed ×0", "On the bootstrap host, bootkube.sh keeps");
    assert_eq!(cluster.machines().len(), 0);
}

#[test]
fn a_nameless_journal_joins_the_only_host_that_it_can_be() {
    let retries = rounds((2..9).map(|round| round * 100), "@ podman[900]: Error: the manifest is written in runes");
    let log = format!("120 systemd[1]: Starting Machine Config Daemon Pull...\n{retries}");
    let mut world = working(Provider::Azure).0;
    let host = world.booted('c', 0.0, 80.0, 1800.0);
    add(&mut world, "boot.log", "localhost", &log);
    let cluster = check(world.into_files(), "error silent-after-ignition image-pull? ×1", "written in runes");
    assert_eq!(cluster.findings()[0].machines, [host.name]);
    assert!(!cluster.findings()[0].next_steps.join(" ").contains("Collect"));

    // With two hosts in trouble it is nobody's, and is told all the same.
    let mut world = working(Provider::Azure).0;
    world.booted('c', 0.0, 80.0, 1800.0);
    world.booted('c', 0.0, 90.0, 1800.0);
    add(&mut world, "boot.log", "localhost", &log);
    let cluster = check(world.into_files(), "error silent-after-ignition ×2, error host-failed image-pull ×0", "runes");
    assert!(cluster.findings()[0].next_steps[0].contains("boot.log"));
}

fn with_silent_node() -> (World, Host) {
    let (mut world, host) = working(Provider::Azure);
    let condition = serde_json::json!({
        "type": "Ready", "status": "Unknown", "lastTransitionTime": world.stamp(600.0),
        "message": "Kubelet stopped posting node status.",
    });
    world.node(&host)["status"]["conditions"] = serde_json::json!([condition]);
    (world, host)
}

#[test]
fn a_host_is_down_only_if_nothing_has_come_from_it() {
    check(with_silent_node().0.into_files(), "error node-not-ready ×1", "the host is down or cut off");

    let cut_off = r#"@ kubenswrapper[9]: E0304 10:11:00.000000 9 status.go:1] "Error updating node status" err="WHY""#;
    for (why, verdict) in [
        ("x509: certificate has expired or is not yet valid", "error node-not-ready certificates ×1"),
        ("User system:anonymous cannot get resource nodes", "error node-not-ready certificates ×1"),
        ("dial tcp 198.51.100.4:6443: connect: no route to host", "error node-not-ready network ×1"),
        ("the lease is in another castle", "error node-not-ready ×1"),
    ] {
        // In a must-gather's own journal, and in one that was added.
        for file in ["host_service_logs/masters/kubelet_service.log", "node.log"] {
            let (mut world, host) = with_silent_node();
            add(&mut world, file, &host.node, &rounds((7..18).map(|round| round * 100), &cut_off.replace("WHY", why)));
            let summary = check(world.into_files(), verdict, why).findings()[0].summary.clone();
            assert!(summary.contains("The host is up") && !summary.contains("down"), "{summary}");
        }
    }

    let (mut world, _) = with_silent_node();
    add(&mut world, "node.log", "localhost", "900 chronyd[5]: Selected source 192.0.2.1");
    check(world.into_files(), "error node-not-ready name-mismatch? ×1", "now calls itself localhost");

    let (mut world, host) = with_silent_node();
    world.csr(&host, false, 1500.0, None);
    check(world.into_files(), "error node-not-ready certificates ×1", "its client CSR is pending");
}

#[test]
fn a_ready_nodes_journal_raises_no_error() {
    let (mut world, host) = working(Provider::Azure);
    let noise =
        r#"@ kubenswrapper[9]: E0304 10:11:00.000000 9 pods.go:1] "Error syncing pod, skipping" err="back-off""#;
    add(
        &mut world,
        "node.log",
        &host.node,
        &format!("{GASKET_FAILS}{}", rounds((7..18).map(|round| round * 100), noise)),
    );
    assert_eq!(verdicts(&open(world.into_files()), Severity::Info), "info host-failed ×1");
}
