//! What people paste and send. All of it is made up.

use std::collections::BTreeSet;
use std::io::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use crate::forms::{gzip, tar};
use crate::support::{Scratch, list, text};

const CONTROLLER: &str = "\
2031-03-04T10:00:05.000000000Z I0304 10:00:05.000000       1 controller.go:1] demo-worker-a: reconciling Machine
2031-03-04T10:00:06.000000000Z E0304 10:00:06.000000       1 actuator.go:2] demo-worker-a: the cloud sulks
goroutine 7 [running]:
\tmain.go:12 +0x1d
2031-03-04T10:00:07.000000000Z I0304 10:00:07.000000       1 controller.go:3] demo-worker-a: Instance does not exist
";
const JOURNAL: &str = "\
Mar 04 10:01:00 node-1 systemd[1]: Starting Kubernetes Kubelet...
Mar 04 10:01:02 node-1 kubenswrapper[9]: I0304 10:01:02.100000       9 server.go:1] Started kubelet
";
const CONSOLE: &str = "\
[    1.000000] rtc_cmos 00:00: setting system clock to 2031-03-04T09:59:00 UTC (1930384740)
[ ***  ] A start job is running for Ignition (fetch) (9s / no limit)[   12.500000] ignition[7]: GET https://192.0.2.1:22623/config/worker: attempt #3
";
const JSON_LOG: &str = r#"{"level":"error","time":"2031-03-04T10:02:00Z","logger":"nodes","message":"could not launch"}
{"ts":1930384930500.1,"caller":"main.go:1","msg":"Starting workers","v":0}
"#;
const MACHINE: &str = "\
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  creationTimestamp: \"2031-03-04T09:58:00Z\"
  name: demo-worker-b
status:
  phase: Provisioning
";
const NODE_LIST: &str = "\
apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: \"2031-03-04T09:00:00Z\"
    name: node-2
kind: List
metadata:
  resourceVersion: \"\"
";
const JSON_MACHINE: &str = r#"{
    "apiVersion": "machine.openshift.io/v1beta1",
    "kind": "Machine",
    "metadata": {"name": "demo-worker-c", "creationTimestamp": "2031-03-04T09:57:00Z"}
}
"#;
const MACHINE_TABLE: &str = "\
NAME            PHASE         TYPE        REGION      ZONE         AGE   NODE     PROVIDERID                              STATE
demo-worker-d   Running       m6i.large   us-east-1   us-east-1a   3h    node-4   aws:///us-east-1a/i-0a1b2c3d4e5f60718   running
demo-worker-e   Provisioned   m6i.large   us-east-1   us-east-1a   40m            aws:///us-east-1a/i-0a1b2c3d4e5f60719   stopped
";
const DESCRIBED_NODE: &str = "\
Name:               node-5
Roles:              worker
Labels:             kubernetes.io/os=linux
Annotations:        machineconfiguration.openshift.io/state: Done
CreationTimestamp:  Tue, 04 Mar 2031 03:00:00 -0500
Taints:             node.kubernetes.io/not-ready:NoSchedule
Conditions:
  Type    Status  LastHeartbeatTime                 LastTransitionTime                Reason           Message
  ----    ------  -----------------                 ------------------                ------           -------
  Ready   False   Tue, 04 Mar 2031 05:00:00 -0500   Tue, 04 Mar 2031 04:20:00 -0500   KubeletNotReady  container runtime network not ready: NetworkPluginNotReady
Addresses:
  InternalIP:  192.0.2.5
Events:
  Type    Reason        Age                From     Message
  ----    ------        ----               ----     -------
  Normal  NodeNotReady  2m (x3 over 40m)   kubelet  Node node-5 status is now: NodeNotReady
";
const DESCRIBED_MACHINE: &str = "\
Name:         demo-worker-f
Namespace:    openshift-machine-api
Labels:       machine.openshift.io/cluster-api-machine-role=worker
API Version:  machine.openshift.io/v1beta1
Kind:         Machine
Metadata:
  Creation Timestamp:  2031-03-04T09:30:00Z
Status:
  Conditions:
    Last Transition Time:  2031-03-04T09:30:01Z
    Status:                True
    Type:                  Drainable
    Last Transition Time:  2031-03-04T09:30:02Z
    Message:               Instance has not been created
    Status:                False
    Type:                  InstanceExists
  Error Message:           error launching instance: VcpuLimitExceeded: no more
  Phase:                   Failed
