//! The shape of the source: layers use only lower layers, and no files use each other in a circle.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::imports::Crate;
use crate::support::Scratch;

/// Lowest first. `internals` serves the benchmarks and fuzzers, so it may use anything.
const LAYERS: &[&str] = &[
    "error",
    "vocab",
    "time",
    "text",
    "model",
    "rules",
    "bundle",
    "fetch",
    "parse",
    "load",
    "identity",
    "timeline",
    "patterns",
    "lifecycle",
    "episodes",
    "diagnose",
    "cluster",
    "report",
    "demo",
    "tui",
    "cli",
    "internals",
];

/// For each file, the other files that define something it uses.
type Graph<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

fn own_source() -> Crate {
    let mut files = BTreeMap::new();
    for (path, bytes) in Scratch::new().files(concat!(env!("CARGO_MANIFEST_DIR"), "/src")) {
        files.insert(path, String::from_utf8_lossy(&bytes).into_owned());
    }
    Crate::parse(&files)
}

fn made_up(files: &[(&str, &str)]) -> Crate {
    Crate::parse(&files.iter().map(|&(path, code)| (path.to_owned(), code.to_owned())).collect())
}

/// `None` for `lib.rs`, which is in no layer.
fn layer_of(file: &str) -> Option<&str> {
    file.split(['/', '.']).next().filter(|name| *name != "lib")
}

fn layer_faults(source: &Crate) -> BTreeSet<String> {
    let height = |layer: &str| LAYERS.iter().position(|each| *each == layer);
    let mut faults = BTreeSet::new();
    for layer in source.files().filter_map(layer_of) {
        if height(layer).is_none() {
            faults.insert(format!("{layer} is not in LAYERS"));
        }
    }
    for import in source.imports() {
        let Some(own) = layer_of(import.file) else { continue };
        for used in import.through.into_iter().filter_map(layer_of) {
            if height(used) > height(own) {
                faults.insert(format!("{} uses {used}", import.file));
            }
        }
        // chrono is deprecated upstream, so replacing it must touch only one layer.
        if import.written.first().is_some_and(|name| name == "chrono") && own != "time" {
            faults.insert(format!("{} uses chrono", import.file));
        }
    }
    faults
}

/// The shortest circle through each file that is in one, as `a.rs -> b.rs -> a.rs`.
fn circles(source: &Crate) -> Vec<String> {
    let mut graph = Graph::new();
    for import in source.imports() {
        if let Some(definer) = import.defined_in
            && definer != import.file
            && !import.is_re_export
        {
            graph.entry(import.file).or_default().insert(definer);
        }
    }
    let mut circles = Vec::new();
    let mut reported = BTreeSet::new();
    for &file in graph.keys() {
        if !reported.contains(file)
            && let Some(circle) = shortest_circle(&graph, file)
        {
            circles.push(circle.join(" -> "));
            reported.extend(circle);
        }
    }
    circles
}

fn shortest_circle<'a>(graph: &Graph<'a>, start: &'a str) -> Option<Vec<&'a str>> {
    let mut seen = BTreeSet::new();
    let mut routes = VecDeque::from([vec![start]]);
    while let Some(route) = routes.pop_front() {
        for &next in graph.get(route.last()?).into_iter().flatten() {
            let longer = [&route[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

#[test]
fn each_layer_uses_only_lower_layers() {
    let faults = Vec::from_iter(layer_faults(&own_source()));
    assert!(faults.is_empty(), "the order of the layers is broken:\n{}", faults.join("\n"));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = circles(&own_source());
    assert!(circles.is_empty(), "these files import each other in a circle:\n{}", circles.join("\n"));
}

#[test]
fn the_layer_check_sees_every_form_of_import() {
    let faults_of = |code| {
        let lib = "mod text; mod time; mod cli; pub use cli::run;";
        let files = [("lib.rs", lib), ("text.rs", code), ("time.rs", ""), ("cli.rs", "pub fn run() {}")];
        Vec::from_iter(layer_faults(&made_up(&files)))
    };
    for code in [
        "use crate::cli::run;",
        "use crate::cli;",
        "use crate::cli::*;",
        "use crate::{time, cli::{self as other}};",
        "use super::cli::run as go;",
        "use crate::run;",
        "pub use crate::cli::run;",
        "fn f() { use crate::cli::run; }",
        "fn f() { crate::cli::run() }",
        "fn f(_: Vec<crate::cli::Args>) {}",
        r#"fn f() { println!("{:?}", [crate::cli::run()]) }"#,
        "macro_rules! m { () => { $crate::cli::run() } }",
        "mod inner { use super::super::cli::run; }",
        r#"#[cfg(any(test, feature = "internals"))] use crate::cli::run;"#,
    ] {
        assert_eq!(faults_of(code), ["text.rs uses cli"], "{code}");
    }
    for code in [
        "use crate::time::Span;",
        "/// See crate::cli::run.\npub(crate) fn f() { println!(\"crate::cli::run\") }",
        "#[cfg(test)] mod tests { use crate::cli::run; }",
        "impl A { #[cfg(all(test, unix))] fn f() { crate::cli::run() } }",
    ] {
        assert!(faults_of(code).is_empty(), "{code}");
    }
    assert_eq!(faults_of("use chrono::Utc;"), ["text.rs uses chrono"]);
    let unlisted = made_up(&[("lib.rs", "mod new;"), ("new.rs", "")]);
    assert_eq!(Vec::from_iter(layer_faults(&unlisted)), ["new is not in LAYERS"]);
}

#[test]
fn the_circle_check_follows_re_exports() {
    let circles_with = |in_mod: &str, in_c| {
        circles(&made_up(&[
            ("lib.rs", "mod x; pub use x::A;"),
            ("x/mod.rs", &format!("mod a; mod b; mod c; pub use a::A; pub use self::b::b; {in_mod}")),
            ("x/a.rs", "use super::b; pub struct A;"),
            ("x/b.rs", "use super::c; pub fn b() { c::run() }"),
            ("x/c.rs", in_c),
        ]))
    };
    assert_eq!(circles_with("", "use crate::A;"), ["x/a.rs -> x/b.rs -> x/c.rs -> x/a.rs"]);
    assert_eq!(circles_with("", "fn run() { super::b() }"), ["x/b.rs -> x/c.rs -> x/b.rs"]);
    assert!(circles_with("", "#[cfg(test)] mod tests { use crate::A; }").is_empty());

    // A `mod.rs` is in a circle once its own code uses what it re-exports.
    assert!(circles_with("struct Shared;", "use super::Shared;").is_empty());
    assert_eq!(
        circles_with("struct Shared(A);", "use super::Shared;"),
        ["x/a.rs -> x/b.rs -> x/c.rs -> x/mod.rs -> x/a.rs"]
    );
}

/// Whatever is not listed gets text only with its secrets masked.
#[test]
fn unmasked_text_goes_only_to_the_users_own_screen() {
    let mut exposing = Vec::new();
    for (path, bytes) in Scratch::new().files(concat!(env!("CARGO_MANIFEST_DIR"), "/src")) {
        let code = String::from_utf8_lossy(&bytes);
        if code.contains(".expose()") || code.contains("::expose") {
            exposing.push(path);
        }
    }
    exposing.sort();
    // The installer's lines are masked as soon as they are put together.
    let may = [
        "load/installer/lines.rs",
        "tui/pages/details.rs",
        "tui/pages/machine.rs",
        "tui/pages/settings.rs",
        "tui/panes/timeline/row.rs",
        "tui/panes/timeline/spacing.rs",
    ];
    assert_eq!(exposing, may);
}
