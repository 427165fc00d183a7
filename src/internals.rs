//! Entry points for the benchmarks and fuzzers. Not part of the library's interface.

use std::io;
use std::sync::{Arc, LazyLock};

use ratatui::layout::Size;

use crate::bundle::{Input, Limit};
use crate::cluster::{Cluster, Settings};
use crate::parse::document::{self, Syntax};
use crate::parse::lines::{Dialect, Scan, Shape};
use crate::report::{self, Report, Style, diagnosis};
use crate::rules::Rules;
use crate::time::Timestamp;
use crate::timeline::Filter;
use crate::tui::driver::Driver;
use crate::vocab::{Scope, Source};

/// Relative paths with their content.
pub type Files = Vec<(String, Vec<u8>)>;

/// A made-up must-gather with about this many machines.
pub fn crowd(machines: u32) -> Files {
    crate::demo::crowd(machines).into_files()
}

/// Opens `files` as one cluster, with a small allowance for unpacking.
pub fn open(files: Files) -> Option<Cluster> {
    static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| {
        let mut settings = Settings::new(Rules::load(&[]).ok()?);
        settings.read.limits.set(Limit::Unpacked, 8 << 20);
        Some(settings)
    });
    Cluster::load(&Input::Memory(files), SETTINGS.as_ref()?).ok()
}

/// Takes `files` through every layer, down to the reports and the explorer's first frame.
pub fn exercise(files: Files) -> io::Result<()> {
    let Some(cluster) = open(files) else { return Ok(()) };
    let report = Report { cluster: &cluster, machines: None, style: Style::default() };
    let rows = cluster.rows(cluster.whole(), Scope::All, &Filter::default(), &|| false);
    report::html::page(report, cluster.whole(), &rows);
    diagnosis::write(&mut io::sink(), report, diagnosis::Format::Markdown)?;
    Explorer::new(cluster, 100, 36).frame();
    Ok(())
}

/// Loads `text` as a rule file, and tries the rules on its own lines.
pub fn try_rules(text: &str) -> usize {
    let Ok(rules) = Rules::load(&[("rules.toml".to_owned(), text.to_owned())]) else { return 0 };
    text.lines().filter_map(|line| rules.read(Source::Controller, line)).count()
}

/// How many marks a marks file holds.
pub fn count_marks(bytes: &[u8]) -> usize {
    crate::tui::parse_marks(bytes).map_or(0, |marks| marks.len())
}

/// How many entries a container's log holds.
pub fn count_entries(log: &[u8]) -> usize {
    let (shape, mut count) = (Shape::plain(Dialect::Container, true, Timestamp::EPOCH), 0);
    Scan::new(&shape, log, 0).all(|_| count += 1);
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
        cluster.whole();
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
