//! Reading, replacing and appending to the small files of local state.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::report::{IoContext, IoError, Result};
use crate::sys::fs::{TEMP_PREFIX, if_found, make_private_folder};

/// Reads a JSON file. Returns `None` if the file is missing or empty.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, IoError> {
    let bytes = if_found(fs::read(path)).context("read", path)?;
    // A power cut can leave a file empty if it was not synced. Treating that file as missing is
    // right, because the power cut also ended the processes that the file described.
    let bytes = bytes.filter(|bytes| !bytes.is_empty());
    bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose().context("read", path)
}

pub fn to_json(path: &Path, value: &impl Serialize) -> Result<Vec<u8>, IoError> {
    serde_json::to_vec(value).context("write", path)
}

/// Replaces a file atomically, without syncing it to disk. The caller must have taken the lock that
/// guards the folder, because every write in a folder uses the same temporary name. With one name,
/// a temporary file that a crash leaves behind is simply reused.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), IoError> {
    let temporary = path.with_file_name(TEMP_PREFIX);
    fs::write(&temporary, bytes).and_then(|()| fs::rename(&temporary, path)).context("write", path)
}

/// As [`replace`], with a value as JSON.
pub fn replace_json(path: &Path, value: &impl Serialize) -> Result<(), IoError> {
    replace(path, &to_json(path, value)?)
}

/// Appends whole lines in a single write, so that lines from parallel writers never mix.
pub fn append(path: &Path, lines: &str) -> Result<(), IoError> {
    let open = || OpenOptions::new().append(true).create(true).open(path);
    let file = match open() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            make_private_folder(path.parent().unwrap_or(path))?;
            open()
        }
        other => other,
    };
    file.and_then(|mut file| file.write_all(lines.as_bytes())).context("write", path)
}

pub fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default() + "\n"
}

/// Reads a file with one JSON value on each line. A line that cannot be parsed, such as one that a
/// full disk cut short, is skipped.
pub fn read_json_lines<T: serde::de::DeserializeOwned>(path: PathBuf) -> Result<Vec<T>, IoError> {
    let bytes = if_found(fs::read(&path)).context("read", path)?.unwrap_or_default();
    Ok(bytes
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect())
}

/// As [`read_json`], but a file that does not parse counts as missing. This suits what a hook can
/// work out again, where an error would disable the session or block its task for good.
pub fn read_json_unless_damaged<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, IoError> {
    let bytes = if_found(fs::read(path)).context("read", path)?;
    Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}
