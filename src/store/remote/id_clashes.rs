//! Choosing new ids for tasks whose ids another clone has used too.
//!
//! The task that reached the remote first keeps the id. The other task has never left this machine,
//! so no other clone has anything to correct.

use std::collections::{BTreeMap, BTreeSet};

use crate::git::TreeFile;
use crate::model::TaskId;
use crate::model::merge::three_way::Sides;
use crate::model::task::Renumbering;
use crate::report::Result;
use crate::store::document_path::{Document, DocumentPath};
use crate::store::new_id::next_task_id;
use crate::store::project::Project;

/// Chooses a new id for each task that was created locally (in `mine` but not in `base`) if the
/// remote (`theirs`) has a different task with the same id.
pub fn renumber_clashes(project: &Project, trees: Sides<&Vec<TreeFile>>) -> Result<Renumbering> {
    let Sides { base, mine, theirs } = trees.map(|files| tasks_in(project, files));
    let is_clash = |(id, file): &(&TaskId, &&TreeFile)| {
        !base.contains_key(id) && theirs.get(id).is_some_and(|their| their != *file)
    };
    let clashes: Vec<_> = mine.iter().filter(is_clash).map(|(id, _)| id).collect();
    let mut renumbering = Renumbering::default();
    if clashes.is_empty() {
        return Ok(renumbering);
    }
    let mut used: BTreeSet<_> = mine.keys().chain(theirs.keys()).cloned().collect();
    used.extend(project.tasks()?.into_iter().map(|file| file.id));
    let first_free = next_task_id(project)?;
    // A parent sorts before its children, and renumbering it renumbers them too, so they are
    // skipped.
    for id in clashes {
        if renumbering.of(id).is_some() {
            continue;
        }
        let highest = used.iter().rfind(|other| other.parent() == id.parent()).unwrap_or(id);
        let new = if id.parent().is_some() {
            highest.next()
        } else {
            highest.next().max(first_free.clone())
        };
        used.insert(new.clone());
        renumbering.0.insert(id.clone(), new);
    }
    let children: Vec<_> =
        mine.keys().filter_map(|id| Some((id.clone(), renumbering.of(id)?))).collect();
    renumbering.0.extend(children);
    Ok(renumbering)
}

fn tasks_in<'a>(project: &Project, files: &'a [TreeFile]) -> BTreeMap<TaskId, &'a TreeFile> {
    let task = |file: &TreeFile| {
        DocumentPath::of(project, &file.path).filter(|it| it.document == Document::Task)
    };
    files.iter().filter_map(|file| Some((task(file)?.task, file))).collect()
}
