//! The one table of keys. Dispatch, `?` help, the hint bar and docs/keys.md all come from it.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Direction {
    Back,
    Forward,
}

impl Direction {
    /// `by` steps from `from`, stopping at the ends of `0..count`.
    pub(crate) fn step(self, from: usize, by: usize, count: usize) -> usize {
        let to = match self {
            Self::Forward => from.saturating_add(by),
            Self::Back => from.saturating_sub(by),
        };
        to.min(count.saturating_sub(1))
    }

    /// One step from `from`, going round the ends of `0..count`.
    pub(crate) fn step_round(self, from: usize, count: usize) -> usize {
        match self {
            Self::Forward if from + 1 < count => from + 1,
            Self::Forward => 0,
            Self::Back if from > 0 => from - 1,
            Self::Back => count.saturating_sub(1),
        }
    }
}

const WHEEL_LINES: usize = 3;

/// How far a key or the wheel moves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stride {
    Line,
    Wheel,
    Page,
    End,
}

impl Stride {
    /// In a pane that shows `height` lines.
    pub(crate) fn lines(self, height: usize) -> usize {
        match self {
            Self::Line => 1,
            Self::Wheel => WHEEL_LINES,
            // One line stays in sight, to read on from.
            Self::Page => height.saturating_sub(1).max(1),
            Self::End => usize::MAX,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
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
    Object,
    Moment,
    Sources,
    Note,
    Marks,
    Copy,
    CopyCommand,
    Export,
    BugComment,
    Speakers,
    FilterSpeakers,
    OnlyThis,
    HideThis,
    HidePattern,
    WrittenOn,
    Pods,
    Patterns,
    Difference,
    Zoom(Direction),
    Pan(Direction),
    FullScreen,
    Wrap,
    Actions,
    Help,
    Reload,
    Suspend,
    Quit,
}

/// Where a key is offered in the hint bar.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HintPlace {
    Machines,
    Timeline,
    Page,
    /// A page of patterns, components or pods.
    List,
}

pub(crate) struct Binding {
    pub(crate) keys: &'static [&'static str],
    pub(crate) action: Action,
    pub(crate) help: &'static str,
    pub(crate) hint: KeyHint,
}

/// How a key is offered in the hint bar.
pub(crate) struct KeyHint {
    /// On a narrow screen the highest rank is dropped first, and 0 never.
    pub(crate) rank: u8,
    words: &'static [(HintPlace, &'static str)],
}

pub(crate) struct KeyGroup {
    pub(crate) name: &'static str,
    pub(crate) bindings: &'static [Binding],
}

const fn key(keys: &'static [&'static str], action: Action, help: &'static str) -> Binding {
    Binding { keys, action, help, hint: KeyHint { rank: 0, words: &[] } }
}

impl Binding {
    const fn hint(self, rank: u8, words: &'static [(HintPlace, &'static str)]) -> Self {
        Self { hint: KeyHint { rank, words }, ..self }
    }

    pub(crate) fn first_key(&self) -> &'static str {
        self.keys.first().unwrap_or(&"")
    }
}

impl KeyHint {
    pub(crate) fn word_at(&self, place: HintPlace) -> Option<&'static str> {
        self.words.iter().find(|&&(at, _)| at == place).map(|&(_, word)| word)
    }
}

use Action as A;
use Direction::{Back, Forward};
use HintPlace::{List, Machines, Page, Timeline};

