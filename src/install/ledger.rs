//! The record of what was installed, and of what the files held before.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::disk::{self, SettingsChange};
use super::edit::Edit;
use super::error::InstallError;
use super::locations::Locations;
use crate::report::text::hex;
use crate::report::{IoContext, Result};
use crate::sys::fs::{if_found, make_private_folder, write_durably};

/// An edit, and the real path of its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedEdit {
    pub file: PathBuf,
    pub edit: Edit,
}

impl PlacedEdit {
    pub fn same_slot(&self, other: &Self) -> bool {
        self.file == other.file && self.edit.same_slot(&other.edit)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    /// The file without anything of ours. `None` if we made it.
    pub text: Option<String>,
    /// Of the file as we left it.
    digest: Option<String>,
}

impl Original {
    pub fn new(text: Option<String>, installed: Option<&str>) -> Self {
        Self { text, digest: installed.map(digest) }
    }

    pub fn is_unedited(&self, now: Option<&str>) -> bool {
        self.digest == now.map(digest)
    }
}

fn digest(text: &str) -> String {
    hex(&Sha256::digest(text))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LedgerContents {
    pub agents: BTreeMap<String, Vec<PlacedEdit>>,
    pub files: BTreeMap<PathBuf, Original>,
    /// Those that we made.
    folders: BTreeSet<PathBuf>,
}

pub struct Ledger {
    pub contents: LedgerContents,
    path: PathBuf,
    _lock: Option<File>,
}

impl Ledger {
    pub fn open(locations: &Locations) -> Result<Self> {
        // The home folder is the lock, so that looking makes no file. Some network file systems
        // cannot lock a folder, and one person's installs seldom overlap.
        let lock = File::open(&locations.home).ok().filter(|home| home.lock().is_ok());
        let path = disk::resolve(&locations.ledger)?;
        let bytes = if_found(fs::read(&path)).context("read", &path)?;
        let contents =
            bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose().map_err(|error| {
                InstallError::DamagedLedger { path: path.clone(), problem: error.to_string() }
            })?;
        Ok(Self { contents: contents.unwrap_or_default(), path, _lock: lock })
    }

    pub fn placed_edits_of(&self, agent: &str) -> &[PlacedEdit] {
        self.contents.agents.get(agent).map_or(&[], Vec::as_slice)
    }

    /// Makes the changes, and makes `book` the record.
    pub fn commit(
        &mut self,
        mut contents: LedgerContents,
        changes: &[SettingsChange],
    ) -> Result<()> {
        if changes.is_empty() && contents == self.contents {
            return Ok(());
        }
        let written = changes.iter().filter(|change| change.after.is_some());
        let files = written.map(|change| &change.path).chain([&self.path]);
        contents.folders.extend(files.flat_map(|file| disk::missing_folders(file)));

        // Until the files have changed, the record covers both what was and what will be, so a
        // crash here loses no original.
        let mut both = self.contents.clone();
        both.agents.extend(contents.agents.clone());
        both.files.extend(contents.files.clone());
        both.folders.clone_from(&contents.folders);
        self.write(&both)?;
        let applied = disk::apply(changes);
        if applied.is_ok() {
            self.contents = contents;
        }
        self.contents.folders = both.folders;
        let normalized = self.tidy();
        applied.and(normalized)
    }

    /// Removes the folders of ours that are empty, and the ledger once it has nothing to tell.
    fn tidy(&mut self) -> Result<()> {
        let is_over = self.contents.agents.is_empty();
        if is_over {
            fs::remove_file(&self.path).context("remove", &self.path)?;
        }
        // In reverse, each folder comes before the one that holds it.
        for folder in self.contents.folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
        self.contents.folders.retain(|folder| folder.exists());
        if is_over { Ok(()) } else { self.write(&self.contents) }
    }

    fn write(&self, contents: &LedgerContents) -> Result<()> {
        // Settings can hold keys, and the ledger holds settings.
        if let Some(folder) = self.path.parent() {
            make_private_folder(folder)?;
        }
        let json = serde_json::to_vec_pretty(contents).context("write", &self.path)?;
        Ok(write_durably(&self.path, &json)?)
    }
}
