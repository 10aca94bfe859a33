//! Handles keys and pasted text, according to the board's mode.

use std::mem;

use ratatui::crossterm::event::{KeyCode, KeyEvent};

use super::app::{App, Focus, Mode};
use super::bindings::{self, KeyAction, Motion};
use super::draft_state::{Drafting, Versions};
use super::event::Changed;
use super::jobs::Job;
use super::message::Message;
use super::prompt::{Prompt, Purpose};
use crate::model::TaskId;
use crate::ops::notes::thread::ThreadNote;
use crate::ops::steering;
use crate::ops::tasks::Scope;
use crate::report::Warning;
use crate::ui::widgets::{Field, Input, cancels};

/// Why a key did nothing.
type Refusal = &'static str;

impl App {
    pub(super) fn input(&mut self, input: Input) {
        match (input, &mut self.mode) {
            (Input::Closed, _) => self.leaving = true,
            (Input::Key(key), _) => {
                // A key clears the messages. While the user is typing, warnings and failures stay,
                // since they may not have been read yet.
                let is_typing = matches!(self.mode, Mode::Prompt(_) | Mode::Filter(_));
                self.messages.retain(|message| is_typing && message.is_bad());
                match mem::replace(&mut self.mode, Mode::Browse) {
                    Mode::Browse => self.in_browse(key),
                    Mode::Filter(field) => self.in_filter(field, key),
                    Mode::Prompt(prompt) => self.in_prompt(prompt, key),
                    Mode::Versions(versions) => self.in_versions(versions, key),
                    Mode::Help => {}
                }
            }
            (Input::Paste(text), Mode::Filter(field)) => {
                field.insert(&text);
                self.list.set_filter(&field.text());
            }
            (Input::Paste(text), Mode::Prompt(prompt)) => {
                prompt.field.insert(&text);
                prompt.complete();
            }
            (Input::Paste(_) | Input::Resized, _) => {}
        }
    }

    fn in_browse(&mut self, key: KeyEvent) {
        if let Some(drafting) = self.drafting.as_ref().filter(|_| cancels(key)) {
            drafting.cancel.cancel();
        } else if let Some(Err(refusal)) = bindings::action(key).map(|action| self.act(action)) {
            self.show(Message::warning(Warning::new(refusal)));
        }
    }

    fn in_filter(&mut self, mut field: Field, key: KeyEvent) {
        match key.code {
            _ if cancels(key) => return self.list.set_filter(""),
            KeyCode::Enter => return,
            KeyCode::Up => self.list.step(-1),
            KeyCode::Down => self.list.step(1),
            _ => {
                field.press(key);
                self.list.set_filter(&field.text());
            }
        }
        self.mode = Mode::Filter(field);
    }

    fn in_prompt(&mut self, mut prompt: Box<Prompt>, key: KeyEvent) {
        if cancels(key) && !prompt.completions.is_empty() {
            prompt.completions.clear();
        } else if cancels(key) || prompt.press(key, &self.typed) {
            if !prompt.field.is_blank() {
                self.typed.push(prompt.field.text());
                if !cancels(key) {
                    self.submit(*prompt);
                }
            }
            return;
        }
        self.mode = Mode::Prompt(prompt);
    }

    fn submit(&mut self, Prompt { task, purpose, field, urgent, .. }: Prompt) {
        let text = field.text();
        let job = match purpose {
            Purpose::Send => Job::Send { to: task, text, urgent },
            Purpose::Reply { note, .. } => Job::Reply { from: task, note, text, urgent },
            Purpose::Steer => Job::Steer(task, text),
            Purpose::Guide => Job::Guide(task, text),
            Purpose::Draft => {
                let cancel = self.drafting.insert(Drafting::new(task.clone())).cancel.clone();
                self.focus = Focus::Text;
                let model = self.model.clone();
                return self.jobs.start(Job::Draft { task, prompt: text, model, cancel });
            }
        };
        self.begin("sending…", job);
    }

    fn in_versions(&mut self, mut versions: Versions, key: KeyEvent) {
        match bindings::action(key) {
            Some(KeyAction::Back | KeyAction::Quit | KeyAction::History) => return,
            Some(KeyAction::Move(motion)) => versions.apply(motion),
            Some(KeyAction::Open) if versions.cursor > 0 => {
                let number = versions.versions[versions.cursor].number;
                self.focus = Focus::Text;
                return self.begin("reverting…", Job::Revert(versions.task, number));
            }
            Some(KeyAction::Open) => {
                self.show(Message::warning(Warning::new("that is the current version")))
            }
            _ => {}
        }
        self.mode = Mode::Versions(versions);
    }

