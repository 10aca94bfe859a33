//! The ledger: a record of what was installed, and of what each file contained before.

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
use crate::sessions::Version;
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

/// What is needed to restore one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    /// The file's text without any of taskpost's edits. `None` if taskpost created the file.
    pub text: Option<String>,
    /// The hash of the file as taskpost left it, which shows whether the user has edited it since.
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
    #[serde(default)]
    version: Version,
    /// The edits that are installed for each agent.
    pub agents: BTreeMap<String, Vec<PlacedEdit>>,
    pub files: BTreeMap<PathBuf, Original>,
    /// The folders that taskpost created, which it removes again once they are empty.
    folders: BTreeSet<PathBuf>,
}

pub struct Ledger {
    pub contents: LedgerContents,
    path: PathBuf,
    _lock: Option<File>,
}

impl Ledger {
    pub fn open(locations: &Locations) -> Result<Self> {
        // The lock keeps two installers from overwriting each other's changes. It is taken on the
        // home folder, so that merely reading the ledger creates no file. A failure to lock is
        // ignored: some network file systems cannot lock a folder, and one person's installs seldom
        // overlap.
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

    /// Applies `changes` to the user's files, and saves `contents` as the new ledger.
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

        // Before any file changes, save the old contents merged with the new. A crash part of the
        // way through then loses no file's original text.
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
        let tidied = self.tidy();
        applied.and(tidied)
    }

    /// Removes the empty folders that taskpost created. Then saves the ledger, unless no agent is
    /// installed any more, in which case the ledger is deleted.
    fn tidy(&mut self) -> Result<()> {
        let is_over = self.contents.agents.is_empty();
        if is_over {
            fs::remove_file(&self.path).context("remove", &self.path)?;
        }
        // In reverse order each folder comes before its parent. Removing a folder that is not empty
        // fails, which leaves it in place.
        for folder in self.contents.folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
        self.contents.folders.retain(|folder| folder.exists());
        if is_over { Ok(()) } else { self.write(&self.contents) }
    }

    fn write(&self, contents: &LedgerContents) -> Result<()> {
        // The folder is private because the ledger has copies of settings, which can contain API
        // keys.
        if let Some(folder) = self.path.parent() {
            make_private_folder(folder)?;
        }
        let json = serde_json::to_vec_pretty(contents).context("write", &self.path)?;
        Ok(write_durably(&self.path, &json)?)
    }
}
