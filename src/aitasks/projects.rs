//! Other repositories, by the names that aitasks knows them under.
//!
//! A name can come from a session on aitasks' tmux server, from the registry, or from a variable.
//! A write goes ahead only if all three could be read, and agree.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::TaskId;
use crate::model::inbox::{Sender, is_project_name};
use crate::mux::tmux::{Server, TmuxError};
use crate::report::{Explain, Result};
use crate::store::{DATA_FOLDER, Project, SETUP_MARK, TaskIndex, TaskMissing};
use crate::sys::env;
use crate::sys::fs::if_found;

const VARIABLE_PREFIX: &str = "AITASKS_PROJECT_";
const AITASKS_MARK: &str = "metadata/project_config.yaml";

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("`{0}` is not a project name: those have only a-z, 0-9, `_` and `-`")]
    BadName(String),
    #[error("no project is named {0}")]
    NotFound(String),
    #[error("the name {name} stands for several folders: {roots}")]
    Ambiguous { name: String, roots: String },
    #[error("project {name} is said to be in {}, which has no task data", root.display())]
    Stale { name: String, root: PathBuf },
    #[error("cannot read the project names from {place}: {cause}")]
    Incomplete { place: &'static str, cause: String },
    #[error("{0} is this project")]
    IsLocal(String),
    #[error("this project has no name to send under")]
    SourceUnregistered,
    #[error("this project has several names: {0}")]
    SourceAmbiguous(String),
    #[error("{0} is not a name of this project")]
    SourceMismatch(String),
    #[error("{0} is the project that the note goes to")]
    SourceIsTarget(String),
    #[error("the sending task {0} does not exist")]
    SourceTaskMissing(Sender),
}

impl Explain for ProjectError {
    fn reason(&self) -> String {
        match self {
            Self::BadName(name) => format!("bad-project-name:{name}"),
            Self::NotFound(name) => format!("project-not-found:{name}"),
            Self::Ambiguous { name, .. } => format!("project-ambiguous:{name}"),
            Self::Stale { name, .. } => format!("project-stale:{name}"),
            Self::Incomplete { place, .. } => format!("project-resolution-incomplete:{place}"),
            Self::IsLocal(name) => format!("project-is-local:{name}"),
            Self::SourceUnregistered => "source-unregistered".into(),
            Self::SourceAmbiguous(names) => format!("source-ambiguous:{names}"),
            Self::SourceMismatch(name) => format!("from-project-mismatch:{name}"),
            Self::SourceIsTarget(name) => format!("from-project-is-target:{name}"),
            Self::SourceTaskMissing(sender) => format!("source-task-missing:{sender}"),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::IsLocal(_) => "leave out --project",
            Self::SourceAmbiguous(_) => "pick one with --from-project",
            Self::SourceTaskMissing(_) => "--from names a task of this project",
            _ => {
                "names come from ~/.config/aitasks/projects.yaml and AITASKS_PROJECT_<name>=<path>"
            }
        };
        Some(hint.into())
    }
}

pub struct Route {
    pub target: Project,
    /// What the target calls the caller's project.
    pub home_name: String,
}

