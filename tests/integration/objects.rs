//! `objects`.

use serde_json::{Value, json};

use crate::corpus::unpacked;
use crate::made_up::{items, node, object};
use crate::support::{Scratch, list, text};

fn names(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let document = scratch.run(&format!("objects --format json {arguments}")).exits(0).json();
    assert_eq!((text(&document["kind"]), text(&document["apiVersion"])), ("List", "v1"));
    list(&document["items"]).iter().map(|item| text(&item["metadata"]["name"]).to_owned()).collect()
}

/// A made-up must-gather, whose secrets all hold `hush`.
pub fn gather() -> Scratch {
    let scratch = Scratch::new();
    let in_shop = |version, kind, name, mut more: Value| {
        more["metadata"] = json!({"namespace": "shop", "managedFields": [{"manager": "someone"}]});
        object(version, kind, name, more)
    };
    let write = |path: &str, objects: &[Value]| scratch.write(&format!("mg/{path}"), items(objects));
    write("cluster-scoped-resources/core/nodes/all.json", &[node("ash", json!({})), node("birch", json!({}))]);
    write(
        "cluster-scoped-resources/config.openshift.io/nodes.json",
        &[object("config.openshift.io/v1", "Node", "cluster", json!({}))],
    );
    let names = json!({"spec": {"names": {"shortNames": ["wp"]}}});
    let definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgetpolicies.example.com", names);
    write("cluster-scoped-resources/apiextensions.k8s.io/customresourcedefinitions/w.json", &[definition]);
    write(
        "namespaces/shop/example.com/widgetpolicies.json",
        &[in_shop("example.com/v1", "WidgetPolicy", "strict", json!({}))],
    );
    let container = json!({"env": [{"name": "DB_PASSWORD", "value": "hush-1"}, {"name": "MODE", "value": "fast"}], "args": ["--token", "hush-22222222"]});
    let pod = |name, node| {
        in_shop(
            "v1",
            "Pod",
            name,
            json!({"spec": {"nodeName": node, "containers": [container]}, "status": {"phase": "Running"}}),
        )
    };
    write("namespaces/shop/core/pods.json", &[pod("web-1", "ash"), pod("web-2", "birch")]);
    write("namespaces/shop/pods/web-1/web-1.json", &[pod("web-1", "ash")]);
    write("namespaces/shop/core/secrets.json", &[in_shop("v1", "Secret", "keys", json!({"data": {"a": "hush-3"}}))]);
    scratch.write(
        "mg/cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigs/99.yaml",
        "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n  name: extra\nspec:\n  fips: false\n  \
         config:\n    storage:\n      files:\n      - path: /etc/app.conf\n        mode: 420\n        contents:\n          inline: |\n            \
         door: hush-4\n            hush-5\n",
    );
    let loose = [
        in_shop("v1", "ConfigMap", "settings", json!({"data": {"a": "hush-6"}})),
        in_shop("v1", "Service", "web", json!({})),
    ];
    scratch.write("loose.json", items(&loose));
    scratch
}

#[test]
fn kinds_go_by_all_of_their_names() {
    let scratch = gather();
    for kind in ["po", "pod", "Pod", "pods", "PODS", "pods.v1."] {
        assert_eq!(names(&scratch, &format!("mg --kind {kind}")), ["web-1", "web-2"], "{kind}");
    }
    for kind in ["wp", "WidgetPolicy", "widgetpolicies", "widgetpolicies.v1.example.com", "widgetpolicy.example"] {
        assert_eq!(names(&scratch, &format!("mg --kind {kind}")), ["strict"], "{kind}");
    }
    assert_eq!(names(&scratch, "mg --kind no,mc"), ["extra", "ash", "birch"]);
    assert_eq!(names(&scratch, "mg --kind nodes.config.openshift.io"), ["cluster"]);
    assert_eq!(names(&scratch, "mg --kind pods --on birch"), ["web-2"]);
    assert_eq!(names(&scratch, "mg --on ash"), ["ash", "web-1"]);
    assert_eq!(names(&scratch, "mg --namespace shop --name *-?"), ["web-1", "web-2"]);
    assert!(names(&scratch, "mg --kind pods --namespace other").is_empty());
    scratch.run("objects mg --kind nodes").says("nodes.config.openshift.io").prints("ash ").prints("Ready");
    scratch.run("objects mg --on elm").exits(2).says("no machine matches");
}

