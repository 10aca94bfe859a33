//! Changing a task's text.

use super::error::{TaskError, check_text};
use super::saved::{Saved, commit};
use super::timestamps::touched;
use crate::model::TaskId;
use crate::model::merge::three_way::{self, Sides};
use crate::model::task::task_text;
use crate::report::Result;
use crate::store::{Project, TaskFile, TaskFinder, begin_write};

/// A task's text as it was when an edit began. No lock is taken, so the file may change before the
/// edit is saved.
#[derive(Debug)]
pub struct Opened {
    pub file: TaskFile,
    pub text: Vec<u8>,
}

impl Opened {
    pub fn read(project: &Project, task: &TaskId) -> Result<Self> {
        let file = TaskFinder::new(project).find_writable(task)?;

        Ok(Self { text: task_text::of(&file.read()?), file })
    }
}

/// Commits `text` in place of the text that was opened. Notes that arrived meanwhile are kept, and
/// so are other people's changes to other lines. A change to the same lines is an error.
pub fn edit(project: &Project, opened: &Opened, text: &[u8]) -> Result<Saved> {
    check_text(text)?;
    let mine = task_text::normalized(text);
    if mine.is_empty() && !opened.text.is_empty() {
        return Err(TaskError::NoText.into());
    }
    let writer = begin_write(project)?;
    let file = project.follow(&opened.file)?;
    let changed_meanwhile = || TaskError::ChangedMeanwhile(file.id.clone());
    let changed = writer.rewrite(&file, |old| {
        let sides = Sides { base: &opened.text, mine: &mine, theirs: &task_text::of(old) };
        let new =
            task_text::replace(old, &three_way::text(sides, None).ok_or_else(changed_meanwhile)?);
        Ok(if new == old { new } else { touched(new) })
    })?;
    if changed {
        let subject = format!("ait: Update task {}", file.id.marker());
        commit(&writer, &file.id, &[&file.relative_path], &subject)?;
    }
    Saved::published(writer, project, file, changed)
}
