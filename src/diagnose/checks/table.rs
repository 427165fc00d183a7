//! The table of checks, and running them.

use super::context::Context;
use super::{
    cloud, controllers, counts, deletion, gaps, host, ignition, instance, joining, lookups, outage, pools, release,
    remediation, slow, spells, surplus, tables, test_overlap, update,
};
use crate::diagnose::verdict::Verdict;
use crate::episodes::Episodes;
use crate::lifecycle::{History, Subject};

type MachineCheck = fn(&Context<'_>, Subject<'_>) -> Vec<Verdict>;
type ClusterCheck = fn(&Context<'_>) -> Vec<Verdict>;

const OF_EACH_MACHINE: &[MachineCheck] = &[
    joining::why_not_ready,
    |_, subject| Vec::from_iter(deletion::blocked(subject)),
    |_, subject| Vec::from_iter(instance::duplicated(subject)),
    |_, subject| Vec::from_iter(cloud::recovered(subject)),
    |_, subject| Vec::from_iter(ignition::recovered(subject)),
    |context, subject| Vec::from_iter(update::stuck(context, subject)),
    |context, subject| Vec::from_iter(spells::interrupted(context, subject)),
];

const OF_THE_CLUSTER: &[ClusterCheck] = &[
    lookups::cloud_unreachable,
    controllers::waits,
    outage::outages,
    update::of_unknown_nodes,
    update::slow,
    pools::stuck,
    pools::under_way,
    spells::reboots,
    spells::ended_spells,
    release::operators,
    release::last_applied,
    host::of_strangers,
    remediation::loops,
    slow::stages,
    deletion::queued_drains,
    surplus::csrs,
    counts::mismatches,
    tables::find,
    test_overlap::find,
    gaps::find,
];

pub(crate) fn run(history: &History, episodes: &Episodes) -> Vec<Verdict> {
    let context = Context::new(history, episodes);
    let mut verdicts = Vec::new();
    for subject in history.subjects() {
        for check in OF_EACH_MACHINE {
            verdicts.extend(check(&context, subject));
        }
    }
    for check in OF_THE_CLUSTER {
        verdicts.extend(check(&context));
    }
    verdicts
}
