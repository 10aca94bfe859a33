//! Running a git that writes, so that a crash leaves nothing that a person must repair.
//!
//! An `index.lock` does not say whose it is. So taskpost takes that lock itself, as a link to its
//! own record of the run, and lets git work on a private copy of the index. A lock that holds the
//! record's random token is proven to be ours. Git inherits a kernel lock on the record, so once
//! that is free, both taskpost and its git are gone.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use memchr::memmem;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::error::GitError;
use super::reader::Reader;
use super::runner::{LOCAL_LIMIT, literal, verb_in};
use super::{folder_sync, stale_locks};
use crate::model::CommitId;
use crate::report::{Error, Explain, IoContext, IoError, Result};
use crate::sys::flock::{Flock, Share};
use crate::sys::fs::{if_found, is_older, link_or_copy, make_plain_folder, read_regular, remove};
use crate::sys::random_hex;
use crate::sys::signals::Deferred;

/// Set for the hooks of taskpost's own commits, to the git folder that is being written.
pub const WRITING: &str = "TASKPOST_WRITING";

/// A lock that has stood this long is not about to go.
const LOCK_AGE_LIMIT: Duration = Duration::from_secs(8);
/// For a stream of short locks.
const TOTAL_WAIT_LIMIT: Duration = Duration::from_secs(30);
const RETRY_EVERY: Duration = Duration::from_millis(3);
const MAX_RECORD_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
#[error("another git command holds {}", .0.display())]
pub struct IndexBusy(PathBuf);

impl Explain for IndexBusy {
    fn reason(&self) -> String {
        "git-add-failed".into()
    }

    fn hint(&self) -> Option<String> {
        Some("let that command finish; if none is running, remove the file".into())
    }
}

/// How the work on the index ended. Either way the lock is gone, and whatever `HEAD` now holds is
/// durable. Git can fail after it has made its commit, so a caller may still find its change there.
#[must_use]
pub enum Attempt {
    Succeeded,
    Failed(Error),
}

impl Attempt {
    pub fn into_result(self) -> Result<()> {
        match self {
            Self::Succeeded => Ok(()),
            Self::Failed(error) => Err(error),
        }
    }
}

/// What the next writer needs to know of a run that died.
#[derive(Serialize, Deserialize)]
struct RunRecord {
    token: String,
    head: Option<CommitId>,
    paths: Vec<PathBuf>,
}

impl RunRecord {
    fn new(reader: &Reader, paths: &[PathBuf]) -> Result<Self, GitError> {
        Ok(Self { token: random_hex(8), head: reader.resolve("HEAD")?, paths: paths.into() })
    }
}

/// Git's index lock, held for a private copy of the index. Needs the exclusive turn.
pub struct LockedIndex<'a> {
    reader: &'a Reader,
    record: File,
    files: IndexFiles,
    /// Git cleans up when interrupted, and so must whoever holds its lock.
    signals: Deferred,
}

struct IndexFiles {
    folder: PathBuf,
    record: PathBuf,
    private: PathBuf,
    index: PathBuf,
    lock: PathBuf,
}

impl IndexFiles {
    fn of(reader: &Reader) -> Self {
        let repo = reader.git().repo();
        let folder = repo.taskpost_folder();
        Self {
            record: folder.join("run"),
            private: folder.join("index"),
            index: repo.git_dir.join("index"),
            lock: repo.git_dir.join("index.lock"),
            folder,
        }
    }

    /// A failed read is no "no": the record would go, and the lock would stay for good.
    fn owns_lock(&self) -> Result<bool, IoError> {
        use io::ErrorKind::{FileTooLarge, InvalidInput, NotFound};
        let read = |path: &Path, limit| match read_regular(path, limit) {
            Err(error) if matches!(error.kind(), NotFound | InvalidInput | FileTooLarge) => {
                Ok(None)
            }
            read => read.map(Some).context("read", path),
        };
        let Some(record) = read(&self.record, MAX_RECORD_BYTES)? else { return Ok(false) };
        let lock = read(&self.lock, record.len() as u64)?;
        Ok(serde_json::from_slice::<RunRecord>(&record).is_ok() && lock == Some(record))
    }
}

