//! Reading aitasks' task locks, which say who holds a task. Each is one file, called a record here,
//! on the branch `aitask-locks` of `origin`.

use std::process::Command;
use std::time::Duration;

use crate::git::{Git, GitError, Reader};
use crate::model::{CommitId, TaskId};
use crate::report::Result;
use crate::sys::command::output_within;
use crate::sys::hostname;
use crate::sys::process::Process;

const BRANCH: &str = "refs/heads/aitask-locks";
const FETCHED: &str = "refs/remotes/origin/aitask-locks";
const FILE_SUFFIX: &str = "_lock.yaml";
/// How long a fetch may take. Without a limit, an unreachable `origin` would hang the command.
const FETCH_LIMIT: Duration = Duration::from_secs(5);
/// How long `ps` may take before the holder counts as unknown.
const PS_LIMIT: Duration = Duration::from_secs(2);

/// The fields of a lock record that identify the task's holder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskLock {
    pub hostname: String,
    /// The process that stands for the holder's session, which aitasks calls its anchor.
    pub pid: Option<u32>,
    /// The start time of that process, which tells it from a later process with the same pid.
    pub start: Option<String>,
    /// How `start` was read: `proc`, `ps` or `none`.
    pub kind: String,
}

/// What this machine can tell about the process that a task lock names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LockHolder {
    /// The lock was taken on another machine.
    Remote,
    Dead,
    /// The record lacks a pid or a usable start time, or the process cannot be inspected.
    Unknown,
    Alive(Process),
}

impl TaskLock {
    fn parse(record: &[u8]) -> Self {
        let record = String::from_utf8_lossy(record);
        let value = |key: &str| {
            let value = record.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
            value.map(str::trim).filter(|value| !matches!(*value, "" | "-"))
        };
        Self {
            hostname: value("hostname").unwrap_or_default().into(),
            pid: value("pid").and_then(|pid| pid.parse().ok()).filter(|&pid| pid > 0),
            start: value("pid_starttime").map(String::from),
            kind: value("pid_starttime_kind").unwrap_or("proc").into(),
        }
    }

    pub fn holder(&self) -> LockHolder {
        if self.hostname != hostname() {
            return LockHolder::Remote;
        }
        let process = match self.pid.map(Process::inspect) {
            Some(Ok(Some(process))) => process,
            Some(Ok(None)) => return LockHolder::Dead,
            Some(Err(_)) | None => return LockHolder::Unknown,
        };
        let start = match self.kind.as_str() {
            "proc" if cfg!(target_os = "linux") => Some(process.start.to_string()),
            "ps" => start_by_ps(process.pid),
            _ => None,
        };
        match self.start.as_ref().zip(start) {
            Some((recorded, actual)) if recorded.trim_matches('_') == actual => {
                LockHolder::Alive(process)
            }
            Some(_) => LockHolder::Dead,
            None => LockHolder::Unknown,
        }
    }
}

/// A process's start time, in the form that aitasks records on a system without `/proc`.
fn start_by_ps(pid: u32) -> Option<String> {
    let mut ps = Command::new("ps");
    ps.args(["-o", "lstart=", "-p", &pid.to_string()]).env("LC_ALL", "C");
    let output = output_within(&mut ps, PS_LIMIT).ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).split_whitespace().collect::<Vec<_>>().join("_"))
}

/// The lock records of one repository.
pub struct TaskLocks {
    /// `None` outside a repository.
    git: Option<Git>,
    /// Whether `taskpost init` set the project up. aitasks takes no locks in such a project, so
    /// nothing is fetched from `origin`.
    is_standalone: bool,
}

impl TaskLocks {
    pub fn new(git: Option<Git>, is_standalone: bool) -> Self {
        Self { git, is_standalone }
    }

    /// The task's record as it was last fetched.
    pub fn cached(&self, task: &TaskId) -> Result<Option<TaskLock>> {
        let Some(reader) = self.reader()? else { return Ok(None) };
        Ok(last_fetched(&reader, task)?)
    }

    /// The task's record as `origin` has it now. A fetch that fails is an error, not "unlocked".
    pub fn fetch(&self, task: &TaskId) -> Result<Option<TaskLock>> {
        if self.is_standalone {
            return Ok(None);
        }
        let Some(reader) = self.reader()? else { return Ok(None) };
        let refspec = format!("+{BRANCH}:{FETCHED}");
        let fetch =
            ["fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        let args = [&fetch[..], &["origin", &refspec]].concat();
        match reader.git().clone().without_hooks().network(&args, FETCH_LIMIT) {
            Err(GitError::Failed { message, .. })
                if message.contains("couldn't find remote ref") =>
            {
                return Ok(None);
            }
            // Another process is fetching the same branch and updates the same reference, so its
            // result serves for this fetch too.
            Err(GitError::Failed { message, .. }) if message.contains("cannot lock ref") => {}
            other => drop(other?),
        }
        Ok(last_fetched(&reader, task)?)
    }

    /// The tasks whose last fetched record names a living process on this machine.
    pub fn held_here(&self) -> Result<Vec<(TaskId, Process)>> {
        let Some(reader) = self.reader()? else { return Ok(Vec::new()) };
        let Some(commit) = reader.resolve(FETCHED)? else { return Ok(Vec::new()) };
        let mut held = Vec::new();
        for name in reader.names(&commit)? {
            if let Some(Ok(task)) = name.strip_suffix(FILE_SUFFIX).map(str::parse)
                && let Some(lock) = record(&reader, &commit, &task)?
                && let LockHolder::Alive(process) = lock.holder()
            {
                held.push((task, process));
            }
        }
        Ok(held)
    }

    /// Opens the repository. Returns `None` if there is no repository or no `origin`, in which case
    /// no task is ever locked.
    fn reader(&self) -> Result<Option<Reader>, GitError> {
        let Some(reader) = self.git.clone().map(Reader::open) else { return Ok(None) };
        Ok(reader.setting("remote.origin.url")?.map(|_| reader))
    }
}

fn last_fetched(reader: &Reader, task: &TaskId) -> Result<Option<TaskLock>, GitError> {
    reader.resolve(FETCHED)?.map_or(Ok(None), |commit| record(reader, &commit, task))
}

fn record(reader: &Reader, commit: &CommitId, task: &TaskId) -> Result<Option<TaskLock>, GitError> {
    let record = reader.file(commit, format!("{}{FILE_SUFFIX}", task.marker()).as_ref())?;
    Ok(record.map(|record| TaskLock::parse(&record)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holder(keys: &str) -> LockHolder {
        TaskLock::parse(format!("hostname: {}\n{keys}", crate::sys::hostname()).as_bytes()).holder()
    }

    #[test]
    fn a_record_of_kind_ps_names_its_holder() {
        let pid = std::process::id();
        let record = |start| format!("pid: {pid}\npid_starttime: {start}\npid_starttime_kind: ps");
        let this = LockHolder::Alive(Process::find(pid).unwrap());
        assert_eq!(holder(&record(start_by_ps(pid).unwrap())), this);
        assert_eq!(holder(&record("Mon_Jan_1_00:00:00_2001".into())), LockHolder::Dead);
    }

    #[test]
    fn a_record_that_proves_nothing_has_an_unknown_holder() {
        let pid = std::process::id();
        let no_start = format!("pid: {pid}\npid_starttime: -");
        let no_kind = format!("pid: {pid}\npid_starttime: 1\npid_starttime_kind: none");
        for keys in ["", "pid: -", "pid: 0", &no_start, &no_kind] {
            assert_eq!(holder(keys), LockHolder::Unknown, "{keys}");
        }
    }
}
