//! The stories that `machline demo` can tell.

use serde_json::json;

use super::flavours;
use super::world::{Host, Log, Provider, World};

pub(crate) struct Scenario {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    play: fn() -> World,
}

impl Scenario {
    /// Relative paths with their content.
    pub(crate) fn files(&self) -> Vec<(String, Vec<u8>)> {
        let mut files = (self.play)().into_files();
        files.push((
            "README.md".to_owned(),
            format!("A made-up cluster, written by `machline demo`.\n\n{}.\n", self.about).into_bytes(),
        ));
        files
    }
}

const fn scenario(name: &'static str, about: &'static str, play: fn() -> World) -> Scenario {
    Scenario { name, about, play }
}

pub(crate) const SCENARIOS: &[Scenario] = &[
    scenario(
        "aws",
        "AWS: a bit of everything; one worker is over quota, one is slow, and a controller loses its lease",
        tour,
    ),
    scenario(
        "vanished-instance",
        "AWS: a pending instance \"does not exist\" 0.1 s later, though it lives on for ten minutes",
        || vanishing(false),
    ),
    scenario("terminated-instance", "AWS: the twin of that, where someone did terminate the instance first", || {
        vanishing(true)
    }),
    scenario("powered-off", "vSphere: three workers, two ignition requests; the third VM is powered off", powered_off),
    scenario("csr-surplus", "vSphere: a worker never files a CSR, while 5 Nodes have 15 approved ones", csr_surplus),
    scenario("slow-boot", "Azure: all ask for ignition within three minutes, and join after 4, 11 and 21", slow_boot),
    scenario(
        "bad-credentials",
        "Azure: creating a NIC fails with 401 invalid_client; 5 Nodes for 6 Machines",
        bad_credentials,
    ),
    scenario("silent-after-ignition", "GCP: two ignition requests, and no worker ever joins", silent),
    scenario("slow-drain", "AWS: two machines drain one after the other; the last Node goes after 61 s", slow_drain),
    scenario("controller-oom", "Azure: the machine controller is OOM-killed while machines wait", controller_oom),
    scenario("no-capacity", "OpenStack: no host has room for the third worker", no_capacity),
    scenario("test-starts-early", "AWS: a CI test starts while workers are being replaced", test_starts_early),
    scenario("test-deadline", "AWS: a scale-down misses a CI test's 60 s deadline by about a second", test_deadline),
    scenario(
        "stuck-upgrade",
        "GCP: a day after the install, a disruption budget blocks an upgrade at the third worker",
        stuck_upgrade,
    ),
    scenario(
        "api-outage",
        "Azure: the API server goes away, so nodelink loses its lease, so three serving CSRs wait",
        api_outage,
    ),
    scenario(
        "hosted",
        "Hosted control plane: the ignition server cannot generate a new NodePool's config",
        flavours::hosted,
    ),
    scenario(
        "karpenter",
        "Karpenter: one Node is consolidated, one never registers, and one is over quota",
        flavours::karpenter,
    ),
    scenario(
        "assisted",
        "Assisted install: a host boots the discovery image again, so the install times out",
        flavours::assisted,
    ),
    scenario("healthy", "GCP: three workers join, and nothing is wrong", || healthy().0),
    scenario("node-down", "GCP: the same cluster later; a worker reboots by itself, and then falls silent", node_down),
];

/// Without a name, the first.
pub(crate) fn find(name: Option<&str>) -> Result<&'static Scenario, String> {
    SCENARIOS.iter().find(|scenario| name.is_none_or(|name| name == scenario.name)).ok_or_else(|| {
        let names: Vec<&str> = SCENARIOS.iter().map(|scenario| scenario.name).collect();
        format!("no demo is named '{}'; there are {}", name.unwrap_or_default(), names.join(", "))
    })
}

fn tour() -> World {
    let mut world = World::new(Provider::Aws, "4.18.3", 1080.0);
    world.healthy('a', 0.0, 62.0, 215.0);
    for (zone, ignition, csr) in [('b', 75.0, 290.0), ('c', 84.0, 305.0)] {
        let host = world.booted(zone, 0.0, ignition, 430.0);
        world.join(&host, csr, Some(432.0 + csr / 100.0));
    }
    world.lose_lease(Log::Nodelink, 281.6, 431.2);
    world.healthy('a', 20.0, 98.0, 790.0);

    let host = world.worker('c', 540.0);
    let reason = "This launch would pass the vCPU limit of 32 for this account";
    let record = world.run_instances(&host, 543.2);
    (record["errorCode"], record["errorMessage"]) = (json!("Client.VcpuLimitExceeded"), json!(reason));
    let request = record["requestID"].as_str().unwrap_or_default().to_owned();
    world.log(
        Log::Machine,
        543.25,
        'E',
        &format!("Error launching instance: VcpuLimitExceeded: {reason}\n\tstatus code: 400, request id: {request}"),
    );
    world.refuse(&host, 541.9, &format!("error launching instance: {reason}"));
    world.fail(&host, 543.31, &format!("error launching instance: {reason}"));
    world
}

