//! The board: tasks, agents and notes on one live screen.
//!
//! One thread owns the [`App`], changes it (`update` for events, `control` for keys) and draws it
//! (`view`). Slow work runs on other threads, which send it a [`BoardEvent`]: `watch` notices
//! changes, `feeds` read, and `jobs` call the same operations as the command line. No timer runs,
//! so an idle board uses no CPU.

mod app;
mod bindings;
mod control;
mod draft_state;
mod event;
mod feeds;
mod jobs;
mod message;
mod open;
mod prompt;
mod task_contents;
mod task_list;
mod update;
mod view;
mod watch;

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use self::app::App;
pub use self::app::BoardOptions;
use self::event::BoardEvent;
use self::jobs::Jobs;
use self::message::Message;
pub use self::message::Tone;
use super::widgets::Screen;
use crate::ops::caller::Caller;
use crate::report::Result;

/// The longest that a frame is put off, to handle more events or to wait for the selected task to
/// be read. Without the wait, empty boxes would flash at each move of the cursor. Without the
/// limit, a stream of events would stop all drawing.
const FRAME_WAIT_LIMIT: Duration = Duration::from_millis(25);

/// Runs the board until the user quits, then restores the terminal.
pub fn run(caller: &Caller, options: BoardOptions) -> Result<Closed> {
    let (sender, events) = mpsc::channel();
    let mut app = App::start(caller, options, sender.clone())?;
    let mut screen = Screen::open(&sender)?;
    screen.draw(|frame| view::draw(frame, &mut app))?;
    app.go_live(caller)?;
    loop {
        let mut next = events.recv().ok();
        let due = Instant::now() + FRAME_WAIT_LIMIT;
        while let Some(event) = next.take() {
            app.handle(event);
            if let Some(left) = due.checked_duration_since(Instant::now()).filter(|_| !app.leaving)
            {
                next =
                    events.recv_timeout(if app.is_opening() { left } else { Duration::ZERO }).ok();
            }
        }
        // A failed draw means that the terminal has hung up. It is not returned as an error,
        // because running jobs must still be waited for.
        if app.leaving || screen.draw(|frame| view::draw(frame, &mut app)).is_err() {
            break;
        }
    }
    Ok(Closed { jobs: app.close(), events })
}

/// A board that has closed, but whose jobs may still be running. [`Self::finish`] waits for them,
/// so that quitting does not lose a note that is being sent.
pub struct Closed {
    jobs: Jobs,
    events: Receiver<BoardEvent>,
}

impl Closed {
    pub fn is_busy(&self) -> bool {
        self.jobs.is_busy()
    }

    /// Waits for the jobs, and returns the messages that came too late to be shown on the board.
    pub fn finish(self) -> Vec<Message> {
        self.jobs.finish();
        let message =
            |event| if let BoardEvent::Message(message) = event { Some(message) } else { None };
        self.events.try_iter().filter_map(message).collect()
    }
}
