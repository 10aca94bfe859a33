//! Finding task files, by id or by listing them.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{TaskMissing, Why};
use super::project::{Project, checked_folder};
use super::renumbered::Renumbered;
use super::task_file::{LookupContext, TaskFile};
use crate::aitasks::BundledTask;
use crate::model::TaskId;
use crate::model::inbox::Inbox;
use crate::report::{Error, Result};
use crate::sys::fs::names_in;

impl Project {
    /// Fails with [`TaskMissing`] if there is not exactly one such task.
    pub fn task(&self, id: &TaskId) -> Result<TaskFile> {
        TaskFinder::new(self).find(id)
    }

    /// Every task, archived ones too, in the order of their ids.
    pub fn tasks(&self) -> Result<Vec<TaskFile>> {
        TaskFinder::new(self).all()
    }

    /// Finds a task at a remembered path, absolute or relative to the root, without listing its
    /// folder. If the file has moved, or the path is not one that this task could have, the task is
    /// looked up by its id.
    pub fn task_at(&self, id: TaskId, path: &Path) -> Result<TaskFile> {
        let mut finder = TaskFinder::new(self);
        let relative_path = path.strip_prefix(&finder.top).unwrap_or(path);
        let is_in = |top: &Path| {
            let folder = id.folder_in(top);
            relative_path.parent() == Some(&folder) && checked_folder(&finder.top, &folder).is_ok()
        };
        let file = finder.file(id.clone(), relative_path.into());
        let fits = id.slug_in(file.name()).is_some()
            && (is_in(self.task_dir()) || is_in(self.archived_dir()));
        if fits && file.path.exists() { Ok(file) } else { finder.find(&id) }
    }

    /// Finds the current file of the task that `file` stands for. Since `file` was looked up,
    /// another writer may have retitled or archived the task, or a sync may have renumbered it and
    /// given its id to another task.
    pub fn follow(&self, file: &TaskFile) -> Result<TaskFile> {
        let Some(earlier) = &file.context.renumbered else {
            return self.task_at(file.id.clone(), &file.path);
        };
        let all = Renumbered::all_in(&self.sync_folder()?)?;
        let later = all.iter().filter(|change| !earlier.contains(change));
        self.task_at(Renumbered::last_id(later, &file.id), &file.path)
    }
}

/// Looks up any number of tasks, listing each folder once.
pub struct TaskFinder<'a> {
    project: &'a Project,
    top: PathBuf,
    context: Arc<LookupContext>,
    /// The names in each folder that was listed, sorted.
    folders: HashMap<PathBuf, Vec<String>>,
}

impl<'a> TaskFinder<'a> {
    pub fn new(project: &'a Project) -> Self {
        // The renumberings are read before any folder is listed. One that happens in between then
        // counts as later than the lookup, so `Project::follow` applies it.
        let context = Arc::new(LookupContext::of(project));
        Self { project, top: project.data_top(), context, folders: HashMap::new() }
    }

    /// An open task wins over an archived one with the same id.
    pub fn find(&mut self, id: &TaskId) -> Result<TaskFile> {
        let prefix = format!("{}_", id.marker());
        for top in [self.project.task_dir(), self.project.archived_dir()] {
            let folder = id.folder_in(top);
            let names = self.listing(&folder)?;
            let mut paths: Vec<_> = names[names.partition_point(|name| *name < prefix)..]
                .iter()
                .take_while(|name| name.starts_with(&prefix))
                .filter(|name| id.slug_in(name).is_some())
                .map(|name| folder.join(name))
                .collect();
            if paths.len() > 1 {
                return Err(TaskMissing { id: id.clone(), why: Why::SeveralFiles(paths) }.into());
            }
            if let Some(path) = paths.pop() {
                return Ok(self.file(id.clone(), path));
            }
        }
        let why = if self.project.has_tasks() { Why::NoFile } else { Why::NoTaskData };
        Err(TaskMissing { id: id.clone(), why }.into())
    }

    /// As [`Self::find`], but if aitasks has packed the task into a tar bundle, the error says that
    /// instead of calling the task missing.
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

    /// Looks for the task in aitasks' tar bundles if `error` says that it has no file. Returns
    /// `error` if it says anything else, or if no bundle has the task.
    fn bundled(&self, id: &TaskId, error: Error) -> Result<BundledTask> {
        let has_no_file =
            matches!(error.downcast_ref(), Some(TaskMissing { why: Why::NoFile, .. }));
        let find =
            || BundledTask::find(&self.project.folder(self.project.archived_dir()).ok()?, id);
        has_no_file.then(find).flatten().ok_or(error)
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

    /// The children of a task that are not archived.
    pub fn open_children(&mut self, parent: &TaskId) -> Result<Vec<TaskId>> {
        let children = self.sorted(&self.project.task_dir().join(parent.marker()), Some(parent))?;
        Ok(children.into_iter().map(|file| file.id).collect())
    }

    fn sorted(&mut self, folder: &Path, parent: Option<&TaskId>) -> Result<Vec<TaskFile>> {
        let mut tasks = Vec::new();
        self.collect(folder, parent, &mut tasks)?;
        tasks.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(tasks)
    }

    /// Adds the task files in `folder` to `tasks`. Without a `parent`, it also enters the folders
    /// of child tasks.
    fn collect(
        &mut self,
        folder: &Path,
        parent: Option<&TaskId>,
        tasks: &mut Vec<TaskFile>,
    ) -> Result<()> {
        for name in self.listing(folder)?.to_vec() {
            let path = folder.join(&name);
            if let Some(id) = TaskId::of_file(&name, parent) {
                tasks.push(self.file(id, path));
            } else if let (None, Ok(id)) = (parent, name.parse::<TaskId>())
                && name.starts_with('t')
                && id.parent().is_none()
                && self.top.join(&path).symlink_metadata().is_ok_and(|found| found.is_dir())
            {
                self.collect(&path, Some(&id), tasks)?;
            }
        }
        Ok(())
    }

    fn file(&self, id: TaskId, relative_path: PathBuf) -> TaskFile {
        let archived = relative_path.starts_with(self.project.archived_dir());
        let (path, context) = (self.top.join(&relative_path), self.context.clone());
        TaskFile { id, path, relative_path, archived, context }
    }

    fn listing(&mut self, folder: &Path) -> Result<&[String]> {
        Ok(match self.folders.entry(folder.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let mut names = names_in(&checked_folder(&self.top, folder)?)?;
                names.sort_unstable();
                unknown.insert(names)
            }
        })
    }
}
