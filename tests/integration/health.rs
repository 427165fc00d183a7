//! Whether the cluster is well at the gather, and how that is said. The inputs are made up, except where a test says so.

use serde_json::{Value, json};

use crate::made_up::{Answer, at, condition, diagnose, items, node, object};
use crate::support::{Scratch, list, text};

const NODES: &str = "cluster-scoped-resources/core/nodes.yaml";
const ENDPOINTS: &str = "etcd_info/endpoint_health.json";
const ALERTS: &str = "monitoring/prometheus/rules.json";
const ROUTERS: &str = "namespaces/openshift-ingress/core/pods.yaml";
const OPERATORS: &str = "cluster-scoped-resources/config.openshift.io/clusteroperators.yaml";

/// `node-1` to `node-3`, at `192.0.2.1` and on.
fn nodes(down: Option<u32>) -> String {
    items(&[1, 2, 3].map(|number| {
        let address = json!([{"type": "InternalIP", "address": format!("192.0.2.{number}")}]);
        let mut node = node(&format!("node-{number}"), json!({"status": {"addresses": address}}));
        if down == Some(number) {
            node["status"]["conditions"] = json!([condition(20, "Ready", "Unknown", "NodeStatusUnknown", "Silent.")]);
        }
        node
    }))
}

/// Gathered at minute 60. Later files replace earlier ones.
fn gather(files: &[(&str, &str)]) -> Answer {
    let nodes = nodes(None);
    diagnose(&[&[(NODES, &*nodes), ("timestamp", "2031-03-04 11:00:00.1 +0000 UTC m=+0.1\n")], files].concat())
}

fn endpoints(unhealthy: &[u32]) -> String {
    let endpoint = |number: u32| {
        let error = if unhealthy.contains(&number) { "the loom is jammed" } else { "" };
        json!({"endpoint": format!("https://192.0.2.{number}:2379"), "health": error.is_empty(), "error": error})
    };
    let socket = json!({"endpoint": "unixs://192.0.2.1:0", "health": false, "error": "no such socket"});
    json!([endpoint(1), endpoint(2), endpoint(3), socket]).to_string()
}

fn alerts(alerts: &[(&str, &str, &str)]) -> String {
    let alert = |&(name, severity, state): &(&str, &str, &str)| {
        let labels = json!({"alertname": name, "severity": severity, "namespace": "openshift-ingress"});
        json!({"labels": labels, "annotations": {"description": "The loom is cold."}, "state": state, "activeAt": at(40)})
    };
    json!({"data": {"groups": [{"rules": [{"alerts": Vec::from_iter(alerts.iter().map(alert))}, {"type": "recording"}]}]}})
        .to_string()
}

fn router(name: &str, node: &str, since: u32, restarts: u32, waiting: &str) -> Value {
    let status = json!({"name": "router", "ready": false, "restartCount": restarts,
        "state": {"waiting": {"reason": waiting, "message": "the shelf is empty"}},
        "lastState": {"terminated": {"exitCode": 1, "message": "starting\nerror: the shuttle is stuck"}}});
    let owner = json!([{"kind": "ReplicaSet", "name": "router-default-5d8f7"}]);
    let more = json!({
        "metadata": {"namespace": "openshift-ingress", "ownerReferences": owner},
        "spec": {"nodeName": node},
        "status": {"phase": "Running", "containerStatuses": [status], "conditions": [condition(since, "Ready", "False", "", "")]},
    });
    object("v1", "Pod", name, more)
}

fn operator(name: &str, message: &str) -> Value {
    let conditions = [condition(30, "Degraded", "True", "Trouble", message)];
    object("config.openshift.io/v1", "ClusterOperator", name, json!({"status": {"conditions": conditions}}))
}

fn causes_of(answer: &Answer, kind: &str) -> Vec<String> {
    let own = list(&answer.json["findings"]).iter().filter(|finding| finding["kind"] == kind);
    own.flat_map(|finding| list(&finding["because"])).map(|id| text(id).to_owned()).collect()
}

