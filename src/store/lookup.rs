//! From a task id to its file.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};

use super::project::Project;
use super::task_file::{Shelf, TaskFile};
use crate::aitasks::bundles::Bundled;
use crate::model::TaskId;
use crate::model::inbox::Inbox;
use crate::report::{Error, Explain, Result};
use crate::sys::fs::names_in;

#[derive(Debug, thiserror::Error)]
#[error("{}", self.sentence())]
pub struct TaskMissing {
    pub id: TaskId,
    why: Why,
}

#[derive(Debug)]
enum Why {
    NoTaskData,
    NoFile,
    SeveralFiles(Vec<PathBuf>),
}

impl TaskMissing {
    pub(super) fn new(id: TaskId) -> Self {
        Self { id, why: Why::NoFile }
    }

    fn sentence(&self) -> String {
        let id = &self.id;
        match &self.why {
            Why::NoTaskData => format!("there is no task {id}: this repository has no tasks yet"),
            Why::NoFile => format!("there is no task {id}"),
            Why::SeveralFiles(paths) => {
                let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
                format!("task {id} has more than one file: {}", paths.join(", "))
            }
        }
    }
}

impl Explain for TaskMissing {
    fn reason(&self) -> String {
        format!("task-not-found:{}", self.id)
    }

    fn hint(&self) -> Option<String> {
        let hint = match self.why {
            Why::NoTaskData => "run `taskpost init`, then `taskpost new TITLE`",
            Why::NoFile => "`taskpost list` shows the open tasks",
            Why::SeveralFiles(_) => "remove or renumber all but one of them",
        };
        Some(hint.into())
    }
}

/// Looks up any number of tasks, listing each folder once.
pub struct TaskIndex<'a> {
    project: &'a Project,
    shelf: Shelf,
    folders: HashMap<PathBuf, Listing>,
}

struct Listing {
    names: Vec<String>,
    searches: usize,
}

impl Listing {
    /// A few scans cost less than sorting a large folder.
    const SCANS: usize = 8;

    fn starting_with(&mut self, prefix: &str) -> Vec<&String> {
        self.searches += 1;
        if self.searches == Self::SCANS {
            self.names.sort_unstable();
        }
        if self.searches < Self::SCANS {
            return self.names.iter().filter(|name| name.starts_with(prefix)).collect();
        }
        let first = self.names.partition_point(|name| name.as_str() < prefix);
        self.names[first..].iter().take_while(|name| name.starts_with(prefix)).collect()
    }
}

impl<'a> TaskIndex<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, shelf: Shelf::of(project), folders: HashMap::new() }
    }

    /// An open task wins over an archived one with the same id.
    pub fn find(&mut self, id: &TaskId) -> Result<TaskFile> {
        let prefix = format!("{}_", id.marker());
        for top in [self.project.task_dir(), self.project.archived_dir()] {
            let folder = id.folder_in(top);
            let names = self.listing(&folder)?.starting_with(&prefix);
            let mut paths: Vec<_> = names
                .into_iter()
                .filter(|name| id.slug_in(name).is_some())
                .map(|name| folder.join(name))
                .collect();
            if paths.len() > 1 {
                paths.sort();
                return Err(TaskMissing { id: id.clone(), why: Why::SeveralFiles(paths) }.into());
            }
            if let Some(path) = paths.pop() {
                return Ok(self.shelf.file(id.clone(), path));
            }
        }
        let why = if self.project.has_tasks() { Why::NoFile } else { Why::NoTaskData };
        Err(TaskMissing { id: id.clone(), why }.into())
    }

    /// As [`Self::find`], but a task in a tar bundle is refused as such, not reported missing.
    pub fn find_writable(&mut self, id: &TaskId) -> Result<TaskFile> {
        self.find(id).map_err(|error| self.bundled(id, error).map_or_else(|it| it, Error::from))
    }

    /// A task's inbox, even if the task is in a tar bundle.
    pub fn inbox(&mut self, id: &TaskId) -> Result<Inbox> {
        match self.find(id) {
            Ok(file) => file.inbox(),
            Err(error) => Ok(Inbox::parse(&self.bundled(id, error)?.read()?)),
        }
    }

    /// The bundle that explains why no file was found, or else that failure.
    fn bundled(&self, id: &TaskId, error: Error) -> Result<Bundled> {
        let has_no_file =
            matches!(error.downcast_ref(), Some(TaskMissing { why: Why::NoFile, .. }));
        has_no_file.then(|| Bundled::find(self.project, id)).flatten().ok_or(error)
    }

    /// Every task file. For one id, open files come before archived ones.
    pub fn all(&mut self) -> Result<Vec<TaskFile>> {
        let mut tasks = Vec::new();
        for top in [self.project.task_dir(), self.project.archived_dir()] {
            self.collect(top, None, &mut tasks)?;
        }
        tasks.sort_by(|a, b| (&a.id, a.archived, &a.path).cmp(&(&b.id, b.archived, &b.path)));
        Ok(tasks)
    }

    /// The tasks that are not archived, in the order of their ids.
    pub fn open(&mut self) -> Result<Vec<TaskFile>> {
        self.sorted(self.project.task_dir(), None)
    }

    pub fn open_children(&mut self, parent: &TaskId) -> Result<Vec<TaskFile>> {
        self.sorted(&self.project.task_dir().join(parent.marker()), Some(parent))
    }

    fn sorted(&mut self, folder: &Path, parent: Option<&TaskId>) -> Result<Vec<TaskFile>> {
        let mut tasks = Vec::new();
        self.collect(folder, parent, &mut tasks)?;
        tasks.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(tasks)
    }

    fn collect(
        &mut self,
        folder: &Path,
        parent: Option<&TaskId>,
        tasks: &mut Vec<TaskFile>,
    ) -> Result<()> {
        for name in self.listing(folder)?.names.clone() {
            let path = folder.join(&name);
            if let Some(id) = TaskId::of_file(&name, parent) {
                tasks.push(self.shelf.file(id, path));
            } else if let (None, Ok(id)) = (parent, name.parse::<TaskId>())
                && name.starts_with('t')
                && id.parent().is_none()
                && self.shelf.has_folder(&path)
            {
                self.collect(&path, Some(&id), tasks)?;
            }
        }
        Ok(())
    }

    fn listing(&mut self, folder: &Path) -> Result<&mut Listing> {
        Ok(match self.folders.entry(folder.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let names = names_in(&self.shelf.checked_folder(folder)?)?;
                unknown.insert(Listing { names, searches: 0 })
            }
        })
    }
}
