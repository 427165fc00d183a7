//! Writing a made-up cluster out as the files of a must-gather.

use serde_json::{Value, json};

use super::objects;
use super::world::World;

impl World {
    pub(crate) fn into_files(mut self) -> Vec<(String, Vec<u8>)> {
        objects::machine_sets(&mut self);
        let mut files = std::mem::take(&mut self.other_files);
        for (log, mut lines) in std::mem::take(&mut self.logs) {
            lines.sort_by(|a, b| a.0.total_cmp(&b.0));
            let [namespace, pod, container, source] = log.origin();
            let text = lines.iter().map(|(at, level, message)| {
                let time = self.time(*at);
                let message = message.replace('\n', &format!("\n{time} "));
                format!(
                    "{time} {level}{}       1 {source}:{}] {message}\n",
                    time.layout("%m%d %H:%M:%S%.6f"),
                    100 + message.len() % 300
                )
            });
            files.insert(
                format!("namespaces/{namespace}/pods/{pod}/{container}/{container}/logs/current.log"),
                text.collect(),
            );
        }
        if self.is_must_gather {
            let events = json!({"apiVersion": "v1", "items": self.events, "kind": "EventList"});
            self.objects.insert("namespaces/default/core/events.yaml".to_owned(), events);
            let time = self.time(self.gathered).layout("%Y-%m-%d %H:%M:%S%.9f +0000 UTC m=+61.5\n");
            files.insert("timestamp".to_owned(), time);
        }
        files.extend(self.objects.iter().map(|(path, object)| (path.clone(), to_yaml(object))));
        if !self.trail.is_empty() {
            files.insert("cloudtrail.json".to_owned(), format!("{:#}\n", json!({"Records": self.trail})));
        }
        files.into_iter().map(|(path, text)| (path, text.into_bytes())).collect()
    }
}

/// Block YAML, laid out as `oc` does it.
fn to_yaml(value: &Value) -> String {
    fn lines(value: &Value) -> Vec<String> {
        let indented = |lines: Vec<String>, first: &'static str| {
            lines.into_iter().enumerate().map(move |(at, line)| format!("{}{line}", if at == 0 { first } else { "  " }))
        };
        let field = |(key, value): (&String, &Value)| match value {
            Value::Object(fields) if !fields.is_empty() => {
                [format!("{key}:")].into_iter().chain(indented(lines(value), "  ")).collect()
            }
            Value::Array(items) if !items.is_empty() => [vec![format!("{key}:")], lines(value)].concat(),
            _ => vec![format!("{key}: {}", lines(value).concat())],
        };
        let is_plain = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_alphabetic())
                && !text.contains([' ', '#', '\n'])
                && !matches!(text, "True" | "False")
        };
        match value {
            Value::Object(fields) if !fields.is_empty() => fields.iter().flat_map(field).collect(),
            Value::Array(items) if !items.is_empty() => {
                items.iter().flat_map(|item| indented(lines(item), "- ")).collect()
            }
            Value::String(text) if is_plain(text) => vec![text.clone()],
            _ => vec![value.to_string()],
        }
    }
    format!("---\n{}\n", lines(value).join("\n"))
}
