//! The rows that only a watch can give: what changed from one revision of an object to the next, and its deletion.

use super::files::Files;
use super::texts::Place;
use crate::model::{FactKind as F, Statement};
use crate::parse::Composed;
use crate::parse::document::{self, Syntax};
use crate::parse::objects::watched::{Change, Fields, Watched, describe_changes};
use crate::parse::objects::{Body, ParsedObject};
use crate::text::lossy;
use crate::time::{Span, Timestamp};
use crate::vocab::Source;

/// `revisions` are those of one object, oldest first. Only the last one's deletion is a fact: its name may be reused.
pub(super) fn changes(files: &Files, revisions: &[(Place, ParsedObject)]) -> Vec<(Place, Composed)> {
    let (mut rows, mut before, mut newest) = (Vec::new(), None, None);
    for (number, (place, parsed)) in (1..).zip(revisions) {
        let (Some(watched), object) = (&parsed.watched, &parsed.object) else { continue };
        newest = parsed.entries.iter().map(|entry| entry.time).chain(parsed.updated).max().max(newest);
        // Objects have whole seconds, so a nanosecond for each revision keeps them in order.
        let time = watched.seen.unwrap_or(newest.unwrap_or(Timestamp::EPOCH) + Span::nanos(number as i64));
        let when = if watched.seen.is_some() { "" } else { " at this time or later" };
        let fields = (revisions.len() > 1).then(|| fields_at(files, place)).flatten();
        let changes = fields
            .as_ref()
            .zip(before)
            .and_then(|(now, before)| describe_changes(&now.changes_since(&before, files.secrets)));
        before = fields;
        let what = match (watched.change, changes) {
            (Change::Deleted, _) => format!("deleted{when}"),
            (Change::Modified, Some(changes)) => format!("changed{when}: {changes}"),
            _ => continue,
        };
        let (source, kind) = match object.body {
            Body::Csr(_) => (Source::Csr, "CSR"),
            _ => (Source::Object, &*object.kind),
        };
        let mut row = Composed::new(time, source, &kind.to_lowercase(), &format!("{kind} {} {what}", object.name));
        if watched.change == Change::Deleted && number == revisions.len() {
            row.statements.extend(match object.body {
                Body::Machine(_) => Some(Statement::new(F::MachineDeleted).machine(&*object.name)),
                Body::Node(_) => Some(Statement::new(F::NodeDeleted).node(&*object.name)),
                _ => None,
            });
        }
        rows.push((*place, row));
    }
    rows
}

/// It is parsed again, since the fields of a day's revisions would take far more memory than their rows.
pub(crate) fn fields_at(files: &Files, place: &Place) -> Option<Fields> {
    let bytes = files.bytes_at(*place).ok()?;
    let text = lossy(&bytes);
    let value = document::parse(&text, Syntax::of(&bytes)).ok()?;
    Some(Fields::of(Watched::unwrap(&value).map_or(&value, |(_, object)| object)))
}

/// Whether a deleted object still tells who a machine was and how it joined. Any other can no longer be at fault.
pub(super) fn outlives_deletion(parsed: &ParsedObject) -> bool {
    match &parsed.object.body {
        Body::Csr(_) => times_of(parsed, F::CsrApprovedCondition).next().is_some(),
        body => matches!(body, Body::Machine(_) | Body::Node(_)),
    }
}

fn times_of(parsed: &ParsedObject, kind: F) -> impl Iterator<Item = Timestamp> {
    parsed.entries.iter().filter(move |entry| entry.statements.iter().any(|it| it.kind == kind)).map(|entry| entry.time)
}

pub(super) fn first_ready(revisions: &[(Place, ParsedObject)]) -> Option<Timestamp> {
    revisions.iter().flat_map(|(_, parsed)| times_of(parsed, F::ReadyCondition)).min()
}

/// An entry that the latest revision no longer has says nothing of the present. That a Node became Ready, or ceased
/// to be, stays true as an Event would.
pub(super) fn as_past(mut entry: Composed, first_ready: Option<Timestamp>) -> Composed {
    let was_ready = first_ready.is_some_and(|first| first < entry.time);
    entry.statements.retain_mut(|statement| {
        statement.kind = match statement.kind {
            F::ReadyCondition => F::NodeReady,
            F::NotReadyCondition if was_ready => F::NodeUnready,
            _ => return false,
        };
        true
    });
    entry
}
