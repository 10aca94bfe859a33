//! Applies each event to the board's state.

use super::app::{App, Mode};
use super::draft_state::Versions;
use super::event::BoardEvent;
use super::open::Open;
use super::prompt::Purpose;
use super::task_contents::TaskContents;
use crate::model::TaskId;
use crate::report::Result;

impl App {
    pub fn handle(&mut self, event: BoardEvent) {
        match event {
            BoardEvent::Input(input) => self.input(input),
            BoardEvent::Changed(change) => self.look_again(change),
            BoardEvent::Tasks(tasks) => self.list.set_tasks(tasks),
            BoardEvent::Status(status) => {
                self.exit_watchers.watch(&status, &self.events);
                self.turn_timer.watch(&status, &self.events);
                self.list.set_status(status);
            }
            BoardEvent::Opened(task, contents) => self.opened(task, contents),
            BoardEvent::Checked(staleness) => {
                if let Some(open) = &mut self.open {
                    open.set_staleness(staleness);
                }
            }
            BoardEvent::Completer(completer) => {
                if let Mode::Prompt(prompt) = &mut self.mode
                    && matches!(prompt.purpose, Purpose::Draft)
                {
                    prompt.completer = Some(completer);
                    prompt.complete();
                }
            }
            BoardEvent::History(task, history) => {
                if matches!(self.mode, Mode::Browse) && self.wanted.as_ref() == Some(&task) {
                    self.mode = Mode::Versions(Versions::new(task, &history));
                    self.messages.clear();
                }
            }
            BoardEvent::Draft(event) => {
                if let Some(drafting) = &mut self.drafting {
                    drafting.take(event);
                }
            }
            BoardEvent::DraftEnded => self.drafting = None,
            BoardEvent::Jumped => self.leaving |= self.closes_on_jump,
            BoardEvent::Message(message) => self.show(message),
        }
        self.follow_selection();
    }

    fn opened(&mut self, task: TaskId, contents: Result<TaskContents>) {
        if self.wanted.as_ref() != Some(&task) {
            return;
        }
        let open = self.open.get_or_insert_with(|| Open::new(task));
        let before = open.thread_notes().count();
        open.update(contents);
        if open.thread_notes().count() != before {
            self.feeds.staleness.ask(open.notes_to_check());
        }
    }
}
