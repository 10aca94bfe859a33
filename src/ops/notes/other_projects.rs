//! Opening another project by the name that aitasks knows it under, to write to it or read from it.

use crate::aitasks::{ProjectError, ProjectNames, check_project_name, first_root_named};
use crate::model::TaskId;
use crate::model::inbox::Sender;
use crate::report::Result;
use crate::store::{Project, TaskFinder, TaskMissing};

pub struct Route {
    pub target: Project,
    /// What the target calls the caller's project.
    pub home_name: String,
}

/// The way from `home` to the project `name`.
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

/// The project `name`, to write to.
pub fn other(home: &Project, name: &str) -> Result<Project> {
    check_project_name(name)?;
    open_other(&ProjectNames::read()?, home, name)
}

/// The project `name`, to read from: the first that any source has.
pub fn first(name: &str) -> Result<Project> {
    Project::registered_at(&first_root_named(name)?)
}

/// A task of `home` as a sender elsewhere. Unlike a local sender, it must exist.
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