#[test]
fn secrets_stay_unopened_and_the_rest_is_masked() {
    let scratch = gather();
    for kind in ["secrets", "cm", "ConfigMap"] {
        scratch.run(&format!("objects mg loose.json --show-secrets --kind {kind}")).exits(2).says("never opened");
    }
    for format in ["text", "json", "yaml"] {
        let run = scratch.run(&format!("objects mg loose.json --format {format}"));
        assert!(
            !run.says("never opened").prints("extra").out.contains("hush") && !run.out.contains("someone"),
            "{}",
            run.out
        );
    }
    let yaml = scratch.run("objects mg --kind mc,po --format yaml");
    yaml.prints("path: /etc/app.conf").prints("mode: 420").prints("fips: false").prints("value: fast");
    let shown = scratch.run("objects mg loose.json --format json --show-secrets");
    assert!(!shown.prints("hush-1").prints("hush-4").out.contains("hush-3") && !shown.out.contains("hush-6"));
    assert_eq!(names(&scratch, "loose.json"), ["web"]);
}

#[test]
fn the_latest_revision_counts_and_damage_costs_one_object() {
    let scratch = Scratch::new();
    let change = |change, name, version: &str| {
        let object = object(
            "v1",
            "Service",
            name,
            json!({"metadata": {"resourceVersion": version}, "spec": {"note": "\u{1b}]0;x\u{9b}"}}),
        );
        json!({"type": change, "object": object}).to_string() + "\n"
    };
    let watch = [
        change("MODIFIED", "a", "10"),
        change("ADDED", "a", "9"),
        "{\"type\": oops\n".to_owned(),
        change("DELETED", "b", "11"),
    ];
    scratch.write("watch.json", watch.concat());
    let run = scratch.run("objects watch.json --format json");
    let items = &run.says("watch.json:3").says("1 object that the recording saw go").json()["items"];
    assert_eq!((list(items).len(), text(&items[0]["metadata"]["resourceVersion"])), (1, "10"));
    assert_eq!(items[0]["spec"]["note"], "<U+001B>]0;x<U+009B>");
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_bundle_gives_its_objects() {
    let scratch = unpacked("gcp-whole");
    let on_worker = names(&scratch, "mg --kind pods --on worker-c");
    let files = scratch.files("mg/namespaces");
    let has_node = |yaml: &[u8]| {
        String::from_utf8_lossy(yaml).lines().any(|line| line.starts_with("  nodeName: ") && line.contains("worker-c"))
    };
    let own_files =
        files.iter().filter(|(path, yaml)| path.contains("/pods/") && path.ends_with(".yaml") && has_node(yaml));
    assert_eq!(on_worker.len(), own_files.count());
    assert_eq!(names(&scratch, "mg --kind co").len(), 33);
    scratch.run("objects mg --kind pods --on worker-c").prints("gone since");
    // What it prints, it reads again.
    scratch.write("list.yaml", &scratch.run("objects mg --kind deploy,no,mcp --format yaml").out);
    assert_eq!(
        scratch.run("objects list.yaml --format json").json(),
        scratch.run("objects mg --kind deploy,no,mcp --format json").json()
    );
}

#[test]
fn keys_above_the_version_and_kinds_that_only_a_path_gives_are_kept() {
    let scratch = Scratch::new();
    let client = "accessTokenMaxAgeSeconds: 5\nadditionalSecrets:\n- hush\napiVersion: oauth.openshift.io/v1\nkind: OAuthClient\n";
    scratch.write("client.yaml", format!("{client}metadata:\n  name: shop\nsecret: hush-too\n"));
    let run = scratch.run("objects client.yaml --format json");
    assert!(run.json()["items"][0]["accessTokenMaxAgeSeconds"] == 5 && !run.out.contains("hush"), "{}", run.out);

    scratch.write("insights/config/id", "made-up");
    scratch.write("insights/config/pdbs/shop/web.json", json!({"metadata": {"name": "web"}}).to_string());
    assert_eq!(names(&scratch, "insights --kind pdb"), ["web"]);
    scratch.run("objects insights --kind podz").says("hold no podz; the nearest kinds are poddisruptionbudgets");
    scratch.run("objects insights --name other").says("none of 1 object matches");
}
