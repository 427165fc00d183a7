//! The parsers and the explorer's frames, on made-up input.

use criterion::{Criterion, Throughput, criterion_main};
use machline::internals::{self, Explorer};

const MACHINES: u32 = 500;

fn parsers(criterion: &mut Criterion) {
    let files = internals::crowd(MACHINES);
    let text = |ending: &str| {
        let found = files.iter().find(|(path, _)| path.ends_with(ending));
        found.map(|(_, bytes)| String::from_utf8_lossy(bytes).into_owned()).unwrap_or_default()
    };
    let mut group = criterion.benchmark_group("parse");
    let mut measure = |name: &str, input: String, parse: fn(&str) -> usize| {
        assert!(parse(&input) > 0, "{name} found nothing");
        group.throughput(Throughput::Bytes(input.len() as u64));
        group.bench_function(name, |bencher| bencher.iter(|| parse(&input)));
    };
    measure("log", text("machine-controller/logs/current.log"), |log| internals::count_entries(log.as_bytes()));
    measure("events", text("events.yaml"), internals::count_items);
    measure("cloudtrail", text("cloudtrail.json"), internals::count_items);
}

fn frames(criterion: &mut Criterion) {
    for (width, height) in [(80, 24), (250, 70)] {
        let Some(cluster) = internals::open(internals::crowd(MACHINES)) else { return };
        let mut explorer = Explorer::new(cluster, width, height);
        let mut group = criterion.benchmark_group(format!("frame {width}x{height}"));
        for (name, before, keys) in [("next machine", "", "jk"), ("scroll", "czz<Tab>", "jk"), ("jump", "", "Gg")] {
            explorer.press(before);
            group.bench_function(name, |bencher| {
                bencher.iter(|| {
                    explorer.press(keys);
                    explorer.frame()
                })
            });
        }
    }
}

fn all() {
    let mut criterion = Criterion::default().configure_from_args();
    parsers(&mut criterion);
    frames(&mut criterion);
}

criterion_main!(all);
