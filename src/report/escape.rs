//! Keeping bundle text inert in each format. Control characters are gone before it gets here.

use crate::text::one_line;

/// Characters that can start markup, a link or a mention in some dialect of Markdown.
const MARKDOWN_SIGNS: &str = "\\`*_{}[]<>#|~@&!$^";

/// A Markdown code span, in which nothing is markup, a link or a mention.
pub(super) fn code(text: &str) -> String {
    let text = one_line(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Markdown prose. A word that could come alive becomes a code span, since no escape stops a mention.
pub(super) fn prose(text: &str) -> String {
    let mut words = Vec::new();
    for word in one_line(text).split(' ') {
        words.push(if could_come_alive(word) { code(word) } else { word.to_owned() });
    }
    words.join(" ")
}

fn could_come_alive(word: &str) -> bool {
    let is_link = word.contains("://") || word.contains("www.");
    let is_emoji = word.starts_with(':') && word.matches(':').count() > 1;
    is_link || is_emoji || word.contains(|c| MARKDOWN_SIGNS.contains(c))
}

/// `prose` for a table cell, where even a code span cannot hold a bare pipe.
pub(super) fn cell(text: &str) -> String {
    prose(&text.replace('\\', "/")).replace('|', "\\|")
}

pub(super) fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_mentions_are_inert() {
        assert_eq!(code("a `b` c\nd"), "`` a `b` c d ``");
        assert_eq!(
            prose("ask @team about <b>this</b> at https://x.example now"),
            "ask `@team` about `<b>this</b>` at `https://x.example` now"
        );
        assert_eq!(cell("a|b"), "`a\\|b`");
    }
}
