//! Reads a note's body, or a task's text, from `--text`, a file or stdin.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::model::inbox::{BadBody, Body};
use crate::report::{Explain, Result};

/// How long to go on measuring a body that is too large, for the size in the error. Without this
/// limit, an endless stream would keep the command from ending.
const MEASURE_TIME_LIMIT: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {source}", path.display())]
struct Unreadable {
    path: PathBuf,
    source: io::Error,
}

impl Explain for Unreadable {
    fn reason(&self) -> String {
        format!("unreadable-file:{}", self.path.display())
    }

    fn hint(&self) -> Option<String> {
        Some("--file takes a text file, relative to the current folder, or `-` for stdin".into())
    }
}

pub fn from_text(text: &OsStr) -> Result<Body> {
    Ok(Body::from_text(text.as_encoded_bytes())?)
}

/// Reads a note's body from a file. The path `-` means stdin.
pub fn from_file(path: &Path) -> Result<Body> {
    if path.as_os_str().is_empty() {
        return Err(BadBody::Missing.into());
    }
    let (mut file, mut bytes) = (open(path)?, Vec::new());
    let unreadable = |source| Unreadable { path: path.into(), source };
    file.by_ref().take(Body::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    match Body::from_file(&bytes) {
        Err(BadBody::TooLarge(size)) => Err(measure_rest(file, size).map_err(unreadable)?.into()),
        body => Ok(body?),
    }
}

/// Reads at most `limit` bytes of a file. The path `-` means stdin.
pub fn start_of(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = open(path)?.take(limit as u64).read_to_end(&mut bytes);
    read.map_err(|source| Unreadable { path: path.into(), source })?;
    Ok(bytes)
}

fn open(path: &Path) -> Result<File, Unreadable> {
    let file = match path.to_str() {
        Some("-") => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        _ => File::open(path),
    };
    file.map_err(|source| Unreadable { path: path.into(), source })
}

/// Reads the rest of a body that is too large, because the error gives its whole size, as aitasks'
/// does. `size` is how much has been read so far.
fn measure_rest(mut file: File, mut size: u64) -> io::Result<BadBody> {
    let mut bytes = [0; Body::MAX_BYTES];
    let deadline = Instant::now() + MEASURE_TIME_LIMIT;
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        let left = PollTimeout::try_from(left).unwrap_or(PollTimeout::ZERO);
        // macOS cannot poll every kind of file. It reports such a file as ready, so the read goes
        // ahead.
        if poll(&mut [PollFd::new(file.as_fd(), PollFlags::POLLIN)], left)? == 0 {
            break;
        }
        match file.read(&mut bytes)? {
            0 => break,
            read if bytes[..read].contains(&0) => return Ok(BadBody::Nul),
            read => size += read as u64,
        }
    }
    Ok(BadBody::TooLarge(size.max(file.metadata()?.len())))
}
