//! The record of every task that a sync has given a new id.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::project::Project;
use crate::model::TaskId;
use crate::model::task::Renumbering;
use crate::report::{IoContext, Result};
use crate::sys::fs::{if_found, names_in, sync_folder};

const PREFIX: &str = "renumbered.";
/// The suffix that a record has until claims and sessions have been moved to the new id.
const UNFOLLOWED: &str = ".new";

/// One task's change of id. It is recorded as an empty file named `renumbered.<from>-<to>`, with
/// the suffix [`UNFOLLOWED`] at first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renumbered {
    pub from: TaskId,
    pub to: TaskId,
}

impl Renumbered {
    /// Every change of id in this clone, oldest first.
    pub(super) fn all_in(sync_folder: &Path) -> Result<Vec<Self>> {
        Self::list(sync_folder, |name| Some(name.trim_end_matches(UNFOLLOWED)))
    }

    /// The changes of id that have not been applied to claims and sessions yet, oldest first.
    pub fn unfollowed(project: &Project) -> Result<Vec<Self>> {
        Self::list(&project.sync_folder()?, |name| name.strip_suffix(UNFOLLOWED))
    }

    /// The id that `task` has after these changes.
    pub(super) fn last_id<'a>(
        changes: impl IntoIterator<Item = &'a Self>,
        task: &TaskId,
    ) -> TaskId {
        let follow =
            |id: TaskId, change: &Self| if change.from == id { change.to.clone() } else { id };
        changes.into_iter().fold(task.clone(), follow)
    }

    /// Records that this change has been applied to claims and sessions.
    pub fn set_followed(&self, project: &Project) -> Result<()> {
        let [new, followed] = self.paths(&project.sync_folder()?);
        Ok(if_found(fs::rename(&new, followed)).map(drop).context("move", new)?)
    }

    /// Durably records each change that is not recorded yet, so it is safe to repeat after a crash.
    pub(super) fn record(folder: &Path, renumbering: &Renumbering) -> Result<()> {
        for (from, to) in renumbering.0.clone() {
            let [new, followed] = Self { from, to }.paths(folder);
            if fs::symlink_metadata(&new).is_err() && !followed.exists() {
                fs::File::create_new(&new).context("create", new)?;
                sync_folder(folder)?;
            }
        }
        Ok(())
    }

    fn paths(&self, folder: &Path) -> [PathBuf; 2] {
        [UNFOLLOWED, ""]
            .map(|suffix| folder.join(format!("{PREFIX}{}-{}{suffix}", self.from, self.to)))
    }

    fn list(folder: &Path, pick: fn(&str) -> Option<&str>) -> Result<Vec<Self>> {
        let parse = |name: &String| {
            let (from, to) = pick(name.strip_prefix(PREFIX)?)?.split_once('-')?;
            Some(Self { from: from.parse().ok()?, to: to.parse().ok()? })
        };
        let mut all: Vec<_> = names_in(folder)?.iter().filter_map(parse).collect();
        // A new id is higher than all before it, so sorting by new id puts the oldest change first.
        all.sort_by(|a, b| a.to.cmp(&b.to));
        Ok(all)
    }
}

impl fmt::Display for Renumbered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { from, to } = self;
        write!(f, "task {from} is now task {to}: another clone used that id first")
    }
}
