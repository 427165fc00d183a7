//! Running the parsers and rules over a bundle.
//!
//! Step one (`Loaded::from_bundle`) reads objects, controller logs and what a byte
//! search finds in journals and Events: enough for every verdict. What it leaves is
//! `Pending`, which step two reads, and only when it is asked for.

mod block;
mod catalogue;
mod close_reading;
mod dating;
mod documents;
mod files;
mod health;
mod installer;
mod lifecycle_logs;
mod narrowing;
mod objects;
mod onlooker;
mod overlap;
mod pending;
mod plain_reader;
mod plan;
mod progress;
mod reader;
mod recorder;
mod revisions;
mod scan;
mod scanned;
mod texts;
mod years;
mod zones;

use std::sync::Arc;

pub(crate) use block::Block;
#[cfg(feature = "mcp")]
pub(crate) use catalogue::items_within;
pub(crate) use catalogue::{Catalogue, ListedObject, ObjectQuery};
pub(crate) use dating::{Clock, Dating, Shift};
pub(crate) use documents::other_pods;
pub(crate) use files::Files;
pub(crate) use health::Health;
pub(crate) use installer::{DetailKind, InstallFailure, InstallOutcome, InstallStep, InstallTry, install_tries};
pub(crate) use narrowing::{Names, Narrowing, WordSieve};
pub(crate) use objects::Objects;
pub(crate) use onlooker::{Look, Onlooker, Skeleton};
pub(crate) use pending::Pending;
pub(crate) use plan::{Log, Plan};
pub(crate) use progress::Progress;
use rayon::prelude::*;
pub(crate) use reader::{Mention, TextReader};
pub(crate) use revisions::fields_at;
pub(crate) use scanned::Batch;
pub(crate) use texts::{Place, Text, TextStore};

use crate::bundle::Bundle;
use crate::error::Error;
use crate::model::Fact;
use crate::rules::{Causes, Rules};
use crate::text::Secrets;

/// The outcome of step one.
pub(crate) struct Loaded {
    pub(crate) files: Arc<Files>,
    pub(crate) dating: Arc<Dating>,
    pub(crate) texts: Arc<TextStore>,
    pub(crate) pending: Pending,
    pub(crate) objects: Objects,
    pub(crate) health: Health,
    /// Some objects were lost to damage, so a missing one proves nothing.
    pub(crate) objects_lost: bool,
    /// The lifecycle scope, in order, not yet linked to machines.
    pub(crate) lifecycle: Batch,
    /// In the order of their entries.
    pub(crate) facts: Vec<Fact>,
    /// For errors that no rule made a fact of.
    pub(crate) causes: Causes,
}

impl Loaded {
    pub(crate) fn from_bundle(
        bundle: Bundle,
        rules: &Rules,
        clock: &Clock,
        secrets: Secrets,
        progress: Arc<Progress>,
    ) -> Result<Self, Error> {
        clock.check_shifts(&bundle)?;
        let files = Arc::new(Files::plan_all(bundle, rules, secrets, progress)?);
        let lease_losers = lifecycle_logs::find(&files, rules);
        let documents = documents::read_all(&files, &lease_losers)?;
        let objects_lost = files.bundle.truncated || documents.may_have_lost_hosts(&files);
        // Objects come first, because it is often they that say which year the logs are from.
        let dating = Arc::new(Dating::settle(&files, clock, &documents));
        let health::Reading { health, entries: troubles, problems } = health::read(&dating);
        let recorded = recorder::record(&dating, rules, documents, troubles);
        let logs = lifecycle_logs::read(&dating, rules, &recorded.objects, &lease_losers);
        files.bundle.check_refusals()?;

        let mut lifecycle = recorded.lifecycle;
        lifecycle.entries.extend(logs.entries);
        lifecycle.problems.extend(problems.into_iter().chain(logs.problems));
        lifecycle.problems.extend(files.problems());
        lifecycle.copies += logs.copies;
        let mut facts = recorded.facts;
        facts.extend(logs.facts);
        rayon::join(|| lifecycle.entries.par_sort_unstable(), || facts.par_sort_by_key(|fact| fact.entry));

        let texts = Arc::new(TextStore::new(&dating, recorded.texts, logs.excerpts));
        let pending = Pending::new(&dating, &texts, &lifecycle.entries, recorded.set_aside, recorded.event_prints);
        Ok(Self {
            files,
            dating,
            texts,
            pending,
            objects: recorded.objects,
            health,
            objects_lost,
            lifecycle,
            facts,
            causes: rules.causes().clone(),
        })
    }

    pub(crate) fn has_documents(&self) -> bool {
        self.files.bundle.ids().any(|file| catalogue::holds_objects(&self.files, file))
    }

    /// Whether there is nothing to show, now or after step two.
    pub(crate) fn is_empty(&self) -> bool {
        let has_more = |file| match self.files.plan(file) {
            Plan::Log(log) => log.loose || self.dating.period(file).is_some(),
            Plan::Events { .. } => true,
            _ => false,
        };
        self.lifecycle.entries.is_empty()
            && self.objects.is_empty()
            && !self.pending.has_set_aside()
            && !self.files.bundle.passed_over_pods
            && !self.files.bundle.ids().any(has_more)
    }
}
