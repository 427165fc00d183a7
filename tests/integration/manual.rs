//! The manual's commands run, print what it shows, and its links lead somewhere.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{BINARY, Scratch};

const ELISION: &str = "...";

fn pages() -> Vec<(PathBuf, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut paths = Vec::from_iter(top.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths.extend(["README.md", "CHANGELOG.md"].map(|name| top.join(name)));
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn shell(scratch: &Scratch, line: &str) -> crate::support::Run {
    let folders = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
    let path = std::env::join_paths([Path::new(BINARY).parent().unwrap().to_owned()].into_iter().chain(folders));
    scratch.finish(scratch.command("sh").args(["-c", line]).env("PATH", path.unwrap()), b"")
}

#[test]
fn each_command_prints_what_the_manual_shows() {
    let mut commands = 0;
    for (path, page) in pages() {
        let scratch = Scratch::new();
        for step in blocks(&page, "console").iter().flat_map(|block| block[2..].split("\n$ ")) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let run = shell(&scratch, command);
            assert!(matches!(run.code, Some(0 | 1)), "{}: {command}: {}", path.display(), run.err);
            let line = |line| if line == ELISION { "(?s:.*)".to_owned() } else { regex::escape(line) + "\n" };
            let expected = Regex::new(&format!("^{}$", String::from_iter(shown.lines().map(line)))).unwrap();
            assert!(shown.is_empty() || expected.is_match(&run.out), "{}: {command}\n{}", path.display(), run.out);
            commands += 1;
        }
    }
    assert!(commands > 25);
}

/// They need a cluster, a network or a terminal, so only their flags are tried.
#[test]
fn the_other_commands_are_well_formed() {
    let scratch = Scratch::new();
    for (_, page) in pages() {
        for line in blocks(&page, "sh").iter().flat_map(|block| block.lines()) {
            let command = line.split(" #").next().unwrap().rsplit("| ").next().unwrap();
            if command.starts_with("machline ") {
                shell(&scratch, &format!("{command} --help")).exits(0);
            }
        }
    }
}

#[test]
fn the_example_of_a_rule_file_does_what_is_said() {
    let scratch = Scratch::new();
    scratch.write("rack.toml", blocks(include_str!("../../docs/rules.md"), "toml")[0]);
    scratch.write("a.log", crate::support::log_line(1, "demo-worker-1: the rack said no: out of shelves"));
    scratch.run("diagnose a.log --rules rack.toml").prints("create-failed (capacity)");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let target = if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            // The package leaves the lab out.
            assert!(target.exists() || found[1].contains("lab/"), "{}: {}", path.display(), &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let is_it =
                |line: &str| line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-") == anchor.as_str();
            assert!(std::fs::read_to_string(target).unwrap().lines().any(is_it), "{}: {}", path.display(), &found[0]);
        }
    }
}
