//! The installer's log, in each of its forms. All of these logs are made up, but for the last.

use serde_json::Value;

use crate::support::{Scratch, list, text};

const START: &str = "DEBUG OpenShift Installer 4.18.3\n";
const PROVISIONS: &str = "INFO Creating infrastructure resources...\n";
const AWAITS_API: &str = "INFO Waiting up to 20m0s for the Kubernetes API at https://api.example.test:6443...\n";
const AWAITS_BOOTSTRAP: &str = "INFO Waiting up to 45m0s for bootstrapping to complete...\n";
const TIMES_OUT: &str = "ERROR Bootstrap failed to complete: timed out waiting for the condition\n\
    ERROR Failed to wait for bootstrapping to complete. This error usually happens when hosts are unwell.\n";
const NO_CLUSTER: &str = "failed to fetch Cluster: failed to generate asset \"Cluster\": failed to create cluster: ";
const COMPLETES: &str = "INFO Install complete!\n";

/// The terminal's lines as the log file, a CI job's log and a coloured terminal have them.
fn forms(terminal: &str) -> [String; 4] {
    let (mut file, mut coloured) = (String::new(), String::new());
    let mut job = "INFO[2020-03-04T10:00:00Z] Logs for container test in pod e2e-install:\n".to_owned();
    for (second, line) in terminal.lines().enumerate() {
        let (level, message) = line.split_once(' ').unwrap_or((line, ""));
        let name = level.to_lowercase();
        file += &format!("time=\"2020-03-04T10:00:{second:02}Z\" level={name} msg={}\n", Value::from(message));
        job += &format!("level={name} msg={message}\n");
        coloured += &format!("\x1b[31m{level}\x1b[0m {message}   \n");
    }
    [terminal.to_owned(), file, job, coloured]
}

fn install_findings(scratch: &Scratch, paths: &str) -> Vec<Value> {
    let document = scratch.run(&format!("diagnose {paths} --format json")).json();
    list(&document["findings"]).iter().filter(|finding| finding["kind"] == "install-failed").cloned().collect()
}

/// Every form must give the same `severity cause machines: summary`, which is returned.
fn verdicts(terminal: &str) -> Vec<String> {
    let scratch = Scratch::new();
    let describe = |finding: &Value| {
        let (severity, cause) = (text(&finding["severity"]), finding["cause"].as_str().unwrap_or("-"));
        format!("{severity} {cause} {}: {}", finding["machines"], text(&finding["summary"]))
    };
    let mut all: Vec<Vec<String>> = Vec::new();
    for form in forms(terminal) {
        scratch.write("notes.txt", &form);
        all.push(install_findings(&scratch, "notes.txt").iter().map(describe).collect());
        assert_eq!(all.first(), all.last(), "{form}");
    }
    all.remove(0)
}

fn assert_one(terminal: &str, start: &str, end: &str) {
    let found = verdicts(terminal);
    assert!(matches!(&found[..], [only] if only.starts_with(start) && only.ends_with(end)), "{found:#?}");
}

#[test]
fn terraform_s_error_is_quoted_and_not_the_closing_line() {
    let log = |error: &str| {
        format!(
            "{PROVISIONS}ERROR\nERROR Error: {error}\nERROR\nERROR   on master/main.tf line 9, in resource \"vm\" \"master\":\n\
             ERROR    9: resource \"vm\" \"master\" {{\nERROR\nFATAL {NO_CLUSTER}failed to apply Terraform: exit status 1\n"
        )
    };
    assert_one(&log("VcpuLimitExceeded: too many cores"), "error quota []", "\"VcpuLimitExceeded: too many cores\".");
    assert_one(&log("the gasket has blown"), "error - []", "creating the infrastructure: \"the gasket has blown\".");
}

#[test]
fn cluster_api_s_failures_name_the_machine_but_never_the_bootstrap_host() {
    let log = |name: &str| {
        format!(
            "{PROVISIONS}INFO Checking conditions for apiVersion=v1, kind=AWSMachine, namespace=guests, name={name}\n\
             WARNING Condition InstanceReady has status: \"False\", reason: \"Odd\", message: \"the rack is asleep\"\n\
             WARNING Condition Ready has status: \"False\", reason: \"Odd\", message: \"0 of 2 completed\"\n\
             ERROR {NO_CLUSTER}failed to provision control-plane machines within 15m0s\n"
        )
    };
    assert_one(&log("demo-master-1"), "error - [\"demo-master-1\"]", "\"the rack is asleep\". It names demo-master-1.");
    assert_one(&log("demo-bootstrap"), "error - []", "\"the rack is asleep\".");
    let retries = format!(
        "{PROVISIONS}DEBUG E0304 10:00:01.000001 7 controller.go:3] \"Reconciler error\" err=\"the switch has been asleep since noon\" a=\"b\"\n\
         ERROR {NO_CLUSTER}infrastructure was not ready within 15m0s\n"
    );
    assert_one(&retries, "error - []", "A lead: its last complaint was \"the switch has been asleep since noon\".");
}

#[test]
fn a_bad_install_config_is_the_cause() {
    let log = "ERROR failed to fetch Metadata: failed to load asset \"Install Config\": failed to create install config: \
               invalid \"install-config.yaml\" file: baseDomain: Required value\n";
    assert_one(log, "error config []", "baseDomain: Required value\".");
}

