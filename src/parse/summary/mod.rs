//! What `oc get` and `oc describe` print for people, made into objects again.
//!
//! The objects are JSON, so that they are read like any other. An age becomes a time such as `24m ago`.

mod describe;
mod outline;
mod rows;
mod tree;

use rows::{Row, is_age};
pub(super) use tree::Summary;

use crate::model::Kind;
use crate::text::lossy;

/// The table or description that starts at the first of `lines`. `command` is the last prompt above it.
pub(super) fn at(lines: &[&[u8]], command: &str, ends_it: impl Fn(&[u8]) -> bool) -> Option<Summary> {
    table_at(lines, command, &ends_it).or_else(|| describe::at(lines, &ends_it))
}

/// A column that only this kind's table has, and what a command calls the kind.
const SIGNS: [(Kind, &str, &[&str]); 9] = [
    (Kind::Event, "REASON", &["events", "event", "ev"]),
    (Kind::Csr, "REQUESTOR", &["csr", "csrs", "certificatesigningrequests"]),
    (Kind::Pool, "MACHINECOUNT", &["mcp", "machineconfigpool", "machineconfigpools"]),
    (Kind::BareMetalHost, "CONSUMER", &["bmh", "baremetalhost", "baremetalhosts"]),
    (Kind::Node, "ROLES", &["node", "nodes", "no"]),
    (Kind::Machine, "REGION", &["machine", "machines", "ma"]),
    (Kind::NodeClaim, "ZONE", &["nodeclaim", "nodeclaims"]),
    (Kind::ClusterOperator, "DEGRADED", &["co", "clusteroperator", "clusteroperators"]),
    (Kind::MachineSet, "AVAILABLE", &["machineset", "machinesets"]),
];
const FIRST_COLUMNS: [&str; 3] = ["NAME", "NAMESPACE", "LAST"];

fn table_at(lines: &[&[u8]], command: &str, ends_it: &impl Fn(&[u8]) -> bool) -> Option<Summary> {
    let first = lossy(lines.first()?);
    let heading: Vec<&str> = if is_heading(&first) { first.split_whitespace().collect() } else { Vec::new() };
    let asked = kind_asked_for(command);
    let kind =
        if heading.is_empty() { asked.or_else(|| rows::kind_by_shape(&first)) } else { kind_of(&heading, asked) };
    let start = usize::from(!heading.is_empty());
    let mut summary = Summary { objects: Vec::new(), len: start };
    for (number, line) in (0..).zip(lines).skip(start) {
        let text = lossy(line);
        if text.trim().is_empty() || is_heading(&text) || ends_it(line) {
            break;
        }
        let row = Row::new(&text, number, &heading).or_in_namespace(namespace_asked_for(command));
        match kind.and_then(|kind| row.object(kind)) {
            Some(object) => summary.objects.push(object.finish()),
            None if crate::text::is_elision(line) => {}
            None if kind.is_none() && start > 0 && (text.contains("  ") || text.split_whitespace().any(is_age)) => {}
            None => break,
        }
        summary.len += 1;
    }
    (summary.len > 0).then_some(summary)
}

fn is_heading(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let is_column = |word: &str| word.bytes().all(|byte| byte.is_ascii_uppercase() || b"-_()/%".contains(&byte));
    words.next().is_some_and(|first| FIRST_COLUMNS.contains(&first))
        && words.clone().next().is_some()
        && words.all(is_column)
}

fn kind_of(heading: &[&str], asked: Option<Kind>) -> Option<Kind> {
    let has = |column| heading.contains(&column);
    if rows::is_of_cluster_api(heading) {
        return Some(Kind::Machine);
    }
    let (kind, ..) = SIGNS.iter().find(|(_, column, _)| has(column))?;
    let is_namesake = match kind {
        // Deployments and DaemonSets have that column too.
        Kind::MachineSet => has("UP-TO-DATE") || !has("DESIRED"),
        Kind::NodeClaim => !has("NODE") || !has("READY"),
        Kind::Event => !has("MESSAGE"),
        Kind::ClusterOperator => !has("SINCE"),
        _ => false,
    };
    (!is_namesake || asked == Some(*kind)).then_some(*kind)
}

fn kind_asked_for(command: &str) -> Option<Kind> {
    let mut words = command.split_whitespace().skip_while(|word| *word != "get").take_while(|word| *word != "|");
    words.find_map(|word| {
        let resource = word.split(['.', '/']).next()?;
        SIGNS.iter().find(|(.., names)| names.contains(&resource)).map(|(kind, ..)| *kind)
    })
}

fn namespace_asked_for(command: &str) -> &str {
    let mut from_option = command.split([' ', '=']).skip_while(|word| !matches!(*word, "-n" | "--namespace"));
    from_option.nth(1).filter(|name| !name.contains('$')).unwrap_or_default()
}
