//! Errors in words that no rule knows still reach a finding.

use serde_json::json;

use super::*;

const STRANGE: &str = "the marmalade has declined to settle";

fn log(lines: &[String]) -> Files {
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    vec![("paste.log".to_owned(), text.into_bytes())]
}

fn line(level: char, second: usize, text: &str) -> String {
    let clock = format!("10:{:02}:{:02}", second / 60, second % 60);
    format!("2025-03-04T{clock}Z {level}0304 {clock}.000000 1 main.go:7] {text}")
}

#[test]
fn a_machine_without_an_instance_quotes_its_last_complaint() {
    let mut world = working(Provider::Aws).0;
    let host = world.worker('c', 0.0);
    world.log(Log::Machine, 30.0, 'E', &format!("{}: an earlier grumble", host.name));
    world.log(Log::Machine, 1700.0, 'E', &format!("{}: {STRANGE}", host.name));
    let cluster = check(world.into_files(), "error create-failed ×1", STRANGE);
    assert_eq!(cluster.findings()[0].stage, Some(crate::Milestone::InstanceCreated));
}

#[test]
fn a_stall_without_a_cause_gets_a_lead() {
    let mut world = working(Provider::Azure).0;
    let host = world.booted('c', 0.0, 80.0, 1800.0);
    world.log(Log::Machine, 1500.0, 'W', &format!("{}: {STRANGE}", host.name));
    let told = format!("A lead: the last complaint about it, from machine-controller, is \"{STRANGE}\"");
    check(world.into_files(), "error silent-after-ignition ×1", &told);

    let mut world = working(Provider::Aws).0;
    world.worker('c', 0.0);
    world.log(Log::Machine, 1700.0, 'E', STRANGE);
    check(world.into_files(), "error slow-stage ×1", &format!("which names no machine, is \"{STRANGE}\""));
}

#[test]
fn an_error_that_goes_on_is_told_though_every_machine_is_ready() {
    for (last, expected) in [(17, "warning unexplained-error ×1"), (9, "")] {
        let (mut world, host) = working(Provider::Azure);
        for round in 3..=last {
            world.log(Log::Machine, f64::from(round * 100), 'E', &format!("{}: {STRANGE}", host.name));
        }
        assert_eq!(verdicts(&open(world.into_files()), Severity::Info), expected);
    }
}

#[test]
fn a_lone_log_gets_a_verdict_of_its_own() {
    check(log(&[line('I', 0, "starting"), line('F', 1, STRANGE)]), "warning unexplained-error ×0", STRANGE);
    let panic = [line('I', 0, "starting"), format!("panic: {STRANGE}\n\ngoroutine 1 [running]:\nmain.main()")];
    check(log(&panic), "warning unexplained-error ×0", &format!("\"panic: {STRANGE}\""));
    assert_eq!(verdicts(&open(log(&[line('I', 0, "starting")])), Severity::Info), "");

    // A long log's errors count only if they last.
    let calm = |from: usize| (from..from + 1500).map(|second| line('I', second, "all is well, and so is the rest"));
    let passed: Vec<String> = [line('E', 0, STRANGE)].into_iter().chain(calm(1)).collect();
    assert_eq!(verdicts(&open(log(&passed)), Severity::Info), "info unexplained-error ×0");
    let lasts: Vec<String> = calm(0).chain((1500..1510).map(|second| line('E', second, STRANGE))).collect();
    check(log(&lasts), "warning unexplained-error ×0", "settle\" (10 times)");
}

#[test]
fn an_address_that_cannot_be_reached_is_compared_with_the_clusters_own() {
    for (dialled, told) in [
        ("198.51.100.6", "198.51.100.6 is this cluster's own ingress address"),
        ("198.51.100.5", "198.51.100.5 is this cluster's own API address"),
        ("203.0.113.9", "connection refused\". New machines had to wait for it."),
    ] {
        let mut world = working(Provider::VSphere).0;
        let status = json!({"platformStatus": {"type": "VSphere", "vsphere": {
            "apiServerInternalIPs": ["198.51.100.5"], "ingressIP": "198.51.100.6",
        }}});
        let infrastructure = world.objects.iter_mut().find(|(path, _)| path.contains("infrastructures")).unwrap().1;
        infrastructure["status"] = status;
        let host = world.worker('c', 0.0);
        let error = format!("failed to check if machine exists: dial tcp {dialled}:443: connect: connection refused");
        world.log(Log::Machine, 1700.0, 'E', &format!("{}: {error}", host.name));
        let cluster = check(world.into_files(), "error cloud-unreachable network ×1", told);
        assert_eq!(cluster.findings()[0].summary.contains("own"), dialled.starts_with("198"));
    }
}
