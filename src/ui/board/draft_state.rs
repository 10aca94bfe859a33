//! The state of a draft while it streams, and of the list of versions to revert to.

use super::bindings::Motion;
use super::open::Page;
use crate::model::TaskId;
use crate::ops::drafting::{Cancel, DraftEvent, History, Version};

pub struct Drafting {
    pub task: TaskId,
    pub cancel: Cancel,
    /// The lines shown above the reply, such as tool calls and `#` references that match no task.
    pub steps: Vec<String>,
    pub reply: String,
}

impl Drafting {
    pub fn new(task: TaskId) -> Self {
        Self { task, cancel: Cancel::default(), steps: Vec::new(), reply: String::new() }
    }

    pub fn take(&mut self, event: DraftEvent) {
        match event {
            DraftEvent::Unmatched(name) => self.steps.push(format!("#{name} matches no task")),
            DraftEvent::Asking => self.steps.push("asking the model".into()),
            DraftEvent::Text(text) => self.reply.push_str(&text),
            DraftEvent::Tool { name, argument } => {
                self.steps.push(format!("{name} {argument}"));
                self.reply.clear();
            }
        }
    }
}

pub struct Versions {
    pub task: TaskId,
    /// Newest first.
    pub versions: Vec<Version>,
    pub cursor: usize,
    pub preview: Page,
}

impl Versions {
    /// Starts on the version that a plain `revert` would restore.
    pub fn new(task: TaskId, history: &History) -> Self {
        let versions: Vec<_> = history.versions().iter().rev().cloned().collect();
        let cursor = history.undo_target().map_or(0, |target| versions.len() - target.number);
        Self { task, versions, cursor, preview: Page::default() }
    }

    /// A motion by lines picks another version. A motion by pages scrolls the version's preview.
    pub fn apply(&mut self, motion: Motion) {
        match motion {
            Motion::Lines(rows) => {
                let last = self.versions.len().saturating_sub(1);
                self.cursor = self.cursor.saturating_add_signed(rows).min(last);
                self.preview = Page::default();
            }
            Motion::Pages(_) => self.preview.scroll(motion),
        }
    }
}
