//! Recognising a file by its content, for when its path says nothing.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

use super::document::Syntax;
use super::installer::InstallerLine;
use super::lines::{Dialect, Envelope, SAMPLE_BYTES, Stamp};
use crate::rules::{Phrase, component_by_signs};
use crate::text::{after, clean_bytes, lossy, split_lines};
use crate::vocab::Source;

const PROMPT_SIGNS: &[&str] = &["$ ", "# ", "% ", "> ", "❯ "];
const SHELL_NAMES: &[&str] = &["PS ", "sh-", "bash-"];
const LONGEST_PROMPT: usize = 120;
/// How far into a file a NUL makes it binary.
const BINARY_BYTES: usize = 1024;
const YAML_KEYS: &[&str] = &["apiVersion:", "kind:", "items:", "insertId:", "protoPayload:"];
/// One of `YAML_KEYS` must come within this many lines.
const YAML_KEY_LINES: usize = 40;
/// A log can quote YAML, but then one of this many first lines has a time.
const YAML_UNTIMED_LINES: usize = 3;
const SYSLOG_UNITS: &[&[u8]] = &[b"kubelet", b"systemd", b"containerd", b"dockerd", b"cloud-init"];
const TEST_LINE_STARTS: &[&str] = &["started: ", "passed: (", "failed: (", "skipped: ("];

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
    Markup,
    OwnOutput,
    Unknown,
}

impl Sniffed {
    fn log(dialect: Dialect, source: Source, program: &'static str) -> Self {
        Self::Log { dialect, source: Some(source), program }
    }
}

/// Where the content starts, after blank lines, a shell prompt, comments or a Markdown fence.
pub(crate) fn content_start(head: &[u8]) -> usize {
    for (offset, line) in split_lines(head) {
        let is_preamble = line.trim_ascii().is_empty() || line.starts_with(b"```") || line == b"#" || is_prompt(line);
        if !is_preamble {
            return offset;
        }
    }
    head.len()
}

pub(crate) fn is_prompt(line: &[u8]) -> bool {
    let Ok(line) = std::str::from_utf8(line) else { return false };
    let line = line.trim();
    let Some(sign) = PROMPT_SIGNS.iter().filter_map(|sign| line.find(sign)).min() else { return false };
    let before = &line[..sign];
    // A leading `>` quotes a line, and the other two start JSON.
    if line.starts_with(['>', '{', '"']) || before.len() >= LONGEST_PROMPT {
        return false;
    }
    let names_shell = SHELL_NAMES.iter().any(|shell| before.starts_with(shell));
    let names_host_or_drive = before.contains('@') || before.contains(":\\");
    (before.is_empty() || names_shell || names_host_or_drive) && !has_time(line.as_bytes(), Dialect::Pasted)
}

/// `bytes` are the start of the content. The order of the tests matters, since one kind can quote another.
pub(crate) fn sniff(path: &str, bytes: &[u8]) -> Sniffed {
    let name = path.rsplit('/').next().unwrap_or(path);
    let head = Head::new(bytes);
    // Before the test for binary, since a serial line puts stray NULs into a console.
    if crate::bundle::is_markup(head.first_line) {
        Sniffed::Markup
    } else if is_own_output(bytes) {
        Sniffed::OwnOutput
    } else if crate::bundle::is_gather_log(name) && (name == "gather.logs" || contains(bytes, "[must-gather")) {
        Sniffed::log(Dialect::Pasted, Source::Controller, "must-gather")
    } else if head.is_console() {
        Sniffed::log(Dialect::Console, Source::Node, "console")
    } else if head.is_binary() {
        Sniffed::Binary
    } else if head.is_audit_log() {
        Sniffed::log(Dialect::Audit, Source::Audit, "kube-apiserver")
    } else if head.is_json_document() {
        Sniffed::Document(Syntax::Json)
    } else if super::cloud::is_trail_csv(bytes) {
        Sniffed::TrailCsv
    } else if head.is_yaml() {
        Sniffed::Document(Syntax::Yaml)
    } else if name.starts_with("build-log") || head.count(is_test_line) > 0 || head.count(is_ci_line) > 0 {
        Sniffed::log(Dialect::BuildLog, Source::Test, "build-log")
    } else if head.is_installer_log(name) {
        Sniffed::log(Dialect::Pasted, Source::Installer, "openshift-install")
    } else if head.is_journal() {
        Sniffed::log(Dialect::Journal, Source::Node, "journal")
    } else if head.timed_lines == 0 {
        Sniffed::Unknown
    } else {
        by_wording(name, &lossy(bytes))
    }
}

