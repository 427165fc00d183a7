//! However a timeline is reached, it equals a plain sort of what was written.

use proptest::prelude::*;
use regex::Regex;

use super::*;
use crate::model::Entry;
use crate::time::{Span, Timestamp};
use crate::timeline::{Filter, Notable, Rows};
use crate::vocab::{Level, Scope, Source};

/// One entry of a pod's log, before it has a place.
#[derive(Clone, Debug)]
struct Draft {
    /// Milliseconds after the entry above. A step back puts the log out of order.
    step: i64,
    level: Level,
    continuations: usize,
    padding: usize,
    names_the_worker: bool,
    says_the_word: bool,
}

/// Ordered as a timeline is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Written {
    time: Timestamp,
    file: String,
    line: u32,
    level: Level,
    lines: usize,
    names_the_worker: bool,
    says_the_word: bool,
}

const WORD: &str = "marmalade";
const START: f64 = 600.0;

fn any_draft() -> impl Strategy<Value = Draft> {
    let step = prop_oneof![60 => 0..900_i64, 10 => Just(0), 6 => -3000..0_i64, 1 => -90_000..90_000_i64];
    let level = prop_oneof![12 => Just(Level::Info), 1 => Just(Level::Warning), 1 => Just(Level::Error)];
    let continuations = prop_oneof![8 => Just(0), 1 => 1..5_usize];
    // The long ones end blocks early, and carry a log past the size of a chunk.
    let padding = prop_oneof![9 => 0..80_usize, 1 => Just(40_000)];
    (step, level, continuations, padding, prop::bool::weighted(0.1), prop::bool::weighted(0.05)).prop_map(
        |(step, level, continuations, padding, names_the_worker, says_the_word)| Draft {
            step,
            level,
            continuations,
            padding,
            names_the_worker,
            says_the_word,
        },
    )
}

/// Writes the log of one pod, and says what it holds.
fn write_log(world: &mut World, worker: &Host, pod: usize, drafts: &[Draft]) -> Vec<Written> {
    let file = format!("namespaces/shop/pods/web-{pod}/web/web/logs/current.log");
    let ending = if pod == 1 { "\r" } else { "" };
    let (mut written, mut millis, mut line) = (Vec::new(), 0, 1);
    for draft in drafts {
        millis += draft.step;
        let time = world.time(START) + Span::nanos(millis * 1_000_000);
        let stamp = time.layout("%Y-%m-%dT%H:%M:%S%.9fZ");
        let letter = draft.level.as_str()[..1].to_uppercase();
        let header = format!("{letter}{}       1 shop.go:7]", time.layout("%m%d %H:%M:%S%.6f"));
        let mut lines = vec![format!("{header} order {line} of {pod} {}", "z".repeat(draft.padding))];
        lines.extend((0..draft.continuations).map(|depth| format!("\tshop/cart.go:{depth}")));
        // At the very end, so that a search lands in the middle of an entry.
        let last = lines.last_mut().unwrap();
        if draft.says_the_word {
            *last += &format!(" {WORD}");
        }
        if draft.names_the_worker {
            *last += &format!(" on {}", worker.node);
        }
        for text in &lines {
            world.append(&file, &format!("{stamp} {text}{ending}"));
        }
        let Draft { level, names_the_worker, says_the_word, .. } = *draft;
        written.push(Written {
            time,
            file: file.clone(),
            line,
            level,
            lines: lines.len(),
            names_the_worker,
            says_the_word,
        });
        line += lines.len() as u32;
    }
    written
}

fn read_back(cluster: &Cluster, worker: &Host, entry: &Entry) -> Written {
    let message = cluster.texts().message(entry);
    let name = cluster.file(entry.file()).name;
    Written {
        time: entry.time(),
        file: name[name.find("namespaces/").unwrap()..].to_owned(),
        line: entry.line(),
        level: entry.level(),
        lines: message.lines().count(),
        names_the_worker: message.contains(&worker.node),
        says_the_word: message.contains(WORD),
    }
}

/// Jumping around in a paged view finds what going through it does.
fn check_paging(rows: &Rows, in_order: &[Entry]) {
    if in_order.is_empty() {
        return;
    }
    let paged = rows.paged();
    let is_error = |entry: &Entry| entry.level() == Level::Error;
    for step in 0..40 {
        let row = step * 7919 % in_order.len();
        assert_eq!(paged.get(row), Some(in_order[row]));
        assert_eq!(paged.row_of(&in_order[row]), Some(row));
        let time = in_order[row].time();
        assert_eq!(paged.seek(|entry| entry.time() < time), in_order.partition_point(|entry| entry.time() < time));
        let next = (row + 1..in_order.len()).find(|&row| is_error(&in_order[row]));
        assert_eq!(paged.next_notable(row, Notable::LifecycleOrWarning, is_error), next);
        let previous = (0..row).rfind(|&row| is_error(&in_order[row]));
        assert_eq!(paged.previous_notable(row, Notable::LifecycleOrWarning, is_error), previous);
        let is_warning = |entry: &Entry| entry.level() == Level::Warning;
        let next = (row + 1..in_order.len()).find(|&row| is_warning(&in_order[row]));
        assert_eq!(paged.next_notable(row, Notable::LifecycleOrWarning, is_warning), next);
        let previous = (0..row).rfind(|&row| in_order[row].is_lifecycle());
        assert_eq!(paged.previous_notable(row, Notable::Lifecycle, Entry::is_lifecycle), previous);
    }
    assert_eq!(paged.iter().collect::<Vec<_>>(), in_order);
    assert_eq!(paged.get(in_order.len()), None);
}

