//! Writing the receipts that acknowledge notes. Unlike a note, a receipt that cannot be committed
//! does not stay in the task file.

use std::collections::HashSet;
use std::path::Path;

use jiff::Timestamp;

use crate::model::inbox::{Inbox, Receipt, ReceiptMode};
use crate::model::{NoteId, TaskId, timestamp};
use crate::ops::sync::{self, Synced};
use crate::report::text::counted;
use crate::report::{Error, Explain, Result, ResultLine, Warning};
use crate::store::{Project, TaskFile, TaskMissing, begin_write};
use crate::sys::random_hex;

/// The code of the result line for a failure.
pub const ERROR: &str = "READ_ERROR";

#[derive(Debug)]
pub struct Acknowledged {
    pub file: TaskFile,
    /// `None` if every note had a receipt already.
    pub receipt: Option<Receipt>,
    /// The result of the push in [`Self::publish`].
    pub synced: Synced,
    /// How many notes stay unread because the agent that asked was not shown them.
    pub not_shown: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("task {task} has no note {id}")]
pub struct UnknownNote {
    task: TaskId,
    id: NoteId,
}

impl Explain for UnknownNote {
    fn reason(&self) -> String {
        format!("unknown-note-id:{}", self.id)
    }

    fn hint(&self) -> Option<String> {
        Some(format!("`taskpost inbox {}` lists its unread notes", self.task))
    }
}

impl Acknowledged {
    /// Pushes a new receipt, if the task data is shared.
    #[must_use]
    pub fn publish(self, project: &Project) -> Self {
        if self.receipt.is_some() { Self { synced: sync::publish(project), ..self } } else { self }
    }

    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let left = (self.not_shown > 0).then(|| {
            let notes = counted(self.not_shown, "note");
            Warning::new(format!("left unread: {notes} that you have not been shown"))
                .with_hint("read each with `show`, then acknowledge it by its id")
        });
        left.into_iter().chain(self.synced.warnings("the receipt"))
    }

    pub fn line(&self) -> ResultLine {
        self.line_at(&self.file.relative_path)
    }

    /// The result line with `path` as the task file's path, for a caller that reaches the file by
    /// another path, as from another project.
    pub fn line_at(&self, path: &Path) -> ResultLine {
        let Some(receipt) = &self.receipt else {
            return ResultLine::new("READ_NOOP").field("task", &self.file.id);
        };
        ResultLine::new(if self.synced.failure.is_some() {
            "READ_RECORDED_UNPUSHED"
        } else {
            "READ_RECORDED"
        })
        .field("id", &receipt.id)
        .field("path", path.display())
        .field("count", receipt.ids.len())
    }
}

/// The result line for a success or a failure.
pub fn line(outcome: &Result<Acknowledged>) -> ResultLine {
    outcome.as_ref().map_or_else(error_line, Acknowledged::line)
}

pub fn error_line(error: &Error) -> ResultLine {
    match error.downcast_ref::<TaskMissing>() {
        Some(missing) => ResultLine::new("READ_TARGET_MISSING").field("task", &missing.id),
        None => ResultLine::error(ERROR, error),
    }
}

/// Commits one receipt for the notes in `ids` that are not acknowledged yet, in the order given.
pub fn store(
    project: &Project,
    file: TaskFile,
    ids: &[NoteId],
    mode: ReceiptMode,
) -> Result<Acknowledged> {
    let writer = begin_write(project)?;
    let file = project.follow(&file)?;
    let task = &file.id;
    let receipt = writer.add_receipt(&file, |inbox| {
        let ids = still_unread(inbox, task, ids)?;
        let now = Timestamp::now();
        let id = NoteId::new(now, &random_hex(NoteId::BYTES))?;
        let receipt = Receipt { id, by: task.clone(), at: timestamp(now), mode, ids };
        Ok(Some(receipt).filter(|receipt| !receipt.ids.is_empty()))
    })?;
    Ok(Acknowledged { file, receipt, synced: Synced::default(), not_shown: 0 })
}

fn still_unread(inbox: &Inbox, task: &TaskId, ids: &[NoteId]) -> Result<Vec<NoteId>, UnknownNote> {
    let known: HashSet<_> = inbox.notes().map(|note| &note.id).collect();
    if let Some(id) = ids.iter().find(|id| !known.contains(id)) {
        return Err(UnknownNote { task: task.clone(), id: id.clone() });
    }
    let mut seen = HashSet::new();
    Ok(ids
        .iter()
        .filter(|id| inbox.receipt_for(id).is_none() && seen.insert(*id))
        .cloned()
        .collect())
}
