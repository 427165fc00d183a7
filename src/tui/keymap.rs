//! The one table of keys. Dispatch, `?` help, the hint bar and docs/keys.md all come from it.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    Back,
    Forward,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Step(Direction),
    Page(Direction),
    End(Direction),
    Sideways(Direction),
    Pane(Direction),
    Open,
    Back,
    Search,
    Match(Direction),
    Milestone(Direction),
    Problem(Direction),
    GoToTime,
    FilterMachines,
    Select,
    Sort,
    Scope,
    ToggleSources,
    Level,
    Include,
    Exclude,
    Window,
    Clear,
    Unfold,
    ToggleFolding,
    TimeMode,
    Anchor,
    Findings,
    Stages,
    Compare,
    MachineInfo,
    RawFile,
    Moment,
    Sources,
    Note,
    Marks,
    Copy,
    CopyCommand,
    Export,
    Help,
    Suspend,
    Quit,
}

/// Where a key is offered in the hint bar.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Machines,
    Timeline,
    Page,
}

pub(super) struct Binding {
    pub(super) keys: &'static [&'static str],
    pub(super) action: Action,
    pub(super) help: &'static str,
    /// For the hint bar: a rank, where 0 is dropped last, then a word for each place.
    pub(super) hint: (u8, &'static [(Place, &'static str)]),
}

const fn key(keys: &'static [&'static str], action: Action, help: &'static str) -> Binding {
    Binding { keys, action, help, hint: (0, &[]) }
}

impl Binding {
    const fn hint(self, rank: u8, words: &'static [(Place, &'static str)]) -> Self {
        Self { hint: (rank, words), ..self }
    }
}

use Action as A;
use Direction::{Back, Forward};
use Place::{Machines, Page, Timeline};

pub(super) const GROUPS: &[(&str, &[Binding])] = &[
    (
        "Filter",
        &[
            key(&["m"], A::FilterMachines, "Filter machines by any identity")
                .hint(1, &[(Machines, "machine"), (Timeline, "machine")]),
            key(&["/"], A::Search, "Search the focused pane").hint(2, &[(Timeline, "search"), (Page, "search")]),
            key(&["z"], A::Scope, "Switch scope: key, lifecycle, all")
                .hint(1, &[(Machines, "scope"), (Timeline, "scope")]),
            key(&["S"], A::ToggleSources, "Toggle sources"),
            key(&["L"], A::Level, "Raise the minimum level"),
            key(&["i"], A::Include, "Include only what matches a regex"),
            key(&["x"], A::Exclude, "Exclude what matches a regex"),
            key(&["W"], A::Window, "Restrict to a time window"),
            key(&["c"], A::Clear, "Clear all filters"),
            key(&["s"], A::Sort, "Sort machines another way").hint(5, &[(Machines, "sort")]),
        ],
    ),
    (
        "Look",
        &[
            key(&["Enter"], A::Open, "Accept, or open what is selected")
                .hint(1, &[(Machines, "timeline"), (Timeline, "details"), (Page, "go")]),
            key(&["Esc"], A::Back, "Go back").hint(0, &[(Page, "back")]),
            key(&["f"], A::Findings, "Findings, with their evidence")
                .hint(1, &[(Machines, "findings"), (Timeline, "findings")]),
            key(&["b"], A::Stages, "Stages beside the siblings' median").hint(3, &[(Machines, "stages")]),
            key(&["v"], A::Compare, "Two machines side by side").hint(4, &[(Machines, "compare")]),
            key(&["I"], A::MachineInfo, "The machine's identities and YAML").hint(5, &[(Machines, "YAML")]),
            key(&["r"], A::RawFile, "The raw file around this line").hint(3, &[(Timeline, "raw")]),
            key(&["."], A::Moment, "All that happened at this moment").hint(5, &[(Timeline, "moment")]),
            key(&["P"], A::Sources, "Sources, time spans and problems"),
            key(&["o"], A::Unfold, "Unfold or fold this row's repeats"),
            key(&["O"], A::ToggleFolding, "Turn folding off or on"),
            key(&["t"], A::TimeMode, "Switch how time is shown"),
            key(&["a"], A::Anchor, "Measure time from this row").hint(4, &[(Timeline, "anchor")]),
        ],
    ),
    (
        "Move",
        &[
            key(&["j", "Down"], A::Step(Forward), "Down"),
            key(&["k", "Up"], A::Step(Back), "Up"),
            key(&["PageDown", "Ctrl-F", "Ctrl-D"], A::Page(Forward), "A page down"),
            key(&["PageUp", "Ctrl-B", "Ctrl-U"], A::Page(Back), "A page up"),
            key(&["g", "Home"], A::End(Back), "To the top"),
            key(&["G", "End"], A::End(Forward), "To the bottom"),
            key(&["l", "Right"], A::Sideways(Forward), "Scroll messages right"),
            key(&["h", "Left"], A::Sideways(Back), "Scroll messages left"),
            key(&["Tab"], A::Pane(Forward), "Next pane"),
            key(&["Shift-Tab"], A::Pane(Back), "Previous pane"),
            key(&["n"], A::Match(Forward), "Next search match"),
            key(&["N"], A::Match(Back), "Previous search match"),
            key(&["]"], A::Milestone(Forward), "Next milestone"),
            key(&["["], A::Milestone(Back), "Previous milestone"),
            key(&["e"], A::Problem(Forward), "Next problem").hint(6, &[(Timeline, "problem")]),
            key(&["E"], A::Problem(Back), "Previous problem"),
            key(&[":"], A::GoToTime, "Go to a time"),
        ],
    ),
    (
        "Keep",
        &[
            key(&["Space"], A::Select, "Mark a row, or select a machine")
                .hint(3, &[(Machines, "select"), (Timeline, "mark")]),
            key(&["A"], A::Note, "Add a note to this row"),
            key(&["M"], A::Marks, "List the marks and notes"),
            key(&["y"], A::Copy, "Copy the marks, else the view").hint(4, &[(Timeline, "copy")]),
            key(&["Y"], A::CopyCommand, "Copy the command for this view"),
            key(&["w"], A::Export, "Choose what to write or copy"),
        ],
    ),
    (
        "Program",
        &[
            key(&["?"], A::Help, "This help").hint(0, &[(Machines, "help"), (Timeline, "help")]),
            key(&["Ctrl-Z"], A::Suspend, "Suspend"),
            key(&["q", "Ctrl-C"], A::Quit, "Quit").hint(0, &[(Machines, "quit"), (Timeline, "quit"), (Page, "quit")]),
        ],
    ),
];

pub(super) fn bindings() -> impl Iterator<Item = &'static Binding> {
    GROUPS.iter().flat_map(|(_, bindings)| *bindings)
}

/// The first key of `action`, for messages that tell the user what to press.
pub(super) fn key_for(action: Action) -> &'static str {
    bindings().find(|binding| binding.action == action).and_then(|binding| binding.keys.first()).unwrap_or(&"")
}

fn name_of(key: &KeyEvent) -> String {
    match key.code {
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("Ctrl-{}", c.to_ascii_uppercase()),
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(c) => c.to_string(),
        KeyCode::BackTab => "Shift-Tab".to_owned(),
        other => format!("{other:?}"),
    }
}

pub(super) fn action_of(key: &KeyEvent) -> Option<Action> {
    let name = name_of(key);
    bindings().find(|binding| binding.keys.contains(&&*name)).map(|binding| binding.action)
}

pub(super) fn is_quit(event: &Event) -> bool {
    matches!(event, Event::Key(key) if key.kind != KeyEventKind::Release && action_of(key) == Some(Action::Quit))
}
