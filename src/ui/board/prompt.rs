//! The state of the prompt bar, in which a note, a steer, guidance or a draft's prompt is typed.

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
    /// The task that the text is for. It is fixed when the bar opens, so that a change in the list
    /// cannot redirect the text.
    pub task: TaskId,
    pub purpose: Purpose,
    pub field: Field,
    pub urgent: bool,
    pub completer: Option<Completer>,
    pub completions: Vec<Completion>,
    /// The selected completion, as an index into `completions`.
    pub chosen: usize,
    /// How many earlier texts ↑ has gone back, and what the field contained before the first ↑.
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

    /// Handles a key, and returns whether it submits the text. `earlier` has the texts that ↑
    /// brings back, oldest first.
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

    /// Whether the selected completion differs from what is typed, so that Enter should accept it.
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

    /// Handles Tab: toggles a note's urgency, or switches between a steer and guidance.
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
