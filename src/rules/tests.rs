use super::*;

fn source_of(writer: Writer) -> Source {
    Source::from_word(writer.as_str()).unwrap()
}

fn with_file(text: &str) -> Result<Rules, String> {
    Rules::load(&[("own.toml".to_owned(), text.to_owned())]).map_err(|error| error.to_string())
}

#[test]
fn every_example_is_read_by_its_own_rule() {
    let rules = Rules::load(&[]).unwrap();
    let mut wrong = Vec::new();
    for (index, rule) in rules.rules.iter().enumerate() {
        assert!(!rule.examples.is_empty(), "{:?} has no example", rule.patterns);
        for (example, &writer) in
            rule.examples.iter().flat_map(|example| rule.writers.iter().map(move |w| (example, w)))
        {
            let hit = rules.first_match(source_of(writer), example).map(|(hit, _)| hit);
            if hit != Some(index) {
                wrong.push(format!("{example} -> {:?}", hit.map(|hit| rules.rules[hit].fact)));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn every_wording_has_an_example() {
    let rules = Rules::load(&[]).unwrap();
    let untried = rules.rules.iter().flat_map(|rule| {
        let is_tried =
            |pattern: &&Pattern| rule.examples.iter().any(|example| rule.read_with(pattern, example).is_some());
        rule.patterns.iter().filter(move |pattern| !is_tried(pattern)).map(|pattern| &*pattern.needle)
    });
    assert_eq!(untried.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_wording_of_an_ignition_request_gives_its_address() {
    let rules = Rules::load(&[]).unwrap();
    for (message, address) in [
        ("Pool worker requested by 192.0.2.4:51000", "192.0.2.4"),
        ("Pool worker requested by address:\"192.0.2.4:51000\" User-Agent:\"Ignition/2.9.0\"", "192.0.2.4"),
        ("Pool \"worker\" requested by address:\"[2001:db8::4]:51000\" User-Agent:\"Ignition/2.9.0\"", "2001:db8::4"),
    ] {
        let says = rules.read(Source::Mcs, message).unwrap().statement.unwrap();
        assert_eq!((says.kind, says.address.as_deref()), (FactKind::IgnitionRequest, Some(address)));
        assert_eq!(says.detail.as_deref(), Some("worker"));
    }
}

#[test]
fn a_users_rule_wins_and_errors_get_causes() {
    let rules = with_file(include_str!("../../tests/stored/rules-v1.toml")).unwrap();
    let says = rules.read(Source::Controller, "demo-1: the rack said no: out of shelves").unwrap().statement.unwrap();
    assert_eq!((says.kind, says.cause), (FactKind::CreateError, Some(Cause::Capacity)));
    assert!(rules.read(Source::Node, "fan 3 is noisy").unwrap().harmless);
    let says = rules.read(Source::Controller, "demo-1: reconciling Machine").unwrap().statement.unwrap();
    assert_eq!(says.kind, FactKind::Identity);
}

#[test]
fn a_wrong_rule_file_names_its_line() {
    for (text, expected) in [
        ("[[rule]]\npattern = 'abcd'", "own.toml:1: a rule file must start with `version = 1`"),
        ("\nversion = 2", "own.toml:2: this machline reads rule files of version 1, not 2"),
        ("version = 1\n[[rule]]\npattern = 'abcd {oops}'", "own.toml:3: unknown hole {oops}"),
        ("version = 1\n[[rule]]\npattern = '{machine}'", "own.toml:3: a pattern needs a run"),
        ("version = 1\n[[rule]]\npattern = 'abcd'\nfact = 'nope'", "own.toml:4: unknown variant `nope`"),
        ("version = 1\n[[rule]]\npattern = 'abcd'\nexamples = [\n'xyz']", "own.toml:5: this example does not match"),
    ] {
        let error = with_file(text).err().unwrap();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn the_manual_explains_every_fact_that_a_rule_can_state() {
    let manual = include_str!("../../docs/rules.md");
    let stated = FactKind::ALL.iter().filter(|&&kind| kind < FactKind::MachineCreated);
    assert_eq!(
        stated.filter(|kind| !manual.contains(&format!("`{kind}`"))).collect::<Vec<_>>(),
        [&FactKind::Identity; 0]
    );
}
