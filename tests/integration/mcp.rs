//! `mcp`, spoken to line by line. `tests/mcp` does the same with the official client.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::corpus::corpus;
use crate::objects::gather;
use crate::support::{BINARY, Scratch, list, log_line, text};

pub struct Client {
    server: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Client {
    pub fn of(scratch: &Scratch, paths: &str) -> Self {
        let mut command = scratch.command(BINARY);
        let mut server = command
            .arg("mcp")
            .args(paths.split(' '))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut this = Self { answers: BufReader::new(server.stdout.take().unwrap()).lines(), server };
        this.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}));
        this.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        this
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let line = self.answers.next().unwrap().unwrap();
        assert!(line.len() < 22_000, "{} bytes", line.len());
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn try_call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let answer = text(&result["content"][0]["text"]);
        if result["isError"] == true { Err(answer.to_owned()) } else { Ok(serde_json::from_str(answer).unwrap()) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments).unwrap()
    }

    /// Each line of a file, asked for alone.
    fn lines(&mut self, file: &str) -> Vec<String> {
        let line = |line| {
            Some(text(&self.try_call("read_lines", json!({"file": file, "line": line, "count": 1})).ok()?["lines"][0]["text"]).to_owned())
        };
        (1..).map_while(line).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn an_investigation_leads_from_the_verdict_to_a_line() {
    let scratch = Scratch::with_demo("aws");
    let mut client = Client::of(&scratch, "aws");
    let tools = client.request("tools/list", json!({}))["tools"].take();
    let names = Vec::from_iter(list(&tools).iter().map(|tool| text(&tool["name"])));
    assert_eq!(names, ["diagnose", "machines", "timeline", "patterns", "objects", "read_lines"]);
    assert!(list(&tools).iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let timeline = jsonschema::validator_for(&tools[2]["inputSchema"]).unwrap();
    assert!(timeline.is_valid(&json!({"machine": "a", "grep": ["b"], "scope": "all", "offset": 3})));
    assert!(!timeline.is_valid(&json!({"scope": "most"})) && !timeline.is_valid(&json!({"offset": "3"})));

    let finding = client.call("diagnose", json!({}))["findings"][0].take();
    assert_eq!(finding["summary"], scratch.run("diagnose aws --format json").json()["findings"][0]["summary"]);
    let machine = text(&finding["machines"][0]);
    assert!(
        client.call("machines", json!({"machine": machine}))["machines"][0]["milestones"]["created"]["line"].is_u64()
    );
    assert_eq!(
        client.call("objects", json!({"kind": "machines", "name": machine}))["objects"][0]["object"]["kind"],
        "Machine"
    );
    let entry = client.call("timeline", json!({"machine": machine, "source": "controller"}))["entries"][0].take();
    let cited = client.call("read_lines", json!({"file": entry["file"], "line": entry["line"], "count": 1}));
    assert!(text(&cited["lines"][0]["text"]).ends_with(text(&entry["message"])));
    assert_eq!(
        client.call("patterns", json!({}))["patterns"][0],
        scratch.run("patterns aws --format json").json()["patterns"][0]
    );
}

#[test]
fn pages_hold_every_entry_once() {
    let scratch = Scratch::with_demo("aws");
    let (mut client, mut places, mut offset) = (Client::of(&scratch, "aws"), Vec::new(), json!(0));
    let place = |entry: &Value| format!("{}:{}", entry["file"], entry["line"]);
    while !offset.is_null() {
        let mut page = client.call("timeline", json!({"scope": "all", "offset": offset}));
        places.extend(list(&page["entries"]).iter().map(place));
        offset = page["next_offset"].take();
        assert_eq!(offset.is_null(), page["left_out"].is_null());
    }
    assert_eq!(
        places,
        Vec::from_iter(scratch.run("timeline aws --scope all --format jsonl").json_lines().iter().map(place))
    );
}

#[test]
fn a_bad_argument_is_a_tool_error_and_the_server_goes_on() {
    let scratch = Scratch::with_demo("aws");
    scratch.run("mcp aws --show-secrets").exits(2).says("always masks");
    scratch.run("mcp -").exits(2).says("carries the protocol");
    let mut client = Client::of(&scratch, "aws");
    for (tool, arguments, words) in [
        ("timeline", json!({"grep": "("}), "not a valid regex"),
        ("timeline", json!({"scope": "most"}), "lifecycle"),
        ("timeline", json!({"machine": "nobody"}), "no machine matches"),
        ("timeline", json!({"since": "soon"}), "soon"),
        ("timeline", json!({"show-secrets": true}), "no argument"),
        ("timeline", json!({"offset": -1}), "offset"),
        ("diagnose", json!({"machine": {"a": 1}}), "a text or a number"),
        ("objects", json!({"kind": "secrets"}), "never opened"),
        ("read_lines", json!({}), "file"),
        ("delete", json!({}), "no tool"),
    ] {
        let error = client.try_call(tool, arguments).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(client.call("diagnose", json!({}))["status"], "broken");
}

#[test]
fn a_search_cannot_tell_a_right_guess_from_a_wrong_one() {
    let scratch = Scratch::new();
    let filler = log_line(2, "all is well").repeat(100);
    scratch.write(
        "mg/namespaces/shop/pods/p/c/c/logs/current.log",
        log_line(1, "login with password=hush9sesame done") + &filler,
    );
    scratch.write("controller.log", log_line(1, "login with password=hush9sesame done"));
    let mut client = Client::of(&scratch, "mg controller.log");
    for (tool, filter) in [("timeline", "grep"), ("timeline", "exclude"), ("patterns", "grep")] {
        for regex in ["GUESS", "password=GUESS", "masked|GUESS", r"password=.{8} done|GUESS"] {
            let [right, wrong] = ["hush9", "hush8"]
                .map(|guess| client.call(tool, json!({"scope": "all", filter: regex.replace("GUESS", guess)})));
            assert_eq!(right, wrong, "{tool} {filter} {regex}");
            assert!(!right.to_string().contains("hush"));
        }
    }
    assert_ne!(client.call("timeline", json!({"scope": "all", "grep": "masked"}))["total"], 0);
}

#[test]
fn read_lines_stays_in_the_bundle_and_shows_no_secret() {
    let scratch = gather();
    scratch.write("outside.log", log_line(1, "hush, this is outside"));
    #[cfg(unix)]
    std::os::unix::fs::symlink(scratch.path("outside.log"), scratch.path("mg/link.log")).unwrap();
    let key = ["-----BEGIN PRIVATE KEY-----", &"hushAb1/".repeat(8), "hushAb==", "-----END PRIVATE KEY-----", "next"];
    scratch.write("key.log", key.map(|line| log_line(1, line)).concat());
    let mut client = Client::of(&scratch, "mg loose.json key.log");
    let outside = scratch.path("outside.log");
    for file in [
        "../outside.log",
        "outside.log",
        outside.to_str().unwrap(),
        "link.log",
        "namespaces/shop/core/secrets.json",
        "",
    ] {
        assert!(client.try_call("read_lines", json!({"file": file})).is_err(), "{file}");
    }
    for (file, shown) in [
        ("core/pods.json", "\"fast\""),
        ("99.yaml", "path: /etc/app.conf"),
        ("loose.json", "Service"),
        ("key.log", "next"),
    ] {
        let lines = client.lines(file).join("\n");
        assert!(lines.contains(shown) && !lines.contains("hush"), "{lines}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn no_line_of_the_made_up_secrets_shows_more_than_the_timeline() {
    let scratch = Scratch::new();
    let words = |text: &str| {
        Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 5).map(str::to_owned))
    };
    let logs = corpus("../failing/masking").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut secrets = 0;
    for log in logs.filter(|path| path.extension().is_some_and(|ending| ending == "log")) {
        let timeline = |flags| scratch.run(&format!("timeline --scope all {}{flags}", log.display())).out;
        let (masked, shown) = (timeline(""), timeline(" --show-secrets"));
        let lines =
            Client::of(&scratch, log.to_str().unwrap()).lines(log.file_name().unwrap().to_str().unwrap()).join("\n");
        for secret in words(&shown).iter().filter(|word| !masked.contains(*word)) {
            assert!(!lines.contains(secret), "{}: {secret}", log.display());
            secrets += 1;
        }
    }
    assert!(secrets > 20);
}

#[test]
fn one_huge_object_is_cut_to_fit() {
    let scratch = gather();
    let tree =
        (0..5).fold(json!("a leaf"), |tree, _| Value::from_iter((0..8).map(|key| (format!("key{key}"), tree.clone()))));
    scratch.write(
        "huge.json",
        json!({"apiVersion": "example.com/v1", "kind": "Tree", "metadata": {"name": "oak"}, "spec": tree}).to_string(),
    );
    let answer = Client::of(&scratch, "mg huge.json").call("objects", json!({"name": "oak"}));
    assert!(answer["objects"][0]["object"]["spec"].to_string().contains("left out"));
}
