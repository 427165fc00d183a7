//! Opening a CI run by its address. The runs are made up, or are a real cluster laid out as one.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::bucket::{Bucket, Fault, LISTING};
use crate::forms::{Files, gather_extra, gzip, tar};
use crate::support::{BINARY, NO_STORAGE, Scratch, assert_same, list, text};

const RUN: &str = "logs/e2e/17";
const URL: &str = "gs://runs/logs/e2e/17";
const EXTRA: &str = "artifacts/e2e/gather-extra/artifacts";
const MUST_GATHER: &str = "artifacts/e2e/gather-must-gather/artifacts/must-gather.tar";
/// A made-up stand-in for a run's metrics and audit logs, which can take gigabytes. No must-gather has them.
const METRICS_BYTES: usize = 128 << 20;
const NOTICE: &str = "This file contained potentially sensitive information and has been removed.\n";

/// The files of a failed run that gathered `cluster` in both ways.
fn as_run(cluster: &Files) -> Vec<(String, Vec<u8>)> {
    let mut files: Vec<_> =
        gather_extra(cluster).into_iter().map(|(path, bytes)| (format!("{EXTRA}/{path}"), bytes)).collect();
    let ended = br#"{"timestamp":1930392000,"passed":false,"result":"FAILURE"}"#;
    files.push(("finished.json".to_owned(), ended.to_vec()));
    files.push(("artifacts/e2e/scale-test/finished.json".to_owned(), ended.to_vec()));
    files.push((MUST_GATHER.to_owned(), gzip(&tar(cluster))));
    files
}

struct Served {
    scratch: Scratch,
    bucket: Bucket,
}

impl Served {
    /// The run is in the bucket, and in the folder `run`.
    fn new() -> Self {
        let mut this = Self { scratch: Scratch::with_demo("aws"), bucket: Bucket::start() };
        this.scratch.storage.clone_from(&this.bucket.host);
        for (path, bytes) in as_run(&this.scratch.files("aws")) {
            this.scratch.write(&format!("run/{path}"), &bytes);
            this.put(&path, bytes);
        }
        this
    }

    fn put(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.bucket.put(&format!("{RUN}/{path}"), bytes);
    }

    fn was_asked_for(&self, path: &str) -> bool {
        self.bucket.state().requests.iter().any(|request| request.object == format!("{RUN}/{path}"))
    }

    fn assert_folder_is_whole(&self, folder: &str) {
        let mut files = self.scratch.files(folder);
        files.retain(|(path, _)| !path.starts_with(".machline"));
        assert!(files.iter().any(|(path, _)| path.ends_with("/machines.json")));
        for (path, bytes) in files {
            assert!(self.bucket.state().objects[&format!("{RUN}/{path}")] == bytes, "{path}");
        }
    }
}

fn machines_list() -> String {
    format!("{RUN}/{EXTRA}/machines.json")
}

/// As `Scratch::conclusions`, which wants silence on stderr, once the first call has said what it downloaded.
fn conclusions_of_url(scratch: &Scratch) -> Vec<String> {
    scratch.run(&format!("fetch {URL}")).exits(0).says("the cache in");
    scratch.conclusions(URL)
}

#[test]
fn a_run_gives_what_its_folder_gives_and_a_second_look_needs_no_network() {
    let mut served = Served::new();
    let expected = served.scratch.conclusions("run");
    assert_same(&conclusions_of_url(&served.scratch), &expected, "by URL");
    assert!(!served.was_asked_for(MUST_GATHER));
    assert!(served.bucket.state().requests.iter().all(|request| !request.headers.contains_key("authorization")));

    served.scratch.storage = NO_STORAGE.to_owned();
    assert_same(&served.scratch.conclusions(URL), &expected, "offline");
    served.scratch.run(&format!("diagnose {URL}")).prints("failed in the step scale-test");
    let markdown = served.scratch.run(&format!("diagnose --format markdown {URL}"));
    markdown.prints(&format!("(https://storage.googleapis.com/runs/{RUN}/{EXTRA}/"));
}

#[test]
fn the_must_gather_stands_in_for_a_missing_gather_extra() {
    let served = Served::new();
    served.bucket.state().objects.retain(|name, _| !name.contains(EXTRA));
    served.scratch.write("alone.tar", &served.bucket.state().objects[&format!("{RUN}/{MUST_GATHER}")]);
    assert_same(&conclusions_of_url(&served.scratch), &served.scratch.conclusions("alone.tar"), "must-gather");
}