    fn act(&mut self, action: KeyAction) -> Result<(), Refusal> {
        match action {
            KeyAction::Move(motion) => self.apply(motion),
            KeyAction::NextPane => self.cycle_focus(1),
            KeyAction::PreviousPane => self.cycle_focus(2),
            KeyAction::Open if self.focus == Focus::Tasks => {
                self.focus = if self.has_notes() { Focus::Notes } else { Focus::Text };
            }
            KeyAction::Open => {}
            KeyAction::Back if self.focus == Focus::Tasks => self.list.set_filter(""),
            KeyAction::Back => self.focus = Focus::Tasks,
            KeyAction::Filter => {
                let mut field = Field::default();
                field.set(self.list.filter());
                (self.mode, self.focus) = (Mode::Filter(field), Focus::Tasks);
            }
            KeyAction::ToggleFinished => {
                self.scope = if self.scope == Scope::Open { Scope::All } else { Scope::Open };
                self.look_again(Changed::Tasks);
            }
            KeyAction::Reload => {
                Changed::ALL.into_iter().for_each(|change| self.look_again(change))
            }
            KeyAction::Help => self.mode = Mode::Help,
            KeyAction::Quit => self.leaving = true,
            KeyAction::Send => self.ask(Purpose::Send)?,
            KeyAction::Reply => self.reply()?,
            KeyAction::Acknowledge => self.acknowledge(false)?,
            KeyAction::AcknowledgeAll => self.acknowledge(true)?,
            KeyAction::Steer => self.ask(Purpose::Steer)?,
            KeyAction::Guide => self.ask(Purpose::Guide)?,
            KeyAction::Withdraw => self.withdraw()?,
            KeyAction::Pause => {
                let task = self.task()?;
                let is_paused = self.list.mail(&task).is_some_and(|mail| mail.paused);
                let operation = if is_paused { steering::resume } else { steering::pause };
                self.jobs.start(Job::Control(task, operation));
            }
            KeyAction::Jump => {
                let holder = self.list.holder(&self.task()?).ok_or("no agent holds this task")?;
                let pane = holder.pane.clone().ok_or("the holder is in no tmux pane")?;
                self.jobs.start(Job::Jump(pane));
            }
            KeyAction::Draft | KeyAction::History if self.drafting.is_some() => {
                return Err("a draft is being written; Esc cancels it");
            }
            KeyAction::Draft => {
                self.ask(Purpose::Draft)?;
                self.jobs.start(Job::Completer);
            }
            KeyAction::History => self.begin("reading the history…", Job::History(self.task()?)),
        }
        Ok(())
    }

    fn apply(&mut self, motion: Motion) {
        match (self.focus, &mut self.open) {
            (Focus::Tasks, _) => self.list.step(motion.rows(self.list.height)),
            (Focus::Notes, Some(open)) => open.move_in_notes(motion),
            (Focus::Text, Some(open)) => open.text.scroll(motion),
            (_, None) => {}
        }
    }

    fn cycle_focus(&mut self, steps: usize) {
        let order = [Focus::Tasks, Focus::Notes, Focus::Text];
        self.focus = order[(self.focus as usize + steps) % order.len()];
    }

    fn reply(&mut self) -> Result<(), Refusal> {
        let ThreadNote { note, .. } = self.received()?;
        if note.from.task.is_unidentified() {
            return Err(
                "this note's sender is unidentified, and takes no replies; a acknowledges it",
            );
        }
        self.ask(Purpose::Reply { note: note.id.clone(), to: note.from.clone() })
    }

    /// Acknowledges the note under the cursor, or all unread ones. Even then it lists their ids, so
    /// that a note which arrives meanwhile is not acknowledged unseen.
    fn acknowledge(&mut self, all: bool) -> Result<(), Refusal> {
        let open = self.open.as_ref().ok_or("no task is open")?;
        let thread_notes = if all { open.thread_notes().collect() } else { vec![self.received()?] };
        let unread = thread_notes.into_iter().filter(|thread_note| open.is_unread(thread_note));
        let notes: Vec<_> = unread.map(|thread_note| thread_note.note.id.clone()).collect();
        if notes.is_empty() {
            return Err(if all {
                "no note is unread"
            } else {
                "this note is acknowledged already"
            });
        }
        self.begin("acknowledging…", Job::Acknowledge(open.task.clone(), notes));
        Ok(())
    }

    /// Withdraws the selected task's waiting steer or, if there is none, all of its guidance.
    fn withdraw(&mut self) -> Result<(), Refusal> {
        let task = self.task()?;
        let operation = match self.list.mail(&task) {
            Some(mail) if mail.steer.is_some() => steering::clear_steer,
            Some(mail) if mail.guidance > 0 => steering::clear_guidance,
            _ => return Err("no steer and no guidance waits for this task"),
        };
        self.jobs.start(Job::Control(task, operation));
        Ok(())
    }

    /// Opens the prompt bar for the selected task.
    fn ask(&mut self, purpose: Purpose) -> Result<(), Refusal> {
        self.mode = Mode::Prompt(Prompt::new(self.task()?, purpose).into());
        Ok(())
    }

    fn begin(&mut self, doing: &str, job: Job) {
        self.messages = vec![Message::busy(doing)];
        self.jobs.start(job);
    }

    fn task(&self) -> Result<TaskId, Refusal> {
        self.list.selected().map(|task| task.id.clone()).ok_or("no task is selected")
    }

    /// The note under the cursor, if it was sent to the open task.
    fn received(&self) -> Result<&ThreadNote, Refusal> {
        if self.focus == Focus::Text {
            return Err("pick a note first: Tab goes to the tasks, then to the notes");
        }
        let open = self.open.as_ref().ok_or("no task is open")?;
        let thread_note = open.selected().ok_or("this task has no notes")?;
        (thread_note.to == open.task)
            .then_some(thread_note)
            .ok_or("this task sent that note; pick one sent to it")
    }

    pub(super) fn has_notes(&self) -> bool {
        self.open.as_ref().is_some_and(|open| !open.contents.threads.is_empty())
    }
}
