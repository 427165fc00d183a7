//! `--live` and `collect`, against a real API server, and against a stand-in for what that cannot be made to do.
//! The objects are made up.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::control_plane::{ControlPlane, Process, kubeconfig};
use crate::made_up::{at, condition, node, object};
use crate::support::{BINARY, Scratch, eventually, list, text};
use crate::terminal::Terminal;

const ROLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/role.yaml");

fn machine_kind() -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({"group": "machine.openshift.io", "scope": "Namespaced",
        "names": {"kind": "Machine", "plural": "machines"},
        "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema}]});
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "machines.machine.openshift.io",
        json!({"spec": spec}),
    )
}

fn machine(name: &str, status: Value) -> Value {
    let spec = json!({"providerSpec": {"value": {"password": "weft-and-warp-9", "userData": "#!/bin/sh\nknit",
        "gcpMetadata": [{"key": "user-data", "value": "knit"}]}}});
    let more = json!({"metadata": {"namespace": "openshift-machine-api"}, "spec": spec, "status": status});
    object("machine.openshift.io/v1beta1", "Machine", name, more)
}

fn states(scratch: &Scratch, input: &str) -> Vec<String> {
    let machines = scratch.run(&format!("machines {input} --format json")).json();
    list(&machines["machines"]).iter().map(|it| format!("{} {}", text(&it["name"]), text(&it["state"]))).collect()
}

fn in_background(scratch: &Scratch, words: &str) -> Process {
    let out = std::fs::File::create(scratch.path("out")).unwrap();
    Process(scratch.command(BINARY).args(words.split(' ')).stdout(out).stderr(Stdio::null()).spawn().unwrap())
}

#[test]
#[ignore = "needs an API server and etcd"]
fn a_real_api_server_is_watched_through_a_restart_and_only_read() {
    let (mut cluster, scratch) = (ControlPlane::start(), Scratch::new());
    let reader = format!("--kubeconfig {}", cluster.path("reader"));
    cluster.create(&[machine_kind(), object("v1", "Namespace", "openshift-machine-api", json!({}))]);
    cluster.kubectl("wait --for=condition=Established crd/machines.machine.openshift.io");
    let refused = json!({"phase": "Failed", "errorMessage": "the loom has no such size"});
    cluster.create(&[node("node-1", json!({})), node("node-2", json!({})), machine("weaver-a", refused)]);

    for (user, words) in [("expired", "may have expired"), ("stranger", "from a CA that loom does not trust")] {
        scratch.run(&format!("diagnose --live --kubeconfig {}", cluster.path(user))).exits(2).says(words);
    }
    cluster.kubectl("create clusterrole nodes --verb=list --resource=nodes");
    cluster.kubectl("create clusterrolebinding nodes --clusterrole=nodes --user=reader");
    let narrow = scratch.run(&format!("diagnose --live {reader}"));
    narrow.prints("2 of 2 Nodes are Ready").says("not read: machines.machine.openshift.io").says("(403)");

    cluster.kubectl(&format!("create --filename={ROLE}"));
    cluster.kubectl("create clusterrolebinding reader --clusterrole=machline --user=reader");
    let live = scratch.run(&format!("diagnose --live {reader}"));
    assert_eq!(live.exits(1).prints("the loom has no such size").err, "");
    scratch.run(&format!("collect --output case {reader}")).exits(0);
    assert_eq!(scratch.conclusions("case"), scratch.conclusions(&format!("--live {reader}")));
    for (name, bytes) in scratch.files("case") {
        let content = String::from_utf8(bytes).unwrap();
        assert!(!["weft-and-warp", "knit", "token-of"].iter().any(|secret| content.contains(secret)), "{content}");
        assert_eq!(scratch.path("case").join(name).metadata().unwrap().permissions().mode() & 0o77, 0);
    }

    let watcher = Scratch::new();
    let _collecting = in_background(&watcher, &format!("collect --watch --output case {reader}"));
    let mut explorer = Terminal::start(&watcher, &format!("\"$0\" --live {reader}"));
    explorer.shows("", "[LIVE] Broken:").shows("", " loom ");
    eventually("the first lists", || watcher.path("case/timestamp").exists());
    #[cfg(feature = "mcp")]
    let mut assistant = crate::mcp::Client::of(&watcher, &format!("--live {reader}"));
    cluster.kubectl("cordon node-1");
    #[cfg(feature = "mcp")]
    eventually("the cordon", || {
        assistant.call("objects", json!({"name": "node-1"})).to_string().contains("SchedulingDisabled")
    });
    scratch.run(&format!("diff case --live {reader}")).prints("spec.unschedulable = true");
    cluster.kubectl("--namespace=openshift-machine-api delete machine weaver-a");
    explorer.shows("", "[LIVE] Healthy: 2 of 2").shows("Z", "[FROZEN]").shows("Z", "[LIVE]");
    cluster.stop_api_server();
    explorer.shows("", "[STALE since");
    cluster.start_api_server();
    cluster.kubectl("delete node node-2");
    explorer.shows("", "[LIVE] Healthy: 1 of 1").is_restored("q", 0);

    let case = watcher.path("case").display().to_string();
    eventually("the deletion", || states(&scratch, &case) == ["node-1 ready", "node-2 deleted", "weaver-a deleted"]);
    let story = scratch.run(&format!("timeline {case}")).out;
    for once in ["spec.unschedulable = true", "Node node-1 registered", "Machine weaver-a deleted", "nothing could be"]
    {
        assert_eq!(story.matches(once).count(), 1, "{once}: {story}");
    }

    let requests = cluster.audit();
    assert!(requests.iter().any(|request| request["verb"] == "watch"));
    for request in requests {
        assert!(["get", "list", "watch"].contains(&text(&request["verb"])), "{request}");
        assert!(!["secrets", "configmaps"].iter().any(|kind| text(&request["requestURI"]).contains(kind)), "{request}");
    }
}