#[test]
fn passing_faults_cost_nothing() {
    let served = Served::new();
    let nodes = format!("{RUN}/{EXTRA}/nodes.json");
    served.bucket.state().packed.insert(nodes.clone());
    served.bucket.fail(LISTING, &[Fault::Status(429), Fault::Cut]);
    served.bucket.fail(&nodes, &[Fault::Status(408), Fault::Cut]);
    served.bucket.fail(&machines_list(), &[Fault::Status(503), Fault::Cut, Fault::Cut]);
    served.scratch.run(&format!("fetch {URL} --output got")).exits(0);
    served.assert_folder_is_whole("got");
    assert!(served.scratch.path(&format!("got/{EXTRA}/nodes.json")).exists());
}

#[test]
fn a_download_killed_halfway_goes_on_where_it_stopped() {
    let served = Served::new();
    served.bucket.fail(&machines_list(), &[Fault::Stall]);
    let half = served.bucket.state().objects[&machines_list()].len() / 2;
    let start = served.bucket.state().objects[&machines_list()][..half].to_vec();
    let mut command = served.scratch.command(BINARY);
    let mut child = command.args(["fetch", URL, "--output", "got"]).stderr(Stdio::null()).spawn().unwrap();
    let has_half = || {
        let state = served.scratch.path("got/.machline-state");
        let mut files = std::fs::read_dir(state).into_iter().flatten().flatten();
        files.any(|file| std::fs::read(file.path()).is_ok_and(|bytes| bytes == start))
    };
    while !has_half() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!served.scratch.path(&format!("got/{EXTRA}/machines.json")).exists());

    served.scratch.run(&format!("fetch {URL} --output got")).exits(0);
    served.assert_folder_is_whole("got");
    let state = served.bucket.state();
    let last = state.requests.iter().rfind(|request| request.object == machines_list()).unwrap();
    assert_eq!(last.headers["range"], format!("bytes={half}-"));
}

#[test]
fn a_run_that_cannot_be_had_says_what_to_do() {
    let served = Served::new();
    served.scratch.run("diagnose gs://runs/logs/e2e/18").says("check the address");
    served.scratch.run("diagnose gs://runs/logs/e2e").says("triage URL --last");
    served.bucket.put("logs/e2e/19/started.json", "{}");
    served.scratch.run("diagnose gs://runs/logs/e2e/19").says("has not finished");
    served.bucket.fail(LISTING, &[Fault::Status(403)]);
    served.scratch.run(&format!("diagnose {URL}")).says("needs a login");
    served.scratch.run(&format!("diagnose --limit unpacked=1K {URL}")).says("--limit unpacked");
}

#[test]
fn a_removed_file_and_an_unsafe_name_cost_only_themselves() {
    let served = Served::new();
    served.put("artifacts/e2e/install/artifacts/log-bundle-1.tar", NOTICE);
    served.put("../../outside/build-log.txt", "text");
    let run = served.scratch.run(&format!("fetch {URL} --output a/b/got"));
    run.exits(0).says("not a safe path");
    assert!(!served.scratch.path("a/outside").exists());
    served.scratch.run("machines a/b/got").says("log-bundle-1.tar").says("removed").prints("7 ready");
}

#[test]
fn only_all_takes_the_logs_that_a_diagnosis_does_not_read() {
    let served = Served::new();
    let log = format!("{EXTRA}/pods/openshift-console_console-1_console.log");
    served.put(&log, "a line\n");
    served.scratch.run(&format!("fetch {URL}")).exits(0);
    assert!(!served.was_asked_for(&log));
    served.scratch.run(&format!("fetch {URL} --all")).exits(0);
    assert!(served.was_asked_for(&log));
}

#[test]
fn a_link_to_an_archive_opens_it_and_the_cache_keeps_to_its_limit() {
    let served = Served::new();
    let archive = gzip(&tar(&served.scratch.files("aws")));
    let fetch = |name: &str| {
        served.bucket.put(name, archive.clone());
        let run = served.scratch.run(&format!("fetch --limit cache=1K http://{}/{name}", served.bucket.host));
        std::path::PathBuf::from(run.exits(0).out.trim())
    };
    let (first, second) = (fetch("a.tgz"), fetch("b.tgz"));
    assert!(!first.exists() && second.exists());
    let found = served.scratch.conclusions(&format!("http://{}/b.tgz", served.bucket.host));
    assert_same(&found, &served.scratch.conclusions("aws"), "link");
}

