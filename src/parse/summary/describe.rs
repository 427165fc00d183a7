//! What `oc describe` prints. Nodes and CSRs have layouts of their own, and other kinds just list their fields.

use super::outline::{Line, Section, camel_case, key_and_value, sections};
use super::rows::{self, ago, is_age};
use super::tree::{Summary, Tree};
use crate::model::{Flavour, Kind};
use crate::text::{is_elision, lossy};
use crate::time::grammar::mail_date;

/// The second line of a description has one of these keys.
const SECOND_KEYS: [&str; 5] = ["Namespace", "Labels", "Roles", "API Version", "Annotations"];
/// As in `Tue, 04 Mar 2031 10:00:00 -0500`.
const WORDS_IN_A_TIME: usize = 6;

pub(super) fn at(lines: &[&[u8]], ends_it: &impl Fn(&[u8]) -> bool) -> Option<Summary> {
    let first = lines.first()?;
    first.trim_ascii_start().starts_with(b"Name:").then_some(())?;
    let second = lossy(lines.get(1)?.trim_ascii());
    key_and_value(&second).filter(|(key, _)| SECOND_KEYS.contains(key))?;

    let own = own_lines(lines, ends_it);
    let len = own.last()?.number as usize + 1;
    let sections = sections(&own);
    let value = |key| sections.iter().find(|section| section.key == key).map(|section| section.value);
    let name = value("Name")?;
    let kind = match value("Kind") {
        Some(kind) => {
            let group = value("API Version").and_then(|version| Flavour::of_related_group(version.split('/').next()?));
            Kind::from_word(kind).or(group.map(|_| Kind::Related))
        }
        None if value("Requesting User").is_some() => Some(Kind::Csr),
        None => value("Roles").map(|_| Kind::Node),
    };
    let Some(kind) = kind else { return Some(Summary { objects: Vec::new(), len }) };

    let mut object = Tree::object(kind, name, 0);
    let written = value("Kind").unwrap_or(kind.as_str());
    object.set("kind", written, 0);
    let mut events = Vec::new();
    for section in &sections {
        match section.key {
            "Name" | "Kind" => {}
            "Events" => events.extend(section.below.iter().filter_map(|line| event(line, written, name))),
            "Namespace" => object.set("metadata.namespace", section.value, section.line),
            "CreationTimestamp" => object.set("metadata.creationTimestamp", &time(section.value), section.line),
            _ if section.add_as_map(&mut object) => {}
            _ if kind == Kind::Node => add_to_node(&mut object, section),
            _ if kind == Kind::Csr => add_to_csr(&mut object, section),
            "Metadata" => {
                for field in super::outline::sections(section.below) {
                    *object.at("metadata").field(&camel_case(field.key)) = field.tree(1);
                }
            }
            key => *object.field(&camel_case(key)) = section.tree(0),
        }
    }
    Some(Summary { objects: [object].into_iter().chain(events).map(Tree::finish).collect(), len })
}

/// Up to the next description, or the first line at the margin that is no field.
fn own_lines(lines: &[&[u8]], ends_it: &impl Fn(&[u8]) -> bool) -> Vec<Line> {
    let margin_of = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    let margin = margin_of(lines[0]);
    let mut own: Vec<Line> = Vec::new();
    let mut has_ended = false;
    for (number, line) in (0..).zip(lines) {
        let text = lossy(line.trim_ascii()).into_owned();
        if text.is_empty() || is_elision(line) {
            continue;
        }
        if margin_of(line) <= margin && number > 0 {
            let key = key_and_value(&text).map(|(key, _)| key);
            if has_ended || key.is_none_or(|key| key == "Name" || key.starts_with(char::is_lowercase)) || ends_it(line)
            {
                // A message may have several lines, and the later ones are not indented.
                let goes_on = lines.get(number as usize + 1).is_some_and(|next| margin_of(next) > margin + 1);
                match own.last_mut() {
                    Some(last) if goes_on && key.is_none() && last.text.starts_with("Message:") => {
                        last.text += &format!("\n{text}")
                    }
                    _ => break,
                }
                continue;
            }
            has_ended = key == Some("Events");
        }
        own.push(Line { number, indent: margin_of(line), text });
    }
    own
}

