//! What the board and the tmux popup share: the terminal, a line to type in, and the palette.

mod field;
mod screen;
pub mod style;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

pub use self::field::Field;
pub use self::screen::{Input, Screen};

/// Whether the key is Esc or Ctrl-C, which cancel what is being typed or shown.
pub fn cancels(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc
        || (key.modifiers, key.code) == (KeyModifiers::CONTROL, KeyCode::Char('c'))
}
