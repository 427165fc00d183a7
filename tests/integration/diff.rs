//! `diff`, on made-up clusters and on real ones with a fault put in.

use serde_json::{Value, json};

use crate::contract::schema_of;
use crate::corpus::{BUNDLES, corpus, unpacked};
use crate::made_up::{at, condition, items, node, object};
use crate::support::{Scratch, list, log_line, text};

const LISTS: [&str; 5] = ["machines", "operators", "objects", "stages", "patterns"];

fn diff(scratch: &Scratch, paths: &str) -> Value {
    let document = scratch.run(&format!("diff --format json {paths}")).exits(0).json();
    jsonschema::validator_for(&schema_of("diff")).unwrap().validate(&document).unwrap();
    document
}

fn kinds(diff: &Value, sort: &str) -> Vec<String> {
    let line = |finding: &Value| format!("{} {}", text(&finding["kind"]), finding["machines"]).replace('"', "");
    list(&diff["findings"][sort]).iter().map(line).collect()
}

fn states(diff: &Value, key: &str) -> Vec<String> {
    list(&diff[key])
        .iter()
        .map(|it| format!("{} {} {}", it["name"], it["before"], it["after"]).replace('"', ""))
        .collect()
}

#[track_caller]
fn assert_empty(diff: &Value) {
    assert!(kinds(diff, "new").is_empty() && kinds(diff, "resolved").is_empty(), "{diff:#}");
    assert!(LISTS.iter().all(|key| list(&diff[key]).is_empty()), "{diff:#}");
    assert!(text(&diff["headline"]).contains("No differences"));
}

fn down(name: &str) -> Value {
    let mut node = node(name, json!({}));
    node["status"]["conditions"] = json!([condition(10, "Ready", "Unknown", "NodeStatusUnknown", "gone quiet")]);
    node
}

fn version(id: &str, release: &str) -> Value {
    let history = json!([{"state": "Completed", "version": release, "startedTime": at(0), "completionTime": at(5)}]);
    object(
        "config.openshift.io/v1",
        "ClusterVersion",
        "version",
        json!({"spec": {"clusterID": id}, "status": {"history": history}}),
    )
}

fn operator(name: &str, degraded: &str, release: &str) -> Value {
    let conditions = [condition(2, "Available", "True", "", ""), condition(2, "Degraded", degraded, "Why", "no route")];
    let status = json!({"conditions": conditions, "versions": [{"name": "operator", "version": release}]});
    object("config.openshift.io/v1", "ClusterOperator", name, json!({"status": status}))
}

#[test]
fn every_demo_against_itself_is_empty() {
    let scratch = Scratch::new();
    for line in scratch.run("demo --list").out.lines() {
        let name = line.split(' ').next().unwrap();
        scratch.demo(name);
        assert_empty(&diff(&scratch, &format!("{name} {name}")));
    }
}

#[test]
fn one_cluster_at_two_times() {
    let scratch = Scratch::new();
    let set = |size: &str| {
        let spec =
            json!({"replicas": 0, "template": {"spec": {"providerSpec": {"value": {"size": size, "password": size}}}}});
        object("machine.openshift.io/v1beta1", "MachineSet", "pool-a", json!({"spec": spec}))
    };
    let mut patched = node("elm", json!({}));
    patched["status"]["nodeInfo"]["osImage"] = json!("Made-up OS 2");
    let ready = |name| node(name, json!({}));
    let before = [
        down("ash"),
        down("birch"),
        ready("cedar"),
        ready("elm"),
        ready("fir"),
        set("small-x9"),
        operator("dns", "False", "4.30.1"),
    ];
    let after = [
        ready("ash"),
        down("birch"),
        down("cedar"),
        patched,
        ready("gum"),
        set("large-x9"),
        operator("dns", "True", "4.30.2"),
    ];
    scratch.write("before.json", items(&before));
    scratch.write("after.json", items(&after));

    let found = diff(&scratch, "before.json after.json");
    assert_eq!(kinds(&found, "new"), ["node-not-ready [cedar]", "operator-degraded []"]);
    assert_eq!(kinds(&found, "resolved"), ["node-not-ready [ash]"]);
    assert_eq!(kinds(&found, "lasting"), ["node-not-ready [birch]"]);
    let machines =
        ["cedar ready not-ready", "ash not-ready ready", "gum null ready", "fir ready null", "elm ready ready"];
    assert_eq!(states(&found, "machines"), machines);
    assert_eq!(
        found["machines"][4]["changes"],
        json!([{"field": "status.nodeInfo.osImage", "before": null, "after": "Made-up OS 2"}])
    );
    assert_eq!(states(&found, "operators"), ["dns available degraded"]);
    assert_eq!(found["operators"][0]["version_after"], "4.30.2");
    let change =
        json!({"field": "spec.template.spec.providerSpec.value.size", "before": "small-x9", "after": "large-x9"});
    assert_eq!(found["objects"][0]["changes"][1], change);
    assert_eq!(found["objects"][0]["changes"][0]["after"], "[masked]");

    let run = scratch.run("diff before.json after.json");
    assert!(run.out.starts_with("Broken before and after. New: cedar is not Ready"), "{}", run.out);
    scratch
        .pipe("diff before.json - --format markdown", items(&after).as_bytes())
        .prints("### New findings")
        .prints("- fir was ready, and is gone");
}

#[test]
fn what_one_side_cannot_show_is_no_difference() {
    let scratch = Scratch::new();
    scratch.write("before.json", items(&[down("ash"), node("birch", json!({})), operator("dns", "True", "4.30.1")]));
    scratch.write("after.log", log_line(1, "nothing of note"));
    let found = diff(&scratch, "before.json after.log");
    assert_eq!(kinds(&found, "not_shown"), ["node-not-ready [ash]", "operator-degraded []"]);
    assert!(
        kinds(&found, "resolved").is_empty()
            && states(&found, "machines").is_empty()
            && states(&found, "operators").is_empty()
    );
}

