//! The folder of aitasks' mutexes, and the private staging folder inside it where this process
//! keeps its guard and mutexes while they are not taken. [`super::mutex`] explains the protocol.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::unistd::{Pid, getuid};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::sys::fs::{TEMP_PREFIX, link_or_copy, names_in};
use crate::sys::{env, random_hex};

/// The guard's name inside the staging folder.
pub const GUARD: &str = "guard";
/// The two mutexes of a task, in the order in which they are taken.
pub const KINDS: [&str; 2] = ["note", "gate"];

/// The folder of a project's mutexes. It must be the very folder that aitasks chooses, or the two
/// tools would not keep each other out.
pub fn base_of(root: &Path) -> PathBuf {
    env::path("AITASKS_LOCK_DIR").unwrap_or_else(|| {
        let temp = env::path("TMPDIR").unwrap_or_else(|| "/tmp".into());
        temp.join(format!("aitask-locks-{}-{}", getuid(), cksum(root)))
    })
}

/// What POSIX `cksum` prints for the path: a CRC over it and its length.
fn cksum(path: &Path) -> u32 {
    const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_CKSUM);
    let bytes = path.as_os_str().as_bytes();
    let length = bytes.len().to_le_bytes();
    let used = length.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    CRC.checksum(&[bytes, &length[..used]].concat())
}

/// A private folder with a ready-made guard and mutexes, each of which can be renamed into place.
pub struct Staging {
    /// The folder of the project's mutexes; see [`base_of`].
    pub base: PathBuf,
    /// `h.<pid>.<nonce>`, which identifies this owner. It is the name of the entry in a guard, and
    /// the content of a mutex's `owner` file.
    pub record: String,
    /// The prefix of every nonce that taskpost makes for this project.
    project_tag: String,
    folder: PathBuf,
    /// A kernel lock on `folder`. It shows that the folder is in use, even to a process in a
    /// sandbox that cannot see this process's pid.
    in_use: Option<File>,
}

impl Staging {
    pub fn new(root: &Path) -> Self {
        let (base, project_tag) = (base_of(root), format!("taskpost{}x", cksum(root)));
        let record = format!("h.{}.{project_tag}{}", std::process::id(), random_hex(4));
        let folder = base.join(format!("{TEMP_PREFIX}{record}"));
        Self { base, record, project_tag, folder, in_use: None }
    }

    /// The path of the guard or a mutex inside the staging folder.
    pub fn part(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Whether a taskpost process in this project made `record`.
    pub fn is_from_taskpost(&self, record: &str) -> bool {
        record.splitn(3, '.').nth(2).is_some_and(|nonce| nonce.starts_with(&self.project_tag))
    }

    /// Creates the staging folder with the guard and both mutexes, unless they all exist already.
    pub fn build(&mut self) -> io::Result<()> {
        let mut parts = [GUARD].into_iter().chain(KINDS);
        if self.in_use.is_some() && parts.all(|name| self.part(name).exists()) {
            return Ok(());
        }
        self.in_use = None;
        make_base(&self.base)?;
        let _ = fs::remove_dir_all(&self.folder);
        fs::create_dir(&self.folder)?;
        let in_use = File::open(&self.folder)?;
        in_use.lock()?;
        fs::create_dir(self.part(GUARD))?;
        fs::create_dir(self.part(GUARD).join(&self.record))?;
        let [note, gate] = KINDS.map(|kind| self.part(kind));
        fs::create_dir(&note)?;
        fs::create_dir(&gate)?;
        for (name, value) in [("pid", &std::process::id().to_string()), ("owner", &self.record)] {
            // A sandboxed agent can write here too, and could put a symlink in the file's place.
            // `create_new` does not follow such a link.
            File::create_new(note.join(name))?.write_all(format!("{value}\n").as_bytes())?;
            link_or_copy(&note.join(name), &gate.join(name))?;
        }
        self.in_use = Some(in_use);
        Ok(())
    }

    /// Removes a stale guard or mutex in one step, by moving it into the staging folder. It is
    /// deleted when the staging folder is.
    pub fn discard(&self, stale: &Path) -> io::Result<()> {
        fs::rename(stale, self.part(&random_hex(4)))
    }
}

impl Drop for Staging {
    /// Removes this staging folder, and any staging folders that dead processes left behind.
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
        for name in self.in_use.iter().flat_map(|_| names_in(&self.base).unwrap_or_default()) {
            let folder = self.base.join(&name);
            if name.strip_prefix(TEMP_PREFIX).and_then(pid_in).is_some_and(is_dead)
                && folder.is_dir()
                && File::open(&folder).is_ok_and(|folder| folder.try_lock().is_ok())
            {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }
}

fn make_base(base: &Path) -> io::Result<()> {
    if env::is_set("AITASKS_LOCK_DIR") {
        return fs::create_dir_all(base);
    }
    DirBuilder::new().recursive(true).mode(0o700).create(base)?;
    // The default name is predictable and lies in a folder where anyone can write, so another user
    // could have created it first.
    let found = fs::symlink_metadata(base)?;
    if found.is_dir() && found.uid() == getuid().as_raw() {
        Ok(())
    } else {
        Err(io::Error::other("it is not a folder that you own; remove it, or set AITASKS_LOCK_DIR"))
    }
}

/// Renames a folder unless the new name exists. Returns whether it was renamed.
pub fn move_in(from: &Path, to: &Path) -> io::Result<bool> {
    use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, InvalidInput, Unsupported};
    let moved = renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE).map_err(io::Error::from);
    let moved = moved.or_else(|error| match error.kind() {
        // This file system does not support `RENAME_NOREPLACE`. Checking first leaves a race, but a
        // plain rename can replace only an empty folder.
        InvalidInput | Unsupported if to.exists() => Err(AlreadyExists.into()),
        InvalidInput | Unsupported => fs::rename(from, to),
        _ => Err(error),
    });
    match moved {
        Err(error) if matches!(error.kind(), AlreadyExists | DirectoryNotEmpty) => Ok(false),
        moved => moved.map(|()| true),
    }
}

pub fn pid_in(record: &str) -> Option<u32> {
    record.strip_prefix("h.")?.split('.').next()?.parse().ok()
}

pub fn is_dead(pid: u32) -> bool {
    let signalled = i32::try_from(pid).map(|pid| nix::sys::signal::kill(Pid::from_raw(pid), None));
    !matches!(signalled, Ok(Ok(()) | Err(Errno::EPERM)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_base_is_named_by_posix_cksum() {
        assert_eq!(super::cksum("/home/dev/shop".as_ref()), 4_071_173_224);
    }
}
