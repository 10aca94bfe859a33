//! Finding other projects by the names that aitasks knows them under, as for `--project`.
//!
//! A name can come from a tmux session on aitasks' server, from the registry file `projects.yaml`,
//! or from an `AITASKS_PROJECT_<name>` variable. taskpost writes to another project only if all
//! three sources could be read and do not disagree, so that a note cannot land in the wrong
//! repository.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::tmux_server::tmux_server;
use crate::model::inbox::{Sender, is_project_name};
use crate::model::{DATA_FOLDER, SETUP_FILE};
use crate::mux::TmuxError;
use crate::report::{Explain, Result};
use crate::sys::env;
use crate::sys::fs::if_found;

const VARIABLE_PREFIX: &str = "AITASKS_PROJECT_";
/// The file in the task folder whose presence shows that aitasks set the project up.
const AITASKS_CONFIG_FILE: &str = "metadata/project_config.yaml";

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("`{0}` is not a project name: those have only a-z, 0-9, `_` and `-`")]
    BadName(String),
    #[error("no project is named {0}")]
    NotFound(String),
    #[error("the name {name} stands for several folders: {roots}")]
    Ambiguous { name: String, roots: String },
    #[error("project {name} points to {}, which has no task data", root.display())]
    Stale { name: String, root: PathBuf },
    #[error("cannot read the project names from {place}: {cause}")]
    Incomplete { place: &'static str, cause: String },
    #[error("{0} is this project")]
    IsLocal(String),
    #[error("this project has no registered name to send notes under")]
    SourceUnregistered,
    #[error("this project has several names: {0}")]
    SourceAmbiguous(String),
    #[error("{0} is not a name of this project")]
    SourceMismatch(String),
    #[error("--from-project {0} names the receiving project, not the sending one")]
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
            Self::SourceTaskMissing(_) => "give --from the id of a task in this project",
            _ => {
                "names come from ~/.config/aitasks/projects.yaml and AITASKS_PROJECT_<name>=<path>"
            }
        };
        Some(hint.into())
    }
}

/// Pairs of a project's name and its root.
type Bindings = Vec<(String, PathBuf)>;

pub struct ProjectNames {
    /// The names from the registry and from variables.
    declared: Bindings,
    /// The names from tmux sessions.
    sessions: Bindings,
}

impl ProjectNames {
    pub fn read() -> Result<Self, ProjectError> {
        Ok(Self { declared: [registry()?, variables()].concat(), sessions: sessions()? })
    }

    /// The root of the project with this name. Fails if the sources give different roots.
    pub fn root(&self, name: &str) -> Result<PathBuf, ProjectError> {
        let named = self.declared.iter().chain(&self.sessions).filter(|(known, _)| known == name);
        let mut roots: BTreeSet<_> =
            named.map(|(_, root)| root.canonicalize().unwrap_or_else(|_| root.clone())).collect();
        if roots.len() > 1 {
            let roots: Vec<_> = roots.iter().map(|root| root.to_string_lossy()).collect();
            return Err(ProjectError::Ambiguous { name: name.into(), roots: roots.join(", ") });
        }
        checked_root(name, roots.pop_first().ok_or_else(|| ProjectError::NotFound(name.into()))?)
    }

    /// The name under which the project at `home` sends notes. Fails unless it has exactly one.
    /// Only declared names count, because a tmux session's name is incidental and may not last.
    pub fn only_name_of(&self, home: &Path) -> Result<String, ProjectError> {
        let (mut own, mut refusal) = (Vec::new(), ProjectError::SourceUnregistered);
        for (name, root) in &self.declared {
            let is_home = root.canonicalize().is_ok_and(|root| root == home);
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
}

pub fn check_project_name(name: &str) -> Result<&str, ProjectError> {
    if is_project_name(name) { Ok(name) } else { Err(ProjectError::BadName(name.into())) }
}

fn checked_root(name: &str, root: PathBuf) -> Result<PathBuf, ProjectError> {
    if is_project(&root) { Ok(root) } else { Err(ProjectError::Stale { name: name.into(), root }) }
}

fn is_project(root: &Path) -> bool {
    [AITASKS_CONFIG_FILE, SETUP_FILE].iter().any(|mark| root.join("aitasks").join(mark).is_file())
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

/// The names that come from aitasks' tmux server. A tmux session belongs to the project of its
/// first pane that is inside any project. That project gets two names: the tmux session's name, and
/// the name of its root folder.
fn sessions() -> Result<Bindings, ProjectError> {
    // tmux allows no colon in a session's name, so the first colon separates the two fields.
    let listing = ["list-panes", "-a", "-F", "#{session_name}:#{pane_current_path}"];
    let listing = match tmux_server().run(&listing) {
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

/// The root of the first project that any source has under `name`. This is enough for reading,
/// where a wrong guess does no harm.
pub fn first_root_named(name: &str) -> Result<PathBuf, ProjectError> {
    let names = [sessions().unwrap_or_default(), registry().unwrap_or_default(), variables()];
    let found = names.into_iter().flatten().find(|(known, _)| known == name);
    let (_, root) = found.ok_or_else(|| ProjectError::NotFound(name.into()))?;
    checked_root(name, root)
}
