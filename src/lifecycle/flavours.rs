//! Which flavour a cluster and each of its machines have, by what the files show.

use rustc_hash::FxHashMap;

use crate::identity::Identity;
use crate::load::{Files, Objects, TextStore};
use crate::model::{Fact, Flavour, Flavours, Kind, Marks};
use crate::timeline::Rows;
use crate::vocab::Source;

/// A host's log shows its programs within this many entries.
const HOST_LINES_READ: usize = 500;

/// OpenShift or plain Kubernetes. `None` if nothing says.
pub(super) fn of_cluster(
    files: &Files,
    objects: &Objects,
    facts: &[Fact],
    rows: &Rows,
    texts: &TextStore,
) -> Option<Flavour> {
    let mut marks = Marks::default();
    if files.bundle.has_must_gather || facts.iter().any(|fact| fact.kind().is_of_install()) {
        return Some(Flavour::default());
    }
    for (_, object) in objects.iter() {
        marks.merge(object.marks);
    }
    for (_, log) in files.logs() {
        marks.note(log.namespace.as_deref().unwrap_or_default(), "");
        let flavour = log.component.map(|component| component.flavour);
        match flavour {
            _ if log.source == Source::Installer => marks.add(Flavour::default()),
            Some(flavour) if flavour != Flavour::COMMON => marks.add(flavour),
            _ => {}
        }
    }
    for entry in rows.iter().filter(|entry| entry.source() == Source::Node).take(HOST_LINES_READ) {
        marks.note(&texts.reader().get(&entry).component, "");
    }
    marks.cluster()
}

/// `logged_by` is the flavour of the controller that logs about its instance.
pub(super) fn of_machine(identity: &Identity, objects: &Objects, logged_by: Option<Flavour>) -> Option<Flavour> {
    match identity.machine_object.map(|id| objects.get(id)) {
        Some(machine) => Some(machine.marks.refine(machine.flavour)),
        None if identity.is_assisted => Flavour::of_kind(Kind::Agent),
        None if identity.is_machine => logged_by.or_else(|| {
            let mut others = objects
                .machines()
                .map(|(_, object, _)| object)
                .chain(objects.all_related().map(|(_, object, _)| object));
            others.next().map(|other| other.flavour)
        }),
        None => None,
    }
}

/// The one by which the cluster is known: that of most of its machines, else that of what would make them.
pub(super) fn headline(of_machines: impl Iterator<Item = Flavours>, objects: &Objects) -> Option<Flavour> {
    let mut counts: FxHashMap<Flavour, usize> = FxHashMap::default();
    for flavours in of_machines {
        let titled = Some(flavours.of_machine).filter(|own| own.title().is_some());
        *counts.entry(titled.unwrap_or(flavours.of_cluster)).or_default() += 1;
    }
    let commonest = counts.into_iter().max_by_key(|&(flavour, count)| (count, flavour)).map(|(flavour, _)| flavour);
    commonest.or_else(|| objects.all_related().map(|(_, object, _)| object.flavour).max())
}
