//! Whatever names a host makes it a machine, which a finding can then blame. All of these inputs are made up.

use crate::support::{Scratch, list, log_line, text};

/// Each machine's name, and `kind machines` of each finding that is more than context.
fn judge(content: &str) -> (Vec<String>, Vec<String>) {
    let scratch = Scratch::new();
    scratch.write("input.txt", content);
    let diagnosis = scratch.run("diagnose --format json input.txt").json();
    let names = list(&diagnosis["machines"]).iter().map(|machine| text(&machine["name"]).to_owned());
    let alarms = list(&diagnosis["findings"]).iter().filter(|finding| finding["severity"] != "info");
    (names.collect(), alarms.map(|finding| format!("{} {}", text(&finding["kind"]), finding["machines"])).collect())
}

#[test]
fn a_host_that_only_its_journal_names() {
    let line = |second: u32, text: &str| format!("2031-03-04T10:00:{second:02}+0000 node1.example.com {text}\n");
    let journal = [
        line(1, "systemd[1]: Starting Kubernetes Kubelet..."),
        line(2, "kubelet[812]: E0304 10:00:02.000000 812 run.go:74] \"command failed\" err=\"the flux valve is shut\""),
        line(3, "systemd[1]: kubelet.service: Main process exited, code=exited, status=1/FAILURE"),
        line(3, "systemd[1]: kubelet.service: Failed with result 'exit-code'."),
    ];
    let (machines, alarms) = judge(&journal.concat());
    assert_eq!(machines, ["node1.example.com"]);
    assert_eq!(alarms, [r#"host-failed ["node1.example.com"]"#]);
}

#[test]
fn a_bare_metal_host_without_a_machine() {
    let (machines, alarms) = judge(
        "apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: rack2-u14
  creationTimestamp: \"2031-03-04T10:00:00Z\"
status:
  errorMessage: the controller at 192.0.2.14 does not answer
  errorType: registration error
  operationalStatus: error
  lastUpdated: \"2031-03-04T10:30:00Z\"
  provisioning:
    state: registering
",
    );
    assert_eq!(machines, ["rack2-u14"]);
    assert_eq!(alarms, [r#"create-failed ["rack2-u14"]"#]);
}

#[test]
fn a_machine_that_only_a_pasted_log_names() {
    let failure =
        "edge-worker-a-x7k2p: error creating machine: InsufficientInstanceCapacity: none is left in this zone";
    let (machines, alarms) = judge(&log_line(1, failure).replace(" I0304", " E0304"));
    assert_eq!(machines, ["edge-worker-a-x7k2p"]);
    assert_eq!(alarms, [r#"create-failed ["edge-worker-a-x7k2p"]"#]);
}

#[test]
fn a_machine_that_only_the_installer_names() {
    let (machines, alarms) = judge(
        "level=info msg=Waiting up to 15m0s (until 10:20AM UTC) for machines [edge-x7k2p-bootstrap edge-x7k2p-master-0] to provision...
level=debug msg=Machine edge-x7k2p-master-0 has not yet provisioned: Pending
level=error msg=failed to fetch Cluster: failed to generate asset \"Cluster\": failed to create cluster: control-plane machines were not provisioned within 15m0s
",
    );
    assert!(machines.contains(&"edge-x7k2p-master-0".to_owned()), "{machines:?}");
    assert!(alarms[0].starts_with("install-failed") && alarms[0].contains("edge-x7k2p-master-0"), "{alarms:?}");
}
