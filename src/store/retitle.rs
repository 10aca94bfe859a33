//! Changing a task's title, which means renaming its task file and its plan.

use super::document_path::DocumentPath;
use super::task_file::TaskFile;
use super::writer::Writer;
use crate::report::Result;

impl Writer<'_> {
    /// Commits the task's file under the title `slug`, renaming it and any plan with the same
    /// title. The task's children and holder refer to it by id, so they need no change. If the
    /// commit fails, the files get their old names back.
    pub fn commit_as(&self, file: &TaskFile, slug: &str, message: &str) -> Result<TaskFile> {
        let (project, id) = (self.project, &file.id);
        let Some(task) =
            DocumentPath::of(project, &file.relative_path).filter(|it| it.slug != slug)
        else {
            return self.commit(&[&file.relative_path], message).map(|()| file.clone());
        };
        let plans =
            DocumentPath::plans_of(project, id)?.into_iter().filter(|it| it.slug == task.slug);
        let (mut moves, mut paths) = (Vec::new(), Vec::new());
        for document_path in plans.chain([task.clone()]) {
            let step = [
                document_path.path(project),
                DocumentPath { slug: slug.into(), ..document_path }.path(project),
            ];
            // A plan that git does not know is renamed, but stays out of the commit.
            if self.reader.committed(&project.data_top().join(&step[0]))?.is_some() {
                paths.extend(step.clone());
            }
            moves.push(step);
        }
        let mut done = Vec::new();
        let moved = (moves.iter()).try_for_each(|[from, to]| {
            self.begin_move(id, from, to).map(|()| done.push([from, to]))
        });
        if let Err(error) = moved.and_then(|()| self.commit(&paths, message)) {
            done.iter().try_for_each(|[from, to]| self.rename(id, to, from))?;
            return Err(error);
        }
        project.task(id)
    }
}
