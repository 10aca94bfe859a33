//! Listing a summary of each task, fast enough for thousands of tasks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread;

use serde::Serialize;

use crate::model::task::{BadFrontMatter, FrontMatter, Parts, keys};
use crate::model::{SessionId, TaskId};
use crate::ops::holders;
use crate::report::Result;
use crate::sessions::State;
use crate::store::{Project, TaskFile, TaskFinder};

/// Fewer files than this are not worth another thread.
const FILES_PER_THREAD: usize = 256;

/// Which tasks to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Open,
    /// Archived tasks too, but not those in aitasks' tar bundles.
    All,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub id: TaskId,
    pub title: String,
    pub status: Option<String>,
    pub labels: Vec<String>,
    pub unread: usize,
    /// The session on this machine that holds the task.
    pub holder: Option<SessionId>,
    pub archived: bool,
    /// The task file's path, relative to the project's root.
    pub path: PathBuf,
    /// Why the file, or its front matter, could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// The tasks in the order of their ids. A task whose file cannot be read is still listed, with its
/// `problem` set.
pub fn list(state: &State, project: &Project, scope: Scope) -> Result<Vec<Summary>> {
    summaries(state, project, &files_in(project, scope)?)
}

/// The part of [`list`] that the board needs for its first screen: the held tasks, the first `rows`
/// tasks, and the tasks within `rows` of `around`. Also returns how many tasks were left out.
pub fn preview(
    state: &State,
    project: &Project,
    scope: Scope,
    around: Option<&TaskId>,
    rows: usize,
) -> Result<(Vec<Summary>, usize)> {
    let files = files_in(project, scope)?;
    let (total, holders) = (files.len(), holders::holders(state, project).unwrap_or_default());
    let centre = files.iter().position(|file| Some(&file.id) == around).unwrap_or(0);
    let is_wanted = |(at, file): &(usize, TaskFile)| {
        *at < rows || at.abs_diff(centre) < rows || holders.contains_key(&file.id)
    };
    let files: Vec<_> = files.into_iter().enumerate().filter(is_wanted).map(|(_, it)| it).collect();
    Ok((held_by(&holders, &files), total - files.len()))
}

fn files_in(project: &Project, scope: Scope) -> Result<Vec<TaskFile>> {
    project.require_tasks()?;
    let mut finder = TaskFinder::new(project);
    if scope == Scope::All { finder.all() } else { finder.open() }
}

/// The summaries of `files`, in the same order.
pub fn summaries(state: &State, project: &Project, files: &[TaskFile]) -> Result<Vec<Summary>> {
    // From inside a sandbox no holder can be seen, but the tasks still can.
    Ok(held_by(&holders::holders(state, project).unwrap_or_default(), files))
}

fn held_by(holders: &BTreeMap<TaskId, holders::Holder>, files: &[TaskFile]) -> Vec<Summary> {
    let mut summaries = in_parallel(files, summary);
    for summary in &mut summaries {
        summary.holder = holders.get(&summary.id).map(holders::Holder::id);
    }
    summaries
}

/// Calls `each` for every file, spread over the cores. The results are in the order of `files`.
pub fn in_parallel<T: Send>(files: &[TaskFile], each: impl Fn(&TaskFile) -> T + Sync) -> Vec<T> {
    let work = |share: &[TaskFile]| share.iter().map(&each).collect::<Vec<_>>();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut shares = files.chunks(files.len().div_ceil(cores).max(FILES_PER_THREAD));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let others: Vec<_> = shares.map(|share| scope.spawn(|| work(share))).collect();
        let mut results = work(own);
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

fn summary(file: &TaskFile) -> Summary {
    let mut summary = Summary {
        id: file.id.clone(),
        title: file.title(),
        status: None,
        labels: Vec::new(),
        unread: 0,
        holder: None,
        archived: file.archived,
        path: file.relative_path.clone(),
        problem: None,
    };
    let mut fill = || -> Result<()> {
        let bytes = file.read()?;
        let parts = Parts::of(&bytes);
        summary.title = file.title_in(&bytes, &parts);
        summary.unread = file.inbox_in(&bytes).unread().count();
        let yaml = &bytes[parts.yaml];
        summary.status = parse_key(yaml, "status")?.status;
        summary.labels = parse_key(yaml, "labels")?.labels;
        Ok(())
    };
    summary.problem = fill().err().map(|error| error.to_string());
    summary
}

/// Parses only the lines of one key, because parsing all the YAML of every task would take longer
/// than the rest of a listing. If the key does not start a line, as in `{status: Ready}`, the whole
/// front matter is parsed.
fn parse_key(yaml: &[u8], key: &str) -> Result<FrontMatter, BadFrontMatter> {
    match keys::find(yaml, key) {
        Some(lines) => FrontMatter::parse(&yaml[lines]),
        None if memchr::memmem::find(yaml, key.as_bytes()).is_some() => FrontMatter::parse(yaml),
        None => Ok(FrontMatter::default()),
    }
}
