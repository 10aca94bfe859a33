//! Making a task.

use super::error::{TaskError, check_text};
use super::saved::{Saved, commit};
use super::timestamps::now;
use crate::aitasks::refuse_if_counted;
use crate::model::task::task_text;
use crate::report::Result;
use crate::report::text::one_line;
use crate::store::{Project, begin_write, next_task_id};

/// How much of the title goes into the commit's subject.
const SUBJECT_TITLE_CHARS: usize = 60;

/// Makes and commits a task with the next free id.
pub fn create(project: &Project, title: &str, labels: &[String], text: &[u8]) -> Result<Saved> {
    let title = one_line(title, usize::MAX);
    if title.is_empty() {
        return Err(TaskError::NoTitle.into());
    }
    check_text(text)?;
    project.require_tasks()?;
    refuse_if_counted(project.root_git()?, project.is_standalone())?;

    let writer = begin_write(project)?;
    let id = next_task_id(project)?;
    let path = project.task_dir().join(format!("{}_{}.md", id.marker(), task_text::slug(&title)));
    writer.create(&id, &path, &content(&title, labels, text))?;
    let subject =
        format!("ait: Add task {}: {}", id.marker(), one_line(&title, SUBJECT_TITLE_CHARS));
    commit(&writer, &id, &[&path], &subject)?;
    let file = project.task_at(id, &path)?;
    Saved::published(writer, project, file, true)
}

/// The new task file. Its front matter has the keys that aitasks gives a new task. The title is
/// also written as a heading, because the slug in the file name loses case and punctuation.
fn content(title: &str, labels: &[String], text: &[u8]) -> Vec<u8> {
    let labels: Vec<_> = labels.iter().map(|label| label_name(label)).collect();
    let (labels, now) = (labels.join(", "), now());
    let front_matter = format!(
        "---\npriority: medium\neffort: medium\ndepends: []\nissue_type: feature\nstatus: Ready\n\
         labels: [{labels}]\ncreated_at: {now}\nupdated_at: {now}\n---\n"
    );
    let (heading, text) = (format!("# {title}\n"), task_text::normalized(text));
    let rest = text.strip_prefix(heading.as_bytes()).map_or(text.clone(), task_text::normalized);
    task_text::replace(front_matter.as_bytes(), &[heading.as_bytes(), b"\n", &rest].concat())
}

/// Reduces a label to characters that need no YAML quotes, because aitasks reads labels without a
/// YAML parser.
fn label_name(label: &str) -> String {
    label.split('-').map(task_text::slug).collect::<Vec<_>>().join("-")
}
