use proptest::prelude::*;

use super::*;
use crate::seeded;

/// The `n` of each item that parses, and the lines of the damage.
fn read(text: &str, syntax: Syntax) -> (Vec<String>, Vec<u32>) {
    let (items, damage) = split(text.as_bytes(), syntax);
    let (mut names, mut lines) = (Vec::new(), damage.iter().map(|damage| damage.line).collect::<Vec<_>>());
    for item in items {
        match parse(&text[item.range], syntax) {
            Ok(value) => names.push(value.get("n").str().to_owned()),
            Err(_) => lines.push(item.line),
        }
    }
    (names, lines)
}

#[test]
fn every_kind_of_list_gives_its_items() {
    for (text, syntax) in [
        (r#"{"Records":[{"n":1},{"n":2}]}"#, Syntax::Json),
        ("{\"n\":1}\r\n\r\n{\"n\":2}\r\n", Syntax::Json),
        (r#"[{"n":1},{"n":2}]"#, Syntax::Json),
        (r#"{"kind":"List","items":[{"n":1}],"metadata":{}}{"items":[{"n":2}]}"#, Syntax::Json),
        ("apiVersion: v1\nitems:\n- n: 1\n  list:\n  - a\n- n: 2\nkind: List\nmetadata:\n  a: b\n", Syntax::Yaml),
        ("items:\r\n  - n: 1\r\n  - n: 2\r\n", Syntax::Yaml),
        ("---\nn: 1\n---\n# two\nn: 2\n", Syntax::Yaml),
    ] {
        assert_eq!(read(text, syntax), (vec!["1".to_owned(), "2".to_owned()], vec![]), "{text}");
    }
}

#[test]
fn damage_costs_only_its_item() {
    for (text, syntax, line) in [
        ("{\"n\":1}\n{\"n\":\n{\"n\":2}\n", Syntax::Json, 1),
        ("{\"Records\":[\n {\"n\":1},\n {\"n\" oops},\n {\"n\":2}\n]}", Syntax::Json, 2),
        ("items:\n- n: 1\n- n: \"open\n- n: 2\n", Syntax::Yaml, 2),
    ] {
        assert_eq!(read(text, syntax), (vec!["1".to_owned(), "2".to_owned()], vec![line]), "{text}");
    }
}

#[test]
fn the_scanner_reads_what_oc_writes_as_the_yaml_crate_does() {
    let text = "a: plain words\n  folded on\nb: 'it''s\n\n  long'\nc: \"tab\\t\\\n  \\ joined\"\nd: |-\n  one\n    two\n\
                e:\n- f: {}\n  g: []\n- - h\nmanagedFields:\n- x: y\ni: null\nj: https://x.example/#a\n";
    assert_eq!(oc_yaml::parse(text).unwrap(), yaml::parse_any(text).unwrap());
}

fn any_yaml() -> impl Strategy<Value = String> {
    let value = "(|[a-d]{1,3}( [a-d:#]{1,2}x)?|'[a-d ']{0,4}'|\"[a-d \\\\]{0,4}\"|\\|-?|\\{\\}|\\[\\]|null)";
    let line = (0..3usize, "(- )?", any::<bool>(), value);
    prop::collection::vec(line, 1..7).prop_map(|lines| {
        let line = |(number, (indent, dash, keyed, value)): (usize, (usize, String, bool, String))| {
            format!(
                "{}{dash}{}{value}\n",
                "  ".repeat(indent),
                if keyed { format!("k{number}: ") } else { String::new() }
            )
        };
        lines.into_iter().enumerate().map(line).collect()
    })
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn the_scanner_agrees_with_the_yaml_crate_or_gives_up(text in any_yaml()) {
        if let (Some(fast), Ok(slow)) = (oc_yaml::parse(&text), yaml::parse_any(&text)) {
            prop_assert_eq!(fast, slow);
        }
    }
}
