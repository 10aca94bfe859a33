//! Where mutexes live, and the private folder that holds ours while they are not in place.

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

pub const GUARD: &str = "guard";
pub const KINDS: [&str; 2] = ["note", "gate"];

/// The folder of a project's mutexes.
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

pub struct Staging {
    pub base: PathBuf,
    /// `h.<pid>.<nonce>`: the name in a guard, and the owner token of a mutex.
    pub record: String,
    /// Starts the nonce of every taskpost in this project.
    project_tag: String,
    folder: PathBuf,
    /// A lock on the folder shows that it is in use, even to those who cannot see this pid.
    in_use: Option<File>,
}

impl Staging {
    pub fn new(root: &Path) -> Self {
        let (base, project_tag) = (base_of(root), format!("taskpost{}x", cksum(root)));
        let record = format!("h.{}.{project_tag}{}", std::process::id(), random_hex(4));
        let folder = base.join(format!("{TEMP_PREFIX}{record}"));
        Self { base, record, project_tag, folder, in_use: None }
    }

    pub fn part(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn is_from_taskpost(&self, record: &str) -> bool {
        record.splitn(3, '.').nth(2).is_some_and(|nonce| nonce.starts_with(&self.project_tag))
    }

    /// Makes the guard and both mutexes, unless they are there.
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
            // A sandboxed agent can write here too, so a link in a file's place is not followed.
            File::create_new(note.join(name))?.write_all(format!("{value}\n").as_bytes())?;
            link_or_copy(&note.join(name), &gate.join(name))?;
        }
        self.in_use = Some(in_use);
        Ok(())
    }

    /// Removes a folder in one step; its contents go with this one.
    pub fn discard(&self, stale: &Path) -> io::Result<()> {
        fs::rename(stale, self.part(&random_hex(4)))
    }
}

impl Drop for Staging {
    /// Also removes the folders that dead writers left.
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
    // The name is predictable, and lies where anyone can write.
    let found = fs::symlink_metadata(base)?;
    if found.is_dir() && found.uid() == getuid().as_raw() {
        Ok(())
    } else {
        Err(io::Error::other("it is a link or someone else's; remove it, or set AITASKS_LOCK_DIR"))
    }
}

/// Renames a folder unless the new name is taken.
pub fn move_in(from: &Path, to: &Path) -> io::Result<bool> {
    use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, InvalidInput, Unsupported};
    let moved = renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE).map_err(io::Error::from);
    let moved = moved.or_else(|error| match error.kind() {
        // A file system without the flag. A plain rename can replace only an empty folder.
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