fn with_two_workers(platform: Provider, version: &str, gathered: f64) -> (World, [Host; 2]) {
    let mut world = World::new(platform, version, gathered);
    let hosts = [world.healthy('a', 0.0, 58.0, 231.0), world.healthy('b', 0.0, 71.0, 248.0)];
    (world, hosts)
}

fn vanishing(was_terminated: bool) -> World {
    let (mut world, _) = with_two_workers(Provider::Aws, "4.3.0", 900.0);
    let host = world.worker('c', 600.0);
    world.launch(&host, 601.4);
    let gone = if was_terminated { 745.2 } else { 603.58 };
    if was_terminated {
        world.await_node(&host, 624.0, 720.0);
        world.terminate(&host, 731.0, "nightly-cleanup", "aws-cli/2.15");
    } else {
        world.terminate(&host, 1204.0, "demo-ci", "OpenShift/4.x Destroyer");
        for (at, word) in [(1204.0, "level=debug msg=Terminating"), (1236.0, "level=info msg=Terminated")] {
            world.append(
                ".openshift_install.log",
                &format!("time=\"{}\" {word} instance={}", world.stamp(at), host.instance),
            );
        }
    }
    world.says(&host, gone - 0.11, 'I', "reconciling Machine");
    world.says(&host, gone, 'I', "Instance does not exist");
    world.fail(&host, gone + 0.001, "Can't find created instance.");
    world
}

fn powered_off() -> World {
    let (mut world, _) = with_two_workers(Provider::VSphere, "4.8.12", 1500.0);
    let host = world.worker('c', 0.0);
    world.launch(&host, 12.6);
    world.await_node(&host, 35.0, f64::MAX);
    let status = &mut world.machine(&host)["status"];
    (status["addresses"], status["providerStatus"]["instanceState"]) =
        (json!([{"address": host.node, "type": "InternalDNS"}]), json!("poweredOff"));
    world
}

fn csr_surplus() -> World {
    let (mut world, [first, second]) = with_two_workers(Provider::VSphere, "4.8.2", 1620.0);
    world.booted('c', 0.0, 80.0, f64::MAX);
    for (host, serving, at) in [
        (&first, false, 330.0),
        (&first, true, 338.0),
        (&second, false, 352.0),
        (&second, true, 361.0),
        (&second, true, 415.0),
    ] {
        world.csr(host, serving, at, Some(at));
    }
    world
}

fn slow_boot() -> World {
    let mut world = World::new(Provider::Azure, "4.9.0", 1800.0);
    for (zone, ignition, ready) in [('a', 65.0, 240.0), ('b', 118.0, 660.0), ('c', 172.0, 1260.0)] {
        world.healthy(zone, 0.0, ignition, ready - 40.0);
    }
    world
}

fn bad_credentials() -> World {
    let (mut world, _) = with_two_workers(Provider::Azure, "4.7.38", 1200.0);
    let host = world.worker('c', 0.0);
    let body = r#"{"error":"invalid_client","error_description":"AADSTS7000215: Invalid client secret is provided.\r\nTrace ID: made-up"}"#;
    let error = format!(
        "failed to create nic {0}-nic for machine {0}: unable to create VM network interface: StatusCode=401 -- Original Error: Response body: {body}",
        host.name
    );
    world.refuse(&host, 14.2, &error);
    world.fail(&host, 15.6, &error);
    world
}

fn silent() -> World {
    let mut world = World::new(Provider::Gcp, "4.5.10", 2100.0);
    world.booted('a', 0.0, 41.0, f64::MAX);
    world.booted('b', 0.0, 55.0, f64::MAX);
    world
}

