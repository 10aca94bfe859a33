//! Running git commands that write, so that a crash leaves nothing that a person must repair.
//!
//! Git's `index.lock` does not say who made it, so after a crash nobody could safely remove it.
//! taskpost therefore takes that lock itself, and lets git work on a private copy of the index. The
//! lock is a hard link to (or a copy of) the *run record*, a file with a random token, so a lock
//! that contains the token is provably taskpost's. Git inherits a kernel lock on the record, so
//! once that kernel lock is free, both taskpost and its git have ended.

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

/// The environment variable that git hooks see during taskpost's own commits. Its value is the git
/// folder that is being written. A taskpost that such a hook starts refuses to write there, since
/// it would wait for the write lock that its own ancestor has taken.
pub const WRITING: &str = "TASKPOST_WRITING";

/// Another git's `index.lock` that is this old is unlikely to go soon, so waiting for it stops.
const LOCK_AGE_LIMIT: Duration = Duration::from_secs(8);
/// Ends the wait when other gits keep taking `index.lock`, so that no single lock grows old.
const TOTAL_WAIT_LIMIT: Duration = Duration::from_secs(30);
const RETRY_EVERY: Duration = Duration::from_millis(3);
/// Keeps a huge file in the record's place from being read into memory.
const MAX_RECORD_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
#[error("another git command has taken the lock {}", .0.display())]
pub struct IndexBusy(PathBuf);

impl Explain for IndexBusy {
    fn reason(&self) -> String {
        "git-add-failed".into()
    }

    fn hint(&self) -> Option<String> {
        Some("let that command finish; if none is running, remove the file".into())
    }
}

/// How the work on the index ended. Either way taskpost's `index.lock` is gone, and the commit that
/// `HEAD` names is durable. Git can fail after it has made its commit, so even after a failure the
/// caller may find its change in `HEAD`.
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

/// What the next writer needs to know to clean up if this run dies.
#[derive(Serialize, Deserialize)]
struct RunRecord {
    /// Random, so that no other `index.lock` has the same content as this record.
    token: String,
    /// `HEAD` before the run. If it differs afterwards, a commit was made.
    head: Option<CommitId>,
    /// The paths whose index entries must be reset if `HEAD` has moved.
    paths: Vec<PathBuf>,
}

impl RunRecord {
    fn new(reader: &Reader, paths: &[PathBuf]) -> Result<Self, GitError> {
        Ok(Self { token: random_hex(8), head: reader.resolve("HEAD")?, paths: paths.into() })
    }
}

/// Git's `index.lock`, taken by taskpost while git works on a private copy of the index. The caller
/// must have the store's write lock exclusively, because all runs in a checkout use the same file
/// names.
pub struct LockedIndex<'a> {
    reader: &'a Reader,
    record: File,
    files: IndexFiles,
    /// Defers Ctrl-C and similar signals until `index.lock` is removed. Git removes its own lock
    /// when it is interrupted, but it would not remove taskpost's.
    signals: Deferred,
}

/// The paths of the files that a run uses.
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

    /// Whether `index.lock` is taskpost's, that is, has the same content as the run record.
    ///
    /// A failed read is an error, not `false`. On `false` the caller deletes the record, and
    /// without the record nobody could ever prove that the lock may be removed.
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

    /// Cleans up after a run that died, if there was one. It first waits for that run's git, which
    /// may have outlived taskpost.
    pub fn recover(reader: &'a Reader) -> Result<()> {
        let IndexFiles { folder, record: path, .. } = IndexFiles::of(reader);
        let Some(bytes) = if_found(read_regular(&path, MAX_RECORD_BYTES)).context("read", &path)?
        else {
            return Ok(());
        };
        make_plain_folder(&folder).context("use", &folder)?;
        drop(Flock::take(&path, Share::Exclusive, LOCAL_LIMIT).context("wait for git on", &path)?);
        // The record is written before `index.lock` is taken, so a run that left an incomplete
        // record has changed nothing. A record with no paths stands in for it.
        let record = serde_json::from_slice(&bytes).or_else(|_| RunRecord::new(reader, &[]))?;
        Self::new(reader, File::open(&path).context("read", &path)?)?.repair(&record)
    }

    /// Runs git on the private index, and returns its output whatever its exit status. Both of
    /// git's streams are returned in `stderr`. A git that outlasts [`LOCAL_LIMIT`] is terminated.
    pub fn output(&self, args: &[impl AsRef<OsStr>]) -> Result<Output, GitError> {
        let git = self.reader.git();
        let mut command = git.command()?;
        command.args(args).env("GIT_INDEX_FILE", &self.files.private);
        command.env(WRITING, &git.repo().git_dir);
        let mut run = || {
            // The output goes to a file. A pipe would stay open in any process that a hook leaves
            // running, and reading it would hang.
            let mut said = tempfile::tempfile_in(&self.files.folder)?;
            // Git inherits the kernel lock on the record through its stdin.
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
        // When git 2.47 cannot remove one of its locks, it only warns and still succeeds. The lock
        // would block the next commit, so it is removed here.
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

    /// Moves the current branch from `old` to `new`, and fails if it is no longer at `old`. `why`
    /// goes into the reflog.
    pub fn move_head(&self, old: &CommitId, new: &CommitId, why: &str) -> Result<()> {
        // After a crash, `stale_locks::clear_locks` uses this file's time to tell which reference
        // locks the dead git left. `git update-ref` does not write the file, so it is made here.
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

    /// Takes `index.lock`, waiting for other gits, and then makes the private copy of the index.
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

    /// Makes the private copy of the index. A hard link is enough, because git replaces an index
    /// file and never writes into it.
    fn copy(&self) -> Result<(), IoError> {
        let IndexFiles { index, private, .. } = &self.files;
        if_found(link_or_copy(index, private)).map(drop).context("link", index)
    }

    fn discard_copy(&self) -> Result<(), IoError> {
        remove(&self.files.private.with_extension("lock"))?;
        remove(&self.files.private)
    }

    /// Ends a run that failed or crashed. If `HEAD` has moved, the record's paths are reset in the
    /// index to match it. Otherwise the index stays as it was.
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

    /// Makes the private copy, if there is one, the real index, and releases `index.lock`. The
    /// record is removed last, so that the next writer can finish these steps after a crash.
    fn finish(self) -> Result<()> {
        let IndexFiles { record, private, index, lock, .. } = &self.files;
        if self.files.owns_lock()? {
            // `git commit` does not sync the index, whatever `core.fsync` says (git 2.47).
            if_found(File::open(private).and_then(|it| it.sync_all())).context("sync", private)?;
            if_found(fs::rename(private, index)).context("replace", index)?;
            remove(lock)?;
        }
        // If git did not change the index, the private copy is still here: both names are then
        // links to one file, and renaming one over the other does nothing.
        remove(private)?;
        folder_sync::sync_folders(self.reader, self.started()?)?;
        Ok(remove(record)?)
    }

    /// When the run began, taken from the record's modification time. It is compared with other
    /// files' times, which come from a coarser clock than the system's.
    fn started(&self) -> Result<std::time::SystemTime, IoError> {
        self.record
            .metadata()
            .and_then(|found| found.modified())
            .context("read", &self.files.record)
    }
}
