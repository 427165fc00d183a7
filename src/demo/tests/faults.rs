//! The kinds and causes that have no demo.

use serde_json::json;

use super::*;
use crate::State;

/// A third worker, up to the point where it has asked for its config.
fn booting(platform: Provider) -> (World, Host) {
    let mut world = working(platform).0;
    let host = world.booted('c', 0.0, 80.0, 1800.0);
    (world, host)
}

/// A worker whose deletion began at 600 s.
fn deleting() -> (World, Host) {
    let (mut world, host) = working(Provider::Azure);
    world.machine(&host)["metadata"]["deletionTimestamp"] = json!(world.stamp(600.0));
    world.machine(&host)["status"]["phase"] = json!("Deleting");
    world.delete_pass(&host, 600.2);
    (world, host)
}

#[test]
fn a_refusal_gets_its_cause_from_the_clouds_words() {
    for (error, cause) in [
        ("UnauthorizedOperation: no", " permissions"),
        ("InsufficientInstanceCapacity: none", " capacity"),
        ("error getting AMI: none matches", " config"),
        ("the moon is full", ""),
    ] {
        let mut world = working(Provider::Aws).0;
        let host = world.worker('c', 0.0);
        world.refuse(&host, 20.0, &format!("failed to launch instance: {error}"));
        check(world.into_files(), &format!("error create-failed{cause} ×1"), &format!("{error}\""));
    }
}

#[test]
fn a_refusal_that_ends_is_a_warning() {
    let mut world = working(Provider::Gcp).0;
    let host = world.worker('c', 0.0);
    world.refuse(&host, 20.0, "Quota 'CPUS' exceeded");
    world.launch(&host, 300.0);
    world.ignite(&host, 360.0);
    world.join(&host, 530.0, None);
    check(world.into_files(), "warning create-failed quota ×1", "before it worked");
}

#[test]
fn an_unreachable_cloud_is_the_waiting_machines_one_error() {
    for (error, cause) in [("dial tcp: i/o timeout", "network"), ("AuthFailure: who?", "credentials")] {
        let mut world = working(Provider::Aws).0;
        let host = world.worker('c', 300.0);
        for at in [301.0, 400.0, 900.0, 1700.0] {
            world.says(&host, at, 'E', &format!("failed to check if machine exists: {error}"));
        }
        check(world.into_files(), &format!("error cloud-unreachable {cause} ×1"), error);
    }
}

#[test]
fn an_instance_that_dies_at_once_failed_to_launch() {
    let mut world = working(Provider::Aws).0;
    let host = world.worker('c', 600.0);
    world.launch(&host, 602.0);
    world.says(&host, 630.0, 'W', "Instance state terminated");
    world.fail(&host, 631.0, "Can't find created instance.");
    check(world.into_files(), "error instance-vanished launch-failed? ×1", "died as it launched");
}

#[test]
fn two_launches_for_one_machine_are_a_duplicate() {
    let (mut world, host) = working(Provider::Aws);
    world.run_instances(&host, 9.0)["responseElements"] =
        json!({"instancesSet": {"items": [{"instanceId": "i-0feed"}]}});
    check(world.into_files(), "warning instance-duplicated ×1", "i-0feed");
}

#[test]
fn a_host_that_never_asks_is_blamed_only_as_far_as_the_logs_reach() {
    let launched = || {
        let mut world = working(Provider::Azure).0;
        let host = world.worker('c', 0.0);
        world.launch(&host, 12.0);
        world
    };
    check(launched().into_files(), "error ignition-not-reached ×1", "never asked");
    check(without(launched(), &["machine-config-server"]), "error evidence-gap? ×1", "no Machine Config Server log");
}

#[test]
fn behind_a_load_balancer_silence_is_not_certain() {
    let cluster =
        check(booting(Provider::Aws).0.into_files(), "error silent-after-ignition? ×1", "inferred from timing");
    assert!(verdicts(&cluster, Severity::Info).contains("info evidence-gap ×1"));
}

#[test]
fn a_server_that_cannot_answer_fails_ignition() {
    let (mut world, _) = booting(Provider::Gcp);
    world.log(Log::Server, 80.9, 'E', "couldn't get config for req: {worker}, error: could not fetch pool worker");
    check(world.into_files(), "error ignition-failed ×1", "could not fetch pool");
}

#[test]
fn a_young_machine_is_only_provisioning() {
    let mut world = working(Provider::Gcp).0;
    let host = world.booted('c', 1300.0, 60.0, 500.0);
    let machines = check(world.into_files(), "", "").machines();
    assert_eq!(machines.iter().find(|machine| machine.name == host.name).unwrap().state, State::Provisioning);
}

#[test]
fn a_pending_client_csr_gets_the_approvers_reason() {
    for (refusal, cause) in [
        ("CSR: failed to find machine for node NODE, cannot approve", " name-mismatch"),
        ("CSR: CSR creation time x not in range (a, b)", " too-late"),
        ("Pending CSRs: 120; Ignoring all CSRs as too many recent pending CSRs seen", " pending-limit"),
        ("nothing to say", ""),
    ] {
        let (mut world, host) = booting(Provider::Azure);
        let csr = world.csr(&host, false, 260.0, None);
        world.log(
            Log::Approver,
            261.0,
            'E',
            &refusal.replacen("CSR:", &format!("{csr}:"), 1).replace("NODE", &host.node),
        );
        check(world.into_files(), &format!("error csr-not-approved{cause} ×1"), "pending for 25m40s");
    }
}

