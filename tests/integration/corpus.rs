//! Real must-gathers, which are not part of this repository. `MACHLINE_CORPUS` names their folder.

use std::collections::BTreeMap;
use std::path::PathBuf;

use machline::Timestamp;
use serde_json::Value;

use crate::support::{Scratch, list, text};

pub const CLUSTERS: [&str; 4] = ["aws", "azure", "gcp", "metal"];
/// With the uncut copy of one of them, which is too large for the tests that run the program many times.
pub const BUNDLES: [&str; 5] = ["aws", "azure", "gcp", "gcp-whole", "metal"];

pub fn corpus(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("MACHLINE_CORPUS").unwrap_or_else(|| panic!("set MACHLINE_CORPUS to the corpus folder"));
    PathBuf::from(folder).join(name)
}

/// With the folder that holds `namespaces/` at `mg`.
pub fn unpacked(cluster: &str) -> Scratch {
    let scratch = Scratch::new();
    let archive = std::fs::File::open(corpus(&format!("must-gather-{cluster}.tar.xz"))).unwrap();
    tar::Archive::new(liblzma::read::XzDecoder::new(archive)).unpack(scratch.path("all")).unwrap();
    let mut top = scratch.path("all");
    while !top.join("namespaces").exists() {
        top = top.read_dir().unwrap().map(|entry| entry.unwrap().path()).find(|path| path.is_dir()).unwrap();
    }
    std::fs::rename(top, scratch.path("mg")).unwrap();
    scratch
}

/// A whole bundle and its cut copy are one cluster.
fn expected(cluster: &str) -> Value {
    let cluster = cluster.trim_end_matches("-whole");
    serde_json::from_slice(&std::fs::read(corpus(&format!("expected/{cluster}.json"))).unwrap()).unwrap()
}

/// `severity kind cause×machines` for each finding above `info`, and all the summaries.
pub fn findings(scratch: &Scratch, paths: &str) -> (String, String) {
    let document = scratch.run(&format!("diagnose {paths} --format json")).json();
    let all = list(&document["findings"]);
    let describe = |f: &Value| {
        format!("{} {} {}×{}", f["severity"], f["kind"], f["cause"], list(&f["machines"]).len())
            .replace('"', "")
            .replace("null", "")
    };
    let worth_reading: Vec<String> = all.iter().filter(|finding| finding["severity"] != "info").map(describe).collect();
    (worth_reading.join(", "), all.iter().map(|finding| text(&finding["summary"])).collect())
}

