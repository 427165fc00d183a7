//! Reboots, NotReady spells, and the reasons for which machines come and go.

use super::*;
use crate::Milestone;

fn reason_of(cluster: &Cluster, host: &Host, kind: &str) -> Option<String> {
    let machine = cluster.machines().into_iter().find(|machine| machine.name == host.name)?;
    machine.episodes.into_iter().find(|episode| episode.kind.as_str() == kind)?.reason
}

#[test]
fn a_reboot_that_no_update_asked_for_is_told_once() {
    let (mut world, host) = working(Provider::Gcp);
    world.fall_silent(&host, 1000.0);
    world.recover(&host, 1150.0, true);
    check(world.into_files(), "warning unexpected-reboot ×1", "No update asked for that");
}

#[test]
fn many_nodes_at_once_are_one_finding() {
    let (mut world, host) = working(Provider::Gcp);
    let other = world.healthy('c', 0.0, 65.0, 235.0);
    for (host, at) in [(&host, 1000.0), (&other, 1030.0)] {
        world.fall_silent(host, at);
        world.recover(host, at + 200.0, false);
    }
    check(world.into_files(), "warning node-not-ready ×2", "2 Nodes were not Ready together");
}

#[test]
fn a_recovery_is_not_the_first_ready() {
    let (mut world, host) = working(Provider::Gcp);
    world.events.clear();
    world.fall_silent(&host, 500.0);
    world.recover(&host, 600.0, false);
    let cluster = check(world.into_files(), "warning node-not-ready ×1", "not Ready for 1m40s");
    let machine = cluster.machines().into_iter().find(|machine| machine.name == host.name).unwrap();
    assert!(!machine.milestones.contains_key(&Milestone::NodeReady));
}

#[test]
fn one_event_can_stand_for_two_spells() {
    let (mut world, host) = working(Provider::Gcp);
    for (reason, first, last) in [("NodeNotReady", 700.0, 1300.0), ("NodeReady", 800.0, 1400.0)] {
        let last = world.stamp(last);
        let event = world.event(first, "Node", &host.node, reason, "status changed");
        (event["count"], event["lastTimestamp"]) = (2.into(), last.into());
    }
    check(
        world.into_files(),
        "warning node-not-ready ×1",
        "2 times between 2025-03-04 10:11:40 and 2025-03-04 10:23:20",
    );
}

#[test]
fn a_journals_banner_begins_a_boot() {
    let (mut world, host) = working(Provider::Gcp);
    let file = format!("nodes/{0}/{0}_logs_kubelet", host.node);
    for line in ["Mar 04 10:05:00 h kubelet[1]: one", "-- Boot 0a1b --", "Mar 04 10:20:00 h kubelet[1]: two"] {
        world.append(&file, line);
    }
    check(world.into_files(), "warning unexpected-reboot ×1", "10:20:00");
}

#[test]
fn a_spot_instance_is_no_victim_of_a_health_check() {
    let (mut world, host) = working(Provider::Aws);
    let target = format!("openshift-machine-api/machine-api-termination-handler/{}/{}", host.name, host.node);
    world.info(Log::HealthCheck, 900.0, &format!("{target}: deleting"));
    world.delete_pass(&host, 900.5);
    world.finish_deleting(&host, 930.0);
    let cluster = check(world.into_files(), "warning instance-interrupted ×1", "spot instance");
    assert!(reason_of(&cluster, &host, "removal").unwrap().contains("spot"));
}

#[test]
fn an_autoscaler_that_keeps_removing_slow_machines_is_a_loop() {
    let (mut world, _) = working(Provider::Aws);
    let say = |world: &mut World, at: f64, message: String| {
        let line = format!("{} I0304 10:00:00.000000 1 static_autoscaler.go:1] {message}", world.time(at));
        world.append(
            "namespaces/openshift-machine-api/pods/a-1/cluster-autoscaler/cluster-autoscaler/logs/current.log",
            &line,
        );
    };
    let mut hosts = Vec::new();
    for at in [300.0, 900.0] {
        say(
            &mut world,
            at - 1.0,
            "Scale-up: setting group MachineSet/openshift-machine-api/demo-k4x9q-worker-c size to 1".into(),
        );
        let host = world.booted('c', at, 60.0, 500.0);
        say(
            &mut world,
            at + 540.0,
            format!("Marking unregistered node pending-machine-openshift-machine-api_{} for removal", host.name),
        );
        world.delete_pass(&host, at + 541.0);
        world.finish_deleting(&host, at + 545.0);
        hosts.push(host);
    }
    let cluster = check(world.into_files(), "error remediation-loop ×2", "the autoscaler deleted 2 machines");
    assert!(reason_of(&cluster, &hosts[1], "join").unwrap().contains("autoscaler asked"));
    assert!(reason_of(&cluster, &hosts[1], "removal").unwrap().contains("no Node in time"));
}

#[test]
fn the_control_planes_set_says_why_it_replaces_a_machine() {
    let (mut world, _) = working(Provider::Aws);
    let (old, name) = (world.masters[0].clone(), "control-plane-machine-set-operator");
    let message =
        format!(r#""Machine requires an update" name="cluster" index=0 name="{}" diff=["Type: a != b"]"#, old.name);
    let line = format!("{} I0304 10:15:00.000000 1 updates.go:1] {message}", world.time(900.0));
    world.append(&format!("namespaces/openshift-machine-api/pods/{name}-1/{name}/{name}/logs/current.log"), &line);
    world.delete_pass(&old, 1200.0);
    world.finish_deleting(&old, 1260.0);
    assert!(reason_of(&open(world.into_files()), &old, "removal").unwrap().contains("Type: a != b"));
}
