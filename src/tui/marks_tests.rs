//! What users wrote is found again, and never lost.

use std::path::Path;

use ratatui::layout::Size;

use super::driver::Driver;
use super::tests::{demo, open};

#[test]
fn marks_of_version_1_are_found_again_and_other_files_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let log = b"2031-03-04T10:00:00Z I0304 10:00:00.000000 1 a.go:1] demo-worker-1: reconciling Machine\n";
    let start = |name: &str| {
        Driver::new(open(vec![(name.to_owned(), log.to_vec())]), Size::new(160, 30), Some(folder.path().to_owned()))
    };
    // The name is part of the format: it is how the file is found.
    let path = folder.path().join("marks-afb6902f2e2f8e44.json");
    std::fs::write(&path, include_str!("../../tests/stored/marks-v1.json")).unwrap();
    start("controller.log").shows("M", "✎ the first pass");
    start("renamed.log").shows("<Enter>A again<Enter>", "✎");
    start("controller.log").shows("M", "✎ the first pass again");
    assert_eq!(format!("{:016x}", demo("aws").content_key()), "6dfa9031bbb66d70");

    for (content, complaint) in [("{\"version\":2}", "from a newer machline"), ("{\"vers", "is damaged")] {
        std::fs::write(&path, content).unwrap();
        start("controller.log").shows("<Enter><Space>", complaint);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), content);
    }
}

/// Users' marks are stored under these names. If this fails, mend the code and leave the names.
#[test]
fn the_marks_file_keeps_its_name() {
    let log = "2031-03-04T10:00:00Z I0304 10:00:00.000000 1 a.go:1] started\n";
    let version = "apiVersion: config.openshift.io/v1\nkind: ClusterVersion\nmetadata:\n  name: version\n\
                   spec:\n  clusterID: 00000000-1111-2222-3333-444444444444\n";
    let must_gather = [
        ("timestamp", "2031-03-04 10:30:00.5 +0000 UTC m=+61.5\n"),
        ("cluster-scoped-resources/config.openshift.io/clusterversions/version.yaml", version),
        ("namespaces/demo/pods/p/c/c/logs/current.log", log),
    ];
    assert_eq!(marks_file_name(&must_gather), "marks-d20b9010065cfa21.json");
    assert_eq!(marks_file_name(&[("a.log", log)]), "marks-5c4136253dd64d25.json");
}

/// Marks a row of `files`, and says which file that wrote.
fn marks_file_name(files: &[(&str, &str)]) -> String {
    let cluster = open(files.iter().map(|&(name, text)| (name.to_owned(), text.into())).collect());
    let folder = tempfile::tempdir().unwrap();
    Driver::new(cluster, Size::new(120, 30), Some(folder.path().to_owned())).press("Aa note<Enter>");
    let written = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap();
    written.file_name().into_string().unwrap()
}

#[test]
fn a_mark_finds_its_row_after_the_time_of_that_was_corrected() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = explorer_saving_to(folder.path());
    driver.press("jAlook here<Enter>");
    let row = driver.app.context().current();
    let path = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let stored = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, stored.replace("\"2025-03-04T", "\"2024-03-04T")).unwrap();
    let workspace = explorer_saving_to(folder.path()).app.workspace;
    let mark = &workspace.marks.list[0];
    assert!(mark.row.time < row.unwrap().time());
    assert_eq!(mark.row.entry(&workspace.cluster), row);
}

#[test]
fn marks_on_loose_files_outlast_the_reading_of_one_more_file() {
    let folder = tempfile::tempdir().unwrap();
    let start = |files: &[(&str, &str)]| {
        let log =
            |machine| format!("2031-03-04T10:00:00Z I0304 10:00:00.000000 1 a.go:1] {machine}: reconciling Machine\n");
        let files = files.iter().map(|&(name, machine)| (name.to_owned(), log(machine).into_bytes()));
        Driver::new(open(files.collect()), Size::new(160, 30), Some(folder.path().to_owned()))
    };
    start(&[("a.log", "demo-worker-1")]).press("<Enter>Afirst<Enter>");
    let both = [("a.log", "demo-worker-1"), ("b.log", "demo-worker-2")];
    start(&both).press("j<Enter>Asecond<Enter>");
    let notes = start(&both).app.workspace.marks.list.iter().map(|mark| mark.note.clone()).collect::<String>();
    assert!(notes.contains("first") && notes.contains("second"), "{notes}");
    start(&[("a.log", "demo-worker-3")]).shows("M", "No marks yet");
}