impl<'a> LockedIndex<'a> {
    /// Runs `work`, then makes what it did visible and durable. `paths` are those that a new
    /// commit would change, relative to the work tree. If `work` fails without moving `HEAD`, the
    /// index stays as it was. An error means that cleaning up failed, so `HEAD` may not be durable.
    pub fn run(
        reader: &'a Reader,
        paths: &[PathBuf],
        work: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Attempt> {
        Self::recover(reader)?;
        let record = RunRecord::new(reader, paths)?;
        let files = IndexFiles::of(reader);
        let create = || {
            make_plain_folder(&files.folder)?;
            let mut file = File::create_new(&files.record)?;
            file.write_all(&serde_json::to_vec(&record)?)?;
            File::open(&files.record)
        };
        let file = create().context("write", &files.record)?;
        let index = Self::new(reader, file)?;
        if let Err(error) = index.lock() {
            index.discard_copy()?;
            return index.finish().map(|()| Attempt::Failed(error));
        }
        match work(&index) {
            Ok(()) => index.finish().map(|()| Attempt::Succeeded),
            Err(error) => index.repair(&record).map(|()| Attempt::Failed(error)),
        }
    }

    /// Clears up after a run that died.
    pub fn recover(reader: &'a Reader) -> Result<()> {
        let IndexFiles { folder, record: path, .. } = IndexFiles::of(reader);
        let Some(bytes) = if_found(read_regular(&path, MAX_RECORD_BYTES)).context("read", &path)?
        else {
            return Ok(());
        };
        make_plain_folder(&folder).context("use", &folder)?;
        drop(Flock::take(&path, Share::Exclusive, LOCAL_LIMIT).context("wait for git on", &path)?);
        // A record is only incomplete if its run never got as far as the lock.
        let record = serde_json::from_slice(&bytes).or_else(|_| RunRecord::new(reader, &[]))?;
        Self::new(reader, File::open(&path).context("read", &path)?)?.repair(&record)
    }

    /// Runs git on the private index, whatever its exit status.
    pub fn output(&self, args: &[impl AsRef<OsStr>]) -> Result<Output, GitError> {
        let git = self.reader.git();
        let mut command = git.command()?;
        command.args(args).env("GIT_INDEX_FILE", &self.files.private);
        command.env(WRITING, &git.repo().git_dir);
        let mut run = || {
            // A file, as a pipe would stay open in whatever a hook leaves running.
            let mut said = tempfile::tempfile_in(&self.files.folder)?;
            command.stdin(self.record.try_clone()?);
            command.stdout(said.try_clone()?).stderr(said.try_clone()?);
            let mut child = self.signals.lifted(|| command.spawn())?;
            let pid = Pid::from_raw(child.id().cast_signed());
            let (ended, watch) = mpsc::channel::<()>();
            std::thread::Builder::new().spawn(move || {
                if watch.recv_timeout(LOCAL_LIMIT) == Err(RecvTimeoutError::Timeout) {
                    let _ = kill(pid, Signal::SIGTERM);
                }
            })?;
            let status = child.wait()?;
            drop(ended);
            let mut stderr = Vec::new();
            said.rewind()?;
            said.read_to_end(&mut stderr)?;
            Ok(Output { status, stdout: Vec::new(), stderr })
        };
        let output = run().map_err(GitError::Unavailable)?;
        // Git only warns when it cannot remove a lock, and goes on to succeed.
        if let (Some(_), Ok(started)) =
            (memmem::find(&output.stderr, b"unable to unlink"), self.started())
        {
            stale_locks::clear_locks(git.repo(), started);
        }
        Ok(output)
    }

    /// As [`Self::output`], for a command that must succeed.
    pub fn git(&self, args: &[impl AsRef<OsStr>]) -> Result<(), GitError> {
        let output = self.output(args)?;
        if output.status.success() {
            Ok(())
        } else {
            Err(GitError::failed(&verb_in(args), &output))
        }
    }

    /// Moves the branch, unless someone else has.
    pub fn move_head(&self, old: &CommitId, new: &CommitId, why: &str) -> Result<()> {
        // After a crash, this file's time tells which locks on references were ours.
        let message = self.reader.git().repo().git_dir.join("COMMIT_EDITMSG");
        remove(&message)?;
        File::create_new(&message).context("create", message)?;
        Ok(self.git(&["update-ref", "-m", why, "HEAD", new.as_str(), old.as_str()])?)
    }

    fn new(reader: &'a Reader, record: File) -> Result<Self, IoError> {
        let files = IndexFiles::of(reader);
        record.lock().context("lock", &files.record)?;
        Ok(Self { reader, record, files, signals: Deferred::start() })
    }

    fn lock(&self) -> Result<()> {
        let IndexFiles { record, lock, .. } = &self.files;
        self.discard_copy()?;
        let started = Instant::now();
        loop {
            match link_or_copy(record, lock) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                linked => break linked.context("create", lock)?,
            }
            if is_older(lock, LOCK_AGE_LIMIT) || started.elapsed() > TOTAL_WAIT_LIMIT {
                return Err(IndexBusy(lock.clone()).into());
            }
            self.signals.lifted(|| std::thread::sleep(RETRY_EVERY));
        }
        Ok(self.copy()?)
    }

    /// Git never writes into an index, it replaces it; so a link is as good as a copy.
    fn copy(&self) -> Result<(), IoError> {
        let IndexFiles { index, private, .. } = &self.files;
        if_found(link_or_copy(index, private)).map(drop).context("link", index)
    }

    fn discard_copy(&self) -> Result<(), IoError> {
        remove(&self.files.private.with_extension("lock"))?;
        remove(&self.files.private)
    }

    /// After a failure or a crash: the index follows `HEAD` if that moved, else stays as it was.
    fn repair(self, record: &RunRecord) -> Result<()> {
        let repo = self.reader.git().repo();
        if self.files.owns_lock()? {
            stale_locks::clear_locks(repo, self.started()?);
        }
        if self.reader.resolve("HEAD")? == record.head || record.paths.is_empty() {
            self.discard_copy()?;
            return self.finish();
        }
        if !self.files.owns_lock()? {
            self.lock()?;
        } else if !self.files.private.exists() {
            self.copy()?;
        }
        remove(&self.files.private.with_extension("lock"))?;
        let reset = ["reset", "-q", "--"].map(OsString::from).into_iter();
        self.git(&reset.chain(record.paths.iter().map(|path| literal(path))).collect::<Vec<_>>())?;
        self.finish()
    }

    fn finish(self) -> Result<()> {
        let IndexFiles { record, private, index, lock, .. } = &self.files;
        if self.files.owns_lock()? {
            // `git commit` does not sync the index, whatever `core.fsync` says.
            if_found(File::open(private).and_then(|it| it.sync_all())).context("sync", private)?;
            if_found(fs::rename(private, index)).context("replace", index)?;
            remove(lock)?;
        }
        // Still there if git left it alone: renaming one link of a file to another does nothing.
        remove(private)?;
        folder_sync::sync_folders(self.reader, self.started()?)?;
        Ok(remove(record)?)
    }

    /// By the file system's own clock, which is coarser than the system's.
    fn started(&self) -> Result<std::time::SystemTime, IoError> {
        self.record
            .metadata()
            .and_then(|found| found.modified())
            .context("read", &self.files.record)
    }
}
