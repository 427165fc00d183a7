//! The shape of the source: layers use only lower layers.

use std::collections::{BTreeMap, BTreeSet};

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
    "diff",
    "cluster",
    "follow",
    "live",
    "report",
    "demo",
    "tui",
    "cli",
    "internals",
];

/// These see the layers between `model` and `cluster` only through the latter.
const FRONT_ENDS: &[&str] = &["report", "tui"];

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
        if FRONT_ENDS.contains(&own)
            && let [root, used, ..] = import.written
            && root == "crate"
            && (height("model")..height("cluster")).contains(&height(used))
            && used != "model"
        {
            faults.insert(format!("{} reaches past the snapshot, to {used}", import.file));
        }
        let is_async = import.written.first().is_some_and(|name| ["kube", "rmcp", "tokio"].contains(&name.as_str()));
        if is_async && own != "live" && import.file != "cli/mcp/server.rs" {
            faults.insert(format!("{} uses the async runtime", import.file));
        }
        // chrono is deprecated upstream, so replacing it must touch only one layer.
        if import.written.first().is_some_and(|name| name == "chrono") && own != "time" {
            faults.insert(format!("{} uses chrono", import.file));
        }
    }
    faults
}

#[test]
fn each_layer_uses_only_lower_layers() {
    let faults = Vec::from_iter(layer_faults(&own_source()));
    assert!(faults.is_empty(), "the order of the layers is broken:\n{}", faults.join("\n"));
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
    let reaching = made_up(&[("lib.rs", "mod tui; mod load;"), ("tui.rs", "use crate::load::Files;"), ("load.rs", "")]);
    assert_eq!(Vec::from_iter(layer_faults(&reaching)), ["tui.rs reaches past the snapshot, to load"]);
    let unlisted = made_up(&[("lib.rs", "mod new;"), ("new.rs", "")]);
    assert_eq!(Vec::from_iter(layer_faults(&unlisted)), ["new is not in LAYERS"]);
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
        "cluster/objects.rs",
        "load/installer/lines.rs",
        "tui/pages/details.rs",
        "tui/panes/timeline/row.rs",
        "tui/panes/timeline/spacing.rs",
    ];
    assert_eq!(exposing, may);
}
