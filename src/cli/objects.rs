//! Running `objects`.

use wildmatch::WildMatch;

use super::args::{InputArgs, ObjectArgs};
use super::commands::say_some;
use super::output::{self, CommandResult, Health, print, say};
use crate::cluster::{Cluster, FoundObjects, PlacedPod};
use crate::error::Error;
use crate::load::{ListedObject, ObjectQuery};
use crate::parse::objects::resource::ResourceName;
use crate::report::Report;
use crate::report::objects::{self, Format};
use crate::text::{count, list_all};

/// Where nothing narrows them, more objects than this are only counted.
const MOST_UNASKED: usize = 100;

/// What `kubectl get all` lists.
const ALL: [&str; 10] = ["po", "rc", "svc", "ds", "deploy", "rs", "sts", "hpa", "cj", "job"];
const KINDS_SUGGESTED: usize = 3;

impl ObjectArgs {
    fn query(&self) -> ObjectQuery {
        ObjectQuery {
            kinds: (self.kind.iter())
                .flat_map(|kind| if kind == "all" { ALL.to_vec() } else { vec![&**kind] })
                .map(ResourceName::parse)
                .collect(),
            name: self.name.clone(),
            namespace: self.namespace.clone(),
            hosts: None,
        }
    }

    pub(super) fn find(&self, cluster: &Cluster) -> Result<FoundObjects, Error> {
        let mut found = cluster.find_objects(self.query(), cluster.select(&self.on)?.as_deref())?;
        if found.objects.is_empty() {
            found.notes.push(self.why_none(&cluster.find_objects(ObjectQuery::default(), None)?.objects));
        }
        Ok(found)
    }

    fn why_none(&self, all: &[ListedObject]) -> String {
        let kinds = self.query().kinds;
        let of_kind = all.iter().filter(|it| {
            kinds.is_empty() || kinds.iter().any(|kind| kind.has_kind(&it.kind) && kind.has_group(&it.group))
        });
        match (kinds.first(), of_kind.count()) {
            _ if all.is_empty() => {
                "these files hold no objects; a table of `oc get` is none, so give `-o yaml`".to_owned()
            }
            (Some(typed), 0) => {
                let mut held = Vec::from_iter(objects::kinds(all).into_keys());
                let distance = |kind: &String| strsim::levenshtein(kind.split('.').next().unwrap_or(kind), &typed.word);
                held.sort_by_cached_key(distance);
                held.truncate(KINDS_SUGGESTED);
                format!("these files hold no {}; the nearest kinds are {}", self.kind.join(" or "), list_all(&held))
            }
            (_, held) => format!("none of {} matches", count(held, "object")),
        }
    }

    pub(super) fn wants_only_counts(&self, found: &FoundObjects) -> bool {
        let is_open = self.kind.is_empty() && self.name.is_none() && self.namespace.is_none() && self.on.is_empty();
        is_open && found.objects.len() > MOST_UNASKED
    }

    /// The pods that ran on the machines, and of which the files hold no object.
    pub(super) fn gone_pods(&self, cluster: &Cluster, found: &FoundObjects) -> Result<Vec<PlacedPod>, Error> {
        let machines = cluster.select(&self.on)?.filter(|_| self.query().kinds.iter().any(|kind| kind.has_kind("Pod")));
        let mut pods = Vec::from_iter(machines.into_iter().flatten().flat_map(|id| cluster.pods_that_ran(id)));
        pods.retain(|pod| {
            !found.objects.iter().any(|it| it.kind == "Pod" && (&it.namespace, &it.name) == (&pod.namespace, &pod.name))
                && self.name.as_ref().is_none_or(|glob| WildMatch::new(glob).matches(&pod.name))
                && self.namespace.as_ref().is_none_or(|namespace| *namespace == pod.namespace)
        });
        Ok(pods)
    }
}

pub(super) fn run(input: &InputArgs, which: &ObjectArgs, format: Format) -> CommandResult {
    input.common.show_zone_if(format == Format::Text);
    let (settings, opened) = (input.common.settings(false)?.with_other_kinds(), input.input()?);
    let cluster =
        &output::showing_progress(|| settings.progress.describe(), || Cluster::load_for_objects(&opened, &settings))?;
    let found = which.find(cluster)?;
    let (report, gone) = (Report::new(cluster, None, input.common.style()), which.gone_pods(cluster, &found)?);
    say_some(&found.notes);
    if format != Format::Text {
        let (list, lost) = objects::list(cluster, &found.objects);
        say_some(&Vec::from_iter(lost.iter().map(|loss| format!("warning: {loss}"))));
        if !gone.is_empty() {
            say(&format!("the table also lists {} that left no object", count(gone.len(), "pod")));
        }
        print(|out| objects::write_list(out, &list, format))
    } else if which.wants_only_counts(&found) {
        say("--kind, --name, --namespace or --on lists the objects themselves");
        print(|out| objects::write_kinds(out, report, &found.objects))
    } else if found.objects.is_empty() && gone.is_empty() {
        Ok(Health::Fine)
    } else {
        print(|out| objects::write_table(out, report, &found.objects, &gone))
    }
}
