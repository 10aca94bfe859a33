//! The board's state. `update` changes it in response to events, and `control` in response to keys.

use std::sync::mpsc::Sender;

use super::draft_state::{Drafting, Versions};
use super::event::{BoardEvent, Changed};
use super::feeds::Feeds;
use super::jobs::Jobs;
use super::message::Message;
use super::open::Open;
use super::prompt::Prompt;
use super::task_list::List;
use super::watch::{self, ExitWatchers, TurnTimer};
use crate::model::TaskId;
use crate::ops::caller::Caller;
use crate::ops::settings::Settings;
use crate::ops::tasks::{self, Scope};
use crate::report::Result;
use crate::ui::widgets::Field;

/// How many tasks on either side of the cursor are read for the first frame. It is more than the
/// list shows on a screen, and reading every task first would delay that frame.
const FIRST_ROWS: usize = 64;

/// The box that the movement keys act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Tasks,
    Notes,
    Text,
}

/// What keys currently go to: the board itself, a text field, the list of versions or the help.
pub enum Mode {
    Browse,
    Filter(Field),
    Prompt(Box<Prompt>),
    Versions(Versions),
    Help,
}

pub struct App {
    pub repository: String,
    pub scope: Scope,
    pub list: List,
    /// The selected task, once it has been read.
    pub open: Option<Open>,
    pub focus: Focus,
    pub mode: Mode,
    pub drafting: Option<Drafting>,
    /// Shown at the foot until the next key, oldest first.
    pub messages: Vec<Message>,
    /// The texts typed into the prompt bar so far, oldest first, which ↑ brings back.
    pub typed: Vec<String>,
    pub leaving: bool,
    pub jobs: Jobs,
    pub model: Settings,
    /// The task whose contents were last requested. Contents that arrive for another are dropped.
    pub wanted: Option<TaskId>,
    pub closes_on_jump: bool,
    pub feeds: Feeds,
    pub exit_watchers: ExitWatchers,
    pub turn_timer: TurnTimer,
    pub events: Sender<BoardEvent>,
}

impl App {
    /// Reads only what the first frame needs. Call [`Self::go_live`] after drawing that frame.
    pub fn start(
        caller: &Caller,
        options: BoardOptions,
        events: Sender<BoardEvent>,
    ) -> Result<Self> {
        let (state, project) = (&caller.state, caller.project()?);
        let is_finished = |task| project.task(task).is_ok_and(|file| file.archived);
        let scope = if options.task.iter().any(is_finished) { Scope::All } else { Scope::Open };
        let mut list = List::default();
        let (tasks, missing) =
            tasks::preview(state, project, scope, options.task.as_ref(), FIRST_ROWS)?;
        list.set_tasks(tasks);
        list.missing = missing;
        options.task.inspect(|task| list.select(task));

        Ok(Self {
            repository: project.root().file_name().unwrap_or_default().to_string_lossy().into(),
            scope,
            list,
            open: None,
            focus: Focus::Tasks,
            mode: Mode::Browse,
            drafting: None,
            messages: Vec::new(),
            typed: Vec::new(),
            leaving: false,
            jobs: Jobs::new(caller.clone(), events.clone()),
            model: options.model,
            wanted: None,
            closes_on_jump: options.closes_on_jump,
            feeds: Feeds::start(state, project, &events),
            exit_watchers: ExitWatchers::default(),
            turn_timer: TurnTimer::default(),
            events,
        })
    }

    /// Reads the remaining tasks and starts watching for changes. No key is handled until this
    /// returns, so none can act on an incomplete list.
    pub fn go_live(&mut self, caller: &Caller) -> Result<()> {
        let (state, project) = (&caller.state, caller.project()?);
        self.feeds.status.ask(());
        self.follow_selection();
        if self.list.missing > 0 {
            self.list.set_tasks(tasks::list(state, project, self.scope)?);
        }
        watch::files(state.clone(), project.clone(), self.events.clone());
        Ok(())
    }

    /// Asks the feeds to read again whatever `change` may have made out of date.
    pub fn look_again(&self, change: Changed) {
        if change != Changed::Live {
            self.feeds.tasks.ask(self.scope);
        }
        if change != Changed::Tasks {
            self.feeds.status.ask(());
        }
        if let Some(task) = &self.wanted {
            self.feeds.contents.ask(task.clone());
        }
        if let (Changed::Branches, Some(open)) = (change, &self.open) {
            self.feeds.staleness.ask(open.notes_to_check());
        }
    }

    /// Shows a message at the foot of the board. Warnings and failures stay until the next key, so
    /// that a later message cannot hide them.
    pub fn show(&mut self, message: Message) {
        self.messages.retain(|shown| shown.is_bad() && *shown != message);
        if message.is_bad() || self.messages.is_empty() {
            self.messages.push(message);
        }
    }

    /// Whether the selected task's contents are still being read.
    pub fn is_opening(&self) -> bool {
        self.wanted.is_some() && self.open.is_none()
    }

    /// Cancels any draft, which leaves its task unchanged, and returns the jobs to wait for.
    pub fn close(self) -> Jobs {
        self.drafting.inspect(|drafting| drafting.cancel.cancel());
        self.jobs
    }

    /// Requests the selected task's contents, if the selection has changed.
    pub fn follow_selection(&mut self) {
        let selected = self.list.selected().map(|task| &task.id);
        if selected != self.wanted.as_ref() {
            (self.wanted, self.open) = (selected.cloned(), None);
            self.wanted.iter().for_each(|task| self.feeds.contents.ask(task.clone()));
        }
    }
}

#[derive(Default)]
pub struct BoardOptions {
    pub task: Option<TaskId>,
    /// The model and server for drafts, if the command line named them.
    pub model: Settings,
    /// Whether to quit after a jump to a pane. A board in a tmux popup would cover that pane.
    pub closes_on_jump: bool,
}
