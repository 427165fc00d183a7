//! Counting the entries of each shape, on all cores.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::template::Template;
use crate::load::TextReader;
use crate::model::{Entry, LinkSet, MachineId};
use crate::text::{Shape, Slots};
use crate::time::{Period, Timestamp};
use crate::timeline::{Rows, Stale};
use crate::vocab::Level;

pub(crate) const HISTOGRAM_BARS: usize = 12;
/// Forgetting wordings costs only time, and keeps their set from growing with the input.
const MOST_WORDINGS: usize = 100_000;

/// Some entries, summed up.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    pub(crate) count: usize,
    /// The gravest.
    pub(crate) level: Level,
    /// Every one of them only sounds like trouble.
    pub(crate) is_harmless: bool,
    pub(crate) first: Entry,
    pub(crate) last: Timestamp,
    /// With the number of entries of each.
    pub(crate) components: BTreeMap<Box<str>, usize>,
    pub(crate) machines: FxHashSet<MachineId>,
    /// Over the time of all the rows, not just these entries'.
    pub(crate) histogram: [usize; HISTOGRAM_BARS],
}

impl Tally {
    pub(super) fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.level = self.level.max(other.level);
        self.is_harmless &= other.is_harmless;
        self.first = self.first.min(other.first);
        self.last = self.last.max(other.last);
        for (component, count) in &other.components {
            *self.components.entry(component.clone()).or_default() += count;
        }
        self.machines.extend(&other.machines);
        for (own, other) in self.histogram.iter_mut().zip(other.histogram) {
            *own += other;
        }
    }
}

pub(super) struct ShapeTally {
    pub(super) template: Template,
    pub(super) tally: Tally,
    last_links: LinkSet,
}

pub(super) type ByShape = FxHashMap<Shape, ShapeTally>;

pub(super) fn of(rows: &Rows, stale: Stale<'_>) -> ByShape {
    let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return ByShape::default() };
    let period = Period { from: first.time(), until: last.time() };
    let counted = rows.visit(stale, || Counter::new(rows, period), Counter::count);
    counted.map(|counter| counter.shapes).reduce(ByShape::default, |mut all, some| {
        for (shape, own) in some {
            if let Some(known) = all.get_mut(&shape) {
                known.template.widen(&own.template);
                known.tally.add(&own.tally);
            } else {
                all.insert(shape, own);
            }
        }
        all
    })
}

struct Counter<'a> {
    rows: &'a Rows,
    /// Where the histograms start, and how long each bar is.
    start: Timestamp,
    bar_nanos: i64,
    slots: Slots,
    shapes: ByShape,
    /// Some of those that have widened their template already.
    wordings: FxHashSet<u64>,
    /// Most lines differ from an earlier one only in their digits, and then need not be cut into words.
    skeletons: FxHashMap<u64, Shape>,
}

impl<'a> Counter<'a> {
    fn new(rows: &'a Rows, period: Period) -> Self {
        let (slots, shapes, wordings, skeletons) = Default::default();
        let bar_nanos = period.length().as_nanos() / HISTOGRAM_BARS as i64 + 1;
        Self { rows, start: period.from, bar_nanos, slots, shapes, wordings, skeletons }
    }

    fn count(&mut self, entry: &Entry, reader: &mut TextReader<'_>) {
        let mut new_skeleton = None;
        if let Some(skeleton) = reader.skeleton(entry) {
            match self.skeletons.get(&skeleton.hash) {
                Some(&shape) => return self.add(shape, entry, &skeleton.component),
                None => new_skeleton = Some(skeleton.hash),
            }
        }
        let text = reader.opening(entry);
        let shape = self.learn(entry, text.message.as_bytes());
        self.add(shape, entry, &text.component);
        if self.skeletons.len() == MOST_WORDINGS {
            self.skeletons.clear();
        }
        self.skeletons.extend(new_skeleton.map(|hash| (hash, shape)));
    }

    /// Makes the template of the message's shape fit it.
    fn learn(&mut self, entry: &Entry, message: &[u8]) -> Shape {
        self.slots.cut(message);
        let shape = self.slots.shape(message);
        let own =
            self.shapes.entry(shape).or_insert_with(|| ShapeTally::new(Template::of(message, &self.slots), *entry));
        if self.wordings.len() == MOST_WORDINGS {
            self.wordings.clear();
        }
        if self.wordings.insert(self.slots.wording(message, shape).0 ^ u64::from(self.slots.is_cut)) {
            own.template.widen(&Template::of(message, &self.slots));
        }
        shape
    }

    fn add(&mut self, shape: Shape, entry: &Entry, component: &str) {
        let Some(own) = self.shapes.get_mut(&shape) else { return };
        let tally = &mut own.tally;
        tally.count += 1;
        tally.level = tally.level.max(entry.level());
        tally.is_harmless &= entry.is_harmless();
        tally.first = tally.first.min(*entry);
        tally.last = tally.last.max(entry.time());
        let bar = (entry.time().since(self.start).as_nanos() / self.bar_nanos) as usize;
        tally.histogram[bar.min(HISTOGRAM_BARS - 1)] += 1;
        match tally.components.get_mut(component) {
            Some(count) => *count += 1,
            None => drop(tally.components.insert(component.into(), 1)),
        }
        if entry.link_set() != own.last_links {
            own.last_links = entry.link_set();
            tally.machines.extend(self.rows.links_of(entry).listed.iter().map(|link| link.machine));
        }
    }
}

impl ShapeTally {
    fn new(template: Template, first: Entry) -> Self {
        let tally = Tally {
            count: 0,
            level: Level::Debug,
            is_harmless: true,
            first,
            last: first.time(),
            components: BTreeMap::new(),
            machines: FxHashSet::default(),
            histogram: [0; HISTOGRAM_BARS],
        };
        Self { template, tally, last_links: LinkSet::default() }
    }
}
