//! Changing a task's text.

use super::error::{TaskError, check_text};
use super::saved::{Saved, commit};
use super::timestamps::touched;
use crate::model::TaskId;
use crate::model::merge::three_way::{self, Sides};
use crate::model::task::task_text;
use crate::report::Result;
use crate::store::{Project, TaskFile, TaskFinder, begin_write};

/// A task's own text as it was at one moment. It holds no lock.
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

/// Commits `text` in place of the text that was opened. Notes that came meanwhile stay, and so do
/// others' changes to other lines.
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