/// A filter, and the same said plainly.
type View = (Filter, Box<dyn Fn(&Written) -> bool>);

fn views(cluster: &Cluster, worker: &Host, since: Timestamp, until: Timestamp) -> Vec<View> {
    let pods = Filter { sources: Some(vec![Source::Pod]), ..Filter::default() };
    let word = vec![Regex::new(WORD).unwrap()];
    let machines = cluster.select(std::slice::from_ref(&worker.name)).unwrap();
    vec![
        (pods.clone(), Box::new(|_| true)),
        (Filter { level: Some(Level::Warning), ..pods.clone() }, Box::new(|entry| entry.level >= Level::Warning)),
        (Filter { include: word.clone(), ..pods.clone() }, Box::new(|entry| entry.says_the_word)),
        (Filter { exclude: word, ..pods.clone() }, Box::new(|entry| !entry.says_the_word)),
        (Filter { machines, ..pods.clone() }, Box::new(|entry| entry.names_the_worker)),
        (
            Filter { since: Some(since), until: Some(until), ..pods },
            Box::new(move |entry| (since..=until).contains(&entry.time)),
        ),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 64, ..crate::seeded(5) })]

    #[test]
    fn every_view_equals_a_plain_sort(
        logs in prop::collection::vec(prop::collection::vec(any_draft(), 1..1200), 2..5),
        since in 0.0..200.0_f64,
    ) {
        let (mut world, worker) = working(Provider::Aws);
        let mut written = Vec::new();
        for (pod, drafts) in logs.iter().enumerate() {
            written.extend(write_log(&mut world, &worker, pod, drafts));
        }
        written.sort();
        let (since, until) = (world.time(START + since), world.time(START + since + 20.0));
        let cluster = open(world.into_files());

        // At first each filter narrows what is read. After that, all is read and the filter is applied to it.
        for has_read_all in [false, true] {
            for (filter, keeps) in views(&cluster, &worker, since, until) {
                if !has_read_all && !filter.narrows_reading() {
                    continue;
                }
                let rows = cluster.rows(Scope::All, &filter, &|| false);
                let in_order: Vec<Entry> = rows.batches().flatten().map(|row| row.entry).collect();
                let found: Vec<Written> = in_order.iter().map(|entry| read_back(&cluster, &worker, entry)).collect();
                let expected: Vec<Written> = written.iter().filter(|entry| keeps(entry)).cloned().collect();
                prop_assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None);
                prop_assert_eq!((rows.len(), found.len()), (expected.len(), expected.len()), "{:?}", filter);
                prop_assert_eq!(cluster.has_read_all(), has_read_all);
                check_paging(&rows, &in_order);
            }
        }
    }
}

#[test]
fn a_view_of_many_batches_is_merged_in_order() {
    let (mut world, worker) = working(Provider::Aws);
    let draft = |number: i64| Draft {
        step: if number % 5000 == 4999 { -40_000 } else { number % 17 },
        level: if number % 1009 == 0 { Level::Error } else { Level::Info },
        continuations: 0,
        padding: 0,
        names_the_worker: false,
        says_the_word: false,
    };
    let drafts: Vec<Draft> = (0..24_000).map(draft).collect();
    let mut written: Vec<Written> =
        (0..3).flat_map(|pod| write_log(&mut world, &worker, pod, &drafts[pod..])).collect();
    written.sort();
    let cluster = open(world.into_files());
    let rows = cluster.rows(Scope::All, &Filter { sources: Some(vec![Source::Pod]), ..Filter::default() }, &|| false);
    assert!(rows.batches().count() > 1);
    let in_order: Vec<Entry> = rows.batches().flatten().map(|row| row.entry).collect();
    let place = |entry: &Entry| (entry.time(), entry.line());
    assert!(in_order.iter().map(place).eq(written.iter().map(|entry| (entry.time, entry.line))));
    check_paging(&rows, &in_order);
}

#[test]
fn a_long_list_of_events_is_read_whole_across_its_windows() {
    const EVENTS: usize = 1200;
    const LINES_EACH: usize = 8;
    let (mut world, worker) = working(Provider::Aws);
    let file = "namespaces/shop/core/events.yaml";
    world.append(file, "apiVersion: v1\nitems:");
    for number in 0..EVENTS {
        let (kind, name) = if number % 100 == 99 { ("Node", &*worker.node) } else { ("Pod", "web") };
        let (time, bulk) = (world.stamp(number as f64), "z".repeat(4000));
        world.append(
            file,
            &format!(
                "- firstTimestamp: \"{time}\"\n  involvedObject:\n    kind: {kind}\n    name: {name}\n  kind: Event\n  \
                 message: number {number}\n  reason: Shopped\n  zBulk: {bulk}"
            ),
        );
    }
    world.append(file, "kind: EventList");
    let cluster = open(world.into_files());
    let lines = |scope| -> Vec<usize> {
        let entries = cluster.timeline(&crate::Query::default().scope(scope)).unwrap();
        entries.filter(|entry| entry.message.starts_with("Shopped")).map(|entry| entry.line as usize).collect()
    };
    let all: Vec<usize> = (0..EVENTS).map(|number| 3 + number * LINES_EACH).collect();
    assert_eq!(lines(Scope::Lifecycle), all.iter().copied().skip(99).step_by(100).collect::<Vec<_>>());
    assert_eq!(lines(Scope::All), all);
    assert_eq!(cluster.problems(), []);
}
