//! Counting the entries of each shape, on all cores.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::template::Template;
use crate::load::{Look, Onlooker, Skeleton, TextReader, TextStore};
use crate::model::{Entry, Form, LinkSet, MachineId};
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
}

/// Some rows, counted by shape.
#[derive(Default)]
pub(crate) struct Census(pub(super) FxHashMap<Shape, ShapeTally>);

impl Census {
    pub(crate) fn of(rows: &Rows, stale: Stale<'_>) -> Self {
        let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return Self::default() };
        Self::with_bars(rows, Some(Bars::over(Period { from: first.time(), until: last.time() })), stale)
    }

    /// Counts the rows of `read` while it reads them. Their period is not known by then, so histograms stay empty.
    pub(crate) fn while_reading(texts: &TextStore, read: impl FnOnce(&Onlooker<'_>) -> Rows) -> (Rows, Self) {
        // The last is for a thread outside the pool.
        let counters = Vec::from_iter((0..=rayon::current_num_threads()).map(|_| Mutex::new(Counter::default())));
        let look = || -> Look<'_> {
            let own = &counters[rayon::current_thread_index().unwrap_or(counters.len() - 1)];
            let (mut counter, mut reader) = (own.lock().unwrap_or_else(PoisonError::into_inner), texts.reader());
            Box::new(move |sighting| {
                if !counter.count_if_known(&sighting.entry, sighting.skeleton) {
                    reader.remember(sighting);
                    counter.count_new(&sighting.entry, sighting.skeleton, &mut reader);
                }
            })
        };
        let onlooker = Onlooker::new(&look);
        let rows = read(&onlooker);

        let missed = onlooker.missed(&texts.files);
        let unseen = rows.keeping(|row| row.is_lifecycle || missed[row.file.index()]);
        let finish = |counter: &Mutex<Counter>| {
            let mut counter = std::mem::take(&mut *counter.lock().unwrap_or_else(PoisonError::into_inner));
            for sum in &mut counter.sums {
                sum.tally.first = onlooker.numbered(sum.tally.first);
            }
            counter.finish(&rows)
        };
        let (seen, unseen) = rayon::join(
            || counters.par_iter().map(finish).reduce(Self::default, Self::merged),
            || Self::with_bars(&unseen, None, &|| false),
        );
        let census = seen.merged(unseen);
        // Some Events have turned out to be copies.
        let is_off = census.0.values().map(|shape| shape.tally.count).sum::<usize>() != rows.len();
        let census = if is_off { Self::with_bars(&rows, None, &|| false) } else { census };
        (rows, census)
    }

    fn with_bars(rows: &Rows, bars: Option<Bars>, stale: Stale<'_>) -> Self {
        let count = |counter: &mut Counter, entry: &Entry, reader: &mut TextReader<'_>| {
            let skeleton = reader.skeleton(entry);
            if !counter.count_if_known(entry, skeleton) {
                counter.count_new(entry, skeleton, reader);
            }
        };
        let counted = rows.visit(stale, || Counter { bars, ..Counter::default() }, count);
        counted.map(|counter| counter.finish(rows)).reduce(Self::default, Self::merged)
    }

    fn merged(mut self, mut other: Self) -> Self {
        if self.0.len() < other.0.len() {
            std::mem::swap(&mut self, &mut other);
        }
        for (shape, own) in other.0 {
            if let Some(known) = self.0.get_mut(&shape) {
                known.template.widen(&own.template);
                known.tally.add(&own.tally);
            } else {
                self.0.insert(shape, own);
            }
        }
        self
    }
}

/// How a histogram divides its period.
#[derive(Clone, Copy)]
struct Bars {
    start: Timestamp,
    nanos: i64,
}

impl Bars {
    fn over(period: Period) -> Self {
        Self { start: period.from, nanos: period.length().as_nanos() / HISTOGRAM_BARS as i64 + 1 }
    }

    fn at(self, time: Timestamp) -> usize {
        ((time.since(self.start).as_nanos() / self.nanos) as usize).min(HISTOGRAM_BARS - 1)
    }
}

