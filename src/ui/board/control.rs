//! What keys do.

use std::mem;

use ratatui::crossterm::event::{KeyCode, KeyEvent};

use super::app::{App, Focus, Mode};
use super::draft_state::{Drafting, Versions};
use super::event::Change;
use super::jobs::Job;
use super::keys::{self, Action, Motion};
use super::notice::Notice;
use super::prompt::{Prompt, Purpose};
use crate::model::TaskId;
use crate::ops::notes::thread::Post;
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
                // Whoever is typing may not have looked down yet.
                let is_typing = matches!(self.mode, Mode::Prompt(_) | Mode::Filter(_));
                self.notices.retain(|notice| is_typing && notice.is_bad());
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
        } else if let Some(Err(refusal)) = keys::action(key).map(|action| self.act(action)) {
            self.show(Notice::warning(Warning::new(refusal)));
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
        match keys::action(key) {
            Some(Action::Back | Action::Quit | Action::History) => return,
            Some(Action::Move(motion)) => versions.apply(motion),
            Some(Action::Open) if versions.cursor > 0 => {
                let number = versions.versions[versions.cursor].number;
                self.focus = Focus::Text;
                return self.begin("reverting…", Job::Revert(versions.task, number));
            }
            Some(Action::Open) => {
                self.show(Notice::warning(Warning::new("that is the present text")))
            }
            _ => {}
        }
        self.mode = Mode::Versions(versions);
    }

    fn act(&mut self, action: Action) -> Result<(), Refusal> {
        match action {
            Action::Move(motion) => self.apply(motion),
            Action::NextPane => self.cycle_focus(1),
            Action::PreviousPane => self.cycle_focus(2),
            Action::Open if self.focus == Focus::Tasks => {
                self.focus = if self.has_notes() { Focus::Notes } else { Focus::Text };
            }
            Action::Open => {}
            Action::Back if self.focus == Focus::Tasks => self.list.set_filter(""),
            Action::Back => self.focus = Focus::Tasks,
            Action::Filter => {
                let mut field = Field::default();
                field.set(self.list.filter());
                (self.mode, self.focus) = (Mode::Filter(field), Focus::Tasks);
            }
            Action::ToggleFinished => {
                self.scope = if self.scope == Scope::Open { Scope::All } else { Scope::Open };
                self.look_again(Change::Tasks);
            }
            Action::Reload => Change::ALL.into_iter().for_each(|change| self.look_again(change)),
            Action::Help => self.mode = Mode::Help,
            Action::Quit => self.leaving = true,
            Action::Send => self.ask(Purpose::Send)?,
            Action::Reply => self.reply()?,
            Action::Acknowledge => self.acknowledge(false)?,
            Action::AcknowledgeAll => self.acknowledge(true)?,
            Action::Steer => self.ask(Purpose::Steer)?,
            Action::Guide => self.ask(Purpose::Guide)?,
            Action::Withdraw => self.withdraw()?,
            Action::Pause => {
                let task = self.task()?;
                let is_paused = self.list.mail(&task).is_some_and(|mail| mail.paused);
                let operation = if is_paused { steering::resume } else { steering::pause };
                self.jobs.start(Job::Control(task, operation));
            }
            Action::Jump => {
                let holder = self.list.holder(&self.task()?).ok_or("no agent holds this task")?;
                let pane = holder.pane.clone().ok_or("its holder is in no tmux pane")?;
                self.jobs.start(Job::Jump(pane));
            }
            Action::Draft | Action::History if self.drafting.is_some() => {
                return Err("a draft is being written; Esc cancels it");
            }
            Action::Draft => {
                self.ask(Purpose::Draft)?;
                self.jobs.start(Job::Completer);
            }
            Action::History => self.begin("reading the history…", Job::History(self.task()?)),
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
        let Post { note, .. } = self.received()?;
        if note.from.task.is_unidentified() {
            return Err("this note's sender is unidentified, and takes no replies");
        }
        self.ask(Purpose::Reply { note: note.id.clone(), to: note.from.clone() })
    }

    /// Names each note, so that one which arrives meanwhile stays unread.
    fn acknowledge(&mut self, all: bool) -> Result<(), Refusal> {
        let open = self.open.as_ref().ok_or("no task is open")?;
        let posts = if all { open.posts().collect() } else { vec![self.received()?] };
        let unread = posts.into_iter().filter(|post| open.is_unread(post));
        let notes: Vec<_> = unread.map(|post| post.note.id.clone()).collect();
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

    fn withdraw(&mut self) -> Result<(), Refusal> {
        let task = self.task()?;
        let operation = match self.list.mail(&task) {
            Some(mail) if mail.user_note.is_some() => steering::clear_note,
            Some(mail) if mail.guidance > 0 => steering::clear_guidance,
            _ => return Err("no user note and no guidance waits for this task"),
        };
        self.jobs.start(Job::Control(task, operation));
        Ok(())
    }

    fn ask(&mut self, purpose: Purpose) -> Result<(), Refusal> {
        self.mode = Mode::Prompt(Prompt::new(self.task()?, purpose).into());
        Ok(())
    }

    fn begin(&mut self, doing: &str, job: Job) {
        self.notices = vec![Notice::busy(doing)];
        self.jobs.start(job);
    }

    fn task(&self) -> Result<TaskId, Refusal> {
        self.list.selected().map(|task| task.id.clone()).ok_or("no task is selected")
    }

    /// The note under the cursor, if it was sent to the open task.
    fn received(&self) -> Result<&Post, Refusal> {
        if self.focus == Focus::Text {
            return Err("pick a note first: Tab goes to the tasks, then to the notes");
        }
        let open = self.open.as_ref().ok_or("no task is open")?;
        let post = open.selected().ok_or("this task has no notes")?;
        (post.to == open.task)
            .then_some(post)
            .ok_or("this task sent that note; pick one sent to it")
    }

    pub(super) fn has_notes(&self) -> bool {
        self.open.as_ref().is_some_and(|open| !open.contents.threads.is_empty())
    }
}
