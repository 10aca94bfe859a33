//! Running tmux commands and listing a server's panes. taskpost never types into a pane.

use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, io};

use serde::Serialize;

use crate::report::Explain;
use crate::sys::command::output_within;
use crate::sys::env;
use crate::sys::process::Process;

/// How long a tmux command may take. A client of tmux 3.3a waits for ever on a stopped server.
const TIME_LIMIT: Duration = Duration::from_secs(3);

/// The tmux session's name comes last, since it is the only field that can contain a space.
const PANE_FORMAT: &str = "#{pane_id} #{pane_pid} #{window_id} #{session_name}";

#[derive(Debug, thiserror::Error)]
pub enum TmuxError {
    #[error("tmux is not installed")]
    Missing,
    #[error("the tmux server at {} did not answer in {} s", .0.display(), TIME_LIMIT.as_secs())]
    TimedOut(PathBuf),
    #[error("tmux failed: {0}")]
    Failed(String),
    #[error("\"{0}\" is not a pane id")]
    BadPaneId(String),
    #[error("this tmux server has no pane {0}")]
    NoSuchPane(PaneId),
    #[error("pane {} is on a tmux server that this terminal is not attached to", .0.id)]
    Elsewhere(Box<Pane>),
}

impl Explain for TmuxError {
    fn reason(&self) -> String {
        match self {
            Self::Missing => "tmux_missing".into(),
            Self::TimedOut(_) => "tmux_timeout".into(),
            Self::Failed(_) => "tmux_failed".into(),
            Self::BadPaneId(text) => format!("bad-pane-id:{text}"),
            Self::NoSuchPane(id) => format!("no-such-pane:{id}"),
            Self::Elsewhere(pane) => format!("pane-elsewhere:{}", pane.id),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Missing => "install tmux, or put it on PATH",
            Self::TimedOut(_) => "the server may be stopped; `kill -CONT` its process",
            Self::Failed(_) => return None,
            Self::Elsewhere(pane) => {
                let socket = pane.server.socket.display();
                return Some(format!("to see it: tmux -S {socket} attach -t {}", pane.id));
            }
            Self::BadPaneId(_) | Self::NoSuchPane(_) => {
                "pane ids look like %3; `taskpost status` shows each session's pane"
            }
        };
        Some(hint.into())
    }
}

/// A pane's id, such as `%3`. It is unique only within one server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PaneId(String);

impl FromStr for PaneId {
    type Err = TmuxError;

    fn from_str(text: &str) -> Result<Self, TmuxError> {
        let number = text.strip_prefix('%').filter(|digits| digits.parse::<u32>().is_ok());
        number.map(|_| Self(text.into())).ok_or_else(|| TmuxError::BadPaneId(text.into()))
    }
}

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pane {
    pub id: PaneId,
    pub pid: u32,
    pub window: String,
    pub session: String,
    pub server: Server,
}

impl Pane {
    /// The pane's full address, in the form that tmux's `-t` option takes.
    pub fn target(&self) -> String {
        format!("{}:{}.{}", self.session, self.window, self.id)
    }

    /// The title that a program in the pane has set, if there is one and tmux can be asked.
    pub fn title(&self) -> Option<String> {
        // Until a program sets a title, tmux gives the machine's name.
        const FORMAT: &str = "#{?#{==:#{pane_title},#{host}},,#{pane_title}}";
        let title =
            self.server.run(&["display-message", "-p", "-t", &self.id.0, FORMAT]).ok()??;
        Some(title.trim().to_owned()).filter(|title| !title.is_empty())
    }

    /// Switches the terminal that this program runs in to this pane. Fails unless that terminal is
    /// attached to the pane's server.
    pub fn jump_to(&self) -> Result<(), TmuxError> {
        if !env::is_set("TMUX") || Server::current() != self.server {
            return Err(TmuxError::Elsewhere(Box::new(self.clone())));
        }
        self.server.run(&["switch-client", "-t", &self.id.0]).map(drop)
    }
}

/// A tmux server, identified by its socket. It need not be running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Server {
    pub socket: PathBuf,
}

impl Server {
    /// The server that a plain `tmux` would reach from here.
    pub fn current() -> Self {
        env::text("TMUX")
            .and_then(|value| Self::from_variable(&value))
            .unwrap_or_else(|| Self::named("default"))
    }

    /// The pid of the server in which this program runs, as `$TMUX` gives it.
    pub fn current_pid() -> Option<u32> {
        env::text("TMUX")?.rsplit(',').nth(1)?.parse().ok()
    }

    /// The server that `tmux -L name` would reach.
    pub fn named(name: &str) -> Self {
        let folder = env::path("TMUX_TMPDIR").unwrap_or_else(|| "/tmp".into());
        Self { socket: folder.join(format!("tmux-{}", nix::unistd::getuid())).join(name) }
    }

    /// The server that a value of `$TMUX` names. The value has the form `socket,pid,session`.
    pub fn from_variable(value: &str) -> Option<Self> {
        Some(Self { socket: value.rsplitn(3, ',').nth(2)?.into() })
    }

    /// Runs a tmux command. `None` means that the server is not running.
    pub fn run(&self, arguments: &[&str]) -> Result<Option<String>, TmuxError> {
        if !self.socket.exists() {
            return Ok(None);
        }
        let mut command = Command::new("tmux");
        command.args(["-u", "-S"]).arg(&self.socket).args(arguments);
        let output =
            output_within(&mut command, TIME_LIMIT).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => TmuxError::Missing,
                io::ErrorKind::TimedOut => TmuxError::TimedOut(self.socket.clone()),
                _ => TmuxError::Failed(error.to_string()),
            })?;
        match String::from_utf8_lossy(&output.stderr).trim() {
            _ if output.status.success() => {
                Ok(Some(String::from_utf8_lossy(&output.stdout).into()))
            }
            complaint if complaint.starts_with("no server running") => Ok(None),
            complaint => Err(TmuxError::Failed(complaint.into())),
        }
    }

    pub fn has_client(&self) -> bool {
        self.run(&["list-clients"]).ok().flatten().is_some_and(|clients| !clients.is_empty())
    }

    pub fn panes(&self) -> Result<Vec<Pane>, TmuxError> {
        let listing = self.run(&["list-panes", "-a", "-F", PANE_FORMAT])?.unwrap_or_default();
        Ok(listing.lines().filter_map(|line| self.parse_pane(line)).collect())
    }

    pub fn pane(&self, id: &PaneId) -> Result<Pane, TmuxError> {
        let found = self.panes()?.into_iter().find(|pane| pane.id == *id);
        found.ok_or_else(|| TmuxError::NoSuchPane(id.clone()))
    }

    /// The process that tmux started in the pane, which is usually a shell.
    pub fn pane_process(&self, id: &PaneId) -> Result<Process, TmuxError> {
        Process::find(self.pane(id)?.pid).ok_or_else(|| TmuxError::NoSuchPane(id.clone()))
    }

    fn parse_pane(&self, line: &str) -> Option<Pane> {
        let mut fields = line.splitn(4, ' ');
        Some(Pane {
            id: fields.next()?.parse().ok()?,
            pid: fields.next()?.parse().ok()?,
            window: fields.next()?.into(),
            session: fields.next()?.into(),
            server: self.clone(),
        })
    }
}
