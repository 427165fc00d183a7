//! What a message has in common with its repeats.

/// This much of a message tells it from others.
const LONGEST_TEMPLATE: usize = 160;

/// The first line, with a `#` for each word that has a digit: times, counts, addresses and ids.
pub(crate) fn template(message: &str) -> String {
    let mut out = String::new();
    let first_line = message.lines().next().unwrap_or_default();
    for piece in first_line.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        out.push_str(if word.bytes().any(|b| b.is_ascii_digit()) { "#" } else { word });
        out.push_str(&piece[word.len()..]);
        if out.len() >= LONGEST_TEMPLATE {
            break;
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::template;

    #[test]
    fn repeats_share_a_template() {
        assert_eq!(template("try 3: read udp [::1]:41200 ended\nmore"), "try #: read udp [::#]:# ended");
    }
}