/// Answers each request by `answer(path, how often that path was asked for before)`: a status and a body, or `None` to
/// keep the client waiting. Writes a kubeconfig named `config`, and returns the paths that were asked for.
fn stand_in(scratch: &Scratch, answer: fn(&str, usize) -> Option<(u16, String)>) -> Arc<Mutex<Vec<String>>> {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    scratch.write("config", kubeconfig(&format!("http://{}", listener.local_addr().unwrap()), None, "made-up"));
    let log = Arc::clone(&asked);
    std::thread::spawn(move || {
        let mut waiting: Vec<TcpStream> = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let head =
                Vec::from_iter(BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()));
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            let before = log.lock().unwrap().iter().filter(|earlier| *earlier == path).count();
            log.lock().unwrap().push(path.to_owned());
            let Some((status, body)) = answer(path, before) else {
                waiting.push(stream);
                continue;
            };
            let headers = format!("Retry-After: 1\r\nConnection: close\r\nContent-Length: {}", body.len());
            let _ = write!(stream, "HTTP/1.1 {status} X\r\n{headers}\r\n\r\n{body}");
        }
    });
    asked
}

fn page(objects: &[Value], version: &str, rest: &str) -> Option<(u16, String)> {
    let mut objects = objects.to_vec();
    for object in &mut objects {
        object["metadata"]["uid"] = object["metadata"]["name"].clone();
    }
    Some((200, json!({"metadata": {"resourceVersion": version, "continue": rest}, "items": objects}).to_string()))
}

fn controllers(name: &str) -> Value {
    let status = json!({"name": "machine-controller", "state": {"running": {"startedAt": at(1)}},
        "lastState": {"terminated": {"exitCode": 0}}});
    let more = json!({"metadata": {"namespace": "openshift-machine-api"}, "status": {"containerStatuses": [status]}});
    object("v1", "Pod", name, more)
}

fn lines(seconds: std::ops::Range<u32>) -> Option<(u16, String)> {
    Some((200, seconds.map(|second| crate::support::log_line(second, &format!("row {second} is woven"))).collect()))
}

