//! Telling that a line complains, without knowing what of.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::phrases::Phrase;

static WORDS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).ascii_case_insensitive(true);
    builder.build(Phrase::Complaint.words()).ok()
});

/// For lines that state no level, or that log an error as information.
pub(crate) fn is_complaint(text: &[u8]) -> bool {
    let Some(words) = &*WORDS else { return false };
    words.find_iter(text).any(|word| {
        let (before, after) = (&text[..word.start()], &text[word.end()..]);
        let says_no_error = || Phrase::NoError.words().any(|word| after.starts_with(word.as_bytes()));
        !before.last().is_some_and(|&byte| joins_words(byte) || byte == b'=') && !goes_on(after) && !says_no_error()
    })
}

/// As in a flag, a path or a field's name.
fn joins_words(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_/.".contains(&byte)
}

fn goes_on(after: &[u8]) -> bool {
    match after {
        [b'.', next, ..] => next.is_ascii_alphanumeric(),
        [b'.'] | [] => false,
        [next, ..] => joins_words(*next),
    }
}

#[cfg(test)]
mod tests {
    use super::is_complaint;

    #[test]
    fn only_whole_words_complain() {
        for text in ["modprobe: ERROR: no module", "the mount failed.", "Can't open it", r#""error"=null then failed"#]
        {
            assert!(is_complaint(text.as_bytes()), "{text}");
        }
        for text in
            ["--fail-on-error=true", "failureThreshold: 3", "errors=remount-ro", "at errors.go:12", r#""error"=null"#]
        {
            assert!(!is_complaint(text.as_bytes()), "{text}");
        }
    }
}