/// For lines that are known to be a log's. `name` holds whatever else may say whose: the file's name, the command.
pub(crate) fn sniff_log(dialect: Dialect, name: &str, bytes: &[u8]) -> Sniffed {
    let bytes = &bytes[..bytes.len().min(SAMPLE_BYTES as usize)];
    match dialect {
        Dialect::Console => Sniffed::log(dialect, Source::Node, "console"),
        Dialect::Journal => Sniffed::log(dialect, Source::Node, "journal"),
        Dialect::Audit => Sniffed::log(dialect, Source::Audit, "kube-apiserver"),
        Dialect::BuildLog => Sniffed::log(dialect, Source::Test, "build-log"),
        _ if Head::new(bytes).is_installer_log(name) => Sniffed::log(dialect, Source::Installer, "openshift-install"),
        Dialect::Container | Dialect::Pasted => by_wording(name, &lossy(bytes)),
    }
}

/// The start of a file's content.
struct Head<'a> {
    bytes: &'a [u8],
    /// Those that are not blank.
    lines: Vec<&'a [u8]>,
    /// Without its indentation.
    first_line: &'a [u8],
    timed_lines: usize,
}

impl<'a> Head<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut lines = Vec::new();
        let mut timed_lines = 0;
        for (_, line) in split_lines(bytes) {
            if line.trim_ascii().is_empty() {
                continue;
            }
            if has_time(line, Dialect::Pasted) {
                timed_lines += 1;
            }
            lines.push(line);
        }
        let first_line = lines.first().copied().unwrap_or_default().trim_ascii_start();
        Self { bytes, lines, first_line, timed_lines }
    }

    fn count(&self, test: fn(&[u8]) -> bool) -> usize {
        self.lines.iter().filter(|line| test(line)).count()
    }

    fn is_console(&self) -> bool {
        self.count(has_uptime) > self.timed_lines.max(self.count(is_journal_line))
    }

    fn is_binary(&self) -> bool {
        self.timed_lines == 0 && crate::bundle::is_binary(&self.bytes[..self.bytes.len().min(BINARY_BYTES)])
    }

    fn starts_as_json(&self) -> bool {
        match self.first_line {
            [b'{', ..] => true,
            // Log lines start with a bracket too, but then a time or a word follows.
            [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'{' | b']', ..]),
            _ => false,
        }
    }

    fn is_audit_log(&self) -> bool {
        is_audit_line(self.first_line)
    }

    fn is_json_document(&self) -> bool {
        let is_json_log = self.timed_lines > 0 && has_message_key(self.first_line);
        self.starts_as_json() && !is_json_log
    }

    fn is_yaml(&self) -> bool {
        self.lines.iter().take(YAML_KEY_LINES).any(|line| starts_yaml(line))
            && !self.lines.iter().take(YAML_UNTIMED_LINES).any(|line| has_time(line, Dialect::Container))
    }

    /// Its terminal output has no times.
    fn is_installer_log(&self, name: &str) -> bool {
        let is_named_so = name.contains("openshift_install") || Phrase::InstallerCommand.is_in(name);
        let mut own = self.lines.iter().filter_map(|line| InstallerLine::parse(&clean_bytes(line)));
        own.any(|line| is_named_so || line.gives_itself_away()) && !self.is_journal()
    }

    fn is_journal(&self) -> bool {
        self.count(is_journal_line) * 2 > self.timed_lines
            || self.first_line.starts_with(b"-- Logs begin")
            || self.first_line.starts_with(b"-- Journal begins")
    }
}

/// Whose a log with timestamps is.
fn by_wording(name: &str, head: &str) -> Sniffed {
    if name.contains("openshift_install") || Phrase::InstallerLog.is_in(head) {
        return Sniffed::log(Dialect::Pasted, Source::Installer, "openshift-install");
    }
    if let Some(component) = component_by_signs(name, head) {
        return Sniffed::log(Dialect::Pasted, component.source(), component.name());
    }
    Sniffed::Log { dialect: Dialect::Pasted, source: None, program: "log" }
}

