//! Stories that are easy to take for another.

use serde_json::json;

use super::*;

/// A healthy cluster, gathered a day on.
fn next_day(platform: Provider) -> (World, Host) {
    let (mut world, host) = working(platform);
    world.gathered = 86_400.0;
    (world, host)
}

#[test]
fn a_pending_csr_that_the_kubelet_stopped_filing_is_no_error() {
    let (mut world, host) = next_day(Provider::Azure);
    let stale = world.csr(&host, true, 500.0, None);
    let mut files = world.into_files();
    files.retain(|(path, _)| !path.contains("approver") && (!path.contains("/csr-") || path.contains(&stale)));
    check(files, "warning csr-not-approved? ×1", "probably approved and swept");
}

#[test]
fn a_csr_that_a_deleted_host_left_behind_is_no_stalled_host() {
    for serving in [false, true] {
        let mut world = next_day(Provider::Azure).0;
        let gone = world.host("worker-gone", None);
        world.csr(&gone, serving, 500.0, None);
        check(world.into_files(), "", "unknown");
    }
}

#[test]
fn a_log_that_starts_late_does_not_make_an_old_instance_new() {
    let mut world = next_day(Provider::OpenStack).0;
    let host = world.worker('c', 0.0);
    world.provision(&host);
    world.ignite(&host, 80.0);
    world.await_node(&host, 86_000.0, f64::MAX);
    check(world.into_files(), "error silent-after-ignition ×1", "no CSR followed in 23h");
}

#[test]
fn a_log_alone_does_not_fault_a_machine_that_it_only_updates() {
    let mut world = World::new(Provider::Gcp, "4.16.1", 1800.0);
    let host = world.host("master-9", None);
    world.says(&host, 10.0, 'E', "failed to check if machine exists: timeout");
    world.says(&host, 700.0, 'E', "failed to check if machine exists: timeout");
    world.says(&host, 800.0, 'I', "reconciling machine triggers idempotent update");
    let mut files = world.into_files();
    files.retain(|(path, _)| path.contains("/machine-controller/"));
    assert_eq!(verdicts(&open(files), Severity::Error), "");
}

#[test]
fn without_machines_a_silent_host_goes_by_its_address() {
    let mut world = working(Provider::VSphere).0;
    let host = world.booted('c', 0.0, 80.0, 0.0);
    let cluster =
        check(without(world, &["openshift-machine-api"]), "error silent-after-ignition ×1", "no CSR followed");
    assert_eq!(cluster.findings()[0].machines, [host.address]);
}

#[test]
fn a_server_error_belongs_to_the_host_that_asked_again() {
    let mut world = working(Provider::Azure).0;
    world.booted('c', 0.0, 400.0, 1800.0);
    let other = world.healthy('a', 0.0, 403.0, 560.0);
    world.log(Log::Server, 414.0, 'E', "couldn't get config for req: {worker}, error: the store timed out");
    world.ignite(&other, 418.0);
    assert_eq!(verdicts(&open(world.into_files()), Severity::Error), "error silent-after-ignition ×1");
}

#[test]
fn an_accepted_create_is_no_instance_while_the_controller_keeps_creating() {
    let mut world = working(Provider::VSphere).0;
    let host = world.worker('c', 0.0);
    for at in [10.0, 40.0, 1700.0] {
        world.says(&host, at - 1.0, 'I', "does not exist");
        world.attempt(&host, at);
        world.info(
            Log::Machine,
            at + 0.5,
            &format!("Waiting for IPAddressClaims associated with machine {}", host.name),
        );
        world.says(&host, at + 1.0, 'I', "created instance, requeuing");
    }
    check(world.into_files(), "error slow-stage ×1", "Waiting for IPAddressClaims");
}

#[test]
fn a_vm_in_error_is_a_failed_create_though_it_exists() {
    let mut world = working(Provider::Azure).0;
    let host = world.worker('c', 0.0);
    world.launch(&host, 10.0);
    world.await_node(&host, 30.0, f64::MAX);
    world.machine(&host)["status"]["providerStatus"] = json!({"vmState": "Failed"});
    check(world.into_files(), "error create-failed ×1", "state was Failed");
}

#[test]
fn an_instance_that_keeps_dying_is_no_stale_answer() {
    let mut world = working(Provider::Gcp).0;
    let host = world.worker('c', 0.0);
    for at in [10.0, 100.0, 200.0] {
        world.says(&host, at - 1.0, 'I', "Machine does not exist");
        world.launch(&host, at);
    }
    check(world.into_files(), "error instance-vanished ×1", "launched again 2 times");
}

#[test]
fn a_namesakes_life_is_not_the_machines() {
    let (mut world, host) = working(Provider::Azure);
    world.delete_pass(&host, 500.0);
    world.finish_deleting(&host, 520.0);
    world.declare(&host, 600.0);
    world.launch(&host, 610.0);
    check(world.into_files(), "error ignition-not-reached ×1", "has existed for 19m");
}

#[test]
fn a_client_csr_of_an_existing_node_is_not_a_late_boot() {
    let (mut world, host) = next_day(Provider::Azure);
    world.register(&host, 246.0, None);
    world.csr(&host, false, 85_000.0, None);
    check(
        world.into_files(),
        "error csr-not-approved ×1, error node-not-ready network ×1",
        "certificate probably expired",
    );
}

#[test]
fn a_ready_node_that_nobody_initialised_takes_no_pods() {
    let (mut world, host) = working(Provider::Azure);
    world.node(&host)["spec"]["taints"] = json!([{"key": "node.cloudprovider.kubernetes.io/uninitialized"}]);
    check(world.into_files(), "error node-not-ready ×1", "has not initialised it");
}

#[test]
fn a_scale_up_that_makes_no_machine_is_an_error() {
    let (mut world, host) = working(Provider::Azure);
    let set = host.set.unwrap();
    world.scale(&set, 3, true);
    world.info(
        Log::MachineSet,
        600.0,
        &format!("Too few replicas for a/v1, Kind=MachineSet ns/{set}, need 3, creating 2"),
    );
    world.log(Log::MachineSet, 600.1, 'E', "Unable to create Machine: the webhook says no");
    check(world.into_files(), "error count-mismatch ×0", "Unable to create Machine: the webhook says no");
}

#[test]
fn of_two_drains_only_one_is_held_by_the_budget() {
    let (mut world, first) = working(Provider::Azure);
    let second = world.healthy('c', 0.0, 65.0, 235.0);
    world.log(
        Log::Machine,
        1700.0,
        'E',
        "error when evicting pods/\"db-0\" -n \"shop\" (will retry after 5s): over its disruption budget",
    );
    for (host, at, error) in [
        (&first, 1701.0, "error when waiting for pod \"web-0\" terminating"),
        (&second, 1702.0, "error when evicting pods/\"db-0\""),
    ] {
        world.scale(host.set.as_deref().unwrap(), 0, true);
        world.delete_pass(host, 600.0);
        world.log(Log::Machine, at, 'W', &format!("drain failed for machine \"{}\": {error}", host.name));
    }
    check(
        world.into_files(),
        "error drain-blocked ×1, error drain-blocked disruption-budget ×1",
        "waits for the end of web-0",
    );
}

#[test]
fn cluster_api_names_its_machine_in_a_key() {
    let rules = Rules::load(&[]).unwrap();
    let reading = rules.read(
        crate::rules::Speaker::any_of(crate::Source::Controller),
        r#""Drain successful" Machine="openshift-cluster-api/demo-1""#,
    );
    assert_eq!(reading.unwrap().statement.unwrap().machine.as_deref(), Some("demo-1"));
}
