//! Tells the board when to read again: on file events, and when an agent's process ends.
//!
//! Only writes are watched, and only in folders that the board does not write to when it reads.
//! Otherwise each read would trigger the next.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::event::{BoardEvent, Changed};
use super::message::Message;
use crate::ops::status::Status;
use crate::report::{IoContext, Result, Warning};
use crate::sessions::State;
use crate::store::Project;
use crate::sys::exit;
use crate::sys::fs::make_private_folder;
use crate::sys::process::Process;

/// Watches the project's folders until the program ends. The watch is set up in the background, and
/// could miss a change made meanwhile, so the board is told to read everything once it is ready.
pub fn files(state: State, project: Project, events: Sender<BoardEvent>) {
    thread::spawn(move || {
        let watcher = watcher(&state, &project, events.clone());
        if let Err(error) = &watcher {
            let warning = Warning::caused_by("the board cannot follow changes", error);
            let warning = warning.with_hint("press Ctrl-L to reload");
            let _ = events.send(BoardEvent::Message(Message::warning(warning)));
        }
        Changed::ALL.into_iter().for_each(|change| drop(events.send(BoardEvent::Changed(change))));
        std::mem::forget(watcher);
    });
}

fn watcher(
    state: &State,
    project: &Project,
    events: Sender<BoardEvent>,
) -> Result<RecommendedWatcher> {
    let folders = folders(state, project)?;
    let watched = folders.clone();
    let tell = move |event: notify::Result<notify::Event>| {
        let paths = event.ok().filter(|event| !event.need_rescan()).map(|event| event.paths);
        for (folder, change) in &watched {
            // If events were lost, any folder may have changed.
            if paths.as_ref().is_none_or(|paths| paths.iter().any(|it| it.starts_with(folder))) {
                let _ = events.send(BoardEvent::Changed(*change));
            }
        }
    };
    let config =
        Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
    let watcher = RecommendedWatcher::new(tell, config).map_err(std::io::Error::other);
    let mut watcher = watcher.context("watch", project.root())?;
    for (folder, _) in folders.iter().filter(|(folder, _)| folder.is_dir()) {
        let watched = watcher.watch(folder, RecursiveMode::Recursive);
        watched.map_err(std::io::Error::other).context("watch", folder)?;
    }
    Ok(watcher)
}

fn folders(state: &State, project: &Project) -> Result<Vec<(PathBuf, Changed)>> {
    let mut folders =
        vec![(state.sessions(), Changed::Live), (state.project(project), Changed::Live)];
    // A folder must exist to be watched, and nothing else creates these before the first agent or
    // note.
    folders.iter().try_for_each(|(folder, _)| make_private_folder(folder))?;
    if let Some(folder) = project.taskpost_folder() {
        let _ = std::fs::create_dir(&folder);
        folders.push((folder, Changed::Tasks));
    }

    let top = project.data_top();
    folders.push((top.join(project.task_dir()), Changed::Tasks));
    if !project.archived_dir().starts_with(project.task_dir()) {
        folders.push((top.join(project.archived_dir()), Changed::Tasks));
    }
    if let Some(git) = project.worktree_git() {
        let repo = git.repo();
        let places = ["refs", "reftable"].map(|name| repo.common_dir.join(name));
        // `git checkout` moves no branch, but it does write to the reflog.
        let places = places.into_iter().chain([repo.git_dir.join("logs")]);
        folders.extend(places.map(|folder| (folder, Changed::Branches)));
    }
    Ok(folders)
}

/// The pids of the agents whose exit is being waited for, each by a sleeping thread. An agent that
/// crashes writes nothing, so no file event would report it. If the kernel cannot report an exit,
/// the board notices it at the next change.
#[derive(Default)]
pub struct ExitWatchers(HashSet<u32>);

impl ExitWatchers {
    pub fn watch(&mut self, status: &Status, events: &Sender<BoardEvent>) {
        let listed: HashSet<_> = status.agents.iter().map(|agent| agent.pid).collect();
        for &pid in listed.difference(&self.0) {
            let events = events.clone();
            thread::spawn(move || {
                if Process::find(pid).is_none_or(|process| exit::wait_for(&process).is_ok()) {
                    let _ = events.send(BoardEvent::Changed(Changed::Live));
                }
            });
        }
        self.0 = listed;
    }
}

/// Has the status read again shortly while an agent's state can change with no file event.
/// Contains the time of that next read.
#[derive(Default)]
pub struct TurnTimer(Option<Instant>);

impl TurnTimer {
    const INTERVAL: Duration = Duration::from_secs(1);

    pub fn watch(&mut self, status: &Status, events: &Sender<BoardEvent>) {
        let is_needed = status.agents.iter().any(|agent| agent.may_change_unreported);
        let now = Instant::now();
        if is_needed && self.0.is_none_or(|due| due <= now) {
            self.0 = Some(now + Self::INTERVAL);
            let events = events.clone();
            thread::spawn(move || {
                thread::sleep(Self::INTERVAL);
                let _ = events.send(BoardEvent::Changed(Changed::Live));
            });
        }
    }
}
