//! Real clusters taken apart. A view of a healthy one gives no error, and a view of a broken one blames no other machine.

use std::collections::BTreeSet;

use machline::Timestamp;
use serde_json::Value;

use crate::corpus::{BUNDLES, CLUSTERS, break_a_worker, unpacked};
use crate::support::{Scratch, list, text};

type File = (String, Vec<u8>);

/// Parts of the paths of each source of evidence.
const SOURCES: [&str; 12] = [
    "/machines/",
    "/machinesets/",
    "core/nodes/",
    "/certificatesigningrequests/",
    "/machineconfigpools/",
    "config.openshift.io/",
    "events.yaml",
    "/machine-controller/",
    "/nodelink-controller/",
    "/machine-approver-controller/",
    "/machine-config-server/",
    "/machine-config-daemon/",
];
const CUTS: i64 = 12;

/// The findings above `info`. A view may hold nothing that can be read.
fn alarms<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<Value> {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("view")).unwrap();
    for (path, bytes) in files {
        scratch.write(&format!("view/{path}"), bytes);
    }
    let run = scratch.run("diagnose view --format json");
    if run.code == Some(2) {
        return Vec::new();
    }
    list(&run.json()["findings"]).iter().filter(|finding| finding["severity"] != "info").cloned().collect()
}

fn errors(alarms: &[Value]) -> Vec<&Value> {
    alarms.iter().filter(|finding| finding["severity"] == "error").collect()
}

/// Each source alone, and the bundle without it.
fn by_source(files: &[File]) -> impl Iterator<Item = (String, Vec<Value>)> {
    let is_read = |path: &str| !path.contains("/pods/") || path.contains("machine");
    let view = move |source: &str, is_alone: bool| {
        let kept = files.iter().filter(|(path, _)| is_read(path) && path.contains(source) == is_alone);
        (format!("{source}, alone: {is_alone}"), alarms(kept.map(|(path, bytes)| (&**path, &**bytes))))
    };
    SOURCES.into_iter().flat_map(move |source| [view(source, true), view(source, false)])
}

#[test]
#[ignore = "needs the corpus"]
fn a_healthy_clusters_logs_are_quiet_one_by_one() {
    let (mut logs, mut warned) = (0, Vec::new());
    for cluster in ["gcp-whole", "azure"] {
        for (path, bytes) in unpacked(cluster).files("mg") {
            if bytes.is_empty() || ![".log", "dmesg", ".gz"].iter().any(|ending| path.ends_with(ending)) {
                continue;
            }
            let alarms = alarms([(path.rsplit('/').next().unwrap(), &*bytes)]);
            assert!(errors(&alarms).is_empty(), "{cluster} {path}: {alarms:?}");
            logs += 1;
            warned.extend(alarms.first().map(|alarm| format!("{path}: {}", alarm["summary"])));
        }
    }
    assert!(logs > 1000 && warned.len() * 15 <= logs, "{} of {logs}: {warned:#?}", warned.len());
}

#[test]
#[ignore = "needs the corpus"]
fn a_healthy_cluster_gives_no_error_with_any_source_alone_or_missing() {
    for cluster in CLUSTERS {
        for (view, alarms) in by_source(&unpacked(cluster).files("mg")) {
            assert!(errors(&alarms).is_empty(), "{cluster} {view}: {alarms:?}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_view_of_a_broken_cluster_blames_no_other_machine() {
    for cluster in CLUSTERS {
        let scratch = unpacked(cluster);
        let name = break_a_worker(&scratch, 0);
        let mut blamed = 0;
        for (view, alarms) in by_source(&scratch.files("mg")) {
            for error in errors(&alarms) {
                let is_it = |machine: &Value| *machine == *name || text(machine).parse::<std::net::IpAddr>().is_ok();
                assert!(list(&error["machines"]).iter().all(is_it), "{cluster} {view}: {error:#?}");
                blamed += 1;
            }
        }
        assert!(blamed >= SOURCES.len() / 2, "{cluster}");
    }
}

fn time_of(line: &str) -> Option<i64> {
    Timestamp::parse(line.split(' ').next()?).map(Timestamp::unix_nanos)
}

#[test]
#[ignore = "needs the corpus"]
fn a_healthy_clusters_logs_give_no_error_wherever_they_are_cut_off() {
    for cluster in CLUSTERS {
        let scratch = unpacked(cluster);
        let is_log = |path: &str| path.ends_with(".log") && path.contains("/logs/") && path.contains("machine");
        let files = scratch.files("mg").into_iter().filter(|(path, _)| is_log(path));
        let logs: Vec<_> = files.map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned())).collect();
        let machines = scratch.run("machines mg --format json").json();
        let milestones =
            list(&machines["machines"]).iter().flat_map(|it| it["milestones"].as_object().unwrap().values());
        let times: BTreeSet<i64> = milestones.filter_map(|moment| time_of(text(&moment["time"]))).collect();
        let (first, last) = (*times.first().unwrap(), *times.last().unwrap());
        for end in (1..=CUTS).map(|cut| first + (last - first) / CUTS * cut) {
            let len =
                |log: &str| log.split_inclusive('\n').take_while(|line| time_of(line) < Some(end)).map(str::len).sum();
            let alarms = alarms(logs.iter().map(|(path, log)| (&**path, &log.as_bytes()[..len(log)])));
            assert!(errors(&alarms).is_empty(), "{cluster} until {end}: {alarms:?}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_healthy_clusters_tables_are_quiet() {
    for cluster in CLUSTERS {
        let document = unpacked(cluster).run("machines mg --format json").json();
        let mut nodes = format!("{:70}{:10}{:10}{:6}VERSION\n", "NAME", "STATUS", "ROLES", "AGE");
        let mut machines = format!("{:70}{:10}{:10}{:10}{:10}AGE\n", "NAME", "PHASE", "TYPE", "REGION", "ZONE");
        for machine in list(&document["machines"]) {
            nodes += &format!("{:70}Ready     {:10}3h    v1.30.0\n", text(&machine["node"]), text(&machine["role"]));
            machines += &format!("{:70}Running   large     east      east-a    3h\n", text(&machine["name"]));
        }
        for tables in [nodes.clone(), machines.clone(), format!("$ oc get nodes\n{nodes}$ oc get machines\n{machines}")]
        {
            assert_eq!(alarms([("tables.txt", tables.as_bytes())]), [] as [Value; 0], "{tables}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn milestones_come_in_a_possible_order() {
    const ORDER: [&str; 6] = [
        "ignition_requested",
        "client_csr_created",
        "client_csr_approved",
        "node_registered",
        "serving_csr_created",
        "serving_csr_approved",
    ];
    /// Objects have whole seconds.
    const ROUNDING: i64 = 1_000_000_000;
    for cluster in BUNDLES {
        for machine in list(&unpacked(cluster).run("machines mg --format json").json()["machines"]) {
            for order in [&ORDER[..], &["instance_created", "client_csr_created", "node_registered", "node_ready"]] {
                let times: Vec<i64> =
                    order.iter().filter_map(|name| time_of(machine["milestones"][name]["time"].as_str()?)).collect();
                assert!(
                    times.windows(2).all(|pair| pair[0] <= pair[1] + ROUNDING),
                    "{cluster}: {}",
                    machine["milestones"]
                );
            }
        }
    }
}
