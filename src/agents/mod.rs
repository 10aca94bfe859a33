//! The agents: one adapter for each, which only translates, and the hook that runs them.

mod claude_code;
mod codex;
mod gemini;
mod generic;
mod hook;
mod opencode;
mod pi;
mod plugin;
mod skill;

use std::io::Read;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use self::hook::run_hook;
use crate::gate::{Decision, Step};
use crate::install::{Plan, Site};
use crate::ops::caller::Caller;
use crate::ops::delivery::{Rebatch, Visitor};
use crate::report::{Explain, IoContext, Result};
use crate::sessions::{Session, State};
use crate::sys::process::Process;

pub static ADAPTERS: &[&dyn Adapter] = &[
    &claude_code::ClaudeCode,
    &codex::Codex,
    &opencode::OpenCode,
    &gemini::Gemini,
    &pi::Pi,
    &generic::Generic,
];

pub trait Adapter: Sync {
    /// As typed after `taskpost hook` and `taskpost install`.
    fn name(&self) -> &'static str;

    /// Reads a hook's arguments and input. `None` is a call that is none of taskpost's business.
    fn receive(&self, state: &State, arguments: &[String]) -> Result<Option<Call>>;

    /// Whether the agent can drop a reply and never say so.
    fn drops_replies(&self) -> bool {
        false
    }

    /// Puts a decision into the agent's terms.
    fn reply(&self, call: &Call, session: &Session, decision: &Decision) -> Reply;

    /// What `taskpost install` puts in the agent's files, if it has any.
    fn plan(&self, _site: &Site) -> Option<Plan> {
        None
    }

    /// Whether a person has let the installed hooks run, for an agent that asks them.
    fn trusts_hooks(&self, _site: &Site) -> Result<Option<bool>> {
        Ok(None)
    }

    /// How long a paused call can be held: a little less than the agent waits for its hook before
    /// it would run the call anyway.
    fn patience(&self) -> Option<Duration> {
        None
    }

    /// For an agent whose model can reply again while a call is paused.
    fn batch_after_pause(&self) -> Option<Rebatch> {
        None
    }

    /// Whether the text that extends a turn reaches the model in the user's role.
    fn extends_turns_as_user(&self) -> bool {
        false
    }

    /// The variable that shows this process to run inside one of the agent's tool calls.
    fn tool_call_sign(&self) -> Option<&'static str> {
        None
    }

    /// Whether this process is surely a command that a person typed into the agent.
    fn is_typed_by_person(&self) -> bool {
        false
    }

    /// Whether `process` runs the tools of many sessions, so that its parents say nothing of them.
    fn serves_many(&self, _process: &Process) -> bool {
        false
    }

    /// The session that this process's environment names, for when its parents name none.
    fn calling_session(&self, _state: &State) -> Result<Option<Session>> {
        Ok(None)
    }

    /// The session that the `_meta` of an MCP call names, for when the server's parents name none.
    fn mcp_session(&self, _state: &State, _meta: &Map<String, Value>) -> Result<Option<Session>> {
        Ok(None)
    }
}

/// One run of a hook.
#[derive(Debug)]
pub struct Call {
    pub visitor: Visitor,
    /// The agent's own name for the event.
    pub event_name: String,
    pub request: Request,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Request {
    Step(Step),
    /// Answered with a decision that has only a toast.
    Command(Command),
    /// Nothing to decide; the adapter only has something to tell its agent.
    Greeting,
}

/// What a person typed into the agent's own input.
#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Note(String),
    Guide(String),
    Pause,
    Resume,
    /// Plain text during a turn. It is guidance in a loop; otherwise there is no toast, and the
    /// agent keeps it.
    Typed(String),
}

impl Command {
    pub fn named(name: &str, text: String) -> Option<Self> {
        Some(match name {
            "note" => Self::Note(text),
            "guide" => Self::Guide(text),
            "pause" => Self::Pause,
            "resume" => Self::Resume,
            "typed" => Self::Typed(text),
            _ => return None,
        })
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

#[derive(Debug, thiserror::Error)]
pub enum HookError {
    #[error("\"{0}\" is not an agent")]
    UnknownAgent(String),
    #[error("{0}")]
    Usage(String),
    #[error("the hook's input is not the JSON expected: {0}")]
    Payload(#[from] serde_json::Error),
    #[error("the agent's process cannot be found")]
    NoProcess,
}

impl Explain for HookError {
    fn reason(&self) -> String {
        match self {
            Self::UnknownAgent(name) => format!("unknown-agent:{name}"),
            Self::Usage(_) => "usage".into(),
            Self::Payload(_) => "bad-payload".into(),
            Self::NoProcess => "no-process".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let names: Vec<_> = ADAPTERS.iter().map(|adapter| adapter.name()).collect();
        matches!(self, Self::UnknownAgent(_))
            .then(|| format!("the agents are {}", names.join(", ")))
    }
}

pub fn adapter(name: &str) -> Result<&'static dyn Adapter, HookError> {
    let found = ADAPTERS.iter().find(|adapter| adapter.name() == name);
    found.copied().ok_or_else(|| HookError::UnknownAgent(name.into()))
}

/// The name and the plan of each agent that has something to install.
pub fn plans(site: &Site) -> Vec<(&'static str, Plan)> {
    ADAPTERS.iter().filter_map(|adapter| Some((adapter.name(), adapter.plan(site)?))).collect()
}

/// Works out who ran this program: a person, or an agent's tool call, and in which session.
pub fn caller() -> Result<Caller> {
    let state = State::locate()?;
    let told = || ADAPTERS.iter().find_map(|adapter| adapter.calling_session(&state).transpose());
    let session = session_above(&state)?.map(Ok).or_else(told).transpose()?;
    let typed =
        |session: &&Session| adapter(&session.record.agent).is_ok_and(|it| it.is_typed_by_person());
    let inside = session.as_ref().filter(|session| !typed(session));
    let sign = tool_call_sign().or_else(|| Some(format!("it runs inside {}", inside?.name())));
    Ok(Caller::new(state, session, sign))
}

/// The session behind a call to the MCP server.
pub fn mcp_session(state: &State, meta: &Map<String, Value>) -> Result<Option<Session>> {
    let told = || ADAPTERS.iter().find_map(|adapter| adapter.mcp_session(state, meta).transpose());
    session_above(state)?.map(Ok).or_else(told).transpose()
}

/// The nearest session among this process's parents.
fn session_above(state: &State) -> Result<Option<Session>> {
    let mut lineage = Process::caller().map(|caller| caller.lineage()).unwrap_or_default();
    let is_shared = |process| ADAPTERS.iter().any(|adapter| adapter.serves_many(process));
    let own = lineage.iter().position(is_shared).unwrap_or(lineage.len());
    lineage.truncate(own);
    Ok(Session::nearest(state, &lineage)?)
}

fn tool_call_sign() -> Option<String> {
    ADAPTERS
        .iter()
        .find_map(|adapter| adapter.tool_call_sign())
        .map(|name| format!("{name} is set"))
}

/// Reads the JSON that an agent gives its hook.
fn read_payload<T: DeserializeOwned>() -> Result<T> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input).context("read", "the hook's input")?;
    parse_payload(&input)
}

fn parse_payload<T: DeserializeOwned>(input: &[u8]) -> Result<T> {
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    Ok(serde_json::from_slice(input).map_err(HookError::from)?)
}
