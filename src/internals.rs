//! Entry points for the benchmarks and fuzzers. Not part of the library's interface.

use std::io;
use std::sync::{Arc, LazyLock};

use ratatui::layout::Size;

use crate::bundle::{Bundle, Input, Limit, ReadOptions};
use crate::cluster::{Cluster, Settings};
use crate::demo::crowds;
use crate::fetch::Address;
use crate::parse::document::{self, Syntax};
use crate::parse::lines::{self, Dialect, LogFormat, Scan};
use crate::parse::sniff::sniff;
use crate::parse::{cloud, mixture, objects};
use crate::report::{self, Report, Style, diagnosis};
use crate::rules::{Rules, Speaker};
use crate::text::{Secrets, lossy, may_be_of_a_dump};
use crate::time::Timestamp;
use crate::timeline::Filter;
use crate::tui::driver::Driver;
use crate::vocab::{Scope, Source};

/// Relative paths with their content.
pub type Files = Vec<(String, Vec<u8>)>;

static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| Rules::load(&[]).ok().map(Settings::new));

/// What goes on in a made-up cluster.
#[derive(Clone, Copy)]
pub enum ClusterShape {
    /// One machine in fifty never joins.
    MostlyHealthy,
    /// All wait behind a load balancer.
    Stuck,
    /// All ask for their config for an hour, in vain.
    Retrying,
    /// Each fails for a reason of its own.
    AllDifferent,
    /// They come and go, and reuse a few addresses.
    ShortLived,
}

/// A made-up must-gather with about this many machines.
pub fn crowd(machines: u32) -> Files {
    shaped(ClusterShape::MostlyHealthy, machines)
}

/// The same in any shape.
pub fn shaped(shape: ClusterShape, machines: u32) -> Files {
    let world = match shape {
        ClusterShape::MostlyHealthy => crowds::mostly_healthy(machines),
        ClusterShape::Stuck => crowds::stuck(machines),
        ClusterShape::Retrying => crowds::retrying(machines),
        ClusterShape::AllDifferent => crowds::all_different(machines),
        ClusterShape::ShortLived => crowds::short_lived(machines),
    };
    world.into_files()
}

/// How many parts a paste is split into. It goes no further, so a fuzzer tries far more inputs than through `open`.
pub fn split_paste(bytes: &[u8]) -> Option<usize> {
    let context = mixture::FileContext { name: "paste.txt", host: None, was_collected: false };
    Some(mixture::split(bytes, context, &SETTINGS.as_ref()?.rules)?.parts.len())
}

/// Opens `files` as one cluster.
pub fn open(files: Files) -> Option<Cluster> {
    Cluster::load(&Input::Memory(files), SETTINGS.as_ref()?).ok()
}

/// How many bytes of text come out of a file, which may be an archive.
pub fn unpack(bytes: &[u8]) -> u64 {
    let mut options = ReadOptions::default();
    options.limits.set(Limit::Unpacked, 1 << 20);
    let Ok(bundle) = Bundle::open(&Input::Memory(vec![("loose".to_owned(), bytes.to_vec())]), options) else {
        return 0;
    };
    bundle.ids().filter_map(|file| Some(bundle.content(file).ok()?.len())).sum()
}

/// Reads `bytes` as every kind of log.
pub fn read_lines(bytes: &[u8]) {
    sniff("loose", bytes);
    lines::console_times(bytes, Timestamp::EPOCH, crate::time::Years::recent());
    lines::test_start_times(bytes);
    for dialect in
        [Dialect::Container, Dialect::Pasted, Dialect::Journal, Dialect::Console, Dialect::BuildLog, Dialect::Audit]
    {
        let format = LogFormat::plain(dialect, true, Timestamp::wall_clock());
        Scan::new(&format, bytes, 0).all(|found| drop(lines::decode(found.raw, dialect)));
    }
}