fn slow_drain() -> World {
    let (mut world, _) = with_two_workers(Provider::Aws, "4.2.0", 900.0);
    let [first, second] = [world.healthy('a', 300.0, 60.0, 220.0), world.healthy('b', 300.0, 66.0, 228.0)];
    for host in [&first, &second] {
        let set = host.set.as_deref().unwrap_or_default();
        world.info(Log::MachineSet, 600.0, &format!("Too many replicas for machine.openshift.io/v1beta1, Kind=MachineSet openshift-machine-api/{set}, need 1, deleting 1"));
    }
    for (host, at) in [(&first, 600.11), (&second, 620.25)] {
        world.delete_pass(host, at);
        world.log(
            Log::Machine,
            at + 20.12,
            'W',
            &format!("drain failed for machine \"{}\": global timeout reached: 20s", host.name),
        );
    }
    for (host, pass, drained) in [(&first, 640.4, 643.5), (&second, 645.1, 660.6)] {
        world.delete_pass(host, pass);
        world.finish_deleting(host, drained);
    }
    world
}

fn controller_oom() -> World {
    let mut world = World::new(Provider::Azure, "4.8.0", 1140.0);
    world.healthy('a', 0.0, 64.0, 236.0);
    for zone in ['b', 'c'] {
        world.worker(zone, 300.0);
    }
    world.kill(Log::Machine, 302.0, "OOMKilled", 6, None);
    world
}

fn no_capacity() -> World {
    let (mut world, _) = with_two_workers(Provider::OpenStack, "4.12.5", 1260.0);
    let host = world.worker('c', 0.0);
    for at in [13.0, 58.0, 140.0, 305.0, 630.0, 1215.0] {
        world.refuse(
            &host,
            at,
            "error creating Openstack instance: No valid host was found. There are not enough hosts available.",
        );
    }
    world
}

fn test_starts_early() -> World {
    let (mut world, old) = with_two_workers(Provider::Aws, "4.9.0", 1320.0);
    for (host, at) in old.iter().zip([600.2, 604.9]) {
        world.delete_pass(host, at);
        world.finish_deleting(host, at + 112.0);
    }
    world.healthy('c', 605.0, 63.0, 310.0);
    world.healthy('d', 605.0, 70.0, 334.0);
    world.test("every Machine has a Node", 680.0, 695.0, Some("2 of 7 machines have no node reference"));
    world.test("pods can be scheduled", 1010.0, 1022.0, None);
    world
}

fn test_deadline() -> World {
    let mut world = slow_drain();
    world.test("MachineSets grow and shrink together", 296.0, 660.0, Some("timed out after 60s waiting for 2 workers"));
    world
}

fn stuck_upgrade() -> World {
    const NEXT_DAY: f64 = 86_400.0;
    let mut world = World::new(Provider::Gcp, "4.17.9", NEXT_DAY + 3300.0);
    let hosts = ['a', 'b', 'c', 'd'].map(|zone| world.healthy(zone, 0.0, 60.0, 230.0));
    world.events.clear();
    world.upgrade("4.18.3", NEXT_DAY - 900.0);
    world.roll_out(&hosts, NEXT_DAY, 2);
    world.update(&hosts[0], NEXT_DAY + 5.0, 95.0);
    world.update(&hosts[1], NEXT_DAY + 350.0, 140.0);
    world.begin_update(&hosts[2], NEXT_DAY + 740.0);
    world.refuse_evictions(&hosts[2], NEXT_DAY + 748.0, NEXT_DAY + 3300.0, "orders-db-0");
    world
}

fn api_outage() -> World {
    let mut world = World::new(Provider::Azure, "4.18.3", 1200.0);
    world.event(150.0, "Namespace", "openshift-kube-apiserver", "ShutdownInitiated", "Received signal to terminate");
    world.outage(170.0, 280.0, "context deadline exceeded");
    world.lose_lease(Log::Nodelink, 281.6, 431.2);
    for (zone, csr) in [('a', 284.0), ('b', 297.0), ('c', 331.0)] {
        let host = world.booted(zone, 0.0, 70.0, 430.0);
        world.join(&host, csr, Some(432.0 + csr / 100.0));
    }
    world
}

fn healthy() -> (World, [Host; 3]) {
    let mut world = World::new(Provider::Gcp, "4.18.3", 900.0);
    let hosts = ['a', 'b', 'c'].map(|zone| world.healthy(zone, 0.0, 60.0, 230.0));
    (world, hosts)
}

fn node_down() -> World {
    let (mut world, [_, host, _]) = healthy();
    world.gathered = 3600.0;
    world.fall_silent(&host, 1500.0);
    world.recover(&host, 1650.0, true);
    world.fall_silent(&host, 2400.0);
    world
}