#[test]
#[ignore = "needs the corpus"]
fn milestones_and_requests_are_the_expected_ones() {
    for cluster in BUNDLES {
        let (scratch, expected) = (unpacked(cluster), expected(cluster));
        let document = scratch.run("machines mg --format json").json();
        assert_eq!(list(&document["machines"]).len(), expected["machines"].as_object().unwrap().len());
        for machine in list(&document["machines"]) {
            let wanted = &expected["machines"][text(&machine["name"])];
            assert_eq!((&machine["node"], text(&machine["state"])), (&wanted["node"], "ready"));
            for (milestone, time) in wanted["milestones"].as_object().unwrap() {
                let found = &machine["milestones"][milestone]["time"];
                let [found, time] =
                    [found, time].map(|time| time.as_str().and_then(Timestamp::parse).map_or(0, Timestamp::unix_nanos));
                assert!((found - time).abs() <= 2_000_000_000, "{} {milestone}", machine["name"]);
            }
        }
        let requests = scratch.run("timeline mg --source mcs --grep requested.by --format jsonl").json_lines();
        assert_eq!(requests.len(), expected["mcs_requests"], "{cluster}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_pod_log_line_is_in_exactly_one_entry() {
    for cluster in BUNDLES {
        let scratch = unpacked(cluster);
        let run = scratch.run("timeline mg --scope all --format jsonl");
        assert_eq!(run.err, "");
        let mut owners: BTreeMap<String, Vec<u64>> = BTreeMap::new();
        for entry in run.json_lines() {
            let first = entry["line"].as_u64().unwrap();
            owners
                .entry(text(&entry["file"]).to_owned())
                .or_default()
                .extend(first..first + entry["lines"].as_u64().unwrap());
        }
        for (path, bytes) in scratch.files("mg").into_iter().filter(|(path, _)| path.contains("/logs/")) {
            let lines: Vec<&[u8]> = bytes.split(|&b| b == b'\n').collect();
            let has_text = |line: &u64| !lines[*line as usize - 1].trim_ascii().is_empty();
            let mut owned = owners.remove(&path).unwrap_or_default();
            owned.retain(has_text);
            owned.sort_unstable();
            assert!(owned.into_iter().eq((1..=lines.len() as u64).filter(has_text)), "{path}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_identity_selects_the_same_entries() {
    for cluster in CLUSTERS {
        let scratch = unpacked(cluster);
        let all = scratch.run("timeline mg --scope all --format jsonl").out;
        for (name, machine) in expected(cluster)["machines"].as_object().unwrap() {
            let timeline = |identity: &str, scope: &str| {
                scratch.run(&format!("timeline mg -m {identity} --scope {scope} --format jsonl")).out
            };
            let by_name = timeline(name, "lifecycle");
            for identity in [&machine["node"], &machine["address"]].into_iter().chain(list(&machine["csrs"])) {
                assert!(!by_name.is_empty() && timeline(text(identity), "lifecycle") == by_name, "{identity}");
            }
            let link = format!("{{\"name\":\"{name}\",\"via\"");
            assert!(timeline(name, "all").lines().eq(all.lines().filter(|line| line.contains(&link))), "{name}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_delays_are_found_and_nothing_else() {
    let outage = "warning control-plane-unavailable";
    let chain = |waited| format!("×3, warning controller-restarted lease-lost×{waited}, warning slow-stage ×3");
    let earlier = format!("warning cloud-unreachable network×3, {outage} bootstrap-handover×3");
    for (cluster, verdicts, words) in [
        ("aws", String::new(), "the controller's own calls failed: \"etcdserver: request timed out\""),
        (
            "azure",
            format!("{outage} bootstrap-handover{}", chain(3)),
            "It stopped nodelink-controller, and held up 3 machines",
        ),
        ("gcp", format!("{outage} {}, {earlier}", chain(2)), "already been refused for 2m35s"),
        (
            "gcp-whole",
            format!("{outage} {}, {earlier}", chain(2)),
            "One server's restart explains only the first 47.3s",
        ),
        ("metal", format!("{outage} bootstrap-handover×3, warning ignition-failed ×3"), "20 lost their leases"),
    ] {
        let scratch = unpacked(cluster);
        let (found, summaries) = findings(&scratch, "mg");
        assert!(found == verdicts && summaries.contains(words), "{cluster}: {found}: {summaries}");
        crate::contract::valid_documents(&scratch, "mg");
        assert!((100_000..2_000_000).contains(&scratch.run("report mg -o -").out.len()), "{cluster}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_excerpts_and_cloud_records_read_rightly() {
    let scratch = unpacked("aws");
    for (name, verdicts, words) in [
        ("drain.log", "", "The last Node went 60.6s"),
        ("vanished-at-once.log", "error instance-vanished ×1, warning requeue-ignored ×1", "119ms later"),
        ("vanished-later.log", "error instance-vanished ×1", "2m19s later"),
    ] {
        std::fs::copy(corpus("excerpts").join(name), scratch.path(name)).unwrap();
        let (found, summaries) = findings(&scratch, &format!("{name} --year 2019"));
        assert!(found == verdicts && summaries.contains(words), "{name}: {found}: {summaries}");
    }
    for path in corpus("cloud").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        std::fs::copy(&path, scratch.path("records")).unwrap();
        let run = scratch.run("timeline mg records --source cloud");
        assert!(run.err.is_empty() && !run.out.is_empty(), "{path:?}");
        assert_eq!(findings(&scratch, "mg records").0, "", "{path:?}");
    }
}

/// Removes a worker's Node and CSRs, and each line about it from its first CSR on. Returns what it then goes by.
pub fn break_a_worker(scratch: &Scratch, number: usize) -> String {
    let document = scratch.run("machines mg --format json").json();
    let worker = list(&document["machines"]).iter().filter(|machine| machine["role"] == "worker").nth(number).unwrap();
    let (name, since) = (text(&worker["name"]), &text(&worker["milestones"]["client_csr_created"]["time"])[..19]);
    let mut names: Vec<&str> =
        list(&worker["csrs"]).iter().chain([&worker["node"], &worker["instance"]]).filter_map(Value::as_str).collect();
    names.extend(list(&worker["addresses"]).iter().map(text).chain([name]));
    let is_about = |text: &str| names.iter().any(|name| text.contains(name));
    let linked = regex::Regex::new(r"(?m)^  nodeRef:\n(    .*\n)+").unwrap();
    for (path, bytes) in scratch.files("mg") {
        let (content, target) = (String::from_utf8_lossy(&bytes), format!("mg/{path}"));
        if path.contains("/machines/") && is_about(&path) {
            scratch.write(&target, linked.replace(&content, "").replace("phase: Running", "phase: Provisioned"));
        } else if is_about(&path) {
            std::fs::remove_file(scratch.path(&target)).unwrap();
        } else if path.ends_with("events.yaml") {
            let items = content.split("\n- ").filter(|item| !is_about(item) || item.contains("kind: Machine\n"));
            scratch.write(&target, items.collect::<Vec<_>>().join("\n- "));
        } else if path.contains("/logs/") {
            scratch.write(
                &target,
                content.split_inclusive('\n').filter(|line| *line < since || !is_about(line)).collect::<String>(),
            );
        }
    }
    if worker["instance"].is_null() { text(&worker["addresses"][0]) } else { name }.to_owned()
}

#[test]
#[ignore = "needs the corpus"]
fn a_broken_worker_gets_the_only_error() {
    for (cluster, number) in CLUSTERS.into_iter().flat_map(|cluster| [0, 1, 2].map(|number| (cluster, number))) {
        let (scratch, certain) = (unpacked(cluster), cluster != "aws");
        let name = break_a_worker(&scratch, number);
        let document = scratch.run("diagnose mg --format json").exits(1).json();
        let errors: Vec<&Value> =
            list(&document["findings"]).iter().filter(|finding| finding["severity"] == "error").collect();
        assert_eq!(errors.len(), 1, "{errors:#?}");
        let found = (text(&errors[0]["kind"]), list(&errors[0]["machines"]), &errors[0]["certain"]);
        assert_eq!(found, ("silent-after-ignition", &[name.into()][..], &certain.into()), "{errors:#?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_months_old_cluster_gets_no_warning() {
    for cluster in CLUSTERS {
        let scratch = unpacked(cluster);
        let gathered = text(&scratch.run("machines mg --format json").json()["cluster"]["gathered_at"]).to_owned();
        let quiet_since = &gathered[..15];
        for (path, bytes) in scratch.files("mg") {
            let target = format!("mg/{path}");
            if path.contains("/logs/") {
                scratch.write(
                    &target,
                    String::from_utf8_lossy(&bytes)
                        .split_inclusive('\n')
                        .filter(|line| *line >= quiet_since)
                        .collect::<String>(),
                );
            } else if ["signingrequests", "events.yaml", "_logs"].iter().any(|part| path.contains(part)) {
                std::fs::remove_file(scratch.path(&target)).unwrap();
            }
        }
        assert_eq!(findings(&scratch, "mg --shift */logs/*=+90d --shift timestamp=+90d").0, "", "{cluster}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_cluster_is_the_same_in_every_form() {
    for cluster in ["azure", "gcp"] {
        crate::forms::check_every_form(&unpacked(cluster), "mg");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_later_insights_archive_shows_three_ready_masters() {
    let scratch = unpacked("gcp-whole");
    let archives = scratch.files("mg").into_iter().filter(|(path, _)| path.contains("insights-data/"));
    scratch.write("later.tar.gz", archives.max().unwrap().1);
    let machines = scratch.run("machines --format json later.tar.gz").json();
    let states: Vec<_> =
        list(&machines["machines"]).iter().map(|machine| [&machine["role"], &machine["state"]]).collect();
    assert_eq!(states, [["master", "ready"]; 3]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs the corpus"]
fn the_explorer_opens_each_cluster_on_a_workers_story() {
    for cluster in BUNDLES {
        let scratch = unpacked(cluster);
        let mut terminal = crate::terminal::Terminal::start(&scratch, r#""$0" mg"#);
        terminal
            .shows("", "6 ready")
            .shows("/worker\x1b[B", "Ignition requested")
            .shows("\r\tG", "Node Ready")
            .is_restored("q", 0);
    }
}