Events:                    <none>
";
const FIXTURES: [&str; 10] = [
    CONTROLLER,
    JOURNAL,
    CONSOLE,
    JSON_LOG,
    MACHINE,
    NODE_LIST,
    JSON_MACHINE,
    MACHINE_TABLE,
    DESCRIBED_NODE,
    DESCRIBED_MACHINE,
];
const BETWEEN: [&str; 5] = [
    "",
    "\n",
    "\nI think this is where it goes wrong, on demo-worker-a:\n\n",
    "$ oc get whatever\n",
    "```\n\nAnd here is more.\n```\n",
];

fn pasted(paste: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("paste.txt", paste);
    scratch
}

fn entries(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    scratch.run(&format!("timeline --scope all --format jsonl --year 2031 {arguments}")).json_lines()
}

fn messages(paste: &str) -> BTreeSet<String> {
    entries(&pasted(paste), "paste.txt")
        .iter()
        .map(|entry| format!("{} {}", entry["source"], entry["message"]))
        .collect()
}

/// Each warning and error, as its kind, its cause and its machines.
fn verdicts(scratch: &Scratch, path: &str) -> Vec<String> {
    let diagnosis = scratch.run(&format!("diagnose --format json {path}")).json();
    let loud = list(&diagnosis["findings"]).iter().filter(|finding| finding["severity"] != "info");
    let describe = |finding: &Value| {
        let machines: Vec<&str> = list(&finding["machines"]).iter().map(text).collect();
        format!("{} {} {}", text(&finding["kind"]), finding["cause"].as_str().unwrap_or("-"), machines.join(","))
    };
    loud.map(describe).collect()
}

