//! The logs of the controllers that make machines, and the journals of Nodes in trouble.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::api::ApiError;
use super::kinds::{items, text};
use super::session::{FirstPass, Session, Until, segment};
use crate::model::{Component, Duty, source_of_container};
use crate::text::{Secrets, byte_size, line_start, lossy, split_lines};
use crate::time::{Span, Timestamp};
use crate::vocab::Source;

const MOST_LOGS: usize = 48;
const MOST_JOURNALS: usize = 8;
/// What is taken of a log's past.
const TAIL_LINES: usize = 20_000;
const TAIL_BYTES: u64 = 16 << 20;
const JOURNAL_LINES: usize = 5000;
/// A log is followed no further than this.
const MOST_BYTES: u64 = 64 << 20;
/// These requests go on to a kubelet, which may be dead.
const PATIENCE: Duration = Duration::from_secs(20);
const JOURNAL_PATIENCE: Duration = Duration::from_secs(8);
/// Every new Node is not Ready for a while.
const IN_TROUBLE_AFTER: Span = Span::minutes(3);
/// The container is between two runs, or its previous one has been cleaned up.
const NO_SUCH_RUN: u16 = 400;
const POD_IS_GONE: u16 = 404;

/// Starts on each of its controllers that has run and is not followed yet.
pub(super) fn of_pod(session: &Arc<Session>, pod: &Value, first_pass: &FirstPass) {
    let [name, namespace] = ["name", "namespace"].map(|key| segment(text(&pod["metadata"][key])));
    for status in items(&pod["status"]["containerStatuses"]) {
        let container = segment(text(&status["name"]));
        // There is one of these on every Node.
        let is_daemon = Component::of_container(&namespace, &name, &container)
            .is_some_and(|component| component.does(Duty::UpdateNode) || component.does(Duty::WatchSpot));
        let has_previous = status["lastState"]["terminated"].is_object();
        let has_run = has_previous || !status["state"]["waiting"].is_object();
        if is_daemon || !has_run || source_of_container(&namespace, &name, &container) == Source::Pod {
            continue;
        }
        let log = Log {
            session: Arc::clone(session),
            source: format!("the log of {container} in {namespace}/{name}"),
            path: format!("/api/v1/namespaces/{namespace}/pods/{name}/log?container={container}&timestamps=true"),
            folder: format!("namespaces/{namespace}/pods/{name}/{container}/{container}/logs"),
            last: None,
            bytes: 0,
        };
        let mut sources = session.sources();
        if sources.logs.len() < MOST_LOGS && sources.logs.insert(log.source.clone()) {
            tokio::spawn(log.run(has_previous, first_pass.clone()));
        } else if !sources.logs.contains(&log.source) {
            drop(sources);
            session.note_missing("some controllers' logs", &format!("at most {MOST_LOGS} are read"));
        }
    }
}

struct Log {
    session: Arc<Session>,
    source: String,
    path: String,
    folder: String,
    /// The time of the last line that was recorded.
    last: Option<Timestamp>,
    bytes: u64,
}

impl Log {
    async fn run(mut self, has_previous: bool, mut first_pass: FirstPass) {
        let session = Arc::clone(&self.session);
        let mut result = self.read_past(has_previous).await;
        let mut idle_tries = 0;
        loop {
            match &result {
                Err(error) if error.code() == Some(POD_IS_GONE) => {
                    session.note_read(&self.source);
                    session.sources().logs.remove(&self.source);
                    return;
                }
                Err(error) if error.is_refusal() && self.last.is_none() => {
                    return session.note_missing(&self.source, error);
                }
                Err(error) if error.code() == Some(NO_SUCH_RUN) => {}
                // A stream that was merely cut goes on where it was.
                Err(error) if error.code().is_some() || self.last.is_none() => {
                    session.note_missing(&self.source, error)
                }
                _ => {}
            }
            if self.bytes > MOST_BYTES {
                return session.note_missing(&self.source, &format!("it was cut at {}", byte_size(MOST_BYTES)));
            }
            first_pass.end();
            if session.until == Until::Listed {
                return;
            }
            session.back_off(idle_tries).await;
            let before = self.bytes;
            result = self.follow().await;
            idle_tries = if self.bytes > before { 0 } else { idle_tries + 1 };
        }
    }

