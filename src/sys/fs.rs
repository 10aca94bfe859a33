//! File system helpers: writes that a crash cannot leave half done, and reads that refuse links and
//! special files.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::report::{IoContext, IoError};

/// Starts the name of every file that is still being written.
pub const TEMP_PREFIX: &str = ".taskpost-tmp.";

/// Replaces `path` with `bytes` in one step that survives a power cut. An existing file keeps
/// its mode.
pub fn write_durably(path: &Path, bytes: &[u8]) -> Result<(), IoError> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || -> io::Result<()> {
        let mut file = temporary_in(folder)?;
        if let Some(existing) = if_found(fs::metadata(path))? {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().context("write", path)?;
    sync_folder(folder)
}

/// Creates a file atomically, and fails if it exists. The file is not synced to disk: a caller that
/// creates many files syncs them afterwards, which is much faster than syncing each as it is
/// written.
pub fn create_unsynced(path: &Path, bytes: &[u8]) -> Result<(), IoError> {
    let create = || -> io::Result<()> {
        let mut file = temporary_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        file.persist_noclobber(path)?;
        Ok(())
    };
    create().context("create", path)
}

fn temporary_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    use std::os::unix::fs::PermissionsExt;
    let usual = fs::Permissions::from_mode(0o666);
    tempfile::Builder::new().prefix(TEMP_PREFIX).permissions(usual).tempfile_in(folder)
}

/// Syncs `folder` itself, so that the creation, renaming and removal of its files survive a power
/// cut.
pub fn sync_folder(folder: &Path) -> Result<(), IoError> {
    File::open(folder).and_then(|folder| folder.sync_all()).context("sync", folder)
}

/// Turns "no such file" into `None`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The UTF-8 names in `folder`, in no order. A missing folder has none.
pub fn names_in(folder: &Path) -> Result<Vec<String>, IoError> {
    let list = || -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in if_found(fs::read_dir(folder))?.into_iter().flatten() {
            names.extend(entry?.file_name().into_string());
        }
        Ok(names)
    };
    list().context("list", folder)
}

/// Opens a regular file, and returns it with its size. If the last part of `path` is a link, a FIFO
/// or anything else, this fails with [`io::ErrorKind::InvalidInput`] instead of following or
/// blocking.
pub fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    use std::os::unix::fs::OpenOptionsExt;

    use nix::libc::{ELOOP, O_NOFOLLOW, O_NONBLOCK};
    let irregular = || io::Error::new(io::ErrorKind::InvalidInput, "not a regular file");
    let file = File::options().read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK).open(path);
    let file = file.map_err(|e| if e.raw_os_error() == Some(ELOOP) { irregular() } else { e })?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata.len())) } else { Err(irregular()) }
}

/// Reads what [`open_regular`] opens. Past `limit` bytes it gives [`io::ErrorKind::FileTooLarge`].
pub fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    use std::io::Read;

    let (file, size) = open_regular(path)?;
    if size > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether `path` is there, and was last changed more than `age` ago.
pub fn is_older(path: &Path, age: std::time::Duration) -> bool {
    let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// Makes `to` a hard link to `from` or, on a file system without hard links, a copy with the same
/// modification time. Fails if `to` exists.
pub fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    use io::ErrorKind::{AlreadyExists, NotFound};
    match fs::hard_link(from, to) {
        Err(error) if !matches!(error.kind(), AlreadyExists | NotFound) => {}
        linked => return linked,
    }
    let (mut original, _) = open_regular(from)?;
    let mut copy = File::create_new(to)?;
    io::copy(&mut original, &mut copy)
        .and_then(|_| copy.set_modified(original.metadata()?.modified()?))
        .inspect_err(|_| drop(fs::remove_file(to)))
}

/// Removes a file. It is not an error if the file does not exist.
pub fn remove(path: &Path) -> Result<(), IoError> {
    if_found(fs::remove_file(path)).map(drop).context("remove", path)
}

/// Makes `folder` unless it exists. A link in its place is refused, because callers create and
/// remove files in the folder, and a link could send those changes anywhere.
pub fn make_plain_folder(folder: &Path) -> io::Result<()> {
    match if_found(fs::symlink_metadata(folder))? {
        Some(found) if found.is_dir() => Ok(()),
        Some(_) => Err(io::ErrorKind::NotADirectory.into()),
        None => fs::create_dir_all(folder),
    }
}

/// Creates a folder and any missing parents, with a mode that lets only the user enter them.
pub fn make_private_folder(folder: &Path) -> Result<(), IoError> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).context("create", folder)
}

/// Removes the temporary files that crashed writers left in `folder`. The caller must take a lock
/// that keeps every other writer out, or a file that is still being written would go too.
pub fn remove_temporary_files(folder: &Path) {
    for name in names_in(folder).iter().flatten().filter(|name| name.starts_with(TEMP_PREFIX)) {
        let _ = fs::remove_file(folder.join(name));
    }
}