#[test]
fn a_denied_csr_says_so() {
    let (mut world, host) = booting(Provider::Azure);
    let csr = world.csr(&host, false, 260.0, None);
    world.csr_object(&csr)["status"] =
        json!({"conditions": [{"type": "Denied", "lastUpdateTime": world.stamp(300.0)}]});
    check(world.into_files(), "error csr-not-approved denied ×1", "Someone denied it");
}

#[test]
fn an_unlinked_node_explains_its_pending_serving_csr() {
    let (mut world, host) = booting(Provider::Azure);
    world.csr(&host, false, 260.0, Some(260.0));
    world.register(&host, 266.0, Some(300.0));
    world.csr(&host, true, 267.0, None);
    let expected = "error node-not-linked ×1, error csr-not-approved not-linked ×1";
    check(world.into_files(), expected, "That is why its serving CSR is pending");
}

#[test]
fn a_node_without_a_network_is_not_ready() {
    let (mut world, host) = booting(Provider::Azure);
    world.csr(&host, false, 260.0, Some(260.0));
    world.register(&host, 266.0, None);
    world.link(&host, 267.0);
    check(world.into_files(), "error node-not-ready network ×1", "network plugin");
}

#[test]
fn a_crashed_approver_is_blamed_for_the_pending_csr() {
    let (mut world, host) = booting(Provider::Azure);
    world.csr(&host, false, 260.0, None);
    world.kill(Log::Approver, 262.0, "Error", 9, None);
    check(world.into_files(), "error controller-restarted crash ×1", "machine-approver-controller crashed");
}

#[test]
fn an_outage_lasts_until_the_lease_is_back_whatever_is_logged_meanwhile() {
    let mut world = working(Provider::Azure).0;
    let host = world.booted('c', 0.0, 80.0, 300.0);
    world.info(Log::Nodelink, 250.0, "failed to renew lease openshift-machine-api/leader: timed out");
    world.info(
        Log::Nodelink,
        253.0,
        &format!("Adding providerID \"{}\" for machine \"{}\" to indexer", host.provider_id, host.name),
    );
    world.info(Log::Nodelink, 400.0, "successfully acquired lease openshift-machine-api/leader");
    world.join(&host, 260.0, Some(401.0));
    let expected = "warning controller-restarted lease-lost ×1, warning slow-stage ×1";
    check(world.into_files(), expected, "idle from 10:04:10 to 10:06:40");
}

#[test]
fn a_health_check_that_keeps_deleting_is_a_loop() {
    let mut world = working(Provider::Gcp).0;
    for at in [0.0, 550.0, 1100.0] {
        let host = world.booted('c', at, 60.0, 540.0);
        world.info(
            Log::HealthCheck,
            at + 540.0,
            &format!("openshift-machine-api/check/{}/: start remediation logic", host.name),
        );
        world.delete_pass(&host, at + 541.0);
        world.says(&host, at + 548.0, 'I', "machine deletion successful");
        world.remove(&host);
    }
    world.booted('c', 1650.0, 60.0, 150.0);
    check(world.into_files(), "error remediation-loop ×3", "deleted 3 machines");
}

#[test]
fn a_blocked_drain_names_the_pod_or_the_hook() {
    let (mut world, host) = deleting();
    let refusal = r#"error when evicting pods/"db-0" -n "shop" (will retry after 5s): Cannot evict pod as it would violate the pod's disruption budget."#;
    world.log(Log::Machine, 605.0, 'E', refusal);
    world.log(
        Log::Machine,
        620.0,
        'W',
        &format!("drain failed for machine \"{}\": global timeout reached: 20s", host.name),
    );
    check(world.into_files(), "error drain-blocked disruption-budget ×1", "shop/db-0");

    let (mut world, host) = deleting();
    world.machine(&host)["spec"]["lifecycleHooks"] = json!({"preDrain": [{"name": "Backup", "owner": "keeper"}]});
    check(world.into_files(), "error drain-blocked hook ×1", "Backup (owner keeper)");
}

#[test]
fn a_blocked_teardown_gets_its_cause() {
    for (error, cause) in
        [("node has attached volumes, requeuing", "volumes"), ("AuthorizationFailed: no", "permissions")]
    {
        let (mut world, host) = deleting();
        world.info(Log::Machine, 630.0, &format!("drain successful for machine \"{}\"", host.name));
        world.says(&host, 631.0, 'E', &format!("failed to delete machine: {error}"));
        check(world.into_files(), &format!("error teardown-blocked {cause} ×1"), error);
    }
}

#[test]
fn replicas_without_machines_do_not_add_up() {
    let (mut world, host) = working(Provider::Gcp);
    world.scale(&host.set.unwrap(), 3, true);
    check(world.into_files(), "warning count-mismatch ×0", "asks for 3 and has 1");
}

#[test]
fn a_months_old_healthy_cluster_gets_no_warning() {
    let mut world = World::new(Provider::Aws, "4.16.1", 9e6);
    let host = world.healthy('a', 0.0, 60.0, 230.0);
    world.node(&host)["status"]["conditions"][0]["lastTransitionTime"] = json!(world.stamp(8e6));
    check(
        without(world, &["/logs/", "certificatesigningrequests", "events", "cloudtrail", "host_service_logs"]),
        "",
        "",
    );
}
