//! What tells the board to look again: file events, and the end of an agent's process.
//!
//! Only writes are watched, and only where the board's own reading makes none. Otherwise each look
//! would cause the next.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::thread;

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

/// Watches for as long as the program runs. The board does not wait for that to begin, so it is
/// told to look once more when it has.
pub fn files(state: State, project: Project, events: Sender<BoardEvent>) {
    thread::spawn(move || {
        let watcher = watcher(&state, &project, events.clone());
        if let Err(error) = &watcher {
            let warning = Warning::caused_by("the board cannot follow changes", error);
            let warning = warning.with_hint("Ctrl-L looks again");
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
            // Where events were lost, anything may have changed.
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
    // A folder must exist to be watched, and these come only with the first agent or note.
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
        // A checkout moves no branch, but it is logged.
        let places = places.into_iter().chain([repo.git_dir.join("logs")]);
        folders.extend(places.map(|folder| (folder, Changed::Branches)));
    }
    Ok(folders)
}

/// A crashed agent writes nothing, so each has a thread that sleeps until it ends. Where the
/// kernel cannot tell of that, its death shows with the next change.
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
