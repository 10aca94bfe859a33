//! The keys of the board. One table both binds them and lists them under `?`.

use ratatui::crossterm::event::KeyCode::{self, Char};
use ratatui::crossterm::event::{KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyAction {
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
    /// A number of pages that reaches the end of anything.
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
    keys: &'static [(KeyCode, KeyAction)],
}

pub struct Group {
    pub name: &'static str,
    pub bindings: &'static [Binding],
}

const fn bind(
    label: &'static str,
    help: &'static str,
    keys: &'static [(KeyCode, KeyAction)],
) -> Binding {
    Binding { label, help, keys }
}

const UP: KeyAction = KeyAction::Move(Motion::Lines(-1));
const DOWN: KeyAction = KeyAction::Move(Motion::Lines(1));

const fn pages(count: isize) -> KeyAction {
    KeyAction::Move(Motion::Pages(count))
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
            (KeyCode::Tab, KeyAction::NextPane), (KeyCode::BackTab, KeyAction::PreviousPane),
        ]),
        bind("Enter Esc", "into the task, back", &[
            (KeyCode::Enter, KeyAction::Open), (KeyCode::Esc, KeyAction::Back),
        ]),
        bind("/", "filter as you type", &[(Char('/'), KeyAction::Filter)]),
        bind(".", "finished tasks too", &[(Char('.'), KeyAction::ToggleFinished)]),
        bind("? q", "these keys, quit", &[(Char('?'), KeyAction::Help), (Char('q'), KeyAction::Quit)]),
    ]},
    Group { name: "Text", bindings: &[
        bind("d", "draft it with a model", &[(Char('d'), KeyAction::Draft)]),
        bind("h", "history and revert", &[(Char('h'), KeyAction::History)]),
    ]},
    Group { name: "Notes", bindings: &[
        bind("n", "send a note to the task", &[(Char('n'), KeyAction::Send)]),
        bind("r", "reply to this note", &[(Char('r'), KeyAction::Reply)]),
        bind("a", "acknowledge this note", &[(Char('a'), KeyAction::Acknowledge)]),
        bind("A", "acknowledge all of them", &[(Char('A'), KeyAction::AcknowledgeAll)]),
    ]},
    Group { name: "Agent", bindings: &[
        bind("s", "steer: replace its next call", &[(Char('s'), KeyAction::Steer)]),
        bind("g", "guide: for after this turn", &[(Char('g'), KeyAction::Guide)]),
        bind("x", "withdraw a steer or guidance", &[(Char('x'), KeyAction::Withdraw)]),
        bind("p", "pause or resume", &[(Char('p'), KeyAction::Pause)]),
        bind("o", "jump to its pane", &[(Char('o'), KeyAction::Jump)]),
    ]},
];

pub fn action(key: KeyEvent) -> Option<KeyAction> {
    match (key.modifiers - KeyModifiers::SHIFT, key.code) {
        (KeyModifiers::CONTROL, Char('c')) => Some(KeyAction::Quit),
        (KeyModifiers::CONTROL, Char('l')) => Some(KeyAction::Reload),
        (KeyModifiers::NONE, code) => {
            let bindings = GROUPS.iter().flat_map(|group| group.bindings);
            let mut keys = bindings.flat_map(|binding| binding.keys);
            keys.find(|(bound, _)| *bound == code).map(|(_, action)| *action)
        }
        _ => None,
    }
}
