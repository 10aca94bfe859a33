//! What a path in the task data stands for: which task's file or plan, open or archived.

use std::path::{Path, PathBuf};

use super::project::Project;
use crate::model::{PLAN_DIR, TaskId};
use crate::report::Result;
use crate::sys::fs::names_in;

/// The two kinds of file that belong to a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Document {
    Task,
    Plan,
}

/// The parts of the path of a task file or a plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DocumentPath {
    pub document: Document,
    pub task: TaskId,
    pub archived: bool,
    /// The title as it is spelt in the file name.
    pub slug: String,
}

impl Document {
    /// The first character in the names of this kind's files, and of its folders for child tasks.
    fn letter(self) -> char {
        match self {
            Self::Task => 't',
            Self::Plan => 'p',
        }
    }

    fn top(self, project: &Project, archived: bool) -> PathBuf {
        match (self, archived) {
            (Self::Task, false) => project.task_dir().into(),
            (Self::Task, true) => project.archived_dir().into(),
            (Self::Plan, false) => PLAN_DIR.into(),
            (Self::Plan, true) => Path::new(PLAN_DIR).join("archived"),
        }
    }

    fn folder(self, project: &Project, archived: bool, task: &TaskId) -> PathBuf {
        let mut folder = self.top(project, archived);
        folder.extend(task.parent().map(|parent| format!("{}{parent}", self.letter())));
        folder
    }
}

impl DocumentPath {
    /// Parses a path that is relative to the root. Returns `None` if it names neither a task file
    /// nor a plan.
    pub fn of(project: &Project, path: &Path) -> Option<Self> {
        let read = |document: Document, archived| {
            let below = path.strip_prefix(document.top(project, archived)).ok()?.to_str()?;
            let as_task = |name: &str| Some(format!("t{}", name.strip_prefix(document.letter())?));
            let (parent, name) = match below.split_once('/') {
                Some((folder, name)) => (Some(as_task(folder)?.parse::<TaskId>().ok()?), name),
                None => (None, below),
            };
            let is_too_deep = name.contains('/') || parent.iter().any(|it| it.parent().is_some());
            let name = as_task(name).filter(|_| !is_too_deep)?;
            let task = TaskId::of_file(&name, parent.as_ref())?;
            Some(Self { document, archived, slug: task.slug_in(&name)?.into(), task })
        };
        let kinds = [Document::Task, Document::Plan].map(|it| [(it, false), (it, true)]);
        kinds.into_iter().flatten().find_map(|(document, archived)| read(document, archived))
    }

    /// The plans that are on disk for a task.
    pub fn plans_of(project: &Project, task: &TaskId) -> Result<Vec<Self>> {
        let mut plans = Vec::new();
        for archived in [false, true] {
            let folder = Document::Plan.folder(project, archived, task);
            let names = names_in(&project.folder(&folder)?)?;
            let document_paths =
                names.iter().filter_map(|name| Self::of(project, &folder.join(name)));
            plans.extend(document_paths.filter(|document_path| document_path.task == *task));
        }
        Ok(plans)
    }

    /// The path, relative to the root.
    pub fn path(&self, project: &Project) -> PathBuf {
        let Self { document, task, archived, slug } = self;
        let name = format!("{}{task}_{slug}.md", document.letter());
        document.folder(project, *archived, task).join(name)
    }
}