/// Objects and cloud records have times and messages too, and keys that no log line has.
pub(super) fn has_message_key(line: &[u8]) -> bool {
    const OF_RECORDS: [&str; 7] = [
        "\"event_time\"",
        "\"apiVersion\"",
        "\"metadata\"",
        "\"protoPayload\"",
        "\"eventName\"",
        "\"operationName\"",
        "\"lastTimestamp\"",
    ];
    let has = |key: &str| after(line, key).is_some();
    has("\"msg\":") || (has("\"message\":") && !OF_RECORDS.iter().any(|key| has(key)))
}

fn contains(bytes: &[u8], needle: &str) -> bool {
    after(bytes, needle).is_some()
}

fn has_time(line: &[u8], dialect: Dialect) -> bool {
    Envelope::parse(line, dialect).stamp.is_some()
}

fn has_uptime(line: &[u8]) -> bool {
    Envelope::parse(line, Dialect::Console).message > 0 && !has_time(line, Dialect::Journal) && !is_journal_line(line)
}

/// Any two words after a time would parse as a host and a unit, so both must look the part.
pub(super) fn is_journal_line(line: &[u8]) -> bool {
    let Envelope { stamp, host, unit, .. } = Envelope::parse(line, Dialect::Journal);
    if unit.is_empty() {
        return false;
    }
    let has_pid = line.get(unit.end) == Some(&b'[');
    let is_name = |name: &[u8]| name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._@/()".contains(byte));
    // syslog may leave the pid out. Behind an ISO time, the words could as well be a message's first two.
    let is_syslog = !host.is_empty()
        && line.get(unit.end) == Some(&b':')
        && (matches!(stamp, Some(Stamp::Yearless(_))) || SYSLOG_UNITS.contains(&&line[unit.clone()]))
        && line[host.clone()].iter().any(u8::is_ascii_lowercase);
    // Kubernetes prints a slow call as `Trace[12345]: ...`.
    &line[unit.clone()] != b"Trace"
        && (has_pid || is_syslog || &line[unit.clone()] == b"kernel")
        && is_name(&line[host])
        && is_name(&line[unit])
}

fn starts_yaml(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"- ").unwrap_or(line).trim_ascii_start();
    YAML_KEYS.iter().any(|key| line.starts_with(key.as_bytes()))
}

/// ci-operator's `INFO[2031-03-04T10:00:00Z] `, on a line that only it writes.
pub(super) fn is_ci_line(line: &[u8]) -> bool {
    contains(line, "Z] ") && Phrase::CiOperatorLog.is_in(&lossy(line))
}

pub(super) fn is_audit_line(line: &[u8]) -> bool {
    line.starts_with(b"{") && contains(line, "audit.k8s.io/") && contains(line, "\"auditID\"")
}

pub(super) fn is_test_line(line: &[u8]) -> bool {
    TEST_LINE_STARTS.iter().any(|start| line.starts_with(start.as_bytes())) && contains(line, " \"")
}

/// Each form shows itself within this many bytes.
const HEAD: usize = 1024;

/// How each output starts. An integration test runs every command, so that these cannot fall behind.
static STARTS: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    let sources: Vec<&str> = Source::ALL.iter().map(|source| source.as_str()).collect();
    let source = format!("(?:{})", sources.join("|"));
    let starts = [
        format!(r"(?:\d{{4}}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)|undated +) [DIWE] {source} "),
        format!(r#"\{{"time":"[^"]+","source":"{source}","component":"#),
        r#"\{\s*"schema": ?\d+,"#.to_owned(),
        "(?:time,source,component,level|row,kind,cause,stage,|pattern,count,level)".to_owned(),
        r"(?:SOURCE +ENTRIES +FIRST|COUNT +LEVEL +FIRST|(?:## )?\d+ clusters?: \d+ with errors, )".to_owned(),
        r"(?:Timeline \(|## Machines: )?[^\n]*, (?:(?:gathered|as of) \d{4}-\d\d-\d\d [\d:]{8} \S+|undated)[:)\n]"
            .to_owned(),
        r"(?s)(?:## |\*\*)?(?:Healthy|Degraded|Broken|Unknown): .*, (?:gathered|as of|undated)\b".to_owned(),
    ];
    // Unicode's classes would take milliseconds to compile, on every run.
    RegexSet::new(starts.iter().map(|start| format!("(?-u)^{start}"))).ok()
});

pub(super) fn is_own_output(bytes: &[u8]) -> bool {
    STARTS.as_ref().is_some_and(|starts| starts.is_match(&bytes[..bytes.len().min(HEAD)]))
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
