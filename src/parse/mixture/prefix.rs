//! What `oc logs --prefix`, stern and grep put in front of each line.

use super::shape::LogKind;
use crate::bundle::{Role, role_of_path};
use crate::text::{after, lossy, one_line};

/// No prefix is longer, so a long line is not searched to its end.
const LONGEST: usize = 600;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Writer {
    Unknown,
    Container {
        namespace: String,
        pod: String,
        container: String,
    },
    /// A container whose log `kubectl cluster-info dump` printed among those of all others.
    Dumped(Box<Self>),
    File(String),
}

impl Writer {
    pub(super) fn role(&self) -> Role {
        match self {
            Self::Unknown => Role::Unknown,
            Self::Container { namespace, pod, container } => Role::container(namespace, pod, container, ""),
            Self::Dumped(container) => container.role(),
            Self::File(path) => role_of_path(path),
        }
    }

    pub(super) fn path(&self) -> Option<String> {
        if let Self::File(path) = self { Some(path.clone()) } else { None }
    }
}

pub(super) struct Prefix {
    pub(super) writer: Writer,
    pub(super) len: usize,
}

/// Remembers the last prefix, because only a line with a time shows that stern's or grep's is one.
#[derive(Default)]
pub(super) struct Prefixes {
    last: Option<Writer>,
}

impl Prefixes {
    pub(super) fn forget(&mut self) {
        self.last = None;
    }

    /// For a line that is not a log's as it stands.
    pub(super) fn of(&mut self, line: &[u8]) -> Option<Prefix> {
        let head = &line[..line.len().min(LONGEST)];
        let head = std::str::from_utf8(head)
            .unwrap_or_else(|error| std::str::from_utf8(&head[..error.valid_up_to()]).unwrap_or(""));
        let is_prefix = |prefix: &Prefix| {
            self.last.as_ref() == Some(&prefix.writer)
                || LogKind::of(&line[prefix.len..]).is_some_and(LogKind::is_dated)
        };
        let prefix = of_oc(head).or_else(|| of_stern(head).into_iter().chain(of_grep(head)).find(is_prefix))?;
        self.last = Some(prefix.writer.clone());
        Some(prefix)
    }
}

/// stern says `+ pod › container` when it starts to follow one.
pub(super) fn is_stern_notice(line: &[u8]) -> bool {
    matches!(line, [b'+' | b'-', b' ', ..]) && lossy(line).contains(" › ")
}

fn container(namespace: &str, pod: &str, container: &str) -> Writer {
    Writer::Container { namespace: one_line(namespace), pod: one_line(pod), container: one_line(container) }
}

/// The line with which `kubectl cluster-info dump` begins a container's log.
pub(super) fn dump_start(line: &[u8]) -> Option<Writer> {
    let names = lossy(line.strip_prefix(b"==== START logs for container ")?.strip_suffix(b" ====")?);
    let (name, pod) = names.split_once(" of pod ")?;
    let (namespace, pod) = pod.split_once('/')?;
    Some(Writer::Dumped(Box::new(container(namespace, pod, name))))
}

/// What stands before the words with which it ends one. A log's last line may have no line ending.
pub(super) fn before_dump_end(line: &[u8]) -> Option<&[u8]> {
    let at = line.ends_with(b" ====").then(|| memchr::memmem::rfind(line, b"==== END logs for container "))??;
    Some(&line[..at])
}

/// A line of `stern -o json` or `-o extjson`: who wrote it, and what.
pub(super) fn in_json(line: &[u8]) -> Option<(Writer, String)> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Line {
        message: serde_json::Value,
        #[serde(default)]
        namespace: String,
        #[serde(alias = "pod")]
        pod_name: String,
        #[serde(alias = "container")]
        container_name: String,
        /// A logger's own JSON may name a pod too, and has a time.
        #[serde(alias = "ts", alias = "timestamp")]
        time: Option<serde::de::IgnoredAny>,
    }
    if !line.starts_with(b"{\"") || after(line, "\"container").is_none() {
        return None;
    }
    let line = serde_json::from_slice::<Line>(line).ok().filter(|line| line.time.is_none())?;
    let message = line.message.as_str().map_or_else(|| line.message.to_string(), str::to_owned);
    Some((container(&line.namespace, &line.pod_name, &line.container_name), message))
}

/// `[pod/NAME/CONTAINER] `.
fn of_oc(head: &str) -> Option<Prefix> {
    let (inside, rest) = head.strip_prefix("[pod/")?.split_once(']')?;
    let (pod, name) = inside.split_once('/')?;
    Some(Prefix { writer: container("", pod, name), len: head.len() - rest.strip_prefix(' ').unwrap_or(rest).len() })
}

/// `POD CONTAINER `, and with several namespaces `NAMESPACE POD CONTAINER `.
fn of_stern(head: &str) -> Vec<Prefix> {
    let is_name = |word: &&str| {
        !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-.".contains(&b))
    };
    let words: Vec<&str> = head.split(' ').take(3).take_while(is_name).collect();
    let len = |count: usize| words[..count].iter().map(|word| word.len() + 1).sum::<usize>().min(head.len());
    let mut readings = Vec::new();
    if let [namespace, pod, name] = words[..]
        && pod.contains('-')
    {
        readings.push(Prefix { writer: container(namespace, pod, name), len: len(3) });
    }
    if let [pod, name, ..] = words[..]
        && pod.contains('-')
    {
        readings.push(Prefix { writer: container("", pod, name), len: len(2) });
    }
    readings
}

/// `PATH:`, `PATH:NUMBER:` or `NUMBER:`, and with dashes for the lines around a match.
fn of_grep(head: &str) -> Vec<Prefix> {
    let word = head.split(' ').next().unwrap_or_default();
    let mut readings = Vec::new();
    for (at, separator) in word.match_indices([':', '-']) {
        let before = &word[..at];
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let path = match before.rsplit_once(separator) {
            _ if is_number(before) => "",
            Some((path, number)) if is_number(number) => path,
            _ => before,
        };
        let is_path = path.contains(['/', '.']) || separator == ":" && !path.is_empty();
        if is_number(before) || (is_path && !path.contains([':', '=', '"', '['])) {
            readings.push(Prefix { writer: Writer::File(one_line(path)), len: at + 1 });
        }
    }
    // The longest first, or a line's number would be taken for its text.
    readings.reverse();
    readings
}