fn struggling_cluster(path: &str, before: usize) -> Option<(u16, String)> {
    let has = |part: &str| path.contains(part);
    let mut unready = node("node-2", json!({}));
    unready["status"]["conditions"] = json!([condition(0, "Ready", "False", "KubeletNotReady", "")]);
    unready["status"]["conditions"][0]["lastTransitionTime"] = json!("2021-03-04T10:00:00Z");
    match path {
        "/api" | "/apis" => Some((200, "{}".to_owned())),
        "/api/v1/nodes?limit=500&continue=" if before == 0 => Some((429, String::new())),
        "/api/v1/nodes?limit=500&continue=" if before == 1 => page(&[node("node-1", json!({}))], "1", "a/b"),
        "/api/v1/nodes?limit=500&continue=a%2Fb" => page(&[unready], "1", ""),
        "/api/v1/nodes?limit=500&continue=" => page(&[unready], "2", ""),
        _ if has("/nodes?watch") && has("Version=1") => {
            Some((200, json!({"type": "ERROR", "object": {"code": 410}}).to_string() + "\n"))
        }
        _ if has("/node-2/proxy/logs/journal") => {
            Some((200, "Mar 04 10:00:00 node-2 kubelet[7]: the heddle broke\n".into()))
        }
        _ if has("/pods?watch") && before == 0 => {
            Some((200, json!({"type": "ADDED", "object": controllers("machine-api-controllers-b")}).to_string() + "\n"))
        }
        _ if has("watch=true") => None,
        _ if has("/namespaces?") => page(&[object("v1", "Namespace", "openshift-machine-api", json!({}))], "1", ""),
        _ if has("/pods?") => page(&[controllers("machine-api-controllers-a")], "1", ""),
        _ if has("controllers-b/log") => lines(9..10),
        _ if has("previous=true") => lines(0..2),
        _ if has("follow=true&sinceTime=2031-03-04T10:00:03Z") => lines(3..6),
        _ if has("follow=true") => None,
        _ if has("/log?") => lines(2..4),
        _ => Some((403, json!({"kind": "Status", "code": 403, "message": "not for you"}).to_string())),
    }
}

#[test]
fn it_carries_on_after_429_410_and_cut_streams_and_prints_each_row_once() {
    let scratch = Scratch::new();
    let asked = stand_in(&scratch, struggling_cluster);
    let following = in_background(&scratch, "timeline --live --kubeconfig config --follow --scope all");
    let mut expected = Vec::from([0, 1, 2, 3, 4, 5, 9].map(|row| format!("row {row} is woven")));
    expected.extend(
        ["node-1 deleted", "node-2 registered", "nodes were listed anew", "the heddle broke"].map(String::from),
    );
    eventually("every row", || expected.iter().all(|row| scratch.read("out").contains(row)));
    let out = scratch.read("out");
    assert!(expected.iter().all(|row| out.matches(row).count() == 1), "{out}");
    assert_eq!(asked.lock().unwrap().iter().filter(|path| path.contains("/events")).count(), 1);

    let held = || std::fs::read_dir(scratch.path("tmp")).unwrap().count();
    assert_eq!(held(), 1);
    drop(following);
    eventually("the recording's removal after SIGKILL", || held() == 0);
}

#[test]
fn a_recording_stops_at_its_limit_and_replaces_nothing() {
    let scratch = Scratch::new();
    stand_in(&scratch, struggling_cluster);
    scratch.run("collect --kubeconfig config -o case --limit recording=200").exits(2).says("--limit recording=");
    scratch.run("collect --kubeconfig config -o case").exits(2).says("is not empty");
}

#[test]
fn a_kubeconfig_that_cannot_be_used_is_said_so_without_its_content() {
    let scratch = Scratch::new();
    scratch.write("broken", "users:\n- name: a\n  user: {token: sha256~warp-and-weft, ]\n");
    scratch.write("config", kubeconfig("http://127.0.0.1:9", None, "made-up"));
    assert!(!scratch.run("machines --live --kubeconfig broken").exits(2).says("kubeconfig").err.contains("warp"));
    scratch.run("machines --live --kubeconfig config --context other").exits(2).says("has no context other");
    scratch.run("machines --live --kubeconfig config").exits(2).says("cannot read from 127.0.0.1 (loom)");
    scratch.run("machines config --kubeconfig config").exits(2).says("--live");
    let script = ["-c", "echo sha256~warp; echo log in first >&2; exit 1"];
    let exec = json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": script, "interactiveMode": "Never"}});
    scratch.write("plugin", scratch.read("config").replace(r#"{"token":"made-up"}"#, &exec.to_string()));
    assert!(!scratch.run("machines --live --kubeconfig plugin").exits(2).says("log in first").err.contains("warp"));
    let mut homeless = scratch.command(BINARY);
    homeless.env("HOME", scratch.path("")).env_remove("KUBECONFIG").env_remove("KUBERNETES_SERVICE_HOST");
    scratch.finish(homeless.args(["machines", "--live"]), b"").exits(2).says("there is no kubeconfig");
}
