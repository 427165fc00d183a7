//! The explorer without a terminal: keys go in, and frames are drawn into a buffer.

use std::sync::Arc;

use crossterm::event::{Event, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use ratatui::layout::Size;

use super::app::TerminalTask;
use super::driver::{self, Driver};
use super::keymap;
use crate::bundle::Input;
use crate::cluster::{Cluster, Settings};
use crate::rules::Rules;
use crate::vocab::Source;

pub(super) fn open(files: Vec<(String, Vec<u8>)>) -> Arc<Cluster> {
    let cluster = Cluster::load(&Input::Memory(files), &Settings::new(Rules::load(&[]).unwrap())).unwrap();
    cluster.read_all();
    Arc::new(cluster)
}

pub(super) fn demo(name: &str) -> Arc<Cluster> {
    open(crate::demo::find(Some(name)).unwrap().files())
}

pub(super) fn explorer(name: &str) -> Driver {
    Driver::new(demo(name), Size::new(120, 30), None)
}

impl Driver {
    /// Presses `keys`, and checks that the screen then shows `words`.
    #[track_caller]
    pub(super) fn shows(&mut self, keys: &str, words: &str) {
        self.press(keys);
        let screen = self.screen();
        assert!(screen.contains(words), "no '{words}' after '{keys}' in\n{screen}");
    }
}

#[test]
fn each_view_at_two_sizes() {
    let cluster = demo("aws");
    for (view, keys) in [
        ("first", ""),
        ("lifecycle", "jjz<Enter>GE"),
        ("all-machines", "g<Enter>"),
        ("details", "<Enter>jj<Enter>"),
        ("raw", "<Enter>jr"),
        ("moment", "<Enter>G."),
        ("findings", "f"),
        ("stages", "jb"),
        ("compare", "jv"),
        ("machine", "jI"),
        ("sources", "P"),
        ("toggles", "S<Space>"),
        ("marks", "<Enter>Aseen first<Enter>j<Space>M"),
        ("export", "w"),
        ("help", "?"),
        ("patterns", "gp"),
        ("difference", "jd"),
        ("speakers", "gC"),
        ("actions", ";zoom"),
        ("zoomed", "j<Enter>]]++"),
        ("wrapped", "z<Enter>F\\"),
    ] {
        for size in [Size::new(80, 24), Size::new(200, 50)] {
            let mut driver = Driver::new(Arc::clone(&cluster), size, None);
            driver.press(keys);
            driver.app.notice = None;
            insta::assert_snapshot!(format!("{view}-{}", size.width), driver.screen());
        }
    }
}

#[test]
fn typing_any_identity_leaves_its_machine() {
    for identity in ["wfm", "192.0.2.17", "ip-192-0-2-17", "csr-jkf9m"] {
        explorer("aws").shows(&format!("m{identity}"), "Timeline · worker-a-wfmmr · key");
    }
    explorer("aws").shows("/wfnmr", "Nearest: worker-a-wfmmr");
}

#[test]
fn filters_are_shown_and_explain_an_empty_result() {
    let mut driver = explorer("aws");
    driver.shows("i(", "not a valid regex");
    driver.shows("<Esc>izzz<Enter>", "No entry passes these filters: +/zzz/");
    driver.shows("cLW10:09..10:10<Enter>", "warning+ · 10:09:00..10:10:00 (c clears)");
}

#[test]
fn unticking_every_source_leaves_no_rows() {
    let mut driver = explorer("aws");
    driver.press("gS");
    driver.press(&"<Space>j".repeat(Source::ALL.len()));
    assert!(!driver.screen().contains("[x]"));
    driver.shows("<Esc>", "Every source is turned off. S turns some on");
    assert_eq!(driver.app.context().listing.len(), 0);

    let command = "machline demo --scope key --exclude '^'";
    assert_eq!(driver.press("Y"), Some(TerminalTask::Copy(command.to_owned())));
    // The filter in that command leaves no rows either.
    explorer("aws").shows("gx^<Enter>", "No entry passes");

    driver.shows("S<Space><Esc>", "only controller");
    assert!(driver.app.context().listing.len() > 0);
}

#[test]
fn the_cursor_keeps_its_place_through_filters_and_jumps() {
    let mut driver = explorer("aws");
    driver.press("j<Enter>]]]");
    let entry = driver.app.context().current();
    for keys in ["z", "zLLLL", "z"] {
        driver.press(keys);
        assert_eq!(driver.app.context().current(), entry, "{keys}");
    }
    let screen = driver.screen();
    for keys in [".jjj<Esc>", "fj<Enter><Esc><Esc>", "r<Esc>"] {
        driver.press(keys);
        assert_eq!(driver.screen(), screen, "{keys}");
    }
}

#[test]
fn a_search_moves_from_match_to_match() {
    let mut driver = explorer("aws");
    driver.shows("jz<Enter>/no node<Enter>", "match 1 of 25");
    driver.shows("NN", "match 24 of 25");
}

#[test]
fn repeats_fold_and_unfold() {
    let mut driver = explorer("aws");
    driver.shows("jz<Enter>:10:02:15<Enter>", "×22");
    let rows = driver.app.context().listing.len();
    driver.press("o");
    assert!(driver.app.context().listing.len() > rows + 20);
}

#[test]
fn an_anchor_measures_between_two_rows() {
    explorer("slow-drain").shows("g<Enter>:10:10<Enter>aG", "+61s");
}

#[test]
fn copies_are_markdown_and_a_command_line() {
    let mut driver = explorer("aws");
    let Some(TerminalTask::Copy(text)) = driver.press("<Enter>GAover quota<Enter>y") else { panic!() };
    insta::assert_snapshot!(text);
    let command = "machline demo -m demo-k4x9q-worker-c-vp8jn --scope lifecycle --exclude 'a b'";
    assert_eq!(driver.press("zxa b<Enter>Y"), Some(TerminalTask::Copy(command.to_owned())));
}

#[test]
fn plain_terminals_get_ascii_without_colour_and_tiny_ones_a_message() {
    let mut driver = explorer("aws");
    driver.app.workspace.options.ascii = true;
    driver.app.workspace.options.style.color = false;
    for keys in ["", "jz", "b", "?"] {
        driver.press(keys);
        assert!(driver.screen().is_ascii() && driver.screen().matches('?').count() <= 1, "{}", driver.screen());
        assert!(driver.frame().content.iter().all(|cell| cell.fg == ratatui::style::Color::Reset));
    }
    driver.send(&Event::Resize(40, 10));
    driver.shows("", "Terminal too small");
}

#[test]
fn wide_characters_and_escapes_leave_the_border_in_place() {
    let log =
        "2031-03-04T10:00:00Z I0304 10:00:00.0 1 a.go:1] \u{1b}]0;x\u{7}\u{202e}".to_owned() + &"日本語".repeat(40);
    for width in [80, 81] {
        let mut driver =
            Driver::new(open(vec![("a.log".to_owned(), log.clone().into_bytes())]), Size::new(width, 24), None);
        driver.shows("", "<U+001B>]0;x<U+0007><U+202E>日");
        assert!(driver.screen().lines().filter(|line| line.starts_with('│')).all(|line| line.ends_with('│')));
    }
}

#[test]
fn a_click_selects_and_a_paste_fills_the_prompt() {
    let mut driver = explorer("aws");
    driver.send(&mouse(MouseEventKind::Down(MouseButton::Left), 10, 5));
    driver.shows("", "Timeline · worker-a-wfmmr");
    driver.press("m");
    driver.send(&Event::Paste("5dhx4\n".to_owned()));
    driver.shows("", "Timeline · worker-b-5dhx4");
}

#[test]
fn the_manual_lists_the_key_table() {
    let mut table = String::new();
    for group in keymap::GROUPS {
        table += &format!("| {} | |\n|---|---|\n", group.name);
        for binding in group.bindings {
            table += &format!("| `{}` | {} |\n", binding.keys.join("` `"), binding.help);
        }
        table += "\n";
    }
    assert!(include_str!("../../docs/keys.md").contains(&table), "docs/keys.md must hold:\n{table}");
}

fn mouse(kind: MouseEventKind, column: u16, row: u16) -> Event {
    Event::Mouse(MouseEvent { kind, column, row, modifiers: crossterm::event::KeyModifiers::NONE })
}

fn any_event() -> impl Strategy<Value = Event> {
    // Not the export menu, which would write files.
    let keys =
        keymap::bindings().filter(|binding| binding.action != keymap::Action::Export).flat_map(|binding| binding.keys);
    let keys: Vec<Event> =
        keys.chain(&["Enter", "Enter", "Esc", "Esc", "(", "日", "1"]).map(|name| driver::key(name)).collect();
    let kinds = vec![MouseEventKind::ScrollDown, MouseEventKind::ScrollUp, MouseEventKind::Down(MouseButton::Left)];
    prop_oneof![
        16 => prop::sample::select(keys),
        2 => (prop::sample::select(kinds), 0..130u16, 0..50u16).prop_map(|(kind, column, row)| mouse(kind, column, row)),
        1 => (0..260u16, 0..72u16).prop_map(|(width, height)| Event::Resize(width, height)),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn any_keys_at_any_size_keep_the_cursor_on_a_row(
        scenario in prop::sample::select(vec!["aws", "test-deadline"]),
        size in (0..200u16, 0..60u16),
        events in prop::collection::vec(any_event(), 60),
    ) {
        let mut driver = Driver::new(demo(scenario), size.into(), None);
        for event in events {
            driver.send(&event);
            driver.frame();
            prop_assert!(driver.app.context().current().is_some() || driver.app.context().listing.len() == 0);
        }
    }
}

#[test]
fn the_slowest_machine_comes_first() {
    explorer("slow-boot").shows("", "The host took 17m28s");
}

#[test]
fn a_key_timeline_has_no_other_machines_milestones() {
    assert_eq!(explorer("silent-after-ignition").screen().matches("Machine …worker").count(), 1);
}

#[test]
fn a_match_past_the_right_edge_is_brought_into_view() {
    explorer("aws").shows("j<Tab>/vnd.co<Enter>", "vnd.coreos");
}

#[test]
fn a_file_is_replaced_only_after_a_warning() {
    let (mut driver, file) = (explorer("aws"), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(file.path(), "mine").unwrap();
    driver.press("w<Enter><Ctrl-U>");
    driver.send(&Event::Paste(format!("{}\r\r", file.path().display())));
    driver.shows("<Enter>", "Enter again replaces it");
    assert_eq!(file.path().metadata().unwrap().len(), 4);
    driver.shows("<Enter>", "Wrote");
    assert!(std::fs::read_to_string(file.path()).unwrap().starts_with("Timeline of"));
}

#[test]
fn a_newer_snapshot_keeps_the_view_though_every_id_has_changed() {
    let mut files = crate::demo::find(Some("aws")).unwrap().files();
    let mut driver = Driver::new(open(files.clone()), Size::new(200, 50), None);
    driver.press("jjz<Enter>i(?i)node|csr<Enter>jjjAseen first<Enter>jj");
    let view_of = |driver: &Driver| {
        let context = driver.app.context();
        let row = crate::cluster::RowKey::of(context.cluster, &context.current().unwrap());
        let marked = context.marks.entries(context.cluster).count();
        (context.subject(context.choice.pointed.unwrap()).name().to_owned(), row, context.listing.len(), marked)
    };
    let ids_of =
        |driver: &Driver| (driver.app.context().choice.pointed, driver.app.context().current().unwrap().file());
    let (view, ids) = (view_of(&driver), ids_of(&driver));
    assert_eq!(view.3, 1);
    driver.press("I");

    let machine = "apiVersion: machine.openshift.io/v1beta1\nkind: Machine\nmetadata:\n  name: a-first\n";
    files.insert(0, ("a-first.yaml".to_owned(), machine.into()));
    driver.app.adopt(open(files));
    assert!(ids_of(&driver).0 != ids.0 && ids_of(&driver).1 != ids.1);
    assert_eq!(view_of(&driver), view);
    driver.shows("", &format!("name      {}", view.0));
    driver.shows("<Esc>", "a-first");
}

#[test]
fn a_machines_page_shows_each_revision_of_its_objects() {
    let node = |version: u32, kubelet: &str| {
        let metadata =
            format!("  name: edge-1\n  resourceVersion: \"{version}\"\n  creationTimestamp: \"2031-03-04T10:00:00Z\"");
        let status = format!("  nodeInfo:\n    kubeletVersion: {kubelet}");
        (
            format!("{version}.yaml"),
            format!("apiVersion: v1\nkind: Node\nmetadata:\n{metadata}\nstatus:\n{status}\n").into(),
        )
    };
    let mut driver = Driver::new(open(vec![node(10, "v1.31.0"), node(9, "v1.30.0")]), Size::new(120, 50), None);
    driver.press("I");
    let screen = driver.screen();
    let (latest, earlier) = screen.split_once("Node, as it was before").unwrap();
    assert!(latest.contains("v1.31.0") && earlier.contains("v1.30.0"), "{screen}");
}
