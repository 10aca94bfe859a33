//! The board: tasks, agents and notes on one live screen.
//!
//! One thread keeps the [`App`] and draws it. All else runs on other threads and reports as an
//! [`BoardEvent`]: `watch` notices changes, `feeds` read, and `jobs` act through the operations that
//! the command line calls. No timer runs, so a board on which nothing happens sleeps.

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

/// How long a frame waits for a task that is being opened, which spares a flash of empty panes.
const FRAME_WAIT_LIMIT: Duration = Duration::from_millis(25);

/// Runs until the user leaves, and gives the terminal back.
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
        // A terminal that cannot be drawn on has hung up, and what was started must still finish.
        if app.leaving || screen.draw(|frame| view::draw(frame, &mut app)).is_err() {
            break;
        }
    }
    Ok(Closed { jobs: app.close(), events })
}

/// A board that has left the screen. A note on its way is not dropped with it.
pub struct Closed {
    jobs: Jobs,
    events: Receiver<BoardEvent>,
}

impl Closed {
    pub fn is_busy(&self) -> bool {
        self.jobs.is_busy()
    }

    /// Waits for the jobs, and gives the notices that nobody has seen.
    pub fn finish(self) -> Vec<Message> {
        self.jobs.finish();
        let message =
            |event| if let BoardEvent::Message(message) = event { Some(message) } else { None };
        self.events.try_iter().filter_map(message).collect()
    }
}