/// The entries of one shape from one component, so that counting one more needs no look at any text.
struct Sum {
    /// Without its components and machines.
    tally: Tally,
    last_links: LinkSet,
    link_sets: FxHashSet<LinkSet>,
}

#[derive(Default)]
struct Counter {
    bars: Option<Bars>,
    slots: Slots,
    templates: FxHashMap<Shape, Template>,
    /// Some of those that have widened their template already.
    wordings: FxHashSet<u64>,
    sums: Vec<Sum>,
    /// Positions in `sums`.
    by_component: FxHashMap<(Shape, Box<str>), usize>,
    /// Most lines differ from an earlier one only in their digits, and then need not be masked and cut into words.
    by_skeleton: FxHashMap<Skeleton, usize>,
}

impl Counter {
    #[inline]
    fn count_if_known(&mut self, entry: &Entry, skeleton: Option<Skeleton>) -> bool {
        let Some(&at) = skeleton.and_then(|skeleton| self.by_skeleton.get(&skeleton)) else { return false };
        self.sums[at].add(entry, self.bars);
        true
    }

    fn count_new(&mut self, entry: &Entry, skeleton: Option<Skeleton>, reader: &mut TextReader<'_>) {
        let text = reader.opening(entry);
        let shape = self.learn(text.message.as_bytes());
        let at = *self.by_component.entry((shape, text.component.into())).or_insert_with(|| {
            self.sums.push(Sum::starting_with(*entry));
            self.sums.len() - 1
        });
        self.sums[at].add(entry, self.bars);
        if self.by_skeleton.len() == MOST_WORDINGS {
            self.by_skeleton.clear();
        }
        self.by_skeleton.extend(skeleton.map(|skeleton| (skeleton, at)));
    }

    /// Makes the template of the message's shape fit it.
    fn learn(&mut self, message: &[u8]) -> Shape {
        self.slots.cut(message);
        let shape = self.slots.shape(message);
        if self.wordings.len() == MOST_WORDINGS {
            self.wordings.clear();
        }
        if self.wordings.insert(self.slots.wording(message, shape).0 ^ u64::from(self.slots.is_cut)) {
            let own = Template::of(message, &self.slots);
            self.templates.entry(shape).and_modify(|known| known.widen(&own)).or_insert(own);
        }
        shape
    }

    fn finish(mut self, rows: &Rows) -> Census {
        let mut shapes = FxHashMap::<Shape, ShapeTally>::default();
        for ((shape, component), at) in self.by_component {
            let Sum { tally, link_sets, .. } = &self.sums[at];
            let machines =
                link_sets.iter().flat_map(|&set| rows.links_in(set).listed).map(|link| link.machine).collect();
            let tally = Tally { components: BTreeMap::from([(component, tally.count)]), machines, ..tally.clone() };
            if let Some(template) = self.templates.remove(&shape) {
                shapes.insert(shape, ShapeTally { template, tally });
            } else if let Some(known) = shapes.get_mut(&shape) {
                known.tally.add(&tally);
            }
        }
        Census(shapes)
    }
}

impl Sum {
    fn starting_with(first: Entry) -> Self {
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
        Self { tally, last_links: LinkSet::default(), link_sets: FxHashSet::default() }
    }

    #[inline]
    fn add(&mut self, entry: &Entry, bars: Option<Bars>) {
        let tally = &mut self.tally;
        tally.count += 1;
        tally.level = tally.level.max(entry.level());
        tally.is_harmless &= entry.is_harmless();
        if is_earlier(entry, &tally.first) {
            tally.first = *entry;
        }
        tally.last = tally.last.max(entry.time());
        if let Some(bars) = bars {
            tally.histogram[bars.at(entry.time())] += 1;
        }
        if entry.link_set() != self.last_links {
            self.last_links = entry.link_set();
            self.link_sets.insert(entry.link_set());
        }
    }
}

/// In the timeline's order, even for entries of a log whose lines are not numbered yet.
#[inline]
fn is_earlier(one: &Entry, other: &Entry) -> bool {
    let is_tie = one.time() == other.time() && one.file() == other.file();
    if is_tie && one.form() == Form::Lines && other.form() == Form::Lines {
        one.offset() < other.offset()
    } else {
        one < other
    }
}