/// The way from `home` to the project `name`.
pub fn route(home: &Project, name: &str, home_name: Option<&str>) -> Result<Route> {
    check_name(name)?;
    let names = Names::read()?;
    let target = names.other(home, name)?;
    let home_name = match home_name {
        None => names.only_name_of(home)?,
        Some(name) => match names.root(check_name(name)?) {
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
    check_name(name)?;
    Names::read()?.other(home, name)
}

/// The project `name`, to read from: the first that any source has.
pub fn first(name: &str) -> Result<Project> {
    let names = [sessions().unwrap_or_default(), registry().unwrap_or_default(), variables()];
    let found = names.into_iter().flatten().find(|(known, _)| known == name);
    let (_, root) = found.ok_or_else(|| ProjectError::NotFound(name.into()))?;
    Project::registered_at(&checked_root(name, root)?)
}

/// A task of `home` as a sender elsewhere. Unlike a local sender, it must exist.
pub fn sender(home: &Project, home_name: String, task: TaskId) -> Result<Sender> {
    let sender = Sender::in_project(home_name, task);
    match TaskIndex::new(home).find_writable(&sender.task) {
        Err(error) if error.downcast_ref::<TaskMissing>().is_some() => {
            Err(ProjectError::SourceTaskMissing(sender).into())
        }
        _ => Ok(sender),
    }
}

type Bindings = Vec<(String, PathBuf)>;

struct Names {
    declared: Bindings,
    sessions: Bindings,
}

impl Names {
    fn read() -> Result<Self, ProjectError> {
        Ok(Self { declared: [registry()?, variables()].concat(), sessions: sessions()? })
    }

    fn root(&self, name: &str) -> Result<PathBuf, ProjectError> {
        let named = self.declared.iter().chain(&self.sessions).filter(|(known, _)| known == name);
        let mut roots: BTreeSet<_> =
            named.map(|(_, root)| root.canonicalize().unwrap_or_else(|_| root.clone())).collect();
        if roots.len() > 1 {
            let roots: Vec<_> = roots.iter().map(|root| root.to_string_lossy()).collect();
            return Err(ProjectError::Ambiguous { name: name.into(), roots: roots.join(", ") });
        }
        checked_root(name, roots.pop_first().ok_or_else(|| ProjectError::NotFound(name.into()))?)
    }

    /// A session's name is chance, so only a declared name can be a project's own.
    fn only_name_of(&self, home: &Project) -> Result<String, ProjectError> {
        let (mut own, mut refusal) = (Vec::new(), ProjectError::SourceUnregistered);
        for (name, root) in &self.declared {
            let is_home = root.canonicalize().is_ok_and(|root| root == home.root());
            if is_home && is_project_name(name) && !own.contains(name) {
                match self.root(name) {
                    Ok(_) => own.push(name.clone()),
                    Err(error) => refusal = error,
                }
            }
        }
        if own.len() > 1 {
            return Err(ProjectError::SourceAmbiguous(own.join(",")));
        }
        own.pop().ok_or(refusal)
    }

    fn other(&self, home: &Project, name: &str) -> Result<Project> {
        let project = Project::registered_at(&self.root(name)?)?;
        if project.root() == home.root() {
            return Err(ProjectError::IsLocal(name.into()).into());
        }
        Ok(project)
    }
}

fn check_name(name: &str) -> Result<&str, ProjectError> {
    if is_project_name(name) { Ok(name) } else { Err(ProjectError::BadName(name.into())) }
}

fn checked_root(name: &str, root: PathBuf) -> Result<PathBuf, ProjectError> {
    if is_project(&root) { Ok(root) } else { Err(ProjectError::Stale { name: name.into(), root }) }
}

fn is_project(root: &Path) -> bool {
    [AITASKS_MARK, SETUP_MARK].iter().any(|mark| root.join("aitasks").join(mark).is_file())
}

fn variables() -> Bindings {
    let binding = |(key, root): (std::ffi::OsString, std::ffi::OsString)| {
        let name = key.to_str()?.strip_prefix(VARIABLE_PREFIX)?;
        (!root.is_empty()).then(|| (name.into(), root.into()))
    };
    std::env::vars_os().filter_map(binding).collect()
}

fn registry() -> Result<Bindings, ProjectError> {
    let home = std::env::home_dir().unwrap_or_default();
    let path = env::path("AITASKS_PROJECTS_INDEX");
    let path = path.unwrap_or_else(|| home.join(".config/aitasks/projects.yaml"));
    let unreadable = |cause: String| ProjectError::Incomplete {
        place: "registry",
        cause: format!("{}: {cause}", path.display()),
    };
    let text =
        if_found(fs::read_to_string(&path)).map_err(|error| unreadable(error.to_string()))?;
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let registry: Value = serde_saphyr::from_str_with_options(&text.unwrap_or_default(), options)
        .map_err(|error| unreadable(error.to_string()))?;
    let binding = |entry: &Value| {
        let name = entry["name"].as_str().map_or_else(|| entry["name"].to_string(), String::from);
        let root = Path::new(entry["path"].as_str()?);
        Some((name, root.strip_prefix("~").map_or_else(|_| root.into(), |rest| home.join(rest))))
    };
    Ok(registry["projects"].as_array().into_iter().flatten().filter_map(binding).collect())
}

/// A session's project is that of its first pane in one. It goes by both their names.
fn sessions() -> Result<Bindings, ProjectError> {
    // tmux allows no colon in a session's name.
    let listing = ["list-panes", "-a", "-F", "#{session_name}:#{pane_current_path}"];
    let listing = match Server::aitasks().run(&listing) {
        Ok(listing) => listing.unwrap_or_default(),
        Err(TmuxError::Missing) => String::new(),
        Err(error) => {
            return Err(ProjectError::Incomplete { place: "tmux", cause: error.to_string() });
        }
    };
    let (mut bindings, mut placed) = (Bindings::new(), HashSet::new());
    for (session, folder) in listing.lines().filter_map(|line| line.split_once(':')) {
        let mut folders = Path::new(folder).ancestors().filter(|folder| folder.is_absolute());
        let is_root = |root: &&Path| is_project(root) && !root.ends_with(DATA_FOLDER);
        if let Some(root) = folders.find(is_root).filter(|_| placed.insert(session)) {
            let last = root.file_name().unwrap_or_default().to_string_lossy();
            bindings.extend([session, &last].map(|name| (name.into(), root.into())));
        }
    }
    Ok(bindings)
}
