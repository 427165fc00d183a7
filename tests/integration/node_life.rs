//! Real boots, outages and upgrades. `MACHLINE_CORPUS` names their folder.

use serde_json::Value;

use crate::corpus::{corpus, findings, unpacked};
use crate::support::{Scratch, list, text};

/// `from-until` as clock times, for each episode of one kind.
fn spans(episodes: &Value, kind: &str) -> Vec<String> {
    let clock = |time: &Value| time.as_str().map_or(String::new(), |time| time[11..19].to_owned());
    let of_kind = list(episodes).iter().filter(|episode| episode["kind"] == kind);
    of_kind.map(|episode| format!("{}-{}", clock(&episode["from"]), clock(&episode["until"]))).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn boots_time_each_worker_and_narrow_its_request() {
    let document = unpacked("aws").run("machines mg --format json").json();
    for (node, boots, request) in [
        ("ip-10-0-254-204", ["09:22:26-09:24:33", "09:25:09-"], "09:22:42"),
        ("ip-10-0-151-183", ["09:23:14-09:25:14", "09:25:46-"], "09:23:34"),
        ("ip-10-0-129-220", ["09:24:08-09:26:24", "09:26:59-"], "09:24:13"),
    ] {
        let machine =
            list(&document["machines"]).iter().find(|machine| text(&machine["node"]).starts_with(node)).unwrap();
        assert_eq!(spans(&machine["episodes"], "boot"), boots);
        assert!(text(&machine["milestones"]["ignition_requested"]["time"]).contains(request));
        assert!(text(&machine["milestones"]["firstboot_finished"]["time"]).contains(&boots[0][9..]));
        assert_eq!(spans(&machine["episodes"], "update"), [""; 0]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn two_outages_and_the_install_are_the_clusters_episodes() {
    let scratch = unpacked("azure");
    let episodes = &scratch.run("machines mg --format json").json()["cluster"]["episodes"];
    assert_eq!(spans(episodes, "control-plane-outage"), ["14:55:10-14:57:27", "14:58:59-14:59:57"]);
    assert_eq!(spans(episodes, "install"), ["14:47:58-15:14:20"]);
    assert!(findings(&scratch, "mg").1.contains("It waited last for authentication"));
    assert_eq!(findings(&scratch, "mg --since 15:05").0, "");
}

#[test]
#[ignore = "needs the corpus"]
fn real_upgrades_are_judged_by_their_objects() {
    let stuck = "error node-not-ready ×1, error update-stuck ×7, warning operator-degraded ×0";
    for (name, verdicts, words, heading) in [
        ("drains-blocked", stuck, "5 Nodes are draining", "7 stuck in an update, 5 updating"),
        ("under-way", "", "1 Node is rebooting", "6 ready (2 updating)"),
        ("paused-pool", "", "The pool worker is paused", "6 ready"),
    ] {
        let (scratch, path) = (Scratch::new(), corpus("upgrades").join(name).display().to_string());
        let (found, summaries) = findings(&scratch, &path);
        assert!(found == verdicts && summaries.contains(words), "{name}: {found}: {summaries}");
        assert!(scratch.run(&format!("machines {path}")).out.contains(heading), "{name}");
        crate::contract::valid_documents(&scratch, &path);
    }
    let blocked =
        Scratch::new().run(&format!("diagnose {} --format json", corpus("upgrades/drains-blocked").display()));
    assert_eq!(blocked.json()["findings"][2]["because"], serde_json::json!(["update-stuck-1"]));
}