#[test]
fn what_every_healthy_cluster_has_raises_nothing() {
    let firing = alerts(&[("Watchdog", "none", "firing"), ("LoomCold", "critical", "pending")]);
    let young = items(&[router("router-a", "node-1", 58, 1, "CrashLoopBackOff")]);
    let kernel = "[    4.100000] igb: eno2 NIC Link is Down\n[ 900.000000] I/O error, dev sr0, sector 0\n";
    let answer = gather(&[
        (ENDPOINTS, &endpoints(&[])),
        ("etcd_info/alarm_list.json", "{}"),
        (ALERTS, &firing),
        (ROUTERS, &young),
        ("namespaces/shop/core/pods.yaml", &young.replace("openshift-ingress", "shop").replace(": 1,", ": 99,")),
        ("nodes/node-1/dmesg", kernel),
    ]);
    assert_eq!(answer.json["findings"], json!([]));
    assert_eq!([&answer.json["status"], &answer.json["headline"]], ["healthy", "Healthy: 3 of 3 Nodes are Ready."]);
    assert!(list(&answer.json["checked"]["sources"]).contains(&json!("etcd's health")));
}

#[test]
fn a_command_that_failed_at_the_gather_checks_nothing() {
    let answer = gather(&[(ENDPOINTS, ""), (ALERTS, "\n")]);
    assert!(list(&answer.json["checked"]["missing"]).contains(&json!("the platform's Pods")));
    assert!(list(&answer.json["checked"]["sources"]).iter().all(|source| !text(source).contains("etcd")));
}

#[test]
fn etcd_is_judged_by_its_members_and_its_alarms() {
    let one = gather(&[(ENDPOINTS, &endpoints(&[2]))]);
    one.is(&["error etcd-unhealthy node-2"]).says("the loom is jammed").says("One more would cost the quorum");
    assert_eq!(one.json["headline"], "Broken: etcd is unhealthy; 3 of 3 Nodes are Ready.");
    gather(&[(ENDPOINTS, &endpoints(&[2, 3]))]).says("too few for a quorum");
    let members = r#"{"members":[{"ID":15000000000000000001,"name":"node-3"}]}"#;
    let alarm = r#"{"alarms":[{"memberID":15000000000000000001,"alarm":1}]}"#;
    gather(&[("etcd_info/member_list.json", members), ("etcd_info/alarm_list.json", alarm)])
        .is(&["error etcd-unhealthy node-3"])
        .says("NOSPACE");
    let all_answer_so = endpoints(&[1, 2, 3]).replace("the loom is jammed", "Active Alarm(s): NOSPACE ");
    let full = gather(&[(ENDPOINTS, &all_answer_so)]);
    assert_eq!(full.json["headline"], "Broken: etcd has the alarm NOSPACE; 3 of 3 Nodes are Ready.");
}

#[test]
fn failing_routers_are_one_incident_with_their_operator_and_their_alert() {
    let routers =
        items(&[1, 2].map(|n| router(&format!("router-{n}"), &format!("node-{n}"), 25, 9, "CrashLoopBackOff")));
    let operators = items(&[operator("ingress", "no replica is up"), operator("storage", "the bucket is gone")]);
    let firing = alerts(&[("LoomCold", "critical", "firing"), ("LoomDusty", "warning", "firing")]);
    let answer = gather(&[(ROUTERS, &routers), (OPERATORS, &operators), (ALERTS, &firing)]);
    answer.says("2 pods of router-default in openshift-ingress keep crashing").says("the shuttle is stuck");
    answer.says("1 alert below critical fires: LoomDusty").says("the bucket is gone");
    assert_eq!(answer.json["status"], "degraded");
    assert_eq!([causes_of(&answer, "operator-degraded"), causes_of(&answer, "alert-firing")], [["pod-failing-1"]; 2]);
    let owners = list(&answer.json["findings"]).iter().filter(|finding| finding["kind"] == "operator-degraded");
    assert_eq!(Vec::from_iter(owners.map(|it| text(&it["owner"]))), ["The ingress operator", "The storage operator"]);
    gather(&[(ROUTERS, &items(&[router("router-a", "node-1", 25, 0, "ImagePullBackOff")]))])
        .is(&["warning pod-failing image-pull node-1"])
        .says("the shelf is empty");
}

