//! Counts, lists and shell words for messages.

use std::borrow::Cow;

/// `1 machine`, `2 machines`.
pub(crate) fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{n} {stem}ries"),
        _ => format!("{n} {noun}s"),
    }
}

/// `350 kB`, `12.5 MB` or `1.2 GB`.
pub(crate) fn byte_size(bytes: u64) -> String {
    match bytes as f64 {
        bytes @ 1e9.. => format!("{:.1} GB", bytes / 1e9),
        bytes @ 1e6.. => format!("{:.1} MB", bytes / 1e6),
        bytes => format!("{:.0} kB", (bytes / 1e3).ceil()),
    }
}

/// The words that agree with a subject of `n` things.
pub(crate) fn for_count<T>(n: usize, one: T, many: T) -> T {
    if n == 1 { one } else { many }
}

/// `a, b and c`.
pub(crate) fn list_all(items: &[String]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// `a, b, c and 4 more`.
pub(crate) fn list_some<S: AsRef<str>>(items: &[S], most: usize) -> String {
    list_some_of(items, most, items.len())
}

/// `list_some`, where `items` are only the first of `total`.
pub(crate) fn list_some_of<S: AsRef<str>>(items: &[S], most: usize, total: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match total - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// With its full stop. One inside quotes does not end it.
pub(crate) fn first_sentence(text: &str) -> &str {
    let mut ends = text.match_indices(". ").map(|(at, _)| &text[..=at]);
    ends.find(|sentence| sentence.ends_with("\".") || sentence.matches('"').count() % 2 == 0).unwrap_or(text)
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Quotes `word` for a POSIX shell, where it needs it.
pub(crate) fn shell_quote(word: &str) -> Cow<'_, str> {
    // No shell can take a NUL.
    shlex::try_quote(word).unwrap_or(Cow::Borrowed("''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shell_words_survive_quoting() {
        assert_eq!(shell_quote("a/b.log"), "a/b.log");
        assert_eq!(shlex::split(&shell_quote("it's $x")).unwrap(), ["it's $x"]);
    }
}