/// In the timeline of all lifecycle entries, on its first row.
fn explorer_saving_to(folder: &Path) -> Driver {
    let mut driver = Driver::new(demo("aws"), Size::new(160, 30), Some(folder.to_owned()));
    driver.press("<Enter>zg");
    driver
}

fn saved_notes(folder: &Path) -> Vec<String> {
    explorer_saving_to(folder).app.workspace.marks.list.iter().map(|mark| mark.note.clone()).collect()
}

#[test]
fn explorers_that_write_at_once_lose_nothing() {
    const EXPLORERS: usize = 3;
    const ROWS: usize = 8;
    let folder = tempfile::tempdir().unwrap();
    let ready = std::sync::Barrier::new(EXPLORERS);
    std::thread::scope(|scope| {
        for explorer in 0..EXPLORERS {
            let (folder, ready) = (folder.path(), &ready);
            scope.spawn(move || {
                let mut driver = explorer_saving_to(folder);
                ready.wait();
                for row in 0..ROWS {
                    driver.press(&format!("A[{explorer}.{row}]<Enter>j"));
                }
            });
        }
    });
    let notes = saved_notes(folder.path());
    assert_eq!(notes.len(), ROWS);
    for row in 0..ROWS {
        let is_whole = |note: &String| (0..EXPLORERS).all(|explorer| note.contains(&format!("[{explorer}.{row}]")));
        assert!(notes.iter().any(is_whole), "{notes:?}");
    }
}

#[test]
fn a_note_outlasts_whatever_an_explorer_that_never_saw_it_does() {
    for (earlier, later, kept) in [
        ("", "<Space>", "theirs"),
        ("<Space>", "<Space>", "theirs"),
        ("<Space>", "M<Space>", "theirs"),
        ("", "A<Enter>", "theirs"),
        ("", "Amine<Enter>", "theirs / mine"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut mine = explorer_saving_to(folder.path());
        mine.press(earlier);
        explorer_saving_to(folder.path()).press("Atheirs<Enter>");
        mine.shows(later, "Another explorer wrote a note");
        assert_eq!(saved_notes(folder.path()), [kept], "{later}");
    }
}

#[test]
fn a_note_that_could_not_be_saved_is_saved_later_or_handed_back() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state");
    std::fs::write(&state, "a file is in the way").unwrap();
    let mut driver = explorer_saving_to(&state);
    driver.shows("Afirst<Enter>", "cannot be saved");
    let workspace = &mut driver.app.workspace;
    assert_eq!(workspace.marks.close(&workspace.cluster)[0].note, "first");
    std::fs::remove_file(&state).unwrap();
    driver.press("jAsecond<Enter>");
    assert_eq!(saved_notes(&state), ["first", "second"]);
}

#[test]
fn opening_removes_what_a_killed_explorer_left() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(".machline-Ab12cd"), "").unwrap();
    explorer_saving_to(folder.path());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

/// Two customers' logs of the same name, which begin with the same words.
fn explorer_on_case(folder: &Path, day: &str, machine: &str) -> Driver {
    let line = |message: &str| format!("{day}T10:00:00Z I0304 10:00:00.000000 1 a.go:1] {message}\n");
    let log = line("successfully acquired lease") + &line(&format!("{machine}: reconciling Machine"));
    let cluster = open(vec![("machine-controller.log".to_owned(), log.into_bytes())]);
    let mut driver = Driver::new(cluster, Size::new(160, 30), Some(folder.to_owned()));
    driver.press("<Enter>zg");
    driver
}

fn notes_of(driver: &Driver) -> Vec<&str> {
    driver.app.workspace.marks.list.iter().map(|mark| mark.note.as_str()).collect()
}

#[test]
fn one_cases_marks_never_show_in_anothers() {
    let folder = tempfile::tempdir().unwrap();
    let first = || explorer_on_case(folder.path(), "2031-03-04", "one-worker-1");
    let second = || explorer_on_case(folder.path(), "2031-09-04", "two-worker-1");
    first().press("Acommon<Enter>jAprivate<Enter>");
    let saved = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    assert!(notes_of(&second()).is_empty());

    // As release 0.2 left it, once a mark was made in the second case.
    let key = second().app.workspace.cluster.content_key();
    std::fs::copy(saved, folder.path().join(format!("marks-{key:016x}.json"))).unwrap();
    second().press("Aown<Enter>");
    assert_eq!(notes_of(&second()), ["own"]);
    assert_eq!(notes_of(&first()), ["common", "private"]);
}
