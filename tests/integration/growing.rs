//! Saved watches and recordings, and files and pipes that grow. The inputs are made up.

use std::io::Write;

use serde_json::{Value, json};

use crate::made_up::{at, condition, diagnose, node};
use crate::support::{BINARY, Scratch, eventually, log_line};

/// As `oc get nodes -w --output-watch-events -o json` prints it.
fn watch(events: &[(&str, &Value)]) -> String {
    let line = |(version, &(change, object)): (u32, &(&str, &Value))| {
        let mut object = object.clone();
        object["metadata"]["resourceVersion"] = json!(version.to_string());
        format!("{}\n", json!({"type": change, "object": object}))
    };
    (1..).zip(events).map(line).collect()
}

#[test]
fn a_saved_watch_gives_the_fields_that_changed_and_no_heartbeats() {
    let (ready, other) = (node("node-1", json!({})), node("node-2", json!({})));
    let (mut beating, mut down) = (ready.clone(), ready.clone());
    beating["status"]["conditions"][0]["lastHeartbeatTime"] = json!(at(46));
    down["status"]["conditions"] = json!([condition(50, "Ready", "False", "KubeletNotReady", "")]);
    let events =
        [("ADDED", &ready), ("ADDED", &other), ("MODIFIED", &beating), ("MODIFIED", &down), ("DELETED", &down)];
    let scratch = Scratch::new();
    scratch.write("watch.json", watch(&events));
    let story = scratch.run("timeline watch.json");
    story
        .prints("status.conditions[Ready] = False, KubeletNotReady (was True, KubeletReady)")
        .prints("Node node-1 deleted");
    assert_eq!(story.out.matches(" changed").count(), 1, "{}", story.out);
    assert_eq!(diagnose(&[("watch.json", &watch(&events))]).is(&[]).states(), ["node-1 deleted", "node-2 ready"]);
    let yaml = "object:\n  apiVersion: v1\n  kind: Node\n  metadata:\n    creationTimestamp: \"2031-03-04T10:00:00Z\"\n    \
                name: node-1\ntype: DELETED\n";
    assert_eq!(diagnose(&[("watch.yaml", yaml)]).states(), ["node-1 deleted"]);
    let again = watch(&[&events[..], &[("ADDED", &ready)]].concat());
    assert_eq!(diagnose(&[("watch.json", &again)]).states(), ["node-1 ready", "node-2 ready"]);
}

#[test]
fn a_spell_that_a_watch_saw_stays_a_spell_and_its_changes_hold_no_secret() {
    let with = |minute, status| {
        let mut node = node("node-1", json!({}));
        node["status"]["conditions"] = json!([condition(minute, "Ready", status, "", "")]);
        node
    };
    let mut back = with(50, "True");
    back["spec"] = json!({"userData": "knit-1", "tags": [{"key": "db-password", "value": "knit-one-purl-2"}]});
    let scratch = Scratch::new();
    scratch
        .write("w.json", watch(&[("ADDED", &with(1, "True")), ("MODIFIED", &with(30, "False")), ("MODIFIED", &back)]));
    let machine = &scratch.run("machines w.json --format json").json()["machines"][0];
    assert!(crate::support::text(&machine["milestones"]["node_ready"]["time"]).contains("T10:01:00"), "{machine}");
    scratch.run("diagnose w.json -m node-1").prints("1 NotReady spell: at 10:30:00 for 20m");
    assert!(!scratch.run("timeline w.json").prints("db-password").out.contains("knit"));
}

#[test]
fn a_recording_of_version_1_opens_whole_and_a_later_one_is_said_to_be_so() {
    let scratch = Scratch::new();
    for (name, bytes) in scratch.files(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/recording-1")) {
        scratch.write(&format!("case/{name}"), bytes);
    }
    let run = scratch.run("timeline case");
    run.prints("Gap: the thread broke").prints("node-2 changed: spec.unschedulable = true").prints("node-2 deleted");
    assert!(!run.says("not read: events: not for you").err.contains("late"));
    scratch.run("machines case").prints("gathered 2031-03-04 10:30:00 UTC: 1 ready, 1 deleted");
    scratch.write("case/machline-recording.jsonl", r#"{"note":"began","version":2}"#);
    scratch.run("timeline case").says("needs a later machline");
}

#[test]
fn a_file_is_followed_through_rotation_and_truncation() {
    let (scratch, row) = (Scratch::new(), |number: u32| log_line(number, &format!("row {number} is woven")));
    scratch.write("a.log", row(1));
    let out = std::fs::File::create(scratch.path("out")).unwrap();
    let mut child =
        scratch.command(BINARY).args(["timeline", "a.log", "--follow", "--format=csv"]).stdout(out).spawn().unwrap();
    let shows = |number: u32| eventually("a row", || scratch.read("out").contains(&format!("row {number} is")));
    shows(1);
    let mut file = std::fs::OpenOptions::new().append(true).open(scratch.path("a.log")).unwrap();
    file.write_all(row(2).as_bytes()).unwrap();
    shows(2);
    std::fs::rename(scratch.path("a.log"), scratch.path("a.log.1")).unwrap();
    file.write_all(row(3).as_bytes()).unwrap();
    scratch.write("a.log", row(4));
    shows(4);
    scratch.write("a.log", row(5));
    shows(5);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(scratch.read("out").lines().count(), 1 + 5, "{}", scratch.read("out"));
}

#[test]
fn a_followed_pipe_ends_with_its_writer() {
    let (scratch, log) = (Scratch::new(), log_line(1, "warp") + log_line(2, "weft").trim_end());
    assert_eq!(
        scratch.pipe("timeline - --follow", log.as_bytes()).exits(0).out,
        scratch.pipe("timeline -", log.as_bytes()).out
    );
}
