//! Turning a must-gather into the other forms in which one arrives.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::support::{Scratch, assert_same};

pub type Files = [(String, Vec<u8>)];

pub fn tar(files: &Files) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, format!("outer/image/{path}"), &bytes[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

pub fn zip(files: &Files) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        writer.start_file(path, zip::write::SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn is_pod_log(path: &str) -> bool {
    path.contains("/logs/") && path.ends_with(".log")
}

/// JSON lists, and flat pod logs without the collector's timestamps.
pub fn gather_extra(files: &Files) -> Vec<(String, Vec<u8>)> {
    let (mut out, mut lists) = (Vec::new(), BTreeMap::<String, Vec<Value>>::new());
    for (path, bytes) in files {
        let parts: Vec<&str> = path.split('/').collect();
        let text = String::from_utf8_lossy(bytes);
        if let ["namespaces", namespace, "pods", pod, container, _, "logs", name] = parts[..] {
            let bare: String =
                text.lines().flat_map(|line| [line.split_once(' ').map_or("", |(_, rest)| rest), "\n"]).collect();
            let run = if name.starts_with("previous") { "_previous" } else { "" };
            out.extend(
                (!name.contains("insecure"))
                    .then(|| (format!("pods/{namespace}_{pod}_{container}{run}.log"), bare.into_bytes())),
            );
        } else if path.ends_with(".yaml") {
            let kinds = [
                "/machines",
                "/machinesets",
                "/nodes/",
                "signingrequests",
                "/clusterversions",
                "/clusteroperators",
                "/machineconfigpools",
                "/infrastructures",
                "/events.",
                "/pods/",
            ];
            let Some(kind) = kinds.into_iter().find(|kind| path.contains(kind)) else { continue };
            let options = serde_saphyr::options! { budget: None };
            let object: Value = serde_saphyr::from_str_with_options(&text, options).unwrap();
            let items = if object.get("items").is_some() {
                object["items"].as_array().cloned().unwrap_or_default()
            } else {
                vec![object]
            };
            let stem = match kind {
                "signingrequests" => "csr",
                "/clusterversions" => "clusterversion",
                _ => kind.trim_matches(['/', '.']),
            };
            lists.entry(format!("{stem}.json")).or_default().extend(items);
        } else if path.starts_with("nodes/") || path.starts_with("host_service_logs/") || !path.contains('/') {
            out.push((path.clone(), bytes.clone()));
        }
    }
    out.extend(
        lists
            .into_iter()
            .map(|(name, items)| (name, format!("{:#}", json!({"kind": "List", "items": items})).into_bytes())),
    );
    out
}

/// Each log as an older, gzipped file in the runtime's own form, and a current one that overlaps it.
fn rotated(files: &Files) -> Vec<(String, Vec<u8>)> {
    let mut out = Vec::new();
    for (path, bytes) in files {
        let text = String::from_utf8_lossy(bytes);
        let lines: Vec<&str> = text.lines().collect();
        let has_header =
            |at: &usize| lines[*at].split(' ').nth(1).is_some_and(|word| word.len() == 5 && word.starts_with('I'));
        let cuts = (lines.len() / 3..lines.len()).find(has_header).zip((lines.len() / 2..lines.len()).find(has_header));
        let Some((from, until)) = cuts.filter(|_| path.ends_with("/current.log")) else {
            out.push((path.clone(), bytes.clone()));
            continue;
        };
        let older: String = lines[..until].iter().map(|line| line.replacen(' ', " stderr F ", 1) + "\n").collect();
        out.push((path.replace("current.log", "rotated/0.log.20310304-100000.gz"), gzip(older.as_bytes())));
        out.push((path.clone(), lines[from..].join("\n").into_bytes()));
    }
    out
}

/// As must-gather-clean does it: one stand-in for each address, the same everywhere.
fn cleaned(files: &Files) -> Vec<(String, Vec<u8>)> {
    let (address, mut seen) = (regex::bytes::Regex::new(r"(?-u)\b\d{1,3}(\.\d{1,3}){3}\b").unwrap(), BTreeMap::new());
    let mut stand_in = |found: &regex::bytes::Captures<'_>| {
        let next = seen.len() + 1;
        format!("x-ipv4-{:010}-x", seen.entry(found[0].to_vec()).or_insert(next))
    };
    let mut clean = |path: &str, bytes: &[u8]| {
        if path.ends_with(".gz") { bytes.to_vec() } else { address.replace_all(bytes, &mut stand_in).into_owned() }
    };
    files.iter().map(|(path, bytes)| (path.clone(), clean(path, bytes))).collect()
}

/// CRLF everywhere, PowerShell's UTF-16 for logs, and a byte-order mark on the rest.
fn resaved_on_windows(files: &Files) -> Vec<(String, Vec<u8>)> {
    let resave = |path: &str, bytes: &[u8]| {
        let text = format!("\u{feff}{}", String::from_utf8_lossy(bytes).replace('\n', "\r\n"));
        match path {
            _ if path.ends_with(".gz") => bytes.to_vec(),
            _ if is_pod_log(path) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.into_bytes(),
        }
    };
    files
        .iter()
        .map(|(path, bytes)| (format!("dossier préféré/{}", path.replace(':', "_")), resave(path, bytes)))
        .collect()
}

/// Checks that every form of the must-gather in `folder` gives the conclusions that the folder does.
pub fn check_every_form(scratch: &Scratch, folder: &str) {
    let (files, expected) = (scratch.files(folder), scratch.conclusions(folder));
    let timeline = |path: &str| scratch.run(&format!("timeline --scope all --format jsonl {path}")).out;
    let (tar, whole) = (tar(&files), timeline(folder));
    let zstd = zstd::encode_all(&tar[..], 1).unwrap();
    let nested = zip(&[("inner.tgz".to_owned(), gzip(&tar))]);
    for (name, bytes) in [
        ("a.tar.gz", gzip(&tar)),
        ("a.tar.xz", xz(&tar)),
        ("a.tar.zst", zstd),
        ("a.zip", zip(&files)),
        ("nested.zip", nested),
        ("misnamed.gz", tar),
    ] {
        scratch.write(name, bytes);
        assert!(timeline(name) == whole, "{name}");
    }
    assert_same(&scratch.conclusions("a.tar.gz"), &expected, "archive");
    assert_same(&scratch.conclusions(&format!("a.zip {folder}")), &expected, "given twice");
    assert_eq!(timeline(&format!("a.zip {folder}")).lines().count(), whole.lines().count());

    for (name, convert) in [
        ("extra", gather_extra as fn(&Files) -> _),
        ("rotated", rotated),
        ("cleaned", cleaned),
        ("windows", resaved_on_windows),
    ] {
        convert(&files).into_iter().for_each(|(path, bytes)| scratch.write(&format!("{name}/{path}"), bytes));
        assert_same(&scratch.conclusions(name), &expected, name);
    }
    // Not entries: a piece of a log may have no header, and then no line continues another.
    let lines = |path: &str| -> u64 {
        let entries = scratch.run(&format!("timeline --scope all --format jsonl {path}")).json_lines();
        entries.iter().map(|entry| entry["lines"].as_u64().unwrap()).sum()
    };
    assert_eq!(lines("rotated"), lines(folder));
}

#[test]
fn a_demo_is_the_same_in_every_form() {
    for name in ["aws", "csr-surplus"] {
        check_every_form(&Scratch::with_demo(name), name);
    }
}
