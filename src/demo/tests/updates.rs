//! Updates that go well, and each way in which one gets stuck.

use serde_json::json;

use super::*;
use crate::demo::rollouts::{NEW_CONFIG, OLD_CONFIG};

/// A rollout to three workers that began at 1000 s, gathered an hour later.
fn rolling() -> (World, [Host; 3]) {
    let mut world = World::new(Provider::Aws, "4.16.1", 4600.0);
    let hosts = ['a', 'b', 'c'].map(|zone| world.healthy(zone, 0.0, 60.0, 230.0));
    world.roll_out(&hosts, 1000.0, 0);
    (world, hosts)
}

fn steps_of_updates(cluster: &Cluster, host: &Host) -> Vec<String> {
    let machine = cluster.machines().into_iter().find(|machine| machine.name == host.name).unwrap();
    let updates = machine.episodes.iter().filter(|episode| episode.kind.as_str() == "update");
    updates.map(|update| update.steps.iter().map(|step| &*step.step).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn an_update_has_its_steps_and_explains_its_reboot_and_its_spell() {
    let (mut world, [first, second, _]) = rolling();
    world.update(&first, 4000.0, 100.0);
    world.begin_update(&second, 4400.0);
    let cluster = check(world.into_files(), "", "1 Node is draining for an update");
    assert_eq!(
        steps_of_updates(&cluster, &first),
        ["target_set cordon drain drained os_update reboot not_ready ready uncordon done"]
    );
    assert_eq!(steps_of_updates(&cluster, &second), ["target_set cordon drain"]);
}

#[test]
fn a_new_nodes_first_config_is_no_update() {
    for keys in [["currentConfig", "desiredConfig"], ["desiredConfig", "currentConfig"]] {
        let (mut world, host) = working(Provider::Aws);
        for key in keys {
            let line = format!("Pool worker: node {}: changed annotation m.io/{key} = {OLD_CONFIG}", host.node);
            world.info(Log::ConfigController, 1000.0, &line);
        }
        world.event(1010.0, "Node", &host.node, "Uncordon", "Update completed");
        assert_eq!(steps_of_updates(&open(world.into_files()), &host), [""; 0]);
    }
}

#[test]
fn the_daemons_reason_gives_the_cause_and_survives_any_wording() {
    for (reason, cause) in [
        (
            "unexpected on-disk state validating against r: mode mismatch for file: \"/etc/a.conf\"; expected: 0644",
            " drift",
        ),
        ("machineconfig.machineconfiguration.openshift.io \"r\" not found", " missing-config"),
        ("failed to update OS to r.example.test/os: error running rpm-ostree rebase: manifest unknown", " image-pull"),
        ("error running rpm-ostree kargs: Transaction in progress", " os-update"),
        ("the flux capacitor is on backwards", ""),
    ] {
        let (mut world, [host, ..]) = rolling();
        world.begin_update(&host, 1005.0);
        world.annotate(&host, "state", "Degraded");
        world.annotate(&host, "reason", reason);
        check(world.into_files(), &format!("error update-stuck{cause} ×1"), reason.rsplit(": ").next().unwrap());
    }
}

#[test]
fn a_drain_is_stuck_only_once_it_has_been_refused_for_a_while() {
    for (began, expected) in [(4300.0, ""), (3000.0, "error update-stuck disruption-budget ×1")] {
        let (mut world, [host, ..]) = rolling();
        world.begin_update(&host, began);
        world.refuse_evictions(&host, began + 8.0, 4600.0, "db-0");
        check(world.into_files(), expected, "");
    }
}

#[test]
fn another_nodes_budget_is_not_this_ones() {
    let (mut world, [blocked, other, _]) = rolling();
    world.begin_update(&blocked, 3000.0);
    world.refuse_evictions(&blocked, 3008.0, 4600.0, "db-0");
    world.begin_update(&other, 3000.0);
    let line = format!("node {}: Drain failed. Error message from drain: the doorman says no to \"web-1\"", other.node);
    world.info(Log::ConfigController, 4500.0, &line);
    check(world.into_files(), "error update-stuck ×1, error update-stuck disruption-budget ×1", "the doorman says no");
}

#[test]
fn a_node_that_never_came_back_is_told_once() {
    for (drained, expected) in [(4300.0, ""), (1100.0, "error update-stuck not-back ×1")] {
        let (mut world, [host, ..]) = rolling();
        world.begin_update(&host, drained - 90.0);
        world.reboot_for_update(&host, drained);
        check(world.into_files(), expected, "");
    }
}

#[test]
fn the_node_that_uses_up_max_unavailable_is_named() {
    let (mut world, hosts) = rolling();
    world.node(&hosts[1])["spec"]["unschedulable"] = json!(true);
    let cluster =
        check(world.into_files(), "error update-stuck max-unavailable ×1", &format!("{} is cordoned", hosts[1].node));
    assert_eq!(cluster.findings()[0].machines, [hosts[1].name.clone()]);

    let (mut world, hosts) = rolling();
    world.roll_out(&hosts, 1000.0, 0)["spec"]["maxUnavailable"] = json!("67%");
    world.node(&hosts[1])["spec"]["unschedulable"] = json!(true);
    check(world.into_files(), "", "");
}

#[test]
fn a_pool_that_is_paused_or_cannot_render_says_so() {
    let (mut world, hosts) = rolling();
    world.roll_out(&hosts, 1000.0, 0)["spec"]["paused"] = json!(true);
    check(world.into_files(), "warning update-stuck paused ×0", "3 Nodes wait");

    let (mut world, hosts) = rolling();
    let condition = json!({"lastTransitionTime": world.stamp(900.0), "message": "two files clash", "status": "True", "type": "RenderDegraded"});
    world.roll_out(&hosts, 1000.0, 0)["status"]["conditions"] = json!([condition]);
    check(world.into_files(), "error update-stuck render ×0", "two files clash");
}

#[test]
fn an_update_is_slow_beside_its_siblings() {
    let (mut world, [first, second, third]) = rolling();
    world.update(&first, 1005.0, 90.0);
    world.update(&second, 1400.0, 100.0);
    world.update(&third, 1800.0, 2000.0);
    world.refuse_evictions(&third, 1808.0, 3700.0, "db-0");
    check(world.into_files(), "warning slow-stage disruption-budget ×1", "The drain took 33m14s of that");
}

#[test]
fn one_daemons_log_is_enough() {
    let log = |lines: &[&str]| {
        let line = |(at, text): (usize, &&str)| {
            format!("2031-03-04T10:0{at}:00Z I0304 10:0{at}:00.000000 1 update.go:1] {text}\n")
        };
        vec![("daemon.txt".to_owned(), lines.iter().enumerate().map(line).collect::<String>().into_bytes())]
    };
    let (manages, fails) =
        ("Starting to manage node: n-1.example.test", "Marking Degraded due to: the gasket has blown");
    let starts = format!("Starting update from {OLD_CONFIG} to {NEW_CONFIG}: &{{osUpdate:true}}");
    check(log(&[manages, &starts, fails]), "error update-stuck ×1", "the gasket has blown");
    check(log(&[&starts, fails]), "error update-stuck ×0", "the gasket has blown");
    let cluster = open(log(&[manages, fails, "In desired config rendered-worker-1"]));
    assert!(!verdicts(&cluster, Severity::Warning).contains("update-stuck"));
}