fn time(text: &str) -> String {
    mail_date(text).map(|time| time.to_string()).unwrap_or_default()
}

fn add_to_node(node: &mut Tree, section: &Section<'_>) {
    match section.key {
        "Roles" => {
            section.value.split(',').filter(|role| *role != "<none>").for_each(|role| node.add_role(role, section.line))
        }
        "Unschedulable" => node.set("spec.unschedulable", section.value, section.line),
        "ProviderID" => node.set("spec.providerID", section.value, section.line),
        "Taints" => {
            for (line, taint) in section.values() {
                let key = taint.split(['=', ':']).next().unwrap_or_default();
                // Not under `spec`, whose other fields come last and would pull every line after them.
                node.push("describedTaints", Tree::map(&[("key", key)], line));
            }
        }
        "Addresses" => {
            for address in sections(section.below) {
                node.push(
                    "status.addresses",
                    Tree::map(&[("type", address.key), ("address", address.value)], address.line),
                );
            }
        }
        "System Info" => {
            for field in sections(section.below) {
                *node.at("status.nodeInfo").field(&camel_case(field.key)) = Tree::text(field.value, field.line);
            }
        }
        "Conditions" => {
            for condition in section.below.iter().filter_map(node_condition) {
                node.push("status.conditions", condition);
            }
        }
        _ => {}
    }
}

/// Its type, status, last heartbeat, last transition, reason and message.
fn node_condition(line: &Line) -> Option<Tree> {
    let words: Vec<&str> = line.text.split_whitespace().collect();
    let [kind, status, rest @ ..] = &words[..] else { return None };
    let (heartbeat, rest) = rest.split_at_checked(WORDS_IN_A_TIME)?;
    let (transition, rest) = rest.split_at_checked(WORDS_IN_A_TIME)?;
    let (reason, message) = rest.split_first()?;
    let transition = mail_date(&transition.join(" "))?.to_string();
    let fields = [
        ("type", *kind),
        ("status", status),
        ("lastHeartbeatTime", &time(&heartbeat.join(" "))),
        ("lastTransitionTime", &transition),
        ("reason", reason),
        ("message", &message.join(" ")),
    ];
    Some(Tree::map(&fields, line.number))
}

fn add_to_csr(csr: &mut Tree, section: &Section<'_>) {
    match section.key {
        "Requesting User" => csr.set("spec.username", section.value, section.line),
        "Signer" => csr.set("spec.signerName", section.value, section.line),
        "Status" => {
            for condition in section.value.split(',').filter(|word| !matches!(*word, "Pending" | "Issued")) {
                csr.push("status.conditions", Tree::map(&[("type", condition)], section.line));
            }
        }
        "Subject" => {
            if let Some(name) = sections(section.below).iter().find(|field| field.key == "Common Name") {
                csr.set("spec.commonName", name.value, name.line);
            }
        }
        "Subject Alternative Names" => {
            for (line, name) in sections(section.below).iter().flat_map(Section::values) {
                csr.push("spec.altNames", Tree::text(name, line));
            }
        }
        _ => {}
    }
}

/// Its type, reason, age, source and message. The age may be `2m (x5 over 10m)`.
fn event(line: &Line, kind: &str, name: &str) -> Option<Tree> {
    let words: Vec<&str> = line.text.split_whitespace().collect();
    let [event_type @ ("Normal" | "Warning"), reason, age, rest @ ..] = &words[..] else { return None };
    let (count, first, rest) = match rest {
        [count, "over", first, rest @ ..] => (count.trim_start_matches("(x"), first.trim_end_matches(')'), rest),
        _ => ("", *age, rest),
    };
    // Older releases give the source as `kubelet, HOST`.
    let source_len = if rest.first()?.ends_with(',') { 2 } else { 1 };
    let mut event = rows::event(event_type, reason, &rest.get(source_len..)?.join(" "), line.number);
    event.set("source.component", rest[0].trim_end_matches(','), line.number);
    event.set("count", count, line.number);
    event.set("firstTimestamp", &ago(first), line.number);
    event.set("lastTimestamp", &ago(if is_age(age) { age } else { "0s" }), line.number);
    *event.at("involvedObject") = Tree::map(&[("kind", kind), ("name", name)], line.number);
    Some(event)
}
