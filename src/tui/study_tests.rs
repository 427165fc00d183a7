//! Patterns, components, pods, the time window and the bug comment, by their keys.

use super::app::TerminalTask;
use super::driver::Driver;
use super::tests::explorer;

#[test]
fn a_pattern_opens_on_as_many_rows_as_it_counts_and_can_be_hidden() {
    let mut driver = explorer("aws");
    driver.shows("gzp", "by count");
    let screen = driver.screen();
    let count: usize = screen
        .lines()
        .find_map(|line| line.split_whitespace().nth(1)?.parse().ok().filter(|_| line.contains("<*>")))
        .unwrap();
    let all = driver.app.context().listing.entries;
    driver.shows("<Enter>", "like \"");
    assert_eq!(driver.app.context().listing.len(), count);
    driver.shows("<Esc>!<Esc>", "1 pattern hidden");
    assert_eq!(driver.app.context().listing.entries, all - count);
    driver.shows("ps", "by rarity");
}

#[test]
fn components_are_chosen_by_typing_from_a_list_and_by_one_key() {
    let components = |keys: &str| {
        let mut driver = explorer("aws");
        driver.press(keys);
        let context = driver.app.context();
        let mut names: Vec<_> = context
            .listing
            .rows
            .iter()
            .map(|entry| context.cluster.texts().reader().get(&entry).component.into_owned())
            .collect();
        names.sort();
        names.dedup();
        names
    };
    assert_eq!(components("g@nodelink<Enter>"), ["nodelink-controller"]);
    assert_eq!(components("gzC<Enter>").len(), 1);
    let (all, only, hidden) = (components("gz<Enter>"), components("gz<Enter>*"), components("gz<Enter>!"));
    assert!(only.len() == 1 && !hidden.contains(&only[0]) && hidden.len() + 1 == all.len(), "{only:?} {hidden:?}");
}

#[test]
fn a_moment_opens_grouped_and_widens_narrows_and_shows_every_row() {
    let mut driver = explorer("aws");
    driver.shows("g:10:04:41<Enter>.", "leader election lost");
    driver.shows("-", "10:00:41..10:05:4");
    driver.shows("++", "10:03:41..10:04:5");
    driver.shows(".", "all machines · all");
    driver.shows("Y", "--since 2025-03-04T10:03:41Z");
}

#[test]
fn the_window_follows_a_finding_and_zooms_and_pans() {
    let mut driver = explorer("aws");
    let length = |driver: &Driver| driver.app.context().window().unwrap().length().as_secs_f64();
    driver.press("gf/controller-restarted<Enter><Enter>");
    let (window, whole) = (driver.app.context().window().unwrap(), length(&driver));
    assert!(window.contains(driver.app.context().current().unwrap().time()));
    driver.press("+");
    assert!((length(&driver) - whole / 2.0).abs() <= 2.0);
    let before = driver.app.context().window().unwrap();
    driver.press(">");
    assert!(driver.app.context().window().unwrap().from > before.from);
    driver.press("------");
    assert_eq!(driver.app.context().window(), None);
}

#[test]
fn an_action_is_found_by_its_name() {
    let mut driver = explorer("aws");
    driver.shows("<Enter>;full scr<Enter>", "Timeline");
    assert!(!driver.screen().contains("Machines by"));
    driver.shows("<Esc>", "Machines by");
}

#[test]
fn the_bug_comment_has_the_chain_and_then_the_marks() {
    let mut driver = explorer("aws");
    let Some(TerminalTask::Copy(comment)) = driver.press("m5dhx4<Enter><Enter>Ahere<Enter>j<Space>B") else { panic!() };
    let at = |words: &str| comment.find(words).unwrap_or_else(|| panic!("no '{words}' in {comment}"));
    assert!(at("1. **warning** `controller-restarted") < at("because of 1") && at("because of 1") < at("Note: here"));
    assert!(at("Note: here") < at(" (+") && !comment.contains("namespaces/"), "{comment}");
}

#[test]
fn one_key_opens_the_object_of_a_row() {
    let mut driver = explorer("aws");
    driver.shows("gz<Tab>/Node .* registered<Enter>K", "kind: Node");
    driver.shows("<Esc>g/machine/<Enter>K", "kind: Machine");
}
