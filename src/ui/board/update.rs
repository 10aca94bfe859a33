//! How each event changes what the board shows.

use super::app::{App, Mode};
use super::draft_state::Versions;
use super::event::Event;
use super::open::Open;
use super::prompt::Purpose;
use super::task_contents::Contents;
use crate::model::TaskId;
use crate::report::Result;

impl App {
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Input(input) => self.input(input),
            Event::Changed(change) => self.look_again(change),
            Event::Tasks(tasks) => self.list.set_tasks(tasks),
            Event::Status(status) => {
                self.vigil.keep(&status, &self.events);
                self.list.set_status(status);
            }
            Event::Opened(task, contents) => self.opened(task, contents),
            Event::Checked(staleness) => {
                if let Some(open) = &mut self.open {
                    open.set_staleness(staleness);
                }
            }
            Event::Completer(completer) => {
                if let Mode::Prompt(prompt) = &mut self.mode
                    && matches!(prompt.purpose, Purpose::Draft)
                {
                    prompt.completer = Some(completer);
                    prompt.complete();
                }
            }
            Event::History(task, history) => {
                if matches!(self.mode, Mode::Browse) && self.wanted.as_ref() == Some(&task) {
                    self.mode = Mode::Versions(Versions::new(task, &history));
                    self.notices.clear();
                }
            }
            Event::Draft(event) => {
                if let Some(drafting) = &mut self.drafting {
                    drafting.take(event);
                }
            }
            Event::DraftEnded => self.drafting = None,
            Event::Jumped => self.leaving |= self.closes_on_jump,
            Event::Notice(notice) => self.show(notice),
        }
        self.follow_selection();
    }

    fn opened(&mut self, task: TaskId, contents: Result<Contents>) {
        if self.wanted.as_ref() != Some(&task) {
            return;
        }
        let open = self.open.get_or_insert_with(|| Open::new(task));
        let before = open.posts().count();
        open.update(contents);
        if open.posts().count() != before {
            self.feeds.staleness.ask(open.notes_to_check());
        }
    }
}