/// Reads `bytes` as objects, Events and cloud records of every kind.
pub fn read_records(bytes: &[u8]) {
    cloud::read_trail_csv(bytes);
    let syntax = Syntax::of(bytes);
    for item in document::split(bytes, syntax).0 {
        let text = lossy(&bytes[item.range]);
        if let Ok(value) = document::parse(&text, syntax) {
            drop((objects::parse(&value, &text), objects::event::parse(&value), cloud::parse(&value)));
        }
    }
}

/// Takes `files` through every layer, down to the reports and the explorer's first frame.
pub fn exercise(files: Files) -> io::Result<()> {
    let Some(cluster) = open(files) else { return Ok(()) };
    let report = Report::new(&cluster, None, Style::default());
    let [lifecycle, all] = [Scope::Lifecycle, Scope::All].map(|scope| cluster.counted_rows(scope, &Filter::default()));
    report::html::page(report, &Filter::default(), &all.0)?;
    diagnosis::write(&mut io::sink(), report, diagnosis::Format::Markdown)?;
    let diff = &cluster.diff_from(&cluster, &lifecycle, &all);
    let comparison = report::diff::Comparison { before: report, after: report, diff, scope: Scope::All };
    report::diff::write(&mut io::sink(), comparison, report::diff::Format::Markdown)?;
    Explorer::new(cluster, 100, 36).frame();
    Ok(())
}

/// Prints the objects in `bytes`, and reads its lines as an assistant would.
pub fn show_objects(bytes: &[u8]) -> Option<()> {
    let input = Input::Memory(vec![("objects.yaml".to_owned(), bytes.to_vec())]);
    let cluster = Cluster::load_for_objects(&input, SETTINGS.as_ref()?).ok()?;
    let (list, _) = report::objects::list(&cluster, &cluster.find_objects(Default::default(), None).ok()?.objects);
    #[cfg(feature = "mcp")]
    let _ = cluster.masked_lines(crate::model::FileId(0), 2..50);
    report::objects::write_list(&mut io::sink(), &list, report::objects::Format::Yaml).ok()
}

/// Loads `text` as a rule file, and tries the rules on its own lines.
pub fn try_rules(text: &str) -> usize {
    let Ok(rules) = Rules::load(&[("rules.toml".to_owned(), text.to_owned())]) else { return 0 };
    text.lines().filter_map(|line| rules.read(Speaker::any_of(Source::Controller), line)).count()
}

/// `text` without its secrets.
pub fn mask(text: &str) -> String {
    may_be_of_a_dump(text);
    Secrets::Masked.mask(text).into_owned()
}

/// Whether `url` is the address of a CI run or an archive. Nothing is fetched.
pub fn is_address(url: &str) -> bool {
    Address::parse(url).is_ok()
}

/// How many marks a marks file holds.
pub fn count_marks(bytes: &[u8]) -> usize {
    crate::tui::parse_marks(bytes).map_or(0, |marks| marks.len())
}

/// How many entries a container's log holds.
pub fn count_entries(log: &[u8]) -> usize {
    let (format, mut count) = (LogFormat::plain(Dialect::Container, true, Timestamp::EPOCH), 0);
    Scan::new(&format, log, 0).all(|_| count += 1);
    count
}

/// How many of a list's items parse.
pub fn count_items(list: &str) -> usize {
    let syntax = Syntax::of(list.as_bytes());
    let items = document::split(list.as_bytes(), syntax).0;
    items.into_iter().filter_map(|item| document::parse(list.get(item.range)?, syntax).ok()).count()
}

/// The explorer without a terminal.
pub struct Explorer(Driver);

impl Explorer {
    /// With everything loaded.
    pub fn new(cluster: Cluster, width: u16, height: u16) -> Self {
        cluster.read_all();
        Self(Driver::new(Arc::new(cluster), Size::new(width, height), None))
    }

    /// Types `keys`, where `<Enter>` is one key.
    pub fn press(&mut self, keys: &str) {
        self.0.press(keys);
    }

    /// Draws the screen, and says how many cells it has.
    pub fn frame(&self) -> usize {
        self.0.frame().content.len()
    }
}