    async fn read_past(&mut self, has_previous: bool) -> Result<(), ApiError> {
        let runs = [(has_previous, "&previous=true", "previous.log"), (true, "", "current.log")];
        for (_, query, file) in runs.into_iter().filter(|&(exists, ..)| exists) {
            let path = format!("{}{query}&tailLines={TAIL_LINES}&limitBytes={TAIL_BYTES}", self.path);
            match self.session.api.bytes(&path, TAIL_BYTES, PATIENCE).await {
                Err(error) if error.code() == Some(NO_SUCH_RUN) => {}
                answer => {
                    let bytes = answer?;
                    self.record_new(file, &bytes[..line_start(&bytes, bytes.len())]);
                }
            }
        }
        Ok(())
    }

    async fn follow(&mut self) -> Result<(), ApiError> {
        let from = match self.last {
            Some(last) => format!("sinceTime={}Z", last.utc_seconds()),
            None => format!("tailLines={TAIL_LINES}"),
        };
        let mut lines = self.session.api.lines(&format!("{}&follow=true&{from}", self.path), PATIENCE).await?;
        self.session.note_read(&self.source);
        let mut has_caught_up = false;
        while let Some(line) = self.session.next_line(&mut lines).await?.filter(|_| self.bytes <= MOST_BYTES) {
            if has_caught_up {
                self.record("current.log", &line);
            } else {
                has_caught_up = self.record_new("current.log", &line);
            }
        }
        Ok(())
    }

    /// Leaves out the first lines if they have been recorded: `sinceTime` has whole seconds, and a container that
    /// waits to be restarted gives its previous run as its current one. Returns whether any was new.
    fn record_new(&mut self, file: &str, lines: &[u8]) -> bool {
        let first_new = split_lines(lines).find(|(_, line)| time_of(line) > self.last);
        first_new.inspect(|&(offset, _)| self.record(file, &lines[offset..])).is_some()
    }

    fn record(&mut self, file: &str, lines: &[u8]) {
        self.last = self.last.max(lines.rsplit(|&byte| byte == b'\n').find_map(time_of));
        self.bytes += lines.len() as u64;
        self.session.recording.append(format!("{}/{file}", self.folder), masked(lines).as_bytes());
    }
}

fn time_of(line: &[u8]) -> Option<Timestamp> {
    Timestamp::parse(std::str::from_utf8(line.split(|&byte| byte == b' ').next()?).ok()?)
}

fn masked(lines: &[u8]) -> String {
    lossy(lines).split_inclusive('\n').map(|line| Secrets::Masked.mask(line)).collect()
}

/// Fetches its journal once, as `oc adm node-logs` does, if it is still not Ready after a while.
pub(super) fn of_node(session: &Arc<Session>, node: &Value, first_pass: &FirstPass) {
    let name = segment(text(&node["metadata"]["name"]));
    let ready = items(&node["status"]["conditions"]).iter().find(|condition| condition["type"] == "Ready");
    let unready = ready.filter(|ready| ready["status"] != "True");
    let Some(since) = unready.and_then(|ready| Timestamp::parse(text(&ready["lastTransitionTime"]))) else {
        session.sources().unready_nodes.remove(&name);
        return;
    };
    let wait = (since + IN_TROUBLE_AFTER).since(session.recording.now()).max(Span::ZERO);
    let is_overdue = wait == Span::ZERO;
    if !session.sources().unready_nodes.insert(name.clone()) || (!is_overdue && session.until == Until::Listed) {
        return;
    }
    let (session, first_pass) = (Arc::clone(session), is_overdue.then(|| first_pass.clone()));
    tokio::spawn(async move {
        tokio::time::sleep(Duration::from_secs_f64(wait.as_secs_f64())).await;
        read_journal(&session, &name).await;
        drop(first_pass);
    });
}

async fn read_journal(session: &Session, node: &str) {
    let number = {
        let mut sources = session.sources();
        if !sources.unready_nodes.contains(node) || !sources.journals.insert(node.to_owned()) {
            return;
        }
        sources.journals.len()
    };
    if number > MOST_JOURNALS {
        return session.note_missing("some Nodes' journals", &format!("at most {MOST_JOURNALS} are read"));
    }
    let path = format!("/api/v1/nodes/{node}/proxy/logs/journal?tail={JOURNAL_LINES}");
    let source = format!("the journal of {node}");
    match session.api.bytes(&path, TAIL_BYTES, JOURNAL_PATIENCE).await {
        // Only OpenShift's kubelet runs `journalctl` here. Others list the folder of that name.
        Ok(bytes) if bytes.trim_ascii_start().starts_with(b"<") => {
            session.note_missing(&source, &"its kubelet does not serve it");
        }
        Ok(bytes) => session.recording.append(format!("nodes/{node}/journal"), masked(&bytes).as_bytes()),
        Err(error) => session.note_missing(&source, &error),
    }
}
