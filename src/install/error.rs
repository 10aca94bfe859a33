//! Why an agent could not be set up.

use std::path::PathBuf;

use crate::report::Explain;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("cannot understand {}, so it is left as it is: {problem}", path.display())]
    Unreadable { path: PathBuf, problem: String },
    #[error("{} is read-only, so it is left as it is", .0.display())]
    ReadOnly(PathBuf),
    #[error("the record of earlier installs, {}, is damaged: {problem}", path.display())]
    DamagedLedger { path: PathBuf, problem: String },
    #[error("the hook program {0} is missing")]
    NoHookProgram(String),
    #[error("{} is not a UTF-8 path, so no settings file can name it", .0.display())]
    OddPath(PathBuf),
    #[error("there is no home folder to find the agents' settings in")]
    NoHome,
    #[error("found none of these agents: {}", .0.join(", "))]
    NoAgents(Vec<String>),
}

impl Explain for InstallError {
    fn reason(&self) -> String {
        match self {
            Self::Unreadable { path, .. } => format!("unparsable:{}", path.display()),
            Self::ReadOnly(path) => format!("read-only:{}", path.display()),
            Self::DamagedLedger { .. } => "damaged-record".into(),
            Self::NoHookProgram(_) => "no-hook-program".into(),
            Self::OddPath(_) => "path-not-utf8".into(),
            Self::NoHome => "no-home".into(),
            Self::NoAgents(_) => "no-agent-found".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Unreadable { .. } => "fix the file, then run this again",
            Self::ReadOnly(_) => "make it writable, then run this again",
            Self::DamagedLedger { .. } => {
                "delete that file; taskpost can find its entries in your settings without it"
            }
            Self::NoHookProgram(_) => {
                "keep taskpost-hook in the same folder as taskpost; `cargo install` puts both there"
            }
            Self::OddPath(_) => "rename or move it so that its whole path is valid UTF-8",
            Self::NoHome => "set HOME",
            Self::NoAgents(_) => "name one to set it up anyway: taskpost install claude-code",
        };
        Some(hint.into())
    }
}
