//! Listing and watching one resource. Each revision that is more than a heartbeat is appended to its file.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::api::{ApiError, PATIENCE};
use super::kinds::{Resource, items, text};
use super::logs;
use super::redact::redact;
use super::session::{FirstPass, Session, Until, segment};
use crate::model::{Flavour, Kind, is_lifecycle_namespace, is_platform_namespace};
use crate::parse::objects::watched::{Change, is_heartbeat};

const PAGE_ITEMS: usize = 500;
/// The server ends a watch after this many seconds, which shows that it was still alive.
const WATCH_SECONDS: u32 = 240;
/// The server no longer has the revision from which a watch or a list was to go on.
const EXPIRED: u16 = 410;
/// A source is called missing once this many tries in a row have failed.
const FEW_FAILURES: u32 = 5;
/// Where other distributions run Karpenter and the cloud's controllers.
const OTHER_NAMESPACES: [&str; 2] = ["kube-system", "karpenter"];

/// The last revision of an object that was recorded.
struct Known {
    fingerprint: u64,
    /// To stand for it, should it be found missing. Events are not kept.
    json: Option<String>,
}

struct Watcher {
    session: Arc<Session>,
    resource: Resource,
    first_pass: FirstPass,
    /// By uid.
    known: FxHashMap<String, Known>,
    /// Where a watch goes on. `None` if a list must come first.
    version: Option<String>,
    /// Lines that have yet to be written, by file.
    unwritten: BTreeMap<String, Vec<u8>>,
}

/// Boxed, since the watcher of Namespaces starts those of Pods.
pub(super) fn run(session: Arc<Session>, resource: Resource, first_pass: FirstPass) -> BoxFuture<'static, ()> {
    let (known, unwritten) = (FxHashMap::default(), BTreeMap::new());
    Watcher { session, resource, first_pass, known, version: None, unwritten }.run().boxed()
}

impl Watcher {
    async fn run(mut self) {
        let (session, source) = (Arc::clone(&self.session), self.resource.name());
        let (mut failures, mut is_first) = (0, true);
        loop {
            let result = match self.version.clone() {
                None => self.list().await,
                Some(version) => self.watch(&version).await,
            };
            failures = if result.is_ok() { 0 } else { failures + 1 };
            match result {
                Ok(()) => {}
                // A server that has just restarted refuses everyone for a moment.
                Err(error) if error.is_refusal() && is_first => return session.note_missing(&source, &error),
                Err(error) if error.code() == Some(EXPIRED) && self.version.is_some() => {
                    (self.version, failures) = (None, 0);
                    session.note_gap(format!("{source} were listed anew, so some of their revisions may be missing"));
                }
                Err(error) if error.code() == Some(EXPIRED) && failures < FEW_FAILURES => continue,
                Err(error) => {
                    let is_in_touch = session.recording.feed().out_of_reach.is_none();
                    if is_first || (failures >= FEW_FAILURES && is_in_touch) {
                        session.note_missing(&source, &error);
                        self.version.take_if(|_| !error.is_refusal());
                    }
                    session.doubt_contact();
                }
            }
            self.first_pass.end();
            if session.until == Until::Listed {
                return;
            }
            if !std::mem::take(&mut is_first) || failures > 0 {
                session.back_off(failures.saturating_sub(1)).await;
            }
        }
    }

    async fn list(&mut self) -> Result<(), ApiError> {
        let mut unseen: FxHashSet<String> = self.known.keys().cloned().collect();
        let mut rest = String::new();
        let version = loop {
            let path = format!("{}?limit={PAGE_ITEMS}&continue={}", self.resource.path(), escaped(&rest));
            let mut page: Value = self.session.api.json(&path).await?;
            for object in page.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default() {
                unseen.remove(text(&object["metadata"]["uid"]));
                self.take(object, false);
            }
            self.write();
            text(&page["metadata"]["continue"]).clone_into(&mut rest);
            if rest.is_empty() {
                break text(&page["metadata"]["resourceVersion"]).to_owned();
            }
        };
        for uid in unseen {
            let last = self.known.remove(&uid).and_then(|known| serde_json::from_str(&known.json?).ok());
            last.into_iter().for_each(|object| self.take(object, true));
        }
        self.write();
        self.version = Some(version);
        self.session.note_read(&self.resource.name());
        Ok(())
    }

