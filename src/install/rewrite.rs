//! Working out one file's new text, and what the ledger must remember of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::disk::{self, SettingsChange};
use super::edit::{self, Edit};
use super::error::InstallError;
use super::ledger::Original;
use super::revise::Edited;
use crate::report::Result;

/// The change to one file, and the ledger's new entry for that file.
pub struct Rewrite {
    pub change: SettingsChange,
    /// `None` if none of taskpost's edits remain in the file.
    pub original: Option<Original>,
}

/// The edits that concern one file while one agent is installed or uninstalled.
pub struct FileEdits<'a> {
    /// This agent's edits that may be in the file already.
    pub had: Vec<&'a Edit>,
    /// This agent's edits that the file must have afterwards.
    pub wanted: Vec<&'a Edit>,
    /// The edits of all agents that the file must have afterwards, including `wanted`.
    pub staying: Vec<&'a Edit>,
}

impl FileEdits<'_> {
    pub fn rewrite(&self, path: &Path, originals: &BTreeMap<PathBuf, Original>) -> Result<Rewrite> {
        let before = disk::read(path)?;
        let fault = |problem| InstallError::Unreadable { path: path.into(), problem };
        let theirs = self.without_ours(before.clone(), originals.get(path)).map_err(fault)?;
        if self.staying.is_empty() {
            let change = SettingsChange { path: path.into(), before, after: theirs };
            return Ok(Rewrite { change, original: None });
        }
        let after = self.with_wanted(before.clone()).map_err(fault)?;
        let original = Some(Original::new(theirs, after.as_deref()));
        Ok(Rewrite { change: SettingsChange { path: path.into(), before, after }, original })
    }

    /// The file with this agent's obsolete edits removed and its wanted edits applied.
    fn with_wanted(&self, mut text: Option<String>) -> Edited {
        for edit in &self.had {
            if !self.staying.iter().any(|staying| staying.same_slot(edit)) {
                text = edit.remove(text)?;
            }
        }
        self.wanted.iter().try_fold(text, |text, edit| edit.apply(text))
    }

    /// The file as it would be had taskpost never touched it.
    fn without_ours(&self, mut text: Option<String>, original: Option<&Original>) -> Edited {
        if let Some(original) = original.filter(|original| original.is_unedited(text.as_deref())) {
            return Ok(original.text.clone());
        }
        for edit in self.had.iter().chain(&self.staying) {
            // If the ledger has no entry for this file, a setting whose value differs from
            // taskpost's is the user's own, and stays.
            if original.is_some() || !edit.is_setting() || edit.apply(text.clone())? == text {
                text = edit.remove(text)?;
            }
        }
        let we_made_it = original.is_some_and(|original| original.text.is_none());
        Ok(text.filter(|text| !(we_made_it && edit::is_blank(text))))
    }
}
