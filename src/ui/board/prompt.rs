//! The bar under the open task, while a note, a word to an agent or a draft's prompt is typed.

use ratatui::crossterm::event::{KeyCode, KeyEvent};

use crate::model::inbox::Sender;
use crate::model::{NoteId, TaskId};
use crate::ops::drafting::{Completer, Completion};
use crate::ui::widgets::Field;

pub enum Purpose {
    Send,
    Reply { note: NoteId, to: Sender },
    Steer,
    Guide,
    Draft,
}

pub struct Prompt {
    /// Fixed when the bar opens, whatever then happens in the list.
    pub task: TaskId,
    pub purpose: Purpose,
    pub field: Field,
    pub urgent: bool,
    pub completer: Option<Completer>,
    pub completions: Vec<Completion>,
    /// A place among the completions.
    pub chosen: usize,
    /// How many texts back ↑ has gone, and what stood in the field before.
    recalled: (usize, String),
}

impl Prompt {
    pub fn new(task: TaskId, purpose: Purpose) -> Self {
        Self {
            task,
            purpose,
            field: Field::default(),
            urgent: false,
            completer: None,
            completions: Vec::new(),
            chosen: 0,
            recalled: Default::default(),
        }
    }

    /// Takes a key, and says whether it submits the text. `earlier` texts come oldest first.
    pub fn press(&mut self, key: KeyEvent, earlier: &[String]) -> bool {
        let count = self.completions.len();
        match key.code {
            KeyCode::Down if count > 0 => self.chosen = (self.chosen + 1) % count,
            KeyCode::Up | KeyCode::BackTab if count > 0 => {
                self.chosen = (self.chosen + count - 1) % count;
            }
            KeyCode::Tab if count > 0 => self.accept(),
            KeyCode::Enter if self.is_half_typed() => self.accept(),
            KeyCode::Enter => return true,
            KeyCode::Tab => self.switch(),
            KeyCode::Up => self.recall(1, earlier),
            KeyCode::Down => self.recall(-1, earlier),
            _ => {
                self.field.press(key);
                self.complete();
            }
        }
        false
    }

    pub fn complete(&mut self) {
        let typed = self.field.before_cursor();
        self.completions = self.completer.iter().flat_map(|it| it.complete(&typed)).collect();
        self.chosen = 0;
    }

    fn is_half_typed(&self) -> bool {
        let typed = self.field.before_cursor();
        self.completions.get(self.chosen).is_some_and(|it| typed[it.start..] != it.word)
    }

    fn accept(&mut self) {
        let Completion { start, word, .. } = &self.completions[self.chosen];
        let typed = self.field.before_cursor()[*start..].chars().count();
        self.field.replace_before_cursor(typed, &format!("{word} "));
        self.complete();
    }

    fn switch(&mut self) {
        match self.purpose {
            Purpose::Send | Purpose::Reply { .. } => self.urgent = !self.urgent,
            Purpose::Steer => self.purpose = Purpose::Guide,
            Purpose::Guide => self.purpose = Purpose::Steer,
            Purpose::Draft => {}
        }
    }

    fn recall(&mut self, steps: isize, earlier: &[String]) {
        let (back, unsent) = &mut self.recalled;
        if *back == 0 {
            *unsent = self.field.text();
        }
        *back = back.saturating_add_signed(steps).min(earlier.len());
        self.field.set(earlier.get(earlier.len() - *back).unwrap_or(unsent));
    }
}
