//! `machline objects`: a table, or a Kubernetes List.

use std::collections::BTreeMap;
use std::io::{self, Write};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::json::write_json;
use super::selection::Report;
use super::style::PLAIN;
use super::table::Column::{self, Left, Right};
use super::table::Table;
use crate::cluster::view::{ListedObject, plural_of};
use crate::cluster::{Cluster, PlacedPod};
use crate::text::clip;

const LONGEST_STATUS: usize = 200;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Yaml,
    Json,
}

/// With a sentence for each object that cannot be read.
pub(crate) fn list(cluster: &Cluster, objects: &[ListedObject]) -> (Value, Vec<String>) {
    let (items, lost): (Vec<_>, Vec<_>) =
        objects.par_iter().partition_map(|listed| match cluster.whole_object(listed) {
            Ok(object) => rayon::iter::Either::Left(object),
            Err(reason) => rayon::iter::Either::Right(format!(
                "{}:{}: {reason}",
                cluster.file(listed.place.file).name,
                listed.place.line
            )),
        });
    let mut list = json!({"apiVersion": "v1", "kind": "List"});
    list["items"] = Value::Array(items);
    (list, lost)
}

pub(crate) fn write_list(out: &mut dyn Write, list: &Value, format: Format) -> io::Result<()> {
    if format == Format::Json {
        return write_json(out, list);
    }
    let options = serde_saphyr::ser_options! { compact_list_indent: true, folded_wrap_chars: usize::MAX };
    out.write_all(serde_saphyr::to_string_with_options(list, options).map_err(io::Error::other)?.as_bytes())
}

/// What `--kind` takes for an object's kind and no other.
pub(crate) fn resource_name(object: &ListedObject) -> String {
    format!("{}.{}", plural_of(&object.kind), object.group).trim_end_matches('.').to_owned()
}

/// How many there are of each.
pub(crate) fn kinds(objects: &[ListedObject]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for object in objects {
        *counts.entry(resource_name(object)).or_default() += 1;
    }
    counts
}

pub(crate) fn write_kinds(out: &mut dyn Write, report: Report<'_>, objects: &[ListedObject]) -> io::Result<()> {
    let mut table = Table::new(&[Right("objects"), Left("kind")]);
    for (kind, count) in kinds(objects) {
        table.row(PLAIN, vec![count.to_string(), kind]);
    }
    table.text(out, report.style)
}

/// `gone` are pods that only Events and logs remember.
pub(crate) fn write_table(
    out: &mut dyn Write,
    report: Report<'_>,
    objects: &[ListedObject],
    gone: &[PlacedPod],
) -> io::Result<()> {
    const COLUMNS: [Column; 6] =
        [Left("kind"), Left("namespace"), Left("name"), Right("age"), Left("node"), Left("status")];
    let (cluster, now) = (report.cluster, report.cluster.gathered_at());
    let mut rows = Vec::new();
    let has_namesakes = objects.windows(2).any(|pair| pair[0].kind == pair[1].kind && pair[0].group != pair[1].group);
    for ListedObject { kind, group, namespace, name, created, node, status, .. } in objects {
        let kind = if has_namesakes && !group.is_empty() { format!("{kind}.{group}") } else { kind.clone() };
        let age = created.filter(|&created| created <= now).map(|created| now.since(created).rounded());
        let node = cluster.names.short(node.as_deref().unwrap_or_default()).to_owned();
        let status = clip(status, LONGEST_STATUS).into_owned();
        rows.push([kind, namespace.clone(), name.clone(), age.unwrap_or_default(), node, status]);
    }
    for PlacedPod { namespace, name, machine, went, .. } in gone {
        let subject = cluster.subject(*machine);
        let node = cluster.names.short(subject.identity.node.as_deref().unwrap_or(subject.name())).to_owned();
        let status =
            went.map_or("no object in these files".to_owned(), |went| format!("gone since {}", went.seen_from(now)));
        rows.push(["Pod".to_owned(), namespace.clone(), name.clone(), String::new(), node, status]);
    }
    let says_something = |column: usize| match column {
        0 => rows.iter().any(|row| row[0] != rows[0][0]),
        _ => rows.iter().any(|row| !row[column].is_empty()),
    };
    let shown = Vec::from_iter((0..COLUMNS.len()).filter(|&column| says_something(column)));
    let mut table = Table::new(&Vec::from_iter(shown.iter().map(|&column| COLUMNS[column])));
    for row in &rows {
        table.row(PLAIN, shown.iter().map(|&column| row[column].clone()).collect());
    }
    table.text(out, report.style)
}
