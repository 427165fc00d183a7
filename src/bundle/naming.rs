//! Choosing each file's shown name, so that it is the same for a folder and its archive.

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Candidate;
use super::layout::Role;

/// Settles `top` for every file, and drops `timestamp` files other than the gather's own.
/// Returns whether a must-gather is among the files.
pub(super) fn settle(files: &mut Vec<Candidate>) -> bool {
    // An Insights archive has such folders too, with JSON in them.
    let archives: FxHashSet<&[String]> = files
        .iter()
        .filter(|file| matches!(file.role, Role::Insights(_)))
        .map(|file| &file.parts[..file.top])
        .collect();
    let is_of_insights = |file: &Candidate| {
        archives.contains(&file.parts[..file.top]) && file.parts.last().is_some_and(|name| name.ends_with(".json"))
    };
    let roots: FxHashSet<Vec<String>> = files
        .iter()
        .filter(|file| !is_of_insights(file))
        .filter(|file| matches!(file.parts[file.top].as_str(), "namespaces" | "cluster-scoped-resources"))
        .map(|file| file.parts[..file.top].to_vec())
        .collect();
    for file in files.iter_mut().filter(|file| file.role == Role::Unknown && !file.named) {
        file.top = (0..file.top + 1).rfind(|&i| roots.contains(&file.parts[..i])).unwrap_or(file.top);
    }
    // A snapshot's objects have the names of the gather's own, so the archive's name stays in front.
    for file in files.iter_mut().filter(|file| matches!(file.role, Role::Insights(_)) && !roots.is_empty()) {
        file.top = file.top.saturating_sub(1);
    }
    // The outer one is written by the client, whose clock is not the cluster's.
    let is_inner = |file: &Candidate| roots.contains(&file.parts[..file.top]);
    if files.iter().any(|file| file.role == Role::GatherTime && is_inner(file)) {
        files.retain(|file| file.role != Role::GatherTime || is_inner(file));
    }
    while widen_clashes(files) {}
    !roots.is_empty()
}

/// Puts one more folder in front of names that clash. Returns whether any changed.
fn widen_clashes(files: &mut [Candidate]) -> bool {
    let mut uses: FxHashMap<&[String], usize> = FxHashMap::default();
    for file in files.iter() {
        *uses.entry(&file.parts[file.top..]).or_default() += 1;
    }
    let clashes = |file: &Candidate| file.top > 0 && uses.get(&file.parts[file.top..]).is_some_and(|&n| n > 1);
    let clashing: Vec<usize> = (0..files.len()).filter(|&i| clashes(&files[i])).collect();
    for &i in &clashing {
        files[i].top -= 1;
    }
    !clashing.is_empty()
}
