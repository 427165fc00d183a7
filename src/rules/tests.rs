use super::file::{Example, FileTable};
use super::pattern::Hole;
use super::*;
use crate::model::Component;
use crate::vocab::{Cause, Source};

/// Each built-in rule's examples, in the order of the rules.
fn examples() -> Vec<Vec<Example>> {
    let tables = BUILT_IN.iter().flat_map(|(_, text)| toml::from_str::<FileTable>(text).unwrap().rule);
    tables.map(|table| table.examples.into_iter().map(toml::Spanned::into_inner).collect()).collect()
}

fn with_file(text: &str) -> Result<Rules, String> {
    Rules::load(&[("own.toml".to_owned(), text.to_owned())]).map_err(|error| error.to_string())
}

#[test]
fn every_example_is_read_by_its_own_rule() {
    let rules = Rules::load(&[]).unwrap();
    for (number, (rule, examples)) in rules.rules.iter().zip(examples()).enumerate() {
        for source in &rule.sources {
            let speaker = Speaker::any_of(Source::from_word(source.as_str()).unwrap());
            for example in &examples {
                let reader = rules
                    .first_match(&rules.candidates(speaker, example.text()), example.text())
                    .map(|(reader, _)| reader);
                assert_eq!(reader, Some(number), "{}", example.text());
            }
        }
    }
}

#[test]
fn every_wording_has_an_example_that_states_its_captures() {
    for (name, text) in BUILT_IN {
        assert_eq!(file::parse(name, text, Checks::All).err(), None);
    }
    let mut without_example = Vec::new();
    for (rule, examples) in Rules::load(&[]).unwrap().rules.iter().zip(examples()) {
        for pattern in &rule.patterns {
            let is_shown_by = |example: &Example| match (pattern.captures(example.text()), example) {
                (None, _) => false,
                (Some(_), Example::WithCaptures { .. }) => true,
                (Some(captures), Example::Bare(_)) => Hole::named().all(|hole| captures.get(hole).is_none()),
            };
            if !examples.iter().any(is_shown_by) {
                without_example.push(pattern.needle().to_owned());
            }
        }
    }
    assert!(without_example.is_empty(), "{without_example:#?}");
}

#[test]
fn a_rule_that_names_a_component_skips_the_others() {
    let rules = Rules::load(&[]).unwrap();
    let is_read = |component| {
        rules.read(Speaker { source: Source::Controller, component }, "Creating machine demo-master-3").is_some()
    };
    assert!(is_read(Component::named("machine-controller")) && is_read(None));
    assert!(!is_read(Component::named("control-plane-machine-set-operator")));
}

#[test]
fn each_wording_of_an_ignition_request_gives_its_address() {
    let rules = Rules::load(&[]).unwrap();
    for (message, address) in [
        ("Pool worker requested by 192.0.2.4:51000", "192.0.2.4"),
        ("Pool worker requested by address:\"192.0.2.4:51000\" User-Agent:\"Ignition/2.9.0\"", "192.0.2.4"),
        ("Pool \"worker\" requested by address:\"[2001:db8::4]:51000\" User-Agent:\"Ignition/2.9.0\"", "2001:db8::4"),
    ] {
        let says = rules.read(Speaker::any_of(Source::Mcs), message).unwrap().statement.unwrap();
        assert_eq!((says.kind, says.address.as_deref()), (FactKind::IgnitionRequest, Some(address)));
        assert_eq!(says.detail.as_deref(), Some("worker"));
    }
}

#[test]
fn a_users_rule_wins_and_errors_get_causes() {
    let rules = with_file(include_str!("../../tests/stored/rules-v1.toml")).unwrap();
    let says = rules
        .read(Speaker::any_of(Source::Controller), "demo-1: the rack said no: out of shelves")
        .unwrap()
        .statement
        .unwrap();
    assert_eq!((says.kind, says.cause), (FactKind::CreateError, Some(Cause::Capacity)));
    assert!(rules.read(Speaker::any_of(Source::Node), "fan 3 is noisy").unwrap().harmless);
    let says =
        rules.read(Speaker::any_of(Source::Controller), "demo-1: reconciling Machine").unwrap().statement.unwrap();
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
        (
            "version = 1\n[[rule]]\npattern = 'abcd {node}'\nexamples = [{ text = 'abcd n-1', node = 'n' }]",
            "own.toml:4: in this example {node} captures 'n-1', not 'n'",
        ),
        ("version = 1\ncomponents = ['nope']", "own.toml:2: unknown component `nope`"),
    ] {
        let error = with_file(text).err().unwrap();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn the_manual_explains_every_fact_that_a_rule_can_state() {
    let manual = include_str!("../../docs/rules.md");
    let stated = FactKind::ALL.iter().filter(|kind| kind.is_for_rules());
    assert_eq!(
        stated.filter(|kind| !manual.contains(&format!("`{kind}`"))).collect::<Vec<_>>(),
        [&FactKind::Identity; 0]
    );
}
