//! Takes over the terminal for drawing and input, and restores it afterwards.

use std::io::{self, IsTerminal, stdin, stdout};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread;

use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, KeyCode, KeyEvent, KeyModifiers,
};
use ratatui::crossterm::{cursor, execute};
use ratatui::style::Color;
use ratatui::{DefaultTerminal, Frame};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::report::Explain;
use crate::report::text::printable;
use crate::sys::env;

#[derive(Debug, thiserror::Error)]
pub enum ScreenError {
    #[error("this needs a terminal for both input and output")]
    NoTerminal,
    #[error("cannot use the terminal: {0}")]
    Failed(#[from] io::Error),
}

impl Explain for ScreenError {
    fn reason(&self) -> String {
        "no-terminal".into()
    }

    fn hint(&self) -> Option<String> {
        Some("`taskpost list`, `status` and `show` print the same facts, also as --json".into())
    }
}

pub enum Input {
    Key(KeyEvent),
    Paste(String),
    Resized,
    /// The terminal is gone, or a signal asks the program to end.
    Closed,
}

impl Input {
    fn asks_for_repaint(&self) -> bool {
        let control_l = KeyEvent::new(KeyCode::Char('l'), KeyModifiers::CONTROL);
        matches!(self, Self::Resized) || matches!(self, Self::Key(key) if *key == control_l)
    }
}

pub struct Screen {
    /// Never dropped, because in ratatui 0.30.2 its `drop` panics if the terminal has hung up.
    terminal: ManuallyDrop<DefaultTerminal>,
    colour: bool,
    /// Set by a resize or Ctrl-L, after which the next frame is drawn in full. Comparing sizes
    /// would not do, because a terminal can shrink and grow back between two frames.
    damaged: Arc<AtomicBool>,
}

impl Screen {
    /// Takes over the terminal, and starts the threads that send input and signals to `events`.
    pub fn open<E: From<Input> + Send + 'static>(events: &Sender<E>) -> Result<Self, ScreenError> {
        if !stdin().is_terminal() || !stdout().is_terminal() {
            return Err(ScreenError::NoTerminal);
        }
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
        let terminal = ManuallyDrop::new(ratatui::try_init()?);
        let damaged = Arc::new(AtomicBool::new(false));
        let screen = Self { terminal, colour: !env::is_set("NO_COLOR"), damaged: damaged.clone() };
        execute!(stdout(), EnableBracketedPaste)?;

        let (signalled, typed) = (events.clone(), events.clone());
        thread::spawn(move || {
            let mut signals = signals.forever();
            signals.next();
            let _ = signalled.send(Input::Closed.into());
            // A second signal ends the program at once, without waiting for running jobs.
            signals.next().map(signal_hook::low_level::emulate_default_handler)
        });
        thread::spawn(move || {
            while let Ok(event) = event::read() {
                let input = match event {
                    event::Event::Key(key) if !key.is_release() => Input::Key(key),
                    event::Event::Paste(text) => Input::Paste(text),
                    event::Event::Resize(..) => Input::Resized,
                    _ => continue,
                };
                damaged.fetch_or(input.asks_for_repaint(), Ordering::Relaxed);
                let _ = typed.send(input.into());
            }
            typed.send(Input::Closed.into())
        });
        Ok(screen)
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> Result<(), ScreenError> {
        if self.damaged.swap(false, Ordering::Relaxed) {
            // Resizing forces a full repaint. ratatui 0.30.2's `clear` would too, but it waits for
            // an answer from the terminal.
            let size = self.terminal.size()?;
            self.terminal.resize(size.into())?;
        }
        self.terminal.draw(|frame| {
            render(frame);
            filter(frame.buffer_mut(), self.colour);
        })?;
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(stdout(), DisableBracketedPaste, cursor::Show);
        let _ = ratatui::try_restore();
    }
}

/// Replaces control characters in a frame and, unless `colour` is set, removes its colours. Every
/// frame passes through here, so no view can forget either.
fn filter(buffer: &mut Buffer, colour: bool) {
    for cell in &mut buffer.content {
        if printable(cell.symbol()) != cell.symbol() {
            cell.set_char(char::REPLACEMENT_CHARACTER);
        }
        if !colour {
            cell.set_fg(Color::Reset).set_bg(Color::Reset);
        }
    }
}