pub(crate) const GROUPS: &[KeyGroup] = &[
    KeyGroup {
        name: "Filter",
        bindings: &[
            key(&["m"], A::FilterMachines, "Filter machines by any identity")
                .hint(1, &[(Machines, "machine"), (Timeline, "machine")]),
            key(&["/"], A::Search, "Search the focused pane")
                .hint(2, &[(Timeline, "search"), (Page, "search"), (List, "search")]),
            key(&["z"], A::Scope, "Switch scope: key, lifecycle, all")
                .hint(1, &[(Machines, "scope"), (Timeline, "scope")]),
            key(&["S"], A::ToggleSources, "Toggle sources"),
            key(&["L"], A::Level, "Raise the minimum level"),
            key(&["i"], A::Include, "Include only what matches a regex"),
            key(&["x"], A::Exclude, "Exclude what matches a regex"),
            key(&["@"], A::FilterSpeakers, "Filter by namespace, pod, unit or file"),
            key(&["C"], A::Speakers, "List who logged this, with counts"),
            key(&["*"], A::OnlyThis, "Show only this component or item").hint(2, &[(List, "only")]),
            key(&["!"], A::HideThis, "Hide this component or item").hint(1, &[(List, "hide")]),
            key(&["X"], A::HidePattern, "Hide every message like this row's"),
            key(&["u"], A::WrittenOn, "Written on the machine, or about it"),
            key(&["W"], A::Window, "Restrict to a time window"),
            key(&["+", "="], A::Zoom(Forward), "Zoom in on time").hint(2, &[(List, "narrow")]),
            key(&["-"], A::Zoom(Back), "Zoom out").hint(2, &[(List, "widen")]),
            key(&["<"], A::Pan(Back), "Pan earlier in time"),
            key(&[">"], A::Pan(Forward), "Pan later"),
            key(&["c"], A::Clear, "Clear all filters"),
            key(&["s"], A::Sort, "Sort machines or patterns another way").hint(3, &[(List, "sort")]),
        ],
    },
    KeyGroup {
        name: "Look",
        bindings: &[
            key(&["Enter"], A::Open, "Accept, or open what is selected")
                .hint(1, &[(Machines, "timeline"), (Timeline, "details"), (Page, "go"), (List, "rows")]),
            key(&["Esc"], A::Back, "Go back").hint(0, &[(Page, "back"), (List, "back")]),
            key(&["f"], A::Findings, "Findings, with their evidence")
                .hint(1, &[(Machines, "findings"), (Timeline, "findings")]),
            key(&["b"], A::Stages, "Stages beside the siblings' median").hint(3, &[(Machines, "stages")]),
            key(&["v"], A::Compare, "Two machines side by side").hint(4, &[(Machines, "compare")]),
            key(&["I"], A::MachineInfo, "The machine's identities and YAML").hint(5, &[(Machines, "YAML")]),
            key(&["r"], A::RawFile, "The raw file around this line").hint(3, &[(Timeline, "raw")]),
            key(&["K"], A::Object, "This row's object, and its revisions").hint(6, &[(Timeline, "object")]),
            key(&["p"], A::Patterns, "Patterns: this view by message template")
                .hint(3, &[(Machines, "patterns"), (Timeline, "patterns")]),
            key(&["d"], A::Difference, "Difference from siblings, or from before").hint(4, &[(Machines, "difference")]),
            key(&["R"], A::Pods, "Pods that ran on the machine").hint(5, &[(Machines, "pods")]),
            key(&["."], A::Moment, "What is new or failing at this moment").hint(5, &[(Timeline, "moment")]),
            key(&["P"], A::Sources, "Sources, time spans and problems"),
            key(&["o"], A::Unfold, "Unfold or fold this row's repeats"),
            key(&["O"], A::ToggleFolding, "Turn folding off or on"),
            key(&["F"], A::FullScreen, "Give this pane the full screen"),
            key(&["\\"], A::Wrap, "Wrap long messages"),
            key(&["t"], A::TimeMode, "Switch how time is shown"),
            key(&["a"], A::Anchor, "Measure time from this row").hint(4, &[(Timeline, "anchor")]),
        ],
    },
    KeyGroup {
        name: "Move",
        bindings: &[
            key(&["j", "Down"], A::Step(Forward), "Down"),
            key(&["k", "Up"], A::Step(Back), "Up"),
            key(&["PageDown", "Ctrl-F", "Ctrl-D"], A::Page(Forward), "A page down"),
            key(&["PageUp", "Ctrl-B", "Ctrl-U"], A::Page(Back), "A page up"),
            key(&["g", "Home"], A::End(Back), "To the top"),
            key(&["G", "End"], A::End(Forward), "To the bottom"),
            key(&["l", "Right"], A::Sideways(Forward), "Scroll right"),
            key(&["h", "Left"], A::Sideways(Back), "Scroll left"),
            key(&["Tab"], A::Pane(Forward), "Next pane"),
            key(&["Shift-Tab"], A::Pane(Back), "Previous pane"),
            key(&["n"], A::Match(Forward), "Next search match"),
            key(&["N"], A::Match(Back), "Previous match"),
            key(&["]"], A::Milestone(Forward), "Next milestone"),
            key(&["["], A::Milestone(Back), "Previous milestone"),
            key(&["e"], A::Problem(Forward), "Next problem").hint(6, &[(Timeline, "problem")]),
            key(&["E"], A::Problem(Back), "Previous problem"),
            key(&[":"], A::GoToTime, "Go to a time"),
        ],
    },
    KeyGroup {
        name: "Keep",
        bindings: &[
            key(&["Space"], A::Select, "Mark a row, or select a machine")
                .hint(3, &[(Machines, "select"), (Timeline, "mark")]),
            key(&["A"], A::Note, "Add a note to this row"),
            key(&["M"], A::Marks, "List the marks and notes"),
            key(&["y"], A::Copy, "Copy the marks, else the view").hint(4, &[(Timeline, "copy")]),
            key(&["Y"], A::CopyCommand, "Copy the command for this view"),
            key(&["B"], A::BugComment, "Copy the whole bug comment"),
            key(&["w"], A::Export, "Choose what to write or copy"),
        ],
    },
    KeyGroup {
        name: "Program",
        bindings: &[
            key(&[";", "Ctrl-P"], A::Actions, "Find an action by name")
                .hint(0, &[(Machines, "actions"), (Timeline, "actions")]),
            key(&["?"], A::Help, "This help").hint(0, &[(Machines, "help"), (Timeline, "help")]),
            key(&["Z", "Ctrl-R"], A::Reload, "Freeze a live view, or read again"),
            key(&["Ctrl-Z"], A::Suspend, "Suspend"),
            key(&["q", "Ctrl-C"], A::Quit, "Quit")
                .hint(0, &[(Machines, "quit"), (Timeline, "quit"), (Page, "quit"), (List, "quit")]),
        ],
    },
];

pub(crate) fn bindings() -> impl Iterator<Item = &'static Binding> {
    GROUPS.iter().flat_map(|group| group.bindings)
}

/// The first key of `action`, for messages that tell the user what to press.
pub(crate) fn key_for(action: Action) -> &'static str {
    bindings().find(|binding| binding.action == action).map_or("", Binding::first_key)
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

pub(crate) fn action_of(key: &KeyEvent) -> Option<Action> {
    let name = name_of(key);
    bindings().find(|binding| binding.keys.contains(&&*name)).map(|binding| binding.action)
}

pub(crate) fn is_quit(event: &Event) -> bool {
    matches!(event, Event::Key(key) if key.kind != KeyEventKind::Release && action_of(key) == Some(Action::Quit))
}