#[test]
fn triage_takes_a_jobs_last_finished_runs() {
    let served = Served::new();
    for id in [9, 100] {
        for (path, bytes) in served.scratch.files("run") {
            served.bucket.put(&format!("logs/e2e/{id}/{path}"), bytes);
        }
    }
    served.bucket.put("logs/e2e/100/finished.json", r#"{"timestamp":1930392000,"passed":true,"result":"SUCCESS"}"#);
    served.bucket.put("logs/e2e/101/started.json", "{}");
    let run = served.scratch.run("triage gs://runs/logs/e2e --last 2");
    run.prints("/view/gs/runs/logs/e2e/100").prints("/view/gs/runs/logs/e2e/17").prints("passed").prints("failed");
    assert!(!run.out.contains("e2e/9") && !run.out.contains("e2e/101"), "{}", run.out);
}

#[test]
fn intervals_say_the_same_in_the_old_form_and_the_new() {
    let (from, to) = ("2031-03-04T10:00:00Z", "2031-03-04T10:04:00Z");
    let old = json!([
        {"level": "Warning", "locator": "node/node-7", "message": "reason/NotReady roles/worker node is not ready", "from": from, "to": to},
        {"level": "Error", "locator": "disruption/kube-api connection/new", "message": "reason/DisruptionBegan stopped", "from": from, "to": to},
    ]);
    let new = json!([
        {"level": "Warning", "source": "NodeState", "locator": {"type": "Node", "keys": {"node": "node-7"}}, "from": from, "to": to,
         "message": {"reason": "NotReady", "humanMessage": "node is not ready", "annotations": {"reason": "NotReady", "roles": "worker"}}},
        {"level": "Error", "source": "Disruption", "locator": {"type": "Disruption", "keys": {"disruption": "kube-api", "connection": "new"}},
         "message": {"reason": "DisruptionBegan", "humanMessage": "stopped"}, "from": from, "to": to},
    ]);
    let story = |items: Value| -> Vec<String> {
        let scratch = Scratch::new();
        scratch.write("e2e-events_1.json", json!({"items": items}).to_string());
        let entries = scratch.run("timeline --format jsonl e2e-events_1.json").json_lines();
        entries.iter().map(|entry| format!("{} {}", &text(&entry["time"])[11..19], text(&entry["message"]))).collect()
    };
    let told = story(old);
    assert_eq!(told.len(), 4, "{told:#?}");
    assert!(told.iter().any(|line| line.starts_with("10:04:00 Ended: node/node-7")), "{told:#?}");
    assert_eq!(story(new), told);
}

#[test]
#[ignore = "needs MACHLINE_CORPUS, and gcp-storage-emulator at MACHLINE_EMULATOR"]
fn a_real_cluster_in_the_emulator_is_diagnosed_from_under_a_fifth_of_its_bytes() {
    let mut scratch = crate::corpus::unpacked("gcp-whole");
    scratch.storage = std::env::var("MACHLINE_EMULATOR").unwrap();
    assert!(scratch.storage.starts_with("127.0.0.1:"));
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let post = |path: &str, kind: &str, body: &[u8]| {
        agent.post(format!("http://{}/{path}", scratch.storage)).content_type(kind).send(body).unwrap().status()
    };
    post("storage/v1/b", "application/json", br#"{"name":"runs"}"#);
    let mut files = as_run(&scratch.files("mg"));
    files.push((format!("{EXTRA}/metrics/prometheus.tar"), vec![0; METRICS_BYTES]));
    // The emulator takes no empty file.
    for (path, bytes) in files.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        scratch.write(&format!("run/{path}"), &bytes);
        let upload = format!("upload/storage/v1/b/runs/o?uploadType=media&name={RUN}/{path}");
        assert!(post(&upload, "application/octet-stream", &bytes).is_success(), "{path}");
    }

    scratch.run(&format!("fetch {URL} --output got")).exits(0);
    let bytes_in = |folder: &str| scratch.files(folder).iter().map(|(_, bytes)| bytes.len()).sum::<usize>();
    let (taken, whole) = (bytes_in("got"), bytes_in("run"));
    println!("{taken} of {whole} bytes");
    assert!(taken * 5 < whole, "{taken} of {whole}");
    assert!(taken * 2 < whole - METRICS_BYTES, "{taken} of {whole}, without the metrics");
    assert_same(&conclusions_of_url(&scratch), &scratch.conclusions("run"), "by URL");
    assert!(!list(&scratch.run(&format!("diagnose --format json {URL}")).json()["findings"]).is_empty());
}

#[test]
fn a_file_is_that_of_its_address_and_of_today() {
    let (scratch, bucket) = (Scratch::new(), Bucket::start());
    let fetch =
        |folder: &str, flags: &str| scratch.run(&format!("fetch http://{}/{folder}/a.tgz -o got{flags}", bucket.host));
    let held = || std::fs::read(scratch.path("got/a.tgz")).unwrap();
    bucket.put("a.tgz", "<!DOCTYPE html><html>Sign in</html>");
    fetch("one", "").exits(2).says("login");
    assert!(!scratch.path("got/a.tgz").exists());
    for content in [b"first", b"other"] {
        bucket.put("a.tgz", gzip(content));
        fetch("one", "").exits(0);
        assert_eq!(held(), gzip(content));
    }
    fetch("one", "").exits(0).says("downloaded 0 kB");
    bucket.fail("a.tgz", &[Fault::Status(503)]);
    fetch("one", "").exits(0).says("may be out of date");

    bucket.put("a.tgz", gzip(b"second cluster"));
    fetch("two", "").exits(2).says("not from this address");
    assert_eq!(held(), gzip(b"other"));
    fetch("two", " --force").exits(0);
    assert_eq!(held(), gzip(b"second cluster"));
}

#[test]
fn a_run_takes_no_file_of_the_users_for_its_own() {
    let served = Served::new();
    served.scratch.write("got/finished.json", "mine");
    served.scratch.run(&format!("fetch {URL} -o got")).exits(2).says("--force");
    assert_eq!(served.scratch.read("got/finished.json"), "mine");
    served.scratch.run(&format!("fetch {URL} -o got --force")).exits(0);
    served.assert_folder_is_whole("got");
}

#[test]
fn a_folder_without_a_version_is_version_1_and_a_newer_one_is_left_alone() {
    let mut served = Served::new();
    served.scratch.run(&format!("fetch {URL} -o got")).exits(0);
    served.scratch.storage = NO_STORAGE.to_owned();
    std::fs::remove_file(served.scratch.path("got/.machline-state/version")).unwrap();
    served.scratch.run(&format!("fetch {URL} -o got")).exits(0);
    assert_eq!(served.scratch.read("got/.machline-state/version"), "1\n");
    served.scratch.write("got/.machline-state/version", "2\n");
    served.scratch.run(&format!("fetch {URL} -o got")).exits(2).says("newer machline");
}

#[test]
fn a_run_in_a_jobs_directory_is_the_one_that_it_names() {
    let (mut scratch, bucket) = (Scratch::new(), Bucket::start());
    scratch.storage.clone_from(&bucket.host);
    for id in [17, 18] {
        let run = format!("pr-logs/pull/o_r/4/e2e/{id}");
        bucket.put(&format!("pr-logs/directory/e2e/{id}.txt"), format!("gs://runs/{run}"));
        bucket.put(&format!("{run}/finished.json"), "{}");
        bucket.put(&format!("{run}/build-log.txt"), format!("run {id}"));
    }
    scratch.run("fetch gs://runs/pr-logs/directory/e2e/17 -o got").exits(0);
    assert_eq!(scratch.read("got/build-log.txt"), "run 17");
}

#[test]
fn an_empty_object_costs_no_request() {
    let served = Served::new();
    let log = format!("{EXTRA}/pods/openshift-etcd_etcd-1_setup_previous.log");
    served.put(&log, "");
    served.scratch.run(&format!("fetch {URL} -o got")).exits(0);
    assert!(!served.was_asked_for(&log) && served.scratch.read(&format!("got/{log}")).is_empty());
}

#[test]
fn a_pause_that_the_server_asks_for_is_kept_or_passed_on() {
    let served = Served::new();
    served.bucket.fail(LISTING, &[Fault::Busy(3600)]);
    served.scratch.run(&format!("fetch {URL}")).exits(2).says("in 3600 seconds");
    assert_eq!(served.bucket.state().requests.len(), 1);
    served.bucket.fail(LISTING, &[Fault::Busy(2)]);
    let start = std::time::Instant::now();
    served.scratch.run(&format!("fetch {URL}")).exits(0);
    assert!(start.elapsed().as_secs() >= 2);
}
