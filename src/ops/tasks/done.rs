//! Finishing a task.

use std::path::PathBuf;

use super::loops::end_loops_on;
use super::saved::{Saved, commit};
use super::timestamps::{has_key, now, touched};
use crate::model::TaskId;
use crate::model::task::{FrontMatter, Parts, keys};
use crate::ops::caller::Caller;
use crate::ops::claims;
use crate::report::{Error, Result};
use crate::store::{DocumentPath, TaskFinder, begin_write};

/// The front matter key under which aitasks lists a parent's unfinished children.
const CHILDREN: &str = "children_to_implement";

/// A task that is done, and what it leaves unfinished.
#[derive(Debug)]
pub struct Finished {
    pub saved: Saved,
    pub unread: usize,
    pub open_children: Vec<TaskId>,
    /// Why the task's claim could not be ended.
    pub still_claimed: Option<Error>,
}

/// Marks a task as done, archives it with its plan, and ends its claim. If a run is interrupted,
/// running it again finishes the job.
pub fn done(caller: &Caller, task: &TaskId) -> Result<Finished> {
    let project = caller.project()?;
    TaskFinder::new(project).find_writable(task)?;
    claims::may_end(caller, task)?;
    let writer = begin_write(project)?;
    let file = project.task(task)?;

    let mut paths = Vec::new();
    if !file.archived {
        writer.rewrite(&file, |old| Ok(marked_done(old)))?;
    }
    if let Some(parent) = task.parent().and_then(|parent| project.task(&parent).ok())
        && writer.rewrite(&parent, |old| Ok(without_child(old, task)))?
    {
        paths.push(parent.relative_path);
    }
    let document_paths = DocumentPath::plans_of(project, task)?.into_iter();
    for document_path in document_paths.chain(DocumentPath::of(project, &file.relative_path)) {
        let [open, archived]: [PathBuf; 2] = [false, true]
            .map(|archived| DocumentPath { archived, ..document_path.clone() }.path(project));
        if !document_path.archived {
            writer.begin_move(task, &open, &archived)?;
        }
        paths.extend([open, archived]);
    }
    let paths = writer.uncommitted(&paths)?;
    if !paths.is_empty() {
        let subject = format!("ait: Archive completed {} task and plan files", task.marker());
        commit(&writer, task, &paths, &subject)?;
    }
    let file = project.task(task)?;
    let loops_ended = end_loops_on(&caller.state, project, task);
    let still_claimed = claims::end(caller, task, "it is done").and(loops_ended).err();
    let saved = Saved::published(writer, project, file, !paths.is_empty())?;
    let unread = saved.file.inbox()?.unread().count();
    let open_children = TaskFinder::new(project).open_children(&saved.file.id)?;
    Ok(Finished { saved, unread, open_children, still_claimed })
}

fn marked_done(file: &[u8]) -> Vec<u8> {
    let file = touched(keys::set(file, "status", "Done"));
    if has_key(&file, "completed_at") { file } else { keys::set(&file, "completed_at", &now()) }
}

/// The parent's file with `child` removed from its list of unfinished children.
fn without_child(parent: &[u8], child: &TaskId) -> Vec<u8> {
    let listed = FrontMatter::list(&parent[Parts::of(parent).yaml], CHILDREN);
    let is_other = |name: &&str| name.parse::<TaskId>().ok().as_ref() != Some(child);
    let left: Vec<_> = listed.iter().map(String::as_str).filter(is_other).collect();
    if left.len() == listed.len() {
        return parent.into();
    }
    touched(keys::set(parent, CHILDREN, &format!("[{}]", left.join(", "))))
}
