//! Opening another project by the name that aitasks knows it under, to write to it or read from it.

use crate::aitasks::{ProjectError, ProjectNames, check_project_name, first_root_named};
use crate::model::TaskId;
use crate::model::inbox::Sender;
use crate::report::Result;
use crate::store::{Project, TaskFinder, TaskMissing};

/// What is needed to send a note to another project.
pub struct Route {
    pub target: Project,
    /// The name of the caller's project, which the note records as part of its sender.
    pub home_name: String,
}

/// Opens the project `name`, and finds the name of the caller's project, `home`. A `home_name` that
/// the caller gives must really be a name of `home`.
pub fn route(home: &Project, name: &str, home_name: Option<&str>) -> Result<Route> {
    check_project_name(name)?;
    let names = ProjectNames::read()?;
    let target = open_other(&names, home, name)?;
    let home_name = match home_name {
        None => names.only_name_of(home.root())?,
        Some(name) => match names.root(check_project_name(name)?) {
            Ok(root) if root == home.root() => name.into(),
            Ok(root) if root == target.root() => Err(ProjectError::SourceIsTarget(name.into()))?,
            Err(error @ ProjectError::Ambiguous { .. }) => Err(error)?,
            _ => Err(ProjectError::SourceMismatch(name.into()))?,
        },
    };
    Ok(Route { target, home_name })
}

/// Opens the project `name` for writing. The name must be unambiguous, and must not mean `home`.
pub fn other(home: &Project, name: &str) -> Result<Project> {
    check_project_name(name)?;
    open_other(&ProjectNames::read()?, home, name)
}

/// Opens the project `name` for reading. If aitasks knows several projects by that name, the first
/// is used, since a wrong guess does no harm to a reader.
pub fn first(name: &str) -> Result<Project> {
    Project::registered_at(&first_root_named(name)?)
}

/// The sender for a note from a task of `home` to another project. The task must exist, which is
/// not required of a sender within one project.
pub fn sender(home: &Project, home_name: String, task: TaskId) -> Result<Sender> {
    let sender = Sender::in_project(home_name, task);
    match TaskFinder::new(home).find_writable(&sender.task) {
        Err(error) if error.downcast_ref::<TaskMissing>().is_some() => {
            Err(ProjectError::SourceTaskMissing(sender).into())
        }
        _ => Ok(sender),
    }
}

fn open_other(names: &ProjectNames, home: &Project, name: &str) -> Result<Project> {
    let project = Project::registered_at(&names.root(name)?)?;
    if project.root() == home.root() {
        return Err(ProjectError::IsLocal(name.into()).into());
    }
    Ok(project)
}
