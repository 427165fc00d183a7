//! A storage server on loopback, which fails in the ways that a test asks for.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use percent_encoding::percent_decode_str;
use serde_json::json;

use crate::forms::gzip;

/// Small, so that every listing has several pages.
const PAGE: usize = 5;
/// The name under which faults of listings are filed.
pub const LISTING: &str = "";

#[derive(Clone, Copy)]
pub enum Fault {
    Status(u16),
    /// HTTP 429, which asks for a pause of so many seconds.
    Busy(u32),
    /// Half of the body, and then the connection closes.
    Cut,
    /// Half of the body, and then silence.
    Stall,
}

#[derive(Default)]
pub struct State {
    pub objects: BTreeMap<String, Vec<u8>>,
    /// These are stored with gzip.
    pub packed: BTreeSet<String>,
    /// By object. Each request uses one up.
    pub faults: BTreeMap<String, VecDeque<Fault>>,
    pub requests: Vec<Request>,
    /// They stay open until the test ends.
    pub stalled: Vec<TcpStream>,
}

pub struct Request {
    pub object: String,
    query: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
}

struct Reply {
    status: u16,
    header: String,
    body: Vec<u8>,
}

pub struct Bucket {
    pub host: String,
    state: Arc<Mutex<State>>,
}

impl Bucket {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self { host: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = Arc::clone(&this.state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        this
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn put(&self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.state().objects.insert(name.to_owned(), bytes.into());
    }

    pub fn fail(&self, name: &str, faults: &[Fault]) {
        self.state().faults.insert(name.to_owned(), faults.iter().copied().collect());
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) {
    let Some(request) = read_request(&stream) else { return };
    let (fault, reply) = {
        let mut state = state.lock().unwrap();
        let fault = state.faults.get_mut(&request.object).and_then(VecDeque::pop_front);
        let reply = match fault {
            Some(Fault::Status(status)) => Reply::plain(status, Vec::new()),
            Some(Fault::Busy(pause)) => {
                Reply { status: 429, header: format!("Retry-After: {pause}\r\n"), body: Vec::new() }
            }
            _ if request.object == LISTING => state.list(&request),
            _ => state.object(&request),
        };
        state.requests.push(request);
        (fault, reply)
    };
    let len = reply.body.len();
    let sent = if matches!(fault, Some(Fault::Cut | Fault::Stall)) { len / 2 } else { len };
    let head =
        format!("HTTP/1.1 {} -\r\n{}Connection: close\r\nContent-Length: {len}\r\n\r\n", reply.status, reply.header);
    // The client may have been killed.
    let _ = stream.write_all(&[head.as_bytes(), &reply.body[..sent]].concat());
    if matches!(fault, Some(Fault::Stall)) {
        state.lock().unwrap().stalled.push(stream);
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let target = first.split(' ').nth(1)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let object = if path.ends_with("/o") { LISTING } else { path.rsplit('/').next()? };
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    Some(Request {
        object: decode(object),
        query: pairs.map(|(name, value)| (name.to_owned(), decode(value))).collect(),
        headers: lines.filter_map(header).collect(),
    })
}

impl Reply {
    fn plain(status: u16, body: Vec<u8>) -> Self {
        Self { status, header: String::new(), body }
    }
}

impl State {
    fn list(&self, request: &Request) -> Reply {
        let prefix = &request.query["prefix"];
        let (mut items, mut prefixes) = (Vec::new(), BTreeSet::new());
        let names: Vec<&String> = self.objects.keys().filter(|name| name.starts_with(prefix)).collect();
        let start = request.query.get("pageToken").map_or(0, |token| token.parse().unwrap());
        for &name in names.iter().skip(start).take(PAGE) {
            let bytes = &self.objects[name];
            match name[prefix.len()..].split_once('/') {
                Some((folder, _)) if request.query.contains_key("delimiter") => {
                    prefixes.insert(format!("{prefix}{folder}/"));
                }
                _ if self.packed.contains(name) => {
                    items.push(json!({"name": name, "size": gzip(bytes).len().to_string(), "contentEncoding": "gzip"}));
                }
                _ => items.push(json!({"name": name, "size": bytes.len().to_string()})),
            }
        }
        let token = (start + PAGE < names.len()).then(|| (start + PAGE).to_string());
        Reply::plain(200, json!({"items": items, "prefixes": prefixes, "nextPageToken": token}).to_string().into())
    }

    fn object(&self, request: &Request) -> Reply {
        let Some(bytes) = self.objects.get(&request.object) else { return Reply::plain(404, Vec::new()) };
        let is_packed = self.packed.contains(&request.object);
        if is_packed && request.headers.get("accept-encoding").is_some_and(|accepted| accepted == "gzip") {
            return Reply { status: 200, header: "Content-Encoding: gzip\r\n".to_owned(), body: gzip(bytes) };
        }
        match request.headers.get("range").filter(|_| !is_packed) {
            Some(range) => {
                let from: usize = range.trim_start_matches("bytes=").trim_end_matches('-').parse().unwrap();
                let header = format!("Content-Range: bytes {from}-{}/{}\r\n", bytes.len() - 1, bytes.len());
                Reply { status: 206, header, body: bytes[from..].to_vec() }
            }
            None => {
                let tag = format!("\"{}\"", BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes));
                if request.headers.get("if-none-match") == Some(&tag) {
                    return Reply::plain(304, Vec::new());
                }
                Reply { status: 200, header: format!("ETag: {tag}\r\n"), body: bytes.clone() }
            }
        }
    }
}
