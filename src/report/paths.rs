//! File names for places with little room.

use std::borrow::Cow;

/// The part of a path that tells files apart at a glance.
pub(crate) fn short_path(path: &str) -> Cow<'_, str> {
    let parts: Vec<&str> = path.rsplit('/').take(3).collect();
    match parts[..] {
        // Every container's log has the same name.
        [file, "logs", container] => Cow::Owned(format!("{container}/{file}")),
        [file, ..] => Cow::Borrowed(file),
        [] => Cow::Borrowed(path),
    }
}

/// Short enough to read in a sentence, and long enough to find the file by.
pub(crate) fn cited_path(path: &str) -> String {
    let parts: Vec<&str> = path.split('/').collect();
    match parts[..] {
        [.., "pods", pod, container, _, "logs", file] => format!("{pod}/{container}/{file}"),
        [.., "namespaces", namespace, _, file] => format!("{namespace}/{file}"),
        [.., folder, file] => format!("{folder}/{file}"),
        _ => path.to_owned(),
    }
}