#[test]
fn one_object_is_no_list_and_an_empty_or_withheld_field_is_a_change() {
    let scratch = Scratch::new();
    let set = |value: Value| {
        object("machine.openshift.io/v1beta1", "MachineSet", "a", json!({"spec": {"replicas": 0, "value": value}}))
    };
    scratch.write(
        "before.json",
        items(&[down("ash"), node("birch", json!({})), set(json!({"userData": "hush-1", "tags": {}}))]),
    );
    scratch.write(
        "after.json",
        items(&[node("birch", json!({})), set(json!({"userData": "hush-2", "tags": {"a": "b"}, "spot": {}}))]),
    );
    let found = diff(&scratch, "before.json after.json");
    assert!(kinds(&found, "resolved").is_empty() && states(&found, "machines").is_empty());
    let change = |it: &Value| format!("{} {}", text(&it["field"]), text(&it["after"]));
    let changes = Vec::from_iter(list(&found["objects"][0]["changes"]).iter().map(change));
    assert_eq!(changes, ["spec.value.spot {}", "spec.value.tags.a b", "spec.value.userData [masked]"]);
}

#[test]
fn two_clusters_are_matched_by_pool_and_the_earliest_error_is_first() {
    let scratch = Scratch::new();
    let mut slow = node("bad-1", json!({}));
    slow["status"]["conditions"][0]["lastTransitionTime"] = json!(at(9));
    scratch.write(
        "good/objects.json",
        items(&[version("one", "4.30.1"), node("good-1", json!({})), node("good-2", json!({}))]),
    );
    scratch.write("bad/objects.json", items(&[version("two", "4.30.1"), slow, down("bad-2")]));
    let usual = log_line(1, "error reading the cache of host-17");
    scratch.write("good/controller.log", &usual);
    let later = log_line(40, "failed to attach the widget").repeat(9);
    scratch
        .write("bad/controller.log", usual.replace("17", "42") + &log_line(30, "cannot find <b>a subnet</b>") + &later);

    let found = diff(&scratch, "good bad");
    assert_eq!(found["same_cluster"], false);
    assert_eq!(states(&found, "machines"), ["bad-2 ready not-ready"]);
    assert_eq!(found["patterns"][0]["pattern"], "cannot find <b>a subnet</b>");
    assert!(!found["patterns"].to_string().contains("cache"));
    scratch.run("diff good bad").prints("bad-2 is not-ready, where 2 is ready").prints("+30s log, once");
    scratch.run("diff good bad --format markdown").prints("  - `cannot find <b>a subnet</b>`");
}

#[test]
fn a_wrong_call_says_what_is_wanted() {
    let scratch = Scratch::with_demo("aws");
    scratch.run("diff aws").exits(2).says("two paths");
    scratch.run("diff - -").exits(2).says("only one side");
    scratch.run("diff aws nowhere").exits(2).says("nowhere");
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_bundle_does_not_differ_from_its_archive_and_a_fault_in_it_comes_first() {
    for cluster in BUNDLES {
        let (scratch, archive) = (unpacked(cluster), corpus(&format!("must-gather-{cluster}.tar.xz")));
        let paths = format!("{} mg", archive.display());
        assert_empty(&diff(&scratch, &paths));

        let (name, yaml) = scratch.files("mg/cluster-scoped-resources/core/nodes").into_iter().max().unwrap();
        let yaml = String::from_utf8(yaml)
            .unwrap()
            .replace("status: \"True\"\n    type: Ready", "status: \"False\"\n    type: Ready");
        scratch.write(&format!("mg/cluster-scoped-resources/core/nodes/{name}"), yaml);
        scratch.run(&format!("machines {paths}")).says("machline diff");
        let found = diff(&scratch, &paths);
        assert_eq!(found["findings"]["new"][0]["kind"], "node-not-ready", "{cluster}");
        assert_eq!((list(&found["machines"]).len(), text(&found["machines"][0]["after"])), (1, "not-ready"));
        // More of its journal is read now, and none of that is new.
        assert!(list(&found["patterns"]).len() <= 1, "{cluster}: {:#}", found["patterns"]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_run_with_an_outage_is_slower_than_one_without() {
    let [good, bad] = ["aws", "azure"].map(|cluster| corpus(&format!("must-gather-{cluster}.tar.xz")));
    let found = diff(&Scratch::new(), &format!("{} {}", good.display(), bad.display()));
    assert_eq!(found["findings"]["new"][0]["kind"], "control-plane-unavailable");
    assert_eq!((text(&found["stages"][0]["stage"]), list(&found["stages"][0]["machines"]).len()), ("serving-csr", 3));
    assert!(list(&found["machines"]).is_empty());
}

#[test]
fn two_archives_or_dumps_of_one_cluster_are_said_to_be_merged() {
    let node = |version| {
        let metadata =
            format!(r#"{{"name":"web-1","resourceVersion":"{version}","creationTimestamp":"2031-03-04T10:00:00Z"}}"#);
        format!(r#"{{"apiVersion":"v1","kind":"Node","metadata":{metadata}}}"#)
    };
    for file in ["cluster-scoped-resources/core/nodes/web-1.yaml", "config/node/web-1.json", "nodes.json"] {
        let scratch = Scratch::new();
        for (folder, version) in [("monday", 1), ("copy", 1), ("tuesday", 2)] {
            scratch.write(&format!("{folder}/{file}"), node(version));
        }
        scratch.run("machines monday tuesday").says("machline diff BEFORE AFTER");
        assert_eq!(scratch.run("machines monday copy").err, "", "{file}");
    }
}