#[test]
fn a_timeout_is_told_by_what_was_wrong() {
    let node = "ERROR Cluster operator dns Degraded is True with Sad: its config was not found\n\
        ERROR Cluster operator etcd Degraded is True with Nodes: node \"cp-1.example.test\" not ready since noon because Odd (it sulks)\n";
    let expected = "The node cp-1.example.test was not Ready: \"Odd (it sulks)\".";
    assert_one(&format!("{AWAITS_BOOTSTRAP}{node}{TIMES_OUT}"), "error - [\"cp-1.example.test\"]", expected);

    let analysis = "ERROR The bootstrap machine lost its marbles\nINFO Error: the jar is empty\n\
        INFO Bootstrap gather logs captured here \"log-bundle.tar.gz\"\n";
    let log = format!("{AWAITS_BOOTSTRAP}INFO Pulling debug logs from the bootstrap machine\n{TIMES_OUT}{analysis}");
    assert_one(&log, "error - []", "lost its marbles: Error: the jar is empty\".");

    let operators = "ERROR Cluster operator console Degraded is True with Route: no route\n\
        ERROR Cluster operator ingress Degraded is True with Pods: its secret was not found\n\
        ERROR failed to initialize the cluster: Cluster operators console, ingress are not available\n";
    assert_one(operators, "error - []", "The ingress operator said: \"its secret was not found\".");
}

#[test]
fn only_the_last_try_can_be_an_error() {
    let failed = format!("{START}{AWAITS_BOOTSTRAP}{TIMES_OUT}");
    assert_one(&format!("{failed}{START}{AWAITS_API}{COMPLETES}"), "warning", "A later try completed the install.");
    assert_one(&format!("{failed}{AWAITS_API}"), "warning", "its log stops before any outcome.");
    let bare = format!("{AWAITS_BOOTSTRAP}{TIMES_OUT}FATAL Bootstrap failed to complete\n");
    assert_one(&bare, "error - []: The installer failed", "for the condition\".");
    let twice = verdicts(&format!("{failed}{PROVISIONS}FATAL the moon is full\n"));
    assert!(twice[0].starts_with("error") && twice[0].contains("the moon is full"), "{twice:?}");
    assert!(twice[1].starts_with("warning - []: One earlier try"), "{twice:?}");
}

#[test]
fn destroying_gathering_and_stopping_are_no_failures() {
    let destroys = format!("{START}FATAL Failed to destroy cluster: the bucket is not empty\n");
    let gathers = format!("{START}INFO Pulling debug logs from the bootstrap machine\nFATAL the key does not fit\n");
    let interrupted = format!("{PROVISIONS}WARNING Received interrupt signal\nERROR {NO_CLUSTER}context canceled\n");
    for log in [&destroys, &gathers, &interrupted, AWAITS_API] {
        assert_eq!(verdicts(log), [""; 0], "{log}");
    }
    assert_one(&format!("{AWAITS_BOOTSTRAP}{TIMES_OUT}{gathers}{destroys}"), "error", "for the condition\".");
}

#[test]
fn an_error_in_unknown_words_ends_a_try_without_certainty_and_is_cited_by_its_line() {
    let scratch = Scratch::new();
    scratch.write("out", format!("$ openshift-install create cluster\n{PROVISIONS}ERROR the moon is full\n"));
    let found = install_findings(&scratch, "out");
    assert_eq!((&found[0]["certain"], &found[0]["evidence"][0]["line"]), (&false.into(), &3.into()));
    scratch.run("diagnose out").exits(1).prints("the moon is full");
}

#[test]
fn a_completed_install_outranks_an_old_failed_try() {
    let scratch = Scratch::new();
    scratch.write("install.log", &forms(&format!("{AWAITS_BOOTSTRAP}{TIMES_OUT}"))[1]);
    for (state, severity) in [("Completed", "warning"), ("Partial", "error")] {
        let version = format!(
            "apiVersion: config.openshift.io/v1\nkind: ClusterVersion\nmetadata:\n  name: version\nstatus:\n  history:\n  \
             - state: {state}\n    version: 4.18.3\n    completionTime: \"2020-03-04T11:00:00Z\"\n"
        );
        scratch.write("version.yaml", version);
        assert_eq!(install_findings(&scratch, "install.log version.yaml")[0]["severity"], severity);
    }
}

#[test]
#[ignore = "needs MACHLINE_CORPUS"]
fn a_real_failed_bootstrap_names_its_node() {
    let corpus = std::path::PathBuf::from(std::env::var_os("MACHLINE_CORPUS").unwrap());
    let scratch = Scratch::new();
    scratch.write("log", std::fs::read(corpus.join("installer/bootstrap-failed.log")).unwrap());
    let [last, earlier] = &install_findings(&scratch, "log")[..] else { panic!("not two findings") };
    assert_eq!((&last["severity"], &last["cause"]), (&"error".into(), &Value::Null));
    assert_eq!(list(&last["machines"]), ["okd4-control-plane-1.okd4.example.com"]);
    assert!(text(&last["summary"]).contains("no CNI configuration file"));
    assert!(text(&earlier["summary"]).starts_with("7 earlier tries"));
}