#[test]
fn joining_fixtures_loses_no_entry_and_adds_none() {
    let alone: Vec<BTreeSet<String>> = FIXTURES.iter().map(|fixture| messages(fixture)).collect();
    assert!(alone.iter().all(|messages| !messages.is_empty()));
    let order = subsequence(Vec::from_iter(0..FIXTURES.len()), 2..=FIXTURES.len()).prop_shuffle();
    let mixtures = (order, vec(select(&BETWEEN[..]), FIXTURES.len()));
    let config = Config { cases: 60, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&mixtures, |(order, between)| {
        let paste: String = order.iter().zip(between).flat_map(|(&at, between)| [FIXTURES[at], between]).collect();
        let expected: BTreeSet<String> = order.iter().flat_map(|&at| alone[at].clone()).collect();
        let differences: Vec<String> = messages(&paste).symmetric_difference(&expected).cloned().collect();
        prop_assert!(differences.is_empty(), "{differences:#?} in {paste}");
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn an_entry_cites_its_line_in_the_paste() {
    let paste = format!("Hello, we saw this:\n\n{MACHINE}{CONTROLLER}\n{DESCRIBED_NODE}");
    let lines: Vec<&str> = paste.lines().collect();
    let found = entries(&pasted(&paste), "paste.txt");
    for (words, on_line) in [
        ("sulks", "sulks"),
        ("demo-worker-b created", "09:58:00"),
        ("Ready=False", "KubeletNotReady"),
        ("3 times", "x3 over"),
    ] {
        let entry = found.iter().find(|entry| text(&entry["message"]).contains(words)).unwrap();
        assert!(lines[entry["line"].as_u64().unwrap() as usize - 1].contains(on_line), "{entry}");
    }
}

#[test]
fn lines_that_were_run_together_are_entries_of_their_own() {
    let lines: Vec<&str> = CONTROLLER.lines().filter(|line| line.starts_with("2031")).collect();
    let expected = messages(&lines.join("\n"));
    assert_eq!(messages(&lines.join(" ")), expected);
    let page = format!(
        "Description of problem: it is stuck. The log says {} Expected results: demo-worker-z",
        lines.join(" ")
    );
    assert_eq!(messages(&page), expected);
    let records: Vec<Value> =
        entries(&pasted(&page), "paste.txt").iter().map(|entry| entry["record"].clone()).collect();
    assert_eq!(records, [0, 1, 2]);

    let quoting = r#"E0304 10:00:00.000000 1 a.go:1] the pod died: F0304 09:59:00.000000 1 b.go:1] no config"#;
    assert_eq!(messages(quoting).len(), 1);
}

#[test]
fn a_prefix_is_no_part_of_the_line() {
    let path = "mg/namespaces/openshift-machine-api/pods/mapi-1/machine-controller/machine-controller/logs/current.log";
    let prefixes: [&dyn Fn(usize) -> String; 6] = [
        &|_| "[pod/mapi-1/machine-controller] ".to_owned(),
        &|_| "mapi-1 machine-controller ".to_owned(),
        &|_| "openshift-machine-api mapi-1 machine-controller ".to_owned(),
        &|_| format!("{path}:"),
        &|number| format!("{path}:{number}:"),
        &|number| format!("{number}:"),
    ];
    for prefix in prefixes {
        let paste: String = (1..).zip(CONTROLLER.lines()).map(|(number, line)| prefix(number) + line + "\n").collect();
        assert_eq!(messages(&paste), messages(CONTROLLER), "{paste}");
    }
}

#[test]
fn every_form_of_a_journal_gives_the_same_entry() {
    let fields = [
        ("__REALTIME_TIMESTAMP", "1930384860000000"),
        ("_HOSTNAME", "node-1"),
        ("SYSLOG_IDENTIFIER", "crio"),
        ("_PID", "9"),
        ("MESSAGE", "it is up"),
    ];
    let each = |write: &dyn Fn(&str, &str) -> String, between: &str| {
        fields.map(|(key, value)| write(key, value)).join(between)
    };
    let json = format!("{{{}}}", each(&|key, value| format!("\"{key}\":\"{value}\""), ","));
    let line = |time: &str| format!("{time} node-1 crio[9]: it is up\n");
    for form in [
        line("Mar 04 10:01:00"),
        line("mars 04 10:01:00"),
        line(" 3月 04 10:01:00"),
        line("2031-03-04T11:01:00+0100"),
        line("Di 2031-03-04 11:01:00 CET"),
        line("Tue 2031-03-04 07:01:00 -03"),
        line("1930384860.000000"),
        format!(
            "-- Logs begin at Tue 2031-03-04 19:00:00 JST, end at Tue 2031-03-04 19:01:00 JST. --\n{}",
            line("Mar 04 19:01:00")
        ),
        "Mar 04 10:01:00 crio[9]: it is up\n".to_owned(),
        format!("{json}\n"),
        format!("\x1e{json}\n"),
        format!("data: {json}\n\n"),
        format!("{{\n{}\n}}\n", each(&|key, value| format!("\t\"{key}\" : \"{value}\""), ",\n")),
        format!("__CURSOR=s=1\n{}\n\n", each(&|key, value| format!("{key}={value}"), "\n")),
        format!(
            "Tue 2031-03-04 10:01:00.000000 UTC [s=1;i=2]\n{}\n",
            each(&|key, value| format!("    {key}={value}"), "\n")
        ),
    ] {
        let found = entries(&pasted(&form), "paste.txt");
        let seen: Vec<_> =
            found.iter().map(|entry| ["time", "source", "component", "message"].map(|key| text(&entry[key]))).collect();
        assert_eq!(seen, [["2031-03-04T10:01:00.000000000Z", "node", "crio", "it is up"]], "{form}");
    }
}

#[test]
fn a_journal_in_local_time_is_corrected_once() {
    let scratch = pasted(&JOURNAL.replace("Mar 04 10:01", "Mar 04 15:31"));
    scratch.run("timeline --year 2031 paste.txt").says("5h30m ahead");
    for arguments in ["paste.txt", "--shift paste.txt=-5h30m paste.txt"] {
        assert!(text(&entries(&scratch, arguments)[0]["time"]).starts_with("2031-03-04T10:01:00"), "{arguments}");
    }
}

#[test]
fn a_line_is_never_put_before_its_machine() {
    let first_line = |created: &str, line: &str| {
        let scratch = pasted(&format!("{}{line}", MACHINE.replace("2031-03-04", created)));
        let found = scratch.run("timeline --source controller --format jsonl paste.txt").json_lines();
        text(&found[0]["time"])[.."2031-03-04".len()].to_owned()
    };
    let line =
        |day: &str, more: &str| format!("I{day} 10:00:00.000000 1 a.go:1] demo-worker-b: reconciling Machine{more}\n");
    assert_eq!(first_line("2031-02-01", &line("1220", "")), "2031-12-20");
    assert_eq!(first_line("2030-12-31", &line("0101", "")), "2031-01-01");
    assert_eq!(first_line("2031-06-01", &line("0229", "")), "2032-02-29");
    assert_eq!(first_line("2029-02-01", &line("0304", " since 2031-03-04 09:00:00")), "2031-03-04");
    assert_eq!(first_line("2031-02-01", &line("0304", ", which expires 2041-03-04 09:00:00")), "2031-03-04");
}

#[test]
fn tables_and_descriptions_give_verdicts() {
    for (paste, expected) in [
        (DESCRIBED_NODE, "node-not-ready network node-5"),
        (DESCRIBED_MACHINE, "create-failed quota demo-worker-f"),
        (MACHINE_TABLE, "ignition-not-reached powered-off demo-worker-e"),
        ("demo-worker-g Failed 5m\n", "evidence-gap - demo-worker-g"),
        ("node-6 NotReady,SchedulingDisabled worker 2y10d v1.31.2\n", "node-not-ready - node-6"),
        ("NAME DESIRED CURRENT READY AVAILABLE AGE\ndemo-worker 3 3   1h\n", "count-mismatch - "),
        ("$ oc get mcp | grep worker\nworker rendered-worker-0a False True True 3 2 2 1 9d\n", "update-stuck - "),
        (
            "csr-b2x6n 31m system:serviceaccount:openshift-machine-config-operator:node-bootstrapper Pending\n",
            "csr-not-approved - ",
        ),
        (
            "NAME STATE CONSUMER ONLINE ERROR AGE\nrack-1 provisioning demo-worker-h true provisioning error 2h\n\nNAME PHASE TYPE REGION ZONE AGE\ndemo-worker-h Provisioning 1h\n",
            "create-failed - demo-worker-h",
        ),
        (
            "LAST SEEN TYPE REASON OBJECT MESSAGE\n2m Warning FailedCreate machine/demo-worker-i demo-worker-i: reconciler failed to Create machine: InsufficientInstanceCapacity: none left\n",
            "create-failed capacity demo-worker-i",
        ),
    ] {
        let scratch = pasted(paste);
        assert_eq!(verdicts(&scratch, "paste.txt"), [expected], "{paste}");
        scratch.run("diagnose paste.txt").prints("-o yaml");
    }
}

#[test]
fn healthy_tables_raise_no_alarm() {
    let paste = "\
$ oc get nodes,machinesets -A
NAME          STATUS   ROLES    AGE   VERSION
node/node-4   Ready    worker   20m   v1.31.2

NAMESPACE               NAME                                            DESIRED   CURRENT   READY   AVAILABLE   AGE
openshift-machine-api   machineset.machine.openshift.io/demo-worker-a   1         1         1       1           3h
openshift-machine-api   machineset.machine.openshift.io/demo-worker-b   0         0                             3h
$ oc get pods
NAME     READY   STATUS    RESTARTS   AGE
shop-1   1/1     Running   0          3h
$ oc get machines -o wide | grep -d
demo-worker-d   Running   m6i.large   us-east-1   us-east-1a   3h   node-4   aws:///us-east-1a/i-0a1b2c3d4e5f60718   running
";
    let scratch = pasted(paste);
    assert_eq!(verdicts(&scratch, "paste.txt"), [""; 0]);
    let machines = scratch.run("machines --format json paste.txt").json();
    assert_eq!(list(&machines["machines"]).len(), 1);
    assert!(
        machines["machines"][0]["state"] == "ready" && machines["machines"][0]["stages"] == json!({}),
        "{machines}"
    );
    scratch.run("sources paste.txt").prints("paste.txt:9: a table");
}

#[test]
fn lines_with_no_time_keep_their_order_and_reach_the_rules() {
    let scratch =
        pasted("$ oc logs mapi-1\nstarting up\ndemo-worker-a: failed to create machine: InvalidAMIID.NotFound: gone\n");
    let found = entries(&scratch, "paste.txt");
    assert!(
        found.len() == 2 && found[0]["message"] == "starting up" && found.iter().all(|entry| entry["dated"] == false)
    );
    assert_eq!(verdicts(&scratch, "paste.txt"), ["create-failed config demo-worker-a"]);
    assert!(!scratch.run("diagnose paste.txt").out.contains("1970"));
}

fn insights_archive(is_ready: &str) -> Vec<u8> {
    let condition = json!({"type": "Ready", "status": is_ready, "lastTransitionTime": "2025-03-04T08:00:00Z", "message": "as it was"});
    let machine = |name: &str| json!({"metadata": {"name": name, "creationTimestamp": "2025-03-04T07:00:00Z"}, "spec": {"providerID": "xxxx"}});
    let event = json!({"namespace": "openshift-machine-api", "lastTimestamp": "2025-03-04T09:00:00+01:00", "reason": "FailedCreate", "type": "Warning",
        "message": "old-worker-a: reconciler failed to Create machine: failed to launch instance: VcpuLimitExceeded"});
    let files = [
        ("config/id", json!("0a1b")),
        ("config/node/old-node.json", json!({"metadata": {"name": "old-node"}, "status": {"conditions": [condition]}})),
        ("config/machines/openshift-machine-api/old-worker-a.json", machine("old-worker-a")),
        ("events/openshift-machine-api.json", json!({"items": [event]})),
        ("config/metrics", json!("error: this is not a log")),
    ];
    gzip(&tar(&files.map(|(path, value)| (path.to_owned(), value.to_string().into_bytes()))))
}

#[test]
fn an_insights_archive_is_the_state_only_where_there_is_no_must_gather() {
    let scratch = Scratch::with_demo("aws");
    scratch.write("insights.tar.gz", insights_archive("False"));
    let alone = verdicts(&scratch, "insights.tar.gz");
    assert!(
        alone.contains(&"create-failed quota old-worker-a".to_owned())
            && alone.contains(&"node-not-ready - old-node".to_owned()),
        "{alone:?}"
    );

    let before = scratch.conclusions("aws");
    assert_eq!(scratch.conclusions("aws insights.tar.gz"), before);
    scratch.write("aws/insights-data/insights-operator/insights-2025-03-04-080000.tar.gz", insights_archive("False"));
    assert_eq!(scratch.conclusions("aws"), before);
    scratch.run("timeline --scope all aws").prints("as it was");
}

#[test]
fn a_sosreport_gives_its_journal_in_utc_and_nothing_else() {
    let scratch = Scratch::new();
    let boots = format!("-1 {0} Tue 2031-03-04 17:00:00 CST—Tue 2031-03-04 17:30:00 CST\n", "0a1b".repeat(8));
    let files = [
        ("sos_commands/logs/journalctl_--no-pager", "Mar 04 18:01:00 node-1 crio[9]: it is up\n"),
        ("sos_commands/logs/journalctl_--no-pager_--boot", "Mar 04 18:01:00 node-1 crio[9]: it is up\n"),
        ("sos_commands/systemd/journalctl_--list-boots", &boots.replace("CST", "+08")),
        ("sos_commands/date/date", "Tue Mar  4 18:05:00 CST 2031\n"),
        ("sos_commands/date/date_--utc", "Tue Mar  4 10:05:01 UTC 2031\n"),
        ("var/log/other.log", CONTROLLER),
    ];
    let files = files.map(|(path, content)| (path.to_owned(), content.as_bytes().to_vec()));
    files.iter().for_each(|(path, content)| scratch.write(&format!("renamed/{path}"), content));
    scratch.write("sos.tar", tar(&files));
    for path in ["renamed", "sos.tar"] {
        let found = scratch.run(&format!("timeline --scope all --format jsonl {path}")).json_lines();
        let times: Vec<&str> = found.iter().map(|entry| &text(&entry["time"])[.."2031-03-04T10:01".len()]).collect();
        assert_eq!(times, ["2031-03-04T09:30", "2031-03-04T10:01"], "{path}");
    }
}

#[test]
fn bzip2_and_the_parts_of_a_split_archive_are_read() {
    let scratch = Scratch::with_demo("aws");
    let expected = scratch.conclusions("aws");
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(&tar(&scratch.files("aws"))).unwrap();
    let packed = encoder.finish().unwrap();
    for (folder, endings) in [("letters", ["aa", "ab", "ac"]), ("digits", ["001", "002", "003"])] {
        for (ending, piece) in endings.iter().zip(packed.chunks(packed.len() / 3 + 1)) {
            scratch.write(&format!("{folder}/mg.tar.bz2.{ending}"), piece);
        }
        assert_eq!(scratch.conclusions(folder), expected);
    }
    assert_eq!(scratch.conclusions("letters/mg.tar.bz2.ac letters/mg.tar.bz2.aa letters/mg.tar.bz2.ab"), expected);
    scratch.run("machines letters/mg.tar.bz2.aa letters/mg.tar.bz2.ac").says("mg.tar.bz2.ab is missing");
}

#[test]
fn sources_accounts_for_every_file() {
    let scratch = Scratch::with_demo("aws");
    for path in
        ["monitoring/rules.json", "namespaces/shop/apps/deployments.yaml", "namespaces/shop/core/secrets.yaml", "notes"]
    {
        scratch.write(&format!("aws/{path}"), "hello");
    }
    scratch.write("aws.tar", tar(&scratch.files("aws")));
    for arguments in ["aws", "aws.tar", "--scope lifecycle aws"] {
        let sources = scratch.run(&format!("sources --format json {arguments}")).json();
        let read: BTreeSet<&str> = list(&sources["files"]).iter().map(|row| text(&row["file"])).collect();
        let unread: u64 = list(&sources["unread"]).iter().map(|group| group["files"].as_u64().unwrap()).sum();
        assert_eq!(read.len() + unread as usize, scratch.files("aws").len(), "{arguments}");
    }
    scratch.write("loose/monitoring/prometheus.md", CONTROLLER);
    assert_eq!(entries(&scratch, "loose").len(), 3);
    scratch.run("machines aws aws/notes").says("oc logs --timestamps");
}

#[test]
fn saved_output_is_not_read_back() {
    let scratch = Scratch::with_demo("aws");
    let mut saved = Vec::new();
    for (command, formats) in [
        ("timeline", "text jsonl csv markdown"),
        ("diagnose", "text json markdown"),
        ("machines", "text json"),
        ("sources", "text json"),
        ("patterns", "text json csv"),
        ("triage", "text json csv markdown"),
    ] {
        saved.extend(formats.split(' ').map(|format| scratch.run(&format!("{command} --format {format} aws")).out));
    }
    scratch.write("loose/pod.log", CONTROLLER);
    for (number, output) in saved.iter().enumerate() {
        assert!(!output.is_empty(), "{number}");
        scratch.write("loose/saved.log", output);
        let sources = scratch.run("sources --format json loose").json();
        assert_eq!(sources["unread"][0]["reason"], "machline's own output", "{output}");
    }
}

#[test]
fn refused_launches_of_machines_that_are_gone_still_count() {
    let event = |name: &str| {
        json!({"namespace": "openshift-machine-api", "lastTimestamp": "2025-03-04T09:00:00Z", "reason": "FailedCreate", "type": "Warning",
            "message": format!("{name}: reconciler failed to Create machine: failed to launch instance: InsufficientInstanceCapacity: none left")})
    };
    let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": "2025-03-04T11:00:00Z"});
    let machine = json!({"metadata": {"name": "w-new"}, "status": {"phase": "Running", "nodeRef": {"name": "n-1"}}});
    let files = [
        ("config/id", json!("0a1b")),
        ("config/node/n-1.json", json!({"metadata": {"name": "n-1"}, "status": {"conditions": [ready]}})),
        ("config/machines/openshift-machine-api/w-new.json", machine),
        ("events/openshift-machine-api.json", json!({"items": [event("w-one"), event("w-two")]})),
    ];
    let scratch = Scratch::new();
    scratch
        .write("i.tar.gz", gzip(&tar(&files.map(|(path, value)| (path.to_owned(), value.to_string().into_bytes())))));
    let finding = &scratch.run("diagnose i.tar.gz --format json").json()["findings"][0];
    let said = [&finding["severity"], &finding["kind"], &finding["cause"]];
    assert_eq!(
        (said.map(|it| it.as_str()), &finding["machines"]),
        (["warning", "create-failed", "capacity"].map(Some), &json!(["w-one", "w-two"]))
    );
}
