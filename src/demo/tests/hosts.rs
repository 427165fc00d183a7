//! A host's own journal or console, given beside the bundle.

use super::*;
use crate::{Milestone, Query, Scope, Via};

const ASKS: &str = "ignition[700]: GET https://api-int.demo.example:22623/config/worker: attempt #1";
const PULLS: &str = "systemd[1]: Starting Machine Config Daemon Pull...";

pub(super) fn journal(world: &mut World, file: &str, lines: &[(f64, &str, &str)]) {
    for (at, host, text) in lines {
        world.append(file, &format!("{} {host} {text}", world.time(*at).layout("%b %d %H:%M:%S%.6f")));
    }
}

#[test]
fn a_journal_supplies_the_cause_and_makes_ignition_exact() {
    let mut world = working(Provider::Aws).0;
    let host = world.booted('c', 0.0, 80.0, 1800.0);
    let fails = "sh[900]: Error: initializing source docker://registry.example/os: no such host";
    let short = host.node.split('.').next().unwrap();
    journal(&mut world, "stuck.txt", &[(80.4, "localhost", ASKS), (120.0, short, PULLS), (125.0, short, fails)]);
    let cluster = check(world.into_files(), "error silent-after-ignition image-pull ×1", "no such host");
    let machines = cluster.machines();
    let asked =
        &machines.iter().find(|machine| machine.name == host.name).unwrap().milestones[&Milestone::IgnitionRequested];
    assert_eq!((&*asked.file, asked.inferred), ("stuck.txt", false));
}

#[test]
fn a_journal_splits_a_slow_first_boot() {
    let mut world = working(Provider::Azure).0;
    let name = world.healthy('c', 0.0, 80.0, 1100.0).node;
    let firstboot = "systemd[1]: Starting Machine Config Daemon Firstboot...";
    let reboot = "machine-config-daemon[9]: initiating reboot: Completing firstboot provisioning";
    journal(&mut world, "slow.log", &[(120.0, &name, PULLS), (900.0, &name, firstboot), (1020.0, &name, reboot)]);
    check(world.into_files(), "warning slow-stage ×1", "13m00s of that went on pulling");
}

#[test]
fn a_console_named_after_its_instance_shows_why_ignition_fails() {
    let mut world = working(Provider::Aws).0;
    let host = world.worker('c', 400.0);
    world.launch(&host, 402.0);
    let console = format!(
        "[    0.000000] Linux version 5\n[    1.000000] rtc: setting system clock to 2025-03-04T10:07:00 UTC\n[    9.000000] {ASKS}\n\
         [   19.000000] ignition[700]: GET error: Get \"https://api-int.demo.example:22623/config/worker\": dial tcp 192.0.2.200:22623: i/o timeout"
    );
    world.append(&format!("console-logs/{}", host.instance), &console);
    check(world.into_files(), "error ignition-failed ×1", "cannot reach the Machine Config Server");
}

#[test]
fn localhost_is_nobody_where_hosts_are_interleaved() {
    let (mut world, second) = working(Provider::Azure);
    let third = world.healthy('c', 0.0, 80.0, 250.0);
    journal(
        &mut world,
        "both.log",
        &[(70.0, "localhost", ASKS), (120.0, &second.node, PULLS), (121.0, &third.node, PULLS)],
    );
    let cluster = open(world.into_files());
    let entries =
        cluster.timeline(&Query::default().scope(Scope::All)).unwrap().filter(|entry| entry.file == "both.log");
    let owners: Vec<Vec<_>> =
        entries.map(|entry| entry.machines.into_iter().map(|link| (link.name, link.via)).collect()).collect();
    assert_eq!(owners, [vec![], vec![(second.name, Via::Host)], vec![(third.name, Via::Host)]]);
}
