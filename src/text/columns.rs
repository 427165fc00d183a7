//! Fitting text into terminal columns.

use std::borrow::Cow;

use textwrap::WordSeparator;
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Cuts `text` to `width` terminal columns, ending in an ellipsis if anything was cut.
pub(crate) fn clip(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width || text.width() <= width {
        return Cow::Borrowed(text);
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    let mut out: String = text.chars().take_while(fits).collect();
    if width > 0 {
        out.push('…');
    }
    Cow::Owned(out)
}

/// What is left of `text` after its first `columns` terminal columns.
pub(crate) fn skip_columns(text: &str, columns: usize) -> &str {
    let mut passed = 0;
    text.trim_start_matches(|c: char| {
        passed += c.width().unwrap_or(0);
        passed <= columns && columns > 0
    })
}

/// `clip` for a name, whose end is what tells it from its siblings.
pub(crate) fn clip_start(name: &str, width: usize) -> String {
    match name.width().saturating_sub(width) {
        0 => name.to_owned(),
        excess => format!("…{}", skip_columns(name, excess + 1)),
    }
}

/// `clip`, then spaces up to exactly `width` columns.
pub(crate) fn fit(text: &str, width: usize) -> String {
    let text = clip(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks `text` into lines of at most `width` columns, at spaces where it can.
pub(crate) fn wrap(text: &str, width: usize) -> Vec<String> {
    let width = width.max(2);
    let mut lines = Vec::new();
    for paragraph in text.replace('\t', "    ").split('\n') {
        let mut words = Vec::new();
        for word in WordSeparator::AsciiSpace.find_words(paragraph) {
            if word.width > width {
                // It must be broken anyway, so it starts on this line. `textwrap::wrap` would leave a gap.
                words.extend(word.break_apart(1));
            } else {
                words.push(word);
            }
        }
        for fitted in wrap_first_fit(&words, &[width as f64]) {
            let line: String = fitted.iter().flat_map(|word| [word.word, word.whitespace]).collect();
            lines.push(line.trim_end().to_owned());
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!(fit("日本語の名前", 6), "日本… ");
        assert_eq!(wrap("日本語 ab cd", 5), ["日本", "語 ab", "cd"]);
    }

    #[test]
    fn only_a_word_longer_than_a_line_is_broken() {
        assert_eq!(wrap("on demo-1\n\nat https://a.example", 8), ["on", "demo-1", "", "at https", "://a.exa", "mple"]);
    }
}
