//! Recognising a file by its content, for when its path says nothing.

use super::document::Syntax;
use super::lines::{Dialect, Envelope};
use super::{after, split_lines};
use crate::model::Component;
use crate::rules::{Phrase, component_by_signs};
use crate::text::lossy;
use crate::vocab::Source;

#[derive(Debug, PartialEq)]
pub(crate) enum Sniffed {
    /// `source` is `None` for a log of some program that we do not know.
    Log {
        dialect: Dialect,
        source: Option<Source>,
        program: &'static str,
    },
    Document(Syntax),
    TrailCsv,
    Binary,
    Unknown,
}

fn is_prompt(line: &[u8]) -> bool {
    let Ok(line) = std::str::from_utf8(line) else { return false };
    let line = line.trim();
    let Some(at) = ["$ ", "# ", "% ", "> ", "❯ "].iter().filter_map(|sign| line.find(sign)).min() else {
        return false;
    };
    let before = &line[..at];
    let is_prompt = match before {
        "" => !line.starts_with('>'),
        _ => {
            before.starts_with("PS ")
                || before.starts_with("sh-")
                || before.starts_with("bash-")
                || before.contains('@')
                || before.contains(":\\")
        }
    };
    is_prompt
        && before.len() < 120
        && !line.starts_with(['{', '"'])
        && Envelope::parse(line.as_bytes(), Dialect::Pasted).stamp.is_none()
}

/// Where the content starts, after blank lines, a shell prompt, comments or a Markdown fence.
pub(crate) fn content_start(head: &[u8]) -> usize {
    let is_content =
        |line: &[u8]| !(line.trim_ascii().is_empty() || line.starts_with(b"```") || line == b"#" || is_prompt(line));
    split_lines(head).find(|(_, line)| is_content(line)).map_or(head.len(), |(offset, _)| offset)
}

/// `head` starts at the content.
pub(crate) fn sniff(path: &str, head: &[u8]) -> Sniffed {
    let has = |needle: &str| after(head, needle).is_some();
    let log = |dialect, source, program| Sniffed::Log { dialect, source: Some(source), program };
    let lines = || split_lines(head).map(|(_, line)| line).filter(|line| !line.trim_ascii().is_empty());
    let first = lines().next().unwrap_or_default().trim_ascii_start();
    let name = path.rsplit('/').next().unwrap_or(path);
    let has_uptime = |line: &&[u8]| Envelope::parse(line, Dialect::Console).message > 0;
    let is_journal = |line: &&[u8]| {
        let envelope = Envelope::parse(line, Dialect::Journal);
        let unit_has_pid = line.get(envelope.unit.end) == Some(&b'[') || &line[envelope.unit.clone()] == b"kernel";
        let host_is_name = line[envelope.host.clone()].iter().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(b));
        !envelope.unit.is_empty() && unit_has_pid && host_is_name
    };
    let timed = lines().filter(|line| Envelope::parse(line, Dialect::Pasted).stamp.is_some()).count();
    let is_json = match first {
        [b'{', ..] => true,
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'{' | b']', ..]),
        _ => false,
    };

    if lines().filter(has_uptime).count() > timed {
        log(Dialect::Console, Source::Node, "console")
    } else if timed == 0 && head.iter().take(1024).any(|&b| b == 0) {
        Sniffed::Binary
    } else if is_json && has("audit.k8s.io/") && after(first, "\"auditID\"").is_some() {
        log(Dialect::Audit, Source::Audit, "kube-apiserver")
    } else if is_json && !(after(first, "\"msg\":").is_some() && timed > 0) {
        Sniffed::Document(Syntax::Json)
    } else if super::cloud::trail_csv_header(head).is_some() {
        Sniffed::TrailCsv
    } else if lines().take(40).any(starts_yaml)
        && lines().take(3).all(|line| Envelope::parse(line, Dialect::Container).stamp.is_none())
    {
        Sniffed::Document(Syntax::Yaml)
    } else if name.starts_with("build-log") || lines().any(is_test_line) {
        log(Dialect::BuildLog, Source::Test, "build-log")
    } else if lines().filter(is_journal).count() * 2 > timed
        || first.starts_with(b"-- Logs begin")
        || first.starts_with(b"-- Journal begins")
    {
        log(Dialect::Journal, Source::Node, "journal")
    } else if timed == 0 {
        Sniffed::Unknown
    } else {
        by_wording(name, &lossy(head))
    }
}

/// Whose a log with timestamps is.
fn by_wording(name: &str, head: &str) -> Sniffed {
    let log = |source, program| Sniffed::Log { dialect: Dialect::Pasted, source, program };
    let of = |component: Component| log(Some(component.source()), component.as_str());
    if name.contains("openshift_install") || Phrase::InstallerLog.is_in(head) {
        log(Some(Source::Installer), "openshift-install")
    } else if let Some(component) = component_by_signs(|sign| head.contains(sign) || name.contains(sign)) {
        of(component)
    } else if Phrase::ConfigServerLog.is_in(head) || name.contains(Component::ConfigServer.as_str()) {
        of(Component::ConfigServer)
    } else {
        log(None, "log")
    }
}

fn starts_yaml(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"- ").unwrap_or(line).trim_ascii_start();
    ["apiVersion:", "kind:", "items:", "insertId:", "protoPayload:"].iter().any(|key| line.starts_with(key.as_bytes()))
}

fn is_test_line(line: &[u8]) -> bool {
    ["started: ", "passed: (", "failed: (", "skipped: ("].iter().any(|start| line.starts_with(start.as_bytes()))
        && after(line, " \"").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(text: &str) -> String {
        match sniff("some.txt", &text.as_bytes()[content_start(text.as_bytes())..]) {
            Sniffed::Log { source: Some(source), program, .. } => format!("{source} {program}"),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn content_decides() {
        for (text, expected) in [
            ("$ oc get machines -o json\n{\n \"items\": []}", "Document(Json)"),
            ("PS C:\\Users\\me> oc get nodes -o yaml\n\napiVersion: v1\n", "Document(Yaml)"),
            (
                "[me@box ~]$ oc logs x\nI0304 10:00:00.000001 1 controller.go:1] m-1: reconciling Machine\n",
                "controller machine-controller",
            ),
            ("I0304 10:00:00.000001 1 api.go:1] Pool worker requested by 192.0.2.1:1\n", "mcs machine-config-server"),
            ("Mar 04 10:00:00 localhost ignition[7]: GET x\n", "node journal"),
            ("[    0.000000] Linux version\n", "node console"),
            ("started: (0/1/1) \"a test\"\n", "test build-log"),
            ("time=\"2031-03-04T10:00:00Z\" level=debug msg=Terminating id=i-0a\n", "installer openshift-install"),
            ("{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/v1\",\"auditID\":\"1\"}\n", "audit kube-apiserver"),
            ("Event time,Event name,Event ID\n", "TrailCsv"),
            ("\0\0\x01", "Binary"),
            ("dear diary\n", "Unknown"),
        ] {
            assert_eq!(describe(text), expected, "{text}");
        }
    }
}
