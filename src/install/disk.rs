//! Reading the user's files, and changing several of them together.

use std::fs;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use super::error::InstallError;
use crate::report::{IoContext, Result};
use crate::sys::fs::{if_found, write_durably};

/// One file's text before and after a change. `None` means that the file does not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsChange {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl SettingsChange {
    pub(super) fn changes_nothing(&self) -> bool {
        self.before == self.after
    }

    /// Fails if the file is read-only. The write itself would not fail, because it renames a new
    /// file over the old one.
    pub(super) fn check_allowed(&self) -> Result<(), InstallError> {
        match access(&self.path, AccessFlags::W_OK) {
            Err(Errno::EACCES | Errno::EROFS | Errno::EPERM) => {
                Err(InstallError::ReadOnly(self.path.clone()))
            }
            _ => Ok(()),
        }
    }
}

/// Makes all of the changes. If one fails, tries to undo those already made.
pub fn apply(changes: &[SettingsChange]) -> Result<()> {
    for (done, change) in changes.iter().enumerate() {
        if let Err(error) = set(&change.path, change.after.as_deref()) {
            for made in &changes[..done] {
                let _ = set(&made.path, made.before.as_deref());
            }
            return Err(error);
        }
    }
    Ok(())
}

fn set(path: &Path, text: Option<&str>) -> Result<()> {
    let Some(text) = text else { return Ok(fs::remove_file(path).context("remove", path)?) };
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).context("create", folder)?;
    }
    Ok(write_durably(path, text.as_bytes())?)
}

pub fn read(path: &Path) -> Result<Option<String>> {
    let bytes = if_found(fs::read(path)).context("read", path)?;
    let problem = "it is not UTF-8 text".to_owned();
    let text = bytes.map(String::from_utf8).transpose();
    Ok(text.map_err(|_| InstallError::Unreadable { path: path.into(), problem })?)
}

/// Follows the symlinks in `path`, even if the file does not exist yet. Writing to the result keeps
/// a symlinked dotfile a symlink, where writing to `path` would replace the link.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).context("locate", path)?;
    // A loop of symlinks is an error here, so the recursion below cannot go on forever.
    let real = match if_found(path.canonicalize()).context("locate", &path)? {
        Some(real) => real,
        None => match (path.parent(), path.file_name(), path.read_link()) {
            (Some(folder), _, Ok(target)) => resolve(&folder.join(target))?,
            (Some(folder), Some(name), _) => resolve(folder)?.join(name),
            _ => path,
        },
    };
    match real.to_str() {
        Some(_) => Ok(real),
        None => Err(InstallError::OddPath(real).into()),
    }
}

/// The folders that writing `file` would make.
pub fn missing_folders(file: &Path) -> impl Iterator<Item = PathBuf> {
    file.ancestors().skip(1).take_while(|folder| !folder.exists()).map(PathBuf::from)
}
