//! The keys of the board. One table both binds them and lists them under `?`.

use ratatui::crossterm::event::KeyCode::{self, Char};
use ratatui::crossterm::event::{KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    NextPane,
    PreviousPane,
    Open,
    Back,
    Filter,
    ToggleFinished,
    Send,
    Reply,
    Acknowledge,
    AcknowledgeAll,
    Steer,
    Guide,
    Withdraw,
    Pause,
    Jump,
    Draft,
    History,
    Reload,
    Help,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Lines(isize),
    Pages(isize),
}

impl Motion {
    const ALL_THE_WAY: isize = isize::MAX;

    pub fn rows(self, page: usize) -> isize {
        match self {
            Self::Lines(lines) => lines,
            Self::Pages(pages) => pages.saturating_mul(page.max(1).cast_signed()),
        }
    }
}

pub struct Binding {
    pub label: &'static str,
    pub help: &'static str,
    keys: &'static [(KeyCode, Action)],
}

pub struct Group {
    pub name: &'static str,
    pub bindings: &'static [Binding],
}

const fn bind(
    label: &'static str,
    help: &'static str,
    keys: &'static [(KeyCode, Action)],
) -> Binding {
    Binding { label, help, keys }
}

const UP: Action = Action::Move(Motion::Lines(-1));
const DOWN: Action = Action::Move(Motion::Lines(1));

const fn pages(count: isize) -> Action {
    Action::Move(Motion::Pages(count))
}

#[rustfmt::skip]
pub const GROUPS: [Group; 4] = [
    Group { name: "Look", bindings: &[
        bind("↑ ↓ k j", "move", &[
            (KeyCode::Up, UP), (KeyCode::Down, DOWN), (Char('k'), UP), (Char('j'), DOWN),
        ]),
        bind("PgUp PgDn", "move by a page", &[
            (KeyCode::PageUp, pages(-1)), (KeyCode::PageDown, pages(1)), (Char(' '), pages(1)),
        ]),
        bind("Home End", "first, last", &[
            (KeyCode::Home, pages(-Motion::ALL_THE_WAY)), (KeyCode::End, pages(Motion::ALL_THE_WAY)),
        ]),
        bind("Tab", "tasks, notes, text", &[
            (KeyCode::Tab, Action::NextPane), (KeyCode::BackTab, Action::PreviousPane),
        ]),
        bind("Enter Esc", "into the task, back", &[
            (KeyCode::Enter, Action::Open), (KeyCode::Esc, Action::Back),
        ]),
        bind("/", "filter as you type", &[(Char('/'), Action::Filter)]),
        bind(".", "finished tasks too", &[(Char('.'), Action::ToggleFinished)]),
        bind("? q", "these keys, quit", &[(Char('?'), Action::Help), (Char('q'), Action::Quit)]),
    ]},
    Group { name: "Text", bindings: &[
        bind("d", "draft it with a model", &[(Char('d'), Action::Draft)]),
        bind("h", "history and revert", &[(Char('h'), Action::History)]),
    ]},
    Group { name: "Notes", bindings: &[
        bind("n", "send a note to the task", &[(Char('n'), Action::Send)]),
        bind("r", "reply to this note", &[(Char('r'), Action::Reply)]),
        bind("a", "acknowledge this note", &[(Char('a'), Action::Acknowledge)]),
        bind("A", "acknowledge all of them", &[(Char('A'), Action::AcknowledgeAll)]),
    ]},
    Group { name: "Agent", bindings: &[
        bind("s", "steer: replace its next call", &[(Char('s'), Action::Steer)]),
        bind("g", "guide: for after this turn", &[(Char('g'), Action::Guide)]),
        bind("x", "withdraw what still waits", &[(Char('x'), Action::Withdraw)]),
        bind("p", "pause or resume", &[(Char('p'), Action::Pause)]),
        bind("o", "jump to its pane", &[(Char('o'), Action::Jump)]),
    ]},
];

pub fn action(key: KeyEvent) -> Option<Action> {
    match (key.modifiers - KeyModifiers::SHIFT, key.code) {
        (KeyModifiers::CONTROL, Char('c')) => Some(Action::Quit),
        (KeyModifiers::CONTROL, Char('l')) => Some(Action::Reload),
        (KeyModifiers::NONE, code) => {
            let bindings = GROUPS.iter().flat_map(|group| group.bindings);
            let mut keys = bindings.flat_map(|binding| binding.keys);
            keys.find(|(bound, _)| *bound == code).map(|(_, action)| *action)
        }
        _ => None,
    }
}