#[test]
fn an_operator_is_known_by_the_namespaces_that_it_lists() {
    let mut edge = operator("edge", "no replica is up");
    edge["status"]["relatedObjects"] = json!([{"resource": "namespaces", "name": "openshift-ingress"}]);
    let routers = items(&[router("router-a", "node-1", 25, 9, "CrashLoopBackOff")]);
    let answer = gather(&[(ROUTERS, &routers), (OPERATORS, &items(&[edge]))]);
    assert_eq!(causes_of(&answer, "operator-degraded"), ["pod-failing-1"]);
}

#[test]
fn what_fails_on_a_node_that_is_down_follows_from_that() {
    let routers = [2, 3].map(|n| router(&format!("router-{n}"), &format!("node-{n}"), 25, 9, "CrashLoopBackOff"));
    let answer = gather(&[(NODES, &nodes(Some(2))), (ENDPOINTS, &endpoints(&[2])), (ROUTERS, &items(&routers))]);
    assert_eq!([causes_of(&answer, "etcd-unhealthy"), causes_of(&answer, "pod-failing")], [["node-not-ready-1"]; 2]);
    let headline = "Broken: node-2 is not Ready and pods of router-default are failing; 2 of 3 Nodes are Ready.";
    assert_eq!(answer.json["headline"], headline);
}

#[test]
fn a_kernels_errors_and_a_killed_server_are_tied_to_their_hosts() {
    let kernel = "[    2.000000] rtc: setting system clock to 2031-03-04T10:00:02 UTC\n\
                  [ 1080.000000] Out of memory: Killed process 812 (loom)\n\
                  [ 1100.000000] Memory cgroup out of memory: Killed process 9 (shuttle)\n";
    let ends = "I0304 10:05:00.000000 1 main.go:235] Termination finished with exit code 0\n\
                I0304 10:07:00.000000 1 main.go:235] Termination finished with exit code 137\n";
    let answer = gather(&[
        (NODES, &nodes(Some(2))),
        ("nodes/node-2/dmesg", kernel),
        ("static-pods/kube-apiserver/node-1-termination.log", ends),
    ]);
    answer.is(&["error node-not-ready node-2", "warning host-failed pressure node-2"]);
    answer.says("killed a process at 10:18:00").says("did not end in good order at 10:07:00");
    assert_eq!(causes_of(&answer, "node-not-ready"), ["host-failed-1"]);
}

#[test]
fn a_control_plane_node_without_an_etcd_member_is_a_warning() {
    let labels = json!({"metadata": {"labels": {"node-role.kubernetes.io/master": ""}}});
    let masters = items(&[1, 2, 3].map(|number| node(&format!("node-{number}"), labels.clone())));
    let with_members = |numbers: &[u32]| {
        let members = Vec::from_iter(numbers.iter().map(|n| json!({"ID": n, "name": format!("node-{n}")})));
        gather(&[(NODES, &masters), ("etcd_info/member_list.json", &json!({"members": members}).to_string())])
    };
    with_members(&[1, 3]).is(&["warning etcd-unhealthy node-2"]).says("2 members for 3 control plane Nodes");
    with_members(&[1, 2, 3]).is(&[]);
}

#[test]
fn a_pod_fails_between_two_crashes_too_and_while_it_cannot_be_created() {
    let running = |last_started: u32| {
        let mut pod = router("router-a", "node-1", 58, 14, "");
        let status = &mut pod["status"]["containerStatuses"][0];
        status["state"] = json!({"running": {"startedAt": at(59)}});
        status["lastState"] =
            json!({"terminated": {"exitCode": 1, "startedAt": at(last_started), "finishedAt": at(58)}});
        gather(&[(ROUTERS, &items(&[pod]))])
    };
    running(57).is(&["warning pod-failing crash node-1"]);
    running(10).is(&[]);
    gather(&[(ROUTERS, &items(&[router("router-a", "node-1", 15, 0, "ContainerCreating")]))])
        .says("not started in 45m");
}

#[test]
fn a_link_is_down_until_the_kernel_says_that_it_is_up() {
    let down = "[    2.000000] rtc: setting system clock to 2031-03-04T10:00:02 UTC\n[ 900.000000] eno1: Link down\n";
    let status = |kernel: &str| gather(&[("nodes/node-2/dmesg", kernel)]).json["status"].clone();
    assert_eq!([status(down), status(&format!("{down}[ 905.000000] eno1: Link up\n"))], ["degraded", "healthy"]);
}

