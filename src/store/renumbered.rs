//! Settling an id that two clones have each given to a new task, and remembering that it was done.
//!
//! The task that reached the remote first keeps the id. The other has never left its machine, so
//! only that machine has anything to put right.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File as DiskFile};
use std::path::{Path, PathBuf};

use super::document_path::{Document, Place};
use super::exchange::folder_of;
use super::new_id;
use super::project::Project;
use super::remote::File;
use crate::model::TaskId;
use crate::model::merge::three_way::Sides;
use crate::model::task::Renumbering;
use crate::report::{IoContext, Result};
use crate::sys::fs::{if_found, names_in, sync_folder};

const PREFIX: &str = "renumbered.";
const UNFOLLOWED: &str = ".new";

/// New ids for those of my new tasks whose ids they have used too.
pub fn settle_clashes(project: &Project, trees: Sides<&Vec<File>>) -> Result<Renumbering> {
    let Sides { base, mine, theirs } = trees.map(|files| tasks_in(project, files));
    let is_clash = |(id, file): &(&TaskId, &&File)| {
        !base.contains_key(id) && theirs.get(id).is_some_and(|their| their != *file)
    };
    let clashes: Vec<_> = mine.iter().filter(is_clash).map(|(id, _)| id).collect();
    let mut renumbering = Renumbering::default();
    if clashes.is_empty() {
        return Ok(renumbering);
    }
    let mut used: BTreeSet<_> = mine.keys().chain(theirs.keys()).cloned().collect();
    used.extend(project.tasks()?.into_iter().map(|file| file.id));
    let first_free = new_id::next(project)?;
    // Parents sort before their children, which move with them.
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

fn tasks_in<'a>(project: &Project, files: &'a [File]) -> BTreeMap<TaskId, &'a File> {
    let task =
        |file: &File| Place::of(project, &file.path).filter(|it| it.document == Document::Task);
    files.iter().filter_map(|file| Some((task(file)?.task, file))).collect()
}

/// One task's change of id. Each is an empty file, renamed once local state has followed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renumbered {
    pub from: TaskId,
    pub to: TaskId,
}

impl Renumbered {
    /// Every one there has been, oldest first.
    pub fn all(project: &Project) -> Result<Vec<Self>> {
        Self::list(project, |name| Some(name.trim_end_matches(UNFOLLOWED)))
    }

    /// Those that claims and sessions do not know of yet, oldest first.
    pub fn unfollowed(project: &Project) -> Result<Vec<Self>> {
        Self::list(project, |name| name.strip_suffix(UNFOLLOWED))
    }

    /// The id that `task` has after these changes.
    pub fn last_id<'a>(changes: impl IntoIterator<Item = &'a Self>, task: &TaskId) -> TaskId {
        let follow =
            |id: TaskId, change: &Self| if change.from == id { change.to.clone() } else { id };
        changes.into_iter().fold(task.clone(), follow)
    }

    pub fn mark_followed(&self, project: &Project) -> Result<()> {
        let [new, followed] = self.paths(&folder_of(project)?);
        Ok(if_found(fs::rename(&new, followed)).map(drop).context("move", new)?)
    }

    pub(super) fn record(folder: &Path, renumbering: &Renumbering) -> Result<()> {
        for (from, to) in renumbering.0.clone() {
            let [new, followed] = Self { from, to }.paths(folder);
            if fs::symlink_metadata(&new).is_err() && !followed.exists() {
                DiskFile::create_new(&new).context("create", new)?;
                sync_folder(folder)?;
            }
        }
        Ok(())
    }

    fn paths(&self, folder: &Path) -> [PathBuf; 2] {
        [UNFOLLOWED, ""]
            .map(|suffix| folder.join(format!("{PREFIX}{}-{}{suffix}", self.from, self.to)))
    }

    fn list(project: &Project, pick: fn(&str) -> Option<&str>) -> Result<Vec<Self>> {
        let parse = |name: &String| {
            let (from, to) = pick(name.strip_prefix(PREFIX)?)?.split_once('-')?;
            Some(Self { from: from.parse().ok()?, to: to.parse().ok()? })
        };
        let mut all: Vec<_> = names_in(&folder_of(project)?)?.iter().filter_map(parse).collect();
        // A new id is higher than all before it.
        all.sort_by(|a, b| a.to.cmp(&b.to));
        Ok(all)
    }
}

/// A task that stays the same one while no lock is held, though a sync gives its id to another.
#[derive(Debug)]
pub struct Tracked {
    id: TaskId,
    earlier: Vec<Renumbered>,
}

impl Tracked {
    /// The task that has this id at present.
    pub fn new(project: &Project, id: &TaskId) -> Result<Self> {
        Ok(Self { id: id.clone(), earlier: Renumbered::all(project)? })
    }

    pub fn id_now(&self, project: &Project) -> Result<TaskId> {
        let all = Renumbered::all(project)?;
        Ok(Renumbered::last_id(all.iter().filter(|it| !self.earlier.contains(it)), &self.id))
    }
}

impl fmt::Display for Renumbered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { from, to } = self;
        write!(f, "task {from} is now task {to}: another clone used that id first")
    }
}
