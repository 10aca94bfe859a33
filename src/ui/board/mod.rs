//! The board: tasks, agents and notes on one live screen.
//!
//! One thread keeps the [`App`] and draws it. All else runs on other threads and reports as an
//! [`Event`]: `watch` notices changes, `feeds` read, and `jobs` act through the operations that
//! the command line calls. No timer runs, so a board on which nothing happens sleeps.

mod app;
mod control;
mod draft_state;
mod event;
mod feeds;
mod jobs;
mod keys;
mod list;
mod notice;
mod open;
mod prompt;
mod task_contents;
mod update;
mod view;
mod watch;

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use self::app::App;
pub use self::app::Start;
use self::event::Event;
use self::jobs::Jobs;
use self::notice::Notice;
pub use self::notice::Tone;
use super::widgets::Screen;
use crate::ops::caller::Caller;
use crate::report::Result;

/// How long a frame waits for a task that is being opened, which spares a flash of empty panes.
const FRAME_PATIENCE: Duration = Duration::from_millis(25);

/// Runs until the user leaves, and gives the terminal back.
pub fn run(caller: &Caller, start: Start) -> Result<Closed> {
    let (sender, events) = mpsc::channel();
    let mut app = App::start(caller, start, sender.clone())?;
    let mut screen = Screen::open(&sender)?;
    screen.draw(|frame| view::draw(frame, &mut app))?;
    app.go_live(caller)?;
    loop {
        let mut next = events.recv().ok();
        let due = Instant::now() + FRAME_PATIENCE;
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
    events: Receiver<Event>,
}

impl Closed {
    pub fn is_busy(&self) -> bool {
        self.jobs.is_busy()
    }

    /// Waits for the jobs, and gives the notices that nobody has seen.
    pub fn finish(self) -> Vec<Notice> {
        self.jobs.finish();
        let notice = |event| if let Event::Notice(notice) = event { Some(notice) } else { None };
        self.events.try_iter().filter_map(notice).collect()
    }
}
