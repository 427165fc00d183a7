//! Small made-up clusters, and what `diagnose` says of them.

use serde_json::{Value, json};

use crate::support::{Scratch, list, text};

/// Minutes after ten.
pub fn at(minute: u32) -> String {
    format!("2031-03-04T{:02}:{:02}:00Z", 10 + minute / 60, minute % 60)
}

pub fn condition(minute: u32, kind: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"lastTransitionTime": at(minute), "type": kind, "status": status, "reason": reason, "message": message})
}

/// `more` is laid over it, one level deep.
pub fn object(version: &str, kind: &str, name: &str, more: Value) -> Value {
    let mut object =
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "creationTimestamp": at(0)}});
    for (section, fields) in more.as_object().unwrap() {
        for (key, value) in fields.as_object().unwrap() {
            object[section][key] = value.clone();
        }
    }
    object
}

/// Ready, and last heard from at minute 45.
pub fn node(name: &str, more: Value) -> Value {
    let mut node = object("v1", "Node", name, more);
    node["status"]["conditions"] = json!([condition(1, "Ready", "True", "KubeletReady", "")]);
    node["status"]["conditions"][0]["lastHeartbeatTime"] = json!(at(45));
    node["status"]["nodeInfo"] = json!({"containerRuntimeVersion": "containerd://2.0.1"});
    node
}

pub fn items(objects: &[Value]) -> String {
    format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": objects}))
}

pub struct Answer {
    pub json: Value,
    /// `severity kind cause machines` of each finding that is more than context.
    alarms: Vec<String>,
    /// All summaries and steps.
    pub words: String,
}

pub fn diagnose(files: &[(&str, &str)]) -> Answer {
    let scratch = Scratch::new();
    for (name, content) in files {
        scratch.write(&format!("input/{name}"), content);
    }
    let json = scratch.run("diagnose --format json input").json();
    assert!(
        list(&json["problems"]).iter().all(|problem| text(&problem["reason"]).contains("year")),
        "{}",
        json["problems"]
    );
    let findings = list(&json["findings"]);
    let describe = |finding: &Value| {
        let head = ["severity", "kind", "cause"].map(|key| finding[key].as_str());
        head.into_iter().flatten().chain(list(&finding["machines"]).iter().map(text)).collect::<Vec<_>>().join(" ")
    };
    let alarms = findings.iter().filter(|finding| finding["severity"] != "info").map(describe).collect();
    let words =
        findings.iter().map(|finding| format!("{} {}\n", text(&finding["summary"]), finding["next_steps"])).collect();
    Answer { json, alarms, words }
}

impl Answer {
    #[track_caller]
    pub fn is(&self, alarms: &[&str]) -> &Self {
        assert_eq!(self.alarms, alarms, "{}", self.words);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.words.contains(words), "no '{words}' in: {}", self.words);
        self
    }

    #[track_caller]
    pub fn knows_no_openshift(&self) -> &Self {
        for word in ["oc ", "openshift", "nodelink", "RHCOS", "providerSpec", "Ignition", "must-gather"] {
            assert!(!self.words.contains(word), "'{word}' in: {}", self.words);
        }
        self
    }

    pub fn states(&self) -> Vec<String> {
        list(&self.json["machines"]).iter().map(|it| format!("{} {}", text(&it["name"]), text(&it["state"]))).collect()
    }
}