    async fn watch(&mut self, version: &str) -> Result<(), ApiError> {
        let query = format!("allowWatchBookmarks=true&timeoutSeconds={WATCH_SECONDS}");
        let path = format!("{}?watch=true&{query}&resourceVersion={}", self.resource.path(), escaped(version));
        let mut lines = self.session.api.lines(&path, PATIENCE).await?;
        self.session.note_read(&self.resource.name());
        while let Some(line) = self.session.next_line(&mut lines).await? {
            let mut event: Value = serde_json::from_slice(&line).map_err(|error| ApiError::of(&error))?;
            let object = event.get_mut("object").map(Value::take).unwrap_or_default();
            if event["type"] == "ERROR" {
                let code = object["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or_default();
                return Err(ApiError::Status { code, message: text(&object["message"]).to_owned() });
            }
            self.version = Some(text(&object["metadata"]["resourceVersion"]).to_owned());
            if let Some(change) = Change::from_word(text(&event["type"])) {
                self.take(object, change == Change::Deleted);
                self.write();
            }
        }
        Ok(())
    }

    fn take(&mut self, mut object: Value, is_deleted: bool) {
        if !object["metadata"].is_object() {
            return;
        }
        // The items of a list may lack both.
        (object["apiVersion"], object["kind"]) = (json!(self.resource.api_version), json!(self.resource.kind));
        let kind = Kind::from_word(&self.resource.kind).filter(|_| self.resource.group().is_none());
        if !is_deleted {
            self.start_what_follows(&object, kind);
        }
        let Some(file) = self.file_of(&object, kind) else { return };
        redact(&mut object);
        let (uid, fingerprint) = (text(&object["metadata"]["uid"]).to_owned(), fingerprint(&object));
        let is_event = kind == Some(Kind::Event);
        let json = object.to_string();
        let change = if is_deleted {
            self.known.remove(&uid);
            Change::Deleted
        } else {
            match self.known.insert(uid, Known { fingerprint, json: (!is_event).then(|| json.clone()) }) {
                Some(known) if known.fingerprint == fingerprint => return,
                Some(_) => Change::Modified,
                None => Change::Added,
            }
        };
        let line = match is_event {
            // An Event is deleted because it is old.
            true if is_deleted => return,
            true => json + "\n",
            false => {
                format!("{{\"type\":\"{change}\",\"time\":\"{}\",\"object\":{json}}}\n", self.session.recording.now())
            }
        };
        self.unwritten.entry(file).or_default().extend_from_slice(line.as_bytes());
    }

    fn start_what_follows(&self, object: &Value, kind: Option<Kind>) {
        let (name, namespace) = (text(&object["metadata"]["name"]), text(&object["metadata"]["namespace"]));
        let with_controllers = match kind {
            Some(Kind::Pod) => return logs::of_pod(&self.session, object, &self.first_pass),
            Some(Kind::Node) => return logs::of_node(&self.session, object, &self.first_pass),
            Some(_) => return,
            // A hosted cluster's controllers run beside its Machines.
            None if self.resource.kind == "Machine" => namespace,
            None if self.resource.group().is_some() => return,
            None if is_lifecycle_namespace(name) || OTHER_NAMESPACES.contains(&name) => name,
            None => return,
        };
        if !with_controllers.is_empty() && self.session.sources().namespaces.insert(with_controllers.to_owned()) {
            let pods = Resource::core("Pod", Some(segment(with_controllers)));
            tokio::spawn(run(Arc::clone(&self.session), pods, self.first_pass.clone()));
        }
    }

    /// Where a must-gather has it. `None` for what is not recorded.
    fn file_of(&self, object: &Value, kind: Option<Kind>) -> Option<String> {
        let [name, namespace] = ["name", "namespace"].map(|key| segment(text(&object["metadata"][key])));
        let is_lifecycles = is_lifecycle_namespace(&namespace);
        let folder = match &*namespace {
            "" => "cluster-scoped-resources".to_owned(),
            _ => format!("namespaces/{namespace}"),
        };
        match (self.resource.group(), kind) {
            (Some(group), _) => Some(format!("{folder}/{group}/{}.json", self.resource.plural)),
            (None, Some(Kind::Pod)) => is_lifecycles.then(|| format!("{folder}/pods/{name}/{name}.json")),
            (None, Some(Kind::Node)) => Some(format!("{folder}/core/nodes.json")),
            (None, Some(Kind::Event)) => {
                let about = text(&object["involvedObject"]["kind"]);
                let is_about_machines = Flavour::all().flat_map(|it| &it.events().kinds).any(|it| it.matches(about));
                let is_wanted = is_about_machines || is_lifecycles || is_platform_namespace(&namespace);
                is_wanted.then(|| format!("{folder}/core/events.json"))
            }
            (None, _) => None,
        }
    }

    fn write(&mut self) {
        for (file, lines) in std::mem::take(&mut self.unwritten) {
            self.session.recording.append(file, &lines);
        }
    }
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// The same for two revisions that differ only by a heartbeat.
fn fingerprint(value: &Value) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    match value {
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(key, _)| !is_heartbeat(key));
            // A list and a watch need not give the fields in one order.
            let hashes = fields.map(|(key, value)| FxBuildHasher.hash_one((key, fingerprint(value))));
            hashes.fold(0, u64::wrapping_add).hash(&mut hasher);
        }
        Value::Array(_) => items(value).iter().for_each(|item| fingerprint(item).hash(&mut hasher)),
        scalar => scalar.hash(&mut hasher),
    }
    hasher.finish()
}
