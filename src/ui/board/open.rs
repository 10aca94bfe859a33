//! The open task: its text, its notes, and how far each is scrolled.

use std::collections::HashMap;
use std::ops::Range;

use ratatui::text::Line;

use super::bindings::Motion;
use super::task_contents::TaskContents;
use crate::model::inbox::Note;
use crate::model::{NoteId, TaskId};
use crate::ops::notes::note_state::NoteState;
use crate::ops::notes::thread::ThreadNote;
use crate::ops::staleness::Staleness;
use crate::report::{Error, Result};

/// Scrollable text: lines that were wrapped for one width, and the part of them that is in view.
#[derive(Default)]
pub struct Page {
    pub lines: Vec<Line<'static>>,
    /// The width that the lines were wrapped for, or `None` if they must be laid out again.
    pub width: Option<u16>,
    pub top: usize,
    pub height: usize,
}

impl Page {
    pub fn scroll(&mut self, motion: Motion) {
        let last = self.lines.len().saturating_sub(self.height);
        self.top =
            self.top.saturating_add_signed(motion.rows(self.height.saturating_sub(1))).min(last);
    }

    pub fn in_view(&self) -> Range<usize> {
        self.top..self.lines.len().min(self.top + self.height)
    }

    /// Scrolls just enough to bring `lines` into view, or to show their start if they do not fit.
    pub fn reveal(&mut self, lines: &Range<usize>) {
        self.top = self.top.max(lines.end.saturating_sub(self.height)).min(lines.start);
    }
}

pub struct Open {
    pub task: TaskId,
    pub contents: TaskContents,
    /// Why the contents could not be read.
    pub problem: Option<Error>,
    pub staleness: HashMap<NoteId, Staleness>,
    pub text: Page,
    pub notes: Page,
    /// For each note, the range of its lines in `notes`.
    pub spans: Vec<Range<usize>>,
    /// The selected note, as an index into [`Self::thread_notes`].
    pub cursor: usize,
}

impl Open {
    pub fn new(task: TaskId) -> Self {
        Self {
            task,
            contents: TaskContents::default(),
            problem: None,
            staleness: HashMap::new(),
            text: Page::default(),
            notes: Page::default(),
            spans: Vec::new(),
            cursor: 0,
        }
    }

    /// Replaces the contents with newly read ones. The cursor stays on its note, so that a key
    /// never acts on a note that has only just arrived. If its note has just been acknowledged, the
    /// cursor moves to the first unread one.
    pub fn update(&mut self, read: Result<TaskContents>) {
        let (contents, problem) =
            read.map_or_else(|it| (TaskContents::default(), Some(it)), |it| (it, None));
        self.problem = problem;
        if contents == self.contents {
            return;
        }
        let before = self
            .selected()
            .map(|thread_note| (thread_note.note.id.clone(), self.is_unread(thread_note)));
        (self.contents, self.text.width, self.notes.width) = (contents, None, None);
        let same = before
            .as_ref()
            .and_then(|(id, _)| self.thread_notes().position(|it| it.note.id == *id));
        self.cursor = same.unwrap_or(0);
        let is_read = self.selected().is_some_and(|thread_note| !self.is_unread(thread_note));
        if is_read && before.is_none_or(|(_, was_unread)| was_unread) {
            let unread = self.thread_notes().position(|thread_note| self.is_unread(thread_note));
            self.cursor = unread.unwrap_or(self.cursor);
        }
    }

    /// Stores the results for this task's notes. Others are ignored, since a check can finish after
    /// another task has been opened.
    pub fn set_staleness(&mut self, mut staleness: HashMap<NoteId, Staleness>) {
        let own = self
            .thread_notes()
            .filter_map(|thread_note| staleness.remove_entry(&thread_note.note.id));
        let own: HashMap<_, _> = own.collect();
        if !own.is_empty() && own != self.staleness {
            (self.staleness, self.notes.width) = (own, None);
        }
    }

    pub fn thread_notes(&self) -> impl Iterator<Item = &ThreadNote> {
        self.contents.threads.iter().flatten()
    }

    pub fn selected(&self) -> Option<&ThreadNote> {
        self.thread_notes().nth(self.cursor)
    }

    /// Whether this task has yet to acknowledge the note. Threads also contain replies that this
    /// task sent, which are for the other task to acknowledge.
    pub fn is_unread(&self, thread_note: &ThreadNote) -> bool {
        thread_note.to == self.task && thread_note.state != NoteState::Acknowledged
    }

    /// The notes to check for staleness. Unread notes come first, since the check has a time limit.
    pub fn notes_to_check(&self) -> Vec<Note> {
        let mut thread_notes: Vec<_> = self.thread_notes().collect();
        thread_notes.sort_by_key(|thread_note| !self.is_unread(thread_note));
        thread_notes.into_iter().map(|thread_note| thread_note.note.clone()).collect()
    }

    /// A motion by lines scrolls through the selected note, and goes to its neighbour only once the
    /// note's end is in view. A motion by pages scrolls, and the cursor follows.
    pub fn move_in_notes(&mut self, motion: Motion) {
        let Some(span) = self.spans.get(self.cursor) else { return };
        let (before, last) = (self.notes.in_view(), self.spans.len() - 1);
        let rows = motion.rows(1);
        let has_more = if rows < 0 { span.start < before.start } else { span.end > before.end };
        if matches!(motion, Motion::Lines(_)) && !has_more {
            self.cursor = self.cursor.saturating_add_signed(rows).min(last);
            return self.notes.reveal(&self.spans[self.cursor]);
        }
        self.notes.scroll(motion);
        let now = self.notes.in_view();
        if matches!(motion, Motion::Pages(_)) {
            self.cursor = match rows {
                ..0 if now.start == 0 => 0,
                0.. if now.end == self.notes.lines.len() => last,
                _ => self.spans.partition_point(|span| span.end <= now.start).min(last),
            };
        }
    }
}