#[test]
fn logs_alone_never_make_a_cluster_healthy() {
    assert_eq!(diagnose(&[("a.log", &crate::support::log_line(0, "all is well"))]).json["status"], "unknown");
}

/// Each opens with a short sentence, and its timelines print a little. Returns how many were run.
fn check_findings(scratch: &Scratch, json: &Value) -> usize {
    let mut commands_run = 0;
    for finding in list(&json["findings"]) {
        let summary = text(&finding["summary"]);
        assert!(summary.split(". ").next().unwrap().split(' ').count() <= 28, "{summary}");
        for command in list(&finding["commands"]).iter().filter_map(|it| text(it).strip_prefix("machline ")) {
            let mut run = scratch.command(env!("CARGO_BIN_EXE_machline"));
            let lines = scratch.finish(run.args(shlex::split(command).unwrap()), b"").exits(0).out.lines().count();
            assert!((1..=300).contains(&lines), "{command}: {lines} lines");
            commands_run += 1;
        }
    }
    commands_run
}

#[test]
fn every_demo_opens_briefly_and_suggests_commands_that_run() {
    let scratch = Scratch::new();
    let mut commands_run = 0;
    for name in scratch.run("demo --list").out.lines().filter_map(|line| line.split(' ').next()) {
        scratch.demo(name);
        let json = scratch.run(&format!("diagnose {name} --format json")).json();
        assert!(scratch.run(&format!("diagnose {name}")).out.starts_with(text(&json["headline"])), "{name}");
        commands_run += check_findings(&scratch, &json);
    }
    assert!(commands_run > 0);
}

#[test]
fn a_quiet_node_has_a_story_in_any_zone() {
    let scratch = Scratch::new();
    scratch.write("g/timestamp", "2031-03-04 11:00:00.1 +0000 UTC m=+0.1\n");
    scratch.write(&format!("g/{NODES}"), nodes(None));
    let event = json!({"kind": "Event", "apiVersion": "v1", "metadata": {"namespace": "shop"}, "firstTimestamp": at(32),
        "involvedObject": {"kind": "Pod", "name": "db-0"}, "reason": "Scheduled",
        "message": "Successfully assigned shop/db-0 to node-1"});
    scratch.write("g/events.json", items(&[event]));
    let story = scratch.run("diagnose g -m node-1 --around 12:30 --tz +02:00");
    story.prints("Ready since 12:01:00").prints("No NotReady spell").prints("Reboots and updates are not known");
    story.prints("12:32:00 started  shop/db-0");
    scratch.run("diagnose g -m node-1 --since 20m").prints("from 10:40:00").prints("no pod that started");
    let rows = scratch.run("timeline g --component db-0 --since 11:31 --tz europe/prague --format jsonl").json_lines();
    assert_eq!([&rows[0]["time"], &rows[0]["namespace"]], ["2031-03-04T10:32:00.000000000Z", "shop"]);
}

#[test]
fn a_warning_fails_the_command_only_if_that_is_asked_for() {
    let scratch = Scratch::new();
    scratch.write(&format!("g/{NODES}"), nodes(None));
    scratch.write(&format!("g/{OPERATORS}"), items(&[operator("storage", "the bucket is gone")]));
    for command in ["diagnose", "triage"] {
        scratch.run(&format!("{command} g")).exits(0);
        scratch.run(&format!("{command} g --fail-on warning")).exits(1);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_clusters_are_healthy_and_say_so_briefly() {
    for cluster in crate::corpus::BUNDLES {
        let scratch = crate::corpus::unpacked(cluster);
        let json = scratch.run("diagnose mg --format json").json();
        assert!(text(&json["headline"]).starts_with("Healthy: 6 of 6 Nodes are Ready."), "{}", json["headline"]);
        let answer = scratch.run("diagnose mg");
        assert!(answer.out.lines().count() <= 45, "{}", answer.out);
        // That one holds no ClusterOperators.
        assert_eq!(answer.out.contains("What the install waited for"), cluster != "gcp", "{}", answer.out);
        check_findings(&scratch, &json);
    }
}
