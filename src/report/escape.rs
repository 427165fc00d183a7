//! Keeping bundle text inert in each format. Control characters are gone before it gets here.

use std::borrow::Cow;

use crate::text::one_line;

/// A spreadsheet runs a cell that starts like a formula.
pub(super) fn csv_cell(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\n']);
    if is_formula { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) }
}

pub(super) fn csv_row<S: AsRef<str>>(out: &mut Vec<u8>, cells: impl IntoIterator<Item = S>) {
    for (column, cell) in cells.into_iter().enumerate() {
        out.extend((column > 0).then_some(b','));
        let cell = csv_cell(cell.as_ref());
        // Semicolons and tabs too: some locales split on them.
        if cell.contains([',', '"', '\n', ';', '\t']) {
            out.extend([b"\"", cell.replace('"', "\"\"").as_bytes(), b"\""].concat());
        } else {
            out.extend(cell.as_bytes());
        }
    }
    out.push(b'\n');
}

/// A Markdown code span, in which nothing is markup, a link or a mention.
pub(super) fn code(text: &str) -> String {
    let text = one_line(text);
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Markdown prose. A word that could come alive becomes a code span, since no escape stops a mention.
pub(super) fn prose(text: &str) -> String {
    let is_live = |word: &str| {
        word.contains(|c| "\\`*_{}[]<>#|~@&!$^".contains(c))
            || word.contains("://")
            || word.contains("www.")
            || word.matches(':').count() > 1 && word.starts_with(':')
    };
    let text = one_line(text);
    let words: Vec<String> =
        text.split(' ').map(|word| if is_live(word) { code(word) } else { word.to_owned() }).collect();
    words.join(" ")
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
    fn formulas_and_separators_stay_in_their_cell() {
        let mut out = Vec::new();
        csv_row(&mut out, ["=1+1", " @x", "a;=b", "say \"hi\"\nok"]);
        assert_eq!(String::from_utf8(out).unwrap(), "'=1+1,' @x,\"a;=b\",\"say \"\"hi\"\"\nok\"\n");
    }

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
